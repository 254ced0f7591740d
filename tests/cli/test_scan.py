import json
import subprocess
import sys

import pytest

from clonelens.cli.main import main
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH, write


@pytest.fixture
def scan(project, capsys):
    write(project, {"a.py": SETTLE + "\n\n" + SHORTEST_PATH, "src/b.py": "import os\n\n" + SETTLE_RENAMED})

    def run(*arguments, code=0):
        assert main(["scan", "--profile", "fast", *arguments]) == code
        captured = capsys.readouterr()
        return captured.err if code else captured.out

    return run


def test_text_names_families_skipped_files_and_what_was_left_out(scan, project):
    write(project, {"blob.py": b"\0\1\2" * 99, "stub.py": "def later():\n    raise NotImplementedError\n"})
    text = scan()
    assert text.startswith("1. 15 removable lines in 2 copies: renamed")
    assert "src/b.py:3  close_bills" in text
    assert "blob.py" in text and "stub: 1" in text
    assert "stub.py:1  later" not in text and "shortest_path" not in text
    assert "stub.py:1  later" in scan("--show-left-out")


def test_json_has_the_documented_keys(scan):
    document = json.loads(scan("--format", "json"))
    assert [document[key] for key in ("version", "files", "functions", "skipped")] == [1, 2, 3, []]
    [family] = document["families"]
    assert family.keys() == {"id", "type", "score", "confidence", "removable_lines", "members"}
    assert (family["type"], family["confidence"], family["removable_lines"]) == ("T2", "likely", 15)
    wanted = {"path": "src/b.py", "name": "close_bills", "start_line": 3, "end_line": 17}
    assert family["members"][1].items() >= wanted.items()


def test_csv_has_each_pair_once_best_first(scan, project):
    write(project, {"c.py": SETTLE})
    header, *rows = scan("--format", "csv").splitlines()
    assert header == "path_a,start_a,end_a,path_b,start_b,end_b,score,type,confidence"
    assert rows[0] == "a.py,1,15,c.py,1,15,1.0,T1,likely"
    assert len(rows) == 3
    assert scan("--format", "csv", "--top-k", "1").splitlines()[1:] == rows[:1]


@pytest.mark.parametrize("format_name", ["text", "sarif", "html", "markdown", "gitlab"])
def test_a_report_in_a_file_is_the_same_as_on_standard_output(scan, project, format_name):
    assert scan("--format", format_name, "--output", "report") == ""
    assert (project / "report").read_text(encoding="utf-8") == scan("--format", format_name)


@pytest.mark.parametrize(
    "arguments",
    [["missing"], ["--output", "missing/report"], ["--scheduler", "none"], ["--against", "missing"]],
)
def test_bad_input_is_one_line(scan, arguments):
    assert scan(*arguments, code=2).count("\n") == 1


def test_max_copied_fails_above_the_share_and_still_writes_the_report(scan, project):
    assert scan("--max-copied", "66.7%") == scan("--max-copied", "100")
    assert "66.67% is copied" in scan("--max-copied", "66", "-o", "report.json", code=1)
    assert json.loads((project / "report.json").read_text())["totals"]["copied_lines"] == 30
    for value in ("101", "nan", "some"):
        assert "from 0 to 100" in scan("--max-copied", value, code=2)
    write(project, {"blob.py": b"\0\1\2" * 99})
    assert "no code was read" in scan("blob.py", "--max-copied", "5", code=2)


def test_max_copied_passes_at_the_share_that_json_gives(scan, project):
    write(project, {"more.py": PARSE_HEADERS})
    totals = json.loads(scan("--format", "json"))["totals"]
    assert totals["copied_percent"] < 100 * totals["copied_lines"] / totals["compared_lines"]
    scan("--max-copied", str(totals["copied_percent"]))
    assert "Failed" in scan("--max-copied", str(totals["copied_percent"] - 0.01), code=1)


def test_against_compares_with_the_reference_only(scan, project):
    write(project.parent, {"library/pay.py": SETTLE_EDITED})
    rows = scan("--against", "../library", "--format", "csv").splitlines()[1:]
    assert sorted(row.split(",")[0] for row in rows) == ["a.py", "src/b.py"]
    assert {row.split(",")[3] for row in rows} == {"../library/pay.py"}
    assert "with code in ../library" in scan("--against", "../library")
    issues = json.loads(scan("--against", "../library", "--format", "gitlab"))
    assert [issue["location"]["path"] for issue in issues] == ["a.py", "src/b.py"]


def test_a_text_report_loads_no_other_format(scan):
    program = "import sys; from clonelens.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", program, "scan", "--profile", "fast"]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "clonelens.reports.text" in loaded
    assert not loaded & {"clonelens.reports.html", "clonelens.plans.plan", "rich"}
