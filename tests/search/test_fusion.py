import numpy as np
import pytest

from clonelens.core.errors import CloneLensError
from clonelens.core.settings import FUSION_METHODS
from clonelens.search.fusion import Ranking, fuse, on_scale_of

Z = 1.5**0.5
# Item 0 is in the first list only, and item 3 in the second.
FIRST, SECOND = {0: 0.9, 1: 0.8, 2: 0.7}, {3: 0.2, 1: 0.4, 2: 0.6}
NORMALISED = {
    "non-norm": [[0.9], [0.8, 0.4], [0.7, 0.6], [0.2]],
    "min-max": [[1], [0.5, 0.5], [0, 1], [0]],
    "z-score": [[Z], [0, 0], [-Z, Z], [-Z]],
    "rrf": [[1 / 61], [1 / 62, 1 / 62], [1 / 63, 1 / 61], [1 / 63]],
}


def fused(lists, method, weights=(), function=fuse):
    rankings = [Ranking(np.array(list(one), np.int64), np.array(list(one.values()), float)) for one in lists]
    return function(rankings, method, weights).scores.tolist()


@pytest.mark.parametrize("method", FUSION_METHODS)
def test_each_method_follows_its_formula(method):
    normalisation, aggregation = method.split("_")
    combine = {"average": np.mean, "sum": sum, "max": max}[aggregation]
    assert fused([FIRST, SECOND], method) == pytest.approx(list(map(combine, NORMALISED[normalisation])))


@pytest.mark.parametrize("method", FUSION_METHODS)
def test_an_empty_list_changes_nothing(method):
    assert fused([FIRST, {}], method) == fused([FIRST], method)
    assert fused([{}, {}], method) == []


@pytest.mark.parametrize(("method", "score"), [("min-max_sum", 1), ("z-score_sum", 0), ("rrf_sum", 1 / 61)])
def test_a_constant_list_treats_its_items_alike(method, score):
    assert fused([dict.fromkeys(range(3), 0.1)], method) == [score] * 3


@pytest.mark.parametrize(("aggregation", "score"), [("sum", 2.9), ("average", 2.9 / 6), ("max", 1.2)])
def test_weights_apply_to_any_number_of_lists(aggregation, score):
    lists = [{0: 0.9}, {0: 0.4}, {0: 0.4}, {1: 1}]
    assert fused(lists, f"non-norm_{aggregation}", (1, 2, 3, 4))[0] == pytest.approx(score)


@pytest.mark.parametrize("weights", [(1,), (1, 0), (1, float("nan"))])
def test_unusable_weights_are_refused(weights):
    with pytest.raises(CloneLensError, match="weight"):
        fused([FIRST, SECOND], "rrf_sum", weights)


@pytest.mark.parametrize("method", FUSION_METHODS)
def test_rescaling_keeps_the_order_and_the_range_of_the_scores(method):
    lists = [{0: 0.5, 1: 0.45, 2: 0.1}, {3: 0.2, 1: 0.4, 2: 0.33}]
    scaled = fused(lists, method, function=on_scale_of)
    assert (
        np.argsort(scaled, kind="stable").tolist() == np.argsort(fused(lists, method), kind="stable").tolist()
    )
    assert (min(scaled), max(scaled)) == pytest.approx((0.2, 0.5))
