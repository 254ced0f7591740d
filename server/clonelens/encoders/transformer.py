"""Runs a transformer's ONNX graph over functions."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from clonelens.core.errors import CloneLensError
from clonelens.encoders.device import open_session
from clonelens.encoders.inputs import GAP, Reader, open_reader
from clonelens.encoders.manifest import Manifest, Pooling
from clonelens.encoders.store import PROJECTION_FILE, ModelFiles

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

Vectors = NDArray[np.float32]
Projection = tuple[Vectors, Vectors]

# For each kind of input. Raise one when the same files and settings start to give other vectors.
_PREPROCESSING = {"source": 1, "one-line": 1, "cubert": 1, "spt-code": 2}
_TOKENS_PER_GPU_BATCH = 16384


class TransformerEncoder:
    """Opens its files at the first `embed`, so that a scan whose vectors are cached pays nothing.

    `prepare` runs just before that. `batch_size` is how many texts are worth passing to `embed` at once.
    """

    def __init__(
        self,
        name: str,
        manifest: Manifest,
        files: ModelFiles,
        device: str,
        pooling: Pooling,
        length: int,
        prepare: Callable[[], None] | None = None,
    ) -> None:
        self.name = name
        self.manifest = manifest
        self.files = files
        self.device = device
        self.pooling = pooling
        self.length = length
        self._prepare = prepare
        self.batch_size = 2048 if device == "cuda" else 16 * cores()
        reading = (
            manifest.input,
            manifest.prefix,
            manifest.opening,
            manifest.closing,
            _PREPROCESSING[manifest.input],
        )
        self.version = f"{files.identity} {pooling} {length} {device} {reading}"

    def embed(self, texts: Sequence[str], languages: Sequence[str], in_batches: bool = False) -> Vectors:
        """A unit vector for each text. On CUDA they always go in batches."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        rows = self.read(texts, languages)
        session = self._session
        if in_batches or self.device == "cuda":
            batches = length_sorted_batches(rows, _TOKENS_PER_GPU_BATCH)
            pooled = np.concatenate([self._run(session, [rows[i] for i in batch]) for batch in batches])
            pooled = pooled[np.argsort(np.concatenate(batches))]
        else:
            from concurrent.futures import ThreadPoolExecutor

            # Dynamic int8 takes its scales from the whole batch, so each text goes alone.
            with ThreadPoolExecutor(cores()) as threads:
                pooled = np.concatenate(list(threads.map(lambda row: self._run(session, [row]), rows)))
        if not np.isfinite(pooled).all():
            raise CloneLensError(f"{self.name} overflowed on {self.device}; use another --device")
        return unit_vectors(pooled, self._projection)

    def open_early(self) -> None:
        """Work for another thread. A fault is left for `embed` to repair or to report."""
        with suppress(CloneLensError, OSError):
            _ = self.read, self._session

    @cached_property
    def read(self) -> Reader:
        if self._prepare:
            self._prepare()
        return open_reader(self.manifest, self.files.folder, self.length)

    @cached_property
    def _session(self) -> "InferenceSession":
        return open_session(self.files.graph, self.device)

    @cached_property
    def _projection(self) -> Projection | None:
        if not (path := self.files.folder / PROJECTION_FILE).is_file():
            return None
        with np.load(path) as stored:
            return stored["weight"], stored["bias"]

    def _run(self, session: "InferenceSession", rows: Sequence[Sequence[int]]) -> Vectors:
        ids, mask = padded(rows)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        try:
            states = session.run(None, {one.name: feed[one.name] for one in session.get_inputs()})[0]
        except Exception as error:  # The runtime's errors share no other base.
            raise CloneLensError(f"{self.name} failed on {ids.shape[1]} tokens: {error}") from error
        return pool(states, mask, self.pooling)


def padded(rows: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Ids and attention mask. Gaps, and the padding after a text, are masked, so their id does not matter."""
    lengths = np.array([len(row) for row in rows])
    ids = np.full((len(rows), lengths.max()), GAP, np.int64)
    ids[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(rows)
    return ids.clip(min=0), (ids != GAP).astype(np.int64)


def pool(states: Vectors, mask: NDArray[np.int64], pooling: Pooling) -> Vectors:
    """One row for each text, from the states of its tokens."""
    texts = [text[is_token] for text, is_token in zip(states, mask > 0, strict=True)]
    if pooling == "mean":
        return np.stack([text.mean(axis=0, dtype=np.float32) for text in texts])
    return np.stack([text[0 if pooling == "first" else -1] for text in texts]).astype(np.float32)


def unit_vectors(pooled: Vectors, projection: Projection | None) -> Vectors:
    if projection:
        pooled = np.stack([projection[0] @ row + projection[1] for row in pooled])
    unit: Vectors = pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(min=1e-12)
    return unit


def length_sorted_batches(rows: Sequence[Sequence[int]], tokens: int) -> list[list[int]]:
    """Positions of rows of like length, at most `tokens` to a batch with the padding."""
    batches: list[list[int]] = []
    for position in sorted(range(len(rows)), key=lambda position: -len(rows[position])):
        if not batches or (len(batches[-1]) + 1) * len(rows[batches[-1][0]]) > tokens:
            batches.append([])
        batches[-1].append(position)
    return batches


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
