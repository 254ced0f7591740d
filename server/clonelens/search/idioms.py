"""Tells a copy from two uses of something that the whole project does.

A seed's variety is the number of different ways in which the workspace's code goes on from it. Copies go on
alike, so they count as one however many there are.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clonelens.core.fragments import Fragment
from clonelens.core.hashing import distinct, is_among
from clonelens.core.seeds import CONTEXT_BITS, SEED, SEED_BITS, SEED_TOKENS
from clonelens.core.tokens import Hashes, Mask, Offsets, Role
from clonelens.search.blocks.anchors import like_those_of
from clonelens.search.blocks.places import WHOLE_FUNCTION

_Keys = NDArray[np.uint64]
_SEED_SHIFT, _CONTEXT_SHIFT = np.uint64(64 - SEED_BITS), np.uint64(CONTEXT_BITS)
# The shared seeds of an idiom have this variety as their harmonic mean, and are together worth less than so
# many that only the pair has.
_LEAST_VARIETY, _MOST_OWN_SEEDS = 5, 3


def are_idioms(pairs: Sequence[tuple[Fragment, Fragment]], files: Sequence[bytes]) -> Mask:
    """Which pairs share hardly anything that is not common in the seeds of some files."""
    own = {id(side): side for pair in pairs for side in pair}
    seeds = {number: _seeds_in(side) for number, side in own.items()}
    ours, theirs = (_by_pair([seeds[id(pair[side])] for pair in pairs]) for side in (0, 1))
    shared = distinct(ours[is_among(ours, theirs)])
    owners = (shared >> np.uint64(SEED_BITS)).astype(np.intp)
    variety = _variety(shared << _SEED_SHIFT, np.frombuffer(b"".join(files), SEED)["key"]).clip(min=1)
    count, rarity, worth = (
        np.bincount(owners, weights, len(pairs)) for weights in (None, 1 / variety, 2 / variety.clip(min=2))
    )
    found: Mask = (count > 0) & (count >= _LEAST_VARIETY * rarity) & (worth < _MOST_OWN_SEEDS)
    return found


def share_one_block(a: Fragment, b: Fragment, smallest: int) -> bool:
    """Whether one equal run fills nearly all of both. It is then reported as their pair, or not at all."""
    size = max(smallest, int(WHOLE_FUNCTION * max(a.size, b.size)))
    if size > min(a.size, b.size):
        return False
    ours, theirs = _without_locals(a), _without_locals(b).tobytes()
    return any(ours[at : at + size].tobytes() in theirs for at in range(len(ours) - size + 1))


def _without_locals(fragment: Fragment) -> Hashes:
    body = fragment.file.tokens.part(fragment.body_first, fragment.body_last)
    values: Hashes = body.values * (body.roles & Role.LOCAL == 0)
    return values.compress(body.roles & Role.NOT_COMPARED == 0)


def _seeds_in(fragment: Fragment) -> _Keys:
    """Those that lie wholly in its body."""
    rows, roles = np.frombuffer(fragment.file.seeds.rows, SEED), fragment.file.tokens.roles
    start = fragment.body_first - np.count_nonzero(roles[: fragment.body_first] & Role.NOT_COMPARED)
    first, last = rows["position"].searchsorted((start, start + fragment.size - SEED_TOKENS + 1))
    keys: _Keys = rows["key"][first:last]
    return keys


def _by_pair(keys: Sequence[_Keys]) -> _Keys:
    """Each seed with the number of its list above it."""
    numbers = np.arange(len(keys), dtype=np.uint64).repeat([len(some) for some in keys])
    return numbers << np.uint64(SEED_BITS) | np.concatenate(keys) >> _SEED_SHIFT


def _variety(asked: _Keys, keys: _Keys) -> Offsets:
    going_on = distinct(keys[like_those_of(keys, asked)] >> _CONTEXT_SHIFT) >> _SEED_SHIFT - _CONTEXT_SHIFT
    seeds = asked >> _SEED_SHIFT
    return going_on.searchsorted(seeds, side="right") - going_on.searchsorted(seeds)
