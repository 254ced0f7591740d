"""The `deep` profile: each encoder embeds every function and ranks the pairs, and the lists are fused.

A fused score only orders pairs: the best of a list with no clones in it still comes first. So whether a
pair is reported, and how confidently, is decided by something calibrated. That is the usual cascade or,
with alignment off, each encoder's measured cosine thresholds.
"""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from math import floor

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from clonelens.core.errors import CloneLensError
from clonelens.core.fragments import Fragment
from clonelens.core.results import Confidence, Link, Verdict
from clonelens.encoders.manifest import BUILTIN
from clonelens.research.ensemble.encoder_space import EncoderSpace
from clonelens.search.alignment import numbered
from clonelens.search.cascade import Cascade
from clonelens.search.fusion import Ranking, Scores, on_scale_of, weights_for
from clonelens.search.matcher import Context
from clonelens.search.products import Keys, Vectors, paired_cosines
from clonelens.search.scores import can_be_likely
from clonelens.search.space import Space

DEEP_ENCODERS = (BUILTIN, "minilm", "codet5p-110m")

_FUSED_SHARE = 0.25
_BELOW_IDENTICAL = 0.9999

FragmentPairs = Sequence[tuple[Fragment, Fragment]]


class Ensemble:
    def __init__(self, context: Context) -> None:
        self._context = context
        settings = context.settings
        self.encoders = settings.encoder or DEEP_ENCODERS
        if len(set(self.encoders)) < len(self.encoders):
            raise CloneLensError("an encoder is named twice; use --weight to make one count for more")
        self._weights = weights_for(len(self.encoders), settings.weight)
        self._cascade = Cascade(replace(context, settings=replace(settings, profile="fast", encoder=())))
        count = context.candidate_count if settings.align else settings.top_n
        lowest = -2.0 if settings.align else settings.min_score or -2.0
        builtin = self._cascade.spaces[0].embed
        self.encoder_spaces = [EncoderSpace(name, context, builtin, count, lowest) for name in self.encoders]
        self.spaces: Sequence[Space] = self.encoder_spaces

    def links(self, touching: Collection[int] | None, likely_only: bool = False) -> list[Link]:
        settings, members = self._context.settings, self._context.members
        a, b, fused = self._fused_lists()
        if touching is not None:
            kept = np.isin(a, list(touching)) | np.isin(b, list(touching))
            a, b, fused = a[kept], b[kept], fused[kept]
        cosines = [] if settings.align else [space.cosines(a, b) for space in self.encoder_spaces]
        if settings.min_score is None and (possible := self._vote(cosines, "possible")) is not None:
            a, b, fused = a[possible], b[possible], fused[possible]
            cosines = [found[possible] for found in cosines]
            lowest = 0.0
        else:
            lowest = self._context.min_score
        keys = list(zip(a.tolist(), b.tolist(), strict=True))
        pairs = [(members[first][0], members[second][0]) for first, second in keys]
        aligned = self._cascade.judge(pairs)
        verdicts = self._verdicts(pairs, aligned, fused, cosines)
        deciding = aligned if settings.min_score is None else verdicts
        return [
            Link(*pair, verdict)
            for pair, verdict, decision in zip(keys, verdicts, deciding, strict=True)
            if decision.score >= lowest
        ]

    def judge(self, pairs: FragmentPairs) -> list[Verdict]:
        """The pairs are the list: every encoder scores each, and they are fused among themselves."""
        if not pairs:
            return []
        fragments, first, second = numbered(pairs)
        cosines = [paired_cosines(space.embed(fragments), first, second) for space in self.spaces]
        fused = self._fuse([Ranking(np.arange(len(pairs)), one.astype(np.float64)) for one in cosines])
        return self._verdicts(pairs, self._cascade.judge(pairs), fused.scores, cosines)

    def save(self) -> None:
        self._cascade.save()

    def _fused_lists(self) -> tuple[Keys, Keys, Scores]:
        settings = self._context.settings
        listed = [space.listed() for space in self.encoder_spaces]
        keys = np.sort(np.fromiter(self._context.members, np.int64))
        rankings = [
            Ranking(np.searchsorted(keys, a) << 32 | np.searchsorted(keys, b), cosines.astype(np.float64))
            for a, b, cosines in listed
        ]
        if settings.top_k and not settings.align:
            rankings = [ranking.best(settings.top_k) for ranking in rankings]
        fused = self._fuse(rankings)
        return keys[fused.ids >> 32], keys[fused.ids & 0xFFFFFFFF], fused.scores

    def _fuse(self, rankings: Sequence[Ranking]) -> Ranking:
        fused = on_scale_of(rankings, self._context.settings.fusion, self._weights.tolist())
        return Ranking(fused.ids, fused.scores.clip(0, 1).round(6))

    def _vote(self, cosines: Sequence[Vectors], level: str) -> NDArray[np.bool_] | None:
        """Where at least half of the weight reaches its threshold. None if no encoder has one."""
        voters = [
            (found >= getattr(space.thresholds, level), weight)
            for found, space, weight in zip(cosines, self.encoder_spaces, self._weights, strict=False)
            if space.thresholds
        ]
        if not voters:
            return None
        votes, weights = zip(*voters, strict=True)
        return np.array(weights) @ np.array(votes) >= sum(weights) / 2  # type: ignore[no-any-return]

    def _verdicts(
        self, pairs: FragmentPairs, aligned: Sequence[Verdict], fused: Scores, cosines: Sequence[Vectors]
    ) -> list[Verdict]:
        if self._context.settings.align:
            return [self._reordered(*both) for both in zip(aligned, fused.tolist(), strict=True)]
        confidences = [verdict.confidence for verdict in aligned]
        if (likely := self._vote(cosines, "likely")) is not None:
            calibration = self._context.calibration
            confidences = [
                Confidence.LIKELY if is_likely and can_be_likely(a, b, calibration) else Confidence.POSSIBLE
                for (a, b), is_likely in zip(pairs, likely, strict=True)
            ]
        return [
            Verdict(min(score, _BELOW_IDENTICAL), verdict.type, confidence)
            for score, verdict, confidence in zip(fused.tolist(), aligned, confidences, strict=True)
        ]

    def _reordered(self, verdict: Verdict, fused: float) -> Verdict:
        """Lets the encoders move a score between two thresholds, and never across one."""
        calibration = self._context.calibration
        bounds = (
            0.0,
            calibration.weak,
            calibration.faint,
            calibration.possible,
            calibration.likely,
            _BELOW_IDENTICAL,
        )
        if verdict.score >= _BELOW_IDENTICAL:
            return verdict
        low, high = bounds[(upper := bisect_right(bounds, verdict.score)) - 1], bounds[upper]
        shift = _FUSED_SHARE * (low + fused * (high - low) - verdict.score)
        return replace(verdict, score=max(floor((verdict.score + shift) * 1e6) / 1e6, low))
