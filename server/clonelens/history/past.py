"""What the workspace is compared with, and how today's fragments descend from that."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import Protocol

import numpy as np

from clonelens.core.fragments import Fragment, ParsedFile
from clonelens.core.results import Confidence
from clonelens.core.tokens import Mask
from clonelens.engine.engine import Engine
from clonelens.history.lineage import Lineage
from clonelens.history.snapshots import Snapshot, Version, name_hash, snapshot_of


class Past(Protocol):
    """An earlier state of the workspace: a commit, a baseline, or what an editor saw first."""

    def differs(self, path: str) -> bool:
        """Whether the file has changed, come or gone since."""

    def snapshot(self, path: str) -> Snapshot | None:
        """None where the file as it is today says all that there is to say."""

    def relatives(self, version: Version, count: int, history: "History") -> Iterable[Fragment]:
        """Today's fragments that may have been its copies: about `count` bodies, closest first."""

    def were_copies(self, one: Version, others: Sequence[Version]) -> list[bool]: ...


class History:
    """Follows code between the `changed` files. Any other file is only compared with its own past."""

    def __init__(self, engine: Engine, past: Past, changed: Collection[str]) -> None:
        self.engine = engine
        self.past = past
        self.changed = sorted(changed)
        self.lineage = self._lineage_between(self.changed)
        self._lineages: dict[str, Lineage | None] = dict.fromkeys(changed, self.lineage)

    def ancestor(self, fragment: Fragment) -> Version | None:
        if lineage := self._lineage_of(fragment.path):
            return lineage.ancestor(fragment)
        return Version(fragment.path, name_hash(fragment.name), fragment=fragment)

    def heir(self, version: Version) -> Fragment | None:
        lineage = self._lineage_of(version.path)
        heir = lineage.heirs.get(version) if lineage else version
        return heir.fragment if heir else None

    def new_tokens(self, fragment: Fragment) -> Mask:
        if self.past.differs(fragment.path) and (lineage := self._lineage_of(fragment.path)):
            return lineage.new_tokens(fragment)
        return np.zeros(fragment.last - fragment.first, np.bool_)

    def _lineage_of(self, path: str) -> Lineage | None:
        if path not in self._lineages:
            self._lineages[path] = self._lineage_between([path]) if self.past.snapshot(path) else None
        return self._lineages[path]

    def _lineage_between(self, paths: Sequence[str]) -> Lineage:
        before = [snapshot for path in paths if (snapshot := self.past.snapshot(path))]
        after = []
        for done, path in enumerate(paths):
            if len(paths) > 1:
                self.engine.observer.progress("Following changes", done, len(paths))
            if parsed := self.engine.file(path):
                after.append(snapshot_of(path, parsed))
        return Lineage(before, after)


class EarlierCode:
    """A past whose code is at hand. `read` gives a file as it was, or None if it is unchanged."""

    def __init__(self, engine: Engine, read: Callable[[str], ParsedFile | None]) -> None:
        self._engine = engine
        self._snapshots = cache(lambda path: snapshot_of(path, parsed) if (parsed := read(path)) else None)
        self._verdicts: dict[tuple[int, int], bool] = {}

    def differs(self, path: str) -> bool:
        return self._snapshots(path) is not None

    def snapshot(self, path: str) -> Snapshot | None:
        return self._snapshots(path)

    def relatives(self, version: Version, count: int, history: History) -> Iterable[Fragment]:
        """Near the old code, since a change may have carried a function away from its twins."""
        return self._engine.nearest(version.fragment, count) if version.fragment else ()

    def were_copies(self, one: Version, others: Sequence[Version]) -> list[bool]:
        """By today's scores."""
        pairs = [(one.fragment, other.fragment) for other in others if one.fragment and other.fragment]
        asked = {(a.key, b.key): (a, b) for a, b in pairs if (a.key, b.key) not in self._verdicts}
        for key, pair in zip(asked, self._engine.compare(list(asked.values())), strict=True):
            self._verdicts[key] = pair.confidence is Confidence.LIKELY
        return [a.place != b.place and self._verdicts[a.key, b.key] for a, b in pairs]
