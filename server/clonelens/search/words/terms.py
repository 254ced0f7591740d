"""What a search looks for."""

from functools import cache
from itertools import pairwise

from msgspec import Struct

from clonelens.core.descriptions import summary_of
from clonelens.core.fragments import Fragment
from clonelens.core.words import words_of
from clonelens.search.words.cutting import terms_of
from clonelens.search.words.vocabulary import FILLERS, PLACEHOLDERS, SYNONYMS, VAGUE

# A weight for each term.
Terms = dict[int, float]

_NAME_BONUS = 0.25
_ABBREVIATION, _SYNONYM, _COMPOUND = 0.25, 0.35, 0.6
_VAGUE = 0.5
_SHORTEST, _LONGEST = 3, 6
_ENDINGS = ("er", "ify")
# A sentence starts with what matters. This many words on, a word counts for three quarters.
_FADING = 4
_PHRASE_BYTES = 2000
_MOST_PHRASES = 4


class Wanted(Struct, frozen=True):
    """`guesses` are how code may say the same as the `terms`."""

    terms: Terms
    guesses: Terms = {}
    name_bonus: float = 0.0


def wanted_by_prose(text: str) -> Wanted:
    """Guesses `config` for "configuration", `count` for "number", and `lookup` for "look up"."""
    words = words_of(text)
    telling = [word for word in words if word not in FILLERS] or words
    terms: Terms = {}
    vague = set(terms_of(VAGUE))
    for position, term in enumerate(terms_of(telling)):
        terms.setdefault(term, (1 + _FADING / (_FADING + position)) / 2 * (_VAGUE if term in vague else 1))
    starts = [word[:size] for word in telling for size in range(_SHORTEST, min(len(word) - 1, _LONGEST + 1))]
    longer = [word + ending for word in telling for ending in _ENDINGS]
    guesses = dict.fromkeys(
        terms_of([one for one in starts if one not in FILLERS]), _ABBREVIATION
    ) | _synonyms_of(words)
    guesses |= dict.fromkeys(terms_of([*longer, *map("".join, pairwise(words))]), _COMPOUND)
    return Wanted(terms, guesses, _NAME_BONUS)


def wanted_by_code(function: Fragment) -> Wanted:
    """Single letters and digits are variables and constants more often than words."""
    text = f"{summary_of(function)} {function.file.between(function.start, function.end)}"
    words = [word for word in dict.fromkeys(words_of(text)) if len(word) > 1 and word not in FILLERS]
    return Wanted(dict.fromkeys(terms_of(words), 1.0), _synonyms_of(words_of(function.name)))


def phrases_in(function: Fragment, text: str) -> float:
    """What an index of single words misses: words that follow each other, and those inside a run-on name."""
    words, name = words_of(text), function.name.rpartition(".")[2]
    code = function.file.between(function.start, min(function.end, function.start + _PHRASE_BYTES))
    wanted = set(pairwise(terms_of(words)))
    pairs = sum(len(wanted.intersection(pairwise(terms_of(words_of(one))))) for one in (name, code))
    parts = {word[:_LONGEST] for word in words if len(word) > _SHORTEST and word not in FILLERS}
    inner = sum(any(part in word[1:] for word in words_of(name)) for part in parts)
    return min(pairs, _MOST_PHRASES) + 2 * inner


def says_its_purpose(function: Fragment) -> bool:
    """By its name or its documentation. Loose statements do not, nor does `main` or `f2`."""
    words = words_of(function.name if function.is_unnamed else function.name.rpartition(".")[2])
    is_telling = any(len(word) > 2 and word.isalpha() and word not in PLACEHOLDERS for word in words)
    return is_telling or bool(summary_of(function))


def _synonyms_of(words: list[str]) -> Terms:
    return {other: _SYNONYM for term in terms_of(words) for other in _synonyms().get(term, ())}


@cache
def _synonyms() -> dict[int, list[int]]:
    table: dict[int, list[int]] = {}
    for line in SYNONYMS:
        said, _, coded = line.partition(":")
        for term in terms_of(said.split()):
            table.setdefault(term, []).extend(terms_of((coded or said).split()))
    return table
