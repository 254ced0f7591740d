"""The reference folders and indexes that the editor's settings name: "this already exists in library X"."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from clonelens.core.errors import CloneLensError
from clonelens.core.fragments import Fragment
from clonelens.core.results import Pair
from clonelens.engine.engine import Engine

if TYPE_CHECKING:
    from clonelens.engine.reference.reference import Reference

Item = TypeVar("Item")


class Libraries:
    """A reference that fails is named once and left out. The workspace's own warnings go on."""

    def __init__(self, engine: Engine, locations: Sequence[str]) -> None:
        base = engine.roots[0] if engine.roots else os.getcwd()
        self.waiting = [os.path.join(base, os.path.expanduser(one)) for one in dict.fromkeys(locations)]
        self._engine = engine
        self.references: list[Reference] = []

    def open_next(self) -> None:
        """A folder is indexed first. If the engine's observer interrupts that, the next call resumes it."""
        try:
            self.references.append(self._engine.open_reference(self.waiting[0]))
        except CloneLensError as error:
            self._engine.observer.notice(str(error))
        del self.waiting[0]

    def close(self) -> None:
        while self.references:
            self.references.pop().close()

    def twins(self, paths: Sequence[str], limit: int) -> list[Pair]:
        return self._gather(lambda one: [pair for _, pairs in one.twins(paths, limit) for pair in pairs])

    def find(self, fragment: Fragment) -> list[Pair]:
        return self._gather(lambda one: one.find(fragment))

    def text(self, fragment: Fragment) -> str:
        """The whole file of a library's fragment."""
        return "".join(self._gather(lambda one: [text] if (text := one.text(fragment)) else [])[:1])

    def _gather(self, ask: Callable[["Reference"], list[Item]]) -> list[Item]:
        found: list[Item] = []
        for reference in list(self.references):
            try:
                found += ask(reference)
            except CloneLensError as error:
                self._engine.observer.notice(str(error))
                self.references.remove(reference)
                reference.close()
        return found
