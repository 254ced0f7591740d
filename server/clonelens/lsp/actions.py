"""Code actions: go to a twin, compare with it, plan a merge, or accept the copy."""

import asyncio
from contextlib import suppress
from functools import partial

from lsprotocol import types

from clonelens.core.errors import CloneLensError
from clonelens.live.inbox import Need
from clonelens.lsp import commands, wording
from clonelens.lsp.accepting import accepting
from clonelens.lsp.annotations import PATIENCE_SECONDS
from clonelens.lsp.server import Server
from clonelens.lsp.views import Site

_OFFERED_TWINS = 3


async def actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
    uri, only = params.text_document.uri, params.context.only
    if only and not {types.CodeActionKind.QuickFix, types.CodeActionKind.Empty} & set(only):
        return []
    annotations = await server.annotations(uri, PATIENCE_SECONDS)
    if not (document := server.documents.get(uri)):
        return []
    # A light bulb that follows the cursor through a whole function would be a nuisance.
    is_asked_for = params.context.trigger_kind != types.CodeActionTriggerKind.Automatic

    def is_meant(site: Site) -> bool:
        on_name = params.range.start.line <= site.name_line - 1 <= params.range.end.line
        return on_name or (is_asked_for and site.covers(params.range.start))

    def fixing(site: Site, code: str) -> list[types.Diagnostic]:
        return [one for one in params.context.diagnostics if one.code == code and one.range == site.range]

    offered: list[types.CodeAction | types.Command] = []
    for drift in [one for one in annotations.drifts if is_meant(one.site) and server.options.drift][-1:]:
        for twin in drift.behind[:_OFFERED_TWINS]:
            title = f"Go to {wording.label(twin, drift.site)}, which lacks this change"
            offered.append(_action(commands.go_to(title, twin), fixing(drift.site, "drift")))
    meant = [
        both for both in zip(annotations.clones, annotations.closest, strict=True) if is_meant(both[0].site)
    ]
    # A block and a function may begin on one line, and then the one under the cursor is meant.
    for clone, pair in sorted(meant, key=lambda both: both[0].site.is_named_at(params.range.start))[-1:]:
        site, closest, fixed = clone.site, clone.twins[0].site, fixing(clone.site, "clone")
        offered.append(_action(commands.go_to(f"Go to {wording.label(closest, site)}", closest), fixed))
        offered.append(
            _action(commands.compare(f"Compare with {wording.label(closest, site)}", site, closest), fixed)
        )
        if clone.count > 1:
            offered.append(_action(commands.at(site, commands.SHOW_TWINS, "Show all clones"), fixed))
        if not closest.library:
            offered.append(_action(commands.at(site, commands.EXPLAIN, "Plan the merge"), fixed))
        with suppress(TimeoutError, CloneLensError):
            work = server.ask(Need.EDITS, partial(accepting, document, pair.a))
            if edits := await asyncio.wait_for(work, PATIENCE_SECONDS * (4 if is_asked_for else 1)):
                accept = types.WorkspaceEdit(changes={uri: edits})
                offered.append(
                    types.CodeAction("Accept this copy", types.CodeActionKind.QuickFix, fixed, edit=accept)
                )
    if is_asked_for and not only and not server.options.views:
        offered += commands.menu(uri, params.range)
    return offered


def _action(command: types.Command, fixed: list[types.Diagnostic]) -> types.CodeAction:
    return types.CodeAction(command.title, types.CodeActionKind.QuickFix, fixed, command=command)
