"""Compares a workspace with a reference corpus, a folder or an index, instead of with itself."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Self, TypeVar

import numpy as np
from msgspec.structs import replace

from clonelens.core.datatypes import CloneType, Function, Omission, Pair, Scan, Verdict
from clonelens.core.errors import CloneLensError
from clonelens.core.files import shown_path
from clonelens.core.progress import SILENT, Observer
from clonelens.engine.engine import Engine
from clonelens.engine.reference.corpus import Corpus
from clonelens.engine.reference.families import families_across
from clonelens.engine.reference.runner import open_runner
from clonelens.engine.reference.store.graphs import Criteria, Queries
from clonelens.engine.reference.store.manifest import looks_like_index
from clonelens.search.pairs import pair_of

Result = TypeVar("Result")
Matches = list[tuple[Function, list[Pair]]]

_FIND_SURPLUS = 3
# Memory is bounded by how many reference bodies are read at once.
_CANDIDATES_PER_BATCH = 20_480


class Reference:
    """Use it from the engine's thread. In every pair, `a` is the workspace's and `b` the reference's.

    A folder is indexed into the cache when it is opened. The path of an index's function starts with the
    index and the library's name, and is not on disk.
    `scan` and `pairs` look at every vector. `twins` and `find` walk the graphs, which can miss a weak match.
    """

    def __init__(
        self, engine: Engine, location: str | os.PathLike[str], scheduler: str | None = None
    ) -> None:
        given = os.fspath(location)
        if not os.path.isdir(given):
            cause = "is neither a folder nor a clonelens index" if os.path.exists(given) else "does not exist"
            raise CloneLensError(f"the reference {shown_path(given)} {cause}")
        self._engine = engine
        self._index, self._is_folder = os.path.realpath(given), not looks_like_index(given)
        self._skipped: Sequence[Omission] = ()
        self._ranked: list[Pair] | None = None
        with ExitStack() as opened:
            self._runner = opened.enter_context(open_runner(scheduler, engine.settings.workers))
            if self._is_folder:
                from clonelens.engine.reference.folders import cached_index

                folder = cached_index(given, self._runner, engine.observer)
                self._index, self._skipped = opened.enter_context(folder)
            self._corpus = self._open()
            engine.outside_sources.append(self._stored_source)
            opened.callback(engine.outside_sources.remove, self._stored_source)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()

    def scan(self) -> Scan:
        """The families that join the workspace with the reference. The counts are the workspace's."""
        self._ranked = None
        scan = self._engine.summarise(families_across(self.pairs()))
        owns, entries = self._corpus.owns, self._engine.catalog.entries
        theirs = [entry.parsed for path, entry in entries.items() if owns(path) and not entry.parsed.skipped]
        skipped = {omission.path: omission for omission in self._skipped}
        skipped |= {omission.path: omission for omission in scan.skipped}
        return replace(
            scan,
            files=scan.files - len(theirs),
            functions=scan.functions - sum(len(parsed.functions) for parsed in theirs),
            lines=scan.lines - sum(parsed.lines for parsed in theirs),
            skipped=tuple(skipped[path] for path in sorted(skipped)),
            left_out=tuple(omission for omission in scan.left_out if not owns(omission.path)),
        )

    def pairs(self) -> list[Pair]:
        """Each workspace function's `top_n` matches, best first, `top_k` in all. Kept until the next scan."""
        if self._ranked is None:
            matches = self._consistently(self._match_workspace)
            pairs = (pair for _, found in matches for pair in found)
            ranked = sorted(pairs, key=lambda pair: (-pair.score, pair.a.place, pair.b.place))
            self._ranked = ranked[: self._engine.settings.top_k]
        return self._ranked

    def twins(self, paths: Iterable[str], limit: int | None = None) -> Matches:
        """The functions of some files that a scan would pair, each with its best `limit` matches."""
        wanted = list(paths)
        found = self._consistently(lambda: self._match_files(wanted, SILENT, exact=False))
        return [(function, matches[:limit]) for function, matches in found]

    def find(self, function: Function) -> list[Pair]:
        """The closest functions, best first: weaker and smaller ones too."""
        settings = self._engine.settings
        floor = self._engine.context.min_find_score
        criteria = Criteria(settings.top_n * _FIND_SURPLUS + 1, -2.0, 0, 0)
        asked = [replace(function, is_test=False)] if function.body.size else []
        found = self._consistently(lambda: self._match(asked, criteria, floor, SILENT))
        return [replace(pair, a=function) for _, matches in found for pair in matches]

    def library(self, function: Function) -> str | None:
        """The name of its library. None for a function of the workspace."""
        library = self._corpus.library(function.path)
        return library.name if library else None

    def source(self, function: Function) -> str:
        """The whole lines of a function of either side."""
        return self._engine.source(function)

    def text(self, function: Function) -> str:
        """The whole file of a reference function."""
        return self._consistently(lambda: self._corpus.text(function.path))

    def _open(self) -> Corpus:
        return Corpus(self._index, self._engine.roots, self._is_folder, self._runner)

    def _consistently(self, read: Callable[[], Result]) -> Result:
        """Follows updates. One that commits during a read deletes shards, so then the read starts again."""
        while True:
            if self._corpus.is_outdated():
                self._corpus = self._open()
            try:
                return read()
            except CloneLensError:
                if not self._corpus.is_outdated():
                    raise

    def _stored_source(self, function: Function) -> str | None:
        is_read = function.path in self._engine.catalog.entries
        if is_read or not self._corpus.library(function.path):
            return None
        return "\n".join(self.text(function).split("\n")[function.start_line - 1 : function.end_line])

    def _match_workspace(self) -> Matches:
        from threadpoolctl import threadpool_limits

        observer, entries = self._engine.observer, self._engine.catalog.entries
        if entries and all(map(self._corpus.owns, entries)):
            raise CloneLensError("every source file is in the reference; name the code to compare with it")
        self._corpus.verify(lambda: observer.progress("Checking the reference", 0, 1))
        # The shard tasks fill the cores already. More threads under each of them only get in the way.
        with threadpool_limits(1, "blas"):
            return self._match_files(sorted(entries), observer, exact=True)

    def _match_files(self, paths: Sequence[str], observer: Observer, exact: bool) -> Matches:
        context, entries = self._engine.context, self._engine.catalog.entries
        count, floor = context.candidate_count, context.candidate_floor
        by_criteria: defaultdict[Criteria, list[Function]] = defaultdict(list)
        for path in paths:
            if path in entries and not self._corpus.owns(path):
                local = entries[path].settings
                criteria = Criteria(count, floor, local.min_tokens, local.min_lines, exact)
                by_criteria[criteria] += entries[path].compared
        found = [
            match
            for criteria, functions in by_criteria.items()
            for match in self._match(functions, criteria, context.min_score, observer)
        ]
        return sorted(found, key=lambda match: match[0].place)

    def _match(
        self, functions: Sequence[Function], criteria: Criteria, min_score: float, observer: Observer
    ) -> Matches:
        """The functions that have matches. Copies of one body are searched for once."""
        groups: defaultdict[str | None, dict[tuple[int, bool], list[Function]]] = defaultdict(dict)
        for function in functions:
            family = None if self._engine.settings.cross_language else function.body.family
            groups[family].setdefault((function.body.key, function.is_test), []).append(function)
        matches: Matches = []
        done, step = 0, max(_CANDIDATES_PER_BATCH // criteria.count, 1)

        def pulse() -> None:
            observer.progress("Searching the reference", done, len(functions))

        for family, bodies in groups.items():
            every = list(bodies.values())
            for batch in (every[start : start + step] for start in range(0, len(every), step)):
                found = self._judged([copies[0] for copies in batch], family, criteria, min_score, pulse)
                for copies, judged in zip(batch, found, strict=True):
                    ranked = ((copy, self._best(copy, judged, criteria)) for copy in copies)
                    matches += [(copy, pairs) for copy, pairs in ranked if pairs]
                    done += len(copies)
        return matches

    def _judged(
        self,
        asked: Sequence[Function],
        family: str | None,
        criteria: Criteria,
        min_score: float,
        pulse: Callable[[], None],
    ) -> list[list[tuple[Verdict, list[Function]]]]:
        """For each function, the verdict on each near body that reaches the score, and that body's copies."""
        bodies = {function.body.key: function.body for function in asked}
        rows = dict(zip(bodies, self._engine.builtin.vectors(bodies, SILENT), strict=True))
        queries = Queries(
            np.array([function.body.key for function in asked], np.int64),
            np.stack([rows[function.body.key] for function in asked]),
            np.array([function.is_test for function in asked]),
        )
        hits = self._corpus.search(family, queries, criteria, pulse)
        copies = self._corpus.copies(hits)
        near = [(query, key) for query, key in dict.fromkeys(hits[["query", "key"]].tolist()) if copies[key]]
        found: list[list[tuple[Verdict, list[Function]]]] = [[] for _ in asked]
        pairs = self._engine.compare([(asked[query], copies[key][0]) for query, key in near])
        for (query, key), pair in zip(near, pairs, strict=True):
            a, b = pair.a.body, pair.b.body
            if pair.score >= min_score and a.key not in b.nested and b.key not in a.nested:
                kind = CloneType.T2 if a.key == b.key else pair.type
                found[query].append((Verdict(pair.score, kind, pair.confidence), copies[key]))
        return found

    def _best(
        self, function: Function, judged: Sequence[tuple[Verdict, list[Function]]], criteria: Criteria
    ) -> list[Pair]:
        top_n = self._engine.settings.top_n
        pairs = (
            pair_of(function, other, verdict)
            for verdict, copies in judged
            for other in islice(self._comparable(function, copies, criteria), top_n)
        )
        return sorted(pairs, key=lambda pair: (-pair.score, pair.b.place))[:top_n]

    def _comparable(
        self, function: Function, copies: Sequence[Function], criteria: Criteria
    ) -> Iterator[Function]:
        """`find` can be asked about a function of a library that lies inside the workspace."""
        is_theirs = self._corpus.owns(function.path)
        for other in copies:
            is_itself = is_theirs and (self._corpus.origin(other.path), other.name) == (
                function.path,
                function.name,
            )
            if not (
                is_itself or other.body_lines < criteria.min_lines or (other.is_test and function.is_test)
            ):
                yield other
