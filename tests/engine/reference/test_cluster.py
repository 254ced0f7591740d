"""A real Dask scheduler, and real worker processes, on the loopback interface."""

import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest

from clonelens.core.errors import CloneLensError
from clonelens.core.progress import Observer
from clonelens.engine.reference import building, libraries, runner, tasks
from clonelens.engine.reference.store.manifest import Versions
from tests.engine.reference.corpora import against, build, contents, edited, modules, shard_files
from tests.support import clonelens, write

distributed = pytest.importorskip("distributed")

_WORKER = """
import asyncio, sys
from distributed import Worker

async def serve():
    options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    address, name, folder = sys.argv[1:]
    async with Worker(address, nthreads=1, name=name, local_directory=folder, **options) as worker:
        await worker.finished()

asyncio.run(serve())
"""


@contextmanager
def cluster(folder, size):
    """A client and the worker processes."""
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with ExitStack() as started:
        scheduler = started.enter_context(distributed.LocalCluster(n_workers=0, **options))
        client = started.enter_context(distributed.Client(scheduler, set_as_default=False))
        workers = []
        for name in range(size):
            command = [sys.executable, "-c", _WORKER, scheduler.scheduler_address, str(name), str(folder)]
            workers.append(started.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)))
            started.callback(workers[-1].kill)
        if size:
            client.wait_for_workers(size, timeout=240)
        yield client, workers


class Assassin(Observer):
    """Kills the first worker once some shards are made and it has been given more to do."""

    def __init__(self, client, worker, index):
        self._client, self._worker, self._index = client, worker, index
        self.has_struck = False

    def progress(self, stage, done, total):
        if not self.has_struck and len(shard_files(self._index)) >= 4:
            known = self._client.scheduler_info()["workers"]
            (address,) = (address for address, facts in known.items() if str(facts["name"]) == "0")
            if self._client.processing()[address]:
                self._worker.kill()
                self.has_struck = True


def test_a_cluster_that_loses_a_worker_gives_the_result_of_one_machine(project, tmp_path, monkeypatch):
    monkeypatch.setattr(libraries, "PACK_BYTES", 8000)
    monkeypatch.setattr(building, "GRAPH_BODIES", 60)
    write(project / "library", modules(120))
    write(project / "app", {"a.py": "".join(edited(seed) for seed in range(0, 600, 50))})
    build("local", "library")
    with cluster(tmp_path, 2) as (client, workers):
        address = client.scheduler.address
        assassin = Assassin(client, workers[0], project / "index")
        build("index", "library", scheduler=address, observer=assassin)
        assert assassin.has_struck and workers[0].wait() != 0
        assert contents(project / "index") == contents(project / "local")

        with against("app", "index", min_score=0) as (_, reference):
            expected = reference.pairs()
        monkeypatch.setattr(
            "clonelens.engine.reference.store.graphs.search_graph", None
        )  # Not in this process.
        with against("app", "index", scheduler=address, min_score=0) as (_, reference):
            assert reference.pairs() == expected and len(expected) == 120

        for site, message in (
            (tasks.Workplace(str(project / "index"), Versions("other", "other")), "another release"),
            (tasks.Workplace(str(project / "unshared"), tasks.versions()), "cannot see"),
        ):
            with runner.open_runner(address, None) as remote, pytest.raises(CloneLensError, match=message):
                list(remote.run([partial(tasks.verify, site, [])], lambda: None))

        result = clonelens("index", "build", "app", "--output", "small", "--scheduler", address)
        assert (result.returncode, result.stderr) == (0, "")


def test_a_cluster_without_workers_is_an_error(project, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "PATIENCE_SECONDS", 0)
    write(project / "library", modules(1))
    with cluster(tmp_path, 0) as (client, _), pytest.raises(CloneLensError, match="has no workers"):
        build("index", "library", scheduler=client.scheduler.address)


def test_an_unreachable_scheduler_is_an_error(monkeypatch):
    monkeypatch.setattr(runner, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(CloneLensError, match="cannot reach a Dask scheduler"):
            runner.open_runner(f"tcp://127.0.0.1:{unheard.getsockname()[1]}", None)
