"""Turns the engine's functions into places that the client understands."""

from collections.abc import Mapping
from functools import lru_cache

from pygls.workspace import PositionCodec

from clonelens.datatypes import Function, Pair
from clonelens.engine.catalog import Catalog
from clonelens.lsp.documents import Document, Folders
from clonelens.lsp.findings import Match, Site


class Sites:
    """`buffers` is the live mapping from a path to the open document that stands in for it."""

    def __init__(
        self, catalog: Catalog, folders: Folders, buffers: Mapping[str, Document], codec: PositionCodec
    ) -> None:
        self._catalog = catalog
        self._buffers = buffers
        self._codec = codec
        self._wide_lines = lru_cache(maxsize=1024)(self._read_wide_lines)
        self._names = lru_cache(maxsize=4096)(lambda path: (folders.uri_of(path), folders.shown(path)))

    def uri_of(self, path: str) -> str:
        return self._buffers[path].uri if path in self._buffers else self._names(path)[0]

    def shown(self, path: str) -> str:
        return self._names(path)[1]

    def site(self, function: Function) -> Site:
        path, start, end = function.path, function.name_start, function.name_end
        if line := self._wide_lines(path, self._catalog.entries[path].key).get(function.name_line):
            start, end = (self._codec.client_num_units(line[:column]) for column in (start, end))
        return Site(
            uri=self.uri_of(path),
            path=self.shown(path),
            name=function.name,
            start_line=function.start_line,
            end_line=function.end_line,
            name_line=function.name_line,
            name_start=start,
            name_end=end,
        )

    def match(self, pair: Pair) -> Match:
        return Match(self.site(pair.b), pair.score, pair.type, pair.confidence)

    def _read_wide_lines(self, path: str, _content_key: int) -> dict[int, str]:
        """The signatures in which the position encodings count differently: in most files, none."""
        lines = self._catalog.text_lines(path)
        numbers = {function.name_line for function in self._catalog.functions(path)}
        return {n: lines[n - 1] for n in numbers if n <= len(lines) and not lines[n - 1].isascii()}
