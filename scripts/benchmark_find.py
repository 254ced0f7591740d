"""Measures how `find` ranks other solutions to one problem, and a function's later self.

    python scripts/benchmark_find.py DATA CORPUS SCRATCH

The first run writes the solutions into SCRATCH as files. After that, an earlier release of clonelens can run
this script too, and gets the same questions.
"""

import argparse
import random
import re
from collections import Counter
from pathlib import Path
from statistics import fmean

from clonelens.engine.engine import Engine
from corpus import SUFFIXES

SETS = ("neetcode", "poj104")
RELEASES = ("restic@0.14.0", "restic@0.18.0")


def write_solutions(data: Path, folder: Path) -> None:
    """With names hidden, of every other problem: the rest were for tuning. None was used in training."""
    from clonelens.evaluation.datasets import open_data_sets
    from clonelens.evaluation.labels import GroupSet
    from clonelens.evaluation.records import as_functions
    from clonelens.evaluation.splits import is_test_group

    folder.mkdir(parents=True)
    with open_data_sets(data) as (found,), Engine([folder], settings_files=False) as engine:
        assert isinstance(found, GroupSet)
        groups = {one.group or "" for one in found.records}
        problems = sorted(one for one in groups if data.name != "neetcode" or is_test_group(one))[1::2]
        records = [record for record in found.records if record.group in problems]
        for number, (text, function) in enumerate(as_functions(engine, records, hide_names=True)):
            language, problem = records[number].language, problems.index(records[number].group or "")
            is_bare = language in ("java", "csharp") and not re.search(r"\bclass\b", text)
            if function:
                file = folder / f"{number}_{problem}{SUFFIXES[language][0]}"
                file.write_text(f"class A {{\n{text}\n}}\n" if is_bare else text, encoding="utf-8")


def solutions(folder: Path) -> list[float]:
    """A file's longest function asks for the other files of its problem and language."""

    def problem(path: str) -> str:
        return path.rpartition("_")[2]

    paths, results = sorted(map(str, folder.iterdir())), []
    sizes = Counter(map(problem, paths))
    with Engine([folder]) as engine:
        engine.load()
        for path in random.Random(0).sample([one for one in paths if sizes[problem(one)] > 1], 200):
            asked = max(engine.functions(path), key=lambda one: one.end_line - one.start_line, default=None)
            files = dict.fromkeys(pair.b.path for pair in engine.find(asked)) if asked else {}
            right = [problem(one) == problem(path) for one in files if one != path]
            most = min(sizes[problem(path)] - 1, 10)
            precision = sum(fmean(right[: at + 1]) * one for at, one in enumerate(right[:most])) / most
            results.append((any(right[:1]), any(right[:5]), precision))
    return [fmean(column) for column in zip(*results, strict=True)]


def later_selves(old: Path, new: Path) -> list[float]:
    """Go functions of six lines or more that kept their name and file, and were edited."""
    with Engine([old]) as before, Engine([new]) as after:
        before.load()
        after.load()
        questions = []
        for path in sorted(old.rglob("*.go"), key=str):
            if path.name.endswith("_test.go") or not (later := new / path.relative_to(old)).exists():
                continue
            was, now = (one.read_text(encoding="utf-8").split("\n") for one in (path, later))
            for one in before.functions(str(path)):
                heirs = [other for other in after.functions(str(later)) if other.name == one.name]
                body = was[one.start_line : one.end_line]
                is_asked = len(heirs) == 1 and was[one.start_line - 1].startswith("func ") and len(body) >= 5
                if is_asked and body != now[heirs[0].start_line : heirs[0].end_line]:
                    questions.append((one, str(later)))
        results = [
            [(pair.b.path, pair.b.name) == (later, one.name) for pair in after.find(one)]
            for one, later in random.Random(0).sample(questions, 150)
        ]
    return [fmean(any(right[:most]) for right in results) for most in (1, 5)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "corpus", "scratch"):
        parser.add_argument(name, type=lambda given: Path(given).resolve())
    arguments = parser.parse_args()
    results = {}
    for name in SETS:
        if not (folder := arguments.scratch / name).exists():
            write_solutions(arguments.data / name, folder)
        results[name] = solutions(folder)
    results["restic"] = later_selves(*(arguments.corpus / "heldout" / name for name in RELEASES))
    print("| Set | First | Top five | Mean average precision at 10 |\n|---|--:|--:|--:|")
    for name, shares in results.items():
        print(f"| {name} |", *(f"{share:.1%} |" for share in shares))


if __name__ == "__main__":
    main()
