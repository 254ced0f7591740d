"""Shows the changes that a twin lacks as lines of a diff."""

import re
import textwrap
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import astuple

from clonelens.core.datatypes import Function
from clonelens.diff.substance import LOCAL, Substance, substance
from clonelens.history.drift import Change, lines_of

_MOST_LINES = 40


class Code(Struct, frozen=True):
    function: Function
    source: str
    essence: Substance

    def lines(self, symbols: range) -> range:
        return lines_of(self.function, self.source, self.essence, symbols)


def code_of(function: Function, source: str) -> Code:
    return Code(function, source, substance(function, source))


def missing_diff(
    changes: Sequence[Change], before: Code | None, after: Code, twin: Code, twin_path: str
) -> str:
    """The change as it was made or, without the code `before` it, against the twin."""
    lines = []
    for change in _joined(changes, after):
        old = (before, change.before) if before else (twin, change.twin)
        lines.append(f"@@ missing at {twin_path}:{twin.lines(change.twin).start} @@")
        lines += _hunk(*old, after, change.after)
    if len(lines) > _MOST_LINES + 1:
        lines[_MOST_LINES:] = [f"... and {len(lines) - _MOST_LINES} more lines"]
    return "\n".join(lines)


def _joined(changes: Sequence[Change], after: Code) -> list[Change]:
    """Changes at most a line apart become one."""
    joined = list(changes[:1])
    for change in changes[1:]:
        last = joined[-1]
        if _line_numbers(after, change.after).start <= _line_numbers(after, last.after).stop + 1:
            sides = zip(astuple(last), astuple(change), strict=True)
            joined[-1] = Change(
                *(range(first.start, max(first.stop, second.stop)) for first, second in sides)
            )
        else:
            joined.append(change)
    return joined


def _hunk(old: Code, removed: range, new: Code, added: range) -> list[str]:
    """Whole lines. Those that differ in local names at most are context."""
    # The sides may wrap differently, so each shows as many symbols as the other's lines hold.
    left, right = map(max, _margins(old, removed), _margins(new, added))
    minus = _lines_of(old, range(removed.start - left, removed.stop + right))
    plus = _lines_of(new, range(added.start - left, added.stop + right))
    ours, theirs = _blinded(old, minus), _blinded(new, plus)
    if ours == theirs:
        ours, theirs = minus, plus
    lines = []
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, ours, theirs).get_opcodes():
        lines += [f"- {line}" for line in minus[start:stop] if tag != "equal"]
        lines += [f"{' ' if tag == 'equal' else '+'} {line}" for line in plus[new_start:new_stop]]
    return lines


def _line_numbers(code: Code, symbols: range) -> range:
    """With a symbol to either side, so that an insertion has a line to show too."""
    return code.lines(range(max(symbols.start - 1, 0), min(symbols.stop + 1, len(code.essence.symbols))))


def _margins(code: Code, symbols: range) -> tuple[int, int]:
    """How many symbols stand before and after these on the lines that show them."""
    numbers = _line_numbers(code, symbols)

    def is_shown(index: int) -> bool:
        return code.lines(range(index, index + 1)).start in numbers

    before, after = range(symbols.start - 1, -1, -1), range(symbols.stop, len(code.essence.symbols))
    return len(list(takewhile(is_shown, before))), len(list(takewhile(is_shown, after)))


def _lines_of(code: Code, symbols: range) -> list[str]:
    numbers = code.lines(range(max(symbols.start, 0), min(symbols.stop, len(code.essence.symbols))))
    first = code.function.start_line
    lines = code.source.split("\n")[numbers.start - first : numbers.stop - first]
    return [line.rstrip() for line in textwrap.dedent("\n".join(lines).expandtabs(4)).split("\n") if line]


def _blinded(code: Code, lines: Sequence[str]) -> list[str]:
    names = {symbol[1:] for symbol in code.essence.symbols if symbol[0] == LOCAL}
    words = (re.findall(r"[\w$]+|\S", line) for line in lines)
    return [" ".join(LOCAL if word in names else word for word in line) for line in words]
