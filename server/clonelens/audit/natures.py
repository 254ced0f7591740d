"""Tells a correction from a feature or a refactoring, by what an edit does to the code."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import BLOCK_END, Role
from clonelens.diff.forms import CALL, CLASS_BITS, CLASS_MASK, LITERAL, LOCAL, MEMBER, NAME, SYNTAX, Form
from clonelens.diff.script import Edit, Script


class Sort(StrEnum):
    """What an edit is. Those down to ARGUMENT are what corrections are made of."""

    GUARD = "guard"
    OPERATOR = "operator"
    PROTECTION = "protection"
    CONDITION = "condition"
    VARIABLE = "variable"
    EXIT = "exit"
    HANDLING = "handling"
    DECORATOR = "decorator"
    NUMBER = "number"
    WRAPPING = "wrapping"
    STATEMENT = "statement"
    ARGUMENT = "argument"
    OTHER = "other"
    REMOVAL = "removal"
    TEXT = "text"
    STYLE = "style"


_WEIGHTS = dict(
    zip(
        Sort,
        (1, 1, 0.95, 0.7, 0.75, 0.8, 0.6, 0.55, 0.55, 0.55, 0.45, 0.45, 0.4, 0.25, 0.15, 0.05),
        strict=True,
    )
)


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_BRACKETS = _set(f"( ) [ ] {{ }} , ; : . -> :: {BLOCK_END} end then do")
_TESTS = _set("if unless guard assert elif elsif while")
_EXITS = _set("return raise throw continue break goto next panic abort exit die assert")
_JOINTS = _set("&& || and or")
_ABSENT = _set(
    "null NULL nil None undefined nullptr ?. &. ?-> isset empty err ! not len length size count ok"
)
_FALLBACKS = _set("?. &. ?-> ?? ?:")
_COMPARISONS = _set("< <= > >= == != === !==")
_OPERATORS = (
    _COMPARISONS
    | _JOINTS
    | _set("+ - * / // % += -= *= ! not is in & | << >> 0 1 true false True False min max")
)
_HANDLERS = _set("try catch except rescue")
_CLOSING = _set("finally defer ensure with using synchronized lock await")
_SAME_MEANING = [
    _set(words)
    for words in (
        "== === != !==",
        "var let const final val mut auto static",
        "function => array return NULL null nullptr",
        "+ += = 1 ++",
        "self this $this cls super static & * ref",
        "else return",
    )
]
_PROTECTS = re.compile(
    r"(?:un|r)?lock|mutex|acquire|release|atomic|transaction|rollback|close|free|dispose|destroy|cleanup|cancel"
    r"|abort|unlink|flush|unref|unsubscribe|escape[sd]?|esc|quote|saniti[sz]e[ds]?|purify|htmlspecialchars"
    r"|(?:url)?encode|validate|verify|authori[sz]e[d]?|permissions?|auth|csrf|clamp|required"
)
_CHATTER = re.compile(
    r"log(?:ger|ging)?|console|print(?:ln|f)?|debug|trace|warn(?:ing)?s?|toast|metrics?|puts"
)
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_WIDEST_CODE = 60
# A correction has at most about this many words. Each as many more halve its weight.
_FEW_WORDS = 14


class Nature(Struct, frozen=True, array_like=True, gc=False):
    """`weight`, up to 1, is how like a correction it is. `phrase` goes on "These copies ..."."""

    sort: Sort
    weight: float
    phrase: str


class Reading:
    """One edit of a script, whose later form is that of the fragment `later`."""

    def __init__(self, script: Script, edit: Edit, earlier: Fragment, later: Fragment) -> None:
        self._script, self._edit, self._earlier, self._later = script, edit, earlier, later
        old = [(script.a.symbols[at], script.a.spellings[at]) for at in edit.a]
        new = [(script.b_as_a[at], script.b.spellings[at]) for at in edit.b]
        self.gone, self.came = _beyond(old, new), _beyond(new, old)
        self._old, self._new = (
            {word for kind, word in side if kind != LITERAL or word in "01"}
            for side in (self.gone, self.came)
        )

    @property
    def size(self) -> int:
        return len(self.gone) + len(self.came)

    def nature(self) -> Nature:
        sort = self._sort()
        weight = _WEIGHTS[sort] * smallness(self.size)
        if sort is Sort.CONDITION and self._new & (_ABSENT | _COMPARISONS):
            weight *= 1.25
        if sort is Sort.GUARD and not self._new & (_ABSENT | _COMPARISONS):
            weight *= 0.75
        if self._is_markup():
            weight *= 0.6
        return Nature(sort, weight, self._phrase(sort))

    def condition(self) -> range:
        """The symbols of the test that the edit adds, or adds to."""
        form, added = self._script.b, self._edit.b
        start = next((at for at in added if form.spellings[at] in _TESTS), None)
        if start is None:
            return added
        stop = min(next(one for one in form.breaks if one > start), added.stop)
        stop = next((at for at in range(start + 1, stop) if form.spellings[at] in _EXITS), stop)
        while stop > start + 1 and form.spellings[stop - 1] in ("{", ":", "then", "else", ";"):
            stop -= 1
        return range(start + 1, stop)

    def _sort(self) -> Sort:
        old, new, gone, came = self._old, self._new, self.gone, self.came
        kinds = {kind for kind, _ in gone}, {kind for kind, _ in came}
        if not gone and not came:
            return Sort.VARIABLE if self._moves_variables() else Sort.OTHER
        if kinds[0] | kinds[1] == {LITERAL}:
            is_number = all(word[:1].isdigit() for _, word in gone + came) and gone and came
            return Sort.NUMBER if is_number else Sort.TEXT
        is_words = LITERAL not in kinds[0] | kinds[1] or old | new >= {word for _, word in gone + came}
        if is_words and any(old | new <= words for words in _SAME_MEANING) and not self._inverts():
            return Sort.STYLE
        if is_words and old | new <= _OPERATORS and self.size <= 4 and not (old | new) <= {"&", "*"}:
            return Sort.OPERATOR
        if not came:
            return Sort.REMOVAL
        is_addition = 3 * len(gone) <= len(came) or len(gone) <= 1 < len(came)
        if is_addition and new & _TESTS and new & _EXITS:
            return Sort.GUARD
        if _parts(came, _PROTECTS) - _parts(gone, _PROTECTS) or (new & _CLOSING and not old & _CLOSING):
            if not _parts(gone, _PROTECTS):
                return Sort.PROTECTION
        if not gone and _parts(came[:2], _CHATTER):
            return Sort.STYLE
        if is_addition and new & _HANDLERS:
            return Sort.HANDLING
        if (is_addition and self._narrows()) or (new & _FALLBACKS and len(gone) <= 1):
            return Sort.CONDITION
        if not gone and new & _EXITS and len(came) <= 3:
            return Sort.EXIT
        if len(gone) == len(came) == 1 and kinds[0] == kinds[1] == {LOCAL}:
            return Sort.VARIABLE if self._script.b_as_a[self._edit.b.start] != LOCAL else Sort.STYLE
        if gone:
            return Sort.OTHER
        if self._later.file.tokens.roles[self._script.b.tokens[self._edit.b.start]] & Role.DECORATOR:
            return Sort.DECORATOR
        if self._edit.b.start in self._script.b.breaks and self._edit.b.stop in self._script.b.breaks:
            return Sort.STATEMENT
        return Sort.WRAPPING if CALL in kinds[1] and len(came) <= 3 else Sort.ARGUMENT

    def _inverts(self) -> bool:
        return bool(self._old & {"==", "==="}) != bool(self._new & {"==", "==="}) or (
            self._old | self._new
        ) in ({"+", "1"}, {"=", "+="})

    def _narrows(self) -> bool:
        """Whether it adds to a condition, or puts code that was there under one."""
        if self._new & _TESTS:
            calls = sum(kind == CALL for kind, _ in self.came)
            return len(self.came) - len(self.condition()) <= 3 or (calls <= 1 and len(self.came) <= 12)
        return bool(self._new & (_JOINTS | {"?"}))

    def _moves_variables(self) -> bool:
        """As when two arguments change places."""
        return len(self._edit.a) == len(self._edit.b) <= 4

    def _is_markup(self) -> bool:
        form, tokens = self._script.b, self._later.file.tokens
        start = max((one for one in form.breaks[:-1] if one <= self._edit.b.start), default=0)
        return start < len(form.tokens) and bool(tokens.roles[form.tokens[start]] & Role.MARKUP)

    def _phrase(self, sort: Sort) -> str:
        script, edit = self._script, self._edit
        if sort in (Sort.GUARD, Sort.CONDITION) and self._new & (_TESTS | _JOINTS):
            code = _code(self._later, script.b, self.condition())
            code = re.sub(r"^(?:&&|\|\||and|or) | (?:&&|\|\||and|or)$", "", code)
            return f"check `{code[1:-1] if _is_enclosed(code) else code}`"
        # A word or two say little without their neighbours.
        reach = 1 if self.size <= 2 and not {kind for kind, _ in self.gone + self.came} - {SYNTAX} else 0
        old, new = (
            _code(fragment, form, range(max(span.start - reach, form.head), span.stop + reach))
            for fragment, form, span in ((self._earlier, script.a, edit.a), (self._later, script.b, edit.b))
        )
        return (
            f"have `{new}` in place of `{old}`"
            if old and new
            else f"have `{new}`"
            if new
            else f"leave out `{old}`"
        )


def smallness(words: int) -> float:
    return min(1.0, 2 / (1 + words / _FEW_WORDS))


def has_test(form: Form, symbols: range) -> bool:
    return not _TESTS.isdisjoint(form.spellings[symbols.start : symbols.stop])


def _beyond(side: Sequence[tuple[int, str]], other: Sequence[tuple[int, str]]) -> list[tuple[int, str]]:
    """The words that the other side lacks, each with its class. Brackets do not count."""
    theirs, found = Counter(symbol for symbol, _ in other), []
    for symbol, word in side:
        theirs[symbol] -= 1
        if theirs[symbol] < 0 and not (
            symbol & CLASS_MASK == SYNTAX and symbol >> CLASS_BITS and word in _BRACKETS
        ):
            found.append((symbol & CLASS_MASK if symbol > 0 else NAME, word))
    return found


def _parts(words: Sequence[tuple[int, str]], pattern: re.Pattern[str]) -> set[str]:
    names = (word for kind, word in words if kind in (CALL, MEMBER, NAME))
    return {
        part for name in names for part in map(str.lower, _PARTS.findall(name)) if pattern.fullmatch(part)
    }


def _code(fragment: Fragment, form: Form, symbols: range) -> str:
    """On one line, and cut short."""
    if not (tokens := form.tokens[symbols.start : symbols.stop]):
        return ""
    spans = fragment.file.tokens.spans
    code = " ".join(fragment.file.between(spans[min(tokens), 0], spans[max(tokens), 1]).split()).strip(";,")
    return code.strip() if len(code) <= _WIDEST_CODE else f"{code[: _WIDEST_CODE - 4]} ..."


def _is_enclosed(code: str) -> bool:
    depth = 0
    for character in code[:-1]:
        depth += (character == "(") - (character == ")")
        if depth <= 0:
            return False
    return code.endswith(")")
