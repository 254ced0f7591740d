"""Finds the code that comments exempt: a statement, or a region in our words, jscpd's or CPD's."""

import re
from collections.abc import Iterator

from clonelens.core.fragments import ParsedFile
from clonelens.core.tokens import Role
from clonelens.syntax.languages import LANGUAGES

_MARKER = re.compile(
    rb"""(?P<start> clonelens:[ \t]*ignore-start | jscpd:[ \t]*ignore-start | CPD-(?:OFF|START) )
       | (?P<end> clonelens:[ \t]*ignore-end | jscpd:[ \t]*ignore-end | CPD-(?:ON|END)\b )
       | clonelens:[ \t]*ignore(?![\w-])""",
    re.X,
)
_REASON = re.compile(rb"[ \t:-]*([^\n]*?)[ \t]*(?:\*/\}*|--[>}]+|[#%]\}|%>|\*@|\*\)|-\}|\"\"\"|$)", re.M)
_SUPPRESSED = re.compile(rb'"CPD-(?:START|END)"')

# Without a grammar, a statement of this size may be a definition.
_MAY_BE_A_FUNCTION = 50
PARTLY_EXEMPTED = "partly exempted"

Exemption = tuple[int, int, str, bool]


def exemptions_of(parsed: ParsedFile) -> Iterator[Exemption]:
    """Each as a range of tokens with its reason, and whether it is a region.

    A region that is never ended reaches the end of the file. A plain `ignore` exempts its statement
    and those that follow it directly, up to the next definition or cell.
    """
    file = parsed.file
    if not any(word in file.text for word in (b"clonelens:", b"jscpd:", b"CPD-")):
        return
    spans, opened = file.tokens.spans, None
    order = spans[:, 0].argsort(kind="stable")
    for marker in _MARKER.finditer(file.text):
        following = int(spans[order, 0].searchsorted(marker.start(), side="right"))
        is_in_token = following and spans[order[following - 1], 1] > marker.start()
        if is_in_token and not _SUPPRESSED.match(file.text, marker.start() - 1):  # Java's annotation.
            continue
        at = int(order[following]) if following < len(order) else len(order)
        found = _REASON.match(file.text, marker.end())
        reason = found[1].decode(errors="replace").strip('")') if found else ""
        if marker["start"]:
            opened = opened or (at, reason)
        elif marker["end"]:
            if opened:
                yield opened[0], at, opened[1], True
            opened = None
        elif span := _rest_of_run(parsed, at, marker.start()):
            yield *span, reason, False
    if opened:
        yield opened[0], len(order), opened[1], True


def _rest_of_run(parsed: ParsedFile, token: int, comment: int) -> tuple[int, int] | None:
    """From the statement on the comment's line or, if it has that line to itself, the one below it."""
    file, tokens = parsed.file, parsed.file.tokens
    statements, line = tokens.statements, file.line_start(comment)
    starts = tokens.spans[statements[:, 0], 0]
    is_in_braces = file.text[line:comment].split() == [b"{/*"]
    beside = ((starts >= line) & (starts < comment)).nonzero()[0]
    index = int(beside[0] if len(beside) else statements[:, 0].searchsorted(token))
    if index == len(statements):
        return None
    first = statements[index, 0]
    if not len(beside) and not is_in_braces and (tokens.roles[token:first] & Role.NOT_COMPARED == 0).any():
        return None
    runs = tokens.runs()
    following = statements[index:][runs[index:] == runs[index]]
    ends = [one.first for one in parsed.functions if not one.is_unnamed and one.first > first]
    cell = file.cell_at(int(starts[index]))
    if later := [line.start for line in file.notebook_lines if cell and line.cell > cell]:
        ends.append(int(tokens.spans[:, 0].searchsorted(later[0])))
    if LANGUAGES[file.regions[0].language].lexer and following[0, 1] - first >= _MAY_BE_A_FUNCTION:
        ends.append(int(following[0, 1]))
    is_before = following[:, 1] <= max(min(ends, default=len(tokens)), following[0, 1])
    return int(first), int(following[is_before, 1].max())
