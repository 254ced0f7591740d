"""Where an ensemble pays: in putting a short list in order by what its functions are for.

Words, the built-in encoder and a transformer each score the list, and the paper's fusion sums their
opinions. They are summed as they are, not normalised, so that the best of a poor list still reads as weak.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from threading import Thread
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError, ModelUnavailableError
from clonelens.core.fragments import Fragment
from clonelens.core.progress import SILENT, Observer
from clonelens.core.results import WITHOUT_MODEL, Hit
from clonelens.core.settings import Settings
from clonelens.core.tokens import Role
from clonelens.core.words import words_of
from clonelens.encoders.cached import CachedEncoder, TextEncoder, builtin_encoder
from clonelens.encoders.prose import Views, views_of
from clonelens.search.fusion import Ranking, Scores, fuse
from clonelens.search.matcher import Context
from clonelens.search.scores import odds_of
from clonelens.search.words.bm25 import Query
from clonelens.search.words.terms import phrases_in, says_its_purpose

if TYPE_CHECKING:
    from clonelens.encoders.transformer import TransformerEncoder

# The transformer reads this many functions, and no others, unless more results are asked for.
_SHORT_LIST = 40
_WEAK_BELOW = 0.5

Opinions = dict[str, Scores]


class _Ensemble(Struct, frozen=True):
    """The weights of the opinions that are always there, and of the transformer's.

    A sum of `middle` scores a half, as `middle_alone` does without the transformer. `spread` more scores
    about three quarters.
    """

    weights: dict[str, float]
    transformer: dict[str, float]
    middle: float
    middle_alone: float
    spread: float

    def scores(self, opinions: Opinions) -> Scores:
        is_whole = opinions.keys() >= self.transformer.keys()
        weights, middle = (
            (self.weights | self.transformer, self.middle) if is_whole else (self.weights, self.middle_alone)
        )
        rankings = [Ranking(np.arange(len(opinions[name])), opinions[name]) for name in weights]
        fused = fuse(rankings, "non-norm_sum", list(weights.values())).scores
        scores: Scores = (1 + np.tanh((fused - middle) / self.spread / 2)) / 2
        return scores


# Fitted on the tuning questions of scripts/benchmark_search.py.
# `fit` is the same for a whole list, so it changes no order: it tells a good list from a poor one.
_BY_WORDS = _Ensemble({"words": 6, "phrases": 0.3, "fit": 8}, {"heading": 6, "content": 3}, 12, 9, 2)
_BY_NAMED_CODE = _Ensemble(
    {"words": 9, "fit": 4, "cosine": 1, "odds": 1, "arity": 1}, {"heading": 5, "content": 5}, 1, -3, 5
)
# Code that does not say what it is for has mostly words like `i` and `result`, so its shape says more.
_BY_BARE_CODE = _Ensemble({"words": 1, "cosine": 14, "odds": 0.7, "arity": 1}, {"content": 8}, 0, -4, 5)


class Ranker:
    """`notices` says why the transformer had no part in the last ranking, where the profile has one."""

    def __init__(self, context: Context) -> None:
        self.notices: tuple[str, ...] = ()
        self._context = context
        self._encoder: TextEncoder | None = None
        self._opening: Thread | None = None

    @property
    def short_list(self) -> int:
        return max(_SHORT_LIST, self._context.settings.top_n)

    def prepare(self) -> None:
        """Opens the model on another thread, if it is on this machine. What fails there is tried again."""
        settings = self._context.settings
        if self._encoder is None and settings.effective_profile != "fast":
            with suppress(CloneLensError):
                self._load(replace(settings, may_download=False), SILENT)
                transformer = self._load(settings, self._context.observer)
                self._encoder = TextEncoder(transformer, self._context.cache)
                self._opening = Thread(target=transformer.open_early, name="model", daemon=True)
                self._opening.start()

    def hits(self, description: str, query: Query) -> list[Hit]:
        found = query.best(self.short_list)
        functions, text = [function for function, _ in found], " ".join(words_of(description))
        meanings = self._meanings(Views(text, text), functions)
        opinions = {"words": np.array([score for _, score in found]), "fit": np.full(len(found), query.fit)}
        opinions["phrases"] = np.array([phrases_in(function, description) for function in functions])
        scores = _BY_WORDS.scores(opinions | meanings).round(6)
        return [
            Hit(function, score, score < _WEAK_BELOW)
            for function, score in zip(functions, scores.tolist(), strict=True)
        ]

    def same_job(
        self, asked: Fragment, others: Sequence[Fragment], query: Query, with_model: bool = True
    ) -> Scores:
        """From 0 to 1, how much each seems to do what one function does. Past the short list it is 0."""
        opinions = {"words": query.scores(others), "fit": np.full(len(others), query.fit)}
        opinions |= self._likeness(asked, others)
        ensemble = _BY_NAMED_CODE if says_its_purpose(asked) else _BY_BARE_CODE
        scores = ensemble.scores(opinions)
        best = np.argsort(-scores, kind="stable")[: self.short_list]
        if with_model and (meanings := self._meanings(views_of(asked), [others[index] for index in best])):
            scores = np.zeros(len(others))
            scores[best] = ensemble.scores({name: one[best] for name, one in opinions.items()} | meanings)
        return scores

    def download(self, observer: Observer) -> None:
        if self._context.settings.effective_profile != "fast":
            self._load(replace(self._context.settings, may_download=True), observer)

    def _likeness(self, asked: Fragment, others: Sequence[Fragment]) -> Opinions:
        """What their code says, whatever its words."""
        calibration, bodies = self._context.calibration, {one.key: one for one in (asked, *others)}
        rows = {key: row for row, key in enumerate(bodies)}
        second = np.array([rows[one.key] for one in others])
        vectors = self._builtin.vectors(bodies, SILENT)
        cosines = vectors[second] @ vectors[0]
        odds, _ = odds_of(list(bodies.values()), np.zeros_like(second), second, cosines, calibration)
        parameters = np.array([_count_parameters(one) for one in others])
        return {
            "cosine": cosines.astype(np.float64),
            "odds": odds,
            "arity": -np.abs(parameters - _count_parameters(asked)).clip(max=2).astype(np.float64),
        }

    def _meanings(self, asked: Views, functions: Sequence[Fragment]) -> Opinions:
        """The transformer's cosine for each view. Empty without one."""
        if not functions or not (encoder := self._loaded()):
            return {}
        if self._opening:
            self._opening.join()
        texts = [(text, "") for views in (asked, *map(views_of, functions)) for text in views]
        try:
            vectors = encoder.read(texts, self._context.observer).reshape(len(functions) + 1, len(asked), -1)
        except ModelUnavailableError as error:  # Its files are opened only now.
            self._do_without(error)
            return {}
        cosines = np.einsum("fvd,vd->vf", vectors[1:], vectors[0]).astype(np.float64)
        return dict(zip(Views._fields, cosines, strict=True))

    @cached_property
    def _builtin(self) -> CachedEncoder[Fragment]:
        return builtin_encoder(self._context.cache)

    def _loaded(self) -> TextEncoder | None:
        """Where this may not download, it looks again each time, since something else may have."""
        context, settings = self._context, self._context.settings
        has_given_up = bool(self.notices) and settings.may_download
        if self._encoder is None and settings.effective_profile != "fast" and not has_given_up:
            try:
                self._encoder = TextEncoder(self._load(settings, context.observer), context.cache)
                self.notices = ()
            except ModelUnavailableError as error:
                self._do_without(error)
        return self._encoder

    def _do_without(self, error: ModelUnavailableError) -> None:
        settings = self._context.settings
        if settings.may_download and settings.names_models:
            raise error
        self._encoder, self.notices = None, (f"{WITHOUT_MODEL}: {error}",)
        if settings.may_download:
            self._context.observer.notice(self.notices[0])

    def _load(self, settings: Settings, observer: Observer) -> "TransformerEncoder":
        from clonelens.encoders.loading import load_encoder

        return load_encoder(self._context.calibration.transformer, settings, observer)


def _count_parameters(function: Fragment) -> int:
    tokens, heading = function.file.tokens, slice(function.first, function.body_first)
    is_bound = tokens.roles[heading] & Role.BINDS > 0
    return int(np.count_nonzero(is_bound & (tokens.spans[heading, 0] != function.name_start)))
