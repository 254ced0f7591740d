"""One engine and the open documents: what has changed, and whose findings are out of date."""

import time
from collections.abc import Callable, Mapping
from itertools import islice

from clonelens.core.datatypes import CloneType, Confidence, Function, Pair
from clonelens.engine.engine import Engine
from clonelens.live.inbox import Setup
from clonelens.live.indexing import Indexing
from clonelens.live.libraries import Libraries
from clonelens.lsp.documents import Document, Folders
from clonelens.lsp.drift import DriftTracker
from clonelens.lsp.findings import Clone, Drift, Event, Findings
from clonelens.lsp.sites import Sites

_LISTED_TWINS = 10
_COUNTED_TWINS = 100
_PAIRS_PER_REFRESH = 20_000
_DOCUMENTS_PER_STEP = 4
_EARLY_SECONDS = 1.0

Twins = list[tuple[Function, list[Pair]]]


class Analysis:
    """Lives on the worker thread. Each `step` is short, and does the most urgent thing that is left.

    `trackers` outlives it, so that new settings don't make a document forget how it was opened.
    """

    def __init__(
        self,
        engine: Engine,
        folders: Folders,
        setup: Setup,
        trackers: dict[str, DriftTracker],
        publish: Callable[[Event], None],
    ) -> None:
        self.engine = engine
        self.indexing = Indexing(engine)
        self.is_complete = False
        self.revision = 0
        self._documents: dict[str, Document] = {}
        # By path. Where two URIs mean one file, the document that changed last stands in for it.
        self._buffers: dict[str, Document] = {}
        self.libraries = Libraries(engine, setup.options.references)
        self.sites = Sites(engine.catalog, self.libraries, folders, self._buffers, setup.codec)
        self._trackers = trackers
        self._publish = publish
        self._edited: set[str] = set()
        self._stale: set[str] = set()
        self._partners: dict[str, set[str]] = {}
        self._refreshed = (0, 0.0)  # How many files had been read, and when.
        self._has_recalled = False

    @property
    def open_paths(self) -> list[str]:
        return list(self._buffers)

    def update_documents(self, changes: Mapping[str, Document | None]) -> None:
        """None closes a document."""
        paths, opened = set(), set()
        for uri, document in changes.items():
            if old := self._documents.pop(uri, None):
                paths.add(old.path)
            if document:
                self._documents[uri] = document
                paths.add(document.path)
                opened |= set() if old else {document.path}
        self._buffers.clear()
        self._buffers.update({document.path: document for document in self._documents.values()})
        for path in paths:
            if buffer := self._buffers.get(path):
                self.engine.set_buffer(path, buffer.text, buffer.language)
            else:
                self._partners.pop(path, None)
                self.engine.drop_buffers([path])
        self._edited |= {uri for uri, document in self._documents.items() if document.path in paths}
        if opened and not self.is_complete:
            # On a restart, the files that held twins last time give true warnings before all are read.
            self._has_recalled |= self.indexing.read_partners(opened)
            self.indexing.prefer(self.open_paths)
        self._catch_up()

    def look_at(self, paths: list[str]) -> None:
        self.indexing.look_at(paths)
        self._catch_up()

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
                self._refreshed = (len(self.engine.catalog.entries), time.monotonic())
        elif self.indexing.is_behind or not self.is_complete:
            self._publish(self.indexing.read_some())
            self._catch_up()
            if not self.indexing.is_behind and not self.is_complete:
                self._complete()
            if not self._refreshed[0]:
                self._refreshed = (len(self.engine.catalog.entries) or 1, time.monotonic())
        else:
            return False
        return True

    def open_library(self) -> None:
        self.libraries.open_next()
        self.revision += 1
        self._stale = set(self._documents)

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

    def find(self, function: Function) -> list[Pair]:
        return _ranked(self.engine.find(function) + self.libraries.find(function))

    def close(self) -> None:
        self.libraries.close()
        if self.is_complete:
            self.engine.close()
        else:  # The scores of part of a workspace would replace those kept for all of it.
            self.engine.parser.close()
            self.engine.cache.close()

    def closed_findings(self, paths: list[str]) -> dict[str, Findings]:
        twins, limit = self._twins(paths)
        return {
            path: Findings(self.sites.uri_of(path), None, self._clones(twins[path], limit)) for path in paths
        }

    def _is_refresh_due(self) -> bool:
        """While files are being read, each refresh searches them all again, so they grow rarer."""
        if not self.indexing.is_behind:
            return True
        files, moment = self._refreshed
        has_doubled = files > 0 and len(self.engine.catalog.entries) >= 2 * files
        return not self.is_complete and has_doubled and time.monotonic() > moment + _EARLY_SECONDS

    def _catch_up(self) -> None:
        if self.engine.catalog.changed:
            self.revision += 1
            self._stale = set(self._documents)
            self.engine.catch_up()

    def _complete(self) -> None:
        """Does now what the first edit would otherwise wait for."""
        self.is_complete = True
        self._stale = set(self._documents)
        self.engine.parser.warm_up()
        members = self.engine.catalog.members
        self.engine.links(
            {copies[0].body.family: key for key, copies in members.items()}.values(), likely_only=True
        )

    def _refresh(self, uris: set[str]) -> None:
        documents = [self._documents[uri] for uri in uris if uri in self._documents]
        twins, limit = self._twins(list({document.path for document in documents}))
        for document in documents:
            if document.text == self._buffers[document.path].text:
                clones = self._clones(twins[document.path], limit)
                drifts = self._drifts(document, twins[document.path])
                self._note_partners(document.path, twins[document.path])
            else:
                clones, drifts = (), ()
            self._publish(Findings(document.uri, document.version, clones, drifts, self.is_complete))
        self._stale -= uris

    def _twins(self, paths: list[str]) -> tuple[dict[str, Twins], int]:
        """The likely twins in each file, and how many were asked for."""
        functions = sum(len(self.engine.functions(path)) for path in paths)
        limit = max(min(_COUNTED_TWINS, _PAIRS_PER_REFRESH // (functions or 1)), _LISTED_TWINS)
        twins: dict[str, Twins] = {path: [] for path in paths}
        for function, pairs in self.likely_twins(paths, limit):
            twins[function.path].append((function, pairs))
        return twins, limit

    def _clones(self, twins: Twins, limit: int) -> tuple[Clone, ...]:
        nearest = max(
            self.engine.settings.top_n, _LISTED_TWINS
        )  # The index proposes no more bodies than this.
        return tuple(
            Clone(
                site=self.sites.site(function),
                twins=tuple(map(self.sites.match, pairs[:_LISTED_TWINS])),
                count=len(pairs),
                is_cut=len(pairs) >= limit or len({pair.b.body.key for pair in pairs}) >= nearest,
                closest=pairs[0],
            )
            for function, pairs in twins
        )

    def _drifts(self, document: Document, twins: Twins) -> tuple[Drift, ...]:
        tracker = self._trackers.get(document.uri)
        if not tracker or tracker.opened_text is not document.opened_text:
            tracker = self._trackers[document.uri] = DriftTracker(self.engine, document)
        drifted = tracker.update(self.engine, twins, self.is_complete)
        return tuple(
            Drift(self.sites.site(function), tuple(map(self.sites.site, behind)))
            for function, behind in drifted
        )

    def _note_partners(self, path: str, twins: Twins) -> None:
        partners = {pairs[0].b.path for _, pairs in twins}
        if self.is_complete and partners != self._partners.get(path):
            self._partners[path] = partners
            self.indexing.remember_partners(path, partners)


def _ranked(pairs: list[Pair]) -> list[Pair]:
    """Best first. An open file of a library would otherwise count twice."""
    distinct = {pair.b.place: pair for pair in pairs}
    return sorted(distinct.values(), key=lambda pair: (-pair.score, pair.type is not CloneType.T1))
