"""Recognises functions that look alike by their nature, and so are never worth reporting.

The rules read a sketch with one character per token: n a name, c a called name, 0 a literal, h this or
self, r return, t throw, w new, k any other keyword, ~ an operator of several characters, and other symbols
as themselves.
"""

import re

import numpy as np

from clonelens.datatypes import KIND_MASK, TokenKind
from clonelens.syntax.tokens import Tokens, is_one_of

_BY_KIND = np.frombuffer(b"~knnc00", np.uint8)
_KEYWORDS = {
    "h": "this self",
    "r": "return",
    "t": "throw raise",
    "w": "new",
    "0": "None True False null nil nullptr NULL true false undefined",
}
_FIELD = rb"(?:h\.|@)?n"
_RULES = (
    ("stub", re.compile(rb"\{?(?:k|\.\.\.|r0?|t[^;:{}=]*)?;?\}?")),
    ("accessor", re.compile(rb"\{?(?:r?%s|%s=n);?\}?" % (_FIELD, _FIELD))),
    ("stores its arguments", re.compile(rb"\{?(?:%s=(?:n|0|\[\]|\{\});?)+\}?" % _FIELD)),
)


def sketch(tokens: Tokens) -> bytes:
    kinds = tokens.values & KIND_MASK
    letters = _BY_KIND[kinds]
    is_single = (kinds == TokenKind.SYMBOL) & (np.diff(tokens.text_offsets) == 2)
    letters[is_single] = np.frombuffer(tokens.text, np.uint8)[tokens.text_offsets[:-1][is_single]]
    letters[is_one_of(tokens.values, "->")] = ord(".")
    for letter, spellings in _KEYWORDS.items():
        letters[is_one_of(tokens.values, spellings) & (kinds == TokenKind.KEYWORD)] = ord(letter)
    return bytes(letters)


def trivial_reason(body: bytes) -> str | None:
    """Why the function with this sketch is left out, if it is."""
    for reason, rule in _RULES:
        if rule.fullmatch(body):
            return reason
    literals = body.count(b"0")
    if literals >= 8 and literals > 2 * (body.count(b"n") + body.count(b"c")):
        return "data table"
    return None
