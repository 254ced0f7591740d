"""Finds its way among a region's compared tokens, through the sketch that `trivial` describes."""

from functools import cached_property

import numpy as np

from clonelens.core.tokens import Offsets
from clonelens.syntax.lexing import Lexed
from clonelens.syntax.marks import Range

_STEPS = bytes((byte in b"([{") - (byte in b")]}") & 255 for byte in range(256))


class Sketched:
    """Positions count compared tokens, and are those of `letters`."""

    def __init__(self, source: bytes, lexed: Lexed, letters: bytes) -> None:
        self.source, self.letters, self._lexed = source, letters, lexed

    def positions(self, spans: Offsets) -> Offsets:
        return self._lexed.compared.searchsorted(self._lexed.ranges(spans))

    def span(self, first: int, last: int) -> Range:
        """The bytes from one token to another, both included."""
        lexed = self._lexed
        return int(lexed.starts[lexed.compared[first]]), int(lexed.ends[lexed.compared[last]])

    def word(self, at: int) -> str:
        start, end = self.span(at, at)
        return self.source[start:end].decode(errors="replace")

    def is_any(self, at: int, letters: bytes) -> bool:
        return 0 <= at < len(self.letters) and self.letters[at] in letters

    def opener(self, at: int) -> int:
        """The innermost bracket that is open before a token, or -1."""
        return self._depths.rfind(self._depths[at] - 1 & 255, 0, at)

    def closer(self, opener: int) -> int:
        """Negative where the bracket is never closed."""
        return self._depths.find(self._depths[opener], opener + 1) - 1

    @cached_property
    def _depths(self) -> bytes:
        """Of the brackets before each token, and after the last. As bytes, they are quick to search."""
        return (
            bytes(1)
            + np.frombuffer(self.letters.translate(_STEPS), np.uint8).cumsum(dtype=np.uint8).tobytes()
        )
