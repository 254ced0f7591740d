"""The thread that owns the engine: takes the news, then does one short piece of work, and again."""

import gc
import logging
import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING

from clonelens.core.errors import CloneLensError
from clonelens.core.progress import Observer
from clonelens.live.changes import UnwatchedRules, is_rule_file, worth_a_look
from clonelens.live.inbox import Inbox, Need, News
from clonelens.live.messages import Document, Event, Message, Setup, Status, Step

if TYPE_CHECKING:
    from clonelens.live.closed_files import ClosedFiles
    from clonelens.live.models import Models
    from clonelens.live.past import EditorPast
    from clonelens.live.trail import Trail
    from clonelens.live.watching import Watcher
    from clonelens.live.workspace import Workspace

_CLOSED_FILES_AFTER_SECONDS = 0.5
_SAVE_AFTER_SECONDS = 3.0
_LOOK_AROUND_SECONDS = 1.0


class Worker(Observer):
    """Imports numpy and the engine on its own thread, so that the first replies wait for neither."""

    def __init__(self, inbox: Inbox, setup: Setup, publish: Callable[[Event], None]) -> None:
        self.thread = Thread(target=self._run, name="engine", daemon=True)
        self._inbox = inbox
        self._setup = setup
        self._publish = publish
        self._documents: dict[str, Document] = {}
        self._past: EditorPast | None = None
        self._trail: Trail | None = None
        self._workspace: Workspace | None = None
        self._models: Models | None = None
        self._watcher: Watcher | None = None
        self._closed: ClosedFiles | None = None
        self._rules = UnwatchedRules(())
        self._status = Status("indexing")
        self._failure = ""
        self._said: set[str] = set()
        self._last_news = self._last_look = 0.0
        self._saved: int | None = None
        self._loads = 0
        self._gives_way = False

    @property
    def workspace(self) -> "Workspace | None":
        """Only for `publish`, which runs on this thread."""
        return self._workspace

    def progress(self, stage: str, done: int, total: int) -> None:
        if self._inbox.is_closed or (self._gives_way and self._inbox.is_awaited):
            raise _Interrupted
        if self._status.state == "indexing" and stage != "Reading":
            self._publish(Step(stage, done, total))

    def notice(self, message: str) -> None:
        """Said once, however often it recurs."""
        if message not in self._said:
            self._said.add(message)
            self._publish(Message(message, "warning"))

    def _run(self) -> None:
        patience = 0.0
        while not (news := self._inbox.take_news(min(patience, _LOOK_AROUND_SECONDS))).is_last:
            try:
                loads = self._loads
                self._receive(news)
                # Loading takes a while, and the documents opened meanwhile should go first.
                patience = self._advance() if loads == self._loads else 0.0
            except _Interrupted:
                patience = 0.0
            except Exception as error:
                self._fail(error)
                patience = 0.0
        self._close_engine()

    def _receive(self, news: News) -> None:
        for name, document in news.documents.items():
            if document:
                self._documents[name] = document
            else:
                self._documents.pop(name, None)
        must_reload = news.must_reload or not self._loads
        if news.setup:
            must_reload |= news.setup.engine_inputs != self._setup.engine_inputs
            self._setup = news.setup
            if self._closed:
                self._closed.reset()
        paths = self._worth_a_look(news.paths)
        has_news, now = must_reload or news.documents or paths, time.monotonic()
        if has_news:
            self._last_news = now
        if has_news or now >= self._last_look + _LOOK_AROUND_SECONDS:
            self._last_look = now
            must_reload |= self._rules.have_changed()
            if self._workspace and not has_news:
                self._workspace.look_around()
        if must_reload or any(map(is_rule_file, paths)):
            self._load()
        elif (workspace := self._workspace) and (news.documents or paths):
            if self._closed:
                self._closed.withdraw([document.path for document in news.documents.values() if document])
            workspace.update_documents(news.documents)
            workspace.look_at(paths)
            if workspace.backlog.is_discovered and any(map(os.path.isdir, paths)):
                self._watch(workspace, moved=paths)

    def _worth_a_look(self, paths: set[str]) -> list[str]:
        if not self._workspace:
            return worth_a_look(paths, bool)
        engine = self._workspace.engine
        return worth_a_look(paths, engine.admits_folder) + engine.affected_by(paths)

    def _advance(self) -> float:
        """Returns how long there will be nothing more to do, unless news comes."""
        if not (workspace := self._workspace):
            self._run_jobs(Need.SCORES)
            return math.inf
        if workspace.answer_edits():
            return 0.0
        self._run_jobs(Need.EDITS)
        if not workspace.backlog.is_discovered:
            workspace.backlog.discover(workspace.open_paths)
            self._watch(workspace)
            return 0.0
        if workspace.step():
            return 0.0
        if workspace.libraries.waiting and self._inbox.most_needed() is Need.NOTHING:
            return self._open_library(workspace)
        self._failure = ""
        self._announce(Status("ready", "", self._notice(), self._loads * 10**9 + workspace.revision))
        self._run_jobs(Need.FILES)
        if self._inbox.most_needed() is Need.SCORES:
            if step := workspace.backlog.score_some():
                self._publish(step)
            else:
                self._run_jobs(Need.SCORES)
            return 0.0
        if workspace.libraries.waiting:
            return 0.0
        return self._use_quiet(workspace)

    def _open_library(self, workspace: "Workspace") -> float:
        """Indexing a large folder takes minutes, so it gives way to every edit and resumes later."""
        self._gives_way = True
        try:
            workspace.open_library()
        finally:
            self._gives_way = False
        return 0.0

    def _use_quiet(self, workspace: "Workspace") -> float:
        quiet = time.monotonic() - self._last_news
        if self._closed and self._setup.covers_closed_files:
            if quiet < _CLOSED_FILES_AFTER_SECONDS:
                return _CLOSED_FILES_AFTER_SECONDS - quiet
            if self._closed.step(workspace):
                return 0.0
        if quiet < _SAVE_AFTER_SECONDS:
            return _SAVE_AFTER_SECONDS - quiet
        if self._saved != self._status.revision:
            self._saved = self._status.revision
            workspace.engine.save()
            workspace.trail.prune(workspace.engine)
        return math.inf

    def _load(self) -> None:
        self._loads += 1
        self._close_engine()
        if self._loads > 1:
            gc.collect()  # An engine holds cycles, and the collector is set to run seldom.
        self._announce(Status("indexing", revision=self._status.revision))
        self._rules = UnwatchedRules(self._setup.roots)

        from clonelens.live.closed_files import ClosedFiles
        from clonelens.live.models import Models
        from clonelens.live.past import EditorPast
        from clonelens.live.trail import Trail
        from clonelens.live.workspace import Workspace

        self._models = self._models or Models(self, self._publish)
        self._closed = self._closed or ClosedFiles(self._publish)
        self._past = self._past or EditorPast()
        self._trail = self._trail or Trail()
        self._workspace = Workspace(self._setup, self._models, self._past, self._trail, self._publish)
        self._workspace.update_documents(self._documents)

    def _watch(self, workspace: "Workspace | None", moved: list[str] | None = None) -> None:
        if not self._setup.watches:
            return
        from clonelens.live.watching import Watcher

        self._watcher = self._watcher or Watcher(self._inbox.look_at, self.notice)
        omissions = workspace.engine.left_out() if workspace else ()
        omitted = {one.path for one in omissions if not one.line and os.path.isdir(one.path)}
        added = self._watcher.cover(self._setup.roots, omitted, moved or ())
        if workspace and added:  # Files may have come between the walk and the watch.
            workspace.look_at([one for one in added if os.path.dirname(one) not in added])

    def _run_jobs(self, met: Need) -> None:
        for job in self._inbox.take_jobs(met):
            try:
                if not self._workspace:
                    raise CloneLensError(self._failure or "the workspace is not loaded yet")
                job.future.set_result(job.work(self._workspace))
            except Exception as error:
                job.future.set_exception(error)
            self._saved = None

    def _notice(self) -> str:
        return self._models.notice if self._models else ""

    def _announce(self, status: Status) -> None:
        if status != self._status:
            self._status = status
            self._publish(status)

    def _fail(self, error: Exception) -> None:
        """Drops the engine until the settings change or a scan is asked for, and says why, once."""
        if isinstance(error, CloneLensError):
            cause = str(error)
        elif isinstance(error, ImportError):
            cause = f"{error}; reinstall clonelens with its dependencies"
        else:
            logging.getLogger(__name__).error("The analysis failed", exc_info=error)
            cause = f"{type(error).__name__}: {error}; scan the workspace to try again"
        if cause != self._failure:
            self._publish(Message(cause, "error"))
        self._failure = cause
        with suppress(Exception):
            self._close_engine()
            self._watch(None)
        self._announce(Status("failed", cause, revision=self._status.revision + 1))

    def _close_engine(self) -> None:
        workspace, self._workspace = self._workspace, None
        if self._closed:
            self._closed.reset()
        if workspace:
            workspace.close()


class _Interrupted(Exception):
    """Abandons the work in hand, for something more urgent or because the server is ending."""
