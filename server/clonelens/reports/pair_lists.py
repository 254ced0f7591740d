"""Reads CSV tables as people and spreadsheets save them, and lists of scored pairs from them."""

import csv
import io
import math
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from msgspec import Struct

from clonelens.core.errors import CloneLensError
from clonelens.core.files import read_text, shown_path
from clonelens.reports.csv import COLUMNS

CsvRow = Mapping[str, str]
Place = tuple[str, int, int]

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20
_SIDES = (COLUMNS[:3], COLUMNS[3:6])


class ListedPair(Struct, frozen=True, gc=False):
    """`places` has the paths as the list spells them. `type` and `confidence` are empty if it has none."""

    places: tuple[Place, Place]
    score: float
    type: str
    confidence: str


def read_pair_list(path: str | Path) -> dict[tuple[Place, Place], ListedPair]:
    """By its two places, lower first. A pair that is listed twice, either way round, keeps its best score."""
    pairs: dict[tuple[Place, Place], ListedPair] = {}
    for where, row in read_rows(path, COLUMNS[:7]):
        first, second = sorted((_place(row, columns, where) for columns in _SIDES), key=_composed)
        score = number(row, "score", where)
        pair = ListedPair((first, second), score, row.get("type", ""), row.get("confidence", ""))
        key = _composed(first), _composed(second)
        if score >= pairs.get(key, pair).score:
            pairs[key] = pair
    return pairs


def read_rows(path: str | Path, required: Sequence[str]) -> Iterator[tuple[str, CsvRow]]:
    """Each row as `file:line` and its trimmed cells, by lower-case column name with `_` for spaces.

    The header is the first row with all the required columns, and that settles the delimiter too. Titles
    above it, empty rows, comments and repeats of the header are passed over. An empty file has no rows.
    """
    text, name = read_text(path), shown_path(path)
    if not text.strip():
        return
    delimiter, header, header_line = _find_header(text, required, name)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for record in reader:
            cells, where = [cell.strip() for cell in record], f"{name}:{reader.line_num}"
            is_comment = cells[:1] and cells[0].startswith("#") and sum(map(bool, cells)) < len(required)
            if reader.line_num <= header_line or not any(cells) or is_comment or _is_header(cells, header):
                continue
            if any(cells[len(header) :]):
                raise CloneLensError(f"{where}: more cells than columns; quote those that hold {delimiter!r}")
            row = dict(zip(header, cells, strict=False))
            if missing := [column for column in required if not row.get(column)]:
                raise CloneLensError(f"{where}: no value for {missing[0]}")
            yield where, row
    except csv.Error as error:
        raise CloneLensError(f"{name}:{reader.line_num}: {error}") from error


def number(row: CsvRow, column: str, where: str) -> float:
    """With a decimal point or a decimal comma. A percentage is a share of 1."""
    text = row[column].replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = math.nan
    if not abs(value) < 1e100:
        raise CloneLensError(f"{where}: {column} is {row[column]!r}; expected a number")
    return value


def line_number(row: CsvRow, column: str, where: str) -> int:
    """Thousands may be grouped, but `1.000` could be one or a thousand, and is refused."""
    if re.fullmatch(r"(?!\d+[.,]000$)[1-9][0-9]{0,2}(?:[.,'\s][0-9]{3}){1,2}", row[column]):
        return int(re.sub(r"\D", "", row[column]))
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:[.,]00?)?", row[column])):
        raise CloneLensError(f"{where}: {column} is {row[column]!r}; expected a line number, in digits only")
    return int(found[1])


def _place(row: CsvRow, columns: Sequence[str], where: str) -> Place:
    path = posixpath.normpath(row[columns[0]].replace("\\", "/"))
    return path, line_number(row, columns[1], where), line_number(row, columns[2], where)


def _composed(place: Place) -> Place:
    """macOS may spell an accented name in two characters where other systems use one."""
    return unicodedata.normalize("NFC", place[0]), place[1], place[2]


def _find_header(text: str, required: Sequence[str], name: str) -> tuple[str, list[str], int]:
    lines = list(
        islice(filter(lambda line: line[1].strip(), enumerate(io.StringIO(text), 1)), _HEADER_WITHIN)
    )
    candidates = [
        (delimiter, [_column(cell) for cell in line.split(delimiter)], position)
        for position, line in lines
        for delimiter in _DELIMITERS
    ]
    best = max(candidates, key=lambda one: (len(set(required) & set(one[1])), not required and len(one[1])))
    if missing := [column for column in required if column not in best[1]]:
        raise CloneLensError(f"{name}: no column {missing[0]}; the header needs {', '.join(required)}")
    if repeated := [column for column in required if best[1].count(column) > 1]:
        raise CloneLensError(f"{name}: two columns are called {repeated[0]}")
    delimiter, _, position = best
    cells = next(csv.reader([dict(lines)[position]], delimiter=delimiter, skipinitialspace=True))
    return delimiter, [_column(cell) for cell in cells], position


def _is_header(cells: Sequence[str], header: Sequence[str]) -> bool:
    return all(_column(cell) == column for cell, column in zip(cells, header, strict=False))


def _column(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().strip('"#\ufeff').strip().lower())
