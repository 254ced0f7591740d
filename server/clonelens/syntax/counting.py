"""Counts a parsed file's code lines, so that a scan only has to add them up."""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from clonelens.core.census import Census, line_heads
from clonelens.core.fragments import Fragment, ParsedFile, SourceFile, outermost_of
from clonelens.core.seeds import SEED
from clonelens.core.tokens import Offsets, packed


def with_census(parsed: ParsedFile) -> ParsedFile:
    """The file has its seeds already."""
    if not parsed.file.tokens:
        return parsed
    heads = line_heads(parsed.file.text, *parsed.file.tokens.spans.T)
    loose = _loose(parsed.file, heads)
    tests = [one for one in parsed.functions if one.is_test]
    in_tests = int(np.diff(_lines(outermost_of(tests), heads)).sum()) if tests else 0
    counted = list(outermost_of(one for one in parsed.functions if not one.trivial and one.accepted is None))
    rows = b""
    if counted:
        bounds = _lines(counted, heads)
        lines, shared = (one[:, 1] - one[:, 0] for one in (bounds, loose.searchsorted(bounds)))
        facts = [(one.size, one.body_lines, one.is_test) for one in counted]
        rows = packed(np.column_stack((facts, lines, lines - shared)))
    return replace(parsed, census=Census(packed(heads), len(loose), in_tests, rows))


def _lines(functions: Iterable[Fragment], heads: Offsets) -> Offsets:
    """The code lines that each stands on, even behind a word such as `export`. None counts twice."""
    ranges = np.array([(one.first, one.last) for one in functions])
    bounds: Offsets = heads.searchsorted(ranges)
    bounds[:, 0] -= heads.take(bounds[:, 0], mode="clip") != ranges[:, 0]
    bounds[:, 0] = np.maximum(bounds[:, 0], np.append(0, bounds[:-1, 1]))
    return bounds


def _loose(file: SourceFile, heads: Offsets) -> Offsets:
    """The numbers of the code lines in statements that a block may hold, outside functions."""
    seeds = np.frombuffer(file.seeds.rows, SEED)
    statements = seeds["statement"][seeds["host"] < 0]
    if not len(statements):
        return heads[:0]
    first, last = heads.searchsorted(file.tokens.statements[statements].T)
    size = len(heads) + 1
    return (np.bincount(first, minlength=size) - np.bincount(last, minlength=size)).cumsum().nonzero()[0]
