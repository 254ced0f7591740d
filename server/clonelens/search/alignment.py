"""How much of two token streams lines up. Streams become strings, which rapidfuzz aligns bit-parallel."""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from clonelens.core.fragments import Fragment
from clonelens.core.streams import Streams
from clonelens.core.tokens import Hashes, Mask, TokenKind

Indices = NDArray[np.intp]
Shares = NDArray[np.float64]
# A row of bits for each body.
Sets = NDArray[np.uint64]

_SET_BITS = 12
_PAIRS_AT_ONCE, _SETS_AT_ONCE = 1024, 256


class Overlap:
    """The longest common subsequence of each pair of strings, and their lengths."""

    def __init__(self, strings: Sequence[str], first: Indices, second: Indices) -> None:
        from rapidfuzz.distance import LCSseq
        from rapidfuzz.process import cpdist

        lengths = np.array([len(string) for string in strings], np.float64)
        self.shorter: Shares = np.minimum(lengths[first], lengths[second])
        self.longer: Shares = np.maximum(lengths[first], lengths[second])
        table = np.array(strings, dtype=object)
        self._sides = table[first].tolist(), table[second].tolist()
        self.shared: Shares = cpdist(
            *self._sides,
            scorer=LCSseq.similarity,
            workers=-1 if len(first) > 512 else 1,
        ).astype(np.float64)

    @property
    def coverage(self) -> Shares:
        """The share of the longer side that lines up."""
        shares: Shares = self.shared / self.longer.clip(min=1)
        return shares

    def differ_by_one_insertion(self) -> Mask:
        """Whether the longer side is the shorter with one more piece, which may be empty."""
        from rapidfuzz.distance import Postfix, Prefix

        found: Mask = self.shared == self.shorter
        for at in found.nonzero()[0].tolist():
            a, b = (side[at] for side in self._sides)
            found[at] = Prefix.similarity(a, b) + Postfix.similarity(a, b) >= self.shorter[at]
        return found


class SetOverlap:
    """How many distinct hashes each pair of bodies shares, and how many the two have.

    A set is a row of bits, and its size is estimated from how many of them are set. That is off by about one
    in a hundred, but a set that lies within another is always seen to.
    """

    def __init__(self, rows: Sets, first: Indices, second: Indices) -> None:
        sizes, unions = _set_sizes(rows), np.zeros(len(first))
        for start in range(0, len(first), _PAIRS_AT_ONCE):
            some = slice(start, start + _PAIRS_AT_ONCE)
            unions[some] = _set_sizes(np.bitwise_or(rows[first[some]], rows[second[some]]))
        self.fewer: Shares = np.minimum(sizes[first], sizes[second])
        self.more: Shares = np.maximum(sizes[first], sizes[second])
        self.shared: Shares = (self.fewer + self.more - unions).clip(min=0)

    @property
    def unshared(self) -> Shares:
        """Of the larger set, as a whole number."""
        return (self.more - self.shared).round()

    def signals(self, name: str) -> dict[str, Shares]:
        """None of them falls with more likeness. The added halves make two empty sets say nothing."""
        return {
            name: (self.shared + 0.5) / (self.fewer + self.more - self.shared + 1),
            f"{name} within": (self.shared + 0.5) / (self.fewer + 1),
            f"{name} amount": np.log1p(self.shared.clip(max=200)),
            f"{name} unshared": -np.log1p((self.fewer - self.shared).clip(0, 200)),
        }


def sets_of(hashes: Hashes, owners: NDArray[np.uint32], count: int) -> Sets:
    """The distinct hashes of each of `count` bodies. `owners` never fall."""
    rows = np.empty((count, 1 << _SET_BITS - 3), np.uint8)
    for top in range(0, count, _SETS_AT_ONCE):
        some = slice(*owners.searchsorted(np.array((top, top + _SETS_AT_ONCE), np.uint32)))
        is_set = np.zeros((min(count - top, _SETS_AT_ONCE), 1 << _SET_BITS), np.bool_)
        is_set.put(owners[some] - np.uint32(top) << _SET_BITS | hashes[some] >> 32 - _SET_BITS, True)
        rows[top : top + _SETS_AT_ONCE] = np.packbits(is_set, axis=1)
    return rows.view(np.uint64)


def _set_sizes(rows: Sets) -> Shares:
    bits = 1 << _SET_BITS
    sizes: Shares = -bits * np.log1p(np.bitwise_count(rows).sum(axis=1, dtype=np.int16) / -(bits + 1))
    return sizes


def numbered(
    pairs: Sequence[tuple[Fragment, Fragment]], identity: Callable[[Fragment], Hashable] = attrgetter("key")
) -> tuple[list[Fragment], Indices, Indices]:
    """One fragment for each distinct body in some pairs, and each pair as two positions among those."""
    sides = [(identity(one), one) for pair in pairs for one in pair]
    bodies = dict(sides)
    rows = {body: row for row, body in enumerate(bodies)}
    first, second = np.array([rows[body] for body, _ in sides], np.intp).reshape(-1, 2).T
    return list(bodies.values()), first, second


def shape_strings(streams: Streams) -> list[str]:
    """Each body with all names alike and all literals alike. Syntax keeps its identity exactly."""
    slots = (streams.tokens >> 16).astype(np.uint16)
    seen = np.zeros(1 << 16, np.bool_)
    seen[slots.compress(streams.is_syntax)] = True
    syntax = (np.cumsum(seen, dtype=np.uint16) + 1).take(slots)
    codes = (syntax * streams.is_syntax + (streams.kinds >= TokenKind.NUMBER.value)).astype("<u2", copy=False)
    return _split(codes.tobytes().decode("utf-16-le", errors="surrogatepass"), streams.offsets)


def hashed_strings(hashes: Hashes, owners: NDArray[np.uint32], count: int) -> list[str]:
    """One byte for each hash, since rapidfuzz is several times faster on characters below 256."""
    offsets = np.searchsorted(owners, np.arange(count + 1, dtype=np.uint32))
    return _split((hashes >> 24).astype(np.uint8).tobytes().decode("latin-1"), offsets)


def _split(text: str, offsets: Indices) -> list[str]:
    return [text[start:end] for start, end in pairwise(offsets.tolist())]
