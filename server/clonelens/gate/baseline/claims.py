"""Finds the code that two branches each put on record, so that their merged lines know it only once.

An update sees one branch. It gives each run of phrases to one file, which *claims* it, and each recorded
copy a *seat*, which it keeps when it moves. So a run with two claims, or a seat with two holders, was added
or moved on both sides of a merge, and no update has accepted the pair.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Protocol

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import Mask
from clonelens.gate.baseline.records import (
    BlockRecord,
    CopyRecord,
    FileRecord,
    in_digits,
    occurrences,
    read_claims,
    seat_of,
    seated,
)
from clonelens.history.merging import masked
from clonelens.history.snapshots import Snapshot, Version

_RUN = 3
_SEAT_DIGITS = 4

_Runs = NDArray[np.int64]


class Lines(Protocol):
    """A baseline, as its lines stand."""

    files: dict[str, list[FileRecord]]

    def label(self, family: str) -> str: ...

    def versions(self, path: str) -> list[Snapshot]: ...

    @property
    def merged(self) -> Callable[[str], Snapshot]: ...

    @property
    def blocks(self) -> Callable[[str], list[Version]]: ...


class Surplus(Struct):
    """What a file's lines record, and another line has the better right to."""

    phrases: set[int] = set()
    functions: set[Version] = set()

    def taken_from(self, snapshot: Snapshot) -> Snapshot:
        is_known = (at not in self.phrases for at in range(len(snapshot.phrases)))
        kept = {one: one for one in snapshot.functions if one not in self.functions}
        return masked(snapshot, is_known, kept)


def surplus_in(
    lines: Lines, copies: Iterable[tuple[str, CopyRecord | BlockRecord]], stands: Callable[[str, str], bool]
) -> dict[str, Surplus]:
    """By path. `stands` says whether a file still has some phrases today, which gives it the better right."""
    found: defaultdict[str, Surplus] = defaultdict(Surplus)
    for path, start in _second_claims(lines, stands):
        found[path].phrases.update(range(start, start + _RUN))
    for holder in _second_holders(lines, copies, stands):
        found[holder.path].phrases.update(holder.phrases)
        found[holder.path].functions.add(holder)
    return dict(found)


def new_claims(
    today: Mapping[str, Snapshot],
    unchanged: Collection[str],
    earlier: Mapping[str, Sequence[FileRecord]],
    kept: Iterable[FileRecord],
) -> dict[str, Mask]:
    """For each file, the phrases that begin a run that it claims. The `kept` lines keep their claims.

    So does each file if it can, and an unchanged one takes no others, so that its line stays as it is.
    """
    paths, nothing = sorted(today), np.zeros(0, np.int64)
    runs = [_runs(np.frombuffer(today[path].phrases.encode("utf-16-le"), "<u2")) for path in paths]
    is_held = [np.isin(own, _claimed(earlier.get(path, ()))) for path, own in zip(paths, runs, strict=True)]
    sizes = list(map(len, runs))
    every, held = np.concatenate([nothing, *runs]), np.concatenate([nothing > 0, *is_held])
    may_take = np.repeat(np.array([path not in unchanged for path in paths], np.bool_), sizes)
    is_free = (every >= 0) & ~np.isin(every, _claimed(kept))
    bidders = np.append((is_free & held).nonzero()[0], (is_free & ~held & may_take).nonzero()[0])
    claims = np.zeros(len(every), np.bool_)
    claims[bidders[np.unique(every[bidders], return_index=True)[1]]] = True
    return dict(zip(paths, np.split(claims, np.cumsum(sizes, dtype=np.intp)), strict=False))


class Seats:
    """Hands out the seats of one update. `families` are those on record."""

    def __init__(self, families: Iterable[str]) -> None:
        self._earlier, self._given = set(map(seat_of, families)), set[str]()

    def family(self, label: str, copy: Fragment, ancestor: Version | None, origin: str) -> str:
        """A new seat comes from the `origin`, which differs where two branches add different copies."""
        seat = seat_of(ancestor.family) if ancestor else ""
        is_free, tries = bool(seat) and seat not in self._given, 0
        while not is_free:
            text = f"{origin} {copy.name} {tries}".encode(errors="backslashreplace")
            seat, tries = in_digits(xxh3_64_intdigest(text), _SEAT_DIGITS), tries + 1
            is_free = seat not in self._given and seat not in self._earlier
        self._given.add(seat)
        return seated(label, seat)


def _runs(phrases: NDArray[np.uint16]) -> _Runs:
    """The run that begins at each phrase, as a number. It is -1 too near the end."""
    runs, count = np.full(len(phrases), -1, np.int64), max(len(phrases) - _RUN + 1, 0)
    runs[:count] = sum(phrases[step : step + count].astype(np.int64) << 16 * step for step in range(_RUN))
    return runs


def _spelled(run: int) -> str:
    return run.to_bytes(2 * _RUN, "little").decode("utf-16-le")


def _claimed(lines: Iterable[FileRecord]) -> _Runs:
    phrases, claims, _ = read_claims([one.outline for one in lines])
    return _runs(phrases)[claims]


def _second_claims(lines: Lines, stands: Callable[[str, str], bool]) -> Iterator[tuple[str, int]]:
    """Where the runs begin that lose. Those of a recorded copy never do: its seat decides."""

    @cache
    def is_recorded(path: str) -> bytearray:
        whole = lines.merged(path)
        marks = bytearray(len(whole.phrases))
        for copy in (one for one in (*whole.functions, *lines.blocks(path)) if one.family):
            marks[copy.phrases.start : copy.phrases.stop] = b"\1" * len(copy.phrases)
        return marks

    def places(path: str, run: str) -> list[int]:
        return list(occurrences(run, lines.merged(path).phrases))

    def unrecorded(path: str, run: str) -> list[int]:
        return [at for at in places(path, run) if not any(is_recorded(path)[at : at + _RUN])]

    versions = cache(lines.versions)
    for run, paths in _contested(lines.files).items():
        holders = [path for path in sorted(paths) if places(path, run)]
        if len(holders) > 1:
            holders.sort(key=lambda path: (not stands(path, run), bool(unrecorded(path, run))))
            yield from ((path, at) for path in holders[1:] for at in unrecorded(path, run)[-1:])
        elif holders and len(places(path := holders[0], run)) > 1:  # Both sides put it into one file.
            is_single = all(len(list(occurrences(run, one.phrases))) < 2 for one in versions(path))
            yield from ((path, at) for at in unrecorded(path, run)[-1:] if is_single)


def _contested(files: Mapping[str, Sequence[FileRecord]]) -> dict[str, set[str]]:
    """The runs that several lines claim, each with their paths."""
    paths = [path for path, lines in files.items() for _ in lines]
    phrases, claims, owners = read_claims([one.outline for lines in files.values() for one in lines])
    runs, owners = _runs(phrases)[claims], owners[claims]
    ordered = np.sort(runs)
    is_contested = np.isin(runs, ordered[1:][ordered[1:] == ordered[:-1]]) & (runs >= 0)
    found: defaultdict[str, set[str]] = defaultdict(set)
    for run, owner in zip(runs[is_contested].tolist(), owners[is_contested].tolist(), strict=True):
        found[_spelled(run)].add(paths[owner])
    return found


def _second_holders(
    lines: Lines, copies: Iterable[tuple[str, CopyRecord | BlockRecord]], stands: Callable[[str, str], bool]
) -> Iterator[Version]:
    """Equal copies in one file may have been taken for each other, so any seat on record there serves."""
    homes: defaultdict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
    seats: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for path, copy in copies:
        if seat := seat_of(copy.family):
            homes[lines.label(copy.family), seat].add((path, getattr(copy, "name", "")))
            seats[lines.label(copy.family), path].add(seat)
    for (label, seat), places in homes.items():
        if len(places) > 1:
            paths = sorted({path for path, _ in places})
            members = [one for path in paths for one in _members(lines, path, label)]
            room = len({one for path in paths for one in seats[label, path]})
            holders = [one for one in members if seat_of(one.family) == seat]
            holders.sort(key=lambda one: not stands(one.path, one.outline))
            yield from holders[:0:-1][: max(len(members) - room, 0)]


def _members(lines: Lines, path: str, label: str) -> Iterator[Version]:
    """Of a family, in one file. A block that several versions of the file have counts once."""
    whole, reached = lines.merged(path), 0
    for one in sorted((*whole.functions, *lines.blocks(path)), key=lambda one: one.phrases.start):
        if lines.label(one.family) == label and one.phrases.start >= reached:
            reached = one.phrases.stop
            yield one
