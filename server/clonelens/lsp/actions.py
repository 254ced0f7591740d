"""Code actions: go to a twin, compare with it, plan a merge, or accept the copy."""

from lsprotocol import types

from clonelens.live.messages import Document
from clonelens.lsp import commands, wording
from clonelens.lsp.annotations import PATIENCE_SECONDS
from clonelens.lsp.documents import line_end_of, split_lines
from clonelens.lsp.server import Server
from clonelens.lsp.views import Site
from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.more_languages import MARKUP, NOTEBOOK

_IGNORE_COMMENT = "clonelens: ignore"
_OFFERED_TWINS = 3


async def actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
    uri, only = params.text_document.uri, params.context.only
    if only and not {types.CodeActionKind.QuickFix, types.CodeActionKind.Empty} & set(only):
        return []
    annotations = await server.annotations(uri, PATIENCE_SECONDS)
    if not (document := server.documents.get(uri)):
        return []
    # A light bulb that follows the cursor through a whole function would be a nuisance.
    is_asked_for = params.context.trigger_kind != types.CodeActionTriggerKind.Automatic

    def is_meant(site: Site) -> bool:
        on_name = params.range.start.line <= site.name_line - 1 <= params.range.end.line
        return on_name or (is_asked_for and site.covers(params.range.start))

    def fixing(site: Site, code: str) -> list[types.Diagnostic]:
        return [one for one in params.context.diagnostics if one.code == code and one.range == site.range]

    offered: list[types.CodeAction | types.Command] = []
    for drift in [one for one in annotations.drifts if is_meant(one.site) and server.options.drift][-1:]:
        for twin in drift.behind[:_OFFERED_TWINS]:
            title = f"Go to {wording.label(twin, drift.site)}, which lacks this change"
            offered.append(_action(commands.go_to(title, twin), fixing(drift.site, "drift")))
    for clone in [one for one in annotations.clones if is_meant(one.site)][-1:]:
        site, closest, fixed = clone.site, clone.twins[0].site, fixing(clone.site, "clone")
        offered.append(_action(commands.go_to(f"Go to {wording.label(closest, site)}", closest), fixed))
        offered.append(
            _action(commands.compare(f"Compare with {wording.label(closest, site)}", site, closest), fixed)
        )
        if clone.count > 1:
            offered.append(_action(commands.at(site, commands.SHOW_TWINS, "Show all clones"), fixed))
        if not closest.library:
            offered.append(_action(commands.at(site, commands.EXPLAIN, "Plan the merge"), fixed))
        if edit := _accepting(document, site):
            accept = types.WorkspaceEdit(changes={uri: [edit]})
            offered.append(
                types.CodeAction("Accept this copy", types.CodeActionKind.QuickFix, fixed, edit=accept)
            )
    if is_asked_for and not only and not server.options.views:
        offered += commands.menu(uri, params.range)
    return offered


def _action(command: types.Command, fixed: list[types.Diagnostic]) -> types.CodeAction:
    return types.CodeAction(command.title, types.CodeActionKind.QuickFix, fixed, command=command)


def _accepting(document: Document, site: Site) -> types.TextEdit | None:
    """Puts the ignore comment on a line of its own, above the function and its decorators.

    That would spoil a notebook that is open as JSON, or show on a page if the script begins on that line.
    """
    line = split_lines(document.text)[site.start_line - 1]
    language = LANGUAGES[site.language]
    if document.language == NOTEBOOK or (language.group != MARKUP and "<script" in line[: site.name_start]):
        return None
    indentation = line[: len(line) - len(line.lstrip(" \t"))]
    words = f"{language.comment} {_IGNORE_COMMENT} {language.comment_end}".rstrip()
    comment = f"{indentation}{words}{line_end_of(document.text)}"
    start = types.Position(site.start_line - 1, 0)
    return types.TextEdit(types.Range(start, start), comment)
