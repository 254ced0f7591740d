"""Grows a pair of statements into the two longest runs of whole statements that resemble each other."""

from functools import lru_cache

from rapidfuzz.distance import LCSseq

from clonelens.core.fragments import SourceFile
from clonelens.core.seeds import COLUMNS, CONTENT_START, CONTENT_STOP, NEXT, PARENT, PREVIOUS, START, STOP

# The first and the last statement of each side.
Runs = tuple[int, int, int, int]

# What a token costs that only one side has. One that both have gains two.
_COST = 1.6
# A statement that is so many times as long as another gains nothing, even if it holds all of that.
_LOPSIDED = 1.01 + 2 / _COST
_COST_OF_A_STATEMENT = 0.8
_DEEPEST_DIP = 40
_LEAST_SHARE = 0.6
# How many statements each side may skip to find the next that resemble each other, or that are equal.
_SKIPS = (((0, 0), (1, 0), (0, 1)), ((1, 1), (2, 0), (0, 2)))
_LOOK_AHEAD = 7
# Shorter skeletons are equal by chance, and too short for their order to have changed.
_TELLING, _LONG = 4, 24


class Statements:
    """A file's table of statements, read in place. Where it `is_strict`, the content is its skeleton."""

    def __init__(self, file: SourceFile, is_strict: bool) -> None:
        seeds, self._bounds = file.seeds, memoryview(file.tokens.packed_statements).cast("i")
        table = memoryview(seeds.statements).cast("i")
        self.letters = seeds.content if is_strict else seeds.skeleton
        start, stop = (CONTENT_START, CONTENT_STOP) if is_strict else (START, STOP)
        self.starts, self.stops = table[start::COLUMNS], table[stop::COLUMNS]
        self._content, self._content_ends = (
            seeds.content,
            (table[CONTENT_START::COLUMNS], table[CONTENT_STOP::COLUMNS]),
        )
        self.previous, self.next, self.parents = (table[one::COLUMNS] for one in (PREVIOUS, NEXT, PARENT))

    def skeleton(self, statement: int) -> bytes:
        return self.letters[self.starts[statement] : self.stops[statement]]

    def few_from(self, statement: int, steps: memoryview) -> tuple[list[int], list[bytes]]:
        """It and the next few in one direction, and their skeletons."""
        letters, starts, stops = self.letters, self.starts, self.stops
        found, skeletons = [], []
        for _ in range(_LOOK_AHEAD):
            found.append(statement)
            skeletons.append(letters[starts[statement] : stops[statement]])
            if (statement := steps[statement]) < 0:
                break
        return found, skeletons

    def content(self, statement: int) -> bytes:
        return self._content[self._content_ends[0][statement] : self._content_ends[1][statement]]

    def tokens(self, first: int, last: int) -> int:
        """How many a run has, those that are not compared included."""
        return self._bounds[2 * last + 1] - self._bounds[2 * first]

    def holds(self, first: int, last: int, statement: int) -> bool:
        return first <= statement and self._bounds[2 * statement] < self._bounds[2 * last + 1]

    def meet(self, one: tuple[int, int], other: tuple[int, int]) -> bool:
        return self.holds(*one, other[0]) or self.holds(*other, one[0])

    def leads_to(self, statement: int, later: int) -> bool:
        """Whether a run goes on from one to the other."""
        while 0 <= (statement := self.next[statement]) < later:
            pass
        return statement == later


def grown(a: Statements, s: int, b: Statements, t: int) -> tuple[float, Runs] | None:
    """The best runs around two statements or around their parents, and how much those share.

    In one file `s` comes first, and the runs do not overlap.
    """
    best = None
    while s >= 0 and t >= 0 and not (a is b and a.stops[s] > b.starts[t]):
        one, other = a.skeleton(s), b.skeleton(t)
        if best and not _may_be_alike(one, other):
            break
        gain = _gain(one, other)
        after, last_a, last_b = _extended(a, s, b, t, True, b.starts[t] if a is b else None)
        before, first_a, first_b = _extended(a, s, b, t, False, a.stops[last_a] if a is b else None)
        total = gain + after + before
        if (gain < 0 or _only_look_alike(a, s, b, t)) and not (
            after and before
        ):  # An edge that differs is no part of the block.
            total -= gain
            first_a, first_b = (first_a, first_b) if before else (a.next[s], b.next[t])
            last_a, last_b = (last_a, last_b) if after else (a.previous[s], b.previous[t])
        if total > (best[0] if best else 0) and min(first_a, first_b, last_a, last_b) >= 0:
            best = total, (first_a, last_a, first_b, last_b)
        s, t = a.parents[s], b.parents[t]
    return best


def joined(a: Statements, b: Statements, found: list[Runs]) -> list[Runs]:
    """The longer runs that some make with the code between them, where that is the smaller part."""
    chains: list[tuple[Runs, int]] = []
    for runs in sorted(found):
        size = a.tokens(*runs[:2]) + b.tokens(*runs[2:])
        for index in range(len(chains) - 1, max(len(chains) - 4, -1), -1):
            (first_a, last_a, first_b, last_b), shared = chains[index]
            whole = a.tokens(first_a, runs[1]) + b.tokens(first_b, runs[3])
            if (
                shared + size >= _LEAST_SHARE * whole
                and a.leads_to(last_a, runs[0])
                and b.leads_to(last_b, runs[2])
            ):
                chains[index] = (first_a, runs[1], first_b, runs[3]), shared + size
                break
        else:
            chains.append((runs, size))
    return list({runs for runs, _ in chains} - set(found))


def _may_be_alike(one: bytes, other: bytes) -> bool:
    return one[:1] == other[:1] and len(one) < 2 * len(other) < 4 * len(one)


def _gain(one: bytes, other: bytes) -> float:
    if one == other:
        return 2 * len(one)
    shared = 2 * LCSseq.similarity(one, other)
    if len(one) >= _LONG and 2 * shared > len(one) + len(other):  # What has only moved counts half.
        shared = shared // 2 + LCSseq.similarity(_sorted(one), _sorted(other))
    return shared - _COST * (len(one) + len(other) - shared)


@lru_cache(maxsize=4096)
def _sorted(skeleton: bytes) -> bytes:
    return bytes(sorted(skeleton))


def _extended(
    a: Statements, s: int, b: Statements, t: int, is_forward: bool, limit: int | None
) -> tuple[float, int, int]:
    """The gain of going on in one direction, and the statements where that is greatest.

    `limit` is the place in the skeleton where the other run of the same file begins or ends.
    """
    steps_a, steps_b = (a.next, b.next) if is_forward else (a.previous, b.previous)
    best, total = (0.0, s, t), 0.0
    while total > best[0] - _DEEPEST_DIP:
        i, j = steps_a[s], steps_b[t]
        if (
            i < 0
            or j < 0
            or (limit is not None and (a.stops[i] > limit if is_forward else b.starts[j] < limit))
        ):
            break
        if (one := a.skeleton(i)) == b.skeleton(j):
            total, s, t = total + 2 * len(one), i, j
        else:
            (ours, our_skeletons), (theirs, their_skeletons) = a.few_from(i, steps_a), b.few_from(j, steps_b)
            if limit is not None and is_forward:
                del our_skeletons[sum(a.stops[one] <= limit for one in ours) :]
            elif limit is not None:
                del their_skeletons[sum(b.starts[one] >= limit for one in theirs) :]
            if not (step := _best_step(our_skeletons, their_skeletons)):
                break
            total, s, t = total + step[0], ours[step[1]], theirs[step[2]]
            if total >= best[0] and _only_look_alike(a, s, b, t):
                total -= max(step[0], 0)
                continue
        if total >= best[0]:
            best = total, s, t
    return best


def _only_look_alike(a: Statements, s: int, b: Statements, t: int) -> bool:
    """Whether they agree in their syntax, and in nothing that they call or hold. No block ends on such."""
    one, other = a.content(s), b.content(t)
    return bool(one or other) and not LCSseq.similarity(one, other) and a.skeleton(s) != b.skeleton(t)


def _best_step(ours: list[bytes], theirs: list[bytes]) -> tuple[float, int, int] | None:
    """The gain, less what is skipped, of the nearest pair that agrees, and how many statements it skips.

    A long way is never skipped, however much lies beyond it: that is for `joined` to decide.
    """
    for skips in (*_SKIPS, None):
        best = None
        for i, j in _equal(ours, theirs) if skips is None else skips:
            if i < len(ours) and j < len(theirs):
                one, other = ours[i], theirs[j]
                if len(one) >= _LOPSIDED * len(other) or len(other) >= _LOPSIDED * len(one):
                    continue
                cost = _COST_OF_A_STATEMENT * len(b"".join(ours[:i] + theirs[:j])) if i or j else 0
                gain = _gain(one, other) if cost <= _DEEPEST_DIP else 0
                if gain > 0 and (not best or (gain - cost, i, j) > best):
                    best = gain - cost, i, j
        if best:
            return best
    return None


def _equal(ours: list[bytes], theirs: list[bytes]) -> list[tuple[int, int]]:
    return [(i, theirs.index(one)) for i, one in enumerate(ours) if len(one) >= _TELLING and one in theirs]
