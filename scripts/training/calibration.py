"""Fits the score on labelled pairs, and shows what each of its stages adds."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sklearn.metrics import log_loss, roc_auc_score

from clonelens.core.fragments import Fragment
from clonelens.encoders.builtin import BuiltinEncoder
from clonelens.evaluation.planting import BLOCK_GRADES
from clonelens.search.blocks.scoring import block_signals
from clonelens.search.scores import Calibration, Network, Scores
from clonelens.search.signals import Signals, signals_of
from training.labelled import Labelled
from training.network import fit_network

# How much a pair of each origin counts as a copy, and as one that a maintainer would act on.
WEIGHTS = {
    "graded": (1.0, 1.0),
    "mutated": (0.5, 0.3),
    "ported": (0.2, 0.0),
    "extended": (0.1, 0.1),
    "retold": (0.1, 0.05),
    "released": (0.4, 0.15),
    **dict.fromkeys(BLOCK_GRADES, (0.4, 0.3)),
}
FOLDS = 4


def calibrate(pairs: Sequence[Labelled], chosen: Calibration) -> Calibration:
    """Refits the network. The thresholds are choices, and stay as they are."""
    return replace(chosen, functions=replace(chosen.functions, network=fit(_signals(pairs), pairs)))


def calibrate_blocks(pairs: Sequence[Labelled], chosen: Calibration) -> Calibration:
    network = fit(block_signals([(pair.a, pair.b) for pair in pairs]), pairs)
    return replace(chosen, blocks=replace(chosen.blocks, network=network))


def ablation(pairs: Sequence[Labelled]) -> Iterator[tuple[str, float, float]]:
    """The area under the ROC curve and the log loss on graded pairs, each project unseen by its fit."""
    signals = _signals(pairs)
    graded = np.array([bool(pair.project) for pair in pairs])
    truth = _is_copy(pairs)[graded]

    def row(name: str, odds: Scores) -> tuple[str, float, float]:
        return name, roc_auc_score(truth, odds), log_loss(truth, 1 / (1 + np.exp(-odds)))

    stages = list(dict.fromkeys(name.split()[0] for name in signals.likeness))
    for kept in (["cosine"], ["shape"], ["cosine", "shape"]):
        yield row(f"Only {' and '.join(kept)}", unseen_odds(_only(signals, kept), pairs)[graded])
    odds = unseen_odds(signals, pairs)[graded]
    yield row("All signals", odds)
    for stage in stages:
        others = [other for other in stages if other != stage]
        yield row(f"Without {stage}", unseen_odds(_only(signals, others), pairs)[graded])


def _signals(pairs: Sequence[Labelled]) -> Signals:
    bodies, encoder = _bodies(pairs), BuiltinEncoder()
    bounds = [*range(0, len(bodies), 1000), len(bodies)]
    vectors = np.concatenate([encoder.embed(bodies[start:end]) for start, end in pairwise(bounds)])
    first = np.arange(0, len(bodies), 2)
    return signals_of(bodies, first, first + 1, _cosines(vectors))


def fit(signals: Signals, pairs: Sequence[Labelled], without: Sequence[str] = ()) -> Network:
    targets = np.array([(pair.copy, bool(pair.is_wanted)) for pair in pairs], np.float64)
    is_used = [(pair.project not in without) * np.array((1, pair.is_wanted is not None)) for pair in pairs]
    return fit_network(signals, targets, np.array([WEIGHTS[pair.origin] for pair in pairs]) * is_used)


def unseen_odds(signals: Signals, pairs: Sequence[Labelled]) -> Scores:
    projects = sorted({pair.project for pair in pairs} - {""})
    odds = np.zeros(len(pairs))
    for fold in (projects[start::FOLDS] for start in range(FOLDS)):
        is_unseen = [pair.project in fold for pair in pairs]
        odds[is_unseen] = fit(signals, pairs, without=fold).log_odds(signals)[is_unseen]
    return odds


def _only(signals: Signals, stages: Sequence[str]) -> Signals:
    likeness, traits = (
        {name: values for name, values in named.items() if name.split()[0] in stages}
        for named in (signals.likeness, signals.traits)
    )
    return replace(signals, likeness=likeness, traits=traits)


def _bodies(pairs: Sequence[Labelled]) -> list[Fragment]:
    return [body for pair in pairs for body in (pair.a, pair.b)]


def _cosines(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    products: NDArray[np.float32] = (vectors[::2] * vectors[1::2]).sum(axis=1)
    return products


def _is_copy(pairs: Sequence[Labelled]) -> NDArray[np.bool_]:
    return np.array([pair.copy > 0.5 for pair in pairs])
