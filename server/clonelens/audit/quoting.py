"""Pieces of code that are short enough to quote in a finding's message."""

import re
from collections.abc import Mapping

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import Role
from clonelens.diff.forms import Form

_STRING_OR_BRACKET = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[()\[\]{}]""")
_ENDS = {"(": ")", "[": "]", "{": "}"}
WIDEST_CODE = 60


def quoted(fragment: Fragment, form: Form, symbols: range, names: Mapping[str, str]) -> str:
    """On one line, without comments, and with other `names` for locals."""
    if not (wanted := form.tokens[symbols.start : symbols.stop]):
        return ""
    file, code, done = fragment.file, "", None
    for at in range(min(wanted), min(max(wanted), min(wanted) + 2 * WIDEST_CODE) + 1):
        start, end = file.tokens.spans[at].tolist()
        word = file.between(start, end)
        code += " " * (done != start) + (
            names.get(word, word) if file.tokens.roles[at] & Role.LOCAL else word
        )
        done = end
    return " ".join(code.split()).lstrip("};: ").rstrip("{;:, ")


def closed(code: str) -> str:
    """With the end of each bracket that it leaves open."""
    ends = []
    for word in _STRING_OR_BRACKET.findall(code):
        if word in _ENDS:
            ends.append(_ENDS[word])
        elif ends[-1:] == [word]:
            ends.pop()
    return f"{code} ... {''.join(reversed(ends))}" if ends else code


def clipped(code: str) -> str:
    return code if len(code) <= WIDEST_CODE else f"{code[: WIDEST_CODE - 4]} ..."


def is_enclosed(code: str) -> bool:
    depth = 0
    for character in code[:-1]:
        depth += (character == "(") - (character == ")")
        if depth <= 0:
            return False
    return code.endswith(")")
