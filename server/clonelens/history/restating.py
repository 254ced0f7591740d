"""Edits that say in other words what was said before: by the changed copy, or by its twin."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence

from clonelens.core.tokens import BLOCK_END
from clonelens.diff.forms import CLASS_MASK, LITERAL, SYNTAX, Form, symbol_of
from clonelens.diff.script import Edit, Script


def _symbols(words: str) -> list[int]:
    return list(map(symbol_of, words.split()))


CLOSERS = frozenset(_symbols(f"{BLOCK_END} }} ) end"))

_MIRRORED = dict(zip(_symbols("< <= > >= == != === !=="), _symbols("> >= < <= == != === !=="), strict=True))
_NEGATED = dict(zip(_symbols("< <= > >= == != === !=="), _symbols(">= > <= < != == !== ==="), strict=True))
_NOT, _SKIPS = frozenset(_symbols("! not")), frozenset(_symbols("continue next return"))
_BOUNDS = frozenset({*_symbols("< <= > >= + -"), symbol_of("0", LITERAL), symbol_of("1", LITERAL)})
_BRACES = frozenset(_symbols("{ }"))
_JOINTS = frozenset(_symbols("&& || and or"))
_APART = _JOINTS | {symbol_of(",")}
_DEPTHS = dict(zip(_symbols("( [ ) ]"), (1, 1, -1, -1), strict=True))
_ENDS_AN_OPERAND = _APART.union(
    _BRACES, _MIRRORED, _symbols("= := => ++ -- ? : if elif elsif unless for while return assert not then")
)
_LOOPS = frozenset(_symbols("for foreach while until loop do"))
# Whether the larger operand is on the right, and whether the two may be equal.
_ORDERS = dict(zip(_symbols("< <= > >="), ((1, 0), (1, 1), (-1, 0), (-1, 1)), strict=True))
_ONE, _MINUS = symbol_of("1", LITERAL), symbol_of("-")


def is_restated(change: Script) -> bool:
    """Whether all of a change turns a comparison around, or turns a nested block into an early exit."""
    if not (edits := change.edits()):
        return False
    return _is_mirrored(change, edits[0]) or _is_early_exit(change, edits)


def _is_mirrored(change: Script, first: Edit) -> bool:
    old, new = change.a.symbols, change.b_as_a[change.b.head :]
    for start, at, stop in _comparisons(change.a, first.a.start):
        mirrored = [*old[at + 1 : stop], _MIRRORED[old[at]], *old[start:at]]
        if new == [*old[change.a.head : start], *mirrored, *old[stop:]]:
            return True
    return False


def _comparisons(form: Form, place: int) -> Iterator[tuple[int, int, int]]:
    """The start, the operator and the end of each in the part of a statement that holds a place."""
    symbols, part = form.symbols, form.part_at(place)
    for at in (at for at in part if symbols[at] in _MIRRORED):
        left, right = symbols[part.start : at][::-1], symbols[at + 1 : part.stop]
        yield at - _operand(left, -1), at, at + 1 + _operand(right, 1)


def _operand(symbols: Sequence[int], direction: int) -> int:
    """The length of the one with which some symbols begin. They are reversed if the `direction` is -1."""
    depth = 0
    for length, symbol in enumerate(symbols):
        # A form has no `;`, so the clauses of a `for` meet in two values.
        if not depth and length and SYNTAX not in (symbol & CLASS_MASK, symbols[length - 1] & CLASS_MASK):
            return length
        depth += direction * _DEPTHS.get(symbol, 0)
        if depth < 0 or (not depth and symbol in _ENDS_AN_OPERAND):
            return length
    return len(symbols)


def _is_early_exit(change: Script, edits: Sequence[Edit]) -> bool:
    old = change.a.symbols[edits[0].a.start : edits[-1].a.stop]
    new = change.b_as_a[edits[0].b.start : edits[-1].b.stop]
    # To negate one of several operands is not to negate the test.
    is_single = _JOINTS.isdisjoint(change.a.symbols[at] for at in change.a.part_at(edits[0].a.start))
    returns = new.count(symbol_of("return")) > old.count(symbol_of("return"))
    return is_single and _is_negated(old, new) and _ends_its_block(change, edits[-1], returns)


def _is_negated(old: Sequence[int], new: Sequence[int]) -> bool:
    """Whether one test became its opposite, and one exit came."""
    before, after = (Counter(one for one in side if one not in _BRACES) for side in (old, new))
    gone, came = list((before - after).elements()), list((after - before).elements())
    rest = [symbol for symbol in came if symbol not in _SKIPS]
    if len(came) != len(rest) + 1:
        return False
    if len(gone + rest) == 1:
        return _NOT.issuperset(gone + rest)
    return len(gone) == 1 and rest == [_NEGATED.get(gone[0])]


def _ends_its_block(change: Script, last: Edit, returns: bool) -> bool:
    """To skip code after the nested block, or the rest of a loop's rounds, is another behaviour."""
    symbols, at = change.a.symbols, last.a.start
    if last.b or len(last.a) != 1 or symbols[at] not in CLOSERS:
        return False
    rest = symbols[at + 1 :]
    is_in_callback = rest[1:2] == [symbol_of(")")]
    if returns and rest and not is_in_callback:
        return CLOSERS.issuperset(rest) and _LOOPS.isdisjoint(symbols)
    return CLOSERS.issuperset(rest[:1])


def has_its_own_bound(change: Script, edit: Edit, likeness: Script) -> bool:
    """Whether an edit moves a bound that the twin has moved in another way, as `< n` and `<= n - 1` do.

    `likeness` leads from the change's earlier form to the twin.
    """
    if not _moves_a_bound(change, edit) or not (shift := _loosening(change, edit)):
        return False
    form = change.a
    for own in likeness.edits():
        first, last = sorted((edit.a.start, own.a.start))
        is_one_part = bisect_right(form.breaks, first) == bisect_right(form.breaks, max(last - 1, first))
        is_beside = is_one_part and _APART.isdisjoint(form.symbols[first:last])
        if is_beside and _moves_a_bound(likeness, own) and shift * _loosening(likeness, own) >= 0:
            return True
    return False


def _loosening(script: Script, edit: Edit) -> int:
    """How many more values pass the comparison that holds an edit. It is 0 if there is none."""
    old, added = script.a.symbols, script.b.symbols[edit.b.start : edit.b.stop]
    for start, _, stop in _comparisons(script.a, edit.a.start - (not edit.a)):
        if start <= edit.a.start and edit.a.stop <= stop:
            new = [*old[start : edit.a.start], *added, *old[edit.a.stop : stop]]
            return _slack(new) - _slack(old[start:stop])
    return 0


def _slack(comparison: Sequence[int]) -> int:
    """By how much it is looser than `a < b`: 1 for `a <= b`, and -1 for `a < b - 1`."""
    if (middle := next((at for at, one in enumerate(comparison) if one in _ORDERS), None)) is None:
        return 0
    direction, slack = _ORDERS[comparison[middle]]
    for at in (at for at, one in enumerate(comparison) if one == _ONE):
        slack += direction * (1 if at > middle else -1) * (-1 if at and comparison[at - 1] == _MINUS else 1)
    return slack


def _moves_a_bound(script: Script, edit: Edit) -> bool:
    return _BOUNDS.issuperset(
        script.a.symbols[edit.a.start : edit.a.stop] + script.b.symbols[edit.b.start : edit.b.stop]
    )
