"""Brings an engine up to date with the disk in short steps, so that edits never wait long."""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice

from clonelens.engine.engine import Engine
from clonelens.live.leads import Leads
from clonelens.live.messages import Step
from clonelens.live.past import EditorPast

_STEP_SECONDS = 0.15
_FIRST_STEP = 64
_MANY_PATHS = 200
_LEADS_PER_STEP = 8
# With so much reading ahead, it pays to look through the files' words first.
_LONG_WAIT_SECONDS = 2.0


class Backlog:
    """Knows what is left to read and to score.

    The files nearest to the open ones go first, and then those whose words promise a twin. `has_read_leads`
    is set whenever some of those have been read, and is for the owner to clear.
    """

    def __init__(self, engine: Engine, past: EditorPast) -> None:
        self.is_discovered = False
        self.has_read_leads = False
        self._engine = engine
        self._past = past
        self._unread: dict[str, None] = {}
        self._total = 0
        self._reading = Pace()
        self._scoring = Pace()
        self._looking = Pace()
        # Whether each open file's leads have been looked for.
        self._is_followed: dict[str, bool] = {}
        self._leads: Leads | None = None
        self._promising: set[str] = set()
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
        """Orders the unread files by how near their folders are to an open one's."""
        self._is_followed = {path: self._is_followed.get(path, False) for path in open_paths}
        near = {folder for path in open_paths for folder in _folders_above(path)}

        @cache
        def distance(folder: str) -> tuple[int, int]:
            above = enumerate(_folders_above(os.path.join(folder, "_")))
            return next(((-len(one), steps) for steps, one in above if one in near), (0, 0))

        if near and len(self._unread) > _FIRST_STEP:
            self._unread = dict.fromkeys(
                sorted(
                    self._unread,
                    key=lambda path: (path not in self._promising, distance(os.path.dirname(path))),
                )
            )

    def read_some(self) -> Step:
        if not self._follow_leads():
            size = min(len(self._promising), _LEADS_PER_STEP) or self._reading.size
            batch = list(islice(self._unread, size))
            with self._reading.timed(len(batch)), self._past.noting(self._engine, batch):
                self._engine.read(batch)
            for path in batch:
                del self._unread[path]
            self.has_read_leads |= bool(self._promising)
            self._promising.difference_update(batch)
        return Step("Reading", self._total - len(self._unread), self._total)

    def _follow_leads(self) -> bool:
        """Takes one step towards the files that are worth reading first, if any is due."""
        if self._promising:
            return False
        waiting = [path for path, is_followed in self._is_followed.items() if not is_followed]
        if (
            not self._leads
            and waiting
            and self._reading.seconds_each * len(self._unread) > _LONG_WAIT_SECONDS
        ):
            self._is_followed = dict.fromkeys(self._is_followed, True)
            texts = (parsed.file.text for parsed in map(self._engine.file, waiting) if parsed)
            self._leads = Leads(texts, (path for path in self._unread if path not in self._is_followed))
        if not (leads := self._leads):
            return False
        with self._looking.timed(min(self._looking.size, len(leads.unseen))):
            leads.look_at_some(self._looking.size)
        if not leads.unseen:
            best, self._leads = leads.best(), None
            self._promising, self._unread = set(best), dict.fromkeys(best) | self._unread
        return True

    def score_some(self) -> Step | None:
        """Scores the pairs of some more bodies, so that a scan finds its work done. None once it is."""
        members = self._engine.bodies
        scored, pace = self._scored, self._scoring
        scored.intersection_update(members)
        batch = list(islice((key for key in members if key not in scored), pace.size))
        if not batch:
            return None
        with pace.timed(len(batch)):
            self._engine.catch_up(scoring=batch)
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
        self.seconds_each = 0.0

    @contextmanager
    def timed(self, count: int) -> Iterator[None]:
        started = time.monotonic()
        yield
        if count == self.size:
            self.seconds_each = max(time.monotonic() - started, 1e-3) / count
            fitting = int(_STEP_SECONDS / self.seconds_each)
            self.size = min(max(fitting, count // 2, _FIRST_STEP // 2), 4 * count)


def _folders_above(path: str) -> Iterator[str]:
    while path != (path := os.path.dirname(path)):
        yield path
