"""The seeds of a pack's files, which tell the few files that may share a block with some code."""

import numpy as np
from numpy.typing import NDArray

from clonelens.core.seeds import CONTEXT_BITS, SEED, SEED_BITS
from clonelens.core.tokens import Offsets

Keys = NDArray[np.uint64]

# A stored seed is the top of its key, with the number of its file in the bits that are left.
_FILE_BITS = np.uint64(CONTEXT_BITS)
_FILE_MASK = np.uint64((1 << CONTEXT_BITS) - 1)
_MOST_FILES_A_SEED = 3


def packed_seeds(files: list[bytes]) -> bytes:
    """Sorted, for the seeds of each file in turn."""
    parts = [
        np.frombuffer(rows, SEED)["key"] & ~_FILE_MASK | np.uint64(number)
        for number, rows in enumerate(files)
    ]
    return np.unique(np.concatenate([np.zeros(0, np.uint64), *parts])).astype("<u8").tobytes()


def hits_in(stored: Keys, keys: Keys) -> tuple[Offsets, Offsets, NDArray[np.bool_]]:
    """For each hit: which of the sorted keys it is of, its file, and whether its context agrees too."""
    near = stored.searchsorted(keys & ~_FILE_MASK)[:, None] + np.arange(-1, _MOST_FILES_A_SEED)
    found = stored.take(near, mode="clip")
    differences = found ^ keys[:, None]
    rows, columns = (differences >> np.uint64(64 - SEED_BITS) == 0).nonzero()
    return (
        rows,
        (found[rows, columns] & _FILE_MASK).astype(np.intp),
        differences[rows, columns] >> _FILE_BITS == 0,
    )
