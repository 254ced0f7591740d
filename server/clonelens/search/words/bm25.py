"""The functions of a corpus that hold most of some terms, rare terms counting most."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.cache import digest
from clonelens.core.fragments import Fragment
from clonelens.search.fusion import Scores
from clonelens.search.words.index import WordIndex, index_words
from clonelens.search.words.terms import Terms

# A test uses the words of what it tests, and is seldom what someone wants to reuse.
_IN_TESTS = 0.6
_IDENTICAL_COPIES = 3


class Shelf(Struct, frozen=True):
    """A part of a corpus. `read` gives the functions of some of its paths, and may leave paths out."""

    index: WordIndex
    read: Callable[[Collection[str]], Mapping[str, Sequence[Fragment]]]


class Query:
    """A function that held every term many times would score `most`. `guesses` only add to that."""

    def __init__(self, shelves: Sequence[Shelf], terms: Terms, guesses: Terms | None = None) -> None:
        self._shelves = shelves
        wanted = (guesses or {}) | terms
        self._terms = np.array(list(wanted), np.uint32)
        size = sum(len(shelf.index.functions) for shelf in shelves)
        holders = sum((shelf.index.spans_of(self._terms)[1] for shelf in shelves), np.zeros(len(wanted)))
        rarity = np.log1p((size - holders.clip(min=1) + 1) / (holders.clip(min=1) + 0.5))
        self._weights = np.array(list(wanted.values())) * rarity
        self.most = float(self._weights[[term in terms for term in wanted]].sum())

    def best(self, count: int, group: str | None = None) -> list[tuple[Fragment, float]]:
        """Best first, in one group of languages or in all. Many identical copies take only a few places."""
        found = []
        for number, shelf in enumerate(self._shelves):
            functions, scores = shelf.index.functions, self._scores(shelf.index)
            rows = np.flatnonzero((scores > 0) & (group is None or functions["group"] == digest(group)))
            for row in rows[np.argsort(-scores[rows], kind="stable")[: 2 * count]].tolist():
                file, position, exact, _, is_test = functions[row].item()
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
        return self._scores(index_words({"": functions}))

    def _scores(self, index: WordIndex) -> Scores:
        scores = index.scores(self._terms, self._weights)
        scores[index.functions["is_test"]] *= _IN_TESTS
        return scores
