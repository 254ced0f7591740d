"""Finds the functions that a change made copies of others."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from msgspec import Struct
from rapidfuzz.distance import Indel
from rapidfuzz.process import extract

from clonelens.core.datatypes import Function, Pair, Verdict
from clonelens.gate.history import History, Known, Place
from clonelens.history.lineage import likeness, shared_phrases
from clonelens.search.pairs import are_comparable, pair_of

MOST_TWINS = 10
# An edit only nudges a pair if it is this small, and if at most this much of what the two share is new.
_SMALL_EDIT = 0.4
_NEWLY_SHARED = 0.3
_NEWLY_SHARED_PHRASES = 3
_MORE_THAN_A_STUB = 5
_NEAR_MISS = 0.6

_Rank = tuple[float, bool, bool, Place]


class NewCopy(Struct, frozen=True):
    """`twins` has the one to reuse first. `count` includes those that it does not list."""

    function: Function
    twins: tuple[Pair, ...]
    count: int


def new_copies(history: History, is_judged: Callable[[str], bool]) -> list[NewCopy]:
    """Of two twins, the one that changed more is the copy. It passes if it already was one."""
    members = history.engine.catalog.members
    changed = [function for function in compared(history, history.changed) if is_judged(function.path)]
    if not changed:
        return []
    partners: defaultdict[int, list[tuple[int, Verdict]]] = defaultdict(list)
    for link in history.engine.links({function.body.key for function in changed}, likely_only=True):
        for one, other in {(link.a, link.b), (link.b, link.a)}:
            partners[one].append((other, link.verdict))

    @cache
    def has_old_copy(key: int) -> bool:
        return any(history.novelty(one) < 2 for one in members[key])

    def rank(function: Function) -> _Rank:
        is_apart = not any(has_old_copy(key) for key, _ in partners.get(function.body.key, ()))
        return history.novelty(function), is_judged(function.path), is_apart, function.place

    @cache
    def oldest(key: int) -> list[tuple[_Rank, Function]]:
        ranked = sorted(((rank(one), one) for one in members[key]), key=lambda entry: entry[0])
        in_tests = [entry for entry in ranked if entry[1].is_test]
        return [entry for entry in ranked if not entry[1].is_test][:MOST_TWINS] + in_tests[:MOST_TWINS]

    found = []
    vanished = list(history.vanished)
    for function in sorted(changed, key=rank):
        own_rank, links = rank(function), partners.get(function.body.key, [])
        twins = [
            pair_of(function, other, verdict)
            for key, verdict in links
            for other_rank, other in oldest(key)
            if other_rank < own_rank and are_comparable(function, other)
        ]
        twins.sort(key=lambda pair: (history.novelty(pair.b) == 2, pair.b.is_test, -pair.score, pair.b.place))
        others = [pair.b for pair in twins[:MOST_TWINS]]
        if others and not _was_known(history, function, others) and not _replaces(history, others, vanished):
            count = sum(len(members[key]) - (key == function.body.key) for key, _ in links)
            found.append(NewCopy(function, tuple(twins[:MOST_TWINS]), count))
    blamed = {copy.function.place for copy in found}
    return sorted(
        (copy for copy in found if blamed.isdisjoint(one.place for one in enclosing(history, copy.function))),
        key=lambda copy: copy.function.place,
    )


def compared(history: History, functions: Sequence[Function]) -> list[Function]:
    """Those that no quiet rule leaves out."""
    entries = history.engine.catalog.entries
    places = {one.place for path in {one.path for one in functions} for one in entries[path].compared}
    return [function for function in functions if function.place in places]


def enclosing(history: History, function: Function) -> Iterator[Function]:
    return (outer for outer in history.engine.functions(function.path) if outer.contains(function))


def _was_known(history: History, function: Function, twins: Sequence[Function]) -> bool:
    """An inner function that known copies all gained is part of the same fix."""
    return _were_paired(history, function, twins) or any(
        _were_paired(
            history, outer, [one for twin in twins for one in enclosing(history, twin)], nudged=False
        )
        for outer in enclosing(history, function)
    )


def _were_paired(
    history: History, function: Function, twins: Sequence[Function], nudged: bool = True
) -> bool:
    if (ancestor := history.ancestor(function)) is None:
        return False
    older = [(twin, known) for twin in twins if (known := history.ancestor(twin)) and known is not ancestor]
    if nudged and any(_is_nudge(history, function, ancestor, *twin) for twin in older):
        return True
    return any(history.were_copies(ancestor, [known for _, known in older]))


def _is_nudge(history: History, function: Function, ancestor: Known, twin: Function, known: Known) -> bool:
    """Whether the two already shared most of their code, and only fell short of being reported."""
    shared = shared_phrases(history.fingerprint(function), history.fingerprint(twin))
    before = shared_phrases(ancestor.fingerprint, known.fingerprint)
    gained = shared - before
    were_alike = ancestor.fingerprint.shape == known.fingerprint.shape or (
        history.novelty(twin) > 0 and likeness(ancestor.fingerprint, known.fingerprint) >= _NEAR_MISS
    )
    if were_alike and before >= max(gained, _MORE_THAN_A_STUB):  # The same fix went into both.
        return True
    is_small = history.novelty(function) <= _SMALL_EDIT
    return is_small and gained <= max(_NEWLY_SHARED * shared, _NEWLY_SHARED_PHRASES)


def _replaces(history: History, twins: Sequence[Function], vanished: list[Known]) -> bool:
    """Whether a copy of the twins was deleted, so that there are no more than before. Uses that one up."""
    for twin in twins if vanished else ():
        if ancestor := history.ancestor(twin):
            outlines = [one.fingerprint.outline for one in vanished]
            closest = extract(ancestor.fingerprint.outline, outlines, scorer=Indel.normalized_similarity)
            candidates = [vanished[index] for _, _, index in closest]
            for candidate, was_copy in zip(
                candidates, history.were_copies(ancestor, candidates), strict=True
            ):
                if was_copy:
                    vanished.remove(candidate)
                    return True
    return False
