"""From the signals of a pair to its score, type and confidence."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.datatypes import Body, CloneType, Confidence, TokenKind, Verdict
from clonelens.matching.alignment import Indices, Overlap, Streams

Scores = NDArray[np.float64]
TYPES = tuple(CloneType)


class Calibration(Struct, frozen=True):
    """The contents of models/calibration.json."""

    likely: float
    possible: float
    weak: float
    likely_min_tokens: int
    candidate_cosine: float
    transformer: str
    transformer_reach: float


def first_scores(
    bodies: Sequence[Body],
    first: Indices,
    second: Indices,
    cosines: NDArray[np.float32],
    calibration: Calibration,
) -> tuple[Scores, NDArray[np.uint8]]:
    """The score of each pair of bodies before any transformer, and the index of its type in TYPES."""
    streams = Streams(bodies)
    shapes = Overlap(streams.shapes(), first, second)
    calls = Overlap(streams.spelled(streams.kinds != TokenKind.NAME), first, second)
    return np.clip(0.2 * cosines + 0.3 * shapes.ratio + 0.5 * calls.ratio, 0, 0.9999), type_codes(shapes)


def is_undecided(scores: Scores, calibration: Calibration) -> NDArray[np.bool_]:
    """Where the transformer could carry a score across a threshold."""
    return np.abs(scores - calibration.likely) < calibration.transformer_reach


def revised_scores(scores: Scores, cosines: NDArray[np.float32], calibration: Calibration) -> Scores:
    return scores + np.clip(cosines - 0.9, -calibration.transformer_reach, calibration.transformer_reach)


def type_codes(shapes: Overlap) -> NDArray[np.uint8]:
    """Indices into TYPES, from T2 on: only the functions themselves can tell T1."""
    return (1 + (shapes.coverage[:, None] < np.array([1, 0.9, 0.7, 0.5])).sum(axis=1)).astype(np.uint8)


def verdict(score: float, type_code: int, smaller_size: int, calibration: Calibration) -> Verdict:
    """A copy of a few tokens is never likely: merging it would save nothing."""
    is_likely = score >= calibration.likely and smaller_size >= calibration.likely_min_tokens
    return Verdict(score, TYPES[type_code], Confidence.LIKELY if is_likely else Confidence.POSSIBLE)
