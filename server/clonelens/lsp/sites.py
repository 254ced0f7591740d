"""Turns the engine's functions into places that the client understands."""

import os
from collections.abc import Mapping
from functools import cache, lru_cache

from msgspec.structs import replace
from pygls.workspace import PositionCodec

from clonelens.core.datatypes import Function, Pair
from clonelens.engine.catalog import Catalog
from clonelens.live.libraries import Libraries
from clonelens.lsp.documents import Document, Folders, write_view
from clonelens.lsp.findings import Match, Site


class Sites:
    """`buffers` is the live mapping from a path to the open document that stands in for it."""

    def __init__(
        self,
        catalog: Catalog,
        libraries: Libraries,
        folders: Folders,
        buffers: Mapping[str, Document],
        codec: PositionCodec,
    ) -> None:
        self._catalog = catalog
        self._libraries = libraries
        self._buffers = buffers
        self._codec = codec
        self._wide_lines: dict[str, tuple[int, dict[int, str]]] = {}
        self._library_sites = lru_cache(maxsize=1024)(self._library_site)
        self._names = cache(lambda path: (folders.uri_of(path), folders.shown(path)))

    def uri_of(self, path: str) -> str:
        return self._buffers[path].uri if path in self._buffers else self._names(path)[0]

    def shown(self, path: str) -> str:
        return self._names(path)[1]

    def site(self, function: Function) -> Site:
        if not (entry := self._catalog.entries.get(function.path)):
            return self._library_sites(function)
        known = self._wide_lines.get(function.path)
        if not known or known[0] != entry.key:
            known = self._wide_lines[function.path] = (entry.key, self._read_wide_lines(function.path))
        return self._site(function, known[1].get(function.name_line))

    def match(self, pair: Pair) -> Match:
        return Match(self.site(pair.b), pair.score, pair.type, pair.confidence)

    def _site(self, function: Function, name_line: str | None) -> Site:
        start, end = function.name_start, function.name_end
        if name_line:
            start, end = (self._codec.client_num_units(name_line[:column]) for column in (start, end))
        return Site(
            uri=self.uri_of(function.path),
            path=self.shown(function.path),
            name=function.name,
            start_line=function.start_line,
            end_line=function.end_line,
            name_line=function.name_line,
            name_start=start,
            name_end=end,
        )

    def _library_site(self, function: Function) -> Site:
        """Code that only an index holds is written out, so that any editor can open it."""
        library, text = self._libraries.name(function), self._libraries.text(function)
        site = self._site(function, "".join(text.split("\n")[function.name_line - 1 : function.name_line]))
        uri = site.uri if os.path.isfile(function.path) else write_view(os.path.basename(function.path), text)
        return replace(site, uri=uri, path=site.path.split(f"/{library}/", 1)[-1], library=library)

    def _read_wide_lines(self, path: str) -> dict[int, str]:
        """The signatures in which the position encodings count differently: in most files, none."""
        lines = self._catalog.text_lines(path)
        numbers = {function.name_line for function in self._catalog.functions(path)}
        return {n: lines[n - 1] for n in numbers if n <= len(lines) and not lines[n - 1].isascii()}
