"""Tells an edit that corrects code from one that extends it.

A correction changes how code treats what it already works with. A feature brings something new: a further
step, argument, attribute or field. Of the old code only symbols are read, since a baseline has no more.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Container, Iterable
from enum import IntEnum
from functools import cache
from itertools import dropwhile, takewhile

from rapidfuzz.distance import Levenshtein

from clonelens.core.tokens import BLOCK_END
from clonelens.core.words import is_message, placeholders_in, words_of
from clonelens.diff.forms import (
    CALL,
    CLASS_BITS,
    CLASS_MASK,
    LITERAL,
    LOCAL,
    MEMBER,
    NAME,
    SELF,
    SYNTAX,
    symbol_of,
)
from clonelens.diff.script import Script
from clonelens.history.missing import Missing, holds_a_statement


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


BRACKETS = _set(f"( ) [ ] {{ }} , ; : . -> :: {BLOCK_END} end then do")
TESTS = _set("if unless guard assert elif elsif while")
EXITS = _set("return raise throw continue break goto next assert")
JOINTS = _set("&& || and or")
STYLING = re.compile(r"(?i)(?:class|style)(?:es|s|name)?$")
FALLBACKS = _set("?. &. ?-> ?? ?:")
_NOTHING = FALLBACKS | _set("null NULL nil None undefined nullptr isset empty")
ABSENT = _NOTHING | _set("err ! not len length size count ok")
COMPARISONS = _set("< <= > >= == != === !==")
OPERATORS = (
    COMPARISONS
    | JOINTS
    | _set("+ - * / // % += -= *= ! not is in & | << >> 0 1 true false True False min max")
)
HANDLERS = _set("try catch except rescue")
CLOSING = _set("finally defer ensure with using synchronized lock")
PROTECTS = re.compile(
    r"(?:un|r)?lock|mutex|acquire|release|atomic|transaction|rollback|close|free|dispose|destroy|cleanup|cancel"
    r"|abort|unlink|flush|unref|unsubscribe|escape[sd]?|esc|quote|saniti[sz]e[ds]?|purify|htmlspecialchars"
    r"|(?:url)?encode|validate|verify|authori[sz]e[d]?|permissions?|auth|csrf|clamp|required"
)

_GENERAL = ABSENT | OPERATORS | SELF
_FILLERS = BRACKETS - {"(", ")"} | {"else"}
_BLOCK_ENDS = _set(f"}} end {BLOCK_END}")
_DATA = frozenset({MEMBER, NAME, LOCAL})
_NAMED = _DATA | {CALL}
_FLAGS = _set("true false True False")
_IN_TESTS = JOINTS | FALLBACKS | {"?"}
_WARDING = ABSENT | _set("< <= > >=")
_PRESENCE = re.compile(r"null|nil|empty|blank|present|exists?|defined|numeric|array|nan|valid")
_EQUALITIES = _set("== != === !==")
_ACCESS = _set(". -> ?. &.")
# In words, which are the symbols other than brackets.
_SIMPLE_TEST, _FEW_WORDS, _LONGEST_CORRECTION, _LONGEST_GUARD = 4, 6, 12, 30
_LONGEST_CALLEE = 6  # In symbols.
_SLIP = 2  # In characters of a string.
_LOGGERS = _set("log nlog slog logger logging console print println printf puts debug")
_LENGTH = re.compile(r"[\d.]+(?:px|r?em|v[hw])")
_CALLEE = re.compile(r"(\w+)\(")
_QUOTES = re.compile(r"""["'`]""")


class Effect(IntEnum):
    """What an edit does. The higher it is, the more often a twin needs it too."""

    # Styling and wording.
    COSMETIC = 0
    # An addition that brings data of its own, or a long one.
    FEATURE = 1
    # Old code that is replaced or removed, or a few more words about what the twin has too.
    TWEAK = 2
    # A further test, a clean-up or another call, which may be a choice for one copy.
    DECISION = 3
    # A check of a bound, another operator, keyword or number, a slip in a string, or a call around a value.
    CORRECTION = 4
    # Another comparison, or a check or a fallback for a value that may be missing.
    SAFEGUARD = 5


def effects(change: Script, missing: Iterable[Missing], likeness: Script) -> dict[Missing, Effect]:
    """`likeness` leads from the change's earlier form to the twin. The end of a block has no effect."""
    edits = {one: _Difference(change, one, likeness) for one in missing}
    edits = {one: edit for one, edit in edits.items() if not edit.is_filler()}
    worded = {one: edit for one, edit in edits.items() if edit.has_words()}
    return {one: edit.effect() for one, edit in (worded or edits).items()}


class _Difference:
    """The words that an edit brings, as places in the later form, and the symbols that it takes away."""

    def __init__(self, change: Script, edit: Missing, likeness: Script) -> None:
        self._form, self._span, self._symbols = change.b, edit.after, change.b_as_a
        self._sides = (change.a, edit.before), (change.b, edit.after)
        self._known = {symbol >> CLASS_BITS for symbol in likeness.b_as_a} - {0}
        self._theirs = likeness.b.spellings[edit.twin.start : edit.twin.stop]
        self._old = change.a.symbols[edit.before.start : edit.before.stop]
        self._new = self._form.spellings[edit.after.start : edit.after.stop]
        left, self._came = Counter(self._old), list[int]()
        for at in edit.after:
            left[self._symbols[at]] -= 1
            if left[self._symbols[at]] < 0 and not is_spelled_as(self._symbols[at], BRACKETS):
                self._came.append(at)
        self._gone = [symbol for symbol in (+left).elements() if not is_spelled_as(symbol, BRACKETS)]
        self._words = {self._form.spellings[at] for at in self._came}

    def is_filler(self) -> bool:
        return all(is_spelled_as(one, _FILLERS) for one in self._old) and _FILLERS.issuperset(self._new)

    def has_words(self) -> bool:
        return bool(self._came or self._gone)

    def effect(self) -> Effect:
        if self._escapes_in_a_text():
            return Effect.CORRECTION
        if self._is_logging() or (not self._is_guard() and self._is_cosmetic()):
            return Effect.COSMETIC
        if effect := self._of_test():
            return effect
        if not self._gone:
            return self._of_addition()
        is_longer = len(self._came) > len(self._gone) + _FEW_WORDS
        return self._of_replacement() or (Effect.FEATURE if is_longer else Effect.TWEAK)

    def _escapes_in_a_text(self) -> bool:
        calls = (
            calls_in_texts(self._new) - calls_in_texts(self._theirs)
            if len(self._came) == len(self._gone) == 1
            else ()
        )
        return any(PROTECTS.fullmatch(word) for call in calls for word in words_of(call))

    def _is_guard(self) -> bool:
        """A test with an exit, in either order."""
        if not 0 < len(self._came) <= _LONGEST_GUARD or len(self._gone) > 1:
            return False
        words = self._form.spellings[self._came[0] : self._span.stop]
        is_checking = words[0] in TESTS | EXITS | {"else"} and not TESTS.isdisjoint(self._words)
        return is_checking and not EXITS.isdisjoint(takewhile(lambda word: word not in _BLOCK_ENDS, words))

    def _goes_on(self) -> bool:
        """Whether a guard is followed by code that brings names of its own."""
        spellings = self._form.spellings
        rest = dropwhile(lambda at: spellings[at] not in _BLOCK_ENDS, range(self._came[0], self._span.stop))
        return bool(self._new_of(rest, _NAMED))

    def _is_logging(self) -> bool:
        """Whether it only adds statements that write to a log."""
        breaks, spellings = self._form.breaks, self._form.spellings
        starts = breaks[bisect_left(breaks, self._span.start) : bisect_left(breaks, self._span.stop)]
        callees = [" ".join(spellings[at : at + _LONGEST_CALLEE]).partition("(")[0] for at in starts]
        is_added = bool(callees) and not self._gone and self._is_a_statement() and not self._words & TESTS
        return is_added and all(not _LOGGERS.isdisjoint(words_of(one)) and "=" not in one for one in callees)

    def _is_cosmetic(self) -> bool:
        spellings = self._form.spellings
        if not (texts := [at for at in self._came if self._class(at) == LITERAL]):
            return False
        labels = (at for at in range(max(self._span.start - 3, 0), texts[-1]) if self._class(at) == MEMBER)
        is_wording = texts == self._came and all(
            is_message(spellings[at]) or not self._distance(at) for at in texts
        )
        return (
            is_wording
            or any(STYLING.search(spellings[at]) for at in labels)
            or any(_LENGTH.fullmatch(spellings[at]) for at in texts)
        )

    def _of_test(self) -> Effect | None:
        """Of a new test: with an exit, around old code, with a remedy, or as part of an old test."""
        came, spellings = self._came, self._form.spellings
        if not came or len(came) > _LONGEST_GUARD or len(self._gone) > 1:
            return None
        if self._is_guard():
            if self._goes_on():
                return None
            return self._of_condition(self._condition()) or Effect.TWEAK
        if spellings[came[0]] in TESTS and len(came) > 1:
            body = range((test := self._condition()).stop, self._span.stop)
            is_plain = not self._new_of(body, _NAMED if len(body) > _LONGEST_CORRECTION else _DATA)
            return self._of_condition(test) if is_plain and not self._has_text(body) else None
        is_part = len(came) <= _LONGEST_CORRECTION and not self._is_a_statement() and not self._is_an_entry()
        return (self._of_condition(came) or Effect.TWEAK) if is_part and self._words & _IN_TESTS else None

    def _of_condition(self, places: Iterable[int]) -> Effect | None:
        """A test that needs a string or a variable of its own, or singles out a value, switches a feature."""
        spellings = self._form.spellings
        test = [at for at in places if spellings[at] not in BRACKETS]
        if self._has_text(test) or any(map(self._is_singled_out, test)):
            return None
        unknown = [at for at in self._new_of(test, _NAMED) if not self._asks_for_a_value(at)]
        if not unknown:
            if any(spellings[at] in _NOTHING or self._asks_for_a_value(at) for at in test):
                return Effect.SAFEGUARD
            is_warding = len(test) == 1 or any(spellings[at] in _WARDING for at in test)
            return Effect.CORRECTION if is_warding else Effect.DECISION
        is_simple = len(test) <= _SIMPLE_TEST and any(self._class(at) in (NAME, LOCAL) for at in test)
        return Effect.DECISION if is_simple and not self._new_of(test, {NAME, LOCAL}) else None

    def _asks_for_a_value(self, at: int) -> bool:
        """Whether it is a name such as `isEmpty`."""
        return self._class(at) in _NAMED and any(map(_PRESENCE.fullmatch, words_of(self._form.spellings[at])))

    def _of_replacement(self) -> Effect | None:
        """Of another operator, keyword, number or call on the same data, or of a slip in a string."""
        came, gone, spellings = self._came, self._gone, self._form.spellings
        if (
            max(len(came), len(gone)) > _FEW_WORDS
            or len(self._span) > _LONGEST_CORRECTION
            or self._is_a_statement()
            or any(is_spelled_as(one, TESTS) for one in gone)
        ):
            return None
        if not came:
            is_operator = all(one & CLASS_MASK == SYNTAX or is_spelled_as(one, OPERATORS) for one in gone)
            return Effect.CORRECTION if is_operator else None
        if (
            any(one & CLASS_MASK in (MEMBER, LOCAL) for one in gone)
            or any(self._class(at) in _DATA and spellings[at] not in _GENERAL for at in came)
            or any(self._distance(at) > min(_SLIP, len(spellings[at]) / 2) for at in self._strings(came))
        ):
            return None
        if any(self._class(at) == CALL and spellings[at] not in _GENERAL for at in came):
            return Effect.DECISION if len(came) == len(gone) == 1 else None
        if self._words & _FLAGS:
            return None
        return Effect.SAFEGUARD if self._words & (_NOTHING | COMPARISONS) else Effect.CORRECTION

    def _of_addition(self) -> Effect:
        came, words = self._came, self._words
        if not came:
            return Effect.TWEAK
        if len(came) > _LONGEST_CORRECTION:
            return Effect.FEATURE
        is_plain = not self._new_of(came, _DATA) and not self._has_text(came)
        if self._is_a_statement():
            if words <= EXITS:
                return Effect.CORRECTION
            if self._protects() and not self._strings(came) and not self._new_of(came, {MEMBER}):
                return Effect.DECISION
        elif self._first_word() in HANDLERS or (self._protects() and not self._new_of(came, {MEMBER})):
            return Effect.CORRECTION
        elif self._is_an_entry():
            is_plain = "=" in words or not (
                words & _FLAGS or self._strings(came) or self._new_of(came, _NAMED)
            )
        elif self._is_a_link():
            is_plain = not self._new_of(came, _NAMED)
        elif self._works_on_a_value():
            return Effect.CORRECTION
        else:
            is_plain |= not words.isdisjoint(OPERATORS - _FLAGS | {"="})
        return Effect.TWEAK if is_plain and len(came) <= _FEW_WORDS else Effect.FEATURE

    def _works_on_a_value(self) -> bool:
        """Whether it is an operator, a keyword such as `await`, or a call around a value or after it."""
        came, spellings = self._came, self._form.spellings
        if any(self._class(at) == CALL for at in came):
            return not self._new_of(came, _DATA)
        return not self._words & (_FLAGS | TESTS) and all(
            self._class(at) == SYNTAX or spellings[at] in OPERATORS or spellings[at].isdigit() for at in came
        )

    def _is_a_link(self) -> bool:
        """Whether it is a name in the middle of a chain, where a call is one more option."""
        is_named = any(self._class(at) in (CALL, MEMBER) for at in self._came)
        return is_named and not _ACCESS.isdisjoint(
            self._form.spellings[self._span.stop - 1 : self._span.stop + 1]
        )

    def _is_an_entry(self) -> bool:
        """Whether it is one more argument, or one more item of a list."""
        return self._new[-1] == "," or (self._new[0] == "," and self._new[-1] != "(")

    def _is_singled_out(self, at: int) -> bool:
        """Whether it is the one value that a rule is about, as in `id == 1`."""
        before, word = self._form.spellings[at - 1] if at else "", self._form.spellings[at]
        return self._class(at) == LITERAL and before in _EQUALITIES and word not in ("", "0")

    def _has_text(self, places: Iterable[int]) -> bool:
        """Whether a string is there that is neither empty nor the twin's."""
        return any(self._form.spellings[at] for at in self._new_of(self._strings(places), {LITERAL}))

    def _protects(self) -> bool:
        calls = (self._form.spellings[at] for at in self._came if self._class(at) == CALL)
        return any(PROTECTS.fullmatch(word) for call in calls for word in words_of(call))

    def _distance(self, at: int) -> int:
        """From a literal to the closest word that the twin has in its place. Quotes differ by dialect."""
        text = _QUOTES.sub("", self._form.spellings[at])
        distances = (Levenshtein.distance(text, _QUOTES.sub("", old)) for old in self._theirs)
        return min(distances, default=len(text) or 1)

    def _condition(self) -> range:
        """Of the first test that came."""
        spellings, breaks = self._form.spellings, self._form.breaks
        start = next(at for at in self._came if spellings[at] in TESTS) + 1
        stop = min(breaks[bisect_right(breaks, start - 1)], self._span.stop)
        return range(start, next((at for at in range(start, stop) if spellings[at] in EXITS), stop))

    def _is_a_statement(self) -> bool:
        """Whether a whole one comes or goes."""
        return any(holds_a_statement(form, span) for form, span in self._sides)

    def _first_word(self) -> str:
        start = self._form.breaks[bisect_right(self._form.breaks, self._came[0]) - 1]
        return next((word for word in self._form.spellings[start : start + 3] if word not in BRACKETS), "")

    def _new_of(self, places: Iterable[int], classes: Container[int]) -> list[int]:
        """Those of some classes that the twin lacks."""
        return [
            at
            for at in places
            if self._class(at) in classes
            and self._form.spellings[at] not in _GENERAL
            and self._symbols[at] >> CLASS_BITS not in self._known
        ]

    def _strings(self, places: Iterable[int]) -> list[int]:
        spellings = self._form.spellings
        return [at for at in places if self._class(at) == LITERAL and not spellings[at][:1].isdigit()]

    def _class(self, at: int) -> int:
        return self._form.symbols[at] & CLASS_MASK


def calls_in_texts(spellings: Iterable[str]) -> Counter[str]:
    """The callees in the placeholders of those that are strings."""
    placeholders = (one for text in spellings if "{" in text for one in placeholders_in(text))
    return Counter(call for one in placeholders for call in _CALLEE.findall(one))


def is_spelled_as(symbol: int, words: frozenset[str]) -> bool:
    return symbol >> CLASS_BITS in _hashes(words)


@cache
def _hashes(words: frozenset[str]) -> set[int]:
    return {symbol_of(word) >> CLASS_BITS for word in words}
