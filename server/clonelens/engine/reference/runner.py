"""Runs shard tasks on this machine's cores, or on a Dask cluster."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

from clonelens.core.errors import CloneLensError
from clonelens.core.machine import usable_cores

Result = TypeVar("Result")

CONNECT_SECONDS = 10.0
# How long a cluster may be without any worker.
PATIENCE_SECONDS = 60.0
_ANSWER_SECONDS = 60.0
_MAX_THREADS = 8
_PULSE_SECONDS = 0.5


class Runner:
    """Uses threads: grammars have their own processes, and zlib, ONNX Runtime and usearch free the GIL."""

    def __init__(self, workers: int | None = None) -> None:
        self._threads = workers or min(usable_cores(), _MAX_THREADS)
        self._executor: Executor = ThreadPoolExecutor(self._threads, "shard")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)

    def run(self, tasks: Iterable[Callable[[], Result]], pulse: Callable[[], object]) -> Iterator[Result]:
        """Yields in any order, and reads few tasks ahead. `pulse` is called while waiting, and may raise."""
        running: set[Future[Result]] = set()
        try:
            for task in tasks:
                running.add(self._submit(task))
                while len(running) > 2 * self._threads:
                    yield from self._collect(running, pulse)
            while running:
                yield from self._collect(running, pulse)
        finally:
            for future in running:
                future.cancel()

    def _submit(self, task: Callable[[], Result]) -> Future[Result]:
        return self._executor.submit(task)

    def _collect(self, running: set[Future[Result]], pulse: Callable[[], object]) -> Iterator[Result]:
        pulse()
        for future in wait(running, _PULSE_SECONDS, FIRST_COMPLETED).done:
            running.remove(future)
            yield self._result(future)

    def _result(self, future: Future[Result]) -> Result:
        return future.result()


def open_runner(scheduler: str | None, workers: int | None) -> Runner:
    return Runner(workers) if scheduler is None else _Cluster(scheduler)


class _Cluster(Runner):
    """Dask runs a task again if its worker dies, which is safe: a task only ever writes one whole shard."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ModuleNotFoundError as error:
            raise CloneLensError("--scheduler needs Dask: install clonelens[cluster]") from error
        if not address.strip():
            raise CloneLensError("--scheduler needs an address, such as tcp://10.0.0.1:8786")
        # Its client logs a traceback for each thing that is reported here in one line.
        logging.getLogger("distributed.client").disabled = True
        self._address = address
        dask: Any = distributed  # Its methods have no annotations.
        try:
            self._client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise CloneLensError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._executor = self._client.get_executor(pure=False)
        self._threads = 1
        self._counted = float("-inf")
        self._manned = time.monotonic()

    def close(self) -> None:
        self._client.close()

    def _submit(self, task: Callable[[], Result]) -> Future[Result]:
        self._count_workers()
        return super()._submit(task)

    def _collect(self, running: set[Future[Result]], pulse: Callable[[], object]) -> Iterator[Result]:
        self._count_workers()
        return super()._collect(running, pulse)

    def _result(self, future: Future[Result]) -> Result:
        try:
            return future.result()
        except CloneLensError:
            raise
        except Exception as error:
            raise CloneLensError(f"a task failed on the cluster at {self._address}: {error!r}") from error

    def _count_workers(self) -> None:
        now = time.monotonic()
        if now - self._counted < _PULSE_SECONDS and self._client.status == "running":
            return
        try:
            threads = sum(self._client.nthreads(callback_timeout=_ANSWER_SECONDS).values())
        except Exception as error:
            raise CloneLensError(f"lost the Dask scheduler at {self._address}") from error
        self._counted = now
        if threads:
            self._threads, self._manned = threads, now
        elif now - self._manned > PATIENCE_SECONDS:
            raise CloneLensError(f"the Dask scheduler at {self._address} has no workers")
