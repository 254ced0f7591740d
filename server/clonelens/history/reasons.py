"""Edits whose reason lies outside the code that two twins share, and so does not hold for the twin."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, takewhile

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import Role
from clonelens.core.words import words_of
from clonelens.diff.forms import CALL, CLASS_MASK, LITERAL, LOCAL, MEMBER, SYNTAX, Form, logic_of
from clonelens.diff.scope import RELEASES
from clonelens.diff.script import Script, edit_script
from clonelens.history.corrections import ABSENT, TESTS, is_spelled_as
from clonelens.history.missing import Missing
from clonelens.history.past import History

_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
# Here a compiler refuses a call that no longer fits its function.
_CHECKS_CALLS = frozenset({"c", "csharp", "go", "java", "kotlin", "rust", "swift"})
_NEAR = 12  # Symbols.
_NO_VALUE = frozenset({"!", "not", "null", "NULL", "nil", "None", "undefined", "nullptr"})
_LOCKS = re.compile(r"(?:un|r)?lock|mutex|acquire|synchronized")
_ESCAPES = re.compile(r"escape[sd]?|esc|quote|saniti[sz]e[ds]?|purify|htmlspecialchars")
# These clean up on every way out. A plain call in the twin may stand on another way than the new one.
_ALWAYS_CLOSES = frozenset({"defer", "with", "using", "use", "try", "closing"})


class Reasons:
    """`change` has led to the `changed` fragment, and the twin lacks what is `missing` of it."""

    def __init__(
        self, history: History, change: Script, changed: Fragment, missing: Sequence[Missing], twin: Fragment
    ) -> None:
        self._history, self._change, self._changed, self._twin = history, change, changed, twin
        self._form = change.b
        self._new_tokens = {change.b.tokens[at] for edit in missing for at in edit.after}

    def are_its_own(self, edit: Missing) -> bool:
        return (
            any(map(self._is_set_by_its_own_code, edit.after))
            or self._follows_its_callee(edit)
            or self._is_tested_by_the_twin(edit)
            or has_own_protection(self._shared, self._change, edit.after, edit.twin)
        )

    def _is_set_by_its_own_code(self, at: int) -> bool:
        """Whether it is a variable that got its value at a place where the twin gives it none."""
        form, roles = self._form, self._changed.file.tokens.roles
        if form.symbols[at] & CLASS_MASK != LOCAL:
            return False
        uses = (one for one in range(at, -1, -1) if form.symbols[one] == form.symbols[at])
        binding = next((one for one in uses if roles[form.tokens[one]] & Role.BINDS), None)
        if binding is None or form.tokens[binding] in self._new_tokens:
            return False
        if form.tokens[binding] < self._changed.body_first:  # The twin may have that parameter anywhere.
            return form.symbols[at] not in self._likeness.b_as_a[: self._likeness.b.head]
        return all(one != binding for one, _ in self._likeness.matches)

    def _follows_its_callee(self, edit: Missing) -> bool:
        """Whether it adapts a call to a new signature, of a function that the twin does not call."""
        awaited = list(_awaited(self._form, edit.after))
        for name in awaited or _called_around(self._form, edit.after.start):
            is_apart = self._twin.path != self._changed.path and bool(self._named(name, self._twin.path))
            is_checked = self._twin.group in _CHECKS_CALLS and not awaited
            if (is_apart or is_checked) and self._has_a_new_signature(name):
                return True
        return False

    def _is_tested_by_the_twin(self, edit: Missing) -> bool:
        form = self._form
        start = next((at for at in edit.after if form.spellings[at] in TESTS), None)
        if start is None or edit.before:
            return False
        stop = min(form.breaks[bisect_right(form.breaks, start)], edit.after.stop)
        return has_own_guard(self._shared, edit.twin, self._change.b_as_a[start:stop])

    def _has_a_new_signature(self, name: str) -> bool:
        """A function that is new itself had no calls to adapt, unless it is one more overload."""
        history = self._history
        files = (self._named(name, path) for path in filter(history.past.differs, history.engine.paths))
        return any(
            history.new_tokens(one)[: one.body_first - one.first].any()
            for namesakes in files
            if any(map(history.ancestor, namesakes))
            for one in namesakes
        )

    def _named(self, name: str, path: str) -> list[Fragment]:
        return [one for one in self._history.engine.functions(path) if one.name.rpartition(".")[2] == name]

    @cached_property
    def _shared(self) -> Script:
        """From the copy before its change to the twin."""
        return edit_script(self._change.a, logic_of(self._twin), only_locals=True)

    @cached_property
    def _likeness(self) -> Script:
        """From the changed copy to the twin."""
        return edit_script(self._form, logic_of(self._twin), only_locals=True)


def _awaited(form: Form, places: range) -> Iterator[str]:
    """The function that is called after each `await`."""
    for start in (at for at in places if form.spellings[at] == "await"):
        rest = range(start, form.breaks[bisect_right(form.breaks, start)])
        yield from [form.spellings[at] for at in rest if form.symbols[at] & CLASS_MASK == CALL][:1]


def _called_around(form: Form, place: int) -> list[str]:
    """The function among whose arguments a place lies, if there is one."""
    depth = 0
    for at in range(place - 1, form.breaks[bisect_right(form.breaks, place) - 1], -1):
        depth += (form.spellings[at] in _CLOSERS) - (form.spellings[at] in _OPENERS)
        if depth < 0:
            return [form.spellings[at - 1]] if form.symbols[at - 1] & CLASS_MASK == CALL else []
    return []


def has_own_guard(shared: Script, place: range, condition: Sequence[int]) -> bool:
    """Whether the script's later form tests the same things near a place, in words that the earlier lacks."""
    form, matched = shared.b, {at for _, at in shared.matches}
    subjects = {one for one in condition if one & CLASS_MASK not in (SYNTAX, LITERAL, CALL) and one != LOCAL}
    variables = {one for one in subjects if one & CLASS_MASK == LOCAL} or subjects
    untested = _taken_as_there(form) if _asks_if_it_is_there(condition) else set()
    for start, stop in pairwise(form.breaks):
        own = {shared.b_as_a[at] for at in range(start, stop) if at not in matched}
        tested = (shared.b_as_a[at] for at in range(start, stop) if at not in untested)
        is_near = start <= place.stop + _NEAR and place.start - 4 * _NEAR <= stop
        if (
            is_near
            and not (variables & own).isdisjoint(tested)
            and 2 * len(subjects & own) > len(subjects) - 1
            and not TESTS.isdisjoint(form.spellings[start:stop])
        ):
            return True
    return False


def has_own_protection(shared: Script, change: Script, added: range, place: range) -> bool:
    """Whether a twin locks, escapes or cleans up in words of its own what some `added` code does.

    The `shared` script leads to the twin, where that code would go to some `place`.
    """
    words = _doing(change.b, added)
    kinds = [kind for kind in (_LOCKS, _ESCAPES) if any(map(kind.fullmatch, words))]
    # To give back a lock that was always taken is clean-up.
    unlocks = locks_held(change.b, added) < 0
    if unlocks and all(locks_held(change.b, one.b) <= 0 for one in change.edits()):
        kinds = []
    cleans_up = not kinds and (unlocks or any(map(RELEASES.fullmatch, words)))
    if not (kinds or cleans_up) or not (subject := _subject(change, added.start)):
        return False
    form, matched = shared.b, {at for _, at in shared.matches}
    unshared = {at for at, symbol in enumerate(form.symbols) if symbol & CLASS_MASK != LITERAL} - matched
    for start, stop in pairwise(form.breaks):
        own = [at for at in range(start, stop) if at in unshared]
        if not subject.issubset(shared.b_as_a[start:stop]):
            continue
        if cleans_up and any(form.spellings[at] in _ALWAYS_CLOSES for at in own):
            return True
        found = {kind for kind in kinds if any(map(kind.fullmatch, _doing(form, own)))}
        if _LOCKS in found or (found and _reaches(shared, range(start, stop), place, subject)):
            return True
    return False


def locks_held(form: Form, places: range) -> int:
    """How many more locks some code takes than it gives back."""
    calls = ({*words_of(form.spellings[at])} for at in places if form.symbols[at] & CLASS_MASK == CALL)
    return sum(-1 if words & {"unlock", "release"} else bool(words & {"lock", "acquire"}) for words in calls)


def _reaches(shared: Script, escaping: range, place: range, subject: set[int]) -> bool:
    """Whether what a twin's statement escapes is not used raw at a place in another."""
    form, symbols = shared.b, shared.b_as_a
    part = form.part_at(place.start)
    if part == escaping or not subject.issubset(symbols[part.start : part.stop]):
        return True
    target = takewhile(lambda at: form.spellings[at] != "=", escaping)
    is_assignment = "=" in form.spellings[escaping.start : escaping.stop]
    return escaping.start < part.start and is_assignment and subject.issubset(symbols[at] for at in target)


def _doing(form: Form, places: Iterable[int]) -> set[str]:
    """The words of keywords, members and callees."""
    doing = (at for at in places if form.symbols[at] & CLASS_MASK in (SYNTAX, MEMBER, CALL))
    return {word for at in doing for word in words_of(form.spellings[at])}


def _subject(change: Script, start: int) -> set[int]:
    """The first variable or member from a place on in its statement, with the members that are read of it."""
    form, symbols = change.b, change.b_as_a
    rest = range(start, form.breaks[bisect_right(form.breaks, start)] if start < len(symbols) else start)
    first = next((at for at in rest if symbols[at] & CLASS_MASK in (LOCAL, MEMBER)), None)
    if first is None or symbols[first] == LOCAL:
        return set()
    members = takewhile(lambda at: symbols[at] & CLASS_MASK == MEMBER, range(first + 2, rest.stop, 2))
    return {symbols[at] for at in (first, *members)}


def _asks_if_it_is_there(condition: Sequence[int]) -> bool:
    """As `!link` and `link is None` do, of a plain variable."""
    rest = [one for one in condition if not is_spelled_as(one, _NO_VALUE)]
    return len(rest) < len(condition) and all(one & CLASS_MASK in (SYNTAX, LITERAL, LOCAL) for one in rest)


def _taken_as_there(form: Form) -> set[int]:
    """The places of values whose member is read, as in `link.is_public`, and not only their size."""
    following = enumerate(zip(form.spellings[1:], form.spellings[2:], strict=False))
    return {at for at, (access, member) in following if access in (".", "->") and member not in ABSENT}
