"""Files that hold code beside other things: templates with their scripts, and notebooks."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise

from clonelens.core.fragments import ParsedFile
from clonelens.syntax.assembly import Part, assembled, plain_part
from clonelens.syntax.languages import LANGUAGES, Language
from clonelens.syntax.marks import Range, blanked
from clonelens.syntax.markup.constructs import ConstructSort, constructs_of
from clonelens.syntax.markup.syntaxes import SYNTAXES, syntax_of_html
from clonelens.syntax.markup.template import read_template
from clonelens.syntax.notebooks import NotebookError, notebook_of, without_magics
from clonelens.syntax.repairs import without_conflicts
from clonelens.syntax.screening import reason_to_skip
from clonelens.syntax.structure import parses

# Reads some code in a language, inside a wrapper.
Reader = Callable[[bytes, Language, str], ParsedFile]

_PHP_TEMPLATE = "php-template"
_ELEMENT = re.compile(rb"</?[A-Za-z]")
_PHP_FUNCTION = re.compile(rb"\bfunction\s+&?\w+\s*\(|=\s*function\s*\(")


def with_syntax_of(source: bytes, language: Language) -> Language:
    """An HTML file may be any kind of template, and a PHP file may be one too."""
    if language.name == "html":
        return LANGUAGES[syntax_of_html(source)]
    return LANGUAGES[_PHP_TEMPLATE] if language.name == "php" and _is_php_template(source) else language


def read_markup(written: bytes, language: Language, read: Reader) -> ParsedFile:
    """A script that is minified or generated is left out, as its own file would be."""
    tokens, scripts = read_template(without_conflicts(written), language)
    parts: list[Part] = []
    first = 0
    for script in scripts:
        if not reason_to_skip(script.source):
            parsed = read(script.source, LANGUAGES[script.language], script.wrapper)
            if parsed.file.tokens:
                last = int(tokens.spans[:, 0].searchsorted(script.start))
                parts += [(0, plain_part(tokens.part(first, last), language.name)), (script.start, parsed)]
                first = last
    rest = tokens.part(first, len(tokens)) if parts else tokens
    return assembled(written, [*parts, (0, plain_part(rest, language.name))])


def read_notebook(text: str, read: Reader) -> ParsedFile:
    try:
        notebook = notebook_of(text)
    except NotebookError as error:
        return ParsedFile(skipped=str(error))
    if reason := reason_to_skip(notebook.text):
        return ParsedFile(skipped=reason)
    language = notebook.language
    cells = list(
        pairwise([*(line.start for line in notebook.lines if line.in_cell == 1), len(notebook.text)])
    )
    code = b"".join(without_magics(notebook.text[start:end], language) for start, end in cells)
    parts = [
        (start, read(code[start:end], language, "%s")) for start, end in _stretches(code, cells, language)
    ]
    return assembled(notebook.text, parts, notebook.lines)


def _stretches(code: bytes, cells: list[Range], language: Language) -> Iterator[Range]:
    """Cells are read together, since they share their names. A broken one must not disturb the others."""
    is_sound = not language.grammar or parses(code, language)
    for are_sound, group in groupby(cells, lambda cell: is_sound or parses(code[slice(*cell)], language)):
        run = list(group)
        yield from [(run[0][0], run[-1][1])] if are_sound else run


def _is_php_template(source: bytes) -> bool:
    """Whether it has markup, and none of that is inside a function, which must stay whole."""
    if b"?>" not in source:
        return False
    tags = list(constructs_of(source, SYNTAXES[_PHP_TEMPLATE]))
    if not _ELEMENT.search(blanked(source, ((tag.start, tag.end) for tag in tags))):
        return False
    unbalanced = (
        tag for tag in tags if tag.sort in (ConstructSort.OPENS, ConstructSort.DIVIDES, ConstructSort.CLOSES)
    )
    return not any(_PHP_FUNCTION.search(source, tag.start, tag.end) for tag in unbalanced)
