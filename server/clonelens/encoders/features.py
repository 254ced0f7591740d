"""The hashed features that the built-in encoder reads. Training and serving share them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clonelens.core.fragments import Fragment
from clonelens.core.streams import Streams, distinct_by_owner, grams

# The bits above a feature's hash say which kind of feature it is.
HASH_BITS = 17
KINDS = 5
FEATURES = KINDS << HASH_BITS


def features_of(bodies: Sequence[Fragment]) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Body i has `features[offsets[i]:offsets[i + 1]]`. Counting repeats makes the encoder worse."""
    streams = Streams(bodies)
    owners, is_fixed = streams.owners, ~streams.is_variable
    is_skeleton = is_fixed & ~streams.is_punctuation
    kinds = (
        grams(*streams.words(), 1),
        grams(*streams.only(is_fixed), 1),
        grams(*streams.only(is_skeleton), 2),
        grams(streams.without_variables, owners, 3),
        grams(streams.shapes, owners, 4),
    )
    values = [hashes >> (32 - HASH_BITS) | kind << HASH_BITS for kind, (hashes, _) in enumerate(kinds)]
    of_body = np.concatenate([owners for _, owners in kinds])
    return distinct_by_owner(np.concatenate(values), of_body, FEATURES.bit_length(), len(bodies))
