from pathlib import Path

import pytest

from clonelens.evaluation.labels import (
    GroupSet,
    Label,
    Location,
    LocationSet,
    PairSet,
    RankedPair,
    RankedPairs,
    Record,
)
from clonelens.evaluation.metrics import covers, measure
from clonelens.evaluation.results import Bootstrap
from clonelens.evaluation.splits import is_test_group


def values(result):
    return {metric.name: pytest.approx(metric.value) for metric in result.metrics}


def sides(number):
    return Location(f"a{number}", 1, 10), Location(f"b{number}", 1, 10)


def listed(*names):
    return [RankedPair(Location(a), Location(b), 1 - rank / 100) for rank, (a, b) in enumerate(names)]


def test_seventy_percent_of_the_labelled_lines_must_be_covered():
    labelled = Location("a", 11, 20)
    assert covers(Location("a", 14, 90), labelled)
    assert not covers(Location("a", 15, 90), labelled)
    assert not covers(Location("b", 11, 20), labelled)


def test_recall_at_k_and_the_average_of_the_paper():
    labels = [Label(*sides(number)) for number in range(20)]
    order = [*range(5), *range(100, 110), *range(5, 15), *range(110, 130), 15]
    pairs = [RankedPair(*reversed(sides(number)), 0.5) for number in order]
    result = measure(LocationSet("set", Path(), labels, "per-case"), RankedPairs(pairs))
    found = values(result)
    assert [found[f"recall@{cutoff}"] for cutoff in ("10", "50", "N", "2N")] == [0.25, 0.8, 0.5, 0.75]
    assert (found["average_recall"], found["precision@10"], found["precision@2N"]) == (0.575, 0.5, 0.375)
    assert result.curve[-1] == (0.8, round(16 / 46, 4))
    assert [mistake.a for mistake in result.missed] == [f"a{number}:1-10" for number in range(16, 20)]


def test_a_collapsed_function_stands_for_all_its_copies():
    (a, b), elsewhere = sides(0), Location("c", 5, 14)
    data_set = LocationSet("set", Path(), [Label(a, b)], "pooled")
    pairs = [RankedPair(a, elsewhere, 1)]
    assert values(measure(data_set, RankedPairs(pairs)))["recall"] == 0
    assert values(measure(data_set, RankedPairs(pairs, {elsewhere: [elsewhere, b]})))["recall"] == 1


def test_unlabelled_pairs_count_for_nothing_in_precision():
    labels = [Label(Location(a), Location(b), is_clone=a < "e") for a, b in ("ab", "cd", "ef", "gh", "ij")]
    result = measure(PairSet("set", [], labels), RankedPairs(listed("xy", "ba", "ef")))
    found = values(result)
    assert (found["recall"], found["precision"], found["false_positive_rate"]) == (0.5, 0.5, 1 / 3)
    assert [(one.a, one.score) for one in result.falsely_reported] == [("e", 0.98)]
    assert result.curve == [(0.5, 1.0), (0.5, 0.5)]


def test_a_large_family_weighs_as_one_by_component_and_small_records_do_not_count():
    kinds = {"ab": ("ST3", "x"), "ac": ("ST3", "x"), "bc": ("ST3", "x"), "de": ("ST3", "y")}
    kinds |= {"fg": ("T1", "z"), "hi": ("T1", "w")}
    labels = [Label(Location(a), Location(b), True, *kind) for (a, b), kind in kinds.items()]
    ranking = RankedPairs(listed("ab", "ac", "bc", "fg"), too_small=frozenset([Location("i")]))
    found = values(measure(PairSet("set", [], labels), ranking))
    assert (found["recall_ST3"], found["recall_ST3:by_component"], found["recall_T1"]) == (0.75, 0.5, 1)
    assert found["average_type_recall"] == 0.875


def test_map_at_r_reads_only_the_first_r_and_only_comparable_languages():
    records = [Record(name, "python", "", group) for name, group in zip("abcde", "11122", strict=True)]
    data_set = GroupSet("set", [*records, Record("f", "go", "", "1")])
    found = values(measure(data_set, RankedPairs(listed("ad", "ab", "bc", "ac", "de"))))
    # a: wrong, right. b and c: right twice. d: wrong. e: right.
    assert found == {"map@r": 3.25 / 5, "precision@1": 0.6, "map@r:python": 3.25 / 5}


def test_intervals_are_seeded_and_widen_when_observations_come_in_clusters():
    hits, weights = [True] * 200 + [False] * 200, [1] * 400
    alone = Bootstrap(range(400)).metric("recall", hits, weights)
    assert alone == Bootstrap(range(400)).metric("recall", hits, weights)
    assert (alone.low, alone.high) == (pytest.approx(0.451, abs=0.01), pytest.approx(0.549, abs=0.01))
    assert Bootstrap([number // 50 for number in range(400)]).metric("recall", hits, weights).low < 0.3


def test_the_split_never_changes():
    assert [number for number in range(30) if is_test_group(str(number))] == [0, 7, 8, 9, 10, 19, 22, 29]
