"""What two copies are about, as `post` in updatePost and `comment` in updateComment."""

import os
import re
from collections.abc import Iterator

from clonelens.core.fragments import Fragment
from clonelens.core.words import words_of

_PLURAL = re.compile(r"(?<=[^aeiou])ies$|(?<=ss|sh|ch)es$|(?<=x)es$|(?<!s)s$")


def nouns_between(ours: Fragment, theirs: Fragment) -> dict[str, str]:
    """From words in one copy's name or file name to those in their place, where its code bears that out."""
    pairs = [pair for titles in zip(_titles(ours), _titles(theirs), strict=True) for pair in _facing(*titles)]
    used = [set(map(_singular, words_of(one.source))) for one in (ours, theirs)] if pairs else []
    return {
        form(old): form(new)
        for old, new in reversed(pairs)
        if old in used[0] and new in used[1] and new not in used[0]
        for form in (_plural, str)
    }


def _titles(fragment: Fragment) -> list[list[str]]:
    owner, _, name = fragment.name.rpartition(".")
    file = os.path.basename(fragment.path).partition(".")[0]
    return [list(map(_singular, words_of(one))) for one in (name, owner, file)]


def _facing(ours: list[str], theirs: list[str]) -> Iterator[tuple[str, str]]:
    for old, new in zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ():
        if old not in theirs and new not in ours and old.isalpha() and new.isalpha():
            yield old, new


def _singular(word: str) -> str:
    return _PLURAL.sub(lambda ending: "y" * (ending[0] == "ies"), word)


def _plural(word: str) -> str:
    if re.search(r"[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return word + ("es" if word.endswith(("s", "sh", "ch", "x")) else "s")
