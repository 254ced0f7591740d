"""GitHub Actions' workflow commands, which put findings on a pull request's lines without any permission."""

from clonelens.core.escaping import printable
from clonelens.core.files import shown_path
from clonelens.reports.findings import Findings, Rule
from clonelens.reports.wording import full_reason

_TITLES = {Rule.CLONE: "Copy", Rule.NEW_CLONE: "New copy", Rule.DRIFT: "Drift"}
# GitHub shows no more errors for a step, and no more warnings.
_MOST_OF_A_LEVEL = 10
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(findings: Findings, top: str) -> str:
    """Paths start from `top`, which is the top of the repository."""
    levels: dict[str, list[str]] = {"error": [], "warning": []}

    def add(fails: bool, title: str, path: str, first: int, last: int, *lines: str) -> None:
        level, file = (
            "error" if fails else "warning",
            printable(shown_path(path, top)).translate(_IN_PROPERTY),
        )
        message = "\n".join(map(printable, lines)).translate(_IN_MESSAGE)
        levels[level].append(f"::{level} file={file},line={first},endLine={last},title={title}::{message}\n")

    for omission in findings.unjudged:
        add(True, "Not judged", omission.path, 1, 1, f"Skipped ({full_reason(omission)}).", *findings.notices)
    for one in findings.findings:
        lines = one.fragment.start_line, one.fragment.end_line
        add(one.fails, _TITLES[one.rule], one.fragment.path, *lines, one.message, *one.diff.splitlines())
    commands = [command for level in levels.values() for command in level[:_MOST_OF_A_LEVEL]]
    if rest := sum(map(len, levels.values())) - len(commands):
        commands.append(f"::notice title=clonelens::The log has {rest:,} more.\n")
    return "".join(commands)
