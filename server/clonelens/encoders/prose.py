"""What the cascade's transformer reads of a body."""

import re

from clonelens.datatypes import KIND_MASK, Body, TokenKind

_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def prose_of(body: Body) -> str:
    """Each distinct word of its names and strings, in order.

    A model of English learns nothing from punctuation that alignment has not seen. Without it and without
    repeats, 128 tokens reach far into a long function.
    """
    low_bytes = body.tokens[::4]
    named = (
        text
        for text, low in zip(body.spellings(), low_bytes, strict=True)
        if low & KIND_MASK > TokenKind.KEYWORD
    )
    return " ".join(dict.fromkeys(word.lower() for word in _WORD.findall(" ".join(named))))
