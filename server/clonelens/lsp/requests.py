"""The `clonelens/` requests. They answer with data, which the VS Code extension or a command then shows."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, TypeVar

import msgspec
from lsprotocol import types

from clonelens.core.errors import CloneLensError
from clonelens.live.inbox import Need
from clonelens.live.messages import Document
from clonelens.lsp import queries
from clonelens.lsp.documents import Folders
from clonelens.lsp.progress import ProgressBar
from clonelens.lsp.server import Server
from clonelens.lsp.sites import Sites
from clonelens.lsp.views import Resemblances, SearchResult, Site

if TYPE_CHECKING:
    from clonelens.live.workspace import Workspace

Result = TypeVar("Result")


class _Position(msgspec.Struct):
    line: Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
    character: Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class _Range(msgspec.Struct):
    start: _Position
    end: _Position


class _Selection(msgspec.Struct):
    uri: str
    range: _Range


class _Named(msgspec.Struct):
    id: str = ""


class _Words(msgspec.Struct):
    query: str


class _Long(msgspec.Struct, rename="camel"):
    work_done_token: int | str | None = None


async def twins(server: Server, params: object) -> Resemblances:
    document, selection = _selected(server, params)
    return await server.ask(Need.EDITS, partial(queries.twins_at, document, selection))


async def find(server: Server, params: object) -> Resemblances:
    document, selection = _selected(server, params)
    return await server.ask(Need.FILES, partial(queries.closest_to, document, selection))


async def search(server: Server, params: object) -> SearchResult:
    return await server.ask(Need.FILES, partial(queries.described_by, parsed(params, _Words).query))


async def drift(server: Server, params: object) -> tuple[Site, ...]:
    document, selection = _selected(server, params)
    annotations = await server.annotations(document.name, None)
    return next((one.behind for one in reversed(annotations.drifts) if one.site.covers(selection.start)), ())


async def families(server: Server, _params: object) -> queries.Overview:
    return await server.ask(Need.SCORES, queries.overview)


async def scan(server: Server, params: object) -> queries.Overview:
    """Unlike `families`, trusts no watcher: looks at every file again, and tries again after a failure."""
    if server.status.state == "failed":
        server.inbox.reload()
    server.inbox.look_at(list(Folders(server.folder_uris).paths))
    return await _with_progress(server, "Scanning for clones", params, Need.SCORES, queries.overview)


async def report(server: Server, params: object) -> queries.Page:
    return await _with_progress(server, "Writing the clone report", params, Need.SCORES, queries.report)


async def explain(server: Server, params: object) -> queries.Explanation:
    """Takes a family's id, or a place in an open document."""
    asked = parsed(params, _Named).id or _selected(server, params)
    return await server.ask(Need.SCORES, partial(queries.explanation, asked))


def parsed(value: object, kind: type[Result]) -> Result:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise CloneLensError(f"bad arguments: {error}") from error


def _selected(server: Server, params: object) -> tuple[Document, types.Range]:
    selection = parsed(params, _Selection)
    if not (document := server.documents.get(selection.uri)):
        raise CloneLensError("This is not an open source file in a supported language.")
    start, end = (
        types.Position(one.line, one.character) for one in (selection.range.start, selection.range.end)
    )
    return document, types.Range(start, end)


async def _with_progress(
    server: Server, title: str, params: object, need: Need, work: "Callable[[Workspace, Sites], Result]"
) -> Result:
    token = parsed(params or {}, _Long).work_done_token
    answer = asyncio.ensure_future(server.ask(need, work))
    server.bars.add(bar := ProgressBar(server, title, token, answer.cancel))
    try:
        return await answer
    finally:
        server.bars.discard(bar)
        bar.end()
