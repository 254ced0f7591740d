"""Counts a file's syntax errors, to tell whether an edit has added one. It runs in a worker."""

import ast
import re
import warnings

from clonelens.syntax.languages import LANGUAGES, Language
from clonelens.syntax.lexers import lexed_tokens
from clonelens.syntax.markup.template import read_template
from clonelens.syntax.mixed_files import with_syntax_of
from clonelens.syntax.more_languages import MARKUP
from clonelens.syntax.structure import count_errors

_BRACKETS = ((b"(", b")"), (b"[", b"]"), (b"{", b"}"))
_TAG = re.compile(rb"<(/?)(?!(?:area|br|col|hr|img|input|link|meta|source|wbr)\b)[A-Za-z][^<>]*?(/?)>")


def count_faults(text: bytes, language_name: str) -> int:
    """Where there is no grammar, brackets and tags that are left open count."""
    language = with_syntax_of(text, LANGUAGES[language_name])
    if language.group != MARKUP:
        return _in_code(text, language)
    scripts = read_template(text, language)[1]
    depth = sum(-1 if closes else not is_empty for closes, is_empty in _TAG.findall(text))
    return (
        abs(depth)
        + _unmatched(text)
        + sum(
            _in_code(one.wrapper.encode().replace(b"%s", one.source), LANGUAGES[one.language])
            for one in scripts
        )
    )


def _in_code(text: bytes, language: Language) -> int:
    if language.name == "python" and _is_python(text):
        return 0
    if language.grammar:  # Python's grammar forgives wrong indentation, which Python itself does not.
        return count_errors(text, language) + (language.name == "python")
    words = (text[start:end] for start, end in lexed_tokens(text, language).spans.tolist())
    return _unmatched(b"".join(word for word in words if len(word) <= 2))


def _unmatched(code: bytes) -> int:
    return sum(abs(code.count(opening) - code.count(closing)) for opening, closing in _BRACKETS)


def _is_python(text: bytes) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(text.decode(errors="replace"))
        except (SyntaxError, ValueError, RecursionError):
            return False
    return True
