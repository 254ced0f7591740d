"""What a transformer that ranks reads of a function.

A model of English learns nothing from punctuation, keywords or repeats, and its time grows with the text.
So it reads three short views, which together rank better than one long text.
"""

import os
from typing import NamedTuple

from clonelens.core.descriptions import summary_of
from clonelens.core.fragments import Fragment
from clonelens.core.tokens import KIND_MASK, Role, TokenKind
from clonelens.core.words import words_of

_HEADING_WORDS = 12
_SUMMARY_WORDS = 24
_CONTENT_WORDS = 28
_MOST_TOKENS = 200


class Views(NamedTuple):
    """Each starts with the name. Then come the signature, the documentation, and the words of the code."""

    heading: str
    purpose: str
    content: str


def views_of(function: Fragment) -> Views:
    owners, _, name = function.name.rpartition(".")
    home = owners.rpartition(".")[2] or os.path.splitext(os.path.basename(function.path))[0]
    own = words_of(name)[:_HEADING_WORDS]
    title = f"{' '.join(own)} ({' '.join(words_of(home)[:_HEADING_WORDS])}):"
    return Views(
        " ".join([title, *_distinct_words(function, function.body_first, own)[:_HEADING_WORDS]]),
        " ".join([*own, *words_of(summary_of(function))[:_SUMMARY_WORDS]]),
        " ".join([title, *_distinct_words(function, function.body_last, own)[:_CONTENT_WORDS]]),
    )


def _distinct_words(function: Fragment, last: int, known: list[str]) -> list[str]:
    """Of the names and strings from its own name up to a token."""
    tokens, part = function.file.tokens, slice(function.first, min(last, function.first + _MOST_TOKENS))
    is_named = (tokens.values[part] & KIND_MASK > TokenKind.KEYWORD) & (
        tokens.roles[part] & Role.DECORATOR == 0
    )
    spans = tokens.spans[part][is_named].tolist()
    text = " ".join(function.file.between(start, end) for start, end in spans if start >= function.name_end)
    return [word for word in dict.fromkeys(words_of(text)) if len(word) > 1 and word not in known]
