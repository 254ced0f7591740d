"""The words of the workspace's functions. They are indexed at the first search, so a scan pays nothing."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import msgspec

from clonelens.core.cache import Cache, digest
from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment
from clonelens.core.machine import usable_cores
from clonelens.core.versions import code_version
from clonelens.engine.catalog import Catalog, Entry
from clonelens.engine.parsing.parser import syntax_version
from clonelens.search.words.bm25 import Shelf
from clonelens.search.words.index import WordIndex, index_words
from clonelens.workspace.discovery import top_folder

# An edit has one shelf indexed again, and a search looks through all of them.
_SHELVES = 24
_MOST_THREADS = 4

Files = Mapping[str, Sequence[Fragment]]


class Shelves:
    def __init__(self, catalog: Catalog, store: Cache) -> None:
        self._catalog = catalog
        self._cache = store
        self._name = cache(partial(_name_of, top_folder(catalog.roots)))
        self._section = digest("words", str((syntax_version(), code_version("search.words.index"))))
        self._revision = -1
        self._shelves: dict[int, Shelf] = {}

    def current(self) -> list[Shelf]:
        if self._revision != self._catalog.revision:
            parts: defaultdict[int, list[str]] = defaultdict(list)
            for path in sorted(self._catalog.entries):
                parts[digest(self._name(path)) % _SHELVES].append(path)
            self._shelves = self._shelves_of(parts.values())
            self._revision = self._catalog.revision
        return list(self._shelves.values())

    def _shelves_of(self, parts: Iterable[Sequence[str]]) -> dict[int, Shelf]:
        """From memory, from the cache, or indexed now. Unsaved text is not worth storing."""
        entries, buffers = self._catalog.entries, self._catalog.buffers
        files: dict[int, Files] = {}
        saved = set()
        for paths in parts:
            key = digest(repr([(self._name(path), _state_of(entries[path])) for path in paths]))
            files[key] = {self._name(path): entries[path].parsed.functions for path in paths}
            saved |= {key} if buffers.keys().isdisjoint(paths) else set()
        indexes = {key: self._shelves[key].index for key in files.keys() & self._shelves}
        for key, stored in self._cache.get(self._section, files.keys() - indexes).items():
            indexes[key] = msgspec.msgpack.decode(stored, type=WordIndex)
        missing = [key for key in files if key not in indexes]
        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as threads:
            indexes.update(
                zip(missing, threads.map(index_words, [files[key] for key in missing]), strict=True)
            )
        fresh = {key: msgspec.msgpack.encode(indexes[key]) for key in saved.intersection(missing)}
        self._cache.put(self._section, fresh)
        return {key: _shelf(indexes[key], files[key]) for key in files}


def _name_of(top: str, path: str) -> str:
    """From the top of the workspace, and as text even where the name on disk is none."""
    return os.fsencode(shown_path(path, top)).decode(errors="backslashreplace")


def _shelf(index: WordIndex, files: Files) -> Shelf:
    return Shelf(index, lambda _: files)


def _state_of(entry: Entry) -> tuple[int, int]:
    return entry.key or digest(entry.parsed.file.text), sum(one.is_test for one in entry.parsed.functions)
