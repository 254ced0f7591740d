"""Adds up how much code there is, how much of it was compared, and how much is copied."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from clonelens.core.census import COUNTED, Census
from clonelens.core.results import Confidence, Family, Totals
from clonelens.core.settings import Settings

if TYPE_CHECKING:
    from clonelens.engine.catalog import Entry

# Its first token, its last one negated, the number of its family, and whether it stays in a merge.
_Member = tuple[int, int, int, bool]


def totals_of(entries: Mapping[str, "Entry"], families: Sequence[Family], blocks: bool) -> Totals:
    likely = [family for family in families if family.confidence is Confidence.LIKELY]
    members: defaultdict[str, list[_Member]] = defaultdict(list)
    for number, family in enumerate(likely):
        for member in family.members:
            if member.library is None and not member.is_test:
                members[member.path].append((member.first, -member.last, number, member is family.members[0]))
    for found in members.values():
        found.sort()
    copied = {path: _lines_of(found, entries[path].parsed.census) for path, found in members.items()}
    # A copied class is compared whole, with the methods that would be left out alone.
    compared = {
        path: max(lines, copied.get(path, 0)) for path, lines in _compared_lines(entries, blocks).items()
    }
    return Totals(
        code_lines=sum(entry.parsed.census.code_lines for entry in entries.values()),
        test_lines=sum(map(_test_lines, entries.values())),
        compared_lines=sum(compared.values()),
        copied_lines=sum(copied.values()),
        removable_lines=_removable_lines(likely, members.values()),
        has_blocks=blocks,
        by_file={path: (copied.get(path, 0), lines) for path, lines in compared.items()},
    )


def _test_lines(entry: "Entry") -> int:
    census = entry.parsed.census
    return 0 if entry.settings.include_tests else census.code_lines if entry.is_test else census.in_tests


def _compared_lines(entries: Mapping[str, "Entry"], blocks: bool) -> dict[str, int]:
    """Of each file but tests. All the files that have the same settings are counted at once."""
    groups: dict[int, tuple[Settings, dict[str, Census]]] = {}
    for path, entry in entries.items():
        if not entry.is_test:
            groups.setdefault(id(entry.settings), (entry.settings, {}))[1][path] = entry.parsed.census
    compared = {}
    for settings, files in groups.values():
        rows = np.frombuffer(b"".join(census.functions for census in files.values()), COUNTED)
        counts = (rows["size"] >= max(settings.min_tokens, 1)) & (rows["body_lines"] >= settings.min_lines)
        counts &= (rows["is_test"] == 0) | settings.include_tests
        before = np.append(0, (rows["own_lines" if blocks else "lines"] * counts).cumsum())
        ends = np.cumsum([0, *(len(census.functions) // COUNTED.itemsize for census in files.values())])
        for (path, census), lines in zip(files.items(), np.diff(before[ends]).tolist(), strict=True):
            compared[path] = lines + census.loose * blocks
    return compared


def _lines_of(members: Iterable[_Member], census: Census) -> int:
    """A line in several of them counts once."""
    lines = reached = 0
    for first, end, _, _ in members:
        if (own := census.lines_of(first, -end)).stop > reached:
            lines, reached = lines + own.stop - max(own.start, reached), own.stop
    return lines


def _removable_lines(families: Sequence[Family], files: Iterable[list[_Member]]) -> int:
    """A member saves nothing more if it lies in one that goes when another family is merged."""
    gone: Counter[int] = Counter()
    for members in files:
        reached = 0
        for _, end, number, stays in members:
            if -end <= reached:
                gone[number] += 1
            elif not stays:
                reached = -end
    lines = sum(family.removable_lines for family in families)
    for number, count in gone.items():
        family = families[number]
        lines -= round(family.removable_lines * min(count / (len(family.members) - 1), 1))
    return lines
