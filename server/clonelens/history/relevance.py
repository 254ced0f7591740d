"""Whether a change that a twin lacks is one that it could want.

Many twins are siblings: one was made from the other to do the same job on something else. Most of what
happens to one of them later is its own affair, and only corrections to what they share concern both.
"""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.tokens import KIND_BITS, Role
from clonelens.diff.forms import (
    CALL,
    CLASS_BITS,
    CLASS_MASK,
    LOCAL,
    MEMBER,
    NAME,
    SELF,
    SYNTAX,
    Form,
    logic_of,
)
from clonelens.diff.script import Script, edit_script
from clonelens.history.corrections import COMPARISONS, Effect, effects
from clonelens.history.missing import Missing, change_between
from clonelens.syntax.more_languages import MARKUP

# The share of their calls, members and literals that twins have in common: at the least, and as copies.
_LEAST_IN_COMMON, _IN_COMMON_AS_COPIES = 0.6, 0.88
# Copies in which this much lines up are expected to stay in step.
_ALIKE_AS_EQUALS = 0.92
_NEAR = 12  # Symbols on either side of an edit.
_WORD = re.compile(r"[A-Z]{3,}(?![a-z])|[A-Za-z][a-z]{2,}")


def concerns_twin(
    change: Script, changed: Fragment, missing: Sequence[Missing], twin_before: Form, twin: Fragment
) -> bool:
    """`change` has led to the `changed` fragment, and the twin lacks what is `missing` of it."""
    likeness = edit_script(change.a, logic_of(twin), only_locals=True)
    in_common = share_in_common(change.a, twin_before)
    missing = [one for one in missing if not _is_spelled_alike(change, one)]
    found = [one for one in effects(change, missing, likeness) if one is not Effect.COSMETIC]
    if (
        not found
        or in_common < _LEAST_IN_COMMON
        or _needs_other_variables(change, likeness, missing, changed)
        or _needs_its_own_file(change.b, missing, changed, twin)
        or _tells_them_apart(change.b, likeness.b, missing, changed, twin)
    ):
        return False
    if in_common < _IN_COMMON_AS_COPIES or _differ_in_subject(likeness, twin_before):
        return (
            min(found) is Effect.CORRECTION
            and _is_most_of(change, missing)
            and all(_is_in_shared_code(likeness, one) for one in missing)
            and not change_between(twin_before, likeness.b)  # Whoever edited both chose what each should get.
        )
    if changed.is_markup or likeness.alike < _ALIKE_AS_EQUALS or change.a.head < change.b.head:
        return min(found) is Effect.CORRECTION
    # What lies around a block differs, so even an exact one may change for the sake of its own function.
    least = Effect.TWEAK if changed.kind is FragmentKind.FUNCTION else Effect.REWIRING
    return min(found) >= least or max(found) is Effect.CORRECTION


def share_in_common(a: Form, b: Form) -> float:
    """Of their calls, members and literals."""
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


def _is_in_shared_code(likeness: Script, edit: Missing) -> bool:
    """Whether the twin has the very statements that the edit changes. A comparison is enough by itself."""
    if len(edit.before) == len(edit.after) == 1 and likeness.b.spellings[edit.twin.start] in COMPARISONS:
        return True
    breaks, matched = likeness.a.breaks, {at for at, _ in likeness.matches}
    start, stop = (
        breaks[bisect_right(breaks, edit.before.start) - 1],
        breaks[bisect_left(breaks, edit.before.stop)],
    )
    return matched.issuperset(
        range(max(start, edit.before.start - _NEAR), min(stop, edit.before.stop + _NEAR))
    )


def _needs_its_own_file(form: Form, missing: Sequence[Missing], changed: Fragment, twin: Fragment) -> bool:
    """Whether the new code uses a member or a global of its own file, of which the twin's knows nothing."""
    tokens = changed.file.tokens
    ours, theirs = tokens.values >> KIND_BITS, twin.file.tokens.values >> KIND_BITS
    elsewhere = tokens.roles & Role.ASIDE == 0  # An import can go along with the change.
    elsewhere[changed.first : changed.last] = False
    return any(
        form.spellings[at - 2] in SELF or (kind == NAME and ours[form.tokens[at]] in ours[elsewhere])
        for edit in missing
        for at in edit.after
        if (kind := form.symbols[at] & CLASS_MASK) in (CALL, MEMBER, NAME)
        and ours[form.tokens[at]] not in theirs
    )


def _tells_them_apart(
    form: Form, twin_form: Form, missing: Sequence[Missing], changed: Fragment, twin: Fragment
) -> bool:
    """Such as where code in invoices.py gains `invoice` or loses `order`, and its twin is in orders.py."""
    shared = os.path.commonprefix([changed.path, twin.path]).rfind(os.sep) + 1  # noqa: RUF071
    ours, theirs = (words_in([one.name, one.path[shared:]]) for one in (changed, twin))
    came = _named(form, (at for edit in missing for at in edit.after))
    gone = _named(twin_form, (at for edit in missing for at in edit.twin))
    return bool((came - gone) & (ours - theirs) or (gone - came) & (theirs - ours))


def _named(form: Form, places: Iterable[int]) -> set[str]:
    return words_in(
        form.spellings[at] for at in places if form.symbols[at] & CLASS_MASK not in (SYNTAX, LOCAL)
    )


def words_in(texts: Iterable[str]) -> set[str]:
    return {word.lower().removesuffix("s") for text in texts for word in _WORD.findall(text)}
