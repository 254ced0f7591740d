"""Measures the cosines from which an encoder's pairs are reported when alignment is off.

    python scripts/measure_thresholds.py PROJECT_FOLDER... --encoder NAME [--encoder NAME]... [--write]

Each project is scanned alone. A threshold is the lowest cosine from which three in four of the listed pairs
reach that confidence in the `fast` profile. The output is the line for the encoder's manifest, and
`--write` puts it into the one that ships.
"""

import argparse
import re

import numpy as np
from numpy.typing import NDArray

from clonelens.core.files import models_folder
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
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.encoder:
        rows = np.array([row for project in arguments.projects for row in _judged(project, name)])
        rows = rows[np.argsort(-rows[:, 0], kind="stable")]
        (possible, kept), (likely, kept_likely) = (
            _threshold(rows[:, 0], rows[:, column]) for column in (1, 2)
        )
        print(f"# {name}: {len(rows):,} pairs; keeps {kept:.0%} of possible, {kept_likely:.0%} of likely")
        values = f"possible = {possible:.4f}, likely = {max(likely, possible):.4f}"
        print(line := f"thresholds.{find_manifest(name).pooling} = {{ {values} }}", flush=True)
        if arguments.write:
            _write(name, line)


def _write(name: str, line: str) -> None:
    """In place of the line for that pooling, or else first, since a manifest ends in tables."""
    manifest = models_folder() / "encoders" / f"{name}.toml"
    text, count = re.subn(rf"(?m)^{re.escape(line.split()[0])} .*$", line, manifest.read_text())
    manifest.write_text(text if count else f"{line}\n{text}")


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
