"""Keeps the nearest neighbours of a changing set of vectors."""

from collections.abc import Iterator, Sequence
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from clonelens.core.hashing import distinct
from clonelens.core.progress import SILENT, Observer
from clonelens.core.tokens import Mask
from clonelens.search.cells import CELLS_PER_VECTOR, KEYS_PER_PIVOT, Pivots, members_of, saves_work
from clonelens.search.products import (
    BLOCK_CELLS,
    SCALE,
    Keys,
    Slots,
    Vectors,
    contenders,
    places_in_rows,
    rounded,
    top_columns,
)

CELLS_FROM = 40_000
_OUTDATED_PIVOTS = 0.1
_COLUMNS = ("_keys", "_alive", "_passive", "_stale", "_bar", "_mark")
# A neighbour is one number: how far its product is below the highest, and then the rank of its key. That
# leaves room in 63 bits for the number of a row in a part.
_HIGHEST, _RANK_BITS = 2 * SCALE**2, 27
_NOTHING = 2 * _HIGHEST << _RANK_BITS


class NeighbourIndex:
    """Each key's `count` nearest others with a cosine of at least `floor`.

    Two passive keys are never neighbours. From `cells_from` keys on, neighbours must also share a cell.
    """

    def __init__(self, dimensions: int, count: int, floor: float, cells_from: int = CELLS_FROM) -> None:
        # Whether any list was searched since the last snapshot.
        self.has_news = False
        self._count = count
        self._floor = np.float32(floor * SCALE**2)
        self._cells_from = cells_from
        self._slots: dict[int, int] = {}
        self._keys = np.zeros(0, np.int64)
        self._vectors = np.zeros((0, dimensions), np.float32)
        self._alive = np.zeros(0, np.bool_)
        self._passive = np.zeros(0, np.bool_)
        self._stale = np.zeros(0, np.bool_)
        # What a newcomer must reach to enter a slot's list.
        self._bar = np.zeros(0, np.float32)
        self._pivots = Pivots(self._keys, self._vectors)
        # Whether the cells are in use. None until the lists have been checked against them.
        self._is_split: bool | None = None
        self._cells = np.zeros((0, CELLS_PER_VECTOR), np.int32)
        # Stands for the cells with which a slot's list, and its place in others, was found.
        self._mark = np.zeros(0, np.int64)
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
        self._cells[slots] = self._pivots.cells_of(self._vectors, slots)
        self._mark[slots] = self._marks_of(slots)
        self._unsettle(slots)

    def remove(self, keys: Sequence[int]) -> None:
        if not keys:
            return
        slots = np.array([self._slots.pop(key) for key in keys])
        self._outdate_lists_with(slots)
        self._alive[slots] = self._stale[slots] = False
        self._neighbours[slots] = -1

    def edges(
        self, touching: Sequence[int] | None = None, observer: Observer = SILENT, is_hasty: bool = False
    ) -> tuple[Keys, Keys]:
        """Each pair in which one lists the other, once, lower key first; all, or those of some keys.

        A hasty search renews the lists of those keys only, so it may miss that another key lists them.
        """
        if not is_hasty or (self._is_split is None and self._mark.any()):
            self._renew_cells(is_whole=touching is None)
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
        codes = distinct(np.minimum(rows, columns) << 32 | np.maximum(rows, columns))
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
        self._stale[slots[is_kept & ~holds]] = True
        self._mark[slots[is_kept]], self._is_split = old["_mark"][is_kept], None
        self._unsettle(np.flatnonzero(self._alive & ~self._mask(slots[is_kept])[:-1]))

    def _snapshot_row(self, width: int) -> np.dtype[np.void]:
        columns = [(name, getattr(self, name).dtype) for name in _COLUMNS]
        return np.dtype([*columns, ("_neighbours", np.int32, (width,))])

    def _outdate_lists_with(self, slots: Slots) -> None:
        self._stale |= self._mask(slots)[self._neighbours].any(axis=1)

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
            for name in (*_COLUMNS, "_vectors", "_cells"):
                old = getattr(self, name)
                setattr(self, name, np.concatenate((old, np.zeros((extra, *old.shape[1:]), old.dtype))))
            widening = min(self._count, len(self._keys)) - self._neighbours.shape[1]
            self._neighbours = np.pad(self._neighbours, ((0, extra), (0, widening)), constant_values=-1)
        return np.flatnonzero(~self._alive)[:needed]

    def _renew_cells(self, is_whole: bool) -> None:
        """A new pivot moves hundreds of vectors, so a question about some keys makes do with nearly all."""
        slots = np.flatnonzero(self._alive & (self._keys % KEYS_PER_PIVOT == 0))
        is_used = len(self._slots) >= self._cells_from and len(slots) >= CELLS_PER_VECTOR
        slots = slots[self._keys[slots].argsort()] if is_used else slots[:0]
        is_whole |= self._is_split is None
        changes = len(np.setxor1d(self._keys[slots], self._pivots.keys, assume_unique=True))
        alive = np.flatnonzero(self._alive)
        if changes > (0 if is_whole else _OUTDATED_PIVOTS * len(slots)):
            self._pivots = Pivots(self._keys[slots], self._vectors[slots])
            self._cells[alive] = self._pivots.cells_of(self._vectors, alive)
        elif not is_whole:
            return
        self._is_split = is_used and saves_work(self._cells[alive])
        marks = self._marks_of(alive)
        if len(moved := alive[marks != self._mark[alive]]):
            self._mark[alive], self._stale[moved] = marks, True
            self._outdate_lists_with(moved)
            self._unsettle(moved)

    def _marks_of(self, slots: Slots) -> Keys:
        if not self._is_split:
            return np.zeros(len(slots), np.int64)
        marks: Keys = self._pivots.keys[self._cells[slots]].sum(axis=1) | 1
        return marks

    def _refresh(self, due: NDArray[np.bool_], observer: Observer) -> None:
        """Lists are stored as they are completed, so an interruption loses little."""
        if not (total := int(due.sum())):
            return
        rounds = CELLS_PER_VECTOR if self._is_split else 1
        cells = members_of(self._cells, self._alive, due) if self._is_split else [self._alive.nonzero()[0]]
        lists, done = _Lists(due, self._keys, self._neighbours.shape[1], self._floor), 0
        for members in cells:
            for rows, mutual, others in _strips(members, due[members], self._passive[members]):
                vectors = self._vectors[rows]
                for columns in (*mutual, *others):
                    observer.progress("Searching", done // rounds, total)
                    # NumPy halves the work for a matrix times itself.
                    similarities = vectors @ (vectors if columns is rows else self._vectors[columns]).T
                    if columns is rows:
                        np.fill_diagonal(similarities, -np.inf)
                    elif any(columns is one for one in mutual):
                        lists.offer(columns, rows, similarities.T)
                    lists.offer(rows, columns, similarities)
                if len(complete := lists.end_round(rows, rounds)):
                    self._neighbours[complete], self._bar[complete] = lists.of(complete)
                    self._stale[complete], self.has_news = False, True
                done += len(rows)


def _strips(slots: Slots, is_due: Mask, is_passive: Mask) -> Iterator[tuple[Slots, list[Slots], list[Slots]]]:
    """The due slots in parts, each with the parts that it has still to be multiplied by.

    The first of those are due too, so one product serves both sides. The others only give neighbours.
    """
    active, passive = (_parts(slots[is_due & side], isqrt(BLOCK_CELLS)) for side in (~is_passive, is_passive))
    for number, rows in enumerate(active):
        yield rows, active[number:] + passive, _parts(slots[~is_due], BLOCK_CELLS // len(rows))
    for rows in passive:
        yield rows, [], _parts(slots[~is_due & ~is_passive], BLOCK_CELLS // len(rows))


def _parts(slots: Slots, size: int) -> list[Slots]:
    return [slots[start : start + size] for start in range(0, len(slots), size)]


class _Lists:
    """The best neighbours so far of the due slots. Each is one number, which is lower for a better one."""

    def __init__(self, due: NDArray[np.bool_], keys: Keys, count: int, floor: np.float32) -> None:
        self._keys, self._floor = keys, floor
        self._by_key = keys.argsort()
        self._ranks = np.empty(len(keys), np.int64)
        self._ranks[self._by_key] = np.arange(len(keys))
        self._rows = due.cumsum() - 1
        self._best = np.full((int(due.sum()), count), _NOTHING)
        self._rounds = np.zeros(len(keys), np.intp)

    def offer(self, slots: Slots, others: Slots, similarities: Vectors) -> None:
        best = self._best[self._rows[slots]]
        count = best.shape[1]
        row, column = contenders(similarities, self._keys[others], count, self._bars(best))
        offers = (
            _HIGHEST - similarities[row, column].astype(np.int64) << _RANK_BITS | self._ranks[others[column]]
        )
        row, offers = np.divmod(np.sort(row * _NOTHING + offers), _NOTHING)
        is_kept = (places := places_in_rows(row)) < count
        both = np.hstack((best, np.full_like(best, _NOTHING)))
        both[row[is_kept], count + places[is_kept]] = offers[is_kept]
        both.sort(axis=1)
        both[:, 1:][both[:, 1:] == both[:, :-1]] = _NOTHING
        both.sort(axis=1)
        self._best[self._rows[slots]] = both[:, :count]

    def end_round(self, slots: Slots, rounds: int) -> Slots:
        """Returns the slots that have now had all their `rounds`."""
        self._rounds[slots] += 1
        complete: Slots = slots[self._rounds[slots] == rounds]
        return complete

    def of(self, slots: Slots) -> tuple[Slots, Vectors]:
        """The neighbours, padded with -1, and what a newcomer must reach."""
        best = self._best[self._rows[slots]]
        neighbours = self._by_key.take(best & (1 << _RANK_BITS) - 1, mode="clip")
        return np.where(best == _NOTHING, -1, neighbours), self._bars(best)

    def _bars(self, best: Keys) -> Vectors:
        last = best[:, -1]
        return np.where(last == _NOTHING, self._floor, _HIGHEST - (last >> _RANK_BITS)).astype(np.float32)
