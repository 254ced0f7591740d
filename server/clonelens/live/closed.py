"""Keeps the findings of closed files current, when the editor asks for the whole workspace."""

from collections.abc import Callable, Collection

from clonelens.live.analysis import Analysis
from clonelens.live.indexing import Pace
from clonelens.lsp.findings import Event, Findings


class ClosedFiles:
    def __init__(self, publish: Callable[[Event], None]) -> None:
        self._publish = publish
        self._shown: dict[str, Findings] = {}
        self._waiting: list[str] = []
        self._swept: tuple[int, list[str]] | None = None
        self._pace = Pace()

    def step(self, analysis: Analysis) -> bool:
        """Goes on with a pass over the files, or starts one if they changed. False when all is current."""
        entries, open_paths = analysis.engine.catalog.entries, analysis.open_paths
        if not self._waiting and self._swept != (analysis.revision, open_paths):
            self._swept = (analysis.revision, open_paths)
            self.withdraw(self._shown.keys() - entries.keys())
            self._waiting = [path for path, entry in entries.items() if entry.compared or path in self._shown]
        if not self._waiting:
            return False
        batch = self._waiting[-self._pace.size :]
        with self._pace.timed(len(batch)):
            found = analysis.closed_findings([path for path in batch if path not in open_paths])
        del self._waiting[-len(batch) :]
        self.withdraw([path for path, findings in found.items() if not findings.clones])
        for path, findings in found.items():
            if findings.clones and findings != self._shown.get(path):
                self._shown[path] = findings
                self._publish(findings)
        return True

    def withdraw(self, paths: Collection[str]) -> None:
        for path in paths:
            if findings := self._shown.pop(path, None):
                self._publish(Findings(findings.uri, None))

    def reset(self) -> None:
        self.withdraw(list(self._shown))
        self._waiting, self._swept = [], None
