"""Pieces of the patterns that find a template's own tags."""

import re

QUOTED = rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_DEEPEST = 10


def between(opening: bytes, closing: bytes) -> bytes:
    """Gives up at the next opening, so that tags which are never closed cost no search to the file's end."""
    return rb"%s(?:(?!%s).)*?%s" % (opening, opening, closing)


def balanced(brackets: bytes, strings: bytes = QUOTED, unless: bytes = b"") -> bytes:
    """A pair of brackets, with the pairs and strings inside it. It holds nothing that `unless` matches."""
    opening, closing = re.escape(brackets[:1]), re.escape(brackets[1:])
    plain = rb"""[^%s%s"'`</]++|%s|%s["'`</]""" % (opening, closing, strings, unless and b"(?!%s)" % unless)
    pattern = b"(?!)"
    for _ in range(_DEEPEST):
        pattern = rb"%s(?:%s|%s)*+%s" % (opening, plain, pattern, closing)
    return pattern


PARENTHESES = balanced(b"()")
