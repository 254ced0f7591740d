import numpy as np
import pytest

from clonelens.core.progress import Observer
from clonelens.search.neighbours import NeighbourIndex
from clonelens.search.products import rounded


def clustered(rng, count, dimensions=32, spread=0.5):
    vectors = rng.normal(size=(12, dimensions))[rng.integers(12, size=count)]
    vectors += spread * rng.normal(size=(count, dimensions))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def by_definition(vectors, keys, passive, count, floor):
    whole = rounded(vectors).astype(np.int64)
    similarities = (whole @ whole.T).tolist()
    edges = set()
    for key in keys:
        others = [other for other in keys if other != key and not (passive[key] and passive[other])]
        others = sorted((-similarities[key][other], other) for other in others)[:count]
        edges |= {(min(key, other), max(key, other)) for value, other in others if -value >= floor * 2048**2}
    return edges


def edges_of(index, touching=None):
    return set(zip(*(side.tolist() for side in index.edges(touching)), strict=True))


def churn(index, rng, vectors, passive):
    """Yields the keys present after each of a series of changes."""
    present = set()
    for size in [400, 1, 3, 1, 30, 2, 1, 150]:
        leaving = rng.permutation(sorted(present))[:size].tolist()
        index.remove(leaving)
        present -= set(leaving)
        arriving = rng.permutation(sorted(set(range(len(vectors))) - present))[:size].tolist()
        index.add(arriving, vectors[arriving], passive[arriving].tolist())
        present |= set(arriving)
        yield sorted(present)


@pytest.mark.parametrize(("spread", "floor"), [(0.5, 0.8), (0.5, -2), (0, 0.5)])
@pytest.mark.parametrize("products", [90**2, 280**2, 1 << 21])
def test_changes_keep_the_lists_exact(monkeypatch, products, spread, floor):
    monkeypatch.setattr("clonelens.search.neighbours.BLOCK_CELLS", products)
    rng = np.random.default_rng(1)
    vectors, passive = clustered(rng, 600, spread=spread), rng.random(600) < 0.3
    index = NeighbourIndex(32, count=5, floor=floor)
    for present in churn(index, rng, vectors, passive):
        expected = by_definition(vectors, present, passive, 5, floor)
        assert edges_of(index, present[:3]) == {edge for edge in expected if set(edge) & set(present[:3])}
        assert edges_of(index) == expected


class Stages(Observer):
    def __init__(self):
        self.totals, self.calls = {}, 0

    def progress(self, stage, done, total):
        self.totals[stage] = total
        self.calls += 1


def test_a_snapshot_spares_searching_and_stays_exact():
    rng = np.random.default_rng(3)
    vectors, passive = clustered(rng, 600), rng.random(600) < 0.3
    old = NeighbourIndex(32, count=5, floor=0.6)
    for present in churn(old, rng, vectors, passive):
        old.edges(present[:1])
    snapshot = old.snapshot()
    present = sorted({*present[3:], 0, 1, 2, 3, 4, 5})
    passive[present[-1]] ^= True
    new, counter = NeighbourIndex(32, count=5, floor=0.6), Stages()
    new.add(present, vectors[present], passive[present].tolist())
    new.adopt(snapshot)
    new.edges(observer=counter)
    assert 0 < counter.totals["Searching"] < len(present) / 4
    assert edges_of(new) == by_definition(vectors, present, passive, 5, 0.6)


def in_cells(keys, vectors, passive):
    index = NeighbourIndex(32, count=5, floor=0.5, cells_from=1000)
    index.add(keys, vectors[keys], passive[keys].tolist())
    return index


@pytest.fixture(scope="module")
def many():
    rng = np.random.default_rng(2)
    vectors = clustered(rng, 2400, spread=2)[np.arange(24000) % 2400] + 0.05 * rng.normal(size=(24000, 32))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    # One in eight of these keys is fit to be a pivot.
    return np.arange(0, 24000, 8), vectors.astype(np.float32), rng.random(24000) < 0.1


def test_cells_find_nearly_all_neighbours(many):
    keys, vectors, passive = many
    exact = NeighbourIndex(32, count=5, floor=0.5)
    exact.add(keys.tolist(), vectors[keys], passive[keys].tolist())
    found, expected = edges_of(in_cells(keys.tolist(), vectors, passive)), edges_of(exact)
    assert len(found & expected) >= 0.99 * len(expected)


def test_in_cells_changes_and_snapshots_give_what_a_fresh_search_does(many):
    keys, _, passive = many
    rng = np.random.default_rng(4)
    vectors = clustered(rng, 24000, spread=9)  # So scattered that the cells matter.
    present = set(keys[:990].tolist())
    index = in_cells(sorted(present), vectors, passive)
    for leaves, arrives in [(0, 0), (0, 1500), (1, 1), (3, 0), (0, 9), (40, 40), (1600, 0)]:
        snapshot = index.snapshot()
        leaving = rng.permutation(sorted(present))[:leaves].tolist()
        arriving = rng.permutation(sorted({*keys.tolist()} - present))[:arrives].tolist()
        present = present.difference(leaving).union(arriving)
        index.remove(leaving)
        index.add(arriving, vectors[arriving], passive[arriving].tolist())
        index.edges(sorted(present)[:2])
        fresh, restarted = (in_cells(sorted(present), vectors, passive) for _ in range(2))
        restarted.adopt(snapshot)
        assert edges_of(index) == edges_of(fresh) == edges_of(restarted)


def test_equal_vectors_are_not_searched_in_cells(many):
    keys, vectors, passive = many
    index, stages = in_cells(keys.tolist(), vectors[np.zeros(24000, int)], passive & False), Stages()
    assert len(index.edges(observer=stages)[0]) == 5 * len(keys) - 15
    assert stages.calls <= 6  # Three parts, each with itself and with the later ones.


def test_nearest_skips_removed_keys():
    vectors = np.array([[1, 0], [0.8, 0.6], [0, 1]], np.float32)
    index = NeighbourIndex(2, count=1, floor=0.9)
    index.add([10, 20, 30], vectors, [False] * 3)
    index.remove([10])
    assert index.nearest(vectors[0], 5) == [20, 30]


def test_a_hasty_search_renews_only_the_lists_asked_about():
    vectors, passive = clustered(np.random.default_rng(5), 600), [False] * 600
    index, stages = NeighbourIndex(32, count=5, floor=0.5), Stages()
    index.add(range(600), vectors, passive)
    assert len(index.edges([7], stages, is_hasty=True)[0]) == 5 and stages.totals == {"Searching": 1}
    assert edges_of(index) == by_definition(vectors, range(600), passive, 5, 0.5)
