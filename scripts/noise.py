"""Measures noise on real applications beside jscpd's, by the rule in docs/noise-rule.md.

    python scripts/noise.py sample SHEET REPOSITORY... [--pairs 40]
    python scripts/noise.py report SHEET.csv FOLDER_OF_THE_REPOSITORIES

`sample` draws so many findings of each level from each repository, one pair a family. The levels are likely,
possible, those that only `--min-score 0.6` adds (faint ones, and idioms), and jscpd's. It writes them to
SHEET.csv, and their code without scores to SHEET.txt. Fill in `grade` and `wanted` from the text alone.
jscpd runs with its defaults, and only its findings in code that is no test are drawn.
"""

import argparse
import csv
import json
import shutil
import subprocess
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np

from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.results import Confidence, Family
from clonelens.engine.engine import Engine
from clonelens.evaluation.render import markdown_table
from clonelens.search.scores import load_calibration

SIDE = ("path", "start", "end", "bytes")
# `stands_for` is how many findings of its level and repository there are for each one that was drawn.
COLUMNS = (
    "repository",
    *(f"{name}_{side}" for side in "ab" for name in SIDE),
    *("kind", "level", "stands_for", "grade", "wanted"),
)
FAINT, IDIOM, JSCPD = "faint", "idiom", "jscpd"
LEVELS = (*Confidence, FAINT, IDIOM, JSCPD)
LOWEST_CLONE_GRADE = 2
_SHOWN_LINES = 70

Finding = tuple[Fragment, Fragment, str]
Row = dict[str, str]


def findings(repository: Path, random: Random) -> Iterator[Finding]:
    calibration = load_calibration()
    with Engine([repository]) as engine:
        engine.load()
        shown = [member for family in engine.families() for member in family.members]
        for family in engine.families():
            pair = random.choice(family.pairs)
            yield pair.a, pair.b, family.confidence
        yield from jscpd_pairs(engine)
    with Engine([repository], {"min_score": calibration.faint}) as engine:
        engine.load()
        for family in engine.families():
            if (pair := random.choice(family.pairs)).score < calibration.possible:
                yield pair.a, pair.b, FAINT
            elif not all(any(map(side.overlaps, shown)) for side in (pair.a, pair.b)):
                yield pair.a, pair.b, IDIOM


def jscpd_pairs(engine: Engine) -> Iterator[Finding]:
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


def sample(sheet: Path, repositories: Sequence[Path], count: int, seed: int) -> None:
    random, drawn = Random(seed), []
    for root in map(Path.resolve, repositories):
        found = list(findings(root, random))
        for level in LEVELS:
            pairs = [pair for pair in found if pair[2] == level]
            print(f"{root.name}: {len(pairs)} {level}")
            for a, b, _ in (chosen := random.sample(pairs, min(len(pairs), count))):
                share = f"{len(pairs) / len(chosen):.2f}"
                row = (root.name, *_place(a, root), *_place(b, root), a.kind, level, share, "", "")
                drawn.append((row, f"A: {listing(a, root)}\nB: {listing(b, root)}"))
    random.shuffle(drawn)
    with open(f"{sheet}.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([COLUMNS, *(row for row, _ in drawn)])
    text = "".join(f"=== {number}\n{code}\n" for number, (_, code) in enumerate(drawn, 1))
    Path(f"{sheet}.txt").write_text(text, encoding="utf-8")


def _place(fragment: Fragment, root: Path) -> tuple[str, int, int, str]:
    path = shown_path(fragment.path, str(root))
    return path, fragment.start_line, fragment.end_line, f"{fragment.start}-{fragment.end}"


def listing(fragment: Fragment, root: Path) -> str:
    """A fragment's place and code, without the middle of a very long one."""
    source = textwrap.dedent(fragment.source.expandtabs(2))
    lines = [line.rstrip()[:160] for line in source.split("\n") if line.strip()]
    if (surplus := len(lines) - _SHOWN_LINES) > 1:
        lines[_SHOWN_LINES * 2 // 3 : -_SHOWN_LINES // 3] = [f"[{surplus} lines not shown]"]
    return "\n".join([shown_path(fragment.path, str(root)), *lines])


def read_labels(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def report(labels: Path, folder: Path) -> None:
    rows = read_labels(labels)
    table = [["Findings", "Noise", "A maintainer would act"]]
    groups = {level: [row for row in rows if row["level"] == level] for level in LEVELS}
    for level in Confidence:
        for kind in FragmentKind:
            groups[f"{level} {kind}s"] = [row for row in groups[level] if row["kind"] == kind]
    for name, some in groups.items():
        is_noise = [int(row["grade"]) < LOWEST_CLONE_GRADE for row in some]
        table.append([name, share_of(is_noise), share_of([row["wanted"] == "1" for row in some])])
    print(markdown_table(table))
    likely, possible, *hidden = (
        sum(float(row["stands_for"]) for row in groups[level] if row["wanted"] == "1")
        for level in (*Confidence, FAINT, IDIOM)
    )
    kept = (likely + possible) / sum(hidden, likely + possible)
    print(f"Of the wanted findings of --min-score 0.6, the default keeps {kept:.0%}")
    _report_peer([row for row in groups[JSCPD] if row["wanted"] == "1"], folder)


def _report_peer(wanted: Sequence[Row], folder: Path) -> None:
    levels: list[set[Confidence]] = []
    for repository in sorted({row["repository"] for row in wanted}):
        with Engine([folder / repository]) as engine:
            engine.load()
            families = engine.families()
            for row in (row for row in wanted if row["repository"] == repository):
                levels.append({one.confidence for one in families if _covers(one, row, engine.roots[0])})
                if not levels[-1]:
                    print("missed:", *list(row.values())[:-5])
    if levels:
        print(f"Of jscpd's wanted findings, reported: {share_of([bool(one) for one in levels])}")
        print(f"As likely: {share_of([Confidence.LIKELY in one for one in levels])}")


def _covers(family: Family, row: Row, root: str) -> bool:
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


def share_of(answers: Sequence[bool]) -> str:
    """With its 95% interval."""
    if not answers:
        return ""
    resampled = np.random.default_rng(0).choice(answers, (10_000, len(answers))).mean(axis=1)
    low, high = np.quantile(resampled, [0.025, 0.975]) * 100
    return f"{sum(answers)} of {len(answers)}, {np.mean(answers):.1%} ({low:.1f} to {high:.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=("sample", "report"))
    parser.add_argument("sheet", type=Path)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--pairs", type=int, default=40, help="of each level, from each repository")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.action == "report":
        report(arguments.sheet, arguments.repositories[0])
    else:
        sample(arguments.sheet, arguments.repositories, arguments.pairs, arguments.seed)


if __name__ == "__main__":
    main()
