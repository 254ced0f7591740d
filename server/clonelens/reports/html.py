"""The HTML report: a summary, and the data from which assets/report.js draws the rest as it is needed."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.escaping import printable
from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment
from clonelens.core.results import Confidence, Family, Omission, Pair, Relation
from clonelens.diff.likeness import farthest_pair
from clonelens.reports import wording
from clonelens.reports.findings import Findings
from clonelens.reports.html_code import CHUNK_SIZE, Copies, packed_code
from clonelens.reports.page import asset, escape, page, table, tiles
from clonelens.reports.report import Report
from clonelens.syntax.languages import LANGUAGES

_SCRIPTS = ("elements.js", "comparison.js", "folders.js", "report.js")


class _Entry(Struct, frozen=True, omit_defaults=True):
    """A family or a finding. A member is its path, name, first line, length, language and cell."""

    title: str
    type: str
    likeness: str
    confidence: Confidence
    members: list[tuple[str, str, int, int, str, int | None]]
    pattern: str | None = None
    message: str = ""
    diff: str = ""


def render(report: Report) -> str:
    scan = report.scan
    likely = wording.at_level(scan.families, Confidence.LIKELY)
    totals = scan.totals
    figures = [
        (wording.share(totals.copied_lines, totals.compared_lines), "of the compared code is copied"),
        (f"{len(likely):,}", "likely families"),
        (f"{len(scan.families) - len(likely):,}", "possible families"),
    ]
    if not report.against:
        figures.insert(1, (f"{totals.removable_lines:,}", "removable lines"))
    against = f" Compared with {report.against}." if report.against else ""
    left_out = f"Left out {', '.join(wording.left_out_counts(scan.left_out))}." if scan.left_out else ""
    entries = [
        replace(
            _entry(wording.saving(family, report.against), family.members, family, report.base),
            pattern=report.pattern(family),
        )
        for family in scan.families
    ]
    return _page(
        intro=f'<p class="muted">{escape(wording.extent(scan) + against)}</p>'
        + f'<p class="muted">{escape(wording.coverage(scan))}</p>'
        + (f'<p class="muted">{escape(wording.unread_note(scan))}</p>' if scan.not_read else "")
        + _notices(scan.notices)
        + tiles(figures),
        outro=_omissions("Skipped", scan.skipped, report.base)
        + _omissions("Left out", scan.left_out if report.view.left_out else (), report.base)
        + f'<p class="muted">{escape(left_out)}</p>',
        entries=entries,
        code=packed_code([Copies(family.members, family.pairs) for family in scan.families]),
        noun="families",
        files=[(printable(report.path(path)), *lines) for path, lines in sorted(totals.by_file.items())],
    )


def render_findings(findings: Findings) -> str:
    entries, copies = [], []
    for finding in findings.findings:
        members = [finding.fragment, *(pair.b for pair in finding.twins)]
        closest = finding.twins[0] if finding.twins else None
        entry = _entry(finding.rule.replace("-", " "), members, closest, findings.base)
        diff = "\n".join(printable(line.expandtabs(4)) for line in finding.diff.split("\n"))
        entries.append(replace(entry, message=printable(finding.message), diff=diff))
        copies.append(Copies(members, [pair.reversed() for pair in finding.twins]))
    return _page(
        intro=f"<p>{escape(findings.headline)}</p>{_notices(findings.notices)}",
        outro=_omissions("Skipped", findings.skipped, findings.base),
        entries=entries,
        code=packed_code(copies),
        noun="findings",
    )


def _page(
    intro: str,
    outro: str,
    entries: Sequence[_Entry],
    code: Sequence[str],
    noun: str,
    files: Sequence[tuple[str, int, int]] = (),
) -> str:
    languages = sorted({member[4] for entry in entries for member in entry.members})
    data = {
        "noun": noun,
        "entries": entries,
        "files": files,
        "types": list(dict.fromkeys(Relation)),
        "languages": {
            name: {
                "comment": LANGUAGES[name].comment,
                "commentEnd": LANGUAGES[name].comment_end,
                "keywords": LANGUAGES[name].keywords.split(),
            }
            for name in languages
        },
        "chunkSize": CHUNK_SIZE,
        "code": code,
    }
    # Without any `<`, nothing in the data can end its element or open a comment.
    embedded = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    body = (
        f'{intro}{asset("report.html")}{outro}<script type="application/json" id="data">{embedded}</script>'
    )
    return page("clonelens report", body, asset("report.css"), "\n".join(map(asset, _SCRIPTS)))


def _entry(title: str, members: Sequence[Fragment], verdict: Family | Pair | None, base: str) -> _Entry:
    likeness = verdict and wording.likeness(
        farthest_pair(verdict) if isinstance(verdict, Family) else verdict
    )
    return _Entry(
        title=title,
        type=likeness.relation if likeness else "",
        likeness=str(likeness or ""),
        confidence=verdict.confidence if verdict else Confidence.LIKELY,
        members=[
            (
                printable(shown_path(one.path, base)),
                printable(one.name),
                one.start_line,
                one.lines,
                one.language,
                one.cell,
            )
            for one in members
        ],
    )


def _notices(notices: Sequence[str]) -> str:
    return "".join(f'<p class="notice">{escape(notice)}</p>' for notice in notices)


def _omissions(title: str, omissions: Sequence[Omission], base: str) -> str:
    if not omissions:
        return ""
    rows = ((f"{wording.omitted_place(one, base)} {one.name}", wording.full_reason(one)) for one in omissions)
    listing = table(("What", "Why"), rows)
    state = " open" if len(omissions) <= 10 else ""
    return f"<h2>{title}</h2><details{state}><summary>{len(omissions):,} in all</summary>{listing}</details>"
