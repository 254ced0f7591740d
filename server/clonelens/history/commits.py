"""The past according to git's commits. Only the files that differ from it are read and parsed."""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from clonelens.core.fragments import ParsedFile
from clonelens.core.results import Omission
from clonelens.engine.engine import Engine
from clonelens.history import git
from clonelens.history.merging import LOOSE_CODE, carrier, departures, merged, without
from clonelens.history.past import EarlierCode, History
from clonelens.history.present import Present
from clonelens.history.snapshots import Snapshot, Version, snapshot_of
from clonelens.syntax.file_kinds import may_be_source
from clonelens.workspace.checkout import checkout_of


class Commits:
    """Several are taken as their merge would be. None at all is the past before the first commit."""

    def __init__(self, present: Present, commits: Sequence[str]) -> None:
        self._present, self._checkout = present, present.root
        self._sides = [git.files_of(self._checkout, commit) for commit in commits] or [{}]
        fork = git.fork_of(self._checkout, commits) if len(commits) > 1 else None
        self._fork = git.files_of(self._checkout, fork) if fork else {}
        self._commits = [*commits, *filter(None, [fork])]

    def history(self) -> History:
        engine = self._present.engine
        usable = (path for path in engine.paths if (parsed := engine.file(path)) and not parsed.skipped)
        # A file that equals one side's may have lost what the other added.
        paths = [path for path in usable if len(self._versions(path)) > 1 or self._differs(path)]
        paths += self._deleted() if paths else []
        wanted = {(path, one) for path in paths for one in self._needed(path) if one}
        snapshots = self._read(wanted)
        before = {path: self._snapshot(path, snapshots) for path in paths}
        sides = {
            path: [snapshots.get((path, one)) or before[path] for one in self._versions(path)]
            for path in paths
        }
        return History(engine, _Merged(engine, before, sides), paths)

    def unread(self) -> list[Omission]:
        """The changed source files that are not compared."""
        return [one for one in self._present.unread_files() if self._differs(one.path)]

    def has(self, path: str) -> bool:
        return any(self._versions(path))

    def _versions(self, path: str) -> list[str | None]:
        """What the sides made of a file: its object ids, and None for its absence."""
        versions = list(dict.fromkeys(side.get(path) for side in self._sides))
        return [one for one in versions if one != self._fork.get(path)] or versions

    def _needed(self, path: str) -> list[str | None]:
        versions = self._versions(path)
        return [*versions, self._fork.get(path)] if len(versions) > 1 else versions

    def _differs(self, path: str) -> bool:
        """A nested repository is no part of this one's change."""
        if not any(versions := self._versions(path)):
            return checkout_of(os.path.dirname(path)) == self._checkout
        return not any(self._present.holds(path, one) for one in versions)

    def _deleted(self) -> list[str]:
        """The files whose code may have moved. Code that was left out then lends its place to none."""
        present, files = self._present, {path: one for side in self._sides for path, one in side.items()}
        gone = {
            path
            for path in files.keys() - present.engine.paths
            if may_be_source(path) and present.is_gone(path) and any(self._versions(path))
        }
        lacking = git.missing_objects(self._checkout, self._commits) if gone else set()
        return sorted(gone - present.passed_over_in(files, gone, lacking).keys())

    def _read(self, wanted: Collection[tuple[str, str]]) -> dict[tuple[str, str | None], Snapshot]:
        """By path and object id. A version that is in no language has none."""
        engine, left = self._present.engine, sorted(wanted)
        snapshots: dict[tuple[str, str | None], Snapshot] = {}
        while batch := dict(left):  # The parser answers by path, so it gets one version of each at a time.
            contents = zip(batch, git.blobs(self._checkout, list(batch.values())), strict=True)
            for path, parsed in engine.parse_files(contents):
                snapshots[path, batch[path]] = snapshot_of(path, parsed)
                engine.observer.progress("Reading the base", len(snapshots), len(wanted))
            left = [(path, object_id) for path, object_id in left if batch[path] != object_id]
        return snapshots

    def _snapshot(self, path: str, snapshots: dict[tuple[str, str | None], Snapshot]) -> Snapshot:
        sides = [snapshots.get((path, one)) for one in self._versions(path)]
        if len(sides) == 1:
            return sides[0] or snapshot_of(path, ParsedFile())
        fork = snapshots.get((path, self._fork.get(path)), Snapshot(path))
        departed = {identity for side in sides for identity in departures(fork, side).values()}
        departed |= {LOOSE_CODE} if None in sides else set()
        today = snapshot_of(path, parsed) if (parsed := self._present.engine.file(path)) else None
        return merged([without(side, departed) for side in sides if side], today)


class _Merged(EarlierCode):
    """Earlier code as one snapshot of each file, and as the versions that the `sides` of a merge have."""

    def __init__(
        self, engine: Engine, snapshots: dict[str, Snapshot], sides: dict[str, list[Snapshot]]
    ) -> None:
        super().__init__(engine, _files(snapshots))
        self._snapshots, self._sides = cache(snapshots.__getitem__), sides

    def block_twins(self, paths: Collection[str]) -> Iterator[tuple[Version, Sequence[Version]]]:
        """Blocks are cut from code, which a merged snapshot lacks. So each side is asked in turn."""
        for turn in range(max(map(len, self._sides.values()), default=0)):
            yield from self._of_side(
                {path: all_[turn % len(all_)] for path, all_ in self._sides.items()}, paths
            )

    def _of_side(
        self, side: dict[str, Snapshot], paths: Collection[str]
    ) -> Iterator[tuple[Version, Sequence[Version]]]:
        carriers = cache(lambda path: carrier(side[path], self._snapshots(path)))

        def placed(block: Version) -> Version | None:
            return carriers(block.path)(block) if block.path in side else block

        for block, twins in EarlierCode(self._engine, _files(side)).block_twins(paths):
            if (own := placed(block)) and (others := list(filter(None, map(placed, twins)))):
                yield own, others


def _files(snapshots: dict[str, Snapshot]) -> dict[str, ParsedFile]:
    return {path: one.code[0] if one.code else ParsedFile() for path, one in snapshots.items()}
