"""Times an exported encoder against the same model in PyTorch, on the CPU and the same functions.

    python scripts/benchmark_export.py SOURCE_FOLDER [--encoder NAME]... [--functions N]

It needs the `export` extra. PyTorch gets its fused attention, and its best of one thread or every core,
with single functions or length-sorted batches. Tokenizing counts on both sides, and loading on neither.
"""

import argparse
import random
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent

import numpy as np
import torch

from clonelens.cli.console import Console
from clonelens.core.settings import Settings
from clonelens.encoders.download import download_checkpoint
from clonelens.encoders.loading import load_encoder
from clonelens.encoders.manifest import find_manifest, manifest_text
from clonelens.encoders.transformer import Vectors, cores, length_sorted_batches
from clonelens.engine.engine import Engine
from clonelens.research.export.checkpoints import load_checkpoint
from clonelens.research.export.pipeline import agreement, export_encoder, pytorch_vectors

_WARM_UP = 4
_TOKENS_PER_BATCH = (1, 2048)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder")
    parser.add_argument("--encoder", action="append", help="default: t5-small and e5-small")
    parser.add_argument("--functions", type=int, default=200)
    arguments = parser.parse_args()
    with Engine([arguments.folder], {"profile": "fast"}) as engine:
        engine.load()
        functions = [copies[0] for _, copies in sorted(engine.bodies.items())]
        chosen = random.Random(0).sample(functions, min(arguments.functions, len(functions)))
        texts, languages = [dedent(one.source) for one in chosen], [one.language for one in chosen]
    print("| Encoder | PyTorch, functions/s | Exported, functions/s | Speed-up | In CPU time | Mean cosine |")
    print("|---|---:|---:|---:|---:|---:|")
    for name in arguments.encoder or ("t5-small", "e5-small"):
        print(compare(name, texts, languages), flush=True)


def compare(name: str, texts: list[str], languages: list[str]) -> str:
    manifest = find_manifest(name)
    with TemporaryDirectory() as models, Console() as console:
        source = download_checkpoint(name, manifest, True, console)
        export_encoder(manifest, source, None, Path(models, name), console)
        Path(models, f"{name}.toml").write_text(manifest_text(manifest), encoding="utf-8")
        encoder = load_encoder(name, Settings(model_dir=models, device="cpu"))
        found, wall, cpu = _timed(lambda count: encoder.embed(texts[:count], languages[:count]), len(texts))
    checkpoint = load_checkpoint(source, attention=None)

    def in_pytorch(tokens: int) -> Callable[[int], Vectors]:
        def embed(count: int) -> Vectors:
            rows = encoder.read(texts[:count], languages[:count])
            batches = length_sorted_batches(rows, tokens)
            vectors = [pytorch_vectors(checkpoint, [rows[i] for i in batch], manifest) for batch in batches]
            ordered: Vectors = np.concatenate(vectors)[np.argsort(np.concatenate(batches))]
            return ordered

        return embed

    runs = []
    for threads, tokens in product((1, cores()), _TOKENS_PER_BATCH):
        torch.set_num_threads(threads)
        runs.append(_timed(in_pytorch(tokens), len(texts)))
    their_wall, their_cpu = min(run[1] for run in runs), min(run[2] for run in runs)
    rates = f"{len(texts) / their_wall:.1f} | {len(texts) / wall:.1f}"
    cosine = agreement(found, runs[0][0]).cosine
    return f"| {name} | {rates} | {their_wall / wall:.1f} | {their_cpu / cpu:.1f} | {cosine:.4f} |"


def _timed(embed: Callable[[int], Vectors], count: int) -> tuple[Vectors, float, float]:
    embed(_WARM_UP)
    wall, cpu = time.perf_counter(), time.process_time()
    return embed(count), time.perf_counter() - wall, time.process_time() - cpu


if __name__ == "__main__":
    main()
