"""Which members of a family lie closest. It is much quicker than an edit script for every two."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import Role

# Of equally near twins, the one that also keeps the names is nearer.
_WEIGHT_OF_NAMES = 0.01


def nearness(some: Sequence[Fragment], others: Sequence[Fragment]) -> NDArray[np.float32]:
    """From 0 to 1, with a row for each of `some`. Only identical fragments reach 1."""
    blind, named = (
        cdist(
            [_string(one, blinded) for one in some],
            [_string(one, blinded) for one in others],
            scorer=Indel.normalized_similarity,
        )
        for blinded in (Role.LOCAL, 0)
    )
    is_identical = np.equal.outer([one.exact for one in some], [one.exact for one in others])
    found = ((1 - _WEIGHT_OF_NAMES) * blind + _WEIGHT_OF_NAMES * named).clip(max=0.99999)
    return np.where(is_identical, 1, found).astype(np.float32)


def _string(fragment: Fragment, blinded: int) -> bytes:
    tokens, own = fragment.file.tokens, slice(fragment.first, fragment.last)
    values, roles = tokens.values[own], tokens.roles[own]
    codes = (values >> 24).astype(np.uint8) * (roles & blinded == 0)
    return bytes(codes[roles & Role.LAYOUT == 0])
