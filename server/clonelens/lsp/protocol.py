"""What we change in pygls."""

from concurrent.futures import Future
from typing import Any

import attrs
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams, JsonRpcInvalidRequest
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.protocol.json_rpc import MsgId, RPCMessage, RPCRequest

CUSTOM_PREFIX = "clonelens/"
STATUS = "clonelens/status"


@attrs.define
class _CustomMessage:
    """Keeps parameters as plain JSON. pygls would make a class for each object in them."""

    method: str
    jsonrpc: str
    params: Any = None


@attrs.define
class _CustomRequest:
    id: int | str
    method: str
    jsonrpc: str
    params: Any = None


class Protocol(LanguageServerProtocol):
    """pygls never frees the futures of the notifications that it passes on, so edits bypass that."""

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_OPEN](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CLOSE](params)

    @lsp_method(types.NOTEBOOK_DOCUMENT_DID_OPEN)
    def lsp_notebook_document__did_open(self, params: types.DidOpenNotebookDocumentParams) -> None:
        self.fm.features[types.NOTEBOOK_DOCUMENT_DID_OPEN](params)

    @lsp_method(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    def lsp_notebook_document__did_change(self, params: types.DidChangeNotebookDocumentParams) -> None:
        self.fm.features[types.NOTEBOOK_DOCUMENT_DID_CHANGE](params)

    @lsp_method(types.NOTEBOOK_DOCUMENT_DID_CLOSE)
    def lsp_notebook_document__did_close(self, params: types.DidCloseNotebookDocumentParams) -> None:
        self.fm.features[types.NOTEBOOK_DOCUMENT_DID_CLOSE](params)

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> object:  # type: ignore[override]
        """Unlike pygls' own, passes on the progress token, and a cancellation."""
        if params.command not in self.fm.commands:
            raise JsonRpcInvalidParams(f"unknown command {params.command}")
        return await self.fm.commands[params.command](params)

    def handle_message(self, message: RPCMessage) -> None:
        """pygls leaves a request that comes after `shutdown` without an answer."""
        if self._shutdown and isinstance(message, RPCRequest):
            refusal = JsonRpcInvalidRequest("the server has shut down")
            self._send_response(message.id, error=refusal.to_response_error())
        else:
            super().handle_message(message)

    def _send_handler_result(self, future: Future[Any], *, msg_id: MsgId) -> None:
        """pygls logs a traceback for each refusal, which is no fault."""
        if not future.cancelled() and isinstance(refusal := future.exception(), JsonRpcException):
            self._request_futures.pop(msg_id, None)
            self._send_response(msg_id, error=refusal.to_response_error())
        else:
            super()._send_handler_result(future, msg_id=msg_id)

    def _handle_cancel_notification(self, msg_id: MsgId) -> None:
        """It is no news either that a cancellation has crossed the answer."""
        if msg_id in self._request_futures:
            super()._handle_cancel_notification(msg_id)

    def get_message_type(self, method: str) -> type[Any] | None:
        if method.startswith(CUSTOM_PREFIX):
            return _CustomMessage if method == STATUS else _CustomRequest
        return super().get_message_type(method)
