"""Replay the last commits of a repository through the gate, as if each were a pull request.

    python scripts/replay_commits.py REPOSITORY [--last REF] [--count 100] [--jscpd PROGRAM]

Each commit that is no merge is checked against its parent, in a clone. One engine follows them all, so the
settings are those of the first. The findings are printed with their code and without their scores, for
labelling. With --jscpd, so are its new clones that no finding touches, and of which the commit wrote half.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from clonelens.engine.engine import Engine
from clonelens.gate.copies import new_copies
from clonelens.gate.output import as_json
from clonelens.gate.verdict import Changes, judge
from clonelens.history.commits import Commits
from clonelens.history.drift import drifts
from clonelens.history.present import Present
from clonelens.workspace.conventions import is_test_path

_MOST_LINES = 40
_NOT_CODE = ("json", "yml", "yaml", "toml", "xml", "svg", "md", "txt", "po", "css", "scss", "less", "min.js")


class Span(NamedTuple):
    """Some lines of a file."""

    path: str
    first: int
    last: int

    def overlaps(self, other: "Span") -> bool:
        """Whether they share a line."""
        return self.path == other.path and self.first <= other.last and other.first <= self.last


def main() -> None:
    """Replay what the command line names."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repository", type=Path)
    parser.add_argument("--last", default="HEAD")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--jscpd", type=Path)
    arguments = parser.parse_args()
    listing = ["rev-list", "--no-merges", "--min-parents=1", "--reverse", f"-{arguments.count}"]
    commits = run(arguments.repository, "git", *listing, arguments.last).split()
    totals = Counter(commits=len(commits))
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree").resolve()
        run(Path(), "git", "clone", "--quiet", "--shared", "--no-checkout", arguments.repository, tree)
        run(tree, "git", "checkout", "--quiet", "--force", commits[0])
        with Engine([tree]) as engine:
            for commit in commits:
                run(tree, "git", "checkout", "--quiet", "--force", commit)
                totals.update(_replay(tree, engine, arguments.jscpd and arguments.jscpd.resolve()))
    print("\n" + ", ".join(f"{name}: {count}" for name, count in totals.items()))


def run(folder: Path, *command: str | Path) -> str:
    """A command's output. Only git may not exit with 1."""
    result = subprocess.run(
        command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    if result.returncode not in (0, command[0] != "git"):
        raise SystemExit(result.stderr)
    return result.stdout


def _checked(tree: Path, engine: Engine) -> dict[str, Any]:
    """What `check --base HEAD^ --format json` finds."""
    past = Commits(Present(engine, {}), run(tree, "git", "rev-parse", "HEAD^").split())
    history = past.history()
    changes = Changes(new_copies(history, bool), drifts(history, bool), past.unread())
    return dict(json.loads(as_json(judge(changes, engine, bool, ["new"], "", str(tree)))))


def _replay(tree: Path, engine: Engine, jscpd: Path | None) -> Iterator[str]:
    """Prints what is found in the commit that is checked out, and yields a word for each thing to count."""
    title = run(tree, "git", "log", "-1", "--format=%h %s").strip()
    result = _checked(tree, engine)
    yield from [] if result["passed"] else ["failed commits"]
    named = []
    for finding in result["findings"]:
        spans = [
            Span(one["path"], one["start_line"], one["end_line"]) for one in (finding, *finding["twins"])
        ]
        kind = "excused" if finding["kind"] == "new" and not finding["fails"] else finding["kind"]
        print(f"\n=== {kind} {finding['twins'][0]['kind']} in {title}")
        print(re.sub(r" \([\w ]+, \d+%[\w ]*\)", "", finding["message"]))
        print(finding["diff"], end="\n" if finding["diff"] else "")
        _show(tree, spans[finding["kind"] == "drift" : 2])
        named += spans
        yield kind
    for spans in _new_for_jscpd(tree, jscpd) if jscpd else ():
        yield "new for jscpd"
        if not any(one.overlaps(other) for one in spans for other in named):
            if all(is_test_path(one.path) for one in spans):
                yield "jscpd only, in tests"
            elif all(2 * len(_written(tree, one)) < one.last - one.first + 1 for one in spans):
                yield "jscpd only, in old code"
            else:
                print(f"\n=== jscpd only in {title}")
                _show(tree, spans)
                yield "jscpd only, shown"
    sys.stdout.flush()


def _new_for_jscpd(tree: Path, jscpd: Path) -> Iterator[list[Span]]:
    """With its default settings, whatever the repository's own say, and without data, prose and styles."""
    settings = tree.with_name("jscpd.json")
    settings.write_text(json.dumps({"ignore": [f"**/*.{extension}" for extension in _NOT_CODE]}))
    options = ["--baseline-from-ref=HEAD^", "--reporters=json", f"--config={settings}", "--workers=1"]
    run(tree, jscpd, ".", *options, f"--output={tree.parent}")
    clones: list[dict[str, Any]] = json.loads(tree.with_name("jscpd-report.json").read_bytes())["duplicates"]
    for clone in (clone for clone in clones if clone["isNew"]):
        sides = clone["firstFile"], clone["secondFile"]
        # The name of code inside another kind of file ends in its language.
        yield [Span(one["name"].partition(":")[0], one["start"], one["end"]) for one in sides]


def _written(tree: Path, span: Span) -> set[int]:
    """The lines of a span that the commit wrote."""
    diff = run(tree, "git", "--literal-pathspecs", "diff", "--unified=0", "HEAD^", "HEAD", "--", span.path)
    hunks = re.findall(r"(?m)^@@ \S+ \+(\d+)(?:,(\d+))?", diff)
    added = {int(start) + step for start, count in hunks for step in range(int(count or 1))}
    return added.intersection(range(span.first, span.last + 1))


def _show(tree: Path, spans: list[Span]) -> None:
    """The lines that the commit wrote have a plus."""
    for span in spans:
        written, lines = _written(tree, span), (tree / span.path).read_text("utf-8", "replace").split("\n")
        print(f"--- {span.path}:{span.first}-{span.last}, {len(written)} lines written")
        for number in range(span.first, min(span.last, span.first + _MOST_LINES, len(lines)) + 1):
            print("+" if number in written else " ", lines[number - 1][:200])


if __name__ == "__main__":
    main()
