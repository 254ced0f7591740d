"""A member as the words that a plan shows: its tokens without comments, cut into parts of statements."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

from msgspec import Struct

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import BLOCK_END, KIND_MASK, Role, TokenKind
from clonelens.diff.forms import CLASS_MASK, LOCAL, text_of

_TYPED = ("c", "csharp", "go", "java", "kotlin", "rust", "swift")
_STRING = TokenKind.STRING.value


class Word(Struct, gc=False):
    """A token, or adjacent strings. `gap` is the space before it, and `symbols` its range in the form.

    A word without symbols is mere layout, such as a trailing comma.
    """

    text: str
    gap: str
    kind: int
    role: int
    symbols: range = range(0)


class Wording:
    """`parts` are ranges of `words`. The first is the signature and the last the end, even if empty.

    A statement that holds others has several parts. `heads` leads from each part to its statement's first.
    """

    def __init__(self, fragment: Fragment) -> None:
        self.form = text_of(fragment)
        self.is_typed = fragment.group in _TYPED
        self.words: list[Word] = []
        numbers = self._read(fragment)
        for at, token in enumerate(self.form.tokens):
            word = self.words[numbers[token - fragment.first]]
            word.symbols = range(word.symbols.start if word.symbols else at, at + 1)
        numbers.append(len(self.words))
        tokens = fragment.file.tokens.statements_in(fragment.body_first, fragment.last) - fragment.first
        statements = [(numbers[first], numbers[last]) for first, last in tokens.tolist()]
        body = numbers[fragment.body_first - fragment.first], numbers[fragment.body_last - fragment.first]
        self.parts = self._parts(*body, statements)
        self.heads = self._heads(statements)
        self.part_of_symbol = [
            number for number, part in enumerate(self.parts) for at in part for _ in self.words[at].symbols
        ]
        head = self.words[: self.parts[0].stop]
        self.parameters = [one.text for one in head if one.role & Role.BINDS and one.kind != TokenKind.CALL]
        # The variables that exist only inside it, so that no caller can pass a value that uses one.
        self.inner = {one.text for one in self.words[len(head) :] if one.role & Role.BINDS} - set(
            self.parameters
        )
        self.lines = self.lines_in(range(len(self.words)))

    def text(self, words: range) -> str:
        """With the gap before the first."""
        return "".join(one.gap + one.text for one in self.words[words.start : words.stop])

    def lines_in(self, words: range) -> int:
        """Those that begin there."""
        return self.text(words).count("\n")

    def locals_in(self, words: range) -> set[str]:
        """Those that strings interpolate too."""
        form = self.form
        symbols = (at for number in words for at in self.words[number].symbols)
        return {form.spellings[at] for at in symbols if form.symbols[at] & CLASS_MASK == LOCAL}

    def _read(self, fragment: Fragment) -> list[int]:
        """Returns the number of each token's word."""
        file, own = fragment.file, slice(fragment.first, fragment.last)
        kinds, roles = (file.tokens.values[own] & KIND_MASK).tolist(), file.tokens.packed_roles[own]
        spans, words, numbers = file.tokens.spans[own].tolist(), self.words, []
        margin, reached = _indentation(file.between(fragment.top, spans[0][0])), -1
        for (start, end), kind, role in zip(spans, kinds, roles, strict=True):
            gap, text = "", BLOCK_END
            if start < end:
                between = file.between(reached, start) if reached >= 0 else f"\n{margin}"
                _, is_below, last_line = between.rpartition("\n")
                gap = f"\n{_indentation(last_line).removeprefix(margin)}" if is_below else " " * bool(between)
                text, reached = file.between(start, end), max(reached, end)
            if kind == _STRING and words and words[-1].kind == _STRING:
                words[-1].text += gap + text
            else:
                words.append(Word(text, gap, kind, role))
            numbers.append(len(words) - 1)
        return numbers

    def _parts(self, start: int, stop: int, statements: list[tuple[int, int]]) -> list[range]:
        """Mere layout goes with the part before it."""
        bounds = [*sorted({one for both in statements for one in both if start < one < stop}), stop]
        kept = [low for low, high in pairwise(bounds) if any(one.symbols for one in self.words[low:high])]
        return [range(*both) for both in pairwise([0, start, *kept, stop, len(self.words)])]

    def _heads(self, statements: list[tuple[int, int]]) -> list[int]:
        starts = [part.start for part in self.parts[:-1]]
        heads = list(range(len(self.parts)))
        for first, last in statements:  # Inner ones come later.
            low, high = max(bisect_right(starts, first) - 1, 1), bisect_left(starts, last)
            heads[low:high] = [low] * (high - low)
        return heads


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4)
