"""How much of two token streams lines up."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from clonelens.datatypes import KIND_BITS, KIND_MASK, Body, TokenKind

Indices = NDArray[np.intp]

# rapidfuzz is several times faster on characters below 256, so names and literals share this many.
_NAME_CODES = 113
_BLIND_CODES = _NAME_CODES + np.array([0, 0, 0, 0, 0, 1, 1], np.uint32)
_FIRST_SYMBOL_CODE = _NAME_CODES + 2


class Streams:
    """Some bodies' tokens as strings to align. What lines up does not depend on the other bodies."""

    def __init__(self, bodies: Sequence[Body]) -> None:
        self.tokens = np.frombuffer(b"".join(body.tokens for body in bodies), np.uint32)
        self.sizes = np.array([body.size for body in bodies], np.intp)
        self.kinds = (self.tokens & KIND_MASK).astype(np.uint8)
        self._offsets = np.concatenate(([0], np.cumsum(self.sizes)))
        self._is_symbol = self.kinds <= TokenKind.KEYWORD
        slots = (self.tokens >> 16).astype(np.uint16)
        seen = np.zeros(1 << 16, np.bool_)
        seen[slots[self._is_symbol]] = True
        symbols = (np.cumsum(seen, dtype=np.uint32) + np.uint32(_FIRST_SYMBOL_CODE))[slots]
        self._shapes = np.where(self._is_symbol, symbols, _BLIND_CODES[self.kinds])

    def shapes(self) -> list[str]:
        """With every name alike, and every literal alike."""
        return self._split(self._shapes, self._offsets)

    def spelled(self, kept: NDArray[np.bool_], repeats: NDArray[np.uint8] | None = None) -> list[str]:
        """With the `kept` names and literals told apart. A token weighs as much as it is repeated."""
        names = (self.tokens >> KIND_BITS) % np.uint32(_NAME_CODES)
        codes = np.where(kept & ~self._is_symbol, names, self._shapes)
        if repeats is None:
            return self._split(codes, self._offsets)
        ends = np.concatenate(([0], np.cumsum(repeats, dtype=np.intp)))
        return self._split(np.repeat(codes, repeats), ends[self._offsets])

    @staticmethod
    def _split(codes: NDArray[np.uint32], offsets: Indices) -> list[str]:
        text = codes.astype("<u4", copy=False).tobytes().decode("utf-32-le", errors="surrogatepass")
        return [text[start:end] for start, end in pairwise(offsets.tolist())]


class Overlap:
    """The longest common subsequence of each pair of strings, and their lengths."""

    def __init__(self, strings: Sequence[str], first: Indices, second: Indices) -> None:
        from rapidfuzz.distance import LCSseq
        from rapidfuzz.process import cpdist

        lengths = np.array([len(string) for string in strings], np.float64)
        self.shorter = np.minimum(lengths[first], lengths[second])
        self.longer = np.maximum(lengths[first], lengths[second])
        self.shared = cpdist(
            [strings[index] for index in first.tolist()],
            [strings[index] for index in second.tolist()],
            scorer=LCSseq.similarity,
            workers=-1 if len(first) > 256 else 1,
        ).astype(np.float64)

    @property
    def ratio(self) -> NDArray[np.float64]:
        """The share of both sides that lines up."""
        return 2 * self.shared / np.maximum(self.shorter + self.longer, 1)

    @property
    def coverage(self) -> NDArray[np.float64]:
        """The share of the longer side that lines up."""
        return self.shared / np.maximum(self.longer, 1)

    @property
    def containment(self) -> NDArray[np.float64]:
        """The share of the shorter side that lines up."""
        return self.shared / np.maximum(self.shorter, 1)
