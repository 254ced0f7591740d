"""Derived shards that find bodies: a usearch graph with one vector per distinct body, and its postings."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.engine.judge import Criteria
from clonelens.engine.reference.store.functions import POSTING, Postings, as_postings
from clonelens.engine.reference.store.layout import Layout, check_nodes, read_layout
from clonelens.engine.reference.store.shards import (
    DamagedIndexError,
    damaged,
    read_shard,
    shard_state,
    write_shard,
)
from clonelens.search.products import Keys, Slots, Vectors, cosines, rounded, top_columns

if TYPE_CHECKING:
    from clonelens.search.usearch_library import Index

# Up to here a matrix product over all vectors is as quick as the graph, even for a few queries.
EXACT_UP_TO = 8192
HIT = np.dtype([("query", "<i4"), ("cosine", "<f4"), *POSTING.descr])
Hits = NDArray[np.void]

_LINKS = 32
_BUILD_EFFORT = 128
_SEARCH_EFFORT = 512
_SURPLUS = 12
# A graph is built anew once this share of its bodies has been replaced, since removals wear it down.
_MAX_WEAR = 0.2
_VECTORS_PER_BLOCK = 16_384
_QUERIES_PER_BLOCK = 128
# The product of two rounded vectors that are equal.
_ONE = rounded(np.ones(1, np.float32))[0] ** 2
_SAME_BODY = 2.0
_checked: dict[tuple[str, str], tuple[int, ...]] = {}


class Queries(Struct, frozen=True):
    """Bodies, numbered from `first`. One that is only in tests does not find those that are only in tests."""

    keys: Keys
    vectors: Vectors
    only_tests: NDArray[np.bool_]
    first: int = 0

    def part(self, start: int, end: int) -> "Queries":
        return Queries(self.keys[start:end], self.vectors[start:end], self.only_tests[start:end], start)


def write_graph(
    index: str,
    name: str,
    postings: Postings,
    embed: Callable[[Postings], NDArray[np.float16]],
    base: str | None,
) -> None:
    """Starts from the `base` graph if that holds nearly the same bodies, and embeds only the others."""
    postings = postings[np.argsort(postings["key"], kind="stable")]
    keys, firsts = np.unique(postings["key"], return_index=True)
    graph, held, wear = _start_from(index, base, keys)
    if len(fresh := postings[firsts[~np.isin(keys, held)]]):
        vectors = embed(fresh)
        if graph is None:
            graph = _empty_graph(vectors.shape[1])
        # Keys are in random order, which gives better links than one library after another.
        # With more threads, each run would build another graph.
        graph.add(fresh["key"].astype(np.uint64), vectors, threads=1)
        del vectors
    assert graph is not None
    content = graph.save()
    assert content is not None
    del graph
    write_shard(index, name, [content], _Table(postings.data.cast("B"), wear))


def check_graph(index: str, name: str) -> None:
    _open(index, name)


def search_graph(index: str, name: str, packs: Slots, queries: Queries, criteria: Criteria) -> Hits:
    """`packs` has the number that hits give each of the graph's packs, or -1 to pass it over."""
    layout, postings, _ = _open(index, name)
    if layout.vectors.shape[1] != queries.vectors.shape[1] or postings["pack"].max() >= len(packs):
        raise damaged(index, f"{name} does not fit the rest")
    is_large = (postings["tokens"] >= criteria.min_tokens) & (postings["lines"] >= criteria.min_lines)
    postings = postings[is_large & (packs[postings["pack"]] >= 0)]
    postings["pack"] = packs[postings["pack"]]
    found = [(np.arange(len(queries.keys)), queries.keys, np.full(len(queries.keys), _SAME_BODY, np.float32))]
    if criteria.exact or len(layout.keys) <= max(EXACT_UP_TO, criteria.count * _SURPLUS):
        found += _multiply(layout, postings, queries, criteria)
    else:
        found += _walk(layout, queries, criteria)
    rows, keys, similarities = (np.concatenate(parts) for parts in zip(*found, strict=True))
    is_new = (similarities == _SAME_BODY) | (keys != queries.keys[rows])
    wanted = np.flatnonzero(is_new & (similarities >= criteria.floor))
    first, last = (np.searchsorted(postings["key"], keys[wanted], side) for side in _SIDES)
    owners = np.repeat(np.arange(len(wanted)), last - first)
    hits = np.zeros(len(owners), HIT)
    hits["query"], hits["cosine"] = rows[wanted][owners], similarities[wanted][owners]
    hits[list(POSTING.names or ())] = postings[first[owners] + _rank(owners)]
    hits = hits[~(queries.only_tests[hits["query"]] & (hits["only_tests"] > 0))]
    hits["query"] += queries.first
    return best_hits(hits, criteria.count)


def best_hits(hits: Hits, count: int) -> Hits:
    """The `count` nearest bodies of each query, each in at most `count` packs, by query and then by rank."""
    hits = hits[np.lexsort((hits["pack"], hits["key"], -hits["cosine"], hits["query"]))]
    is_first = (np.diff(hits["key"], prepend=-1) != 0) | (np.diff(hits["query"], prepend=-1) != 0)
    bodies = np.cumsum(is_first)
    rank_of_body = bodies - bodies[np.searchsorted(hits["query"], hits["query"])]
    kept: Hits = hits[(rank_of_body < count) & (_rank(bodies) < count)]
    return kept


class _Table(Struct, frozen=True):
    """`postings` are in the order of their keys. `wear` counts the bodies ever removed."""

    postings: memoryview
    wear: int


_SIDES: tuple[Literal["left"], Literal["right"]] = ("left", "right")


def _open(index: str, name: str) -> tuple[Layout, Postings, int]:
    state = shard_state(index, name)
    data, table = read_shard(index, name, _Table)
    postings = as_postings(table.postings)
    try:
        layout = read_layout(data, _LINKS)
        if _checked.get((index, name)) != state:
            check_nodes(layout)
            if not len(postings) or np.diff(postings["key"], prepend=0).min() < 0:
                raise ValueError("postings out of order")
            _checked[index, name] = state
    except ValueError as error:
        raise damaged(index, f"{name} holds a malformed graph") from error
    return layout, postings, table.wear


def _empty_graph(dimensions: int, is_changeable: bool = True) -> "Index":
    from clonelens.search.usearch_library import Index

    return Index(
        ndim=dimensions,
        metric="ip",
        dtype="f16",
        connectivity=_LINKS,
        expansion_add=_BUILD_EFFORT,
        expansion_search=_SEARCH_EFFORT,
        enable_key_lookups=is_changeable,
    )


def _start_from(index: str, base: str | None, keys: Keys) -> tuple["Index | None", Keys, int]:
    """A graph with no bodies but some of these, the keys that it holds, and its wear."""
    if base:
        with suppress(DamagedIndexError):
            layout, _, wear = _open(index, base)
            held = layout.keys[layout.keys >= 0]
            gone = held[~np.isin(held, keys)]
            if wear + len(gone) <= _MAX_WEAR * min(len(held), len(keys)):
                graph = _empty_graph(layout.vectors.shape[1])
                graph.load(layout.content.data)
                graph.remove(gone.astype(np.uint64))
                return graph, held, wear + len(gone)
    return None, keys[:0], 0


def _multiply(
    layout: Layout, postings: Postings, queries: Queries, criteria: Criteria
) -> Iterator[tuple[Slots, Keys, Vectors]]:
    """The nearest in each block of the vectors."""
    for only_tests in np.unique(queries.only_tests):
        asking = np.flatnonzero(queries.only_tests == only_tests)
        allowed = postings["key"][postings["only_tests"] == 0] if only_tests else postings["key"]
        for slots in _blocks(np.flatnonzero(np.isin(layout.keys, allowed)), _VECTORS_PER_BLOCK):
            keys, targets = layout.keys[slots], rounded(layout.vectors[slots].astype(np.float32))
            for rows in _blocks(asking, _QUERIES_PER_BLOCK):
                products = rounded(queries.vectors[rows]) @ targets.T
                row, column, best = top_columns(products, keys, criteria.count, criteria.floor * _ONE)
                yield rows[row], keys[column], (best / _ONE).clip(-1, 1)


def _walk(layout: Layout, queries: Queries, criteria: Criteria) -> Iterator[tuple[Slots, Keys, Vectors]]:
    """Asks for more than is wanted, since the graph cannot pass over what the criteria rule out."""
    graph = _empty_graph(layout.vectors.shape[1], is_changeable=False)
    graph.view(layout.content.data)
    # The extra row keeps usearch from answering a batch of one with another type.
    vectors = np.vstack((queries.vectors, queries.vectors[:1]))
    found = graph.search(vectors, criteria.count * _SURPLUS, threads=1)
    is_filled = np.arange(found.keys.shape[1]) < found.counts[:-1, None]  # type: ignore[union-attr]
    rows, columns = np.nonzero(is_filled)
    keys, order = found.keys[rows, columns].astype(np.int64), np.argsort(layout.keys, kind="stable")
    slots = order[np.searchsorted(layout.keys, keys, sorter=order)]
    for block in _blocks(np.arange(len(rows)), 1024):  # Gives the cosines of `_multiply`, to the last bit.
        targets = layout.vectors[slots[block]].astype(np.float32)
        yield rows[block], keys[block], cosines(queries.vectors[rows[block]], targets)


def _blocks(positions: Slots, size: int) -> Iterator[Slots]:
    return (positions[start : start + size] for start in range(0, len(positions), size))


def _rank(ascending: Slots) -> Slots:
    """Each value's position among its equals."""
    ranks: Slots = np.arange(len(ascending)) - np.searchsorted(ascending, ascending)
    return ranks
