"""The fragment that a user means by a line, or by several."""

import numpy as np

from clonelens.core.errors import CloneLensError
from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment, ParsedFile
from clonelens.core.seeds import COLUMNS, NEXT, PARENT, PREVIOUS, SEED
from clonelens.core.tokens import Offsets
from clonelens.search.blocks.cutting import block_at

# What a line stands for outside functions grows until it has this many tokens.
_TELLING = 50


def fragment_at(path: str, parsed: ParsedFile, line: int, last_line: int | None = None) -> Fragment:
    """Several lines mean the function that they are, or else their whole statements.

    One line means the innermost function there that is more than a small callback, or else a block around it.
    """
    if parsed.skipped:
        raise CloneLensError(f"cannot use {shown_path(path)}: {parsed.skipped}")
    if last_line is not None and last_line > line:
        if whole := [one for one in parsed.functions if (one.start_line, one.end_line) == (line, last_line)]:
            return whole[0]
        first_lines, last_lines = _statement_lines(parsed)
        inside = parsed.file.tokens.statements[(first_lines >= line) & (last_lines <= last_line)]
        if len(inside):
            block = block_at(path, parsed, int(inside[0, 0]), int(inside[:, 1].max()))
            same = (one for one in parsed.functions if (one.first, one.last) == (block.first, block.last))
            return next(same, block)
    if covering := [one for one in parsed.functions if one.start_line <= line <= one.end_line]:
        telling = [
            one for one in covering if not one.is_unnamed or (not one.trivial and one.size >= _TELLING)
        ]
        return (telling or covering)[-1]
    if block_range := _loose_code_at(parsed, line):
        return block_at(path, parsed, *block_range)
    nearest = min(
        parsed.functions,
        key=lambda one: min(abs(one.start_line - line), abs(one.end_line - line)),
        default=None,
    )
    hint = f"the nearest is {nearest.name}, at line {nearest.start_line}" if nearest else "the file has none"
    raise CloneLensError(f"no function or block at {shown_path(path)}:{line}; {hint}")


def _statement_lines(parsed: ParsedFile) -> tuple[Offsets, Offsets]:
    """The first and the last line of each statement."""
    file = parsed.file
    first, last = file.tokens.statements.T
    return file.lines_at(file.tokens.spans[first, 0]), file.lines_at(file.tokens.spans[last - 1, 1] - 1)


def _loose_code_at(parsed: ParsedFile, line: int) -> tuple[int, int] | None:
    """The tokens of the smallest run of statements around a line that is large enough."""
    first_lines, last_lines = _statement_lines(parsed)
    seeded = np.unique(np.frombuffer(parsed.file.seeds.rows, SEED)["statement"])
    covering = seeded[(first_lines[seeded] <= line) & (line <= last_lines[seeded])]
    statements = parsed.file.tokens.statements
    table = np.frombuffer(parsed.file.seeds.statements, "<i4").reshape(-1, COLUMNS)
    found, statement = None, covering[-1] if len(covering) else -1
    while statement >= 0 and (not found or found[1] - found[0] < _TELLING):
        first = last = statement
        while table[first, PREVIOUS] >= 0:
            first = table[first, PREVIOUS]
        while table[last, NEXT] >= 0:
            last = table[last, NEXT]
        found, statement = (int(statements[first, 0]), int(statements[last, 1])), table[statement, PARENT]
    return found
