"""Finds the comments, strings and directives of C and C++, which no grammar can place everywhere."""

import re

from clonelens.syntax.marks import Marks, Range, blanked

_DEEPEST_CONDITIONAL = 63
_COMMENT = rb"/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?|//(?:[^\n\\]++|\\.)*+"
_QUOTED = rb""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]|\\.[^'\n]{0,8}){1,4}\'"""
_RAW_STRING = rb'"(?<=R")(?P<tag>[^\s()\\"]{0,16})\(.*?(?:\)(?P=tag)"|\Z)'
_NOT_CODE = re.compile(
    rb"%s|%s|%s|#(?:[^\n\\/\"']++|%s|%s|\\.|[^\n])*+" % (_COMMENT, _RAW_STRING, _QUOTED, _COMMENT, _QUOTED),
    re.S,
)
_COMMENTS = re.compile(_COMMENT, re.S)
_CONDITIONAL = re.compile(rb"#\s*(?:(?P<dead>if\s+0\s*(?:$|/))|(?P<open>if)|(?P<next>el)|(?P<close>endif))")


def preprocess(source: bytes) -> tuple[bytearray, Marks]:
    """The source with spaces in place of all but code, and the ranges that were taken out."""
    comments: list[Range] = []
    strings: list[Range] = []
    directives: list[Range] = []
    for match in _NOT_CODE.finditer(source):
        span = match.span()
        initial = source[span[0]]
        (comments if initial == ord("/") else directives if initial == ord("#") else strings).append(span)
    code = blanked(source, comments + directives + [(start + 1, end - 1) for start, end in strings])
    comments += _remove_unused_branches(source, code, directives)
    for start, end in directives:
        comments += [match.span() for match in _COMMENTS.finditer(source, start, end)]
    return code, Marks(comments, strings, directives)


def brackets_match(code: bytearray) -> bool:
    return code.count(b"{") == code.count(b"}") and code.count(b"(") == code.count(b")")


def _remove_unused_branches(source: bytes, code: bytearray, directives: list[Range]) -> list[Range]:
    """Blanks what `#if 0` disables, and the alternatives to a branch that opens or closes a bracket.

    All other branches are kept, so that each platform's version of a function is found.
    """
    unused = []
    open_conditionals: list[tuple[int, str]] = []
    for start, end in directives:
        match = _CONDITIONAL.match(source, start, end)
        if not match:
            continue
        if match.lastgroup in ("dead", "open"):
            open_conditionals.append((end, "dead" if match.lastgroup == "dead" else "kept"))
        elif open_conditionals:
            branch_start, state = open_conditionals.pop()
            if len(open_conditionals) > _DEEPEST_CONDITIONAL:
                open_conditionals += [(end, state)] if match.lastgroup == "next" else []
                continue
            if state != "kept":
                unused.append((branch_start, start))
                code[branch_start:start] = b" " * (start - branch_start)
            if match.lastgroup == "next":
                is_taken = state == "surplus" or not brackets_match(code[branch_start:start])
                open_conditionals.append((end, "surplus" if is_taken else "kept"))
    return unused
