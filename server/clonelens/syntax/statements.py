"""Where statements begin and end: from a grammar's ranges or, where it saw no bodies, from punctuation."""

import numpy as np

from clonelens.core.hashing import is_one_of
from clonelens.core.tokens import Offsets, Role, TokenKind
from clonelens.syntax.lexing import Lexed
from clonelens.syntax.marks import Range, as_array

_CLAUSES = "rescue ensure else"
_CONTINUES = "else catch finally ; , ) ] . ( = :"
_LABELS = "case default public protected private"
_TYPES = "struct union enum class typedef"
_LONGEST_LABEL = 16


def marked_statements(lexed: Lexed, spans: list[Range]) -> Offsets:
    """Ranges of tokens, in order. A grammar lists comments, attributes and clauses among them too."""
    ranges = lexed.ranges(as_array(spans))
    ranges = ranges[ranges[:, 0] < ranges[:, 1]]
    first, last = ranges[:, 0], ranges[:, 1] - 1
    is_clause = is_one_of(lexed.values[first], _CLAUSES)
    return in_order(ranges[~is_clause & (lexed.roles[first] & lexed.roles[last] & _NO_STATEMENT == 0)])


def punctuated_statements(lexed: Lexed) -> Offsets:
    """Those that a semicolon or a closing brace ends, as in C. Only these marks cost a step each."""
    values = lexed.values[lexed.compared]
    reader = _Reader(values, lexed.kinds[lexed.compared])
    depths = (is_one_of(values, "(").astype(np.intp) - is_one_of(values, ")")).cumsum()
    marks = is_one_of(values, "; { }").nonzero()[0]
    for at, mark, depth in zip(
        marks.tolist(), lexed.initials[lexed.compared[marks]].tolist(), depths[marks].tolist(), strict=True
    ):
        if mark == ord("{"):
            reader.open(at, depth)
        elif mark == ord("}"):
            reader.close(at, depth)
        else:
            reader.semicolon(at, depth)
    return in_order(lexed.compared[as_array(reader.found)] + (0, 1))


def with_recovered(statements: Offsets, guessed: Offsets, failed: Offsets, count: int) -> Offsets:
    """Adds those of the `guessed` that begin where the grammar `failed`, and cross none of its own."""
    is_failed = np.zeros(count + 1, np.bool_)
    for first, last in failed.tolist():
        is_failed[first:last] = True
    # The innermost statement that a cut before each token would split.
    around = np.tile((0, count), (count + 1, 1))
    for first, last in statements.tolist():
        around[first + 1 : last] = first, last
    first, last = guessed.T
    fits = is_failed[first] & (around[first, 1] >= last) & (around[last, 0] <= first)
    return in_order(np.concatenate((statements, guessed[fits])))


_NO_STATEMENT = Role.DECORATOR | Role.LAYOUT


class _Reader:
    """`found` has the first and the last token of each statement."""

    def __init__(self, values: np.ndarray, kinds: np.ndarray) -> None:
        def flags(spellings: str) -> bytes:
            return is_one_of(values, spellings).tobytes() + bytes(2)

        self.found: list[Range] = []
        self._continues, self._is_else = flags(_CONTINUES), flags("else")
        self._is_do, self._is_while, self._is_type = flags("do"), flags("while"), flags(_TYPES)
        self._opens_label, self._is_colon, self._is_closer = flags(_LABELS), flags(":"), flags(")")
        self._is_name = (kinds == TokenKind.NAME).tobytes() + bytes(2)
        # Of the open braces: where the current statement began, the depth of brackets, and `found`'s length.
        self._start = self._depth = 0
        self._outer: list[tuple[int, int, int, int]] = []

    def open(self, at: int, depth: int) -> None:
        self._outer.append((self._start, self._depth, len(self.found), at))
        self._start, self._depth = at + 1, depth

    def close(self, at: int, depth: int) -> None:
        if not self._outer:
            self._start, self._depth = at + 1, depth
            return
        self._start, self._depth, count, opener = self._outer.pop()
        is_block = len(self.found) > count or self._is_closer[opener - 1] or self._is_else[opener - 1]
        declares_variable = self._is_type[self._start] and not self._is_closer[opener - 1]
        if is_block and not declares_variable and not self._continues[at + 1]:
            self._end(at, depth)

    def semicolon(self, at: int, depth: int) -> None:
        if not self._is_else[at + 1]:
            self._end(at, depth)

    def _end(self, at: int, depth: int) -> None:
        start = self._past_labels(self._start, at)
        is_half_a_loop = self._is_do[start] and self._is_while[at + 1] and not self._is_closer[at - 1]
        if depth <= self._depth and not is_half_a_loop:
            if start < at:
                self.found.append((start, at))
            self._start, self._depth = at + 1, depth

    def _past_labels(self, start: int, end: int) -> int:
        while self._opens_label[start] or (self._is_name[start] and self._is_colon[start + 1]):
            colon = self._is_colon.find(1, start, min(start + _LONGEST_LABEL, end))
            if colon < 0:
                break
            start = colon + 1
        return start


def in_order(ranges: Offsets) -> Offsets:
    """Of those that begin together, the longest."""
    ranges = ranges[np.lexsort((-ranges[:, 1], ranges[:, 0]))]
    is_first = np.ones(len(ranges), np.bool_)
    is_first[1:] = ranges[1:, 0] != ranges[:-1, 0]
    return ranges[is_first]
