"""What a study's report says, in any format."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from msgspec import Struct

from clonelens.core.settings import FUSION_METHODS
from clonelens.research.study.analysis import WORTHWHILE_GAIN, Gain, Study
from clonelens.research.study.observations import FEATURES
from clonelens.research.study.statistics import SIGNIFICANCE, PairedTest


class Section(Struct, frozen=True):
    """`table` starts with its header. `bars` and `curves` are drawn where a format can."""

    title: str
    text: str
    table: list[list[str]] = []
    bars: dict[str, float] = {}
    curves: dict[str, list[tuple[float, float]]] = {}
    code: str = ""


def sections(study: Study) -> list[Section]:
    parts = (_recall, _standings, _differences, _pairs, _methods, _tests, _regression, _recommendation)
    return [section for part in parts for section in part(study)]


def _recall(study: Study) -> Iterator[Section]:
    for name in study.observations.data_sets():
        trials = sorted(study.observations.singles(name).values(), key=lambda trial: -trial.recall)
        parts = list(dict.fromkeys(part for trial in trials for part in trial.parts))
        rows = [
            [trial.encoders[0], *(_number(trial.parts.get(part)) for part in parts), _number(trial.recall)]
            for trial in trials
        ]
        curves = study.observations.curves.get(name, {})
        bars = {} if curves else {trial.encoders[0]: trial.recall for trial in trials}
        table = [["Encoder", *parts, "Average"], *rows]
        yield Section(f"Recall on {name}", "Each encoder alone, in percent.", table, bars, curves)


def _standings(study: Study) -> Iterator[Section]:
    names = study.observations.data_sets()
    rows = [
        [one.encoder, *(str(one.ranks[name]) for name in names), str(one.total), _number(one.deviation)]
        for one in study.standings
    ]
    text = "Rank on each data set, for the encoders run on all. A low deviation marks a steady encoder."
    bars = {one.encoder: float(one.total) for one in study.standings}
    yield Section("Borda count", text, [["Encoder", *names, "Borda count", "Deviation"], *rows], bars)


def _differences(study: Study) -> Iterator[Section]:
    cells: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for one in study.observations.differences:
        cells[" + ".join(one.encoders)][one.data_set] = f"{one.symmetric:,} of {one.union:,}"
    if cells:
        names = study.observations.data_sets()
        rows = [[pair, *(found.get(name, "-") for name in names)] for pair, found in cells.items()]
        text = "Pairs that only one of two encoders lists. The more there are, the more fusion can gain."
        yield Section("Symmetric differences", text, [["Encoders", *names], *rows])


def _pairs(study: Study) -> Iterator[Section]:
    for name in study.observations.data_sets():
        by_pair: defaultdict[str, list[Gain]] = defaultdict(list)
        for gain in study.gains:
            if gain.data_set == name:
                by_pair[" + ".join(gain.encoders)].append(gain)
        rows = []
        for pair, gains in sorted(by_pair.items(), key=lambda item: -fmean(one.recall for one in item[1])):
            best = max(gains, key=lambda gain: gain.recall)
            figures = (best.baseline, fmean(gain.recall for gain in gains), best.recall)
            rows.append([pair, *map(_number, figures), _signed(best.points), best.method])
        if rows:
            header = ["Ensemble", "Better member", "Mean of methods", "Best", "Gain", "Best method"]
            yield Section(f"Ensembles on {name}", "Average recall, in percent.", [header, *rows])


def _methods(study: Study) -> Iterator[Section]:
    points: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for gain in study.gains:
        points[gain.method][gain.data_set].append(gain.points)
    if points:
        names = list(dict.fromkeys(gain.data_set for gain in study.gains))
        means = {one: fmean(map(fmean, points[one].values())) for one in FUSION_METHODS if one in points}
        bars = dict(sorted(means.items(), key=lambda item: -item[1]))
        rows = [
            [
                one,
                *(_signed(fmean(points[one][name])) if name in points[one] else "-" for name in names),
                _signed(mean),
            ]
            for one, mean in bars.items()
        ]
        text = "Points of recall over the better member, as a mean of all pairs."
        yield Section("Fusion methods", text, [["Method", *names, "Mean"], *rows], bars)


def _tests(study: Study) -> Iterator[Section]:
    rows = [
        [one.data_set, one.methods, one.unit, str(result.count), _signed(result.mean), *_test_cells(result)]
        for one in study.comparisons
        if (result := one.result)
    ]
    if rows:
        header = ["Data set", "Methods", "Unit", "n", "Gain", "Shapiro-Wilk p", "Test", "p", "Fusion"]
        text = (
            "Ensembles against their better member. The methods of one pair are not independent, "
            "so the tests by pair are the stricter ones."
        )
        yield Section("Does fusion help?", text, [header, *rows])


def _test_cells(result: PairedTest) -> list[str]:
    is_clear = result.p is not None and result.p < SIGNIFICANCE
    outcome = ("helps" if result.mean > 0 else "hurts") if is_clear else "unclear"
    return [_probability(result.normality_p), result.test or "-", _probability(result.p), outcome]


def _regression(study: Study) -> Iterator[Section]:
    title = "Recall and the encoders' characteristics"
    if (fit := study.regression) is None:
        yield Section(title, "No regression: it needs five results of encoders whose characteristics differ.")
        return
    text = (
        f"Points of recall per standard deviation, from {fit.samples} results of "
        f"{len(study.observations.features)} encoders. "
        f"OLS: R² {fit.r2:.3f} (adjusted {fit.adjusted_r2:.3f}), F-test p {_probability(fit.f_p)}. "
        f"Elastic Net: R² {fit.elastic_net_r2:.3f} "
        f"(alpha {fit.alpha:g}, l1 ratio {fit.l1_ratio:g})."
    )
    if fit.dropped:
        text += f" Cannot be told apart: {', '.join(FEATURES[name].lower() for name in fit.dropped)}."
    rows = [
        [FEATURES[one.feature], _signed(one.ols), _probability(one.p), _signed(one.elastic_net)]
        for one in fit.effects
    ]
    bars = {FEATURES[one.feature]: one.ols for one in fit.effects}
    yield Section(title, text, [["Characteristic", "OLS", "p", "Elastic Net"], *rows], bars)


def _recommendation(study: Study) -> Iterator[Section]:
    if (chosen := study.recommendation) is None:
        yield Section("Recommended setting", "None: no encoder was run on every data set.")
        return
    best = study.standings[0].encoder
    text = f"{best} leads the Borda count."
    if chosen.method:
        text += (
            f" This ensemble is no worse on any data set and {chosen.gain:.2f} points better on average. "
            "It is the best of many on the same data, so expect a smaller gain elsewhere."
        )
    elif chosen.gain is not None:
        text += f" No ensemble gains {WORTHWHILE_GAIN:g} point on it without losing on some data set."
    yield Section("Recommended setting", f"{text} For clonelens.toml:", code=chosen.setting)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _signed(value: float) -> str:
    return f"{round(value, 2) + 0:+.2f}"


def _probability(value: float | None) -> str:
    return "-" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"
