"""Downloads through the real hub client, from a server of our own."""

import hashlib
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from clonelens.encoders.manifest import find_manifest
from tests.encoders.tiny_models import write_model
from tests.support import SETTLE, SETTLE_RENAMED, SHORTEST_PATH, clonelens, write

MINILM = find_manifest("minilm")


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        file = self.server.files / self.path.partition(f"/resolve/{MINILM.revision}/")[2]
        content = file.read_bytes() if file.is_file() else b""
        self.send_response(self.server.status if content else 404)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", MINILM.revision)
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, project, monkeypatch):
    write(project, {"a.py": SETTLE, "b.py": SETTLE_RENAMED})
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.status, server.requests = tmp_path / "served", 200, []
        write_model(server.files, MINILM.onnx.cpu)
        for name in [name for name in os.environ if name.startswith("HF_") or name.lower().endswith("proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_model_is_downloaded_once_and_an_interrupted_download_is_completed(hub, tmp_path):
    tokenizer = hub.files / "tokenizer.json"
    hidden = tokenizer.rename(tmp_path / "hidden")
    assert clonelens("models", "download", "--device", "cpu").returncode == 2
    hidden.rename(tokenizer)
    assert "downloading minilm" in clonelens("scan", "--encoder", "minilm", "--device", "cpu").stderr
    assert all(f"/resolve/{MINILM.revision}/" in path for path in hub.requests)
    hub.requests.clear()
    again = clonelens("scan", "--encoder", "minilm", "--device", "cpu")
    assert (again.returncode, again.stderr, hub.requests) == (0, "", [])


@pytest.mark.skipif(os.name == "nt", reason="the hub's cache keeps no hashes without links")
def test_a_damaged_download_is_fetched_again(hub, tmp_path):
    assert clonelens("models", "download", "--device", "cpu").returncode == 0
    [graph] = (tmp_path / "hf").rglob("*.onnx")
    whole = graph.read_bytes()
    graph.write_bytes(whole[:500] + bytes(1000) + whole[1500:])
    done = clonelens("scan", "--encoder", "minilm", "--device", "cpu")
    assert (done.returncode, graph.read_bytes()) == (0, whole)
    assert "was damaged" in done.stderr


def test_a_download_can_fill_a_folder(hub, tmp_path):
    assert clonelens("models", "download", "--device", "cpu", "--model-dir", tmp_path / "usb").returncode == 0
    assert (tmp_path / "usb/minilm" / MINILM.onnx.cpu).read_bytes() == (
        hub.files / MINILM.onnx.cpu
    ).read_bytes()


def test_a_refusal_weakens_only_a_search_that_named_nothing(hub, project):
    write(project, {"other.py": SHORTEST_PATH})
    hub.status = 403
    named, plain = clonelens("scan", "--encoder", "minilm"), clonelens("find", "a.py:1")
    assert (named.returncode, plain.returncode) == (2, 0)
    assert named.stderr.count("\n") == 1
    assert all("access was refused" in one.stderr for one in (named, plain))


def test_a_repositorys_settings_start_no_download(hub, project):
    write(project, {"clonelens.toml": 'encoder = ["minilm"]'})
    done = clonelens("scan")
    assert (done.returncode, hub.requests) == (2, [])
    assert "clonelens models download minilm" in done.stderr
