"""The past according to a baseline."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property

from msgspec.structs import replace
from rapidfuzz.distance import Indel
from rapidfuzz.process import extract

from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment
from clonelens.gate.baseline.claims import Surplus, surplus_in
from clonelens.gate.baseline.departures import Departed
from clonelens.gate.baseline.origin import Origin
from clonelens.gate.baseline.records import (
    BlockRecord,
    CopyRecord,
    Departures,
    FileRecord,
    Record,
    Version1Record,
    Version1Remains,
    digest_of,
    label_of,
    numbered,
    read_block,
    read_form,
    read_outline,
)
from clonelens.gate.baseline.version_1 import Version1
from clonelens.history.merging import carrier, merged, without
from clonelens.history.past import EarlierCode, History
from clonelens.history.present import Present
from clonelens.history.snapshots import Snapshot, Version, name_hash, snapshot_of


class Baseline:
    """A file has one FileRecord, or several after a merge or a partial update. Each is a version of it.

    Its `origin` may have the code that was recorded, whose words follow rewordings that outlines cannot.
    """

    def __init__(self, present: Present, records: Sequence[Record], origin: Origin | None = None) -> None:
        self.present, self.records, self._engine, self._origin = present, records, present.engine, origin
        self._scores = EarlierCode(self._engine, {})
        self.departed = Departed(one for one in records if isinstance(one, Departures))
        self.files: dict[str, list[FileRecord]] = {}
        self._copies: dict[str, list[CopyRecord]] = {}
        self.block_records: dict[str, list[BlockRecord]] = {}
        for record in records:
            if isinstance(record, BlockRecord):
                self.block_records.setdefault(self.absolute(record.path), []).append(record)
            elif isinstance(record, FileRecord):
                self.files.setdefault(self.absolute(record.path), []).append(record)
            elif isinstance(record, CopyRecord):
                self._copies.setdefault(self.absolute(record.path), []).append(record)
        self._is_outdated = cache(self._is_outdated_now)
        self.merged, self.blocks, self.today = cache(self._merged), cache(self._blocks), cache(self._today)
        self.snapshot = cache(self._snapshot)
        self.has_version_1 = Version1Remains() in records
        older = [(self.absolute(one.path), one) for one in records if isinstance(one, Version1Record)]
        open_ = filter(self._is_outdated, self._engine.paths) if older or self.has_version_1 else ()
        self.version_1 = Version1(
            self._engine, [one for one in older if self._is_outdated(one[0])], set(open_), self._unchanged
        )
        copies = self._in_families = [
            (self.absolute(one.path), one) for one in records if isinstance(one, CopyRecord | BlockRecord)
        ]
        self._labels = _joined_labels([one for _, one in copies])
        self._homes: defaultdict[str, set[str]] = defaultdict(set)
        for path, family in (*((path, one.family) for path, one in copies), *self.version_1.families()):
            self._homes[self.label(family)].add(path)

    def absolute(self, relative: str) -> str:
        return self.present.root.rstrip(os.sep) + os.sep + relative.replace("/", os.sep)

    def relative(self, path: str) -> str:
        return shown_path(path, self.present.root)

    def label(self, family: str) -> str:
        return self._labels.get(label_of(family), label_of(family))

    def history(self) -> History:
        paths = {*self._engine.paths, *self.files, *self.version_1.unsettled}
        return History(self._engine, self, set(filter(self.differs, paths)))

    def differs(self, path: str) -> bool:
        """Format 1 knows no files, so there one differs only if that could change the verdict."""
        if self.has_version_1 and path not in self.files:
            return path in self.version_1.unsettled
        return self._is_outdated(path) or (path in self._surplus and self.today(path) is not None)

    def versions(self, path: str) -> list[Snapshot]:
        """The file's lines as they stand, without forms and families."""
        return [read_outline(path, one.outline) for one in self.files.get(path, ()) if one.outline]

    def relatives(self, version: Version, count: int, history: History) -> Iterator[Fragment]:
        snapshots = filter(None, map(self.snapshot, sorted(self._homes[self.label(version.family)])))
        recorded = [one for file in snapshots for one in file.functions]
        family = [one for one in recorded if self.label(one.family) == self.label(version.family)]
        outlines = [one.outline for one in family]
        for _, _, index in extract(version.outline, outlines, scorer=Indel.normalized_similarity, limit=None):
            heir = history.heir(family[index])
            if heir and not self._engine.reason_left_out(heir):
                yield heir

    def were_copies(self, one: Version, others: Sequence[Version]) -> list[bool]:
        """By their records or, where the recorded code is at hand, by today's scores."""
        label = self.label(one.family)
        found = [bool(label) and self.label(other.family) == label and other is not one for other in others]
        if not all(found) and (ours := self._with_code(one)):
            theirs = {
                at: code
                for at, other in enumerate(others)
                if not found[at] and (code := self._with_code(other))
            }
            for at, was_copy in zip(theirs, self._scores.were_copies(ours, [*theirs.values()]), strict=True):
                found[at] = was_copy
        return found

    def block_twins(self, paths: Collection[str]) -> Iterator[tuple[Version, Sequence[Version]]]:
        """A block's whole family stands for its twins, itself included."""

        @cache
        def family(label: str) -> list[Version]:
            blocks = (one for path in sorted(self._homes[label]) for one in self.blocks(path))
            return [one for one in blocks if self.label(one.family) == label]

        for path in paths if self._engine.settings.blocks else ():
            yield from ((block, family(self.label(block.family))) for block in self.blocks(path))

    def _with_code(self, function: Version) -> Version | None:
        """Only in a file that was recorded as a whole, and to which no other branch has a claim."""
        path = function.path
        if len(self.files.get(path, ())) != 1 or path in self._surplus:
            return None
        if function.fragment:
            return function if path in self._code or not self._is_outdated(path) else None
        today = None if self._is_outdated(path) else self.today(path)
        place = function.name, function.phrases
        return (
            next((one for one in today.functions if (one.name, one.phrases) == place), None)
            if today
            else None
        )

    def _unchanged(self, family: str) -> Iterator[Fragment]:
        """Its functions with a CopyRecord, in files that are as they were."""
        for path in (path for path in sorted(self._homes[self.label(family)]) if not self._is_outdated(path)):
            names = {one.name for one in self._copies.get(path, ()) if label_of(one.family) == family}
            yield from (one for one in self._engine.functions(path) if one.name in names)

    def _blocks(self, path: str) -> list[Version]:
        """The recorded ones, at their places in the file's snapshot."""
        if path not in self.block_records:
            return []
        found: list[Version] = []
        for line in self.versions(path):
            blocks = filter(None, (read_block(record, line) for record in self.block_records[path]))
            found += filter(None, map(carrier(line, self.merged(path)), blocks))
        return found

    def _is_outdated_now(self, path: str) -> bool:
        """A file that is excluded or unreadable today still holds its copies: they did not move elsewhere."""
        if (parsed := self._engine.file(path)) is None:
            return self.present.is_gone(path)
        if parsed.skipped:
            return False
        lines, digest = self.files.get(path, []), digest_of(parsed.file.text)
        if len(lines) != 1 or not lines[0].outline:  # A file that equals one line may lack another's code.
            return not any(one.digest == digest and not one.outline for one in lines)
        [line], name = lines, self.relative(path)
        if line.digest == digest and self.departed.may_concern(name, line.outline):
            return bool(self.departed.among(name, read_outline(path, line.outline)))
        return line.digest != digest

    @cached_property
    def _surplus(self) -> dict[str, Surplus]:
        def stands(path: str, phrases: str) -> bool:
            return phrases in today.phrases if (today := self.today(path)) else not self._is_outdated(path)

        return surplus_in(self, self._in_families, stands)

    @cached_property
    def _code(self) -> dict[str, Snapshot]:
        """Of the changed files that have only one version."""
        lines = {path: all_[0] for path, all_ in self.files.items() if len(all_) == 1 and all_[0].outline}
        changed = {path: line for path, line in lines.items() if self._is_outdated(path)}
        return self._origin.code_of(changed) if self._origin else {}

    def _today(self, path: str) -> Snapshot | None:
        parsed = self._engine.file(path)
        return snapshot_of(path, parsed) if parsed and not parsed.skipped else None

    def _snapshot(self, path: str) -> Snapshot | None:
        has_copies = path in self._copies or path in self.block_records
        if not (has_copies or self.differs(path) or self.version_1.snapshot(path)):
            return None
        return (
            self._surplus[path].taken_from(self.merged(path)) if path in self._surplus else self.merged(path)
        )

    def _merged(self, path: str) -> Snapshot:
        """All that the file's lines know."""
        copies, older = self._copies.get(path, []), self.version_1.snapshot(path)
        versions = [
            without(one, self.departed.among(self.relative(path), line))
            for line in self.versions(path)
            for one in _with_copies(self._code.get(path, line), copies)
        ]
        versions += [older] if older else []
        return merged(versions or [Snapshot(path)], self.today(path) if len(versions) > 1 else None)


def _with_copies(line: Snapshot, copies: Sequence[CopyRecord]) -> Iterator[Snapshot]:
    """Once, or where a merge has left several records of one function, once with each."""
    records: dict[tuple[int, int], list[CopyRecord]] = {}
    for record in copies:
        records.setdefault((name_hash(record.name), record.earlier), []).append(record)
    for turn in range(max(map(len, records.values()), default=1)):
        chosen = {key: held[turn % len(held)] for key, held in records.items()}
        functions = (
            replace(one, recorded_form=read_form(copy.form), family=copy.family)
            if (copy := chosen.get(key))
            else one
            for one, key in numbered(line.functions)
        )
        yield replace(line, functions=tuple(functions))


def _joined_labels(copies: Sequence[CopyRecord | BlockRecord]) -> dict[str, str]:
    """Two branches may each have named the same family. Its labels then meet on one fragment."""
    first: dict[tuple[object, ...], str] = {}
    groups: dict[str, frozenset[str]] = {}
    for copy in copies:
        place = (
            (copy.path, copy.name, copy.earlier) if isinstance(copy, CopyRecord) else (copy.path, copy.place)
        )
        if (other := first.setdefault(place, label := label_of(copy.family))) != label:
            both = frozenset({other, label, *groups.get(other, ()), *groups.get(label, ())})
            groups |= dict.fromkeys(both, both)
    return {label: min(group) for label, group in groups.items()}
