"""The gate's result for a terminal, and as JSON. The other formats are those of any findings."""

from collections.abc import Iterator

from clonelens.core.escaping import printable
from clonelens.core.files import shown_path
from clonelens.gate.verdict import KINDS
from clonelens.reports.findings import Finding, Findings, Rule
from clonelens.reports.json import json_text, member_record, omission_records
from clonelens.reports.text import Ink, paint
from clonelens.reports.wording import full_reason, likeness, location

_MOST_TWINS = 3
_MOST_MADE = 5
_DIFF_INKS = {"+": Ink.GREEN, "-": Ink.RED, "@": Ink.DIM}


def as_text(result: Findings, colour: bool) -> str:
    lines = [line for finding in result.findings for line in _finding_lines(finding, result.base, colour)]
    made = {omission for omission in result.skipped if omission.reason in ("generated", "minified")}
    named = result.skipped if len(made) <= _MOST_MADE else [one for one in result.skipped if one not in made]
    if len(named) < len(result.skipped):
        summary = f"Skipped {len(made):,} generated or minified files: --format json lists them."
        lines.append(paint(summary, Ink.DIM, colour))
    for omission in named:
        skipped = f"Skipped {shown_path(omission.path, result.base)} ({full_reason(omission)})."
        lines.append(paint(skipped, Ink.YELLOW, colour))
    has_failed = any(finding.fails for finding in result.findings)
    lines.append(paint(result.headline, Ink.RED if has_failed else Ink.GREEN, colour))
    hints = list(result.notices)
    if has_failed:
        hints.append("To keep a copy on purpose, put a `clonelens: ignore REASON` comment above it.")
    return "\n".join([*lines, *(paint(hint, Ink.DIM, colour) for hint in hints), ""])


def as_json(result: Findings) -> str:
    return json_text(
        {
            "version": 1,
            "passed": not any(finding.fails for finding in result.findings),
            "summary": printable(result.headline),
            "findings": [_finding_record(finding, result.base) for finding in result.findings],
            "skipped": omission_records(result.skipped, result.base),
            "notices": [printable(notice) for notice in result.notices],
        }
    )


def _finding_lines(finding: Finding, base: str, colour: bool) -> Iterator[str]:
    label = "drift" if finding.rule is Rule.DRIFT else "new copy"
    yield (
        f"{paint(location(finding.fragment, base), Ink.CYAN, colour)}: "
        f"{paint(label, Ink.RED if finding.fails else Ink.YELLOW, colour)}: {printable(finding.message)}"
    )
    for pair in finding.twins[1:_MOST_TWINS]:
        also = f"    also {location(pair.b, base)} {pair.b.name} ({likeness(pair.type, pair.score)})"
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
    }
