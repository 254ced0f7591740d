"""Answers to the client's questions. Each runs as a job on the worker thread."""

from __future__ import annotations

import difflib
import textwrap
from itertools import zip_longest
from typing import TYPE_CHECKING

from lsprotocol import types
from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import printable
from clonelens.core.files import read_text
from clonelens.core.results import CloneType, Confidence, Likeness, Pair
from clonelens.live.messages import Document
from clonelens.lsp.documents import path_of
from clonelens.lsp.sites import Sites
from clonelens.lsp.views import HitView, Resemblances, SearchResult, Site
from clonelens.reports import wording
from clonelens.syntax.more_languages import NOTEBOOK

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
    """All the likely twins of the fragment that a lens or a warning is on, or else of the one there."""
    placed = [
        (sites.site(one, workspace), pairs)
        for one, pairs in workspace.likely_twins([document.path], _ALL_TWINS)
    ]
    here = [
        (site, pairs) for site, pairs in placed if _is_in(site, document) and site.covers(selection.start)
    ]
    if not here:
        return Resemblances(sites.site(fragment_at(document, selection, workspace, sites), workspace), ())
    site, pairs = next((both for both in here if both[0].range == selection), here[-1])
    matches = tuple(sites.match(pair, workspace, rank < _MOST_MEASURED) for rank, pair in enumerate(pairs))
    return Resemblances(site, matches)


def closest_to(
    document: Document, selection: types.Range, workspace: Workspace, sites: Sites
) -> Resemblances:
    """Weaker matches too."""
    fragment = fragment_at(document, selection, workspace, sites)
    matches = (
        replace(sites.match(pair, workspace), part=sites.site(pair.a, workspace))
        for pair in workspace.find(fragment)
    )
    return Resemblances(sites.site(fragment, workspace), tuple(matches))


def described_by(query: str, workspace: Workspace, sites: Sites) -> SearchResult:
    from clonelens.core.descriptions import signature_of, summary_of

    hits = workspace.search(query)
    views = tuple(
        HitView(sites.site(one, workspace), hit.score, hit.is_weak, signature_of(one), summary_of(one))
        for hit in hits
        for one in [hit.function]
    )
    return SearchResult(wording.search_headline(hits), views, workspace.ranking_notices())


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


def fragment_at(document: Document, selection: types.Range, workspace: Workspace, sites: Sites) -> Fragment:
    """The function at the cursor, or else the block there. Selected lines mean their statements."""
    engine, path = workspace.engine, document.path
    if (parsed := engine.file(path)) is None:
        raise CloneLensError("This file is ignored, excluded, vendored or generated, so it is not compared.")
    if parsed.skipped:
        raise CloneLensError(f"This file is not compared: {parsed.skipped}.")
    first = selection.start.line + 1
    last = max(selection.end.line + (selection.end.character > 0), first)
    cells = workspace.buffers[path].cells if path in workspace.buffers else ()
    if first == last:
        # A line does not tell apart two functions on it, nor cells that are saved on one line.
        near = (one for one in parsed.functions if cells or one.start_line <= first <= one.end_line)
        placed = [(one, site) for one in near if _is_in(site := sites.site(one, workspace), document)]
        named = [one for one, site in placed if site.is_named_at(selection.start)]
        if meant := named or [one for one, site in placed if cells and site.covers(selection.start)]:
            return meant[-1]
    if document.name in cells:
        number = cells.index(document.name) + 1
        in_cell = (one for one in parsed.file.notebook_lines if one.cell == number)
        on_disk = [one.on_disk for one in in_cell if first <= one.in_cell <= last] or [0]
        first, last = on_disk[0], on_disk[-1]
    if last > first and not any((one.start_line, one.end_line) == (first, last) for one in parsed.functions):
        file, spans = parsed.file, parsed.file.tokens.spans
        inside = [
            (start, stop)
            for start, stop in file.tokens.statements.tolist()
            if first <= file.line_at(spans[start, 0]) and file.line_at(spans[stop - 1, 1] - 1) <= last
        ]
        if inside:
            return engine.block(path, inside[0][0], max(stop for _, stop in inside))
    try:
        return engine.locate(path, first)
    except CloneLensError:
        raise CloneLensError("Put the cursor in a function, or select some statements.") from None


def _is_in(site: Site, document: Document) -> bool:
    """Of a site in the document's file, since a notebook's cells are documents of their own."""
    return site.uri == document.name or not site.cell or document.language == NOTEBOOK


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
