"""Fits the score of blocks on graded pairs from real code, and on planted copies."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.engine.engine import Engine
from clonelens.evaluation.planting import plant_blocks
from clonelens.search.blocks.scoring import block_signals
from clonelens.search.scores import Calibration
from noise import read_labels
from training.calibration import fit
from training.labelled import LABELS, TARGETS, Labelled

BLOCK_LABELS = LABELS.with_name("tuning-blocks.csv")
_PLANTED_IN_EACH_LANGUAGE = 12


def block_pairs(folders: Sequence[Path]) -> Iterator[Labelled]:
    """Each project that the labels name is in one of the folders."""
    rows = read_labels(BLOCK_LABELS)
    for name in sorted({row["repository"] for row in rows}):
        root = next(folder / name for folder in folders if (folder / name).is_dir())
        with Engine([root], {"min_score": 0.01}, settings_files=False) as engine:
            engine.load()
            for row in (row for row in rows if row["repository"] == name):
                a, b = (_block(engine, row[f"path_{side}"], row[f"bytes_{side}"]) for side in "ab")
                if a and b:
                    yield Labelled(a, b, TARGETS[int(row["grade"])], "graded", name)
            for planted in plant_blocks(engine, _PLANTED_IN_EACH_LANGUAGE, seed=1):
                if (
                    (pair := planted.found)
                    and pair.b.kind is FragmentKind.BLOCK
                    and pair.b.overlaps(planted.original)
                ):
                    yield Labelled(pair.a, pair.b, 1.0, "planted")


def calibrate_blocks(pairs: Sequence[Labelled], chosen: Calibration) -> Calibration:
    network = fit(block_signals([(pair.a, pair.b) for pair in pairs]), pairs)
    return replace(chosen, blocks=replace(chosen.blocks, network=network))


def _block(engine: Engine, path: str, offsets: str) -> Fragment | None:
    path = str(Path(engine.roots[0], path))
    if not (parsed := engine.file(path)):
        return None
    first, last = np.searchsorted(parsed.file.tokens.spans[:, 0], list(map(int, offsets.split("-")))).tolist()
    return engine.block(path, first, last) if first < last else None
