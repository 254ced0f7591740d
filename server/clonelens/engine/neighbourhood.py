"""The workspace as a corpus: which of its fragments lie near any other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from clonelens.core.fragments import Fragment
from clonelens.engine.catalog import Catalog
from clonelens.engine.judge import Copies, Criteria, Judge

if TYPE_CHECKING:
    from clonelens.engine.shelves import Shelves
    from clonelens.search.words.bm25 import Shelf

_WORTH_A_BATCH = 100


class Neighbourhood:
    def __init__(self, catalog: Catalog, judge: Judge) -> None:
        self._catalog = catalog
        self._judge = judge

    def shelves(self) -> Sequence["Shelf"]:
        return self._shelves.current()

    @cached_property
    def _shelves(self) -> "Shelves":
        from clonelens.engine.shelves import Shelves

        return Shelves(self._catalog, self._judge.context.cache)

    def catch_up(self) -> None:
        """Embeds and indexes what changed."""
        for space in self._judge.matcher.spaces:
            space.update(self._catalog.changed, self._catalog.members)
        self._catalog.changed.clear()

    def get_ahead(self) -> None:
        """While files are being parsed: embeds what has come so far, if that is quick."""
        is_quick = self._judge.context.settings.effective_profile != "deep"
        if is_quick and len(self._catalog.changed) >= _WORTH_A_BATCH:
            self.catch_up()

    def nearest(self, fragment: Fragment, count: int) -> list[Copies]:
        """Of the compared bodies, closest first."""
        self.catch_up()
        ranked = zip(*(space.nearest(fragment, count) for space in self._judge.matcher.spaces), strict=True)
        return [self._catalog.members[key] for key in dict.fromkeys(key for rank in ranked for key in rank)]

    def near(self, asked: Sequence[Fragment], criteria: Criteria) -> Iterator[list[tuple[Fragment, Copies]]]:
        """What the quiet rules leave out is proposed too."""
        for fragment in asked:
            bodies = self.nearest(fragment, criteria.count) + self._left_out_near(fragment, criteria.count)
            yield [(fragment, copies) for copies in bodies]

    def _left_out_near(self, fragment: Fragment, count: int) -> list[Copies]:
        """Functions of a like size that are in no index, and so are embedded only now."""
        space, size = self._judge.matcher.spaces[0], fragment.size
        bodies: defaultdict[int, list[Fragment]] = defaultdict(list)
        for entry in self._catalog.entries.values():
            for other in entry.left_out:
                is_wanted = other.accepted is not None or size < 2 * entry.settings.min_tokens
                if (
                    is_wanted
                    and size <= 2 * other.size <= 4 * size
                    and space.group(other) == space.group(fragment)
                ):
                    bodies[other.key].append(other)
        keys = sorted(bodies)
        if len(keys) > count:
            cosines = space.embed([bodies[key][0] for key in keys]) @ space.embed([fragment])[0]
            keys = [key for _, key in sorted(zip((-cosines).tolist(), keys, strict=True))[:count]]
        return [bodies[key] for key in keys]
