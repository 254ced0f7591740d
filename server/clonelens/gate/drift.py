"""Finds the copies that were changed while their twins were not."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from msgspec import Struct
from rapidfuzz.distance import Indel
from rapidfuzz.process import extract

from clonelens.datatypes import Function, Pair, TokenKind
from clonelens.files import shown_path
from clonelens.gate.copies import MOST_TWINS, compared, enclosing
from clonelens.gate.history import History, Known
from clonelens.gate.hunks import Code, code_of, missing_diff
from clonelens.matching.drift import STILL_A_COPY, Change, missing_changes, missing_edits
from clonelens.matching.lineage import phrases
from clonelens.matching.pairs import are_comparable
from clonelens.matching.substance import LOCAL

_RELATED = 0.3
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
    seen = set()
    for function in compared(history, edited):
        known = ancestors[function.place]
        edit = (known.fingerprint.digest, history.fingerprint(function).digest, function.is_test)
        if edit in seen or history.novelty(function) > 1 - STILL_A_COPY:
            continue
        seen.add(edit)
        if any(outer.place in found for outer in enclosing(history, function)):
            continue
        if drift := _drift(history, function, known, relatives.twins(function, known), base):
            found[function.place] = drift
    return list(found.values())


class _Relatives:
    """Looks for twins near the old code, since the change may have carried the function away from them."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._families: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for function, known in history.heirs:
            if known.family:
                self._families[known.family][function.body.key] = history.fingerprint(function).outline

    def twins(self, function: Function, known: Known) -> Iterator[list[Function]]:
        """Those of one body together."""
        history, members = self._history, self._history.engine.catalog.members
        groups = []
        for key in self._nearest(known):
            if key == function.body.key or key in function.body.nested or key not in members:
                continue
            group = [
                other
                for other in members[key]
                if history.novelty(other) < 2
                and are_comparable(function, other)
                and function.body.key not in other.body.nested
            ]
            if group and (ancestor := history.ancestor(min(group, key=history.novelty))):
                groups.append((group, ancestor))
        verdicts = history.were_copies(known, [ancestor for _, ancestor in groups])
        return (group for (group, _), were_copies in zip(groups, verdicts, strict=True) if were_copies)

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
    history: History, function: Function, known: Known, groups: Iterator[list[Function]], base: str
) -> Drift | None:
    engine = history.engine
    after = code_of(function, engine.source(function))
    before = code_of(known.function, known.source) if known.function else None
    lacking: dict[int, tuple[Code, list[Change]]] = {}
    twins = []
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
    return [
        Change(change.before, _symbols(after, change.after), _symbols(twin, change.twin))
        for change in missing_edits(before.outline, now.outline, theirs.outline, gap=0)
    ]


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
    return 2 * len(added & gained) > len(added)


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
