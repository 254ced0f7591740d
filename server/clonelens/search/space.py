"""One encoder's view of a workspace: a neighbour index for each group of comparable languages."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

import numpy as np

from clonelens.core.cache import Cache, digest
from clonelens.core.fragments import Fragment
from clonelens.core.progress import Observer
from clonelens.core.versions import code_version
from clonelens.search.neighbours import CELLS_FROM, NeighbourIndex
from clonelens.search.pairs import Members
from clonelens.search.products import Keys, Vectors


class Space:
    """Bodies that occur only in tests are not compared with each other."""

    cells_from = CELLS_FROM

    def __init__(
        self, embed: Callable[[Sequence[Fragment]], Vectors], count: int, floor: float, cross_language: bool
    ) -> None:
        self.embed = embed
        self.is_hasty = False
        self._count = count
        self._floor = floor
        self._cross_language = cross_language
        self._indexes: dict[str, NeighbourIndex] = {}

    def update(self, changed: Collection[int], members: Members) -> None:
        """Catches up with the bodies whose members changed. Safe to repeat after an interruption."""
        passive = {key: all(one.is_test for one in members[key]) for key in changed if key in members}
        for index in self._indexes.values():
            index.remove(
                [key for key in changed if key in index and index.is_passive(key) != passive.get(key)]
            )
        arriving: defaultdict[str, list[Fragment]] = defaultdict(list)
        for key in passive:
            group = self.group(members[key][0])
            if key not in self._indexes.get(group, ()):
                arriving[group].append(members[key][0])
        for group, fragments in arriving.items():
            vectors = self.embed(fragments)
            if group not in self._indexes:
                self._indexes[group] = NeighbourIndex(
                    vectors.shape[1], self._count, self._floor, self.cells_from
                )
            keys = [fragment.key for fragment in fragments]
            self._indexes[group].add(keys, vectors, [passive[key] for key in keys])

    def edges(self, touching: Collection[int] | None, observer: Observer) -> tuple[Keys, Keys]:
        """The candidate pairs of bodies: all, or those of some."""
        found = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
        for index in self._indexes.values():
            keys = None if touching is None else [key for key in touching if key in index]
            if keys != []:
                found.append(index.edges(keys, observer, self.is_hasty))
        return np.concatenate([first for first, _ in found]), np.concatenate([second for _, second in found])

    def recall(self, cache: Cache, workspace: int) -> None:
        """Where much searching is due, starts from the lists that `save` kept."""
        for group, index in self._indexes.items():
            if index.is_mostly_stale and not self.is_hasty:
                for snapshot in cache.get(workspace, [self._key(group)]).values():
                    index.adopt(snapshot)

    def save(self, cache: Cache, workspace: int) -> None:
        """`workspace` must stand for the encoder as well as for the roots."""
        searched = {group: index for group, index in self._indexes.items() if index.has_news}
        cache.put(workspace, {self._key(group): index.snapshot() for group, index in searched.items()})

    def nearest(self, fragment: Fragment, count: int) -> list[int]:
        index = self._indexes.get(self.group(fragment))
        return index.nearest(self.embed([fragment])[0], count) if index else []

    def group(self, fragment: Fragment) -> str:
        return "" if self._cross_language else fragment.group

    def _key(self, group: str) -> int:
        return digest("neighbours", group, f"{self._count} {self._floor} {code_version('search.neighbours')}")
