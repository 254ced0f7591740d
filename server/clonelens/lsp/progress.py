"""A progress bar in the client."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from clonelens.live.messages import Step

_REPORT_SECONDS = 0.1
_TOKENS = count()


class ProgressBar:
    """Uses the client's `token`, or asks for one. Nothing waits for the client to agree."""

    def __init__(
        self,
        server: LanguageServer,
        title: str,
        token: types.ProgressToken | None = None,
        on_cancel: Callable[[], object] | None = None,
    ) -> None:
        self._progress = server.work_done_progress
        self._begin = types.WorkDoneProgressBegin(title=title, percentage=0, cancellable=bool(on_cancel))
        self._on_cancel = on_cancel
        self._token: types.ProgressToken | None = None
        self._has_ended = False
        self._reported = 0.0
        window = server.client_capabilities.window
        if token is not None:
            self._show(token)
        elif window and window.work_done_progress:
            self._creation = asyncio.ensure_future(self._create(f"clonelens-{next(_TOKENS)}"))

    def report(self, step: Step) -> None:
        if self._token is not None and time.monotonic() > self._reported + _REPORT_SECONDS:
            self._reported = time.monotonic()
            report = types.WorkDoneProgressReport(
                message=f"{step.stage}: {step.done:,} of {step.total:,}",
                percentage=100 * step.done // max(step.total, 1),
            )
            self._progress.report(self._token, report)

    def end(self) -> None:
        self._has_ended = True
        if self._token is not None:
            self._progress.end(self._token, types.WorkDoneProgressEnd())
            self._token = None

    async def _create(self, token: str) -> None:
        with suppress(JsonRpcException):
            await self._progress.create_async(token)
            self._show(token)
            if self._has_ended:
                self.end()

    def _show(self, token: types.ProgressToken) -> None:
        self._token = token
        self._progress.begin(token, self._begin)
        if on_cancel := self._on_cancel:
            self._progress.tokens[token].add_done_callback(lambda _: on_cancel())
