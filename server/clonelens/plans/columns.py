"""Lines up the statements of several members, by the edit script from one of them to each other."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rapidfuzz.distance import Indel

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import TokenKind
from clonelens.diff.alignment import Match
from clonelens.diff.forms import CLASS_MASK, LITERAL, LOCAL
from clonelens.diff.script import edit_script
from clonelens.diff.side_by_side import listing
from clonelens.plans.words import Wording

# Two parts with less than this in common only met by chance, at a bracket or a comma.
_LEAST_MATCHED = 0.4

# The part that each member has there, by the member's number. The lowest comes first.
Column = dict[int, range]


class Counterpart:
    """A member as the one that is kept sees it.

    Words with equal `keys` are the same but for `names`, which lead from its own locals to the kept one's.
    `facing` leads from the kept one's parts to its own.
    """

    def __init__(self, kept: Wording, own: Wording) -> None:
        script = edit_script(kept.form, own.form, only_locals=True)
        self.own = own
        self.keys = [tuple(script.b_as_a[one.symbols.start : one.symbols.stop]) for one in own.words]
        old, new = (dict(zip(one.symbols, one.spellings, strict=True)) for one in (script.a, script.b))
        self.names = {new[b]: old[a] for a, b in script.renames.items()}
        pairs = _facing(kept, own, script.matches)
        self.facing = _nested_alike(kept, own, sorted([*pairs, *_alike_in_kind(kept, self, pairs)]))

    def shape(self, part: range) -> int:
        """Equal for parts that differ only in literals and locals."""
        blind = (
            symbol & CLASS_MASK if symbol & CLASS_MASK in (LITERAL, LOCAL) else symbol
            for at in part
            for symbol in self.keys[at]
        )
        return hash(tuple(blind))


class Counterparts:
    """Reads each distinct text once, and makes each edit script once."""

    def __init__(self) -> None:
        self._by_text: dict[tuple[int, str], Wording] = {}
        self._by_place: dict[object, Wording] = {}
        self._sides: dict[tuple[Wording, Wording], Counterpart] = {}

    def wording(self, member: Fragment) -> Wording:
        if member.place not in self._by_place:
            key = member.exact, listing(member)[1]
            self._by_place[member.place] = self._by_text[key] = self._by_text.get(key) or Wording(member)
        return self._by_place[member.place]

    def side(self, kept: Fragment, member: Fragment) -> Counterpart:
        key = self.wording(kept), self.wording(member)
        if key not in self._sides:
            self._sides[key] = Counterpart(*key)
        return self._sides[key]


def columns_of(sides: Sequence[Counterpart]) -> Iterator[Column]:
    """Each part of each member is in one, in order. The first side is that of the kept member."""
    count = len(sides[0].own.parts)
    kept: list[Column] = [{} for _ in range(count)]
    before: list[list[tuple[int, Column]]] = [[] for _ in range(count)]
    for number, side in enumerate(sides):
        done = 0
        for theirs, ours in side.facing.items():
            kept[theirs][number] = side.own.parts[ours]
            if ours > done:
                before[theirs] = _joined(before[theirs], number, side, side.own.parts[done:ours])
            done = ours + 1
    for added, column in zip(before, kept, strict=True):
        yield from (one for _, one in added)
        yield column


def _joined(
    columns: list[tuple[int, Column]], number: int, side: Counterpart, parts: Sequence[range]
) -> list[tuple[int, Column]]:
    """Statements that the kept member lacks still line up with each other, where their shapes are equal."""
    shapes = [side.shape(part) for part in parts]
    joined = []
    for step in Indel.opcodes([shape for shape, _ in columns], shapes):
        old, new = columns[step.src_start : step.src_end], range(step.dest_start, step.dest_end)
        joined += old
        if step.tag == "equal":
            for (_, column), at in zip(old, new, strict=True):
                column[number] = parts[at]
        else:
            joined += [(shapes[at], {number: parts[at]}) for at in new]
    return joined


def _facing(kept: Wording, own: Wording, matches: Sequence[Match]) -> list[Match]:
    """The parts that have most in common with each other, and both ends."""
    votes = Counter((kept.part_of_symbol[i], own.part_of_symbol[j]) for i, j in matches)
    sizes_a, sizes_b = Counter(kept.part_of_symbol), Counter(own.part_of_symbol)
    ends = [(0, 0), (len(kept.parts) - 1, len(own.parts) - 1)]
    pairs, taken = dict(ends), {b for _, b in ends}
    for (a, b), count in votes.most_common():
        if a not in pairs and b not in taken and 2 * count >= _LEAST_MATCHED * (sizes_a[a] + sizes_b[b]):
            pairs[a] = b
            taken.add(b)
    return sorted(pairs.items())


def _nested_alike(kept: Wording, own: Wording, pairs: Sequence[Match]) -> dict[int, int]:
    """An `else` or a closing brace faces another only if their statements do, and then the ends always do."""
    ends_a, ends_b = ({head: part for part, head in enumerate(one.heads)} for one in (kept, own))
    facing: dict[int, int] = {}
    # The ends of the statements that face each other and are still open, innermost last.
    closing: list[Match] = []
    for a, b in pairs:
        while closing and a >= closing[-1][0] and b >= closing[-1][1]:
            facing.update([closing.pop()])
        head_a, head_b = kept.heads[a], own.heads[b]
        if a in facing or (closing and (a >= closing[-1][0] or b >= closing[-1][1])):
            continue
        if facing and b <= next(reversed(facing.values())):
            continue
        if (head_a, head_b) == (a, b) and (ends_a[a] > a) == (ends_b[b] > b):
            facing[a] = b
            closing += [(ends_a[a], ends_b[b])] * (ends_a[a] > a)
        elif head_a != a and head_b != b and facing.get(head_a) == head_b:
            facing[a] = b
    return facing


def _alike_in_kind(kept: Wording, side: Counterpart, pairs: Sequence[Match]) -> Iterator[Match]:
    """Statements in each other's place that begin alike, as `if ...` or `total = ...`, differ by a hole.

    So do two texts of a template.
    """
    for (before_a, before_b), (a, b) in pairwise(pairs):
        if a - before_a == b - before_b:
            for i, j in zip(range(before_a + 1, a), range(before_b + 1, b), strict=True):
                words = kept.words[kept.parts[i].start : kept.parts[i].stop]
                length = 1 if words and words[0].kind == TokenKind.KEYWORD and words[0].text != "self" else 2
                ours = [
                    tuple(kept.form.symbols[one.symbols.start : one.symbols.stop]) for one in words[:length]
                ]
                theirs = side.own.parts[j]
                kinds = [one.kind for one in (*words, *side.own.words[theirs.start : theirs.stop])]
                if ours == [side.keys[at] for at in theirs[:length]] or kinds == [TokenKind.STRING] * 2:
                    yield i, j
