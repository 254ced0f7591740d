"""From links between bodies to pairs of fragments."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from clonelens.core.fragments import Fragment, Place, nestings
from clonelens.core.results import CloneType, Link, Pair, Verdict

Members = Mapping[int, Sequence[Fragment]]


def pair_of(a: Fragment, b: Fragment, verdict: Verdict) -> Pair:
    is_identical = a.exact == b.exact and a.key == b.key
    return Pair(a, b, verdict.score, CloneType.T1 if is_identical else verdict.type, verdict.confidence)


def are_comparable(a: Fragment, b: Fragment) -> bool:
    return not (a.is_test and b.is_test) and not a.overlaps(b)


def nested_keys(fragments: Iterable[Fragment]) -> set[tuple[int, int]]:
    """The pairs of bodies, both ways round, of which one stands inside the other among these fragments.

    They resemble each other wherever their copies are, and are no clones.
    """
    found = {(outer.key, inner.key) for outer, inner in nestings(fragments) if outer.key != inner.key}
    return found | {(inner, outer) for outer, inner in found}


def matches_of(
    fragments: Iterable[Fragment], links: Iterable[Link], members: Members, limit: int
) -> Iterator[tuple[Fragment, list[Pair]]]:
    """Each fragment with its best `limit` matches."""
    partners: defaultdict[int, list[tuple[int, Verdict]]] = defaultdict(list)
    for link in sorted(links, key=lambda link: (-link.verdict.score, link.a, link.b)):
        partners[link.a].append((link.b, link.verdict))
        if link.a != link.b:
            partners[link.b].append((link.a, link.verdict))
    for fragment in fragments:
        candidates = (
            pair_of(fragment, other, verdict)
            for key, verdict in partners.get(fragment.key, ())
            for other in members[key]
            if are_comparable(fragment, other)
        )
        yield fragment, list(islice(candidates, limit))


def distinct_pairs(links: Iterable[Link], members: Members, top_n: int) -> list[Pair]:
    """Every fragment's best `top_n` matches, each unordered pair once."""
    fragments = (fragment for copies in members.values() for fragment in copies)
    pairs = {}
    for fragment, matches in matches_of(fragments, links, members, top_n):
        for pair in matches:
            first, second = fragment.place, pair.b.place
            if first < second:
                pairs[first, second] = pair
            else:
                pairs[second, first] = pair.reversed()
    return list(pairs.values())


def grouped(pairs: Iterable[Pair], limit: int) -> list[tuple[Fragment, list[Pair]]]:
    """Each first side with its best `limit` pairs."""
    found: defaultdict[Place, list[Pair]] = defaultdict(list)
    for pair in sorted(pairs, key=lambda pair: (-pair.score, pair.b.place)):
        found[pair.a.place].append(pair)
    return [(some[0].a, some[:limit]) for some in found.values()]
