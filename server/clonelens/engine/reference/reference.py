"""Compares a workspace with a reference corpus, a folder or an index, instead of with itself."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Self, TypeVar

import numpy as np
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment, ParsedFile
from clonelens.core.progress import SILENT, Observer
from clonelens.core.results import Hit, Omission, Pair, Scan
from clonelens.encoders.cached import builtin_encoder
from clonelens.engine.blocks import Blocks, with_borrowed_blocks
from clonelens.engine.catalog import Catalog
from clonelens.engine.judge import Copies, Criteria, Judge, Matches
from clonelens.engine.lookup import closest, described
from clonelens.engine.parsing.parser import Parser, Request, request
from clonelens.engine.parsing.process import Source
from clonelens.engine.reference import folders, tasks
from clonelens.engine.reference.open_index import OpenIndex
from clonelens.engine.reference.runner import open_runner
from clonelens.engine.reference.store.graphs import Queries
from clonelens.engine.reference.store.manifest import looks_like_index, manifest_state, read_manifest
from clonelens.search.blocks.cutting import Seeded, seeded, seeded_part
from clonelens.search.families import families_across
from clonelens.search.words.bm25 import Shelf
from clonelens.syntax.file_kinds import language_of

Result = TypeVar("Result")

# Memory is bounded by how many reference bodies are read at once.
_CANDIDATES_PER_BATCH = 20_480


class Reference:
    """Use it from the engine's thread. In every pair, `a` is the workspace's and `b` the reference's.

    A folder is indexed into the cache when it is opened. The path of an index's function starts with the
    index and the library's name, and is not on disk.
    `scan` and `pairs` look at every vector. `twins` and `find` walk the graphs, which can miss a weak match.
    """

    def __init__(
        self,
        catalog: Catalog,
        judge: Judge,
        blocks: Blocks,
        parser: Parser,
        location: str,
        scheduler: str | None,
    ) -> None:
        if not os.path.isdir(location):
            cause = (
                "is neither a folder nor a clonelens index" if os.path.exists(location) else "does not exist"
            )
            raise CloneLensError(f"the reference {shown_path(location)} {cause}")
        self._catalog, self._judge, self._context = catalog, judge, judge.context
        self._blocks, self._parser = blocks, parser
        self._encoder = builtin_encoder(self._context.cache)
        self._location, self._is_folder = os.path.realpath(location), not looks_like_index(location)
        self._skipped: Sequence[Omission] = ()
        self._ranked: list[Pair] | None = None
        with ExitStack() as opened:
            self._opened = opened
            self._runner = self._opened.enter_context(open_runner(scheduler, self._context.settings.workers))
            if self._is_folder:
                folder = folders.cached_index(location, self._runner, self._context.observer)
                self._location, self._skipped = self._opened.enter_context(folder)
            self._open()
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
        families, encoders = families_across(self.pairs()), self._judge.encoders()
        scan = self._catalog.summary(families, encoders, lambda path: not self._index.owns(path))
        skipped = {omission.path: omission for omission in (*self._skipped, *scan.skipped)}
        return replace(scan, skipped=tuple(skipped[path] for path in sorted(skipped)))

    def pairs(self) -> list[Pair]:
        """Each workspace fragment's `top_n` matches, best first, `top_k` in all. Kept until the next scan."""
        if self._ranked is None:
            pairs = (pair for _, found in self._consistently(self._match_workspace) for pair in found)
            ranked = sorted(pairs, key=lambda pair: (-pair.score, pair.a.place, pair.b.place))
            self._ranked = ranked[: self._context.settings.top_k]
        return self._ranked

    def twins(self, paths: Iterable[str], limit: int | None = None) -> Matches:
        """The fragments of some files that a scan would pair, each with its best `limit` matches."""
        wanted = list(paths)
        found = self._consistently(lambda: self._match_files(wanted, exact=False))
        return [(fragment, matches[:limit]) for fragment, matches in found]

    def find(self, fragment: Fragment) -> list[Pair]:
        """The closest fragments, best first: weaker and smaller ones too."""
        asked, is_itself = replace(fragment, is_test=False), partial(self._is_itself, fragment)
        found = self._consistently(lambda: closest(self._judge, self, asked, is_itself))
        theirs = self._consistently(lambda: self._files_like([seeded_part(fragment)], SILENT))
        return self._blocks.with_matches(
            fragment, [replace(pair, a=fragment) for pair in found], theirs, is_itself
        )

    def search(self, description: str) -> list[Hit]:
        """The functions of any size that do what some words describe, best first."""
        return self._consistently(lambda: described(self._judge, [self], description))

    def text(self, fragment: Fragment) -> str:
        """The whole file of one of its fragments, and else nothing."""
        return self._consistently(lambda: self._index.text(fragment.path))

    def near(self, asked: Sequence[Fragment], criteria: Criteria) -> Iterator[list[tuple[Fragment, Copies]]]:
        groups: defaultdict[str | None, list[Fragment]] = defaultdict(list)
        for fragment in asked:
            groups[None if self._context.settings.cross_language else fragment.group].append(fragment)
        observer = self._context.observer if criteria.exact else SILENT
        done, step = 0, max(_CANDIDATES_PER_BATCH // criteria.count, 1)

        def pulse() -> None:
            observer.progress("Searching the reference", done, len(asked))

        for group, fragments in groups.items():
            for batch in (fragments[start : start + step] for start in range(0, len(fragments), step)):
                hits = self._index.search(group, self._queries(batch), criteria, pulse)
                copies = self._index.copies(hits)
                yield [
                    (batch[query], usable)
                    for query, key in dict.fromkeys(hits[["query", "key"]].tolist())
                    if (usable := [one for one in copies[key] if one.body_lines >= criteria.min_lines])
                ]
                done += len(batch)

    def shelves(self) -> list[Shelf]:
        indexes = self._consistently(lambda: list(self._index.words()))
        return [Shelf(words, partial(self._functions_in, pack)) for pack, words in indexes]

    def _functions_in(self, pack: int, paths: Collection[str]) -> dict[str, list[Fragment]]:
        """The index keeps only their words, so the few files that matter are parsed again."""
        files = {relative: file for relative in paths if (file := self._index.stored(pack, relative))}
        functions = {
            path: [replace(function, library=library) for function in parsed.functions]
            for path, library, parsed in self._parsed(files.values())
        }
        return {relative: functions.get(path, []) for relative, (path, _, _) in files.items()}

    def _queries(self, asked: Sequence[Fragment]) -> Queries:
        bodies = {fragment.key: fragment for fragment in asked}
        rows = dict(zip(bodies, self._encoder.vectors(bodies, SILENT), strict=True))
        return Queries(
            np.array([fragment.key for fragment in asked], np.int64),
            np.stack([rows[fragment.key] for fragment in asked]),
            np.array([fragment.is_test for fragment in asked]),
        )

    def _is_itself(self, asked: Fragment, other: Fragment) -> bool:
        """`find` can be asked about a function of a library that lies inside the workspace."""
        is_inner = self._index.owns(asked.path) and other.name == asked.name
        return is_inner and self._index.origin(other.path) == asked.path

    def _open(self) -> None:
        self._state, index = manifest_state(self._location), self._location
        if (manifest := read_manifest(index)).versions != tasks.versions():
            anew = folders.derived_anew(index, manifest, self._runner, self._context.observer)
            index = self._opened.enter_context(anew)
        shown_as = None if self._is_folder else self._location
        self._index = OpenIndex(index, self._catalog.roots, shown_as, self._runner)

    def _consistently(self, read: Callable[[], Result]) -> Result:
        """Follows updates. One that commits during a read deletes shards, so then the read starts again."""
        while True:
            if manifest_state(self._location) != self._state:
                self._open()
            try:
                return read()
            except CloneLensError:
                if manifest_state(self._location) == self._state:
                    raise

    def _match_workspace(self) -> Matches:
        from threadpoolctl import threadpool_limits

        observer, entries = self._context.observer, self._catalog.entries
        if entries and all(map(self._index.owns, entries)):
            raise CloneLensError("every source file is in the reference; name the code to compare with it")
        self._index.verify(lambda: observer.progress("Checking the reference", 0, 1))
        # The shard tasks fill the cores already. More threads under each of them only get in the way.
        with threadpool_limits(1, "blas"):
            return self._match_files(sorted(entries), exact=True)

    def _match_files(self, paths: Sequence[str], exact: bool) -> Matches:
        context, entries = self._context, self._catalog.entries
        count, floor = context.candidate_count, context.candidate_floor
        by_criteria: defaultdict[Criteria, list[Fragment]] = defaultdict(list)
        for path in paths:
            if path in entries and not self._index.owns(path):
                local = entries[path].settings
                by_criteria[Criteria(count, floor, local.min_tokens, local.min_lines, exact)] += entries[
                    path
                ].compared
        found = [
            match
            for criteria, fragments in by_criteria.items()
            for match in self._judge.matches(self, fragments, criteria, context.min_reference_score)
        ]
        ours = [
            file
            for path in paths
            if path in entries and (file := entries[path].seeded) and not self._index.owns(path)
        ]
        blocks = self._blocks.across(ours, self._files_like(ours, context.observer if exact else SILENT))
        return with_borrowed_blocks(found, blocks, context.settings.top_n, context.calibration.likely)

    def _files_like(self, ours: Sequence[Seeded], observer: Observer) -> list[Seeded]:
        """The index keeps only the seeds of its files, so the few that matter are parsed again."""
        if not self._context.settings.blocks:
            return []
        found = self._index.files_like(ours, lambda: observer.progress("Finding blocks", 0, 1))
        files = (seeded(path, parsed, library) for path, library, parsed in self._parsed(found))
        return sorted(filter(None, files), key=lambda file: file.path)

    def _parsed(self, files: Iterable[tuple[str, str, bytes]]) -> Iterator[tuple[str, str, ParsedFile]]:
        """From each path, library and content, in any order."""
        libraries = {}

        def requests() -> Iterator[Request]:
            for path, library, content in files:
                if language := language_of(path):
                    libraries[path] = library
                    yield request(path, Source(content, language))

        return ((done.name, libraries[done.name], parsed) for done, parsed in self._parser.parse(requests()))
