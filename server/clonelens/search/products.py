"""Exact products of vectors, and the largest of them.

Vectors are rounded to whole numbers small enough that float32 sums their products exactly. A similarity
is therefore the same in any batch, on any thread count and after any history, and ties go to the lower key.
"""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Keys = NDArray[np.int64]
Slots = NDArray[np.intp]

SCALE = 2048
# How many products are made at once.
BLOCK_CELLS = 1 << 21
_FEW_PER_PLACE = 4
_PAIRS_PER_BATCH = 256


def rounded(vectors: Vectors) -> Vectors:
    whole: Vectors = vectors * np.float32(SCALE)
    return np.rint(whole, out=whole)


def cosines(first: Vectors, second: Vectors) -> Vectors:
    """Row by row, exactly as the index computes them."""
    return _rounded_cosines(rounded(first), rounded(second))


def paired_cosines(vectors: Vectors, first: Slots, second: Slots) -> Vectors:
    """Of pairs of rows, a batch at a time so that memory stays small."""
    whole = rounded(vectors)
    batches = [slice(start, start + _PAIRS_PER_BATCH) for start in range(0, len(first), _PAIRS_PER_BATCH)]
    found = [_rounded_cosines(whole[first[batch]], whole[second[batch]]) for batch in batches]
    return np.concatenate([np.zeros(0, np.float32), *found])


def _rounded_cosines(first: Vectors, second: Vectors) -> Vectors:
    products: Vectors = np.einsum("rd,rd->r", first, second) / np.float32(SCALE**2)
    return products.clip(-1, 1)


def positions_of(a: Keys, b: Keys) -> tuple[list[int], Slots, Slots]:
    """The distinct keys of some pairs, and each pair as two positions among them."""
    keys, positions = np.unique(np.concatenate((a, b)), return_inverse=True)
    return keys.tolist(), positions[: len(a)], positions[len(a) :]


def top_columns(
    similarities: Vectors, keys: Keys, count: int, floor: float | Vectors
) -> tuple[Slots, Slots, Vectors]:
    """Row, column and value of each row's `count` best cells from `floor` up, by row and then by rank."""
    row, column = contenders(similarities, keys, count, floor)
    values = similarities[row, column]
    order = np.lexsort((np.broadcast_to(keys, similarities.shape)[row, column], -values, row))
    order = order[places_in_rows(row[order]) < count]
    return row[order], column[order], values[order]


def contenders(similarities: Vectors, keys: Keys, count: int, floor: float | Vectors) -> tuple[Slots, Slots]:
    """Row and column of those cells and of a few more, in any order."""
    height, width = similarities.shape
    bars = np.full(height, np.maximum(floor, np.finfo(np.float32).min), np.float32)
    reached, few = similarities >= bars[:, None], _FEW_PER_PLACE * count * height
    if width >= 2 * (groups := max(4 * count, 128)) and np.count_nonzero(reached) > few:
        # The count-th largest of the maxima of some groups cannot exceed the count-th largest cell.
        maxima = similarities[:, : width - width % groups].reshape(height, -1, groups).max(axis=1)
        bars = np.maximum(bars, np.partition(maxima, -count, axis=1)[:, -count])
        np.greater_equal(similarities, bars[:, None], out=reached)
    if keys.ndim == 1 and np.count_nonzero(reached) > few:
        # A family of equal vectors ties at the bar. Only its lowest keys can win, so the rest are not sorted.
        by_key = np.argsort(keys)
        tied = (similarities == bars[:, None]).take(by_key, axis=1)
        reached ^= (tied & (tied.cumsum(axis=1, dtype=np.int32) > count)).take(np.argsort(by_key), axis=1)
    if reached.flags.c_contiguous:
        return np.divmod(np.flatnonzero(reached), max(width, 1))
    # A transposed matrix is read as it lies in memory.
    column, row = np.divmod(np.flatnonzero(reached.T), height)
    return row, column


def places_in_rows(rows: Slots) -> Slots:
    """For each of some sorted row numbers, how many equal ones come before it."""
    counts = np.bincount(rows)
    places: Slots = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
    return places
