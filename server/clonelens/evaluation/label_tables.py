"""Reads labelled pairs from CSV files."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from clonelens.core.errors import CloneLensError
from clonelens.core.files import read_text, shown_path
from clonelens.evaluation.labels import Label, Location
from clonelens.reports.csv import COLUMNS
from clonelens.reports.pair_lists import CsvRow, line_number, read_rows

_PLAIN_SIDES = (COLUMNS[:3], COLUMNS[3:6])
_COMPANY_SIDES = (
    ("private_path", "private_start_line", "private_end_line"),
    ("os_path", "os_path_start_line", "os_path_end_line"),
)
_COMPANY_HEADER = re.compile("private[ _-]start[ _-]line", re.IGNORECASE)
_VERDICTS = dict.fromkeys(("1", "1.0", "true", "yes"), True) | dict.fromkeys(
    ("0", "0.0", "false", "no"), False
)


def is_company_table(path: Path) -> bool:
    return bool(_COMPANY_HEADER.search(read_text(path), 0, 4096))


def company_labels(path: Path, folder: Path) -> tuple[list[Label], list[Label]]:
    """The pairs of whole functions, and those of blocks."""
    labels: tuple[list[tuple[str, Label]], list[tuple[str, Label]]] = [], []
    for where, row in read_rows(path, (*_COMPANY_SIDES[0], *_COMPANY_SIDES[1])):
        a, b = (_location(row, columns, folder, where) for columns in _COMPANY_SIDES)
        labels[row.get("granularity", "function").lower() != "function"].append((where, Label(a, b)))
    return _distinct(labels[0], path), [label for _, label in labels[1]]


def location_labels(path: Path, folder: Path) -> list[Label]:
    labels = []
    for where, row in _labelled_rows(path, (*_PLAIN_SIDES[0], *_PLAIN_SIDES[1])):
        a, b = (_location(row, columns, folder, where) for columns in _PLAIN_SIDES)
        labels.append((where, _label(a, b, row, row.get("component", ""), where)))
    return _distinct(labels, path)


def record_labels(path: Path, components: Mapping[str, str]) -> list[Label]:
    """`components` has every record's id."""
    labels = []
    for where, row in _labelled_rows(path, ("a", "b")):
        for side in (row["a"], row["b"]):
            if side not in components:
                raise CloneLensError(f"{where}: no record has the id {side!r}")
        labels.append(
            (where, _label(Location(row["a"]), Location(row["b"]), row, components[row["a"]], where))
        )
    return _distinct(labels, path)


def _labelled_rows(path: Path, required: Sequence[str]) -> list[tuple[str, CsvRow]]:
    """Where some rows have a label, one that stops short of that column is not taken for a clone."""
    rows = list(read_rows(path, required))
    default = "" if any("label" in row for _, row in rows) else "1"
    return [(where, {"label": default, **row}) for where, row in rows]


def _label(a: Location, b: Location, row: CsvRow, component: str, where: str) -> Label:
    is_clone = _VERDICTS.get(row["label"].lower())
    if is_clone is None:
        raise CloneLensError(f"{where}: the label is {row['label']!r}; expected 1 or 0")
    if a == b:
        raise CloneLensError(f"{where}: both sides are the same code")
    kind = row.get("type", "").replace(":", "-")
    return Label(a, b, is_clone, "" if kind.lower() == "unknown" else kind, component)


def _location(row: CsvRow, columns: Sequence[str], folder: Path, where: str) -> Location:
    name, start, end = (
        row[columns[0]],
        line_number(row, columns[1], where),
        line_number(row, columns[2], where),
    )
    if not 1 <= start <= end:
        raise CloneLensError(f"{where}: {start} to {end} is no range of lines; they count from 1")
    file = folder / name.replace("\\", "/")
    if not os.path.isfile(file):
        raise CloneLensError(
            f"{where}: no file {name!r} in {shown_path(folder)}; name its folder with --root"
        )
    return Location(shown_path(os.path.realpath(file), folder), start, end)


def _distinct(labels: list[tuple[str, Label]], path: Path) -> list[Label]:
    """A pair that is listed twice counts once."""
    distinct: dict[frozenset[Location], Label] = {}
    for where, label in labels:
        if distinct.setdefault(frozenset((label.a, label.b)), label).is_clone != label.is_clone:
            raise CloneLensError(f"{where}: this pair is labelled both true and false")
    if not any(label.is_clone for label in distinct.values()):
        raise CloneLensError(f"{shown_path(path)} holds no true pair")
    return list(distinct.values())
