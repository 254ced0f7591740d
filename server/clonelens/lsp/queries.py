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
    here = [(site, pairs) for site, pairs in placed if site.is_in(document) and site.covers(selection.start)]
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


def line_on_disk(document: Document, line: int, workspace: Workspace) -> int:
    """In a notebook's cell, lines count from the top of that."""
    whole, parsed = workspace.buffers.get(document.path), workspace.engine.file(document.path)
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
    """Both in full and with their own line numbers, for editors that have no view for comparing."""
    old, new = (textwrap.dedent("\n".join(_lines_of(one, workspace))).split("\n") for one in (twin, function))
    before, after = (printable(f"{site.path}:{site.start_line} {site.name}") for site in (twin, function))
    starts = [(site.cell or site).start_line for site in (twin, function)]
    head = [f"--- {before}", f"+++ {after}", f"@@ -{starts[0]},{len(old)} +{starts[1]},{len(new)} @@"]
    changes = list(difflib.unified_diff(old, new, n=len(old) + len(new), lineterm=""))[len(head) :]
    return "\n".join([*head, *(changes or (f" {line}" for line in old)), ""])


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
        placed = [(one, site) for one in near if (site := sites.site(one, workspace)).is_in(document)]
        named = [one for one, site in placed if site.is_named_at(selection.start)]
        if meant := named or [one for one, site in placed if cells and site.covers(selection.start)]:
            return meant[-1]
    try:
        return engine.locate(path, *(line_on_disk(document, line, workspace) for line in (first, last)))
    except CloneLensError:
        raise CloneLensError("Put the cursor in a function, or select some statements.") from None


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
