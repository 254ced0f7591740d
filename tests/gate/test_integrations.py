"""The command's formats and errors, the pre-commit hook, and the GitHub Action's script."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from clonelens.cli.main import main
from clonelens.syntax.languages import LANGUAGES
from tests.gate.samples import PAIR, fixed
from tests.support import SETTLE, SHORTEST_PATH

TOP = Path(__file__).parents[2]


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


def test_the_hook_judges_the_staged_files_of_every_language(gate):
    [hook] = yaml.safe_load((TOP / ".pre-commit-hooks.yaml").read_text())
    assert all(re.search(hook["files"], f"a{end}") for one in LANGUAGES.values() for end in one.extensions)
    gate.change({"vendor/graph.py": SHORTEST_PATH})
    codes = [gate.run(*hook["args"], name).code for name in ("route.py", "billing.py", "vendor/graph.py")]
    assert codes == [1, 0, 0]


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("bash"), reason="needs bash and links")
def test_the_action_keeps_its_inputs_as_text(gate, tmp_path):
    steps = yaml.safe_load((TOP / "action.yml").read_text())["runs"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)
    (tmp_path / "clonelens").mkdir()
    (tmp_path / "clonelens" / "bin").symlink_to(Path(sys.executable).parent)
    odd = "-$(touch injected) *.py"
    gate.change({odd: SETTLE})
    inputs = {
        "EVENT_BASE": "main",
        "FAIL_ON": "new",
        "FORMAT": "markdown",
        "PROFILE": "fast",
        "PATHS": f"{odd}\n",
    }
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", steps[-1]["run"]],
        env=os.environ | dict.fromkeys(steps[-1]["env"], "") | inputs | runner,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1, result.stderr
    summary = (tmp_path / "summary").read_text()
    assert "touch injected" in summary
    assert "route.py" not in summary
    assert not os.path.exists("injected")
