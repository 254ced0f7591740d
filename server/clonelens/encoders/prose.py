"""What a transformer that ranks reads of a function.

A model of English learns nothing from punctuation, keywords or repeats, and its time grows with the text.
So it reads two short views, which together rank better than one long text.
"""

import os
from typing import NamedTuple

from clonelens.core.descriptions import summary_of
from clonelens.core.fragments import SNIPPET, Fragment
from clonelens.core.tokens import KIND_MASK, Role, TokenKind
from clonelens.core.words import words_of

_HEADING_WORDS = 10
_CONTENT_WORDS = 28
_MOST_TOKENS = 200


class Views(NamedTuple):
    """Each starts with the name. Then comes the signature, or the documentation and the words of the code."""

    heading: str
    content: str


def views_of(function: Fragment) -> Views:
    owners, _, name = function.name.rpartition(".")
    if function.is_unnamed:
        owners, name = "", function.name
    home = owners.rpartition(".")[2] or os.path.splitext(os.path.basename(function.path))[0]
    own, summary = words_of(name)[:_HEADING_WORDS], words_of(summary_of(function))
    signature = _distinct_words(function, function.body_first, own)[:_HEADING_WORDS]
    content = [*summary, *_distinct_words(function, function.body_last, own + summary)][:_CONTENT_WORDS]
    place = "" if function.path == SNIPPET else f" ({' '.join(words_of(home)[:_HEADING_WORDS])})"
    return Views(f"{' '.join(own)}{place}: {' '.join(signature)}", f"{' '.join(own)}: {' '.join(content)}")


def _distinct_words(function: Fragment, last: int, known: list[str]) -> list[str]:
    """Of the names and strings from its own name up to a token."""
    tokens, part = function.file.tokens, slice(function.first, min(last, function.first + _MOST_TOKENS))
    is_named = tokens.values[part] & KIND_MASK > TokenKind.KEYWORD
    spans = tokens.spans[part][is_named & (tokens.roles[part] & Role.DECORATOR == 0)].tolist()
    text = " ".join(function.file.between(start, end) for start, end in spans if start >= function.name_end)
    return [word for word in dict.fromkeys(words_of(text)) if len(word) > 1 and word not in known]
