"""A function's tokens at their places in its source, ready to be compared for people."""

import re
from functools import lru_cache

import numpy as np
from msgspec import Struct

from clonelens.core.datatypes import KIND_MASK, Function, TokenKind

# Members and argument labels are spelled with this in front, since renaming a variable leaves them alone.
MEMBER_PREFIX = "\x01"
NAME_KINDS = frozenset({TokenKind.NAME.value, TokenKind.MEMBER.value, TokenKind.CALL.value})

_ROUGH_TOKEN = re.compile(r"""([^\W\d]\w*)|\w+|"[^"\n]*"|\S""")
_MEMBER_ACCESS = frozenset({".", "->", "::", "?."})
_LABELS_WITH_EQUALS = frozenset({"python", "kotlin"})


class PlacedTokens(Struct, frozen=True):
    """The first `head` tokens are the signature's. Offsets count characters, and lines count from 0.

    `closed` is how many indented blocks ended before each token. `statements` has the first token of each
    statement of the body, and then the number of tokens.
    """

    source: str
    line_starts: list[int]
    texts: list[str]
    kinds: list[int]
    starts: list[int]
    ends: list[int]
    lines: list[int]
    closed: list[int]
    head: int
    statements: list[int]


class _Run(Struct, frozen=True):
    texts: list[str]
    kinds: list[int]
    starts: list[int]
    ends: list[int]
    closed: list[int]


@lru_cache(maxsize=32)
def indexed_tokens(function: Function, source: str) -> PlacedTokens | None:
    """The tokens that were compared, or None if the source is no longer the one that was indexed."""
    spans = np.frombuffer(function.spans, "<u4").reshape(-1, 2).astype(np.intp)
    data = np.frombuffer(source.encode(errors="replace"), np.uint8)
    if len(spans) != function.body.size or spans.max(initial=0) > len(data):
        return None
    is_visible = spans[:, 1] > spans[:, 0]
    if len(data) != len(source):
        spans = np.concatenate(([0], np.cumsum(data & 0xC0 != 0x80)))[spans]
    starts, ends = spans[is_visible].T.tolist()
    texts = [text for text, kept in zip(function.body.spellings(), is_visible.tolist(), strict=True) if kept]
    kinds = (np.frombuffer(function.body.tokens, "<u4")[is_visible] & KIND_MASK).tolist()
    if not all(
        kind == TokenKind.STRING
        for text, start, end, kind in zip(texts, starts, ends, kinds, strict=True)
        if source[start:end] != text and kind != TokenKind.SYMBOL
    ):
        return None
    body = _Run(texts, kinds, starts, ends, np.cumsum(~is_visible)[is_visible].tolist())
    return _placed(function, source, _signature(function, source, starts[0] if starts else 0), body)


def rough_tokens(function: Function, source: str) -> PlacedTokens:
    """Words and symbols of any text. Comments count, since nothing here knows the grammar."""
    return _placed(function, source, _lex(source, 0, 0), _lex(source, 0, len(source)))


def _signature(function: Function, source: str, body_start: int) -> _Run:
    """From the line with the name to the one that closes the parameters."""
    lines = source[:body_start].split("\n")
    first = function.name_line - function.start_line
    start = end = sum(len(line) + 1 for line in lines[:first])
    depth = 0
    for line in lines[first:]:
        end += len(line) + 1
        depth += line.count("(") - line.count(")")
        if depth <= 0:
            break
    return _lex(source, start, min(end, body_start))


def _lex(source: str, start: int, end: int) -> _Run:
    found = list(_ROUGH_TOKEN.finditer(source, start, end))
    return _Run(
        [token[0] for token in found],
        [TokenKind.NAME if token[1] else TokenKind.SYMBOL for token in found],
        [token.start() for token in found],
        [token.end() for token in found],
        [0] * len(found),
    )


def _placed(function: Function, source: str, signature: _Run, body: _Run) -> PlacedTokens:
    line_starts = [0, *(found.end() for found in re.finditer("\n", source))]
    starts, head = signature.starts + body.starts, len(signature.texts)
    lines = (np.searchsorted(line_starts, starts, side="right") - 1).tolist()
    texts, kinds = [*signature.texts, *body.texts, ""], signature.kinds + body.kinds
    label_end = "=" if function.language in _LABELS_WITH_EQUALS else ":"
    statements: list[int] = []
    brackets = ["{"]
    previous, previous_line = "", -1
    for index in range(head, len(starts)):
        text = texts[index]
        is_continuation = text == "{" or text in _MEMBER_ACCESS or brackets[-1] != "{"
        is_after_break = lines[index] != previous_line or previous in (";", "{") or text == "}"
        if not statements or (is_after_break and not is_continuation):
            statements.append(index)
        if kinds[index] in NAME_KINDS:
            is_label = texts[index + 1] == label_end and previous in ("(", ",", "{")
            if previous in _MEMBER_ACCESS or (is_label and (label_end == ":" or brackets[-1] == "(")):
                texts[index] = MEMBER_PREFIX + text
        elif text in ("(", "[", "{"):
            brackets.append(text)
        elif text in (")", "]", "}") and len(brackets) > 1:
            brackets.pop()
        previous, previous_line = text, lines[index]
    return PlacedTokens(
        source=source,
        line_starts=line_starts,
        texts=texts[:-1],
        kinds=kinds,
        starts=starts,
        ends=signature.ends + body.ends,
        lines=lines,
        closed=signature.closed + body.closed,
        head=head,
        statements=[*statements, len(starts)],
    )
