"""Baselines that earlier releases wrote. They are never regenerated: if these fail, users' files broke.

`version-1.json` is the first release's. `version-2.json` also guards forms, outlines and token hashes.
"""

import json
import shutil
from pathlib import Path

import pytest

from clonelens.gate.baseline.file import parse_baseline
from clonelens.gate.baseline.records import CopyRecord, FileRecord, Version1Remains
from tests.blocks import HOSTS, RETRY_RENAMED, inside
from tests.gate.samples import CARD, HANDLER
from tests.support import SETTLE, SETTLE_RENAMED, SHORTEST_PATH

FROZEN = Path(__file__).with_name("frozen")
FILE = Path("clonelens-baseline.json")
ORIGINALS = {file.stem: file.read_text() for file in sorted(FROZEN.glob("*.txt"))}
SOURCES = {f"a/{name}": text for name, text in ORIGINALS.items()} | {
    f"b/{name}": text.replace("tally", "recount").replace("total", "sum") for name, text in ORIGINALS.items()
}
SCRIPT = SOURCES["a/tally.ts"].replace("audit", "journal")
# The first release passed over these, so its baselines hold nothing of them. The last file has a copy.
UNSEEN = {
    "named like a vendored folder": {"shop/vendor/__init__.py": "", "shop/vendor/views.py": SETTLE},
    "named like a test": {"shop/api_spec.py": SETTLE},
    "tracked and ignored": {".gitignore": "out/\n", "out/views.py": SETTLE},
    "a block": {"p.py": inside("def p():\n    begin()\n"), "q.py": inside(HOSTS[2], RETRY_RENAMED)},
    "a handler": {"p.js": HANDLER, "q.js": HANDLER},
    "a component": {"Q.vue": f"<script lang=ts>\n{SCRIPT}</script>\n"},
    "a template": {"p.html": CARD, "q.html": CARD},
    "a script": {"run": "#!/usr/bin/env python\n" + SETTLE},
    "a new extension": {"q.cu": SOURCES["a/tally.cpp"]},
}


def start(repository, version):
    shutil.copy(FROZEN / f"version-{version}.json", FILE)
    repository.change(SOURCES)
    return repository


@pytest.fixture(params=[1, 2])
def gate(request, repository):
    return start(repository, request.param)


def paths(findings):
    return sorted({name.partition(":")[0] for name in findings})


def records():
    return parse_baseline(FILE.read_text(), "")


def test_an_unchanged_tree_has_no_finding(gate):
    assert gate.run().out == f"Passed: no new copies since {FILE}.\n"


def test_upkeep_has_no_finding(gate):
    gate.change(dict.fromkeys(SOURCES))
    gate.change({f"moved/{name}": text.replace("audit", "log") + "\n\n" for name, text in SOURCES.items()})
    assert gate.check().findings == []


def test_a_new_copy_fails_in_every_language(gate):
    gate.change({f"c/{name}": text for name, text in ORIGINALS.items()})
    assert paths(gate.check().new) == sorted(f"c/{name}" for name in ORIGINALS)


def test_drift_is_found_in_every_language(gate):
    gate.change({f"a/{name}": text.replace("mount > ", "mount >= ") for name, text in ORIGINALS.items()})
    result = gate.check()
    assert (result.new, paths(result.drift)) == ([], sorted(f"a/{name}" for name in ORIGINALS))
    assert all("mount >= " in one["diff"] and len(one["diff"].split("\n")) == 3 for one in result.findings)


def test_an_update_gives_the_lines_of_format_2(gate):
    gate.run("--update-baseline")
    frozen = parse_baseline((FROZEN / "version-2.json").read_text(), "")

    def facts(records):
        files = {one for one in records if isinstance(one, FileRecord)}
        return files, {
            (one.path, one.name, one.earlier, one.form) for one in records if isinstance(one, CopyRecord)
        }

    assert facts(records()) == facts(frozen)
    assert Version1Remains() not in records()


def test_blocks_on_record_pass_and_drift(repository):
    shutil.copy(FROZEN / "blocks/version-2.json", FILE)
    sources = {file.stem: file.read_text() for file in FROZEN.glob("blocks/*.txt")}
    repository.change({f"{side}/{name}": "\n" + text for side in "ab" for name, text in sources.items()})
    assert repository.check().findings == []
    repository.change(
        {
            f"a/{name}": text.replace(" and not", " or not").replace("500", "400")
            for name, text in sources.items()
        }
    )
    result = repository.check()
    assert (result.new, paths(result.drift)) == ([], ["a/card.html", "a/retry.py"])


def test_a_partial_update_keeps_the_rest(gate):
    gate.change({"a/tally.go": None, "c/tally.go": SOURCES["a/tally.go"]})
    gate.run("--update-baseline", "a")
    assert gate.check().findings == []
    gate.change(
        {"b/tally.py": SOURCES["b/tally.py"].replace("mount > ", "mount >= "), "d.rs": SOURCES["a/tally.rs"]}
    )
    result = gate.check()
    assert (paths(result.new), paths(result.drift)) == (["d.rs"], ["b/tally.py"])


def test_a_line_of_format_1_that_a_merge_repeats_makes_no_room(repository):
    gate = start(repository, 1)
    document = json.loads(FILE.read_text())
    FILE.write_text(json.dumps(document | {"functions": document["functions"] * 2}))
    gate.change({"c/tally.py": SOURCES["a/tally.py"]})
    assert paths(gate.check().new) == ["c/tally.py"]


@pytest.mark.parametrize("files", UNSEEN.values(), ids=UNSEEN)
@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("is_partly_updated", [False, True])
def test_a_copy_that_only_this_release_sees_passes_with_a_notice(
    repository, files, is_committed, is_partly_updated
):
    gate = start(repository, 1)
    gate.change({"billing.py": SETTLE_RENAMED, "graph.py": SHORTEST_PATH, **files})
    gate.git("add", "--force", *files)
    if is_committed:
        gate.commit()
    if is_partly_updated:
        gate.run("--update-baseline", "a")
    result = gate.check()
    assert (result.code, result.findings) == (0, [])
    assert "--update-baseline" in result.document["notices"][0]
    gate.change({"route.py": SHORTEST_PATH})
    assert paths(gate.check().new) == ["route.py"]
    gate.run("--update-baseline")
    assert gate.run().out == f"Passed: no new copies since {FILE}.\n"


@pytest.mark.parametrize("files", UNSEEN.values(), ids=UNSEEN)
@pytest.mark.parametrize("is_partly_updated", [False, True])
def test_such_a_copy_that_came_after_the_baseline_is_named_and_passes(repository, files, is_partly_updated):
    """The first release let it in, so the repository was green."""
    gate = start(repository, 1)
    gate.commit({"z.py": SETTLE_RENAMED})
    gate.change(files)
    gate.git("add", "--force", *files)
    if is_partly_updated:
        gate.run("--update-baseline", "a")
    gate.commit()
    result = gate.check()
    assert (result.code, paths(result.new)) == (0, [list(files)[-1]])
    assert "--update-baseline" in result.document["notices"][0]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_new_copy_of_a_function_fails_inside_code_that_only_this_release_sees(repository, is_committed):
    gate, wrapped = start(repository, 1), f"define(() => {{\n{SCRIPT}}});\n"
    if is_committed:
        gate.commit()
    gate.change({"p.ts": wrapped, "q.ts": wrapped})
    assert paths(one["path"] for one in gate.check().findings if one["fails"]) == ["p.ts", "q.ts"]


def test_git_tells_that_a_pair_which_the_first_release_missed_is_old(repository):
    gate = start(repository, 1)
    gate.change({"billing.py": SETTLE, "closing.py": SETTLE_RENAMED})
    assert gate.check().code == 1
    gate.commit()
    assert gate.check().code == 0
    gate.commit({"a.py": SETTLE})
    assert paths(gate.check().new) == ["a.py"]


def test_the_first_commit_of_a_shallow_clone_tells_nothing(repository, monkeypatch):
    gate = start(repository, 1)
    gate.commit()
    gate.commit({"c/tally.py": SOURCES["a/tally.py"]})
    gate.git("clone", "--depth=1", gate.folder.as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    assert paths(gate.check().new) == ["c/tally.py"]


def test_a_kind_of_file_that_an_earlier_release_did_not_read(repository):
    gate = start(repository, 2)
    lines = FILE.read_text().replace(" .rb ", " ").split("\n")
    FILE.write_text("\n".join(line for line in lines if '.rb"' not in line))
    assert gate.check().findings == []
    gate.commit()
    gate.change({"b/tally.rb": "# Changed.\n" + SOURCES["b/tally.rb"], "0.rb": SOURCES["a/tally.rb"]})
    assert (gate.check().code, paths(gate.check().new)) == (0, ["0.rb"])


@pytest.mark.parametrize("name", ["vendor/views.py", "api_pb2.py"])
def test_code_that_was_left_out_when_the_baseline_was_made_is_not_new(repository, name):
    repository.change({"billing.py": SETTLE, name: SETTLE})
    repository.run("--update-baseline")
    assert repository.check(f"--exclude=!{name}").findings == []
    repository.change({"closing.py": SETTLE_RENAMED})
    assert paths(repository.check(f"--exclude=!{name}").new) == ["closing.py"]
