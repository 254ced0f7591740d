"""Turns the engine's mends into one edit of the client's documents. It runs on the worker's thread."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from difflib import unified_diff
from typing import TYPE_CHECKING

from lsprotocol import types
from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.files import holds_text, peek
from clonelens.live.messages import Document
from clonelens.lsp.documents import line_end_of
from clonelens.lsp.sites import Sites
from clonelens.lsp.views import Site

if TYPE_CHECKING:
    from clonelens.core.fragments import Fragment, SourceFile
    from clonelens.diff.patches import Edits, Mend, TextEdit
    from clonelens.live.workspace import Workspace

_FIRST_LINES_BYTES = 1 << 16


class DocumentEdits(Struct, frozen=True):
    """`version` is None for a file that is not open, and for a cell."""

    uri: str
    version: int | None
    edits: list[types.TextEdit]


class Mending(Struct, frozen=True):
    """A change to the `mended` copies, which does not fit those that are `left_alone`. `diff` shows it."""

    documents: tuple[DocumentEdits, ...] = ()
    mended: tuple[Site, ...] = ()
    left_alone: tuple[Site, ...] = ()
    diff: str = ""


def carrying(document: Document, at: types.Range, workspace: Workspace, sites: Sites) -> Mending:
    """Gives the change that a drift hint is about to the copies that lack it."""
    hints = [(sites.site(one.fragment, workspace), one) for one in workspace.hints(document.path)]
    here = [both for both in hints if both[0].is_in(document) and both[0].covers(at.start)]
    if not here:
        raise CloneLensError("No copy lacks a change to this code.")
    _, hint = next((both for both in here if both[0].range == at), here[-1])
    return mending(*hint.mends(workspace.engine), workspace, sites)


def mending(mends: Iterable[Mend], copies: Sequence[Fragment], workspace: Workspace, sites: Sites) -> Mending:
    """A mend is left out if its file has changed since, or if it meets an earlier one."""
    from clonelens.diff.patches import by_file

    files, kept = by_file(mend for mend in mends if _is_editable(mend[0], workspace))
    mended = {fragment.place for fragment in kept}
    return Mending(
        tuple(one for mend in files for one in _documents(*mend, workspace, sites)),
        tuple(sites.site(one, workspace) for one in copies if one.place in mended),
        tuple(sites.site(one, workspace) for one in copies if one.place not in mended),
        "".join(_diff(sites.shown(fragment.path), fragment.file, edits) for fragment, edits in files),
    )


def _is_editable(fragment: Fragment, workspace: Workspace) -> bool:
    """A notebook is only while it is open as one. The disk is asked, since its events come late."""
    file, buffer = fragment.file, workspace.buffers.get(fragment.path)
    if not buffer:
        return not file.notebook_lines and holds_text(fragment.path, file.text.decode(errors="replace"))
    parsed = workspace.engine.file(fragment.path)
    return bool(parsed and parsed.file.text == file.text and (buffer.cells or not file.notebook_lines))


def _documents(
    fragment: Fragment, edits: Edits, workspace: Workspace, sites: Sites
) -> Iterator[DocumentEdits]:
    file, buffer = fragment.file, workspace.buffers.get(fragment.path)
    is_crlf = not buffer and b"\r" in peek(fragment.path, _FIRST_LINES_BYTES)
    line_end = line_end_of(buffer.text) if buffer else "\r\n" if is_crlf else "\n"

    def position(offset: int) -> types.Position:
        in_cell = file.notebook_line(offset)
        column = sites.columns(file.between(file.line_start(offset), offset))
        return types.Position((in_cell.in_cell if in_cell else file.line_at(offset)) - 1, column)

    by_uri: dict[str, list[types.TextEdit]] = {}
    for edit in _joined(file, edits):
        cell = file.cell_at(edit.start)
        uri = buffer.cells[cell - 1] if buffer and cell else sites.uri_of(fragment.path, workspace)
        end = position(edit.end)
        if cell and file.cell_at(edit.end) != cell:  # It ends with its cell's last line.
            end = types.Position(position(edit.end - 1).line + 1, 0)
        text = edit.text.replace("\n", line_end)
        by_uri.setdefault(uri, []).append(types.TextEdit(types.Range(position(edit.start), end), text))
    version = buffer.version if buffer and not buffer.cells else None
    return (DocumentEdits(uri, version, own) for uri, own in by_uri.items())


def _joined(file: SourceFile, edits: Edits) -> list[TextEdit]:
    """A preview lets each edit be refused, and the two brackets of a call must stand or fall together."""
    joined: list[TextEdit] = []
    for edit in edits:
        if joined and "\n" not in (between := file.between(joined[-1].end, edit.start)):
            joined[-1] = replace(joined[-1], end=edit.end, text=joined[-1].text + between + edit.text)
        else:
            joined.append(edit)
    return joined


def _diff(name: str, file: SourceFile, edits: Edits) -> str:
    from clonelens.diff.patches import edited

    old, new = (text.decode(errors="replace").split("\n") for text in (file.text, edited(file.text, edits)))
    return "".join(f"{line}\n" for line in unified_diff(old, new, name, name, lineterm=""))
