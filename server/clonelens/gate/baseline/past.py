"""The past according to a baseline."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache

from msgspec.structs import replace
from rapidfuzz.distance import Indel
from rapidfuzz.process import extract

from clonelens.core.fragments import Fragment
from clonelens.engine.engine import Engine
from clonelens.gate.baseline.records import (
    CopyRecord,
    FileRecord,
    Record,
    Version1Record,
    digest_of,
    read_form,
    read_outline,
)
from clonelens.history.lineage import Lineage
from clonelens.history.past import History
from clonelens.history.snapshots import Snapshot, Version, name_hash, snapshot_of

# Stands in an outline for code that nothing is known of. No phrase has this character.
_UNKNOWN = "\uffff"
_SAME_FUNCTION = 0.5


class Baseline:
    """`is_gone` says of a path that was not read that its file was deleted, and not just hidden."""

    def __init__(
        self, engine: Engine, root: str, records: Iterable[Record], is_gone: Callable[[str], bool]
    ) -> None:
        self.root = root
        self._engine = engine
        self._is_gone = is_gone
        self._files: defaultdict[str, list[FileRecord]] = defaultdict(list)
        self._copies: defaultdict[str, list[CopyRecord]] = defaultdict(list)
        self._homes: defaultdict[str, set[str]] = defaultdict(set)
        # What format 1 says of today's functions, by path and then by offset, and of those that are gone.
        self._migrated: defaultdict[str, dict[int, Version]] = defaultdict(dict)
        self._lost: defaultdict[str, list[Version]] = defaultdict(list)
        self.migrated_paths: dict[Record, str] = {}
        older = []
        for record in records:
            if isinstance(record, FileRecord):
                self._files[self.absolute(record.path)].append(record)
            elif isinstance(record, CopyRecord):
                self._copies[path := self.absolute(record.path)].append(record)
                self._homes[record.family].add(path)
            elif isinstance(record, Version1Record):
                older.append(record)
        self.differs = cache(self._differs)
        self.snapshot = cache(self._snapshot)
        if older := [one for one in older if self.differs(self.absolute(one.path))]:
            self._migrate(older)

    def absolute(self, relative: str) -> str:
        return self.root.rstrip(os.sep) + os.sep + relative.replace("/", os.sep)

    def history(self) -> History:
        paths = {*self._engine.paths, *self._files, *self._copies, *self._lost}
        return History(self._engine, self, set(filter(self.differs, paths)))

    def relatives(self, version: Version, count: int, history: History) -> Iterator[Fragment]:
        snapshots = filter(None, map(self.snapshot, sorted(self._homes[version.family])))
        family = [one for file in snapshots for one in file.functions if one.family == version.family]
        outlines = [one.outline for one in family]
        for _, _, index in extract(version.outline, outlines, scorer=Indel.normalized_similarity, limit=None):
            heir = history.heir(family[index])
            if heir and not self._engine.reason_left_out(heir):
                yield heir

    def were_copies(self, one: Version, others: Sequence[Version]) -> list[bool]:
        return [bool(one.family) and other.family == one.family and other is not one for other in others]

    def block_twins(self, paths: Collection[str]) -> Iterable[tuple[Version, Sequence[Version]]]:
        return ()

    def _differs(self, path: str) -> bool:
        """A file that is excluded or unreadable today still holds its copies: they did not move elsewhere."""
        if (parsed := self._engine.file(path)) is None:
            return self._is_gone(path)
        return not parsed.skipped and digest_of(parsed.file) not in (
            one.digest for one in self._files.get(path, ())
        )

    def _snapshot(self, path: str) -> Snapshot | None:
        copies = self._copies.get(path, [])
        if not copies and not self.differs(path):
            return None
        recorded = [
            _with_copies(read_outline(path, one.outline), copies) for one in self._files.get(path, ())
        ]
        is_plain = len(recorded) == 1 and sum(bool(one.family) for one in recorded[0].functions) == len(
            copies
        )
        if is_plain and path not in self._migrated:
            snapshot = recorded[0]
        else:
            snapshot = self._pieced_together(path, recorded, copies)
        return replace(snapshot, functions=(*snapshot.functions, *self._lost.get(path, ())))

    def _pieced_together(
        self, path: str, recorded: Sequence[Snapshot], copies: Sequence[CopyRecord]
    ) -> Snapshot:
        """Today's file as far as any record knows it. A merge leaves several, and a partial update a part."""
        if not (parsed := self._engine.file(path)):
            return recorded[0] if recorded else Snapshot(path)
        now = snapshot_of(path, parsed)
        is_known, known = bytearray(len(now.phrases)), dict[Version, Version]()
        for snapshot in recorded:
            lineage = Lineage([snapshot], [now])
            is_known = bytearray(map(max, is_known, lineage.has_origin().tobytes()))
            known |= {new: old for new, old in lineage.ancestors.items() if old.family or new not in known}
        for function, earlier in _numbered(now.functions):
            assert function.fragment
            version = self._migrated.get(path, {}).get(function.fragment.start)
            if version := _closest_record(function, earlier, copies) or version:
                if version.outline and function not in known:
                    is_known[function.phrases.start : function.phrases.stop] = b"\1" * len(function.phrases)
                known[function] = version
        phrases = "".join(
            phrase if is_old else _UNKNOWN for phrase, is_old in zip(now.phrases, is_known, strict=True)
        )
        functions = (
            replace(
                known[one],
                outline=phrases[one.phrases.start : one.phrases.stop],
                phrases=one.phrases,
                name=one.name,
            )
            for one in now.functions
            if one in known
        )
        return Snapshot(path, phrases, tuple(functions))

    def _migrate(self, records: Sequence[Version1Record]) -> None:
        from clonelens.gate.baseline.version_1 import recognise

        engine = self._engine
        named = {(self.absolute(one.path), one.name) for one in records}
        linked = {key for link in engine.links() for key in (link.a, link.b)}
        functions = [
            one
            for path in filter(self.differs, engine.paths)
            for one in engine.functions(path)
            if one.key in linked or (path, one.name) in named or one.accepted is not None
        ]
        found, lost = recognise(records, functions, self.absolute)
        for one in found:
            path, outline = one.fragment.path, _UNKNOWN * one.is_intact
            self._migrated[path][one.fragment.start] = Version(
                path, 0, outline, recorded_form=one.form, family=one.family
            )
            self._homes[one.family].add(path)
            self.migrated_paths[one.record] = path
        for record in lost:
            path = self.absolute(record.path)
            self._lost[path].append(Version(path, -1, family=record.family))


def _numbered(functions: Iterable[Version]) -> Iterator[tuple[Version, int]]:
    """Each with the number of namesakes above it."""
    seen: Counter[int] = Counter()
    for function in functions:
        yield function, seen[function.name]
        seen[function.name] += 1


def _with_copies(snapshot: Snapshot, copies: Sequence[CopyRecord]) -> Snapshot:
    records = {(name_hash(one.name), one.earlier): one for one in copies}
    functions = (
        replace(function, recorded_form=read_form(record.form), family=record.family)
        if (record := records.get((function.name, earlier)))
        else function
        for function, earlier in _numbered(snapshot.functions)
    )
    return replace(snapshot, functions=tuple(functions))


def _closest_record(function: Version, earlier: int, copies: Sequence[CopyRecord]) -> Version | None:
    candidates = [one for one in copies if (name_hash(one.name), one.earlier) == (function.name, earlier)]
    if not candidates or not (form := function.form):
        return None
    forms = [read_form(one.form) for one in candidates]
    scores = [Indel.normalized_similarity(one.blinded(), form.blinded()) for one in forms]
    best = scores.index(max(scores))
    outline = function.outline if scores[best] >= _SAME_FUNCTION else ""
    return Version(
        function.path, function.name, outline, recorded_form=forms[best], family=candidates[best].family
    )
