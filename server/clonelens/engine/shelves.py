"""The words of the workspace's functions. They are indexed at the first search, so a scan pays nothing."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec

from clonelens.core.cache import Cache, digest
from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment
from clonelens.core.versions import code_version
from clonelens.engine.catalog import Catalog
from clonelens.engine.parsing.parser import syntax_version
from clonelens.search.words.bm25 import Shelf
from clonelens.search.words.index import WordIndex, index_words
from clonelens.workspace.discovery import top_folder

# An edit has one shelf indexed again, and a search looks through all of them.
_SHELVES = 24


class Shelves:
    def __init__(self, catalog: Catalog, cache: Cache) -> None:
        self._catalog = catalog
        self._cache = cache
        self._top = top_folder(catalog.roots)
        self._section = digest("words", str((syntax_version(), code_version("search.words.index"))))
        self._revision = -1
        self._shelves: dict[int, Shelf] = {}

    def current(self) -> list[Shelf]:
        if self._revision != self._catalog.revision:
            parts: defaultdict[int, list[str]] = defaultdict(list)
            for path in sorted(self._catalog.entries):
                parts[digest(self._name(path)) % _SHELVES].append(path)
            self._shelves = dict(map(self._shelf, parts.values()))
            self._revision = self._catalog.revision
        return list(self._shelves.values())

    def _shelf(self, paths: Sequence[str]) -> tuple[int, Shelf]:
        entries = {self._name(path): self._catalog.entries[path] for path in paths}
        files = {name: entry.parsed.functions for name, entry in entries.items()}
        contents = [
            (name, entry.key or digest(entry.parsed.file.text), [one.is_test for one in files[name]])
            for name, entry in entries.items()
        ]
        key = digest(repr(contents))
        if key in self._shelves:
            return key, self._shelves[key]
        is_saved = self._catalog.buffers.keys().isdisjoint(paths)
        return key, Shelf(self._index(key, files, is_saved), lambda _: files)

    def _index(self, key: int, files: Mapping[str, Sequence[Fragment]], is_saved: bool) -> WordIndex:
        if stored := self._cache.get(self._section, [key]).get(key):
            return msgspec.msgpack.decode(stored, type=WordIndex)
        index = index_words(files)
        if is_saved:
            self._cache.put(self._section, {key: msgspec.msgpack.encode(index)})
        return index

    def _name(self, path: str) -> str:
        """From the top of the workspace, and as text even where the name on disk is none."""
        return os.fsencode(shown_path(path, self._top)).decode(errors="backslashreplace")
