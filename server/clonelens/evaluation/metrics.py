"""The metrics of a ranked list of pairs. Nothing here runs the engine, so any list can be measured."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from clonelens.core.results import CloneType, Confidence
from clonelens.evaluation.labels import (
    DataSet,
    GroupSet,
    Label,
    Location,
    LocationSet,
    PairSet,
    RankedPair,
    RankedPairs,
)
from clonelens.evaluation.results import RESAMPLES, Bootstrap, Metric, Mistake, Result, metric_of
from clonelens.reports.wording import counted
from clonelens.syntax.languages import LANGUAGES

COVERAGE_PERCENT = 70
_CURVE_POINTS = 400

Mask = NDArray[np.bool_]


def measure(data_set: DataSet, ranking: RankedPairs, resamples: int = RESAMPLES) -> Result:
    if isinstance(data_set, GroupSet):
        result = _measure_groups(data_set, ranking, resamples)
    else:
        result = _measure_pairs(data_set, ranking, resamples)
    notes = [*data_set.notes, *result.notes]
    if reasons := Counter(why for place, why in ranking.left_out.items() if place not in ranking.too_small):
        causes = ", ".join(f"{reason}: {count:,}" for reason, count in sorted(reasons.items()))
        notes.append(f"Never reported: {counted(reasons.total(), 'function')} left out ({causes}).")
    return replace(
        result,
        functions=ranking.functions,
        seconds=round(ranking.seconds, 2),
        settings=ranking.settings,
        notes=tuple(notes),
    )


def cutoffs(true_pairs: int) -> dict[str, int]:
    return {"10": 10, "50": 50, "N": true_pairs, "2N": 2 * true_pairs}


def covers(reported: Location, labelled: Location) -> bool:
    shared = min(reported.end, labelled.end) - max(reported.start, labelled.start) + 1
    needed = COVERAGE_PERCENT * (labelled.end - labelled.start + 1)
    return reported.path == labelled.path and shared * 100 >= needed


def is_tight(reported: Location, labelled: Location) -> bool:
    return covers(reported, labelled) and covers(labelled, reported)


def first_ranks(labels: Sequence[Label], ranking: RankedPairs) -> NDArray[np.float64]:
    """For each label the rank, from 1, of the first pair that covers both its sides; or infinity."""
    sides: defaultdict[str, set[Location]] = defaultdict(set)
    by_sides: defaultdict[tuple[Location, Location], list[int]] = defaultdict(list)
    for number, label in enumerate(labels):
        for a, b in ((label.a, label.b), (label.b, label.a)):
            sides[a.path].add(a)
            by_sides[a, b].append(number)
    covered = {
        place: [
            side
            for copy in ranking.copies.get(place, [place])
            for side in sides.get(copy.path, ())
            if covers(copy, side)
        ]
        for place in {place for pair in ranking.pairs for place in (pair.a, pair.b)}
    }
    ranks = np.full(len(labels), np.inf)
    for rank, pair in enumerate(ranking.pairs, 1):
        for a in covered[pair.a]:
            for b in covered[pair.b]:
                for number in by_sides.get((a, b), ()):
                    ranks[number] = min(ranks[number], rank)
    return ranks


def _block_recall(labels: Sequence[Label], ranking: RankedPairs, resamples: int) -> Metric:
    """The share that a default scan reports with tight bounds on both sides."""
    found = [
        any(is_tight(one.a, label.a) and is_tight(one.b, label.b) for one in ranking.reported)
        for label in labels
    ]
    return Bootstrap(list(range(len(labels))), resamples).metric(
        "block_recall", found, np.ones(len(labels), np.bool_)
    )


def _measure_pairs(data_set: LocationSet | PairSet, ranking: RankedPairs, resamples: int) -> Result:
    labels = [label for label in data_set.labels if ranking.too_small.isdisjoint((label.a, label.b))]
    ranks = first_ranks(labels, ranking)
    matches = [ranking.pairs[int(rank) - 1] if rank < np.inf else None for rank in ranks.tolist()]
    is_clone = np.array([label.is_clone for label in labels], np.bool_)
    is_likely = np.array([bool(match and match.is_likely) for match in matches], np.bool_)
    is_complete = isinstance(data_set, LocationSet) and data_set.protocol is not None
    bootstrap = Bootstrap([label.component or number for number, label in enumerate(labels)], resamples)
    metrics = []
    if isinstance(data_set, LocationSet):
        metrics += _recall_at_cutoffs(ranks, is_clone, bootstrap)
    for suffix, reported in (("", ranks < np.inf), ("_likely", is_likely)):
        metrics.append(bootstrap.metric(f"recall{suffix}", reported, is_clone))
        if not is_clone.all():
            metrics.append(bootstrap.metric(f"precision{suffix}", is_clone, reported))
            metrics.append(bootstrap.metric(f"false_positive_rate{suffix}", reported, ~is_clone))
    if is_complete:
        metrics += _precision_at_cutoffs(ranks, len(ranking.pairs), resamples)
    metrics += _recall_by_type(labels, ranks < np.inf, bootstrap)
    if isinstance(data_set, LocationSet) and data_set.blocks:
        metrics.append(_block_recall(data_set.blocks, ranking, resamples))
    names = {metric.name for metric in metrics}
    uncounted = len(data_set.labels) - len(labels)
    wrong = [
        (label, match) for label, match in zip(labels, matches, strict=True) if label.is_clone != bool(match)
    ]
    return Result(
        name=data_set.name,
        headline=next(name for name in ("average_recall", "average_type_recall", "recall") if name in names),
        metrics=metrics,
        notes=(f"Not counted: {counted(uncounted, 'pair')} under 6 lines or 50 tokens.",) * bool(uncounted),
        curve=_curve(ranks, is_clone, is_complete) if is_complete or not is_clone.all() else [],
        missed=[_mistake(label, None, ranking) for label, match in wrong if not match],
        falsely_reported=[_mistake(label, match, ranking) for label, match in wrong if match],
    )


def _recall_at_cutoffs(ranks: NDArray[np.float64], is_clone: Mask, bootstrap: Bootstrap) -> list[Metric]:
    found = {f"recall@{name}": ranks <= cutoff for name, cutoff in cutoffs(int(is_clone.sum())).items()}
    return [
        *(bootstrap.metric(name, hits, is_clone) for name, hits in found.items()),
        bootstrap.metric("average_recall", np.mean(list(found.values()), axis=0), is_clone),
    ]


def _precision_at_cutoffs(ranks: NDArray[np.float64], listed: int, resamples: int) -> Iterator[Metric]:
    """Only for sets whose labels are complete, so that every other pair is false."""
    for name, cutoff in cutoffs(len(ranks)).items():
        top = np.arange(1, min(cutoff, listed) + 1)
        yield Bootstrap(top.tolist(), resamples).metric(f"precision@{name}", np.isin(top, ranks), top > 0)


def _recall_by_type(labels: Sequence[Label], reported: Mask, bootstrap: Bootstrap) -> Iterator[Metric]:
    """Weighing each component the same keeps one large family from deciding a figure."""
    types = [label.type if label.is_clone else "" for label in labels]
    names = [kind.value for kind in CloneType if kind in types]
    names += sorted({*types} - {*names, ""})
    if not names:
        return
    components = [(kind, label.component) for kind, label in zip(types, labels, strict=True)]
    sizes, kinds = Counter(components), np.array(types)
    weightings = {"": np.ones(len(labels))}
    if any(label.component for label in labels):
        weightings[":by_component"] = 1 / np.array([sizes[component] for component in components])
    for suffix, weights in weightings.items():
        shares = [bootstrap.shares(reported, weights * (kinds == name)) for name in names]
        for name, one in zip(names, shares, strict=True):
            yield metric_of(f"recall_{name}{suffix}", one, types.count(name))
        yield metric_of(f"average_type_recall{suffix}", np.mean(shares, axis=0), len(types) - types.count(""))


def _curve(ranks: NDArray[np.float64], is_clone: Mask, is_complete: bool) -> list[tuple[float, float]]:
    """Precision is among all listed pairs where the labels are complete, and else among the labelled."""
    order = np.argsort(ranks, kind="stable")[: int((ranks < np.inf).sum())]
    found = np.cumsum(is_clone[order])
    _, listed, repeats = np.unique(ranks[order], return_inverse=True, return_counts=True)
    precision = (listed + 1) / ranks[order] if is_complete else found / np.arange(1, len(order) + 1)
    points = np.column_stack((found / max(is_clone.sum(), 1), precision))[np.cumsum(repeats) - 1].round(4)
    kept = np.linspace(0, len(points) - 1, min(len(points), _CURVE_POINTS)).round().astype(np.intp)
    return [(recall, share) for recall, share in points[kept].tolist()]


def _mistake(label: Label, match: RankedPair | None, ranking: RankedPairs) -> Mistake:
    mistake = Mistake(str(label.a), str(label.b), label.type)
    if match is None:
        return replace(mistake, reason=ranking.left_out.get(label.a) or ranking.left_out.get(label.b, ""))
    confidence = Confidence.LIKELY if match.is_likely else Confidence.POSSIBLE
    return replace(mistake, score=match.score, confidence=confidence.value)


def _measure_groups(data_set: GroupSet, ranking: RankedPairs, resamples: int) -> Result:
    """A record's R is the number of others in its group that the engine would compare it with."""
    classes = {
        record.id: (record.group, ranking.cross_language or LANGUAGES[record.language].group)
        for record in data_set.records
    }
    sizes = Counter(classes.values())
    hits: defaultdict[str, list[bool]] = defaultdict(list)
    for pair in ranking.pairs:
        for query, other in ((pair.a.path, pair.b.path), (pair.b.path, pair.a.path)):
            if len(hits[query]) < sizes[classes[query]] - 1:
                hits[query].append(classes[query] == classes[other])
    queries = [record for record in data_set.records if sizes[classes[record.id]] > 1]
    precisions = [_average_precision(hits[one.id], sizes[classes[one.id]] - 1) for one in queries]
    bootstrap = Bootstrap([record.group for record in queries], resamples)
    languages = np.array([record.language for record in queries])
    everything = np.ones(len(queries))
    metrics = [
        bootstrap.metric("map@r", precisions, everything),
        bootstrap.metric("precision@1", [hits[one.id][:1] == [True] for one in queries], everything),
        *(bootstrap.metric(f"map@r:{name}", precisions, languages == name) for name in np.unique(languages)),
    ]
    return Result(name=data_set.name, headline="map@r", metrics=metrics)


def _average_precision(hits: Sequence[bool], relevant: int) -> float:
    ranks = [rank for rank, is_hit in enumerate(hits, 1) if is_hit]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / relevant
