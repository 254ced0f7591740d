"""With the model in place nothing connects, and a download that broke off is made good."""

import json
import shutil
import subprocess
from threading import Event

import pytest

from tests.encoders.test_download import MINILM, Hub, hub  # noqa: F401
from tests.faults.running import COMMAND, PAIR, scanned
from tests.lsp.driver import COMMAND as SERVER
from tests.lsp.driver import PLAIN, Driver
from tests.support import SETTLE_EDITED, SHORTEST_PATH, clonelens, write

# Sees what any Python code does with a socket, in every process, and stops it. An event loop's own
# socket pair, which Windows makes by connecting to itself, is no connection to anyone.
GUARD = """
import sys
def guard(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg") or event.startswith("socket.get"):
        if event != "socket.gethostname" and "socketpair" not in sys._getframe(1).f_code.co_name:
            with open({log!r}, "a") as log:
                print(event, arguments, file=log)
            raise OSError("no connection may be opened")
sys.addaudithook(guard)
"""
FIND = ["find", "a.py:1", "--format", "json", "--device", "cpu"]
SCAN = ["scan", "--format", "json", "--device", "cpu"]


@pytest.fixture
def served(hub):  # noqa: F811
    return hub


def test_scan_gate_and_editor_never_connect_and_find_only_for_its_model(served, project, at_start, tmp_path):
    log = tmp_path / "connections"
    log.write_text("")
    at_start(GUARD.format(log=str(log)))
    assert scanned(clonelens(*SCAN)) == (PAIR, {}) and clonelens("check").returncode == 1
    assert log.read_text() == ""
    write(project, {"c.py": SHORTEST_PATH})
    assert "built-in encoder only" in clonelens(*FIND).stderr
    assert "127.0.0.1" in log.read_text(), "the guard must see the attempt to download"
    at_start("")
    assert clonelens("models", "download", "--device", "cpu").returncode == 0
    log.write_text("")
    at_start(GUARD.format(log=str(log)))

    assert json.loads(clonelens(*FIND).stdout)["notices"] == []
    assert clonelens("check", "--encoder", "minilm").returncode == 1
    assert clonelens("doctor").returncode == 0
    with Driver(SERVER, project) as editor:
        editor.root = project
        editor.initialize([project.as_uri()], PLAIN)
        editor.show("a.py")
        editor.twins("a.py", "b.py")
        editor.edit("a.py", SETTLE_EDITED)
        editor.pushed("a.py", 1)
        assert editor.shut_down() == 0
    assert log.read_text() == ""


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_native_libraries_open_no_network_socket_either(served, project, tmp_path):
    if subprocess.run(["strace", "true"], capture_output=True).returncode:
        pytest.skip("tracing is not allowed here")
    assert clonelens("models", "download", "--device", "cpu").returncode == 0
    write(project, {"c.py": SETTLE_EDITED})
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=socket,connect,execve", "-o", tmp_path / "calls"]
    subprocess.run([*trace, *COMMAND, *SCAN, "--encoder", "minilm"], capture_output=True, check=True)
    calls = (tmp_path / "calls").read_text()
    assert "clonelens.engine.parsing.process" in calls and "AF_INET" not in calls


def test_a_download_killed_half_way_is_made_good_by_the_next_search(served, project, monkeypatch):
    write(project, {"c.py": SHORTEST_PATH})
    halfway, killed = Event(), Event()

    def stall(handler):
        content = handler.do_HEAD()
        handler.wfile.write(content[: len(content) // 2])
        halfway.set()
        killed.wait(300)

    with monkeypatch.context() as patched:
        patched.setattr(Hub, "do_GET", stall)
        with subprocess.Popen([*COMMAND, *FIND], stderr=subprocess.DEVNULL) as first:
            assert halfway.wait(300)
            first.kill()
        killed.set()
    assert json.loads(clonelens(*FIND).stdout)["notices"] == []
    assert clonelens(*SCAN, "--encoder", "minilm").returncode == 0
