"""An edit script as lines for people: two copies beside each other, or only what differs."""

import re
import textwrap
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import accumulate, groupby, pairwise, zip_longest

import numpy as np
from msgspec import Struct
from rapidfuzz.distance import Levenshtein

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import BLOCK_END, Role
from clonelens.diff.alignment import Match
from clonelens.diff.forms import CLASS_BITS, Form
from clonelens.diff.script import Script, written_script

_MOST_RENAMES = 8


class Kind(IntEnum):
    """How something differs. ASIDE changes nothing that the code does: types, comments or layout."""

    SAME = 0
    ASIDE = 1
    RENAMED = 2
    CHANGED = 3


class Mark(Struct, frozen=True, array_like=True, gc=False):
    """Characters of one line, counted from 0, that are RENAMED or CHANGED."""

    start: int
    end: int
    kind: Kind


class Side(Struct, frozen=True):
    """A fragment's lines from `first_line` on, and the marks of each in order.

    `code_lines` hold tokens of the body, of a decorator or of a default value.
    """

    first_line: int
    lines: tuple[str, ...]
    marks: tuple[tuple[Mark, ...], ...]
    code_lines: frozenset[int]


class Row(Struct, frozen=True, array_like=True, gc=False):
    """Lines to show beside each other, by index. Each line of both sides is in one row."""

    a: int | None
    b: int | None
    kind: Kind


class Hunk(Struct, frozen=True):
    """Neighbouring lines that really differ, by index, and the tokens without a counterpart."""

    a: range
    b: range
    removed: tuple[str, ...]
    added: tuple[str, ...]


class Differences(Struct, frozen=True):
    """From `a` to `b`. `changes` are to what the code does, and `declared` ones to types and parameters."""

    renames: tuple[tuple[str, str], ...]
    changes: tuple[Hunk, ...]
    a: Side
    b: Side
    rows: tuple[Row, ...]
    declared: tuple[Hunk, ...] = ()


def differences(a: Fragment, b: Fragment) -> Differences:
    script = written_script(a, b)
    kinds_a, kinds_b = _symbol_kinds(script)
    left, right = _Marked(a, script.a, kinds_a), _Marked(b, script.b, kinds_b)
    facing = [
        (left.lines[i], right.lines[j]) for i, j in script.matches if script.a.spellings[i] != BLOCK_END
    ]
    rows = tuple(_rows(left, right, facing))
    changes = tuple(_changes(rows, left, right))
    declared = tuple(_declared(rows, left.side, right.side, one_sided=not changes))
    return Differences(_renames(script), changes, left.side, right.side, rows, declared)


def listing(fragment: Fragment) -> tuple[int, str]:
    """The lines to show of a fragment, its decorators included, and the number of the first."""
    top, file = fragment.top, fragment.file
    return fragment.line_of(top), file.between(top, file.line_end(fragment.end - 1))


def compact_diff(found: Differences, limit: int = 12) -> list[str]:
    """The renames in one line, then up to `limit` lines that really differ: `-` for a's, `+` for b's."""
    shift = _indent_shift(found)
    signed = [
        (sign, " " * padding + side.lines[index].expandtabs(4).rstrip())
        for change in sorted((*found.changes, *found.declared), key=lambda one: max(one.a.start, one.b.start))
        for sign, side, indices, padding in (
            ("-", found.a, change.a, shift),
            ("+", found.b, change.b, -shift),
        )
        for index in indices
        if index in side.code_lines or change in found.declared
    ]
    shown = signed if len(signed) <= limit + 1 else signed[:limit]
    dedented = textwrap.dedent("\n".join(line for _, line in shown)).split("\n")
    return [
        *([f"renamed: {renames_phrase(found)}"] if found.renames else []),
        *(f"{sign} {line}" for (sign, _), line in zip(shown, dedented, strict=False)),
        *([f"... {len(signed) - len(shown)} more lines"] if len(shown) < len(signed) else []),
    ]


def renames_phrase(found: Differences) -> str:
    renames = list(dict.fromkeys(found.renames))
    more = f", and {len(renames) - _MOST_RENAMES} more" if len(renames) > _MOST_RENAMES else ""
    return ", ".join(f"{old} -> {new}" for old, new in renames[:_MOST_RENAMES]) + more


class _Marked:
    """One side's verdicts on symbols, gathered by line. `lines` has the line of each symbol."""

    def __init__(self, fragment: Fragment, form: Form, kinds: Sequence[Kind]) -> None:
        first_line, text = listing(fragment)
        lines = text.split("\n")
        line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        spans, roles = _character_spans(fragment, form, text), fragment.file.tokens.packed_roles
        counts = [
            bool(roles[token] & (Role.DECORATOR | Role.DEFAULT))
            if at < form.head
            else not roles[token] & Role.ASIDE
            for at, token in enumerate(form.tokens)
        ]
        marks: list[list[Mark]] = [[] for _ in lines]
        self.lines = [bisect_right(line_starts, start) - 1 for start, _ in spans]
        self.kinds = [Kind.SAME] * len(lines)
        self.code_lines = {
            self.lines[at] for at, (start, end) in enumerate(spans) if counts[at] and start < end
        }
        self.changed: dict[int, list[str]] = {}
        for at, kind in _marked_tokens(form, kinds):
            (start, end), line = spans[at], self.lines[at]
            if counts[at] and kind is Kind.CHANGED and start < end:
                self.changed.setdefault(line, []).append(text[start:end])
            while line < len(lines) and max(offset := line_starts[line], start) < end:
                column = max(start - offset, 0)
                if marks[line] and marks[line][-1].kind is kind is kinds[at - 1] is Kind.CHANGED:
                    column = marks[line].pop().start
                marks[line].append(Mark(column, min(end - offset, len(lines[line])), kind))
                if counts[at]:
                    self.code_lines.add(line)
                    self.kinds[line] = max(self.kinds[line], kind)
                line += 1
        self.side = Side(first_line, tuple(lines), tuple(map(tuple, marks)), frozenset(self.code_lines))


def _character_spans(fragment: Fragment, form: Form, text: str) -> list[list[int]]:
    """Of each symbol's token, in the listing."""
    spans = fragment.file.tokens.spans[form.tokens] - fragment.top
    if not text.isascii():
        data = np.frombuffer(text.encode(), np.uint8)
        spans = np.concatenate(([0], np.cumsum(data & 0xC0 != 0x80))).take(spans, mode="clip")
    return spans.tolist()  # type: ignore[no-any-return]


def _marked_tokens(form: Form, kinds: Sequence[Kind]) -> list[tuple[int, Kind]]:
    """A symbol of each token that differs, with the worst kind among that token's symbols."""
    worst: dict[int, tuple[int, Kind]] = {}
    for at in (at for at, kind in enumerate(kinds) if kind):
        first, kind = worst.get(form.tokens[at], (at, Kind.SAME))
        worst[form.tokens[at]] = first, max(kind, kinds[at])
    return [worst[token] for token in sorted(worst)]


def _symbol_kinds(script: Script) -> tuple[list[Kind], list[Kind]]:
    a, b = script.a, script.b
    kinds_a, kinds_b = [Kind.CHANGED] * len(a.symbols), [Kind.CHANGED] * len(b.symbols)
    same, renamed = Kind.SAME, Kind.RENAMED
    for i, j in script.matches:
        is_same = a.symbols[i] >> CLASS_BITS == b.symbols[j] >> CLASS_BITS
        kinds_a[i] = kinds_b[j] = same if is_same else renamed
    edits = script.edits()
    edited = {a.spellings[i] for one in edits for i in one.a} | {
        b.spellings[j] for one in edits for j in one.b
    }
    # Equal tokens still differ where a statement moved into or out of an indented block.
    if edited == {BLOCK_END}:
        closed_a, closed_b = (list(accumulate(word == BLOCK_END for word in one.spellings)) for one in (a, b))
        for i, j in script.matches:
            if closed_a[i] != closed_b[j]:
                kinds_a[i] = kinds_b[j] = Kind.CHANGED
    return kinds_a, kinds_b


def _renames(script: Script) -> tuple[tuple[str, str], ...]:
    """Those that the body uses, in the order of their first mention."""
    a, b = script.a, script.b
    used, new_names = set(a.symbols[a.head :]), dict(zip(b.symbols, b.spellings, strict=True))
    return tuple(
        (spelling, new_names[script.renames[symbol]])
        for symbol, spelling in dict(zip(a.symbols, a.spellings, strict=True)).items()
        if symbol in script.renames and symbol in used
    )


def _rows(a: _Marked, b: _Marked, facing_lines: Sequence[Match]) -> Iterator[Row]:
    """Lines with matching tokens face each other. Between them, lines are paired by their text."""
    texts_a, texts_b = ([line.strip() for line in one.side.lines] for one in (a, b))
    anchors = [(-1, -1)]
    for i, j in dict.fromkeys(facing_lines):
        if i > anchors[-1][0] and j > anchors[-1][1]:
            anchors.append((i, j))
    pairs: list[tuple[int | None, int | None]] = []
    for (before_a, before_b), (i, j) in pairwise([*anchors, (len(texts_a), len(texts_b))]):
        gap_a, gap_b = range(before_a + 1, i), range(before_b + 1, j)
        if gap_a or gap_b:
            for step in Levenshtein.opcodes(texts_a[gap_a.start : i], texts_b[gap_b.start : j]):
                pairs += zip_longest(
                    gap_a[step.src_start : step.src_end], gap_b[step.dest_start : step.dest_end]
                )
        pairs.append((i, j))
    for left, right in pairs[:-1]:
        kind = max(
            Kind.SAME if left is None else a.kinds[left], Kind.SAME if right is None else b.kinds[right]
        )
        is_equal = left is not None and right is not None and texts_a[left] == texts_b[right]
        yield Row(left, right, kind or (Kind.SAME if is_equal else Kind.ASIDE))


def _changes(rows: Sequence[Row], a: _Marked, b: _Marked) -> Iterator[Hunk]:
    code_rows = (row for row in rows if row.a in a.code_lines or row.b in b.code_lines)
    for is_changed, group in groupby(code_rows, key=lambda row: row.kind is Kind.CHANGED):
        if is_changed:
            run = list(group)
            lines_a, removed = _extent(a, [row.a for row in run])
            lines_b, added = _extent(b, [row.b for row in run])
            yield Hunk(lines_a, lines_b, removed, added)


def _declared(rows: Sequence[Row], a: Side, b: Side, one_sided: bool) -> Iterator[Hunk]:
    """Types that only one side spells out are worth a line only where nothing else differs."""
    for row in (row for row in rows if row.kind is not Kind.CHANGED):
        lines = [range(0) if at is None else range(at, at + 1) for at in (row.a, row.b)]
        is_marked = [
            any(mark.kind is Kind.CHANGED for at in own for mark in side.marks[at])
            for own, side in zip(lines, (a, b), strict=True)
        ]
        if any(is_marked) if one_sided else all(is_marked):
            yield Hunk(lines[0], lines[1], (), ())


def _extent(side: _Marked, indices: Sequence[int | None]) -> tuple[range, tuple[str, ...]]:
    lines = [index for index in indices if index is not None and index in side.code_lines]
    tokens = tuple(token for line in lines for token in side.changed.get(line, ()))
    return range(lines[0], lines[-1] + 1) if lines else range(0), tokens


def _indent_shift(found: Differences) -> int:
    """How much deeper b is indented than a, on most lines."""
    shifts = Counter(
        _indent(found.b.lines[row.b]) - _indent(found.a.lines[row.a])
        for row in found.rows
        if row.a in found.a.code_lines and row.b in found.b.code_lines
    )
    return shifts.most_common(1)[0][0] if shifts else 0


def _indent(line: str) -> int:
    line = line.expandtabs(4)
    return len(line) - len(line.lstrip())
