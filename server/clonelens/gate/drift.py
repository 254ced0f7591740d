"""Finds the copies that were changed while their twins were not."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from msgspec import Struct
from rapidfuzz.distance import Indel
from rapidfuzz.process import extract

from clonelens.core.datatypes import BLOCK_END, Function, Pair, TokenKind
from clonelens.core.files import shown_path
from clonelens.diff.substance import LOCAL
from clonelens.gate.copies import MOST_TWINS, compared, enclosing
from clonelens.gate.history import History, Known
from clonelens.gate.hunks import Code, code_of, missing_diff
from clonelens.history.drift import STILL_A_COPY, Change, missing_changes, missing_edits
from clonelens.history.lineage import phrases
from clonelens.search.pairs import are_comparable

_RELATED = 0.3
# Copies that differ only in names and literals, and got one edit, have the same twins.
_MOST_SEARCHES = 30
_WORD = re.compile(r"[\w$]+")


class Drift(Struct, frozen=True):
    """`diff` is what the first of `twins` lacks. `count` includes the twins that are not listed."""

    function: Function
    twins: tuple[Pair, ...]
    count: int
    diff: str


def drifts(history: History, is_judged: Callable[[str], bool], base: str) -> list[Drift]:
    """A change that several copies got, and the same twins lack, is reported once."""
    ancestors = {function.place: known for function, known in history.heirs}
    edited = [one for one in history.changed if one.place in ancestors and is_judged(one.path)]
    relatives = _Relatives(history)
    found: dict[object, Drift] = {}
    for function in compared(history, edited):
        if history.novelty(function) > 1 - STILL_A_COPY:
            continue
        if any(outer.place in found for outer in enclosing(history, function)):
            continue
        known = ancestors[function.place]
        groups = relatives.twins(function, known)
        if groups and (drift := _drift(history, function, known, groups, base)):
            found[function.place] = drift
            relatives.settle(function, [group[0] for group in groups])
    return list(found.values())


class _Relatives:
    """Looks for twins near the old code, since the change may have carried the function away from them."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._searches: Counter[tuple[str, tuple[str, ...]]] = Counter()
        self._settled: set[tuple[tuple[str, ...], int]] = set()
        self._families: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for function, known in history.heirs:
            if known.family:
                self._families[known.family][function.body.key] = history.fingerprint(function).outline

    def twins(self, function: Function, known: Known) -> list[list[Function]]:
        """Those of one body together, without any that made the same edit or a finding on it covers."""
        history, edit = self._history, self._edit(function)
        self._searches[known.fingerprint.shape, edit] += 1
        if self._searches[known.fingerprint.shape, edit] > _MOST_SEARCHES:
            return []
        groups = []
        for key in self._nearest(known):
            if key == function.body.key or key in function.body.nested or (edit, key) in self._settled:
                continue
            group = [
                other
                for other in history.engine.catalog.members.get(key, ())
                if history.novelty(other) < 2
                and are_comparable(function, other)
                and function.body.key not in other.body.nested
            ]
            oldest = min(group, key=history.novelty, default=None)
            if oldest and self._edit(oldest) != edit and (ancestor := history.ancestor(oldest)):
                groups.append((group, ancestor))
        verdicts = history.were_copies(known, [ancestor for _, ancestor in groups])
        return [group for (group, _), were_copies in zip(groups, verdicts, strict=True) if were_copies]

    def settle(self, function: Function, twins: Sequence[Function]) -> None:
        self._settled |= {(self._edit(function), twin.body.key) for twin in twins}

    def _edit(self, function: Function) -> tuple[str, ...]:
        """The phrases that went and came or, where outlines do not show the edit, the digests."""
        ancestor, now = self._history.ancestor(function), self._history.fingerprint(function)
        before = ancestor.fingerprint if ancestor else now
        edits = Indel.opcodes(before.outline, now.outline).as_list()
        return tuple(
            f"{tag} {before.outline[start:stop]}{now.outline[new_start:new_stop]}"
            for tag, start, stop, new_start, new_stop in edits
            if tag != "equal"
        ) or (before.digest, now.digest)

    def _nearest(self, known: Known) -> list[int]:
        engine = self._history.engine
        if known.function:
            engine.catch_up()
            spaces = engine.matcher.spaces
            return sorted({key for space in spaces for key in space.nearest(known.function, MOST_TWINS + 1)})
        closest = extract(
            known.fingerprint.outline,
            self._families[known.family],
            scorer=Indel.normalized_similarity,
            limit=MOST_TWINS + 1,
            score_cutoff=_RELATED,
        )
        return [key for _, _, key in closest]


def _drift(
    history: History, function: Function, known: Known, groups: Sequence[Sequence[Function]], base: str
) -> Drift | None:
    engine = history.engine
    after = code_of(function, engine.source(function))
    before = code_of(known.function, known.source) if known.function else None
    lacking: dict[int, tuple[Code, list[Change]]] = {}
    twins: list[Function] = []
    for group in groups:
        twin = code_of(group[0], engine.source(group[0]))
        if before:
            changes = missing_changes(before.essence, after.essence, twin.essence)
        else:
            changes = _changes_from_outline(history, known, after, twin)
        gained = _gained_words(history, twin)
        if changes := [one for one in changes if not _is_adapted(_words(after, one.after), gained)]:
            lacking[twin.function.body.key] = twin, changes
            twins += group
    if not twins:
        return None
    pairs = sorted(
        engine.compare([(function, twin) for twin in twins]),
        key=lambda pair: (pair.b.is_test, -pair.score, pair.b.place),
    )
    twin, changes = lacking[pairs[0].b.body.key]
    diff = missing_diff(changes, before, after, twin, shown_path(twin.function.path, base))
    return Drift(function, tuple(pairs[:MOST_TWINS]), len(pairs), diff)


def _changes_from_outline(history: History, known: Known, after: Code, twin: Code) -> list[Change]:
    """A baseline holds no code. A twin with the old outline stands in for it; else the outlines must do."""
    before, now, theirs = known.fingerprint, *map(history.fingerprint, (after.function, twin.function))
    is_as_recorded = not history.novelty(twin.function)
    if theirs.digest == before.digest or (is_as_recorded and theirs.outline == before.outline):
        return missing_changes(twin.essence, after.essence, twin.essence)
    changes = [
        Change(change.before, _symbols(after, change.after), _symbols(twin, change.twin))
        for change in missing_edits(before.outline, now.outline, theirs.outline, gap=0)
    ]
    return [change for change in changes if change.twin or not _has_elsewhere(twin, after, change.after)]


def _has_elsewhere(twin: Code, after: Code, added: range) -> bool:
    """A phrase takes in the ends of the blocks after it, so outlines miss a statement at another depth."""
    ours, theirs = after.essence.blinded(), twin.essence.blinded()
    statement = " ".join(ours[added.start : added.stop]).rstrip(f" }}{BLOCK_END.decode()}")
    return " ".join(theirs).count(statement) >= " ".join(ours).count(statement)


def _gained_words(history: History, twin: Code) -> set[str]:
    """Those in the phrases that the same change added to the twin."""
    ancestor = history.ancestor(twin.function)
    if ancestor is None or not history.novelty(twin.function):
        return set()
    edits = Indel.opcodes(ancestor.fingerprint.outline, history.fingerprint(twin.function).outline)
    added = [_symbols(twin, range(edit.dest_start, edit.dest_end)) for edit in edits if edit.tag == "insert"]
    return {word for symbols in added for word in _words(twin, symbols)}


def _is_adapted(added: set[str], gained: set[str]) -> bool:
    """Whether the twin got the change in a form of its own, as its author saw fit."""
    return 2 * len(added & gained) >= max(len(added), 1)


def _words(code: Code, symbols: range) -> set[str]:
    essence = code.essence
    return {
        word
        for index in symbols
        if essence.kinds[index] > TokenKind.KEYWORD and essence.symbols[index][0] != LOCAL
        for word in _WORD.findall(essence.symbols[index])
    }


def _symbols(code: Code, positions: range) -> range:
    starts = [*(phrase.start for phrase in phrases(code.essence)), len(code.essence.symbols)]
    return range(starts[positions.start], starts[positions.stop])
