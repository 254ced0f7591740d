"""Connects each message of the protocol to its handler, and serves."""

from collections.abc import Awaitable, Callable
from typing import Any, BinaryIO

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from clonelens.core.errors import CloneLensError
from clonelens.lsp import actions, annotations, commands, lifetime, notebooks, requests, settings
from clonelens.lsp.diagnostics import SOURCE
from clonelens.lsp.server import Server

Handler = Callable[[Server, Any], Awaitable[object]]

_FEATURES: dict[str, Callable[[Server, Any], object]] = {
    types.INITIALIZED: lifetime.initialized,
    types.SHUTDOWN: lifetime.shut_down,
    types.TEXT_DOCUMENT_DID_OPEN: lifetime.opened,
    types.TEXT_DOCUMENT_DID_CHANGE: lifetime.changed,
    types.TEXT_DOCUMENT_DID_CLOSE: lifetime.closed,
    types.TEXT_DOCUMENT_DID_SAVE: lifetime.saved,
    types.NOTEBOOK_DOCUMENT_DID_OPEN: notebooks.opened,
    types.NOTEBOOK_DOCUMENT_DID_CHANGE: notebooks.changed,
    types.NOTEBOOK_DOCUMENT_DID_SAVE: notebooks.saved,
    types.NOTEBOOK_DOCUMENT_DID_CLOSE: notebooks.closed,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES: lifetime.files_changed,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: lifetime.folders_changed,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: settings.configuration_changed,
    types.TEXT_DOCUMENT_DIAGNOSTIC: annotations.diagnostics,
    types.TEXT_DOCUMENT_CODE_LENS: annotations.lenses,
    types.TEXT_DOCUMENT_HOVER: annotations.hover,
    types.TEXT_DOCUMENT_CODE_ACTION: actions.actions,
}
_OPTIONS = {
    types.TEXT_DOCUMENT_DIAGNOSTIC: types.DiagnosticOptions(
        inter_file_dependencies=True, workspace_diagnostics=False, identifier=SOURCE
    ),
    types.TEXT_DOCUMENT_CODE_ACTION: types.CodeActionOptions([types.CodeActionKind.QuickFix]),
}
_REQUESTS: dict[str, Handler] = {
    "clonelens/twins": requests.twins,
    "clonelens/find": requests.find,
    "clonelens/search": requests.search,
    "clonelens/drift": requests.drift,
    "clonelens/applyChange": requests.apply_change,
    "clonelens/audit": requests.audit,
    "clonelens/mend": requests.mend,
    "clonelens/follow": requests.follow,
    "clonelens/followLine": requests.follow_line,
    "clonelens/families": requests.families,
    "clonelens/scan": requests.scan,
    "clonelens/explain": requests.explain,
    "clonelens/report": requests.report,
}


def serve(incoming: BinaryIO, outgoing: BinaryIO) -> int:
    """Returns the exit code that the protocol asks for: 1 unless the client said `shutdown`."""
    server = Server()
    server.feature(types.INITIALIZE)(_initialize)
    for method, handler in _FEATURES.items():
        server.feature(method, _OPTIONS.get(method))(handler)
    for method, request in _REQUESTS.items():
        server.feature(method)(_as_request(request))
    server.start_io(incoming, outgoing)
    lifetime.stop_worker(server)
    return 0 if server.has_shut_down else 1


def _initialize(server: Server, params: types.InitializeParams) -> None:
    lifetime.initialize(server, params)
    if not server.options.views:
        for name, command in commands.HANDLERS.items():
            server.command(name)(_as_command(command))


def _as_request(handler: Handler) -> Handler:
    async def answer(server: Server, params: object) -> object:
        try:
            return msgspec.to_builtins(await handler(server, params))
        except (CloneLensError, OSError) as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None

    return answer


def _as_command(handler: Handler) -> Handler:
    """Commands that take no argument get the progress token in its place."""

    async def execute(server: Server, params: types.ExecuteCommandParams) -> object:
        argument = params.arguments[0] if params.arguments else {"workDoneToken": params.work_done_token}
        return await _as_request(handler)(server, argument)

    return execute
