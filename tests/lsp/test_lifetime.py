import os
import socket
import subprocess
import sys

import psutil
import pytest

from scripts.editor_client import RequestError
from tests.lsp.driver import PLAIN, server_after, span
from tests.support import SETTLE, SETTLE_RENAMED, SHORTEST_PATH

PROGRESS = PLAIN | {"window": {"workDoneProgress": True}}
NEAR = {"app/a.py": SETTLE, "app/b.py": SETTLE}
FILLER = {f"filler/f{number}.py": f"x = {number}\n" for number in range(200)}
# Backlog stops short of its end, but lets edits and requests through.
ENDLESS = """import clonelens.live.backlog as i, time
read = i.Backlog.read_some
def slowly(self):
    step = read(self)
    self._unread['/nowhere.py'] = None
    time.sleep(0.01)
    return step
i.Backlog.read_some = slowly"""


def test_during_indexing_answers_keep_coming_and_a_scan_can_be_cancelled(start):
    editor = start(FILLER | NEAR, PROGRESS, command=server_after(ENDLESS))
    editor.show("app/a.py")
    editor.twins("app/a.py", "app/b.py")
    number, by_request = editor.start("workspace/executeCommand", {"command": "clonelens.scanWorkspace"})
    _, by_bar = editor.start("clonelens/scan", {"workDoneToken": "bar"})
    for count in range(50):
        editor.edit("app/a.py", SETTLE_RENAMED + "\n" * count)
    assert "renamed" in str(editor.about("hover", editor.uri("app/a.py"), position=span(0, 5)["start"]))
    editor.notify("$/cancelRequest", {"id": number})
    editor.notify("window/workDoneProgress/cancel", {"token": "bar"})
    for scan in (by_request, by_bar):
        with pytest.raises(RequestError) as refusal:
            scan.result(60)
        assert refusal.value.code == -32800
    assert editor.received["$/progress"][0]["value"]["title"] == "Indexing for clones"
    editor.edit("app/a.py", SHORTEST_PATH)
    editor.twins("app/a.py")


def test_a_restart_warns_before_the_workspace_is_read_but_never_wrongly(start, project):
    editor = start({"a.py": f"{SETTLE}\n{SHORTEST_PATH}", "b.py": SETTLE, "c.py": SHORTEST_PATH})
    editor.show("a.py")
    editor.twins("a.py", "b.py", "c.py")
    assert editor.shut_down() == 0

    (project / "c.py").write_text("pass")
    stuck = "import clonelens.live.backlog as i, time\ni.Backlog.discover = lambda *_: time.sleep(999)"
    editor = start(command=server_after(stuck))
    editor.show("a.py")
    editor.twins("a.py", "b.py")


@pytest.mark.parametrize("ending", ["input closed", "editor killed"])
def test_the_server_and_its_parsers_end_with_the_editor(start, ending):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        editor = start(NEAR, command=server_after(ENDLESS), processId=parent.pid)
        editor.show("app/a.py")
        editor.twins("app/a.py", "app/b.py")
        parsers = psutil.Process(editor.process.pid).children()
        parent.kill() if ending == "editor killed" else editor.process.stdin.close()
        editor.process.wait(60)
        parent.kill()
    assert parsers
    assert all(one.status() == psutil.STATUS_ZOMBIE for one in psutil.wait_procs(parsers, timeout=5)[1])


def test_a_library_that_prints_leaves_the_stream_intact(start):
    noisy = """import clonelens.engine.engine as e, os
make = e.Engine.__init__
e.Engine.__init__ = lambda *a, **k: (print('hello', flush=True), os.write(1, b'world'), make(*a, **k))[2]"""
    editor = start(NEAR, command=server_after(noisy))
    editor.show("app/a.py")
    editor.twins("app/a.py", "app/b.py")


def test_without_network_or_model_it_says_so_once_and_goes_on(start, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HOME": str(tmp_path / "hub")}
    editor = start(NEAR, options={"profile": None, "views": True}, environment=offline)
    editor.show("app/a.py")
    editor.twins("app/a.py", "app/b.py")
    editor.request("clonelens/scan", {})
    assert not editor.received.get("window/showMessage")
    for _ in range(2):
        assert editor.request("clonelens/find", {"uri": editor.uri("app/a.py"), "range": span(1)})["matches"]
    editor.until(lambda: editor.received.get("window/showMessage"))
    [said] = editor.received["window/showMessage"]
    assert "built-in encoder only" in said["message"]


def test_a_missing_dependency_gives_one_message_and_no_crash(start):
    editor = start(NEAR, command=server_after("import sys; sys.modules['numpy'] = None"))
    editor.show("app/a.py")
    assert editor.lenses("app/a.py") == []
    with pytest.raises(RequestError, match="reinstall clonelens"):
        editor.request("clonelens/scan", {})
    assert len(editor.received["window/showMessage"]) == 1
    assert editor.shut_down() == 0


def test_edits_leave_nothing_behind_in_pygls(start):
    counting = """import clonelens.lsp.handlers as h
async def count(server, _): return len(server.protocol._request_futures)
h._REQUESTS['clonelens/count'] = count"""
    editor = start(NEAR, command=server_after(counting))
    editor.show("app/a.py")
    before = editor.request("clonelens/count", {})
    for count in range(100):
        editor.edit("app/a.py", SETTLE + "\n" * count)
    assert editor.request("clonelens/count", {}) == before


def test_a_refusal_logs_nothing_and_a_request_after_shutdown_gets_one(start, capfd):
    editor = start(NEAR)
    with pytest.raises(RequestError, match="not an open source file"):
        editor.request("clonelens/find", {"uri": editor.uri("app/a.py"), "range": span(1)})
    editor.notify("$/cancelRequest", {"id": 1})
    editor.request("shutdown", None)
    with pytest.raises(RequestError) as refusal:
        editor.request("clonelens/families", {})
    editor.notify("exit", None)
    assert (refusal.value.code, editor.process.wait(60), capfd.readouterr().err) == (-32600, 0, "")


def test_a_model_download_that_hangs_holds_up_nothing(start, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("HF_") or name.lower().endswith("proxy")]:
        monkeypatch.delenv(name)
    with socket.create_server(("127.0.0.1", 0)) as hub:
        silent = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_ETAG_TIMEOUT": "999",
        }
        editor = start(NEAR, options={"profile": None}, environment=silent)
        editor.show("app/a.py")
        here = {"uri": editor.uri("app/a.py"), "range": span(1)}
        assert editor.request("clonelens/find", here)["matches"]
        hub.settimeout(60)
        with hub.accept()[0]:
            assert editor.request("clonelens/find", here)["matches"]
            editor.edit("app/a.py", SHORTEST_PATH)
            editor.pushed("app/a.py", 0)
            assert editor.shut_down() == 0
