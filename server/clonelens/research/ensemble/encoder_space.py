"""A space in which a named encoder has read every function, and the ranked list that it gives."""

import sys
from collections.abc import Callable, Collection, Sequence
from textwrap import dedent

import numpy as np
from numpy.typing import NDArray

from clonelens.core.fragments import Fragment
from clonelens.encoders.cached import TextEncoder
from clonelens.encoders.loading import load_encoder
from clonelens.encoders.manifest import BUILTIN, Thresholds, find_manifest
from clonelens.search.matcher import Context
from clonelens.search.pairs import Members, nested_keys
from clonelens.search.products import Keys, Vectors, paired_cosines, positions_of
from clonelens.search.space import Space

Embed = Callable[[Sequence[Fragment]], Vectors]


class EncoderSpace(Space):
    """`thresholds` is set if they were measured for the encoder as it is configured.

    A body stands for all its copies, and a transformer reads the source of the first of them.
    """

    # The ranked lists are always exact, since reading the functions costs far more.
    cells_from = sys.maxsize

    def __init__(self, name: str, context: Context, builtin: Embed, count: int, floor: float) -> None:
        self.name = name
        self.thresholds: Thresholds | None
        self._context = context
        self._vectors: dict[int, NDArray[np.float16]] = {}
        self._edges: tuple[Keys, Keys, Vectors] | None = None
        settings = context.settings
        if name == BUILTIN:
            self.thresholds = find_manifest(name, settings.model_dir).thresholds.get("mean")
        else:
            encoder = load_encoder(name, settings, context.observer)
            is_as_measured = encoder.length == encoder.manifest.code_length
            self.thresholds = encoder.manifest.thresholds.get(encoder.pooling) if is_as_measured else None
            self.transformer = TextEncoder(encoder, context.cache)
        super().__init__(builtin if name == BUILTIN else self._read, count, floor, settings.cross_language)

    def update(self, changed: Collection[int], members: Members) -> None:
        if not changed:
            return
        self._edges = None
        present = [key for key in changed if key in members]
        rows = self.embed([members[key][0] for key in present]).astype(np.float16) if present else ()
        fresh = dict(zip(present, rows, strict=True))
        # A new comment or signature leaves the body's key as it was, and moves its vector.
        outdated = [
            key
            for key in changed
            if key in self._vectors and not (key in fresh and np.array_equal(fresh[key], self._vectors[key]))
        ]
        super().update(outdated, {})
        for key in outdated:
            del self._vectors[key]
        self._vectors |= fresh
        super().update(changed, members)

    def listed(self) -> tuple[Keys, Keys, Vectors]:
        """Each body's nearest others as pairs, lower key first, with their cosines."""
        if self._edges is None:
            a, b = self.edges(None, self._context.observer)
            nested = nested_keys(copy for copies in self._context.members.values() for copy in copies)
            kept = np.array([pair not in nested for pair in zip(a.tolist(), b.tolist(), strict=True)], bool)
            self._edges = a[kept], b[kept], self.cosines(a[kept], b[kept])
        return self._edges

    def cosines(self, a: Keys, b: Keys) -> Vectors:
        """Of bodies in the workspace."""
        keys, first, second = positions_of(a, b)
        vectors = np.array([self._vectors[key] for key in keys], np.float32)
        return paired_cosines(vectors, first, second)

    def _read(self, fragments: Sequence[Fragment]) -> Vectors:
        inputs = [(dedent(fragment.source), fragment.language) for fragment in fragments]
        return self.transformer.read(inputs, self._context.observer)
