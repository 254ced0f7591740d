"""A live workspace for one agent. Every answer reflects the disk as it is when the call arrives."""

import asyncio
import logging
import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from threading import Event as Flag
from typing import TYPE_CHECKING, TypeVar

from clonelens.core.errors import CloneLensError
from clonelens.core.files import is_inside
from clonelens.core.progress import Observer
from clonelens.live.inbox import Inbox, Need
from clonelens.live.messages import Event, Message, Setup, Status
from clonelens.live.survey import Stocktaking
from clonelens.live.worker import Worker

if TYPE_CHECKING:
    from clonelens.live.workspace import Workspace

Result = TypeVar("Result")

_SAVE_SECONDS = 1.0


class Session:
    """Starts to read at once, so that the work overlaps the client's greeting."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._inbox = Inbox()
        self._survey: Stocktaking | None = None
        self._has_failed = False
        self._warnings: list[str] = []
        self._one_at_a_time = asyncio.Lock()
        self._worker = Worker(self._inbox, setup, self._hear)
        self._inbox.ask(Need.EDITS, self._look_around)
        self._inbox.ask(Need.FILES, lambda workspace: workspace.engine.warm_up_search())
        self._worker.thread.start()

    def close(self) -> None:
        """Gives the engine a moment to save its scores."""
        self._inbox.close()
        self._worker.thread.join(_SAVE_SECONDS)

    async def ask(self, need: Need, work: "Callable[[Workspace], Result]") -> Result:
        """On the worker's thread, with the libraries open."""

        def with_libraries(workspace: "Workspace") -> Result:
            while workspace.libraries.waiting:
                workspace.open_library()
            return work(workspace)

        if self._has_failed:
            self._inbox.reload()
        await asyncio.wrap_future(self._inbox.ask(Need.EDITS, self._look_around))
        return await asyncio.wrap_future(self._inbox.ask(need, with_libraries))

    async def apart(self, work: Callable[[Observer], Result]) -> Result:
        """Work that has an engine of its own, such as a check. Cancelling ends it at its next step."""
        observer = _Cancellable()
        try:
            async with self._one_at_a_time:
                return await asyncio.to_thread(work, observer)
        finally:
            observer.is_cancelled.set()

    def warnings(self) -> Sequence[str]:
        """Those that no answer has carried yet."""
        taken, self._warnings = self._warnings, []
        return taken

    def lines(self, location: str) -> tuple[str, int, int | None]:
        """In the workspace or in a library."""
        from clonelens.engine.places import source_lines, split_lines

        self._inside(split_lines(location)[0], self.setup.references)
        return source_lines(location)

    def part(self, path: str) -> str | None:
        """A file or folder of the workspace, if one is given. Libraries are not scanned."""
        if not path:
            return None
        if not os.path.exists(real := self._inside(path)):
            raise CloneLensError(f"no such file or folder: {path}")
        return real

    def _inside(self, path: str, libraries: Sequence[str] = ()) -> str:
        """Links are followed first, and a refusal does not say whether the file exists."""
        real = os.path.realpath(path) if "\0" not in path else ""
        if not real or not any(is_inside(real, one) for one in (*self.setup.roots, *libraries)):
            raise CloneLensError(f"{path} is outside the workspace, which is {', '.join(self.setup.roots)}")
        return real

    def _look_around(self, workspace: "Workspace") -> None:
        """The first look comes before any file is read, so no change falls between the two."""
        if self._survey is None:
            self._survey = Stocktaking(self.setup.roots, workspace.engine.admits_folder)
            return
        self._survey.change_rules(workspace.engine.admits_folder)
        if changed := self._survey.changes():
            self._inbox.look_at(changed)

    def _hear(self, event: Event) -> None:
        if isinstance(event, Status):
            self._has_failed = event.state == "failed"
        elif isinstance(event, Message):
            logging.getLogger(__name__).warning(event.text)
            if event.level == "warning":
                self._warnings.append(event.text)


class _Cancellable(Observer):
    def __init__(self) -> None:
        self.is_cancelled = Flag()

    def progress(self, stage: str, done: int, total: int) -> None:
        if self.is_cancelled.is_set():
            raise CancelledError
