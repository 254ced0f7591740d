"""Where a transformer pays: in putting weak matches in order, such as code that does the same job."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from clonelens.core.errors import ModelUnavailableError
from clonelens.core.fragments import Fragment
from clonelens.core.progress import Observer
from clonelens.core.results import Verdict
from clonelens.core.settings import Settings
from clonelens.encoders.cached import TextEncoder
from clonelens.encoders.prose import prose_of
from clonelens.search.matcher import Context
from clonelens.search.neighbours import cosines

if TYPE_CHECKING:
    from clonelens.encoders.transformer import TransformerEncoder


class Ranker:
    """Moves only scores below `possible`, and keeps them there, so it never changes what a scan reports."""

    def __init__(self, context: Context) -> None:
        self.notices: tuple[str, ...] = ()
        self._context = context
        self._encoder: TextEncoder | None = None

    def refined(self, pairs: Sequence[tuple[Fragment, Fragment]], verdicts: list[Verdict]) -> list[Verdict]:
        ceiling = self._context.calibration.possible
        weak = [index for index, verdict in enumerate(verdicts) if verdict.score < ceiling]
        if not weak or not (encoder := self._loaded()):
            return verdicts
        texts = [(prose_of(fragment), fragment.group) for index in weak for fragment in pairs[index]]
        vectors = encoder.read(texts, self._context.observer)
        opinions = 0.999 * ceiling * (1 + cosines(vectors[::2], vectors[1::2]).astype(np.float64)) / 2
        refined = list(verdicts)
        for index, opinion in zip(weak, opinions.tolist(), strict=True):
            refined[index] = replace(verdicts[index], score=round((verdicts[index].score + opinion) / 2, 6))
        return refined

    def download(self, observer: Observer) -> None:
        if self._context.settings.effective_profile == "default":
            self._load(replace(self._context.settings, may_download=True), observer)

    def _loaded(self) -> TextEncoder | None:
        """Where this may not download, it looks again each time, since something else may have."""
        context, settings = self._context, self._context.settings
        if self._encoder is None and settings.effective_profile == "default" and not self.notices:
            try:
                self._encoder = TextEncoder(self._load(settings, context.observer), context.cache)
            except ModelUnavailableError as error:
                if settings.may_download:
                    if settings.names_models:
                        raise
                    self.notices = (f"Ranking with the built-in encoder only: {error}",)
                    context.observer.notice(self.notices[0])
        return self._encoder

    def _load(self, settings: Settings, observer: Observer) -> "TransformerEncoder":
        from clonelens.encoders.loading import load_encoder

        return load_encoder(self._context.calibration.transformer, settings, observer)
