"""Counts a parsed file's code lines, so that a scan only has to add them up."""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from clonelens.core.census import Census
from clonelens.core.fragments import Fragment, ParsedFile, SourceFile, outermost_of
from clonelens.core.seeds import SEED
from clonelens.core.tokens import Mask, Offsets, packed


def with_census(parsed: ParsedFile) -> ParsedFile:
    """The file has its seeds already."""
    if not parsed.file.tokens:
        return parsed
    heads = _heads(parsed.file)
    loose = _loose(parsed.file, heads)
    tests = [one for one in parsed.functions if one.is_test]
    in_tests = int(np.diff(heads.searchsorted(_ranges(outermost_of(tests)))).sum()) if tests else 0
    counted = list(outermost_of(one for one in parsed.functions if not one.trivial and one.accepted is None))
    rows = b""
    if counted:
        bounds = heads.searchsorted(_ranges(counted))
        lines, shared = (one[:, 1] - one[:, 0] for one in (bounds, loose.searchsorted(bounds)))
        facts = [(one.size, one.body_lines, one.is_test) for one in counted]
        rows = packed(np.column_stack((facts, lines, lines - shared)))
    return replace(parsed, census=Census(packed(heads), len(loose), in_tests, rows))


def _ranges(functions: Iterable[Fragment]) -> list[tuple[int, int]]:
    return [(one.first, one.last) for one in functions]


def _heads(file: SourceFile) -> Offsets:
    """A string of several lines is the head of all but its first."""
    starts, ends = file.tokens.spans.T
    written = (starts < ends).nonzero()[0]
    line_ends = np.append((np.frombuffer(file.text, np.uint8) == ord("\n")).nonzero()[0], len(file.text))
    line_starts = np.append(0, line_ends[:-1] + 1)
    following = np.maximum.accumulate(ends[written]).searchsorted(line_starts.astype(np.int32), side="right")
    heads: Offsets = written[following[following < len(written)]]
    count = len(heads)
    is_code: Mask = np.maximum(starts[heads], line_starts[:count]) < line_ends[:count]
    return heads[is_code]


def _loose(file: SourceFile, heads: Offsets) -> Offsets:
    """The numbers of the code lines in statements that a block may hold, outside functions."""
    seeds = np.frombuffer(file.seeds.rows, SEED)
    statements = seeds["statement"][seeds["host"] < 0]
    if not len(statements):
        return heads[:0]
    first, last = heads.searchsorted(file.tokens.statements[statements].T)
    size = len(heads) + 1
    return (np.bincount(first, minlength=size) - np.bincount(last, minlength=size)).cumsum().nonzero()[0]
