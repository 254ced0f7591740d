"""What a transformer that ranks reads of a fragment."""

import re

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import KIND_MASK, Role, TokenKind

_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def prose_of(fragment: Fragment) -> str:
    """Each distinct word of its own name, and of the names and strings in its body, in order.

    A model of English learns nothing from punctuation that alignment has not seen. Without it and without
    repeats, 128 tokens reach far into a long function.
    """
    file, body = fragment.file, slice(fragment.body_first, fragment.body_last)
    is_named = file.tokens.values[body] & KIND_MASK > TokenKind.KEYWORD
    spans = file.tokens.spans[body][is_named & (file.tokens.roles[body] & Role.NOT_COMPARED == 0)].tolist()
    names = [file.between(*span) for span in ((fragment.name_start, fragment.name_end), *spans)]
    return " ".join(dict.fromkeys(map(str.lower, _WORD.findall(" ".join(dict.fromkeys(names))))))
