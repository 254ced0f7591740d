"""The durable shards: source files, byte for byte, each compressed by itself.

Everything else in an index can be derived from them. A change here needs a new FORMAT_VERSION.
"""

import re
import zlib
from collections.abc import Mapping
from itertools import accumulate

from xxhash import xxh3_128_digest

from clonelens.engine.reference.store.manifest import Pack, RelativePath
from clonelens.engine.reference.store.shards import inflate, read_shard, shard_name, write_shard

_UNPORTABLE = re.compile(r"[\\\ud800-\udfff]")


def portable(path: str) -> str:
    """A path with forward slashes, with the bytes that are no text, and backslashes, percent-encoded."""
    return _UNPORTABLE.sub(lambda found: f"%{ord(found[0]) & 0xFF:02X}", path)


def pack_of(library: str, files: Mapping[str, bytes]) -> Pack:
    contents = [(path, xxh3_128_digest(content)) for path, content in files.items()]
    return Pack(shard_name("sources", library, contents), min(files), max(files))


def write_sources(index: str, pack: str, files: Mapping[str, bytes]) -> None:
    records = [zlib.compress(content) for content in files.values()]
    ends = accumulate(map(len, records))
    table = {path: (end - len(record), end) for path, record, end in zip(files, records, ends, strict=True)}
    write_shard(index, pack, records, table)


def stored_paths(index: str, pack: str) -> list[str]:
    return list(read_shard(index, pack, _Table)[1])


def read_sources(index: str, pack: str, only: str | None = None) -> dict[str, bytes]:
    data, table = read_shard(index, pack, _Table)
    return {
        path: inflate(index, pack, data[start:end])
        for path, (start, end) in table.items()
        if only in (None, path)
    }


_Table = dict[RelativePath, tuple[int, int]]
