"""The audit. Reading a long history takes minutes, so it has a process and an engine of its own."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import printable
from clonelens.core.helpers import Helper, Say
from clonelens.live.inbox import Need
from clonelens.live.messages import Step
from clonelens.lsp.mending import Mending, mending
from clonelens.lsp.sites import Sites
from clonelens.lsp.views import Site

if TYPE_CHECKING:
    from clonelens.audit.audit import AuditFinding
    from clonelens.live.workspace import Workspace
    from clonelens.lsp.audit_work import Outcome
    from clonelens.lsp.server import Server

PAGE = "audit"


class FindingView(Struct, frozen=True, rename="camel"):
    """A copy that needs mending at a `line` of its file. `id` stays the same while its code only moves."""

    id: str
    site: Site
    line: int
    problem: str
    message: str
    commit: str
    twins: list[Site]
    can_mend: bool


class AuditView(Struct, frozen=True):
    """The likely findings, most suspicious first."""

    headline: str
    notices: tuple[str, ...]
    findings: list[FindingView]


async def audit(server: Server) -> AuditView:
    loop = asyncio.get_running_loop()
    async with server.audit_turn:
        work = await server.ask(Need.FILES, lambda workspace, _: _work(workspace))
        with Helper() as helper:
            outcome = await asyncio.to_thread(
                _outcome, helper, work, lambda step: loop.call_soon_threadsafe(server.show_step, step)
            )
    server.findings = _by_id(outcome)
    return await server.ask(Need.EDITS, partial(_view, outcome, server.findings))


async def mending_of(server: Server, finding_id: str) -> Mending:
    """Where the file has changed since the last audit, there is another first."""
    for is_fresh in (False, True):
        if is_fresh:
            await audit(server)
        if finding := server.findings.get(finding_id):
            mends = [(finding.fragment, finding.edits)]
            found = await server.ask(Need.FILES, partial(mending, mends, [finding.fragment]))
            if found.mended or is_fresh:
                return found
    raise CloneLensError("The audit no longer finds this.")


def _work(workspace: Workspace) -> Callable[[Say], None]:
    from clonelens.lsp.audit_work import run

    return partial(run, workspace.engine_maker(), list(workspace.buffers.values()))


def _outcome(helper: Helper, work: Callable[[Say], None], on_step: Callable[[Step], object]) -> Outcome:
    """It waits, until the work is done or the helper is ended."""
    helper.start(work)
    try:
        while isinstance(said := helper.hear(), Step):
            on_step(said)
    except EOFError:
        raise CloneLensError("The audit ended early. Perhaps memory ran out.") from None
    if isinstance(said, Exception):
        raise said
    outcome: Outcome = said
    return outcome


def _by_id(outcome: Outcome) -> dict[str, AuditFinding]:
    from clonelens.reports.findings import fingerprint_of

    seen: Counter[tuple[object, ...]] = Counter()
    findings = {}
    for one in outcome.findings:
        seen[identity := (one.problem.value, one.fragment.path, one.fragment.name, one.identity)] += 1
        findings[fingerprint_of(*identity, seen[identity])] = one
    return findings


def _view(
    outcome: Outcome, findings: Mapping[str, AuditFinding], workspace: Workspace, sites: Sites
) -> AuditView:
    workspace.trail.hold(PAGE, outcome.files)
    views = [
        FindingView(
            finding_id,
            sites.site(one.fragment, workspace),
            one.line,
            one.problem.replace("-", " "),
            printable(one.message),
            printable(f"{one.commit.date}: {one.commit.subject}") if one.commit else "",
            [sites.site(twin, workspace) for twin in one.twins],
            bool(one.edits),
        )
        for finding_id, one in findings.items()
    ]
    return AuditView(outcome.headline, outcome.notices, views)
