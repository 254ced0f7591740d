"""Shows the changes that a twin lacks as lines of a diff."""

import textwrap
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
from msgspec.structs import astuple

from clonelens.core.fragments import Fragment
from clonelens.diff.forms import logic_of
from clonelens.diff.side_by_side import listing
from clonelens.history.drift import Drift, LeftBehind
from clonelens.history.missing import Missing

_MOST_LINES = 40


def missing_diff(drift: Drift, behind: LeftBehind, twin_path: str) -> str:
    """The change as it was made or, where a baseline holds no earlier code, against the twin."""
    return diff_of(missing_lines(drift.before.fragment, drift.fragment, behind.twin, behind.edits), twin_path)


def missing_lines(
    earlier: Fragment | None, later: Fragment, lacking: Fragment, edits: Sequence[Missing]
) -> list[tuple[int, list[str]]]:
    """Each part of a change, with the number of the twin's line where it is missing."""
    after, twin = _Lines(later), _Lines(lacking)
    before = _Lines(earlier) if earlier else None
    parts = []
    for edit in _joined(edits, after):
        old = (before, edit.before) if before else (twin, edit.twin)
        parts.append((twin.number_at(edit.twin.start), _hunk(*old, after, edit.after)))
    return parts


def diff_of(parts: Sequence[tuple[int, Sequence[str]]], twin_path: str) -> str:
    lines = [line for number, some in parts for line in (f"@@ missing at {twin_path}:{number} @@", *some)]
    if len(lines) > _MOST_LINES + 1:
        lines[_MOST_LINES:] = [f"... and {len(lines) - _MOST_LINES} more lines"]
    return "\n".join(lines)


class _Lines:
    """A fragment's lines, counted from 0, and the symbols of its logic on each."""

    def __init__(self, fragment: Fragment) -> None:
        form, (self._first, text) = logic_of(fragment), listing(fragment)
        line_ends = (np.frombuffer(text.encode(), np.uint8) == ord("\n")).nonzero()[0]
        spans = fragment.file.tokens.spans[form.tokens] - fragment.top
        # The end of a block stands on the line before it.
        spans[spans[:, 0] == spans[:, 1]] = 0
        lines: list[list[int]] = line_ends.searchsorted(spans).T.tolist()
        self._starts, self._ends = lines
        for at in range(form.head + 1, len(spans)):
            if not spans[at, 1]:
                self._starts[at] = self._ends[at] = self._ends[at - 1]
        self._head, self._symbols, self._texts = form.head, form.blinded(), text.split("\n")

    def number_at(self, symbol: int) -> int:
        return self._first + self._starts[min(symbol, len(self._starts) - 1)]

    def around(self, symbols: range) -> range:
        """The symbols on the lines of these and of one to either side, so that a point has a line too."""
        first, last = max(symbols.start - 1, self._head), min(symbols.stop, len(self._starts) - 1)
        return range(
            bisect_left(self._starts, self._starts[first], self._head),
            bisect_right(self._starts, self._starts[last], self._head),
        )

    def shown(self, symbols: range) -> tuple[list[str], list[tuple[int, ...]]]:
        """Whole lines, and what each is but for its locals."""
        symbols = range(max(symbols.start, self._head), min(symbols.stop, len(self._starts)))
        if not symbols:
            return [], []
        numbers = range(self._starts[symbols.start], self._ends[symbols.stop - 1] + 1)
        texts = textwrap.dedent("\n".join(self._texts[numbers.start : numbers.stop]).expandtabs(4)).split(
            "\n"
        )
        lines = [
            (text.rstrip(), self._on(number)) for number, text in zip(numbers, texts, strict=True) if text
        ]
        return [text for text, _ in lines], [symbols for _, symbols in lines]

    def _on(self, line: int) -> tuple[int, ...]:
        first, last = (side(self._starts, line, self._head) for side in (bisect_left, bisect_right))
        return tuple(self._symbols[first:last])


def _joined(edits: Sequence[Missing], after: _Lines) -> list[Missing]:
    """Edits whose lines touch become one."""
    joined = list(edits[:1])
    for edit in edits[1:]:
        if after.around(edit.after).start <= after.around(joined[-1].after).stop:
            sides = zip(astuple(joined[-1]), astuple(edit), strict=True)
            joined[-1] = Missing(
                *(range(first.start, max(first.stop, second.stop)) for first, second in sides)
            )
        else:
            joined.append(edit)
    return joined


def _hunk(old: _Lines, removed: range, new: _Lines, added: range) -> list[str]:
    """Whole lines. Those that differ in local names at most are context."""
    # The sides may wrap differently, so each shows as many symbols as the other's lines hold.
    sides = ((old.around(removed), removed), (new.around(added), added))
    left = max(edited.start - whole.start for whole, edited in sides)
    right = max(whole.stop - edited.stop for whole, edited in sides)
    minus, ours = old.shown(range(removed.start - left, removed.stop + right))
    plus, theirs = new.shown(range(added.start - left, added.stop + right))
    matcher = SequenceMatcher(None, minus, plus) if ours == theirs else SequenceMatcher(None, ours, theirs)
    lines = []
    for tag, start, stop, new_start, new_stop in matcher.get_opcodes():
        lines += [f"- {line}" for line in minus[start:stop] if tag != "equal"]
        lines += [f"{' ' if tag == 'equal' else '+'} {line}" for line in plus[new_start:new_stop]]
    return lines
