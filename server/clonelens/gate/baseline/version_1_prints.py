"""A function's digest and outline, made the way that format 1 made them. Its guesses are part of it."""

import re
from collections.abc import Sequence
from hashlib import sha256
from itertools import pairwise
from zlib import crc32

import numpy as np
from msgspec import Struct

from clonelens.core.fragments import Fragment
from clonelens.core.hashing import is_one_of
from clonelens.core.tokens import BLOCK_END, KIND_MASK, Role, TokenKind
from clonelens.diff.layout import redundant_parentheses
from clonelens.gate.baseline.records import DIGITS

_SYMBOL, _KEYWORD, _NAME, _MEMBER, _CALL, _NUMBER, _STRING = map(int, TokenKind)
_LOCAL = "\x02"
_ACCESS = frozenset({".", "->", "::", "?."})
_SELF = frozenset({"self", "this", "$this", "cls", "Self"})
_WITH_EITHER_QUOTE = ("javascript", "typescript", "tsx", "php", "python", "ruby")
_SEPARATORS = frozenset("([{,")
_PREFIXES = frozenset("([{!-*&")
_VALUES = frozenset({"None", "True", "False", "null", "nil", "nullptr", "NULL", "true", "false"})
_COMMENT = re.compile(r"(?:#|//).*|/\*.*?\*/|(?s:\"\"\".*|'''.*)")
_TYPE_ARGUMENTS = re.compile(r"\[[^\[\]]*\]|<[^<>]*>")
_ANNOTATION_OR_DEFAULT = re.compile(r"(?:(?<!:):(?!:)|=|->)[^,]*")
_QUOTED = re.compile(r"""[A-Za-z$@]{0,3}("{3}|["'`])(.*)\1""", re.S)
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|\\\([^()]*\)|\$\w+")
_VARIABLE = re.compile(r"(?<![\w.:!>])[^\W\d]\w*+(?!\()")


class Print(Struct, frozen=True, array_like=True):
    """`digest` is a SHA-256 of the body with its variables numbered.

    `outline` has six bits of CRC-32 for each run of a few tokens, and `starts` each run's first token,
    counted from that of the body.
    """

    digest: str
    outline: str
    starts: list[int]


def print_of(function: Fragment) -> Print:
    file, body = function.file, slice(function.body_first, function.body_last)
    # Of all layout, only separators were left out. JSX's `{" "}` was code.
    left_out = np.where(is_one_of(file.tokens.values[body], ", ;"), Role.NOT_COMPARED, Role.ASIDE)
    tokens = (file.tokens.roles[body] & left_out == 0).nonzero()[0]
    spans = file.tokens.spans[body][tokens].tolist()
    kinds = (file.tokens.values[body][tokens] & KIND_MASK).tolist()
    parameters = _parameters(file.between(function.name_end, spans[0][0])) if spans else []
    quote = '"' if function.language in _WITH_EITHER_QUOTE else "'"
    words = _words(
        [file.between(*span).replace("'", quote) or BLOCK_END for span in spans], kinds, function, parameters
    )
    spelled = set(words.values())
    used = (_LOCAL + name for name in dict.fromkeys(parameters) if _LOCAL + name in spelled)
    numbers = {word: number for number, word in enumerate(used)}
    numbered = (
        f"{_LOCAL}{numbers.setdefault(word, len(numbers))}" if word[0] == _LOCAL else word
        for word in words.values()
    )
    runs: dict[int, str] = {}
    start, is_open = next(iter(words), 0), True
    for at, word in words.items():
        start = at if kinds[at] and not is_open else start
        runs[start] = runs.get(start, "") + (_LOCAL if word[0] == _LOCAL else word)
        if kinds[at]:
            is_open = kinds[at] == _KEYWORD and word not in _VALUES
        else:
            is_open = word in _ACCESS or (is_open and word in _PREFIXES)
    return Print(
        sha256("".join(numbered).encode(errors="replace")).hexdigest()[:10],
        "".join(DIGITS[crc32(run.encode(errors="replace")) >> 26] for run in runs.values()),
        tokens[list(runs)].tolist(),
    )


def _words(
    written: Sequence[str], kinds: Sequence[int], function: Fragment, parameters: Sequence[str]
) -> dict[int, str]:
    """By position. Any plain name in lower case was a variable, and so was any that is assigned."""
    labels, own_name = _labels(written, kinds, function.language), function.name.rpartition(".")[2]
    variables = {own_name, *parameters} | {
        word
        for at, (word, following) in enumerate(pairwise([*written, ""]))
        if kinds[at] == _NAME and at not in labels and (following == "=" or not word[0].isupper())
    }
    redundant, words, last = redundant_parentheses(written, kinds), dict[int, str](), -1
    for at, (word, kind) in enumerate(zip(written, kinds, strict=True)):
        if kind == _STRING and last >= 0 and kinds[last] == _STRING:
            words[last] += _string_content(word)
        elif at not in redundant:
            is_member = kind == _MEMBER or (kind == _CALL and at > 0 and written[at - 1] in _ACCESS)
            if kind >= _NUMBER:
                word = '"' + _string_content(word) if kind == _STRING else word.lower()
            elif word in variables and kind >= _NAME and at not in labels:
                is_variable = not is_member or (word == own_name and at > 1 and written[at - 2] in _SELF)
                word = _LOCAL * is_variable + word
            words[last := at] = word
    return words


def _labels(words: Sequence[str], kinds: Sequence[int], language: str) -> set[int]:
    """The names of keyword arguments and of keys."""
    mark, labels, depth = "=" if language in ("python", "kotlin") else ":", set[int](), 0
    for at, word in enumerate(words):
        if kinds[at] == _SYMBOL:
            depth += (word == "(") - (word == ")")
            if word == mark and at > 1 and words[at - 2] in _SEPARATORS and (depth or mark == ":"):
                labels.add(at - 1)
    return labels


def _parameters(heading: str) -> list[str]:
    """Every word between the name and the body, but for annotations and default values."""
    text, count = _COMMENT.sub("", heading), 1
    while count:
        text, count = _TYPE_ARGUMENTS.subn("", text)
    return re.findall(r"[\w$]+", _ANNOTATION_OR_DEFAULT.sub("", text))


def _string_content(spelling: str) -> str:
    quoted = _QUOTED.fullmatch(spelling)
    content = re.sub(r"\n\s*", "\n", quoted[2] if quoted else spelling).replace('\\"', '"')
    return _PLACEHOLDER.sub(lambda code: _VARIABLE.sub("_", code[0].replace(" ", "")), content)
