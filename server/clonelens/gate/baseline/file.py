"""Reads and writes a baseline: JSON with one sorted line per record, so that it merges."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from clonelens.core.errors import CloneLensError
from clonelens.core.files import read_text, shown_path, write_atomically
from clonelens.gate.baseline.records import (
    BlockRecord,
    CopyRecord,
    Departures,
    FileRecord,
    Note,
    OfFile,
    Record,
    Version1Record,
    Version1Remains,
)

DEFAULT_NAME = "clonelens-baseline.json"
FORMAT_VERSION = 2
_MAX_BYTES = 200 << 20

# The number of fields says what a line is.
_KINDS: dict[int, Any] = {
    1: Version1Remains,
    2: Note,
    3: FileRecord,
    4: BlockRecord,
    5: CopyRecord,
    6: Version1Record,
}


def read_baseline_text(path: str) -> str:
    where = shown_path(path)
    if not os.path.lexists(path):
        raise CloneLensError(f"no baseline at {where}; create it with --update-baseline")
    if os.path.isfile(path) and os.path.getsize(path) > _MAX_BYTES:
        raise CloneLensError(f"{where} is larger than {_MAX_BYTES >> 20} MB, so it is not a baseline")
    return read_text(path)


def parse_baseline(text: str, where: str) -> list[Record]:
    try:
        document = json.loads(text)
        if (version := msgspec.convert(document, _Header).version) > FORMAT_VERSION:
            raise CloneLensError(f"{where} is a version {version} baseline; upgrade clonelens to read it")
        if version == 1:
            lines = [*msgspec.convert(document, _Version1).functions, [""]]
        else:
            lines = msgspec.convert(document, _Version2).records
        return _in_order(msgspec.convert(line, _KINDS.get(len(line), FileRecord)) for line in lines if line)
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
    lines, previous = [f'{{"version": {FORMAT_VERSION}, "records": ['], None
    for record in _in_order(records):
        lines += [""] * ((group := _group(record)) != previous)
        lines.append(json.dumps(msgspec.to_builtins(record), separators=(",", ":")) + ",")
        previous = group
    return "\n".join([*lines, "", "null]}", ""])


def is_version_1(text: str) -> bool:
    return '"functions"' in text.partition("[")[0]


def _in_order(records: Iterable[Record]) -> list[Record]:
    """A line that a merge has repeated counts once. Format 1 repeats one for each of some equal overloads."""
    counts = Counter(records)
    once = (one for one in counts for _ in range(counts[one] if isinstance(one, Version1Record) else 1))
    return sorted(
        once, key=lambda one: (_group(one), len(one.__struct_fields__), msgspec.structs.astuple(one))
    )


def _group(record: Record) -> tuple[int, str, str]:
    """The notes that concern all files, then each file's lines, and then the departures."""
    if isinstance(record, Departures):
        return 1, record.marks.partition(":")[0], ""
    return 0, getattr(record, "path", ""), "" if isinstance(record, OfFile) else type(record).__name__


class _Header(Struct):
    version: Annotated[int, Meta(ge=1)]


class _Version1(Struct):
    functions: list[Annotated[list[Any], Meta(min_length=6)] | None]


class _Version2(Struct):
    records: list[list[Any] | None]
