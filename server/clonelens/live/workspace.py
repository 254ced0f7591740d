"""One engine and the open documents: what has changed, and whose warnings are out of date."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice

from clonelens.core.fragments import Fragment
from clonelens.core.progress import Observer
from clonelens.core.results import CloneType, Confidence, Hit, Pair
from clonelens.engine.engine import Engine
from clonelens.live.backlog import Backlog
from clonelens.live.hints import Hint, hints_of
from clonelens.live.libraries import Libraries
from clonelens.live.messages import Clone, Document, Event, Setup, Warnings
from clonelens.live.models import Models
from clonelens.live.past import EditorPast
from clonelens.live.trail import Trail

_LISTED_TWINS = 10
_COUNTED_TWINS = 100
_PAIRS_PER_REFRESH = 20_000
_DOCUMENTS_PER_STEP = 4
_EARLY_SECONDS = 1.0
# Their memory comes on top of the server's.
_AUDIT_WORKERS = 2

Twins = list[tuple[Fragment, list[Pair]]]


class Workspace:
    """Lives on the worker thread. Each `step` is short, and does the most urgent thing that is left."""

    def __init__(
        self, setup: Setup, models: Models, past: EditorPast, trail: Trail, publish: Callable[[Event], None]
    ) -> None:
        engine = self.engine = models.open_engine(setup.roots, setup.flags)
        engine.set_hasty(True)
        self._models = models
        self._flags = setup.flags
        self.backlog = Backlog(engine, past)
        self.is_complete = False
        self.revision = 0
        self._documents: dict[str, Document] = {}
        # By path. Where two names mean one file, the document that changed last stands in for it.
        self.buffers: dict[str, Document] = {}
        self.libraries = Libraries(engine, setup.references)
        self.trail = trail
        self._past = past
        self._engine_revision = 0
        self._publish = publish
        self._edited: set[str] = set()
        self._stale: set[str] = set()
        self._hints: dict[str, list[Hint]] = {}
        self._partners: dict[str, set[str]] = {}
        self._refreshed = (0, 0.0)  # How many files had been read, and when.
        self._has_recalled = False

    @property
    def open_paths(self) -> list[str]:
        return list(self.buffers)

    def update_documents(self, changes: Mapping[str, Document | None]) -> None:
        """None closes a document."""
        paths, opened = set(), set()
        for name, document in changes.items():
            if old := self._documents.pop(name, None):
                paths.add(old.path)
            if document:
                self._documents[name] = document
                paths.add(document.path)
                opened |= set() if old else {document.path}
        self._stand_in(paths)
        if opened and not self.is_complete:
            # On a restart, the files that held twins last time give true warnings before all are read.
            self._has_recalled |= self.backlog.read_partners(opened)
            self.backlog.prefer(self.open_paths)
        self._catch_up()

    def look_at(self, paths: list[str]) -> None:
        self._stand_in(set())
        self.backlog.look_at(paths)
        self._catch_up()

    def look_around(self) -> None:
        """For what no watcher tells of: a new last commit, and the loss of an open file from elsewhere."""
        self._follow_commits()
        self._stand_in(set())
        self._catch_up()

    def hints(self, path: str) -> list[Hint]:
        """None for a buffer whose file has changed under it, since that would pass for the user's change."""
        buffer = self.buffers.get(path)
        if not self.is_complete or not buffer or buffer.is_outdated:
            return []
        self._follow_commits()
        if path not in self._hints:
            self._hints[path] = hints_of(self._past.drifts(self.engine, path))
        return self._hints[path]

    def answer_edits(self) -> bool:
        """Refreshes the documents that the user has just changed, and tells whether there were any."""
        if not self._edited or not (self._refreshed[0] or self._has_recalled):
            return False
        self._refresh(self._edited)
        self._edited = set()
        return True

    def step(self) -> bool:
        """False when nothing was left to do."""
        if self._stale and self._is_refresh_due():
            self._refresh(set(islice(self._stale, _DOCUMENTS_PER_STEP)))
            if not self._stale:
                self.backlog.has_read_leads = False
                self._refreshed = (len(self.engine.paths), time.monotonic())
        elif self.backlog.is_behind or not self.is_complete:
            self._publish(self.backlog.read_some())
            self._catch_up()
            if not self.backlog.is_behind and not self.is_complete:
                self._complete()
            if not self._refreshed[0]:
                self._refreshed = (len(self.engine.paths) or 1, time.monotonic())
        else:
            return False
        return True

    def engine_maker(self) -> Callable[[Observer], Engine]:
        """For any process: it makes another engine of the same roots and settings, which has read nothing."""
        return partial(
            Engine, self.engine.roots, {**self._flags, "profile": "fast", "workers": _AUDIT_WORKERS}
        )

    def open_library(self) -> None:
        self.libraries.open_next()
        self._note_change()

    def likely_twins(self, paths: list[str], limit: int) -> Twins:
        """In the workspace and in the libraries, in source order."""
        own = [pair for _, pairs in self.engine.twins(paths, limit, likely_only=True) for pair in pairs]
        found: dict[object, list[Pair]] = {}
        for pair in own + self.libraries.twins(paths, limit):
            if pair.confidence is Confidence.LIKELY:
                found.setdefault(pair.a.place, []).append(pair)
        return sorted(
            ((pairs[0].a, _ranked(pairs)) for pairs in found.values()), key=lambda one: one[0].place
        )

    def find(self, fragment: Fragment) -> list[Pair]:
        self._models.fetch_ranking_model(self.engine)
        return _ranked(self.engine.find(fragment) + self.libraries.find(fragment))

    def search(self, description: str) -> list[Hit]:
        self._models.fetch_ranking_model(self.engine)
        return self.engine.search(description, self.libraries.references)

    def ranking_notices(self) -> tuple[str, ...]:
        """Why the last `find` or `search` found less, or ranked less well, than it could."""
        notices = [self._models.ranking_notice] if self.engine.notices() else []
        return (*notices, *(f"{one} is not indexed yet" for one in self.libraries.waiting))

    def close(self) -> None:
        self.libraries.close()
        self.engine.close()

    def closed_warnings(self, paths: list[str]) -> dict[str, Warnings]:
        twins, limit = self._twins(paths)
        return {path: Warnings(path, None, self._clones(twins[path], limit)) for path in paths}

    def _stand_in(self, changed: set[str]) -> None:
        """Gives the engine the buffers that have changed, and takes back those that are orphans by now."""
        buffers = {one.path: one for one in self._documents.values() if not one.is_orphan}
        paths = changed | (buffers.keys() ^ self.buffers.keys())
        self.buffers = buffers
        for path in paths:
            if buffer := buffers.get(path):
                self.engine.set_buffers({path: buffer.text}, buffer.language)
                self._past.note(self.engine, buffer)
            else:
                self._partners.pop(path, None)
                self.engine.drop_buffers([path])
        self._edited |= {name for name, document in self._documents.items() if document.path in paths}

    def _follow_commits(self) -> None:
        if self._past.catch_up():
            self._note_change()

    def _note_change(self) -> None:
        self.revision += 1
        self._stale = set(self._documents)
        self._hints.clear()

    def _is_refresh_due(self) -> bool:
        """While files are being read, each refresh goes through them all again, so they grow rarer."""
        if not self.backlog.is_behind or self.backlog.has_read_leads:
            return True
        files, moment = self._refreshed
        has_doubled = files > 0 and len(self.engine.paths) >= 2 * files
        return not self.is_complete and has_doubled and time.monotonic() > moment + _EARLY_SECONDS

    def _catch_up(self) -> None:
        if self.engine.revision != self._engine_revision:
            self._engine_revision = self.engine.revision
            self._note_change()
            self.engine.catch_up()

    def _complete(self) -> None:
        self.is_complete = True
        self.engine.set_hasty(False)
        self._stale = set(self._documents)
        self.engine.warm_up()

    def _refresh(self, names: set[str]) -> None:
        documents = [self._documents[name] for name in names if name in self._documents]
        twins, limit = self._twins(list({document.path for document in documents}))
        for document in documents:
            if (buffer := self.buffers.get(document.path)) and document.text == buffer.text:
                clones = self._clones(twins[document.path], limit)
                drifts = tuple((hint.fragment, hint.behind) for hint in self.hints(document.path))
                self._note_partners(document.path, twins[document.path])
            else:
                clones, drifts = (), ()
            self._publish(Warnings(document.path, document, clones, drifts, self.is_complete))
        self._stale -= names

    def _twins(self, paths: list[str]) -> tuple[dict[str, Twins], int]:
        """The likely twins in each file, and how many were asked for."""
        functions = sum(len(self.engine.functions(path)) for path in paths)
        limit = max(min(_COUNTED_TWINS, _PAIRS_PER_REFRESH // (functions or 1)), _LISTED_TWINS)
        twins: dict[str, Twins] = {path: [] for path in paths}
        for function, pairs in self.likely_twins(paths, limit):
            twins[function.path].append((function, pairs))
        return twins, limit

    def _clones(self, twins: Twins, limit: int) -> tuple[Clone, ...]:
        # The index proposes no more bodies than this.
        nearest = max(self.engine.settings.top_n, _LISTED_TWINS)
        return tuple(
            Clone(
                fragment,
                tuple(pairs[:_LISTED_TWINS]),
                count=len(pairs),
                is_cut=len(pairs) >= limit or len({pair.b.key for pair in pairs}) >= nearest,
            )
            for fragment, pairs in twins
        )

    def _note_partners(self, path: str, twins: Twins) -> None:
        partners = {pairs[0].b.path for _, pairs in twins}
        if self.is_complete and partners != self._partners.get(path):
            self._partners[path] = partners
            self.backlog.remember_partners(path, partners)


def _ranked(pairs: list[Pair]) -> list[Pair]:
    """Best first. An open file of a library would otherwise count twice."""
    distinct = {pair.b.place: pair for pair in pairs}
    return sorted(distinct.values(), key=lambda pair: (-pair.score, pair.type is not CloneType.T1))
