"""The report and the merge plan, as pages. Each is written by a job on the worker thread."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lsprotocol import types
from msgspec import Struct

from clonelens.live.messages import Document
from clonelens.lsp.queries import line_on_disk
from clonelens.lsp.sites import Sites

if TYPE_CHECKING:
    from clonelens.live.workspace import Workspace


class Page(Struct, frozen=True):
    """HTML, and the URI of the folder that its paths start from. Its lines are followed by its `name`.

    A plan has a `text` too, for editors that show no page.
    """

    name: str
    html: str
    base: str
    text: str = ""


def report(workspace: Workspace, sites: Sites) -> Page:
    from clonelens.reports.report import Report, render

    engine, base = workspace.engine, _base_held("report", workspace)
    html = render(Report(engine.scan(), engine.pairs, base=base, engine=engine), "html")
    return Page("report", html, sites.uri_of(base, workspace))


def plan(asked: str | tuple[Document, types.Range], workspace: Workspace, sites: Sites) -> Page:
    """Of the family with an id, or of the one at a selection."""
    from clonelens.plans.plan import Target, explain
    from clonelens.reports.html import render_plan
    from clonelens.reports.plan_outline import WHOLE
    from clonelens.reports.plans import plan_text

    target: Target
    if isinstance(asked, str):
        target = asked
    else:
        document, selection = asked
        target = document.path, line_on_disk(document, selection.start.line + 1, workspace)
    found, base = explain(workspace.engine, target, likely_only=True), _base_held("plan", workspace)
    return Page(
        "plan", render_plan(found, base), sites.uri_of(base, workspace), plan_text(found, base, WHOLE)
    )


def _base_held(name: str, workspace: Workspace) -> str:
    """The folder that a page's paths start from. The files are kept as the page shows them."""
    from clonelens.workspace.discovery import top_folder

    engine = workspace.engine
    workspace.trail.hold(name, {path: parsed for path in engine.paths if (parsed := engine.file(path))})
    return top_folder(engine.roots)
