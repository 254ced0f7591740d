"""What the workspace is compared with, and how today's fragments descend from that."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Protocol

import numpy as np

from clonelens.core.fragments import Fragment, FragmentKind, ParsedFile
from clonelens.core.results import Confidence
from clonelens.core.tokens import Mask
from clonelens.engine.engine import Engine
from clonelens.history.lineage import Descent, Displaced, Lineage
from clonelens.history.outlines import Outline, word_tokens_of
from clonelens.history.snapshots import Snapshot, Version, name_hash, snapshot_of, version_of
from clonelens.search.pairs import grouped


class Past(Protocol):
    """An earlier state of the workspace: a commit, a baseline, or what an editor saw first."""

    def differs(self, path: str) -> bool:
        """Whether the file has changed, come or gone since."""

    def snapshot(self, path: str) -> Snapshot | None:
        """None where the file as it is today says all that there is to say."""

    def relatives(self, version: Version, count: int, history: "History") -> Iterable[Fragment]:
        """Today's fragments that may have been its copies: about `count` bodies, closest first."""

    def were_copies(self, one: Version, others: Sequence[Version]) -> list[bool]: ...

    def block_twins(self, paths: Collection[str]) -> Iterable[tuple[Version, Sequence[Version]]]:
        """The blocks that some files had and that were copies, each with its twins of that time."""


class History:
    """Follows code between the `changed` files. Any other file is only compared with its own past."""

    def __init__(self, engine: Engine, past: Past, changed: Collection[str]) -> None:
        self.engine = engine
        self.past = past
        self.changed = sorted(changed)
        self.lineage = self._lineage_between(self.changed)
        self._lineages: dict[str, Lineage | None] = dict.fromkeys(changed, self.lineage)
        self.later_block = cache(self._later_block)
        self._outline = cache(self._outline_of)

    def ancestor(self, fragment: Fragment) -> Version | None:
        """Of a function. A block has none: it is cut anew each time."""
        if fragment.kind is FragmentKind.BLOCK:
            return None
        if lineage := self._lineage_of(fragment.path):
            return lineage.ancestor(fragment)
        return Version(fragment.path, name_hash(fragment.name), fragment=fragment)

    def heir(self, version: Version) -> Fragment | None:
        lineage = self._lineage_of(version.path)
        heir = lineage.heirs.get(version) if lineage else version
        return heir.fragment if heir else None

    @cached_property
    def block_twins(self) -> list[tuple[Version, Sequence[Version]]]:
        """The blocks that the changed files had and that were copies, each with its twins of that time."""
        return list(self.past.block_twins(self.changed))

    def new_tokens(self, fragment: Fragment) -> Mask:
        if lineage := self._changes_to(fragment.path):
            return lineage.new_tokens(fragment)
        return np.zeros(fragment.last - fragment.first, np.bool_)

    def descent(self, fragment: Fragment) -> Descent | None:
        """None in a file that has not changed."""
        return lineage.descent(fragment) if (lineage := self._changes_to(fragment.path)) else None

    def phrases(self, fragment: Fragment) -> str:
        return version_of(fragment, self._outline(fragment.path)).outline

    def displaced(self, fragment: Fragment, twin: Fragment) -> Displaced:
        """What stood in its place and not in its twin's. In a file that has not changed, that is itself."""
        if lineage := self._changes_to(fragment.path):
            return lineage.displaced(fragment, twin)
        return Displaced(self.phrases(fragment), word_tokens_of(fragment))

    def _changes_to(self, path: str) -> Lineage | None:
        return self._lineage_of(path) if self.past.differs(path) else None

    def _outline_of(self, path: str) -> Outline:
        code = snapshot_of(path, self.engine.file(path) or ParsedFile()).code
        assert code
        return code[1]

    def _later_block(self, old: Version) -> Fragment | None:
        """What an earlier block is today, unless a comment has exempted it since."""
        if old.fragment and not self.past.differs(old.path):
            return old.fragment
        lineage = self._lineage_of(old.path)
        found = lineage.later_range(old) if lineage else None
        return block if found and (block := self.engine.block(*found)).accepted is None else None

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
        return Lineage(before, after, self.engine.is_test_file)


class EarlierCode:
    """A past whose code is at hand. `files` has those that have changed, as they were."""

    def __init__(self, engine: Engine, files: Mapping[str, ParsedFile]) -> None:
        self._engine = engine
        self._files = files
        self._snapshots = cache(lambda path: snapshot_of(path, files[path]))
        self._verdicts: dict[tuple[int, int], bool] = {}

    def differs(self, path: str) -> bool:
        return path in self._files

    def snapshot(self, path: str) -> Snapshot | None:
        return self._snapshots(path) if path in self._files else None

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

    def block_twins(self, paths: Collection[str]) -> Iterable[tuple[Version, Sequence[Version]]]:
        def version(block: Fragment) -> Version:
            snapshot = self.snapshot(block.path)
            return (
                version_of(block, snapshot.code[1])
                if snapshot and snapshot.code
                else Version(block.path, 0, fragment=block)
            )

        pairs = self._engine.block_pairs(paths, likely_only=True, instead=self._files)
        return [
            (version(block), [version(one.b) for one in twins]) for block, twins in grouped(pairs, len(pairs))
        ]
