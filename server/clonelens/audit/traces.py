"""Traces: code as one character a word, made without a grammar, so that all of history can be searched.

A trace knows neither layout nor comments. Its characters below NAMED are keywords and operators. From NAMED
up come members, callees and numbers, and from VARIES up plain names and strings.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.languages import LANGUAGES, WITH_GRAMMAR
from clonelens.syntax.more_languages import MARKUP

NAMED, VARIES = 0x2000, 0x6000

Codes = NDArray[np.uint16]

_WORD = re.compile(
    rb"""(?x) ^(?:/\*|\*(?:[ /]|$)).* | (?<!\S)(?://|\#(?![\w\[{])).* | /\*.*?\*/
    | ( (?:\.|->|::)?[\w$\x80-\xff]+\(? | "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+'
      | [-+*/%<>=!&|^?~]+ | [(\[] )"""
)
_PLAIN = re.compile(rb"[A-Za-z_$\x80-\xff][^(]*|[\"'].*")
_PLACEHOLDER = re.compile(rb"(?:\{\$?|\$)[A-Za-z_]\w*")
# A comment, and the words in which a copy for coroutines differs on every other line.
_UNSEEN = frozenset({b"", b"async", b"await", b".await"})
_OPERATOR = re.compile(rb"[^\w\x80-\xff]+")


def dialect_of(path: str, text: bytes) -> str:
    """Whose keywords a file has. The `out` and `group` of one language are variables in another."""
    group = LANGUAGES[language].group if (language := language_of(path, text)) else ""
    return "javascript" if group == MARKUP else group


@lru_cache(maxsize=1 << 17)
def trace_of(dialect: str, line: bytes) -> str:
    """Of one line, without the space around it."""
    return "".join(map(_speller(dialect), _WORD.findall(line)))


def traces_of(path: str, text: bytes) -> list[str]:
    """Of each line of a file."""
    dialect = dialect_of(path, text)
    return [trace_of(dialect, line.strip()) for line in text.split(b"\n")]


def codes_of(trace: str) -> Codes:
    return np.frombuffer(trace.encode("utf-16-le"), "<u2")


@lru_cache(maxsize=64)
def blinded(trace: str) -> str:
    """With all that varies alike."""
    return _text(np.minimum(codes_of(trace), VARIES))


def shaped(trace: str) -> str:
    """With all members, callees and numbers alike too."""
    codes = codes_of(trace)
    return _text(np.maximum(np.minimum(codes, NAMED), (codes >= VARIES) * np.uint16(VARIES)))


def _text(codes: Codes) -> str:
    return codes.astype("<u2", copy=False).tobytes().decode("utf-16-le")


@cache
def _speller(dialect: str) -> Callable[[bytes], str]:
    """A language without a grammar gets the keywords of all."""
    languages = [one for one in WITH_GRAMMAR.values() if one.group == dialect] or WITH_GRAMMAR.values()
    keywords = frozenset(word.encode() for one in languages for word in one.keywords.split())
    return lru_cache(maxsize=1 << 17)(partial(_character, keywords))


def _character(keywords: frozenset[bytes], word: bytes) -> str:
    if word in _UNSEEN:
        return ""
    if word.endswith(b"(") and word[:-1] in keywords:
        return _character(keywords, word[:-1]) + _character(keywords, b"(")
    hashed = crc32(_PLACEHOLDER.sub(b"{", word.replace(b"'", b'"')) if word[0] in b"'\"" else word)
    if word not in keywords and _PLAIN.fullmatch(word):
        return chr(VARIES + hashed % 0x7000)
    if word in keywords or _OPERATOR.fullmatch(word):
        return chr(1 + hashed % (NAMED - 1))
    return chr(NAMED + hashed % (VARIES - NAMED))
