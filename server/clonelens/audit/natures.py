"""Tells a correction from a feature or a refactoring, by what an edit does to the code."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property

from msgspec import Struct

from clonelens.audit.looks import only_restyles
from clonelens.audit.quoting import WIDEST_CODE, clipped, closed, is_enclosed, quoted
from clonelens.core.fragments import Fragment
from clonelens.core.tokens import Role
from clonelens.core.words import words_of
from clonelens.diff.alignment import slides
from clonelens.diff.forms import (
    CALL,
    CLASS_MASK,
    LITERAL,
    LOCAL,
    MEMBER,
    NAME,
    SELF,
    SYNTAX,
)
from clonelens.diff.script import Edit, Script
from clonelens.history.corrections import (
    ABSENT,
    BRACKETS,
    CLOSING,
    COMPARISONS,
    EXITS,
    FALLBACKS,
    HANDLERS,
    JOINTS,
    OPERATORS,
    PROTECTS,
    TESTS,
    calls_in_texts,
)
from clonelens.syntax.more_languages import MARKUP


class Sort(StrEnum):
    """What an edit is."""

    GUARD = "guard"
    OPERATOR = "operator"
    PROTECTION = "lock, clean-up or escaping"
    CONDITION = "condition"
    VARIABLE = "variable"
    EXIT = "exit"
    HANDLING = "error handling"
    DECORATOR = "decorator"
    NUMBER = "number"
    WRAPPING = "call around a value"
    OTHER = "other code"
    STATEMENT = "statement"
    ARGUMENT = "argument"
    REMOVAL = "removal"
    TEXT = "text"
    STYLE = "style"


_WEIGHTS = {
    Sort.GUARD: 1.0,
    Sort.OPERATOR: 1.0,
    Sort.PROTECTION: 0.95,
    Sort.CONDITION: 0.9,
    Sort.VARIABLE: 0.8,
    Sort.EXIT: 0.8,
    Sort.HANDLING: 0.7,
    Sort.DECORATOR: 0.55,
    Sort.NUMBER: 0.55,
    Sort.WRAPPING: 0.6,
    Sort.OTHER: 0.46,
    Sort.STATEMENT: 0.44,
    Sort.ARGUMENT: 0.46,
    Sort.REMOVAL: 0.25,
    Sort.TEXT: 0.2,
    Sort.STYLE: 0.05,
}


_SAME_MEANING = [
    frozenset(words.split())
    for words in (
        "== ===",
        "!= !==",
        "var let const final val mut auto static",
        "function => array NULL null nullptr",
        "+= 1 ++",
        "self this $this cls super static & * ref",
        "else",
    )
]
_FAILS = re.compile(r"panic|abort|exit|die|err|bail|fail|fatal|reject|throw|raise")
_CHATTER = re.compile(
    r"log(?:ger|ging)?|console|print(?:ln|f)?|debug|trace|warn(?:ing)?s?|toast|metrics?|puts"
)
_SWITCHES = re.compile(r"features?|experiment(?:s|al)?|rollout|(?:en|dis)able")
_FILTERS = re.compile(r"where|filter")
_JOINT_AT_EDGE = re.compile(r"^(?:&&|\|\||and|or) | (?:&&|\|\||and|or)$")
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# A correction has at most about this many words. Each as many more halve its weight.
_FEW_WORDS = 14


class Nature(Struct, frozen=True, array_like=True, gc=False):
    """`weight`, up to 1, is how like a correction it is. `phrase` goes on "These copies ..."."""

    sort: Sort
    weight: float
    phrase: str


class Reading:
    """One edit of a script from the logic of one fragment to that of another.

    The words that are `gone` and those that `came` are each with their class.
    """

    def __init__(self, script: Script, edit: Edit, earlier: Fragment, later: Fragment) -> None:
        self._script, self._edit, self._earlier, self._later = script, edit, earlier, later
        old = [(script.a.symbols[at], script.a.spellings[at]) for at in edit.a]
        new = [(script.b_as_a[at], script.b.spellings[at]) for at in edit.b]
        self.gone, self.came = _beyond(old, new), _beyond(new, old)
        self._old, self._new = _logic_words(self.gone), _logic_words(self.came)

    @property
    def size(self) -> int:
        return len(self.gone) + len(self.came)

    @cached_property
    def nature(self) -> Nature:
        sort, size, weight = self._sort(), self.size, 1.0
        if sort in (Sort.GUARD, Sort.CONDITION):
            form, test = self._script.b, self.condition()
            words = set(form.spellings[test.start : test.stop])
            has_variable = any(form.symbols[at] & CLASS_MASK == LOCAL for at in test) or words & SELF
            # A test of a setting switches a feature. One for a missing value or a bound wards off a fault.
            weight = (1.0 if words & (ABSENT | COMPARISONS) else 0.75) * (
                1.0 if has_variable or words & FALLBACKS or self.is_filter() else 0.6
            )
            weight *= 0.2 if self._asks_a_switch(test) else 1.0
            above = max(test.start - self._edit.b.start - 1, 0)
            size = min(size, above + len(test) // 2 + size // 3)
        if self.is_markup():
            weight *= 0.6
        return Nature(sort, _WEIGHTS[sort] * smallness(size) * weight, self._phrase(sort))

    def _asks_a_switch(self, test: range) -> bool:
        """A test for a missing value or a size is about data, such as the `features` of a map."""
        form = self._script.b
        words = [(form.symbols[at] & CLASS_MASK, form.spellings[at]) for at in test]
        said = [word for _, word in words if word not in BRACKETS]
        is_data = ABSENT.intersection(said) - {"!", "not"} or (said[-1:] == ["features"] and "in" not in said)
        return not is_data and bool(_parts(words, _SWITCHES))

    def is_only_optional(self) -> bool:
        """Whether it only makes an access optional, which is mostly done to please a type checker."""
        return bool(self.came) and {word for _, word in self.came} <= {"?.", "&.", "?->"}

    def is_only_values(self) -> bool:
        """Whether numbers, texts or truth values give way to others, and no more."""
        words = self.gone + self.came
        return bool(self.gone) and all(
            kind == LITERAL or word.lower() in ("true", "false") for kind, word in words
        )

    def condition(self) -> range:
        """The symbols of the test that the edit adds, or adds to."""
        form, added = self._script.b, self._edit.b
        start = next((at for at in added if form.spellings[at] in TESTS), None)
        if start is None and "{" in (words := form.spellings[added.start : added.stop]) and EXITS & {*words}:
            return range(added.start, added.start + words.index("{"))
        if start is None:
            return added if self._edit.a else _from_joint_to_joint(form.spellings, added)
        stop = min(next(one for one in form.breaks if one > start), added.stop)
        stop = next((at for at in range(start + 1, stop) if form.spellings[at] in EXITS), stop)
        while stop > start + 1 and form.spellings[stop - 1] in ("{", ":", "then", "else", ";"):
            stop -= 1
        return range(start + 1, stop)

    def _sort(self) -> Sort:
        old, new, gone, came = self._old, self._new, self.gone, self.came
        kinds = {kind for kind, _ in gone + came}
        if self.is_markup() and only_restyles(self._script, [self._edit]):
            return Sort.STYLE
        if not kinds:
            return self._sort_of_move()
        if all(word in old | new for _, word in gone + came):
            if self._tells_false_from_zero():
                return Sort.OPERATOR
            if any(old | new <= words for words in _SAME_MEANING):
                return Sort.STYLE
            is_mixed = kinds == {SYNTAX, LITERAL} and self.size == 2 and gone and came
            if (
                not is_mixed
                and old | new <= OPERATORS
                and self.size <= 4
                and (kinds != {LITERAL} or (gone and came))
            ):
                return Sort.OPERATOR if kinds != {LITERAL} else Sort.NUMBER
        if kinds == {LITERAL} and (calls := self._calls_in_texts()):
            return Sort.PROTECTION if _parts([(CALL, one) for one in calls], PROTECTS) else Sort.WRAPPING
        if kinds == {LITERAL}:
            is_number = gone and came and all(word[:1].isdigit() for _, word in gone + came)
            return Sort.NUMBER if is_number else Sort.TEXT
        if not came:
            return Sort.REMOVAL
        if len(gone) == len(came) == 1 and kinds == {LOCAL}:
            return (
                Sort.VARIABLE
                if LOCAL not in self._script.b_as_a[self._edit.b.start : self._edit.b.stop]
                else Sort.STYLE
            )
        if len(gone) > 1 and 4 * len(gone) > len(came):
            return Sort.OTHER
        return self._sort_of_addition()

    def _tells_false_from_zero(self) -> bool:
        """Many functions of PHP return a position or `false`, and only `===` tells those apart."""
        words, added = self._script.b.spellings, self._edit.b
        is_strict = self._new <= {"===", "!=="} and self._later.group == "php"
        return is_strict and words[added.start - 1 : added.stop + 1 : 2] == [")", "false"]

    def _calls_in_texts(self) -> list[str]:
        """Those that come around a value in a placeholder."""
        old, new = (calls_in_texts(word for _, word in side) for side in (self.gone, self.came))
        return list(new - old) if len(self.gone) == len(self.came) and old <= new else []

    def only_wraps_in_a_text(self) -> bool:
        """Whether a string gains calls in its placeholders, and is otherwise as it was."""
        if len(self.came) != 1 or not (calls := self._calls_in_texts()):
            return False
        old, new = (Counter(words_of(side[0][1])) for side in (self.gone, self.came))
        return old + Counter(words_of(" ".join(calls))) == new

    def is_filter(self) -> bool:
        """Whether it is one more `.where(...)` in a query."""
        calls = [one for one in self.came if one[0] == CALL]
        is_link = not self.gone and self._is_within_part() and self.came[:1] == calls[:1]
        return is_link and bool(_parts(calls[:1], _FILTERS))

    def _sort_of_move(self) -> Sort:
        """Where words changed places, or brackets came or went."""
        a, b = self._edit.a, self._edit.b
        old, new = self._script.a.spellings[a.start : a.stop], self._script.b.spellings[b.start : b.stop]
        if [one for one in old if one not in BRACKETS] != [one for one in new if one not in BRACKETS]:
            return Sort.VARIABLE if len(old) <= 6 and self._is_within_part() else Sort.OTHER
        return Sort.WRAPPING if "(" in old + new and "{" not in old + new else Sort.STYLE

    def _sort_of_addition(self) -> Sort:
        new, gone, came, form = self._new, self.gone, self.came, self._script.b
        calls = [one for one in came if one[0] == CALL]
        is_test = new & TESTS or self._ends_a_test_in_go()
        if is_test and (new & EXITS or _parts(calls[:3], _FAILS)) and len(calls) <= 5:
            return Sort.GUARD
        if self.is_filter():
            return Sort.CONDITION
        if _parts(came[:2], _CHATTER) and not gone:
            return Sort.STYLE
        is_decorator = self._later.file.tokens.roles[form.tokens[self._edit.b.start]] & Role.DECORATOR
        protects = _parts(came if is_decorator else calls[:2], PROTECTS) and not _parts(gone, PROTECTS)
        if protects or new & CLOSING or came == [(SYNTAX, "await")]:
            return Sort.PROTECTION
        if new & HANDLERS or self._first_word() in HANDLERS - {"try"}:
            return Sort.HANDLING
        is_whole = self._edit.b.start in form.breaks and self._edit.b.stop in form.breaks
        if not gone and "," in (form.spellings[self._edit.b.start], form.spellings[self._edit.b.stop - 1]):
            return Sort.ARGUMENT
        # A test around code that was there, or one more in a condition.
        if came[-1] == (SYNTAX, ":="):
            return Sort.OTHER
        if new & TESTS and not is_whole and len(came) <= len(self.condition()) + 4:
            return Sort.CONDITION
        if self._is_within_part() and new & (JOINTS | FALLBACKS) and len(calls) <= 2:
            return Sort.CONDITION
        if new & TESTS and not gone and len(calls) <= 1 and len(came) <= 10:
            return Sort.CONDITION
        if gone:
            return Sort.OTHER
        if new & EXITS and len(came) <= 2:
            return Sort.EXIT
        if is_decorator or is_whole:
            return Sort.DECORATOR if is_decorator else Sort.STATEMENT
        return Sort.WRAPPING if calls and len(came) <= 3 else Sort.ARGUMENT

    def _ends_a_test_in_go(self) -> bool:
        """Go writes its guard around the call: `if err := call(); err != nil { return }`."""
        words = self._script.b.spellings[self._edit.b.start : self._edit.b.stop]
        test = words[: words.index("{")] if "{" in words else []
        return self._later.group == "go" and not COMPARISONS.isdisjoint(test)

    def _bounds(self) -> range:
        """The part of a statement in which the edit begins."""
        return self._script.b.part_at(self._first_word_at())

    def _first_word_at(self) -> int:
        """Brackets with which the edit begins may end the part before."""
        added, words = self._edit.b, self._script.b.spellings
        return next((at for at in added if words[at] not in BRACKETS), added.start)

    def _first_word(self) -> str:
        return next(
            (word for at in self._bounds() if (word := self._script.b.spellings[at]) not in BRACKETS), ""
        )

    def _is_within_part(self) -> bool:
        part, added = self._bounds(), self._edit.b
        return added.stop <= part.stop and len(added) < len(part)

    def is_markup(self) -> bool:
        form, start = self._script.b, self._bounds().start
        is_element = (
            start < len(form.tokens) and self._later.file.tokens.roles[form.tokens[start]] & Role.MARKUP
        )
        return bool(is_element) or self._later.group == MARKUP

    def _phrase(self, sort: Sort) -> str:
        """In the earlier fragment's own names."""
        script, edit = self._script, self._edit
        own = dict(zip(script.a.symbols, script.a.spellings, strict=True))
        names = {
            word: own[symbol]
            for word, symbol in zip(script.b.spellings, script.b_as_a, strict=True)
            if symbol & CLASS_MASK == LOCAL and symbol in own
        }
        if not edit.b or sort is Sort.REMOVAL:
            return f"leave out `{clipped(quoted(self._earlier, script.a, edit.a, {}))}`"
        if (
            sort in (Sort.GUARD, Sort.CONDITION)
            and (self._new & (TESTS | JOINTS) or sort is Sort.GUARD)
            and not self._old & COMPARISONS
        ):
            code = _JOINT_AT_EDGE.sub("", quoted(self._later, script.b, self.condition(), names))
            return f"check `{clipped(code[1:-1].strip() if is_enclosed(code) else code)}`"
        # Its statement where that is short, and else as much as fits from just before it.
        part = self._bounds()
        code = quoted(self._later, script.b, range(part.start, max(part.stop, edit.b.stop)), names)
        if len(code) > WIDEST_CODE and edit.b.start - 4 > part.start:
            code = "... " + quoted(
                self._later, script.b, range(edit.b.start - 3, max(part.stop, edit.b.stop)), names
            )
        return f"have `{clipped(closed(code))}`"


def smallness(words: int) -> float:
    return min(1.0, 2 / (1 + words / _FEW_WORDS))


def _from_joint_to_joint(words: Sequence[str], added: range) -> range:
    """An insertion can be read as starting at several places. Whole operands count, if there is a choice."""
    shifts = slides(words, added.start, added.stop, added.start, len(words) - added.stop)
    readings = (range(added.start + by, added.stop + by) for by in shifts if added)
    return next((one for one in readings if {words[one.start], words[one.stop - 1]} & JOINTS), added)


def _beyond(side: Sequence[tuple[int, str]], other: Sequence[tuple[int, str]]) -> list[tuple[int, str]]:
    """The words that the other side lacks, each with its class. Brackets do not count."""
    theirs, found = Counter(symbol for symbol, _ in other), []
    for symbol, word in side:
        theirs[symbol] -= 1
        if theirs[symbol] < 0 and not (symbol & CLASS_MASK == SYNTAX and word in BRACKETS):
            found.append((symbol & CLASS_MASK if symbol > 0 else NAME, word))
    return found


def _logic_words(words: Sequence[tuple[int, str]]) -> set[str]:
    """Keywords and operators, and the few others that do an operator's work."""
    return {
        word
        for kind, word in words
        if kind == SYNTAX or word in (("0", "1") if kind == LITERAL else ("min", "max"))
    }


def _parts(words: Sequence[tuple[int, str]], pattern: re.Pattern[str]) -> set[str]:
    names = (word for kind, word in words if kind in (CALL, MEMBER, NAME))
    return {
        part for name in names for part in map(str.lower, _PARTS.findall(name)) if pattern.fullmatch(part)
    }
