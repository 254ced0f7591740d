"""The links, pairs and families of the whole workspace."""

from collections.abc import Collection

from clonelens.core.results import Confidence, Family, Link, Pair
from clonelens.engine.blocks import Blocks
from clonelens.engine.catalog import Catalog
from clonelens.engine.judge import Judge
from clonelens.engine.last_scan import LastScan
from clonelens.engine.neighbourhood import Neighbourhood
from clonelens.search.families import (
    families_of_pairs,
    likely_families,
    outermost,
    possible_families,
    ranked_families,
)
from clonelens.search.pairs import distinct_pairs, nested_keys


class Survey:
    def __init__(self, catalog: Catalog, judge: Judge, neighbourhood: Neighbourhood, blocks: Blocks) -> None:
        self._catalog = catalog
        self._judge = judge
        self._neighbourhood = neighbourhood
        self._blocks = blocks
        self._settings = judge.context.settings
        self._latest: tuple[tuple[int, bool], list[Family]] | None = None

    def catch_up(self, scoring: Collection[int]) -> None:
        """Only scores are remembered, so nothing else that `links` does is worth doing ahead."""
        self._neighbourhood.catch_up()
        if scoring:
            self._judge.matcher.links(scoring, likely_only=True)

    def links(self, touching: Collection[int] | None, likely_only: bool) -> list[Link]:
        self._neighbourhood.catch_up()
        bodies = self._catalog.members
        links = [
            Link(key, key, self._judge.same(copies))
            for key in (bodies if touching is None else touching)
            if len(copies := bodies[key]) > 1 and not all(copy.is_test for copy in copies)
        ]
        unlike = self._judge.matcher.links(touching, likely_only)
        nested = nested_keys(
            copy for key in {end for one in unlike for end in (one.a, one.b)} for copy in bodies[key]
        )
        links += self._blocks.idioms.links([link for link in unlike if (link.a, link.b) not in nested])
        return (
            [link for link in links if link.verdict.confidence is Confidence.LIKELY] if likely_only else links
        )

    def pairs(self) -> list[Pair]:
        _, links, blocks, _ = self._everything(likely_only=False)
        pairs = distinct_pairs(links, self._catalog.members, self._settings.top_n) + blocks
        return sorted(pairs, key=lambda pair: (-pair.score, pair.a.place, pair.b.place))[
            : self._settings.top_k
        ]

    def families(self, likely_only: bool) -> list[Family]:
        """An editor asks again and again, for its tree and for each plan."""
        question = self._catalog.revision, likely_only
        if not self._latest or self._latest[0] != question:
            self._latest = question, self._families(likely_only)
        return list(self._latest[1])

    def _families(self, likely_only: bool) -> list[Family]:
        if self._settings.top_k is not None:
            return [
                one
                for one in families_of_pairs(self.pairs())
                if not likely_only or one.confidence is Confidence.LIKELY
            ]
        # Only a whole scan of files on disk is kept, and no result that depends on downloaded models.
        is_kept = not (likely_only or self._catalog.buffers or self._settings.effective_profile == "deep")
        last = LastScan(self._catalog, self._judge.context) if is_kept else None
        if last and (families := last.recall()) is not None:
            return families
        likely, links, _, blocks = self._everything(likely_only)
        possible = [] if likely_only else possible_families(links, self._catalog.members)
        families = ranked_families(outermost([*likely, *possible, *blocks]))
        if last:
            last.remember(families)
        return families

    def _everything(self, likely_only: bool) -> tuple[list[Family], list[Link], list[Pair], list[Family]]:
        """The likely families of functions, their links, and the pairs and families of blocks.

        Where two functions share a block and little else, only the block is reported.
        """
        links = self.links(None, likely_only)
        likely = likely_families(links, self._catalog.members)
        blocks = [
            one for one in self._blocks.all(likely) if one.confidence is Confidence.LIKELY or not likely_only
        ]
        families = families_of_pairs(blocks)
        shared = self._blocks.sharers(families)
        links = [
            one
            for one in links
            if one.verdict.confidence is Confidence.LIKELY
            or shared.get(one.a, set()).isdisjoint(shared.get(one.b, ()))
        ]
        return likely, links, blocks, families
