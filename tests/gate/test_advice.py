import json
import subprocess

import pytest

from clonelens.cli.main import main
from clonelens.encoders import loading
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_RENAMED, SHORTEST_PATH, write
from tests.utilities import NET, RETRY_AFRESH, SLUG_AFRESH, UTILITIES


@pytest.fixture
def check(project, capsys, monkeypatch):
    monkeypatch.delattr(loading, "load_encoder")
    write(project, UTILITIES | {"billing.py": SETTLE, "graph.py": SHORTEST_PATH})
    for command in ("init -q", "add -A", "-c user.name=a -c user.email=a@example.com commit -qm start"):
        subprocess.run(["git", *command.split()], check=True)

    def run(files, *arguments, code=0):
        write(project, files)
        assert main(["check", "--base", "HEAD", *arguments]) == code
        return capsys.readouterr().out

    return run


def test_a_new_function_with_an_old_job_gets_advice_and_passes_without_a_transformer(check):
    assert check({"jobs.py": RETRY_AFRESH}).splitlines() == [
        "jobs.py:1: advice: call_with_backoff at util/net.py:4 may already do the job of retry.",
        "    def call_with_backoff(action, attempts=3, delay=0.5)",
        "    Try again after a failure, waiting twice as long each time.",
        "",
        "Passed: no new copies since HEAD.",
    ]


def test_json_keeps_advice_apart_from_findings(check):
    document = json.loads(
        check({"blog.py": SLUG_AFRESH, "pay.py": SETTLE_RENAMED}, "--format", "json", code=1)
    )
    assert [one["path"] for one in document["findings"]] == ["pay.py"]
    assert [(one["name"], one["existing"]["name"]) for one in document["advice"]] == [
        ("make_slug", "slugify")
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"http.py": PARSE_HEADERS},
        {"jobs.py": RETRY_AFRESH.replace("return action()", "return call_with_backoff(action)")},
        {"jobs.py": "# clonelens: ignore it must not import util\n" + RETRY_AFRESH},
        {"tests/test_jobs.py": RETRY_AFRESH},
        {"util/net.py": "", "jobs.py": RETRY_AFRESH},
        {"util/net.py": NET.replace("0.5", "1.0")},
    ],
    ids=["another job", "calls it", "accepted", "a test", "replaces it", "not new"],
)
def test_no_advice(check, files):
    assert "advice" not in check(files)
