"""Runs the paper's pipeline: one ranked list per encoder and data set, from which every ensemble is fused."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from statistics import fmean
from typing import Any

import numpy as np
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.progress import Observer
from clonelens.core.results import CloneType
from clonelens.core.settings import FUSION_METHODS, Configuration
from clonelens.encoders.loading import load_encoder
from clonelens.encoders.manifest import BUILTIN, find_manifest
from clonelens.evaluation import labels
from clonelens.evaluation.labels import DataSet, LocationSet, PairSet, RankedPair
from clonelens.evaluation.metrics import cutoffs, measure
from clonelens.evaluation.ranking import rank
from clonelens.evaluation.results import Result
from clonelens.research.study.observations import Difference, Observations, Trial, features_of
from clonelens.search.fusion import Ranking, fuse
from clonelens.syntax.file_kinds import language_of

# The paper's limits on BigCloneBench: 100 matches a function, and a tenth of those in all.
PAIR_SET_TOP_N = 100
PAIR_SET_TOP_K_PER_FUNCTION = 10
PAPER_POOLING = "mean"


def run_study(
    data_sets: Sequence[DataSet], encoders: Sequence[str], flags: Mapping[str, Any], observer: Observer
) -> Observations:
    names = [data_set.name for data_set in data_sets]
    if repeated := [name for group in (names, encoders) for name in group if group.count(name) > 1]:
        raise CloneLensError(f"{repeated[0]} is in the study twice")
    # The recommended setting repeats the flags, so the pooling is named only where it makes a difference.
    if any(find_manifest(name, flags.get("model_dir")).pooling != PAPER_POOLING for name in encoders):
        flags = {"pooling": PAPER_POOLING, **flags}
    settings = Configuration(".", flags, settings_files=False, ranks=True).settings
    for name in encoders:  # So that a missing one fails before any work.
        if name != BUILTIN:
            load_encoder(name, settings, observer)
    languages = set().union(*map(_languages, data_sets))
    described = {name: find_manifest(name, settings.model_dir).characteristics for name in encoders}
    observations = Observations(
        trials=[],
        features={name: features_of(found, languages) for name, found in described.items() if found},
        settings={
            name.replace("_", "-"): flags[name] for name in ("pooling", "code_length") if name in flags
        },
    )
    for data_set in data_sets:
        _observe(data_set, encoders, flags, observer, observations)
    return observations


def _observe(
    data_set: DataSet,
    encoders: Sequence[str],
    flags: Mapping[str, Any],
    observer: Observer,
    into: Observations,
) -> None:
    flags = {"align": False, "min_score": 0, **flags}
    if isinstance(data_set, PairSet):
        limits = {"top_n": PAIR_SET_TOP_N, "top_k": PAIR_SET_TOP_K_PER_FUNCTION * len(data_set.records)}
        flags = limits | flags
    ranked = [
        rank(data_set, flags | {"encoder": [name]}, observer, keep_unlabelled=True) for name in encoders
    ]
    scorer = _Scorer(data_set, ranked, flags.get("top_k"))
    lists = dict(zip(encoders, scorer.lists, strict=True))
    for name, listed in lists.items():
        recall, parts = scorer.recall([listed], "non-norm_max")
        into.trials.append(Trial(data_set.name, (name,), recall, parts=parts))
        if curve := scorer.measure(listed).curve:
            into.curves.setdefault(data_set.name, {})[name] = curve
    for pair in combinations(encoders, 2):
        first, second = (lists[name].best(scorer.longest).ids for name in pair)
        sizes = len(np.setxor1d(first, second)), len(np.union1d(first, second))
        into.differences.append(Difference(data_set.name, pair, *sizes))
    ensembles = list(product(combinations(encoders, 2), FUSION_METHODS))
    for done, (pair, method) in enumerate(ensembles):
        observer.progress(f"Fusing ({data_set.name})", done, len(ensembles))
        recall, parts = scorer.recall([lists[name] for name in pair], method)
        into.trials.append(Trial(data_set.name, pair, recall, method, parts))


class _Scorer:
    """Numbers the pairs that any encoder listed, and measures any ranking of those numbers."""

    def __init__(self, data_set: DataSet, ranked: Sequence[labels.RankedPairs], top_k: int | None) -> None:
        self._data_set = data_set
        self._template = ranked[0]
        self._pairs = sorted({(pair.a, pair.b) for one in ranked for pair in one.pairs})
        ids = {pair: index for index, pair in enumerate(self._pairs)}
        self.lists = [
            Ranking(
                np.array([ids[pair.a, pair.b] for pair in one.pairs], np.int64),
                np.array([pair.score for pair in one.pairs]),
            )
            for one in ranked
        ]
        self._cutoffs: dict[str, int] = {}
        self._counts = np.ones(len(ids), np.bool_)
        if isinstance(data_set, LocationSet):
            true_pairs = sum(label.is_clone for label in data_set.labels)
            self._cutoffs = {f"recall@{name}": count for name, count in cutoffs(true_pairs).items()}
        elif isinstance(data_set, PairSet):
            known = {frozenset((label.a, label.b)) for label in data_set.labels}
            self._counts = np.array([frozenset(pair) in known for pair in self._pairs], np.bool_)
        self.longest = max(self._cutoffs.values(), default=top_k)

    def recall(self, members: Sequence[Ranking], method: str) -> tuple[float, dict[str, float]]:
        """Overall and in parts. At each cut-off the lists are cut, fused, and cut again."""

        def at(count: int | None) -> Result:
            return self.measure(fuse([one.best(count) for one in members], method).best(count))

        if self._cutoffs:
            parts = {name: _points(at(count), name) for name, count in self._cutoffs.items()}
            return fmean(parts.values()), parts
        result = at(self.longest)
        types = [kind.value for kind in CloneType if result.metric(f"recall_{kind}")]
        return _points(result, result.headline), {kind: _points(result, f"recall_{kind}") for kind in types}

    def measure(self, ranking: Ranking) -> Result:
        kept = self._counts[ranking.ids]
        scored = zip(ranking.ids[kept].tolist(), ranking.scores[kept].tolist(), strict=True)
        pairs = [RankedPair(self._pairs[index][0], self._pairs[index][1], score) for index, score in scored]
        return measure(self._data_set, replace(self._template, pairs=pairs), resamples=0)


def _points(result: Result, name: str) -> float:
    metric = result.metric(name)
    assert metric is not None
    return round(100 * metric.value, 8)


def _languages(data_set: DataSet) -> set[str]:
    if isinstance(data_set, LocationSet):
        found = (language_of(side.path) for label in data_set.labels for side in (label.a, label.b))
        return set(filter(None, found))
    return {record.language for record in data_set.records}
