"""Searches the trace of today's code for some sides of hunks. It needs no engine, so any process can."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from clonelens.audit.hunks import CONTEXT, HunkSide
from clonelens.audit.probes import Probes, Probing
from clonelens.audit.traces import blinded, shaped
from clonelens.core.tokens import Mask, Offsets

ROW = np.dtype([("key", "<u8"), ("file", "<u8"), ("word", "<i4"), ("likeness", "<f8")])

_LEAST_LIKENESS = 0.74
# What blinded words, shapes and words as they are count for in a likeness.
_WEIGHTS = (0.45, 0.3, 0.25)
# A part of the context must be this much more alike than all of it. Near a function's edge there is no more.
_PART, _PART_AT_EDGE = 0.2, 0.04
# With fewer different keywords, operators, members and callees, any code reads alike.
_LEAST_VARIETY = 5
# Hits fewer words apart are one.
_ONE_PLACE = 12
# Words before and after a change. A twin may have code of its own just below it.
_CORE_BEFORE, _CORE_AFTER = 16, 2
_LEAD = 8
# Each file has so many blank words on either side, so that nothing that is found in it depends on another.
_ROOM = 112


class Haystack:
    """The traces of some files in a row, each with its number and the words at its functions' edges."""

    def __init__(
        self, numbers: NDArray[np.uint64], traces: Sequence[str], edges: Sequence[list[int]]
    ) -> None:
        self._given, self._numbers = (numbers, traces, edges), numbers
        room = "\0" * _ROOM
        self._trace = room + (2 * room).join(traces) + room
        self._bounds = np.cumsum([0, *(len(one) + 2 * _ROOM for one in traces)])
        self._views = [view(self._trace) for view in (blinded, shaped)]
        starts = zip((self._bounds + _ROOM).tolist(), edges, strict=False)
        self._edges = np.array([start + at for start, some in starts for at in some], np.intp)
        self.probing = Probing(self._views)

    def __reduce__(self) -> tuple[object, ...]:
        return Haystack, self._given

    def search(
        self, pairs: Sequence[tuple[HunkSide, HunkSide]], keys: NDArray[np.uint64], probes: Sequence[Probes]
    ) -> NDArray[np.void]:
        """A ROW for each place that is like the first side of a pair, and more so than like the second."""
        numbers, starts = self.probing.hits(probes)
        if not len(numbers):
            return np.empty(0, ROW)
        some, numbers = np.unique(numbers, return_inverse=True)
        pairs, keys = [pairs[one] for one in some.tolist()], keys[some]
        likeness = self._likeness([side for side, _ in pairs], numbers, starts).astype(float).round(3)
        order = np.argsort(-likeness, kind="stable")[: (likeness >= _LEAST_LIKENESS).sum()]
        kept = [
            row
            for row, number, start in _apart(order, numbers[order], starts[order])
            if self._is_closer(start, *pairs[number])
        ]
        numbers = numbers[kept]
        words = starts[kept] + np.array([side.start for side, _ in pairs])[numbers]
        files = self._bounds.searchsorted(words, side="right") - 1
        found = np.empty(len(kept), ROW)
        found["key"], found["file"] = keys[numbers], self._numbers[files]
        found["word"], found["likeness"] = words - self._bounds[files] - _ROOM, likeness[kept]
        return found

    def _likeness(self, sides: Sequence[HunkSide], numbers: Offsets, starts: Offsets) -> NDArray[np.float32]:
        """Of the change with all of its context, or with a part of that."""
        half = CONTEXT // 2
        begin, end, size = np.array([(side.start, side.stop, len(side.trace)) for side in sides]).T
        changes = np.array([begin, end]).T[numbers] + starts[:, None]
        edges = self._edges.searchsorted(np.add(changes, (-CONTEXT, CONTEXT))) - self._edges.searchsorted(
            np.add(changes, (2, -2))
        )
        left, right = edges[:, 0] < 0, edges[:, 1] > 0
        windows: list[tuple[Offsets, Offsets, Mask | None]] = [
            (0 * size, size, None),
            (0 * size, end, right),
            (begin, size, left),
            ((begin - half).clip(0), np.minimum(end + half, size), left & right),
        ]
        joined, firsts = "".join(side.trace for side in sides), size.cumsum() - size
        traces = blinded(joined), shaped(joined), joined
        best = np.zeros(len(numbers), np.float32)
        for low, high, is_at_edge in windows:
            variety = np.array(list(map(len, map(set, _cut(traces[0], firsts + low, firsts + high)))))
            is_telling = (variety > _LEAST_VARIETY) & (high - low >= half)
            # Each view takes its share of what differs away, and most hits are given up after the first.
            score = np.ones(len(numbers), np.float32) * is_telling[numbers]
            score -= 0 if is_at_edge is None else np.where(is_at_edge, _PART_AT_EDGE, _PART)
            due = np.zeros(len(numbers), np.float32)
            for text, trace, weight in zip((*self._views, self._trace), traces, _WEIGHTS, strict=True):
                rows = (score - due >= np.maximum(best, _LEAST_LIKENESS)).nonzero()[0]
                which, at = numbers[rows], starts[rows]
                some, places = np.unique(which, return_inverse=True)
                parts = np.array(_cut(trace, (firsts + low)[some], (firsts + high)[some]), object)
                theirs = _cut(text, at + low[which], at + high[which])
                distances = cpdist(parts[places].tolist(), theirs, scorer=Indel.normalized_distance)
                score[rows] -= weight * distances
                if text is self._views[0]:  # Words as they are differ at least where blinded ones do.
                    due[rows] = _WEIGHTS[-1] * distances
            best[rows] = np.maximum(best[rows], score[rows])
        return best

    def _is_closer(self, start: int, side: HunkSide, other: HunkSide) -> bool:
        """Names and strings count only where nothing else tells the two apart, and must then be the same."""
        changed, ours, theirs = _readings(side, other)
        slack = other.stop - other.start + 2
        window = slice(max(start - slack, 0), start + len(side.trace) + slack)
        text = self._views[0][window]
        if side.trace == changed:  # An `await` came or went.
            return True
        if ours == theirs:
            if side.changed not in self._trace[window]:
                return _is_other_variable(side, other) and ours[side.start - 4 : side.stop + 4] in text
            ours, theirs, text = side.trace, changed, self._trace[window]
        if _is_nearer(text, ours, theirs):
            return True
        # Among names that are all blinded, a few words more or less can be lined up in many ways.
        shapes, (old, new) = self._views[1][window], _cores(side, other)
        if old in shapes and new not in shapes:
            return True
        # In a row of like tests, the very words that were replaced tell which of them is meant.
        words, lead = self._trace[window], side.trace[: side.start][-_LEAD:]
        return bool(side.changed) and lead + side.changed in words and lead + other.changed not in words


def _cut(text: str, starts: Offsets, stops: Offsets) -> list[str]:
    return [text[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]


def _apart(rows: Offsets, numbers: Offsets, starts: Offsets) -> list[tuple[int, int, int]]:
    """The hits that are not at one place with an earlier hit of their side, which was itself taken."""
    taken: dict[int, int] = {}  # By stretches that are too short for two.
    found = []
    for row, hit in zip(rows.tolist(), (numbers << 32 | starts).tolist(), strict=True):
        stretch = hit // _ONE_PLACE
        if (
            stretch not in taken
            and taken.get(stretch - 1, hit - _ONE_PLACE) <= hit - _ONE_PLACE
            and taken.get(stretch + 1, hit + _ONE_PLACE) >= hit + _ONE_PLACE
        ):
            taken[stretch] = hit
            found.append((row, hit >> 32, hit & 0xFFFFFFFF))
    return found


@lru_cache(maxsize=1 << 11)
def _readings(side: HunkSide, other: HunkSide) -> tuple[str, str, str]:
    """The side with the other's change, and then blinded without and with that."""
    changed = side.trace[: side.start] + other.changed + side.trace[side.stop :]
    return changed, blinded(side.trace), blinded(changed)


@lru_cache(maxsize=1 << 11)
def _cores(side: HunkSide, other: HunkSide) -> tuple[str, str]:
    """The shapes of a few words of one side: around its own change, and around the other's."""
    left, right = side.trace[: side.start][-_CORE_BEFORE:], side.trace[side.stop :][:_CORE_AFTER]
    return shaped(left + side.changed + right), shaped(left + other.changed + right)


def _is_other_variable(side: HunkSide, other: HunkSide) -> bool:
    """Whether one name gave way to another that was in use, which a twin may know by other names."""
    return len(side.changed) == 1 and other.changed in side.trace and side.trace.count(side.changed) > 1


@lru_cache(maxsize=1 << 12)
def _is_nearer(text: str, ours: str, theirs: str) -> bool:
    """Copies ask the same many times."""
    # At a file's edge no context follows, so a place that has the longer reading has the shorter too.
    if theirs in ours and ours in text:
        return True
    return 2 * (_distance(theirs, text) - _distance(ours, text)) >= max(Indel.distance(ours, theirs), 1)


def _distance(part: str, whole: str) -> int:
    """The words that differ, not counting what the `whole` has before and after the `part`."""
    blocks = [one for one in Indel.editops(part, whole).as_matching_blocks() if one.size >= 2]
    if not blocks:
        return len(part)
    shared = sum(one.size for one in blocks)
    return len(part) + blocks[-1].b + blocks[-1].size - blocks[0].b - 2 * shared
