"""Reads labelled pairs from CSV files."""

import csv
import io
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from clonelens.errors import CloneLensError
from clonelens.evaluation.labels import Label, Location
from clonelens.files import read_text, shown_path

Row = Mapping[str, str]

_PLAIN_SIDES = (("path_a", "start_a", "end_a"), ("path_b", "start_b", "end_b"))
_COMPANY_SIDES = (
    ("private_path", "private_start_line", "private_end_line"),
    ("os_path", "os_path_start_line", "os_path_end_line"),
)
_VERDICTS = dict.fromkeys(("1", "1.0", "true", "yes"), True) | dict.fromkeys(
    ("0", "0.0", "false", "no"), False
)


def is_company_table(path: Path) -> bool:
    return any("private_path" in row for _, row in _rows(path, ()))


def company_labels(path: Path, folder: Path) -> tuple[list[Label], int]:
    """The pairs of whole functions, and the number of others."""
    rows = list(_rows(path, (*_COMPANY_SIDES[0], *_COMPANY_SIDES[1])))
    labels = [
        (
            where,
            Label(
                _location(row, _COMPANY_SIDES[0], folder, where),
                _location(row, _COMPANY_SIDES[1], folder, where),
            ),
        )
        for where, row in rows
        if row.get("granularity", "function").lower() == "function"
    ]
    return _distinct(labels, path), len(rows) - len(labels)


def location_labels(path: Path, folder: Path) -> list[Label]:
    labels = []
    for where, row in _rows(path, (*_PLAIN_SIDES[0], *_PLAIN_SIDES[1])):
        a, b = (_location(row, columns, folder, where) for columns in _PLAIN_SIDES)
        labels.append((where, _label(a, b, row, row.get("component", ""), where)))
    return _distinct(labels, path)


def record_labels(path: Path, components: Mapping[str, str]) -> list[Label]:
    """`components` has every record's id."""
    labels = []
    for where, row in _rows(path, ("a", "b")):
        for side in (row["a"], row["b"]):
            if side not in components:
                raise CloneLensError(f"{where}: no record has the id {side!r}")
        labels.append(
            (where, _label(Location(row["a"]), Location(row["b"]), row, components[row["a"]], where))
        )
    return _distinct(labels, path)


def _rows(path: Path, required: tuple[str, ...]) -> Iterator[tuple[str, Row]]:
    reader = csv.DictReader(io.StringIO(read_text(path)))
    name = shown_path(path)
    for row in reader:
        yield f"{name}:{reader.line_num}", row


def _label(a: Location, b: Location, row: Row, component: str, where: str) -> Label:
    is_clone = _VERDICTS.get(row.get("label", "1").lower())
    if is_clone is None:
        raise CloneLensError(f"{where}: the label is {row['label']!r}; expected 1 or 0")
    if a == b:
        raise CloneLensError(f"{where}: both sides are the same code")
    kind = row.get("type", "").replace(":", "-")
    return Label(a, b, is_clone, "" if kind.lower() == "unknown" else kind, component)


def _location(row: Row, columns: tuple[str, str, str], folder: Path, where: str) -> Location:
    name, start, end = (row[column] for column in columns)
    numbers = [text.removesuffix(".0") for text in (start, end)]
    if not all(text.isdecimal() and len(text) < 10 for text in numbers) or not 1 <= int(numbers[0]) <= int(
        numbers[1]
    ):
        raise CloneLensError(f"{where}: {start!r} to {end!r} is no range of lines")
    file = folder / name.replace("\\", "/")
    if not os.path.isfile(file):
        raise CloneLensError(
            f"{where}: no file {name!r} in {shown_path(folder)}; name its folder with --root"
        )
    return Location(shown_path(os.path.realpath(file), folder), int(numbers[0]), int(numbers[1]))


def _distinct(labels: list[tuple[str, Label]], path: Path) -> list[Label]:
    """A pair that is listed twice counts once."""
    distinct: dict[frozenset[Location], Label] = {}
    for where, label in labels:
        if distinct.setdefault(frozenset((label.a, label.b)), label).is_clone != label.is_clone:
            raise CloneLensError(f"{where}: this pair is labelled both true and false")
    if not any(label.is_clone for label in distinct.values()):
        raise CloneLensError(f"{shown_path(path)} holds no true pair")
    return list(distinct.values())
