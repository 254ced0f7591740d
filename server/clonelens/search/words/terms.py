"""Terms are the hashed stems of words, so that `parsing` finds `parse`."""

from itertools import pairwise

import Stemmer
from xxhash import xxh32_intdigest

from clonelens.core.descriptions import documentation_of
from clonelens.core.fragments import Fragment
from clonelens.core.words import words_of

# A weight for each term.
Terms = dict[int, float]

_FILLERS = frozenset(
    words_of(
        "a an and are as at be by for from given if in is it its of on or that the this to which will with"
    )
)
_ABBREVIATION = 0.15
_SHORTEST, _LONGEST = 3, 6


def terms_of(words: list[str]) -> list[int]:
    # A stemmer must stay on one thread, and one without a cache costs nothing to make.
    stems = Stemmer.Stemmer("english", 0).stemWords(words)
    return [xxh32_intdigest(stem.encode()) for stem in stems]


def terms_of_prose(text: str) -> Terms:
    words = words_of(text)
    return dict.fromkeys(terms_of([word for word in words if word not in _FILLERS] or words), 1.0)


def guesses_for(text: str) -> Terms:
    """How code may spell the same: `lookup` for "look up", and `config` for "configuration"."""
    words = words_of(text)
    starts = [
        word[:length]
        for word in words
        if word not in _FILLERS
        for length in range(_SHORTEST, min(len(word) - 1, _LONGEST + 1))
    ]
    joined = [first + second for first, second in pairwise(words)]
    return dict.fromkeys(terms_of(starts), _ABBREVIATION) | dict.fromkeys(terms_of(joined), 1.0)


def terms_of_code(function: Fragment) -> Terms:
    """Single letters and digits are variables and constants more often than words."""
    text = f"{documentation_of(function)} {function.file.between(function.start, function.end)}"
    words = [word for word in dict.fromkeys(words_of(text)) if len(word) > 1 and word not in _FILLERS]
    return dict.fromkeys(terms_of(words), 1.0)
