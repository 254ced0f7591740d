"""Writes the comments that accept a copy. It runs on the worker's thread.

A file may hold several syntaxes, as JSX and templates do, and a comment of one is page text in another. So
each way to write it is tried on a copy of the text, and the first that leaves the code as it was is taken.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

from lsprotocol import types

from clonelens.live.messages import Document
from clonelens.lsp.documents import line_end_of, split_lines
from clonelens.lsp.sites import Sites
from clonelens.lsp.views import Site
from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.more_languages import MARKUP, NOTEBOOK

if TYPE_CHECKING:
    from clonelens.core.fragments import Fragment, ParsedFile
    from clonelens.live.workspace import Workspace

_IGNORE = "clonelens: ignore"
_CLOSED = "/* %s */"
_IN_JSX = "{/* %s */}"
# The parts of a page in which a comment is shown as text or refused, and those that show every line end.
_VERBATIM = re.compile(
    r"""<(\#?)(textarea|title|xmp|noparse)(?=[\s>]) .*? </\1\2
      | \{%[-+~]?\s*(raw|verbatim|blocktrans)(?:late)?\b .*? \{%[-+~]?\s*end\3
      | @verbatim\b .*? @endverbatim | \{literal\} .*? \{/literal\} | \{\{\{\{\w .*? \{\{\{\{/
    """,
    re.I | re.S | re.X,
)
_PREFORMATTED = re.compile(r"<pre(?=[\s>]).*?</pre", re.I | re.S)

# A line and a column in characters, both from 0, and the text to put there.
Insertion = tuple[int, int, str]


def accepting(
    document: Document, fragment: Fragment, workspace: Workspace, sites: Sites
) -> list[types.TextEdit]:
    """Empty where no comment can stand, as in a notebook that is open as JSON."""
    if document.language == NOTEBOOK:
        return []
    site, lines = sites.site(fragment, workspace), split_lines(document.text)
    name, language = ("cell", fragment.language) if site.cell else (document.path, document.language)

    def read(insertions: list[Insertion]) -> ParsedFile:
        changed = list(lines)
        for line, column, text in reversed(insertions):
            changed[line] = changed[line][:column] + text + changed[line][column:]
        content = "\n".join(changed).encode(errors="replace")
        return next(workspace.engine.parse_files([(name, content)], language))[1]

    def edit(line: int, column: int, text: str) -> types.TextEdit:
        at = types.Position(line, sites.columns(lines[line][:column]))
        return types.TextEdit(types.Range(at, at), text.replace("\n", line_end_of(document.text)))

    before = read([])
    for insertions in _ways(fragment, site, lines):
        if not all(_may_stand(one, lines, fragment.language) for one in insertions):
            continue
        after = read(insertions)
        if _code(after) == _code(before) and (site.is_block or _accepts(before, after, fragment, site)):
            return [edit(*one) for one in insertions]
    return []


def _ways(fragment: Fragment, site: Site, lines: list[str]) -> Iterator[list[Insertion]]:
    """The plainest first: lines of their own, and then comments at the very ends of the code."""
    language, file = LANGUAGES[fragment.language], fragment.file
    own = f"{language.comment} %s {language.comment_end}".rstrip()
    in_jsx = [_IN_JSX] if language.group == LANGUAGES["javascript"].group else []
    top, bottom = site.start_line - 1, site.end_line - 1
    indentation = lines[top][: len(lines[top]) - len(lines[top].lstrip(" \t"))]
    start, end = f"{_IGNORE}-start", f"{_IGNORE}-end"
    styles = [indentation + style for style in (own, *in_jsx)]
    if not site.is_block:
        yield [(top, 0, styles[0].replace("%s", _IGNORE) + "\n")]
    for above, below in product(styles, repeat=2):
        opening, closing = above.replace("%s", start) + "\n", "\n" + below.replace("%s", end)
        yield [(top, 0, opening), (bottom, len(lines[bottom]), closing)]
    left, right = (
        len(file.between(file.line_start(offset), offset)) for offset in (fragment.start, fragment.end)
    )
    for style in [own if language.comment_end else _CLOSED, *in_jsx]:
        yield [(top, left, style.replace("%s", start)), (bottom, right, style.replace("%s", end))]


def _may_stand(insertion: Insertion, lines: list[str], language: str) -> bool:
    """Judges what tokens cannot tell."""
    line, column, comment = insertion
    before = "\n".join([*lines[:line], lines[line][:column]])
    if "\n" in comment and before.removesuffix("\n").endswith("\\"):  # It would cut a continued line.
        return False
    if LANGUAGES[language].group != MARKUP:
        return True
    text = "\n".join(lines)
    if not before and text.startswith("<?xml"):
        return False
    parts = [*_VERBATIM.finditer(text), *(_PREFORMATTED.finditer(text) if "\n" in comment else ())]
    return not any(part.start() < len(before) < part.end() for part in parts)


def _code(parsed: ParsedFile) -> bytes:
    """Its tokens, less the empty braces that a comment in JSX needs."""
    from clonelens.core.hashing import is_one_of

    values = parsed.file.tokens.values
    is_empty = is_one_of(values, "{")
    is_empty[:-1] &= is_one_of(values[1:], "}")
    is_empty[1:] |= is_empty[:-1].copy()
    return values[~is_empty].tobytes()


def _accepts(before: ParsedFile, after: ParsedFile, function: Fragment, site: Site) -> bool:
    """Whether the function is accepted now, and no other but those inside it."""
    accepted = [
        old
        for old, new in zip(before.functions, after.functions, strict=False)
        if old.accepted != new.accepted
    ]
    meant = next(
        (one for one in accepted if (one.key, one.start_line) == (function.key, site.start_line)), None
    )
    return meant is not None and all(one is meant or meant.contains(one) for one in accepted)
