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

from rapidfuzz.distance import Levenshtein

from clonelens.core.tokens import BLOCK_END
from clonelens.core.words import is_prose, words_of
from clonelens.diff.forms import CALL, CLASS_BITS, CLASS_MASK, LITERAL, LOCAL, MEMBER, NAME, SELF, symbol_of
from clonelens.diff.script import Script
from clonelens.history.missing import Missing


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


BRACKETS = _set(f"( ) [ ] {{ }} , ; : . -> :: {BLOCK_END} end then do")
TESTS = _set("if unless guard assert elif elsif while")
EXITS = _set("return raise throw continue break goto next assert")
JOINTS = _set("&& || and or")
FALLBACKS = _set("?. &. ?-> ?? ?:")
ABSENT = FALLBACKS | _set(
    "null NULL nil None undefined nullptr isset empty err ! not len length size count ok"
)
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
_DATA = frozenset({MEMBER, NAME, LOCAL})
_NAMED = _DATA | {CALL}
_EQUALITIES = _set("== != === !==")
_ACCESS = _set(". -> ?. &.")
# In words, which are the symbols other than brackets.
_SIMPLE_TEST, _FEW_WORDS, _LONGEST_CORRECTION, _LONGEST_GUARD = 4, 6, 12, 30
# In characters of a string.
_SLIP, _REWRITTEN = 2, 40
_STYLING = re.compile(r"(?i)(?:class|style)(?:es|s|name)?$")
_LENGTH = re.compile(r"[\d.]+(?:px|r?em|v[hw])")
_PLACEHOLDER = re.compile(r"[$#]?\{[^{}]*\}|%\w")
_QUOTES = re.compile(r"""["'`]""")


class Effect(IntEnum):
    """What an edit does. The higher it is, the more often a twin needs it too."""

    # Styling and wording.
    COSMETIC = 0
    # More than a few words that come or go.
    FEATURE = 1
    # A short statement that comes or goes, a few words with a new name, or a check of something new.
    TWEAK = 2
    # A few words that the twin has too, such as one of its variables as an argument.
    REWIRING = 3
    # A guard, operator, bound, call, fallback, escaping or clean-up, on what the twin has too.
    CORRECTION = 4


def effects(change: Script, missing: Iterable[Missing], likeness: Script) -> list[Effect]:
    """`likeness` leads from the change's earlier form to the twin. The end of a block has no effect."""
    edits = (_Difference(change, one, likeness) for one in missing)
    return [edit.effect() for edit in edits if not edit.is_filler()]


class _Difference:
    """The words that an edit brings, as places in the later form, and the symbols that it takes away."""

    def __init__(self, change: Script, edit: Missing, likeness: Script) -> None:
        self._form, self._span, self._symbols = change.b, edit.after, change.b_as_a
        self._sides = (change.a.breaks, edit.before), (change.b.breaks, edit.after)
        self._known = {symbol >> CLASS_BITS for symbol in likeness.b_as_a} - {0}
        self._theirs = likeness.b.spellings[edit.twin.start : edit.twin.stop]
        self._old = change.a.symbols[edit.before.start : edit.before.stop]
        self._new = self._form.spellings[edit.after.start : edit.after.stop]
        left, self._came = Counter(self._old), list[int]()
        for at in edit.after:
            left[self._symbols[at]] -= 1
            if left[self._symbols[at]] < 0 and not _is_among(self._symbols[at], BRACKETS):
                self._came.append(at)
        self._gone = [symbol for symbol in (+left).elements() if not _is_among(symbol, BRACKETS)]
        self._words = {self._form.spellings[at] for at in self._came}

    def is_filler(self) -> bool:
        return all(_is_among(one, _FILLERS) for one in self._old) and _FILLERS.issuperset(self._new)

    def effect(self) -> Effect:
        came, size = self._came, max(len(self._came), len(self._gone))
        if self._is_guard():
            return Effect.CORRECTION if self._wards_off(self._condition()) else Effect.TWEAK
        if self._is_cosmetic():
            return Effect.COSMETIC
        if self._corrects():
            return Effect.CORRECTION
        if self._words & (HANDLERS | CLOSING) and size <= _LONGEST_GUARD:
            return Effect.TWEAK
        if size > _FEW_WORDS or any(self._distance(at) > _REWRITTEN for at in self._strings(came)):
            return Effect.FEATURE
        is_known = came and not self._is_a_statement() and not self._new_of(came, _NAMED | {LITERAL})
        return Effect.REWIRING if is_known else Effect.TWEAK

    def _is_guard(self) -> bool:
        """A test with an exit, in either order."""
        is_short = 0 < len(self._came) <= _LONGEST_GUARD and len(self._gone) <= 1
        is_checking = is_short and self._form.spellings[self._came[0]] in TESTS | EXITS | {"else"}
        return is_checking and bool(self._words & TESTS and self._words & EXITS)

    def _is_cosmetic(self) -> bool:
        spellings = self._form.spellings
        if not (texts := [at for at in self._came if self._class(at) == LITERAL]):
            return False
        labels = (at for at in range(max(self._span.start - 3, 0), texts[-1]) if self._class(at) == MEMBER)
        is_wording = texts == self._came and all(
            is_prose(_PLACEHOLDER.sub("", spellings[at])) or not self._distance(at) for at in texts
        )
        return (
            is_wording
            or any(_STYLING.search(spellings[at]) for at in labels)
            or any(_LENGTH.fullmatch(spellings[at]) for at in texts)
        )

    def _corrects(self) -> bool:
        if not self._came:
            is_slight = len(self._span) <= _LONGEST_CORRECTION and not self._is_a_statement()
            return is_slight and all(_is_among(symbol, OPERATORS) for symbol in self._gone)
        if self._gone:
            return self._replaces_logic()
        if self._form.spellings[self._came[0]] in TESTS:  # Around old code, or with a remedy of its own.
            test = self._condition()
            body = range(test.stop, self._span.stop)
            is_plain = not self._new_of(body, _NAMED) and not self._has_text(body)
            return len(self._came) <= _LONGEST_GUARD and is_plain and self._wards_off(test)
        return len(self._came) <= _LONGEST_CORRECTION and self._adds_logic()

    def _replaces_logic(self) -> bool:
        """Another operator, keyword, number or call on the same data, or a slip in a string."""
        came, spellings = self._came, self._form.spellings
        return (
            max(len(came), len(self._gone)) <= _FEW_WORDS
            and len(self._span) <= _LONGEST_CORRECTION
            and not self._is_a_statement()
            and not any(one & CLASS_MASK in (MEMBER, LOCAL) for one in self._gone)
            and all(self._class(at) not in _DATA or spellings[at] in _GENERAL for at in came)
            and all(self._distance(at) <= min(_SLIP, len(spellings[at]) / 2) for at in self._strings(came))
        )

    def _adds_logic(self) -> bool:
        came, words = self._came, self._words
        if self._is_a_statement():
            return words <= EXITS or (self._protects() and not self._strings(came))
        if self._first_word() in HANDLERS or (self._protects() and not self._new_of(came, {MEMBER})):
            return True
        if self._new[-1] == "," or (self._new[0] == "," and self._new[-1] != "("):
            return False  # One more argument or entry.
        if words & (JOINTS | FALLBACKS):
            is_default = all(self._class(at) == LITERAL for at in came[1:]) and not self._has_text(came)
            return is_default or self._wards_off(came)
        # A call around a value or after it. In the middle of a chain it is one more option.
        is_link = not _ACCESS.isdisjoint(self._form.spellings[self._span.stop - 1 : self._span.stop + 1])
        is_call = any(self._class(at) == CALL for at in came) and not is_link
        return (is_call and not self._new_of(came, _DATA)) or words <= OPERATORS | EXITS | {"await"}

    def _wards_off(self, test: Iterable[int]) -> bool:
        """Whether it tests the twin's own data for a missing value or a bound, or asks a variable one thing.

        Any other test switches a feature.
        """
        spellings = self._form.spellings
        test = [at for at in test if spellings[at] not in BRACKETS]
        if self._has_text(test) or any(map(self._is_singled_out, test)):
            return False
        if len(test) <= _SIMPLE_TEST and any(self._class(at) in (NAME, LOCAL) for at in test):
            return not self._new_of(test, {NAME, LOCAL})
        return any(spellings[at] in ABSENT | COMPARISONS for at in test) and not self._new_of(test, _NAMED)

    def _is_singled_out(self, at: int) -> bool:
        """Whether it is the one value that a rule is about, as in `id == 1`."""
        before, word = self._form.spellings[at - 1 : at + 1]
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
        return any(bisect_right(at, span.stop) - bisect_left(at, span.start) > 1 for at, span in self._sides)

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


def _is_among(symbol: int, words: frozenset[str]) -> bool:
    return symbol >> CLASS_BITS in _hashes(words)


@cache
def _hashes(words: frozenset[str]) -> set[int]:
    return {symbol_of(word) >> CLASS_BITS for word in words}
