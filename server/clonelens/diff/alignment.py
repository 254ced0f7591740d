"""Which symbols of two sequences correspond. Statements are paired first, so that matches do not scatter."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from rapidfuzz.distance import Indel, Levenshtein

Match = tuple[int, int]

# Statements less alike than this are different statements, not one that was edited.
_EDITED_LIKENESS = 0.5
_MOST_STATEMENT_PAIRS = 10_000


def paired_parts(
    a: Sequence[int], breaks_a: Sequence[int], b: Sequence[int], breaks_b: Sequence[int]
) -> Iterator[tuple[range, range]]:
    """The statements that face each other, and the stretches between those, given where statements begin."""
    if a[breaks_a[0] :] == b[breaks_b[0] :]:
        yield range(breaks_a[0], len(a)), range(breaks_b[0], len(b))
        return
    left = [tuple(a[start:end]) for start, end in pairwise(breaks_a)]
    right = [tuple(b[start:end]) for start, end in pairwise(breaks_b)]
    paired = [(-1, -1), *_paired(left, right), (len(left), len(right))]
    for (before_a, before_b), (i, j) in pairwise(paired):
        # What lies between two pairs may be the same code, broken into statements in another way.
        if i > before_a + 1 or j > before_b + 1:
            yield range(breaks_a[before_a + 1], breaks_a[i]), range(breaks_b[before_b + 1], breaks_b[j])
        if i < len(left):
            yield range(breaks_a[i], breaks_a[i + 1]), range(breaks_b[j], breaks_b[j + 1])


def matches_within(
    first: Sequence[int], in_a: range, second: Sequence[int], in_b: range, floor: float = _EDITED_LIKENESS
) -> list[Match]:
    """The equal symbols of two parts, unless they are less alike than `floor`."""
    left, right = first[in_a.start : in_a.stop], second[in_b.start : in_b.stop]
    if left == right:
        return list(zip(in_a, in_b, strict=True))
    matches: list[Match] = []
    if left and right and Indel.normalized_similarity(left, right) >= floor:
        for block in Levenshtein.editops(left, right).as_matching_blocks():
            matches += zip(in_a[block.a :], in_b[block.b : block.b + block.size], strict=False)
    return matches


def _paired(left: Sequence[tuple[int, ...]], right: Sequence[tuple[int, ...]]) -> Iterator[Match]:
    """Equal statements, and between them those that were edited."""
    done_a = done_b = 0
    for block in Indel.editops(left, right).as_matching_blocks():
        if block.a > done_a and block.b > done_b:
            edited = _closest(left[done_a : block.a], right[done_b : block.b])
            yield from ((done_a + i, done_b + j) for i, j in edited)
        done_a, done_b = block.a + block.size, block.b + block.size
        yield from zip(range(block.a, done_a), range(block.b, done_b), strict=True)


def _closest(left: Sequence[tuple[int, ...]], right: Sequence[tuple[int, ...]]) -> list[Match]:
    """The pairs, in order on both sides, with the greatest likeness in all."""
    is_only_rewrapped = [code for one in left for code in one] == [code for one in right for code in one]
    if is_only_rewrapped or len(left) * len(right) > _MOST_STATEMENT_PAIRS:
        return []
    best = [[0.0] * (len(right) + 1) for _ in range(len(left) + 1)]
    for i, one in enumerate(left):
        for j, other in enumerate(right):
            likeness = Indel.normalized_similarity(one, other, score_cutoff=_EDITED_LIKENESS)
            best[i + 1][j + 1] = max(best[i][j] + likeness, best[i][j + 1], best[i + 1][j])
    pairs = []
    i, j = len(left), len(right)
    while i and j:
        if best[i][j] == best[i - 1][j]:
            i -= 1
        elif best[i][j] == best[i][j - 1]:
            j -= 1
        else:
            i, j = i - 1, j - 1
            pairs.append((i, j))
    return pairs[::-1]


def slides(text: Sequence[str], start: int, stop: int, above: int, below: int) -> list[int]:
    """How far an insertion can move within so much above and below it, and leave the same text."""
    up = takewhile(lambda by: text[start + by] == text[stop + by], range(-1, -above, -1))
    down = takewhile(lambda by: text[start + by - 1] == text[stop + by - 1], range(1, below))
    return [0, *up, *down]
