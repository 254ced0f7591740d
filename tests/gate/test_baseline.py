import json
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clonelens.core.errors import CloneLensError
from clonelens.gate.baseline.file import baseline_text, parse_baseline, write_baseline
from clonelens.gate.baseline.records import (
    BlockRecord,
    CopyRecord,
    Departures,
    Extensions,
    FileRecord,
    Record,
    UnreadFolder,
    Version1Record,
)
from tests.faults.running import COMMAND
from tests.gate.samples import PAIR, everything, fixed
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_RENAMED, SHORTEST_PATH

FROZEN = Path(__file__).with_name("version-1")
FILE = Path("clonelens-baseline.json")


def recorded():
    return [record.path for record in parse_baseline(FILE.read_text(), "") if isinstance(record, CopyRecord)]


@pytest.fixture
def gate(repository):
    repository.change({**PAIR, "graph.py": SHORTEST_PATH})
    assert repository.run("--update-baseline").out == f"Recorded 2 copies in 1 family in {FILE}.\n"
    return repository


def test_with_no_past_every_copy_fails(repository):
    repository.commit(PAIR)
    result = repository.run()
    assert result.code == 1
    assert "--update-baseline" in result.out
    assert repository.run("--fail-on=drift").code == 2


def test_the_default_file_is_used_and_never_changed_by_a_check(gate):
    content = FILE.read_bytes()
    assert gate.check().code == 0
    gate.change({"third.py": SETTLE})
    assert gate.check().code == 1
    assert FILE.read_bytes() == content


def test_it_holds_no_source_and_no_positions(gate):
    content = FILE.read_text()
    assert "ledger" not in content
    gate.change({"billing.py": f"import os\n\n{PARSE_HEADERS}\n{SETTLE}"})
    gate.run("--update-baseline")
    assert [line[:15] for line in set(FILE.read_text().split("\n")) - set(content.split("\n"))] == [
        '["billing.py","'
    ]


def test_one_more_copy_adds_a_line_for_itself_and_one_for_its_file(gate):
    before = FILE.read_text().split("\n")
    gate.change({"a.py": fixed(SETTLE)})
    gate.run("--update-baseline")
    assert len(set(FILE.read_text().split("\n")) ^ set(before)) == 2


def test_the_updates_of_two_branches_merge(gate):
    gate.commit()
    gate.git("branch", "topic")
    for branch, files in [("main", {"a.py": SETTLE}), ("topic", {"route.py": SHORTEST_PATH})]:
        gate.git("switch", branch)
        gate.change(files)
        gate.run("--update-baseline")
        gate.commit()
    gate.git("merge", "main")
    assert gate.check().code == 0
    assert recorded() == ["a.py", "billing.py", "closing.py", "graph.py", "route.py"]


def test_it_works_without_git_from_a_subfolder_and_after_the_project_moves(gate, monkeypatch):
    moved = shutil.copytree(
        gate.folder, gate.folder.with_name("moved"), ignore=shutil.ignore_patterns(".git")
    )
    monkeypatch.setenv("PATH", "")
    monkeypatch.chdir(moved)
    assert gate.check().code == 0
    (moved / "app").mkdir()
    (moved / "app" / "copy.py").write_text(SETTLE)
    monkeypatch.chdir("app")
    assert gate.check(f"--baseline=../{FILE}").new == ["copy.py:settle_invoices"]


def test_a_partial_update_accepts_its_paths_only_and_keeps_the_rest(gate):
    gate.change({"app/route.py": SHORTEST_PATH, "third.py": SETTLE, "closing.py": fixed(SETTLE_RENAMED)})
    before = set(FILE.read_text().split("\n"))
    gate.run("--update-baseline", "app")
    assert before < set(FILE.read_text().split("\n"))
    result = gate.check()
    assert (result.new, result.drift) == (["third.py:settle_invoices"], ["closing.py:close_bills"])


def test_a_partial_update_follows_a_move_into_its_paths(gate):
    gate.change({"closing.py": None, "app/closing.py": SETTLE_RENAMED})
    gate.run("--update-baseline", "app")
    assert recorded() == ["app/closing.py", "billing.py"]


def test_an_update_drops_what_is_gone_but_not_what_it_could_not_read(gate):
    gate.change({"closing.py": "\0" + SETTLE_RENAMED})
    assert "Skipped closing.py" in gate.run("--update-baseline").out
    gate.change({"closing.py": SETTLE_RENAMED})
    assert gate.check().code == 0
    gate.change({"closing.py": None})
    gate.run("--update-baseline")
    assert recorded() == []


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        ('{"version": 1, "functions": [', "restore it"),
        ('{"version": 1, "functions": [["a.py"]]}', "restore it"),
        ('{"version": 1, "families": []}', "restore it"),
        ("[" * 100_000, "restore it"),
        ('{"version": 3, "other": {}}', "upgrade clonelens"),
        ('{"version": 1, "functions": [\n<<<<<<< HEAD\n', "keep both sides"),
    ],
    ids=["cut", "short record", "scan report", "deep", "newer", "conflict"],
)
def test_a_damaged_or_newer_baseline_is_refused_and_kept(gate, content, remedy):
    FILE.write_text(content)
    for options in ([], ["--update-baseline"]):
        result = gate.run(*options)
        assert result.code == 2
        assert remedy in result.err
        assert FILE.read_text() == content


def test_a_missing_baseline_is_an_error(gate):
    result = gate.run("--baseline=typo.json")
    assert result.code == 2
    assert "--update-baseline" in result.err


def test_a_failed_update_loses_nothing(gate, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    content = FILE.read_bytes()
    gate.change({"third.py": SETTLE})
    assert gate.run("--update-baseline", f"--output={FILE}").code == 2
    assert gate.run("--update-baseline", "--exclude=*.py").code == 2
    monkeypatch.setattr("os.fsync", fail)
    assert gate.run("--update-baseline").code == 2
    assert FILE.read_bytes() == content
    assert not list(gate.folder.glob("*.tmp"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_as_an_editor_saves_it(gate, encoding):
    FILE.write_bytes(FILE.read_text().replace("\n", "\r\n").encode(encoding))
    assert gate.check().code == 0


def test_a_version_1_baseline_still_works(repository):
    """The sample is never regenerated. If this fails, users' baselines broke."""
    shutil.copy(FROZEN / "baseline.json", FILE)
    sources = {file.stem: file.read_text() for file in FROZEN.glob("*.txt")}
    repository.change(sources)
    assert repository.check().findings == []
    repository.change(
        {"billing.py": None, "claims.py": everything(sources["billing.py"]), "c.js": sources["a.js"]}
    )
    result = repository.check()
    assert (result.new, result.drift) == (["c.js:total"], ["claims.py:clear_claims"])


def test_version_1_records_survive_digests_that_no_longer_match(repository):
    gate = repository
    gate.change({file.stem: file.read_text() for file in FROZEN.glob("*.txt")})
    document = json.loads((FROZEN / "baseline.json").read_text())
    for record in filter(None, document["functions"]):
        record[3:] = ["0" * 10, "0" * 6, f"xx{record[5][3:]}"]
    FILE.write_text(json.dumps(document))
    assert gate.check().findings == []
    gate.change({"third.py": SETTLE})
    assert gate.check().new == ["third.py:settle_invoices"]


hashes = st.text("0123456789abcdef", min_size=6, max_size=10)
records = st.lists(
    st.builds(Version1Record, st.text(), st.text(), st.text(), hashes, hashes, st.text("aZ9-_"))
    | st.builds(FileRecord, st.text(), hashes, st.sampled_from(["", "aZ(abc9-)", "(abc(defgh))"]))
    | st.builds(CopyRecord, st.text(), st.text(), st.integers(0, 3), st.text(), st.just("abcde:A.AA"))
    | st.builds(BlockRecord, st.text(), st.just("aZ9-:0"), st.text(), st.just("abcde:A.AA"))
    | st.builds(Departures, st.just("abcdef:ghijkB"))
    | st.builds(Extensions, st.text())
    | st.builds(UnreadFolder, st.text()),
    max_size=4,
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["version", "functions", "records"]), inner)
    ),
)


@given(records)
def test_records_round_trip(records):
    assert set(parse_baseline(baseline_text(records), "")) == set(records)


@given(records, st.integers(0, 200), st.integers(0, 20), st.text(max_size=5) | values.map(json.dumps), values)
def test_the_reader_answers_or_refuses_any_text(records, start, length, patch, value):
    text = baseline_text(records)
    damaged = text[:start] + patch + text[start + length :]
    for candidate in (
        damaged,
        json.dumps(value),
        json.dumps({"version": 1, "functions": value}),
        json.dumps({"version": 2, "records": value}),
    ):
        try:
            assert all(isinstance(record, Record) for record in parse_baseline(candidate, "file"))
        except CloneLensError as error:
            assert str(error).startswith("file ")


def test_copies_that_the_scores_of_the_day_missed_are_on_record(repository):
    repository.change(PAIR)
    repository.run("--update-baseline", "--min-score=1")
    assert repository.check().code == 0


def test_many_generated_files_do_not_bury_one_that_could_not_be_read(gate):
    gate.change({f"made{number}.py": "# @generated\n" for number in range(6)} | {"broken.py": "\0"})
    assert gate.run().out.split("\n")[:2] == [
        "Skipped broken.py (binary).",
        "Skipped made0.py, made1.py and 4 more (generated): --format json lists them.",
    ]


def test_two_updates_at_once_are_both_on_record(gate, monkeypatch):
    """The second starts when the first has read the file, and gets time to finish unless it has to wait."""
    gate.change({"x/a.py": SETTLE, "y/b.py": SHORTEST_PATH})
    others = []

    def write_late(*arguments):
        others.append(
            subprocess.Popen([*COMMAND, "check", "--update-baseline", "y"], stdout=subprocess.DEVNULL)
        )
        with suppress(subprocess.TimeoutExpired):
            others[0].wait(3)
        write_baseline(*arguments)

    monkeypatch.setattr("clonelens.gate.check.write_baseline", write_late)
    assert gate.run("--update-baseline", "x").code == others[0].wait() == 0
    assert gate.check().findings == []
    assert sorted(path.name for path in gate.folder.glob("*baseline*")) == [FILE.name]


def test_an_update_keeps_the_records_of_what_it_leaves_out(gate):
    content = FILE.read_text()
    gate.run("--update-baseline", "--exclude=closing.py")
    assert FILE.read_text() == content


@pytest.mark.parametrize("into", ["app/closing.py", "rest/closing.py"])
def test_a_copy_that_moves_in_or_out_of_a_partial_update_is_known_once(gate, into):
    old = "rest/closing.py" if into.startswith("app") else "app/closing.py"
    gate.change({"closing.py": None, "app/main.py": "a = 1\n", old: SETTLE_RENAMED + PARSE_HEADERS})
    gate.run("--update-baseline")
    gate.change({old: PARSE_HEADERS, into: SETTLE_RENAMED})
    gate.run("--update-baseline", "app")
    assert gate.check().findings == []
    gate.change({old: SETTLE_RENAMED + PARSE_HEADERS})
    assert gate.check().new == [f"{old}:close_bills"]
    gate.change({old: PARSE_HEADERS, into: None, "again.py": fixed(SETTLE_RENAMED)})
    result = gate.check()
    assert (result.new, result.drift) == ([], ["again.py:close_bills"])


def test_lines_that_a_merge_brings_back_make_no_room(gate):
    before = FILE.read_text().split("\n")[1:-2]
    gate.change({"closing.py": None, "graph.py": None, "moved.py": SETTLE_RENAMED + SHORTEST_PATH})
    gate.run("--update-baseline")
    assert "closing.py" not in FILE.read_text()
    FILE.write_text(FILE.read_text().replace("null]}", "\n".join([*before, "null]}"])))
    assert gate.check().findings == []
    gate.change({"closing.py": SETTLE_RENAMED, "route.py": SHORTEST_PATH})
    assert gate.check().new == ["closing.py:close_bills", "route.py:shortest_path"]


def test_drift_is_found_between_copies_that_two_branches_accepted(gate):
    gate.commit({".gitattributes": f"{FILE} merge=union\n"})
    gate.git("branch", "topic")
    variant = SHORTEST_PATH.replace("math.inf", "BIG")
    for branch, files in [("main", {"a.py": variant}), ("topic", {"z.py": SHORTEST_PATH})]:
        gate.git("switch", branch)
        gate.change(files)
        gate.run("--update-baseline")
        gate.commit()
    gate.git("merge", "main")
    gate.change({"z.py": SHORTEST_PATH.replace("candidate <", "candidate <=")})
    assert {twin["path"] for twin in gate.check().findings[0]["twins"]} == {"a.py", "graph.py"}
