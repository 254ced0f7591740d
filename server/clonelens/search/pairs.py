"""From links between bodies to pairs of functions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from clonelens.core.datatypes import CloneType, Function, Link, Pair, Verdict

Members = Mapping[int, Sequence[Function]]


def pair_of(a: Function, b: Function, verdict: Verdict) -> Pair:
    is_identical = a.exact == b.exact and a.body.key == b.body.key
    return Pair(a, b, verdict.score, CloneType.T1 if is_identical else verdict.type, verdict.confidence)


def are_comparable(a: Function, b: Function) -> bool:
    return not (a.is_test and b.is_test) and a.place != b.place


def matches_of(
    functions: Iterable[Function], links: Iterable[Link], members: Members, limit: int
) -> Iterator[tuple[Function, list[Pair]]]:
    """Each function with its best `limit` matches."""
    partners: defaultdict[int, list[tuple[int, Verdict]]] = defaultdict(list)
    for link in sorted(links, key=lambda link: (-link.verdict.score, link.a, link.b)):
        partners[link.a].append((link.b, link.verdict))
        if link.a != link.b:
            partners[link.b].append((link.a, link.verdict))
    for function in functions:
        candidates = (
            pair_of(function, other, verdict)
            for key, verdict in partners.get(function.body.key, ())
            for other in members[key]
            if are_comparable(function, other)
        )
        yield function, list(islice(candidates, limit))


def ranked_pairs(links: Iterable[Link], members: Members, top_n: int, top_k: int | None) -> list[Pair]:
    """Every function's best `top_n` matches, each unordered pair once, best first."""
    functions = (function for copies in members.values() for function in copies)
    pairs = {}
    for function, matches in matches_of(functions, links, members, top_n):
        for pair in matches:
            first, second = function.place, pair.b.place
            if first < second:
                pairs[first, second] = pair
            else:
                pairs[second, first] = Pair(pair.b, pair.a, pair.score, pair.type, pair.confidence)
    return [
        pairs[places] for places in sorted(pairs, key=lambda places: (-pairs[places].score, places))[:top_k]
    ]
