"""Code actions: carry a change to the copies, go to a twin, compare, plan a merge, or accept the copy."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from lsprotocol import types

from clonelens.core.errors import CloneLensError
from clonelens.live.inbox import Need
from clonelens.lsp import applying, commands, wording
from clonelens.lsp.accepting import accepting
from clonelens.lsp.annotations import PATIENCE_SECONDS
from clonelens.lsp.mending import Mending
from clonelens.lsp.server import Server
from clonelens.lsp.views import CloneWarning, DriftHint, Site

_OFFERED_TWINS = 3
_OFFERED_MISFITS = 10
_QUICK_FIX = types.CodeActionKind.QuickFix

Hint = TypeVar("Hint", CloneWarning, DriftHint)


async def actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
    uri, only = params.text_document.uri, params.context.only
    if only and not {_QUICK_FIX, types.CodeActionKind.Empty} & set(only):
        return []
    annotations = await server.annotations(uri, PATIENCE_SECONDS)
    if not (document := server.documents.get(uri)):
        return []
    # A light bulb that follows the cursor through a whole function would be a nuisance.
    is_asked_for = params.context.trigger_kind != types.CodeActionTriggerKind.Automatic

    def is_meant(site: Site) -> bool:
        on_name = params.range.start.line <= site.name_line - 1 <= params.range.end.line
        return on_name or (is_asked_for and site.covers(params.range.start))

    def meant_among(hints: Sequence[Hint]) -> list[Hint]:
        """The innermost, if any. Of a block and a function on one line, that under the cursor."""
        meant = [one for one in hints if is_meant(one.site)]
        return sorted(meant, key=lambda one: one.site.is_named_at(params.range.start))[-1:]

    def fixing(site: Site, code: str) -> list[types.Diagnostic]:
        return [one for one in params.context.diagnostics if one.code == code and one.range == site.range]

    offered: list[types.CodeAction | types.Command] = []
    patience = PATIENCE_SECONDS * (4 if is_asked_for else 1)
    for drift in meant_among(annotations.drifts if server.options.drift else ()):
        offered += await _for_drift(server, drift, fixing(drift.site, "drift"), patience)
    for clone in meant_among(annotations.clones):
        fixed, fragment = fixing(clone.site, "clone"), annotations.closest[annotations.clones.index(clone)].a
        offered += [_action(command, fixed) for command in _for_clone(clone)]
        with suppress(TimeoutError, CloneLensError):
            work = server.ask(Need.EDITS, partial(accepting, document, fragment))
            if edits := await asyncio.wait_for(work, patience):
                edit = types.WorkspaceEdit(changes={uri: edits})
                offered.append(types.CodeAction("Accept this copy", _QUICK_FIX, fixed, edit=edit))
    if is_asked_for and not only and not server.options.views:
        offered += commands.menu(uri, params.range)
    return offered


async def _for_drift(
    server: Server, drift: DriftHint, fixed: list[types.Diagnostic], patience: float
) -> list[types.CodeAction]:
    """The copies that the change does not fit are named first."""
    change, offered = Mending(), []
    with suppress(TimeoutError):
        change = await asyncio.wait_for(applying.mending_of(server, drift), patience)
    title = wording.applying(len(change.mended))
    if change.mended and server.options.views:
        offered.append(_action(commands.at(drift.site, commands.APPLY, title), fixed))
    elif change.mended:
        edit = applying.workspace_edit(server, change, title)
        offered.append(types.CodeAction(title, _QUICK_FIX, fixed, edit=edit))
        if not applying.previews(server):
            preview = commands.at(drift.site, commands.PREVIEW, "Preview this change in the copies")
            offered.append(_action(preview, fixed))
    misfits = change.left_alone[:_OFFERED_MISFITS]
    others = (change.mended if misfits else drift.behind)[: max(_OFFERED_TWINS - len(misfits), 0)]
    for twin in (*misfits, *others):
        why = "which this change does not fit" if twin in misfits else "which lacks this change"
        offered.append(
            _action(commands.go_to(f"Go to {wording.label(twin, drift.site)}, {why}", twin), fixed)
        )
    return offered


def _for_clone(clone: CloneWarning) -> Iterator[types.Command]:
    site, closest = clone.site, clone.twins[0].site
    yield commands.go_to(f"Go to {wording.label(closest, site)}", closest)
    yield commands.compare(f"Compare with {wording.label(closest, site)}", site, closest)
    if clone.count > 1:
        yield commands.at(site, commands.SHOW_TWINS, "Show all clones")
    if not closest.library:
        yield commands.at(site, commands.EXPLAIN, "Plan the merge")


def _action(command: types.Command, fixed: list[types.Diagnostic]) -> types.CodeAction:
    return types.CodeAction(command.title, _QUICK_FIX, fixed, command=command)
