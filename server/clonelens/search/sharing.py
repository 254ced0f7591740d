"""How many code lines two fragments really share: lines that are equal, and in the same order.

Lines that differ only in the names of locals, in optional types or in their quotes are equal.
"""

from collections.abc import Sequence
from itertools import pairwise
from zlib import crc32

import numpy as np

from clonelens.core.census import line_heads
from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.results import Pair
from clonelens.core.tokens import KIND_MASK, Hashes, Offsets, Role, TokenKind
from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.strings import interpolated_names

_BATCH = 500


def shared_lines(pairs: Sequence[Pair]) -> list[int]:
    from rapidfuzz.distance import LCSseq

    keys = [(_layout(pair.a), _layout(pair.b)) for pair in pairs]
    distinct = {
        key: one
        for pair, both in zip(pairs, keys, strict=True)
        for key, one in zip(both, (pair.a, pair.b), strict=True)
    }
    fragments = list(distinct.values())
    hashed = (one for at in range(0, len(fragments), _BATCH) for one in _hashed(fragments[at : at + _BATCH]))
    lines = dict(zip(distinct, hashed, strict=True))
    shared = []
    for a, b in keys:
        (whole_a, lines_a), (whole_b, lines_b) = lines[a], lines[b]
        is_rewrapped = whole_a == whole_b
        shared.append(
            min(len(lines_a), len(lines_b)) if is_rewrapped else LCSseq.similarity(lines_a, lines_b)
        )
    return shared


def _layout(fragment: Fragment) -> tuple[int, int, int]:
    """Equal where the lines are."""
    return fragment.exact, fragment.body_lines, fragment.end - fragment.start


def _hashed(fragments: Sequence[Fragment]) -> list[tuple[int, list[int]]]:
    """Of each, a hash of all its code and one of each code line."""
    ranges = [(one.file.tokens, one.first, one.last) for one in fragments]
    values = np.frombuffer(b"".join([one.packed_values[4 * a : 4 * b] for one, a, b in ranges]), "<u4").copy()
    roles = np.frombuffer(b"".join([one.packed_roles[a:b] for one, a, b in ranges]), np.uint8)
    spans = np.frombuffer(b"".join([one.packed_spans[8 * a : 8 * b] for one, a, b in ranges]), "<i4")
    starts, ends = spans[::2], spans[1::2]
    bounds = np.cumsum([0, *(last - first for _, first, last in ranges)])
    tops = starts[bounds[:-1]]
    texts = [
        one.file.text[top - one.file.origin : one.end - one.file.origin]
        for one, top in zip(fragments, tops.tolist(), strict=True)
    ]
    text = b"\n".join(texts)
    shifts = (np.cumsum([0, *(len(one) + 1 for one in texts[:-1])]) - tops).astype(np.int32)
    shift = shifts.repeat(np.diff(bounds))
    starts, ends = starts + shift, ends + shift

    _blind_placeholders(values, text, starts, ends, fragments, bounds)
    values[roles & (Role.LOCAL | Role.LABEL) == Role.LOCAL] = TokenKind.NAME
    # What is a parameter around one block may be a global, or another cell's variable, around its twin.
    in_block = np.array([one.kind is FragmentKind.BLOCK for one in fragments]).repeat(np.diff(bounds))
    names = (in_block & (values & KIND_MASK == TokenKind.NAME.value) & (roles & Role.LABEL == 0)).nonzero()[0]
    values[names[np.frombuffer(text, np.uint8).take(starts[names], mode="clip") > ord("Z")]] = TokenKind.NAME
    is_named = np.array([one.kind is FragmentKind.FUNCTION and not one.is_unnamed for one in fragments])
    name_ends = (np.array([one.name_end for one in fragments], np.int32) + shifts)[is_named]
    values[starts.searchsorted(name_ends) - 1] = TokenKind.NAME
    values *= (roles & Role.NOT_COMPARED == 0) & (starts < ends)

    # With weights by position, the hash of a line is a difference of two sums and still knows its order.
    written = np.append(0, (values > 0).cumsum(dtype=np.uint32)).astype(np.uint32)
    sums, weighted = np.zeros((2, len(values) + 1), np.uint32)
    values.cumsum(out=sums[1:])
    (values * written[1:]).cumsum(out=weighted[1:])

    def hashes(first: Offsets, last: Offsets) -> list[int]:
        found: Hashes = weighted[last] - weighted[first] - written[first] * (sums[last] - sums[first])
        return found.tolist()  # type: ignore[no-any-return]

    heads = line_heads(text, starts, ends)
    lines = hashes(heads, np.maximum(np.append(heads[1:], len(values)), heads + 1))
    own = (lines[first:last] for first, last in pairwise(heads.searchsorted(bounds).tolist()))
    return list(zip(hashes(bounds[:-1], bounds[1:]), own, strict=True))


def _blind_placeholders(
    values: Hashes,
    text: bytes,
    starts: Offsets,
    ends: Offsets,
    fragments: Sequence[Fragment],
    bounds: Offsets,
) -> None:
    """A string's value is made blind to the variables that it interpolates."""
    strings = (values & KIND_MASK == TokenKind.STRING.value).nonzero()[0]
    distinct, firsts, inverse = np.unique(values[strings], return_index=True, return_inverse=True)
    firsts = strings[firsts]
    owners = bounds.searchsorted(firsts, side="right") - 1
    for number, (start, end, owner) in enumerate(
        np.column_stack((starts[firsts], ends[firsts], owners)).tolist()
    ):
        written = text[start:end]
        if b"{" in written or b"$" in written or b"\\(" in written:
            spelling = written.decode(errors="replace")
            if names := list(interpolated_names(spelling, LANGUAGES[fragments[owner].language])):
                for name in reversed(names):
                    spelling = spelling[: name.start()] + spelling[name.end() :]
                distinct[number] = crc32(spelling.replace("'", '"').encode())
    values[strings] = distinct[inverse]
