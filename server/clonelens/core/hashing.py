"""From spellings to token values, in arrays."""

from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from clonelens.core.tokens import KIND_BITS, KIND_MASK

_Whole = TypeVar("_Whole", bound=np.integer[Any])

# NumPy is quicker with an array than with a number, which shows in calls as many and as small as these.
_KIND_BITS = np.array(KIND_BITS, np.uint32)


@cache
def hashes_of(spellings: str) -> NDArray[np.uint32]:
    """The token values, without a kind, of space-separated spellings."""
    parts = spellings.encode().split()
    lengths = np.array([len(part) for part in parts], dtype=np.intp)
    return hash_runs(np.frombuffer(b"".join(parts), np.uint8), np.cumsum(lengths) - lengths, lengths)


def spelled(spellings: str) -> frozenset[int]:
    """What the values of tokens with these spellings are, once their kinds are shifted out."""
    return frozenset((hashes_of(spellings) >> KIND_BITS).tolist())


def is_one_of(values: NDArray[np.uint32], spellings: str) -> NDArray[np.bool_]:
    """Which tokens have one of the space-separated spellings."""
    bare = values >> _KIND_BITS
    table, mask = _lookup_table(spellings)
    found: NDArray[np.bool_] = bare == (table if len(table) == 1 else table.take(bare & mask))
    return found


def is_among(values: NDArray[np.integer[Any]], known: NDArray[np.integer[Any]]) -> NDArray[np.bool_]:
    """As `np.isin`, which takes longer for hashes and imports more than a small scan can afford."""
    if not len(known):
        return np.zeros(len(values), np.bool_)
    ordered = np.sort(known)
    found: NDArray[np.bool_] = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return found


def distinct(values: NDArray[_Whole]) -> NDArray[_Whole]:
    """As `np.unique`, in a fraction of the time."""
    ordered = np.sort(values)
    is_first = np.ones(len(ordered), np.bool_)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered.compress(is_first)


def hash_runs(
    data: NDArray[np.uint8], first: NDArray[np.intp], lengths: NDArray[np.intp]
) -> NDArray[np.uint32]:
    """A hash, with the kind bits clear, of each of the back-to-back runs that make up `data`."""
    if not len(first):
        return np.zeros(0, np.uint32)
    within = np.arange(len(data))
    within -= first.repeat(lengths)
    within &= len(_MULTIPLIERS) - 1
    sums = (_MULTIPLIERS.take(within) * data).cumsum(dtype=np.uint32).take(first + lengths - 1)
    mixed: NDArray[np.uint32] = sums.copy()
    mixed[1:] -= sums[:-1]
    mixed ^= mixed >> 15
    mixed *= 0x85EBCA6B
    mixed ^= mixed >> 13
    mixed &= 0xFFFFFFFF ^ KIND_MASK
    return mixed


# One odd multiplier per position in a token. SplitMix64 keeps them the same in every NumPy release.
_STEPS = np.arange(1, 4097, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
_STEPS = (_STEPS ^ (_STEPS >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
_MULTIPLIERS = ((_STEPS ^ (_STEPS >> np.uint64(27))) >> np.uint64(16)).astype(np.uint32) | np.uint32(1)


@cache
def _lookup_table(spellings: str) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The smallest table, a power of two in size, in which no two spellings share a slot, and its mask."""
    hashes = spelled(spellings)
    size = 1
    while len({value % size for value in hashes}) < len(hashes):
        size *= 2
    table = np.full(size, np.iinfo(np.uint32).max, dtype=np.uint32)
    for value in hashes:
        table[value % size] = value
    return table, np.array(size - 1, np.uint32)
