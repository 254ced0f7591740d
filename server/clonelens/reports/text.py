"""The terminal report. It writes ANSI codes itself: a library for that costs more than a warm scan."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum

from clonelens.core.escaping import printable
from clonelens.core.results import Confidence, Family, Omission
from clonelens.reports import wording
from clonelens.reports.report import Report
from clonelens.reports.wording import counted

_MOST_FAMILIES = 30
_MOST_MEMBERS = 6
_MOST_SKIPPED_ALIKE = 10
_WIDEST_COLUMN = 72


class Ink(StrEnum):
    PLAIN = ""
    BOLD = "1"
    DIM = "2"
    RED = "31"
    GREEN = "32"
    YELLOW = "33"
    CYAN = "36"


def paint(text: str, ink: Ink, colour: bool) -> str:
    """Any text made harmless, in colour where that is wanted."""
    return f"\x1b[{ink}m{printable(text)}\x1b[0m" if colour and ink else printable(text)


def render(report: Report) -> str:
    scan, view = report.scan, report.view
    lines = list(_families(wording.at_level(scan.families, Confidence.LIKELY), report))
    if view.possible and (possible := wording.at_level(scan.families, Confidence.POSSIBLE)):
        lines += [paint("Possible families", Ink.BOLD, view.colour), "", *_families(possible, report)]
    if view.left_out:
        lines += _omissions("Left out", scan.left_out, report, None)
    lines += _omissions("Skipped", scan.skipped, report, None if view.uncut else _MOST_SKIPPED_ALIKE)
    return "\n".join([*lines, *_summary(report), ""])


def _families(families: Sequence[Family], report: Report) -> Iterator[str]:
    colour = report.view.colour
    shown = families if report.view.uncut else families[:_MOST_FAMILIES]
    digits = len(str(len(shown)))
    for rank, (family, alike) in enumerate(zip(shown, report.likenesses(shown), strict=True), 1):
        title = paint(f"{rank:>{digits}}. {wording.saving(family, report.against)}", Ink.BOLD, colour)
        likeness = paint(str(alike), Ink.YELLOW, colour)
        pattern = report.pattern(family)
        yield f"{title}: {likeness}" + (paint(f" ({pattern})", Ink.DIM, colour) if pattern else "")
        yield from (" " * (digits + 2) + line for line in _members(family, report))
        yield ""
    if rest := families[len(shown) :]:
        lines = counted(sum(family.removable_lines for family in rest), "line")
        more = f"... and {counted(len(rest), 'smaller family')}, {lines}: --all lists them"
        yield from (paint(more, Ink.DIM, colour), "")


def _members(family: Family, report: Report) -> Iterator[str]:
    colour = report.view.colour
    is_whole = report.view.uncut or len(family.members) <= _MOST_MEMBERS + 1
    shown = family.members if is_whole else family.members[:_MOST_MEMBERS]
    places = [printable(wording.location(member, report.base)) for member in shown]
    width = min(max(map(len, places)), _WIDEST_COLUMN)
    name_width = min(max(len(wording.title(member)) for member in shown), _WIDEST_COLUMN)
    for member, place in zip(shown, places, strict=True):
        yield (
            f"{paint(place, Ink.CYAN, colour)}{' ' * (width - len(place))}  "
            f"{printable(wording.title(member)):{name_width}}  "
            + paint(counted(member.lines, "line"), Ink.DIM, colour)
        )
    if not is_whole:
        yield paint(f"... and {len(family.members) - len(shown):,} more: --all lists them", Ink.DIM, colour)


def _omissions(title: str, omissions: Sequence[Omission], report: Report, limit: int | None) -> Iterator[str]:
    """Up to `limit` for each reason, so that many generated files cannot hide an unreadable one."""
    if not omissions:
        return
    colour = report.view.colour
    yield paint(title, Ink.BOLD, colour)
    seen: Counter[str] = Counter()
    for omission in omissions:
        seen[omission.reason] += 1
        if limit and seen[omission.reason] > limit:
            continue
        place = wording.omitted_place(omission, report.base)
        name = f"  {printable(omission.name)}" if omission.name else ""
        reason = paint(f"({wording.full_reason(omission)})", Ink.DIM, colour)
        yield f"  {paint(place, Ink.CYAN, colour)}{name}  {reason}"
    for why, count in seen.items():
        if limit and count > limit:
            yield paint(f"  ... and {count - limit:,} more ({why}): --all lists them", Ink.DIM, colour)
    yield ""


def _summary(report: Report) -> Iterator[str]:
    scan, view = report.scan, report.view
    yield paint(wording.headline(scan, report.against), Ink.BOLD, view.colour)
    if wording.at_level(scan.families, Confidence.LIKELY) and not report.against:
        yield "clonelens explain FILE:LINE plans the merge of one."
    if possible := wording.at_level(scan.families, Confidence.POSSIBLE):
        hint = "." if view.possible else ": --show-possible lists them."
        yield counted(len(possible), "possible family") + hint
    notes = [wording.extent(scan), wording.coverage(scan)]
    if scan.not_read:
        notes.append(wording.unread_note(scan))
    if scan.skipped:
        notes.append(f"Skipped {counted(len(scan.skipped), 'file')}, listed above.")
    if scan.left_out:
        notes.append("Left out:" if view.left_out else "Left out (--show-left-out lists them):")
        notes += [f"  {counts}" for counts in wording.left_out_counts(scan.left_out)]
    yield from (paint(note, Ink.DIM, view.colour) for note in notes)
    yield from (paint(f"Note: {notice}", Ink.YELLOW, view.colour) for notice in scan.notices)
