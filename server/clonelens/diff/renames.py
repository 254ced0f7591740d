"""Which names of one function stand, all the way through, for other names in its copy."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from rapidfuzz.distance import Levenshtein

from clonelens.core.datatypes import TokenKind
from clonelens.diff.placed_tokens import MEMBER_PREFIX, NAME_KINDS, PlacedTokens

_BINDS_WHAT_FOLLOWS = frozenset({"def", "function", "fn", "fun", "func", "as", "for", "let", "var", "val"})
_BINDS_WHAT_PRECEDES = frozenset({"=", ":=", "in"})
_INTERPOLATION = re.compile(r"\{[^{}]*\}|\$\w+|\\\([^()]*\)")
_VARIABLE = re.compile(r"(?<![\w.])\$?\w+")


def renames_between(a: PlacedTokens, b: PlacedTokens) -> dict[str, str]:
    """Old names to new ones, one to one, in the order of their first use.

    Calling another function, or naming another constant once, changes what the code does and is no rename.
    """
    votes = Counter(_facing_names(a, b))
    if not any(old != new for old, new in votes):
        return {}
    uses_a, uses_b = _renameable(a), _renameable(b)
    # A parameter that keeps its name was not renamed, however it is used.
    taken_a = {old for old, new in zip(a.texts[: a.head], b.texts[: b.head], strict=False) if old == new}
    taken_b = set(taken_a)
    chosen = {}
    for (old, new), count in sorted(votes.items(), key=lambda vote: (-vote[1], vote[0][0] != vote[0][1])):
        is_consistent = old in uses_a and new in uses_b and count * 2 > min(uses_a[old], uses_b[new])
        is_rename = is_consistent and old.startswith(MEMBER_PREFIX) == new.startswith(MEMBER_PREFIX)
        if old not in taken_a and new not in taken_b and (old == new or is_rename):
            chosen[old] = new
            taken_a.add(old)
            taken_b.add(new)
    return {old: chosen[old] for old in dict.fromkeys(a.texts) if chosen.get(old, old) != old}


def renamed_texts(tokens: PlacedTokens, renames: Mapping[str, str], other: PlacedTokens) -> list[str]:
    """The tokens as the copy would spell them, in the placeholders of strings too."""
    if not renames:
        return tokens.texts
    # A name that was not renamed must not pass for the one that another name became.
    spelled = {new: f"{new}\0" for new in renames.values()} | dict(renames)
    others = set(other.texts)
    for text, kind in zip(tokens.texts, tokens.kinds, strict=True):
        if kind == TokenKind.STRING and text not in others:
            spelled[text] = _INTERPOLATION.sub(lambda found: _rename_in(found[0], renames), text)
    return [spelled.get(text, text) for text in tokens.texts]


def _rename_in(placeholder: str, renames: Mapping[str, str]) -> str:
    def renamed(found: re.Match[str]) -> str:
        name = found[0]
        return renames.get(name) or ("$" + renames.get(name[1:], name[1:]) if name[0] == "$" else name)

    return _VARIABLE.sub(renamed, placeholder)


def _facing_names(a: PlacedTokens, b: PlacedTokens) -> Iterator[tuple[str, str]]:
    """The names that take the same place in both bodies."""
    first, second = _blinded(a, set()), _blinded(b, set())
    if first != second:  # The names that both use about as often then hold the alignment in place.
        uses_a, uses_b = Counter(a.texts[a.head :]), Counter(b.texts[b.head :])
        shared = {text for text, count in uses_a.items() if count < 2 * uses_b[text] < 4 * count}
        first, second = _blinded(a, shared), _blinded(b, shared)
    for block in Levenshtein.editops(first, second).as_matching_blocks():
        for step in range(block.size if block.size > 1 else 0):
            if a.kinds[i := a.head + block.a + step] in NAME_KINDS:
                yield a.texts[i], b.texts[b.head + block.b + step]


def _blinded(tokens: PlacedTokens, kept: set[str]) -> list[str]:
    return [
        text if kind <= TokenKind.KEYWORD or text in kept else "\0name" if kind in NAME_KINDS else "\0literal"
        for text, kind in zip(tokens.texts[tokens.head :], tokens.kinds[tokens.head :], strict=True)
    ]


def _renameable(tokens: PlacedTokens) -> dict[str, int]:
    """How often the body uses each name that it binds, takes as a parameter, or reads more than once."""
    texts = [*tokens.texts, ""]
    uses = Counter(tokens.texts[tokens.head :])
    names = set(texts[: tokens.head])
    for index in range(tokens.head, len(tokens.texts)):
        text, kind = texts[index], tokens.kinds[index]
        if kind in NAME_KINDS and text not in names:
            is_bound = texts[index - 1] in _BINDS_WHAT_FOLLOWS or texts[index + 1] in _BINDS_WHAT_PRECEDES
            is_read_again = uses[text] > 1 and kind != TokenKind.CALL
            if is_read_again or (is_bound and not text.startswith(MEMBER_PREFIX)):
                names.add(text)
    return {name: uses[name] for name in names}
