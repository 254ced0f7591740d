"""An audit as text, as JSON and as a patch. The other formats are those of any findings."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from clonelens.audit.audit import Audit, AuditFinding
from clonelens.audit.dismissals import COMMENT
from clonelens.core.escaping import printable, spelled_out
from clonelens.core.files import shown_path
from clonelens.core.results import Confidence
from clonelens.diff.patches import changed_lines
from clonelens.engine.engine import Engine
from clonelens.history.mending import patch_for
from clonelens.history.missing_lines import diff_of
from clonelens.reports import findings as reported
from clonelens.reports.json import VERSION, json_text, member_record, omission_records
from clonelens.reports.report import View
from clonelens.reports.text import Ink, paint
from clonelens.reports.wording import cell_note, counted

_MOST_GROUPS = 20
_MOST_ALIKE = 5
_MOST_LINES = 12
_INKS = {"+": Ink.GREEN, "-": Ink.RED}


def listed(result: Audit, with_possible: bool) -> list[AuditFinding]:
    return [one for one in result.findings if with_possible or one.confidence is Confidence.LIKELY]


def headline(result: Audit) -> str:
    likely = len(listed(result, with_possible=False))
    history = f", from {counted(result.commits, 'commit')} and today's code" if result.commits else ""
    found = counted(likely, "likely mistake") if likely else "No likely mistakes"
    if weaker := len(result.findings) - likely:
        return f"{found} in copies and {counted(weaker, 'possible one')}{history}."
    return f"{found} in copies{history}."


def as_brief(result: Audit, most: int) -> str:
    """Plain text that begins with the result, has the `most` suspicious groups, and names no option."""
    groups = _groups(listed(result, with_possible=False))
    lines = [line for group in groups[:most] for line in _group_lines(group, result.base, View())]
    if rest := sum(map(len, groups[most:])):
        lines.append(f"... and {rest:,} more: give a path to narrow down.")
    return "\n".join([headline(result), *map(printable, result.notices), "", *lines]).strip()


def as_text(result: Audit, view: View) -> str:
    colour, shown = view.colour, listed(result, view.possible)
    groups = _groups(shown)
    kept = groups if view.uncut else groups[:_MOST_GROUPS]
    lines = [line for group in kept for line in _group_lines(group, result.base, view)]
    hints = list(result.notices)
    if rest := sum(map(len, groups[len(kept) :])):
        hints.append(f"{rest:,} more are not listed: --all shows them.")
    if len(shown) < len(result.findings):
        hints.append("Possible ones are mostly features and refactoring: --show-possible lists them.")
    if result.skipped:
        hints.append(f"Skipped {counted(len(result.skipped), 'file')}: clonelens scan names them.")
    if mended := sum(bool(one.edits) for one in shown):
        hints.append(f"--format patch writes {counted(mended, 'mend')} for git apply. Read them first.")
    if shown:
        hints.append(f"Where a copy differs on purpose, put a `{COMMENT} REASON` comment above that line.")
    summary = [paint(headline(result), Ink.BOLD, colour), *(paint(one, Ink.DIM, colour) for one in hints)]
    return "\n".join([*lines, *summary, ""])


def as_json(result: Audit) -> str:
    return json_text(
        {
            "version": VERSION,
            "summary": headline(result),
            "commits": result.commits,
            "findings": [_record(one, result.base) for one in result.findings],
            "skipped": omission_records(result.skipped, result.base),
            "notices": [printable(notice) for notice in result.notices],
        }
    )


def as_findings(engine: Engine, result: Audit, with_possible: bool, fails: bool) -> reported.Findings:
    """For the formats that any findings have."""
    shown, base = listed(result, with_possible), result.base
    pairs = iter(engine.compare([(one.fragment, twin) for one in shown for twin in one.twins]))
    seen: Counter[tuple[object, ...]] = Counter()
    findings = []
    for one in shown:
        path = shown_path(one.fragment.path, base)
        seen[identity := (one.problem.value, path, one.fragment.name, one.identity)] += 1
        finding = reported.Finding(
            one.problem,
            f"Line {one.line}: {one.message}",
            one.fragment,
            tuple(replace(next(pairs), confidence=one.confidence) for _ in one.twins),
            reported.fingerprint_of(*identity, seen[identity]),
            fails,
            diff_of(_change(one), path),
            ((one.fragment, one.edits),) if one.edits else (),
            one.line,
            f'The commit is of {one.commit.date}: "{one.commit.subject}".' if one.commit else "",
        )
        findings.append(finding)
    return reported.Findings(headline(result), tuple(findings), base, result.skipped, result.notices)


def _groups(findings: Sequence[AuditFinding]) -> list[list[AuditFinding]]:
    return [list(group) for _, group in groupby(findings, lambda one: one.group)]


def _change(finding: AuditFinding) -> Sequence[tuple[int, Sequence[str]]]:
    """In the copy's own words where it fits there, and else as its twin has it."""
    return changed_lines(finding.fragment.file, finding.edits) if finding.edits else finding.change


def _place(finding: AuditFinding, base: str) -> str:
    return f"{shown_path(finding.fragment.path, base)}:{finding.line}{cell_note(finding.fragment.cell)}"


def _group_lines(group: Sequence[AuditFinding], base: str, view: View) -> Iterator[str]:
    first, colour = group[0], view.colour
    label = first.problem.replace("-", " ")
    label = label if first.confidence is Confidence.LIKELY else f"possible {label}"
    yield (
        f"{paint(_place(first, base), Ink.CYAN, colour)}: {paint(label, Ink.YELLOW, colour)} "
        f"in {paint(first.fragment.name, Ink.BOLD, colour)}"
    )
    yield f"    {printable(first.message)}"
    if first.commit:
        yield paint(
            f"    {first.commit.date}: {textwrap.shorten(first.commit.subject, 100)}", Ink.DIM, colour
        )
    elif first.problem is reported.Rule.ODD_ONE_OUT:
        twin = first.twins[0]
        yield paint(
            f"    Compare {twin.name} at {shown_path(twin.path, base)}:{twin.start_line}.", Ink.DIM, colour
        )
    lines = [
        line for number, (_, some) in enumerate(_change(first)) for line in ["..."][:number] + list(some)
    ]
    if len(lines) > _MOST_LINES + 1 and not view.uncut:
        lines[_MOST_LINES:] = [f"... and {len(lines) - _MOST_LINES} more lines"]
    if first.obstacle:
        yield paint(f"    There is no patch, since {first.obstacle}. The change is:", Ink.DIM, colour)
    yield from ("    " + paint(line, _INKS.get(line[:1], Ink.PLAIN), colour) for line in lines)
    others = group[1:] if view.uncut or len(group) <= _MOST_ALIKE + 2 else group[1 : _MOST_ALIKE + 1]
    for one in others:
        yield f"    Also {paint(_place(one, base), Ink.CYAN, colour)} in {printable(one.fragment.name)}"
    if rest := len(group) - 1 - len(others):
        yield paint(f"    ... and {rest:,} more copies", Ink.DIM, colour)
    yield ""


def _record(finding: AuditFinding, base: str) -> dict[str, object]:
    commit = finding.commit
    return member_record(finding.fragment, base) | {
        "line": finding.line,
        "problem": finding.problem,
        "confidence": finding.confidence,
        "score": finding.score,
        "group": finding.group,
        "message": printable(finding.message),
        "twins": [member_record(twin, base) for twin in finding.twins],
        "commit": commit and {"hash": commit.hash, "date": commit.date, "subject": commit.subject},
        "diff": spelled_out(diff_of(_change(finding), shown_path(finding.fragment.path, base))),
        "patch": patch_for([(finding.fragment, finding.edits)]) or None,
    }
