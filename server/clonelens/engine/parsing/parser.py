"""Parses sources in worker processes, through the cache."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from queue import LifoQueue

import msgspec
from msgspec.structs import replace

from clonelens.core.cache import Cache, digest
from clonelens.core.errors import CloneLensError
from clonelens.core.fragments import ParsedFile, attach
from clonelens.core.machine import usable_cores
from clonelens.core.versions import code_version
from clonelens.engine.parsing.process import Source
from clonelens.engine.parsing.supervisor import Answer, Failure, Supervisor, limits
from clonelens.syntax.languages import PARSER_MODULES, query_files

_BATCH_BYTES = 100_000
_MAX_WORKERS = 8
_MOST_WORKERS_ON_REQUEST = 256
_DECODER = msgspec.msgpack.Decoder(ParsedFile)


class Request(msgspec.Struct, frozen=True):
    """`key` stands for the source's bytes and language. Unsaved text is not worth `keeping`."""

    name: str
    key: int
    source: Source
    keeping: bool = True


def request(name: str, source: Source, keeping: bool = True) -> Request:
    manner = "snippet" * source.is_snippet + "faults" * source.wants_faults
    return Request(name, digest(source.language, manner, source.content), source, keeping)


class Parser:
    """Workers start when first needed, so a run that finds everything cached starts none."""

    def __init__(self, cache: Cache, workers: int | None = None) -> None:
        self._cache = cache
        count = min(workers, _MOST_WORKERS_ON_REQUEST) if workers else min(usable_cores(), _MAX_WORKERS)
        self._workers = [Supervisor() for _ in range(count)]
        self._idle: LifoQueue[Supervisor] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(len(self._workers), "parser")

    def parse_in_order(self, requests: Sequence[Request]) -> list[ParsedFile]:
        parsed = {done.key: result for done, result in self.parse(requests)}
        return [parsed[wanted.key] for wanted in requests]

    def parse(
        self, requests: Iterable[Request], meanwhile: Callable[[], object] | None = None
    ) -> Iterator[tuple[Request, ParsedFile]]:
        """Results come in any order. Only a few batches are read ahead.

        `meanwhile` is called in place of waiting for the workers.
        """
        running: dict[Future[list[Answer]], list[Request]] = {}
        try:
            for batch in _batches(requests):
                cached = self._known(batch)
                yield from (
                    (request, _placed(request, cached[request.key]))
                    for request in batch
                    if request.key in cached
                )
                if missing := [request for request in batch if request.key not in cached]:
                    running[self._threads.submit(self._run, missing)] = missing
                if len(running) > 6 * len(self._workers):
                    yield from self._collect(running, meanwhile)
            while running:
                yield from self._collect(running, meanwhile)
        finally:
            for future in running:
                future.cancel()

    def warm_up(self) -> None:
        """Starts a worker now, so that the first edit does not wait for one."""
        self._threads.submit(self._run, [request("", Source(b"def f(): pass", "python"))])

    def rest(self, beyond: int) -> None:
        """Between two parses. Gives back the memory of a crowd of workers, which start again when needed."""
        if sum(worker.is_running for worker in self._workers) > beyond:
            for worker in self._workers:
                worker.stop()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def _run(self, requests: Sequence[Request]) -> list[Answer]:
        worker = self._idle.get()
        try:
            return worker.parse([request.source for request in requests])
        finally:
            self._idle.put(worker)

    def _known(self, requests: Sequence[Request]) -> dict[int, bytes]:
        known = self._cache.get(syntax_version(), (request.key for request in requests))
        if missing := [request.key for request in requests if request.key not in known]:
            known |= self._cache.get(_failures_section(), missing)
        return known

    def _collect(
        self, running: dict[Future[list[Answer]], list[Request]], meanwhile: Callable[[], object] | None
    ) -> Iterator[tuple[Request, ParsedFile]]:
        if meanwhile and not any(future.done() for future in running):
            meanwhile()
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            answers = list(zip(running.pop(future), future.result(), strict=True))
            parsed = {
                request.key: one for request, one in answers if isinstance(one, bytes) and request.keeping
            }
            self._cache.put(syntax_version(), parsed)
            for request, answer in answers:
                yield (
                    request,
                    _placed(request, answer) if isinstance(answer, bytes) else self._failed(request, answer),
                )

    def _failed(self, request: Request, failure: Failure) -> ParsedFile:
        skipped = ParsedFile(skipped=failure.value)
        if failure is not Failure.NO_MEMORY:  # That says more about the machine than about the file.
            self._cache.put(_failures_section(), {request.key: msgspec.msgpack.encode(skipped)})
        return skipped


@cache
def syntax_version() -> int:
    """Changes with the extraction code, its queries, or an installed grammar."""
    parts = [str(code_version("engine.parsing.process")).encode(), *map(Path.read_bytes, query_files())]
    for module in ("tree_sitter", *PARSER_MODULES):
        spec = find_spec(module)
        if spec is None or spec.origin is None:
            raise CloneLensError(f"{module} is not installed; reinstall clonelens with its dependencies")
        parts.append(Path(spec.origin).read_bytes())
        with os.scandir(os.path.dirname(spec.origin)) as entries:
            parts += sorted(f"{one.name}{one.stat().st_size}".encode() for one in entries if one.is_file())
    return digest(*parts)


def _placed(done: Request, answer: bytes) -> ParsedFile:
    parsed = _DECODER.decode(answer)
    if not parsed.skipped and not parsed.file.text:
        parsed = replace(parsed, file=replace(parsed.file, text=done.source.content))
    return attach(parsed, done.name)


def _failures_section() -> int:
    """A file that failed is spared for the day, under the same limits. Then it gets another chance."""
    return digest(str(syntax_version()), limits(), time.strftime("%Y-%m-%d"))


def _batches(requests: Iterable[Request]) -> Iterator[list[Request]]:
    batch: list[Request] = []
    size = 0
    for one in requests:
        batch.append(one)
        size += len(one.source.content) + 200
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
