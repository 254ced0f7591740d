"""A file's tokens, and the facts about them that `syntax` derives once for every other layer."""

from bisect import bisect_left
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

KIND_BITS = 3
KIND_MASK = (1 << KIND_BITS) - 1
# Spells the token, of no width, that stands where indentation closes a block.
BLOCK_END = "\x01"

Hashes = NDArray[np.uint32]
Mask = NDArray[np.bool_]
Offsets = NDArray[np.intp]


class TokenKind(IntEnum):
    """The low bits of a token's value. The other 29 are a hash of its text."""

    SYMBOL = 0
    KEYWORD = 1
    NAME = 2
    MEMBER = 3
    CALL = 4
    NUMBER = 5
    STRING = 6


class Role:
    """The bits of a token's role. They are plain numbers, since NumPy is slow to mix with an enum."""

    # A parameter or a local variable, and the place that declares or assigns one.
    LOCAL = 1
    BINDS = 2
    # The name of an argument, a key or an attribute. The shorthand in `{ total }` is a local too.
    LABEL = 4
    # Part of a decorator, and of a parameter's default value.
    DECORATOR = 8
    DEFAULT = 16
    # Optional types, imports and the like: they only keep two fragments from being identical.
    ASIDE = 32
    # What formatters add or drop freely, such as a trailing comma.
    LAYOUT = 64
    # Begins a statement that is an element, a text or a placeholder of a template or of JSX.
    MARKUP = 128
    NOT_COMPARED = ASIDE | LAYOUT


class Tokens(Struct, frozen=True, array_like=True, gc=False):
    """Little-endian arrays, kept as bytes so that they are immutable and quick to store.

    Each token has a value, a role, and a span of two offsets in the file's text. `words` hashes the
    lower-cased parts of names and strings, and those of token i start at `word_offsets[i]`. A statement is
    a range of tokens. Statements nest, and come in the order in which they begin.
    """

    packed_values: bytes = b""
    packed_roles: bytes = b""
    packed_spans: bytes = b""
    packed_words: bytes = b""
    packed_word_offsets: bytes = bytes(4)
    packed_statements: bytes = b""

    def __len__(self) -> int:
        return len(self.packed_roles)

    @property
    def values(self) -> Hashes:
        return np.frombuffer(self.packed_values, "<u4")

    @property
    def roles(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.packed_roles, np.uint8)

    @property
    def spans(self) -> NDArray[np.int32]:
        return np.frombuffer(self.packed_spans, "<i4").reshape(-1, 2)

    @property
    def word_offsets(self) -> NDArray[np.int32]:
        return np.frombuffer(self.packed_word_offsets, "<i4")

    @property
    def statements(self) -> NDArray[np.int32]:
        return np.frombuffer(self.packed_statements, "<i4").reshape(-1, 2)

    def words_of(self, first: int, last: int) -> bytes:
        offsets = memoryview(self.packed_word_offsets).cast("i")
        return self.packed_words[4 * offsets[first] : 4 * offsets[last]]

    def statements_in(self, first: int, last: int) -> NDArray[np.int32]:
        """Those that lie wholly in a range of tokens."""
        firsts = memoryview(self.packed_statements).cast("i")[::2]
        found = self.statements[bisect_left(firsts, first) : bisect_left(firsts, last)]
        return found.compress(found[:, 1] <= last, axis=0)

    def relatives(self) -> tuple[Offsets, Offsets, Offsets]:
        """Each statement's previous one, next one and parent, or -1. No code parts two neighbours."""
        first, last = self.statements.T.astype(np.intp)
        spans, index = self.spans, np.arange(len(first))
        code = ((spans[:, 0] < spans[:, 1]) & (self.roles & Role.NOT_COMPARED == 0)).nonzero()[0]
        depths = index - np.sort(last).searchsorted(first, side="right")
        levels = np.sort(depths << 32 | index)
        order = levels & 0xFFFFFFFF
        above = levels.searchsorted(depths - 1 << 32 | index) - 1
        parents = np.where(depths > 0, order[above], -1)
        before, after = order[:-1], order[1:]
        follows = (parents[before] == parents[after]) & (
            code.searchsorted(last[before]) == code.searchsorted(first[after])
        )
        previous, following = np.full((2, len(first)), -1)
        previous[after[follows]], following[before[follows]] = before[follows], after[follows]
        return previous, following, parents

    def runs(self) -> Offsets:
        """For each statement, the first of those that follow each other with it."""
        previous = self.relatives()[0]
        runs = np.where(previous < 0, np.arange(len(previous)), previous)
        while ((further := runs[runs]) != runs).any():
            runs = further
        return runs

    def part(self, first: int, last: int) -> "Tokens":
        """A range of tokens, numbered from 0. Their spans stay as they are."""
        return Tokens(
            self.packed_values[4 * first : 4 * last],
            self.packed_roles[first:last],
            self.packed_spans[8 * first : 8 * last],
            self.words_of(first, last),
            packed(self.word_offsets[first : last + 1] - self.word_offsets[first]),
            packed(self.statements_in(first, last) - first),
        )


def joined(parts: Sequence[Tokens]) -> Tokens:
    """One after another."""
    tokens = words = 0
    statements, word_offsets = [], [bytes(4)]
    for part in parts:
        statements.append(packed(part.statements + tokens))
        word_offsets.append(packed(part.word_offsets[1:] + words))
        tokens, words = tokens + len(part), words + len(part.packed_words) // 4
    return Tokens(
        b"".join(part.packed_values for part in parts),
        b"".join(part.packed_roles for part in parts),
        b"".join(part.packed_spans for part in parts),
        b"".join(part.packed_words for part in parts),
        b"".join(word_offsets),
        b"".join(statements),
    )


def packed(numbers: NDArray[np.integer]) -> bytes:
    return numbers.astype("<u4", copy=False).tobytes()
