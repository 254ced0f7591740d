"""Source text to functions. See `outline` for what a language's query must capture.

A grammar can crash the process, so the engine calls this in a worker.
"""

import textwrap

import numpy as np
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from clonelens.datatypes import Body, Function, ParsedFile
from clonelens.syntax.accepted import accepted_definitions
from clonelens.syntax.languages import LANGUAGES, Language
from clonelens.syntax.outline import Definition, Outline, outline
from clonelens.syntax.screening import reason_to_skip
from clonelens.syntax.tokens import Offsets, Range, tokenize
from clonelens.syntax.trivial import sketch, trivial_reason


def extract(text: str, language_name: str) -> ParsedFile:
    """The functions of a file's text, which has `\\n` line ends. Their `path` is left empty."""
    source = text.encode(errors="replace")
    if reason := reason_to_skip(source):
        return ParsedFile(skipped=reason)
    language = LANGUAGES[language_name]
    found = outline(source, language)
    functions = _functions(source, language, found)
    if not functions and found.broken > 0.5:
        return ParsedFile(skipped="syntax errors")
    return ParsedFile(functions, lines=source.count(b"\n") + (not source.endswith(b"\n")))


def extract_snippet(text: str, language_name: str) -> ParsedFile:
    """The functions of a piece of a file: whole functions, bare methods, or else statements as one body.

    Lines count from the start of the snippet.
    """
    language = LANGUAGES[language_name]
    text = textwrap.dedent(text)
    for candidate in dict.fromkeys((language.wrapper % text, text)):
        if (parsed := extract(candidate, language_name)).functions:
            return parsed
    source = text.encode(errors="replace")
    everything = Definition((0, len(source)), (0, 0), (0, len(source)), None)
    found = replace(outline(source, language), definitions=[everything])
    return ParsedFile(_functions(source, language, found), lines=source.count(b"\n") + 1)


def _functions(source: bytes, language: Language, found: Outline) -> tuple[Function, ...]:
    definitions = [definition for definition in found.definitions if definition.body]
    if not definitions:
        return ()
    tokens, all_values, all_starts = tokenize(source, language, found.marks)
    if not len(tokens.values):
        return ()
    line_starts = np.concatenate(([0], np.flatnonzero(np.frombuffer(source, np.uint8) == ord("\n")) + 1))
    wholes = np.array([definition.whole for definition in definitions])
    bodies = _token_ranges(tokens.starts, tokens.ends, np.array([d.body for d in definitions]))
    last_tokens = tokens.ends[np.maximum(bodies[:, 1] - 1, 0)]
    if found.marks.block_ends:
        wholes[:, 1] = np.where(bodies[:, 1] > bodies[:, 0], last_tokens, wholes[:, 1])
    offsets = np.column_stack((wholes[:, 0], wholes[:, 1] - 1, [d.name[0] for d in definitions]))
    lines = np.searchsorted(line_starts, offsets, side="right")
    token_lines = np.searchsorted(line_starts, tokens.starts, side="right")
    code_lines = np.concatenate(([0], np.cumsum(np.diff(token_lines, prepend=0) > 0)))
    body_lines = code_lines[bodies[:, 1]] - code_lines[np.minimum(bodies[:, 0] + 1, bodies[:, 1])] + 1
    spans = np.column_stack((tokens.starts, tokens.ends)).astype("<u4")
    sketched = sketch(tokens)
    names = _qualified_names(source, found.definitions)
    accepted = accepted_definitions(source, found)
    seed = xxh3_64_intdigest(language.family.encode())

    functions = []
    for definition, (first, last), (begin, end), (start_line, end_line, name_line), starts, count in zip(
        definitions,
        bodies.tolist(),
        np.searchsorted(all_starts, wholes).tolist(),
        lines.tolist(),
        line_starts[lines - 1].tolist(),
        body_lines.tolist(),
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
            is_test=any(start <= definition.whole[0] < end for start, end in found.tests),
        )
        functions.append(function)
    return _with_nesting(functions, definitions)


def _token_ranges(starts: Offsets, ends: Offsets, ranges: Offsets) -> Offsets:
    """The tokens of each byte range, without the block ends that close it: those may be an outer block's."""
    bounds = np.searchsorted(starts, ranges)
    after_visible = np.maximum.accumulate(np.where(ends > starts, np.arange(1, len(starts) + 1), 0))
    bounds[:, 1] = np.maximum(np.concatenate(([0], after_visible))[bounds[:, 1]], bounds[:, 0])
    return bounds


def _qualified_names(source: bytes, definitions: list[Definition]) -> dict[Range, str]:
    names: dict[Range, str] = {}
    enclosing: list[Range] = []
    for definition in definitions:
        while enclosing and enclosing[-1][1] <= definition.whole[0]:
            enclosing.pop()
        parts = [names[enclosing[-1]]] if enclosing else []
        parts += [
            " ".join(_text(source, part).split()) for part in (definition.owner, definition.name) if part
        ]
        names[definition.whole] = ".".join(parts)
        enclosing.append(definition.whole)
    return names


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
