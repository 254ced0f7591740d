"""From the signals of a pair to its score, type and confidence.

A small network gives the log-odds that a maintainer would act on the pair. A score is a fixed, rising
function of those odds. Below the `faint` threshold the odds are all close to nothing and rank poorly, so
there the encoder's cosine does most of the ranking.
"""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from clonelens.core.files import models_folder
from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.hashing import is_one_of
from clonelens.core.results import CloneType, Confidence, Pair, Verdict
from clonelens.core.tokens import KIND_MASK, Role, TokenKind
from clonelens.search.alignment import Indices, Overlap, Shares
from clonelens.search.signals import SMALL, Signals, signals_of

CALIBRATION_FILE = "calibration.json"

Scores = NDArray[np.float64]
TYPES = tuple(CloneType)
_HIGHEST = 0.995
_ODDS_SCALE = 3.0
_WEAK_ODDS_SHARE = 0.25
_SHARPNESS, _MARGIN = 2.0, 0.01
_MOST_OF_THE_LARGER = 0.6
_ROWS_AT_ONCE = 2048
_SMALL_PENALTY = 2.0


class Network(Struct, frozen=True):
    """One hidden layer of tanh units. `weights` has a row for each signal, by name."""

    weights: dict[str, list[float]]
    biases: list[float]
    outputs: list[float]
    offset: float

    def log_odds(self, signals: Signals) -> Scores:
        named = signals.likeness | signals.traits
        columns, weights = [named[name] for name in self.weights], np.array(list(self.weights.values()))
        odds = np.empty(len(columns[0]))
        for start in range(0, len(odds), _ROWS_AT_ONCE):
            inputs = np.column_stack([column[start : start + _ROWS_AT_ONCE] for column in columns])
            odds[start : start + _ROWS_AT_ONCE] = np.tanh(inputs @ weights + self.biases) @ self.outputs
        return odds + self.offset


class Scale(Struct, frozen=True):
    """A network, and the log-odds of its own that get the scores of the same names."""

    faint: float
    possible: float
    likely: float
    network: Network


class Calibration(Struct, frozen=True):
    """The contents of models/calibration.json.

    The first four are scores. A workspace's own pairs are reported from `possible` up, and those with a
    reference from `faint` up, since strangers share fewer idioms. `find` shows even `weak` ones.
    `transformer` names the encoder that ranks those.
    """

    likely: float
    possible: float
    faint: float
    weak: float
    likely_min_tokens: int
    likely_min_lines: int
    block_min_tokens: int
    candidate_cosine: float
    transformer: str
    functions: Scale
    blocks: Scale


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

    Little is at stake in a small function, so it needs more evidence. One that differs only in its names and
    literals is always a faint copy, and a possible one unless it is small. A plain copy is likely. Any other
    that is only a part of its twin is not, since a block says that better.
    """
    signals = signals_of(bodies, first, second, cosines)
    sizes = signals.shapes.shorter
    scale, is_renamed = calibration.functions, signals.shapes.coverage == 1
    odds = scale.network.log_odds(signals) - _SMALL_PENALTY * np.log(SMALL / sizes.clip(1, SMALL))
    is_enough = sizes >= calibration.likely_min_tokens
    floors = (
        (is_renamed & is_enough, scale.faint),
        (is_renamed & (sizes >= SMALL), scale.possible),
        (signals.is_plain & is_enough, scale.likely),
    )
    least = np.max([np.where(is_sure, floor, -np.inf) for is_sure, floor in floors], axis=0)
    most = np.where(signals.shapes.coverage < _MOST_OF_THE_LARGER, scale.likely - _MARGIN, np.inf)
    odds = _at_least(-_at_least(-odds, -most), least)
    return odds, type_codes(signals.shapes)


def _at_least(odds: Scores, floor: Scores) -> Scores:
    """The floor is soft, so that the pairs on it keep their order."""
    lifted: Scores = np.logaddexp(_SHARPNESS * odds, _SHARPNESS * floor) / _SHARPNESS
    return lifted


def scores_of(odds: Scores, cosines: NDArray[np.float32], scale: Scale, calibration: Calibration) -> Scores:
    """Rounded, so that they are the same on every machine. Only equal bodies score 1."""
    levels = (calibration.faint, calibration.possible, calibration.likely)
    between = np.interp(odds, (scale.faint, scale.possible, scale.likely), levels)
    above = (_HIGHEST - calibration.likely) * np.tanh((odds - scale.likely).clip(min=0) / _ODDS_SCALE)
    nearness: Shares = np.exp((odds - scale.faint).clip(max=0) / _ODDS_SCALE)
    weak = _WEAK_ODDS_SHARE * nearness + (1 - _WEAK_ODDS_SHARE) * (1 + cosines) / 2
    return np.where(odds >= scale.faint, between + above, 0.999 * calibration.faint * weak).round(6)


def type_codes(shapes: Overlap) -> NDArray[np.uint8]:
    """Indices into TYPES, from T2 on: only the functions themselves can tell T1."""
    codes: NDArray[np.uint8] = 1 + (shapes.coverage[:, None] < (1, 0.9, 0.7, 0.5)).sum(axis=1, dtype=np.uint8)
    return codes


def verdict(score: float, type_code: int, a: Fragment, b: Fragment, calibration: Calibration) -> Verdict:
    is_likely = score >= calibration.likely and can_be_likely(a, b, calibration)
    return Verdict(score, TYPES[type_code], Confidence.LIKELY if is_likely else Confidence.POSSIBLE)


def with_names(pair: Pair, calibration: Calibration) -> Pair:
    """Of a function and one in strangers' code: what was taken from there tends to keep its name.

    So a namesake ranks above its own siblings. That alone does not make it likely.
    """
    a, b = (one.name.rpartition(".")[2] for one in (pair.a, pair.b))
    if a != b or pair.score < calibration.faint or pair.a.is_unnamed or pair.a.kind is FragmentKind.BLOCK:
        return pair
    faint, possible = calibration.faint, calibration.possible
    raised = np.interp(pair.score, (faint, possible, 1), (faint, (1 + possible) / 2, 1))
    return replace(pair, score=round(float(raised), 6))


def can_be_likely(a: Fragment, b: Fragment, calibration: Calibration) -> bool:
    """Merging a few tokens would save nothing, unless they are the same and fill some lines."""
    if min(a.size, b.size) >= calibration.likely_min_tokens:
        return True
    least = calibration.likely_min_lines
    return a.key == b.key and any(
        _real_lines(one) >= least for one in ((a,) if a is b else (a, b)) if one.body_lines + 1 >= least
    )


def _real_lines(function: Fragment) -> int:
    """One for its heading, and those of its body that do more than close something."""
    tokens = function.file.tokens.part(function.body_first, function.body_last)
    is_word = (tokens.values & KIND_MASK != TokenKind.SYMBOL.value) & ~is_one_of(tokens.values, "end")
    starts = tokens.spans[is_word & (tokens.roles & Role.NOT_COMPARED == 0), 0].tolist()
    return 1 + len(set(map(function.file.line_start, starts)))
