"""Parses sources in worker processes, through the cache."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from queue import LifoQueue

import msgspec

from clonelens.core.cache import Cache, digest
from clonelens.core.datatypes import ParsedFile
from clonelens.core.errors import CloneLensError
from clonelens.core.versions import code_version
from clonelens.engine.parsing.process import Source
from clonelens.engine.parsing.worker import Answer, Failure, Worker, limits
from clonelens.syntax.languages import LANGUAGES

_BATCH_BYTES = 200_000
_MAX_WORKERS = 8
_MOST_WORKERS_ON_REQUEST = 256
_DECODER = msgspec.msgpack.Decoder(ParsedFile)


class Job(msgspec.Struct, frozen=True):
    """`key` stands for the source's bytes and language. Unsaved text is not worth `keeping`."""

    name: str
    key: int
    source: Source
    keeping: bool = True


def job(name: str, source: Source, keeping: bool = True) -> Job:
    return Job(name, digest(source.language, "snippet" * source.is_snippet, source.content), source, keeping)


class Parser:
    """Workers start when first needed, so a run that finds everything cached starts none."""

    def __init__(self, cache: Cache, workers: int | None = None) -> None:
        self._cache = cache
        count = min(workers, _MOST_WORKERS_ON_REQUEST) if workers else min(usable_cores(), _MAX_WORKERS)
        self._workers = [Worker() for _ in range(count)]
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(len(self._workers), "parser")

    def parse(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, ParsedFile]]:
        """Results come in any order. Only a few batches of `jobs` are read ahead."""
        running: dict[Future[list[Answer]], list[Job]] = {}
        try:
            for batch in _batches(jobs):
                cached = self._known(batch)
                yield from ((job, _DECODER.decode(cached[job.key])) for job in batch if job.key in cached)
                if missing := [job for job in batch if job.key not in cached]:
                    running[self._threads.submit(self._run, missing)] = missing
                if len(running) > 3 * len(self._workers):
                    yield from self._collect(running)
            while running:
                yield from self._collect(running)
        finally:
            for future in running:
                future.cancel()

    def warm_up(self) -> None:
        """Starts a worker now, so that the first edit does not wait for one."""
        self._threads.submit(self._run, [job("", Source(b"def f(): pass", "python"))])

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def _run(self, jobs: Sequence[Job]) -> list[Answer]:
        worker = self._idle.get()
        try:
            return worker.parse([job.source for job in jobs])
        finally:
            self._idle.put(worker)

    def _known(self, jobs: Sequence[Job]) -> dict[int, bytes]:
        known = self._cache.get(syntax_fingerprint(), (job.key for job in jobs))
        if missing := [job.key for job in jobs if job.key not in known]:
            known |= self._cache.get(_failures_space(), missing)
        return known

    def _collect(self, running: dict[Future[list[Answer]], list[Job]]) -> Iterator[tuple[Job, ParsedFile]]:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            answers = list(zip(running.pop(future), future.result(), strict=True))
            parsed = {job.key: one for job, one in answers if isinstance(one, bytes) and job.keeping}
            self._cache.put(syntax_fingerprint(), parsed)
            for job, answer in answers:
                yield job, _DECODER.decode(answer) if isinstance(answer, bytes) else self._failed(job, answer)

    def _failed(self, job: Job, failure: Failure) -> ParsedFile:
        skipped = ParsedFile(skipped=failure.value)
        if failure is not Failure.NO_MEMORY:  # That says more about the machine than about the file.
            self._cache.put(_failures_space(), {job.key: msgspec.msgpack.encode(skipped)})
        return skipped


@cache
def syntax_fingerprint() -> int:
    """Changes with the extraction code, its queries, or an installed grammar."""
    queries = sorted((Path(__file__).parents[2] / "syntax" / "queries").glob("*.scm"))
    parts = [str(code_version("engine.parsing.process")).encode(), *map(Path.read_bytes, queries)]
    for module in sorted(
        {"tree_sitter", *(language.grammar.split(":")[0] for language in LANGUAGES.values())}
    ):
        spec = find_spec(module)
        if spec is None or spec.origin is None:
            raise CloneLensError(f"{module} is not installed; reinstall clonelens with its dependencies")
        with os.scandir(os.path.dirname(spec.origin)) as entries:
            parts += sorted(f"{one.name}{one.stat().st_size}".encode() for one in entries if one.is_file())
    return digest(*parts)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _failures_space() -> int:
    """A file that failed is spared for the day, under the same limits. Then it gets another chance."""
    return digest(str(syntax_fingerprint()), limits(), time.strftime("%Y-%m-%d"))


def _batches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    batch: list[Job] = []
    size = 0
    for one in jobs:
        batch.append(one)
        size += len(one.source.content) + 200
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
