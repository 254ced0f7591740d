"""The audit. Reading a long history takes minutes, so it has a thread and an engine of its own."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import printable
from clonelens.core.progress import Observer
from clonelens.live.inbox import Need
from clonelens.live.messages import Document, Step
from clonelens.lsp.mending import Mending, mending
from clonelens.lsp.sites import Sites
from clonelens.lsp.views import Site

if TYPE_CHECKING:
    from clonelens.audit.audit import Audit, AuditFinding
    from clonelens.core.fragments import ParsedFile
    from clonelens.engine.engine import Engine
    from clonelens.live.workspace import Workspace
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
    watcher = _Watcher(lambda step: loop.call_soon_threadsafe(server.show_step, step))
    opening, buffers = await server.ask(
        Need.FILES, lambda workspace, _: (workspace.engine_maker(), list(workspace.buffers.values()))
    )
    try:
        result, files = await asyncio.to_thread(_run, partial(opening, watcher), buffers)
    finally:
        watcher.is_wanted = False
    server.findings = _by_id(result)
    return await server.ask(Need.EDITS, partial(_view, result, server.findings, files))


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


def _run(opening: Callable[[], Engine], buffers: list[Document]) -> tuple[Audit, dict[str, ParsedFile]]:
    from clonelens.audit.audit import audit
    from clonelens.workspace.discovery import top_folder

    with opening() as engine:
        engine.update(engine.roots)
        for buffer in buffers:
            engine.set_buffers({buffer.path: buffer.text}, buffer.language)
        result = audit(engine, base=top_folder(engine.roots))
        paths = {one.path for finding in result.findings for one in (finding.fragment, *finding.twins)}
        return result, {path: parsed for path in paths if (parsed := engine.file(path))}


def _by_id(result: Audit) -> dict[str, AuditFinding]:
    from clonelens.audit.output import listed
    from clonelens.reports.findings import fingerprint_of

    seen: Counter[tuple[object, ...]] = Counter()
    findings = {}
    for one in listed(result, with_possible=False):
        seen[identity := (one.problem.value, one.fragment.path, one.fragment.name, one.identity)] += 1
        findings[fingerprint_of(*identity, seen[identity])] = one
    return findings


def _view(
    result: Audit,
    findings: Mapping[str, AuditFinding],
    files: Mapping[str, ParsedFile],
    workspace: Workspace,
    sites: Sites,
) -> AuditView:
    from clonelens.audit.output import headline

    workspace.trail.hold(PAGE, files)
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
    return AuditView(headline(result), result.notices, views)


class _Watcher(Observer):
    """Passes on the progress, and ends the work once nobody waits for it."""

    def __init__(self, on_step: Callable[[Step], object]) -> None:
        self.is_wanted = True
        self._on_step = on_step

    def progress(self, stage: str, done: int, total: int) -> None:
        if not self.is_wanted:
            raise CloneLensError("the audit was cancelled")
        with suppress(RuntimeError):  # The loop has closed.
            self._on_step(Step(stage, done, total))
