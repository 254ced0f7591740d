"""The words in code and in prose."""

import re

# Letters beyond ASCII count as small ones. Chinese and Japanese have no spaces, so each sign is a word.
_SIGNS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_SIGNS}]|[A-Z]?[^\W\d_A-Z{_SIGNS}]+|[A-Z]+(?![a-z])|[A-Z]|\d+")


def words_of(text: str) -> list[str]:
    """In small letters and in order. `parseHTTPHeader2` holds parse, http, header and 2."""
    return [word.lower() for word in _WORD.findall(text)]
