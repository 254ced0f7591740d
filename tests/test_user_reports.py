"""What users of other clone detectors most often report, kind by kind. The server's are in tests/lsp."""

import json
import os
import subprocess

import pytest

from clonelens.cli.main import main
from clonelens.syntax.screening import MAX_FILE_BYTES
from tests.faults.running import COMMAND, PAIR, SCAN, outcome, posix_only
from tests.support import (
    PARSE_HEADERS,
    SETTLE,
    SETTLE_EDITED,
    SETTLE_RENAMED,
    SHORTEST_PATH,
    write,
)

CHECK = ["check", "--profile", "fast"]


@pytest.fixture
def scan(project, capsys):
    def run(files, *arguments):
        write(project, files)
        assert main([*SCAN, *arguments]) == 0
        return capsys.readouterr().out

    return run


def test_false_alarms(scan):
    stubs = "".join(
        f"    def {verb}(self, key, *, timeout=None):\n"
        '        """Does it.\n\n        Returns nothing.\n        """\n'
        "        raise NotImplementedError\n\n"
        for verb in ("load", "save", "drop")
    )
    signature = (
        "def run(\n" + "".join(f"    option_{number}: int | None = None,\n" for number in range(30)) + "):"
    )
    table = "def codes():\n    return {\n" + "".join(f'        "k{n}": {n},\n' for n in range(40)) + "    }\n"
    bodies = [source.partition(":\n")[2] for source in (SHORTEST_PATH, PARSE_HEADERS)]
    short = [
        "def area(w, h):\n    size = w * h\n    return size\n",
        "def greet(a, b):\n    t = a + b\n    return t\n",
    ]
    files = {
        f"{name}.py": f"class {name}:\n{stubs}\n{signature}\n{body}\n{table.replace('k', name)}\n{small}"
        for name, body, small in zip(("Disk", "Cloud"), bodies, short, strict=True)
    }
    report = json.loads(scan(files))
    assert (report["functions"], report["families"]) == (12, [])


def test_deliberate_copies(scan):
    files = {"a.py": SETTLE, "b.py": SETTLE, "c.py": "# clonelens: ignore frozen for the audit\n" + SETTLE}
    text = scan(files, "--show-left-out")
    assert outcome(text) == (PAIR, {})
    [accepted] = json.loads(text)["left_out"]
    assert (accepted["path"], accepted["detail"]) == ("c.py", "frozen for the audit")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_ignore_rules(scan, project, encoding):
    files = {"a.py": SETTLE, "src/nested.py": SETTLE, "src/.gitignore": "nested.py\r\n".encode(encoding)}
    assert outcome(scan(files)) == ([], {})
    subprocess.run(["git", "init", "-q"], check=True)
    write(project, {os.path.join(os.environ["XDG_CONFIG_HOME"], "git/ignore"): "global.py"})
    assert outcome(scan({"local.py": SETTLE, "global.py": SETTLE, ".git/info/exclude": "local.py"})) == (
        [],
        {},
    )


@pytest.mark.parametrize(
    ("name", "heading"), [("clonelens.toml", ""), ("pyproject.toml", '[ tool . "clonelens" ]')]
)
def test_settings_lost(scan, name, heading):
    files = {"a.py": SETTLE, "b.py": SETTLE, name: f"{heading}\nmin-tokens = 500".encode("utf-16")}
    assert outcome(scan(files)) == ([], {})
    assert main(CHECK) == 0
    assert main([*CHECK, "--min-tokens", "25"]) == 1


def test_wrong_place(scan):
    files = {"one/tool.py": SETTLE, "two/tool.py": "x = 1\n\f\n# \u2028\x85\v 🙂\n" + SETTLE}
    [family] = json.loads(scan(files))["families"]
    places = [(one["path"], one["start_line"], one["end_line"]) for one in family["members"]]
    assert places == [("one/tool.py", 1, 15), ("two/tool.py", 4, 18)]


@pytest.mark.parametrize("command", [SCAN, CHECK])
def test_green_ci_by_mistake(project, capsys, command):
    write(project, {"docs/notes.txt": "", "a.py": SETTLE, "huge.py": SETTLE + "\n" * MAX_FILE_BYTES})
    assert main([*command, "scr"]) == main([*command, "docs"]) == main([*command, "--exclude", "*.py"]) == 2
    main(command)
    said = capsys.readouterr().out
    assert "huge.py" in said and "larger than 20 MB" in said


def test_unstable_results(scan, monkeypatch, tmp_path):
    sources = (SETTLE, SETTLE_RENAMED, SETTLE_EDITED, SHORTEST_PATH)
    padding = "# Enough of this gives each worker a share.\n" * 1200
    files = {f"m{n}.py": sources[n % 4].replace("0", str(n // 8)) + padding + f"#{n}" for n in range(20)}
    reports = set()
    for workers in ("1", "4"):
        monkeypatch.setenv("CLONELENS_CACHE_DIR", str(tmp_path / workers))
        reports.add((scan(files, "--workers", workers), scan({}, "--format", "csv")))
    assert len(reports) == 1 and len(outcome(reports.pop()[0])[0]) == 2


def test_baseline(project):
    write(project, {"a.py": SETTLE, "b.py": SETTLE_RENAMED})
    assert main([*CHECK, "--update-baseline"]) == 0
    os.remove("b.py")
    write(project, {"a.py": "import os\n\n" + SETTLE, "moved/c.py": SHORTEST_PATH + SETTLE_RENAMED})
    assert main(CHECK) == 0
    write(project, {"third.py": SETTLE})
    assert main(CHECK) == 1


def test_thousands_of_twins_give_a_report_in_proportion(scan):
    twins = "".join(SETTLE.replace("settle_invoices", f"settle_{number}") for number in range(2000))
    [family] = json.loads(scan({"twins.py": twins}))["families"]
    assert len(family["members"]) == 2000
    assert scan({}, "--format", "csv").count("\n") <= 2000 * 10 + 1


def test_a_function_too_large_to_align_is_left_out_and_its_neighbours_are_not(scan):
    endless = "def endless(a):\n" + "    a = step(a, 1) + a\n" * 11_000
    text = scan({"a.py": SETTLE + endless, "b.py": SETTLE + endless + "    return a\n"})
    assert (outcome(text), json.loads(text)["left_out_counts"]) == ((PAIR, {}), {"too large": 2})


def test_start_up_without_a_model(project, tmp_path, capsys):
    write(project, {"a.py": SETTLE, "b.py": SETTLE + SHORTEST_PATH})
    nowhere = ["--model-dir", str(tmp_path)]
    assert main(["scan", "--format", "json", *nowhere]) == 0
    said = capsys.readouterr()
    assert outcome(said.out) == (PAIR, {}) and not said.err
    assert main(["find", "a.py:1", "--format", "json", *nowhere]) == 0
    said = capsys.readouterr()
    assert json.loads(said.out)["matches"] and json.loads(said.out)["notices"]
    assert said.err.count("\n") == 1 and "clonelens models download" in said.err
    assert main(["check", *nowhere]) == 1


@posix_only
def test_file_identity(scan, project):
    os.symlink("a.py", "link.py")
    assert outcome(scan({"a.py": SETTLE}, "a.py", "link.py", ".", str(project))) == ([], {})


def test_stale_state(scan):
    assert outcome(scan({"a.py": SETTLE, "c.py": SETTLE})) == ([["a.py", "c.py"]], {})
    os.rename("c.py", "b.py")
    assert outcome(scan({})) == (PAIR, {})
    os.remove("b.py")
    assert outcome(scan({})) == ([], {})


def test_unparsable_input(scan):
    bad = {
        "broken.py": "))) ((( def ::: }{\n" * 9,
        "packed.js": "function a(b){return c(b);}" * 200,
        "blob.c": b"\0\1" * 99,
    }
    families, skipped = outcome(scan({"a.py": SETTLE, "b.py": SETTLE} | bad))
    assert (families, skipped.keys()) == (PAIR, {"packed.js", "blob.c"})


@pytest.mark.parametrize(
    "copy",
    [
        SETTLE_RENAMED,
        SETTLE.replace("today):", "today: date) -> list[str]:").replace("settled =", "settled: list ="),
    ],
    ids=["names", "type hints"],
)
def test_missed_clones(scan, copy):
    [family] = json.loads(scan({"a.py": SETTLE + "\n\n" + copy}))["families"]
    assert (len(family["members"]), family["confidence"]) == (2, "likely")


def test_several_roots(scan):
    files = {"a.py": SETTLE, "b.py": SETTLE, "sub/c.py": SETTLE, "sub/clonelens.toml": "min-tokens = 500"}
    text = scan(files | {"clonelens.toml": "min-tokens = 10"}, ".", "sub")
    assert (json.loads(text)["files"], outcome(text)) == (3, (PAIR, {}))


@pytest.mark.parametrize(("command", "code"), [(SCAN, 0), (CHECK, 1)])
def test_broken_stream(project, command, code):
    write(project, {"a.py": SETTLE, "b.py": SETTLE})
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = subprocess.run([*COMMAND, *command], stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (code, b"")
