"""What sets two copies apart, with renames told from differences of substance."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby, pairwise, zip_longest

from msgspec import Struct
from rapidfuzz.distance import Levenshtein

from clonelens.core.datatypes import Function
from clonelens.diff.correspondence import Match, matching_tokens
from clonelens.diff.placed_tokens import MEMBER_PREFIX, PlacedTokens, indexed_tokens, rough_tokens
from clonelens.diff.renames import renamed_texts, renames_between

_MOST_RENAMES = 8


class Kind(IntEnum):
    """How something differs. ASIDE is outside the executable body: signature, comments or layout."""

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
    """A function's lines, and the marks of each in order. `code_lines` hold tokens of the body."""

    lines: tuple[str, ...]
    marks: tuple[tuple[Mark, ...], ...]
    code_lines: frozenset[int]


class Row(Struct, frozen=True, array_like=True, gc=False):
    """Lines to show beside each other, by index. Each line of both sides is in one row."""

    a: int | None
    b: int | None
    kind: Kind


class Change(Struct, frozen=True):
    """Neighbouring lines of the bodies that really differ, by index, and the tokens without a counterpart."""

    a: range
    b: range
    removed: tuple[str, ...]
    added: tuple[str, ...]


class Differences(Struct, frozen=True):
    """From `a` to `b`. No `changes` means that only names, signature, comments or layout differ."""

    renames: tuple[tuple[str, str], ...]
    changes: tuple[Change, ...]
    a: Side
    b: Side
    rows: tuple[Row, ...]


def differences(a: Function, source_a: str, b: Function, source_b: str) -> Differences:
    """Compares two functions, given their whole lines. A source that changed since is compared as it is."""
    first, second = indexed_tokens(a, source_a), indexed_tokens(b, source_b)
    if first is None or second is None:
        first, second = rough_tokens(a, source_a), rough_tokens(b, source_b)
    renames = renames_between(first, second)
    texts = renamed_texts(first, renames, second)
    own_names = {_own_name(a): _own_name(b)}
    texts = [own_names.get(text, text) for text in texts[: first.head]] + texts[first.head :]
    matches = matching_tokens(first, texts, second)
    kinds_a, kinds_b = _token_kinds(first, second, matches)
    left, right = _Marked(first, kinds_a), _Marked(second, kinds_b)
    rows = tuple(_rows(left, right, [(first.lines[i], second.lines[j]) for i, j in matches]))
    return Differences(
        renames=tuple((_bare(old), _bare(new)) for old, new in renames.items()),
        changes=tuple(_changes(rows, left, right)),
        a=left.side,
        b=right.side,
        rows=rows,
    )


def compact_diff(found: Differences, limit: int = 12) -> list[str]:
    """The renames in one line, then up to `limit` lines that really differ: `-` for a's, `+` for b's."""
    shift = _indent_shift(found)
    signed = [
        (sign, " " * padding + side.lines[index].expandtabs(4).rstrip())
        for change in found.changes
        for sign, side, indices, padding in (
            ("-", found.a, change.a, shift),
            ("+", found.b, change.b, -shift),
        )
        for index in indices
        if index in side.code_lines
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
    """One side's verdicts on tokens, gathered by line."""

    def __init__(self, tokens: PlacedTokens, kinds: Sequence[Kind]) -> None:
        lines = tokens.source.split("\n")
        marks: list[list[Mark]] = [[] for _ in lines]
        self.kinds = [Kind.SAME] * len(lines)
        self.code_lines = set(tokens.lines[tokens.head :])
        self.changed: dict[int, list[str]] = {}
        for index in (index for index, kind in enumerate(kinds) if kind):
            kind, line = kinds[index], tokens.lines[index]
            is_in_body = index >= tokens.head
            if is_in_body and kind is Kind.CHANGED:
                self.changed.setdefault(line, []).append(_bare(tokens.texts[index]))
            while line < len(lines) and (offset := tokens.line_starts[line]) < tokens.ends[index]:
                start = max(tokens.starts[index] - offset, 0)
                if marks[line] and marks[line][-1].kind is kind is kinds[index - 1] is Kind.CHANGED:
                    start = marks[line].pop().start
                marks[line].append(Mark(start, min(tokens.ends[index] - offset, len(lines[line])), kind))
                if is_in_body:
                    self.code_lines.add(line)
                    self.kinds[line] = max(self.kinds[line], kind)
                line += 1
        self.side = Side(tuple(lines), tuple(map(tuple, marks)), frozenset(self.code_lines))


def _token_kinds(a: PlacedTokens, b: PlacedTokens, matches: Sequence[Match]) -> tuple[list[Kind], list[Kind]]:
    kinds_a, kinds_b = [Kind.CHANGED] * len(a.texts), [Kind.CHANGED] * len(b.texts)
    same, renamed = Kind.SAME, Kind.RENAMED
    for i, j in matches:
        kinds_a[i] = kinds_b[j] = same if a.texts[i] == b.texts[j] else renamed
    # Equal tokens still differ in substance where a statement moved into or out of an indented block.
    if Kind.CHANGED not in kinds_a[a.head :] + kinds_b[b.head :]:
        for i, j in matches:
            if a.closed[i] != b.closed[j]:
                kinds_a[i] = kinds_b[j] = Kind.CHANGED
    return kinds_a, kinds_b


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


def _changes(rows: Sequence[Row], a: _Marked, b: _Marked) -> Iterator[Change]:
    code_rows = (row for row in rows if row.a in a.code_lines or row.b in b.code_lines)
    for is_changed, group in groupby(code_rows, key=lambda row: row.kind is Kind.CHANGED):
        if is_changed:
            run = list(group)
            lines_a, removed = _extent(a, [row.a for row in run])
            lines_b, added = _extent(b, [row.b for row in run])
            yield Change(lines_a, lines_b, removed, added)


def _extent(side: _Marked, indices: Sequence[int | None]) -> tuple[range, tuple[str, ...]]:
    lines = [index for index in indices if index is not None and index in side.code_lines]
    tokens = tuple(token for line in lines for token in side.changed.get(line, ()))
    return range(lines[0], lines[-1] + 1) if lines else range(0), tokens


def _own_name(function: Function) -> str:
    return function.name.replace("::", ".").rpartition(".")[2]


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


def _bare(text: str) -> str:
    return text.removeprefix(MEMBER_PREFIX)
