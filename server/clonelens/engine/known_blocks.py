"""Remembers the blocks that each two files share, so that a scan searches only where something changed."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec
import numpy as np
from numpy.typing import NDArray

from clonelens.core.cache import digest
from clonelens.core.fragments import Fragment
from clonelens.core.hashing import is_among
from clonelens.core.results import CloneType, Confidence, Pair
from clonelens.engine.catalog import Catalog
from clonelens.engine.last_scan import bare, put_back, results_section
from clonelens.search.blocks.anchors import Anchors
from clonelens.search.blocks.cutting import Seeded
from clonelens.search.matcher import Context

_Marks = NDArray[np.uint64]
_MIX = np.uint64(0x9E3779B97F4A7C15)


class _Stored(msgspec.Struct, array_like=True):
    """A mark stands for two files and their anchors. `searched` has all, and `marks` that of each pair."""

    searched: bytes = b""
    marks: bytes = b""
    pairs: list[tuple[Fragment, Fragment, float, CloneType, Confidence]] = []


class RememberedBlocks:
    def __init__(self, catalog: Catalog, context: Context) -> None:
        self._catalog = catalog
        self._context = context

    def pairs(
        self,
        files: Sequence[Seeded],
        anchors: Anchors,
        search: Callable[[Sequence[Seeded], Anchors], list[Pair]],
    ) -> list[Pair]:
        """What `search` would give for all of the workspace's files, in any order."""
        cache, workspace = self._context.cache, self._context.workspace
        section = results_section("blocks", self._context.settings)
        content = cache.get(section, [workspace]).get(workspace)
        old = msgspec.msgpack.decode(content, type=_Stored) if content else _Stored()
        both, numbers = np.unique(anchors.files_a * len(files) + anchors.files_b, return_inverse=True)
        searched = self._marks(files, anchors, numbers, len(both))
        is_new = ~is_among(searched, np.frombuffer(old.searched, np.uint64))
        old_marks = np.frombuffer(old.marks, np.uint64)
        still = is_among(old_marks, searched).nonzero()[0]
        kept = [Pair(*old.pairs[at]) for at in still.tolist()]
        found: list[Pair] = []
        if is_new.any():
            found = search(files, anchors.only(is_new[numbers]))
            at = {file.path: number for number, file in enumerate(files)}
            new_marks = searched[
                both.searchsorted([at[one.a.path] * len(files) + at[one.b.path] for one in found])
            ]
            pairs = [(bare(one.a), bare(one.b), one.score, one.type, one.confidence) for one in kept + found]
            stored = _Stored(searched.tobytes(), old_marks[still].tobytes() + new_marks.tobytes(), pairs)
            with suppress(UnicodeEncodeError):  # A file's name is no text.
                cache.put(section, {workspace: msgspec.msgpack.encode(stored)})
        put_back(self._catalog, (block for pair in kept for block in (pair.a, pair.b)))
        return kept + found

    def _marks(
        self, files: Sequence[Seeded], anchors: Anchors, numbers: NDArray[np.intp], count: int
    ) -> _Marks:
        states = np.array([digest(self._catalog.state_of(file.path)) for file in files], np.uint64)
        parts = (
            states[anchors.files_a],
            anchors.a["position"],
            states[anchors.files_b],
            anchors.b["position"],
        )
        mixed = np.zeros(len(numbers), np.uint64)
        for part in parts:
            mixed = (mixed ^ mixed >> np.uint64(29) ^ part) * _MIX
        marks = np.zeros(count, np.uint64)
        np.add.at(marks, numbers, mixed ^ mixed >> np.uint64(32))
        return marks
