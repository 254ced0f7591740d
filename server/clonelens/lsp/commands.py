"""Commands for clients without views of ours. They show results by standard messages alone.

The VS Code extension has commands of the same names and arguments.
"""

from collections.abc import Awaitable, Callable

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import printable
from clonelens.live.inbox import Need
from clonelens.lsp import queries, requests, wording
from clonelens.lsp.auditing import AuditView
from clonelens.lsp.documents import path_of, write_view
from clonelens.lsp.server import Server
from clonelens.lsp.settings import apply_options
from clonelens.lsp.views import Resemblances, SearchResult, Site

SHOW_TWINS = "clonelens.showTwins"
SHOW_DRIFT = "clonelens.showDrift"
APPLY = "clonelens.applyChange"
PREVIEW = "clonelens.previewChange"
FIND = "clonelens.findClones"
SEARCH = "clonelens.searchFunctions"
GO_TO = "clonelens.goToTwin"
COMPARE = "clonelens.compareWithClone"
EXPLAIN = "clonelens.explain"
AUDIT = "clonelens.audit"
MEND = "clonelens.mend"
SCAN = "clonelens.scanWorkspace"
REPORT = "clonelens.showReport"

_CHOICES = 20


def at(site: Site, command: str, title: str) -> types.Command:
    return types.Command(title, command, arguments=[site.location])


def go_to(title: str, twin: Site) -> types.Command:
    return types.Command(title, GO_TO, arguments=[msgspec.to_builtins(twin)])


def compare(title: str, site: Site, twin: Site) -> types.Command:
    return types.Command(title, COMPARE, arguments=[msgspec.to_builtins({"site": site, "twin": twin})])


def menu(uri: str, selection: types.Range) -> list[types.Command]:
    """In many editors, code actions are the only way to a server's commands that needs no set-up."""
    subject = "the selection" if selection.end.line > selection.start.line else "this function"
    return [
        types.Command(f"Find clones of {subject}", FIND, arguments=[types.Location(uri, selection)]),
        types.Command("Scan the workspace for clones", SCAN),
        types.Command("Audit copies for mistakes", AUDIT),
    ]


class _Comparison(msgspec.Struct):
    site: Site
    twin: Site


async def _show_twins(server: Server, argument: object) -> Resemblances:
    return _offer_ranking(server, await requests.twins(server, argument), goes_to_only_one=True)


async def _find(server: Server, argument: object) -> Resemblances:
    return _offer_ranking(server, await requests.find(server, argument), goes_to_only_one=False)


async def _search(server: Server, argument: object) -> SearchResult:
    result = await requests.search(server, {"query": argument})
    choices = {
        f"{printable(hit.signature)}  {wording.place(hit.site)}{'  (weak)' * hit.is_weak}": hit.site
        for hit in result.hits
    }
    if choices:
        server.spawn(_offer(server, result.headline, choices))
    else:
        server.say(result.headline)
    return result


async def _show_drift(server: Server, argument: object) -> tuple[Site, ...]:
    if behind := await requests.drift(server, argument):
        choices = {f"{wording.title(site)}  {wording.place(site)}": site for site in behind}
        server.spawn(
            _open(server, behind[0])
            if len(behind) == 1
            else _offer(server, "Copies without this change", choices)
        )
    return behind


async def _preview(server: Server, argument: object) -> str:
    change = await requests.change_at(server, argument)
    text = f"{wording.left_alone(change.left_alone)}\n\n{change.diff}".lstrip("\n")
    server.spawn(_show(server, write_view("change.diff", text)))
    return text


async def _audit(server: Server, argument: object) -> AuditView:
    view = await requests.audit(server, argument)
    if choices := {f"{wording.place(one.site)}  {one.message}": one.site for one in view.findings}:
        server.spawn(_offer(server, view.headline, choices))
    else:
        server.say(" ".join([view.headline, *view.notices]))
    return view


async def _go_to(server: Server, argument: object) -> None:
    server.spawn(_open(server, await requests.present(server, requests.parsed(argument, Site))))


async def _compare(server: Server, argument: object) -> str:
    pair = requests.parsed(argument, _Comparison)
    twin, site = [await requests.present(server, one) for one in (pair.twin, pair.site)]
    diff = await server.ask(Need.EDITS, lambda workspace, _: queries.unified_diff(workspace, twin, site))
    server.spawn(_show(server, write_view(f"{pair.site.name}.diff", diff)))
    return diff


async def _explain(server: Server, argument: object) -> str:
    text = (await requests.explain(server, argument)).text
    server.spawn(_show(server, write_view("plan.txt", text)))
    return text


async def _scan(server: Server, argument: object) -> queries.Overview:
    """From then on closed files have diagnostics too, which puts every clone in the editor's list."""
    overview = await requests.scan(server, argument)
    apply_options(server, "scanned", {"scope": "workspace"})
    server.say(f"{overview.headline} {overview.extent}")
    return overview


async def _report(server: Server, argument: object) -> str:
    uri = write_view("clones.html", (await requests.report(server, argument)).html)
    server.spawn(_show(server, uri, is_external=True))
    return uri


HANDLERS: dict[str, Callable[[Server, object], Awaitable[object]]] = {
    SHOW_TWINS: _show_twins,
    SHOW_DRIFT: _show_drift,
    APPLY: requests.apply_change,
    PREVIEW: _preview,
    AUDIT: _audit,
    MEND: requests.mend,
    FIND: _find,
    SEARCH: _search,
    GO_TO: _go_to,
    COMPARE: _compare,
    EXPLAIN: _explain,
    SCAN: _scan,
    REPORT: _report,
}


def _offer_ranking(server: Server, ranking: Resemblances, goes_to_only_one: bool) -> Resemblances:
    name, matches = wording.title(ranking.site), ranking.matches
    if not matches:
        server.say(f"Nothing in the workspace resembles {name}.")
    elif len(matches) == 1 and goes_to_only_one:
        server.spawn(_open(server, matches[0].site))
    else:
        choices = {f"{wording.described(one)}  {wording.place(one.site)}": one.site for one in matches}
        server.spawn(_offer(server, f"Closest to {name}", choices))
    return ranking


async def _offer(server: Server, question: str, choices: dict[str, Site]) -> None:
    if not server.can("window.show_message"):  # Helix has no menu for this, but opens a path in a text.
        lines = [f"{title}\n    {printable(path_of(site.uri) or '')}\n" for title, site in choices.items()]
        await _show(server, write_view("clones.txt", "\n".join([f"{question}\n", *lines])))
        return
    items = [types.MessageActionItem(title) for title in list(choices)[:_CHOICES]]
    request = types.ShowMessageRequestParams(types.MessageType.Info, question, items)
    if (choice := await server.window_show_message_request_async(request)) and choice.title in choices:
        try:
            await _open(server, await requests.present(server, choices[choice.title]))
        except CloneLensError as error:
            server.say(str(error))


async def _open(server: Server, site: Site) -> None:
    if not await _is_shown(
        server, types.ShowDocumentParams(site.uri, take_focus=True, selection=site.extent)
    ):
        server.say(f"{wording.title(site)} is at {wording.place(site)}")


async def _show(server: Server, uri: str, is_external: bool = False) -> None:
    if not await _is_shown(server, types.ShowDocumentParams(uri, external=is_external, take_focus=True)):
        server.say(f"Written to {path_of(uri)}")


async def _is_shown(server: Server, request: types.ShowDocumentParams) -> bool:
    """Asks whatever the client declared: Helix shows documents without saying that it can."""
    try:
        result = await server.window_show_document_async(request)
    except JsonRpcException:
        return False
    return bool(result and result.success)
