"""Measures the cosines from which an encoder's pairs are reported when alignment is off.

    python scripts/measure_thresholds.py PROJECT_FOLDER... --encoder NAME [--encoder NAME]...

Each project is scanned alone. A threshold is the lowest cosine from which three in four of the listed pairs
reach that confidence in the `fast` profile. The output is the line for the encoder's manifest.
"""

import argparse

import numpy as np
from numpy.typing import NDArray

from clonelens.core.results import Confidence
from clonelens.encoders.manifest import find_manifest
from clonelens.engine.engine import Engine
from clonelens.search.scores import load_calibration

AGREEMENT = 0.75


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("projects", nargs="+")
    parser.add_argument("--encoder", action="append", required=True)
    arguments = parser.parse_args()
    for name in arguments.encoder:
        rows = np.array([row for project in arguments.projects for row in _judged(project, name)])
        rows = rows[np.argsort(-rows[:, 0], kind="stable")]
        (possible, kept), (likely, kept_likely) = (
            _threshold(rows[:, 0], rows[:, column]) for column in (1, 2)
        )
        print(f"# {name}: {len(rows):,} pairs; keeps {kept:.0%} of possible, {kept_likely:.0%} of likely")
        values = f"possible = {possible:.4f}, likely = {max(likely, possible):.4f}"
        print(f"thresholds.{find_manifest(name).pooling} = {{ {values} }}", flush=True)


def _judged(project: str, name: str) -> list[tuple[float, float, float]]:
    """Each pair of distinct bodies: its cosine, and whether it is possible and likely (NaN if too small)."""
    with Engine([project], {"encoder": [name], "align": False, "min_score": 0}) as engine:
        engine.load()
        members = engine.bodies
        links = [link for link in engine.links() if link.a != link.b]
        pairs = [(members[link.a][0], members[link.b][0]) for link in links]
    with Engine([project], {"profile": "fast"}) as engine:
        judged, calibration = engine.compare(pairs), load_calibration()
    return [
        (
            link.verdict.score,
            pair.score >= calibration.possible,
            pair.confidence is Confidence.LIKELY
            if min(pair.a.size, pair.b.size) >= calibration.likely_min_tokens
            else np.nan,
        )
        for link, pair in zip(links, judged, strict=True)
    ]


def _threshold(cosines: NDArray[np.float64], hits: NDArray[np.float64]) -> tuple[float, float]:
    """The cosine, and the share of all hits that reach it."""
    cosines, hits = cosines[~np.isnan(hits)], hits[~np.isnan(hits)]
    found = np.cumsum(hits)
    agreeing = np.flatnonzero(found >= AGREEMENT * np.arange(1, len(hits) + 1))
    return (cosines[agreeing[-1]], found[agreeing[-1]] / found[-1]) if len(agreeing) else (1.0, 0.0)


if __name__ == "__main__":
    main()
