"""Keeps the warnings of closed files current, when the editor asks for the whole workspace."""

from collections.abc import Callable, Collection

from clonelens.live.backlog import Pace
from clonelens.live.messages import Event, Warnings
from clonelens.live.workspace import Workspace


class ClosedFiles:
    def __init__(self, publish: Callable[[Event], None]) -> None:
        self._publish = publish
        self._shown: dict[str, Warnings] = {}
        self._waiting: list[str] = []
        self._swept: tuple[int, list[str]] | None = None
        self._pace = Pace()

    def step(self, workspace: Workspace) -> bool:
        """Goes on with a pass over the files, or starts one if they changed. False when all is current."""
        engine, open_paths = workspace.engine, workspace.open_paths
        if not self._waiting and self._swept != (workspace.revision, open_paths):
            self._swept = (workspace.revision, open_paths)
            self.withdraw(self._shown.keys() - engine.paths)
            self._waiting = list(engine.paths)
        if not self._waiting:
            return False
        batch = self._waiting[-self._pace.size :]
        with self._pace.timed(len(batch)):
            found = workspace.closed_warnings([path for path in batch if path not in open_paths])
        del self._waiting[-len(batch) :]
        self.withdraw([path for path, warnings in found.items() if not warnings.clones])
        for path, warnings in found.items():
            if warnings.clones and warnings != self._shown.get(path):
                self._shown[path] = warnings
                self._publish(warnings)
        return True

    def withdraw(self, paths: Collection[str]) -> None:
        for path in paths:
            if warnings := self._shown.pop(path, None):
                self._publish(Warnings(warnings.path))

    def reset(self) -> None:
        self.withdraw(list(self._shown))
        self._waiting, self._swept = [], None
