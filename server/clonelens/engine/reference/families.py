"""Families that join a workspace with a reference, and never one side with itself."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from clonelens.core.datatypes import Family, Function, Pair
from clonelens.search.families import families_of_pairs, farthest_type, mean_score, ranked_families


def families_across(pairs: Sequence[Pair]) -> list[Family]:
    """From ranked pairs. The workspace's members come first, and only their lines count as removable."""
    between: defaultdict[frozenset[int], list[Pair]] = defaultdict(list)
    apart = {pair.b.place: _set_apart(pair.b) for pair in pairs}
    for pair in pairs:
        between[frozenset((pair.a.body.key, ~pair.b.body.key))].append(pair)
    grouped = families_of_pairs([replace(pair, b=apart[pair.b.place]) for pair in pairs])
    return ranked_families(joined for family in grouped if (joined := _across(family, between)))


def _set_apart(function: Function) -> Function:
    """With negative keys, so that a body on both sides is two bodies, and links only ever cross."""
    body = function.body
    return replace(function, body=replace(body, key=~body.key, nested=tuple(~key for key in body.nested)))


def _across(family: Family, between: dict[frozenset[int], list[Pair]]) -> Family | None:
    """The same family, with each further copy of a body tied to the other side, not to the first copy."""
    places = {member.place for member in family.members}
    links = [
        [
            pair
            for pair in between.get(frozenset((link.a.body.key, link.b.body.key)), ())
            if _is_in(pair, places)
        ]
        for link in family.pairs
    ]
    tree = [found[0] for found in links if found]
    joined = {function.place for pair in tree for function in (pair.a, pair.b)}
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
        removable_lines=sum(function.lines for function in ours.values()),
        members=tuple(side[place] for side in (ours, theirs) for place in sorted(side)),
        pairs=tuple(tree),
    )


def _is_in(pair: Pair, places: set[tuple[str, int, int, int]]) -> bool:
    return pair.a.place in places and pair.b.place in places
