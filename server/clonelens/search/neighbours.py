"""Keeps the nearest neighbours of a changing set of vectors.

Vectors are rounded to whole numbers small enough that float32 sums their products exactly. A similarity
is therefore the same in any batch, on any thread count and after any history, and ties go to the lower key.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from clonelens.core.progress import SILENT, Observer

if TYPE_CHECKING:
    from usearch.index import Index

Vectors = NDArray[np.float32]
Keys = NDArray[np.int64]
Slots = NDArray[np.intp]

GRAPH_FROM = 100_000
_SCALE = 2048
_BLOCK_CELLS = 1 << 22
_GRAPH_SURPLUS = 3
_WORTH_KEEPING = 0.05
_MANY_TIES = 4
_PAIRS_PER_BATCH = 8192
_COLUMNS = ("_keys", "_alive", "_passive", "_stale", "_bar")


class NeighbourIndex:
    """Each key's `count` nearest others with a cosine of at least `floor`.

    Two passive keys are never neighbours. Up to `graph_from` keys a blocked matrix product is both exact
    and faster than building a graph. Past that, an incremental usearch graph proposes the candidates.
    """

    def __init__(self, dimensions: int, count: int, floor: float, graph_from: int = GRAPH_FROM) -> None:
        # Whether any list was searched since the last snapshot.
        self.has_news = False
        self._count = count
        self._floor = np.float32(floor * _SCALE**2)
        self._graph_from = graph_from
        self._graph: Index | None = None
        # Gives what `graph_news` gave in an earlier run. It is large, so it is only asked for in need.
        self.kept_graph: Callable[[], bytes] = bytes
        self._unkept = 0
        self._slots: dict[int, int] = {}
        self._keys = np.zeros(0, np.int64)
        self._vectors = np.zeros((0, dimensions), np.float32)
        self._alive = np.zeros(0, np.bool_)
        self._passive = np.zeros(0, np.bool_)
        self._stale = np.zeros(0, np.bool_)
        # What a newcomer must reach to enter a slot's list.
        self._bar = np.zeros(0, np.float32)
        # Slots, padded with -1.
        self._neighbours = np.zeros((0, 0), np.int32)

    def __len__(self) -> int:
        return len(self._slots)

    def __contains__(self, key: int) -> bool:
        return key in self._slots

    def is_passive(self, key: int) -> bool:
        return bool(self._passive[self._slots[key]])

    def add(self, keys: Sequence[int], vectors: Vectors, passive: Sequence[bool]) -> None:
        """The keys must be new, and the vectors of unit length."""
        slots = self._free_slots(len(keys))
        self._slots.update(zip(keys, slots.tolist(), strict=True))
        self._keys[slots], self._vectors[slots], self._passive[slots] = keys, rounded(vectors), passive
        self._alive[slots] = self._stale[slots] = True
        self._unsettle(slots)
        if self._graph is not None:
            self._insert(self._graph, slots, SILENT)

    def remove(self, keys: Sequence[int]) -> None:
        if not keys:
            return
        slots = np.array([self._slots.pop(key) for key in keys])
        self._stale |= self._mask(slots)[self._neighbours].any(axis=1)
        self._alive[slots] = self._stale[slots] = False
        self._neighbours[slots] = -1
        if self._graph is not None:
            self._graph.remove(self._keys[slots].astype(np.uint64))

    def edges(
        self, touching: Sequence[int] | None = None, observer: Observer = SILENT, is_hasty: bool = False
    ) -> tuple[Keys, Keys]:
        """Each pair in which one lists the other, once, lower key first; all, or those of some keys.

        A hasty search renews the lists of those keys only, so it may miss that another key lists them.
        """
        mask = (
            None
            if touching is None
            else self._mask(np.array([self._slots[key] for key in touching], np.intp))
        )
        self._refresh(
            self._stale & mask[:-1] if is_hasty and mask is not None else self._stale.copy(), observer
        )
        wanted = self._neighbours >= 0
        if mask is not None:
            wanted &= mask[self._neighbours] | mask[:-1, None]
        rows, columns = np.nonzero(wanted)[0], self._neighbours[wanted].astype(np.int64)
        codes = np.sort(np.minimum(rows, columns) << 32 | np.maximum(rows, columns))
        codes = codes[np.diff(codes, prepend=-1) != 0]
        first, second = self._keys[codes >> 32], self._keys[codes & 0xFFFFFFFF]
        return np.minimum(first, second), np.maximum(first, second)

    def nearest(self, vector: Vectors, count: int) -> list[int]:
        """The keys closest to any vector, however far they are."""
        columns = np.flatnonzero(self._alive)
        similarities = (self._vectors @ rounded(vector))[columns]
        _, found, _ = top_columns(similarities[None], self._keys[columns], count, -np.inf)
        return self._keys[columns[found]].tolist()  # type: ignore[no-any-return]

    @property
    def is_mostly_stale(self) -> bool:
        """Whether the next query would do a good part of a whole search."""
        return 4 * int(self._stale.sum()) > len(self._slots)

    def snapshot(self) -> bytes:
        """The lists, without the vectors."""
        self.has_news = False
        rows = np.zeros(len(self._keys), self._snapshot_row(self._neighbours.shape[1]))
        for name in rows.dtype.names or ():
            rows[name] = getattr(self, name)
        return self._neighbours.shape[1].to_bytes(4) + rows.tobytes()

    def graph_news(self) -> bytes:
        """The graph, if enough of it is new since it was last kept."""
        if self._graph is None or self._unkept < _WORTH_KEEPING * len(self._slots):
            return b""
        self._unkept = 0
        return bytes(self._graph.save() or b"")

    def adopt(self, snapshot: bytes) -> None:
        """Takes over the lists that still hold, from an index with the same encoder, count and floor."""
        old = np.frombuffer(snapshot, self._snapshot_row(int.from_bytes(snapshot[:4])), offset=4)
        slots = np.array([self._slots.get(key, -1) for key in old["_keys"].tolist()], np.intp)
        is_kept = old["_alive"] & (slots >= 0) & (self._passive[slots] == old["_passive"])
        lost_one = np.append(~is_kept, False)[old["_neighbours"]].any(axis=1)
        holds = is_kept & ~old["_stale"] & ~lost_one
        width = min(old["_neighbours"].shape[1], self._neighbours.shape[1])
        self._neighbours[slots[holds]] = -1
        self._neighbours[slots[holds], :width] = np.append(slots, -1)[old["_neighbours"][holds, :width]]
        self._bar[slots[holds]], self._stale[slots[holds]] = old["_bar"][holds], False
        self._unsettle(np.flatnonzero(self._alive & ~self._mask(slots[is_kept])[:-1]))

    def _snapshot_row(self, width: int) -> np.dtype[np.void]:
        columns = [(name, getattr(self, name).dtype) for name in _COLUMNS]
        return np.dtype([*columns, ("_neighbours", np.int32, (width,))])

    def _unsettle(self, newcomers: Slots) -> None:
        """Marks the lists that a newcomer could enter."""
        settled = np.flatnonzero(self._alive & ~self._stale)
        if 4 * len(newcomers) > len(settled):
            self._stale[settled] = True
            return
        for start in range(0, len(newcomers), 256):
            closest = (self._vectors @ self._vectors[newcomers[start : start + 256]].T).max(axis=1)
            self._stale[settled] |= closest[settled] >= self._bar[settled]

    def _mask(self, slots: Slots) -> NDArray[np.bool_]:
        """One entry longer than the table, so that the padding -1 reads as false."""
        mask = np.zeros(len(self._keys) + 1, np.bool_)
        mask[slots] = True
        return mask

    def _free_slots(self, needed: int) -> Slots:
        if (missing := len(self._slots) + needed - len(self._keys)) > 0:
            extra = missing + len(self._keys) // 4 + 64
            for name in (*_COLUMNS, "_vectors"):
                old = getattr(self, name)
                setattr(self, name, np.concatenate((old, np.zeros((extra, *old.shape[1:]), old.dtype))))
            widening = min(self._count, len(self._keys)) - self._neighbours.shape[1]
            self._neighbours = np.pad(self._neighbours, ((0, extra), (0, widening)), constant_values=-1)
        return np.flatnonzero(~self._alive)[:needed]

    def _refresh(self, due: NDArray[np.bool_], observer: Observer) -> None:
        total, done = int(due.sum()), 0
        if self._graph is None and self._graph_from <= len(self._slots) < 4 * total:
            self._graph = self._build_graph(observer)
        for is_passive in (False, True):
            stale = np.flatnonzero(due & (self._passive == is_passive))
            if not len(stale):
                continue
            allowed = self._alive & ~self._passive if is_passive else self._alive
            columns = np.flatnonzero(allowed)
            targets = self._vectors[columns] if self._graph is None else None
            step = 512 if targets is None else max(_BLOCK_CELLS // max(len(columns), 1), 128)
            for start in range(0, len(stale), step):
                observer.progress("Searching", done, total)
                rows = stale[start : start + step]
                found = (
                    self._walk_graph(rows, allowed)
                    if targets is None
                    else self._multiply(rows, columns, targets)
                )
                self._store(rows, *found)
                done += len(rows)

    def _multiply(self, rows: Slots, columns: Slots, targets: Vectors) -> tuple[Slots, Slots, Vectors]:
        similarities = self._vectors[rows] @ targets.T
        own = np.flatnonzero(self._mask(columns)[rows])
        similarities[own, np.searchsorted(columns, rows[own])] = -np.inf
        row, column, best = top_columns(similarities, self._keys[columns], self._count, self._floor)
        return row, columns[column], best

    def _build_graph(self, observer: Observer) -> "Index":
        from clonelens.search.usearch_library import Index

        graph = Index(ndim=self._vectors.shape[1], metric="cos", dtype="f16")
        slots = np.flatnonzero(self._alive)
        if kept := self.kept_graph():
            graph.load(kept)
            keys = np.asarray(graph.keys).astype(np.int64)
            graph.remove(keys[~np.isin(keys, self._keys[slots])].astype(np.uint64))
            slots = slots[~np.isin(self._keys[slots], keys)]
        self._insert(graph, slots[np.argsort(self._keys[slots])], observer)
        return graph

    def _insert(self, graph: "Index", slots: Slots, observer: Observer) -> None:
        for start in range(0, len(slots), 2048):
            observer.progress("Indexing", start, len(slots))
            batch = slots[start : start + 2048]
            keys = self._keys[batch].astype(np.uint64)
            graph.add(keys, self._vectors[batch] / _SCALE, threads=1)  # More threads build another graph.
        self._unkept += len(slots)

    def _walk_graph(self, rows: Slots, allowed: NDArray[np.bool_]) -> tuple[Slots, Slots, Vectors]:
        assert self._graph is not None
        queries = self._vectors[rows]
        # The extra row keeps usearch from answering a batch of one with another type.
        found = self._graph.search(
            np.vstack((queries, queries[:1])) / _SCALE, self._count * _GRAPH_SURPLUS + 1
        )
        keys = np.asarray(found.keys[:-1])
        candidates = np.array([self._slots.get(key, 0) for key in keys.ravel().tolist()], np.intp).reshape(
            keys.shape
        )
        usable = np.arange(keys.shape[1]) < np.asarray(found.counts)[:-1, None]  # type: ignore[union-attr]
        similarities = np.einsum("rd,rcd->rc", queries, self._vectors[candidates])
        similarities[~usable | ~allowed[candidates] | (candidates == rows[:, None])] = -np.inf
        row, column, best = top_columns(similarities, self._keys[candidates], self._count, self._floor)
        return row, candidates[row, column], best

    def _store(self, rows: Slots, row: Slots, neighbours: Slots, similarities: Vectors) -> None:
        rank = np.arange(len(row)) - np.searchsorted(row, row)
        self._neighbours[rows] = -1
        self._neighbours[rows[row], rank] = neighbours
        self._bar[rows] = self._floor
        is_last = rank == self._count - 1
        self._bar[rows[row[is_last]]] = similarities[is_last]
        self._stale[rows] = False
        self.has_news = True


def rounded(vectors: Vectors) -> Vectors:
    whole: Vectors = np.rint(vectors * np.float32(_SCALE))
    return whole


def cosines(first: Vectors, second: Vectors) -> Vectors:
    """Row by row, exactly as the index computes them."""
    products: Vectors = np.einsum("rd,rd->r", rounded(first), rounded(second)) / np.float32(_SCALE**2)
    return products.clip(-1, 1)


def paired_cosines(vectors: Vectors, first: Slots, second: Slots) -> Vectors:
    """Of pairs of rows, a batch at a time so that memory stays small."""
    batches = [slice(start, start + _PAIRS_PER_BATCH) for start in range(0, len(first), _PAIRS_PER_BATCH)]
    found = [cosines(vectors[first[batch]], vectors[second[batch]]) for batch in batches]
    return np.concatenate([np.zeros(0, np.float32), *found])


def positions_of(a: Keys, b: Keys) -> tuple[list[int], Slots, Slots]:
    """The distinct keys of some pairs, and each pair as two positions among them."""
    keys, positions = np.unique(np.concatenate((a, b)), return_inverse=True)
    return keys.tolist(), positions[: len(a)], positions[len(a) :]


def top_columns(
    similarities: Vectors, keys: Keys, count: int, floor: float | np.float32
) -> tuple[Slots, Slots, Vectors]:
    """Row, column and value of each row's `count` best cells from `floor` up, by row and then by rank."""
    height, width = similarities.shape
    bars = np.full(height, max(floor, np.finfo(np.float32).min), np.float32)
    if width >= 2 * (groups := max(4 * count, 128)):
        # The count-th largest of the maxima of some groups cannot exceed the count-th largest cell.
        maxima = similarities[:, : width - width % groups].reshape(height, -1, groups).max(axis=1)
        bars = np.maximum(bars, np.partition(maxima, -count, axis=1)[:, -count])
    reached = similarities >= bars[:, None]
    if keys.ndim == 1 and np.count_nonzero(reached) > _MANY_TIES * count * height:
        # A family of equal vectors ties at the bar. Only its lowest keys can win, so the rest are not sorted.
        by_key = np.argsort(keys)
        tied = (similarities == bars[:, None]).take(by_key, axis=1)
        reached ^= (tied & (tied.cumsum(axis=1, dtype=np.int32) > count)).take(np.argsort(by_key), axis=1)
    row, column = np.divmod(np.flatnonzero(reached), max(width, 1))
    values = similarities[row, column]
    order = np.lexsort((np.broadcast_to(keys, similarities.shape)[row, column], -values, row))
    order = order[np.arange(len(row)) - np.searchsorted(row, row) < count]
    return row[order], column[order], values[order]
