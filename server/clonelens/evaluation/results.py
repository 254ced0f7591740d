"""Measured figures, each with its bootstrap interval."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 1000
_SEED = 0


class Metric(Struct, frozen=True):
    """A share from 0 to 1, its 95% interval, and how many pairs or queries it is taken over.

    A name such as `recall_T1:python` is the metric before the colon, for the part of the data after it.
    """

    name: str
    value: float
    low: float
    high: float
    count: int


class Mistake(Struct, frozen=True, omit_defaults=True):
    """A true pair that was not reported, or a false one that was."""

    a: str
    b: str
    type: str = ""
    score: float | None = None
    confidence: str = ""
    reason: str = ""
    code: str = ""


class Result(Struct, frozen=True, kw_only=True):
    """`headline` names the metric that sums the others up. `curve` is (recall, precision) down the list."""

    name: str
    headline: str
    metrics: list[Metric]
    functions: int = 0
    seconds: float = 0.0
    settings: dict[str, object] = {}
    notes: tuple[str, ...] = ()
    curve: list[tuple[float, float]] = []
    missed: list[Mistake] = []
    falsely_reported: list[Mistake] = []

    def metric(self, name: str) -> Metric | None:
        return next((metric for metric in self.metrics if metric.name == name), None)


class Bootstrap:
    """Resamples clusters of observations, the same way for every metric, so that metrics can be averaged.

    Observations with equal `clusters` entries are drawn together.
    """

    def __init__(self, clusters: Sequence[object], resamples: int = RESAMPLES) -> None:
        numbers = {cluster: number for number, cluster in enumerate(dict.fromkeys(clusters))}
        self._clusters = np.array([numbers[cluster] for cluster in clusters], np.intp)
        count, random = len(numbers), np.random.default_rng(_SEED)
        # How often each cluster was drawn. The first row is the data itself.
        self._draws = np.ones((resamples + 1, count), np.uint8)
        for row in self._draws[1:] if count else ():
            row[:] = np.bincount(random.integers(count, size=count), minlength=count)

    def shares(self, values: ArrayLike, weights: ArrayLike) -> NDArray[np.float64]:
        """The weighted mean of the values, then its value in each resample: NaN where nothing was drawn."""
        weighted = np.asarray(weights, np.float64)
        sums = np.column_stack(
            [
                np.bincount(self._clusters, one, self._draws.shape[1])
                for one in (weighted * np.asarray(values), weighted)
            ]
        )
        totals = np.array([row @ sums for row in self._draws])
        shares: NDArray[np.float64] = totals[:, 0] / np.where(totals[:, 1] > 0, totals[:, 1], np.nan)
        return shares

    def metric(self, name: str, values: ArrayLike, weights: ArrayLike) -> Metric:
        """`weights` says how much each observation counts, or just whether it does."""
        return metric_of(name, self.shares(values, weights), int(np.count_nonzero(weights)))


def metric_of(name: str, shares: NDArray[np.float64], count: int) -> Metric:
    """From what `Bootstrap.shares` gave. A share of nothing is 0, so that it fails any floor."""
    value = float(np.nan_to_num(shares[0]))
    drawn = shares[1:][~np.isnan(shares[1:])]
    low, high = np.percentile(drawn, (2.5, 97.5)).tolist() if len(drawn) else (value, value)
    return Metric(name, round(value, 12), round(low, 12), round(high, 12), count)
