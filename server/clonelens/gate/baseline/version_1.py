"""Reads the records of format 1, which knew only the functions that had a twin, and no code but theirs."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise

import msgspec
from msgspec import Struct
from rapidfuzz.distance import Indel

from clonelens.core.fragments import Fragment, Place
from clonelens.core.versions import code_version
from clonelens.diff.forms import LITERAL, Form, logic_of, symbol_of
from clonelens.diff.script import edit_script
from clonelens.engine.engine import Engine
from clonelens.gate.baseline.records import Version1Record
from clonelens.gate.baseline.version_1_prints import Print, print_of
from clonelens.history.ancestry import ancestry
from clonelens.history.merging import masked
from clonelens.history.snapshots import Snapshot, Version, name_hash, snapshot_of

# A function whose outline keeps less was pasted over.
_LITTLE_CHANGED = 0.6


class _Heir(Struct, frozen=True):
    """One of today's functions, and the record that means it."""

    record: Version1Record
    fragment: Fragment
    print: Print

    @property
    def is_unchanged(self) -> bool:
        return self.record.digest == self.print.digest

    @property
    def likeness(self) -> float:
        return Indel.normalized_similarity(self.record.outline, self.print.outline)

    def runs(self) -> list[int]:
        """The position in its form at which each character of its outline begins, and then the end."""
        form, first = logic_of(self.fragment), self.fragment.body_first
        return [
            *(bisect_left(form.tokens, first + at, form.head) for at in self.print.starts),
            len(form.symbols),
        ]


class Version1:
    """Finds the functions of `records`, which come with their absolute paths, in the `open_` files.

    `paths` says where each record's function is today. `unsettled` are the files that may hold a finding:
    those where a recorded function has changed or gone, or a fragment has a twin and no record.
    `migrated` gives the unchanged members of a family that a partial update has taken to format 2.
    """

    def __init__(
        self,
        engine: Engine,
        records: Sequence[tuple[str, Version1Record]],
        open_: Collection[str],
        migrated: Callable[[str], Iterable[Fragment]],
    ) -> None:
        self._engine, self._migrated = engine, migrated
        keys = (
            {key for link in engine.links(likely_only=True) for key in (link.a, link.b)} if open_ else set()
        )
        linked = [one for key in keys for one in engine.bodies[key] if one.path in open_]
        self._heirs = _recognised(engine, records, open_, keys)
        self.paths = {one.record: one.fragment.path for one in self._heirs.values()}
        self._homes = set(self.paths.values())
        self._lost: dict[str, list[Version]] = {}
        for path, record in dict.fromkeys(records):
            if record.family and record not in self.paths:
                self._lost.setdefault(path, []).append(Version(path, -1, family=record.family))
        self._unchanged: defaultdict[str, list[_Heir]] = defaultdict(list)
        self.unsettled = {*self._lost, *(one.path for one in linked if one.place not in self._heirs)}
        for heir in self._heirs.values():
            if heir.is_unchanged:
                self._unchanged[heir.record.family].append(heir)
            else:
                self.unsettled.add(heir.fragment.path)

    def families(self) -> Iterator[tuple[str, str]]:
        """Each path with the label of a family that has a member there."""
        return ((path, record.family) for record, path in self.paths.items())

    def snapshot(self, path: str) -> Snapshot | None:
        """Today's file as far as the records know it, and then its copies that are gone."""
        lost, parsed = self._lost.get(path, []), self._engine.file(path)
        if path not in self._homes or not parsed:
            return Snapshot(path, "", tuple(lost)) if lost else None
        today = snapshot_of(path, parsed)
        is_known, versions = bytearray(len(today.phrases)), dict[Version, Version]()
        for function in today.functions:
            if heir := function.fragment and self._heirs.get(function.fragment.place):
                span = function.phrases
                is_known[span.start : span.stop] = bytes([heir.likeness >= _LITTLE_CHANGED]) * len(span)
                versions[function] = self._version(heir)
        known = masked(today, is_known, versions)
        return Snapshot(path, known.phrases, (*known.functions, *lost))

    def _version(self, heir: _Heir) -> Version:
        path, family = heir.fragment.path, heir.record.family
        if heir.is_unchanged:
            return Version(path, 0, fragment=heir.fragment, family=family)
        if not family:
            return Version(path, 0)
        migrated = [_Heir(heir.record, one, print_of(one)) for one in self._migrated(family)]
        form = _form_then(heir, [*self._unchanged[family], *migrated])
        return Version(path, 0, recorded_form=form, family=family)


def _recognised(
    engine: Engine,
    records: Sequence[tuple[str, Version1Record]],
    open_: Collection[str],
    linked: Collection[int],
) -> dict[Place, _Heir]:
    """A line that is repeated stands for namesakes in one file, and for nothing else: a merge repeats too."""
    if not records:
        return {}
    counts = Counter(records)
    named = {(path, record.name) for path, record in counts}
    functions = [one for path in sorted(open_) for one in engine.functions(path)]
    if not named <= {(one.path, one.name) for one in functions}:  # One that moved may have drifted too.
        linked = {key for link in engine.links() for key in (link.a, link.b)}
    functions = [
        one
        for one in functions
        if one.key in linked or (one.path, one.name) in named or one.accepted is not None
    ]
    prints = _prints(engine, functions)
    before = {
        Version(path, name_hash(one.name), one.outline + one.digest[0]): (path, one) for path, one in counts
    }
    after = {
        Version(one.path, name_hash(one.name), print_.outline + print_.digest[0]): (one, print_)
        for one, print_ in zip(functions, prints, strict=True)
    }
    found = ancestry(list(before), list(after))
    repeats = {
        Version(new.path, new.name, old.outline): old
        for new, old in found.items()
        for _ in range(1, counts[before[old]])
    }
    homes = {(one.path, one.name) for one in repeats}
    namesakes = [one for one in after if one not in found and (one.path, one.name) in homes]
    found |= {new: repeats[old] for new, old in ancestry(list(repeats), namesakes).items()}
    return {after[new][0].place: _Heir(before[old][1], *after[new]) for new, old in found.items()}


def _prints(engine: Engine, functions: Sequence[Fragment]) -> list[Print]:
    """They take a step for each token, so the last run's are kept."""
    name = f"format 1 {code_version('gate.baseline.version_1_prints')} {engine.roots[0]}"
    known = msgspec.msgpack.decode(engine.notes.recall(name) or b"\x80", type=dict[int, Print])
    keys = [one.exact ^ one.key >> 1 for one in functions]
    prints = [known.get(key) or print_of(one) for key, one in zip(keys, functions, strict=True)]
    if not known.keys() >= set(keys):
        engine.notes.remember(name, msgspec.msgpack.encode(dict(zip(keys, prints, strict=True))))
    return prints


def _form_then(heir: _Heir, unchanged: Sequence[_Heir]) -> Form:
    """A twin that is as this function was stands in for it. Else it is pieced together from the outlines.

    Format 1 did not record signatures, so those are taken to be as they are today.
    """
    record, form = heir.record, logic_of(heir.fragment)
    twin = min(
        unchanged,
        key=lambda one: (
            one.print.digest != record.digest,
            Indel.distance(one.print.outline, record.outline),
        ),
        default=heir,
    )
    is_same = twin.print.digest == record.digest or twin.print.outline == record.outline != heir.print.outline
    known: dict[int, list[int]] = {}
    for source in [twin] if is_same else [twin, heir]:
        symbols = edit_script(form, logic_of(source.fragment), only_locals=True).b_as_a
        runs = [symbols[start:stop] for start, stop in pairwise(source.runs())]
        for block in Indel.opcodes(record.outline, source.print.outline).as_matching_blocks():
            known |= {block.a + step: runs[block.b + step] for step in range(block.size)}
    symbols = form.symbols[: heir.runs()[0]]
    for at, character in enumerate(record.outline):
        symbols += known.get(at, [symbol_of(character, LITERAL)])
    return _with_breaks_of(form, symbols)


def _with_breaks_of(model: Form, symbols: list[int]) -> Form:
    blocks = Indel.opcodes(model.symbols, symbols).as_matching_blocks()
    places = {block.a + step: block.b + step for block in blocks for step in range(block.size)}
    breaks = {places[at] for at in model.breaks if places.get(at, 0) > model.head}
    return Form(symbols, sorted({model.head, *breaks, len(symbols)}))
