"""Classes that were copied whole for another subject, as CustomerService is from UserService.

They share no seed, since every name differs, and each small method alone looks like a common idiom.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import compress, product

import numpy as np
from msgspec.structs import replace

from clonelens.core.fragments import Fragment, ParsedFile, Place
from clonelens.core.streams import Streams
from clonelens.core.tokens import Role
from clonelens.search.alignment import Overlap, numbered, shape_strings
from clonelens.search.blocks.cutting import Seeded, block_at
from clonelens.search.blocks.finding import Search
from clonelens.search.signals import are_retold, shared_words

_Class = tuple[Seeded, int, int]

_REACH = 3


def retold_classes(search: Search) -> list[tuple[Fragment, Fragment]]:
    """Each as the block from its first method to its last, under the name of the class."""
    block, candidates = cache(_block), list(_of_equal_sizes(search))
    sides = ((block(*a), block(*b)) for a, b in compress(candidates, _are_retold(candidates)))
    found = [(a, b) for a, b in sides if a.accepted is None and b.accepted is None]
    return list(_nearest(found)) if search.asked is None else found


def _are_retold(pairs: Sequence[tuple[_Class, _Class]]) -> Iterable[bool]:
    """Few are, so this is asked of their bare tokens, before they are made into blocks."""
    if not pairs:
        return ()
    body = cache(_as_one_body)
    bodies, first, second = numbered([(body(*a), body(*b)) for a, b in pairs], id)
    streams = Streams(bodies)
    shapes = Overlap(shape_strings(streams), first, second)
    return are_retold(streams, first, second, shapes, shared_words(streams, first, second))


def _as_one_body(source: Seeded, first: int, last: int) -> Fragment:
    size = int(np.count_nonzero(source.file.tokens.roles[first:last] & Role.NOT_COMPARED == 0))
    return replace(source.functions[0], body_first=first, body_last=last, size=size)


def _of_equal_sizes(search: Search) -> Iterator[tuple[_Class, _Class]]:
    """Each is tried with only a few others, nearest first, and with the same ones whichever file is asked."""
    is_asked = np.ones(len(search.files), np.bool_) if search.asked is None else search.asked
    wanted = {key for file in compress(search.files, is_asked) for key, _, _ in file.classes}
    alike: defaultdict[int, list[tuple[_Class, bool]]] = defaultdict(list)
    for file, asked in zip(search.files, is_asked.tolist(), strict=True):
        for key, first, last in file.classes:
            if key in wanted:
                alike[key].append(((file, first, last), asked))
    for found in alike.values():
        if search.across:
            ours, others = ([one for one, asked in found if asked == side] for side in (True, False))
            yield from product(ours, others[: 2 * _REACH])
            continue
        for step in range(1, _REACH + 1):
            steps = zip(found, found[step:], strict=False)
            yield from ((a, b) for (a, asks_a), (b, asks_b) in steps if asks_a or asks_b)


def _nearest(pairs: list[tuple[Fragment, Fragment]]) -> Iterator[tuple[Fragment, Fragment]]:
    """One twin before each class and one after it are enough to join a family."""
    has_later, has_earlier = set[Place](), set[Place]()
    for a, b in pairs:
        if a.place not in has_later or b.place not in has_earlier:
            yield a, b
        has_later.add(a.place)
        has_earlier.add(b.place)


def _block(source: Seeded, first: int, last: int) -> Fragment:
    block = block_at(source.path, ParsedFile(source.file, source.functions), first, last, source.library)
    method = next(one for one in source.functions if one.first == first)
    return replace(block, name=method.name.rpartition(".")[0] or block.name)
