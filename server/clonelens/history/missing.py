"""The drift rule: which parts of a change to one copy its twin lacks."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from msgspec import Struct
from rapidfuzz.distance import Indel
from rapidfuzz.fuzz import partial_ratio

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import BLOCK_END
from clonelens.diff.forms import CLASS_BITS, CLASS_MASK, LITERAL, LOCAL, SYNTAX, Form, logic_of, symbol_of
from clonelens.diff.script import Edit, Script, edit_script
from clonelens.history.restating import CLOSERS, has_its_own_bound, is_restated

# Edits this few symbols apart are one, and a run of matches needs more to be no chance.
GAP = 2
# A fragment that keeps less of itself was rewritten, perhaps as a call to its twin, and is no longer a copy.
_STILL_A_COPY = 0.5
_HAS_IT_ELSEWHERE = 85
_EXITS = frozenset(map(symbol_of, ("return", "raise", "throw", "continue", "break")))
_FORKS = _EXITS | frozenset(map(symbol_of, ("if", "unless", "case", "{", "}", "end", BLOCK_END)))
# Keywords of C# that can be names too, and are read as such.
_BEFORE_A_TEST = frozenset({"where", "when", "select", "orderby", "by", "on", "equals"})


class Missing(Struct, frozen=True):
    """An edit as positions in three forms: the copy before and after it, and the twin that lacks it."""

    before: range
    after: range
    twin: range


def change_between(before: Form, after: Form) -> Script | None:
    """None if the code does what it did, or was rewritten rather than changed."""
    change = edit_script(before, after, only_locals=True)
    return change if change.edits() and not is_rewritten(before, after) else None


def is_rewritten(before: Form, after: Form) -> bool:
    return edit_script(before, after, only_locals=True).alike < _STILL_A_COPY


def essentials(change: Script) -> tuple[tuple[int, ...], ...]:
    """Equal for the same change to any copy, whatever its locals are called."""
    sides = change.a.blinded(), change.b.blinded()
    return tuple(
        tuple(symbols[span.start : span.stop])
        for edit in change.edits()
        for symbols, span in zip(sides, (edit.a, edit.b), strict=True)
    )


def missing_edits(change: Script, twin_before: Form, lacking: Fragment) -> list[Missing]:
    """The edits to code that the twin shared and still has.

    None is missing if the twin has the same fix, had it first, got it in a form of its own, or always
    differed at that place.
    """
    if is_restated(change):
        return []
    twin = logic_of(lacking)
    shared = _Shared(likeness := edit_script(change.a, twin, only_locals=True))
    own_change = edit_script(twin_before, twin, only_locals=True)
    gained = {word for edit in own_change.edits() for word in _words(twin.symbols, edit.b)}
    edits, missing = change.edits(GAP), []
    if lacking.group == "csharp":
        edits = [edit for edit in edits if not forgives_null(change, edit)]
    for edit in edits:
        added, words = change.b_as_a[edit.b.start : edit.b.stop], _words(change.b.symbols, edit.b)
        if (place := shared.place_of(edit.a)) is None:
            continue
        theirs = likeness.b_as_a
        if not edit.a and not _EXITS.isdisjoint(change.b.symbols[edit.b.stop : edit.b.stop + 1]):
            theirs = _without_other_ways(theirs, added, place.start)
        is_adapted = 2 * len(words & gained) >= max(len(words), 1)
        if (
            not is_adapted
            and shared.has_the_statement_of(edit, change.b)
            and shared.is_left_behind(edit, added, theirs)
            and not shared.has_elsewhere(added, theirs)
            and not has_its_own_bound(change, edit, likeness)
        ):
            missing.append(Missing(edit.a, edit.b, place))
    # The end of a block is no change of its own when the twin has the block's start.
    touched = {change.a.symbols[at] for one in missing for at in one.before}
    touched |= {change.b.symbols[at] for one in missing for at in one.after}
    return [] if len(missing) < len(edits) and touched <= CLOSERS else missing


def _without_other_ways(twin: Sequence[int], added: Sequence[int], place: int) -> list[int]:
    """Blanks what a twin does just before its other exits: each way out needs its own unlock or clean-up."""
    symbols = list(twin)
    for at in range(len(added), len(twin)):
        if twin[at] not in _EXITS or twin[at - len(added) : at] != added:
            continue
        if at < place or not _FORKS.isdisjoint(twin[place : at - len(added)]):
            symbols[at - len(added) : at] = [symbol_of("")] * len(added)
    return symbols


def forgives_null(change: Script, edit: Edit) -> bool:
    """Whether only a `!` after a value comes or goes, which speaks to the compiler alone."""
    touched = change.a.symbols[edit.a.start : edit.a.stop] + change.b.symbols[edit.b.start : edit.b.stop]
    if (
        touched != [symbol_of("!")]
        or not edit.b.start
        or change.b.spellings[edit.b.start - 1] in _BEFORE_A_TEST
    ):
        return False
    before = change.b.symbols[edit.b.start - 1]
    return before & CLASS_MASK != SYNTAX or before in (symbol_of(")"), symbol_of("]"))


def holds_a_statement(form: Form, places: range) -> bool:
    return bisect_right(form.breaks, places.stop) - bisect_left(form.breaks, places.start) > 1


class _Shared:
    """What a twin has of the code before the change."""

    def __init__(self, script: Script) -> None:
        self._old = script.a
        matched = set(script.matches)
        self._matched = {at for at, _ in matched}
        self._places = {
            i + step: j + step
            for i, j in script.matches
            if all((i + step, j + step) in matched for step in range(GAP + 1))
            for step in range(GAP + 1)
        }
        self._sorted = sorted(self._places)
        taken = set(self._places.values())
        self._own = [at for at in range(script.b.head, len(script.b_as_a)) if at not in taken]

    def place_of(self, removed: range) -> range | None:
        """The twin must have most of what was removed or, for an insertion, the code on one side of it."""
        places = self._places
        if removed:
            shared = [places[at] for at in removed if at in places]
            return range(shared[0], shared[-1] + 1) if 2 * len(shared) >= len(removed) else None
        if removed.start - 1 in places and removed.start > self._old.head:
            return range(at := places[removed.start - 1] + 1, at)
        return range(at := places[removed.start], at) if removed.start in places else None

    def has_the_statement_of(self, edit: Edit, later: Form) -> bool:
        """Words that are only added to a statement are nothing to a twin that lacks most of its names."""
        if edit.a or holds_a_statement(later, edit.b):
            return True
        breaks = self._old.breaks
        part = min(bisect_right(breaks, edit.a.start - (edit.b.start not in later.breaks)), len(breaks) - 1)
        places = range(breaks[max(part - 1, 0)], breaks[part])
        names = [at for at in places if self._old.symbols[at] & CLASS_MASK not in (SYNTAX, LITERAL)]
        return 2 * len(self._matched.intersection(names)) >= len(names)

    def is_left_behind(self, edit: Edit, added: Sequence[int], twin: Sequence[int]) -> bool:
        """Whether the edit leads away from the twin, judged by the statements around it."""
        symbols, breaks = self._old.symbols, self._old.breaks
        start = breaks[max(bisect_right(breaks, edit.a.start) - 2, 0)]
        stop = breaks[min(bisect_left(breaks, edit.a.stop) + 1, len(breaks) - 1)]
        before, after = bisect_left(self._sorted, start) - 1, bisect_left(self._sorted, stop)
        first = self._places[self._sorted[before]] + 1 if before >= 0 else 0
        last = self._places[self._sorted[after]] if after < len(self._sorted) else len(twin)
        old, theirs = symbols[start:stop], twin[first:last]
        new = [*symbols[start : edit.a.start], *added, *symbols[edit.a.stop : stop]]
        return 2 * (Indel.distance(new, theirs) - Indel.distance(old, theirs)) > Indel.distance(old, new)

    def has_elsewhere(self, added: Sequence[int], twin: Sequence[int]) -> bool:
        own = [twin[at] for at in self._own]
        return GAP + 1 < len(added) <= len(own) and partial_ratio(added, own) >= _HAS_IT_ELSEWHERE


def _words(symbols: Sequence[int], span: range) -> set[int]:
    """The names and literals that are no locals, by their spelling alone."""
    return {symbols[at] >> CLASS_BITS for at in span if symbols[at] & CLASS_MASK not in (SYNTAX, LOCAL)}
