"""What the cascade's transformer reads of a body."""

import re
from itertools import compress

from clonelens.core.datatypes import KIND_MASK, TOKEN_SEPARATOR, Body, TokenKind

_WORD = re.compile(b"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_IS_NAMED = bytes(low_byte & KIND_MASK > TokenKind.KEYWORD for low_byte in range(256))


def prose_of(body: Body) -> str:
    """Each distinct word of its names and strings, in order.

    A model of English learns nothing from punctuation that alignment has not seen. Without it and without
    repeats, 128 tokens reach far into a long function.
    """
    named = compress(body.text.split(TOKEN_SEPARATOR), body.tokens[::4].translate(_IS_NAMED))
    words = b" ".join(_WORD.findall(b" ".join(dict.fromkeys(named))))
    return b" ".join(dict.fromkeys(words.lower().split())).decode()
