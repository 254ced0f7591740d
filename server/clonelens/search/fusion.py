"""The paper's twelve ways to merge ranked lists: four normalisations by three aggregations."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.core.errors import CloneLensError

Ids = NDArray[np.int64]
Scores = NDArray[np.float64]

RRF_K = 60


class Ranking(Struct, frozen=True):
    """A score for each of some distinct items, in any order."""

    ids: Ids
    scores: Scores

    def best(self, count: int | None = None) -> "Ranking":
        """Best first, with ties going to the lower id."""
        order = np.lexsort((self.ids, -self.scores))[:count]
        return Ranking(self.ids[order], self.scores[order])


def fuse(rankings: Sequence[Ranking], method: str, weights: Sequence[float] = ()) -> Ranking:
    """Every listed item, by id. An item that is missing from a list takes nothing from it.

    A weight multiplies a list's normalised scores, and `average` divides by the weights of the lists that
    hold the item.
    """
    normalisation, _, aggregation = method.partition("_")
    ids, positions = np.unique(np.concatenate([ranking.ids for ranking in rankings]), return_inverse=True)
    sizes = [len(ranking.ids) for ranking in rankings]
    weight = np.repeat(weights_for(len(rankings), weights), sizes)
    terms = weight * np.concatenate([normalised(ranking.scores, normalisation) for ranking in rankings])
    fused = np.full(len(ids), -np.inf if aggregation == "max" else 0.0)
    (np.maximum if aggregation == "max" else np.add).at(fused, positions, terms)
    return Ranking(ids, fused / np.bincount(positions, weight) if aggregation == "average" else fused)


def normalised(scores: Scores, normalisation: str) -> Scores:
    """In a constant list every item is the best one (min-max), and the average one (z-score).

    Equal scores share a rank, so that the order in which they were listed does not matter.
    """
    if normalisation == "non-norm" or not len(scores):
        return scores
    if normalisation == "rrf":
        return 1 / (RRF_K + 1 + np.searchsorted(np.sort(-scores), -scores))
    if not (spread := np.ptp(scores)):
        return np.full(len(scores), float(normalisation == "min-max"))
    scaled: Scores = (scores - scores.min()) / spread
    return scaled if normalisation == "min-max" else (scaled - scaled.mean()) / scaled.std()


def on_scale_of(rankings: Sequence[Ranking], method: str, weights: Sequence[float] = ()) -> Ranking:
    """The fused order, stretched over the range of the items' mean scores.

    Normalising gives the best of any list a perfect score. This way it reads no higher than it was scored.
    """
    means = fuse(rankings, "non-norm_average", weights)
    if len(rankings) == 1 or not len(means.ids):
        return means
    low = max(means.scores.min(), min(means.scores.max(), 0))
    position = normalised(fuse(rankings, method, weights).scores, "min-max")
    return Ranking(means.ids, low + position * (means.scores.max() - low))


def weights_for(count: int, weights: Sequence[float]) -> Scores:
    if weights and len(weights) != count:
        raise CloneLensError(f"give one --weight for each of the {count} lists to fuse, not {len(weights)}")
    if not all(0 < weight <= 1e6 for weight in weights):
        raise CloneLensError("a weight must be above 0, and at most a million")
    return np.array(weights or [1.0] * count, np.float64)
