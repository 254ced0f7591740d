"""Remembers the scores of pairs of bodies, in arrays, within a run and between runs."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from clonelens.core.cache import Cache
from clonelens.core.hashing import is_among
from clonelens.search.products import Keys

_ROW = np.dtype([("a", "<i8"), ("b", "<i8"), ("score", "<f8"), ("type", "u1")])
_SLACK = 20_000


class Memo:
    """One cache entry per workspace, since a row per pair would be slower to read than to compute."""

    def __init__(self, cache: Cache, version: int, workspace: int) -> None:
        self._cache, self._version, self._workspace = cache, version, workspace
        self._rows = np.frombuffer(cache.get(version, [workspace]).get(workspace, b""), _ROW).copy()
        self._ids = _ids(self._rows["a"], self._rows["b"])
        self._pruned_size = len(self._rows)
        self._is_saved = True

    def get(self, a: Keys, b: Keys) -> tuple[NDArray[np.bool_], NDArray[np.float64], NDArray[np.uint8]]:
        """Which pairs are known, and arrays of scores and types that hold nonsense for the others."""
        if not len(self._rows):
            return np.zeros(len(a), np.bool_), np.zeros(len(a)), np.zeros(len(a), np.uint8)
        rows = self._rows[np.minimum(np.searchsorted(self._ids, _ids(a, b)), len(self._ids) - 1)]
        return (rows["a"] == a) & (rows["b"] == b), rows["score"].copy(), rows["type"].copy()

    def put(self, a: Keys, b: Keys, scores: NDArray[np.float64], types: NDArray[np.uint8]) -> None:
        rows = np.zeros(len(a), _ROW)
        rows["a"], rows["b"], rows["score"], rows["type"] = a, b, scores, types
        rows = rows[np.unique(_ids(a, b), return_index=True)[1]]
        ids = _ids(rows["a"], rows["b"])
        at = np.searchsorted(self._ids, ids)
        is_new = np.append(self._ids, -1)[at] != ids
        self._rows[at[~is_new]] = rows[~is_new]
        self._rows = np.insert(self._rows, at[is_new], rows[is_new])
        self._ids = np.insert(self._ids, at[is_new], ids[is_new])
        self._is_saved = False

    def prune(self, live: Collection[int], always: bool = False) -> None:
        """Forgets the pairs of bodies that are gone, once enough has been added for that to matter."""
        if always or len(self._rows) > self._pruned_size + _SLACK:
            keys = np.fromiter(live, np.int64, len(live))
            kept = is_among(self._rows["a"], keys) & is_among(self._rows["b"], keys)
            self._rows, self._ids = self._rows[kept], self._ids[kept]
            self._pruned_size = len(self._rows)

    def save(self, live: Collection[int]) -> None:
        if not self._is_saved:
            self.prune(live, always=True)
            self._cache.put(self._version, {self._workspace: self._rows.tobytes()})
            self._is_saved = True


def _ids(a: Keys, b: Keys) -> Keys:
    return a ^ (b >> 1)
