"""The notes that other threads leave for the worker, and when each is due."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from enum import IntEnum
from threading import Condition
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct, field

from clonelens.live.messages import Document, Setup

if TYPE_CHECKING:  # Importing it takes NumPy, which the first replies must not wait for.
    from clonelens.live.workspace import Workspace

Result = TypeVar("Result")

_TYPING_SECONDS = 0.15
_DISK_QUIET_SECONDS = 0.1
_DISK_PATIENCE_SECONDS = 2.0


class Need(IntEnum):
    """What must be done before a job can run."""

    NOTHING = 0
    EDITS = 1
    FILES = 2
    SCORES = 3


class Job(Struct, frozen=True):
    need: Need
    work: "Callable[[Workspace], Any]"
    future: Future[Any]


class News(Struct):
    """What happened since the worker last looked. Later changes to a document replace earlier ones."""

    setup: Setup | None = None
    documents: dict[str, Document | None] = field(default_factory=dict)
    paths: set[str] = field(default_factory=set)
    must_reload: bool = False
    is_last: bool = False


class Inbox:
    def __init__(self) -> None:
        self._condition = Condition()
        self._news = News()
        self._jobs: list[Job] = []
        self._documents_due = self._paths_due = self._paths_deadline = 0.0

    def set_up(self, setup: Setup) -> None:
        with self._condition:
            self._news.setup = setup
            self._condition.notify()

    def change_document(self, name: str, document: Document | None, is_typing: bool = False) -> None:
        """Keystrokes wait for a pause. A paste or an undo does not."""
        with self._condition:
            self._news.documents[name] = document
            self._documents_due = time.monotonic() + _TYPING_SECONDS * is_typing
            self._condition.notify()

    def look_at(self, paths: list[str]) -> None:
        """Waits for the disk to fall quiet, so that a switch of branches is one batch."""
        now = time.monotonic()
        with self._condition:
            if not self._news.paths:
                self._paths_deadline = now + _DISK_PATIENCE_SECONDS
                self._condition.notify()
            self._news.paths.update(paths)
            self._paths_due = min(now + _DISK_QUIET_SECONDS, self._paths_deadline)

    def reload(self) -> None:
        with self._condition:
            self._news.must_reload = True
            self._condition.notify()

    def ask(self, need: Need, work: "Callable[[Workspace], Result]") -> Future[Result]:
        """The answer reflects every change noted so far. Cancelling it ends the work done for it."""
        future: Future[Result] = Future()
        with self._condition:
            self._jobs.append(Job(need, work, future))
            self._documents_due = self._paths_due = 0.0
            self._condition.notify()
        return future

    def close(self) -> None:
        with self._condition:
            self._news.is_last = True
            self._condition.notify()

    # For the worker's own thread.

    @property
    def is_closed(self) -> bool:
        return self._news.is_last

    @property
    def has_news(self) -> bool:
        with self._condition:
            return self._due() <= time.monotonic()

    @property
    def is_awaited(self) -> bool:
        return self.has_news or self.most_needed() is not Need.NOTHING

    def most_needed(self) -> Need:
        with self._condition:
            return max((job.need for job in self._jobs if not job.future.done()), default=Need.NOTHING)

    def take_jobs(self, met: Need) -> list[Job]:
        with self._condition:
            if self.has_news:
                met = Need.NOTHING
            taken = [job for job in self._jobs if job.need <= met]
            self._jobs = [job for job in self._jobs if job.need > met and not job.future.done()]
        return [job for job in taken if job.future.set_running_or_notify_cancel()]

    def take_news(self, patience: float) -> News:
        """Whatever is due, waiting until something is, or for `patience` seconds."""
        limit = time.monotonic() + patience
        with self._condition:
            while not self._jobs and (wait := min(limit, self._due()) - time.monotonic()) > 0:
                self._condition.wait(wait)
            news = self._news
            self._news, now = News(), time.monotonic()
            if self._documents_due > now:
                self._news.documents, news.documents = news.documents, {}
            if self._paths_due > now:
                self._news.paths, news.paths = news.paths, set()
            return news

    def _due(self) -> float:
        news = self._news
        if news.setup or news.must_reload or news.is_last:
            return 0.0
        return min(
            self._documents_due if news.documents else math.inf, self._paths_due if news.paths else math.inf
        )
