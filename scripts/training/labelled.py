"""The pairs that the scores are fitted on: graded ones from real code, and copies whose origin is known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.engine.engine import Engine
from clonelens.evaluation.planting import plant_blocks
from corpus import Release
from noise import read_labels
from training.examples import FLAGS, Copies, Origin, distinct_functions, mutants

LABELS = Path(__file__).parents[1] / "labels"
COPIES_OF_EACH_ORIGIN = 1200
# The chance of being a copy that each grade of docs/noise-rule.md stands for.
TARGETS = (0.0, 0.1, 0.9, 1.0)
_SMALLEST: dict[Origin, int] = {"mutated": 40, "ported": 70, "extended": 50, "retold": 45}
_PLANTED_IN_EACH_LANGUAGE = 12


@dataclass(frozen=True)
class Labelled:
    """`origin` is "graded", or how a known copy came about. Only graded pairs have a `project`.

    `copy` is the chance that it is one, and `is_wanted` is None where its labeller was not asked.
    """

    a: Fragment
    b: Fragment
    origin: str
    copy: float = 1.0
    is_wanted: bool | None = True
    project: str = ""


def library_pairs(corpus_folder: Path) -> list[Labelled]:
    """Graded functions, without those that are no longer extracted or compared."""
    rows = read_labels(LABELS / "tuning.csv")
    paths = sorted({str(corpus_folder.resolve() / row[f"path_{side}"]) for row in rows for side in "ab"})
    with Engine([corpus_folder], FLAGS, settings_files=False) as engine:
        engine.read(paths)
        bodies = {(Path(one.path), one.start_line): one for path in paths for one in engine.compared(path)}
    pairs = []
    for row in rows:
        a, b = (
            bodies.get((corpus_folder.resolve() / row[f"path_{side}"], int(row[f"start_{side}"])))
            for side in "ab"
        )
        if a and b:
            project = row["path_a"].split("/")[1]
            pairs.append(Labelled(a, b, "graded", TARGETS[int(row["grade"])], None, project))
    return pairs


def reported_pairs(kind: FragmentKind, folders: Sequence[Path]) -> Iterator[Labelled]:
    """Graded findings of scans, and planted blocks. Each project that is named is in one of the folders."""
    rows = read_labels(LABELS / f"tuning-{kind}s.csv")
    for name in sorted({row["repository"] for row in rows}):
        root = next(folder / name for folder in folders if (folder / name).is_dir())
        with Engine([root], {"min_score": 0.01}, settings_files=False) as engine:
            engine.load()
            for row in (row for row in rows if row["repository"] == name):
                a, b = (_fragment(engine, kind, row[f"path_{side}"], row[f"bytes_{side}"]) for side in "ab")
                if a and b:
                    yield Labelled(a, b, "graded", TARGETS[int(row["grade"])], row["wanted"] == "1", name)
            if kind is FragmentKind.BLOCK:
                yield from _planted(engine)


def known_copies(unseen: Sequence[Release], releases: Sequence[Copies], random: Random) -> list[Labelled]:
    """Mutants are of code that the encoder has not seen, so that its cosines are honest.

    A short function that has lost its names and some statements is no longer anyone's copy, hence the sizes.
    """
    pools: dict[str, Copies] = {origin: [] for origin in _SMALLEST}
    pools["released"] = [one for pool in releases for one in pool]
    for release in unseen:
        with Engine([release.path], {"profile": "fast"}, settings_files=False) as engine:
            engine.load()
            functions = [function for function in distinct_functions(engine) if not function.is_test]
            for origin, smallest in _SMALLEST.items():
                large = [function for function in functions if function.size >= smallest]
                pools[origin] += mutants(engine, large, random, [origin])
    return [
        Labelled(a, b, origin)
        for origin, pool in pools.items()
        for a, b in random.sample(
            [one for one in pool if min(one[0].size, one[1].size) >= 40], COPIES_OF_EACH_ORIGIN
        )
    ]


def _planted(engine: Engine) -> Iterator[Labelled]:
    for planted in plant_blocks(engine, _PLANTED_IN_EACH_LANGUAGE, seed=1):
        if (
            (pair := planted.found)
            and pair.b.kind is FragmentKind.BLOCK
            and pair.b.overlaps(planted.original)
        ):
            yield Labelled(pair.a.detached(), pair.b.detached(), planted.grade)


def _fragment(engine: Engine, kind: FragmentKind, path: str, offsets: str) -> Fragment | None:
    path = str(Path(engine.roots[0], path))
    start, end = map(int, offsets.split("-"))
    if kind is FragmentKind.FUNCTION:
        return next((one for one in engine.compared(path) if (one.start, one.end) == (start, end)), None)
    if not (parsed := engine.file(path)):
        return None
    first, last = np.searchsorted(parsed.file.tokens.spans[:, 0], (start, end)).tolist()
    return engine.block(path, first, last) if first < last else None
