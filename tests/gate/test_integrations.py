"""The command's formats and errors."""

import json
import re
from pathlib import Path

import pytest

from clonelens.cli.main import main
from tests.gate.samples import CARD, PAIR, fixed
from tests.support import SETTLE, SETTLE_RENAMED, SHORTEST_PATH


@pytest.fixture
def gate(repository):
    """One new copy, and one drifted copy."""
    repository.commit({**PAIR, "graph.py": SHORTEST_PATH})
    repository.change({"billing.py": fixed(SETTLE), "route.py": SHORTEST_PATH})
    return repository


@pytest.mark.parametrize("format_name", ["text", "json", "csv", "sarif", "html", "markdown", "gitlab"])
def test_every_format_has_both_findings_and_the_log_says_why(gate, format_name):
    result = gate.run("--base=main", f"--format={format_name}", "--output=../report")
    assert (result.code, result.out) == (1, "")
    assert "Reuse shortest_path" in result.err
    report = Path("../report").read_text(encoding="utf-8")
    assert format_name == "html" or ("route.py" in report and "closing.py" in report)
    assert format_name != "html" or report.lower().startswith("<!doctype html>")


def test_only_what_fails_is_an_error_in_sarif(gate):
    results = json.loads(gate.run("--base=main", "--format=sarif").out)["runs"][0]["results"]
    assert {one["ruleId"]: one["level"] == "error" for one in results} == {"new-clone": True, "drift": False}


@pytest.mark.parametrize(
    "options",
    [
        ["typo"],
        ["docs"],
        ["docs/notes.txt"],
        ["--fail-on=old"],
        ["--fail-on="],
        ["--baseline=known.json"],
        ["--update-baseline"],
        ["--output=missing/report.txt"],
    ],
)
def test_mistakes_never_pass(gate, options):
    gate.change({"docs/notes.txt": "", "route.py": None})
    result = gate.run("--base=main", *options)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)


def test_a_missing_model_is_an_error_even_when_nothing_changed(gate, tmp_path, capfd):
    gate.commit()
    assert main(["check", "--base=main", "--encoder=minilm", f"--model-dir={tmp_path}"]) == 2
    assert "model" in capfd.readouterr().err


def test_a_named_folder_is_judged_even_if_it_is_ignored(gate):
    gate.change({".gitignore": "scratch/\n", "scratch/copy.py": SETTLE})
    assert "scratch/copy.py:1" in gate.run("--base=main", "scratch").out


@pytest.mark.parametrize(
    ("one", "other"), [("up", "down"), ("encode_row", "decode_row"), ("lockAll", "unlockAll")]
)
def test_opposite_operations_are_reported_without_failing(known, one, other):
    first, second = (SETTLE.replace("settle_invoices", name) for name in (one, other))
    gate = known({"codec.py": first})
    gate.change({"codec.py": first + second.replace("0.015", "0.02")})
    result = gate.check("--fail-on=new,drift")
    assert (result.code, result.new) == (0, [f"codec.py:{other}"])
    assert "opposite operations" in result.findings[0]["message"]
    gate.change({"pasted.py": first + second})
    assert [finding["fails"] for finding in gate.check().findings].count(True) == 2


def test_a_step_gets_no_more_annotations_than_github_shows(gate):
    gate.change({f"app/m{number}.py": SHORTEST_PATH for number in range(12)})
    gate.run("--base=main", "--annotations=../notes")
    levels = [line.split()[0] for line in Path("../notes").read_text().splitlines()]
    assert levels == ["::error"] * 10 + ["::warning", "::notice"]


def test_opposite_names_excuse_no_paste(known):
    gate = known({"a.py": SETTLE.replace("settle_invoices", "import_orders"), "login.html": CARD})
    gate.change({"b.py": SETTLE.replace("settle_invoices", "export_orders")})
    gate.change({"logout.html": CARD.replace('"pay"', '"leave"')})
    assert [finding["fails"] for finding in gate.check().findings] == [True, True]


@pytest.mark.parametrize("format_name", ["gitlab", "sarif"])
def test_reports_for_services_start_from_the_top_of_the_repository(repository, monkeypatch, format_name):
    repository.commit({"api/a.py": SETTLE})
    repository.change({"api/b.py": SETTLE})
    from_top = repository.run("--base=main", f"--format={format_name}").out
    monkeypatch.chdir("api")
    assert repository.run("--base=main", f"--format={format_name}").out == from_top
    assert '"api/b.py"' in from_top


@pytest.mark.parametrize("command", [["scan"], ["check"], ["find", "billing.py:1", "."]])
@pytest.mark.parametrize("format_", ["sarif", "gitlab"])
def test_paths_for_a_code_host_start_from_the_top(repository, monkeypatch, capfd, command, format_):
    repository.commit({"api/billing.py": SETTLE, "api/closing.py": SETTLE_RENAMED})
    monkeypatch.chdir("api")
    main([*command, "--profile=fast", f"--format={format_}"])
    paths = re.findall(r'"(?:uri|path)": ?"([^"]+)"', capfd.readouterr().out)
    assert "api/closing.py" in paths and set(paths) <= {".", "api/billing.py", "api/closing.py"}
