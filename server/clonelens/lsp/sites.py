"""Turns the engine's fragments into places that the client understands. It runs on the worker's thread."""

from __future__ import annotations

import os
from functools import cache
from typing import TYPE_CHECKING

from msgspec.structs import replace
from pygls.workspace import PositionCodec

from clonelens.core.results import CloneType, Pair
from clonelens.live.messages import Warnings
from clonelens.lsp.documents import Folders, write_view
from clonelens.lsp.views import Annotations, CellLines, CloneWarning, DriftHint, Match, Site
from clonelens.reports.wording import likeness

if TYPE_CHECKING:
    from clonelens.core.fragments import Fragment
    from clonelens.live.workspace import Workspace


class Sites:
    """Sites that a client keeps in lists are `marked`. Those of warnings are sent anew at each edit."""

    def __init__(self, folders: Folders, codec: PositionCodec, marked: bool = False) -> None:
        self._marked = marked
        self._codec = codec
        self._names = cache(lambda path: (folders.uri_of(path), folders.shown(path)))

    def shown(self, path: str) -> str:
        return self._names(path)[1]

    def uri_of(self, path: str, workspace: Workspace | None) -> str:
        document = workspace.buffers.get(path) if workspace else None
        return document.name if document else self._names(path)[0]

    def site(self, fragment: Fragment, workspace: Workspace) -> Site:
        file = fragment.file
        before = file.between(file.line_start(fragment.name_start), fragment.name_start)
        name = file.between(fragment.name_start, fragment.name_end).partition("\n")[0]
        site = Site(
            uri=self.uri_of(fragment.path, workspace),
            path=self.shown(fragment.path),
            name=fragment.name,
            start_line=fragment.start_line,
            end_line=fragment.end_line,
            name_line=fragment.line_of(fragment.name_start),
            name_start=self.columns(before),
            name_end=self.columns(before + name),
            language=fragment.language,
            cell=_cell_lines(fragment),
            kind=fragment.kind.value,
            digest=f"{fragment.exact:x}" if self._marked else "",
            mark=workspace.trail.mark(workspace.engine, fragment) if self._marked else None,
        )
        document = workspace.buffers.get(fragment.path)
        if (cell := site.cell) and document and cell.number <= len(document.cells):
            uri = document.cells[cell.number - 1]
            return replace(
                site, uri=uri, start_line=cell.start_line, end_line=cell.end_line, name_line=cell.name_line
            )
        if not fragment.library or fragment.path in workspace.buffers:
            return site
        uri = site.uri if os.path.isfile(fragment.path) else _written_out(fragment, workspace)
        return replace(
            site, uri=uri, path=site.path.split(f"/{fragment.library}/", 1)[-1], library=fragment.library
        )

    def match(self, pair: Pair, workspace: Workspace, is_measured: bool = True) -> Match:
        alike = likeness(pair) if is_measured or pair.type is CloneType.T1 else None
        return Match(self.site(pair.b, workspace), pair.score, pair.type, pair.confidence, alike)

    def annotations(self, warnings: Warnings, workspace: Workspace | None) -> Annotations:
        document = warnings.document
        uri, version = (
            (document.name, document.version) if document else (self._names(warnings.path)[0], None)
        )
        if workspace is None:
            return Annotations(uri, version)
        clones = tuple(
            CloneWarning(
                self.site(clone.fragment, workspace),
                tuple(self.match(pair, workspace, pair is clone.twins[0]) for pair in clone.twins),
                clone.count,
                clone.is_cut,
            )
            for clone in warnings.clones
        )
        drifts = tuple(
            DriftHint(self.site(fragment, workspace), tuple(self.site(twin, workspace) for twin in behind))
            for fragment, behind in warnings.drifts
        )
        closest = tuple(clone.twins[0] for clone in warnings.clones)
        return Annotations(uri, version, clones, drifts, warnings.is_complete, closest)

    def columns(self, text: str) -> int:
        return len(text) if text.isascii() else self._codec.client_num_units(text)


def _cell_lines(fragment: Fragment) -> CellLines | None:
    """Of a block that runs on into other cells, the part in its first."""
    file = fragment.file
    first, name = file.notebook_line(fragment.start), file.notebook_line(fragment.name_start)
    if not first or not name:
        return None
    last = max(
        one.in_cell for one in file.notebook_lines if one.cell == first.cell and one.start < fragment.end
    )
    return CellLines(
        first.cell, first.in_cell, last, name.in_cell if name.cell == first.cell else first.in_cell
    )


def _written_out(fragment: Fragment, workspace: Workspace) -> str:
    """Code that only an index holds is put in a file, so that any editor can open it."""
    return write_view(os.path.basename(fragment.path), workspace.libraries.text(fragment))
