"""Cuts out the three fragments that a hunk concerns: a copy before it, the same after it, and a twin."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz.distance import Indel, Postfix, Prefix

from clonelens.core.fragments import Fragment, ParsedFile
from clonelens.core.streams import blinded
from clonelens.core.tokens import KIND_MASK, Role, TokenKind
from clonelens.search.blocks.cutting import Seeded, blocks_of

_OWN_FUNCTION = 40
_LARGEST_FUNCTION = 1500
_ALIKE_FUNCTIONS = 0.72
_SMALLEST_BLOCK = 30
_REACH, _SHORT_REACH = 160, 32
# A place is known to the line, and so to about this many tokens.
_SLACK = 30

_Block = tuple[int, int, int]


class Spot(Struct, frozen=True):
    """Some tokens of a file, or the point before one.

    Where only an excerpt of the file was parsed, `whole_text` is all of it.
    """

    path: str
    parsed: ParsedFile
    tokens: range
    whole_text: bytes = b""

    def hosts(self, slack: int = 0) -> list[Fragment]:
        """The functions around it, innermost first."""
        first, last = self.tokens.start + slack, self.tokens.stop - slack
        return [one for one in reversed(self.parsed.functions) if one.first <= first and last <= one.last]

    def window(self, reach: int) -> range:
        """The tokens around it that are in its outermost function or else between two named ones."""
        outer = max(self.hosts(), key=lambda one: (one.first < self.tokens.start, one.size), default=None)
        if outer:
            first, last = outer.body_first, outer.body_last
        else:
            named = [one for one in self.parsed.functions if not one.is_unnamed and one.size >= _OWN_FUNCTION]
            first = max((one.last for one in named if one.last <= self.tokens.start), default=0)
            later = (one.first for one in named if one.last > self.tokens.start)
            last = min(later, default=len(self.parsed.file.tokens))
        return range(max(self.tokens.start - reach, first), min(self.tokens.stop + reach, last))

    def block(self, first: int, last: int) -> Fragment:
        source = Seeded(self.path, self.parsed.file, self.parsed.functions)
        return blocks_of(source, np.array([(first, last)]))[0]


class Trio(Struct, frozen=True):
    """Unless it `is_whole`, the function around a block or an inner function has further changes.

    One that `is_remnant` is all that is left of a copy which the commit rewrote.
    """

    before: Fragment
    after: Fragment
    twin: Fragment
    is_whole: bool = True
    is_remnant: bool = False


def site_of(path: str, parsed: ParsedFile, start: int, end: int) -> Spot:
    """Between two offsets."""
    first, last = parsed.file.tokens.spans[:, 0].searchsorted((start, end)).tolist()
    return Spot(path, parsed, range(first, last))


def narrowed(old: Spot, new: Spot) -> tuple[Spot, Spot]:
    """The sides of a hunk, from the first token that differs to the last."""
    a, b = (one.parsed.file.tokens.values[one.tokens.start : one.tokens.stop].tolist() for one in (old, new))
    before = Prefix.similarity(a, b)
    after = Postfix.similarity(a[before:], b[before:])
    sides = [
        replace(one, tokens=range(one.tokens.start + before, one.tokens.stop - after)) for one in (old, new)
    ]
    return sides[0], sides[1]


def trios_of(old: Spot, new: Spot, twin: Spot) -> Iterator[Trio]:
    """The functions that are copies from the inside out, then the statements, and then a small callback.

    Last come only the nearest statements, for a commit that rewrote much around them.
    """
    small = []
    for trio in _functions(old, new, twin):
        if trio.before.size >= _OWN_FUNCTION or not trio.before.is_unnamed:
            yield trio
        else:
            small.append(trio)
    yield from filter(None, [block := _blocks(old, new, twin, _REACH)])
    yield from small
    if block and (nearest := _blocks(old, new, twin, _SHORT_REACH)):
        yield replace(nearest, is_whole=False, is_remnant=True)


def _functions(old: Spot, new: Spot, twin: Spot) -> Iterator[Trio]:
    laters = new.hosts(slack=1)
    earlier = {one.name for one in old.hosts(slack=1)}
    for before in (one for one in old.hosts(slack=1) if one.size <= _LARGEST_FUNCTION):
        others = [(_likeness(before, one), one) for one in twin.hosts(slack=2)]
        likeness, other = max(others, key=lambda pair: pair[0], default=(0, before))
        namesakes = [one for one in laters if one.name == before.name]
        if not namesakes and all(one.exact != before.exact for one in _named(before.name, new)):
            namesakes = [one for one in laters if one.name not in earlier]
        if likeness >= _ALIKE_FUNCTIONS and namesakes:
            after = namesakes[0] if len(namesakes) == 1 else max(namesakes, key=partial(_likeness, before))
            if before.exact != after.exact:
                is_split = before.name != after.name and _name_lives_on(before, after, old, new)
                is_whole = not is_split and _setting(old, before) == _setting(new, after)
                yield Trio(before, after, other, is_whole)


def _name_lives_on(before: Fragment, after: Fragment, old: Spot, new: Spot) -> bool:
    """If so, callers did not follow a function's code to its new name. Outside an excerpt, words count."""
    if len(_named(before.name, new)) >= len(_named(before.name, old)):
        return True
    name, new_name = (one.file.between(one.name_start, one.name_end) for one in (before, after))
    if before.is_unnamed or name == new_name or not new.whole_text:
        return False
    word = re.compile(rb"(?<![\w$])%s(?![\w$])" % re.escape(name.encode()))
    return len(word.findall(new.whole_text)) >= len(word.findall(old.whole_text or old.parsed.file.text))


def _named(name: str, spot: Spot) -> list[Fragment]:
    return [one for one in spot.parsed.functions if one.name == name]


def _likeness(a: Fragment, b: Fragment) -> float:
    """By their shapes, and by the members and callees in those."""
    if 2 * min(a.size, b.size) < max(a.size, b.size):
        return 0.0
    views = []
    for one in (a, b):
        tokens, body = one.file.tokens, slice(one.body_first, one.body_last)
        blind = blinded(tokens.values[body], tokens.roles[body])[tokens.roles[body] & Role.NOT_COMPARED == 0]
        kinds = blind & np.uint32(KIND_MASK)
        views.append((blind.tolist(), np.where(kinds > TokenKind.KEYWORD.value, kinds, blind).tolist()))
    return sum(map(Indel.normalized_similarity, *views)) / 2


def _blocks(old: Spot, new: Spot, twin: Spot, reach: int) -> Trio | None:
    ours, theirs = old.window(reach), twin.window(reach + len(old.tokens))
    if old.tokens.start < ours.start or old.tokens.stop > ours.stop:
        return None
    run = _shared_run(_aligned(old, ours, twin, theirs, is_blind=True), old.tokens, twin.tokens.start)
    if sum(size for _, _, size in run) < _SMALLEST_BLOCK:
        return None
    first = min(_statement_edge(old, run[0][0], ours), old.tokens.start)
    last = max(_statement_edge(old, run[-1][0] + run[-1][2], ours), old.tokens.stop)
    twin_first = _statement_edge(twin, _counterpart(run, first, is_end=False), theirs)
    twin_last = _statement_edge(twin, _counterpart(run, last, is_end=True), theirs)
    # Each side of the hunk is followed by itself, so that the hunk lies between them whatever it is.
    later = new.window(2 * reach)
    above = _aligned(old, range(ours.start, old.tokens.start), new, range(later.start, new.tokens.start))
    below = _aligned(old, range(old.tokens.stop, ours.stop), new, range(new.tokens.stop, later.stop))
    new_first = _counterpart(above, first, False) if above and first < old.tokens.start else new.tokens.start
    new_last = _counterpart(below, last, True) if below and last > old.tokens.stop else new.tokens.stop
    new_first, new_last = (
        min(max(new_first, later.start), new.tokens.start),
        max(min(new_last, later.stop), new.tokens.stop),
    )
    if first >= last or new_first >= new_last or twin_first >= twin_last:
        return None
    is_whole = _outside(old, first, last) == _outside(new, new_first, new_last)
    return Trio(
        old.block(first, last), new.block(new_first, new_last), twin.block(twin_first, twin_last), is_whole
    )


def _aligned(a: Spot, in_a: range, b: Spot, in_b: range, is_blind: bool = False) -> list[_Block]:
    """The runs of tokens that are the same: where each begins on either side, and its size."""
    sides = []
    for site, span in ((a, in_a), (b, in_b)):
        tokens, part = site.parsed.file.tokens, slice(span.start, max(span.stop, span.start))
        sides.append(
            (blinded(tokens.values[part], tokens.roles[part]) if is_blind else tokens.values[part]).tolist()
        )
    # Equal ends pair off at once, which keeps repeated code from being matched further away.
    blocks = Indel.editops(*sides).as_matching_blocks()
    return [(in_a.start + one.a, in_b.start + one.b, one.size) for one in blocks if one.size > is_blind]


def _shared_run(blocks: Sequence[_Block], changed: range, place: int) -> list[_Block]:
    """Those around a change, as far as they outweigh what lies between them."""
    near = [
        number
        for number, (start, other, size) in enumerate(blocks)
        if start <= changed.stop + 2
        and changed.start - 2 <= start + size
        and abs(other - start + changed.start - place) <= _SLACK + len(changed)
    ]
    if not near:
        return []
    ends = []
    for start, step in ((near[0], -1), (near[-1], 1)):
        best, best_score, score = start, 0.0, 0.0
        for number in range(start + step, len(blocks) if step > 0 else -1, step):
            above, below = blocks[min(number, number - step)], blocks[max(number, number - step)]
            gap = max(below[0] - above[0], below[1] - above[1]) - above[2]
            if (score := score + blocks[number][2] - 1 - gap) > best_score:
                best, best_score = number, score
            elif score < best_score - _SLACK:
                break
        ends.append(best)
    return list(blocks[ends[0] : ends[1] + 1])


def _counterpart(blocks: Sequence[_Block], at: int, is_end: bool) -> int:
    """The point on the other side, by the nearest run."""
    start, other, _ = min(
        blocks, key=lambda one: max(one[0] + is_end - at, at - one[0] - one[2] + (not is_end), 0)
    )
    return at - start + other


def _statement_edge(site: Spot, at: int, window: range) -> int:
    """The nearest, unless that is far off."""
    edges = site.parsed.file.tokens.statements.ravel()
    edges = edges[(edges >= max(at - _SLACK, window.start)) & (edges <= min(at + _SLACK, window.stop))]
    return int(edges[abs(edges - at).argmin()]) if len(edges) else min(max(at, window.start), window.stop)


def _setting(site: Spot, inner: Fragment) -> bytes:
    """The tokens of the functions around another, without those of any function inside them."""
    outer = next((one for one in site.hosts(slack=1) if one.contains(inner)), None)
    if not outer:
        return b""
    tokens = site.parsed.file.tokens
    is_own = tokens.roles[outer.first : outer.last] & Role.NOT_COMPARED == 0
    for one in filter(outer.contains, site.parsed.functions):
        is_own[one.first - outer.first : one.last - outer.first] = False
    return tokens.values[outer.first : outer.last].compress(is_own).tobytes() + _setting(site, outer)


def _outside(site: Spot, first: int, last: int) -> tuple[bytes, ...]:
    """The tokens of the function around some, and its setting."""
    values = site.parsed.file.tokens.packed_values
    for host in site.hosts():
        if host.first <= first and last <= host.last:
            return values[4 * host.first : 4 * first], values[4 * last : 4 * host.last], _setting(site, host)
    return ()
