"""The `clonelens/` requests. They answer with data, which the VS Code extension or a command then shows."""

import asyncio
from collections.abc import Awaitable
from functools import partial
from typing import Annotated, TypeVar

import msgspec
from lsprotocol import types

from clonelens.core.errors import CloneLensError
from clonelens.live.inbox import Need
from clonelens.live.messages import Document
from clonelens.lsp import applying, auditing, following, mending, pages, queries, wording
from clonelens.lsp.documents import Folders
from clonelens.lsp.progress import ProgressBar
from clonelens.lsp.server import Server
from clonelens.lsp.views import Resemblances, SearchResult, Site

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


class _Sites(msgspec.Struct):
    sites: list[Site]


class _Line(msgspec.Struct):
    page: str
    uri: str
    line: Annotated[int, msgspec.Meta(ge=1)]


async def follow(server: Server, params: object) -> list[Site | None]:
    given = parsed(params, _Sites).sites
    return await server.ask(Need.FILES, lambda *tools: [following.later_site(one, *tools) for one in given])


async def follow_line(server: Server, params: object) -> int:
    at = parsed(params, _Line)
    return await server.ask(Need.FILES, partial(following.later_line, at.page, at.uri, at.line))


async def present(server: Server, site: Site) -> Site:
    """Raises an error if its code is gone."""
    return await server.ask(Need.FILES, partial(following.present_site, site)) if site.mark else site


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
    return await _with_progress(
        server, "Scanning for clones", params, server.ask(Need.SCORES, queries.overview)
    )


async def report(server: Server, params: object) -> pages.Page:
    return await _with_progress(
        server, "Writing the clone report", params, server.ask(Need.SCORES, pages.report)
    )


async def explain(server: Server, params: object) -> pages.Page:
    """Takes a family's id, or a place in an open document."""
    asked = parsed(params, _Named).id or _selected(server, params)
    return await server.ask(Need.SCORES, partial(pages.plan, asked))


async def audit(server: Server, params: object) -> auditing.AuditView:
    return await _with_progress(server, "Auditing copies", params, auditing.audit(server))


async def change_at(server: Server, params: object) -> mending.Mending:
    document, selection = _selected(server, params)
    return await server.ask(Need.FILES, partial(mending.carrying, document, selection))


async def apply_change(server: Server, params: object) -> list[str]:
    change = await change_at(server, params)
    return await applying.apply(server, change, wording.applying(len(change.mended)))


async def mend(server: Server, params: object) -> list[str]:
    """Takes the id of a finding of the audit."""
    change = await auditing.mending_of(server, parsed(params, _Named).id)
    return await applying.apply(server, change, "Mend this copy")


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


async def _with_progress(server: Server, title: str, params: object, work: Awaitable[Result]) -> Result:
    token = parsed(params or {}, _Long).work_done_token
    answer = asyncio.ensure_future(work)
    server.bars.add(bar := ProgressBar(server, title, token, answer.cancel))
    try:
        return await answer
    finally:
        server.bars.discard(bar)
        bar.end()
