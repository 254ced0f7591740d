"""The baseline that today's code gives."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from clonelens.core.files import folders_above
from clonelens.core.fragments import Fragment, FragmentKind, Place
from clonelens.diff.forms import logic_of
from clonelens.gate.baseline.blocks import KnownBlocks
from clonelens.gate.baseline.claims import Seats, new_claims
from clonelens.gate.baseline.past import Baseline
from clonelens.gate.baseline.records import (
    NO_DIGEST,
    BlockRecord,
    CopyRecord,
    Extensions,
    FileRecord,
    InFamily,
    Record,
    UnreadFolder,
    Untracked,
    Version1Record,
    Version1Remains,
    digest_of,
    numbered,
    spell_file,
    spell_form,
    spell_outline,
)
from clonelens.history.merging import LOOSE_CODE, departures, identities
from clonelens.history.present import NOT_FETCHED
from clonelens.history.snapshots import Snapshot, Version, name_hash, snapshot_of, version_of
from clonelens.syntax.file_kinds import is_source, kinds_read
from clonelens.workspace.conventions import GENERATED, VENDORED
from clonelens.workspace.discovery import UNREADABLE
from clonelens.workspace.sieve import EXCLUDED


class Update:
    """Accepts what is in the judged files, and keeps the records of all files that it does not see."""

    def __init__(self, baseline: Baseline, is_judged: Callable[[str], bool]) -> None:
        self._baseline, self._is_judged = baseline, is_judged
        self._history, self._present = baseline.history(), baseline.present
        self._engine = engine = baseline.present.engine
        self._blocks = KnownBlocks(baseline, self._history)
        self._unread = [one for one in self._present.unread() if one.reason != EXCLUDED]
        self._skipped = {
            one.path: digest_of(content)
            for one in self._unread
            if is_judged(one.path)
            and is_source(one.path)
            and (content := self._present.content(one.path)) is not None
        }
        self._seen: dict[str, Snapshot] = {}
        for done, path in enumerate(judged := list(filter(is_judged, engine.paths))):
            engine.observer.progress("Recording", done, len(judged))
            if (parsed := engine.file(path)) and not parsed.skipped:
                self._seen[path] = snapshot_of(path, parsed)

    def records(self) -> list[Record]:
        kept = list(self._kept(self._note_departures()))
        lasting = {self._baseline.label(one.family) for one in kept if isinstance(one, InFamily)}
        records = [
            *kept,
            *self._files(kept),
            *self._copies(lasting - {""}),
            *self._baseline.departed.records(),
        ]
        return [*records, *self._blind_spots(records), *self._untracked(records)]

    def _is_replaced(self, path: str) -> bool:
        return path in self._seen or (self._is_judged(path) and self._present.is_gone(path))

    def _today(self, path: str) -> Snapshot | None:
        if path in self._seen or not (parsed := self._engine.file(path)):
            return self._seen.get(path)
        return snapshot_of(path, parsed)

    def _untracked(self, records: Sequence[Record]) -> Iterator[Untracked]:
        baseline = self._baseline
        earlier = {one.path for one in baseline.records if isinstance(one, Untracked)}
        for name in {one.path for one in records if isinstance(one, CopyRecord | BlockRecord)}:
            path = baseline.absolute(name)
            if self._present.is_untracked(path) if path in self._engine.paths else name in earlier:
                yield Untracked(name)

    def _note_departures(self) -> set[tuple[str, int, int]]:
        """All that left a replaced file, and what moved into one. Returns the CopyRecords' keys of those."""
        baseline, moved_in = self._baseline, set[tuple[str, int, int]]()
        heirs = self._history.lineage.heirs
        arrived = {(old.path, old.name, old.outline) for old, new in heirs.items() if new.path in self._seen}
        for path in filter(baseline.files.get, self._history.changed):
            name, today, is_replaced = baseline.relative(path), self._today(path), self._is_replaced(path)
            for version in baseline.versions(path):
                left = departures(version, today)
                if not is_replaced:
                    left = {one: left[one] for one in left if (path, one.name, one.outline) in arrived}
                    moved_in |= {(path, *key) for one, key in numbered(version.functions) if one in left}
                baseline.departed.note(
                    name, [*left.values(), *[LOOSE_CODE] * (is_replaced and not today)], True
                )
        for path, today in self._seen.items():
            if baseline.departed.concerns(name := baseline.relative(path)):
                baseline.departed.note(name, [*identities(today.functions).values(), LOOSE_CODE], False)
        return moved_in

    def _kept(self, moved_in: set[tuple[str, int, int]]) -> Iterator[Record]:
        baseline = self._baseline
        for record in baseline.records:
            if isinstance(record, Version1Record):  # It follows its function, in or out.
                path = baseline.version_1.paths.get(record) or baseline.absolute(record.path)
                if not self._is_replaced(path):
                    yield replace(record, path=baseline.relative(path))
            elif isinstance(record, FileRecord | CopyRecord | BlockRecord):
                path = baseline.absolute(record.path)
                has_moved = (
                    isinstance(record, CopyRecord)
                    and (path, name_hash(record.name), record.earlier) in moved_in
                )
                is_outdated = isinstance(record, FileRecord) and not record.outline and path in self._skipped
                if not self._is_replaced(path) and not has_moved and not is_outdated:
                    yield record

    def _files(self, kept: Sequence[Record]) -> Iterator[FileRecord]:
        unchanged = self._baseline.files.keys() - self._history.changed
        lines = [one for one in kept if isinstance(one, FileRecord)]
        claims = new_claims(self._seen, unchanged, self._baseline.files, lines)
        for path, today in self._seen.items():
            if today.code and today.phrases:
                outline = spell_file(today, claims[path])
                yield FileRecord(self._baseline.relative(path), digest_of(today.code[0].file.text), outline)

    def _copies(self, lasting: set[str]) -> Iterator[Record]:
        """Outside the judged files, a copy brings a version of its file that holds nothing else."""
        by_path: defaultdict[str, dict[Place, tuple[Fragment, str]]] = defaultdict(dict)
        seats = Seats(one.family for one in self._baseline.records if isinstance(one, InFamily))
        for place, (member, label) in sorted({one[0].place: one for one in self._chosen(lasting)}.items()):
            origin = f"{self._baseline.relative(member.path)} {digest_of(member.file.text)}"
            by_path[member.path][place] = member, seats.family(label, member, self._ancestor(member), origin)
        for path, chosen in by_path.items():
            today, name = self._today(path), self._baseline.relative(path)
            assert today
            for block, family in chosen.values():
                if block.kind is FragmentKind.BLOCK:
                    yield from self._blocks.records(block, family, today, path in self._seen)
            keys = {
                one: key
                for one, key in numbered(today.functions)
                if one.fragment and one.fragment.place in chosen
            }
            for function, (_, earlier) in keys.items():
                fragment = function.fragment
                assert fragment
                form = spell_form(logic_of(fragment))
                yield CopyRecord(name, fragment.name, earlier, chosen[fragment.place][1], form)
                if path not in self._seen and self._baseline.differs(path):
                    yield FileRecord(name, NO_DIGEST, _outline_of_only(function, earlier, today))
                    self._baseline.departed.note(name, [identities(today.functions)[function]], False)

    def _chosen(self, lasting: set[str]) -> Iterator[tuple[Fragment, str]]:
        """The fragments to record, each with its family's label. `lasting` families have kept records."""
        taken, followed = set[str](), set[Version | Place | None]()
        for family in self._engine.families(likely_only=True):
            ancestors = [(member, self._ancestor(member)) for member in family.members]
            inherited = [self._baseline.label(one.family) for _, one in ancestors if one and one.family]
            taken.add(label := _label(inherited, family.members[0], taken))
            followed.update(one for member, old in ancestors for one in (member.place, old))
            inside = [member for member in family.members if member.path in self._seen]
            outside = [(member, one) for member, one in ancestors if member.path not in self._seen]
            yield from ((member, label) for member in inside)
            # A copy is accepted together with its original, and a known one stays known when it moves out.
            if inside and outside and not inherited and not any(one for _, one in outside):
                yield outside[0][0], label
            for member, ancestor in outside:
                if ancestor and (self._is_replaced(ancestor.path) or (inside and not ancestor.family)):
                    yield member, label
        # Its twins are in files that this update does not see.
        for path in self._seen if lasting else ():
            functions = [(one, self._history.ancestor(one)) for one in self._engine.compared(path)]
            for fragment, known in (*functions, *self._blocks.today[path]):
                label = self._baseline.label(known.family) if known else ""
                if label in lasting and followed.isdisjoint((fragment.place, known)):
                    yield fragment, label
                    followed.add(fragment.place)
        for fragment, known in self._beyond_settings():
            if followed.isdisjoint((fragment.place, known)):
                yield fragment, self._baseline.label(known.family)

    def _beyond_settings(self) -> Iterator[tuple[Fragment, Version]]:
        """What was recorded under wider settings, such as a lower `min-tokens`, and has not shrunk since."""
        engine = self._engine
        for path, today in self._seen.items():
            assert today.code
            small = filter(engine.is_too_small, engine.functions(path))
            for fragment, known in (
                *((one, self._history.ancestor(one)) for one in small),
                *self._blocks.today[path],
            ):
                if (
                    known
                    and known.family
                    and (
                        (fragment.kind is FragmentKind.BLOCK and not engine.settings.blocks)
                        or (
                            engine.is_too_small(fragment)
                            and len(version_of(fragment, today.code[1]).outline) >= len(known.outline)
                        )
                    )
                ):
                    yield fragment, known

    def _ancestor(self, fragment: Fragment) -> Version | None:
        is_block = fragment.kind is FragmentKind.BLOCK
        return self._blocks.ancestor(fragment) if is_block else self._history.ancestor(fragment)

    def _blind_spots(self, records: Sequence[Record]) -> Iterator[Record]:
        """What was not read, so that a release that reads it does not take it for new."""
        baseline, unread = self._baseline, self._unread
        yield from (FileRecord(baseline.relative(path), digest, "") for path, digest in self._skipped.items())
        paths = {baseline.absolute(one.path) for one in records if isinstance(one, FileRecord)}
        paths |= {
            above for folder in set(map(os.path.dirname, paths)) for above in (folder, *folders_above(folder))
        }
        folders = [
            one.path for one in unread if one.reason in (VENDORED, GENERATED) and not is_source(one.path)
        ]
        for path in (*folders, *self._present.excluded()):
            if self._is_judged(path) and path not in paths:
                yield UnreadFolder(baseline.relative(path))
        is_whole = all(map(self._is_judged, self._engine.paths)) and not any(
            one.reason.startswith((NOT_FETCHED, UNREADABLE)) for one in unread
        )
        kept = [
            one for one in baseline.records if isinstance(one, Extensions | UnreadFolder | Version1Remains)
        ]
        yield from () if is_whole else kept
        if is_whole or not kept:
            yield Extensions(" ".join(kinds_read()))


def _outline_of_only(function: Version, earlier: int, file: Snapshot) -> str:
    """A function with those inside it, after as many empty namesakes as stand above it."""
    start = function.phrases.start
    inner = [
        replace(one, phrases=range(one.phrases.start - start, one.phrases.stop - start))
        for one in file.functions
        if one.fragment
        and function.fragment
        and (one is function or function.fragment.contains(one.fragment))
    ]
    return spell_outline(function.outline, [*[Version(file.path, function.name)] * earlier, *inner])


def _label(inherited: Sequence[str], first: Fragment, taken: set[str]) -> str:
    """A family keeps its label for as long as it can, so that an update rewrites few lines."""
    label = next((name for name, _ in Counter(inherited).most_common() if name not in taken), None)
    label = label or xxh3_64_hexdigest(spell_form(logic_of(first)).encode())[:6]
    while label in taken:
        label += "+"
    return label
