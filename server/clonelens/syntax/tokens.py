"""Splits a file into tokens with array operations, given the ranges that the grammar marked."""

import string
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.core.datatypes import BLOCK_END, TOKEN_SEPARATOR, TokenKind
from clonelens.core.hashing import hash_runs, is_one_of
from clonelens.syntax.languages import Language

Range = tuple[int, int]
Offsets = NDArray[np.intp]
_Number = TypeVar("_Number", bound=np.generic)


class Tokens(Struct, frozen=True):
    """A file's tokens. `starts` and `ends` are byte offsets in the source.

    `text_offsets` and `word_offsets` say where each token's part of `text` and `words` begins, with one
    more entry for the end of the last.
    """

    values: NDArray[np.uint32]
    starts: Offsets
    ends: Offsets
    text: bytes
    text_offsets: Offsets
    words: NDArray[np.uint32]
    word_offsets: Offsets


class Marks(Struct, frozen=True):
    """The byte ranges that a lexer cannot find without the grammar."""

    comments: list[Range] = []
    strings: list[Range] = []
    annotations: list[Range] = []
    block_ends: list[int] = []


def tokenize(source: bytes, language: Language, marks: Marks) -> tuple[Tokens, NDArray[np.uint32], Offsets]:
    """The executable tokens; then the values and starts of all tokens, annotations included."""
    data, classes, positions = _visible_bytes(source, language, marks)
    first = _token_starts(data, classes, positions)
    lengths = _run_lengths(first, len(data))
    hashes = hash_runs(data, first, lengths)
    starts = positions[first]
    ends = np.where(data[first] == BLOCK_END[0], starts, positions[first + lengths - 1] + 1)

    kept = _executable(hashes, starts, language, marks.annotations)
    kept_bytes = np.repeat(kept, lengths)
    kinds = _kinds(hashes[kept], data[first][kept], classes[first][kept], language)
    text, text_offsets = _spell(data[kept_bytes], lengths[kept])
    words, word_offsets = _words(text, text_offsets, kinds)
    tokens = Tokens(hashes[kept] | kinds, starts[kept], ends[kept], text, text_offsets, words, word_offsets)
    return tokens, hashes, starts


def as_array(ranges: Sequence[Range]) -> Offsets:
    return np.fromiter(chain.from_iterable(ranges), np.intp, 2 * len(ranges)).reshape(-1, 2)


def blanked(source: bytes | bytearray, ranges: Iterable[Range], filler: bytes = b" ") -> bytearray:
    """A copy with the filler in place of the ranges."""
    result = bytearray(source)
    for start, end in ranges:
        result[start:end] = filler * (end - start)
    return result


_SPACE, _WORD, _SYMBOL, _STRING_START, _IN_STRING = range(5)
_OTHER, _LOWER, _UPPER = range(3)
_HIGH_BYTES = bytes(range(128, 256))
_OPERATORS = "== != <= >= += -= *= /= %= &= |= ^= && || ++ -- -> => :: << ?. ?? :="


def _byte_table(default: int, classes: Iterable[tuple[bytes, int]]) -> bytes:
    table = bytearray([default] * 256)
    for members, value in classes:
        for byte in members:
            table[byte] = value
    return bytes(table)


_CLASSES = _byte_table(
    _SYMBOL,
    [
        (bytes(range(33)), _SPACE),
        ((string.ascii_letters + string.digits + "_$").encode() + _HIGH_BYTES, _WORD),
    ],
)
_CASES = _byte_table(
    _OTHER,
    [(string.ascii_lowercase.encode() + _HIGH_BYTES, _LOWER), (string.ascii_uppercase.encode(), _UPPER)],
)
_JOINS = np.zeros(1 << 16, dtype=np.bool_)
_JOINS[[int.from_bytes(operator.encode()) for operator in _OPERATORS.split()]] = True


def _visible_bytes(
    source: bytes, language: Language, marks: Marks
) -> tuple[NDArray[np.uint8], NDArray[np.uint8], Offsets]:
    """The bytes outside layout and comments, their classes, and their offsets in the source."""
    painted = bytearray(source.translate(_CLASSES))
    inside = bytes([_IN_STRING])
    for start, end in sorted(marks.strings, reverse=True):
        if start < end:
            painted[start:end] = inside * (end - start)
            painted[start] = _STRING_START
    for start, end in marks.comments:
        painted[start:end] = bytes(end - start)
    classes = np.frombuffer(painted, np.uint8)
    spelled = source.replace(b"'", b'"') if language.interchangeable_quotes else source
    positions = np.flatnonzero(classes != _SPACE)
    data = np.frombuffer(spelled.replace(TOKEN_SEPARATOR, b" "), np.uint8).take(positions)
    classes = classes.take(positions)
    if not marks.block_ends:
        return data, classes, positions
    block_ends = np.sort(marks.block_ends)
    is_original = np.ones(len(data) + len(block_ends), dtype=np.bool_)
    is_original[positions.searchsorted(block_ends) + np.arange(len(block_ends))] = False
    return (
        _interleaved(data, BLOCK_END[0], is_original),
        _interleaved(classes, _SYMBOL, is_original),
        _interleaved(positions, block_ends, is_original),
    )


def _interleaved(
    values: NDArray[_Number], others: int | Offsets, is_value: NDArray[np.bool_]
) -> NDArray[_Number]:
    result = np.empty(len(is_value), values.dtype)
    result[is_value] = values
    result[~is_value] = others
    return result


def _run_lengths(first: Offsets, total: int) -> Offsets:
    return np.concatenate((first[1:], [total]))[: len(first)] - first


def _token_starts(data: NDArray[np.uint8], classes: NDArray[np.uint8], positions: Offsets) -> Offsets:
    is_word, is_symbol = classes == _WORD, classes == _SYMBOL
    is_digit = (data - np.uint8(ord("0")) < 10) & is_word
    is_word[1:-1] |= (data[1:-1] == ord(".")) & is_digit[:-2] & is_digit[2:]
    joined = is_word[1:] & is_word[:-1]
    symbols = np.flatnonzero(is_symbol[1:] & is_symbol[:-1])
    joined[symbols] = _JOINS[data[symbols].astype(np.intp) << 8 | data[symbols + 1]]
    begins = np.ones(len(data), dtype=np.bool_)
    begins[1:] = ~(joined & (np.diff(positions) == 1)) & (classes[1:] != _IN_STRING)
    return np.flatnonzero(begins)


def _executable(
    hashes: NDArray[np.uint32], starts: Offsets, language: Language, annotations: Sequence[Range]
) -> NDArray[np.bool_]:
    kept = ~is_one_of(hashes, language.optional)
    kept[:-1] &= ~(is_one_of(hashes[:-1], ",") & is_one_of(hashes[1:], ") ] }"))
    if annotations:
        bounds = starts.searchsorted(as_array(annotations))
        opened, closed = (np.bincount(column, minlength=len(kept) + 1) for column in bounds.T)
        kept &= (opened - closed).cumsum()[:-1] == 0
    return kept


def _kinds(
    hashes: NDArray[np.uint32], initials: NDArray[np.uint8], classes: NDArray[np.uint8], language: Language
) -> NDArray[np.uint32]:
    is_number = (initials - np.uint8(ord("0")) < 10) & (classes == _WORD)
    is_name = (classes == _WORD) & ~is_number
    is_access = is_one_of(hashes, language.member_access)
    is_access[1:] &= ~is_access[:-1]  # Ranges and spreads are runs of dots.
    is_member = np.concatenate(([False], is_access))[:-1] & is_name
    kinds: NDArray[np.uint32] = is_name * np.uint32(TokenKind.NAME)
    kinds[is_member] = TokenKind.MEMBER
    kinds[np.concatenate((is_one_of(hashes, "("), [False]))[1:] & is_name] = TokenKind.CALL
    kinds[is_one_of(hashes, language.keywords) & is_name & ~is_member] = TokenKind.KEYWORD
    kinds[is_number] = TokenKind.NUMBER
    kinds[classes >= _STRING_START] = TokenKind.STRING
    return kinds


def _spell(data: NDArray[np.uint8], lengths: Offsets) -> tuple[bytes, Offsets]:
    offsets = np.concatenate(([0], np.cumsum(lengths + 1)))
    is_text = np.ones(offsets[-1], dtype=np.bool_)
    is_text[offsets[1:] - 1] = False
    return _interleaved(data, TOKEN_SEPARATOR[0], is_text).tobytes(), offsets


def _words(text: bytes, offsets: Offsets, kinds: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], Offsets]:
    """Hashes of the parts of names and strings: `parseHTTPHeader` holds parse, http and header."""
    cases = np.frombuffer(text.translate(_CASES), np.uint8)
    is_letter = (cases != _OTHER) & np.repeat(kinds > TokenKind.KEYWORD, np.diff(offsets))
    is_upper, is_lower = cases == _UPPER, cases == _LOWER
    begins = is_letter.copy()
    begins[1:-1] &= ~is_letter[:-2] | (is_upper[1:-1] & (is_lower[:-2] | is_lower[2:]))
    letters = np.frombuffer(text.lower(), np.uint8)[is_letter]
    first = np.flatnonzero(begins[is_letter])
    words = hash_runs(letters, first, _run_lengths(first, len(letters)))
    return words, np.searchsorted(np.flatnonzero(begins), offsets)
