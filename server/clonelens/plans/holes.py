"""Finds where the parts of one column differ, and widens each such place to something that can be named."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import pairwise

from rapidfuzz.distance import Postfix, Prefix

from clonelens.core.tokens import BLOCK_END, Role, TokenKind
from clonelens.diff.alignment import matches_within
from clonelens.plans.columns import Counterpart
from clonelens.plans.words import Word

_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")
_ACCESS = frozenset({".", "?.", "->", "::"})
_ASSIGNING = frozenset("= := += -= *= /= |= &= ||= ??= ++ --".split())  # noqa: SIM905
_VALUE_WORDS = frozenset(
    """self this $this cls super None True False true false null NULL nil nullptr undefined new not and or is
    in""".split()  # noqa: SIM905
)
_PIECE, _PLAIN = re.compile(r"\w+|.", re.S), re.compile(r"[\w .,:/-]*")
_LONG_TEXT = 40

# A position in each member's words.
Places = tuple[int, ...]


class HoleKind(StrEnum):
    """A VALUE, or TEXT in a string, can be an argument. A MEMBER and CODE need a function or a flag."""

    VALUE = "value"
    TEXT = "text"
    MEMBER = "member"
    CODE = "code"
    TYPE = "type"
    SIGNATURE = "signature"

    @property
    def is_parameter(self) -> bool:
        return self not in (HoleKind.TYPE, HoleKind.SIGNATURE)


def stretches(sides: Sequence[Counterpart], parts: Sequence[range]) -> Iterator[tuple[bool, list[range]]]:
    """Cuts the parts alike, and says of each cut whether it is a hole. The others are one word, or layout."""
    anchors = [
        tuple(part.start - 1 for part in parts),
        *_anchors(sides, parts),
        tuple(one.stop for one in parts),
    ]
    at = 0
    while at < len(anchors) - 1:
        left, right = _wants_more(sides, anchors[at], anchors[at + 1])
        if right and at + 2 < len(anchors):
            del anchors[at + 1]
        elif left and at:
            del anchors[at]
            at -= 1
        else:
            at += 1
    for before, after in pairwise(anchors):
        gaps = [range(low + 1, high) for low, high in zip(before, after, strict=True)]
        cores = [_core(side.own.words, gap) for side, gap in zip(sides, gaps, strict=True)]
        if any(cores):
            yield False, [range(gap.start, core.start) for gap, core in zip(gaps, cores, strict=True)]
            yield True, cores
            yield False, [range(core.stop, gap.stop) for gap, core in zip(gaps, cores, strict=True)]
        elif any(gaps):
            yield False, gaps
        if after is not anchors[-1]:
            yield False, [range(one, one + 1) for one in after]


def kind_of(sides: Sequence[Counterpart], cores: Sequence[range], is_signature: bool) -> HoleKind:
    words = [side.own.words[core.start : core.stop] for side, core in zip(sides, cores, strict=True)]
    if all(one.role & Role.ASIDE or not one.symbols for some in words for one in some):
        return HoleKind.TYPE
    if is_signature:
        return HoleKind.SIGNATURE
    own, core = sides[0].own, cores[0]
    if own.is_typed and all(words) and _stands_for_a_type(own.words, core):
        return HoleKind.TYPE
    if not all(map(_is_expression, words)):
        return HoleKind.CODE
    is_label = words[0][-1].role & (Role.LABEL | Role.LOCAL) == Role.LABEL
    if is_label or _text(own.words, core.start - 1) in _ACCESS or _text(own.words, core.stop) in _ASSIGNING:
        return HoleKind.MEMBER
    uses_inner = any(side.own.locals_in(one) & side.own.inner for side, one in zip(sides, cores, strict=True))
    return HoleKind.CODE if uses_inner else HoleKind.VALUE


def shared_text(sides: Sequence[Counterpart], cores: Sequence[range]) -> tuple[int, int]:
    """Of long strings that differ in a few plain words, the characters before and after those. Else zeros."""
    words = [side.own.words[core.start : core.stop] for side, core in zip(sides, cores, strict=True)]
    if any(len(one) != 1 or one[0].kind != TokenKind.STRING for one in words):
        return 0, 0
    texts = [_PIECE.findall(one[0].text) for one in words]
    start = min(Prefix.similarity(texts[0], one) for one in texts)
    end = min(Postfix.similarity(texts[0][start:], one[start:]) for one in texts)
    lengths = len("".join(texts[0][:start])), len("".join(texts[0][len(texts[0]) - end :]))
    is_plain = all(_PLAIN.fullmatch("".join(one[start : len(one) - end])) for one in texts)
    is_in_placeholder = "".join(texts[0][:start]).count("{") > "".join(texts[0][:start]).count("}")
    return (
        lengths
        if is_plain and not is_in_placeholder and all(lengths) and sum(lengths) >= _LONG_TEXT
        else (0, 0)
    )


def _stands_for_a_type(words: Sequence[Word], core: range) -> bool:
    """Where types are not optional, only their place tells them from values."""
    start, stop = core.start, core.stop
    if any(one.kind >= TokenKind.NUMBER or one.role & Role.LOCAL for one in words[start:stop]):
        return False
    while _text(words, start - 1) in ("*", "&") and not words[start].gap:
        start -= 1
    while _text(words, stop) in ("*", "&", "[", "]", "?"):
        stop += 1
    before, after = _text(words, start - 1), _text(words, stop)
    declares = any(0 <= at < len(words) and words[at].role & Role.BINDS for at in (start - 1, stop))
    is_hugged = (before == "<" and not words[start].gap) or (after in (">", "{") and not words[stop].gap)
    is_cast = before + after == "()" and (_text(words, start - 2) == "." or _ends_operand(words, stop + 1))
    is_named = before in ("new", "instanceof", "as", "is")
    return (
        declares
        or is_hugged
        or is_named
        or (
            is_cast and not _ends_operand(words, start - 2) and _text(words, start - 2) not in ("if", "while")
        )
    )


def _anchors(sides: Sequence[Counterpart], parts: Sequence[range]) -> list[Places]:
    """The words that all have."""
    places = [[at for at in part if side.keys[at]] for side, part in zip(sides, parts, strict=True)]
    keys = [
        [hash((side.keys[at], side.own.words[at].role & Role.ASIDE)) for at in own]
        for side, own in zip(sides, places, strict=True)
    ]
    found = [
        dict(matches_within(keys[0], range(len(keys[0])), own, range(len(own)), floor=0)) for own in keys
    ]
    shared = (at for at in range(len(keys[0])) if all(at in one for one in found))
    return [tuple(own[one[at]] for own, one in zip(places, found, strict=True)) for at in shared]


def _wants_more(sides: Sequence[Counterpart], before: Places, after: Places) -> tuple[bool, bool]:
    """Whether what lies between two anchors needs the word on its left, and that on its right."""
    left = right = False
    for side, low, high in zip(sides, before, after, strict=True):
        words = side.own.words
        if high - low > 1 and (core := _core(words, range(low + 1, high))):
            closing, opening = _unmatched(words, core)
            first, last = words[core.start], words[core.stop - 1]
            if first.role & last.role & Role.ASIDE and not closing + opening:
                continue
            goes_on = first.text in _ACCESS or (first.text in ("(", "[") and not first.gap)
            left |= bool(closing) or (goes_on and _ends_operand(words, low)) or _has_plain_receiver(side, low)
            is_prefix = last.text in _ACCESS or last.text in ("!", "not")
            right |= bool(opening) or (is_prefix and _text(words, high) not in _CLOSING)
            # `a.b` for `c.d` is one hole.
            right |= (
                _text(words, high) in _ACCESS and _text(words, low) not in _ACCESS and _differ(sides, after)
            )
    return left, right


def _differ(sides: Sequence[Counterpart], before: Places) -> bool:
    return len({tuple(side.keys[at + 1 : at + 2]) for side, at in zip(sides, before, strict=True)}) > 1


def _ends_operand(words: Sequence[Word], at: int) -> bool:
    return 0 <= at < len(words) and (
        words[at].kind > TokenKind.KEYWORD or words[at].text in _VALUE_WORDS | {")", "]"}
    )


def _has_plain_receiver(side: Counterpart, at: int) -> bool:
    """Whether `a.b.` ends there, and a caller knows `a`. Then it can pass all of `a.b.c`."""
    words, is_member = side.own.words, False
    while _text(words, at) in _ACCESS and _ends_operand(words, at - 1) and words[at - 1].text not in _CLOSING:
        at, is_member = at - 2, True
    return is_member and _text(words, at) not in _ACCESS and words[at + 1].text not in side.own.inner


def _core(words: Sequence[Word], gap: range) -> range:
    """Without the layout at its ends, but for parentheses that it needs."""
    places = [at for at in gap if words[at].symbols]
    if not places:
        return range(gap.start, gap.start)
    start, stop = places[0], places[-1] + 1
    closing, opening = _unmatched(words, range(start, stop))
    while closing and start > gap.start and words[start - 1].text in _OPENING:
        start, closing = start - 1, closing - 1
    while opening and stop < gap.stop:
        stop, opening = stop + 1, opening - (words[stop].text in _CLOSING)
    return range(start, stop)


def _unmatched(words: Sequence[Word], places: range) -> tuple[int, int]:
    """How many closing brackets, and how many opening ones."""
    closing = opening = 0
    for word in words[places.start : places.stop]:
        if word.text in _OPENING:
            opening += 1
        elif word.text in _CLOSING:
            closing, opening = (closing, opening - 1) if opening else (closing + 1, 0)
    return closing, opening


def _is_expression(words: Sequence[Word]) -> bool:
    depth = 0
    for word in words:
        depth += (word.text in _OPENING) - (word.text in _CLOSING)
        is_syntax = word.kind == TokenKind.KEYWORD and word.text not in _VALUE_WORDS
        if not depth and (is_syntax or word.text in _ASSIGNING or word.text in (",", ";", ":", BLOCK_END)):
            return False
    if not words or depth or words[0].text in ("and", "or", "is", "in"):
        return False
    starts = words[0].kind != TokenKind.SYMBOL or words[0].text in _OPENING | {"-", "!", "&", "@"}
    return starts and _ends_operand(words, len(words) - 1) | (words[-1].text == "}")


def _text(words: Sequence[Word], at: int) -> str:
    return words[at].text if 0 <= at < len(words) else ""
