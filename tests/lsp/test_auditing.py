"""The editor's audit, while it runs."""

import os
import shutil
import time
from contextlib import suppress

import psutil
import pytest

from scripts.editor_client import RequestError
from tests.lsp.driver import PLAIN, span
from tests.support import SETTLE, SETTLE_RENAMED

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The slow git is a shell script")

PROGRESS = PLAIN | {"window": {"workDoneProgress": True}}


@pytest.fixture
def auditing(start, repository, tmp_path_factory):
    """An editor whose audit waits for a git that never lists a commit's files, with the audit's process."""
    repository.commit({"a.py": SETTLE, "b.py": SETTLE_RENAMED})
    git = tmp_path_factory.mktemp("bin") / "git"
    waits = "while kill -0 $PPID 2>/dev/null; do sleep 0.1; done"
    git.write_text(
        f'#!/bin/sh\ncase "$*" in *diff-tree*) {waits};; esac\nexec "{shutil.which("git")}" "$@"\n'
    )
    git.chmod(0o755)
    editor = start(capabilities=PROGRESS, environment={"PATH": f"{git.parent}:{os.environ['PATH']}"})
    editor.show("a.py")
    editor.twins("a.py", "b.py")
    number, answer = editor.start("clonelens/audit", {"workDoneToken": "bar"})
    editor.until(
        lambda: any(
            one["token"] == "bar" and "message" in one["value"] for one in editor.received["$/progress"]
        )
    )
    children = psutil.Process(editor.process.pid).children()
    [process] = [one for one in children if "clonelens.core.helpers" in one.cmdline()]
    return editor, number, answer, process


@pytest.mark.parametrize("by_bar", [False, True])
def test_it_shows_progress_keeps_nothing_waiting_and_ends_at_once_when_cancelled(auditing, by_bar):
    editor, number, answer, process = auditing
    assert "renamed" in str(editor.about("hover", editor.uri("a.py"), position=span(0, 5)["start"]))
    assert editor.request("clonelens/families", {}) and not answer.done()
    if by_bar:
        editor.notify("window/workDoneProgress/cancel", {"token": "bar"})
    else:
        editor.notify("$/cancelRequest", {"id": number})
    with pytest.raises(RequestError) as refusal:
        answer.result(60)
    assert refusal.value.code == -32800 and not process.is_running()


def test_an_audit_that_is_killed_is_an_error_and_the_server_goes_on(auditing):
    editor, _, answer, process = auditing
    process.kill()
    with pytest.raises(RequestError, match="ended early"):
        answer.result(60)
    assert editor.request("clonelens/families", {})


def test_a_second_audit_waits_for_its_turn(auditing):
    editor, number, _, process = auditing

    def helpers():
        children = psutil.Process(editor.process.pid).children()
        return [one for one in children if "clonelens.core.helpers" in one.cmdline()]

    editor.start("clonelens/audit", {"workDoneToken": "next"})
    assert editor.request("clonelens/families", {}) and editor.request("clonelens/families", {})
    assert helpers() == [process]
    editor.received["$/progress"].clear()
    editor.notify("$/cancelRequest", {"id": number})
    editor.until(lambda: any("message" in one["value"] for one in editor.received["$/progress"]))
    assert len(helpers()) == 1 and not process.is_running()


def test_it_ends_with_a_server_that_is_killed(auditing):
    editor, _, _, process = auditing
    editor.process.kill()
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.02)
