"""Starting up, following the workspace, and ending with the editor."""

import asyncio
import os
import time
from contextlib import suppress
from functools import cache
from threading import Thread

from lsprotocol import types
from msgspec.structs import replace
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from clonelens.live.messages import Document
from clonelens.lsp.documents import open_document
from clonelens.lsp.server import Server
from clonelens.lsp.settings import apply_options, fetch_options

_EDITOR_CHECK_SECONDS = 2.0
_SAVE_SECONDS = 1.0


def initialize(server: Server, params: types.InitializeParams) -> None:
    apply_options(server, "initial", params.initialization_options)
    if params.workspace_folders is None and (root := server.workspace.root_uri):
        server.workspace.add_folder(types.WorkspaceFolder(root, ""))
    if params.process_id:
        Thread(target=_end_with, args=(params.process_id,), name="editor", daemon=True).start()


def initialized(server: Server, _params: types.InitializedParams) -> None:
    server.watches = not server.can("workspace.did_change_watched_files.dynamic_registration")
    server.set_up()
    if not server.watches:
        server.spawn(_ask_for_file_events(server))
    if server.can("workspace.configuration"):
        server.spawn(fetch_options(server))
    if server.can("workspace.did_change_configuration.dynamic_registration"):
        server.spawn(_register(server, types.WORKSPACE_DID_CHANGE_CONFIGURATION, None))


async def shut_down(server: Server, _params: None) -> None:
    server.has_shut_down = True
    await asyncio.to_thread(stop_worker, server)


def stop_worker(server: Server) -> None:
    """Gives the engine a moment to save its scores."""
    server.inbox.close()
    if server.worker:
        server.worker.thread.join(_SAVE_SECONDS)


def opened(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if document := open_document(item.uri, item.language_id, item.version, item.text):
        server.forget(item.uri)
        _update(server, document)


def changed(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    if (old := server.documents.get(uri)) and params.content_changes:
        new = replace(old, version=params.text_document.version, text=params.content_changes[-1].text)
        _update(server, new, new.is_keystroke_from(old))


def closed(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    if server.documents.pop(params.text_document.uri, None):
        server.inbox.change_document(params.text_document.uri, None)
        server.forget(params.text_document.uri)


def saved(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    document = server.documents.get(params.text_document.uri)
    if document and document.name not in (cell for one in server.notebooks.values() for cell in one.cells):
        _update(server, replace(document, saved_text=None))
    _look_at(server, [params.text_document.uri])


def files_changed(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    _look_at(server, [change.uri for change in params.changes])


def folders_changed(server: Server, _params: types.DidChangeWorkspaceFoldersParams) -> None:
    server.set_up()


def _update(server: Server, document: Document, is_typing: bool = False) -> None:
    document = server.documents[document.name] = document.checked_against_disk()
    server.inbox.change_document(document.name, document, is_typing)


def _look_at(server: Server, uris: list[str]) -> None:
    """Links are resolved in the folder only, since a file that became a link has changed too."""
    resolved = cache(os.path.realpath)
    places = [os.path.split(path) for uri in uris if (path := to_fs_path(uri)) and "\0" not in path]
    server.inbox.look_at([os.path.join(resolved(folder), name) for folder, name in places])


async def _ask_for_file_events(server: Server) -> None:
    """Of every path: no glob can name the scripts that have no extension."""
    watchers = [types.FileSystemWatcher("**/*")]
    try:
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        await _register(server, types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
    except JsonRpcException:
        server.watches = True
        server.set_up()


async def _register(server: Server, method: str, options: object) -> None:
    await server.client_register_capability_async(
        types.RegistrationParams([types.Registration(method, method, options)])
    )


def _end_with(process_id: int) -> None:
    """For an editor that dies while another process keeps our input open. The parsers end with us."""
    import psutil

    try:
        editor = psutil.Process(process_id)
    except (psutil.Error, ValueError):
        return  # It runs in another container, or on another machine.
    with suppress(psutil.NoSuchProcess):
        while editor.is_running() and editor.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_EDITOR_CHECK_SECONDS)
    os._exit(1)
