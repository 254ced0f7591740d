"""Puts the pairs that share only their project's idioms one level down. Their scores stay."""

from collections.abc import Sequence
from itertools import compress

from msgspec.structs import astuple, replace

from clonelens.core.results import Confidence, Link, Pair
from clonelens.engine.catalog import Catalog
from clonelens.search.idioms import are_idioms, share_one_block
from clonelens.search.matcher import Context

# From this score on a pair is a copy, however common its parts are.
_PLAIN_COPY = 0.9


class Idioms:
    """A likely one becomes possible. A possible one goes, unless a minimum score asks for it."""

    def __init__(self, catalog: Catalog, context: Context) -> None:
        self._catalog = catalog
        self._settings = context.settings
        self._smallest_block = context.calibration.block_min_tokens

    def links(self, links: Sequence[Link]) -> list[Link]:
        bodies = self._catalog.members
        found = self._levels(
            [Pair(bodies[one.a][0], bodies[one.b][0], *astuple(one.verdict)) for one in links], False
        )
        return [
            link
            if level is link.verdict.confidence
            else replace(link, verdict=replace(link.verdict, confidence=level))
            for link, level in zip(links, found, strict=True)
            if level
        ]

    def pairs(self, pairs: Sequence[Pair], keeps_all: bool = False) -> list[Pair]:
        return [
            pair if level is pair.confidence else replace(pair, confidence=level)
            for pair, level in zip(pairs, self._levels(pairs, keeps_all), strict=True)
            if level
        ]

    def _levels(self, pairs: Sequence[Pair], keeps_all: bool) -> list[Confidence | None]:
        levels: list[Confidence | None] = [pair.confidence for pair in pairs]
        keeps_all |= self._settings.min_score is not None
        doubtful = [
            number
            for number, pair in enumerate(pairs)
            if pair.score < _PLAIN_COPY and (pair.confidence is Confidence.LIKELY or not keeps_all)
        ]
        if doubtful and self._settings.effective_profile != "deep":
            files = [entry.seeded.rows for entry in self._catalog.entries.values() if entry.seeded]
            sides = [(pairs[number].a, pairs[number].b) for number in doubtful]
            for number in compress(doubtful, are_idioms(sides, files)):
                if not share_one_block(pairs[number].a, pairs[number].b, self._smallest_block):
                    levels[number] = Confidence.POSSIBLE if levels[number] is Confidence.LIKELY else None
        return levels
