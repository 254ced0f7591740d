"""Answers to the client's questions. Each runs as a job on the worker thread."""

import difflib
import textwrap
from typing import TYPE_CHECKING

from lsprotocol import types
from msgspec import Struct

from clonelens.core.datatypes import CloneType, Confidence, Function, Pair
from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import printable
from clonelens.lsp.documents import Document, path_of, split_lines
from clonelens.lsp.findings import Ranking, Site
from clonelens.reports import wording

if TYPE_CHECKING:
    from clonelens.live.analysis import Analysis

_ALL_TWINS = 500


class FamilyView(Struct, frozen=True, rename="camel"):
    id: str
    type: CloneType
    score: float
    confidence: Confidence
    removable_lines: int
    members: list[Site]


class Overview(Struct, frozen=True):
    """The likely families, ranked."""

    headline: str
    extent: str
    families: list[FamilyView]
    skipped: list[str]


def twins_at(analysis: "Analysis", document: Document, selection: types.Range) -> Ranking:
    """All the likely twins of the function that a lens or a warning is on."""
    function = _function_at(analysis, document, selection.start)
    found = {one.place: pairs for one, pairs in analysis.likely_twins([document.path], _ALL_TWINS)}
    return Ranking(
        analysis.sites.site(function), tuple(map(analysis.sites.match, found.get(function.place, ())))
    )


def closest_to(analysis: "Analysis", document: Document, selection: types.Range) -> Ranking:
    """Weaker matches too. A selection of several lines is searched for as it stands."""
    engine, first = analysis.engine, selection.start.line + 1
    last = selection.end.line + (selection.end.character > 0)
    whole = [
        one for one in engine.functions(document.path) if (one.start_line, one.end_line) == (first, last)
    ]
    if last <= first or whole:
        function = whole[0] if whole else _function_at(analysis, document, selection.start)
        site, pairs = analysis.sites.site(function), analysis.find(function)
    else:
        text = "\n".join(split_lines(document.text)[first - 1 : last])
        [parsed] = engine.parse_snippets([(text, document.language)])
        if not parsed.functions:
            raise CloneLensError("The selection holds no code to compare.")
        function = max(parsed.functions, key=lambda one: one.body.size)
        site = Site(
            document.uri, analysis.sites.shown(document.path), "the selection", first, last, first, 0, 0
        )
        pairs = [pair for pair in analysis.find(function) if not _overlaps(pair.b, document.path, site)]
    return Ranking(site, tuple(map(analysis.sites.match, pairs)))


def overview(analysis: "Analysis") -> Overview:
    engine, sites = analysis.engine, analysis.sites
    scan = engine.summarise(engine.families(likely_only=True))
    families = [
        FamilyView(
            one.id,
            one.type,
            one.score,
            one.confidence,
            one.removable_lines,
            list(map(sites.site, one.members)),
        )
        for one in scan.families
    ]
    skipped = [f"{sites.shown(one.path)}: {wording.full_reason(one)}" for one in scan.skipped]
    return Overview(wording.headline(scan), wording.extent(scan), families, skipped)


class Page(Struct, frozen=True):
    """The HTML report, and the URI of the folder that its paths start from."""

    html: str
    base: str


def report(analysis: "Analysis") -> Page:
    from clonelens.reports.report import Report, render
    from clonelens.workspace.discovery import top_folder

    engine = analysis.engine
    base = top_folder(engine.roots)
    html = render(Report(engine.scan(), engine.pairs, engine.source, base=base), "html")
    return Page(html, analysis.sites.uri_of(base))


def compact_difference(analysis: "Analysis", pair: Pair) -> list[str]:
    """What turns the twin into the function."""
    from clonelens.diff.differences import compact_diff, differences

    return compact_diff(
        differences(pair.b, analysis.engine.source(pair.b), pair.a, analysis.engine.source(pair.a))
    )


def unified_diff(analysis: "Analysis", twin: Site, function: Site) -> str:
    """The two functions in full, for editors that have no view for comparing."""
    sides = []
    for site in (twin, function):
        lines = analysis.engine.catalog.text_lines(path_of(site.uri) or "")[
            site.start_line - 1 : site.end_line
        ]
        sides.append(textwrap.dedent("\n".join(lines)).split("\n"))
    before, after = (printable(f"{site.path}:{site.start_line} {site.name}") for site in (twin, function))
    diff = difflib.unified_diff(sides[0], sides[1], before, after, n=max(map(len, sides)), lineterm="")
    return (
        "\n".join(
            list(diff)
            or [
                f"--- {before}",
                f"+++ {after}",
                *(f" {line}" for line in sides[0]),
            ]
        )
        + "\n"
    )


def _function_at(analysis: "Analysis", document: Document, position: types.Position) -> Function:
    if document.path not in analysis.engine.catalog.entries:
        raise CloneLensError("This file is ignored, excluded, vendored or generated, so it is not compared.")
    if reason := analysis.engine.catalog.entries[document.path].parsed.skipped:
        raise CloneLensError(f"This file is not compared: {reason}.")
    line = position.line + 1
    for function in analysis.engine.functions(document.path):
        if function.name_line == line and analysis.sites.site(function).range.start == position:
            return function
    if found := analysis.engine.function_at(document.path, line):
        return found
    raise CloneLensError("Put the cursor in a function, or select some lines.")


def _overlaps(function: Function, path: str, site: Site) -> bool:
    return (
        function.path == path
        and function.start_line <= site.end_line
        and site.start_line <= function.end_line
    )
