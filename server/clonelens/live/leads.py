"""Guesses, without a grammar, which unread files hold the twins of some open ones."""

import string
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise

from clonelens.syntax.screening import MAX_FILE_BYTES
from clonelens.workspace.contents import SkippedFileError, read_source

_ONLY_WORDS = bytes(
    byte if byte > 127 or chr(byte) in string.ascii_letters + string.digits + "_" else ord(" ")
    for byte in range(256)
)
_WORDS_PER_PIECE = 60
# A sign that more files have says nothing about any of them.
_MOST_HOLDERS = 12
_LEADS_PER_PIECE, _MOST_LEADS = 2, 32

# A word, or two that follow each other. Some of either kind survive a renaming.
_Sign = bytes | tuple[bytes, bytes]


class Leads:
    """Each piece of an open text leads to the files that have most of its rare signs."""

    def __init__(self, texts: Iterable[bytes], paths: Iterable[str]) -> None:
        self.unseen = list(paths)
        self._pieces = [
            set(_signs(words[start : start + _WORDS_PER_PIECE]))
            for words in map(_words, texts)
            for start in range(0, len(words), _WORDS_PER_PIECE // 2)
        ]
        self._rare = set[_Sign]().union(*self._pieces)
        self._holders: defaultdict[_Sign, list[str]] = defaultdict(list)

    def look_at_some(self, count: int) -> None:
        paths, self.unseen = self.unseen[:count], self.unseen[count:]
        for path in paths:
            with suppress(SkippedFileError):
                for sign in self._rare.intersection(_signs(_words(read_source(path, MAX_FILE_BYTES) or b""))):
                    self._holders[sign].append(path)
                    if len(self._holders[sign]) > _MOST_HOLDERS:
                        self._rare.remove(sign)

    def best(self) -> list[str]:
        """The most promising first."""
        strengths: dict[str, float] = {}
        for piece in self._pieces:
            votes: defaultdict[str, float] = defaultdict(float)
            for holders in (self._holders.get(sign, ()) for sign in piece & self._rare):
                for path in holders:
                    votes[path] += 1 / len(holders)
            for path in _strongest(votes, _LEADS_PER_PIECE):
                strengths[path] = max(votes[path], strengths.get(path, 0))
        return _strongest(strengths, _MOST_LEADS)


def _strongest(strengths: dict[str, float], count: int) -> list[str]:
    return sorted(strengths, key=lambda path: (-strengths[path], path))[:count]


def _words(text: bytes) -> list[bytes]:
    return text.translate(_ONLY_WORDS).split()


def _signs(words: Sequence[bytes]) -> Iterator[_Sign]:
    return chain(words, pairwise(words))
