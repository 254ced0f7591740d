"""A file's code lines, counted once when it is parsed. Comments, docstrings and blank lines are none."""

from bisect import bisect_left

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.core.tokens import Mask, Offsets

# An outermost function that only its size can leave out. `own_lines` are those that are not `loose`.
COUNTED = np.dtype([(name, "<i4") for name in ("size", "body_lines", "is_test", "lines", "own_lines")])


class Census(Struct, frozen=True, array_like=True, gc=False):
    """`heads` has a 32-bit number for each code line: its first token, to which the whole line belongs.

    `loose` lines are compared as blocks outside any function, `in_tests` are those of test functions, and
    `functions` are COUNTED rows.
    """

    heads: bytes = b""
    loose: int = 0
    in_tests: int = 0
    functions: bytes = b""

    @property
    def code_lines(self) -> int:
        return len(self.heads) // 4

    def lines_of(self, first: int, last: int) -> range:
        """The numbers of the code lines that a range of tokens stands on, from 0."""
        heads = memoryview(self.heads).cast("i")
        begins = bisect_left(heads, first)
        is_head = begins < len(heads) and heads[begins] == first
        return range(max(begins - (not is_head), 0), bisect_left(heads, last))


def line_heads(text: bytes, starts: NDArray[np.integer], ends: NDArray[np.integer]) -> Offsets:
    """The first token of each code line. A string of several lines is the head of all but its first."""
    line_ends = np.append((np.frombuffer(text, np.uint8) == ord("\n")).nonzero()[0], len(text))
    line_starts = np.zeros(len(line_ends), np.int32)
    line_starts[1:] = line_ends[:-1] + 1
    heads: Offsets = np.maximum.accumulate(ends * (starts < ends)).searchsorted(line_starts, side="right")
    count = heads.searchsorted(len(starts))
    is_code: Mask = np.maximum(starts[heads[:count]], line_starts[:count]) < line_ends[:count]
    return heads[:count][is_code]
