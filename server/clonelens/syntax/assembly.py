"""Joins the parts of a file that were read apart."""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import astuple, replace

from clonelens.core.fragments import Fragment, NotebookLine, ParsedFile, Region, SourceFile, key_of
from clonelens.core.tokens import Role, Tokens, joined, packed
from clonelens.syntax.languages import LANGUAGES

# Where a part's text begins in the file's, and what was read there. Its offsets count from that place.
Part = tuple[int, ParsedFile]


def plain_part(tokens: Tokens, language: str) -> ParsedFile:
    return ParsedFile(SourceFile(b"", tokens, (Region(language, 0, len(tokens)),)))


def assembled(
    text: bytes, parts: Iterable[Part], notebook_lines: tuple[NotebookLine, ...] = ()
) -> ParsedFile:
    """The parts come in source order. Neighbours in one language become one region."""
    pieces: list[Tokens] = []
    regions: list[Region] = []
    functions: list[tuple[Fragment, int, int]] = []
    for offset, part in parts:
        if tokens := part.file.tokens:
            first = regions[-1].last if regions else 0
            pieces.append(replace(tokens, packed_spans=packed(tokens.spans + offset)) if offset else tokens)
            functions += [(function, offset, first) for function in part.functions]
            language = part.file.regions[0].language
            start = regions.pop().first if regions and regions[-1].language == language else first
            regions.append(Region(language, start, first + len(tokens)))
    tokens = pieces[0] if len(pieces) == 1 else joined(pieces)
    file = SourceFile(text or b"\n", tokens, tuple(regions), notebook_lines=notebook_lines)
    line_ends = (np.frombuffer(text if functions else b"", np.uint8) == ord("\n")).nonzero()[0]
    bounds = [(one.start + offset, one.end + offset - 1) for one, offset, _ in functions]
    lines = file.line_numbers(line_ends.searchsorted(bounds)).tolist()
    placed = tuple(_moved(*function, *both) for function, both in zip(functions, lines, strict=True))
    return ParsedFile(file, placed, text.count(b"\n") + (not text.endswith(b"\n")))


def with_one_body(parsed: ParsedFile) -> ParsedFile:
    """For a snippet without functions: all of its largest region as one."""
    file = parsed.file
    if parsed.functions or not file.regions:
        return parsed
    name, first, last = astuple(max(file.regions, key=lambda region: region.last - region.first))
    language, tokens = LANGUAGES[name], file.tokens.part(first, last)
    body = tokens.values[tokens.roles & Role.NOT_COMPARED == 0]
    written = tokens.values[tokens.roles & Role.LAYOUT == 0]
    start, end = int(tokens.spans[0, 0]), int(tokens.spans[-1, 1])
    keys = key_of(body.tobytes(), language.group), key_of(written.tobytes(), language.group)
    lines = file.lines_between(start, end) + 1, file.line_at(start), file.line_at(end - 1)
    places = start, end, start, start, first, last, first, last
    return replace(parsed, functions=(Fragment("", name, language.group, *keys, len(body), *lines, *places),))


def _moved(function: Fragment, offset: int, tokens: int, start_line: int, end_line: int) -> Fragment:
    offsets = {name: getattr(function, name) + offset for name in ("start", "end", "name_start", "name_end")}
    places = {name: getattr(function, name) + tokens for name in ("first", "last", "body_first", "body_last")}
    return replace(function, start_line=start_line, end_line=end_line, **offsets, **places)
