"""Measures noise on real repositories, by the rule in docs/noise-rule.md.

    python scripts/noise.py sample SHEET REPOSITORY... --pairs 160
    python scripts/noise.py report SHEET.csv

`sample` draws random reported pairs of each confidence, equally from each repository. It writes them to
SHEET.csv, and their code without scores to SHEET.txt. Fill in the `grade` column from the text alone.
"""

import argparse
import csv
import random
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment
from clonelens.core.results import Confidence
from clonelens.engine.engine import Engine

COLUMNS = ("repository", "path_a", "start_a", "path_b", "start_b", "confidence", "grade")
LOWEST_CLONE_GRADE = 2
_SHOWN_LINES = 70

# A row of a sheet, and the code that its labeller sees.
Drawn = tuple[tuple[object, ...], str]


def sample(
    sheet: Path, repositories: Sequence[Path], pairs: int, seed: int, flags: dict[str, object]
) -> None:
    rng = random.Random(seed)
    drawn: list[Drawn] = []
    for repository in repositories:
        with Engine([repository], flags) as engine:
            engine.load()
            reported = engine.pairs()
            for confidence in Confidence:
                level = [pair for pair in reported if pair.confidence is confidence]
                print(f"{repository.name}: {len(level)} {confidence} pairs")
                for pair in rng.sample(level, min(len(level), -(-pairs // len(repositories)))):
                    places = [
                        (shown_path(one.path, engine.roots[0]), one.start_line) for one in (pair.a, pair.b)
                    ]
                    row = (repository.name, *places[0], *places[1], confidence, "")
                    drawn.append((row, f"A: {listing(engine, pair.a)}\nB: {listing(engine, pair.b)}"))
    write_sheet(sheet, COLUMNS, drawn, rng)


def write_sheet(sheet: Path, columns: Sequence[str], drawn: list[Drawn], rng: random.Random) -> None:
    rng.shuffle(drawn)
    with open(f"{sheet}.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([columns, *(row for row, _ in drawn)])
    text = "".join(f"=== {number}\n{code}\n" for number, (_, code) in enumerate(drawn, 1))
    Path(f"{sheet}.txt").write_text(text, encoding="utf-8")


def listing(engine: Engine, function: Fragment) -> str:
    """A function's place and code, without the middle of a very long one."""
    source = textwrap.dedent(function.source.expandtabs(2))
    lines = [line.rstrip()[:160] for line in source.split("\n") if line.strip()]
    if (surplus := len(lines) - _SHOWN_LINES) > 1:
        lines[_SHOWN_LINES * 2 // 3 : -_SHOWN_LINES // 3] = [f"[{surplus} lines not shown]"]
    return "\n".join([shown_path(function.path, engine.roots[0]), *lines])


def read_labels(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def report(labels: Path) -> None:
    rows = read_labels(labels)
    for confidence in Confidence:
        is_noise = [int(row["grade"]) < LOWEST_CLONE_GRADE for row in rows if row["confidence"] == confidence]
        print(f"{confidence}: noise is {share_of(is_noise)}")


def share_of(answers: Sequence[bool]) -> str:
    resampled = np.random.default_rng(0).choice(answers, (10_000, len(answers))).mean(axis=1)
    low, high = np.quantile(resampled, [0.025, 0.975])
    return f"{sum(answers)} of {len(answers)}, {np.mean(answers):.1%} (95% interval {low:.1%} to {high:.1%})"


def sheet_parser(description: str | None, pairs: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=("sample", "report"))
    parser.add_argument("sheet", type=Path)
    parser.add_argument("repositories", type=Path, nargs="*")
    parser.add_argument("--pairs", type=int, default=pairs, help="of each confidence")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--min-score", type=float)
    return parser


def main() -> None:
    parser = sheet_parser(__doc__, pairs=160)
    parser.add_argument("--profile", default="default")
    arguments = parser.parse_args()
    if arguments.action == "report":
        report(arguments.sheet)
    else:
        flags = {"blocks": False, "profile": arguments.profile, "min_score": arguments.min_score}
        sample(arguments.sheet, arguments.repositories, arguments.pairs, arguments.seed, flags)


if __name__ == "__main__":
    main()
