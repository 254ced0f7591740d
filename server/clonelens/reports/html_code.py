"""The code that the HTML report shows side by side, packed so that the page stays small and opens at once."""

import gzip
from base64 import b64encode
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from clonelens.core.fragments import Fragment
from clonelens.core.results import Pair
from clonelens.diff.side_by_side import Mark, Row, Side, differences, listing, renames_phrase
from clonelens.reports import wording

# The page unpacks this many entries' code when one of them is opened.
CHUNK_SIZE = 50


class Copies(Struct, frozen=True):
    """Functions, and pairs that join them all."""

    members: Sequence[Fragment]
    pairs: Sequence[Pair]


class _Comparison(Struct, frozen=True, rename="camel"):
    """`a` and `b` index the members, and marks are by line. Equal texts need no rows."""

    a: int
    b: int
    score: float
    likeness: str
    renames: str = ""
    rows: Sequence[Row] = ()
    marks_a: dict[int, Sequence[Mark]] = {}
    marks_b: dict[int, Sequence[Mark]] = {}


def packed_code(entries: Sequence[Copies]) -> list[str]:
    """Each chunk is JSON, gzipped and then in base 64."""
    chunks = []
    for start in range(0, len(entries), CHUNK_SIZE):
        chunk = [_code(entry) for entry in entries[start : start + CHUNK_SIZE]]
        chunks.append(b64encode(gzip.compress(msgspec.json.encode(chunk), 6, mtime=0)).decode())
    return chunks


def _code(entry: Copies) -> dict[str, object]:
    numbers = {member.place: number for number, member in enumerate(entry.members)}
    texts: dict[str, int] = {}
    listings = [listing(member) for member in entry.members]
    text_numbers = [texts.setdefault(text, len(texts)) for _, text in listings]
    comparisons = []
    for pair in entry.pairs:
        head = (
            numbers[pair.a.place],
            numbers[pair.b.place],
            pair.score,
            str(wording.likeness(pair)),
        )
        if text_numbers[head[0]] == text_numbers[head[1]]:
            comparisons.append(_Comparison(*head))
        else:
            found = differences(pair.a, pair.b)
            comparisons.append(
                _Comparison(*head, renames_phrase(found), found.rows, _marks(found.a), _marks(found.b))
            )
    return {
        "texts": list(texts),
        "textOf": text_numbers,
        "firstLines": [line for line, _ in listings],
        "notebookLines": [_notebook_lines(member) for member in entry.members],
        "comparisons": comparisons,
    }


def _notebook_lines(member: Fragment) -> list[int]:
    """On disk they need not follow each other."""
    return [line.on_disk for line in member.file.notebook_lines if member.top <= line.start < member.end]


def _marks(side: Side) -> dict[int, Sequence[Mark]]:
    return {line: marks for line, marks in enumerate(side.marks) if marks}
