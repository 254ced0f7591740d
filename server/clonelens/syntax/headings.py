"""Reads what stands on or just above a definition: ignore comments and the marks of tests."""

import re
from bisect import bisect_left, bisect_right

from clonelens.syntax.languages import Language
from clonelens.syntax.marks import Range, blanked
from clonelens.syntax.structure import Structure

_IGNORE = re.compile(rb"clonelens:[ \t]*ignore(?![\w-])[ \t:-]*([^\n]*)")
_VISIBLE = re.compile(rb"\S")


def accepted_definitions(source: bytes, found: Structure) -> dict[Range, str]:
    """The reason, which may be empty, for each function's range that an ignore comment accepts."""
    if b"clonelens:" not in source:
        return {}
    functions = [definition.whole for definition in found.definitions if definition.body]
    code = blanked(source, found.marks.comment + found.marks.decorator)
    accepted = {}
    for start, end in found.marks.comment:
        marker = _IGNORE.search(source, start, end)
        if marker and (function := _function_meant(source, code, functions, start)):
            accepted[function] = marker[1].rstrip(b"*/\"' \t").decode(errors="replace")
    return accepted


def test_definitions(source: bytes, language: Language, found: Structure) -> set[Range]:
    """The ranges of the definitions that are marked as tests, and of all inside those."""
    marker = re.compile(language.test_marker)
    if not language.test_marker or not marker.search(source):
        return set()
    quoted = found.marks.comment + found.marks.string
    code = blanked(source, quoted + found.marks.decorator)
    name_ends = sorted((definition.name[1], definition.whole) for definition in found.definitions)
    marked = set()
    for match in marker.finditer(blanked(source, quoted)):
        index = bisect_left(name_ends, (match.start(),))
        if index < len(name_ends) and not _VISIBLE.search(code, match.start(), name_ends[index][1][0]):
            marked.add(name_ends[index][1])
    tests, reach = set(), 0
    for definition in found.definitions:
        if definition.whole in marked:
            reach = max(reach, definition.whole[1])
        if definition.whole[0] < reach:
            tests.add(definition.whole)
    return tests


def _function_meant(source: bytes, code: bytearray, functions: list[Range], comment: int) -> Range | None:
    """The function that follows a comment on a line of its own, or else the innermost one on its line."""
    line_start = source.rfind(b"\n", 0, comment) + 1
    index = bisect_right(functions, (comment,))
    if index < len(functions):
        above = max(source.rfind(b"\n", 0, functions[index][0]), comment)
        if not _VISIBLE.search(code, line_start, above):
            return functions[index]
    return next((functions[i] for i in reversed(range(index)) if line_start < functions[i][1]), None)
