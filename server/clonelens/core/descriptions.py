"""What a function says about itself: its signature, and the comment or docstring that documents it.

Comments and docstrings are no tokens, so they are found in the stretches of text between tokens.
"""

import re
from bisect import bisect_left

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import Role

_WIDTH = 200
_DOCSTRING = re.compile(rb"""(?:\s|\#.*)*+([rRuU]?(\"\"\"|'''|"|')(?:[^\\"']++|\\[\s\S]|["'])*?\2)""")
# A run of lines. A blank one ends it, unless that is inside a comment.
_COMMENT = re.compile(rb"(?:[ \t]*+(?:/\*(?s:.*?)\*/.*|\S.*)\n)++")
_MARKS = re.compile(
    r"""^[ \t]*(?:[rRuU]?(?:\"\"\"|''')|/[/*]+!?|\*+(?!/)|\#+)
      | (?:\"\"\"|'''|\*+/)[ \t]*$ | </?(?:summary|p)> | [@\\]brief\b""",
    re.M | re.X,
)
# A tag such as @param, a directive to a tool, or a line without a letter.
_NO_PROSE = re.compile(r"[@\\]\w|\{@inherit|<(?:param|returns|inheritdoc)|clonelens:|[\W\d_]*$")


def documentation_span(function: Fragment) -> tuple[int, int]:
    """The offsets of its docstring, or else of the comment right above it. Empty if it has neither."""
    text, origin = function.file.text, function.file.origin
    spans = memoryview(function.file.tokens.packed_spans).cast("i")
    first, body = function.first, function.body_first
    if first >= function.last:
        return function.start, function.start
    code = spans[2 * body] if body < function.body_last else function.end
    if body > first and (found := _DOCSTRING.match(text, spans[2 * body - 1] - origin, code - origin)):
        return found.start(1) + origin, found.end(1) + origin
    top = function.file.line_start(min(spans[2 * first], function.start))
    before = bisect_left(spans[::2], top, 0, first) - 1
    while before >= 0 and spans[2 * before] == spans[2 * before + 1]:
        before -= 1
    start = function.file.line_end(spans[2 * before + 1]) if before >= 0 else origin
    for found in _COMMENT.finditer(text, start - origin, top - origin):
        if found.end() == top - origin:
            return found.start() + origin, top
    return top, top


def documentation_of(function: Fragment) -> str:
    """Without the marks of a comment or a docstring."""
    text = function.file.between(*documentation_span(function))
    if text.lstrip("rRuU")[:1] in ("'", '"'):
        text = text.lstrip("rRuU").strip("'\"")
    return "\n".join(line.strip() for line in _MARKS.sub("", text).split("\n")).strip()


def summary_of(function: Fragment) -> str:
    """The first paragraph of its documentation on one line, up to the end of the first sentence."""
    lines: list[str] = []
    for line in documentation_of(function).split("\n"):
        if not _NO_PROSE.match(line):
            lines.append(line)
        elif lines or line.startswith("@"):
            break
    return _one_line(re.split(r"(?<=[.!?])(?<!\.[a-z]\.) (?![a-z])", " ".join(lines), maxsplit=1)[0])


def signature_of(function: Fragment) -> str:
    """What stands before its body, on one line and without decorators or comments."""
    file, parts, reached = function.file, [], 0
    tokens = file.tokens
    heading = slice(function.first, function.body_first)
    for (start, end), role in zip(
        tokens.spans[heading].tolist(), tokens.roles[heading].tolist(), strict=True
    ):
        if not role & Role.DECORATOR:
            parts.append(" " * (start > reached) + file.between(start, end))
            reached = end
    signature = re.sub(r"(?<=\() |,? (?=\))", "", "".join(parts))
    # Without its arrow, `same = x =>` would read as an assignment.
    opening = r"\s*[{:=]$" if function.group == "javascript" else r"\s*(?:=>\s*\{|=>|[{:=])$"
    return _one_line(re.sub(opening, "", signature)) or function.name


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _WIDTH else line[: _WIDTH - 3] + "..."
