"""The sources that a file's source map names."""

import os
import re
from binascii import a2b_base64
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import islice

import msgspec

from clonelens.core.files import is_inside, peek
from clonelens.workspace.peeking import stamp_of

_MAX_BYTES = 20 << 20
_TAIL_BYTES = 400
_MOST_SOURCES = 20
_LINK = re.compile(rb"^/[/*][#@] ?sourceMappingURL=([^\s*]+)[\s*/]*\Z", re.M)
_END_OF_INLINE_MAP = re.compile(rb"[\w+/=]{300,}[\s*/]*")
_BUNDLER_PREFIX = re.compile(r"\w+://[^/]*/")


class _Map(msgspec.Struct, rename="camel"):
    sources: list[str | None] = []
    source_root: str | None = None


def links_to_map(path: str) -> bool:
    """Whether the file ends in the comment that names a map, or holds one."""
    tail = peek(path, _TAIL_BYTES, at_end=True)
    return bool((b"sourceMappingURL" in tail and _LINK.search(tail)) or _END_OF_INLINE_MAP.fullmatch(tail))


def mapped_sources(path: str, names: Container[str], root: str) -> Iterator[str]:
    """Where below the root the sources may be. `names` are those beside the file."""
    folder, name = os.path.split(path)
    if f"{name}.map" in names:
        holder = f"{path}.map"
    elif not links_to_map(path):
        return
    elif link := _LINK.search(peek(path, _TAIL_BYTES, at_end=True)):
        is_inline = link[1].startswith(b"data:")
        holder = (
            path if is_inline else os.path.normpath(os.path.join(folder, link[1].decode(errors="replace")))
        )
    else:
        holder = path
    if not is_inside(holder, root):
        return
    for source in _sources(holder, holder == path, stamp_of(holder)):
        base, prefix = os.path.dirname(holder), _BUNDLER_PREFIX.match(source)
        while is_inside(base, root):
            place = os.path.normpath(os.path.join(base, source[prefix.end() :] if prefix else source))
            if is_inside(place, root):
                yield place
            # A bundler's paths start from some folder above.
            if not prefix or base == (base := os.path.dirname(base)):
                break


@lru_cache(maxsize=4096)
def _sources(holder: str, is_inline: bool, _stamp: object) -> tuple[str, ...]:
    data = peek(holder, _MAX_BYTES)
    try:
        if is_inline:
            link = _LINK.search(data)
            data = a2b_base64(link[1].partition(b",")[2]) if link else b""
        found = msgspec.json.decode(data, type=_Map)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return ()
    own = (one for one in found.sources if one and "node_modules/" not in one)
    start = found.source_root.removesuffix("/") + "/" if found.source_root else ""
    return tuple(start + one for one in islice(own, _MOST_SOURCES))
