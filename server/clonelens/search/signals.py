"""What the score knows about a pair of bodies."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.core.fragments import Fragment
from clonelens.core.hashing import hashes_of, is_one_of
from clonelens.core.streams import CONTROL, LOOPS, Streams, distinct_by_owner, grams
from clonelens.core.tokens import Hashes, TokenKind
from clonelens.search.alignment import Indices, Overlap, Shares, hashed_strings, shape_strings

_PATTERN = 6


class Signals(Struct, frozen=True):
    """One column for each pair.

    More `likeness` never lowers a score. `traits` describe the two bodies rather than their overlap: how
    much of them is control flow, calls or literals. `shapes` decides the clone type.
    """

    likeness: dict[str, Shares]
    traits: dict[str, Shares]
    shapes: Overlap


def signals_of(
    bodies: Sequence[Fragment], first: Indices, second: Indices, cosines: NDArray[np.float32]
) -> Signals:
    """Whole bodies are aligned, however long they are."""
    streams = Streams(bodies)
    shapes = Overlap(shape_strings(streams), first, second)
    overlaps = {"shape": shapes} | {
        name: Overlap(hashed_strings(hashes, owners, len(bodies)), first, second)
        for name, (hashes, owners) in _views(streams)
    }
    total = shapes.shorter + shapes.longer + 1
    likeness = {"cosine": cosines.astype(np.float64)}
    traits = {}
    for name, overlap in overlaps.items():
        # The added halves make two empty views say nothing, rather than agree or differ.
        likeness[name] = (overlap.shared + 0.5) / (overlap.longer + 1)
        likeness[f"{name} within"] = (overlap.shared + 0.5) / (overlap.shorter + 1)
        if name in ("control", "literals", "calls"):
            traits[f"{name} share"] = (overlap.shorter + overlap.longer) / total
    for name in ("shape", "control"):
        likeness[f"{name} amount"] = np.log1p(overlaps[name].shared.clip(max=500))
    variety = _variety(streams)
    likeness["variety"] = (variety[first] + variety[second]) / 2
    return Signals(likeness, traits, shapes)


def _views(streams: Streams) -> Iterator[tuple[str, tuple[Hashes, NDArray[np.uint32]]]]:
    """All loops are alike in them."""
    tokens, owners, kinds = streams.tokens, streams.owners, streams.kinds
    tokens = np.where(is_one_of(tokens, LOOPS) & streams.is_syntax, hashes_of("for"), tokens)
    masks = {
        "skeleton": ~streams.is_variable & ~streams.is_punctuation,
        "control": is_one_of(tokens, CONTROL),
        "calls": (kinds == TokenKind.CALL) | (kinds == TokenKind.MEMBER),
        "literals": kinds >= TokenKind.NUMBER,
    }
    for name, mask in masks.items():
        kept = np.flatnonzero(mask)
        yield name, grams(tokens.take(kept), owners.take(kept), 1)


def _variety(streams: Streams) -> Shares:
    """The share of each body's patterns that are distinct. A list of registrations has few."""
    hashes, owners = grams(streams.shapes, streams.owners, _PATTERN)
    _, offsets = distinct_by_owner(hashes >> np.uint32(16), owners, 16, len(streams.sizes))
    variety: Shares = np.diff(offsets) / (streams.sizes - _PATTERN + 1).clip(1, 200)
    return variety.clip(max=1)
