"""Hands a mending to the client as one edit, which it previews where it can and undoes as a whole."""

import os
from contextlib import suppress
from functools import partial
from itertools import islice

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from clonelens.core.errors import CloneLensError
from clonelens.live.inbox import Need
from clonelens.lsp import wording
from clonelens.lsp.documents import path_of
from clonelens.lsp.mending import Mending, carrying
from clonelens.lsp.server import Server
from clonelens.lsp.views import DriftHint

_ANNOTATION = "clonelens"


async def mending_of(server: Server, hint: DriftHint) -> Mending:
    """Empty if the hint no longer holds."""
    with suppress(CloneLensError):
        if document := server.documents.get(hint.site.uri):
            return await server.ask(Need.EDITS, partial(carrying, document, hint.site.range))
    return Mending()


def previews(server: Server) -> bool:
    """Whether the client shows an edit before it makes it."""
    edits = "workspace.workspace_edit"
    return bool(server.can(f"{edits}.document_changes") and server.can(f"{edits}.change_annotation_support"))


def workspace_edit(server: Server, mending: Mending, label: str) -> types.WorkspaceEdit:
    if not server.can("workspace.workspace_edit.document_changes"):
        return types.WorkspaceEdit(changes={one.uri: one.edits for one in mending.documents})
    opening = _preview_opener(mending) if server.options.views else []
    is_annotated = previews(server) and not opening
    changes = [
        types.TextDocumentEdit(
            types.OptionalVersionedTextDocumentIdentifier(one.uri, one.version),
            [
                types.AnnotatedTextEdit(_ANNOTATION, edit.range, edit.new_text) if is_annotated else edit
                for edit in one.edits
            ],
        )
        for one in mending.documents
    ]
    note = types.ChangeAnnotation(label, True, wording.left_alone(mending.left_alone) or None)
    return types.WorkspaceEdit(None, [*changes, *opening], {_ANNOTATION: note} if previews(server) else None)


def _preview_opener(mending: Mending) -> list[types.CreateFile]:
    """VS Code's preview leaves unticked whatever needs confirming, so only a step that does nothing does."""
    existing = (one.uri for one in mending.documents if os.path.isfile(path_of(one.uri) or ""))
    options = types.CreateFileOptions(ignore_if_exists=True)
    return [types.CreateFile(uri, options=options, annotation_id=_ANNOTATION) for uri in islice(existing, 1)]


async def apply(server: Server, mending: Mending, label: str) -> list[str]:
    """The URIs of its documents, if the user took it."""
    if not mending.mended:
        raise CloneLensError(wording.left_alone(mending.left_alone))
    request = types.ApplyWorkspaceEditParams(workspace_edit(server, mending, label), label)
    try:
        result = await server.workspace_apply_edit_async(request)
    except JsonRpcException as error:
        raise CloneLensError(f"The editor did not make the change: {error.message}") from None
    if not result or not result.applied:
        return []
    if mending.left_alone:
        server.say(wording.left_alone(mending.left_alone))
    return [one.uri for one in mending.documents]
