"""The hashed features that the built-in encoder reads. Training and serving share them."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.datatypes import KIND_MASK, Body, TokenKind


class Bags(Struct, frozen=True):
    """Body i has the table rows `rows[offsets[i]:offsets[i + 1]]`, each with a weight for its count."""

    rows: NDArray[np.int32]
    weights: NDArray[np.float32]
    offsets: NDArray[np.intp]


def bags(bodies: Sequence[Body], table_rows: int) -> Bags:
    """`table_rows` is a power of two."""
    tokens = np.frombuffer(b"".join(body.tokens for body in bodies), np.uint32)
    words = np.frombuffer(b"".join(body.words for body in bodies), np.uint32)
    bits = table_rows.bit_length() - 1
    bases = (
        np.arange(len(bodies) + 1, dtype=np.uint32 if len(bodies) < 1 << (32 - bits) else np.uint64) << bits
    )
    owners = np.repeat(bases[:-1], [body.size for body in bodies])
    kinds = tokens & KIND_MASK
    shapes = np.where(kinds <= TokenKind.KEYWORD, tokens, np.maximum(kinds, TokenKind.MEMBER))
    streams = [
        (words, np.repeat(bases[:-1], [len(body.words) // 4 for body in bodies]), (1,)),
        (tokens, owners, (1,)),
        (shapes, owners, (2, 4)),
    ]
    cells = []
    for salt, (stream, owner, orders) in enumerate(streams):
        grams = (stream + np.uint32(salt)) * _MIX
        for order in range(1, max(orders) + 1):
            if order > 1:
                grams = ((grams[:-1] ^ grams[:-1] >> np.uint32(15)) + stream[order - 1 :]) * _MIX
            if order in orders:
                is_whole = owner[: len(grams)] == owner[order - 1 :]
                cells.append((owner[: len(grams)] | grams >> np.uint32(32 - bits))[is_whole])
    ordered = np.sort(np.concatenate(cells))
    is_first = np.ones(len(ordered), np.bool_)
    is_first[1:] = ordered[1:] != ordered[:-1]
    first = np.flatnonzero(is_first)
    distinct = ordered[first]
    weights = np.sqrt(np.diff(first, append=len(ordered)).astype(np.float32))
    return Bags((distinct & (table_rows - 1)).astype(np.int32), weights, np.searchsorted(distinct, bases))


_MIX = np.uint32(0x9E3779B1)
