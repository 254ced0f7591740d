"""The variables inside a string, which is one token whatever it interpolates."""

import re
from collections.abc import Iterator
from functools import cache

from clonelens.syntax.languages import Language

_VARIABLE = re.compile(r"""(?<![\w.$'"@])(?<![!>])\$?[^\W\d]\w*+""")


def interpolated_names(spelling: str, language: Language) -> Iterator[re.Match[str]]:
    """The names in a string's placeholders, but for members."""
    opening, placeholder = _patterns(language.interpolation, language.placeholder)
    if language.interpolation and opening.match(spelling):
        for code in placeholder.finditer(spelling):
            is_bare = spelling[code.start()].isalpha()  # As in Kotlin's "$name".
            yield from (_BARE if is_bare else _VARIABLE).finditer(spelling, code.start(), code.end())


_BARE = re.compile(r"\w+")


@cache
def _patterns(interpolation: str, placeholder: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(interpolation), re.compile(placeholder)
