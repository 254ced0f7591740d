"""Derived shards with the functions of a pack: one compressed record for all the copies of each body."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from clonelens.core.datatypes import KIND_MASK, Function, TokenKind
from clonelens.engine.reference.store.manifest import RelativePath
from clonelens.engine.reference.store.shards import (
    damaged,
    inflate,
    map_shard,
    read_shard,
    shard_name,
    write_shard,
)

# Where a body's record lies, and what a search must know to pass it over unread. `pack` is a position in
# whichever list of packs the postings belong to.
POSTING = np.dtype(
    [
        ("key", "<i8"),
        ("pack", "<u4"),
        ("start", "<u4"),
        ("end", "<u4"),
        ("tokens", "<u4"),
        ("lines", "<u4"),
        ("only_tests", "u1"),
    ]
)
Postings = NDArray[np.void]


class Census(Struct, frozen=True):
    """What a pack holds. `skipped` has a reason by path, and `bodies` a count by family of languages."""

    files: int
    lines: int
    functions: int
    skipped: dict[str, str]
    bodies: dict[str, int] = {}


def functions_shard(pack: str, syntax_fingerprint: str) -> str:
    return shard_name("functions", pack, syntax_fingerprint)


def write_functions(index: str, name: str, functions: Iterable[Function], census: Census) -> None:
    """The functions' paths are relative to their library."""
    by_body: defaultdict[int, list[Function]] = defaultdict(list)
    for function in functions:
        by_body[function.body.key].append(function)
    records, end = [], 0
    rows: defaultdict[str, list[tuple[int, ...]]] = defaultdict(list)
    for key, copies in by_body.items():
        record = zlib.compress(msgspec.msgpack.encode([_with_span_steps(copy) for copy in copies]), 1)
        records.append(record)
        start, end, body = end, end + len(record), copies[0].body
        lines, only_tests = max(copy.body_lines for copy in copies), all(copy.is_test for copy in copies)
        rows[body.family].append((key, 0, start, end, body.size, lines, only_tests))
    census = replace(census, bodies={family: len(found) for family, found in rows.items()})
    postings = {family: np.array(found, POSTING).tobytes() for family, found in rows.items()}
    write_shard(index, name, records, _Table(census, postings))


def read_census(index: str, name: str) -> Census:
    return read_shard(index, name, _Table)[1].census


def read_postings(index: str, name: str, family: str) -> Postings:
    return as_postings(read_shard(index, name, _Table)[1].postings.get(family, b"")).copy()


def as_postings(content: bytes | memoryview) -> Postings:
    return np.frombuffer(content, POSTING, len(content) // POSTING.itemsize)


def read_copies(index: str, name: str, postings: Postings) -> Iterator[Sequence[Function]]:
    """The functions of each posting. Their spans are still steps: see `placed`."""
    data, _ = map_shard(index, name)
    for key, start, end in postings[["key", "start", "end"]].tolist():
        try:
            copies = _DECODER.decode(inflate(index, name, data[start:end]))
            msgspec.convert([copy.path for copy in copies], list[RelativePath])
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise damaged(index, f"{name} has a malformed record") from error
        if not copies or not all(_is_sound(copy, key) for copy in copies):
            raise damaged(index, f"{name} has a malformed function")
        yield copies


def placed(function: Function, path: str) -> Function:
    """A function from `read_copies` as it was parsed, at a path."""
    return replace(
        function, path=path, spans=np.frombuffer(function.spans, "<u4").cumsum(dtype="<u4").tobytes()
    )


class _Table(Struct, frozen=True):
    census: Census
    postings: dict[str, bytes]


_DECODER = msgspec.msgpack.Decoder(list[Function])
_FIRST_BYTES_OF_TOKENS = bytes(byte for byte in range(256) if byte & KIND_MASK <= max(TokenKind))


def _with_span_steps(function: Function) -> Function:
    """The steps from one offset to the next compress far better than the offsets."""
    offsets = np.frombuffer(bytes(4) + function.spans, "<u4")
    return replace(function, spans=(offsets[1:] - offsets[:-1]).tobytes())


def _is_sound(function: Function, key: int) -> bool:
    """Whether it keeps the promises that the code which scores and shows functions relies on."""
    body = function.body
    return (
        body.key == key
        and len(function.spans) == 2 * len(body.tokens) == 8 * body.size > 0
        and len(body.words) % 4 == 0
        and not body.tokens[::4].translate(None, _FIRST_BYTES_OF_TOKENS)
        and 1 <= function.start_line <= function.end_line < 1 << 31
    )
