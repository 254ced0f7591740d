"""From spellings to token values, in arrays."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from clonelens.core.tokens import KIND_BITS, KIND_MASK


@cache
def hashes_of(spellings: str) -> NDArray[np.uint32]:
    """The token values, without a kind, of space-separated spellings."""
    parts = spellings.encode().split()
    lengths = np.array([len(part) for part in parts], dtype=np.intp)
    return hash_runs(np.frombuffer(b"".join(parts), np.uint8), np.cumsum(lengths) - lengths, lengths)


def is_one_of(values: NDArray[np.uint32], spellings: str) -> NDArray[np.bool_]:
    """Which tokens have one of the space-separated spellings."""
    bare = values >> KIND_BITS
    table = _lookup_table(spellings)
    found: NDArray[np.bool_] = table.take(bare & len(table) - 1) == bare
    return found


def hash_runs(
    data: NDArray[np.uint8], first: NDArray[np.intp], lengths: NDArray[np.intp]
) -> NDArray[np.uint32]:
    """A hash, with the kind bits clear, of each of the back-to-back runs that make up `data`."""
    if not len(first):
        return np.zeros(0, np.uint32)
    within = (np.arange(len(data)) - np.repeat(first, lengths)) & (len(_MULTIPLIERS) - 1)
    mixed: NDArray[np.uint32] = np.add.reduceat(_MULTIPLIERS.take(within) * data, first, dtype=np.uint32)
    mixed ^= mixed >> np.uint32(15)
    mixed *= np.uint32(0x85EBCA6B)
    mixed ^= mixed >> np.uint32(13)
    return mixed & ~np.uint32(KIND_MASK)


# One odd multiplier per position in a token. SplitMix64 keeps them the same in every NumPy release.
_STEPS = np.arange(1, 4097, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
_STEPS = (_STEPS ^ (_STEPS >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
_MULTIPLIERS = ((_STEPS ^ (_STEPS >> np.uint64(27))) >> np.uint64(16)).astype(np.uint32) | np.uint32(1)


@cache
def _lookup_table(spellings: str) -> NDArray[np.uint32]:
    """The smallest table, a power of two in size, in which no two of the spellings share a slot."""
    hashes = set((hashes_of(spellings) >> KIND_BITS).tolist())
    size = 1
    while len({value % size for value in hashes}) < len(hashes):
        size *= 2
    table = np.full(size, np.iinfo(np.uint32).max, dtype=np.uint32)
    for value in hashes:
        table[value % size] = value
    return table
