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

    `token` counts from the fragment's first. A word without symbols is mere layout, such as a trailing comma.
    """

    text: str
    gap: str
    kind: int
    role: int
    token: int
    symbols: range = range(0)


class Wording:
    """`parts` are ranges of `words`. The first is the signature and the last the end, even if empty.

    A statement that holds others has several parts. `heads` leads from each part to its statement's first,
    and `lasts` from that to the last part in the statement.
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
        statements = self._closed([(numbers[first], numbers[last]) for first, last in tokens.tolist()])
        body = numbers[fragment.body_first - fragment.first], numbers[fragment.body_last - fragment.first]
        self.parts = self._parts(*body, statements)
        self.heads, self.lasts = self._nesting(statements)
        self.part_of_symbol = [
            number for number, part in enumerate(self.parts) for at in part for _ in self.words[at].symbols
        ]
        ends = {head: part for part, head in enumerate(self.heads) if part != head}
        # By their first words, the parts that open such a statement, and those that end one.
        self.depths = {
            self.parts[at].start: step
            for both in ends.items()
            for at, step in zip(both, (1, -1), strict=True)
        }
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

    def tokens_of(self, words: range, member: Fragment) -> tuple[int, int]:
        """In the file of any member that has this text."""
        stop = member.first + self.words[words.stop].token if words.stop < len(self.words) else member.last
        return member.first + self.words[words.start].token, stop

    def locals_in(self, words: range) -> set[str]:
        """Those that strings interpolate too."""
        form = self.form
        symbols = (at for number in words for at in self.words[number].symbols)
        return {form.spellings[at] for at in symbols if form.symbols[at] & CLASS_MASK == LOCAL}

    def _read(self, fragment: Fragment) -> list[int]:
        """Returns the number of each token's word."""
        file, own = fragment.file, slice(fragment.first, fragment.last)
        kinds, roles = (file.tokens.values[own] & KIND_MASK).tolist(), file.tokens.packed_roles[own]
        spans, words, numbers = file.tokens.spans[own].tolist(), self.words, list[int]()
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
                words.append(Word(text, gap, kind, role, len(numbers)))
            numbers.append(len(words) - 1)
        return numbers

    def _closed(self, statements: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Where indentation ends several statements at once, each gets the one end that is its own."""
        words, ends, closed = self.words, dict[int, int](), []
        for first, last in reversed(statements):
            while last > first + 1 and words[last - 1].text == BLOCK_END:
                last -= 1
            inner = ends.get(last)
            is_open = inner is not None and inner < len(words) and words[inner].text == BLOCK_END
            ends[last] = (inner or last) + is_open
            closed.append((first, ends[last]))
        return closed[::-1]

    def _parts(self, start: int, stop: int, statements: list[tuple[int, int]]) -> list[range]:
        """Mere layout goes with the part before it."""
        bounds = [*sorted({one for both in statements for one in both if start < one < stop}), stop]
        kept = [low for low, high in pairwise(bounds) if any(one.symbols for one in self.words[low:high])]
        return [range(*both) for both in pairwise([0, start, *kept, stop, len(self.words)])]

    def _nesting(self, statements: list[tuple[int, int]]) -> tuple[list[int], dict[int, int]]:
        starts = [part.start for part in self.parts[:-1]]
        heads, lasts = list(range(len(self.parts))), dict[int, int]()
        for first, last in statements:  # Inner ones come later.
            low, high = max(bisect_right(starts, first) - 1, 1), bisect_left(starts, last)
            heads[low:high] = [low] * (high - low)
            lasts.setdefault(low, max(high - 1, low))
        return heads, lasts


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4)
