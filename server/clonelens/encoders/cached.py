"""Vectors through the cache: each distinct input is embedded once, ever."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np

from clonelens.core.cache import Cache, digest
from clonelens.core.datatypes import Body
from clonelens.core.progress import Observer
from clonelens.encoders.builtin import BuiltinEncoder
from clonelens.engine.parsing.parser import syntax_fingerprint
from clonelens.search.neighbours import Vectors

Input = TypeVar("Input")


class CachedEncoder(Generic[Input]):
    """`embedded` counts the inputs that really reached the encoder."""

    def __init__(
        self,
        name: str,
        fingerprint: str,
        embed: Callable[[Sequence[Input]], Vectors],
        cache: Cache,
        batch_size: int,
    ) -> None:
        self.name = name
        self.space = digest("vectors", fingerprint)
        self.embedded = 0
        self._embed = embed
        self._cache = cache
        self._batch_size = batch_size

    def vectors(self, inputs: Mapping[int, Input], observer: Observer) -> Vectors:
        """One row for each of the inputs, which must not be empty, in their order."""
        found = self._cache.get(self.space, inputs)
        missing = [key for key in inputs if key not in found]
        for start in range(0, len(missing), self._batch_size):
            observer.progress(f"Embedding ({self.name})", start, len(missing))
            keys = missing[start : start + self._batch_size]
            rows = self._embed([inputs[key] for key in keys]).astype("<f2")
            fresh = {key: row.tobytes() for key, row in zip(keys, rows, strict=True)}
            self._cache.put(self.space, fresh)
            self.embedded += len(keys)
            found |= fresh
        stored = np.frombuffer(b"".join(found[key] for key in inputs), "<f2")
        return stored.reshape(len(inputs), -1).astype(np.float32)


def builtin_encoder(cache: Cache) -> CachedEncoder[Body]:
    encoder = BuiltinEncoder()
    return CachedEncoder(
        encoder.name, f"{encoder.fingerprint}{syntax_fingerprint()}", encoder.embed, cache, 1024
    )
