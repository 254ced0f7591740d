"""Puts the most suspicious first, says each thing once, and keeps copies that lack one change together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from clonelens.audit.suspicions import Lack, Suspicion
from clonelens.audit.weights import scaled
from clonelens.core.words import words_of
from clonelens.history.log import Commit
from clonelens.history.relevance import is_an_earlier_version
from clonelens.reports.findings import Rule
from clonelens.reports.patterns import are_for_other_platforms, deliberate_pattern

# Each further change of one commit counts for less, so that no commit fills the head of the list.
_SAME_COMMIT = 0.85
_DELIBERATE, _FOR_PLATFORMS = 0.5, 0.7
_SWITCHED_OFF = 0.2
_LINE_COMMENT = re.compile(r"^[ \t]*(?://|#)(.*)", re.M)
_BLOCK_COMMENT = re.compile(r"^[ \t]*(?:/\*(.*?)\*/|<!--(.*?)-->)", re.M | re.S)
_NEAR_LINES = 2
_NEGLIGIBLE = 0.1


def ranked(suspicions: Sequence[Suspicion]) -> list[list[Suspicion]]:
    """Groups, by their most suspicious member."""
    by_path: defaultdict[str, list[Suspicion]] = defaultdict(list)
    for one in map(_weighed, _without_fixed(suspicions)):
        by_path[one.lack.fragment.path].append(one)
    distinct = [one for some in by_path.values() for one in _distinct(some)]
    sizes = Counter(one.group for one in distinct)
    groups: defaultdict[object, list[Suspicion]] = defaultdict(list)
    weighed = [replace(one, weight=scaled(one.weight, _crowding(one, sizes[one.group]))) for one in distinct]
    for one in sorted(weighed, key=_order):
        groups[one.group].append(one)
    seen = Counter[Commit | None]()
    for group in groups.values():
        factor = _SAME_COMMIT ** min(seen[group[0].commit], 3) if group[0].commit else 1.0
        seen[group[0].commit] += 1
        group[:] = [replace(one, weight=scaled(one.weight, factor)) for one in group]
    return sorted(groups.values(), key=lambda group: _order(group[0]))


def _order(one: Suspicion) -> tuple[object, ...]:
    return (
        -round(one.weight, 6),
        one.lack.fragment.place,
        one.lack.start,
        one.problem,
        one.commit and one.commit.hash,
    )


def _crowding(one: Suspicion, lacking: int) -> float:
    """A change that far more copies lack than have is hardly one that they all need."""
    odds: float = min(max(len(one.twins), 1) / lacking, 1.0) ** 0.4
    return odds


def _without_fixed(suspicions: Sequence[Suspicion]) -> Iterator[Suspicion]:
    """The one copy that got a fix is the odd one out too, and must not be told to take it back."""
    fixed: defaultdict[str, set[int]] = defaultdict(set)
    for path, offset in (place for one in suspicions for place in one.fixed):
        fixed[path].add(offset)
    for one in suspicions:
        lack = one.lack
        places = fixed[lack.fragment.path] if one.problem is not Rule.MISSED_FIX else ()
        if not any(abs(lack.fragment.file.lines_between(lack.start, at)) <= _NEAR_LINES for at in places):
            yield one


def _weighed(one: Suspicion) -> Suspicion:
    """Copies for other platforms or versions, or sync and async ones, share their bugs and not all code."""
    copy = one.lack.fragment
    if one.weight > _NEGLIGIBLE and _is_switched_off(one.lack):
        return replace(one, weight=one.weight * _SWITCHED_OFF)
    twins = one.twins[:3] if one.weight > _NEGLIGIBLE else ()
    is_deliberate = all(
        are_for_other_platforms(copy, twin) or is_an_earlier_version(copy.path, twin.path) for twin in twins
    ) or (not one.commit and all(deliberate_pattern([copy, twin]) for twin in twins))
    factor = _FOR_PLATFORMS if one.commit else _DELIBERATE
    return replace(one, weight=one.weight * factor) if twins and is_deliberate else one


def _is_switched_off(lack: Lack) -> bool:
    """Whether the copy has the missing code in a comment, where somebody put it on purpose."""
    shown = [line[1:] for _, lines in lack.lines for line in lines if line.startswith("+")]
    patched = [line for edit in lack.edits for line in edit.text.split("\n")]
    source = lack.fragment.source
    inside = [line.strip() for block in _BLOCK_COMMENT.findall(source) for line in "".join(block).split("\n")]
    unstarred = (line.removeprefix("* ") for line in inside)
    comments = {line.strip() for line in (*_LINE_COMMENT.findall(source), *inside, *unstarred)}
    spellings = ({line.strip() for line in lines if len(words_of(line)) > 1} for lines in (shown, patched))
    return any(added and added <= comments for added in spellings)


def _distinct(suspicions: list[Suspicion]) -> Iterator[Suspicion]:
    """Of one file. A commit names a change best, and a majority or a second commit bears it out."""
    kept: list[Suspicion] = []
    for one in sorted(suspicions, key=lambda one: (one.commit is None, *_order(one))):
        number = next((number for number, other in enumerate(kept) if _are_one(one, other)), None)
        if number is None:
            kept.append(one)
            continue
        first = kept[number]
        if (
            first.commit
            and first.commit != one.commit
            and (one.total or one.lack.change == first.lack.change)
        ):
            twins = {twin.place: twin for twin in (*first.twins, *one.twins)}
            weight = max(first.weight, one.weight)
            if not first.total:
                weight += (1 - weight) * min(first.weight, one.weight) / 2
            counts = {"agreeing": one.agreeing, "total": one.total} if one.total else {}
            kept[number] = replace(first, twins=tuple(twins.values()), weight=weight, **counts)
    return iter(kept)


def _are_one(a: Suspicion, b: Suspicion) -> bool:
    if a.commit and a.commit == b.commit and a.lack.fragment.place == b.lack.fragment.place:
        return True
    if a.lack.start > b.lack.end + 1 or b.lack.start > a.lack.end + 1:
        return False
    is_same_change = a.lack.change == b.lack.change or a.lack.nature.phrase == b.lack.nature.phrase
    # What two commits added to one copy are two things, though they stand at one place.
    are_additions = a.lack.start == a.lack.end and b.lack.start == b.lack.end
    is_one_twin = any(one.overlaps(other) for one in a.twins for other in b.twins)
    if a.commit and b.commit and a.commit != b.commit and are_additions and is_one_twin:
        return is_same_change
    return is_same_change or a.commit == b.commit or a.lack.nature.sort == b.lack.nature.sort
