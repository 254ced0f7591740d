"""Groups linked bodies into families, without letting a chain of links grow into one giant family."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice

from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from clonelens.core.fragments import Fragment, FragmentKind, Place, by_place, nestings
from clonelens.core.results import CloneType, Confidence, Family, Link, Pair, Verdict
from clonelens.core.streams import Streams
from clonelens.search.alignment import shape_strings
from clonelens.search.pairs import Members, pair_of
from clonelens.search.scores import TYPES
from clonelens.search.sharing import shared_lines

# Two groups merge only if their founders are at least this alike once names are blinded.
_FOUNDER_LIKENESS = 0.7
_FILLED = 0.9

_Node = tuple[int, bool, FragmentKind]


def families_of(links: Sequence[Link], members: Members) -> list[Family]:
    """Likely families first, each level by removable lines. No fragment is in two families of one level."""
    return ranked_families(outermost(likely_families(links, members) + possible_families(links, members)))


def likely_families(links: Sequence[Link], members: Members) -> list[Family]:
    likely = _best_first(link for link in links if link.verdict.confidence is Confidence.LIKELY)
    return [_family(tree, members) for tree in _trees(likely, members)]


def possible_families(links: Sequence[Link], members: Members) -> list[Family]:
    """A fragment whose links all lead into a likely family forms one with its closest twin there."""
    settled = {key for one in links if one.verdict.confidence is Confidence.LIKELY for key in (one.a, one.b)}
    links = _best_first(link for link in links if link.a not in settled or link.b not in settled)
    possible = [link for link in links if link.a not in settled and link.b not in settled]
    placed = settled | {key for link in possible for key in (link.a, link.b)}
    for link in links:
        if link.a not in placed or link.b not in placed:
            possible.append(link)
            placed |= {link.a, link.b}
    anchored = {key: members[key][:1] if key in settled else members[key] for key in placed}
    return [_family(tree, anchored) for tree in _trees(possible, members)]


def families_of_pairs(pairs: Sequence[Pair]) -> list[Family]:
    """The families that hold exactly the fragments of some pairs."""
    fragments = {fragment.place: fragment for pair in pairs for fragment in (pair.a, pair.b)}
    nodes = {node: number for number, node in enumerate(sorted(set(map(_node, fragments.values()))))}
    members: defaultdict[int, list[Fragment]] = defaultdict(list)
    for place in sorted(fragments):
        members[nodes[_node(fragments[place])]].append(fragments[place])
    links = set()
    for pair in pairs:
        a, b = sorted((nodes[_node(pair.a)], nodes[_node(pair.b)]))
        links.add(
            Link(
                a,
                b,
                Verdict(
                    pair.score, CloneType.T2 if pair.type is CloneType.T1 else pair.type, pair.confidence
                ),
            )
        )
    return families_of(list(links), members)


def families_across(pairs: Sequence[Pair]) -> list[Family]:
    """From ranked pairs that join the workspace with a library. No link joins one side with itself.

    The workspace's members come first, and only their lines count as removable.
    """
    between: defaultdict[frozenset[_Node], list[Pair]] = defaultdict(list)
    for pair in pairs:
        between[frozenset((_node(pair.a), _node(pair.b)))].append(pair)
    return ranked_families(
        joined for family in families_of_pairs(pairs) if (joined := _across(family, between))
    )


def ranked_families(families: Iterable[Family]) -> list[Family]:
    """Counts the removable lines of those that have none yet, all at once."""
    return sorted(
        _with_removable_lines(list(families)),
        key=lambda family: (
            family.confidence is not Confidence.LIKELY,
            -family.removable_lines,
            -family.score,
            family.members[0].place,
        ),
    )


def _with_removable_lines(families: Sequence[Family]) -> Iterator[Family]:
    shared = iter(shared_lines([pair for one in families if not one.removable_lines for pair in one.pairs]))
    for family in families:
        if family.removable_lines:
            yield family
        elif family.members[-1].library is None:
            yield replace(family, removable_lines=sum(islice(shared, len(family.pairs))))
        else:
            ours: dict[Place, int] = {}
            for pair in family.pairs:
                ours[pair.a.place] = max(next(shared), ours.get(pair.a.place, 0))
            yield replace(family, removable_lines=sum(ours.values()))


def farthest_type(pairs: Iterable[Pair]) -> CloneType:
    return max({pair.type for pair in pairs}, key=TYPES.index)


def mean_score(pairs: Sequence[Pair]) -> float:
    """Rounded down to six places, so that only a family of equal bodies scores 1."""
    return round(sum(pair.score for pair in pairs) / len(pairs) - 4.9e-7, 6)


def _best_first(links: Iterable[Link]) -> list[Link]:
    return sorted(links, key=lambda link: (-link.verdict.score, link.a, link.b))


def _node(fragment: Fragment) -> _Node:
    """A body on one side: the same one in the workspace and in a library are two."""
    return fragment.key, fragment.library is not None, fragment.kind


def _across(family: Family, between: Mapping[frozenset[_Node], list[Pair]]) -> Family | None:
    """The same family, with each further copy of a body tied to the other side, not to the first copy."""
    places = {member.place for member in family.members}
    links = [
        [pair for pair in between.get(frozenset((_node(link.a), _node(link.b))), ()) if _is_in(pair, places)]
        for link in family.pairs
    ]
    tree = [found[0] for found in links if found]
    joined = {fragment.place for pair in tree for fragment in (pair.a, pair.b)}
    for pair in (pair for found in links for pair in found):
        if not _is_in(pair, joined):
            tree.append(pair)
            joined |= {pair.a.place, pair.b.place}
    if not tree:
        return None
    ours, theirs = {pair.a.place: pair.a for pair in tree}, {pair.b.place: pair.b for pair in tree}
    return replace(
        family,
        type=farthest_type(tree),
        score=mean_score(tree),
        removable_lines=0,
        members=tuple(side[place] for side in (ours, theirs) for place in sorted(side)),
        pairs=tuple(tree),
    )


def _is_in(pair: Pair, places: set[Place]) -> bool:
    return pair.a.place in places and pair.b.place in places


class _Group:
    """`nested` are the bodies that stand inside or around its own, and so must not join it."""

    def __init__(self, key: int) -> None:
        self.founder = key
        self.keys = {key}
        self.nested: set[int] = set()
        self.links: list[Link] = []


def _trees(links: Sequence[Link], members: Members) -> Iterator[list[Link]]:
    """Kruskal's algorithm over links that come best first, with a veto on joining unlike groups."""
    from rapidfuzz.distance import Indel

    bodies = {key: members[key][0] for link in links for key in (link.a, link.b)}
    groups = {key: _Group(key) for key in bodies}
    nodes = {id(copy): key for key in bodies for copy in members[key]}
    for outer, inner in nestings(copy for key in bodies for copy in members[key]):
        groups[nodes[id(outer)]].nested.add(nodes[id(inner)])
        groups[nodes[id(inner)]].nested.add(nodes[id(outer)])
    shapes = dict(zip(bodies, shape_strings(Streams(list(bodies.values()))), strict=True))

    @cache
    def are_alike(a: int, b: int) -> bool:
        return Indel.normalized_similarity(shapes[a], shapes[b], score_cutoff=_FOUNDER_LIKENESS) > 0

    def join(link: Link) -> None:
        small, large = sorted((groups[link.a], groups[link.b]), key=lambda group: len(group.keys))
        if not small.keys.isdisjoint(large.nested):
            return
        large.keys |= small.keys
        large.nested |= small.nested
        large.links += [*small.links, link]
        groups.update(dict.fromkeys(small.keys, large))

    vetoed = []
    for link in links:
        a, b = groups[link.a], groups[link.b]
        if link.a == link.b:
            a.links.append(link)
        elif a is not b:
            if (a.founder, b.founder) == (link.a, link.b) or are_alike(a.founder, b.founder):
                join(link)
            else:
                vetoed.append(link)
    for link in vetoed:  # A function left alone joins its closest twin, but brings no others along.
        if not groups[link.a].links or not groups[link.b].links:
            join(link)
    return (group.links for key, group in groups.items() if group.founder == key and group.links)


def _family(tree: Sequence[Link], members: Members) -> Family:
    confidence = tree[0].verdict.confidence
    keys = sorted({key for link in tree for key in (link.a, link.b)})
    same = Verdict(1.0, CloneType.T2, confidence)
    pairs = [pair for key in keys for pair in _copy_pairs(members[key], same)]
    pairs += [
        pair_of(members[link.a][0], members[link.b][0], link.verdict) for link in tree if link.a != link.b
    ]
    fragments = sorted((fragment for key in keys for fragment in members[key]), key=by_place)
    return Family(
        id=xxh3_64_hexdigest(f"{confidence}{sorted({one.key for one in fragments})}".encode())[:12],
        type=farthest_type(pairs),
        score=mean_score(pairs),
        confidence=confidence,
        removable_lines=0,
        members=tuple(fragments),
        pairs=tuple(pairs),
    )


def _copy_pairs(copies: Sequence[Fragment], same: Verdict) -> Iterator[Pair]:
    """Joins each copy of one body to an identical one where there is one, and else to the first."""
    firsts = {copies[0].exact: copies[0]}
    for copy in copies[1:]:
        yield pair_of(firsts.get(copy.exact, copies[0]), copy, same)
        firsts.setdefault(copy.exact, copy)


def outermost(families: Sequence[Family]) -> Iterator[Family]:
    """Drops the families that only repeat, for its inner fragments, what another family says.

    It also drops blocks that are no more than rows of another family's members.
    """
    homes: defaultdict[Place, list[Family]] = defaultdict(list)
    for family in families:
        for member in family.members:
            homes[member.place].append(family)
    holders: defaultdict[Place, list[Place]] = defaultdict(list)
    filled: defaultdict[Place, Counter[str]] = defaultdict(Counter)
    for outer, inner in nestings(member for family in families for member in family.members):
        holders[inner.place].append(outer.place)
        if outer.kind is FragmentKind.BLOCK:
            filled[outer.place].update(
                {one.id: inner.size for one in homes[inner.place] if 2 * inner.size <= outer.size}
            )

    def is_implied(family: Family) -> bool:
        outer_places: defaultdict[str, set[Place]] = defaultdict(set)
        for place in (place for member in family.members for place in holders.get(member.place, ())):
            for outer in homes[place]:
                if outer.confidence in (Confidence.LIKELY, family.confidence):
                    outer_places[outer.id].add(place)
        return any(len(places) == len(family.members) for places in outer_places.values())

    likely = {family.id for family in families if family.confidence is Confidence.LIKELY}

    def is_a_row(family: Family) -> bool:
        return any(
            all(filled[one.place][inner] >= _FILLED * one.size for one in family.members)
            for inner in likely.intersection(filled.get(family.members[0].place, ()))
        )

    return (family for family in families if not is_implied(family) and not is_a_row(family))
