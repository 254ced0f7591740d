"""Answers to the client's questions. Each runs as a job on the worker thread."""

from __future__ import annotations

import difflib
import textwrap
from itertools import zip_longest
from typing import TYPE_CHECKING

from lsprotocol import types
from msgspec import Struct

from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import printable
from clonelens.core.files import read_text
from clonelens.core.results import CloneType, Confidence, Likeness, Pair
from clonelens.live.messages import Document
from clonelens.lsp.documents import path_of, split_lines
from clonelens.lsp.sites import Sites
from clonelens.lsp.views import Resemblances, Site
from clonelens.reports import wording

if TYPE_CHECKING:
    from clonelens.core.fragments import Fragment
    from clonelens.live.workspace import Workspace

_ALL_TWINS = 500
# Saying how alike two copies are takes an edit script, so only the head of a long list says it.
_MOST_MEASURED = 50


class FamilyView(Struct, frozen=True, rename="camel"):
    id: str
    type: CloneType
    score: float
    confidence: Confidence
    removable_lines: int
    members: list[Site]
    likeness: Likeness | None


class Overview(Struct, frozen=True):
    """The likely families, ranked."""

    headline: str
    extent: str
    families: list[FamilyView]
    skipped: list[str]


def twins_at(document: Document, selection: types.Range, workspace: Workspace, sites: Sites) -> Resemblances:
    """All the likely twins of the function that a lens or a warning is on."""
    function = _function_at(document, selection.start, workspace, sites)
    found = {one.place: pairs for one, pairs in workspace.likely_twins([document.path], _ALL_TWINS)}
    matches = tuple(
        sites.match(pair, workspace, rank < _MOST_MEASURED)
        for rank, pair in enumerate(found.get(function.place, ()))
    )
    return Resemblances(sites.site(function, workspace), matches)


def closest_to(
    document: Document, selection: types.Range, workspace: Workspace, sites: Sites
) -> Resemblances:
    """Weaker matches too. A selection of several lines is searched for as it stands."""
    engine, first = workspace.engine, selection.start.line + 1
    last = selection.end.line + (selection.end.character > 0)
    placed = _placed_functions(document, workspace, sites, first)
    whole = [one for one, site in placed if (site.start_line, site.end_line) == (first, last)]
    if last <= first or whole:
        function = whole[0] if whole else _function_at(document, selection.start, workspace, sites)
        site, pairs = sites.site(function, workspace), workspace.find(function)
    else:
        text = "\n".join(split_lines(document.text)[first - 1 : last])
        site = Site(document.name, sites.shown(document.path), "the selection", first, last, first, 0, 0)
        _, pairs = engine.find_snippet(text, _language_at(document, first, workspace), workspace.find)
        pairs = [pair for pair in pairs if not _overlaps(sites.site(pair.b, workspace), site)]
    return Resemblances(site, tuple(sites.match(pair, workspace) for pair in pairs))


def overview(workspace: Workspace, sites: Sites) -> Overview:
    scan = workspace.engine.scan(likely_only=True)
    families = [
        FamilyView(
            one.id,
            one.type,
            one.score,
            one.confidence,
            one.removable_lines,
            [sites.site(member, workspace) for member in one.members],
            likeness,
        )
        for one, likeness in zip_longest(
            scan.families, workspace.engine.likenesses(scan.families[:_MOST_MEASURED])
        )
    ]
    skipped = [f"{sites.shown(one.path)}: {wording.full_reason(one)}" for one in scan.skipped]
    return Overview(
        wording.headline(scan), f"{wording.extent(scan)} {wording.coverage(scan)}", families, skipped
    )


class Page(Struct, frozen=True):
    """The HTML report, and the URI of the folder that its paths start from."""

    html: str
    base: str


def report(workspace: Workspace, sites: Sites) -> Page:
    from clonelens.reports.report import Report, render
    from clonelens.workspace.discovery import top_folder

    engine = workspace.engine
    base = top_folder(engine.roots)
    html = render(Report(engine.scan(), engine.pairs, base=base, engine=engine), "html")
    return Page(html, sites.uri_of(base, workspace))


class Explanation(Page, frozen=True):
    """A plan, for editors that show no page too."""

    text: str


def explanation(asked: str | tuple[Document, types.Range], workspace: Workspace, sites: Sites) -> Explanation:
    """Of the family with an id, or of the one at a selection."""
    from clonelens.plans.plan import explain
    from clonelens.reports.html import render_plan
    from clonelens.reports.plan_outline import WHOLE
    from clonelens.reports.plans import plan_text
    from clonelens.workspace.discovery import top_folder

    target = asked if isinstance(asked, str) else (asked[0].path, _line_on_disk(*asked, workspace))
    plan, base = explain(workspace.engine, target, likely_only=True), top_folder(workspace.engine.roots)
    return Explanation(render_plan(plan, base), sites.uri_of(base, workspace), plan_text(plan, base, WHOLE))


def _line_on_disk(document: Document, selection: types.Range, workspace: Workspace) -> int:
    """In a notebook's cell, lines count from the top of that."""
    line, whole = selection.start.line + 1, workspace.buffers.get(document.path)
    parsed = workspace.engine.file(document.path)
    if not parsed or not whole or document.name not in whole.cells:
        return line
    place = whole.cells.index(document.name) + 1, line
    return max(
        (one.on_disk for one in parsed.file.notebook_lines if (one.cell, one.in_cell) <= place), default=1
    )


def compact_difference(pair: Pair) -> list[str]:
    """What turns the twin into the function."""
    from clonelens.diff.side_by_side import compact_diff, differences

    return compact_diff(differences(pair.b, pair.a))


def unified_diff(workspace: Workspace, twin: Site, function: Site) -> str:
    """The two functions in full, for editors that have no view for comparing."""
    sides = []
    for site in (twin, function):
        lines = _lines_of(site, workspace)
        sides.append(textwrap.dedent("\n".join(lines)).split("\n"))
    before, after = (printable(f"{site.path}:{site.start_line} {site.name}") for site in (twin, function))
    diff = difflib.unified_diff(sides[0], sides[1], before, after, n=max(map(len, sides)), lineterm="")
    return (
        "\n".join(list(diff) or [f"--- {before}", f"+++ {after}", *(f" {line}" for line in sides[0])]) + "\n"
    )


def _function_at(
    document: Document, position: types.Position, workspace: Workspace, sites: Sites
) -> Fragment:
    if (parsed := workspace.engine.file(document.path)) is None:
        raise CloneLensError("This file is ignored, excluded, vendored or generated, so it is not compared.")
    if parsed.skipped:
        raise CloneLensError(f"This file is not compared: {parsed.skipped}.")
    covering = _placed_functions(document, workspace, sites, position.line + 1)
    if not covering:
        raise CloneLensError("Put the cursor in a function, or select some lines.")
    return next((one for one, site in covering if site.range.start == position), covering[-1][0])


def _placed_functions(
    document: Document, workspace: Workspace, sites: Sites, line: int
) -> list[tuple[Fragment, Site]]:
    """Those that cover a line of a document, which may be a notebook's cell."""
    functions = workspace.engine.functions(document.path)
    near = (one for one in functions if one.cell or one.start_line <= line <= one.end_line)
    placed = ((one, sites.site(one, workspace)) for one in near)
    return [
        (one, site)
        for one, site in placed
        if site.start_line <= line <= site.end_line and (site.uri == document.name or not site.cell)
    ]


def _language_at(document: Document, line: int, workspace: Workspace) -> str:
    """A component has several."""
    parsed = workspace.engine.file(document.path)
    if not parsed or not parsed.file.regions:
        return document.language
    file = parsed.file
    starts = (file.tokens.spans[region.first, 0] for region in file.regions[1:])
    return file.regions[sum(file.line_at(start) <= line for start in starts)].language


def _lines_of(site: Site, workspace: Workspace) -> list[str]:
    notebooks = (one.path for one in workspace.buffers.values() if site.uri in one.cells)
    path = next(notebooks, None) or path_of(site.uri) or ""
    parsed = workspace.engine.file(path)
    if not site.cell:
        text = parsed.file.text.decode(errors="replace") if parsed else read_text(path)
        return text.split("\n")[site.start_line - 1 : site.end_line]
    file = (parsed or next(workspace.engine.parse_files([(path, read_text(path).encode())]))[1]).file
    lines = [
        file.between(one.start, file.line_end(one.start))
        for one in file.notebook_lines
        if one.cell == site.cell.number
    ]
    return lines[site.cell.start_line - 1 : site.cell.end_line]


def _overlaps(one: Site, other: Site) -> bool:
    is_same_text = one.uri == other.uri if one.cell else one.path == other.path
    return is_same_text and one.start_line <= other.end_line and other.start_line <= one.end_line
