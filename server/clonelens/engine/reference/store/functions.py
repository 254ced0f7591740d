"""Derived shards with the functions of a pack, one compressed record a body, and its seeds and words."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import KIND_MASK, Role, TokenKind, packed
from clonelens.engine.reference.store.manifest import RelativePath
from clonelens.engine.reference.store.seeds import Keys, packed_seeds
from clonelens.engine.reference.store.shards import (
    damaged,
    inflate,
    map_shard,
    read_shard,
    shard_name,
    write_shard,
)
from clonelens.search.words.index import WordIndex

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


class PackCounts(Struct, frozen=True):
    """What a pack holds. `skipped` has a reason by path, and `bodies` a count by group of languages."""

    files: int
    lines: int
    functions: int
    skipped: dict[str, str]
    bodies: dict[str, int] = {}


def functions_shard(pack: str, syntax_version: str) -> str:
    return shard_name("functions", pack, syntax_version)


def write_functions(
    index: str,
    name: str,
    functions: Iterable[Fragment],
    seeds: Mapping[str, bytes],
    words: WordIndex,
    census: PackCounts,
) -> None:
    """The functions are detached, and their paths relative to their library."""
    by_body: defaultdict[int, list[Fragment]] = defaultdict(list)
    for function in functions:
        by_body[function.key].append(function)
    records, end = [], 0
    rows: defaultdict[str, list[tuple[int, ...]]] = defaultdict(list)
    for key, copies in by_body.items():
        record = zlib.compress(msgspec.msgpack.encode([_with_offsets(copy, _steps) for copy in copies]), 1)
        records.append(record)
        start, end, body = end, end + len(record), copies[0]
        lines, only_tests = max(copy.body_lines for copy in copies), all(copy.is_test for copy in copies)
        rows[body.group].append((key, 0, start, end, body.size, lines, only_tests))
    census = replace(census, bodies={group: len(found) for group, found in rows.items()})
    postings = {group: np.array(found, POSTING).tobytes() for group, found in rows.items()}
    write_shard(
        index,
        name,
        records,
        _Table(census, postings, list(seeds), memoryview(packed_seeds(list(seeds.values()))), words),
    )


def read_census(index: str, name: str) -> PackCounts:
    return read_shard(index, name, _Table)[1].census


def read_postings(index: str, name: str, group: str) -> Postings:
    return as_postings(read_shard(index, name, _Table)[1].postings.get(group, b"")).copy()


def read_seeds(index: str, name: str) -> tuple[list[str], Keys]:
    """The paths that the stored seeds number, and those seeds."""
    table = read_shard(index, name, _Table)[1]
    return table.seeded_files, np.frombuffer(table.seeds, "<u8", len(table.seeds) // 8)


def read_words(index: str, name: str) -> WordIndex:
    words = read_shard(index, name, _Table)[1].words
    if not words.is_sound:
        raise damaged(index, f"{name} has malformed words")
    return words


def as_postings(content: bytes | memoryview) -> Postings:
    return np.frombuffer(content, POSTING, len(content) // POSTING.itemsize)


def read_copies(index: str, name: str, postings: Postings) -> Iterator[Sequence[Fragment]]:
    """The functions of each posting."""
    data, _ = map_shard(index, name)
    for key, start, end in postings[["key", "start", "end"]].tolist():
        try:
            copies = [
                _with_offsets(one, _sums) for one in _DECODER.decode(inflate(index, name, data[start:end]))
            ]
            msgspec.convert([copy.path for copy in copies], list[RelativePath])
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise damaged(index, f"{name} has a malformed record") from error
        if not copies or not all(_is_sound(copy, key) for copy in copies):
            raise damaged(index, f"{name} has a malformed function")
        yield copies


class _Table(Struct, frozen=True):
    census: PackCounts
    postings: dict[str, bytes]
    seeded_files: list[str]
    seeds: memoryview
    words: WordIndex


_DECODER = msgspec.msgpack.Decoder(list[Fragment])
_FIRST_BYTES_OF_TOKENS = bytes(byte for byte in range(256) if byte & KIND_MASK <= max(TokenKind))
_COMPARED_ROLES = bytes(role for role in range(256) if not role & Role.NOT_COMPARED)


def _with_offsets(function: Fragment, convert: Callable[[bytes], bytes]) -> Fragment:
    tokens = function.file.tokens
    spans, word_offsets = convert(tokens.packed_spans), convert(tokens.packed_word_offsets)
    tokens = replace(tokens, packed_spans=spans, packed_word_offsets=word_offsets)
    return replace(function, file=replace(function.file, tokens=tokens))


def _steps(offsets: bytes) -> bytes:
    """The steps from one offset to the next compress far better than the offsets."""
    numbers = np.frombuffer(bytes(4) + offsets, "<u4")
    return packed(numbers[1:] - numbers[:-1])


def _sums(steps: bytes) -> bytes:
    return np.frombuffer(steps, "<u4").cumsum(dtype="<u4").tobytes()


def _is_sound(function: Fragment, key: int) -> bool:
    """Whether it keeps the promises that the code which scores and shows functions relies on."""
    file, tokens = function.file, function.file.tokens
    count, body_roles = len(tokens), tokens.packed_roles[function.body_first : function.body_last]
    return (
        function.key == key
        and len(tokens.packed_spans) == 2 * len(tokens.packed_values) == 8 * count
        and len(tokens.packed_word_offsets) == 4 * count + 4
        and len(tokens.packed_words) % 4 == len(tokens.packed_statements) % 8 == 0
        and 0 == function.first <= function.body_first < function.body_last <= function.last == count
        and function.size == len(body_roles) - len(body_roles.translate(None, _COMPARED_ROLES)) > 0
        and not tokens.packed_values[::4].translate(None, _FIRST_BYTES_OF_TOKENS)
        and 0 <= file.origin <= min(function.start, tokens.spans.min())
        and max(function.end, tokens.spans.max()) <= file.origin + len(file.text) + 1 < 1 << 31
        and 1 <= function.start_line <= function.end_line < 1 << 31
    )
