"""The `fast` and `default` profiles: cheap stages first, and a score that depends on its pair alone."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from types import ModuleType

import msgspec
import numpy as np
from numpy.typing import NDArray

from clonelens.core import streams
from clonelens.core.cache import digest
from clonelens.core.datatypes import Body, Function, Link, Verdict
from clonelens.core.errors import ModelUnavailableError
from clonelens.encoders import prose
from clonelens.encoders.cached import CachedEncoder, builtin_encoder
from clonelens.engine.parsing.parser import syntax_fingerprint
from clonelens.search import alignment, scores, signals
from clonelens.search.alignment import Indices
from clonelens.search.matcher import Context
from clonelens.search.memo import Memo
from clonelens.search.neighbours import Keys, Vectors, paired_cosines, positions_of
from clonelens.search.space import Space

_UNDECIDED = -1.0


class Cascade:
    def __init__(self, context: Context) -> None:
        self._context = context
        settings, calibration = context.settings, context.calibration
        self.builtin = builtin_encoder(context.cache)
        self.notices: tuple[str, ...] = ()
        self.transformer = self._load_transformer() if settings.effective_profile == "default" else None
        stages = [stage for stage in (self.builtin, self.transformer) if stage]
        self.encoders = tuple(stage.name for stage in stages)
        count, floor = context.candidate_count, context.candidate_floor
        self.spaces: Sequence[Space] = [Space(self._embed, count, floor, settings.cross_language)]
        code = str(_code_fingerprint(scores, signals, alignment, streams))
        scoring = digest(code, msgspec.json.encode(calibration), *(str(stage.space) for stage in stages))
        self._memo = Memo(context.cache, scoring, context.workspace)
        self._lists_key = self.builtin.space ^ context.workspace

    def links(self, touching: Collection[int] | None, likely_only: bool = False) -> list[Link]:
        self.spaces[0].recall(self._context.cache, self._lists_key)
        a, b = self.spaces[0].edges(touching, self._context.observer)
        bodies = _Bodies(self._context)
        found, types = self._scores(a, b, bodies, likely_only)
        kept = found >= max(self._context.min_score, self._context.calibration.likely * likely_only)
        a, b = a[kept], b[kept]
        verdicts = self._verdicts(a, b, found[kept], types[kept], bodies)
        return [Link(*link) for link in zip(a.tolist(), b.tolist(), verdicts, strict=True)]

    def judge(self, pairs: Sequence[tuple[Function, Function]]) -> list[Verdict]:
        bodies = {function.body.key: function.body for pair in pairs for function in pair}
        keys = np.array([(a.body.key, b.body.key) for a, b in pairs], np.int64).reshape(-1, 2)
        a, b = keys.min(axis=1), keys.max(axis=1)
        return self._verdicts(a, b, *self._scores(a, b, bodies), bodies)

    def save(self) -> None:
        self._memo.save(self._context.members)
        self.spaces[0].save(self._context.cache, self._lists_key)

    def _embed(self, functions: Sequence[Function]) -> Vectors:
        return self.builtin.vectors({one.body.key: one.body for one in functions}, self._context.observer)

    def _scores(
        self, a: Keys, b: Keys, bodies: Mapping[int, Body], likely_only: bool = False
    ) -> tuple[scores.Scores, NDArray[np.uint8]]:
        """The transformer cannot make a pair likely, so with `likely_only` its pairs stay _UNDECIDED."""
        self._memo.prune(self._context.members)
        known, found, types = self._memo.get(a, b)
        missing = np.flatnonzero(~known if likely_only else ~known | (found == _UNDECIDED))
        if not len(missing):
            return found, types
        calibration = self._context.calibration
        missing = missing[np.argsort(a[missing], kind="stable")]
        a, b = a[missing], b[missing]
        distinct, first, second = _distinct(a, b, bodies)
        similarities = self._cosines(self.builtin, distinct, first, second)
        odds, types[missing] = scores.first_odds(
            list(distinct.values()), first, second, similarities, calibration
        )
        is_open = scores.is_undecided(odds, calibration) & bool(self.transformer)
        if self.transformer and not likely_only and is_open.any():
            second_opinion = self._cosines(self.transformer, *_distinct(a[is_open], b[is_open], bodies))
            odds[is_open] = scores.revised_odds(odds[is_open], second_opinion, calibration)
        found[missing] = np.where(
            is_open & likely_only, _UNDECIDED, scores.scores_of(odds, similarities, calibration)
        )
        self._memo.put(a, b, found[missing], types[missing])
        return found, types

    def _cosines(
        self, encoder: CachedEncoder[Body], bodies: Mapping[int, Body], first: Indices, second: Indices
    ) -> Vectors:
        return paired_cosines(encoder.vectors(bodies, self._context.observer), first, second)

    def _verdicts(
        self, a: Keys, b: Keys, found: scores.Scores, types: NDArray[np.uint8], bodies: Mapping[int, Body]
    ) -> list[Verdict]:
        calibration = self._context.calibration
        return [
            scores.verdict(score, code, min(bodies[first].size, bodies[second].size), calibration)
            for first, second, score, code in zip(
                a.tolist(), b.tolist(), found.tolist(), types.tolist(), strict=True
            )
        ]

    def _load_transformer(self) -> CachedEncoder[Body] | None:
        from clonelens.encoders.loading import load_encoder

        context = self._context
        try:
            encoder = load_encoder(context.calibration.transformer, context.settings, context.observer)
        except ModelUnavailableError as error:
            if context.require_models or context.settings.names_models:
                raise
            self.notices = (f"Running with the built-in encoder only: {error}",)
            context.observer.notice(self.notices[0])
            return None

        def embed(bodies: Sequence[Body]) -> Vectors:
            return encoder.embed([prose.prose_of(body) for body in bodies], [body.family for body in bodies])

        fingerprint = f"{encoder.fingerprint}{syntax_fingerprint()}{_code_fingerprint(prose)}"
        return CachedEncoder(encoder.name, fingerprint, embed, context.cache, batch_size=32)


class _Bodies(dict[int, Body]):
    """The workspace's bodies by key, fetched as they are asked for."""

    def __init__(self, context: Context) -> None:
        self._members = context.members

    def __missing__(self, key: int) -> Body:
        body = self[key] = self._members[key][0].body
        return body


def _distinct(a: Keys, b: Keys, bodies: Mapping[int, Body]) -> tuple[dict[int, Body], Indices, Indices]:
    """The bodies that some pairs involve, and each pair as two positions among them."""
    keys, first, second = positions_of(a, b)
    return {key: bodies[key] for key in keys}, first, second


def _code_fingerprint(*modules: ModuleType) -> int:
    return digest(*(Path(str(module.__file__)).read_bytes() for module in modules))
