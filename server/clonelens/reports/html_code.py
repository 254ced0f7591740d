"""The code that the HTML report shows side by side, packed so that the page stays small and opens at once."""

import gzip
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations, islice

import msgspec
import numpy as np
from msgspec import Struct

from clonelens.core.fragments import Fragment
from clonelens.core.results import Pair
from clonelens.diff.likeness import likeness_of
from clonelens.diff.nearness import nearness
from clonelens.diff.side_by_side import Mark, Row, Side, differences, listing

# The page unpacks this many entries' code when one of them is opened.
CHUNK_SIZE = 50
# Among so few texts every two are compared, and among so many the closest is sought only along the links.
_FEW_TEXTS, _MOST_TEXTS = 3, 500


class _Comparison(Struct, frozen=True, rename="camel"):
    """`a` and `b` index the texts, and marks are by line."""

    a: int
    b: int
    likeness: str
    renames: Sequence[tuple[str, str]]
    rows: Sequence[Row]
    marks_a: dict[int, Sequence[Mark]]
    marks_b: dict[int, Sequence[Mark]]


def packed(records: Iterable[object]) -> list[str]:
    """Each chunk is JSON, gzipped and then in base 64."""
    chunks, rest = [], iter(records)
    while chunk := list(islice(rest, CHUNK_SIZE)):
        chunks.append(b64encode(gzip.compress(msgspec.json.encode(chunk), 6, mtime=0)).decode())
    return chunks


def code_record(
    members: Sequence[Fragment], pairs: Sequence[Pair], is_star: bool = False
) -> dict[str, object]:
    """Each member's text, and how it differs from that of its closest twin.

    The `pairs` join all members. With `is_star`, and across two code bases, a twin must be in one of them.
    """
    texts: dict[tuple[int, str], int] = {}
    listings = [listing(member) for member in members]
    text_of = [
        texts.setdefault((one.exact, text), len(texts))
        for one, (_, text) in zip(members, listings, strict=True)
    ]
    firsts = list({text: member for member, text in zip(members, text_of, strict=True)}.values())
    is_linked = is_star or len(texts) > _MOST_TEXTS or any(one.library for one in members)
    twins = _linked_twins(members, pairs) if is_linked else _closest_twins(firsts, text_of)
    wanted = {frozenset((text_of[one], text_of[twin])) for one, twin in enumerate(twins)}
    if len(texts) <= _FEW_TEXTS:
        wanted |= set(map(frozenset, combinations(range(len(texts)), 2)))
    return {
        "texts": [text for _, text in texts],
        "textOf": text_of,
        "twins": twins,
        "firstLines": [line for line, _ in listings],
        "notebookLines": [_notebook_lines(member) for member in members],
        "comparisons": [_comparison(firsts, *both) for both in sorted(map(sorted, wanted)) if len(both) > 1],
    }


def _closest_twins(firsts: Sequence[Fragment], text_of: Sequence[int]) -> list[int]:
    near = nearness(firsts, firsts) if len(firsts) > 2 else np.ones((len(firsts), len(firsts)))
    counts = Counter(text_of)
    np.fill_diagonal(near, [2 if counts[text] > 1 else -1 for text in range(len(firsts))])
    holders: dict[int, list[int]] = {}
    for member, text in enumerate(text_of):
        holders.setdefault(text, []).append(member)
    closest = near.argmax(axis=1).tolist()
    return [
        next(one for one in holders[closest[text]] if one != member) for member, text in enumerate(text_of)
    ]


def _linked_twins(members: Sequence[Fragment], pairs: Sequence[Pair]) -> list[int]:
    numbers = {member.place: number for number, member in enumerate(members)}
    twins = list(range(len(members)))
    for pair in sorted(pairs, key=lambda one: (one.a.exact == one.b.exact, one.score)):
        if pair.a.place in numbers:
            a, b = numbers[pair.a.place], numbers[pair.b.place]
            twins[a], twins[b] = b, a
    return twins


def _comparison(firsts: Sequence[Fragment], *texts: int) -> _Comparison:
    a, b = sorted(texts, key=lambda text: firsts[text].exact)  # In this order both share one edit script.
    found, likeness = differences(firsts[a], firsts[b]), likeness_of(firsts[a], firsts[b])
    renames = list(dict.fromkeys(found.renames))
    return _Comparison(a, b, str(likeness), renames, found.rows, _marks(found.a), _marks(found.b))


def _notebook_lines(member: Fragment) -> list[tuple[int, int]]:
    """Each line's cell, and its number there."""
    lines = member.file.notebook_lines
    return [(line.cell, line.in_cell) for line in lines if member.top <= line.start < member.end]


def _marks(side: Side) -> dict[int, Sequence[Mark]]:
    return {line: marks for line, marks in enumerate(side.marks) if marks}
