"""Reads a file again where its grammar fails: past the syntax that it is known to lack, then past any."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

from msgspec.structs import asdict, astuple, replace

from clonelens.syntax.dialects import known_edits, shows_dialect
from clonelens.syntax.languages import LANGUAGES, Language
from clonelens.syntax.marks import Definition, Marks, Range
from clonelens.syntax.mending import edited, mended
from clonelens.syntax.nesting import guessed_marks, layout_of, statement_blocks
from clonelens.syntax.structure import Structure, as_parsed, count_definitions, structure_of

# Inside what it takes for a class, a grammar that is lost reads `if (a) {...}` as a definition.
_STATEMENT = re.compile(rb"if|else|for|foreach|while|switch|synchronized")


def recovered_structure(source: bytes, language: Language, mends: bool = True) -> Structure:
    """Without `mends`, only known syntax is recovered: a snippet's errors tell what to wrap it in."""
    plain = structure_of(source, language)
    is_dialect = shows_dialect(source, language.name)
    if not is_dialect and (language.has_preprocessor or not plain.has_errors):
        return plain
    # TypeScript's grammar reads most of Flow.
    reader = LANGUAGES["tsx"] if language.name == "javascript" else language
    edits, types = known_edits(source, language.name)
    code = edited(source, edits)
    found = structure_of(code, reader) if edits or reader is not language else plain
    if not (is_dialect or not found.has_errors or len(found.errors) < len(plain.errors)):
        reader, found, code, edits, types = language, plain, source, [], []
    if mends and not language.has_preprocessor:
        found = _past_errors(code, reader, found)
    if found is plain:
        return plain
    prose = Marks(comment=plain.marks.comment, string=plain.marks.string)
    hidden = _only_within([span for span, _ in edits], prose)
    found = replace(found, marks=_joined(found.marks, hidden, Marks(annotation=types)))
    definitions = list(_marked(found, plain, source))
    has_changes = any(one.is_recovered for one in definitions)
    if has_changes and reader is language and not plain.is_derailed and _places(found) == _places(plain):
        return plain  # A function that is found whole keeps its tokens, and so its key.
    is_recovered = has_changes or _count_functions(found, source) != _count_functions(plain, source)
    return replace(found, definitions=definitions, is_recovered=is_recovered)


def _past_errors(source: bytes, language: Language, found: Structure) -> Structure:
    """What is hidden from the grammar keeps the marks and the functions that were `found` there."""
    is_in_function = _is_within([one.body for one in found.definitions if one.body])
    if not found.is_derailed and all(map(is_in_function, found.errors)):
        return found
    parsed, is_sound = as_parsed(source, language), _is_within(_sound(found, source))
    layout = layout_of(parsed, found.marks)
    if not (blocks := statement_blocks(layout, language.has_braces)) and language.has_braces:
        layout = layout_of(parsed, guessed_marks(parsed))
        blocks = statement_blocks(layout, has_braces=True)
    result = mended(source, layout, blocks, partial(count_definitions, language=language), is_sound)
    if result is None or not result.hidden:
        return found
    retried = structure_of(bytes(result.code), language)
    is_hidden, is_given_up = _is_within(result.hidden), _is_within(result.statements + result.hidden)
    kept = [
        one
        for one in found.definitions
        if is_hidden(one.name) and is_given_up(one.whole) and not _is_statement(one, source)
    ]
    given_up = Marks(statement=result.statements, error=result.statements)
    marks = _joined(retried.marks, _only_within(result.hidden, found.marks), given_up)
    retried = replace(
        retried,
        definitions=sorted(retried.definitions + kept, key=Definition.order),
        unnamed=retried.unnamed + [one for one in found.unnamed if is_hidden(one.whole)],
        marks=marks,
    )
    if retried.has_errors and _count_functions(retried, source) < _count_functions(found, source):
        return found
    hidden = sum(end - start for start, end in result.hidden) / len(source)
    return replace(retried, has_errors=True, broken=max(retried.broken, hidden))


def _sound(found: Structure, source: bytes) -> list[Range]:
    """The definitions that no error touches."""
    errors = sorted(end for span in found.errors for end in span)
    return [
        one.whole
        for one in found.definitions
        if bisect_left(errors, one.whole[0]) == bisect_right(errors, one.whole[1])
        and not _is_statement(one, source)
    ]


def _only_within(ranges: list[Range], marks: Marks) -> Marks:
    is_within = _is_within(ranges)
    return Marks(*(list(filter(is_within, spans)) for spans in astuple(marks)))


def _joined(*marks: Marks) -> Marks:
    return Marks(*(list(chain(*spans)) for spans in zip(*map(astuple, marks), strict=True)))


def _is_within(ranges: list[Range]) -> Callable[[Range], bool]:
    outermost: list[Range] = []
    for start, end in sorted(ranges, key=lambda span: (span[0], -span[1])):
        if not outermost or end > outermost[-1][1]:
            outermost.append((start, end))
    starts = [start for start, _ in outermost]
    return lambda span: (at := bisect_right(starts, span[0])) > 0 and span[1] <= outermost[at - 1][1]


def _count_functions(found: Structure, source: bytes) -> int:
    return sum(bool(one.body) and not _is_statement(one, source) for one in found.definitions)


def _is_statement(definition: Definition, source: bytes) -> bool:
    return bool(_STATEMENT.fullmatch(source, *definition.name))


def _marked(found: Structure, plain: Structure, source: bytes) -> Iterator[Definition]:
    """The definitions, each saying whether the plain parse gives it other bounds, tokens or qualifiers."""
    new, old = asdict(found.marks), asdict(plain.marks)
    differences = sorted(
        start
        for name in ("comment", "string", "annotation", "indented")
        for start, _ in set(new[name]) ^ set(old[name])
    )
    known = dict(zip(_places(plain), plain.definitions, strict=True))
    # Where an error derailed it, the first release gave up some of the code around that.
    trusted = set(_sound(plain, source) if plain.is_derailed else (one.whole for one in plain.definitions))
    for definition, place in zip(found.definitions, _places(found), strict=True):
        if body := definition.body:
            is_read_alike = bisect_left(differences, body[0]) == bisect_left(differences, body[1])
            is_known = is_read_alike and place in known and known[place].whole in trusted
            definition = replace(definition, is_recovered=not is_known)
        yield definition


def _places(found: Structure) -> list[tuple[Range | None, ...]]:
    """Of each definition: its body, its name and those that qualify it."""
    places: list[tuple[Range | None, ...]] = []
    around: list[Definition] = []
    for definition in found.definitions:
        around = [*(one for one in around if one.whole[1] > definition.whole[0]), definition]
        places.append((definition.body, definition.owner, *(one.name for one in around)))
    return places
