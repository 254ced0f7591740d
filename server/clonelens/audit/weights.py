"""How much a difference between two copies says, whatever the difference is."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.tokens import Role
from clonelens.diff.carrying import Obstacle
from clonelens.diff.forms import CALL, CLASS_MASK, LITERAL, LOCAL, MEMBER, NAME, SYNTAX, Form
from clonelens.diff.patches import Edits
from clonelens.diff.scope import is_common_member
from clonelens.diff.script import Script
from clonelens.reports.patterns import are_opposites

# Functions and blocks that share this many symbols are copies beyond doubt.
_AMPLE = {FragmentKind.FUNCTION: 40, FragmentKind.BLOCK: 70}
_WORTH = {SYNTAX: 0.4, LITERAL: 1.5, CALL: 4.0, MEMBER: 1.5, NAME: 1.5, LOCAL: 1.0}
_FITS = {
    Obstacle.OWN_CODE: 0.8,
    Obstacle.VARIABLE: 0.35,
    Obstacle.NAME: 0.75,
    Obstacle.EXIT: 0.8,
    Obstacle.SYNTAX: 0.6,
    Obstacle.MANIFOLD: 0.7,
}


def kinship(script: Script, a: Fragment, b: Fragment) -> float:
    """Up to 1: how surely two fragments are copies that should agree. The script leads from `a` to `b`."""
    shared = {at for at, _ in script.matches if at >= script.a.head}
    amount = min(len(shared) / _AMPLE[b.kind], 1.0)
    # Copies that call other functions do other work in the same frame.
    calls = [at in shared for at, symbol in enumerate(script.a.symbols) if symbol & CLASS_MASK == CALL]
    same_work = (sum(calls) + 1) / (len(calls) + 1)
    alike = min(max((script.alike - 0.5) / 0.42, 0.1), 1.0)
    is_deliberate = are_opposites(a, b) or bool(a.trivial and b.trivial)
    return amount * alike * min(0.3 + 0.85 * same_work, 1.0) * (0.5 if is_deliberate else 1.0)


def closeness(script: Script, changed: range) -> float:
    """Up to 1: how well the script's later form agrees with the earlier in the statements at some symbols.

    What is added between statements may be needed by the one before or by the one after.
    """
    form, matched = script.a, {at for at, _ in script.matches}
    first = bisect_right(form.breaks, changed.start) - 1
    last = bisect_left(form.breaks, changed.stop)
    parts = (
        [(first - 1, first), (first, first + 1), (first - 2, first + 2)] if first == last else [(first, last)]
    )
    shares = []
    for start, stop in parts:
        symbols = range(form.breaks[max(start, 0)], form.breaks[min(max(stop, 0), len(form.breaks) - 1)])
        worth = {at: _WORTH[form.symbols[at] & CLASS_MASK] for at in symbols}
        if worth:
            shares.append(sum(one for at, one in worth.items() if at in matched) / sum(worth.values()))
    share = sum(shares) / len(shares) if shares else 1.0
    return max(min(share + 0.05, 1.0), 0.3) ** 2


def bearing(shared: Script, change: Script, added: range, twin: Fragment) -> float:
    """Up to 1: whether what a `change` adds to a copy concerns the twin that the `shared` script leads to."""
    old, theirs, weight = set(shared.a.symbols), set(shared.b_as_a), 1.0
    new = change.b_as_a
    # Names that the copy was working with already, and the twin is not.
    if any(
        new[at] & CLASS_MASK in (MEMBER, NAME) and new[at] in old and new[at] not in theirs for at in added
    ):
        weight *= 0.45
    elif any(new[at] in shared.renames and new[at] & CLASS_MASK != LOCAL for at in added):
        weight *= 0.7
    # A variable that goes by another name there, and has no member in common, may be another kind of thing.
    renamed = {new[at] for at in added if new[at] in shared.renames and _member_at(change.b, new, at)}
    if any(
        not _members(shared.a, shared.a.symbols, one) & _members(shared.b, shared.b_as_a, one)
        for one in renamed
    ):
        weight *= 0.5
    # Another object's fields and keys, of which the twin's file knows nothing.
    unknown = [at + 2 for at in added if new[at] in shared.renames and _member_at(change.b, new, at)]
    unknown = [at for at in unknown if change.b.spellings[at].encode(errors="replace") not in twin.file.text]
    if unknown := [at for at in unknown if not is_common_member(change.b.spellings[at])]:
        weight *= 0.75 if all(new[at] & CLASS_MASK == CALL for at in unknown) else 0.45
    if "await" in change.b.spellings[added.start : added.stop] and not re.search(
        r"\b(?:async|await)\b", twin.source
    ):
        weight *= 0.2
    return weight


def _member_at(form: Form, symbols: Sequence[int], at: int) -> int | None:
    """A key in brackets counts as one."""
    if at + 2 >= len(symbols) or (access := form.spellings[at + 1]) not in (".", "->", "?.", "["):
        return None
    return symbols[at + 2] if access != "[" or symbols[at + 2] & CLASS_MASK == LITERAL else None


def _members(form: Form, symbols: Sequence[int], variable: int) -> set[int | None]:
    """Those that are read of a variable. Where none is, that is something to have in common too."""
    return {_member_at(form, symbols, at) for at, one in enumerate(symbols) if one == variable} - {None} or {
        None
    }


def fit(mend: Edits | Obstacle) -> float:
    """A change that rests on variables of its own is a feature of that copy."""
    return _FITS[mend] if isinstance(mend, Obstacle) else 1.0


def has_other_origin(script: Script, copy: Fragment, symbols: Sequence[int], place: range) -> bool:
    """Whether a local among some symbols is another thing in the script's later form than in the `copy`.

    It is if it gets its value from other calls or members, last before the `place`.
    """
    form, roles, matched = script.a, copy.file.tokens.roles, {at for at, _ in script.matches}
    set_at = {
        form.symbols[at]: at for at in range(form.head, place.start) if roles[form.tokens[at]] & Role.BINDS
    }
    return any(
        at not in matched and form.symbols[at] & CLASS_MASK in (CALL, MEMBER, NAME)
        for start in (set_at[one] for one in symbols if one in set_at)
        for at in range(start, form.breaks[bisect_right(form.breaks, start)])
    )


def scaled(weight: float, factor: float) -> float:
    """A weight up to 1, with its odds multiplied."""
    return weight * factor / (1 - weight + weight * factor)
