"""Which tokens of two functions correspond. Statements are paired first, so that matches do not scatter."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from rapidfuzz.distance import Indel, Levenshtein

from clonelens.diff.placed_tokens import PlacedTokens

Match = tuple[int, int]

# Statements less alike than this are different statements, not one that was edited.
_EDITED_LIKENESS = 0.5
_MOST_STATEMENT_PAIRS = 10_000


def matching_tokens(a: PlacedTokens, texts_a: Sequence[str], b: PlacedTokens) -> list[Match]:
    """Pairs of indices, rising on both sides, of equal tokens. `texts_a` stands in for a's spellings."""
    codes: dict[str, int] = {}
    first, second = ([codes.setdefault(text, len(codes)) for text in texts] for texts in (texts_a, b.texts))
    matches = list(_within(first, range(a.head), second, range(b.head), 0))
    if first[a.head :] == second[b.head :]:
        return matches + list(zip(range(a.head, len(first)), range(b.head, len(second)), strict=True))
    statements_a = [tuple(first[start:end]) for start, end in pairwise(a.statements)]
    statements_b = [tuple(second[start:end]) for start, end in pairwise(b.statements)]
    paired = [(-1, -1), *_paired(statements_a, statements_b), (len(statements_a), len(statements_b))]
    for (before_a, before_b), (i, j) in pairwise(paired):
        # What lies between two pairs may be the same code, broken into lines in another way.
        ends_a, ends_b = (
            [a.statements[before_a + 1], *a.statements[i : i + 2]],
            [b.statements[before_b + 1], *b.statements[j : j + 2]],
        )
        for span_a, span_b in zip(pairwise(ends_a), pairwise(ends_b), strict=True):
            matches += _within(first, range(*span_a), second, range(*span_b), _EDITED_LIKENESS)
    return matches


def _within(first: list[int], in_a: range, second: list[int], in_b: range, floor: float) -> Iterator[Match]:
    left, right = first[in_a.start : in_a.stop], second[in_b.start : in_b.stop]
    if left == right:
        yield from zip(in_a, in_b, strict=True)
    elif left and right and Indel.normalized_similarity(left, right) >= floor:
        for block in Levenshtein.editops(left, right).as_matching_blocks():
            yield from zip(in_a[block.a :], in_b[block.b : block.b + block.size], strict=False)


def _paired(left: Sequence[tuple[int, ...]], right: Sequence[tuple[int, ...]]) -> Iterator[Match]:
    """Equal statements, and between them those that were edited."""
    done_a = done_b = 0
    for block in Indel.editops(left, right).as_matching_blocks():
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
