"""Outlines: one character for each phrase of a file, which is enough to recognise code but not to read it.

A phrase is a statement up to the next one inside it, cut at its joints. Its character depends on
neither layout nor variables nor literals. Baselines store outlines, so this is part of their format.
"""

import numpy as np
from msgspec import Struct

from clonelens.core.fragments import Fragment, ParsedFile, SourceFile
from clonelens.core.hashing import is_one_of
from clonelens.core.tokens import BLOCK_END, KIND_BITS, KIND_MASK, Mask, Offsets, Role, TokenKind

PHRASE_BITS = 12

_PUNCTUATION = f"( ) [ ] {{ }} ; , {BLOCK_END}"
_JOINTS = "&& || and or ?"


class Outline(Struct, frozen=True, eq=False):
    """`starts` has the first token of each phrase that counts, and then the number of tokens."""

    phrases: str
    starts: Offsets

    def between(self, first: int, last: int) -> range:
        """The phrases that begin in a range of tokens."""
        return range(*self.starts[:-1].searchsorted((first, last)).tolist())

    def statements_of(self, phrases: range, parsed: ParsedFile, has_braces: bool) -> tuple[int, int] | None:
        """The tokens of the statements that begin with some phrases, and of the methods among those.

        Bare braces have no phrase of their own. Those around all the phrases count only with `has_braces`.
        """
        statements = parsed.file.tokens.statements
        begins, ends = self.starts.searchsorted(statements).T
        is_inside = (begins >= phrases.start) & (begins < phrases.stop)
        if not has_braces:
            is_inside[:-1] &= (begins[1:] > phrases.start) | (ends[:-1] < phrases.stop)
        methods = np.array([(one.first, one.last) for one in parsed.functions if not one.is_unnamed], np.intp)
        begins, ends = self.starts.searchsorted(methods := methods.reshape(-1, 2)).T
        is_among = (begins >= phrases.start) & (begins < ends) & (ends <= phrases.stop)
        inside = np.concatenate((statements[is_inside], methods[is_among]))
        return (int(inside[:, 0].min()), int(inside[:, 1].max())) if len(inside) else None


def word_tokens_in(file: SourceFile, first: int, last: int) -> list[int]:
    """The names, keywords and literals among some tokens. Rewording keeps most of them, and few phrases."""
    tokens = file.tokens.part(first, last)
    is_word = (tokens.values & KIND_MASK != TokenKind.SYMBOL) & (tokens.roles & Role.NOT_COMPARED == 0)
    words: list[int] = (tokens.values[is_word] >> KIND_BITS).tolist()
    return words


def word_tokens_of(fragment: Fragment) -> list[int]:
    return word_tokens_in(fragment.file, fragment.body_first, fragment.body_last)


def shape_in(file: SourceFile, first: int, last: int) -> bytes:
    """What no renaming changes of some tokens: their syntax and their literals."""
    tokens = file.tokens.part(first, last)
    values = tokens.values[tokens.roles & Role.NOT_COMPARED == 0]
    kinds = values & KIND_MASK
    return np.where((kinds >= TokenKind.NAME) & (kinds <= TokenKind.CALL), 0, values).tobytes()


def outline_of(file: SourceFile, bounds: Offsets) -> Outline:
    """`bounds` are tokens that begin a phrase although no statement begins or ends there."""
    tokens = file.tokens
    values, roles = tokens.values, tokens.roles
    begins = np.zeros(len(values) + 1, np.bool_)
    begins[[0, len(values)]] = begins[tokens.statements] = begins[bounds] = True
    counts = (roles & Role.NOT_COMPARED == 0) & ~is_one_of(values, _PUNCTUATION)
    is_blind = _is_variable(file) | (values & KIND_MASK >= TokenKind.NUMBER)
    begins[:-1] |= is_one_of(values, _JOINTS)
    begins[1:-1] |= is_one_of(values[1:], ".") & is_one_of(values[:-1], ")")
    begins[1:-1] |= is_one_of(values[:-1], ",") & counts[1:] & ~is_blind[1:]
    kept = counts.nonzero()[0]
    if not len(kept):
        return Outline("", np.array([len(values)]))
    firsts = np.diff(begins.cumsum()[kept], prepend=0).nonzero()[0]
    words = np.where(is_blind, np.uint32(1), values >> KIND_BITS)[kept]
    within = np.arange(len(kept)) - firsts.repeat(np.diff(firsts, append=len(kept)))
    mixed = (words + within.astype(np.uint32) * np.uint32(0x9E3779B1)) * np.uint32(0x85EBCA6B)
    hashes = np.add.reduceat(mixed ^ mixed >> np.uint32(15), firsts, dtype=np.uint32) * np.uint32(0xC2B2AE35)
    phrases = (hashes >> np.uint32(32 - PHRASE_BITS)).astype("<u2").tobytes().decode("utf-16-le")
    return Outline(phrases, np.append(kept[firsts], len(values)))


def _is_variable(file: SourceFile) -> Mask:
    """Any plain name in lower case counts, so that a phrase stays the same wherever its names are bound."""
    tokens = file.tokens
    initials = np.frombuffer(file.text, np.uint8).take(tokens.spans[:, 0] - file.origin, mode="clip")
    is_plain = (tokens.values & KIND_MASK == TokenKind.NAME) & (tokens.roles & Role.LABEL == 0)
    is_variable: Mask = (tokens.roles & Role.LOCAL > 0) | (is_plain & (initials - np.uint8(ord("A")) >= 26))
    return is_variable
