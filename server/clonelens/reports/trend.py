"""The answer of `trend`, in each format."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise

import msgspec

from clonelens.history.trend import Point, Trend
from clonelens.reports.columns import in_columns
from clonelens.reports.csv import csv_text
from clonelens.reports.json import VERSION, json_text, totals_record
from clonelens.reports.page import asset, escape, page, project_name, table
from clonelens.reports.text import Ink, paint
from clonelens.reports.wording import counted, share

_BAR_WIDTH = 30
_EIGHTHS = " ▏▎▍▌▋▊▉"
_HEADS = ("Date", "Commit", "Copied", "Copied lines", "Compared lines")


def render_trend(trend: Trend, format_name: str, colour: bool = False) -> str:
    match format_name:
        case "json":
            points = [
                {
                    "commit": msgspec.structs.asdict(one.commit),
                    "families": one.families,
                    "totals": totals_record(one.totals),
                }
                for one in trend.points
            ]
            return json_text(
                {"version": VERSION, "commits": trend.commits, "notices": trend.notices, "points": points}
            )
        case "csv":
            head = ("commit", "date", "families", *totals_record(trend.points[0].totals))
            rows = (
                (one.commit.hash, one.commit.date, one.families, *totals_record(one.totals).values())
                for one in trend.points
            )
            return csv_text([head, *rows])
        case "html":
            return _html(trend)
    return "\n".join([*_lines(trend, colour), ""])


def _headline(trend: Trend) -> str:
    first, last = trend.points[0], trend.points[-1]
    if first is last:
        return f"{_share(last).capitalize()} of the compared code is copied at {last.commit.hash[:7]}."
    verb = "rose" if last.totals.copied_percent > first.totals.copied_percent else "fell"
    change = (
        f"began and ended at {_share(last)}"
        if _share(first) == _share(last)
        else f"{verb} from {_share(first)} to {_share(last)}"
    )
    return f"The copied share {change}, from {first.commit.date} to {last.commit.date}."


def _method(trend: Trend) -> str:
    commits = counted(trend.commits, "commit")
    sampled = (
        f"{len(trend.points):,} of {commits}, evenly spaced" if len(trend.points) < trend.commits else commits
    )
    return f"Scanned {sampled}, following first parents, with today's settings."


def _share(point: Point) -> str:
    return share(point.totals.copied_lines, point.totals.compared_lines)


def _cells(point: Point) -> tuple[str, ...]:
    totals = point.totals
    return (
        point.commit.date,
        point.commit.hash[:7],
        _share(point),
        f"{totals.copied_lines:,}",
        f"{totals.compared_lines:,}",
    )


def _lines(trend: Trend, colour: bool) -> Iterator[str]:
    highest = max(point.totals.copied_percent for point in trend.points) or 1
    head, *rows = in_columns([_HEADS, *map(_cells, trend.points)], figures=True)
    yield paint(head, Ink.DIM, colour)
    for row, point in zip(rows, trend.points, strict=True):
        whole, part = divmod(round(8 * _BAR_WIDTH * point.totals.copied_percent / highest), 8)
        yield f"{row}  {paint(('█' * whole + _EIGHTHS[part]).rstrip(), Ink.YELLOW, colour)}".rstrip()
    yield from ("", paint(_headline(trend), Ink.BOLD, colour), paint(_method(trend), Ink.DIM, colour))
    yield from (paint(f"Note: {notice}", Ink.YELLOW, colour) for notice in trend.notices)


def _html(trend: Trend) -> str:
    rows = ((*_cells(point), point.commit.subject) for point in reversed(trend.points))
    body = (
        f'<p class="headline">{escape(_headline(trend))}</p>'
        + "".join(f'<p class="notice">{escape(notice)}</p>' for notice in trend.notices)
        + f'<p class="muted">{escape(_method(trend))} The share is that of the compared code '
        f"in likely families.</p>{_chart(trend.points)}{table((*_HEADS, 'Subject'), rows)}"
    )
    name = project_name(trend.folder, trend.points[-1].commit.hash)
    return page(f"clonelens trend: {name}", body, asset("trend.css"))


def _chart(points: Sequence[Point]) -> str:
    """Positions are percentages, so that it fits any width and its text keeps its size."""
    highest = max(point.totals.copied_percent for point in points)
    step = next(one for one in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 25) if highest <= 4 * one)
    places = [
        (x, 100 - 25 * point.totals.copied_percent / step)
        for x, point in zip(_times(points), points, strict=True)
    ]
    grid = "".join(
        f'<line class="grid" x2="100%" y1="{100 - 25 * tick}%" y2="{100 - 25 * tick}%"/>'
        f'<text x="-8" y="{100 - 25 * tick}%" dy="4" text-anchor="end">{tick * step:g}%</text>'
        for tick in range(5)
    )
    lines = "".join(
        f'<line x1="{a[0]:.2f}%" y1="{a[1]:.2f}%" x2="{b[0]:.2f}%" y2="{b[1]:.2f}%"/>'
        for a, b in pairwise(places)
    )
    dots = "".join(
        f'<circle cx="{x:.2f}%" cy="{y:.2f}%" r="4"><title>{escape(" ".join(_cells(point)[:3]))}: '
        f"{escape(point.commit.subject)}</title></circle>"
        for (x, y), point in zip(places, points, strict=True)
    )
    ends = (
        f'<text y="100%" dy="20">{escape(points[0].commit.date)}</text>'
        f'<text x="100%" y="100%" dy="20" text-anchor="end">{escape(points[-1].commit.date)}</text>'
    )
    label = "The copied share over time. The table below has its figures."
    return f'<div class="chart"><svg role="img" aria-label="{label}">{grid}{lines}{dots}{ends}</svg></div>'


def _times(points: Sequence[Point]) -> list[float]:
    """From 0 to 100: by date where each commit has a later day than the last, and else evenly."""
    try:
        days = [date.fromisoformat(point.commit.date).toordinal() for point in points]
    except ValueError:
        days = []
    if days != sorted(set(days)) or not days:
        days = list(range(len(points)))
    return [100 * (day - days[0]) / max(days[-1] - days[0], 1) for day in days]
