"""The past that drift is measured from while editing: each file as it was when the server first saw it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from clonelens.core.fragments import Fragment, ParsedFile
from clonelens.engine.engine import Engine
from clonelens.history.drift import drifts
from clonelens.history.past import EarlierCode, History
from clonelens.live.messages import Document


class FirstSeen:
    """It outlives an engine, so that new settings forget nothing. Saving a file changes nothing either."""

    def __init__(self) -> None:
        self._files: dict[str, ParsedFile] = {}

    def note(self, engine: Engine, document: Document) -> None:
        """Call it once the document is the engine's buffer."""
        if document.path not in self._files:
            if document.text == document.opened_text:
                parsed = engine.file(document.path)
            else:
                content = document.opened_text.encode(errors="replace")
                [(_, parsed)] = engine.parse_files([(document.path, content)], document.language)
            if parsed:
                self._files[document.path] = parsed

    @contextmanager
    def noting(self, engine: Engine, paths: Iterable[str]) -> Iterator[None]:
        """Keeps the files that change inside the block as they were."""
        before = {path: parsed for path in paths if (parsed := engine.file(path))}
        yield
        for path, parsed in before.items():
            if engine.file(path) != parsed:
                self._files.setdefault(path, parsed)

    def drifts(self, engine: Engine, path: str) -> tuple[tuple[Fragment, tuple[Fragment, ...]], ...]:
        """Each changed fragment of a file, with the twins that it left behind."""
        if self._files.get(path) in (None, engine.file(path)):
            return ()
        earlier = {known: parsed for known, parsed in self._files.items() if parsed != engine.file(known)}
        found = drifts(History(engine, EarlierCode(engine, earlier), [path]), bool, once=False)
        return tuple((drift.fragment, tuple(one.twin for one in drift.behind)) for drift in found)
