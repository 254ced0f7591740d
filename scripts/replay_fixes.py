"""Measures the audit on real history: changes that reached one copy first, and its twin only later.

    python scripts/replay_fixes.py REPOSITORY... [--most N]

For each such case it audits the commit before the later one, in a clone of its own, with the history since
the first. A case is reported if a missed fix is found at the lines that the maintainers then changed. A patch
is right if it makes those lines what they made them, and changes nothing that they left, layout aside.
"""

import argparse
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from rapidfuzz.distance import Indel

from clonelens.audit.audit import AuditFinding, audit
from clonelens.core.results import Confidence
from clonelens.diff.patches import edited
from clonelens.engine.engine import Engine
from late_twins import Case, around, cases_of, git, lines_at, words_of

_NEAR_LINES = _NEAR_WORDS = 3
_COLUMNS = ("cases", "reported", "likely", "patches", "right")


def outcome(clone: Path, case: Case) -> tuple[list[str], AuditFinding | None]:
    """The columns that a case counts in. One in a file that a scan leaves out counts in none."""
    later, path = case.later, str(clone / case.later.path)
    subprocess.run(["git", "-C", clone, "checkout", "-qf", "--detach", f"{later.commit}^"], check=True)
    with Engine([clone]) as engine:
        engine.load()
        if not (parsed := engine.file(path)) or parsed.skipped:
            return [], None
        findings = audit(engine, [path], since=f"{case.first.commit}^").findings
    lines = range(later.old.start + 1 - _NEAR_LINES, later.old.stop + 1 + _NEAR_LINES)
    found = [
        one for one in findings if one.commit and any(line in lines for line in (one.line, *dict(one.change)))
    ]
    if not found:
        return ["cases"], None
    finding = max(found, key=lambda one: bool(one.commit and one.commit.hash == case.first.commit))
    counts = {
        "likely": finding.confidence is Confidence.LIKELY,
        "patches": bool(finding.edits),
        "right": bool(finding.edits) and _is_right(clone, case, finding),
    }
    return ["cases", "reported", *(name for name, counted in counts.items() if counted)], finding


def _is_right(clone: Path, case: Case, finding: AuditFinding) -> bool:
    later = case.later
    before, after = (lines_at(clone, commit, later.path) for commit in (f"{later.commit}^", later.commit))
    patched = edited(finding.fragment.file.text, finding.edits).decode(errors="replace")
    old, ours, theirs = map(words_of, ("\n".join(before), patched, "\n".join(after)))
    above, made, below = around(after, later.new)
    lines = " ".join([*above[-_NEAR_WORDS:], *made, *below[:_NEAR_WORDS]])
    return " ".join(ours).count(lines) > " ".join(old).count(lines) and _lies_between(old, ours, theirs)


def _lies_between(start: list[str], middle: list[str], end: list[str]) -> bool:
    return Indel.distance(start, middle) + Indel.distance(middle, end) == Indel.distance(start, end)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--most", type=int, default=40, help="cases of each repository, drawn at random")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    print("repository", *_COLUMNS, sep="\t")
    for repository in arguments.repositories:
        cases = list(cases_of(repository))
        drawn = sorted(random.Random(0).sample(range(len(cases)), min(arguments.most, len(cases))))
        with tempfile.TemporaryDirectory() as folder:
            clone = Path(folder).resolve()
            git(clone, "clone", "--shared", "--no-checkout", str(repository.resolve()), ".")
            counts = Counter(column for number in drawn for column in outcome(clone, cases[number])[0])
        total += counts
        print(repository.name, *(counts[column] for column in _COLUMNS), sep="\t", flush=True)
    print("all", *(total[column] for column in _COLUMNS), sep="\t")


if __name__ == "__main__":
    main()
