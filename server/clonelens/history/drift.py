"""Whether an edit changed what a function does, and which parts of it a twin lacks."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct
from rapidfuzz.distance import Indel
from rapidfuzz.fuzz import partial_ratio

from clonelens.core.datatypes import BLOCK_END, Function
from clonelens.diff.substance import LOCAL, Substance

# A function that keeps less of itself was rewritten, perhaps as a call to its twin, and is no longer a copy.
STILL_A_COPY = 0.5
_HAS_IT_ELSEWHERE = 85
_CLOSERS = frozenset({BLOCK_END.decode(), "}", ")", "end"})


class Change(Struct, frozen=True):
    """One edit, as positions in each of three sequences. An empty range is a point between two items."""

    before: range
    after: range
    twin: range


def changed_in_substance(before: Substance, after: Substance) -> bool:
    """False for comments, layout, annotations, and new names for the function or its locals."""
    return before.numbered() != after.numbered()


def missing_changes(before: Substance, after: Substance, twin: Substance) -> list[Change]:
    """The edits to code that the twin shared and still has, in positions of `Substance.symbols`.

    None is missing if the twin has the same fix, had it first, or always differed at that place.
    """
    if not changed_in_substance(before, after):
        return []
    return missing_edits(before.symbols, _named_as(before, after), _named_as(before, twin), gap=2)


def missing_edits(before: Sequence[str], after: Sequence[str], twin: Sequence[str], gap: int) -> list[Change]:
    """The edits that lead away from the twin. Those at most `gap` items apart count as one."""
    codes: dict[str, int] = {}
    old, new, other = (
        [codes.setdefault(item, len(codes)) for item in sequence] for sequence in (before, after, twin)
    )
    if new == other or Indel.normalized_similarity(old, new) < STILL_A_COPY:
        return []
    anchor = max(gap + 1, 2)
    distance, places = Indel.distance(old, other), _aligned(old, other, shortest_run=anchor)
    shared = set(places.values())
    twin_only = [code for index, code in enumerate(other) if index not in shared]
    edits, changes = _edits(old, new, gap), []
    for removed, added in edits:
        addition = new[added.start : added.stop]
        if (
            gap + 1 < len(addition) <= len(twin_only)
            and partial_ratio(addition, twin_only) >= _HAS_IT_ELSEWHERE
        ):
            continue
        patched = [*old[: removed.start], *addition, *old[removed.stop :]]
        leads_away = 2 * (Indel.distance(patched, other) - distance) > Indel.distance(old, patched)
        if leads_away and (place := _place_in_twin(removed, places, anchor)) is not None:
            changes.append(Change(removed, added, place))
    # The end of a block is no change of its own when the twin has the block's start.
    touched = {before[index] for one in changes for index in one.before}
    touched |= {after[index] for one in changes for index in one.after}
    return [] if len(changes) < len(edits) and touched <= _CLOSERS else changes


def lines_of(function: Function, source: str, essence: Substance, symbols: range) -> range:
    """The lines of the file that hold some symbols. For a point, an empty range at the line after it."""
    text, spans = source.encode(errors="replace"), memoryview(function.spans).cast("I")
    tokens = [*essence.tokens, len(spans) // 2]
    visible = [
        token
        for token in range(tokens[symbols.start], tokens[symbols.stop])
        if spans[2 * token] < spans[2 * token + 1]
    ]

    def line_at(offset: int) -> int:
        return min(function.start_line + text.count(b"\n", 0, offset), function.end_line)

    if visible:
        return range(line_at(spans[2 * visible[0]]), line_at(spans[2 * visible[-1] + 1] - 1) + 1)
    following = tokens[symbols.start]
    line = line_at(spans[2 * following]) if 2 * following < len(spans) else function.end_line
    return range(line, line)


def _edits(old: Sequence[int], new: Sequence[int], gap: int) -> list[tuple[range, range]]:
    edits: list[tuple[range, range]] = []
    for tag, start, stop, new_start, new_stop in Indel.opcodes(old, new).as_list():
        if tag != "equal":
            if edits and start - edits[-1][0].stop <= gap:
                start, new_start = (side.start for side in edits.pop())
            edits.append((range(start, stop), range(new_start, new_stop)))
    return edits


def _place_in_twin(removed: range, places: Mapping[int, int], anchor: int) -> range | None:
    """The twin must have most of what was removed or, for an insertion, the code on one side of it."""
    if removed:
        shared = [places[index] for index in removed if index in places]
        return range(shared[0], shared[-1] + 1) if 2 * len(shared) >= len(removed) else None
    if all(removed.start - step - 1 in places for step in range(anchor)):
        return range(at := places[removed.start - 1] + 1, at)
    if all(removed.start + step in places for step in range(anchor)):
        return range(at := places[removed.start], at)
    return None


def _aligned(first: Sequence[object], second: Sequence[object], shortest_run: int = 1) -> dict[int, int]:
    """Shorter runs line up by chance."""
    blocks = [one for one in Indel.opcodes(first, second).as_matching_blocks() if one.size >= shortest_run]
    return {block.a + offset: block.b + offset for block in blocks for offset in range(block.size)}


def _named_as(model: Substance, other: Substance) -> list[str]:
    """The other's symbols, with the model's name for each local that mostly stands in its place."""
    votes = Counter(
        (model.symbols[ours], other.symbols[theirs])
        for ours, theirs in _aligned(model.blinded(), other.blinded()).items()
        if model.symbols[ours][0] == LOCAL
    )
    # Two parameters that trade places in the body are an edit, not a renaming.
    declared = set()
    if len(model.parameters) == len(other.parameters):
        is_same = set(model.parameters) == set(other.parameters)
        declared = set(zip(model.parameters, (model if is_same else other).parameters, strict=True))
    support = {
        pair: votes[pair] + 1.5 * (pair in declared) + (pair[0] == pair[1]) for pair in {*votes, *declared}
    }
    names: dict[str, str] = {}
    taken = set()
    for ours, theirs in sorted(support, key=lambda pair: (-support[pair], pair)):
        if theirs not in names and ours not in taken:
            names[theirs] = ours
            taken.add(ours)
    return [names.get(symbol, LOCAL) if symbol[0] == LOCAL else symbol for symbol in other.symbols]
