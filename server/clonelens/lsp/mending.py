"""Turns the engine's mends into one edit of the client's documents. It runs on the worker's thread."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from difflib import unified_diff
from typing import TYPE_CHECKING

from lsprotocol import types
from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.files import holds_text, peek
from clonelens.core.text import decode_as_unicode
from clonelens.live.messages import Document
from clonelens.lsp.documents import line_end_of
from clonelens.lsp.sites import Sites
from clonelens.lsp.views import Site

if TYPE_CHECKING:
    from clonelens.core.fragments import Fragment, SourceFile
    from clonelens.diff.patches import Edits, Mend, TextEdit
    from clonelens.live.workspace import Workspace

_BYTE_ORDER_MARK = "\ufeff"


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

    fitting = [
        (fragment, edits, documents)
        for fragment, edits in mends
        if (documents := _documents(fragment, edits, workspace, sites))
    ]
    files, kept = by_file((fragment, edits) for fragment, edits, _ in fitting)
    mended, taken = {fragment.place for fragment in kept}, set(map(id, kept))
    return Mending(
        _merged(one for fragment, _, documents in fitting if id(fragment) in taken for one in documents),
        tuple(sites.site(one, workspace) for one in copies if one.place in mended),
        tuple(sites.site(one, workspace) for one in copies if one.place not in mended),
        "".join(_diff(sites.shown(fragment.path), fragment.file, edits) for fragment, edits in files),
    )


def _client_text(fragment: Fragment, workspace: Workspace) -> str | None:
    """None unless the client is sure to have the text that the fragment is in.

    A notebook must be open as one. An editor can only guess the encoding of a closed file that is not
    Unicode. The disk is asked, since its events come late.
    """
    file, buffer = fragment.file, workspace.buffers.get(fragment.path)
    if file.notebook_lines and not (buffer and buffer.cells):
        return None
    if buffer:
        parsed = workspace.engine.file(fragment.path)
        return buffer.text if parsed and parsed.file.text == file.text else None
    if not holds_text(fragment.path, file.text.decode(errors="replace")):
        return None
    return decode_as_unicode(peek(fragment.path, sys.maxsize))


def _documents(fragment: Fragment, edits: Edits, workspace: Workspace, sites: Sites) -> list[DocumentEdits]:
    """Empty unless all of the edits can be made."""
    file, buffer = fragment.file, workspace.buffers.get(fragment.path)
    if (text := _client_text(fragment, workspace)) is None:
        return []
    line_end, mark = line_end_of(text), _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""

    def position(offset: int) -> types.Position:
        in_cell, start = file.notebook_line(offset), file.line_start(offset)
        column = sites.columns(("" if start else mark) + file.between(start, offset))
        return types.Position((in_cell.in_cell if in_cell else file.line_at(offset)) - 1, column)

    version = buffer.version if buffer and not buffer.cells else None
    documents = []
    for edit in _joined(file, edits):
        uri = sites.uri_of(fragment.path, workspace)
        if buffer and buffer.cells:
            if not (placed := _in_cell(fragment, edit)):
                return []
            uri, edit = buffer.cells[placed[0] - 1], placed[1]
        where = types.Range(position(edit.start), position(edit.end))
        documents.append(
            DocumentEdits(uri, version, [types.TextEdit(where, edit.text.replace("\n", line_end))])
        )
    return documents


def _in_cell(fragment: Fragment, edit: TextEdit) -> tuple[int, TextEdit] | None:
    """The cell's number, and the edit without the line end that only our text has after each cell.

    None if it reaches over several cells.
    """
    file = fragment.file
    if not (cell := file.cell_at(min(edit.start, fragment.end - 1))):
        return None
    end = next((line.start for line in file.notebook_lines if line.cell > cell), len(file.text))
    if edit.end != end:
        return (cell, edit) if edit.end < end else None
    text = f"\n{edit.text}" if edit.start == end else edit.text
    return cell, replace(edit, start=min(edit.start, end - 1), end=end - 1, text=text.removesuffix("\n"))


def _merged(documents: Iterable[DocumentEdits]) -> tuple[DocumentEdits, ...]:
    """One for each URI."""
    by_uri: dict[str, DocumentEdits] = {}
    for one in sorted(documents, key=lambda one: (one.uri, one.edits[0].range.start)):
        by_uri.setdefault(one.uri, replace(one, edits=[])).edits.extend(one.edits)
    return tuple(by_uri.values())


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
