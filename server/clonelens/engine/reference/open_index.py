"""An open index, as one workspace sees it: the functions near some bodies, and their text."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby, islice, starmap
from operator import itemgetter

import numpy as np
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.files import is_inside, shown_path
from clonelens.core.fragments import Fragment
from clonelens.core.seeds import SEED
from clonelens.core.text import decode
from clonelens.engine.judge import Criteria
from clonelens.engine.reference import tasks
from clonelens.engine.reference.runner import Runner
from clonelens.engine.reference.store import functions, graphs, shards, sources
from clonelens.engine.reference.store.manifest import Library, Pack, graphs_of, read_manifest
from clonelens.engine.reference.store.seeds import hits_in
from clonelens.search.blocks.cutting import Seeded
from clonelens.search.words.index import WordIndex
from clonelens.syntax.languages import LANGUAGES

_QUERIES_PER_TASK = 1024
_SHARDS_PER_TASK = 32
# Each stretch of so many of our tokens asks for the few files with most of its seeds, if they have enough.
_STRETCH, _FILES_A_STRETCH, _LEAST_WEIGHT = 128, 3, 5


class OpenIndex:
    """Functions' paths start with `shown_as` or, without that, are those that they were read from.

    Where the workspace and a library overlap, a file belongs to the one whose folder is nearer, and to the
    workspace if the folders are the same. So no file is on both sides.
    """

    def __init__(self, index: str, roots: Sequence[str], shown_as: str | None, runner: Runner) -> None:
        manifest = read_manifest(index)
        self._workplace = tasks.Workplace(index, tasks.versions())
        self._index, self._roots, self._in_place, self._runner = index, roots, not shown_as, runner
        self._graphs = graphs_of(index, manifest)
        self._bases = {
            library.name: shown_as + os.sep + library.name if shown_as else library.folder
            for library in manifest.libraries
        }
        self._libraries = {self._bases[library.name]: library for library in manifest.libraries}
        self._packs = [(library, pack) for library in manifest.libraries for pack in library.packs]
        self._shards = [graph.name for graph in self._graphs]
        self._shards += [name for _, pack in self._packs for name in (pack.name, self._functions_of(pack))]
        for name in self._shards:
            shards.shard_state(index, name)
        self._numbers = {pack.name: number for number, (_, pack) in enumerate(self._packs)}
        self._inner_folders: list[str] = []
        self._hidden: list[str] = []
        for library in manifest.libraries:
            self._divide(library)
        if max(self._numbers.values(), default=-1) < 0:
            raise CloneLensError("the reference holds nothing but the workspace's own files")

    def owns(self, path: str) -> bool:
        """Whether a file on disk belongs to a library that lies inside the workspace."""
        return any(
            is_inside(path, folder)
            and not any(is_inside(path, root) and is_inside(root, folder) for root in self._roots)
            for folder in self._inner_folders
        )

    def library(self, path: str) -> Library | None:
        """The library of a function's path."""
        if any(is_inside(path, hidden) for hidden in self._hidden):
            return None
        while path not in self._libraries:
            if path == (path := os.path.dirname(path)):
                return None
        return self._libraries[path]

    def origin(self, path: str) -> str:
        """Where a function's file was when it was indexed."""
        library = self.library(path)
        return library.folder + path[len(self._bases[library.name]) :] if library else path

    def text(self, path: str) -> str:
        """The stored file of a function's path. Empty if there is none."""
        if library := self.library(path):
            relative = shown_path(path, self._bases[library.name])
            for pack in library.packs:
                if pack.first <= relative <= pack.last:
                    return _text(self._index, pack.name, relative)
        return ""

    def verify(self, pulse: Callable[[], object]) -> None:
        """Checks every shard. A search checks only those that it reads."""
        batches = range(0, len(self._shards), _SHARDS_PER_TASK)
        work = (
            partial(tasks.verify, self._workplace, self._shards[at : at + _SHARDS_PER_TASK]) for at in batches
        )
        for _ in self._runner.run(work, pulse):
            pass

    def search(
        self,
        group: str | None,
        queries: graphs.Queries,
        criteria: Criteria,
        pulse: Callable[[], object],
    ) -> graphs.Hits:
        """The nearest bodies in a group of languages, or in all."""
        starts = range(0, len(queries.keys), _QUERIES_PER_TASK)
        best = np.zeros(0, graphs.HIT)
        work = (
            partial(
                tasks.search,
                self._workplace,
                graph.name,
                np.array([self._numbers[pack] for pack in graph.packs], np.intp),
                queries.part(start, start + _QUERIES_PER_TASK),
                criteria,
            )
            for graph in self._graphs
            if group in (None, graph.group)
            for start in starts
        )
        for hits in self._runner.run(work, pulse):
            best = graphs.best_hits(np.concatenate((best, hits)), criteria.count)
        return best

    def copies(self, hits: graphs.Hits) -> dict[int, list[Fragment]]:
        """The functions of some hits by their body's key, in the order of libraries and paths."""
        found: defaultdict[int, list[Fragment]] = defaultdict(list)
        _, distinct = np.unique(hits["pack"].astype(np.int64) << 32 | hits["start"], return_index=True)
        hits = hits[distinct]
        for some in np.split(hits, np.flatnonzero(np.diff(hits["pack"])) + 1) if len(hits) else ():
            library, pack = self._packs[some["pack"][0]]
            for copies in functions.read_copies(self._index, self._functions_of(pack), some):
                found[copies[0].key] += self._placed(copies, library)
        return found

    def files_like(
        self, ours: Sequence[Seeded], pulse: Callable[[], object]
    ) -> Iterator[tuple[str, str, bytes]]:
        """The path, library and content of each file that may share a block with one of ours."""
        seeds = [np.frombuffer(file.rows, SEED) for file in ours]
        if not seeds:
            return
        places = np.concatenate(
            [number << 32 | rows["position"].astype(np.intp) // _STRETCH for number, rows in enumerate(seeds)]
        )
        keys = np.concatenate([rows["key"] for rows in seeds])
        order = keys.argsort()
        keys, places = keys[order], np.unique(places, return_inverse=True)[1][order]
        found: list[tuple[int, float, int, str]] = []
        for number, (_, pack) in enumerate(self._packs):
            pulse()
            paths, stored = functions.read_seeds(self._index, self._functions_of(pack))
            if len(stored) and self._numbers[pack.name] >= 0:
                rows, files, has_context = hits_in(stored, keys)
                hits, at = np.unique(np.column_stack((rows, files)) @ (1 << 20, 1), return_index=True)
                cells, cell = np.unique(places[hits >> 20] << 20 | files[at], return_inverse=True)
                weights = np.bincount(cell, 1 + 2 * has_context[at])
                for code, weight in zip(
                    *(one[weights >= _LEAST_WEIGHT].tolist() for one in (cells, weights)), strict=True
                ):
                    found += [(code >> 20, -weight, number, path) for path in paths[code & 0xFFFFF :][:1]]
        best = (
            one[2:]
            for _, some in groupby(sorted(found), itemgetter(0))
            for one in islice(some, _FILES_A_STRETCH)
        )
        yield from filter(None, starmap(self.stored, sorted(set(best))))

    def words(self) -> Iterator[tuple[int, WordIndex]]:
        """Of each pack, by its number. The workspace's own files hold none."""
        for number, (library, pack) in enumerate(self._packs):
            if self._numbers[pack.name] >= 0:
                words = functions.read_words(self._index, self._functions_of(pack))
                paths = words.paths if self._hidden else ()
                yield number, words.without([not self._path_of(path, library) for path in paths])

    def stored(self, number: int, relative: str) -> tuple[str, str, bytes] | None:
        """The path, library and content of a file in a pack, unless it is the workspace's own."""
        library, pack = self._packs[number]
        content = sources.read_sources(self._index, pack.name, relative).get(relative)
        path = self._path_of(relative, library)
        return (path, library.name, content) if path and content is not None else None

    def _path_of(self, relative: str, library: Library) -> str | None:
        """None for a file that is the workspace's own."""
        path = self._bases[library.name].rstrip(os.sep) + os.sep + relative.replace("/", os.sep)
        return None if any(is_inside(path, hidden) for hidden in self._hidden) else path

    def _functions_of(self, pack: Pack) -> str:
        return self._workplace.functions_of(pack.name)

    def _placed(self, copies: Sequence[Fragment], library: Library) -> Iterator[Fragment]:
        for copy in copies:
            if copy.language not in LANGUAGES or copy.group != LANGUAGES[copy.language].group:
                raise shards.damaged(self._index, "a function has an unknown language")
            if path := self._path_of(copy.path, library):
                yield replace(copy, path=path, library=library.name)

    def _divide(self, library: Library) -> None:
        """Settles which of a library's files are the workspace's, and the other way round."""
        folder = library.folder
        for root in self._roots:
            if is_inside(root, folder):
                below = "" if root == folder else sources.portable(shown_path(root, folder))
                if self._is_on_disk(library, below):
                    self._hidden.append(self._bases[library.name] + root[len(folder) :])
                    for pack in library.packs:
                        if _is_below(pack.first, below) and _is_below(pack.last, below):
                            self._numbers[pack.name] = -1
            elif is_inside(folder, root) and self._is_on_disk(library, ""):
                self._inner_folders.append(folder)

    def _is_on_disk(self, library: Library, below: str) -> bool:
        """Whether most stored files below a path are still there. In a container any project may be /src."""
        if self._in_place:
            return True
        paths = [
            path
            for pack in library.packs
            if pack.last >= below >= pack.first[: len(below)]
            for path in sources.stored_paths(self._index, pack.name)
            if _is_below(path, below)
        ]
        return 2 * sum(os.path.exists(library.folder + os.sep + path) for path in paths) > len(paths)


@lru_cache(maxsize=64)
def _text(index: str, pack: str, path: str) -> str:
    return decode(sources.read_sources(index, pack, path).get(path, b""))


def _is_below(path: str, below: str) -> bool:
    return not below or path == below or path.startswith(below + "/")
