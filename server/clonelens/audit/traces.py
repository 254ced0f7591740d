"""Traces: code as one character a word, made without a grammar, so that all of history can be searched.

A trace knows neither layout nor comments. Its characters below NAMED are keywords and operators. From NAMED
up come members, callees and numbers, and from VARIES up plain names and strings.
"""

import re
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from clonelens.syntax.languages import WITH_GRAMMAR

NAMED, VARIES = 0x2000, 0x6000

Codes = NDArray[np.uint16]

_KEYWORDS = frozenset(word.encode() for one in WITH_GRAMMAR.values() for word in one.keywords.split())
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


@lru_cache(maxsize=1 << 17)
def trace_of(line: bytes) -> str:
    """Of one line, without the space around it."""
    return "".join(map(_character, _WORD.findall(line)))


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


@lru_cache(maxsize=1 << 17)
def _character(word: bytes) -> str:
    if word in _UNSEEN:
        return ""
    if word.endswith(b"(") and word[:-1] in _KEYWORDS:
        return _character(word[:-1]) + _character(b"(")
    hashed = crc32(_PLACEHOLDER.sub(b"{", word.replace(b"'", b'"')) if word[0] in b"'\"" else word)
    if word not in _KEYWORDS and _PLAIN.fullmatch(word):
        return chr(VARIES + hashed % 0x7000)
    if word in _KEYWORDS or _OPERATOR.fullmatch(word):
        return chr(1 + hashed % (NAMED - 1))
    return chr(NAMED + hashed % (VARIES - NAMED))
