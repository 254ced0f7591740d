"""Markdown that fits in a pull request comment, however large the result."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.results import Confidence, Family, Omission, Pair
from clonelens.diff.likeness import farthest_pair
from clonelens.diff.side_by_side import compact_diff, differences
from clonelens.plans.plan import Plan, drafts_within
from clonelens.reports import wording
from clonelens.reports.findings import Finding, Findings
from clonelens.reports.markdown_text import code_span, fenced, plain
from clonelens.reports.plan_outline import BRIEF, PlanOutline, plan_headline
from clonelens.reports.plans import blocks_markdown
from clonelens.reports.report import Report
from clonelens.reports.wording import counted

# GitHub takes 65,536 characters in a comment. The rest is room for the summary and the skipped files.
_MOST_CHARACTERS = 48_000
_MOST_SECTIONS = 15
_MOST_ITEMS = 6
_WIDEST_TEXT = 400
_LONGEST_PLAN, _PLANNED_TOKENS = 5_000, 25_000


def render(report: Report) -> str:
    scan, view = report.scan, report.view
    likely = wording.at_level(scan.families, Confidence.LIKELY)
    families = scan.families if view.possible else likely
    notes = [wording.extent(scan), wording.coverage(scan)]
    if scan.not_read:
        notes.append(wording.unread_note(scan))
    if rest := len(scan.families) - len(likely):
        notes.append(f"{counted(rest, 'possible family')}{'' if view.possible else ', not listed'}.")
    if scan.left_out:
        notes.append(f"Left out {', '.join(wording.left_out_counts(scan.left_out))}.")
    drafts = drafts_within(
        [] if report.against else families[:_MOST_SECTIONS], _PLANNED_TOKENS, report.engine
    )
    plans = [draft.plan() if draft else None for draft in drafts]
    sections = (_family(rank, *both, report) for rank, both in enumerate(zip_longest(families, plans), 1))
    return _document(
        wording.headline(scan, report.against),
        scan.notices,
        *(sections if view.uncut else _fitting(sections, len(families), "family")),
        _omissions("Skipped", scan.skipped, report.base, view.uncut),
        _omissions("Left out", scan.left_out, report.base, view.uncut) if view.left_out else "",
        plain(" ".join(notes)),
    )


def render_findings(findings: Findings) -> str:
    ranked = sorted(findings.findings, key=lambda finding: not finding.fails)
    return _document(
        findings.headline,
        findings.notices,
        *_fitting((_finding(finding, findings) for finding in ranked), len(ranked), "finding"),
        _omissions("Skipped", findings.skipped, findings.base, False),
    )


def _document(headline: str, notices: Sequence[str], *blocks: str) -> str:
    quotes = (f"> {plain(_clipped(notice))}" for notice in notices)
    return "\n\n".join(filter(None, ["## clonelens", plain(_clipped(headline)), *quotes, *blocks])) + "\n"


def _fitting(sections: Iterable[str], total: int, noun: str) -> Iterator[str]:
    room = _MOST_CHARACTERS
    for section in islice(sections, _MOST_SECTIONS):
        room -= len(section)
        if room < 0:
            break
        total -= 1
        yield section
    if total:
        yield f"... and {counted(total, f'more {noun}')}: `--format html` shows all."


def _family(rank: int, family: Family, plan: Plan | None, report: Report) -> str:
    pair = farthest_pair(family)
    labels = [str(wording.likeness(pair)), report.pattern(family)]
    if family.confidence is Confidence.POSSIBLE:
        labels.append("possible")
    title = f"#### {rank}. {wording.saving(family, report.against)}: {', '.join(filter(None, labels))}"
    members = [
        f"{code_span(f'#{number}')} {_fragment(member, report.base)}"
        for number, member in enumerate(family.members, 1)
    ]
    parts = [title, _list(members, report.view.uncut)]
    if diff := _diff(pair):
        sides = f"From {_place(pair.a, report.base)} to {_place(pair.b, report.base)}:"
        parts.append(_folded("Differences", f"{sides}\n\n{diff}"))
    if plan:
        steps = blocks_markdown(PlanOutline(plan, report.base, BRIEF).blocks(), is_compact=True)
        more = code_span(f"clonelens explain {family.id}") + " shows the whole plan."
        parts.append(
            _folded(
                f"Plan: {plan_headline(plan)}", f"{steps}\n\n{more}" if len(steps) <= _LONGEST_PLAN else more
            )
        )
    elif not report.against:
        parts.append(code_span(f"clonelens explain {family.id}") + " plans the merge.")
    return "\n\n".join(parts)


def _folded(summary: str, content: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{content}\n\n</details>"


def _finding(finding: Finding, findings: Findings) -> str:
    twins = [f"{_fragment(pair.b, findings.base)}: {wording.likeness(pair)}" for pair in finding.twins]
    diff = ""
    if finding.diff:
        diff = fenced(map(_clipped, finding.diff.splitlines()[:40]), "diff")
    elif finding.twins:
        diff = _diff(finding.twins[0].reversed())
    title = f"#### {_fragment(finding.fragment, findings.base)}"
    message = (_with_code if finding.line else plain)(_clipped(finding.message))
    return "\n\n".join(
        filter(None, [title, message, plain(_clipped(finding.cause)), _list(twins, False), diff])
    )


def _with_code(text: str) -> str:
    parts = re.split(r"(?<= )`([^`]+)`(?=[ ;,.])", text)
    return "".join(
        code_span(part) if number % 2 else " " * (number > 0 and part[:1] == " ") + plain(part)
        for number, part in enumerate(parts)
    )


def _diff(pair: Pair) -> str:
    lines = compact_diff(differences(pair.a, pair.b))
    return fenced(map(_clipped, lines), "diff") if lines else ""


def _omissions(title: str, omissions: Sequence[Omission], base: str, uncut: bool) -> str:
    """The rarest reasons first, so that many generated files cannot hide an unreadable one."""
    counts = Counter(one.reason for one in omissions)
    items = [
        f"{code_span(_clipped(wording.omitted_place(one, base)))}: "
        + plain(_clipped(wording.full_reason(one)))
        for one in sorted(omissions, key=lambda one: counts[one.reason])
    ]
    return f"#### {title}\n\n{_list(items, uncut)}" if items else ""


def _list(items: Sequence[str], uncut: bool) -> str:
    if not uncut and len(items) > _MOST_ITEMS + 1:
        items = [*items[:_MOST_ITEMS], f"... and {len(items) - _MOST_ITEMS:,} more"]
    return "\n".join(f"- {item}" for item in items)


def _fragment(fragment: Fragment, base: str) -> str:
    kind = "block in " * (fragment.kind is FragmentKind.BLOCK)
    return f"{kind}{code_span(_clipped(fragment.name))} at {_place(fragment, base)}"


def _place(fragment: Fragment, base: str) -> str:
    return code_span(_clipped(wording.location(fragment, base)))


def _clipped(text: str) -> str:
    return text if len(text) <= _WIDEST_TEXT else text[:_WIDEST_TEXT] + "..."
