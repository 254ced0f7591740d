"""Exports an encoder, and keeps the result only if its vectors are PyTorch's."""

import ast
import inspect
import logging
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent

import numpy as np
import torch
from filelock import FileLock
from msgspec import Struct

from clonelens.core.errors import CloneLensError
from clonelens.core.progress import Observer
from clonelens.encoders.inputs import open_reader
from clonelens.encoders.manifest import Manifest
from clonelens.encoders.store import EXPORTED_GRAPHS, PROJECTION_FILE, ModelFiles
from clonelens.encoders.transformer import TransformerEncoder, Vectors, padded, pool, unit_vectors
from clonelens.research.export import graphs
from clonelens.research.export.checkpoints import Checkpoint, load_checkpoint, write_tokenizers

MIN_COSINE = 0.99
MIN_CENTRED_COSINE = 0.95

_SAMPLES = 32
_STEPS = 5
# For each device, fastest first.
_CONVERSIONS: dict[str, dict[str, Callable[[Path, graphs.Peaks, Path], object]]] = {
    "cpu": {"int8": graphs.quantise, "float32": graphs.unchanged},
    "cuda": {"fp16": graphs.halve, "float32": graphs.unchanged},
}


class Agreement(Struct, frozen=True):
    """Mean cosines to PyTorch's vectors: as they are, and after subtracting the mean vector.

    Some models put all code within 0.97 of each other, so that only the second shows what was lost.
    """

    cosine: float
    centred: float

    @property
    def is_close(self) -> bool:
        return self.cosine >= MIN_COSINE and self.centred >= MIN_CENTRED_COSINE

    def __str__(self) -> str:
        return f"mean cosine to PyTorch {self.cosine:.4f}, centred {self.centred:.4f}"


class Export(Struct, frozen=True):
    """`graphs` has the precision and the agreement for each device. `max_length` is the model's own limit."""

    graphs: dict[str, tuple[str, Agreement]]
    million_parameters: float
    embedding_size: int
    vocabulary_size: int
    max_length: int


def export_encoder(
    manifest: Manifest, source: Path, base: Path | None, target: Path, observer: Observer
) -> Export:
    """An earlier export stays in `target` until the new one has passed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch, _quietly():
        (draft := Path(scratch) / "draft").mkdir()
        try:
            export = _build(manifest, source, base, draft, Path(scratch) / "float32.onnx", observer)
        except (CloneLensError, OSError, MemoryError):
            raise
        except Exception as error:  # Tracing runs whatever architecture the folder describes.
            cause = str(error).strip().partition("\n")[0][:200]
            raise CloneLensError(f"cannot export {target.name}: {type(error).__name__}: {cause}") from error
        with FileLock(target.with_name(f".{target.name}.lock")):
            target.mkdir(exist_ok=True)
            (target / PROJECTION_FILE).unlink(missing_ok=True)
            # The graphs go last, since they are what marks an export as present.
            for file in sorted(draft.iterdir(), key=lambda file: file.suffix == ".onnx"):
                file.replace(target / file.name)
    return export


def pytorch_vectors(checkpoint: Checkpoint, rows: Sequence[Sequence[int]], manifest: Manifest) -> Vectors:
    ids, mask = padded(rows)
    with torch.inference_mode():
        states = checkpoint.encoder(input_ids=torch.from_numpy(ids), attention_mask=torch.from_numpy(mask))
    return unit_vectors(pool(states[0].numpy(), mask, manifest.pooling), checkpoint.projection)


def agreement(found: Vectors, expected: Vectors) -> Agreement:
    centre = expected.mean(axis=0)
    centred = unit_vectors(found - centre, None) * unit_vectors(expected - centre, None)
    return Agreement(float((found * expected).sum(axis=1).mean()), float(centred.sum(axis=1).mean()))


def sample_functions(*modules: str) -> list[str]:
    """Real code of many lengths that every machine has: functions of the standard library."""
    found = []
    for module in modules:
        lines = inspect.getsource(import_module(module)).split("\n")
        nodes = (node for node in ast.walk(ast.parse("\n".join(lines))) if isinstance(node, ast.FunctionDef))
        found += [dedent("\n".join(lines[node.lineno - 1 : node.end_lineno])) for node in nodes]
    return found[:: max(len(found) // _SAMPLES, 1)][:_SAMPLES]


def _build(
    manifest: Manifest, source: Path, base: Path | None, draft: Path, float32: Path, observer: Observer
) -> Export:
    observer.progress("Exporting", 0, _STEPS)
    checkpoint = load_checkpoint(source, base)
    config = checkpoint.encoder.config
    write_tokenizers(manifest, source, base, config, draft)
    if checkpoint.projection:
        np.savez(draft / PROJECTION_FILE, weight=checkpoint.projection[0], bias=checkpoint.projection[1])
    # RoBERTa counts its positions from after the padding id.
    unused = getattr(getattr(checkpoint.encoder, "embeddings", None), "padding_idx", -1) + 1
    max_length = getattr(config, "max_position_embeddings", manifest.max_length) - unused
    length = min(manifest.code_length, max_length)
    read = open_reader(manifest, draft, length)
    languages = ["python"] * _SAMPLES
    calibration, samples = sample_functions("tarfile", "calendar"), sample_functions("argparse", "difflib")
    expected = pytorch_vectors(checkpoint, read(samples, languages), manifest)
    observer.progress("Exporting", 1, _STEPS)
    graphs.trace(checkpoint.encoder, float32)
    observer.progress("Exporting", 2, _STEPS)
    peaks = graphs.activation_peaks(float32, read(calibration, languages)[::2])
    kept: dict[str, tuple[str, Agreement]] = {}
    for device, conversions in _CONVERSIONS.items():
        observer.progress("Exporting", 3 + len(kept), _STEPS)
        for precision, convert in conversions.items():
            convert(float32, peaks, graph := draft / EXPORTED_GRAPHS[device])
            files = ModelFiles(draft, graph, "")
            encoder = TransformerEncoder("the export", manifest, files, "cpu", manifest.pooling, length)
            found = agreement(encoder.embed(samples, languages, in_batches=device == "cuda"), expected)
            if found.is_close:
                kept[device] = (precision, found)
                break
            observer.notice(f"refusing {precision}: {found}")
        else:
            raise CloneLensError(f"the exported graph strays from the model ({found}); nothing was saved")
    parameters = sum(parameter.numel() for parameter in checkpoint.encoder.parameters())
    return Export(kept, parameters / 1e6, expected.shape[1], config.vocab_size, max_length)


@contextmanager
def _quietly() -> Iterator[None]:
    """The libraries warn about every traced branch, and print where results go."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
            yield
    finally:
        logging.disable(logging.NOTSET)
