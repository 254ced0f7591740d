"""Whether a change that a twin lacks is one that it could want.

Many twins are siblings: one was made from the other to do the same job on something else. Most of what
happens to one of them later is its own affair, and only corrections to what they share concern both.
"""

import os
import re
from collections.abc import Iterable, Sequence

import numpy as np

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.tokens import Role
from clonelens.diff.forms import CLASS_BITS, CLASS_MASK, LOCAL, NAME, SYNTAX, Form, logic_of, symbol_of
from clonelens.diff.script import Script, edit_script
from clonelens.history.missing import Missing, change_between
from clonelens.syntax.more_languages import MARKUP

# The share of their calls, members and literals that twins have in common: at the least, and as plain copies.
_LEAST_IN_COMMON, _IN_COMMON_AS_COPIES = 0.78, 0.88
# A correction leaves this much of a fragment as it was, and adds at most so many symbols.
_KEPT_BY_A_CORRECTION, _LONGEST_CORRECTION = 0.8, 40
_SHORTEST_STEP = 3
_CONDITIONS = frozenset(map(symbol_of, ("if", "unless", "guard")))
_EXITS = frozenset(map(symbol_of, ("return", "raise", "throw", "continue", "break", "next")))
_WORD = re.compile(r"[A-Z]{3,}(?![a-z])|[A-Za-z][a-z]{2,}")


def concerns_twin(
    change: Script, changed: Fragment, missing: Sequence[Missing], twin_before: Form, twin: Fragment
) -> bool:
    """`change` has led to the `changed` fragment, and the twin lacks what is `missing` of it."""
    likeness = edit_script(change.a, logic_of(twin), only_locals=True)
    in_common = _in_common(change.a, twin_before)
    if in_common < _LEAST_IN_COMMON or all(_is_spelled_alike(change, one) for one in missing):
        return False
    are_siblings = in_common < _IN_COMMON_AS_COPIES or _differ_in_subject(likeness, twin_before)
    if changed.kind is FragmentKind.FUNCTION and not are_siblings:
        return True
    # What lies around a block differs, so even an exact one may change for the sake of its own function.
    added = sum(len(one.after) for one in missing)
    if 2 * added > len(change.a.symbols) or _needs_other_variables(change, likeness, missing, changed):
        return False
    if changed.kind is FragmentKind.BLOCK and all(
        _adds_an_outer_step(change.b, one, changed) for one in missing
    ):
        return False
    return not are_siblings or (
        change.alike >= _KEPT_BY_A_CORRECTION
        and added <= _LONGEST_CORRECTION
        and _is_most_of(change, missing)
        and not any(_adds_a_step(change.b, one) for one in missing)
        and not _names_its_own_subject(change.b, missing, changed, twin)
        and not change_between(twin_before, likeness.b)  # Whoever edited both chose what each should get.
    )


def _in_common(a: Form, b: Form) -> float:
    ours, theirs = ({one for one in _subject(form) if one & CLASS_MASK != NAME} for form in (a, b))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0


def _differ_in_subject(likeness: Script, twin_before: Form) -> bool:
    """Whether somewhere each had a call, member, type or string that the other never had."""
    a, b = likeness.a, likeness.b
    ours, theirs = _subject(a), _subject(twin_before)
    incidental = {
        symbol
        for symbol, text in zip(b.symbols, b.spellings, strict=True)
        if text[:1].isdigit() or (symbol & CLASS_MASK == NAME and not text[:1].isupper())
    }
    only_ours, only_theirs = ours - theirs, theirs - ours - incidental
    return any(
        not only_ours.isdisjoint(a.symbols[edit.a.start : edit.a.stop])
        and not only_theirs.isdisjoint(b.symbols[edit.b.start : edit.b.stop])
        for edit in likeness.edits()
    )


def _subject(form: Form) -> set[int]:
    return {symbol for symbol in form.symbols[form.head :] if symbol & CLASS_MASK not in (SYNTAX, LOCAL)}


def _is_spelled_alike(change: Script, edit: Missing) -> bool:
    """A name stays the same when it comes to be bound somewhere else."""
    before = change.a.symbols[edit.before.start : edit.before.stop]
    after = change.b.symbols[edit.after.start : edit.after.stop]
    return before != after and [one >> CLASS_BITS for one in before] == [one >> CLASS_BITS for one in after]


def _needs_other_variables(
    change: Script, likeness: Script, missing: Sequence[Missing], changed: Fragment
) -> bool:
    """Whether the new code reads a local that the twin lacks, and that the change does not declare."""
    form, roles = change.b, changed.file.tokens.roles
    shared = {likeness.a.symbols[at] for at, _ in likeness.matches} | set(likeness.b.symbols)
    declared = {
        form.symbols[at]
        for at in range(form.head, len(form.symbols))
        if roles[form.tokens[at]] & Role.BINDS and change.b_as_a[at] == LOCAL
    }
    return changed.group != MARKUP and any(
        form.symbols[at] & CLASS_MASK == LOCAL
        and form.symbols[at] not in declared
        and shared.isdisjoint((change.b_as_a[at], form.symbols[at]))
        for edit in missing
        for at in edit.after
    )


def _is_most_of(change: Script, missing: Sequence[Missing]) -> bool:
    """Where most of a change is to the copy's own code, the rest only follows from that."""
    whole = sum(len(edit.a) + len(edit.b) for edit in change.edits())
    return 2 * sum(len(edit.before) + len(edit.after) for edit in missing) >= whole


def _adds_a_step(form: Form, edit: Missing) -> bool:
    """Whether it only inserts statements, other than a check that leaves early."""
    added = form.symbols[edit.after.start : edit.after.stop]
    is_check = not _CONDITIONS.isdisjoint(added) and not _EXITS.isdisjoint(added)
    begins_one = any(at in edit.after for at in form.breaks)
    return not edit.before and len(added) >= _SHORTEST_STEP and begins_one and not is_check


def _adds_an_outer_step(form: Form, edit: Missing, block: Fragment) -> bool:
    """Such a statement stands between the block's own, and is as much its function's as the block's."""
    statements = block.file.tokens.statements_in(block.first, block.last)
    is_outer = statements[:, 0] >= np.maximum.accumulate(np.append(0, statements[:-1, 1]))
    starts = set(statements[is_outer, 0].tolist())
    return _adds_a_step(form, edit) and any(form.tokens[at] in starts for at in edit.after)


def _names_its_own_subject(form: Form, missing: Sequence[Missing], changed: Fragment, twin: Fragment) -> bool:
    """Such as `invoice`, where a function in invoices.py has a twin in orders.py."""
    added = (
        form.spellings[at]
        for edit in missing
        for at in edit.after
        if form.symbols[at] & CLASS_MASK not in (SYNTAX, LOCAL)
    )
    ours, theirs = (_words([one.name, *one.path.split(os.sep)[-2:]]) for one in (changed, twin))
    return not (ours - theirs - _words([twin.source])).isdisjoint(_words(added))


def _words(texts: Iterable[str]) -> set[str]:
    return {word.lower().removesuffix("s") for text in texts for word in _WORD.findall(text)}
