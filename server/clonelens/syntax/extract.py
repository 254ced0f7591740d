"""Source text to tokens and functions. See `structure` for what a language's query must capture.

A grammar can crash the process, so the engine calls this in a worker.
"""

import re
import textwrap
from functools import partial

import numpy as np
from msgspec.structs import astuple, replace

from clonelens.core.fragments import ParsedFile, Region, SourceFile
from clonelens.core.tokens import Tokens
from clonelens.syntax.assembly import assembled, plain_part, with_one_body
from clonelens.syntax.bindings import declared_names, mark_bindings, scopes_of
from clonelens.syntax.functions import functions_of
from clonelens.syntax.languages import LANGUAGES, Language
from clonelens.syntax.layout import layout_statements
from clonelens.syntax.lexers import lexed_tokens
from clonelens.syntax.lexing import Lexed, lex
from clonelens.syntax.marks import Definition, Marks, Range, as_array
from clonelens.syntax.mixed_files import read_markup, read_notebook, with_syntax_of
from clonelens.syntax.more_languages import MARKUP, NOTEBOOK
from clonelens.syntax.recovery import recovered_structure
from clonelens.syntax.repairs import erased, unfinished_code, with_plain_spaces, without_conflicts
from clonelens.syntax.screening import MAX_NESTED_DEFINITIONS, TOO_DEEP, reason_to_skip
from clonelens.syntax.sketches import Sketched
from clonelens.syntax.statements import marked_statements, punctuated_statements, with_recovered
from clonelens.syntax.structure import Structure, parses, structure_of
from clonelens.syntax.trivial import sketch
from clonelens.syntax.unnamed import with_unnamed

_MOST_FUNCTIONS_GIVEN_UP = 3
# Inside a class, `if (a) {...}` looks like a definition.
_STATEMENT = re.compile(rb"if|else|for|foreach|while|do|switch|try|catch|finally|synchronized|using")


def extract(text: str, language_name: str) -> ParsedFile:
    """A file's text has `\\n` line ends. Its functions have neither `path` nor `file` yet."""
    if language_name == NOTEBOOK:
        return read_notebook(text, _read_code)
    written = text.encode(errors="replace")
    language = with_syntax_of(written, LANGUAGES[language_name])
    if reason := reason_to_skip(written, is_markup=language.group == MARKUP):
        return ParsedFile(skipped=reason)
    if language.group == MARKUP:
        return read_markup(written, language, _read_code)
    return _read_code(written, language)


def _read_code(written: bytes, language: Language, wrapper: str = "%s") -> ParsedFile:
    """A file in one language, or such a part of a file."""
    source = without_conflicts(with_plain_spaces(written, language.name))
    if language.lexer:
        return assembled(written, [(0, plain_part(lexed_tokens(source, language), language.name))])
    if wrapper != "%s":
        return _parsed(written, source, language, _wrapped_structure(source, language, wrapper))
    found = recovered_structure(source, language)
    if found.is_derailed and not found.is_recovered:
        found = _past_unfinished_code(source, language, found)
    return _parsed(written, source, language, found)


def extract_snippet(text: str, language_name: str) -> ParsedFile:
    """The functions of a piece of a file: whole functions, bare methods, or else statements as one body.

    Lines count from the start of the snippet.
    """
    language = LANGUAGES[language_name]
    written = textwrap.dedent(text).encode(errors="replace")
    if not language.grammar:
        return with_one_body(extract(written.decode(), language_name))
    source = with_plain_spaces(written, language_name)
    readings = []
    for wrapper in ("%s", *language.wrappers):
        readings.append(_wrapped_structure(source, language, wrapper))
        if not readings[-1].has_errors and _count_functions(readings[-1]):
            return _parsed(written, source, language, readings[-1])
    best = max(readings, key=_covered_bytes)
    if _covered_bytes(best) < 0.75 * len(source.strip()):
        everything = Definition((0, len(source)), (0, 0), (0, len(source)))
        best = replace(max(reversed(readings), key=partial(_count_marks, source)), definitions=[everything])
    return _parsed(written, source, language, best)


def _past_unfinished_code(source: bytes, language: Language, found: Structure) -> Structure:
    """Parses the file without its half-typed part, if that part disturbs any definition beyond itself."""
    if culprit := unfinished_code(source, found.marks, partial(parses, language=language)):
        retried = structure_of(erased(source, [culprit]), language)
        changed = set(retried.definitions) ^ set(found.definitions)
        is_cheap = _count_functions(found) - _count_functions(retried) <= _MOST_FUNCTIONS_GIVEN_UP
        if is_cheap and any(each.whole[0] < culprit[0] or each.whole[1] > culprit[1] for each in changed):
            return replace(retried, marks=_with_unparsed(retried.marks, found.marks, culprit))
    return found


def _with_unparsed(marks: Marks, first_reading: Marks, part: Range) -> Marks:
    """The part that the parser was spared keeps its tokens, with the strings and comments that it had."""

    def inside(spans: list[Range]) -> list[Range]:
        return [(start, min(end, part[1])) for start, end in spans if part[0] <= start < part[1]]

    return replace(
        marks,
        error=[*marks.error, part],
        comment=marks.comment + inside(first_reading.comment),
        string=marks.string + inside(first_reading.string),
    )


def _parsed(written: bytes, source: bytes, language: Language, found: Structure) -> ParsedFile:
    """`source` is what was `written`, after repairs."""
    if _deepest_nesting(found.definitions) > MAX_NESTED_DEFINITIONS:
        return ParsedFile(skipped=TOO_DEEP)
    lines = source.count(b"\n") + (not source.endswith(b"\n"))
    if (lexed := lex(source, language, found.marks)) is None:
        return ParsedFile(SourceFile(written or b"\n"), lines=lines)
    sketched = sketch(lexed.values[lexed.compared], lexed.initials[lexed.compared], language)
    found = with_unnamed(found, Sketched(source, lexed, sketched), language)
    tokens = _with_facts(source, lexed, language, found, sketched)
    file = SourceFile(written, tokens, (Region(language.name, 0, len(tokens)),))
    return ParsedFile(file, tuple(functions_of(source, language, found, lexed, sketched)), lines)


def _with_facts(source: bytes, lexed: Lexed, language: Language, found: Structure, sketched: bytes) -> Tokens:
    scopes = scopes_of(lexed, found.definitions)
    if language.has_preprocessor:
        statements = punctuated_statements(lexed)
        declared = declared_names(lexed, scopes, statements, sketched)
    else:
        statements, declared = marked_statements(lexed, found.marks.statement), scopes.names[:0]
    mark_bindings(lexed, scopes, found.marks, declared, language)
    if failed := _failed_parts(source, language, found):
        guessed = layout_statements(source, lexed, language)
        statements = with_recovered(statements, guessed, lexed.ranges(as_array(failed)), len(lexed.values))
    return lexed.tokens(statements)


def _failed_parts(source: bytes, language: Language, found: Structure) -> list[Range]:
    """Where statements may be missing: in errors, and between functions, where an error may strand code.

    Those of C and C++ need only brackets that match.
    """
    if language.has_preprocessor:
        return [(0, len(source))] * found.is_derailed
    if not found.has_errors and not found.marks.error:
        return []
    parts, reached = [(source.rfind(b"\n", 0, start) + 1, end) for start, end in found.marks.error], 0
    for start, end in (one.whole for one in found.definitions if one.body):
        parts.append((reached, max(start, reached)))
        reached = max(reached, end)
    return [*parts, (reached, len(source))]


def _wrapped_structure(source: bytes, language: Language, wrapper: str) -> Structure:
    """Parses the snippet inside the wrapper, with offsets that count from the snippet's start."""
    before, _, after = wrapper.encode().partition(b"%s")
    found = recovered_structure(before + source + after, language, mends=False)

    def moved(span: Range) -> Range:
        return max(span[0] - len(before), 0), min(span[1] - len(before), len(source))

    def is_inside(span: Range) -> bool:
        return span[1] > len(before) and span[0] < len(before) + len(source)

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
    marks = Marks(*([moved(span) for span in spans if is_inside(span)] for spans in astuple(found.marks)))
    return replace(found, definitions=definitions, marks=marks, unnamed=[])


def _count_functions(found: Structure) -> int:
    return sum(definition.body is not None for definition in found.definitions)


def _count_marks(source: bytes, found: Structure) -> int:
    """One mark over everything is PHP's reading of code without its opening tag."""
    return sum(end - start < len(source.strip()) for start, end in found.marks.string + found.marks.comment)


def _covered_bytes(found: Structure) -> int:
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
