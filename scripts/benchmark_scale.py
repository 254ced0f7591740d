"""Measure a reference index at scale: building, updating, searching, and recall against exact search.

    python scripts/benchmark_scale.py CORPUS WORK [--role ROLE...] [--only NAME...]

CORPUS is where scripts/corpus.py keeps its code, and what is missing there is fetched. The reference is code
that the encoder was not trained on, without the two releases that play the workspace. WORK must be new; the
index stays in it. The figures go to standard output as Markdown.
"""

import argparse
import os
import platform
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import psutil

import corpus
from clonelens.core.machine import usable_cores
from clonelens.core.progress import SILENT
from clonelens.core.results import Confidence, Pair
from clonelens.engine.engine import Engine
from clonelens.engine.reference.building import update_index
from clonelens.engine.reference.runner import Runner
from measuring import CLONELENS, Cost, cost_of

ROLES = ("scale", "heldout")
WORKSPACES = ("django@5.2", "curl@8.14.1")
# Is copied, so that one of its files can be changed.
CHANGED = "curl@7.74.0"
PROJECTED_LINES = 300_000_000
_NEW_FUNCTION = """
static int weigh(const int *items, int count, int limit) {
  int total = 0;
  for(int i = 0; i < count && total < limit; i++)
    total += items[i] * (i + 3);
  return total;
}
"""


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--role", nargs="+", choices=corpus.ROLES, default=ROLES)
    parser.add_argument("--only", nargs="+", default=(), metavar="NAME", help="for a quick, small run")
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    work.mkdir(parents=True)
    os.environ["CLONELENS_CACHE_DIR"] = str(work / "cache")
    releases = corpus.fetch(arguments.corpus, arguments.role, arguments.only)
    releases += corpus.fetch(arguments.corpus, ["heldout"], ["django", "curl"])
    folders = {release.path.name: release.path for release in releases}
    workspaces = [folders.pop(name) for name in WORKSPACES]
    folders[CHANGED] = shutil.copytree(folders[CHANGED], work / CHANGED)
    index = work / "reference.index"

    memory = psutil.virtual_memory().total / 2**30
    print(
        f"{usable_cores()} cores, {memory:.0f} GiB, {platform.system()}, Python {platform.python_version()}\n"
    )
    print("| Work | Wall, s | CPU, s | Peak memory, MB |\n|---|---|---|---|")
    build = measure("Build", "index", "build", *folders.values(), "--output", index)
    measure("Update, nothing changed", "index", "update", index)
    with (folders[CHANGED] / "lib" / "url.c").open("a") as file:
        file.write(_NEW_FUNCTION)
    measure("Update, one file changed", "index", "update", index)
    for workspace in workspaces:
        options = ("--against", index, "--profile", "fast", "--format", "json")
        for state in ("cold cache", "again"):
            measure(f"Scan of {workspace.name}, {state}", "scan", workspace, *options)

    with Runner() as runner:
        held = update_index(str(index), [], runner, SILENT, reads_folders=False)
    print(
        f"\nThe index: {len(held.libraries)} libraries, {held.files:,} files, {held.lines:,} lines, "
        f"{held.functions:,} functions, {held.bytes / 1e6:,.0f} MB.\n"
    )
    report_recall(workspaces, index)
    factor = PROJECTED_LINES / held.lines
    print(f"\nProjection to {PROJECTED_LINES:,} lines of the same mix. Not measured; linear in the lines.\n")
    print(f"- Build: {build.cpu * factor / 60:.0f} CPU minutes. Index: {held.bytes * factor / 1e9:.0f} GB.")
    for workspace in workspaces:
        report_search(workspace, index, factor)


def measure(name: str, *arguments: str | Path) -> Cost:
    """Runs clonelens, and prints a row."""
    cost = cost_of((*CLONELENS, *arguments))
    print(f"| {name} | {cost.wall:.1f} | {cost.cpu:.1f} | {cost.megabytes:.0f} |", flush=True)
    return cost


def report_recall(workspaces: Sequence[Path], index: Path) -> None:
    """A scan looks at every vector. This is the share of its pairs that the editor gets from the graphs."""
    print("| Recall of the graphs | Ten nearest | Reported pairs | Likely pairs |\n|---|---|---|---|")
    for workspace in workspaces:
        found, truth = _both_ways(workspace, index, None)
        likely = [pair for pair in truth if pair.confidence is Confidence.LIKELY]
        shares = (_recall(*_both_ways(workspace, index, 0)), _recall(found, truth), _recall(found, likely))
        print(f"| {workspace.name} | {' | '.join(shares)} |", flush=True)


def report_search(workspace: Path, index: Path, factor: float) -> None:
    """Only the shard tasks grow with the index: a function has as many candidates to score in any."""
    with Engine([workspace], {"profile": "fast"}) as engine:
        engine.load()
        files = [path for path in sorted(engine.paths) if engine.compared(path)]
        with engine.open_reference(index) as reference:
            whole = _split_cpu(reference.scan)
            each = [_split_cpu(reference.twins, [path]) for path in files[:: len(files) // 25]]
    for name, (fixed, growing), unit in (
        (f"Search for {workspace.name}, once it is read", whole, 1),
        ("The same for one file, median", [median(times) for times in zip(*each, strict=True)], 2),
    ):
        now, then = fixed + growing, fixed + growing * factor
        print(f"- {name}: {then:.{unit}f} CPU seconds, from {now:.{unit}f} measured.")


def _split_cpu(work: Callable[..., object], *arguments: object) -> Sequence[float]:
    """The CPU seconds of this thread, and of the others, which run the shard tasks."""
    here, everywhere = time.thread_time(), time.process_time()
    work(*arguments)
    here = time.thread_time() - here
    return here, time.process_time() - everywhere - here


def _both_ways(workspace: Path, index: Path, min_score: float | None) -> tuple[list[Pair], list[Pair]]:
    """The pairs from the graphs, and those from an exact search."""
    with Engine([workspace], {"profile": "fast", "min_score": min_score}) as engine:
        engine.load()
        with engine.open_reference(index) as reference:
            twins = reference.twins(engine.paths)
            return [pair for _, pairs in twins for pair in pairs], reference.pairs()


def _recall(found: Sequence[Pair], truth: Sequence[Pair]) -> str:
    given, wanted = ({(pair.a.place, pair.b.place) for pair in pairs} for pairs in (found, truth))
    return f"{len(given & wanted) / len(wanted):.4f} of {len(wanted):,}"


if __name__ == "__main__":
    main()
