"""Finds the drift in thousands of consecutive commits, which is too rare to judge from a hundred.

    python scripts/replay_drift.py REPOSITORY [--last REF] [--count 2000] [--late]

To be quick, it gives the drift rule only the commits whose old lines stood somewhere else too, with their
files and those others. So it misses twins that share few whole lines. Findings are printed for labelling.

With --late it replays only the changes that a twin got in a later commit, and says which were reported.
"""

import argparse
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from unittest.mock import patch

from clonelens.engine.engine import Engine
from clonelens.history.drift import Drift, LeftBehind, drifts
from clonelens.history.missing_lines import missing_diff
from clonelens.history.past import EarlierCode, History
from late_twins import PATHSPECS, Case, cases_of, git, lines_at

_TEMPLATES = ("*.html", "*.phtml", "*.erb", "*.twig", "*.svelte")
_SHORTEST_LINE, _MOST_HOLDERS, _FEWEST_LINES, _MOST_FILES = 10, 60, 4, 4


def telling(lines: Iterable[str]) -> list[str]:
    return [text for line in lines if len(text := line.strip()) >= _SHORTEST_LINE]


def repeated(repository: Path, last: str, count: int, engine: Engine) -> Iterator[tuple[str, set[str]]]:
    """Each commit, the latest first, with the files that have half of the old lines around a hunk of it."""
    is_read = cache(
        lambda path: engine.admits_file(top := f"{engine.roots[0]}/{path}") and not engine.is_test_file(top)
    )
    patterns, holders = [*PATHSPECS, *_TEMPLATES], defaultdict[str, set[str]](set)
    for path in git(repository, "ls-tree", "-r", "--name-only", last).splitlines():
        if f"*{Path(path).suffix}" in patterns and is_read(path):
            for line in telling(lines_at(repository, last, path)):
                holders[line].add(path)
    options = (
        "--no-merges",
        "--min-parents=1",
        f"-{count}",
        "--format=%x00%H",
        "-p",
        "-U7",
        "-w",
        "--no-renames",
    )
    log = git(repository, "log", *options, "--full-history", last, "--", *patterns)
    for commit, _, diff in (one.partition("\n") for one in log.split("\0")[1:]):
        files, changed = set(), re.findall(r"(?m)^\+\+\+ b/(.*)", diff)
        for path, *hunks in (re.split(r"\n@@ .*", one) for one in diff.split("\n--- a/")[1:]):
            for hunk in hunks if is_read(path := path.partition("\n")[0]) else ():
                old = set(telling(line[1:] for line in hunk.split("\n") if line.startswith((" ", "-"))))
                for line in old:
                    holders[line].add(path)
                least = max(_FEWEST_LINES, len(old) / 2)
                votes = Counter(
                    one for line in old if len(holders[line]) < _MOST_HOLDERS for one in holders[line]
                )
                for other in (one for one, lines in votes.most_common(_MOST_FILES) if lines >= least):
                    held = Counter(telling(lines_at(repository, f"{commit}^", other)))
                    if sum(held[line] > (other == path) for line in old) >= least:
                        files |= {path, other}
        yield commit, files and files | set(filter(is_read, changed))


def history_of(repository: Path, commit: str, files: set[str], engine: Engine) -> History:
    top = engine.roots[0]
    old, new = (
        {f"{top}/{path}": "\n".join(lines_at(repository, side, path)).encode() for path in sorted(files)}
        for side in (f"{commit}^", commit)
    )
    engine.forget(list(engine.paths))
    engine.substitute(new.items())
    earlier = dict(engine.parse_files((path, text) for path, text in old.items() if text != new[path]))
    return History(engine, EarlierCode(engine, earlier), earlier)


def show(repository: Path, commit: str, drift: Drift, behind: LeftBehind, top: str, note: str = "") -> None:
    print("\n===", note + git(repository, "log", "-1", "--format=%h %s", commit).strip())
    for one in (drift.fragment, behind.twin):
        print(f"{one.path.removeprefix(top)[1:]}:{one.start_line} {one.name}")
    print(missing_diff(drift, behind, "the twin"), flush=True)


def left_behind(history: History, case: Case) -> list[tuple[Drift, LeftBehind]]:
    """The findings that lead from the place of a first change to the file of the later one."""
    first, top = case.first, history.engine.roots[0]
    return [
        (drift, behind)
        for drift in drifts(history, f"{top}/{first.path}".__eq__, once=False)
        if drift.fragment.start_line <= first.new.stop + 1 and first.new.start <= drift.fragment.end_line
        for behind in drift.behind
        if behind.twin.path == f"{top}/{case.later.path}"
    ]


def replay(repository: Path, last: str, most: int, engine: Engine) -> None:
    count = 0
    for commit, files in repeated(repository, last, most, engine):
        count += 1
        for drift in drifts(history_of(repository, commit, files, engine), bool) if files else ():
            show(repository, commit, drift, drift.behind[0], engine.roots[0])
    print(f"\ncommits: {count}")


def replay_late(repository: Path, engine: Engine) -> None:
    """One case for each commit, and only where the two count as copies."""
    shown = set()
    for case in (one for one in cases_of(repository) if one.first.commit not in shown):
        history = history_of(repository, case.first.commit, {case.first.path, case.later.path}, engine)
        with patch("clonelens.history.drift.concerns_twin", return_value=True):
            candidates = left_behind(history, case)
        if candidates:
            shown.add(case.first.commit)
            found = left_behind(history, case)
            note = "reported: " if found else "missed: "
            show(repository, case.first.commit, *(found or candidates)[0], engine.roots[0], note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--last", default="HEAD")
    parser.add_argument("--count", type=int, default=2000, help="of the commits that change code")
    parser.add_argument("--late", action="store_true", help="in the whole history")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as empty, Engine([empty]) as engine:
        if arguments.late:
            replay_late(arguments.repository, engine)
        else:
            replay(arguments.repository, arguments.last, arguments.count, engine)


if __name__ == "__main__":
    main()
