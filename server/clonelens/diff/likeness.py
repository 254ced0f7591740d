"""What people are told about two copies. It comes from the edit script, so it agrees with the marks."""

from clonelens.core.fragments import Fragment
from clonelens.core.results import CloneType, Family, Likeness, Pair, Relation
from clonelens.diff.script import Script, written_script

_LEAST_EDITED = 0.5
_MOST_REMEMBERED = 50_000
_known: dict[tuple[int, int], Likeness] = {}


def likeness_of(a: Fragment, b: Fragment) -> Likeness:
    """Of all that is written: decorators, signature and types too. It is the same both ways round."""
    if a.exact == b.exact:
        return Likeness(Relation.IDENTICAL, 1.0)
    a, b = sorted((a, b), key=lambda one: one.exact)
    if (known := _known.get((a.exact, b.exact))) is None:
        if len(_known) > _MOST_REMEMBERED:
            _known.clear()
        known = _known[a.exact, b.exact] = _likeness_in(written_script(a, b))
    return known


def _likeness_in(script: Script) -> Likeness:
    total = len(script.a.symbols) + len(script.b.symbols)
    alike = 2 * len(script.matches) / total if total else 1.0
    if alike == 1:
        return Likeness(Relation.RENAMED if script.renames else Relation.IDENTICAL, alike)
    return Likeness(Relation.EDITED if alike >= _LEAST_EDITED else Relation.SIMILAR, alike)


def farthest_pair(family: Family) -> Pair:
    """The link that a family is described by. It is identical, or renamed, only if every link is."""
    types = list(CloneType)
    ranked = sorted(family.pairs, key=lambda pair: (-types.index(pair.type), pair.score))
    farthest = ranked[0]
    for pair in ranked:
        found = likeness_of(pair.a, pair.b)
        if found.alike < 1:
            return pair
        if found.relation is Relation.RENAMED:
            farthest = pair
    return farthest


def family_likeness(family: Family) -> Likeness:
    pair = farthest_pair(family)
    return likeness_of(pair.a, pair.b)
