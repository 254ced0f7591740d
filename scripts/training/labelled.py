"""The pairs that the score is fitted on: graded ones from real code, and copies whose origin is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from clonelens.core.fragments import Fragment
from clonelens.engine.engine import Engine
from corpus import Release
from noise import read_labels
from training.examples import FLAGS, Copies, Origin, distinct_functions, mutants

LABELS = Path(__file__).parents[1] / "labels" / "tuning.csv"
COPIES_OF_EACH_ORIGIN = 1200
# The chance of being a copy that each grade of docs/noise-rule.md stands for.
TARGETS = (0.0, 0.1, 0.9, 1.0)
_SMALLEST: dict[Origin, int] = {"mutated": 40, "ported": 70, "extended": 50, "retold": 45}


@dataclass(frozen=True)
class Labelled:
    """`origin` is "graded", or how a known copy came about. Only graded pairs have a `project`."""

    a: Fragment
    b: Fragment
    target: float
    origin: str
    project: str = ""


def graded_pairs(corpus_folder: Path) -> list[Labelled]:
    """Without those whose functions are no longer extracted or compared."""
    rows = read_labels(LABELS)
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
            pairs.append(Labelled(a, b, TARGETS[int(row["grade"])], "graded", row["path_a"].split("/")[1]))
    return pairs


def known_copies(unseen: Sequence[Release], releases: Sequence[Copies], random: Random) -> list[Labelled]:
    """Mutants are of code that the encoder has not seen, so that its cosines are honest.

    A short function that has lost its names and some statements is no longer anyone's copy, hence the sizes.
    """
    pools: dict[str, Copies] = {
        **{origin: [] for origin in _SMALLEST},
        "released": [one for pool in releases for one in pool],
    }
    for release in unseen:
        with Engine([release.path], {"profile": "fast"}, settings_files=False) as engine:
            engine.load()
            functions = [function for function in distinct_functions(engine) if not function.is_test]
            for origin, smallest in _SMALLEST.items():
                large = [function for function in functions if function.size >= smallest]
                pools[origin] += mutants(engine, large, random, [origin])
    return [
        Labelled(a, b, 1.0, origin)
        for origin, pool in pools.items()
        for a, b in random.sample(
            [one for one in pool if min(one[0].size, one[1].size) >= 40], COPIES_OF_EACH_ORIGIN
        )
    ]
