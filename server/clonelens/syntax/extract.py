"""Source text to functions. See `outline` for what a language's query must capture.

A grammar can crash the process, so the engine calls this in a worker.
"""

import re
import textwrap
from functools import partial

import numpy as np
from msgspec.structs import replace

from clonelens.core.datatypes import ParsedFile
from clonelens.syntax.functions import functions_of
from clonelens.syntax.languages import LANGUAGES, Language
from clonelens.syntax.outline import Definition, Outline, outline, parses
from clonelens.syntax.repairs import erased, unfinished_code, without_conflicts
from clonelens.syntax.screening import MAX_NESTED_DEFINITIONS, TOO_DEEP, reason_to_skip
from clonelens.syntax.spaces import with_plain_spaces, with_true_columns
from clonelens.syntax.tokens import Range

_MOST_FUNCTIONS_GIVEN_UP = 3
# Inside a class, `if (a) {...}` looks like a definition.
_STATEMENT = re.compile(rb"if|else|for|foreach|while|do|switch|try|catch|finally|synchronized|using")


def extract(text: str, language_name: str) -> ParsedFile:
    """The functions of a file's text, which has `\\n` line ends. Their `path` is left empty."""
    written = text.encode(errors="replace")
    if reason := reason_to_skip(written):
        return ParsedFile(skipped=reason)
    language = LANGUAGES[language_name]
    source = without_conflicts(with_plain_spaces(written, language_name))
    found = outline(source, language)
    if found.is_derailed:
        source, found = _past_unfinished_code(source, language, found)
    return with_true_columns(_parsed(source, language, found), written, source)


def extract_snippet(text: str, language_name: str) -> ParsedFile:
    """The functions of a piece of a file: whole functions, bare methods, or else statements as one body.

    Lines count from the start of the snippet.
    """
    language = LANGUAGES[language_name]
    source = with_plain_spaces(textwrap.dedent(text).encode(errors="replace"), language_name)
    readings = []
    for wrapper in ("%s", *language.wrappers):
        readings.append(_outline_wrapped(source, language, wrapper))
        if not readings[-1].has_errors and _count_functions(readings[-1]):
            return _parsed(source, language, readings[-1])
    best = max(readings, key=_covered_bytes)
    if _covered_bytes(best) < 0.75 * len(source.strip()):
        everything = Definition((0, len(source)), (0, 0), (0, len(source)))
        best = replace(max(reversed(readings), key=partial(_count_marks, source)), definitions=[everything])
    return _parsed(source, language, best)


def _past_unfinished_code(source: bytes, language: Language, found: Outline) -> tuple[bytes, Outline]:
    """Reads the file without its half-typed part, if that part disturbs any definition beyond itself."""
    if culprit := unfinished_code(source, found.marks, partial(parses, language=language)):
        repaired = erased(source, [culprit])
        retried = outline(repaired, language)
        changed = set(retried.definitions) ^ set(found.definitions)
        is_cheap = _count_functions(found) - _count_functions(retried) <= _MOST_FUNCTIONS_GIVEN_UP
        if is_cheap and any(each.whole[0] < culprit[0] or each.whole[1] > culprit[1] for each in changed):
            return repaired, retried
    return source, found


def _parsed(source: bytes, language: Language, found: Outline) -> ParsedFile:
    if _deepest_nesting(found.definitions) > MAX_NESTED_DEFINITIONS:
        return ParsedFile(skipped=TOO_DEEP)
    functions = functions_of(source, language, found)
    if not functions and found.broken > 0.5:
        return ParsedFile(skipped="syntax errors")
    return ParsedFile(functions, lines=source.count(b"\n") + (not source.endswith(b"\n")))


def _outline_wrapped(source: bytes, language: Language, wrapper: str) -> Outline:
    """Parses the snippet inside the wrapper, with offsets that count from the snippet's start."""
    before, _, after = wrapper.encode().partition(b"%s")
    found = outline(before + source + after, language)

    def moved(span: Range) -> Range:
        return max(span[0] - len(before), 0), min(span[1] - len(before), len(source))

    definitions = [
        Definition(
            moved(each.whole),
            moved(each.name),
            each.body and moved(each.body),
            each.owner and moved(each.owner),
        )
        for each in found.definitions
        if each.whole[0] >= len(before)
    ]
    if any(_STATEMENT.fullmatch(source, *each.name) for each in definitions):
        definitions = []
    marks = found.marks
    comments, strings, annotations, decorators = (
        [moved(span) for span in spans]
        for spans in (marks.comments, marks.strings, marks.annotations, found.decorators)
    )
    marks = replace(marks, comments=comments, strings=strings, annotations=annotations)
    return replace(found, definitions=definitions, marks=marks, decorators=decorators)


def _count_functions(found: Outline) -> int:
    return sum(definition.body is not None for definition in found.definitions)


def _count_marks(source: bytes, found: Outline) -> int:
    """One mark over everything is PHP's reading of code without its opening tag."""
    return sum(end - start < len(source.strip()) for start, end in found.marks.strings + found.marks.comments)


def _covered_bytes(found: Outline) -> int:
    covered = reached = 0
    for start, end in (definition.whole for definition in found.definitions):
        covered += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return covered if _count_functions(found) else 0


def _deepest_nesting(definitions: list[Definition]) -> int:
    if len(definitions) <= MAX_NESTED_DEFINITIONS:
        return 0
    starts, ends = np.array([definition.whole for definition in definitions]).T
    return int((np.arange(1, len(starts) + 1) - np.searchsorted(np.sort(ends), starts, side="right")).max())
