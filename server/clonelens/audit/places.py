"""Where today's code reads like one side of a hunk. This is rough, and only chooses what gets parsed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from clonelens.audit.hunks import CONTEXT, Side
from clonelens.audit.traces import VARIES, blinded, codes_of
from clonelens.core.tokens import Offsets

_PROBE = 8
# A run of words that is this common is an idiom.
_MOST_HITS = 60
# Code on one side of a change alone must be this much more alike than code on both sides.
_ONE_SIDE = 0.12


class Place(Struct, frozen=True, gc=False):
    """The word of a file's trace where a change would begin, and how like the code around it is."""

    path: str
    word: int
    likeness: float

    def is_near(self, other: "Place") -> bool:
        return self.path == other.path and abs(self.word - other.word) < _PROBE


class Today:
    """The traces of the workspace, by path."""

    def __init__(self, traces: Mapping[str, str]) -> None:
        self._paths = sorted(traces)
        # With room around each file, so that no slice reaches another.
        padded = ["\0" * CONTEXT + traces[path] for path in self._paths]
        self._starts = np.cumsum([0, *map(len, padded)])[:-1]
        self._trace = "".join(padded) + "\0" * _PROBE
        self._blind = blinded(self._trace)
        grams = _grams(self._trace)
        self._index = np.sort(grams << 32 | np.arange(len(grams), dtype=np.uint64))

    def places(self, sides: Sequence[Side], others: Sequence[Side], least: float) -> dict[int, list[Place]]:
        """By the number of a side, the places that are more like it than like its other side, closest first."""
        found: defaultdict[int, list[Place]] = defaultdict(list)
        if not sides:
            return found
        numbers, starts = self._hits(sides)
        blind = blinded("\0".join(side.trace for side in sides)).split("\0")
        halves = [
            [(one[: side.stop], 0) for one, side in zip(blind, sides, strict=True)],
            [(one[side.start :], side.start) for one, side in zip(blind, sides, strict=True)],
        ]
        left, right = (self._likeness([half[number] for number in numbers.tolist()], starts) for half in halves)
        likeness = np.maximum((left + right) / 2, np.maximum(left, right) - _ONE_SIDE)
        order = np.argsort(-likeness, kind="stable")[: (likeness >= least).sum()]
        numbers, starts = numbers[order], starts[order]
        words = starts + np.array([side.start for side in sides])[numbers]
        files = self._starts.searchsorted(words, side="right") - 1
        columns = (numbers, starts, files, words - self._starts[files] - CONTEXT, likeness[order])
        for number, start, file, word, alike in zip(*(column.tolist() for column in columns), strict=True):
            if self._is_closer(start, sides[number], others[number].changed):
                place = Place(self._paths[file], word, alike)
                if not any(map(place.is_near, found[number])):
                    found[number].append(place)
        return found

    def _hits(self, sides: Sequence[Side]) -> tuple[Offsets, Offsets]:
        """The numbers of sides, each with where its trace may begin in today's."""
        lengths = np.array([len(side.trace) for side in sides])
        bounds = np.array([(side.start, side.stop) for side in sides])
        # Probes end at the change, span either of its ends, or begin right after it.
        within = bounds[:, [0, 0, 0, 1, 1]] - (_PROBE, _PROBE - 1, _PROBE // 2, 1, 0)
        within = within.clip(0, (lengths - _PROBE).clip(min=0)[:, None])
        grams = _grams("".join(side.trace for side in sides) + "\0" * _PROBE)
        probes = grams[(within + (lengths.cumsum() - lengths)[:, None]).ravel()] << 32
        first = self._index.searchsorted(probes)
        counts = self._index.searchsorted(probes | 0xFFFFFFFF, side="right") - first
        counts[counts > _MOST_HITS] = 0
        rows = np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)
        starts = (self._index[rows] & 0xFFFFFFFF).astype(np.intp) - within.ravel().repeat(counts)
        numbers = np.arange(len(sides)).repeat(within.shape[1]).repeat(counts)
        distinct = np.unique(numbers << 32 | starts.clip(min=0))
        return distinct >> 32, distinct & 0xFFFFFFFF

    def _likeness(self, parts: Sequence[tuple[str, int]], starts: Offsets) -> np.ndarray:
        """Of parts of traces, each with its offset. A few words say nothing, and count as half alike."""
        theirs = [
            self._blind[start + offset : start + offset + len(part)]
            for (part, offset), start in zip(parts, starts.tolist(), strict=True)
        ]
        likeness = cpdist([part for part, _ in parts], theirs, scorer=Indel.normalized_similarity)
        return np.where([len(part) < _PROBE for part, _ in parts], np.minimum(likeness, 0.8), likeness)

    def _is_closer(self, start: int, side: Side, other: str) -> bool:
        """Names and strings count only where nothing else tells the two apart."""
        changed = side.trace[: side.start] + other + side.trace[side.stop :]
        window = slice(max(start - len(other), 0), start + len(side.trace) + len(other))
        lead = _distance(blinded(changed), self._blind[window]) - _distance(blinded(side.trace), self._blind[window])
        return (lead or _distance(changed, self._trace[window]) - _distance(side.trace, self._trace[window])) >= 0


def _distance(part: str, whole: str) -> int:
    """The words that differ, not counting what the `whole` has before and after the `part`."""
    blocks = [one for one in Indel.editops(part, whole).as_matching_blocks() if one.size >= 2]
    if not blocks:
        return len(part)
    shared = sum(one.size for one in blocks)
    return len(part) + blocks[-1].b + blocks[-1].size - blocks[0].b - 2 * shared


def _grams(trace: str) -> np.ndarray:
    """A hash, of 32 bits, of the blinded words from each place on."""
    codes = np.minimum(codes_of(trace), VARIES).astype(np.uint32)
    hashes = np.zeros(len(codes) - _PROBE + 1, np.uint32)
    for step in range(_PROBE):
        hashes *= np.uint32(0x9E3779B1)
        hashes += codes[step : step + len(hashes)]
    return hashes.astype(np.uint64)
