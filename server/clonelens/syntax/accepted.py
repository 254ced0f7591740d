"""Finds the functions that a `clonelens: ignore` comment accepts."""

import re

from clonelens.syntax.outline import Outline
from clonelens.syntax.tokens import Range

IGNORE_COMMENT = "clonelens: ignore"
_MARKER = re.compile(rb"clonelens:[ \t]*ignore\b[ \t:-]*([^\n]*)")


def accepted_definitions(source: bytes, found: Outline) -> dict[Range, str]:
    """The reason, which may be empty, for each accepted function's range."""
    if b"clonelens:" not in source:
        return {}
    functions = [definition.whole for definition in found.definitions if definition.body]
    code = bytearray(source)
    for start, end in found.marks.comments + found.decorators:
        code[start:end] = b" " * (end - start)
    accepted = {}
    for start, end in found.marks.comments:
        marker = _MARKER.search(source, start, end)
        if marker and (function := _function_meant(source, code, functions, start)):
            accepted[function] = marker[1].rstrip(b"*/\"' \t").decode(errors="replace")
    return accepted


def _function_meant(source: bytes, code: bytearray, functions: list[Range], comment: int) -> Range | None:
    """The function that follows a comment on a line of its own, or else the innermost one on its line."""
    line_start = source.rfind(b"\n", 0, comment) + 1
    following = next((function for function in functions if function[0] >= comment), None)
    if following and not code[line_start : max(source.rfind(b"\n", 0, following[0]), comment)].strip():
        return following
    around = [function for function in functions if function[0] <= comment and line_start < function[1]]
    return around[-1] if around else None
