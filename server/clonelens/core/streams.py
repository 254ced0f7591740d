"""The compared tokens of many bodies in one array, and the views that encoding and alignment share."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clonelens.core.fragments import Fragment
from clonelens.core.hashing import distinct, is_one_of
from clonelens.core.tokens import BLOCK_END, KIND_MASK, Hashes, Mask, Role, TokenKind

PUNCTUATION = f"( ) {{ }} , ; : . {BLOCK_END}"
LOOPS = "for foreach while until loop"
CONTROL = f"""{LOOPS} each if elif elsif elseif else unless guard switch match when
try catch except rescue finally"""
_MIX = np.uint32(0x9E3779B1)


class Streams:
    """The tokens of body i are `tokens[offsets[i]:offsets[i + 1]]`."""

    def __init__(self, fragments: Sequence[Fragment]) -> None:
        self._bodies = [(one.file.tokens, one.body_first, one.body_last) for one in fragments]
        values = b"".join([one.packed_values[4 * first : 4 * last] for one, first, last in self._bodies])
        roles = b"".join([tokens.packed_roles[first:last] for tokens, first, last in self._bodies])
        is_compared = np.frombuffer(roles, np.uint8) & Role.NOT_COMPARED == 0
        self.tokens: Hashes = np.frombuffer(values, "<u4")[is_compared]
        self.roles = np.frombuffer(roles, np.uint8)[is_compared]
        self.sizes = np.array([one.size for one in fragments], np.intp)
        self.offsets = np.concatenate(([0], np.cumsum(self.sizes)))
        self.kinds = self.tokens.astype(np.uint8) & KIND_MASK
        self.is_syntax: Mask = self.kinds <= TokenKind.KEYWORD.value
        self.is_variable: Mask = self.kinds == TokenKind.NAME.value

    @cached_property
    def owners(self) -> NDArray[np.uint32]:
        """The body of each token."""
        return np.repeat(np.arange(len(self.sizes), dtype=np.uint32), self.sizes)

    @cached_property
    def is_punctuation(self) -> Mask:
        return is_one_of(self.tokens, PUNCTUATION)

    @cached_property
    def without_variables(self) -> Hashes:
        """The tokens with all variables alike. Members, callees and literals stay as they are."""
        return chosen(self.is_variable, np.uint32(TokenKind.NAME), self.tokens)

    @cached_property
    def shapes(self) -> Hashes:
        """The tokens with names and literals reduced to their kinds, members counting as variables."""
        return chosen(~self.is_syntax, np.maximum(self.kinds, np.uint8(TokenKind.MEMBER)), self.tokens)

    def only(self, mask: Mask, values: Hashes | None = None) -> tuple[Hashes, NDArray[np.uint32]]:
        """Some of the tokens, or of other `values` that stand for them, and the body of each."""
        kept = mask.nonzero()[0]
        return (self.tokens if values is None else values).take(kept), self.owners.take(kept)

    def words(self) -> tuple[Hashes, NDArray[np.uint32]]:
        """The parts of names and strings, and the body of each."""
        words = [tokens.words_of(first, last) for tokens, first, last in self._bodies]
        owners = np.repeat(np.arange(len(words), dtype=np.uint32), [len(some) // 4 for some in words])
        return np.frombuffer(b"".join(words), "<u4"), owners


def blinded(values: Hashes, roles: NDArray[np.uint8]) -> Hashes:
    """With all variables alike, and all numbers and strings. Members, labels and callees stay."""
    kinds = values & np.uint32(KIND_MASK)
    is_variable = (kinds == TokenKind.NAME.value) | (roles & Role.LOCAL > 0)
    is_variable &= roles & (Role.LABEL | Role.LOCAL) != Role.LABEL
    blind = chosen(kinds >= TokenKind.NUMBER.value, np.uint32(TokenKind.STRING), values)
    return chosen(is_variable, np.uint32(TokenKind.NAME), blind)


def chosen(mask: Mask, instead: NDArray[np.unsignedinteger[Any]] | np.uint32, values: Hashes) -> Hashes:
    """As `np.where`, which is several times slower on a mask that changes at every few tokens."""
    changes: Hashes = values ^ instead
    changes *= mask
    changes ^= values
    return changes


def grams(values: Hashes, owners: NDArray[np.uint32], length: int) -> tuple[Hashes, NDArray[np.uint32]]:
    """A hash, best in its high bits, of each run of `length` values in one body; and that body."""
    hashes = values * _MIX
    for step in range(1, length):
        hashes = hashes[:-1]
        hashes ^= hashes >> 15
        hashes += values[step:]
        hashes *= _MIX
    if length == 1:
        return hashes, owners
    is_whole = owners[: len(hashes)] == owners[length - 1 :]
    return hashes[is_whole], owners[: len(hashes)][is_whole]


def distinct_by_owner(
    values: Hashes, owners: NDArray[np.uint32], bits: int, count: int
) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Each of `count` bodies' distinct values of `bits` bits, sorted, and where each body's begin."""
    cell: type[np.unsignedinteger[Any]] = np.uint32 if count < 1 << (32 - bits) else np.uint64
    cells = np.left_shift(owners, bits, dtype=cell)
    cells |= values
    cells = distinct(cells)
    offsets = np.searchsorted(cells, np.arange(count + 1).astype(cell) << cell(bits))
    return (cells & cell((1 << bits) - 1)).astype(np.int32), offsets
