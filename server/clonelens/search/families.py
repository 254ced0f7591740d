"""Groups linked bodies into families, without letting a chain of links grow into one giant family."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from xxhash import xxh3_64_hexdigest

from clonelens.core.datatypes import Body, CloneType, Confidence, Family, Function, Link, Pair, Verdict
from clonelens.core.streams import Streams
from clonelens.search.alignment import shape_strings
from clonelens.search.pairs import Members, pair_of
from clonelens.search.scores import TYPES

# Two groups merge only if their founders are at least this alike once names are blinded.
_FOUNDER_LIKENESS = 0.7


def families_of(links: Sequence[Link], members: Members) -> list[Family]:
    """Likely families first, each level by removable lines. No function is in two families of one level.

    A function whose only links lead into a likely family forms a possible one with its closest twin there.
    """
    links = sorted(links, key=lambda link: (-link.verdict.score, link.a, link.b))
    likely = [link for link in links if link.verdict.confidence is Confidence.LIKELY]
    settled = {key for link in likely for key in (link.a, link.b)}
    possible = [link for link in links if link.a not in settled and link.b not in settled]
    placed = settled | {key for link in possible for key in (link.a, link.b)}
    for link in links:
        if link.a not in placed or link.b not in placed:
            possible.append(link)
            placed |= {link.a, link.b}
    anchored = {key: members[key][:1] if key in settled else members[key] for key in placed}
    families = [_family(tree, members) for tree in _trees(likely, members)]
    families += [_family(tree, anchored) for tree in _trees(possible, members)]
    return ranked_families(_outermost(families))


def families_of_pairs(pairs: Sequence[Pair]) -> list[Family]:
    """The families that hold exactly the functions of some pairs."""
    functions = {function.place: function for pair in pairs for function in (pair.a, pair.b)}
    members: defaultdict[int, list[Function]] = defaultdict(list)
    for place in sorted(functions):
        members[functions[place].body.key].append(functions[place])
    links = set()
    for pair in pairs:
        a, b = sorted((pair.a.body.key, pair.b.body.key))
        links.add(Link(a, b, Verdict(pair.score, CloneType.T2 if a == b else pair.type, pair.confidence)))
    return families_of(list(links), members)


def ranked_families(families: Iterable[Family]) -> list[Family]:
    return sorted(
        families,
        key=lambda family: (
            family.confidence is not Confidence.LIKELY,
            -family.removable_lines,
            -family.score,
            family.members[0].place,
        ),
    )


def farthest_type(pairs: Iterable[Pair]) -> CloneType:
    return max({pair.type for pair in pairs}, key=TYPES.index)


def mean_score(pairs: Sequence[Pair]) -> float:
    """Rounded down to six places, so that only a family of equal bodies scores 1."""
    return round(sum(pair.score for pair in pairs) / len(pairs) - 4.9e-7, 6)


class _Group:
    def __init__(self, body: Body) -> None:
        self.founder = body.key
        self.keys = {body.key}
        self.nested = set(body.nested)
        self.links: list[Link] = []

    def overlaps(self, other: "_Group") -> bool:
        return not (self.keys.isdisjoint(other.nested) and other.keys.isdisjoint(self.nested))


def _trees(links: Sequence[Link], members: Members) -> Iterator[list[Link]]:
    """Kruskal's algorithm over links that come best first, with a veto on joining unlike groups."""
    from rapidfuzz.distance import Indel

    bodies = {key: members[key][0].body for link in links for key in (link.a, link.b)}
    groups = {key: _Group(body) for key, body in bodies.items()}
    shapes = dict(zip(bodies, shape_strings(Streams(list(bodies.values()))), strict=True))

    @cache
    def are_alike(a: int, b: int) -> bool:
        return Indel.normalized_similarity(shapes[a], shapes[b], score_cutoff=_FOUNDER_LIKENESS) > 0

    def join(link: Link) -> None:
        small, large = sorted((groups[link.a], groups[link.b]), key=lambda group: len(group.keys))
        if small.overlaps(large):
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
    functions = sorted((function for key in keys for function in members[key]), key=lambda one: one.place)
    lines = [function.lines for function in functions]
    return Family(
        id=xxh3_64_hexdigest(f"{confidence}{keys}".encode())[:12],
        type=farthest_type(pairs),
        score=mean_score(pairs),
        confidence=confidence,
        removable_lines=sum(lines) - max(lines),
        members=tuple(functions),
        pairs=tuple(pairs),
    )


def _copy_pairs(copies: Sequence[Function], same: Verdict) -> Iterator[Pair]:
    """Joins each copy of one body to an identical one where there is one, and else to the first."""
    firsts = {copies[0].exact: copies[0]}
    for copy in copies[1:]:
        yield pair_of(firsts.get(copy.exact, copies[0]), copy, same)
        firsts.setdefault(copy.exact, copy)


def _outermost(families: Sequence[Family]) -> Iterator[Family]:
    """Drops the families that only repeat, for its inner functions, what another family says."""
    holders: defaultdict[tuple[str, int], list[tuple[Family, Function]]] = defaultdict(list)
    for family in families:
        for member in family.members:
            for key in member.body.nested:
                holders[member.path, key].append((family, member))
    return (family for family in families if not _is_implied(family, holders))


def _is_implied(family: Family, holders: Mapping[tuple[str, int], Sequence[tuple[Family, Function]]]) -> bool:
    outer_places: defaultdict[str, set[object]] = defaultdict(set)
    for member in family.members:
        for outer_family, outer in holders.get((member.path, member.body.key), ()):
            is_as_sure = outer_family.confidence in (Confidence.LIKELY, family.confidence)
            if is_as_sure and outer.contains(member):
                outer_places[outer_family.id].add(outer.place)
    return any(len(places) == len(family.members) for places in outer_places.values())
