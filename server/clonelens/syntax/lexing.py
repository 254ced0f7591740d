"""Splits a file into tokens with array operations, given the ranges that the grammar marked."""

import re
import string
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.core.hashing import hash_runs, is_one_of
from clonelens.core.tokens import BLOCK_END, Hashes, Mask, Offsets, Role, TokenKind, Tokens, packed
from clonelens.syntax.languages import Language
from clonelens.syntax.marks import Marks, Range, as_array

Bytes = NDArray[np.uint8]
_Number = TypeVar("_Number", bound=np.generic)


class Lexed(Struct, frozen=True):
    """A region's tokens while their facts are derived. `compared` has the positions of those that count.

    `starts` and `ends` are offsets in the source, and `initials` the first byte of each token. `cuts` are for
    `without_block_ends`.
    """

    values: Hashes
    kinds: Bytes
    roles: Bytes
    starts: Offsets
    ends: Offsets
    initials: Bytes
    compared: Offsets
    words: Hashes
    word_offsets: Offsets
    cuts: Offsets

    def ranges(self, spans: Offsets) -> Offsets:
        """The tokens of each span, without the block ends that close it: those may be an outer block's."""
        return without_block_ends(self.starts.searchsorted(spans), self.cuts)

    def tokens(self, statements: Offsets) -> Tokens:
        return Tokens(
            packed(self.values),
            self.roles.tobytes(),
            packed(np.array((self.starts, self.ends), np.uint32).T),
            packed(self.words),
            packed(self.word_offsets),
            packed(statements),
        )

    def within(self, spans: Sequence[Range]) -> Offsets:
        """The positions of the tokens that begin in some spans."""
        return _within(self.starts, spans)


def cuts_of(is_visible: Mask) -> Offsets:
    """For each place between tokens, the one after the last visible token. Empty if that is always itself."""
    if is_visible.all():
        return np.zeros(0, np.intp)
    cuts = np.arange(len(is_visible) + 1)
    cuts[1:] *= is_visible
    return np.maximum.accumulate(cuts)


def without_block_ends(ranges: Offsets, cuts: Offsets) -> Offsets:
    """Shortens each range of tokens to its last visible one."""
    if not len(cuts):
        return ranges
    shortened = ranges.copy()
    shortened[:, 1] = np.maximum(cuts[ranges[:, 1]], ranges[:, 0])
    return shortened


def lex(source: bytes, language: Language, marks: Marks) -> Lexed | None:
    """None where there is nothing but layout and comments."""
    painted = bytearray(source.translate(_CLASSES))
    inside = bytes([_IN_STRING])
    for start, end in sorted(marks.string, reverse=True):
        if start < end:
            painted[start:end] = inside * (end - start)
            painted[start] = _STRING_START
    for start, end in marks.comment:
        painted[start:end] = bytes(end - start)
    spelled = _unwrapped(source, painted, marks.prose) if marks.prose else source
    return lex_painted(spelled, np.frombuffer(painted, np.uint8), language, marks)


def _unwrapped(source: bytes, painted: bytearray, prose: Iterable[Range]) -> bytes:
    """With a space for each line break in prose. The indentation after it is painted out."""
    spelled = bytearray(source)
    for span in prose:
        for start, end in (gap.span() for gap in _GAP.finditer(source, *span)):
            spelled[start], painted[start + 1 : end] = ord(" "), bytes(end - start - 1)
    return bytes(spelled)


def painted_bytes(source: bytes, in_strings: Mask, in_comments: Mask) -> Bytes:
    """The class of each byte. Strings that touch are one."""
    classes = np.frombuffer(source.translate(_CLASSES), np.uint8).copy()
    classes[in_strings] = _STRING_START
    classes[1:][in_strings[1:] & in_strings[:-1]] = _IN_STRING
    classes[in_comments] = SPACE
    return classes


def lex_painted(
    source: bytes, painted: Bytes, language: Language, marks: Marks, in_keywords: Mask | None = None
) -> Lexed | None:
    """Given the class of each byte and, where a list of keywords would not do, the bytes of those."""
    data, classes, positions = _visible_bytes(source, painted, language, marks)
    if not len(data):
        return None
    begins = _token_beginnings(data, classes, positions)
    first = begins.nonzero()[0]
    lengths = _run_lengths(first, len(data))
    hashes, initials, starts = hash_runs(data, first, lengths), data[first], positions[first]
    ends = positions[first + lengths - 1] + 1
    if marks.indented:
        ends -= initials == ord(BLOCK_END)
    roles = _roles(hashes, starts, language, marks)
    compared = (roles & Role.NOT_COMPARED == 0).nonzero()[0]
    is_keyword = is_one_of(hashes, language.keywords) if in_keywords is None else in_keywords[starts]
    kinds = _kinds(hashes, initials, classes[first], is_keyword, compared, language)
    has_words = (kinds > TokenKind.KEYWORD.value) & (roles & Role.NOT_COMPARED == 0)
    words, word_offsets = _words(data, begins, first, has_words.repeat(lengths))
    cuts = cuts_of(ends > starts) if marks.indented else first[:0]
    return Lexed(hashes | kinds, kinds, roles, starts, ends, initials, compared, words, word_offsets, cuts)


SPACE, WORD, SYMBOL, _STRING_START, _IN_STRING = range(5)
_OTHER, _LOWER, _UPPER = range(3)
_GAP = re.compile(rb"\s{2,}|\n")
_HIGH_BYTES = bytes(range(128, 256))
_OPERATORS = "== != <= >= += -= *= /= %= &= |= ^= && || ++ -- -> => :: << ?. ?? :="


def _byte_table(default: int, classes: Iterable[tuple[bytes, int]]) -> bytes:
    table = bytearray([default] * 256)
    for members, value in classes:
        for byte in members:
            table[byte] = value
    return bytes(table)


_CLASSES = _byte_table(
    SYMBOL,
    [
        (bytes(range(33)), SPACE),
        ((string.ascii_letters + string.digits + "_$").encode() + _HIGH_BYTES, WORD),
    ],
)
_CASES = _byte_table(
    _OTHER,
    [(string.ascii_lowercase.encode() + _HIGH_BYTES, _LOWER), (string.ascii_uppercase.encode(), _UPPER)],
)
_JOINS = np.zeros(1 << 16, dtype=np.bool_)
_JOINS[[int.from_bytes(operator.encode()) for operator in _OPERATORS.split()]] = True


def _visible_bytes(
    source: bytes, classes: Bytes, language: Language, marks: Marks
) -> tuple[Bytes, Bytes, Offsets]:
    """The bytes outside layout and comments, their classes, and their offsets in the source."""
    spelled = source.replace(b"'", b'"') if language.interchangeable_quotes else source
    positions = (classes != SPACE).nonzero()[0]
    data = np.frombuffer(spelled, np.uint8).take(positions)
    classes = classes.take(positions)
    if not marks.indented:
        return data, classes, positions
    block_ends = np.sort([end for _, end in marks.indented])
    is_original = np.ones(len(data) + len(block_ends), dtype=np.bool_)
    is_original[positions.searchsorted(block_ends) + np.arange(len(block_ends))] = False
    return (
        _interleaved(data, ord(BLOCK_END), is_original),
        _interleaved(classes, SYMBOL, is_original),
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
    lengths = total - first
    lengths[:-1] = first[1:] - first[:-1]
    return lengths


def _token_beginnings(data: Bytes, classes: Bytes, positions: Offsets) -> Mask:
    is_word, is_symbol = classes == WORD, classes == SYMBOL
    is_digit = (data - np.uint8(ord("0")) < 10) & is_word
    is_word[1:-1] |= (data[1:-1] == ord(".")) & is_digit[:-2] & is_digit[2:]
    joined = is_word[1:] & is_word[:-1]
    symbols = (is_symbol[1:] & is_symbol[:-1]).nonzero()[0]
    joined[symbols] = _JOINS[data[symbols].astype(np.intp) << 8 | data[symbols + 1]]
    begins = np.ones(len(data), dtype=np.bool_)
    begins[1:] = ~(joined & (positions[1:] - positions[:-1] == 1)) & (classes[1:] != _IN_STRING)
    return begins


def _within(starts: Offsets, spans: Sequence[Range]) -> Offsets:
    if not spans:
        return starts[:0]
    first, last = starts.searchsorted(as_array(spans)).T
    counts = last - first
    ends = counts.cumsum()
    positions: Offsets = np.arange(ends[-1]) + (last - ends).repeat(counts)
    return positions


def _roles(hashes: Hashes, starts: Offsets, language: Language, marks: Marks) -> Bytes:
    """Those that need no knowledge of scopes."""
    roles = np.zeros(len(hashes), np.uint8)
    roles[:-1][is_one_of(hashes[:-1], ",") & is_one_of(hashes[1:], ") ] }")] = Role.LAYOUT
    if language.optional:
        roles[is_one_of(hashes, language.optional)] = Role.LAYOUT if language.optional == ";" else Role.ASIDE
    for role, spans in (
        (Role.LAYOUT, marks.spacer),
        (Role.ASIDE, marks.annotation),
        (Role.DECORATOR, marks.decorator),
        (Role.LABEL, marks.label),
        (Role.MARKUP, [(start, start + 1) for start, _ in marks.markup]),
    ):
        if spans:
            roles[_within(starts, spans)] |= role
    return roles


def _kinds(
    hashes: Hashes, initials: Bytes, classes: Bytes, is_keyword: Mask, compared: Offsets, language: Language
) -> Bytes:
    """Members and calls go by the compared tokens beside them, so that type arguments change no kind."""
    is_number = (initials - np.uint8(ord("0")) < 10) & (classes == WORD)
    is_name = (classes == WORD) & ~is_number
    is_keyword &= is_name
    kinds: Bytes = is_name.view(np.uint8) * np.uint8(TokenKind.NAME)
    neighbours, is_named = hashes[compared], is_name[compared]
    is_access = is_one_of(neighbours, language.member_access)
    is_access[1:] &= ~is_access[:-1]  # Ranges and spreads are runs of dots.
    members = compared[1:][is_access[:-1] & is_named[1:]]
    kinds[members], is_keyword[members] = TokenKind.MEMBER, False
    kinds[compared[:-1][is_one_of(neighbours[1:], "(") & is_named[:-1]]] = TokenKind.CALL
    kinds[is_keyword] = TokenKind.KEYWORD
    kinds[is_number] = TokenKind.NUMBER
    kinds[classes >= _STRING_START] = TokenKind.STRING
    return kinds


def _words(data: Bytes, begins_token: Mask, first: Offsets, counts: Mask) -> tuple[Hashes, Offsets]:
    """Hashes of the parts of names and strings: `parseHTTPHeader` holds parse, http and header."""
    text = data.tobytes()
    cases = np.frombuffer(text.translate(_CASES), np.uint8)
    is_letter = (cases != _OTHER) & counts
    is_upper, is_lower = cases == _UPPER, cases == _LOWER
    is_boundary = begins_token.copy()
    is_boundary[1:] |= ~is_letter[:-1] | (is_upper[1:] & is_lower[:-1])
    is_boundary[:-1] |= is_upper[:-1] & is_lower[1:] & ~begins_token[1:]
    begins = is_letter & is_boundary
    at = is_letter.nonzero()[0]
    letters, word_starts = np.frombuffer(text.lower(), np.uint8).take(at), begins.take(at).nonzero()[0]
    words = hash_runs(letters, word_starts, _run_lengths(word_starts, len(letters)))
    before = np.zeros(len(begins) + 1, np.int32)
    begins.cumsum(out=before[1:])
    return words, np.concatenate((before.take(first), before[-1:]), dtype=np.intp)
