"""Recognises functions that look alike by their nature, and so are never worth reporting.

The rules read a sketch with one character per token: n a name, c a called name, 0 a literal, h this or
self, u super, r return, t throw, w new, s case, b break, k any other keyword, . a member access, ~ an
arrow, % any other operator of several characters, and other symbols as themselves.
"""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

from clonelens.core.hashing import hash_runs, hashes_of, is_one_of
from clonelens.core.tokens import KIND_MASK, Hashes, Role, TokenKind
from clonelens.syntax.languages import Language
from clonelens.syntax.lexing import Bytes, Lexed

_BY_KIND = np.frombuffer(b"%knnc00", np.uint8)
_KEYWORDS = {
    "h": "this self $this Self",
    "u": "super base parent",
    "r": "return",
    "t": "throw raise",
    "w": "new",
    "s": "case when",
    "b": "break",
    "0": "None True False null nil nullptr NULL true false TRUE FALSE undefined",
}
_PARTS = {
    b"DELEGATION": rb"(?:[uh](?:\.[ckn])?|c\((?:n,h)?\)\.c|n\.c(?=\(h))\([hn0,.:=*%]*\);?",
    b"VALUE": rb"(?:EMPTY|w?(?:n\.)?c\(ATOM(?:,ATOM)*\)|ATOM)(?:(?:k|%|\?:)(?:EMPTY|ATOM))?",
    b"FIELD": rb"(?:[hn]\.|@)?n",
    b"PATH": rb"@?[hn](?:\.n){0,4}+",
    b"ATOM": rb"(?:-?0|\.?n(?:\.n){0,4}+)",
    b"EMPTY": rb"\[\]|\{\}|w?(?:(?:n\.)?c|n<[n,]*>)\(\)",
}


def _rule(pattern: bytes) -> re.Pattern[bytes]:
    for name, part in _PARTS.items():
        pattern = pattern.replace(name, part)
    return re.compile(pattern, re.X)


_STUB = _rule(rb"(?: k | \.\.\. | r0? | t(?:[^;:{}=kr]|n[:=])*+ | n!\(0?\) )? ;?")
_ACCESSOR = _rule(rb"(?: r?&?k?PATH | FIELD=n(?:;?rh)? );?")
_STORES_ARGUMENTS = _rule(
    rb"""(?:DELEGATION)? (?:FIELD=VALUE;?)++ (?:DELEGATION (?:FIELD=VALUE;?)*+)?
       | r?&?[hn]\{(?:n(?::VALUE)?,?)++\}(?:,0)?;?"""
)
_DERIVED_VALUE = _rule(rb"[=:](?:n\.n|w?(?:n\.)?c(?:\([n0]|(?<=\.c)))")
# Rows are cases that yield a constant, pairs that hold a literal, and plain literals.
_TABLE_ROWS = _rule(
    rb"""(?:(?:sATOM(?:,ATOM){0,9}[:~k]?){1,9}
            (?:(?:r|FIELD[=%])(?:n\.)?c\(0\)|(?:r|FIELD[=%])?ATOM(?:,0)?) ;?(?:b;?)?){4,}+
       | (?:ATOM~ATOM[,;]?){5,}+
       | (?:(?:0:ATOM|n[:=]-?0),?){6,}+
       | (?:[(\[{]{0,3}-?0(?:[,:]ATOM){0,9}?[)\]}]{0,3},?){8,}+"""
)
_SMALLEST_TABLE = 16
_LOGIC_BESIDE_A_TABLE = 25
# A finer sketch has these letters too, and v for a local variable.
_FLOW_KEYWORDS = {
    "d": "do end function fn func in use",
    "e": "catch rescue",
    "i": "if unless guard for foreach while until switch match",
}
_LOGIC = re.compile(rb"[keirtsb](?!:)|[%+*/?!]|-(?!0)|[nv]\[|[(,=:\[](?:v(?!\)?~)|@)")
_TOKENS_PER_STEP = 30
_DECISION = re.compile(rb"[is%+*/?<>]")
_LARGEST_RELAY = 80


def sketch(values: Hashes, initials: Bytes, language: Language) -> bytes:
    """Of compared tokens, given the first byte of each."""
    kinds = values & KIND_MASK
    letters = _BY_KIND[kinds]
    symbols = (kinds == TokenKind.SYMBOL.value).nonzero()[0]
    spelled = initials[symbols]
    is_single = _single_symbols()[spelled] == values[symbols]
    letters[symbols[is_single]] = spelled[is_single]
    longer = symbols[~is_single]
    letters[longer[is_one_of(values[longer], "=> ->")]] = ord("~")
    letters[longer[is_one_of(values[longer], language.member_access)]] = ord(".")
    keywords = (kinds == TokenKind.KEYWORD.value).nonzero()[0]
    known, keyword_letters = _keyword_letters()
    at = known.searchsorted(values[keywords]) % len(known)
    letters[keywords] = np.where(known[at] == values[keywords], keyword_letters[at], ord("k"))
    return bytes(letters)


def trivial_reason(body: bytes) -> str | None:
    """Why the function with this sketch is left out, if it is."""
    if _STUB.fullmatch(body):
        return "stub"
    if _ACCESSOR.fullmatch(body):
        return "accessor"
    if _STORES_ARGUMENTS.fullmatch(body) and len(_DERIVED_VALUE.findall(body)) * 3 <= _count_stores(body):
        return "stores its arguments"
    if len(body) >= _SMALLEST_TABLE and _is_table(body):
        return "data table"
    return None


def with_flow(letters: bytes, lexed: Lexed) -> bytes:
    """The sketch that `unnamed_reason` reads."""
    marked, values = np.frombuffer(letters, np.uint8).copy(), lexed.values[lexed.compared]
    keywords = (values & KIND_MASK == TokenKind.KEYWORD.value).nonzero()[0]
    for letter, words in _FLOW_KEYWORDS.items():
        marked[keywords[is_one_of(values[keywords], words)]] = ord(letter)
    marked[lexed.roles[lexed.compared] & Role.LOCAL > 0] = ord("v")
    return marked.tobytes()


def unnamed_reason(body: bytes) -> str | None:
    """Frameworks take their routes, schemas and settings in blocks, and want a handler for every call."""
    if len(_LOGIC.findall(body)) * _TOKENS_PER_STEP <= len(body):
        return "declarations"
    if len(body) < _LARGEST_RELAY and b"e" in body and not _DECISION.search(body):
        return "relays a call"
    return None


def _count_stores(body: bytes) -> int:
    return body.count(b"=") or body.count(b",") + 1


def _is_table(body: bytes) -> bool:
    literals = body.count(b"0")
    if (literals + body.count(b"s") + body.count(b"~")) * 16 < len(body):
        return False
    rest = _TABLE_ROWS.sub(b"", body)
    return len(rest) < min(_LOGIC_BESIDE_A_TABLE, len(body) // 2) or len(rest) * 8 < len(body)


@cache
def _single_symbols() -> Hashes:
    """The value of the token that is just that byte."""
    return hash_runs(np.arange(256, dtype=np.uint8), np.arange(256), np.ones(256, np.intp))


@cache
def _keyword_letters() -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
    """The sorted token values of the keywords that have a letter of their own, and those letters."""
    values, letters = zip(
        *sorted(
            (value | TokenKind.KEYWORD, ord(letter))
            for letter, words in _KEYWORDS.items()
            for value in hashes_of(words).tolist()
        ),
        strict=True,
    )
    return np.array(values, np.uint32), np.array(letters, np.uint8)
