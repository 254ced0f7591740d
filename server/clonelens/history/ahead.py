"""Parses the files of later commits into the cache, while earlier commits are being compared."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import pairwise
from threading import Event

from clonelens.engine.engine import Engine
from clonelens.history import git
from clonelens.syntax.file_kinds import may_be_source


@contextmanager
def parsing_ahead(
    checkout: str, commits: Sequence[str], folders: Collection[str], workers: int | None
) -> Iterator[Callable[[str], object]]:
    """Gives a function that waits for one of the commits after the first.

    It parses what changed in the `folders`, which is a guess at what a scan will read. The scan parses the
    rest itself, and so also meets any error itself.
    """
    is_over = Event()
    files_of = lru_cache(2)(partial(git.files_of, checkout))

    def parse(earlier: str, commit: str) -> None:
        before, files = files_of(earlier), files_of(commit)
        changed = {
            path: one
            for path, one in files.items()
            if before.get(path) != one and os.path.dirname(path) in folders and may_be_source(path)
        }
        for _ in engine.parse_files(zip(changed, git.blobs(checkout, list(changed.values())), strict=True)):
            if is_over.is_set():
                break

    with (
        Engine([], {"workers": workers}, settings_files=False) as engine,
        ThreadPoolExecutor(1, "ahead") as thread,
    ):
        jobs = {commit: thread.submit(parse, earlier, commit) for earlier, commit in pairwise(commits)}
        try:
            yield lambda commit: wait([jobs[commit]])
        finally:
            is_over.set()
            thread.shutdown(cancel_futures=True)
