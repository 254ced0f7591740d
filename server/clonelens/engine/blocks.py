"""The pairs of blocks that are worth reporting beside the pairs of functions."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from operator import attrgetter

import numpy as np
from msgspec.structs import replace

from clonelens.core.fragments import Fragment, FragmentKind, ParsedFile
from clonelens.core.results import Confidence, Family, Pair, Verdict
from clonelens.core.settings import Settings
from clonelens.engine.catalog import Catalog
from clonelens.engine.idioms import Idioms
from clonelens.engine.judge import Judge, Matches
from clonelens.engine.known_blocks import RememberedBlocks
from clonelens.search.blocks.anchors import Anchors
from clonelens.search.blocks.classes import retold_classes
from clonelens.search.blocks.cutting import Seeded, seeded_part
from clonelens.search.blocks.finding import Search, block_pairs
from clonelens.search.blocks.places import WHOLE_FUNCTION, at_shared_places
from clonelens.search.pairs import grouped, pair_of
from clonelens.syntax.exemptions import PARTLY_EXEMPTED

_NEIGHBOURS_OF_A_QUERY = 3


class Blocks:
    def __init__(self, catalog: Catalog, judge: Judge) -> None:
        self._catalog = catalog
        self._judge = judge
        self.idioms = Idioms(catalog, judge.context)
        self._known = RememberedBlocks(catalog, judge.context)

    def files(self, instead: Mapping[str, ParsedFile] = {}) -> list[Seeded]:
        """The workspace's in path order, or what stands for some of them `instead`."""
        files = {path: entry.seeded for path, entry in self._catalog.entries.items()}
        files |= {path: self._catalog.entry(path, 0, parsed).seeded for path, parsed in instead.items()}
        return [seeded for path in sorted(files) if (seeded := files[path])]

    def all(self, functions: Sequence[Family]) -> list[Pair]:
        """Of the whole workspace, given its likely families of functions."""
        numbers = {one.place: number for number, family in enumerate(functions, 1) for one in family.members}
        if not self._judge.context.settings.blocks or not (files := self.files()):
            return []
        search = Search(files, families=numbers)
        found = self.idioms.pairs(self._known.pairs(files, search.anchors(), self._judged))
        return at_shared_places(found + self._classes(search))

    def touching(self, paths: Collection[str], instead: Mapping[str, ParsedFile]) -> list[Pair]:
        """Those with a side in some files. A pair with both there comes both ways round."""
        files = self.files(instead)
        asked = np.array([file.path in paths for file in files], np.bool_)
        pairs = self.pairs(Search(files, asked, _NEIGHBOURS_OF_A_QUERY)) if asked.any() else []
        return [side for pair in pairs for side in (pair, pair.reversed()) if side.a.path in paths]

    def across(self, ours: Sequence[Seeded], theirs: Sequence[Seeded]) -> list[Pair]:
        """From the blocks of some files to those of a reference."""
        return self.pairs(_across(ours, theirs), self._judge.context.min_reference_score)

    def with_matches(
        self,
        fragment: Fragment,
        functions: Sequence[Pair],
        theirs: Sequence[Seeded],
        is_itself: Callable[[Fragment], bool] = lambda _: False,
        levelled: Callable[[Sequence[Pair]], list[Pair]] = list,
    ) -> list[Pair]:
        """The best of a search's matches, and of the blocks that resemble a part of what it asked about.

        A block takes the place of a function that is a weaker match around it. Where copies of the whole
        function fill the list, a likeness in one part of it is no news. `levelled` may lower any pair
        but one of classes.
        """
        context, functions = self._judge.context, levelled(functions)
        is_full = sum(one.score >= context.calibration.faint for one in functions) >= context.candidate_count
        if is_full and fragment.name and fragment.kind is FragmentKind.FUNCTION:
            return list(functions)
        least = min(context.calibration.block_min_tokens, int(WHOLE_FUNCTION * fragment.size))
        found = self.pairs(_across([seeded_part(fragment)], theirs), context.min_find_score, least)
        found = levelled(found) + self._classes_in(fragment, theirs)
        is_whole = fragment.kind is FragmentKind.FUNCTION
        copies = [one for one in functions if is_whole and one.confidence is Confidence.LIKELY]
        blocks = [
            replace(pair, a=replace(pair.a, name=fragment.name))
            for pair in found
            if not is_itself(pair.b)
            and not any(pair.b.overlaps(other) for other in (fragment, *(one.b for one in copies)))
            and not any(one.b.overlaps(pair.b) and one.score >= pair.score for one in functions)
        ]
        kept = [one for one in functions if not any(one.b.overlaps(block.b) for block in blocks)]
        return sorted(kept + blocks, key=lambda one: (-one.score, one.b.place))[: context.settings.top_n]

    def pairs(self, search: Search, min_score: float | None = None, least: int | None = None) -> list[Pair]:
        """Without `least` tokens, the settings and the calibration say how small a block may be."""
        if not self._judge.context.settings.blocks or not search.files:
            return []
        found = self._judged(search.files, search.anchors(), min_score, least)
        return at_shared_places(
            (found if search.across else self.idioms.pairs(found)) + self._classes(search)
        )

    def _classes_in(self, fragment: Fragment, theirs: Sequence[Seeded]) -> list[Pair]:
        entry = self._catalog.entries.get(fragment.path)
        own = entry.seeded if entry and self._judge.context.settings.blocks else None
        if not own or own.file is not fragment.file:
            return []
        inside = tuple(one for one in own.classes if fragment.first <= one[1] and one[2] <= fragment.last)
        return self._classes(_across([replace(own, classes=inside)], theirs)) if inside else []

    def _classes(self, search: Search) -> list[Pair]:
        """They are plain copies, and so at least likely."""
        context, sides = self._judge.context, retold_classes(search)
        likely = context.calibration.likely
        pairs = [
            pair_of(a, b, Verdict(max(found.score, likely), found.type, Confidence.LIKELY))
            for (a, b), found in zip(sides, self._judge.verdicts(sides), strict=True)
        ]
        kept = [
            one
            for one in pairs
            if one.score >= context.min_score and _is_large_enough(one, self._catalog.settings_for)
        ]
        return (
            self._unexplained(kept, {id(file.file): file.functions for file in search.files}) if kept else []
        )

    def _judged(
        self,
        files: Sequence[Seeded],
        anchors: Anchors,
        min_score: float | None = None,
        least: int | None = None,
    ) -> list[Pair]:
        """What is found between two files depends only on them and on their anchors."""
        context = self._judge.context
        floor = context.min_score if min_score is None else min_score
        smallest = least or context.calibration.block_min_tokens
        functions = {id(file.file): file.functions for file in files}
        settings = cache(self._catalog.settings_for)
        pairs = [
            pair
            for pair in block_pairs(files, anchors, self._judge.verdicts, smallest, context.observer)
            if pair.score >= floor
            and (pair.a.group == pair.b.group or context.settings.cross_language)
            and (least or _is_large_enough(pair, settings))
            and not all(_is_a_definition(one, functions[id(one.file)]) for one in (pair.a, pair.b))
        ]
        return self._unexplained(pairs, functions)

    def sharers(self, families: Sequence[Family]) -> Mapping[int, set[str]]:
        """The likely families of blocks in each of the workspace's functions, by its key."""
        entries, found = self._catalog.entries, defaultdict[int, set[str]](set)
        for family in (one for one in families if one.confidence is Confidence.LIKELY):
            for block in family.members:
                for function in _overlapping(entries[block.path].compared, block, block.size):
                    found[function.key].add(family.id)
        return found

    def _unexplained(self, pairs: Sequence[Pair], functions: Mapping[int, Sequence[Fragment]]) -> list[Pair]:
        """Without those that lie in two functions that are copies, or are little more than such functions."""
        least = self._judge.context.calibration.likely_min_tokens
        questions: list[tuple[int, Fragment, Fragment]] = []
        kept = dict(enumerate(pairs))
        nearby: dict[int, list[Fragment]] = {}
        for index, pair in enumerate(pairs):
            for block in (pair.a, pair.b):
                if id(block) not in nearby:
                    nearby[id(block)] = _overlapping(functions[id(block.file)], block, least)
            around, inside = (
                [
                    [one for one in nearby[id(block)] if _holds(one, block) == is_outer]
                    for block in (pair.a, pair.b)
                ]
                for is_outer in (True, False)
            )
            if all(
                side and block.size >= WHOLE_FUNCTION * side[-1].size
                for side, block in zip(around, (pair.a, pair.b), strict=True)
            ):
                del kept[index]
            else:
                candidates = (*product(*around), *product(*(side[:8] for side in inside)))
                questions += [(index, a, b) for a, b in candidates if not a.overlaps(b)]
        copied: dict[int, list[Fragment]] = {}
        verdicts = self._judge.verdicts([(a, b) for _, a, b in questions])
        for (index, a, _), verdict in zip(questions, verdicts, strict=True):
            if verdict.confidence is Confidence.LIKELY:
                copied.setdefault(index, []).append(a)
        return [
            pair
            for index, pair in kept.items()
            if index not in copied or _tokens_left(pair.a, copied[index]) >= min(least, pair.a.size / 4)
        ]


def with_blocks(functions: Matches, blocks: Sequence[Pair], limit: int) -> Matches:
    """Both in source order. Where two functions share a likely block and little else, only that stays."""
    likely: defaultdict[str, list[Pair]] = defaultdict(list)
    for pair in (pair for pair in blocks if pair.confidence is Confidence.LIKELY):
        likely[pair.a.path].append(pair)

    def says_more(pair: Pair) -> bool:
        return pair.confidence is Confidence.LIKELY or not any(
            one.a.overlaps(pair.a) and one.b.overlaps(pair.b) for one in likely[pair.a.path]
        )

    kept = ((function, list(filter(says_more, pairs))) for function, pairs in functions)
    found = [(function, pairs) for function, pairs in kept if pairs] + grouped(blocks, limit)
    return sorted(found, key=lambda match: match[0].place)


def with_borrowed_blocks(functions: Matches, blocks: Sequence[Pair], limit: int, likely: float) -> Matches:
    """Across a reference. Namesakes that share a likely block were taken whole, so they stand for it."""
    shared = {id(block): block for block in blocks}

    def with_its_blocks(pair: Pair) -> Pair:
        if pair.confidence is Confidence.LIKELY or pair.score < likely:
            return pair
        inside = [one for one in blocks if pair.a.contains(one.a) and pair.b.contains(one.b)]
        if not any(one.confidence is Confidence.LIKELY for one in inside):
            return pair
        for block in inside:
            shared.pop(id(block), None)
        return replace(pair, confidence=Confidence.LIKELY)

    whole = [(function, list(map(with_its_blocks, pairs))) for function, pairs in functions]
    return with_blocks(whole, list(shared.values()), limit)


def _across(ours: Sequence[Seeded], theirs: Sequence[Seeded]) -> Search:
    asked = np.arange(len(ours) + len(theirs)) < len(ours)
    return Search([*ours, *theirs], asked, _NEIGHBOURS_OF_A_QUERY, across=True)


def _is_large_enough(pair: Pair, settings_for: Callable[[str], Settings]) -> bool:
    local = (settings_for(one.path) for one in (pair.a, pair.b) if one.library is None)
    size, lines = min(pair.a.size, pair.b.size), min(pair.a.body_lines, pair.b.body_lines)
    return all(size >= settings.min_tokens and lines >= settings.min_lines for settings in local)


def _is_a_definition(block: Fragment, functions: Sequence[Fragment]) -> bool:
    """One function with its signature, which is judged as a function or not at all."""
    at = bisect_left(functions, block.first, key=attrgetter("first"))
    if at == len(functions) or (function := functions[at]).is_unnamed or function.last > block.last:
        return False
    return function.last - function.first >= WHOLE_FUNCTION * (block.last - block.first)


def _overlapping(functions: Sequence[Fragment], block: Fragment, least: int) -> list[Fragment]:
    first, last = block.first, block.last
    return [
        one
        for one in functions
        if one.first < last and first < one.last and one.size >= least and one.trivial != PARTLY_EXEMPTED
    ]


def _holds(function: Fragment, block: Fragment) -> bool:
    return function.body_first <= block.first and block.last <= function.last


def _tokens_left(block: Fragment, functions: Iterable[Fragment]) -> int:
    """Of a block, outside some functions that come in source order."""
    left, reached = block.size, 0
    for function in functions:
        if function.first >= reached:
            left, reached = left - (function.last - function.first), function.last
    return left
