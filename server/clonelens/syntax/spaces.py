"""Reads the no-break spaces of code that was pasted from a web page as the layout that they were."""

import re

from msgspec.structs import replace

from clonelens.core.datatypes import ParsedFile

_NO_BREAK = "\N{NO-BREAK SPACE}".encode()
_QUOTED_OR_SPACE = rb""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|\xc2\xa0"""
_INDENT = rb"(?m)^(?:[ \t]|\xc2\xa0)++"


def with_plain_spaces(source: bytes, language: str) -> bytes:
    """Every byte keeps its offset, and what stands between quotes stays as it is."""
    if _NO_BREAK not in source:
        return source
    if language == "python":  # Elsewhere the width of an indent means nothing.
        source = re.sub(_INDENT, _as_wide, source)
    return re.sub(_QUOTED_OR_SPACE, lambda found: b"  " if found[0] == _NO_BREAK else found[0], source)


def with_true_columns(parsed: ParsedFile, written: bytes, read: bytes) -> ParsedFile:
    """Each no-break space was read as two characters."""
    if _NO_BREAK not in written:
        return parsed
    true_lines, read_lines = written.split(b"\n"), read.decode(errors="replace").split("\n")
    functions = []
    for function in parsed.functions:
        offset = len(read_lines[function.name_line - 1][: function.name_start].encode())
        start = len(true_lines[function.name_line - 1][:offset].decode(errors="replace"))
        end = start + function.name_end - function.name_start
        functions.append(replace(function, name_start=start, name_end=end))
    return replace(parsed, functions=tuple(functions))


def _as_wide(indent: re.Match[bytes]) -> bytes:
    """The grammar counts an indent's width from its last carriage return."""
    return b"\r" * indent[0].count(_NO_BREAK) + indent[0].replace(_NO_BREAK, b" ")
