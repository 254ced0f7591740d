"""Open notebooks. The client sends their cells, and the engine gets the files that they would make."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from lsprotocol import types
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.files import read_text
from clonelens.live.messages import Document
from clonelens.lsp.documents import language_for, path_of
from clonelens.lsp.server import Server
from clonelens.syntax.more_languages import NOTEBOOK

_LINE_START = re.compile(r"\A|\r\n|\r|\n")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
# The language of a cell of prose.
_PROSE = "markdown"


def opened(server: Server, params: types.DidOpenNotebookDocumentParams) -> None:
    notebook = params.notebook_document
    if path := path_of(notebook.uri):
        _open_cells(server, path, notebook.cells, params.cell_text_documents)
        cells = tuple(cell.document for cell in notebook.cells)
        text = _as_saved(server, path, cells) or _as_file(server, cells)
        _update(server, Document(notebook.uri, path, NOTEBOOK, notebook.version, text, text, cells))


def changed(server: Server, params: types.DidChangeNotebookDocumentParams) -> None:
    old, change = server.notebooks.get(params.notebook_document.uri), params.change.cells
    if not old or not change or not (change.structure or change.text_content):
        return
    cells = list(old.cells)
    if structure := change.structure:
        array = structure.array
        cells[array.start : array.start + array.delete_count] = [cell.document for cell in array.cells or ()]
        _close_cells(server, [one.uri for one in structure.did_close or ()])
        _open_cells(server, old.path, array.cells or (), structure.did_open or ())
    for content in change.text_content or ():
        if cell := server.documents.get(content.document.uri):
            text = cell.text
            for edit in content.changes:
                text = _edited(text, edit, server.workspace.position_encoding)
            server.documents[cell.name] = replace(cell, version=content.document.version, text=text)
    # The client's own version stays as it is when only a cell's text changes.
    new = replace(old, version=old.version + 1, text=_as_file(server, cells), cells=tuple(cells))
    _update(server, new, not change.structure and old.is_keystroke_from(new))


def saved(server: Server, params: types.DidSaveNotebookDocumentParams) -> None:
    if old := server.notebooks.get(params.notebook_document.uri):
        text = _as_saved(server, old.path, old.cells) or old.text
        _update(server, replace(old, version=old.version + 1, text=text, saved_text=None))


def closed(server: Server, params: types.DidCloseNotebookDocumentParams) -> None:
    if old := server.notebooks.pop(params.notebook_document.uri, None):
        server.inbox.change_document(old.name, None)
        _close_cells(server, old.cells)
        server.forget(old.name)


def _update(server: Server, notebook: Document, is_typing: bool = False) -> None:
    notebook = server.notebooks[notebook.name] = notebook.checked_against_disk()
    server.inbox.change_document(notebook.name, notebook, is_typing)


def _open_cells(
    server: Server, path: str, cells: Sequence[types.NotebookCell], items: Sequence[types.TextDocumentItem]
) -> None:
    prose = {cell.document for cell in cells if cell.kind != types.NotebookCellKind.Code}
    for item in items:
        language = _PROSE if item.uri in prose else language_for(item.language_id)
        server.documents[item.uri] = Document(item.uri, path, language, item.version, item.text, item.text)


def _close_cells(server: Server, uris: Sequence[str]) -> None:
    for uri in uris:
        server.documents.pop(uri, None)
        server.forget(uri)


def _as_file(server: Server, uris: Sequence[str]) -> str:
    cells = [server.documents.get(uri) or Document(uri, "", _PROSE, 0, "", "") for uri in uris]
    languages = Counter(cell.language for cell in cells if cell.language not in (_PROSE, "raw"))
    language = max(languages, key=languages.__getitem__, default="python")
    records = [
        {"cell_type": "code" if cell.language == language else "raw", "source": cell.text.splitlines(True)}
        for cell in cells
    ]
    return json.dumps({"cells": records, "metadata": {"kernelspec": {"language": language}}}, indent=1)


def _as_saved(server: Server, path: str, uris: Sequence[str]) -> str | None:
    """The file on disk if it has these cells, so that reports give its lines."""
    with suppress(CloneLensError, LookupError, TypeError, ValueError, RecursionError):
        text = read_text(path)
        sources = ["".join(cell["source"]) for cell in json.loads(text)["cells"]]
        if sources == [server.documents[uri].text for uri in uris]:
            return text
    return None


def _edited(text: str, edit: types.TextDocumentContentChangeEvent, encoding: str | None) -> str:
    """Changes to a cell always come as edits, and pygls' own way with those miscounts lines."""
    if not isinstance(edit, types.TextDocumentContentChangePartial):
        return edit.text
    codec, width = _CODECS[encoding or "utf-16"]
    starts = [*(found.end() for found in _LINE_START.finditer(text)), len(text), len(text)]

    def offset(position: types.Position) -> int:
        number = min(position.line, len(starts) - 2)
        line = text[starts[number] : starts[number + 1]].rstrip("\r\n").encode(codec, "surrogatepass")
        return starts[number] + len(line[: position.character * width].decode(codec, "replace"))

    return text[: offset(edit.range.start)] + edit.text + text[offset(edit.range.end) :]
