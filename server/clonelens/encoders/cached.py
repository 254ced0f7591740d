"""Vectors through the cache: each distinct input is embedded once, ever."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from clonelens.core.cache import Cache, digest
from clonelens.core.fragments import Fragment
from clonelens.core.progress import Observer
from clonelens.core.versions import code_version
from clonelens.encoders.builtin import BuiltinEncoder

if TYPE_CHECKING:
    from clonelens.encoders.transformer import TransformerEncoder

Vectors = NDArray[np.float32]
Input = TypeVar("Input")


class CachedEncoder(Generic[Input]):
    def __init__(
        self,
        name: str,
        version: str,
        embed: Callable[[Sequence[Input]], Vectors],
        cache: Cache,
        batch_size: int,
    ) -> None:
        self.name = name
        self.section = digest("vectors", version)
        self._embed = embed
        self._cache = cache
        self._batch_size = batch_size

    def vectors(self, inputs: Mapping[int, Input], observer: Observer) -> Vectors:
        """One row for each of the inputs, which must not be empty, in their order."""
        found = self._cache.get(self.section, inputs)
        missing = [key for key in inputs if key not in found]
        for start in range(0, len(missing), self._batch_size):
            observer.progress(f"Embedding ({self.name})", start, len(missing))
            keys = missing[start : start + self._batch_size]
            rows = self._embed([inputs[key] for key in keys]).astype("<f2")
            fresh = {key: row.tobytes() for key, row in zip(keys, rows, strict=True)}
            self._cache.put(self.section, fresh)
            found |= fresh
        stored = np.frombuffer(b"".join(found[key] for key in inputs), "<f2")
        return stored.reshape(len(inputs), -1).astype(np.float32)


class TextEncoder(CachedEncoder[tuple[str, str]]):
    """A transformer. Its inputs are a text and its language."""

    def __init__(self, encoder: "TransformerEncoder", cache: Cache) -> None:
        def embed(inputs: Sequence[tuple[str, str]]) -> Vectors:
            return encoder.embed([text for text, _ in inputs], [language for _, language in inputs])

        super().__init__(encoder.name, encoder.version, embed, cache, encoder.batch_size)

    def read(self, inputs: Sequence[tuple[str, str]], observer: Observer) -> Vectors:
        """A row for each input, which may repeat."""
        keys = [digest(*one) for one in inputs]
        distinct = dict(zip(keys, inputs, strict=True))
        rows = {key: row for row, key in enumerate(distinct)}
        return self.vectors(distinct, observer)[[rows[key] for key in keys]]


def builtin_encoder(cache: Cache) -> CachedEncoder[Fragment]:
    """Its inputs go by their bodies' keys."""
    encoder = BuiltinEncoder()
    version = f"{encoder.version}{code_version('syntax.lexing', 'encoders.features')}"
    return CachedEncoder(encoder.name, version, encoder.embed, cache, 1024)
