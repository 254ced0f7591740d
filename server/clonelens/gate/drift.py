"""Finds the copies that were changed while their twins were not, and shows what the twins lack."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from rapidfuzz.distance import Indel
from rapidfuzz.process import extract

from clonelens.datatypes import Function, Pair
from clonelens.gate.copies import MOST_TWINS, compared, enclosing
from clonelens.gate.history import History, Known
from clonelens.matching.drift import STILL_A_COPY, Change, lines_of, missing_changes, missing_edits
from clonelens.matching.lineage import phrases
from clonelens.matching.pairs import are_comparable
from clonelens.matching.substance import LOCAL, Substance, substance
from clonelens.reports.wording import location

_MOST_DIFF_LINES = 40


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


class _Code(Struct, frozen=True):
    function: Function
    source: str
    essence: Substance

    def lines(self, symbols: range) -> range:
        return lines_of(self.function, self.source, self.essence, symbols)


def _code(function: Function, source: str) -> _Code:
    return _Code(function, source, substance(function, source))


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
            score_cutoff=STILL_A_COPY,
        )
        return [key for _, _, key in closest]


def _drift(
    history: History, function: Function, known: Known, groups: Iterator[list[Function]], base: str
) -> Drift | None:
    engine = history.engine
    after = _code(function, engine.source(function))
    before = known.function and _code(known.function, known.source)
    lacking: dict[int, tuple[_Code, list[Change]]] = {}
    twins = []
    for group in groups:
        twin = _code(group[0], engine.source(group[0]))
        if before:
            changes = missing_changes(before.essence, after.essence, twin.essence)
        else:
            changes = _changes_from_outline(history, known, after, twin)
        if changes:
            lacking[twin.function.body.key] = twin, changes
            twins += group
    if not twins:
        return None
    pairs = sorted(
        engine.compare([(function, twin) for twin in twins]),
        key=lambda pair: (pair.b.is_test, -pair.score, pair.b.place),
    )
    twin, changes = lacking[pairs[0].b.body.key]
    lines = []
    for change in changes:
        old = (before, change.before) if before else (twin, change.twin)
        at = location(twin.function, base).rpartition(":")[0]
        lines += [f"@@ missing at {at}:{twin.lines(change.twin).start} @@", *_hunk(*old, after, change.after)]
    if len(lines) > _MOST_DIFF_LINES + 1:
        lines[_MOST_DIFF_LINES:] = [f"... and {len(lines) - _MOST_DIFF_LINES} more lines"]
    return Drift(function, tuple(pairs[:MOST_TWINS]), len(pairs), "\n".join(lines))


def _changes_from_outline(history: History, known: Known, after: _Code, twin: _Code) -> list[Change]:
    """A baseline holds no code. A twin with the old outline stands in for it; else the outlines must do."""
    before, now, theirs = known.fingerprint, *map(history.fingerprint, (after.function, twin.function))
    is_as_recorded = not history.novelty(twin.function)
    if theirs.digest == before.digest or (is_as_recorded and theirs.outline == before.outline):
        return missing_changes(twin.essence, after.essence, twin.essence)
    return [
        Change(change.before, _symbols(after, change.after), _symbols(twin, change.twin))
        for change in missing_edits(before.outline, now.outline, theirs.outline, gap=0)
    ]


def _symbols(code: _Code, positions: range) -> range:
    starts = [*(phrase.start for phrase in phrases(code.essence)), len(code.essence.symbols)]
    return range(starts[positions.start], starts[positions.stop])


def _hunk(old: _Code, removed: range, new: _Code, added: range) -> list[str]:
    """Whole lines. Those at either end that differ in local names at most are context."""
    minus, plus = _lines_around(old, removed), _lines_around(new, added)
    ours, theirs = _blinded(old, minus), _blinded(new, plus)
    head = tail = 0
    if ours != theirs:
        shorter = min(len(ours), len(theirs))
        while head < shorter and ours[head] == theirs[head]:
            head += 1
        while head + tail < shorter and ours[-tail - 1] == theirs[-tail - 1]:
            tail += 1
    return [
        *(f"  {line}" for line in plus[:head]),
        *(f"- {line}" for line in minus[head : len(minus) - tail]),
        *(f"+ {line}" for line in plus[head : len(plus) - tail]),
        *(f"  {line}" for line in plus[len(plus) - tail :]),
    ]


def _lines_around(code: _Code, symbols: range) -> list[str]:
    wider = range(max(symbols.start - 1, 0), min(symbols.stop + 1, len(code.essence.symbols)))
    numbers, first = code.lines(wider), code.function.start_line
    lines = code.source.split("\n")[numbers.start - first : numbers.stop - first]
    return [line.rstrip() for line in textwrap.dedent("\n".join(lines).expandtabs(4)).split("\n") if line]


def _blinded(code: _Code, lines: Sequence[str]) -> list[list[str]]:
    names = {symbol[1:] for symbol in code.essence.symbols if symbol[0] == LOCAL}
    return [[LOCAL if word in names else word for word in re.findall(r"[\w$]+|\S", line)] for line in lines]
