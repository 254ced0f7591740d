"""Sorts vectors into overlapping cells, so that a large set need not be compared all with all.

The pivots are the vectors whose keys are multiples of a number, and each vector joins the cells of the pivots
nearest to it. So the cells depend on the set alone, and are finer where vectors crowd.
"""

import numpy as np
from numpy.typing import NDArray

from clonelens.search.products import BLOCK_CELLS, Keys, Slots, Vectors, rounded, top_columns

KEYS_PER_PIVOT = 64
CELLS_PER_VECTOR = 12

Cells = NDArray[np.int32]


class Pivots:
    """Of rounded vectors, in the order of their keys."""

    def __init__(self, keys: Keys, vectors: Vectors) -> None:
        self.keys = keys
        # What all have in common is taken away, or the most ordinary pivots would be nearest to everything.
        self._centre = np.rint(vectors.sum(axis=0, dtype=np.float64) / max(len(keys), 1)).astype(np.float32)
        offsets = (vectors - self._centre).astype(np.float64)
        lengths = np.sqrt(np.square(offsets).sum(axis=1, keepdims=True)).clip(min=1)
        self._directions = rounded((offsets / lengths).astype(np.float32))

    def cells_of(self, vectors: Vectors, slots: Slots) -> Cells:
        """The numbers of the cells of some rows."""
        cells = np.zeros((len(slots), CELLS_PER_VECTOR), np.int32)
        if not len(self.keys):
            return cells
        step = max(BLOCK_CELLS // len(self.keys), 128)
        for start in range(0, len(slots), step):
            products = (vectors[slots[start : start + step]] - self._centre) @ self._directions.T
            _, nearest, _ = top_columns(products, self.keys, CELLS_PER_VECTOR, -np.inf)
            cells[start : start + step] = nearest.reshape(-1, CELLS_PER_VECTOR)
        return cells


def members_of(cells: Cells, alive: NDArray[np.bool_], due: NDArray[np.bool_]) -> list[Slots]:
    """The rows in each cell that holds a due one."""
    is_wanted = np.zeros(cells.max() + 1, np.bool_)
    is_wanted[cells[due]] = True
    rows, columns = (is_wanted[cells] & alive[:, None]).nonzero()
    codes = np.sort(cells[rows, columns].astype(np.intp) << 32 | rows)
    return np.split(codes & 0xFFFFFFFF, np.diff(codes >> 32).nonzero()[0] + 1)


def saves_work(cells: Cells) -> bool:
    """Cells do not where most vectors are all but equal, and so choose the same pivots."""
    return bool(np.square(np.bincount(cells.ravel())).sum() < len(cells) ** 2)
