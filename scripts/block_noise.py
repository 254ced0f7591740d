"""Measures the noise of blocks on real applications beside jscpd's, by the rule in docs/noise-rule.md.

    python scripts/block_noise.py sample SHEET REPOSITORY... [--finder jscpd] [--pairs 30]
    python scripts/block_noise.py report SHEET.csv FOLDER_OF_THE_REPOSITORIES

`sample` draws so many findings from each repository, one pair a family. It writes them to SHEET.csv, and
their code without scores to SHEET.txt. Fill in `grade` and `wanted` from the text alone.
jscpd runs with its defaults, and only its findings in code that is no test are drawn.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.results import Confidence, Family
from clonelens.engine.engine import Engine
from noise import LOWEST_CLONE_GRADE, Drawn, listing, read_labels, share_of, sheet_parser, write_sheet

SIDE = ("path", "start", "end", "bytes")
COLUMNS = (
    "repository",
    *(f"{name}_{side}" for side in "ab" for name in SIDE),
    "confidence",
    "grade",
    "wanted",
)
JSCPD = "jscpd"


def our_pairs(engine: Engine, random: Random) -> Iterator[tuple[Fragment, Fragment, str]]:
    for family in engine.families():
        if family.members[0].kind is FragmentKind.BLOCK:
            pair = random.choice(family.pairs)
            yield pair.a, pair.b, family.confidence


def jscpd_pairs(engine: Engine) -> Iterator[tuple[Fragment, Fragment, str]]:
    """One for each first place, which is as near as jscpd comes to a family."""
    root = Path(engine.roots[0])
    with tempfile.TemporaryDirectory() as output:
        command = (shutil.which(JSCPD) or JSCPD, ".", "--silent", "-r", "json", "-o", output)
        subprocess.run(command, cwd=root, check=True, capture_output=True)
        findings = json.loads(Path(output, "jscpd-report.json").read_bytes())["duplicates"]
    seen = set()
    for finding in findings:
        a, b = (
            _lines(engine, str(root / side["name"].partition(":")[0]), side["start"], side["end"])
            for side in (finding["firstFile"], finding["secondFile"])
        )
        if a and b and a.place not in seen:
            seen.add(a.place)
            yield a, b, JSCPD


def _lines(engine: Engine, path: str, start: int, end: int) -> Fragment | None:
    if not (parsed := engine.file(path)) or not len(engine.block_statements(path)):
        return None
    lines = parsed.file.lines_at(parsed.file.tokens.spans[:, 0])
    first, last = lines.searchsorted(start), lines.searchsorted(end, side="right")
    block = engine.block(path, int(first), int(last)) if first < last else None
    return (
        None if not block or any(one.is_test and one.overlaps(block) for one in parsed.functions) else block
    )


def sample(sheet: Path, repositories: Sequence[Path], arguments: argparse.Namespace) -> None:
    random, drawn = Random(arguments.seed), list[Drawn]()
    for repository in repositories:
        with Engine([repository], {"min_score": arguments.min_score}) as engine:
            engine.load()
            found = list(jscpd_pairs(engine) if arguments.finder == JSCPD else our_pairs(engine, random))
            for level in (*Confidence, JSCPD):
                if pairs := [pair for pair in found if pair[2] == level]:
                    print(f"{repository.name}: {len(pairs)} {level}")
                for a, b, _ in random.sample(pairs, min(len(pairs), arguments.pairs)):
                    places = (
                        (
                            shown_path(one.path, engine.roots[0]),
                            one.start_line,
                            one.end_line,
                            f"{one.start}-{one.end}",
                        )
                        for one in (a, b)
                    )
                    row = (repository.name, *(cell for place in places for cell in place), level, "", "")
                    drawn.append((row, f"A: {listing(engine, a)}\nB: {listing(engine, b)}"))
    write_sheet(sheet, COLUMNS, drawn, random)


def report(labels: Path, folder: Path) -> None:
    rows = read_labels(labels)
    for level in (*Confidence, JSCPD):
        if is_noise := [int(row["grade"]) < LOWEST_CLONE_GRADE for row in rows if row["confidence"] == level]:
            print(f"{level}: noise is {share_of(is_noise)}")
    wanted = [row for row in rows if row["confidence"] == JSCPD and row["wanted"] == "1"]
    levels: list[set[Confidence]] = []
    for repository in sorted({row["repository"] for row in wanted}):
        with Engine([folder / repository]) as engine:
            engine.load()
            families = engine.families()
            for row in (row for row in wanted if row["repository"] == repository):
                levels.append({one.confidence for one in families if _covers(one, row, engine.roots[0])})
                if not levels[-1]:
                    print("missed:", *list(row.values())[:-3])
    if levels:
        print(f"Of jscpd's wanted findings, reported: {share_of([bool(one) for one in levels])}")
        print(f"As likely: {share_of([Confidence.LIKELY in one for one in levels])}")


def _covers(family: Family, row: dict[str, str], root: str) -> bool:
    """Whether two members each share half of a side's lines, or half of their own."""
    sides = []
    for side in "ab":
        path, start, end = (
            str(Path(root, row[f"path_{side}"])),
            int(row[f"start_{side}"]),
            int(row[f"end_{side}"]),
        )
        sides.append(
            {
                one.place
                for one in family.members
                if one.path == path
                and 2 * (min(end, one.end_line) - max(start, one.start_line) + 1)
                >= min(end - start + 1, one.lines)
            }
        )
    return all(sides) and len(sides[0] | sides[1]) > 1


def main() -> None:
    parser = sheet_parser(__doc__, pairs=30)
    parser.add_argument("--finder", choices=("clonelens", JSCPD), default="clonelens")
    arguments = parser.parse_args()
    if arguments.action == "report":
        report(arguments.sheet, (arguments.repositories or [Path()])[0])
    else:
        sample(arguments.sheet, arguments.repositories, arguments)


if __name__ == "__main__":
    main()
