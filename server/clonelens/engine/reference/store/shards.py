"""The checksummed files that an index is made of: some data, then a table that describes the data.

A shard is named after what it was made from, and appears in one step. Work is done if its shard is whole.
"""

import mmap
import os
import stat
import zlib
from collections.abc import Iterable
from typing import TypeVar

import msgspec
from xxhash import xxh3_128

from clonelens.core.errors import CloneLensError
from clonelens.core.files import replacing, shown_path

FOLDER = "clonelens-shards"
NAME_PATTERN = r"[0-9a-f]{32}\.[a-z]+"

Table = TypeVar("Table")

_LENGTH_BYTES = 8
_CHECKSUM_BYTES = 16
_MAX_RECORD_BYTES = 256 << 20
# The state of each file when it last passed its checksum.
_verified: dict[str, tuple[int, ...]] = {}


class DamagedIndexError(CloneLensError):
    """Holds nothing but its message, so that it survives the way back from a cluster."""


def damaged(index: str, what: str) -> DamagedIndexError:
    where = shown_path(index)
    return DamagedIndexError(f"the index {where} is damaged ({what}); run `clonelens index update {where}`")


def shard_name(kind: str, *inputs: object) -> str:
    return f"{xxh3_128(msgspec.msgpack.encode(inputs)).hexdigest()}.{kind}"


def write_shard(index: str, name: str, data: Iterable[bytes], table: object) -> None:
    encoded = msgspec.msgpack.encode(table)
    checksum = xxh3_128(name.encode())
    with replacing(os.path.join(index, FOLDER, name)) as draft, draft.open("wb") as file:
        for piece in (*data, encoded, len(encoded).to_bytes(_LENGTH_BYTES, "little")):
            checksum.update(piece)
            file.write(piece)
        file.write(checksum.digest())


def read_shard(index: str, name: str, kind: type[Table]) -> tuple[memoryview, Table]:
    """The data, mapped for as long as it is referred to, and the table."""
    data, table = map_shard(index, name)
    try:
        return data, msgspec.msgpack.decode(table, type=kind)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise damaged(index, f"{name} has a malformed table") from error


def map_shard(index: str, name: str) -> tuple[memoryview, memoryview]:
    """The data and the encoded table. A file is checksummed when first read, and again if it changes."""
    path, state = os.path.join(index, FOLDER, name), shard_state(index, name)
    try:
        with open(path, "rb") as file:
            content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except OSError as error:
        raise damaged(index, f"{name}: {error.strerror}") from error
    if _verified.get(path) != state:
        checksum = xxh3_128(name.encode())
        checksum.update(content[:-_CHECKSUM_BYTES])
        if checksum.digest() != content[-_CHECKSUM_BYTES:]:
            raise damaged(index, f"{name} fails its checksum")
        _verified[path] = state
    end = len(content) - _CHECKSUM_BYTES - _LENGTH_BYTES
    start = max(end - int.from_bytes(content[end:-_CHECKSUM_BYTES], "little"), 0)
    return content[:start], content[start:end]


def shard_state(index: str, name: str) -> tuple[int, ...]:
    """Differs once the file does. Links are refused, since they could lead out of the index."""
    try:
        status = os.lstat(os.path.join(index, FOLDER, name))
    except OSError as error:
        raise damaged(index, f"{name}: {error.strerror}") from error
    if not stat.S_ISREG(status.st_mode) or os.path.islink(os.path.join(index, FOLDER)):
        raise damaged(index, f"{name} is not a regular file")
    if status.st_size < _LENGTH_BYTES + _CHECKSUM_BYTES:
        raise damaged(index, f"{name} is cut short")
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def checksum_of(index: str, name: str) -> bytes:
    with open(os.path.join(index, FOLDER, name), "rb") as file:
        file.seek(-_CHECKSUM_BYTES, os.SEEK_END)
        return file.read()


def is_whole(index: str, name: str) -> bool:
    try:
        map_shard(index, name)
    except DamagedIndexError:
        return False
    return True


def inflate(index: str, name: str, record: memoryview) -> bytes:
    """A compressed record of a shard."""
    stream = zlib.decompressobj()
    try:
        content = stream.decompress(record, _MAX_RECORD_BYTES)
    except zlib.error as error:
        raise damaged(index, f"{name} has a malformed record") from error
    if not stream.eof:
        raise damaged(index, f"{name} has a malformed record")
    return content
