"""The table of languages. Each row has a query file of its name in `queries/`."""

import os

from msgspec import Struct


class Language(Struct, frozen=True):
    """What extraction must know beyond the grammar and the query.

    `grammar` is `module:function` of the tree-sitter wheel. Languages of one `family` are compared by
    default, and share their keywords. `optional` lists the symbols that formatters add or drop freely.
    `wrapper` makes a bare method parse, with `%s` in its place on the first line.
    """

    name: str
    family: str
    extensions: tuple[str, ...]
    grammar: str
    keywords: str
    comment: str = "//"
    optional: str = ""
    interchangeable_quotes: bool = False
    wrapper: str = "%s"


_PYTHON = """and as assert async await break class continue def del elif else except finally for from global
if import in is lambda nonlocal not or pass raise return try while with yield None True False self cls"""

LANGUAGES = {
    language.name: language
    for language in (
        Language(
            "python",
            "python",
            (".py", ".pyw"),
            "tree_sitter_python:language",
            _PYTHON,
            comment="#",
            interchangeable_quotes=True,
        ),
    )
}

_BY_EXTENSION = {
    extension: language.name for language in LANGUAGES.values() for extension in language.extensions
}


def language_of(path: str) -> str | None:
    """The language that a file's name promises."""
    return _BY_EXTENSION.get(os.path.splitext(path)[1].lower())
