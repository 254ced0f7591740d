"""Mends a file that is being worked on or was pasted, so that it parses. Offsets stay as they were."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from clonelens.syntax.marks import Marks, Range, blanked

_CONFLICT_MARKER = re.compile(rb"^(?:([<|>])\1{6}(?: .*)?|={7})$", re.M)
_KEEP_LINES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_NAMESPACE = re.compile(rb"^([ \t]*)(?:(?:inline )?namespace\b[^;{}]{0,200}|extern \W*_+\s*)\{", re.M)
_OUTDENTED = re.compile(
    rb"#(?!\[)|<\?php|(?:public|protected|private)[\w ]*:|case\b.*:\s*$|(?!else|try|except|finally)\w+:\s*$"
)
_CONTINUES = re.compile(rb"[)\]}{]|(?:end|else|elif|elsif|except|finally|rescue|ensure|when|where)\b")
_DECORATOR = re.compile(rb"@[\w.]+(?:\(.*\)|\()?\s*$|#?\[.*]\s*$|template\b")
_NO_BREAK = "\N{NO-BREAK SPACE}".encode()
_QUOTED_OR_SPACE = rb""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|\xc2\xa0"""
_INDENT = rb"(?m)^(?:[ \t]|\xc2\xa0)++"
_MOST_TRIES = 40
_MOST_BYTES_TRIED = 8 << 20


class Block(Struct):
    """A line, with what is indented under it and the lines that close it."""

    indentation: int
    start: int
    end: int
    open_braces: int = 0
    children: list["Block"] = []


def with_plain_spaces(source: bytes, language: str) -> bytes:
    """Reads the no-break spaces of code from a web page as layout, except between quotes."""
    if source.isascii() or _NO_BREAK not in source:
        return source
    if language == "python":  # Elsewhere the width of an indent means nothing.
        source = re.sub(_INDENT, _as_wide, source)
    return re.sub(_QUOTED_OR_SPACE, lambda found: b"  " if found[0] == _NO_BREAK else found[0], source)


def without_conflicts(source: bytes) -> bytes:
    """Keeps our side of each merge conflict: the two sides would look like copies of each other."""
    if b"<<<<<<<" not in source:
        return source
    surplus: list[Range] = []
    opening = divider = None
    for marker in _CONFLICT_MARKER.finditer(source):
        if marker[1] == b"<":
            opening, divider = opening or marker, None
        elif marker[1] != b">":
            divider = divider or marker
        elif opening and divider:
            surplus += [opening.span(), (divider.start(), marker.end())]
            opening = divider = None
    return erased(source, surplus)


def unfinished_code(source: bytes, marks: Marks, parses: Callable[[bytes], bool]) -> Range | None:
    """The smallest indented block without which the file parses, if there is one.

    A half-typed statement can make a parser lose every function below it, but it leaves the indentation
    intact. The block is found by halving, one level after another.
    """
    culprit = None
    suspects = indented_blocks(erased(bytes(blanked(source, marks.string, b"_")), marks.comment))
    for _ in range(min(_MOST_TRIES, _MOST_BYTES_TRIED // len(source))):
        if not suspects:
            break
        half = suspects[: (len(suspects) + 1) // 2]
        attempt = erased(source, [(block.start, block.end) for block in half])
        if not parses(attempt):
            suspects = suspects[len(half) :]
        elif len(half) > 1:
            suspects = half
        else:
            culprit, suspects = (half[0].start, half[0].end), half[0].children
    return culprit


def erased(source: bytes, ranges: Iterable[Range]) -> bytes:
    """A copy with spaces in place of the ranges, and every line where it was."""
    result = bytearray(source)
    for start, end in ranges:
        result[start:end] = source[start:end].translate(_KEEP_LINES)
    return bytes(result)


def _as_wide(indent: re.Match[bytes]) -> bytes:
    """The grammar counts an indent's width from its last carriage return."""
    return b"\r" * indent[0].count(_NO_BREAK) + indent[0].replace(_NO_BREAK, b" ")


def indented_blocks(code: bytes) -> list[Block]:
    """The outermost blocks. Namespaces are looked through, since their contents are often not indented."""
    namespace_indentations = {len(match[1]) for match in _NAMESPACE.finditer(code)}
    code = _NAMESPACE.sub(lambda match: (match[1] + b"}").ljust(len(match[0])), code)
    path = [Block(-1, 0, 0)]
    for start, end, indentation, text, continues in telling_lines(code):
        while path[-1].indentation >= indentation + continues:
            path.pop()
        is_new = not continues or path[-1].indentation < indentation
        if (
            text[0] == ord("}")
            and indentation in namespace_indentations
            and (is_new or path[-1].open_braces <= 0)
        ):
            path = [block for block in path if block.indentation < indentation]
        elif is_new:
            path[-1].children.append(Block(indentation, start, end))
            path.append(path[-1].children[-1])
        elif text[0] in b"){" and not path[-1].open_braces:
            path[-1].children = []  # Those were the lines of a long heading.
        opened = text.count(b"{") - text.count(b"}")
        for block in path:
            block.end = end
            block.open_braces += opened
    return path[0].children


def telling_lines(
    code: bytes, outdented: re.Pattern[bytes] = _OUTDENTED
) -> Iterator[tuple[int, int, int, bytes, bool]]:
    """The lines whose indentation means something, and whether each goes on with the last one as deep."""
    start, decorated = 0, None
    for line in code.split(b"\n"):
        text = line.lstrip()
        indentation = len(line) - len(text)
        if text and not outdented.match(text):
            yield (
                start,
                start + len(line),
                indentation,
                text,
                indentation == decorated or bool(_CONTINUES.match(text)),
            )
            if decorated is None or (indentation <= decorated and not text.startswith(b")")):
                decorated = indentation if _DECORATOR.match(text) else None
        start += len(line) + 1
