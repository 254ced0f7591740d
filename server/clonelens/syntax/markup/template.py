"""A template's tokens and statements, and the scripts inside it.

A tag costs a step, and nothing smaller does.
"""

import re
from bisect import bisect_left
from collections import Counter
from enum import IntEnum
from operator import attrgetter, length_hint

import numpy as np

from clonelens.core.hashing import is_one_of
from clonelens.core.tokens import KIND_MASK, Mask, Role, TokenKind, Tokens
from clonelens.syntax.guessed_roles import guess_roles
from clonelens.syntax.languages import Language
from clonelens.syntax.lexing import WORD, Bytes, Lexed, lex_painted, painted_bytes
from clonelens.syntax.marks import Marks, as_array, blanked
from clonelens.syntax.markup.constructs import Construct, ConstructSort, compiled, constructs_of, paired
from clonelens.syntax.markup.elements import MASK, Tag, TagEffect, nested, tags_of
from clonelens.syntax.markup.patterns import QUOTED
from clonelens.syntax.markup.razor import razor_constructs
from clonelens.syntax.markup.scripts import EmbeddedScript, element_script, tag_scripts
from clonelens.syntax.markup.syntaxes import SYNTAXES, Syntax
from clonelens.syntax.statements import in_order


class _Zone(IntEnum):
    """What a byte is part of. A drawing is a tag that holds path data."""

    TEXT = 0
    TAG = 1
    DRAWING = 2
    CODE = 3
    ASIDE = 4
    HIDDEN = 5


_DRAWINGS = (b"path", b"polygon", b"polyline")
_VALUE = re.compile(rb"""(=\s*+)("[^"\0]*"|'[^'\0]*')""")
_TRIMS = rb"(?<=\{[{%]|<%)[-~]|[-~](?=[%}]\}|%>)"
_IS_NAME = np.ones(256, np.bool_)
_IS_NAME[list(b"<>/=\"'" + bytes(range(33)))] = False
_IS_LETTER = np.array([byte > 127 or chr(byte).isalnum() for byte in range(256)])
_START = attrgetter("start")


def read_template(source: bytes, language: Language) -> tuple[Tokens, list[EmbeddedScript]]:
    """The scripts are in source order, and none of the tokens lies in one."""
    syntax = SYNTAXES[language.name]
    constructs = paired(constructs_of(source, syntax) if syntax.tags else razor_constructs(source))
    masked = blanked(source, ((one.start, one.end) for one in constructs), MASK)
    tags = list(tags_of(bytes(masked)))
    zones, scripts = bytearray(len(source)), []
    for number, tag in enumerate(tags):
        is_hidden = tag.step is TagEffect.HIDDEN
        _fill(
            zones, tag, _Zone.HIDDEN if is_hidden else _Zone.DRAWING if tag.name in _DRAWINGS else _Zone.TAG
        )
        if is_hidden and tag.name == b"script" and source[tag.start : tag.end].strip():
            inside = constructs[
                slice(*(bisect_left(constructs, at, key=_START) for at in (tag.start, tag.end)))
            ]
            opening = source[tags[number - 1].start : tag.start]
            if script := element_script(source, opening, tag.start, tag.end, inside, language.name):
                scripts.append(script)
    in_values = _attribute_values(masked, zones)
    shown = [
        one for one in constructs if zones[one.start] == _Zone.TEXT and one.sort is not ConstructSort.COMMENT
    ]
    for one in constructs:
        if zones[one.start] < _Zone.DRAWING and not in_values[one.start]:
            _fill(
                zones,
                one,
                {ConstructSort.COMMENT: _Zone.HIDDEN, ConstructSort.ASIDE: _Zone.ASIDE}.get(
                    one.sort, _Zone.CODE
                ),
            )
    for script in tag_scripts(source, shown, syntax):
        zones[script.start : script.start + len(script.source)] = bytes([_Zone.HIDDEN]) * len(script.source)
        scripts.append(script)
    scripts.sort(key=_START)
    zone_of = np.frombuffer(zones, np.uint8)
    if (lexed := _lexed(source, zone_of, in_values, syntax, language)) is None:
        return Tokens(), scripts
    steps = sorted([tag for tag in tags if tag.step is not TagEffect.HIDDEN] + _steps(shown), key=_START)
    texts = (zone_of[lexed.starts] == _Zone.TEXT.value).nonzero()[0]
    elements = lexed.starts.searchsorted(as_array(nested(steps, len(source))))
    statements = in_order(np.concatenate((elements, np.column_stack((texts, texts + 1)))))
    statements = statements[statements[:, 0] < statements[:, 1]]
    lexed.roles[statements[:, 0]] |= Role.MARKUP
    return lexed.tokens(statements), scripts


def _fill(zones: bytearray, part: Tag | Construct, zone: _Zone) -> None:
    zones[part.start : part.end] = zone.to_bytes() * (part.end - part.start)


def _steps(shown: list[Construct]) -> list[Tag]:
    """A control counts only if both of its ends stand between tags."""
    steps, starts = [], {one.start for one in shown}
    closings: Counter[int] = Counter()
    for one in shown:
        if closers := [closer.start for closer in one.closers if closer.start in starts]:
            closings.update(closers)
            steps += [Tag(one.start, one.end, TagEffect.OPENS_CONTROL)] * len(closers)
        elif one.start in closings:
            steps += [Tag(one.start, one.end, TagEffect.CLOSES_CONTROL)] * closings[one.start]
        else:
            steps.append(
                Tag(
                    one.start,
                    one.end,
                    TagEffect.DIVIDES_CONTROL if one.sort is ConstructSort.DIVIDES else TagEffect.LEAF,
                )
            )
    return steps


def _groups(pattern: re.Pattern[bytes], text: bytes) -> Bytes:
    """For each byte, the number of the group that matched it, or 0. The groups make up the whole match."""
    parts = pattern.split(text)  # None for a group that took no part.
    lengths = np.fromiter(map(length_hint, parts), np.intp, len(parts))
    return (np.arange(len(parts)) % (pattern.groups + 1)).astype(np.uint8).repeat(lengths)


def _attribute_values(masked: bytearray, zones: bytearray) -> Mask:
    in_tags = np.frombuffer(zones, np.uint8) - np.uint8(_Zone.TAG) < 2
    in_values: Mask = _groups(_VALUE, (np.frombuffer(masked, np.uint8) * in_tags).tobytes()) == 2
    return in_values


def _lexed(source: bytes, zones: Bytes, in_values: Mask, syntax: Syntax, language: Language) -> Lexed | None:
    data = np.frombuffer(source, np.uint8)
    in_code = zones - np.uint8(_Zone.CODE) < 2
    in_strings, is_hidden = in_values | (zones == _Zone.TEXT.value), zones == _Zone.HIDDEN.value
    if in_code.any():
        strings = QUOTED.replace(rb"\n]", rb"\n\0]")
        pattern = compiled(
            rb"(?=[-~\"'/#])(?:((?=[\"'])(?:%s))|(%s|%s))" % (strings, syntax.comments, _TRIMS)
        )
        groups = _groups(pattern, (data * in_code).tobytes())
        in_strings |= groups == 1
        is_hidden |= groups == 2
    in_prose = in_strings & ~in_code
    spelled, is_layout = _without_wrapping(data, in_prose)
    in_names = (zones - np.uint8(_Zone.TAG) < 2) & ~in_values & _IS_NAME[data]
    in_strings[_leading(in_prose, is_layout)] = False
    painted = painted_bytes(source, in_strings, is_hidden | is_layout)
    painted[in_names] = WORD
    if (lexed := lex_painted(spelled, painted, language, Marks())) is None:
        return None
    _set_roles(lexed, zones[lexed.starts], in_names[lexed.starts])
    guess_roles(lexed, language)
    return lexed


def _without_wrapping(data: Bytes, in_prose: Mask) -> tuple[bytes, Mask]:
    """The text with plain spaces, and the white space that means nothing: all but one between two words."""
    is_space = in_prose & (data <= ord(" "))
    edges = np.diff(is_space, prepend=False, append=False).nonzero()[0]
    starts, ends = edges[::2], edges[1::2]
    is_letter = np.append(_IS_LETTER[data] & in_prose, False)
    is_layout = is_space.copy()
    is_layout[starts[is_letter[starts - 1] & is_letter[ends]]] = False
    return np.where(is_space, np.uint8(ord(" ")), data).tobytes(), is_layout


def _leading(in_prose: Mask, is_layout: Mask) -> Mask:
    """The white space before the first word of each text."""
    edges = np.diff(is_layout, prepend=False, append=False).nonzero()[0]
    is_leading = np.zeros(len(edges) + 1, np.bool_)
    is_leading[1::2] = ~np.append(in_prose, False)[edges[::2] - 1]
    return is_leading.repeat(np.diff(edges, prepend=0, append=len(is_layout)))


def _set_roles(lexed: Lexed, zones: Bytes, is_name: Mask) -> None:
    values, roles = lexed.values, lexed.roles
    lexed.kinds[is_name] = TokenKind.NAME
    values[is_name] = values[is_name] & ~np.uint32(KIND_MASK) | np.uint32(TokenKind.NAME)
    roles[is_name] |= Role.LABEL
    roles[(zones == _Zone.DRAWING.value) | (zones == _Zone.ASIDE.value)] |= Role.ASIDE
    is_slash = is_one_of(values[:-1], "/") & is_one_of(values[1:], ">") & (zones[1:] == _Zone.TAG.value)
    roles[:-1][is_slash] |= Role.LAYOUT
