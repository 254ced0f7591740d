"""Brings an engine up to date with the disk in short steps, so that edits never wait long."""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from clonelens.engine.engine import Engine
from clonelens.live.messages import Step
from clonelens.live.past import EditorPast

_STEP_SECONDS = 0.15
_FIRST_STEP = 64
_MANY_PATHS = 200


class Backlog:
    """Knows what is left to read and to score. The files nearest to the open ones go first."""

    def __init__(self, engine: Engine, past: EditorPast) -> None:
        self.is_discovered = False
        self._engine = engine
        self._past = past
        self._unread: dict[str, None] = {}
        self._total = 0
        self._reading = Pace()
        self._scoring = Pace()
        self._scored: set[int] = set()

    @property
    def is_behind(self) -> bool:
        return bool(self._unread) or not self.is_discovered

    def discover(self, open_paths: Collection[str]) -> None:
        self.look_at(self._engine.roots)
        self.is_discovered = True
        self.prefer(open_paths)

    def look_at(self, paths: Collection[str]) -> None:
        """Notes that anything may have happened to these. For a great many, one walk is quicker."""
        if not self._unread:
            self._total = 0
        waiting = len(self._unread)
        found = self._engine.discover(self._engine.roots if len(paths) > _MANY_PATHS else paths)
        self._unread |= dict.fromkeys(found)
        self._total += len(self._unread) - waiting

    def prefer(self, open_paths: Collection[str]) -> None:
        """Orders the unread files by how deep a folder each file shares with an open one."""
        near = {folder for path in open_paths for folder in _folders_above(path)}
        if near and len(self._unread) > _FIRST_STEP:
            depths = {
                folder: len(
                    next((one for one in _folders_above(os.path.join(folder, "_")) if one in near), "")
                )
                for folder in set(map(os.path.dirname, self._unread))
            }
            order = sorted(self._unread, key=lambda path: -depths[os.path.dirname(path)])
            self._unread = dict.fromkeys(order)

    def read_some(self) -> Step:
        batch = list(islice(self._unread, self._reading.size))
        with self._reading.timed(len(batch)), self._past.noting(self._engine, batch):
            self._engine.read(batch)
        for path in batch:
            del self._unread[path]
        return Step("Reading", self._total - len(self._unread), self._total)

    def score_some(self) -> Step | None:
        """Scores the pairs of some more bodies, so that a scan finds its work done. None once it is."""
        members = self._engine.bodies
        scored, pace = self._scored, self._scoring
        scored.intersection_update(members)
        batch = list(islice((key for key in members if key not in scored), pace.size))
        if not batch:
            return None
        with pace.timed(len(batch)):
            self._engine.links(batch, likely_only=True)
        scored.update(batch)
        return Step("Comparing", len(scored), len(members))

    def remember_partners(self, path: str, partners: Iterable[str]) -> None:
        """Notes where a file's twins are, for the next start."""
        names = b"\0".join(sorted({os.fsencode(one) for one in partners if os.path.isabs(one)}))
        self._engine.notes.remember(f"partners {path}", names)

    def read_partners(self, paths: Iterable[str]) -> bool:
        """Reads the files that held these files' twins last time, and tells whether there were any."""
        stored = (self._engine.notes.recall(f"partners {path}") for path in paths)
        partners = {os.fsdecode(name) for names in stored for name in names.split(b"\0") if name}
        self._engine.read(self._engine.discover(partners))
        return bool(partners)


class Pace:
    """How many items to take next, so that a step lasts about `_STEP_SECONDS`."""

    def __init__(self) -> None:
        self.size = _FIRST_STEP

    @contextmanager
    def timed(self, count: int) -> Iterator[None]:
        started = time.monotonic()
        yield
        if count == self.size:
            fitting = int(count * _STEP_SECONDS / max(time.monotonic() - started, 1e-3))
            self.size = min(max(fitting, count // 2, _FIRST_STEP // 2), 4 * count)


def _folders_above(path: str) -> Iterator[str]:
    while path != (path := os.path.dirname(path)):
        yield path
