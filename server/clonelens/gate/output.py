"""The gate's result for a terminal, and as JSON. The other formats are those of any findings."""

from collections.abc import Iterator

from clonelens.core.escaping import printable
from clonelens.core.files import shown_path
from clonelens.core.results import Omission
from clonelens.gate.verdict import KINDS
from clonelens.history.mending import patch_for
from clonelens.reports.findings import Finding, Findings, Rule
from clonelens.reports.hits import advice_lines, advice_record
from clonelens.reports.json import json_text, member_record, omission_records
from clonelens.reports.text import Ink, paint
from clonelens.reports.wording import full_reason, likeness, location, title

_MOST_TWINS = 3
_MOST_NAMED = 5
_DIFF_INKS = {"+": Ink.GREEN, "-": Ink.RED, "@": Ink.DIM}


def as_text(result: Findings, colour: bool) -> str:
    lines = [line for finding in result.findings for line in _finding_lines(finding, result.base, colour)]
    lines += [line for pair in result.advice for line in advice_lines(pair, result.base, colour)]
    lines += _skipped_lines(result, colour)
    lines.append(paint(result.headline, Ink.RED if result.fails else Ink.GREEN, colour))
    hints = list(result.notices)
    if any(finding.mends for finding in result.findings):
        hints.append("--format patch writes the same change for the twins, for git apply.")
    if any(finding.fails for finding in result.findings):
        hints.append("To keep a copy on purpose, put a `clonelens: ignore REASON` comment above it.")
    return "\n".join([*lines, *(paint(hint, Ink.DIM, colour) for hint in hints), ""])


def as_json(result: Findings) -> str:
    return json_text(
        {
            "version": 1,
            "passed": not result.fails,
            "summary": printable(result.headline),
            "findings": [_finding_record(finding, result.base) for finding in result.findings],
            "advice": [advice_record(pair, result.base) for pair in result.advice],
            "skipped": omission_records(result.skipped, result.base),
            "notices": [printable(notice) for notice in result.notices],
        }
    )


def _skipped_lines(result: Findings, colour: bool) -> Iterator[str]:
    """Many files with one reason share a line, so that they cannot bury the others."""
    groups: dict[str, list[Omission]] = {}
    for omission in result.skipped:
        groups.setdefault(full_reason(omission), []).append(omission)
    for reason, group in groups.items():
        ink = Ink.RED if group[0] in result.unjudged else Ink.YELLOW
        names = [shown_path(one.path, result.base) for one in group]
        if len(names) <= _MOST_NAMED:
            yield from (paint(f"Skipped {name} ({reason}).", ink, colour) for name in names)
        else:
            some = ", ".join(names[:2])
            yield paint(
                f"Skipped {some} and {len(names) - 2:,} more ({reason}): --format json lists them.",
                ink,
                colour,
            )


def _finding_lines(finding: Finding, base: str, colour: bool) -> Iterator[str]:
    label = "drift" if finding.rule is Rule.DRIFT else "new copy"
    yield (
        f"{paint(location(finding.fragment, base), Ink.CYAN, colour)}: "
        f"{paint(label, Ink.RED if finding.fails else Ink.YELLOW, colour)}: {printable(finding.message)}"
    )
    for pair in finding.twins[1:_MOST_TWINS]:
        also = f"    also {location(pair.b, base)} {title(pair.b)} ({likeness(pair)})"
        yield paint(also, Ink.DIM, colour)
    for line in finding.diff.split("\n") if finding.diff else ():
        yield "    " + paint(line, _DIFF_INKS.get(line[:1], Ink.PLAIN), colour)
    yield ""


def _finding_record(finding: Finding, base: str) -> dict[str, object]:
    return member_record(finding.fragment, base) | {
        "kind": KINDS[finding.rule],
        "fails": finding.fails,
        "message": printable(finding.message),
        "twins": [
            member_record(pair.b, base)
            | {"score": pair.score, "type": pair.type, "confidence": pair.confidence}
            for pair in finding.twins
        ],
        "diff": finding.diff.encode(errors="replace").decode(),
        "patch": patch_for(finding.mends) or None,
    }
