"""The past that drift is measured from while editing: the last commit, or without one what was seen first."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

from clonelens.core.fragments import ParsedFile
from clonelens.engine.engine import Engine
from clonelens.history.drift import Drift, drifts
from clonelens.history.past import EarlierCode, History
from clonelens.live.last_commit import LastCommit
from clonelens.live.messages import Document
from clonelens.workspace.checkout import checkout_of

# Code is followed between so many deleted and new files, since that is done again at each edit.
_MOST_MOVED_FILES = 50


class EditorPast:
    """It outlives an engine, so that new settings forget nothing. Saving a file changes nothing either."""

    def __init__(self) -> None:
        self._first_seen: dict[str, ParsedFile] = {}
        self._commits: dict[str, LastCommit] = {}
        self._checkout_of = cache(checkout_of)
        self._unversioned: set[str] = set()

    def note(self, engine: Engine, document: Document) -> None:
        """Call it once the document is the engine's buffer."""
        if document.path not in self._first_seen:
            if document.text == document.opened_text:
                parsed = engine.file(document.path)
            else:
                content = document.opened_text.encode(errors="replace")
                [(_, parsed)] = engine.parse_files([(document.path, content)], document.language)
            if parsed:
                self._first_seen[document.path] = parsed

    @contextmanager
    def noting(self, engine: Engine, paths: Iterable[str]) -> Iterator[None]:
        """Keeps the files that change inside the block as they were."""
        before = {path: parsed for path in paths if (parsed := engine.file(path))}
        yield
        for path, parsed in before.items():
            if engine.file(path) != parsed and not self._commit_of(path):
                self._first_seen.setdefault(path, parsed)

    def catch_up(self) -> bool:
        """Tells whether any checkout has another last commit by now."""
        moved = [top for top, commit in self._commits.items() if commit.has_moved()]
        for top in moved:
            del self._commits[top]
        if begun := set(filter(checkout_of, self._unversioned)):
            self._unversioned -= begun
            self._checkout_of.cache_clear()
        return bool(moved or begun)

    def drifts(self, engine: Engine, path: str) -> list[Drift]:
        """Each changed fragment of a file, with the twins that it left behind."""
        if os.path.isabs(path) and not self._checkout_of(folder := os.path.dirname(path)):
            self._unversioned.add(folder)
        if not self._earlier(engine, [path]):
            return []
        earlier, changed = self._earlier(engine, engine.paths), {path}
        new = [one for one, old in earlier.items() if not old.file.text]
        commit = self._commit_of(path)
        if new and commit and (deleted := commit.deleted(engine, _MOST_MOVED_FILES - len(new))):
            earlier |= deleted
            changed.update(new, deleted)
        history = History(engine, EarlierCode(engine, earlier), changed)
        return drifts(history, lambda judged: judged == path, once=False)

    def _earlier(self, engine: Engine, paths: Iterable[str]) -> dict[str, ParsedFile]:
        """Those of some files that have changed, as they were."""
        by_commit: dict[LastCommit | None, list[str]] = {}
        for path in paths:
            by_commit.setdefault(self._commit_of(path), []).append(path)
        seen = self._first_seen.keys() & by_commit.pop(None, ())
        earlier = {path: old for path in seen if (old := self._first_seen[path]) != engine.file(path)}
        for commit, held in by_commit.items():
            earlier |= commit.earlier(engine, held) if commit else {}
        return earlier

    def _commit_of(self, path: str) -> LastCommit | None:
        if not os.path.isabs(path) or not (top := self._checkout_of(os.path.dirname(path))):
            return None
        if top not in self._commits:
            self._commits[top] = LastCommit(top)
        return self._commits[top] if self._commits[top].exists else None
