"""Where statements begin and how they nest, told without a grammar: from brackets and indentation."""

import re

from msgspec import Struct

from clonelens.syntax.marks import Marks, blanked
from clonelens.syntax.repairs import Block, erased, indented_blocks, telling_lines

_BRACKET = re.compile(rb"[(){}\[\]]")
_OPENERS = {b")": b"(", b"]": b"[", b"}": b"{"}
_QUOTED = re.compile(rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)'""")
_NO_STATEMENT = re.compile(
    rb"#(?:if|el\w+|endif|region|endregion|pragma|nullable)\b|<\?php\s*$|(?:case\b[^{]*|default):\s*$"
)
_QUOTED_OR_COMMENT = re.compile(rb'(?s:"{3}.*?"{3}|`[^`]*`|(/\*.*?\*/))|(//.*)|%s' % _QUOTED.pattern)
_GOES_ON = tuple(bytes([sign]) for sign in b".?:>&|")


class _Braces(Struct):
    """The body of a block, which `depth` open brackets lead into. `last` is its latest statement."""

    owner: Block
    depth: int
    last: Block | None = None


def layout_of(source: bytes, marks: Marks) -> bytes:
    """The source without comments, and with each string as one word on the line where it is opened."""
    layout = blanked(source, marks.string, b"_")
    for start, end in marks.string:
        if source.find(b"\n", start, end) >= 0:  # The text of a here-document has lines of its own.
            while start and layout[start - 1] in b" \t\n":
                start -= 1
                layout[start] = ord(" ")
    # A grammar that is lost overlooks some strings.
    return _QUOTED.sub(lambda found: b"_" * len(found[0]), erased(bytes(layout), marks.comment))


def guessed_marks(source: bytes) -> Marks:
    """The strings and comments of a language with braces, for where its grammar mistakes them."""
    marks = Marks()
    for found in _QUOTED_OR_COMMENT.finditer(source):
        (marks.comment if found.lastindex else marks.string).append(found.span())
    return marks


def statement_blocks(layout: bytes, has_braces: bool) -> list[Block]:
    """The outermost statements. There are none where brackets do not match, as in half-typed code."""
    root = Block(-1, 0, 0)
    path, opened, joined = [_Braces(root, 0)], list[bytes](), bytearray(layout)
    above, is_ended = 0, True
    for start, end, indentation, text, continues in telling_lines(layout, _NO_STATEMENT):
        if opened and not has_braces:
            joined[above:start] = b" " * (start - above)
        depth = len(opened)
        if (lowest := _follow_brackets(text, opened)) is None:
            return []
        while lowest < path[-1].depth:
            path.pop()
        body = path[-1]
        is_deeper = body.last is not None and indentation > body.last.indentation and not is_ended
        if not body.last or not (depth > body.depth or is_deeper or continues or text.startswith(_GOES_ON)):
            body.last = Block(indentation, start, end)
            body.owner.children.append(body.last)
        body.last.end = above = end
        if len(opened) > lowest and opened[-1] == b"{":
            path.append(_Braces(body.last, len(opened)))
        is_ended = text.rstrip().endswith((b";", b"}"))
    if opened:
        return []
    return root.children if has_braces else indented_blocks(bytes(joined))


def _follow_brackets(line: bytes, opened: list[bytes]) -> int | None:
    """Keeps `opened` current, and returns how short it got. None if a bracket closes the wrong one."""
    lowest = len(opened)
    for bracket in _BRACKET.findall(line):
        if bracket not in _OPENERS:
            opened.append(bracket)
        elif not opened or opened.pop() != _OPENERS[bracket]:
            return None
        lowest = min(lowest, len(opened))
    return lowest
