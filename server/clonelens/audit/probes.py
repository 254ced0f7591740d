"""Probes: short runs of words around a change, which tell where in today's code to look closer."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.audit.hunks import HunkSide
from clonelens.audit.traces import blinded, codes_of, shaped
from clonelens.core.tokens import Mask, Offsets

# A run of words that is this common is an idiom, unless most around a change are: that is a large family.
_MOST_HITS, _LARGEST_FAMILY = 60, 500
# How a trace is seen, how many words a probe has, where probes begin before a change and end after it, and
# the most hits that one may have.
_VIEWS: tuple[tuple[Callable[[str], str], int, tuple[int, ...], int], ...] = (
    (blinded, 6, (12, 9, 6, 3), _LARGEST_FAMILY),
    (shaped, 12, (12, 6), _MOST_HITS),
)
_LONGEST = 12
# A twin may have so many words more or fewer between two probes.
_SHIFT = 3
# Hashes of one width keep their meaning as the code grows.
_BITS = 22


class Probes(Struct, frozen=True):
    """A row for each side of a hunk: where its probes begin `within` its trace, and their `hashes`.

    Those that are `idioms` are not followed.
    """

    within: Offsets
    hashes: Offsets
    idioms: Mask

    def __getitem__(self, rows: Offsets) -> "Probes":
        return Probes(self.within[rows], self.hashes[rows], self.idioms[rows])


class Probing:
    """Of today's trace, given blinded and shaped."""

    def __init__(self, views: Sequence[str]) -> None:
        self._grams = [
            _grams(codes_of(text), length) for text, (_, length, _, _) in zip(views, _VIEWS, strict=True)
        ]

    @cached_property
    def _counts(self) -> list[NDArray[np.int32]]:
        tables = [np.zeros(1 << _BITS, np.int32) for _ in self._grams]
        for table, grams in zip(tables, self._grams, strict=True):
            np.add.at(table, grams, np.int32(1))  # The wider table of `bincount` takes twice as long to fill.
        return tables

    @cached_property
    def _are_there(self) -> list[Mask]:
        return list(map(_marked, self._grams))

    def probes(self, sides: Sequence[HunkSide]) -> list[Probes]:
        """For each view."""
        traces = [side.trace for side in sides]
        columns = (list(map(len, traces)), [side.start for side in sides], [side.stop for side in sides])
        lengths, starts, stops = np.array(columns)[:, :, None]
        # A trace that is shorter than a probe must not be filled up by the next.
        joined = ("\1" * _LONGEST).join([*traces, ""])
        firsts = (lengths + _LONGEST).cumsum(axis=0) - lengths - _LONGEST
        probes = []
        for (view, length, reach, most), table in zip(_VIEWS, self._counts, strict=True):
            within = np.hstack((starts - reach, stops + reach - length))
            within = within.clip(0, (lengths - length).clip(min=0))
            hashes = _grams(codes_of(view(joined)), length, within + firsts)
            counts = table[hashes]
            # Two probes may have a word in which a family's copies differ, such as their own name.
            rare = np.sort(counts, axis=1)[:, 2:3]
            probes.append(Probes(within, hashes, counts > (2 * rare).clip(_MOST_HITS, most)))
        return probes

    def hits(self, probes: Sequence[Probes]) -> tuple[Offsets, Offsets]:
        """Each row, with each word at which a probe says that its trace starts, and another agrees."""
        each = []
        for one, grams, is_there in zip(probes, self._grams, self._are_there, strict=True):
            numbers, columns = (~one.idioms & is_there[one.hashes]).nonzero()
            hashes, within = one.hashes[numbers, columns], one.within[numbers, columns]
            words = _marked(hashes)[grams].nonzero()[0]
            index = np.sort(grams[words] << 32 | words)
            firsts = index.searchsorted(hashes << 32)
            counts = index.searchsorted(hashes + 1 << 32) - firsts
            found = index[np.arange(counts.sum()) + (firsts - counts.cumsum() + counts).repeat(counts)]
            each.append(numbers.repeat(counts) << 32 | ((found & 0xFFFFFFFF) - within.repeat(counts)).clip(0))
        hits, votes = np.unique(np.concatenate(each), return_counts=True)
        is_near = np.diff(hits) <= _SHIFT
        votes[1:] += is_near
        votes[:-1] += is_near
        hits = hits[votes > 1]
        return hits >> 32, hits & 0xFFFFFFFF


def signatures(probes: Sequence[Probes]) -> NDArray[np.uint64]:
    """For each row. While it stays the same, the row has the same hits in the same file."""
    followed = np.hstack([np.where(one.idioms, 0, one.hashes + 1) for one in probes]).astype(np.uint64)
    factors = np.uint64(0x9E3779B97F4A7C15) ** np.arange(1, followed.shape[1] + 1, dtype=np.uint64)
    return followed @ factors


def _marked(hashes: Offsets) -> Mask:
    """For every hash, whether it is one of these."""
    table = np.zeros(1 << _BITS, np.bool_)
    table[hashes] = True
    return table


def _grams(codes: NDArray[np.uint16], length: int, places: Offsets | None = None) -> Offsets:
    """A hash of the words from each place on."""
    hashes = np.zeros(len(codes) - length + 1 if places is None else places.shape, np.uint32)
    for step in range(length):
        hashes += codes[step : step + len(hashes)] if places is None else codes[step:][places]
        hashes *= np.uint32(0x9E3779B1)
    return (hashes >> np.uint32(32 - _BITS)).astype(np.intp)
