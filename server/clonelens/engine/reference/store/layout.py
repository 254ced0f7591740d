"""Reads and checks the bytes of a saved usearch graph.

usearch follows the links in a file without looking at them, so a forged one could make it read any memory.
A checksum is no guard against that: whoever forges a file can compute one.
"""

import struct

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

# The vectors: rows and bytes a row. After them a head: the magic, the version, the kinds of metric, scalar,
# key and slot, the numbers of present and removed vectors, the dimensions, and whether keys repeat.
_MATRIX = struct.Struct("<II")
_HEAD = struct.Struct("<7s6x4sQQQ?22x")
_INNER_PRODUCT_OF_HALVES = b"i\x0c\x0e\x0f"
# Then the nodes, the links a node above the base level and at it, the top level, and the entry node.
_GRAPH = struct.Struct("<5Q")
# Then each node's level, and each node: its key, its level, and for each level a count and that many links.
_NODE_HEAD_BYTES = 10
_NODES_PER_BLOCK = 8192


class Layout(Struct, frozen=True):
    """`vectors` and `keys` have a row for each node. `starts` are the nodes' offsets in `content`."""

    content: NDArray[np.uint8]
    vectors: NDArray[np.float16]
    keys: NDArray[np.int64]
    levels: NDArray[np.int64]
    starts: NDArray[np.int64]
    links: int


def read_layout(data: memoryview, links: int) -> Layout:
    """Raises ValueError unless the sizes agree with each other and with the length of the data."""
    content = np.frombuffer(data, np.uint8)
    try:
        rows, row_bytes = _MATRIX.unpack_from(data)
        position = _MATRIX.size + rows * row_bytes
        magic, kinds, present, removed, dimensions, repeats = _HEAD.unpack_from(data, position)
        *shape, top_level, entry = _GRAPH.unpack_from(data, position + _HEAD.size)
    except (struct.error, OverflowError) as error:
        raise ValueError("cut short") from error
    _require((magic, kinds, repeats) == (b"usearch", _INNER_PRODUCT_OF_HALVES, False))
    _require(shape == [rows, links, 2 * links] and present + removed == rows > entry)
    _require(2 * dimensions == row_bytes > 0)
    position += _HEAD.size + _GRAPH.size
    levels = np.frombuffer(data, "<i2", rows, position).astype(np.int64)
    _require(levels.min() >= 0 and levels.max() == levels[entry] == top_level < 64)
    bounds = position + 2 * rows + np.cumsum(np.append(0, _offset_of_level(levels + 1, links)))
    _require(bounds[-1] == len(data))
    vectors = np.frombuffer(data, "<f2", rows * dimensions, _MATRIX.size).reshape(rows, dimensions)
    keys = _gather(content, bounds[:-1], 8).view("<i8")[:, 0]
    return Layout(content, vectors, keys, levels, bounds[:-1], links)


def check_nodes(layout: Layout) -> None:
    """Raises ValueError unless every vector is finite, and every link leads to a node that has its level."""
    content, levels = layout.content, layout.levels
    _require(np.array_equal(_gather(content, layout.starts + 8, 2).view("<i2")[:, 0], levels))
    for level in range(int(levels.max()) + 1):
        room = layout.links if level else 2 * layout.links
        offset = _offset_of_level(np.array(level), layout.links) if level else _NODE_HEAD_BYTES
        starts = layout.starts[levels >= level] + offset
        for first in range(0, len(starts), _NODES_PER_BLOCK):
            lists = _gather(content, starts[first : first + _NODES_PER_BLOCK], 4 * (1 + room)).view("<u4")
            targets = lists[:, 1:][np.arange(room) < lists[:, :1]]
            _require(lists[:, 0].max() <= room and targets.max(initial=0) < len(levels))
            _require(not level or bool((levels[targets] >= level).all()))
    for first in range(0, len(levels), _NODES_PER_BLOCK):
        _require((layout.vectors[first : first + _NODES_PER_BLOCK].view("<u2") & 0x7FFF).max() < 0x7C00)


def _offset_of_level(level: NDArray[np.int64], links: int) -> NDArray[np.int64]:
    """In a node, for a level above the base."""
    return _NODE_HEAD_BYTES + 4 * (1 + 2 * links) + (level - 1) * 4 * (1 + links)


def _gather(content: NDArray[np.uint8], starts: NDArray[np.int64], width: int) -> NDArray[np.uint8]:
    return np.lib.stride_tricks.sliding_window_view(content, width)[starts]


def _require(condition: bool | np.bool_) -> None:
    if not condition:
        raise ValueError("not the graph that was written")
