"""Two pairs of blocks seldom cut one place at quite the same statements. This settles on one cut."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from clonelens.core.fragments import Fragment, Place
from clonelens.core.results import Confidence, Pair

# Two blocks are one place if they share this much of all that either holds.
_SAME_PLACE = 0.6
# Two blocks that fill this much of their functions say nothing that the functions' own pair does not.
WHOLE_FUNCTION = 0.85


def at_shared_places(pairs: Sequence[Pair]) -> list[Pair]:
    """Best first, each place with the bounds that its best pair gave it, and each two places once."""
    known: defaultdict[str, list[Fragment]] = defaultdict(list)
    chosen: dict[Place, Fragment] = {}

    def settled(block: Fragment) -> Fragment:
        if block.place not in chosen:
            same = (one for one in known[block.path] if one.start < block.end and block.start < one.end)
            found = next((one for one in same if is_same_place(one, block)), None)
            chosen[block.place] = found or block
            known[block.path] += [] if found else [block]
        return chosen[block.place]

    found: dict[frozenset[Place], Pair] = {}
    for pair in sorted(pairs, key=_rank):
        a, b = settled(pair.a), settled(pair.b)
        if not a.overlaps(b):
            found.setdefault(frozenset((a.place, b.place)), replace(pair, a=a, b=b))
    return list(found.values())


def _rank(pair: Pair) -> tuple[bool, float, Place, Place]:
    return (
        pair.confidence is not Confidence.LIKELY,
        -pair.score * min(pair.a.size, pair.b.size),
        pair.a.place,
        pair.b.place,
    )


def is_same_place(a: Fragment, b: Fragment) -> bool:
    shared = min(a.last, b.last) - max(a.first, b.first)
    return shared >= _SAME_PLACE * (max(a.last, b.last) - min(a.first, b.first))
