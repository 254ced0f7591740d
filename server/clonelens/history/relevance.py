"""Whether a change that a twin lacks is one that it could want.

Many twins are siblings: one was made from the other to do the same job on something else. Most of what
happens to one of them later is its own affair, and only corrections to what they share concern both.
"""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Container, Iterable, Mapping, Sequence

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
from clonelens.history.corrections import COMPARISONS, JOINTS, TESTS, Effect, effects
from clonelens.history.missing import GAP, Missing, change_between
from clonelens.syntax.more_languages import MARKUP

# The share of their calls, members and literals that twins have in common: at the least, and as copies.
_LEAST_IN_COMMON, _IN_COMMON_AS_COPIES = 0.6, 0.88
# Copies in which this much lines up are expected to stay in step.
_ALIKE_AS_EQUALS = 0.92
_FEW_OTHER_EDITS = 2
_A_SWAP = 2  # Symbols, of which one goes and one comes.
_NEAR = 12  # Symbols on either side of an edit.
_VERSION = re.compile(r"(?:(?<![a-zA-Z])v|V)(\d{1,3})(?![a-z\d])")
_RETIRED = frozenset({"legacy", "deprecated", "obsolete", "old", "unused"})
_WORD = re.compile(r"[A-Z]{3,}(?![a-z])|[A-Za-z][a-z]{2,}")


def concerns_twin(
    change: Script, changed: Fragment, missing: Sequence[Missing], twin_before: Form, twin: Fragment
) -> bool:
    """`change` has led to the `changed` fragment, and the twin lacks what is `missing` of it."""
    twins = _Twins(change, changed, twin_before, twin)
    missing = [one for one in missing if not _is_spelled_alike(change, one)]
    if twins.in_common < _LEAST_IN_COMMON:
        return False
    found = effects(change, missing, twins.likeness)
    if is_an_earlier_version(twin.path, changed.path):
        corrections = {one: effect for one, effect in found.items() if effect is not Effect.DECISION}
        return twins.share_a_fault(corrections, missing)
    return twins.should_stay_in_step(found) or twins.share_a_fault(found, missing)


def is_an_earlier_version(path: str, other: str) -> bool:
    """As api/v1 is of api/v2, or legacy/api of api. Such code is kept as it is, but for its faults."""
    path, other = _below_their_folder(path, other)
    if _RETIRED & (words_in([path]) - words_in([other])):
        return True
    numbers = zip(_VERSION.findall(path), _VERSION.findall(other), strict=False)
    return next((int(own) < int(theirs) for own, theirs in numbers if own != theirs), False)


def _below_their_folder(a: str, b: str) -> tuple[str, str]:
    """Two paths from the lowest folder that holds both. What lies above that says nothing of either."""
    shared = os.path.commonprefix([a, b]).rfind(os.sep) + 1  # noqa: RUF071
    return a[shared:], b[shared:]


class _Twins:
    """A copy that was changed, and a twin. `likeness` leads from the copy's earlier form to the twin."""

    def __init__(self, change: Script, changed: Fragment, twin_before: Form, twin: Fragment) -> None:
        self._change, self._changed, self._twin_before, self._twin = change, changed, twin_before, twin
        self.likeness = edit_script(change.a, logic_of(twin), only_locals=True)
        self.in_common = share_in_common(change.a, twin_before)
        is_close = self.in_common >= _IN_COMMON_AS_COPIES
        self._are_equals = is_close and self.likeness.alike >= _ALIKE_AS_EQUALS
        self._are_siblings = not is_close or _differ_in_subject(self.likeness, twin_before)

    def should_stay_in_step(self, found: Mapping[Missing, Effect]) -> bool:
        """Copies that were as good as equal share all but a change that only extends one of them."""
        edits = {one: effect for one, effect in found.items() if effect is not Effect.COSMETIC}
        if not edits or not self._are_equals or self._are_siblings or self._changed.is_markup:
            return False
        if self._needs_what_the_twin_lacks(edits) or self._tells_them_apart(edits):
            return False
        others = sum(effect < Effect.DECISION for effect in edits.values())
        if max(edits.values()) >= Effect.CORRECTION or others < min(len(edits), _FEW_OTHER_EDITS):
            return True
        return (
            min(edits.values()) is Effect.TWEAK
            and self._change.a.head >= self._change.b.head
            and not any(map(self._may_serve_its_surroundings, edits))
        )

    def share_a_fault(self, found: Mapping[Missing, Effect], missing: Sequence[Missing]) -> bool:
        """Any twins share the correction of code that both have, unless it follows from a larger change."""
        least = Effect.DECISION if self._are_equals else Effect.CORRECTION
        needed = [one for one, effect in found.items() if effect >= least and self._has_the_code_of(one)]
        if not needed or self._needs_what_the_twin_lacks(needed):
            return False
        if self._tells_them_apart([one for one in needed if found[one] is not Effect.SAFEGUARD]):
            return False
        if self._are_siblings and change_between(self._twin_before, self.likeness.b):
            return False  # Whoever edited both chose what each should get.
        others = len(self._change.edits(GAP)) - len(needed)
        if Effect.SAFEGUARD in map(found.get, needed) and others <= _FEW_OTHER_EDITS:
            return True
        return _is_most_of(self._change, [one for one in missing if one in needed or one not in found])

    def _has_the_code_of(self, edit: Missing) -> bool:
        is_slight = len(edit.before) + len(edit.after) <= _A_SWAP and self.likeness.alike >= _ALIKE_AS_EQUALS
        return is_slight or _is_in_shared_code(self.likeness, edit)

    def _needs_what_the_twin_lacks(self, edits: Collection[Missing]) -> bool:
        return (
            _needs_other_variables(self._change, self.likeness, edits, self._changed)
            or _needs_its_own_object(self._change.b, edits, self._changed, self._twin)
            or _needs_its_own_file(self._change.b, edits, self._changed, self._twin)
        )

    def _may_serve_its_surroundings(self, edit: Missing) -> bool:
        """What lies around twins differs: a block's function, or a function's object and file."""
        came = self._change.b_as_a[edit.after.start : edit.after.stop]
        if self._changed.kind is FragmentKind.BLOCK:
            return not came or not set(came) <= set(self.likeness.b_as_a)
        if not came:
            gone = self.likeness.b.spellings[edit.twin.start : edit.twin.stop]
            return not SELF.isdisjoint(gone) and (TESTS | JOINTS).isdisjoint(gone)
        is_reworked = bool(edit.before) and len(edit.before) + len(came) > _A_SWAP
        return is_reworked and bool(_unknown(self._change.b, edit, (CALL, MEMBER), self._changed, self._twin))

    def _tells_them_apart(self, edits: Collection[Missing]) -> bool:
        """Such as where code in invoices.py gains `invoice` or loses `order`, with a twin in orders.py."""
        paths = _below_their_folder(self._changed.path, self._twin.path)
        ours, theirs = words_in([self._changed.name, paths[0]]), words_in([self._twin.name, paths[1]])
        came = _named(self._change.b, (at for edit in edits for at in edit.after))
        gone = _named(self.likeness.b, (at for edit in edits for at in edit.twin))
        return bool((came - gone) & (ours - theirs) or (gone - came) & (theirs - ours))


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
    change: Script, likeness: Script, missing: Iterable[Missing], changed: Fragment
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


def _needs_its_own_object(form: Form, missing: Iterable[Missing], changed: Fragment, twin: Fragment) -> bool:
    """Whether the new code uses a member of `self` that the twin's file has only seen on other objects."""
    ours, theirs = (one.file.tokens.values >> KIND_BITS for one in (changed, twin))
    for edit in missing:
        for at in range(max(edit.after.start, 2), min(edit.after.stop + 2, len(form.symbols))):
            is_member = form.spellings[at - 2] in SELF and form.symbols[at] & CLASS_MASK in (
                CALL,
                MEMBER,
                NAME,
            )
            if is_member and edit.after:
                owner, access, name = ours[form.tokens[at - 2 : at + 1]]
                if not ((theirs[2:] == name) & ((theirs[:-2] == owner) | (theirs[1:-1] != access))).any():
                    return True
    return False


def _needs_its_own_file(form: Form, missing: Iterable[Missing], changed: Fragment, twin: Fragment) -> bool:
    """Whether the new code uses a global of its own file, of which the twin's knows nothing."""
    tokens = changed.file.tokens
    words = tokens.values >> KIND_BITS
    elsewhere = tokens.roles & Role.ASIDE == 0  # An import can go along with the change.
    elsewhere[changed.first : changed.last] = False
    unknown = (at for edit in missing for at in _unknown(form, edit, {NAME}, changed, twin))
    return any(words[form.tokens[at]] in words[elsewhere] for at in unknown)


def _unknown(
    form: Form, edit: Missing, classes: Container[int], changed: Fragment, twin: Fragment
) -> list[int]:
    """The places of the edit's names that are nowhere in the twin's file."""
    ours, theirs = changed.file.tokens.values, twin.file.tokens.values >> KIND_BITS
    return [
        at
        for at in edit.after
        if form.symbols[at] & CLASS_MASK in classes and ours[form.tokens[at]] >> KIND_BITS not in theirs
    ]


def _named(form: Form, places: Iterable[int]) -> set[str]:
    return words_in(
        form.spellings[at] for at in places if form.symbols[at] & CLASS_MASK not in (SYNTAX, LOCAL)
    )


def words_in(texts: Iterable[str]) -> set[str]:
    return {word.lower().removesuffix("s") for text in texts for word in _WORD.findall(text)}
