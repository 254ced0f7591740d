"""Joins a file's outline and its tokens into functions."""

import re

import numpy as np
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from clonelens.core.datatypes import Body, Function
from clonelens.core.hashing import is_one_of
from clonelens.syntax.headings import accepted_definitions, test_definitions
from clonelens.syntax.languages import Language
from clonelens.syntax.outline import Definition, Outline
from clonelens.syntax.tokens import Marks, Offsets, Range, Tokens, as_array, tokenize
from clonelens.syntax.trivial import sketch, trivial_reason

_OWNER_NOISE = re.compile(r"<.*>|\[.*\]|&(?:'\w+)?\s*(?:mut\b)?|[*()\s]|::\s*$")
# A macro that defines a function is told from its like by its first arguments: TEST(Parser, Empty).
_MACRO_CALL = re.compile(rb"(?<=\w{4})\s*\(\s*(\w+(?:,\s*\w+(?=\s*[,)]))?|\"[^\"\n]*\")\s*[,)]")


def functions_of(source: bytes, language: Language, found: Outline) -> tuple[Function, ...]:
    """The functions among the definitions, in source order."""
    definitions = [definition for definition in found.definitions if definition.body]
    if not definitions:
        return ()
    tokens, all_values, all_starts = tokenize(source, language, found.marks)
    if not len(tokens.values):
        return ()
    line_starts = np.concatenate(([0], np.flatnonzero(np.frombuffer(source, np.uint8) == ord("\n")) + 1))
    wholes = as_array([definition.whole for definition in definitions])
    bodies = _token_ranges(tokens.starts, tokens.ends, np.array([d.body for d in definitions]))
    if language.has_braces:
        bodies = _without_delimiters(bodies, tokens)
    if found.marks.block_ends:
        wholes[:, 1] = _before_trailing_comments(wholes[:, 1], tokens, found.marks)
    offsets = np.column_stack((wholes[:, 0], wholes[:, 1] - 1, [d.name[0] for d in definitions]))
    lines = np.searchsorted(line_starts, offsets, side="right")
    spans = np.column_stack((tokens.starts, tokens.ends)).astype("<u4")
    sketched = sketch(tokens, language)
    names = _qualified_names(source, language, found.definitions)
    accepted = accepted_definitions(source, found)
    tests = test_definitions(source, language, found)
    seed = xxh3_64_intdigest(language.family.encode())

    functions = []
    for definition, (first, last), (begin, end), (start_line, end_line, name_line), starts, count in zip(
        definitions,
        bodies.tolist(),
        np.searchsorted(all_starts, wholes).tolist(),
        lines.tolist(),
        line_starts[lines - 1].tolist(),
        _code_lines(bodies, tokens, line_starts).tolist(),
        strict=True,
    ):
        values = tokens.values[first:last].tobytes()
        body = Body(
            key=xxh3_64_intdigest(values, seed) >> 1,
            family=language.family,
            tokens=values,
            words=tokens.words[tokens.word_offsets[first] : tokens.word_offsets[last]].tobytes(),
            text=tokens.text[tokens.text_offsets[first] : tokens.text_offsets[last]],
        )
        column = len(_text(source, (starts[2], definition.name[0])))
        function = Function(
            path="",
            name=names[definition.whole],
            language=language.name,
            start_line=start_line,
            end_line=end_line,
            name_line=name_line,
            name_start=column,
            name_end=column + len(_text(source, definition.name).partition("\n")[0]),
            body_lines=count,
            exact=xxh3_64_intdigest(all_values[begin:end].tobytes(), seed) >> 1,
            body=body,
            spans=(spans[first:last] - starts[0]).tobytes(),
            trivial=trivial_reason(sketched[first:last]),
            accepted=accepted.get(definition.whole),
            is_test=definition.whole in tests,
        )
        functions.append(function)
    return _with_nesting(functions, definitions)


def _token_ranges(starts: Offsets, ends: Offsets, ranges: Offsets) -> Offsets:
    """The tokens of each byte range, without the block ends that close it: those may be an outer block's."""
    bounds = np.searchsorted(starts, ranges)
    after_visible = np.maximum.accumulate(np.where(ends > starts, np.arange(1, len(starts) + 1), 0))
    bounds[:, 1] = np.maximum(np.concatenate(([0], after_visible))[bounds[:, 1]], bounds[:, 0])
    return bounds


def _before_trailing_comments(ends: Offsets, tokens: Tokens, marks: Marks) -> Offsets:
    """An indented block takes in the comments after its last statement, which are no part of a function."""
    unlisted = as_array(marks.strings + marks.annotations)[:, 1]
    written = np.sort(np.concatenate((tokens.ends[tokens.ends > tokens.starts], unlisted)), kind="stable")
    return written[written.searchsorted(ends, side="right") - 1]


def _without_delimiters(bodies: Offsets, tokens: Tokens) -> Offsets:
    """Drops the braces around each body, or the arrow before it."""
    first, last = bodies.T
    opening = tokens.values[np.minimum(first, len(tokens.values) - 1)]
    is_closed = is_one_of(opening, "{") & is_one_of(tokens.values[last - 1], "}") & (last - first >= 2)
    return np.column_stack((first + (is_one_of(opening, "{ = =>") & (last > first)), last - is_closed))


def _code_lines(bodies: Offsets, tokens: Tokens, line_starts: Offsets) -> Offsets:
    """How many lines of each body hold a token."""
    token_lines = np.searchsorted(line_starts, tokens.starts, side="right")
    before = np.concatenate(([0], np.cumsum(np.diff(token_lines, prepend=0) > 0)))
    counts: Offsets = before[bodies[:, 1]] - before[np.minimum(bodies[:, 0] + 1, bodies[:, 1])] + 1
    return counts


def _qualified_names(source: bytes, language: Language, definitions: list[Definition]) -> dict[Range, str]:
    """Names joined by dots in every language, without type arguments, pointer marks or quotes."""
    names: dict[Range, str] = {}
    enclosing: list[Range] = []
    for definition in definitions:
        while enclosing and enclosing[-1][1] <= definition.whole[0]:
            enclosing.pop()
        parts = [names[enclosing[-1]]] if enclosing else []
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
        enclosing.append(definition.whole)
    return names


def _plain_owner(text: str) -> str:
    return _OWNER_NOISE.sub("", " ".join(text.split())[:300]).replace("::", ".").strip(".") or text


def _with_nesting(functions: list[Function], definitions: list[Definition]) -> tuple[Function, ...]:
    for index, outer in enumerate(definitions):
        end = index + 1
        while end < len(definitions) and definitions[end].whole[0] < outer.whole[1]:
            end += 1
        if end > index + 1:
            nested = tuple(inner.body.key for inner in functions[index + 1 : end])
            functions[index] = replace(functions[index], body=replace(functions[index].body, nested=nested))
    return tuple(functions)


def _text(source: bytes, span: Range) -> str:
    return source[span[0] : span[1]].decode(errors="replace")
