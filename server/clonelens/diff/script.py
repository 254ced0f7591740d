"""The edit script between two forms. Hovers, reports and drift all read this one."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from clonelens.core.fragments import Fragment
from clonelens.diff.alignment import Match, matches_within, paired_parts
from clonelens.diff.forms import CALL, CLASS_BITS, CLASS_MASK, LOCAL, MEMBER, NAME, SYNTAX, Form, text_of


class Edit(Struct, frozen=True):
    """Symbols of `a` that give way to symbols of `b`. An empty range is a point between two."""

    a: range
    b: range


class Script(Struct, frozen=True, eq=False):
    """How `a` becomes `b`: first the `renames`, and then the edits between the `matches`.

    `b_as_a` is b's symbols under a's names. A local that `a` lacks is plain LOCAL there.
    """

    a: Form
    b: Form
    renames: dict[int, int]
    b_as_a: list[int]
    matches: list[Match]

    @property
    def alike(self) -> float:
        """The share of the two bodies that lines up."""
        a, b = self.a, self.b
        total = len(a.symbols) - a.head + len(b.symbols) - b.head
        return 2 * (len(self.matches) - bisect_left(self.matches, (a.head, 0))) / total if total else 1.0

    def edits(self, gap: int = 0) -> list[Edit]:
        """Those after the head. Edits at most `gap` symbols apart count as one."""
        edits: list[Edit] = []
        next_a, next_b = self.a.head, self.b.head
        for i, j in (*self.matches, (len(self.a.symbols), len(self.b.symbols))):
            if i < next_a:
                continue
            if i > next_a or j > next_b:
                if edits and next_a - edits[-1].a.stop <= gap:
                    last = edits.pop()
                    next_a, next_b = last.a.start, last.b.start
                edits.append(Edit(range(next_a, i), range(next_b, j)))
            next_a, next_b = i + 1, j + 1
        return edits


@lru_cache(maxsize=64)
def written_script(a: Fragment, b: Fragment) -> Script:
    """Between all that is written in two fragments."""
    return edit_script(text_of(a), text_of(b))


def edit_script(a: Form, b: Form, only_locals: bool = False) -> Script:
    """Locals can be renamed. Unless `only_locals`, so can other names and members that are read repeatedly.

    Calling another function, or naming another constant once, changes what the code does and is no rename.
    """
    return _script(a, b, only_locals)


@lru_cache(maxsize=128)
def _script(a: Form, b: Form, only_locals: bool) -> Script:
    """Judging one twin asks for the same few scripts several times."""
    if a.symbols == b.symbols and a.head == b.head:
        return Script(a, b, {}, b.symbols, [(at, at) for at in range(len(a.symbols))])
    names = _counterparts(a, b, only_locals)
    renames = {old: new for old, new in names.items() if old >> CLASS_BITS != new >> CLASS_BITS}
    # A name that was not renamed must not pass for the one that became another.
    as_a = {old: -old for old in renames} | {new: old for old, new in names.items()}
    b_as_a = [
        LOCAL if symbol & CLASS_MASK == LOCAL and as_a.get(symbol, -1) < 0 else as_a.get(symbol, symbol)
        for symbol in b.symbols
    ]
    return Script(a, b, renames, b_as_a, _matches(a, b, (a.symbols, b_as_a), (a.symbols, b_as_a)))


@lru_cache(maxsize=128)
def facing_symbols(a: Form, b: Form) -> Sequence[Match]:
    """Those that stand in each other's place, whatever they are called."""
    return _matches(a, b, (a.blinded(), b.blinded()), (shapes_of(a), shapes_of(b)))


_Sides = tuple[Sequence[int], Sequence[int]]


def _matches(a: Form, b: Form, paired_by: _Sides, matched_by: _Sides) -> list[Match]:
    left, right = matched_by
    matches = matches_within(left, range(a.head), right, range(b.head), floor=0)
    for in_a, in_b in paired_parts(paired_by[0], a.breaks, paired_by[1], b.breaks):
        matches += matches_within(left, in_a, right, in_b)
    return matches


def _counterparts(a: Form, b: Form, only_locals: bool) -> dict[int, int]:
    """Names of `a` to those of `b`, one to one.

    Three things speak for a pair: the same spelling, being declared at the same place, and standing in each
    other's place most of the time. Any two outweigh the third, so lines that were swapped mislead no one.
    """
    classes = (LOCAL,) if only_locals else (LOCAL, NAME, MEMBER)
    left, right, head = a.symbols, b.symbols, a.head
    facing = [
        (i, j)
        for i, j in facing_symbols(a, b)
        if left[i] & CLASS_MASK in classes and right[j] & CLASS_MASK in classes
    ]
    votes = Counter([(left[i], right[j]) for i, j in facing if i >= head])
    (uses_a, first_a), (uses_b, first_b) = _usage(a), _usage(b)
    declared = {
        (left[i], right[j]) for i, j in facing if first_a.get(left[i]) == i and first_b.get(right[j]) == j
    }
    kept = {(name, name) for name in first_a.keys() & first_b.keys()}
    support = {}
    for old, new in {*votes, *declared, *kept}:
        is_same = old >> CLASS_BITS == new >> CLASS_BITS
        is_usual = 2 * votes[old, new] > min(uses_a[old], uses_b[new]) > 0
        is_renameable = (old & CLASS_MASK == LOCAL or uses_a[old] > 1) and (
            new & CLASS_MASK == LOCAL or uses_b[new] > 1
        )
        if (old & CLASS_MASK == MEMBER) == (new & CLASS_MASK == MEMBER) and (is_same or is_renameable):
            support[old, new] = (is_same + ((old, new) in declared) + is_usual, votes[old, new], is_same)
    names: dict[int, int] = {}
    taken = set()
    for old, new in sorted(support, key=lambda pair: (support[pair], pair), reverse=True):
        if support[old, new][0] and old not in names and new not in taken:
            names[old] = new
            taken.add(new)
    return names


@lru_cache(maxsize=64)
def shapes_of(form: Form) -> Sequence[int]:
    """With all names alike, and all literals."""
    return [
        symbol if (symbol_class := symbol & CLASS_MASK) == SYNTAX else min(symbol_class, CALL)
        for symbol in form.symbols
    ]


@lru_cache(maxsize=64)
def _usage(form: Form) -> tuple[Counter[int], dict[int, int]]:
    """How often the body has each symbol, and the first place of each local."""
    places = reversed(
        [(symbol, at) for at, symbol in enumerate(form.symbols) if symbol & CLASS_MASK == LOCAL]
    )
    return Counter(form.symbols[form.head :]), dict(places)
