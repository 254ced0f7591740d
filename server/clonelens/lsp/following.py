"""Where a place that the client was told of is by now. It runs on the worker's thread."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clonelens.core.errors import CloneLensError
from clonelens.lsp import wording
from clonelens.lsp.documents import path_of
from clonelens.lsp.sites import Sites
from clonelens.lsp.views import Site

if TYPE_CHECKING:
    from clonelens.live.workspace import Workspace


def later_site(site: Site, workspace: Workspace, sites: Sites) -> Site | None:
    """None if the code is gone. A site without a mark is taken at its word."""
    if site.mark is None:
        return site
    fragment = workspace.trail.follow(workspace.engine, path_of(site.uri) or "", site.mark)
    return sites.site(fragment, workspace) if fragment else None


def present_site(site: Site, workspace: Workspace, sites: Sites) -> Site:
    if later := later_site(site, workspace, sites):
        return later
    raise CloneLensError(f"The code that was at {wording.place(site)} is gone.")


def later_line(page: str, uri: str, line: int, workspace: Workspace, _sites: Sites) -> int:
    return workspace.trail.later_line(workspace.engine, page, path_of(uri) or "", line)
