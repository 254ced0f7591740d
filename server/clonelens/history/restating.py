"""Edits that say in other words what was said before: by the changed copy, or by its twin."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from clonelens.core.tokens import BLOCK_END
from clonelens.diff.forms import LITERAL, symbol_of
from clonelens.diff.script import Edit, Script


def _symbols(words: str) -> list[int]:
    return list(map(symbol_of, words.split()))


CLOSERS = frozenset(_symbols(f"{BLOCK_END} }} ) end"))

_MIRRORED = dict(zip(_symbols("< <= > >= == != === !=="), _symbols("> >= < <= == != === !=="), strict=True))
_NEGATED = dict(zip(_symbols("< <= > >= == != === !=="), _symbols(">= > <= < != == !== ==="), strict=True))
_NOT, _SKIPS = frozenset(_symbols("! not")), frozenset(_symbols("continue next return"))
_BOUNDS = frozenset({*_symbols("< <= > >= + -"), symbol_of("0", LITERAL), symbol_of("1", LITERAL)})
_BRACES = frozenset(_symbols("{ }"))
_APART = frozenset(_symbols("&& || and or ,"))


def is_restated(change: Script) -> bool:
    """Whether all of a change turns a comparison around, or turns a nested block into an early exit."""
    if not (edits := change.edits()):
        return False
    old = change.a.symbols[edits[0].a.start : edits[-1].a.stop]
    new = change.b_as_a[edits[0].b.start : edits[-1].b.stop]
    return _is_mirrored(old, new) or (_is_negated(old, new) and _ends_its_block(change, edits[-1]))


def _is_mirrored(old: Sequence[int], new: Sequence[int]) -> bool:
    places = [at for at, symbol in enumerate(old) if symbol in _MIRRORED]
    if len(places) != 1 or len(old) == 1:
        return False
    at = places[0]
    return list(new) == [*old[at + 1 :], _MIRRORED[old[at]], *old[:at]]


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


def _ends_its_block(change: Script, last: Edit) -> bool:
    """Code after the nested block would be skipped too, which is another behaviour."""
    symbols, at = change.a.symbols, last.a.start
    if last.b or len(last.a) != 1 or symbols[at] not in CLOSERS:
        return False
    return CLOSERS.issuperset(symbols[at + 1 : at + 2])


def has_its_own_bound(change: Script, edit: Edit, likeness: Script) -> bool:
    """Whether an edit moves a bound that the twin has moved in another way, as `< n` and `<= n - 1` do.

    `likeness` leads from the change's earlier form to the twin.
    """
    if not _moves_a_bound(change, edit):
        return False
    form = change.a
    for own in likeness.edits():
        first, last = sorted((edit.a.start, own.a.start))
        is_one_part = bisect_right(form.breaks, first) == bisect_right(form.breaks, max(last - 1, first))
        if is_one_part and _APART.isdisjoint(form.symbols[first:last]) and _moves_a_bound(likeness, own):
            return True
    return False


def _moves_a_bound(script: Script, edit: Edit) -> bool:
    return _BOUNDS.issuperset(
        script.a.symbols[edit.a.start : edit.a.stop] + script.b.symbols[edit.b.start : edit.b.stop]
    )
