"""Lines up the columns of a table in plain text."""

from collections.abc import Sequence

from clonelens.core.escaping import printable


def in_columns(rows: Sequence[Sequence[str]], figures: bool = False) -> list[str]:
    """A line for each row. With `figures`, every column but the first is set to the right."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    justify = str.rjust if figures else str.ljust
    return [
        "  ".join([row[0].ljust(widths[0]), *map(justify, row[1:], widths[1:])]).rstrip() for row in cells
    ]
