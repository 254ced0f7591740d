"""Classes that were copied whole for another subject, as CustomerService is from UserService.

They share no seed, since every name differs, and each small method alone looks like a common idiom.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, pairwise

import numpy as np
from msgspec.structs import replace

from clonelens.core.fragments import Fragment, ParsedFile
from clonelens.core.streams import Streams, grams
from clonelens.search.alignment import Overlap, SetOverlap, numbered, shape_strings
from clonelens.search.blocks.cutting import Seeded, block_at
from clonelens.search.blocks.finding import Search
from clonelens.search.signals import are_retold

_Class = tuple[Seeded, int, int]


def retold_classes(search: Search) -> list[tuple[Fragment, Fragment]]:
    """Each as the block from its first method to its last, under the name of the class."""
    sides = [(_block(*a), _block(*b)) for a, b in _of_equal_sizes(search)]
    pairs = [(a, b) for a, b in sides if a.size == b.size and a.accepted is None and b.accepted is None]
    if not pairs:
        return []
    blocks, first, second = numbered(pairs)
    streams = Streams(blocks)
    shapes = Overlap(shape_strings(streams), first, second)
    words = SetOverlap(*grams(*streams.words(), 1), first, second)
    return list(compress(pairs, are_retold(streams, first, second, shapes, words)))


def _of_equal_sizes(search: Search) -> Iterator[tuple[_Class, _Class]]:
    """Like anchors, each is paired with only a few others, so that many cost their number."""
    is_asked = np.ones(len(search.files), np.bool_) if search.asked is None else search.asked
    wanted = {key for file in compress(search.files, is_asked) for key, _, _ in file.classes}
    alike: defaultdict[int, tuple[list[_Class], list[_Class]]] = defaultdict(lambda: ([], []))
    for file, asked in zip(search.files, is_asked.tolist(), strict=True):
        for key, first, last in file.classes:
            if key in wanted:
                alike[key][not asked].append((file, first, last))
    for ours, others in alike.values():
        yield from () if search.across else pairwise(ours)
        yield from ((one, other) for one in ours for other in others[: search.reach])


def _block(source: Seeded, first: int, last: int) -> Fragment:
    block = block_at(source.path, ParsedFile(source.file, source.functions), first, last, source.library)
    method = next(one for one in source.functions if one.first == first)
    return replace(block, name=method.name.rpartition(".")[0] or block.name)
