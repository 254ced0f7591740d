"""Remembers which functions have left each file, so that an older line for that file lends them to no paste.

Such a line stays after a partial update, and comes back when a merge keeps both sides.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from xxhash import xxh3_64_intdigest

from clonelens.gate.baseline.records import DIGITS, NAME_DIGITS, Departures, in_digits, number_of
from clonelens.history.merging import LOOSE_CODE, Identity, identities
from clonelens.history.snapshots import Snapshot

_MARK_DIGITS = NAME_DIGITS + 3


class Departed:
    """A line is a hash of a path, a colon, and a mark for each function. Paths are as records spell them.

    A mark ends in a count, which rises when the function leaves and again when it comes back. So an odd one
    means that it is away, and where a merge has left several the highest is right.
    """

    def __init__(self, records: Iterable[Departures]) -> None:
        self._counts: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for record in records:
            file, _, marks = record.marks.partition(":")
            counts = self._counts[file]
            for mark in (marks[at : at + _MARK_DIGITS] for at in range(0, len(marks), _MARK_DIGITS)):
                counts[mark[:-1]] = max(counts.get(mark[:-1], 0), number_of(mark[-1]))

    def concerns(self, path: str) -> bool:
        return _file(path) in self._counts

    def may_concern(self, path: str, outline: str) -> bool:
        """Quickly, by the names in an outline as a record spells it."""
        away = self._away(path)
        return _mark(LOOSE_CODE) in away or any(f"({mark[:NAME_DIGITS]}" in outline for mark in away)

    def among(self, path: str, snapshot: Snapshot) -> set[Identity]:
        away = self._away(path)
        held = [*identities(snapshot.functions).values(), LOOSE_CODE] if away else []
        return {identity for identity in held if _mark(identity) in away}

    def note(self, path: str, identities: Iterable[Identity], are_away: bool) -> None:
        counts = self._counts[_file(path)]
        for mark in map(_mark, identities):
            if counts.get(mark, 0) % 2 != are_away:
                counts[mark] = (counts.get(mark, 0) + 1) % len(DIGITS)

    def records(self) -> Iterator[Departures]:
        for file, counts in self._counts.items():
            if counts:
                yield Departures(f"{file}:" + "".join(mark + DIGITS[counts[mark]] for mark in sorted(counts)))

    def _away(self, path: str) -> set[str]:
        return {mark for mark, count in self._counts.get(_file(path), {}).items() if count % 2}


def _file(path: str) -> str:
    return in_digits(xxh3_64_intdigest(path.encode(errors="backslashreplace")), 6)


def _mark(identity: Identity) -> str:
    name, outline, number = identity
    return in_digits(name, NAME_DIGITS) + in_digits(
        xxh3_64_intdigest(outline.encode("utf-16-le")) + number, 2
    )
