"""From the signals of a pair to its score, type and confidence.

A small network gives the log-odds that a maintainer would call the pair a copy. A score is a fixed, rising
function of those odds. Below the `possible` threshold the odds are all close to nothing and rank poorly, so
there the encoder's cosine does most of the ranking.
"""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.core.files import models_folder
from clonelens.core.fragments import Fragment
from clonelens.core.results import CloneType, Confidence, Verdict
from clonelens.search.alignment import Indices, Overlap, Shares
from clonelens.search.signals import Signals, signals_of

CALIBRATION_FILE = "calibration.json"

Scores = NDArray[np.float64]
TYPES = tuple(CloneType)
_HIGHEST = 0.995
_ODDS_SCALE = 3.0
_WEAK_ODDS_SHARE = 0.25
_SMALL = 50
_SMALL_PENALTY = 2.0


class Network(Struct, frozen=True):
    """One hidden layer of tanh units. `weights` has a row for each signal, by name."""

    weights: dict[str, list[float]]
    biases: list[float]
    outputs: list[float]
    offset: float

    def log_odds(self, signals: Signals) -> Scores:
        named = signals.likeness | signals.traits
        inputs = np.column_stack([named[name] for name in self.weights])
        hidden = np.tanh(inputs @ np.array(list(self.weights.values())) + self.biases)
        odds: Scores = hidden @ self.outputs + self.offset
        return odds


class BlockCalibration(Struct, frozen=True):
    """A smaller block is never reported. Blocks have their own network, and so their own log-odds."""

    min_tokens: int
    likely_odds: float
    possible_odds: float
    network: Network


class Calibration(Struct, frozen=True):
    """The contents of models/calibration.json.

    `likely`, `possible` and `weak` (the least that `find` shows) are scores. `likely_odds` and
    `possible_odds` are the log-odds that get the first two. `transformer` names the encoder that ranks
    weak matches.
    """

    likely: float
    possible: float
    weak: float
    likely_odds: float
    possible_odds: float
    likely_min_tokens: int
    candidate_cosine: float
    transformer: str
    network: Network
    blocks: BlockCalibration


def load_calibration() -> Calibration:
    return msgspec.json.decode((models_folder() / CALIBRATION_FILE).read_bytes(), type=Calibration)


def odds_of(
    bodies: Sequence[Fragment],
    first: Indices,
    second: Indices,
    cosines: NDArray[np.float32],
    calibration: Calibration,
) -> tuple[Scores, NDArray[np.uint8]]:
    """The log-odds of each pair of bodies, and the index of its type in TYPES.

    Little is at stake in a small function, so it needs more evidence. A larger one that differs only in its
    names and literals is always reported.
    """
    signals = signals_of(bodies, first, second, cosines)
    sizes = signals.shapes.shorter
    odds = calibration.network.log_odds(signals) - _SMALL_PENALTY * np.log(_SMALL / sizes.clip(1, _SMALL))
    is_renamed = (signals.shapes.coverage == 1) & (sizes >= calibration.likely_min_tokens)
    odds[is_renamed] = odds[is_renamed].clip(min=calibration.possible_odds + 1)
    return odds, type_codes(signals.shapes)


def scores_of(odds: Scores, cosines: NDArray[np.float32], calibration: Calibration) -> Scores:
    """Rounded, so that they are the same on every machine. Only equal bodies score 1."""
    low, high = calibration.possible_odds, calibration.likely_odds
    between = np.interp(odds, (low, high), (calibration.possible, calibration.likely))
    above = (_HIGHEST - calibration.likely) * np.tanh((odds - high).clip(min=0) / _ODDS_SCALE)
    nearness: Shares = np.exp((odds - low).clip(max=0) / _ODDS_SCALE)
    weak = _WEAK_ODDS_SHARE * nearness + (1 - _WEAK_ODDS_SHARE) * (1 + cosines) / 2
    return np.where(odds >= low, between + above, 0.999 * calibration.possible * weak).round(6)


def type_codes(shapes: Overlap) -> NDArray[np.uint8]:
    """Indices into TYPES, from T2 on: only the functions themselves can tell T1."""
    codes: NDArray[np.uint8] = 1 + (shapes.coverage[:, None] < (1, 0.9, 0.7, 0.5)).sum(axis=1, dtype=np.uint8)
    return codes


def verdict(score: float, type_code: int, smaller_size: int, calibration: Calibration) -> Verdict:
    """A copy of a few tokens is never likely: merging it would save nothing."""
    is_likely = score >= calibration.likely and smaller_size >= calibration.likely_min_tokens
    return Verdict(score, TYPES[type_code], Confidence.LIKELY if is_likely else Confidence.POSSIBLE)
