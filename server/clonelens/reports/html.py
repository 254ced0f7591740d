"""The HTML report: a summary, and the data from which assets/report.js draws the rest as it is needed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import msgspec
from msgspec import Struct

from clonelens.core.cache import digest
from clonelens.core.escaping import printable
from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment
from clonelens.core.results import Confidence, Family, Omission, Relation
from clonelens.core.spreading import spread
from clonelens.diff.likeness import family_likeness
from clonelens.plans.plan import Draft, Plan, drafts_within
from clonelens.reports import wording
from clonelens.reports.findings import Finding, Findings, Rule
from clonelens.reports.html_code import CHUNK_SIZE, code_record, packed
from clonelens.reports.page import asset, escape, page, project_name, table, tiles
from clonelens.reports.plan_outline import USUAL, WHOLE, Limits, PlanOutline, plan_headline
from clonelens.reports.report import Report
from clonelens.syntax.languages import LANGUAGES
from clonelens.workspace.discovery import top_folder

_SCRIPTS = ("elements", "address", "text_diff", "comparison", "plan", "folders", "entry", "report")
_MOST_PLANS, _PLANNED_TOKENS = 50, 40_000
_FAMILIES_FOR_A_PROCESS = 100


class _Member(Struct, frozen=True, array_like=True, omit_defaults=True):
    path: str
    name: str
    start: int
    lines: int
    language: str
    is_block: bool = False
    cell: int | None = None
    is_library: bool = False


class _Entry(Struct, frozen=True, omit_defaults=True):
    """A family or a finding."""

    id: str
    title: str
    type: str
    likeness: str
    confidence: Confidence
    members: list[_Member]
    pattern: str | None = None
    message: str = ""
    diff: str = ""
    fails: bool | None = None


# With the code that is unpacked when it is opened.
_Item = tuple[_Entry, object]


def render(report: Report) -> str:
    scan, totals = report.scan, report.scan.totals
    likely = wording.at_level(scan.families, Confidence.LIKELY)
    figures = [
        (wording.share(totals.copied_lines, totals.compared_lines), "of the compared code is copied"),
        *([] if report.against else [(f"{totals.removable_lines:,}", "removable lines")]),
        (f"{len(likely):,}", "likely families"),
        (f"{len(scan.families) - len(likely):,}", "possible families"),
    ]
    notes = [wording.extent(scan), wording.coverage(scan), wording.unread_note(scan)]
    notes += [f"Compared with {report.against}, whose code is marked as the library's."] * bool(
        report.against
    )
    left_out = f"Left out {', '.join(wording.left_out_counts(scan.left_out))}." if scan.left_out else ""
    return _page(
        top_folder(report.engine.roots) if report.engine else report.base,
        intro=_headline(wording.headline(scan, report.against))
        + _notices(scan.notices)
        + (tiles(figures) if totals.compared_lines else "")
        + f'<p class="muted">{escape(" ".join(filter(None, notes)))}</p>',
        outro=_omissions("Skipped", scan.skipped, report.base)
        + _omissions("Left out", scan.left_out if report.view.left_out else (), report.base)
        + f'<p class="muted">{escape(left_out)}</p>',
        items=_families(report),
        noun="families",
        files=[(printable(report.path(path)), *lines) for path, lines in sorted(totals.by_file.items())],
        has_plans=not report.against,
    )


def render_plan(plan: Plan, base: str) -> str:
    item = _family(plan.family, plan, base, None, None, WHOLE)
    return _page(base, _headline(plan_headline(plan)), "", [item], "plan", has_plans=True)


def render_findings(findings: Findings) -> str:
    outcome = ("failed" if findings.fails else "passed") if findings.is_verdict else ""
    ranked = sorted(findings.findings, key=lambda finding: not finding.fails)
    return _page(
        findings.base,
        intro=_headline(findings.headline, outcome) + _notices(findings.notices),
        outro=_omissions("Changed, and not judged", findings.unjudged, findings.base)
        + _omissions("Skipped", findings.skipped, findings.base),
        items=(_finding(finding, findings) for finding in ranked),
        noun="findings",
    )


def _page(
    folder: str,
    intro: str,
    outro: str,
    items: Iterable[_Item],
    noun: str,
    files: Sequence[tuple[str, int, int]] = (),
    has_plans: bool = False,
) -> str:
    entries: list[_Entry] = []
    code = packed(_noting(items, entries))
    languages = sorted({member.language for entry in entries for member in entry.members})
    data = {
        "noun": noun,
        "entries": entries,
        "files": files,
        "types": list(Relation),
        "languages": {
            name: {
                "comment": LANGUAGES[name].comment,
                "commentEnd": LANGUAGES[name].comment_end,
                "keywords": LANGUAGES[name].keywords.split(),
            }
            for name in languages
        },
        "hasPlans": has_plans,
        "chunkSize": CHUNK_SIZE,
        "code": code,
    }
    # Without any `<`, nothing in the data can end its element or open a comment.
    embedded = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    body = (
        f'{intro}{asset("report.html")}{outro}<script type="application/json" id="data">{embedded}</script>'
    )
    script = "\n".join(asset(f"{name}.js") for name in _SCRIPTS)
    return page(f"clonelens report: {project_name(folder)}", body, asset("report.css"), script)


def _noting(items: Iterable[_Item], entries: list[_Entry]) -> Iterator[object]:
    """Gives the code of each, and notes its entry under an id that no other has."""
    seen: Counter[str] = Counter()
    for entry, code in items:
        seen[entry.id] += 1
        is_first = seen[entry.id] == 1
        entries.append(
            entry if is_first else msgspec.structs.replace(entry, id=f"{entry.id}-{seen[entry.id]}")
        )
        yield code


def _families(report: Report) -> Iterable[_Item]:
    """Comparing and planning are slow, so only the families whose files have changed are done anew."""
    families, engine = report.scan.families, report.engine
    drafts = drafts_within([] if report.against else families[:_MOST_PLANS], _PLANNED_TOKENS, engine)
    drafts += [None] * (len(families) - len(drafts))

    def items(numbers: Iterable[int]) -> list[bytes]:
        chosen = ((families[number], drafts[number]) for number in numbers)
        tasks = [
            partial(_encoded, *both, report.base, report.against, report.pattern(both[0])) for both in chosen
        ]
        return list(spread(tasks, _FAMILIES_FOR_A_PROCESS, engine.settings.workers if engine else None))

    if engine:
        kind = ascii(("html", report.base, report.against))
        encoded = engine.notes.worked_out(kind, list(map(_state, families, drafts)), items)
    else:
        encoded = items(range(len(families)))
    return map(msgspec.json.Decoder(tuple[_Entry, msgspec.Raw]).decode, encoded)


def _encoded(
    family: Family, draft: Draft | None, base: str, against: str | None, pattern: str | None
) -> bytes:
    return msgspec.json.encode(
        _family(family, draft.plan() if draft else None, base, against, pattern, USUAL)
    )


def _state(family: Family, draft: Draft | None) -> int:
    """All that a family's entry is made from."""
    members = [
        (one.place, one.exact, one.kind, one.language, one.library, one.is_test, digest(one.file.text))
        for one in family.members
    ]
    cells = [(one.start_line, one.file.notebook_lines) for one in family.members]
    pairs = [(one.a.place, one.b.place, one.score, one.type) for one in family.pairs]
    return digest(ascii((family.id, family.removable_lines, members, cells, pairs, draft and draft.callers)))


def _family(
    family: Family, plan: Plan | None, base: str, against: str | None, pattern: str | None, limits: Limits
) -> _Item:
    code, likeness = code_record(family.members, family.pairs), family_likeness(family)
    if plan:
        blocks = msgspec.to_builtins(list(PlanOutline(plan, base, limits).blocks()))
        code["plan"] = {"headline": plan_headline(plan), "blocks": _harmless(blocks)}
    title, members = wording.saving(family, against), _members(family.members, base)
    return _Entry(
        family.id, title, likeness.relation, str(likeness), family.confidence, members, pattern
    ), code


def _finding(finding: Finding, findings: Findings) -> _Item:
    members = [finding.fragment, *(pair.b for pair in finding.twins)]
    likeness = wording.likeness(finding.twins[0]) if finding.twins else None
    is_match = finding.rule is Rule.CLONE and not finding.is_likely
    entry = _Entry(
        finding.fingerprint[:12],
        "weaker match" if is_match else finding.rule.replace("-", " "),
        likeness.relation if likeness else "",
        str(likeness or ""),
        Confidence.LIKELY if finding.is_likely else Confidence.POSSIBLE,
        _members(members, findings.base),
        message=printable(finding.full_message),
        diff="\n".join(printable(line.expandtabs(4)) for line in finding.diff.split("\n")),
        fails=finding.fails if findings.is_verdict else None,
    )
    return entry, code_record(members, finding.twins, is_star=True)


def _members(members: Iterable[Fragment], base: str) -> list[_Member]:
    return [
        _Member(
            printable(shown_path(one.path, base)),
            printable(one.name),
            one.start_line,
            one.lines,
            one.language,
            one.kind == "block",
            one.cell,
            one.library is not None,
        )
        for one in members
    ]


def _harmless(value: object) -> object:
    if isinstance(value, dict):
        return {key: _harmless(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_harmless, value))
    return printable(value.expandtabs(4)) if isinstance(value, str) else value


def _headline(text: str, outcome: str = "") -> str:
    return f'<p class="headline {outcome}">{escape(text)}</p>'


def _notices(notices: Sequence[str]) -> str:
    return "".join(f'<p class="notice">{escape(notice)}</p>' for notice in notices)


def _omissions(title: str, omissions: Sequence[Omission], base: str) -> str:
    if not omissions:
        return ""
    rows = ((f"{wording.omitted_place(one, base)} {one.name}", wording.full_reason(one)) for one in omissions)
    listing = table(("What", "Why"), rows)
    state = " open" if len(omissions) <= 10 else ""
    return f"<h2>{title}</h2><details{state}><summary>{len(omissions):,} in all</summary>{listing}</details>"
