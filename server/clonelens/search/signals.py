"""What the score knows about a pair of bodies."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.core.fragments import Fragment
from clonelens.core.hashing import hashes_of, is_one_of
from clonelens.core.streams import CONTROL, LOOPS, Streams, distinct_by_owner, grams
from clonelens.core.tokens import Hashes, Mask, TokenKind
from clonelens.search.alignment import (
    Indices,
    Overlap,
    SetOverlap,
    Sets,
    Shares,
    hashed_strings,
    sets_of,
    shape_strings,
)

# Below so many tokens, two bodies are often alike by an idiom.
SMALL = 50
_PATTERN, _RUN = 6, 4
# A noun and its plural.
_WORDS_OF_ONE_SUBJECT = 2
# Their tokens then fit in the processor's cache.
_BODIES_AT_ONCE = 1024


class Signals(Struct, frozen=True):
    """One column for each pair.

    More `likeness` never lowers a score. `traits` describe the two bodies rather than their overlap: how
    much of them is control flow, calls or literals. `shapes` decides the clone type. A pair that
    `is_plain` differs only in its variables or, unless it is small, by one inserted block or its subject.
    """

    likeness: dict[str, Shares]
    traits: dict[str, Shares]
    shapes: Overlap
    is_plain: Mask | bool = False


class _Described(Struct, frozen=True):
    """What is compared of each of some bodies."""

    variety: Shares
    sets: dict[str, Sets]
    views: dict[str, list[str]]


def signals_of(
    bodies: Sequence[Fragment], first: Indices, second: Indices, cosines: NDArray[np.float32]
) -> Signals:
    """Whole bodies are aligned, however long they are."""
    steps = range(0, len(bodies), _BODIES_AT_ONCE)
    parts = [_described(bodies[at : at + _BODIES_AT_ONCE]) for at in steps]
    variety = np.concatenate([part.variety for part in parts])
    sets = {
        name: SetOverlap(np.concatenate([part.sets[name] for part in parts]), first, second)
        for name in parts[0].sets
    }
    overlaps = {
        name: Overlap([string for part in parts for string in part.views[name]], first, second)
        for name in parts[0].views
    }
    del parts
    streams = Streams(bodies)
    shapes = Overlap(shape_strings(streams), first, second)
    is_retold = are_retold(streams, first, second, shapes, sets["words"])
    overlaps = {"shape": shapes} | overlaps
    del streams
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
    likeness["variety"] = (variety[first] + variety[second]) / 2
    for name, found in sets.items():
        likeness |= found.signals(name)
    skeletons = overlaps["skeleton"]
    is_renamed = (shapes.coverage == 1) & (skeletons.shared == skeletons.longer)
    is_changed = (is_retold | _are_extended(shapes, skeletons)) & (shapes.shorter >= SMALL)
    return Signals(likeness, traits, shapes, is_renamed | is_changed)


def shared_sets(streams: Streams, first: Indices, second: Indices) -> dict[str, SetOverlap]:
    return {name: SetOverlap(sets, first, second) for name, sets in _sets(streams).items()}


def shared_words(streams: Streams, first: Indices, second: Indices) -> SetOverlap:
    return SetOverlap(_word_sets(streams), first, second)


def shared_tokens(streams: Streams, mask: Mask, first: Indices, second: Indices) -> SetOverlap:
    return SetOverlap(_token_sets(streams, mask), first, second)


def are_retold(streams: Streams, first: Indices, second: Indices, shapes: Overlap, words: SetOverlap) -> Mask:
    """One word, such as `user`, became another in several names, and nothing else changed.

    Where just one name differs, it is too often the call that does the work, as in `on` and `off`.
    """
    found: Mask = (shapes.coverage == 1) & (words.unshared <= _WORDS_OF_ONE_SUBJECT)
    if found.any():
        found[found] = shared_tokens(streams, ~streams.is_syntax, first[found], second[found]).unshared > 1
    return found


def _described(bodies: Sequence[Fragment]) -> _Described:
    streams = Streams(bodies)
    views = {name: hashed_strings(hashes, owners, len(bodies)) for name, (hashes, owners) in _views(streams)}
    return _Described(_variety(streams), _sets(streams), views)


def _sets(streams: Streams) -> dict[str, Sets]:
    """What two bodies can share in any order: the words in names, callees, and runs of tokens as written."""
    return {
        "words": _word_sets(streams),
        "callees": _token_sets(streams, streams.kinds == TokenKind.CALL.value),
        "runs": sets_of(*grams(streams.tokens, streams.owners, _RUN), len(streams.sizes)),
    }


def _word_sets(streams: Streams) -> Sets:
    return sets_of(*grams(*streams.words(), 1), len(streams.sizes))


def _token_sets(streams: Streams, mask: Mask) -> Sets:
    return sets_of(*grams(*streams.only(mask), 1), len(streams.sizes))


def _are_extended(shapes: Overlap, skeletons: Overlap) -> Mask:
    """One body is the other with other variables, and with at most one inserted block of up to its size."""
    is_within = (skeletons.shared == skeletons.shorter) & (2 * shapes.shorter >= shapes.longer)
    found: Mask = is_within & shapes.differ_by_one_insertion()
    return found


def _views(streams: Streams) -> Iterator[tuple[str, tuple[Hashes, NDArray[np.uint32]]]]:
    """All loops are alike in them."""
    tokens, kinds = streams.tokens, streams.kinds
    tokens = np.where(is_one_of(tokens, LOOPS) & streams.is_syntax, hashes_of("for"), tokens)
    masks = {
        "skeleton": ~streams.is_variable & ~streams.is_punctuation,
        "control": is_one_of(tokens, CONTROL),
        "calls": (kinds == TokenKind.CALL.value) | (kinds == TokenKind.MEMBER.value),
        "literals": kinds >= TokenKind.NUMBER.value,
    }
    for name, mask in masks.items():
        yield name, grams(*streams.only(mask, tokens), 1)


def _variety(streams: Streams) -> Shares:
    """The share of each body's patterns that are distinct. A list of registrations has few."""
    hashes, owners = grams(streams.shapes, streams.owners, _PATTERN)
    _, offsets = distinct_by_owner(hashes >> np.uint32(16), owners, 16, len(streams.sizes))
    variety: Shares = np.diff(offsets) / (streams.sizes - _PATTERN + 1).clip(1, 200)
    return variety.clip(max=1)
