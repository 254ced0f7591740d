"""How much of two token streams lines up. Streams become strings, which rapidfuzz aligns bit-parallel."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from clonelens.core.fragments import Fragment
from clonelens.core.streams import Streams, distinct_by_owner
from clonelens.core.tokens import Hashes, TokenKind

Indices = NDArray[np.intp]
Shares = NDArray[np.float64]

# Few enough to stay below the surrogates.
_SET_BITS = 15


class Overlap:
    """The longest common subsequence of each pair of strings, and their lengths."""

    def __init__(self, strings: Sequence[str], first: Indices, second: Indices) -> None:
        from rapidfuzz.distance import LCSseq
        from rapidfuzz.process import cpdist

        lengths = np.array([len(string) for string in strings], np.float64)
        self.shorter: Shares = np.minimum(lengths[first], lengths[second])
        self.longer: Shares = np.maximum(lengths[first], lengths[second])
        table = np.array(strings, dtype=object)
        self.shared: Shares = cpdist(
            table[first].tolist(),
            table[second].tolist(),
            scorer=LCSseq.similarity,
            workers=-1 if len(first) > 512 else 1,
        ).astype(np.float64)

    @property
    def coverage(self) -> Shares:
        """The share of the longer side that lines up."""
        shares: Shares = self.shared / self.longer.clip(min=1)
        return shares


def numbered(pairs: Sequence[tuple[Fragment, Fragment]]) -> tuple[list[Fragment], Indices, Indices]:
    """One fragment for each distinct body in some pairs, and each pair as two positions among those."""
    bodies = {fragment.key: fragment for pair in pairs for fragment in pair}
    rows = {key: row for row, key in enumerate(bodies)}
    first, second = np.array([(rows[a.key], rows[b.key]) for a, b in pairs], np.intp).T
    return list(bodies.values()), first, second


def shape_strings(streams: Streams) -> list[str]:
    """Each body with all names alike and all literals alike. Syntax keeps its identity exactly."""
    slots = (streams.tokens >> 16).astype(np.uint16)
    seen = np.zeros(1 << 16, np.bool_)
    seen[slots[streams.is_syntax]] = True
    syntax = (np.cumsum(seen, dtype=np.uint16) + 1).take(slots)
    codes = np.where(streams.is_syntax, syntax, streams.kinds >= TokenKind.NUMBER).astype("<u2")
    return _split(codes.tobytes().decode("utf-16-le", errors="surrogatepass"), streams.offsets)


def hashed_strings(hashes: Hashes, owners: NDArray[np.uint32], count: int) -> list[str]:
    """One byte for each hash, since rapidfuzz is several times faster on characters below 256."""
    offsets = np.searchsorted(owners, np.arange(count + 1, dtype=np.uint32))
    return _split((hashes >> 24).astype(np.uint8).tobytes().decode("latin-1"), offsets)


def set_strings(hashes: Hashes, owners: NDArray[np.uint32], count: int) -> list[str]:
    """Each body's distinct hashes in order, so that what two of these share is their intersection."""
    values, offsets = distinct_by_owner(hashes >> np.uint32(32 - _SET_BITS), owners, _SET_BITS, count)
    return _split(values.astype("<u2").tobytes().decode("utf-16-le"), offsets)


def _split(text: str, offsets: Indices) -> list[str]:
    return [text[start:end] for start, end in pairwise(offsets.tolist())]
