"""Reads and writes a baseline: JSON with one sorted line per function, so that it merges."""

import json
import os
from collections.abc import Iterable
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from clonelens.core.errors import CloneLensError
from clonelens.core.files import read_text, shown_path, write_atomically

DEFAULT_NAME = "clonelens-baseline.json"
FORMAT_VERSION = 1
_MAX_BYTES = 200 << 20

_Hash = Annotated[str, Meta(pattern=r"^[0-9a-f]{6,}\Z")]


class Record(Struct, frozen=True, order=True, array_like=True, forbid_unknown_fields=True):
    """`family` is shared by copies, and empty for a near miss. The rest is a `Fingerprint`."""

    path: str
    name: str
    family: str
    digest: _Hash
    shape: _Hash
    outline: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]*\Z")]


def read_baseline(path: str) -> list[Record]:
    where = shown_path(path)
    if not os.path.lexists(path):
        raise CloneLensError(f"no baseline at {where}; create it with --update-baseline")
    if os.path.isfile(path) and os.path.getsize(path) > _MAX_BYTES:
        raise CloneLensError(f"{where} is larger than {_MAX_BYTES >> 20} MB, so it is not a baseline")
    return parse_baseline(read_text(path), where)


def parse_baseline(text: str, where: str) -> list[Record]:
    try:
        document = json.loads(text)
        if (version := msgspec.convert(document, _Header).version) > FORMAT_VERSION:
            raise CloneLensError(f"{where} is a version {version} baseline; upgrade clonelens to read it")
        return sorted(record for record in msgspec.convert(document, _Document).functions if record)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        if "\n<<<<<<<" in text:
            raise CloneLensError(
                f"{where} has a merge conflict; delete the marker lines and keep both sides"
            ) from error
        raise CloneLensError(
            f"{where} is damaged, or not a baseline ({error}); restore it, "
            "or delete it and run --update-baseline"
        ) from error


def write_baseline(path: str, records: Iterable[Record]) -> None:
    write_atomically(os.path.realpath(path), baseline_text(records))


def baseline_text(records: Iterable[Record]) -> str:
    """Every record ends in a comma, so any choice of lines is valid. Blank lines keep files' edits apart."""
    lines, previous = [f'{{"version": {FORMAT_VERSION}, "functions": ['], None
    for record in sorted(records):
        lines += [""] * (record.path != previous)
        lines.append(json.dumps(msgspec.structs.astuple(record), separators=(",", ":")) + ",")
        previous = record.path
    return "\n".join([*lines, "", "null]}", ""])


class _Header(Struct):
    version: Annotated[int, Meta(ge=1)]


class _Document(Struct):
    functions: list[Record | None]
