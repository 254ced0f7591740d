"""Traces: code as one character a word, made without a grammar, so that all of history can be searched.

A trace knows neither layout nor comments nor brackets. Its characters from VARIES up stand for what a copy
may have its own version of: plain names and strings.
"""

import re
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from clonelens.syntax.languages import LANGUAGES

VARIES = 0x4000

Codes = NDArray[np.uint16]

_KEYWORDS = frozenset(word.encode() for one in LANGUAGES.values() for word in one.keywords.split())
_WORD = re.compile(
    rb"""(?mx) ^[ \t]*(?:/\*|\*[ /\n]).* | (?<!\S)(?://|\#(?![\w\[{])).* | /\*.*?\*/
    | ( (?:\.|->|::)?[\w$\x80-\xff]+\(? | "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | [-+*/%<>=!&|^?~]+ )"""
)


def trace_of(text: bytes) -> str:
    return "".join(map(_character, _WORD.findall(text)))


def offsets_of(text: bytes) -> list[int]:
    """Where each word of a text's trace begins."""
    return [word.start() for word in _WORD.finditer(text) if word.lastindex]


def codes_of(trace: str) -> Codes:
    return np.frombuffer(trace.encode("utf-16-le"), "<u2")


def blinded(trace: str) -> str:
    """With all that varies alike."""
    return np.minimum(codes_of(trace), VARIES).astype("<u2").tobytes().decode("utf-16-le")


@lru_cache(maxsize=1 << 17)
def _character(word: bytes) -> str:
    if not word:
        return ""
    if word.rstrip(b"(") in _KEYWORDS:
        word = word.rstrip(b"(")
    elif re.fullmatch(rb"[A-Za-z_$\x80-\xff][^(]*|[\"'].*", word):
        return chr(VARIES + crc32(word.replace(b"'", b'"')) % VARIES)
    return chr(1 + crc32(word) % (VARIES - 1))
