import json
import os
import shutil
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from clonelens.core.errors import CloneLensError
from clonelens.core.progress import SILENT, Observer
from clonelens.engine.parsing import supervisor as pool
from clonelens.engine.reference import building, libraries, tasks
from clonelens.engine.reference.store import manifest, shards, writing
from tests.blocks import inside
from tests.engine.reference.corpora import (
    CLOSE,
    against,
    build,
    contents,
    edited,
    found,
    invented,
    modules,
    shard_files,
    update,
)
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_RENAMED, SHORTEST_PATH, write

# Builds with small shards, and dies without any cleaning up when it is about to write one too many.
_DYING_BUILD = """
import os, signal, sys
from clonelens.core import files
from clonelens.cli.main import main
from clonelens.engine.parsing import supervisor as pool
from clonelens.engine.reference import building, libraries

libraries.PACK_BYTES, building.GRAPH_BODIES = 8000, 60
writes = iter(range(int(sys.argv[1])))
files.os.fsync = lambda _: next(writes, None) is None and os.kill(os.getpid(), getattr(signal, "SIGKILL", 9))
main(["index", "build", "library", "--output", "index", "--workers", "1"])
"""


class Notices(Observer):
    def __init__(self):
        self.messages = []
        self.heard = threading.Event()

    def notice(self, message):
        self.messages.append(message)
        self.heard.set()


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(libraries, "PACK_BYTES", 8000)
    monkeypatch.setattr(building, "GRAPH_BODIES", 60)


@pytest.fixture
def corpus(project):
    write(project / "library", modules(30))
    write(project / "app", {"a.py": edited(3) + edited(77) + edited(149) + edited(500)})
    return project


def names(location="index"):
    return sorted(theirs for _, _, theirs in found("app", location, min_score=CLOSE))


def test_the_bytes_do_not_depend_on_the_workers(corpus):
    outcome = build("index", "library", workers=1)
    build("other", "library", workers=3)
    assert contents(corpus / "index") == contents(corpus / "other")
    assert (outcome.files, outcome.functions) == (30, 150)
    assert len(shard_files(corpus / "index", "graph")) > 1
    assert names() == ["work_149", "work_3", "work_77"]


def test_an_update_redoes_only_what_changed(corpus, monkeypatch):
    first = build("index", "library")
    assert update("index").made == 0
    embedded = []
    embed = tasks._embed
    monkeypatch.setattr(tasks, "_embed", lambda *given: embedded.append(len(given[2])) or embed(*given))
    path = corpus / "library" / "module_015.py"
    path.write_text(path.read_text().replace(invented(77), invented(500)))
    outcome = update("index")
    assert (outcome.made, embedded) == (3, [1])
    assert outcome.shards == first.shards == len(shard_files(corpus / "index"))
    assert names() == ["work_149", "work_3", "work_500"]


def test_an_update_follows_deletions_and_adds_libraries(corpus):
    build("index", "library", exclude=["module_029.py"])
    (corpus / "library" / "module_000.py").unlink()
    write(corpus / "more" / "library", {"a.py": invented(500)})
    assert update("index", "more/library").libraries == ("library", "more-library")
    assert names() == ["work_500", "work_77"]


def test_an_inserted_item_moves_few_cuts():
    items = [f"file_{number:04}" for number in range(2000)]
    before, after = (
        {tuple(run) for run in libraries.cut(some, lambda item: (item, 10), 400)}
        for some in (items, sorted([*items, "file_0100a", "file_0100b"]))
    )
    assert len(before) > 30 and len(after - before) <= 3


@pytest.mark.parametrize("writes", [5, 16])
def test_a_killed_build_resumes(corpus, writes):
    whole = build("whole", "library")
    assert subprocess.run([sys.executable, "-c", _DYING_BUILD, str(writes)], timeout=300).returncode != 0
    with pytest.raises(CloneLensError, match="unfinished"):
        names()
    assert build("index", "library").made == whole.shards - writes
    assert contents(corpus / "index") == contents(corpus / "whole")


def test_a_failed_update_leaves_the_index_as_it_was(corpus, monkeypatch):
    build("index", "library")
    before = contents(corpus / "index")
    write(corpus / "library", {"module_000.py": invented(500)})

    def fail(*_):
        raise CloneLensError("cannot write: No space left on device")

    monkeypatch.setattr(tasks, "derive_graph", fail)
    with pytest.raises(CloneLensError, match="No space"):
        update("index")
    assert before.items() <= contents(corpus / "index").items()
    assert names() == ["work_149", "work_3", "work_77"]


def test_a_second_builder_waits_for_the_first(corpus):
    build("whole", "library")
    waiting = [Notices(), Notices()]
    with ThreadPoolExecutor(2) as threads:
        with writing.sole_writer("index", SILENT):
            builds = [threads.submit(build, "index", "library", observer=one) for one in waiting]
            assert all(one.heard.wait(120) for one in waiting)
            assert shard_files(corpus / "index") == []
        assert min(one.result().made for one in builds) == 0
    assert contents(corpus / "index") == contents(corpus / "whole")


@pytest.mark.parametrize(
    ("target", "folder", "message"),
    [
        ("app", "library", "is not a clonelens index"),
        ("app/a.py", "library", "is not a clonelens index"),
        ("app/a.py/index", "library", "cannot write"),
        ("index", "absent", "no such folder"),
        ("index", "app/a.py", "not a folder"),
        ("index", "notes", "no source file"),
    ],
)
def test_a_refused_build_touches_nothing(corpus, target, folder, message):
    write(corpus, {"notes/a.txt": ""})
    before = contents(corpus)
    with pytest.raises(CloneLensError, match=message):
        build(target, folder)
    assert contents(corpus) == before and not (corpus / "index").exists()


def test_other_files_in_an_index_are_left_alone(corpus):
    build("index", "library")
    write(corpus / "index", {"NOTES.md": "mine", f"{shards.FOLDER}/notes.sources": "mine"})
    build("index", "app")
    assert len(shard_files(corpus / "index")) == 3
    assert list(contents(corpus / "index").values()).count(b"mine") == 2


@pytest.mark.parametrize("kind", ["sources", "functions", "graph"])
def test_damage_is_an_error_that_an_update_repairs(corpus, kind):
    build("index", "library")
    before = contents(corpus / "index")
    path = shard_files(corpus / "index", kind)[-1]
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    with pytest.raises(CloneLensError, match=r"index is damaged .*checksum.*index update index"):
        names()
    update("index")
    assert contents(corpus / "index") == before


def test_a_file_that_ran_out_of_memory_is_tried_again(corpus, monkeypatch):
    with monkeypatch.context() as short:
        parse = pool.Supervisor.parse
        short.setattr(pool.Supervisor, "parse", lambda *given: [pool.Failure.NO_MEMORY, *parse(*given)[1:]])
        assert build("index", "library").skipped
    assert not update("index").skipped
    assert names() == ["work_149", "work_3", "work_77"]


def test_lost_sources_are_never_dropped_in_silence(corpus):
    build("index", "library")
    shutil.rmtree("library")
    shard_files(corpus / "index", "sources")[0].unlink()
    before = contents(corpus / "index")
    with pytest.raises(CloneLensError, match="lost some sources of library"):
        update("index")
    assert before.items() <= contents(corpus / "index").items()


@pytest.mark.parametrize("part", ["syntax", "encoder"])
def test_another_release_rebuilds_from_the_stored_sources(corpus, monkeypatch, part):
    build("whole", "library")
    expected = names("whole")
    current = tasks.versions()
    with monkeypatch.context() as earlier:
        old = manifest.Versions(**{"syntax": current.syntax, "encoder": current.encoder, part: "old"})
        earlier.setattr(tasks, "versions", lambda: old)
        build("index", "library")
    shutil.rmtree("library")
    stored = contents(corpus / "index")
    assert names() == expected != []
    assert contents(corpus / "index") == stored
    notices = Notices()
    update("index", observer=notices)
    assert contents(corpus / "index") == contents(corpus / "whole")
    assert "library keeps its stored sources" in notices.messages[0]


def test_stored_sources_can_be_kept_although_the_folder_changed(corpus):
    build("index", "library")
    write(corpus / "library", {"module_000.py": ""})
    assert update("index", reads_folders=False).made == 0


def test_an_index_of_format_1_opens_and_gains_blocks(project):
    """The sample is frozen: never make it again."""
    shutil.copytree(Path(__file__).with_name("format-1.index"), "index")
    pasted = inside(PARSE_HEADERS, textwrap.dedent(SHORTEST_PATH.partition("\n")[2]))
    write(project / "app", {"a.py": SETTLE_RENAMED + SHORTEST_PATH, "b.py": pasted})
    for _ in ("as it is", "updated"):
        with against("app", "index") as (_, reference):
            pairs = reference.pairs()
            texts = {pair.b.library: reference.text(pair.b) for pair in pairs if pair.a.kind == "function"}
            blocks = [(Path(pair.a.path).name, pair.b.library) for pair in pairs if pair.a.kind == "block"]
            assert all(pair.b.path.startswith(str(project / "index")) for pair in pairs)
        assert texts == {"billing": SETTLE, "graphs@2.0": SHORTEST_PATH}
        assert blocks == [("b.py", "graphs@2.0")]
        assert update("index", reads_folders=False).libraries == ("billing", "graphs@2.0")


def test_an_index_of_a_newer_format_is_neither_read_nor_replaced(corpus):
    write(corpus / "index", {manifest.FILE: json.dumps({"version": 2, "other": []})})
    for attempt in (names, lambda: update("index"), lambda: build("index", "library")):
        with pytest.raises(CloneLensError, match="newer clonelens"):
            attempt()
    assert list(contents(corpus / "index")) == [manifest.FILE]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")
def test_any_file_name_can_be_indexed(project):
    folder = os.fsdecode(b"caf\xe9 100%41")
    write(project, {"app/a.py": SETTLE, f"{folder}/..\\{folder}\n.py": SETTLE})
    build("index", folder)
    notices = Notices()
    assert (update("index", observer=notices).made, notices.messages) == (0, [])
    with against("app", "index") as (_, reference):
        assert reference.text(reference.pairs()[0].b) == SETTLE
