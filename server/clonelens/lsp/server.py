"""The server's state on the event loop: open documents, their annotations, and what the client can do."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.workspace import PositionCodec

from clonelens import __version__
from clonelens.live.inbox import Inbox, Need
from clonelens.live.messages import Document, Event, Message, Setup, Status, Step, Warnings
from clonelens.live.worker import Worker
from clonelens.lsp.diagnostics import diagnostics_of
from clonelens.lsp.documents import Folders
from clonelens.lsp.options import Options
from clonelens.lsp.progress import ProgressBar
from clonelens.lsp.protocol import STATUS, Protocol
from clonelens.lsp.sites import Sites
from clonelens.lsp.views import Annotations

if TYPE_CHECKING:
    from clonelens.audit.audit import AuditFinding
    from clonelens.live.workspace import Workspace

Result = TypeVar("Result")

_STEP_SECONDS = 0.2
# Cells of prose are asked for too, since they count in a cell's number.
_NOTEBOOKS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook("jupyter-notebook")], save=True
)


class Server(LanguageServer):
    """Takes whole texts, since pygls' incremental sync corrupts those with a form feed."""

    def __init__(self) -> None:
        super().__init__(
            "clonelens", __version__, types.TextDocumentSyncKind.Full, _NOTEBOOKS, protocol_cls=Protocol
        )
        self.inbox = Inbox()
        self.worker: Worker | None = None
        self.options = Options()
        self.sites = self._marked_sites = Sites(Folders(()), PositionCodec())
        self.option_layers: dict[str, object] = {"initial": None, "configured": None, "scanned": None}
        # The cells of notebooks are documents too, but the worker hears only of whole notebooks.
        self.documents: dict[str, Document] = {}
        self.notebooks: dict[str, Document] = {}
        # Of the last audit, by id.
        self.findings: dict[str, AuditFinding] = {}
        # Each audit holds a whole workspace of its own, so they take turns.
        self.audit_turn = asyncio.Lock()
        self.status = Status("indexing")
        self.bars: set[ProgressBar] = set()
        self.watches = True
        self.has_shut_down = False
        self._annotations: dict[str, Annotations] = {}
        self._arrival = asyncio.Event()
        self._indexing_bar: ProgressBar | None = None
        self._step_sent = 0.0
        self._refreshes: set[str] = set()
        self._tasks: set[asyncio.Future[Any]] = set()

    def can(self, capability: str) -> Any:  # noqa: ANN401
        """What the client declared under a dotted name, or None."""
        value: object = self.client_capabilities
        for name in capability.split("."):
            value = getattr(value, name, None)
        return value

    @property
    def pulls(self) -> bool:
        return self.can("text_document.diagnostic") is not None

    @property
    def folder_uris(self) -> tuple[str, ...]:
        return tuple(folder.uri for folder in self.workspace.folders.values())

    def set_up(self) -> None:
        """Tells the worker the folders and options, and starts it the first time."""
        folders, options = Folders(self.folder_uris), self.options
        self.sites = Sites(folders, self.workspace.position_codec)
        self._marked_sites = Sites(folders, self.workspace.position_codec, marked=True)
        setup = Setup(
            folders.paths, options.flags, options.references, self.watches, options.scope == "workspace"
        )
        if self.worker:
            self.inbox.set_up(setup)
            return
        loop = asyncio.get_running_loop()

        def publish(event: Event) -> None:
            assert self.worker
            shown = (
                self.sites.annotations(event, self.worker.workspace) if isinstance(event, Warnings) else event
            )
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._receive, shown)

        self.worker = Worker(self.inbox, setup, publish)
        self.worker.thread.start()
        self._show_status(self.status)

    async def ask(self, need: Need, work: "Callable[[Workspace, Sites], Result]") -> Result:
        return await asyncio.wrap_future(
            self.inbox.ask(need, lambda workspace: work(workspace, self._marked_sites))
        )

    async def annotations(
        self, uri: str, patience: float | None, must_be_complete: bool = False
    ) -> Annotations:
        """Those of the document as it is now. Empty if they take longer than `patience` seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while (document := self.documents.get(uri)) and self.status.state != "failed":
                    found = self._annotations.get(uri)
                    whole = next((one for one in self.notebooks.values() if uri in one.cells), document)
                    latest = self._annotations.get(whole.name)
                    is_current = latest and latest.version == whole.version
                    if found and is_current and found.is_complete >= must_be_complete:
                        return found
                    await self._arrival.wait()
        return Annotations(uri, None)

    def forget(self, uri: str) -> None:
        if self._annotations.pop(uri, None) and not self.pulls:
            self._push(Annotations(uri, None))
        self._wake()

    def show_again(self) -> None:
        """After the options changed."""
        for annotations in self._annotations.values():
            if not self.pulls:
                self._push(annotations)
        self._refresh(diagnostics=True)

    def say(self, text: str, level: types.MessageType = types.MessageType.Info) -> None:
        self.window_show_message(types.ShowMessageParams(level, text))

    def spawn(self, work: Awaitable[object]) -> None:
        """Runs something that waits for the client, which may refuse or never answer."""

        async def quietly() -> None:
            with suppress(JsonRpcException):
                await work

        self._tasks.add(task := asyncio.ensure_future(quietly()))
        task.add_done_callback(self._tasks.discard)

    def shutdown(self) -> None:
        """Unlike pygls' own, does not wait for the thread that reads the client's messages."""
        self.inbox.close()

    def _receive(self, event: Annotations | Status | Step | Message) -> None:
        if self.has_shut_down:
            return
        match event:
            case Annotations(version=None):
                self._push(event)
            case Annotations() if event.uri in self.notebooks:
                self._show_cells(event, self.notebooks[event.uri])
            case Annotations() if event.uri in self.documents:
                self._show_annotations(event)
            case Status():
                self._show_status(event)
            case Step():
                self.show_step(event)
            case Message():
                self.say(f"clonelens: {event.text}", types.MessageType[event.level.capitalize()])

    def _show_cells(self, new: Annotations, notebook: Document) -> None:
        """An edit in one cell may change the warnings in another, which the client would not ask for."""
        if new.version == notebook.version:
            self._annotations[new.uri] = Annotations(new.uri, new.version)
            for cell in filter(None, map(self.documents.get, notebook.cells)):
                self._show_annotations(new.in_cell(cell.name, cell.version), is_cell=True)
            self._wake()

    def _show_annotations(self, new: Annotations, is_cell: bool = False) -> None:
        old = self._annotations.get(new.uri) or Annotations(new.uri, None, is_complete=False)
        if old.is_complete and not new.is_complete and new.version == old.version:
            return  # The workspace is being read again, and warnings should not flicker.
        self._annotations[new.uri] = new
        has_changed = (new.clones, new.drifts) != (old.clones, old.drifts)
        is_settled_news = new.is_complete and (new.version != old.version or not old.is_complete)
        if not self.pulls and (has_changed or is_settled_news):
            self._push(new)
        if has_changed:
            self._refresh(diagnostics=is_cell or new.version == old.version)
        self._wake()

    def _show_status(self, status: Status) -> None:
        self.status = status
        if self._indexing_bar and status.state != "indexing":
            self.bars.discard(self._indexing_bar)
            self._indexing_bar.end()
            self._indexing_bar = None
        if self.options.views:
            self.protocol.notify(STATUS, msgspec.to_builtins(status))
        elif status.state == "indexing" and not self._indexing_bar:
            self._indexing_bar = ProgressBar(self, "Indexing for clones")
            self.bars.add(self._indexing_bar)
        if status.state == "failed":
            for uri in list(self._annotations):
                self.forget(uri)
            self._refresh(diagnostics=True)
            self._wake()

    def show_step(self, step: Step) -> None:
        for bar in self.bars:
            bar.report(step)
        if (
            self.options.views
            and self.status.state == "indexing"
            and time.monotonic() > self._step_sent + _STEP_SECONDS
        ):
            self._step_sent = time.monotonic()
            status = msgspec.structs.replace(
                self.status, message=f"{step.stage}: {step.done:,} of {step.total:,}"
            )
            self.protocol.notify(STATUS, msgspec.to_builtins(status))

    def _push(self, annotations: Annotations) -> None:
        diagnostics = diagnostics_of(annotations, self.options)
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(annotations.uri, diagnostics, annotations.version)
        )

    def _refresh(self, diagnostics: bool) -> None:
        """Asks the client to ask again, once for all that arrives together."""
        if not self._refreshes:
            asyncio.get_running_loop().call_later(0.005, self._send_refreshes)
        if self.can("workspace.code_lens.refresh_support"):
            self._refreshes.add(types.WORKSPACE_CODE_LENS_REFRESH)
        if diagnostics and self.pulls and self.can("workspace.diagnostics.refresh_support"):
            self._refreshes.add(types.WORKSPACE_DIAGNOSTIC_REFRESH)

    def _send_refreshes(self) -> None:
        while self._refreshes and not self.has_shut_down:
            self.protocol.send_request(self._refreshes.pop())

    def _wake(self) -> None:
        self._arrival.set()
        self._arrival.clear()
