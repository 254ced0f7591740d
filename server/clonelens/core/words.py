"""The words in code and in prose."""

import re
from collections.abc import Mapping

# Letters beyond ASCII count as small ones. Chinese and Japanese have no spaces, so each sign is a word.
_SIGNS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_SIGNS}]|[A-Z]?[^\W\d_A-Z{_SIGNS}]+|[A-Z]+(?![a-z])|[A-Z]|\d+")
_PLAIN_WORD = re.compile(r"""[("'`]*\w+(?:['/-]\w+)*[)"'`.,:;?!]*""")
_PLACEHOLDER = re.compile(r"[$#]?\{[^{}]*\}|%\w")
_CODE = re.compile(r"[={}]|\w[(\[]|;$|\n[ \t]+\S|^end$", re.M)


def words_of(text: str) -> list[str]:
    """In small letters and in order. `parseHTTPHeader2` holds parse, http, header and 2."""
    return [word.lower() for word in _WORD.findall(text)]


def reworded(text: str, words: Mapping[str, str]) -> str:
    """With other `words`, each in the capitals of the one that it replaces."""

    def replaced(found: re.Match[str]) -> str:
        old = found[0]
        if (new := words.get(old.lower())) is None:
            return old
        return new if old.islower() else new.capitalize() if old.istitle() else new.upper()

    return _WORD.sub(replaced, text) if words else text


def placeholders_in(text: str) -> list[str]:
    return _PLACEHOLDER.findall(text)


def is_message(text: str) -> bool:
    """Whether a string is prose, but for its placeholders."""
    return is_prose(_PLACEHOLDER.sub("", text))


def is_prose(text: str) -> bool:
    """Whether some text reads like a description, with none of the marks of code."""
    plain = [word for word in text.split() if _PLAIN_WORD.fullmatch(word)]
    return not _CODE.search(text) and len(plain) >= max(0.75 * len(text.split()), 2)
