import numpy as np
import pytest

from clonelens.core.errors import CloneLensError
from clonelens.engine.reference.store import graphs, layout, shards
from clonelens.engine.reference.store.functions import POSTING

_CHANCE = np.random.default_rng(0)
_POINTS = _CHANCE.normal(size=(40, 32)).repeat(40, axis=0) + _CHANCE.normal(size=(1600, 32))
VECTORS = (_POINTS / np.linalg.norm(_POINTS, axis=1, keepdims=True)).astype(np.float16)


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setattr(graphs, "EXACT_UP_TO", 0)
    monkeypatch.setattr(graphs, "_VECTORS_PER_BLOCK", 300)
    (tmp_path / shards.FOLDER).mkdir()
    return str(tmp_path)


def write(index, name, keys, base=None, packs=0):
    """Key `n` has `VECTORS[n]`. Returns the keys that had to be embedded."""
    postings = np.zeros(len(keys), POSTING)
    postings["key"], postings["pack"], postings["tokens"] = keys, packs, 50
    embedded = []
    graphs.write_graph(
        index, name, postings, lambda new: embedded.extend(new["key"]) or VECTORS[new["key"]], base
    )
    return embedded


def nearest(index, name, keys, exact=False, packs=(0,)):
    queries = graphs.Queries(np.array(keys), VECTORS[keys].astype(np.float32), np.zeros(len(keys), bool))
    hits = graphs.search_graph(index, name, np.array(packs), queries, graphs.Criteria(10, -2, 25, 0, exact))
    return {(keys[query], key, pack) for query, key, pack in hits[["query", "key", "pack"]].tolist()}


def by_brute_force(keys, stored):
    products = VECTORS[keys].astype(np.float64) @ VECTORS[stored].astype(np.float64).T
    return {
        (key, stored[at], 0) for key, row in zip(keys, products, strict=True) for at in np.argsort(-row)[:10]
    }


@pytest.mark.parametrize("exact", [False, True])
def test_the_nearest_are_found(index, exact):
    stored, asked = range(1, 1600, 2), list(range(0, 1600, 16))
    write(index, "a", stored)
    assert len(nearest(index, "a", asked, exact) & by_brute_force(asked, stored)) >= 990
    assert len(nearest(index, "a", [0], exact)) == 10


def test_a_body_in_many_packs_is_one_vector(index):
    assert write(index, "a", [7, 7, 7, 8], packs=[0, 1, 2, 0]) == [7, 8]
    assert nearest(index, "a", [7], packs=[5, -1, 6]) == {(7, 7, 5), (7, 7, 6), (7, 8, 5)}


def test_a_graph_grows_from_an_earlier_one_until_that_is_worn(index):
    write(index, "a", range(1000))
    assert write(index, "b", range(150, 1050), base="a") == list(range(1000, 1050))
    asked = list(range(100, 1100, 10))
    found = nearest(index, "b", asked)
    assert len(found & by_brute_force(asked, range(150, 1050))) >= 990
    assert min(key for _, key, _ in found) >= 150
    assert len(write(index, "c", range(250, 1050), base="b")) == 800


@pytest.mark.parametrize("offset", [8, 10, 14])
def test_a_forged_level_count_or_link_never_reaches_usearch(index, offset):
    write(index, "a", range(300))
    data, table = shards.read_shard(index, "a", dict)
    forged = bytearray(data)
    at = layout.read_layout(data, graphs._LINKS).starts[5] + offset
    forged[at : at + 2] = b"\xff\x7f"
    shards.write_shard(index, "b", [forged], table)
    with pytest.raises(CloneLensError, match="malformed graph"):
        nearest(index, "b", [1])
