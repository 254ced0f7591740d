"""What the client asks about a document: diagnostics, lenses and hovers."""

import asyncio

from lsprotocol import types

from clonelens.core.results import CloneType
from clonelens.lsp import commands, queries, wording
from clonelens.lsp.applying import mending_of
from clonelens.lsp.diagnostics import diagnostics_of
from clonelens.lsp.server import Server
from clonelens.lsp.views import Match
from clonelens.reports.markdown_text import code_span, fenced, plain

# Editors show a hover or a menu only once every server has answered.
PATIENCE_SECONDS = 1.5


async def diagnostics(
    server: Server, params: types.DocumentDiagnosticParams
) -> types.RelatedFullDocumentDiagnosticReport:
    """A client that cannot be told to ask again gets its answer when all files have been read."""
    is_last_chance = not server.can("workspace.diagnostics.refresh_support")
    annotations = await server.annotations(params.text_document.uri, None, must_be_complete=is_last_chance)
    return types.RelatedFullDocumentDiagnosticReport(items=diagnostics_of(annotations, server.options))


async def lenses(server: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    if not server.options.code_lens:
        return []
    annotations = await server.annotations(params.text_document.uri, None)
    drifts = annotations.drifts if server.options.drift else ()
    found = []
    for clone in annotations.clones:
        found.append((clone.site, commands.SHOW_TWINS, wording.lens_title(clone)))
        # The line has no room for this beside a hint, which is more urgent.
        if not clone.twins[0].site.library and all(one.site != clone.site for one in drifts):
            found.append((clone.site, commands.EXPLAIN, "Plan the merge"))
    for drift in drifts:
        found.append((drift.site, commands.SHOW_DRIFT, wording.drift_message(drift)))
        if mended := (await mending_of(server, drift)).mended:
            found.append((drift.site, commands.APPLY, wording.applying(len(mended))))
    return [types.CodeLens(site.range, commands.at(site, name, title)) for site, name, title in found]


async def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    if not server.options.hover:
        return None
    annotations = await server.annotations(params.text_document.uri, PATIENCE_SECONDS)
    named = [
        both
        for both in zip(annotations.clones, annotations.closest, strict=True)
        if both[0].site.is_named_at(params.position)
    ]
    if not named:
        return None
    clone, closest = named[-1]
    diff = await asyncio.to_thread(queries.compact_difference, closest)
    formats = server.can("text_document.hover.content_format")
    if formats and types.MarkupKind.Markdown not in formats:
        content = types.MarkupContent(types.MarkupKind.PlainText, "\n".join([wording.warning(clone), *diff]))
    else:
        # VS Code puts the warning in the same hover, with its link and its score.
        is_below_warning = server.options.views and server.options.severity != "off"
        content = types.MarkupContent(
            types.MarkupKind.Markdown, _markdown(clone.twins[0], diff, is_below_warning)
        )
    return types.Hover(content, clone.site.range)


def _markdown(twin: Match, diff: list[str], is_brief: bool) -> str:
    heading = f"Compared with {wording.part_of(twin.site)}{code_span(twin.site.name)}"
    if not is_brief:
        target = twin.site.uri.replace("(", "%28").replace(")", "%29").replace(" ", "%20")
        link = f"[{plain(wording.place(twin.site))}]({target}#L{twin.site.name_line})"
        heading += f" in {link} ({twin.likeness})"
    if diff:
        return f"{heading}:\n\n{fenced(diff, 'diff')}"
    is_whole = twin.type is CloneType.T1 or twin.site.is_block
    return f"{heading}: the {'code is' if is_whole else 'bodies are'} the same."
