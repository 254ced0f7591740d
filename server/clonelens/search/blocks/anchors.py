"""Pairs up equal seeds, and keeps the places where enough of them agree to be worth growing."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.core.seeds import CONTEXT_BITS, CONTEXT_TOKENS, SEED, SEED_BITS, SEED_TOKENS
from clonelens.core.tokens import Mask, Offsets

Rows = NDArray[np.void]

# Seeds of two places belong together across a shift and a gap of about a statement or two.
_LONGEST_SHIFT, _LONGEST_GAP = 40, 80
_LEAST_COVERED = 28
_ORDER_BITS, _INDEX_BITS, _FILTER_BITS = 6, 24, 20


class Anchors(Struct, frozen=True):
    """Pairs of seeds, `a` the earlier one. They are sorted by their pair of hosts."""

    files_a: Offsets
    files_b: Offsets
    a: Rows
    b: Rows

    def only(self, is_kept: Mask) -> "Anchors":
        return Anchors(self.files_a[is_kept], self.files_b[is_kept], self.a[is_kept], self.b[is_kept])


def anchors_of(
    files: Sequence[bytes], asked: Mask | None, reach: int, across: bool, labels: Offsets | None
) -> Anchors:
    """Between the seeds of some files. `finding.Search` explains the arguments.

    Equal seeds are put in the order of their contexts, and each is paired with `reach` neighbours on either
    side. So the closest copies find each other, and a block that is repeated often costs only its number.
    """
    seeds = np.frombuffer(b"".join(files), SEED)
    ends = np.cumsum([len(rows) // SEED.itemsize for rows in files])
    if asked is None:
        owners = np.arange(len(files)).repeat(np.diff(ends, prepend=0))
    else:
        wanted = like_those_of(seeds["key"], np.frombuffer(b"".join(compress(files, asked)), SEED)["key"])
        seeds, owners = seeds[wanted], ends.searchsorted(wanted, side="right")
    hosts = _numbered((np.diff(owners) | np.diff(seeds["host"])) != 0)[: len(seeds)]
    keys = seeds["key"]
    chosen = None if labels is None else _one_host_of_each_family(keys, labels, hosts)
    order = _in_order(keys) if chosen is None else chosen[_in_order(keys[chosen])]
    keys = keys[order]
    is_asked = np.ones(len(order), np.bool_) if asked is None else asked[owners[order]]
    left, right = _across(is_asked, reach) if across else _beside(is_asked, reach)
    difference = keys[left] ^ keys[right]
    is_equal = difference >> np.uint64(64 - SEED_BITS) == 0
    if labels is not None:
        ours, theirs = order[left], order[right]
        is_equal &= (labels[ours] != labels[theirs]) | (labels[ours] == 0) | (hosts[ours] == hosts[theirs])
    lengths = np.where(difference[is_equal] >> np.uint64(CONTEXT_BITS) == 0, CONTEXT_TOKENS, SEED_TOKENS)
    left, right = order[left[is_equal]], order[right[is_equal]]
    first, second = np.minimum(left, right), np.maximum(left, right)
    kept = _supported(seeds, hosts, first, second, lengths)
    return Anchors(owners[first[kept]], owners[second[kept]], seeds[first[kept]], seeds[second[kept]])


def like_those_of(keys: NDArray[np.uint64], asked: NDArray[np.uint64]) -> Offsets:
    """The keys whose seeds may equal an asked one's."""
    shift = np.uint64(64 - _FILTER_BITS)
    is_wanted = np.zeros(1 << _FILTER_BITS, np.bool_)
    is_wanted[(asked >> shift).view(np.int64)] = True
    is_like: Mask = is_wanted.take((keys >> shift).view(np.int64))
    return is_like.nonzero()[0]


def _one_host_of_each_family(keys: NDArray[np.uint64], labels: Offsets, hosts: Offsets) -> Offsets:
    """The seeds that no earlier host with the same label has too, in the same context."""
    labelled = labels.nonzero()[0]
    marks = keys[labelled] >> np.uint64(CONTEXT_BITS) ^ labels[labelled].astype(np.uint64) << np.uint64(46)
    _, firsts, groups = np.unique(marks, return_index=True, return_inverse=True)
    is_kept = np.ones(len(keys), np.bool_)
    is_kept[labelled] = hosts[labelled] == hosts[labelled[firsts[groups]]]
    return is_kept.nonzero()[0]


def _in_order(keys: NDArray[np.uint64]) -> Offsets:
    """By seed and a few bits of each context, and then as they came. Sorting values beats sorting indices."""
    some = np.uint64((1 << _ORDER_BITS) - 1)
    context, exact = keys >> np.uint64(CONTEXT_BITS) & some, keys & some
    short = (keys >> np.uint64(64 - SEED_BITS) << np.uint64(_ORDER_BITS) | context) << np.uint64(
        _ORDER_BITS
    ) | exact
    if len(keys) >> _INDEX_BITS:
        return short.argsort(kind="stable")
    packed = np.sort(short << np.uint64(_INDEX_BITS) | np.arange(len(keys), dtype=np.uint64))
    order: Offsets = (packed & np.uint64((1 << _INDEX_BITS) - 1)).astype(np.intp)
    return order


def _beside(is_asked: Mask, reach: int) -> tuple[Offsets, Offsets]:
    lefts = [(is_asked[:-step] | is_asked[step:]).nonzero()[0] for step in range(1, reach + 1)]
    return np.concatenate(lefts), np.concatenate([left + step for step, left in enumerate(lefts, 1)])


def _across(is_asked: Mask, reach: int) -> tuple[Offsets, Offsets]:
    ours, theirs = is_asked.nonzero()[0], (~is_asked).nonzero()[0]
    near = theirs.searchsorted(ours)[:, None] + np.arange(-reach, reach)
    rows, columns = ((near >= 0) & (near < len(theirs))).nonzero()
    return ours[rows], theirs[near[rows, columns]]


def _supported(seeds: Rows, hosts: Offsets, first: Offsets, second: Offsets, lengths: Offsets) -> Offsets:
    """The pairs that cover enough tokens together with those near them, by hosts and then by position."""
    if not len(first):
        return first
    positions = seeds["position"].astype(np.intp)
    starts, places = positions[first], hosts[first] << 32 | hosts[second]
    shifts = positions[second] - starts
    order = np.lexsort((shifts, places))
    bands = np.empty(len(order), np.intp)
    bands[order] = _numbered((np.diff(places[order]) != 0) | (np.diff(shifts[order]) > _LONGEST_SHIFT))
    order = (bands << 32 | starts).argsort(kind="stable")
    steps = np.diff((bands << 32 | starts)[order])
    chains = _numbered(steps > _LONGEST_GAP)
    covered = np.bincount(chains, np.minimum(lengths[order], np.append(steps, CONTEXT_TOKENS)))
    kept: Offsets = order[covered[chains] >= _LEAST_COVERED]
    return kept


def _numbered(is_cut: Mask) -> Offsets:
    return np.concatenate(([0], is_cut.cumsum()))
