"""The functions of a corpus that hold most of some terms, rare terms counting most."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.cache import digest
from clonelens.core.fragments import Fragment
from clonelens.search.words.index import Scores, WordIndex, index_words
from clonelens.search.words.terms import Wanted

# A test uses the words of what it tests, and is seldom what someone wants to reuse.
_IN_TESTS = 0.5
_IDENTICAL_COPIES = 3
# Below it, being the best of a corpus says little.
_LEAST_FIT = 0.1


class Shelf(Struct, frozen=True):
    """A part of a corpus. `read` gives the functions of some of its paths, and may leave paths out."""

    index: WordIndex
    read: Callable[[Collection[str]], Mapping[str, Sequence[Fragment]]]


class Query:
    """Scores by BM25, as a share of the corpus's highest score, with a bonus for a name that the terms cover.

    `fit` says how much of what is wanted the best function holds, from 0 to about 1. The functions that
    are `asked` about may be in the corpus, and do not count as its best.
    """

    def __init__(self, shelves: Sequence[Shelf], wanted: Wanted, asked: Sequence[Fragment] = ()) -> None:
        self._shelves, self._name_bonus = shelves, wanted.name_bonus
        weights = wanted.guesses | wanted.terms
        is_given = np.array([term in wanted.terms for term in weights], np.bool_)
        self._terms = np.array(list(weights), np.uint32)
        size = sum(len(shelf.index.functions) for shelf in shelves)
        counts = (shelf.index.spans_of(self._terms)[1] for shelf in shelves)
        holders = sum(counts, np.zeros(len(weights))).clip(min=1)
        self._credits = np.array(list(weights.values()), np.float64)
        self._weights = self._credits * np.log1p((size - holders + 1) / (holders + 0.5))
        self._credits = np.where(is_given, 1, (2 * self._credits).clip(max=1))
        self._found = [self._look_up(shelf.index) for shelf in shelves]
        own, most = [one.exact for one in asked], float(self._weights[is_given].sum()) or 1
        others = (
            scores[~np.isin(shelf.index.functions["exact"], own)]
            for shelf, (scores, _) in zip(shelves, self._found, strict=True)
        )
        self._highest = max([_LEAST_FIT * most, *(float(scores.max(initial=0)) for scores in others)])
        self.fit = self._highest / most

    def best(self, count: int, group: str | None = None) -> list[tuple[Fragment, float]]:
        """Best first, in one group of languages or in all. Many identical copies take only a few places."""
        found = []
        for number, shelf in enumerate(self._shelves):
            functions, scores = shelf.index.functions, self._total(*self._found[number])
            rows = np.flatnonzero((scores > 0) & (group is None or functions["group"] == digest(group)))
            for row in rows[np.argsort(-scores[rows], kind="stable")[: 2 * count]].tolist():
                file, position, exact, _, is_test, _ = functions[row].item()
                found.append((-scores[row], shelf.index.paths[file], position, number, exact, is_test))
        copies: Counter[int] = Counter()
        chosen: list[tuple[float, str, int, int, bool]] = []
        paths: defaultdict[int, set[str]] = defaultdict(set)
        for score, path, position, number, exact, is_test in sorted(found):
            copies[exact] += 1
            if copies[exact] <= _IDENTICAL_COPIES and len(chosen) < count:
                chosen.append((float(-score), path, position, number, is_test))
                paths[number].add(path)
        files = {number: self._shelves[number].read(some) for number, some in paths.items()}
        return [
            (replace(function, is_test=is_test), score)
            for score, path, position, number, is_test in chosen
            for function in files[number].get(path, ())[position : position + 1]
        ]

    def scores(self, functions: Sequence[Fragment]) -> Scores:
        """Of any functions, whatever their paths."""
        return self._total(*self._look_up(index_words({"": functions})))

    def _look_up(self, index: WordIndex) -> tuple[Scores, Scores]:
        scores, covered = index.scores(self._terms, self._weights, self._credits)
        worth = np.where(index.functions["is_test"], _IN_TESTS, 1)
        return worth * scores, worth * covered

    def _total(self, scores: Scores, covered: Scores) -> Scores:
        return scores / self._highest + self._name_bonus * covered
