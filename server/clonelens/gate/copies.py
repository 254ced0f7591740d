"""Finds the fragments that a change made copies of others."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from msgspec import Struct
from rapidfuzz.distance import LCSseq

from clonelens.core.fragments import Fragment, FragmentKind, Place, nestings
from clonelens.core.results import Pair, Verdict
from clonelens.core.tokens import Mask
from clonelens.diff.forms import logic_of
from clonelens.diff.script import edit_script
from clonelens.history.details import EXEMPTED, IN_A_TEST, are_lookalikes
from clonelens.history.lineage import Descent
from clonelens.history.outlines import word_tokens_of
from clonelens.history.past import History
from clonelens.history.snapshots import Version
from clonelens.search.blocks.places import is_same_place
from clonelens.search.pairs import are_comparable, grouped, pair_of

MOST_TWINS = 10
# A change only nudges a pair if at most this much of what the two share is new, on one side or on both.
_NEW_IN_ONE = 0.3
_NEW_IN_BOTH = _MOSTLY_NEW = 0.75
_FEWEST_PASTED_PHRASES = 6
# Any two pieces of code share a few phrases, and long ones share more.
_ALIKE_BY_CHANCE, _MOST_DISPLACED = 2, 3

_Rank = tuple[float, bool, bool, bool, int, Place]


class NewCopy(Struct, frozen=True):
    """`twins` has the one to reuse first. `count` includes those that it does not list."""

    fragment: Fragment
    twins: tuple[Pair, ...]
    count: int
    is_twin_new: bool


def new_copies(
    history: History, is_judged: Callable[[str], bool], ages: Mapping[Place, int] | None = None
) -> list[NewCopy]:
    """Of two twins, the one that changed more is the copy. It passes if it already was one.

    Where that leaves a tie, it is the younger by `ages`. Copies inside others are among them.
    """
    engine, novelty = history.engine, _Novelty(history)
    paths = list(filter(is_judged, history.changed))
    changed = [one for path in paths for one in engine.compared(path) if novelty[one]]
    blocks = {
        block.place: pairs
        for block, pairs in grouped(engine.block_pairs(paths, likely_only=True), MOST_TWINS)
        if novelty[block]
    }
    partners: defaultdict[int, list[tuple[int, Verdict]]] = defaultdict(list)
    for link in engine.links({fragment.key for fragment in changed}, likely_only=True) if changed else ():
        for one, other in {(link.a, link.b), (link.b, link.a)}:
            partners[one].append((other, link.verdict))

    @cache
    def has_old_copy(key: int) -> bool:
        return any(novelty[one] < _MOSTLY_NEW for one in engine.bodies[key])

    def rank(fragment: Fragment) -> _Rank:
        is_apart = not any(has_old_copy(key) for key, _ in partners.get(fragment.key, ()))
        share = 1.0 if novelty[fragment] >= _MOSTLY_NEW else novelty[fragment]
        is_added = share > 0 and history.ancestor(fragment) is None
        age = ages.get(fragment.place, 0) if ages else 0
        return share, is_added, is_judged(fragment.path), is_apart, -age, fragment.place

    @cache
    def oldest(key: int) -> list[tuple[_Rank, Fragment]]:
        ranked = sorted(((rank(one), one) for one in engine.bodies[key]), key=lambda entry: entry[0])
        in_tests = [entry for entry in ranked if entry[1].is_test]
        return [entry for entry in ranked if not entry[1].is_test][:MOST_TWINS] + in_tests[:MOST_TWINS]

    found: dict[Place, NewCopy] = {}
    vanished = list(history.lineage.vanished)
    for fragment in sorted([*changed, *(pairs[0].a for pairs in blocks.values())], key=rank):
        own_rank, links = rank(fragment), [] if fragment.place in blocks else partners.get(fragment.key, [])
        twins = [pair for pair in blocks.get(fragment.place, ()) if rank(pair.b) < own_rank] + [
            pair_of(fragment, other, verdict)
            for key, verdict in links
            for other_rank, other in oldest(key)
            if other_rank < own_rank and are_comparable(fragment, other)
        ]
        twins = _possible_sources(history, fragment, twins)
        twins.sort(
            key=lambda pair: (novelty[pair.b] >= _MOSTLY_NEW, pair.b.is_test, -pair.score, pair.b.place)
        )
        others = [pair.b for pair in twins[:MOST_TWINS]]
        if not others or _was_repeated(history, novelty, fragment, others):
            continue
        if not _replaces(history, fragment, others, vanished):
            count = sum(len(engine.bodies[key]) - (key == fragment.key) for key, _ in links)
            count += len(blocks.get(fragment.place, ()))
            is_twin_new = novelty[others[0]] >= _MOSTLY_NEW
            found[fragment.place] = NewCopy(fragment, tuple(twins[:MOST_TWINS]), count, is_twin_new)
    return [found[place] for place in sorted(found)]


def outermost(copies: Sequence[NewCopy]) -> list[NewCopy]:
    inner = {fragment.place for _, fragment in nestings(copy.fragment for copy in copies)}
    return [copy for copy in copies if copy.fragment.place not in inner]


class _Novelty:
    """The share of a fragment's body that is new."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._shares: dict[Place, float] = {}

    def __getitem__(self, fragment: Fragment) -> float:
        if fragment.place not in self._shares:
            body = slice(fragment.body_first - fragment.first, fragment.body_last - fragment.first)
            share = float(self._history.new_tokens(fragment)[body].mean())
            is_other = share < 1 and (
                _is_promoted(self._history, fragment) or _is_lookalike(self._history, fragment)
            )
            self._shares[fragment.place] = 1.0 if is_other else share
        return self._shares[fragment.place]


def _possible_sources(history: History, fragment: Fragment, twins: list[Pair]) -> list[Pair]:
    """One edit to both is no paste, and nor is a move of both out of the tests."""
    if _is_promoted(history, fragment):
        twins = [pair for pair in twins if not pair.b.is_test]
    for is_true_of in (_is_lookalike, _left_the_tests):
        if is_true_of(history, fragment):
            twins = [pair for pair in twins if not is_true_of(history, pair.b)]
    return twins


def _was_repeated(history: History, novelty: _Novelty, fragment: Fragment, twins: Sequence[Fragment]) -> bool:
    """Whether the change only edited code that it had in common with a twin before."""
    if _is_promoted(history, fragment):
        return False
    if not _is_lookalike(history, fragment) and (
        _is_touched_up(history, fragment, [novelty[twin] for twin in twins])
        or any(_is_reworded(history, novelty, fragment, twin) for twin in twins)
    ):
        return True
    return _were_copies(history, fragment, twins) or (
        novelty[fragment] < _MOSTLY_NEW and any(_is_nudge(history, fragment, twin) for twin in twins)
    )


def _is_promoted(history: History, fragment: Fragment) -> bool:
    """Whether most of it was code that has no place to lend."""
    return _lost_its_exemption(history, fragment) or _left_the_tests(history, fragment)


def _lost_its_exemption(history: History, fragment: Fragment) -> bool:
    descent = history.descent(fragment)
    return bool(descent and _is_most(descent, descent.earlier == EXEMPTED))


def _left_the_tests(history: History, fragment: Fragment) -> bool:
    if fragment.is_test or history.engine.settings.include_tests:
        return False
    if not (descent := history.descent(fragment)) or not descent.source:
        return False
    was_test = history.engine.is_test_file(descent.source) | (descent.earlier == IN_A_TEST)
    return _is_most(descent, descent.is_moved & was_test)


def _is_most(descent: Descent, is_counted: Mask) -> bool:
    """Of a fragment's old phrases. Those that are exempted today do not count."""
    return 2 * int((is_counted & (descent.later != EXEMPTED)).sum()) > len(is_counted)


def _is_lookalike(history: History, fragment: Fragment) -> bool:
    """Whether the code that it seems to come from only had its shape."""
    descent = history.descent(fragment)
    return bool(descent and are_lookalikes(descent.earlier, descent.later))


def _may_lend(history: History, old: Version, new: Fragment) -> bool:
    """An exempted copy makes room for no other, and one in a test only for another test."""
    if old.fragment and old.fragment.accepted is not None:
        return False
    was_test = history.engine.is_test_file(old.path) or (old.fragment and old.fragment.is_test)
    return new.is_test or not was_test


def _enclosing(history: History, fragment: Fragment) -> Iterator[Fragment]:
    return (outer for outer in history.engine.functions(fragment.path) if outer.contains(fragment))


def _were_copies(history: History, fragment: Fragment, twins: Sequence[Fragment]) -> bool:
    """What known copies all gained inside them is part of the same fix."""

    def were_paired(one: Fragment, others: Sequence[Fragment]) -> bool:
        ancestor = history.ancestor(one)
        older = [known for other in others if ancestor and (known := history.ancestor(other))]
        return bool(ancestor and any(history.past.were_copies(ancestor, older)))

    if fragment.kind is FragmentKind.BLOCK and _were_blocks(history, fragment, twins):
        return True
    return were_paired(fragment, twins) or any(
        were_paired(outer, [one for twin in twins for one in _enclosing(history, twin)])
        for outer in _enclosing(history, fragment)
    )


def _were_blocks(history: History, block: Fragment, twins: Sequence[Fragment]) -> bool:
    """Whether it and a twin are what two copied blocks have become."""

    def has_become(old: Version, new: Fragment) -> bool:
        later = history.later_block(old)
        return bool(
            later
            and later.path == new.path
            and (is_same_place(later, new) or _is_cut_wider(history, later, new))
        )

    return any(
        has_become(old, block) and any(has_become(other, twin) for other in others for twin in twins)
        for old, others in history.block_twins
    )


def _is_cut_wider(history: History, known: Fragment, block: Fragment) -> bool:
    """Whether a block is mostly a known one, with neighbours on each side that are too few to be a copy."""
    engine, sides = history.engine, ((block.first, known.first), (known.last, block.last))
    if not known.overlaps(block):
        return False
    sizes = [engine.block(block.path, first, last).size for first, last in sides if first < last]
    return 2 * sum(sizes) <= block.size and all(size < engine.smallest_block for size in sizes)


def _is_touched_up(history: History, fragment: Fragment, new_in_twins: Sequence[float]) -> bool:
    """Whether only a few of its phrases are new. One edited word makes a long phrase count as many tokens.

    They may be most of it where all its twins were edited too: that is one edit to code that was repeated.
    """
    is_new = history.lineage.new_phrases(fragment)
    is_one_edit = 0 < min(new_in_twins) < 1 and not is_new[fragment.kind is FragmentKind.FUNCTION :].all()
    return int(is_new.sum()) < _FEWEST_PASTED_PHRASES and (is_one_edit or bool(is_new.mean() < 0.5))


def _is_nudge(history: History, fragment: Fragment, twin: Fragment) -> bool:
    """Whether the two already shared most of their code, and only fell short of being reported."""
    script = edit_script(logic_of(fragment), logic_of(twin))
    ours, theirs = history.new_tokens(fragment), history.new_tokens(twin)
    shared = [
        int(ours[script.a.tokens[i] - fragment.first]) + int(theirs[script.b.tokens[j] - twin.first])
        for i, j in script.matches
        if i >= script.a.head
    ]
    return shared.count(1) / _NEW_IN_ONE + shared.count(2) / _NEW_IN_BOTH <= len(shared)


def _is_reworded(history: History, novelty: _Novelty, fragment: Fragment, twin: Fragment) -> bool:
    """A sweep, such as a renaming of constants or a change of API, can leave no phrase as it was."""
    ours, theirs = history.displaced(fragment, twin), history.displaced(twin, fragment)
    if _were_alike((ours.phrases, theirs.phrases), (history.phrases(fragment), history.phrases(twin))):
        return True
    return all(
        not novelty[one] or _kept_its_words(then.words, word_tokens_of(one))
        for one, then in ((fragment, ours), (twin, theirs))
    )


def _were_alike(then: tuple[str, str], now: tuple[str, str]) -> bool:
    """Whether the phrases that stood in two places had about as much in common as those there now."""
    if any(len(old) > _MOST_DISPLACED * len(new) for old, new in zip(then, now, strict=True)):
        return False
    shared, by_chance = LCSseq.similarity(*then), max(_ALIKE_BY_CHANCE, min(map(len, now)) // 3)
    return shared > by_chance and shared >= (1 - _NEW_IN_ONE) * LCSseq.similarity(*now)


def _kept_its_words(then: Sequence[int], now: Sequence[int]) -> bool:
    """Whether nearly all of them stood in its place before, in the same order."""
    kept = LCSseq.similarity(then, now)
    return len(then) <= _MOST_DISPLACED * len(now) and kept >= (1 - _NEW_IN_ONE) * len(now)


def _replaces(
    history: History, fragment: Fragment, twins: Sequence[Fragment], vanished: list[Version]
) -> bool:
    """Whether a copy of the twins was deleted, so that there are no more than before. Uses that one up."""
    for twin in twins if vanished else ():
        if ancestor := history.ancestor(twin):
            for candidate, was_copy in zip(
                vanished, history.past.were_copies(ancestor, vanished), strict=True
            ):
                if was_copy and _may_lend(history, candidate, fragment):
                    vanished.remove(candidate)
                    return True
    return False
