"""Joins a region's structure and its tokens into functions."""

import re
from typing import Any

import numpy as np
from msgspec.structs import replace

from clonelens.core.fragments import Fragment, FragmentKind, key_of
from clonelens.core.hashing import is_one_of
from clonelens.core.tokens import Offsets, Role
from clonelens.syntax.headings import accepted_definitions, test_definitions
from clonelens.syntax.labels import ANONYMOUS
from clonelens.syntax.languages import Language
from clonelens.syntax.lexing import Lexed, cuts_of, without_block_ends
from clonelens.syntax.marks import Definition, Range, as_array
from clonelens.syntax.structure import Structure
from clonelens.syntax.trivial import trivial_reason, unnamed_reason, with_flow

_OWNER_NOISE = re.compile(r"<.*>|\[.*\]|&(?:'\w+)?\s*(?:mut\b)?|[*()\s]|::\s*$")
# A macro that defines a function is told from its like by its first arguments: TEST(Parser, Empty).
_MACRO_CALL = re.compile(rb"(?<=\w{4})\s*\(\s*(\w+(?:,\s*\w+(?=\s*[,)]))?|\"[^\"\n]*\")\s*[,)]")


def functions_of(
    source: bytes, language: Language, found: Structure, lexed: Lexed, sketch: bytes
) -> list[Fragment]:
    """The functions among the definitions, in source order."""
    definitions = [definition for definition in found.definitions if definition.body]
    if not definitions:
        return []
    wholes = as_array([definition.whole for definition in definitions])
    ranges = _with_decorators(lexed.ranges(wholes), lexed, [one.is_unnamed for one in definitions])
    bodies = lexed.ranges(np.array([definition.body for definition in definitions]))
    if language.has_braces:
        bodies = _without_delimiters(bodies, lexed)
    if found.marks.indented:
        wholes[:, 1] = _before_trailing_comments(wholes[:, 1], lexed, found.marks.string)
    compared = _compared_ranges(bodies, lexed)
    written = (lexed.roles & Role.LAYOUT == 0).nonzero()[0]
    line_ends = (np.frombuffer(source, np.uint8) == ord("\n")).nonzero()[0]
    compared_values, written_values = lexed.values[lexed.compared], lexed.values[written]
    names = _qualified_names(source, language, found.definitions)
    accepted = _accepted(source, found)
    tests = test_definitions(source, language, found)
    columns = (
        _code_lines(compared, line_ends.searchsorted(lexed.starts[lexed.compared])),
        line_ends.searchsorted(wholes - (0, 1)) + 1,
        wholes,
        as_array([definition.name for definition in definitions]),
        ranges,
        bodies,
    )
    flow = with_flow(sketch, lexed) if any(one.is_unnamed for one in definitions) else sketch
    functions = []
    for definition, (first, last), (begin, end), numbers in zip(
        definitions,
        compared.tolist(),
        written.searchsorted(ranges).tolist(),
        np.column_stack(columns).tolist(),
        strict=True,
    ):
        key = key_of(compared_values[first:last].tobytes(), language.group)
        exact = key_of(written_values[begin:end].tobytes(), language.group)
        name, span, is_unnamed = names[definition.whole], definition.whole, definition.is_unnamed
        row: list[Any] = [name, language.name, language.group, key, exact, last - first, *numbers]
        trivial = trivial_reason(sketch[first:last])
        if is_unnamed and not trivial:
            trivial = unnamed_reason(flow[first:last])
        row += [trivial, accepted.get(span), definition.is_test or span in tests]
        row += [FragmentKind.FUNCTION, is_unnamed, not (is_unnamed or definition.is_recovered)]
        functions.append(Fragment(*row))
    return functions


def _accepted(source: bytes, found: Structure) -> dict[Range, str]:
    """A comment anywhere in a named function accepts it.

    An unnamed one is also accepted with what holds it, and from above the call that it is passed to.
    """
    accepted = accepted_definitions(source, found)
    if accepted or b"clonelens:" in source:
        named = [one for one in found.definitions if not one.is_unnamed]
        accepted |= accepted_definitions(source, replace(found, definitions=named))
        calls = {(one.owner[0], one.whole[1]): one for one in found.definitions if one.label and one.owner}
        widened = [replace(calls[span], whole=span) for span in sorted(calls)]
        for span, reason in accepted_definitions(source, replace(found, definitions=widened)).items():
            accepted.setdefault(calls[span].whole, reason)
        around: list[Range] = []
        for definition in found.definitions:
            around = [span for span in around if span[1] > definition.whole[0]]
            if definition.whole in accepted:
                around.append(definition.whole)
            elif definition.is_unnamed and around:
                accepted[definition.whole] = accepted[around[-1]]
    return accepted


def _with_decorators(ranges: Offsets, lexed: Lexed, is_unnamed: list[bool]) -> Offsets:
    """Some grammars leave them outside of the function. An unnamed one may be a decorator's argument."""
    is_plain = lexed.roles & Role.DECORATOR == 0
    if not is_plain.all():
        plain = np.concatenate(([-1], is_plain.nonzero()[0]))
        ranges[:, 0] = np.where(is_unnamed, ranges[:, 0], plain[plain.searchsorted(ranges[:, 0]) - 1] + 1)
    return ranges


def _compared_ranges(bodies: Offsets, lexed: Lexed) -> Offsets:
    """As positions among the compared tokens. Shortens `bodies` where only block ends would be left last."""
    ranges = lexed.compared.searchsorted(bodies)
    if not len(lexed.cuts):
        return ranges
    trimmed = without_block_ends(ranges, cuts_of((lexed.ends > lexed.starts)[lexed.compared]))
    is_shortened = trimmed[:, 1] < ranges[:, 1]
    bodies[is_shortened, 1] = lexed.compared[trimmed[is_shortened, 1]]
    return trimmed


def _before_trailing_comments(ends: Offsets, lexed: Lexed, strings: list[Range]) -> Offsets:
    """An indented block takes in the comments after its last statement, which are no part of a function."""
    written = np.sort(np.concatenate((lexed.ends[lexed.ends > lexed.starts], as_array(strings)[:, 1])))
    return written[written.searchsorted(ends, side="right") - 1]


def _without_delimiters(bodies: Offsets, lexed: Lexed) -> Offsets:
    """Drops the braces around each body, or the arrow before it."""
    first, last = bodies.T
    opening = lexed.values.take(first, mode="clip")
    is_closed = is_one_of(opening, "{") & is_one_of(lexed.values[last - 1], "}") & (last - first >= 2)
    return np.column_stack((first + (is_one_of(opening, "{ = =>") & (last > first)), last - is_closed))


def _code_lines(bodies: Offsets, token_lines: Offsets) -> Offsets:
    """How many lines of each body hold a token."""
    before = np.concatenate(([0, 0], (token_lines[1:] > token_lines[:-1]).cumsum()))
    counts: Offsets = before[bodies[:, 1]] - before[np.minimum(bodies[:, 0] + 1, bodies[:, 1])] + 1
    return counts


def _qualified_names(source: bytes, language: Language, definitions: list[Definition]) -> dict[Range, str]:
    """Names joined by dots in every language, without type arguments, pointer marks or quotes.

    An unnamed function qualifies only other unnamed ones, and only where no named function can.
    """
    names: dict[Range, str] = {}
    enclosing: list[Definition] = []
    qualifiers: list[Definition] = []
    for definition in definitions:
        for stack in (enclosing, qualifiers):
            while stack and stack[-1].whole[1] <= definition.whole[0]:
                stack.pop()
        stack = qualifiers if definition.is_unnamed else enclosing
        parts = [names[stack[-1].whole]] if stack else []
        if definition.label:
            names[definition.whole] = ".".join([*parts, definition.label])
            if definition.label != ANONYMOUS and not (qualifiers and qualifiers[-1].body):
                qualifiers.append(definition)
            continue
        if definition.owner:
            parts.append(_plain_owner(_text(source, definition.owner)))
        name = _text(source, definition.name)
        if (
            language.has_preprocessor
            and name.isupper()
            and (call := _MACRO_CALL.match(source, definition.name[1]))
        ):
            name += f"({' '.join(call[1].decode(errors='replace').split())})"
        elif not name.isidentifier():
            name = " ".join(name.split()).strip("\"'`:") if definition.body else _plain_owner(name)
        names[definition.whole] = ".".join([*parts, name])
        enclosing.append(definition)
        qualifiers.append(definition)
    return names


def _plain_owner(text: str) -> str:
    return _OWNER_NOISE.sub("", " ".join(text.split())[:300]).replace("::", ".").strip(".") or text


def _text(source: bytes, span: Range) -> str:
    return source[span[0] : span[1]].decode(errors="replace")
