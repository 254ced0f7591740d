"""From observations to a study's answers: which encoder, why, and whether fusing helps."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean

from msgspec import Struct

from clonelens.research.study.observations import Observations, Trial
from clonelens.research.study.statistics import (
    PairedTest,
    Regression,
    Standing,
    borda,
    paired_test,
    regress,
)

FORMAT_VERSION = 1
# The best of many ensembles is partly lucky, and each encoder costs time. So it must gain this many points.
WORTHWHILE_GAIN = 1.0


class Gain(Struct, frozen=True):
    """An ensemble's recall, and that of its better member."""

    data_set: str
    encoders: tuple[str, ...]
    method: str
    recall: float
    baseline: float

    @property
    def points(self) -> float:
        return self.recall - self.baseline


class Comparison(Struct, frozen=True):
    """Whether ensembles beat their better member. `unit` is what counts as one observation."""

    data_set: str
    methods: str
    unit: str
    result: PairedTest


class Recommendation(Struct, frozen=True):
    """`gain` is the best ensemble's mean lead over the best encoder alone, even if it is not chosen."""

    encoders: tuple[str, ...]
    method: str
    recall: float
    gain: float | None
    setting: str


class Study(Struct, frozen=True):
    version: int
    observations: Observations
    standings: list[Standing]
    gains: list[Gain]
    comparisons: list[Comparison]
    regression: Regression | None
    recommendation: Recommendation | None


def analyse(observations: Observations) -> Study:
    singles = {name: found for name in observations.data_sets() if (found := observations.singles(name))}
    standings = borda(
        {name: {one: trial.recall for one, trial in found.items()} for name, found in singles.items()}
    )
    gains = [
        Gain(name, trial.encoders, trial.method, trial.recall, _better_member(trial, found))
        for name, found in singles.items()
        for trial in observations.ensembles(name)
    ]
    features = observations.features
    described = [
        (features[one], found[one].recall) for found in singles.values() for one in features if one in found
    ]
    return Study(
        version=FORMAT_VERSION,
        observations=observations,
        standings=standings,
        gains=gains,
        comparisons=[one for name in singles for one in _compare([g for g in gains if g.data_set == name])],
        regression=regress([row for row, _ in described], [recall for _, recall in described]),
        recommendation=_recommend(observations, standings[0].encoder) if standings else None,
    )


def is_favoured(method: str) -> bool:
    """The six that the paper keeps: normalised, and not averaged."""
    return not method.startswith("non-norm") and not method.endswith("average")


def _better_member(ensemble: Trial, singles: Mapping[str, Trial]) -> float:
    """As in the paper, the better member is chosen anew at each cut-off."""
    members = [singles[name] for name in ensemble.encoders]
    cutoffs = [name for name in ensemble.parts if "@" in name]
    if cutoffs and all(name in member.parts for name in cutoffs for member in members):
        return fmean(max(member.parts[name] for member in members) for name in cutoffs)
    return max(member.recall for member in members)


def _compare(gains: list[Gain]) -> Iterator[Comparison]:
    favoured = [gain for gain in gains if is_favoured(gain.method)]
    selections = {"all": gains} | ({"normalised, sum or max": favoured} if favoured != gains else {})
    for methods, selected in selections.items():
        by_pair = defaultdict(list)
        for gain in selected:
            by_pair[frozenset(gain.encoders)].append(gain.points)
        if selected:
            name = selected[0].data_set
            yield Comparison(name, methods, "pair", paired_test([fmean(one) for one in by_pair.values()]))
            yield Comparison(name, methods, "pair and method", paired_test([one.points for one in selected]))


def _recommend(observations: Observations, best: str) -> Recommendation:
    """The Borda winner, unless an ensemble is clearly better overall and no worse on any data set."""
    alone = {name: observations.singles(name)[best].recall for name in observations.data_sets()}
    leads: defaultdict[tuple[tuple[str, ...], str], list[float]] = defaultdict(list)
    for name, recall in alone.items():
        for trial in observations.ensembles(name):
            leads[tuple(sorted(trial.encoders)), trial.method].append(trial.recall - recall)
    complete = {one: lead for one, lead in leads.items() if len(lead) == len(alone)}
    worthwhile = [one for one, lead in complete.items() if min(lead) >= 0 and fmean(lead) >= WORTHWHILE_GAIN]
    leader = max(
        worthwhile or complete, key=lambda one: (fmean(complete[one]), is_favoured(one[1])), default=None
    )
    gain = fmean(complete[leader]) if leader else None
    encoders, method = leader if leader and worthwhile else ((best,), "")
    values = {"encoder": encoders} | ({"fusion": method} if method else {}) | observations.settings
    setting = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
    return Recommendation(
        encoders, method, fmean(alone.values()) + (gain if gain and method else 0), gain, setting
    )
