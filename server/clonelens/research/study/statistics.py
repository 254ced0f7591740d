"""The paper's statistics: Borda count, paired tests and regressions."""

import warnings
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

import numpy as np
from msgspec import Struct
from scipy import stats
from sklearn.linear_model import ElasticNetCV
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import durbin_watson, jarque_bera

SIGNIFICANCE = 0.05

_L1_RATIOS = (0.1, 0.5, 0.9)
_ALPHAS = (0.001, 0.01, 0.1, 1, 10)
_FOLDS = 5
# Enough to tell any two recalls apart, and to let equal ones tie whatever the order of their sums.
_DIGITS = 6


class Standing(Struct, frozen=True):
    """`ranks` is by data set, and `deviation` their sample standard deviation."""

    encoder: str
    ranks: dict[str, int]
    total: int
    deviation: float


class PairedTest(Struct, frozen=True):
    """Two-sided. With under three differences, or none that differ, there is no test."""

    count: int
    mean: float
    normality_p: float | None = None
    test: str | None = None
    p: float | None = None


class Effect(Struct, frozen=True):
    """Points of recall for one standard deviation of a feature."""

    feature: str
    ols: float
    p: float
    elastic_net: float


class Regression(Struct, frozen=True):
    """`dropped` are the features that the encoders do not tell apart from the others."""

    samples: int
    effects: list[Effect]
    dropped: list[str]
    r2: float
    adjusted_r2: float
    f_p: float
    jarque_bera_p: float
    breusch_pagan_p: float
    durbin_watson: float
    condition_number: float
    alpha: float
    l1_ratio: float
    elastic_net_r2: float


def borda(recalls: Mapping[str, Mapping[str, float]]) -> list[Standing]:
    """From recall by data set and encoder, best first. Ties share a dense rank; the steadier one leads.

    Only the encoders that were run on every data set take part.
    """
    tables = list(recalls.values())
    encoders = [name for name in tables[0] if all(name in table for table in tables)] if tables else []
    ranks = {
        data_set: stats.rankdata([-round(table[name], _DIGITS) for name in encoders], "dense").tolist()
        for data_set, table in recalls.items()
    }
    standings = []
    for position, name in enumerate(encoders):
        own = {data_set: int(column[position]) for data_set, column in ranks.items()}
        total = sum(len(encoders) + 1 - rank for rank in own.values())
        standings.append(Standing(name, own, total, stdev(own.values()) if len(own) > 1 else 0.0))
    return sorted(standings, key=lambda standing: (-standing.total, standing.deviation, standing.encoder))


def paired_test(differences: Sequence[float]) -> PairedTest:
    """A t-test if Shapiro-Wilk finds the differences normal, else Wilcoxon's signed ranks."""
    values = [round(value, _DIGITS) for value in differences]
    if len(values) < 3 or len(set(values)) == 1:
        return PairedTest(len(values), fmean(values))
    normality = float(stats.shapiro(values).pvalue)
    if normality >= SIGNIFICANCE:
        name, result = "paired t-test", stats.ttest_1samp(values, 0)
    else:
        name, result = "Wilcoxon", stats.wilcoxon([value for value in values if value])
    return PairedTest(len(values), fmean(values), normality, name, float(result.pvalue))


def regress(features: Sequence[Mapping[str, float]], recalls: Sequence[float]) -> Regression | None:
    """Recall on the standardised features. None if there is too little to fit.

    The folds of the Elastic Net are consecutive rows, so their order matters.
    """
    if len(recalls) < _FOLDS or len(set(recalls)) == 1:
        return None
    design, kept = np.ones((len(recalls), 1)), []
    for name in features[0]:
        column = np.array([row[name] for row in features])
        wider = np.column_stack((design, (column - column.mean()) / (column.std() or 1)))
        if np.linalg.matrix_rank(wider, tol=1e-8) == wider.shape[1] < len(recalls):
            design = wider
            kept.append(name)
    if not kept:
        return None
    with warnings.catch_warnings(action="ignore"):  # The weakest penalties of the grid may not converge.
        ols = OLS(recalls, design).fit()
        net = ElasticNetCV(l1_ratio=_L1_RATIOS, alphas=_ALPHAS, cv=_FOLDS, random_state=42)
        net.fit(design[:, 1:], recalls)
        columns = (ols.params[1:].tolist(), ols.pvalues[1:].tolist(), net.coef_.tolist())
        return Regression(
            samples=len(recalls),
            effects=[Effect(*effect) for effect in zip(kept, *columns, strict=True)],
            dropped=[name for name in features[0] if name not in kept],
            r2=float(ols.rsquared),
            adjusted_r2=float(ols.rsquared_adj),
            f_p=float(ols.f_pvalue),
            jarque_bera_p=float(jarque_bera(ols.resid)[1]),
            breusch_pagan_p=float(het_breuschpagan(ols.resid, design)[1]),
            durbin_watson=float(durbin_watson(ols.resid)),
            condition_number=float(ols.condition_number),
            alpha=float(net.alpha_),
            l1_ratio=float(net.l1_ratio_),
            elastic_net_r2=float(net.score(design[:, 1:], recalls)),
        )
