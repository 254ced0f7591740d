"""The `fast` and `default` profiles: cheap stages first, and a score that depends on its pair alone."""

from collections.abc import Callable, Collection, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from clonelens.core.cache import digest
from clonelens.core.fragments import Fragment
from clonelens.core.results import Link, Verdict
from clonelens.core.versions import code_version
from clonelens.encoders.cached import builtin_encoder
from clonelens.search import scores
from clonelens.search.matcher import Context
from clonelens.search.memo import Memo
from clonelens.search.products import Keys, Vectors, paired_cosines, positions_of
from clonelens.search.space import Space


class Cascade:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.builtin = builtin_encoder(context.cache)
        self.encoders: tuple[str, ...] = (self.builtin.name,)
        count, floor = context.candidate_count, context.candidate_floor
        self.spaces: Sequence[Space] = [Space(self._embed, count, floor, context.settings.cross_language)]
        code = f"{code_version('search.scores')} {self.builtin.section}"
        self._memo = Memo(
            context.cache, digest(code, msgspec.json.encode(context.calibration)), context.workspace
        )
        self._lists_key = self.builtin.section ^ context.workspace

    def links(self, touching: Collection[int] | None, likely_only: bool = False) -> list[Link]:
        context = self._context
        self.spaces[0].recall(context.cache, self._lists_key)
        a, b = self.spaces[0].edges(touching, context.observer)
        found, types = self._scores(a, b, lambda key: context.members[key][0])
        kept = found >= max(context.min_score, context.calibration.likely * likely_only)
        return [
            Link(
                first,
                second,
                self._verdict(context.members[first][0], context.members[second][0], score, code),
            )
            for first, second, score, code in zip(
                *(one[kept].tolist() for one in (a, b, found, types)), strict=True
            )
        ]

    def judge(self, pairs: Sequence[tuple[Fragment, Fragment]]) -> list[Verdict]:
        bodies = {fragment.key: fragment for pair in pairs for fragment in pair}
        keys = np.array([(a.key, b.key) for a, b in pairs], np.int64).reshape(-1, 2)
        found, types = self._scores(keys.min(axis=1), keys.max(axis=1), bodies.__getitem__)
        return [
            self._verdict(a, b, score, code)
            for (a, b), score, code in zip(pairs, found.tolist(), types.tolist(), strict=True)
        ]

    def save(self) -> None:
        self._memo.save(self._context.members)
        self.spaces[0].save(self._context.cache, self._lists_key)

    def _embed(self, fragments: Sequence[Fragment]) -> Vectors:
        return self.builtin.vectors({one.key: one for one in fragments}, self._context.observer)

    def _scores(
        self, a: Keys, b: Keys, body: Callable[[int], Fragment]
    ) -> tuple[scores.Scores, NDArray[np.uint8]]:
        self._memo.prune(self._context.members)
        known, found, types = self._memo.get(a, b)
        missing = np.flatnonzero(~known)
        if len(missing):
            calibration = self._context.calibration
            missing = missing[np.argsort(a[missing], kind="stable")]
            a, b = a[missing], b[missing]
            keys, first, second = positions_of(a, b)
            bodies = list(map(body, keys))
            cosines = paired_cosines(self._embed(bodies), first, second)
            odds, types[missing] = scores.odds_of(bodies, first, second, cosines, calibration)
            found[missing] = scores.scores_of(odds, cosines, calibration.functions, calibration)
            self._memo.put(a, b, found[missing], types[missing])
        return found, types

    def _verdict(self, a: Fragment, b: Fragment, score: float, type_code: int) -> Verdict:
        return scores.verdict(score, type_code, a, b, self._context.calibration)
