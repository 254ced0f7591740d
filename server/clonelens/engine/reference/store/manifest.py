"""The file that says which shards make up an index. Replacing it commits a build.

All but `Graph` is the durable format: a change needs a new FORMAT_VERSION, and a reader for the old one.
"""

import os
from typing import Annotated
from urllib.parse import quote, unquote_to_bytes

import msgspec
from msgspec import Meta, Raw, Struct
from xxhash import xxh3_128_hexdigest

from clonelens.core.errors import CloneLensError
from clonelens.core.files import shown_path, write_atomically
from clonelens.engine.reference.store import shards

FILE = "clonelens-index.json"
FORMAT_VERSION = 1

ShardName = Annotated[str, Meta(pattern=rf"\A{shards.NAME_PATTERN}\Z")]
# Forward slashes, and no step that leads upward.
RelativePath = Annotated[str, Meta(pattern=r"\A(?!(?:[^/]*/)*\.{0,2}(?:/|\Z))[^\\\x00]+\Z")]
LibraryName = Annotated[str, Meta(pattern=r"\A(?!\.\.?\Z)[^/\\\x00]+\Z")]


class Pack(Struct, frozen=True):
    """A shard with the sources of a library's files from `first` to `last`, in the order of their paths."""

    name: ShardName
    first: RelativePath
    last: RelativePath


class Library(Struct, frozen=True):
    """One indexed folder. `location` is its absolute path, percent-encoded."""

    name: LibraryName
    location: str
    exclude: tuple[str, ...] = ()
    packs: tuple[Pack, ...] = ()

    @property
    def folder(self) -> str:
        return unquote_to_bytes(self.location).decode(errors="surrogateescape")


class Versions(Struct, frozen=True):
    """Of the code that derives functions from sources, and of the encoder that derives vectors from them."""

    syntax: str
    encoder: str


class Graph(Struct, frozen=True):
    """A shard with the bodies of one group of languages in some packs."""

    name: ShardName
    group: str
    packs: tuple[ShardName, ...]


class IndexManifest(Struct, frozen=True):
    """`derived` means something only to code with the same versions."""

    libraries: tuple[Library, ...]
    versions: Versions = msgspec.field(name="fingerprints")
    derived: Raw


def encode_location(folder: str) -> str:
    return quote(folder.encode(errors="surrogateescape"), safe="/\\: @+")


def looks_like_index(folder: str) -> bool:
    """Finished or not."""
    return any(os.path.lexists(os.path.join(folder, name)) for name in (FILE, shards.FOLDER))


def read_manifest(index: str) -> IndexManifest:
    path, where = os.path.join(index, FILE), shown_path(index)
    if not looks_like_index(index):
        cause = "is not a clonelens index" if os.path.lexists(index) else "does not exist"
        raise CloneLensError(f"{where} {cause}; make one with `clonelens index build DIR --output INDEX`")
    remedy = "run `clonelens index build` again"
    if os.path.islink(path) or not os.path.isfile(path):
        raise shards.DamagedIndexError(f"the index {where} is unfinished, or has lost its {FILE}; {remedy}")
    try:
        with open(path, "rb") as file:
            content = file.read(_MAX_BYTES)
        if (version := msgspec.json.decode(content, type=_Header).version) > FORMAT_VERSION:
            raise CloneLensError(
                f"the index {where} has format {version}, from a newer clonelens; upgrade to read it"
            )
        envelope = msgspec.json.decode(content, type=_Envelope)
        if xxh3_128_hexdigest(bytes(envelope.contents)) != envelope.checksum:
            raise ValueError("wrong checksum")
        return msgspec.json.decode(envelope.contents, type=IndexManifest)
    except OSError as error:
        raise CloneLensError(f"cannot read {shown_path(path)}: {error.strerror}") from error
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise shards.DamagedIndexError(f"the index {where} has a damaged {FILE}; {remedy}") from error


def manifest_state(index: str) -> tuple[int, ...]:
    """Differs after each commit."""
    try:
        status = os.lstat(os.path.join(index, FILE))
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


def graphs_of(index: str, manifest: IndexManifest) -> tuple[Graph, ...]:
    """For a manifest with this release's versions."""
    packs = {pack.name for library in manifest.libraries for pack in library.packs}
    try:
        graphs = msgspec.json.decode(manifest.derived, type=tuple[Graph, ...])
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise shards.damaged(index, f"{FILE} has a malformed list of graphs") from error
    if not all(packs.issuperset(graph.packs) for graph in graphs):
        raise shards.damaged(index, f"{FILE} lists a graph of unknown packs")
    return graphs


def write_manifest(index: str, manifest: IndexManifest) -> None:
    contents = msgspec.json.encode(manifest)
    envelope = _Envelope(FORMAT_VERSION, xxh3_128_hexdigest(contents), Raw(contents))
    write_atomically(os.path.join(index, FILE), msgspec.json.encode(envelope) + b"\n")


_MAX_BYTES = 256 << 20


class _Header(Struct):
    version: Annotated[int, Meta(ge=1)]


class _Envelope(_Header):
    checksum: str
    contents: Raw
