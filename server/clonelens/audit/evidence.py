"""What the rest of the repository and its history say about a change that a twin lacks.

Each sign multiplies the odds. It is read from traces alone, so it is cheap enough to ask on every run.
The factors follow a logistic regression on `scripts/labels/audit-tuning.csv`, rounded and then adjusted.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate

from msgspec import Struct

from clonelens.audit.hunks import CommitHunks, HunkSide, TracedHunk
from clonelens.audit.places import Place
from clonelens.audit.traces import NAMED
from clonelens.history.log import Commit

_TWIN_EDITED, _CHANGE_EDITED = 0.5, 0.7
_KEPT_IN_STEP = 1.3
_DIED_OUT = 2.5
_UNKNOWN_WORD = 0.3
_SPREAD, _MOST_SPREAD = 0.6, 4
# That up to so many places lack a change for each that has it says nothing.
_FEW_PLACES = 2.5
# A fault that goes unnoticed for many times so many commits is less likely to be one.
_SOON, _UNNOTICED = 100, 0.3
# A name has died out if this few files have it, and is in common use in so many.
_FEW_FILES, _MANY_FILES = 3, 6
# An edit is at a place if it is this few words from a run of so many.
_REACH, _RUN = 8, 8
_CLOSE_REACH, _SHORT_RUN = 4, 6


class Step(Struct, frozen=True, eq=False, gc=False):
    """A hunk of the commit that is the `age`-th from the latest, and made some `changes` in all."""

    hunk: TracedHunk
    commit: Commit
    age: int
    changes: CommitHunks


class _FileHistory:
    """The hunks of one file, the latest first."""

    def __init__(self) -> None:
        self.steps: list[Step] = []

    @cached_property
    def changes(self) -> set[tuple[str, str]]:
        """Without those of a word or two, which any files have in common."""
        both = ((one.hunk.old.changed, one.hunk.new.changed) for one in self.steps)
        return {(old, new) for old, new in both if len(old) + len(new) > 2}

    def wrote(self, code: str, since: int) -> bool:
        """Whether a commit later than the `since`-th left some of this code as it is."""
        return self._has(self._written, code, _RUN, since)

    def rewrote(self, code: str, since: int) -> bool:
        return self._has(self._replaced, code, _SHORT_RUN, since)

    @cached_property
    def _written(self) -> tuple[str, list[int]]:
        return _joined([_around(one.hunk.new, _REACH) for one in self.steps])

    @cached_property
    def _replaced(self) -> tuple[str, list[int]]:
        return _joined([_around(one.hunk.old, _CLOSE_REACH) for one in self.steps])

    def _has(self, edits: tuple[str, list[int]], code: str, run: int, since: int) -> bool:
        text, starts = edits
        later = text[: starts[bisect_left(self.steps, since, key=lambda one: one.age)]]
        return bool(later) and any(code[at : at + run] in later for at in range(max(len(code) - run + 1, 1)))


class Evidence:
    """`traces` are those of today's files by their numbers, and `names` their paths in the repository.

    By a hunk's key, `old` has the places that still read as before it, and `new` those that have its change.
    """

    def __init__(
        self,
        steps: Sequence[Step],
        traces: Mapping[int, str],
        names: Mapping[int, bytes],
        old: Mapping[int, Sequence[Place]],
        new: Mapping[int, Sequence[Place]],
    ) -> None:
        self._traces, self._names, self._old, self._new = traces, names, old, new
        self._histories: defaultdict[bytes, _FileHistory] = defaultdict(_FileHistory)
        for step in steps:
            self._histories[step.hunk.new.name].steps.append(step)
        self._files_with = Counter(word for trace in traces.values() for word in set(trace))

    def odds(self, step: Step, place: Place) -> float:
        return self.of_today(step.hunk, place) * self._of_history(step, place)

    def of_today(self, hunk: TracedHunk, place: Place) -> float:
        """A change that most copies have by now is the norm, and one in words of its own is not."""
        spread = (len(self._new.get(hunk.key, ())) + 0.5) / (len(self._old[hunk.key]) + 0.5)
        spread = min(spread, _MOST_SPREAD) if spread > 1 else min(spread * _FEW_PLACES, 1)
        came, gone = _only_in(hunk.new, hunk.old), _only_in(hunk.old, hunk.new)
        unknown = sum(word not in self._traces[place.file] for word in came)
        odds: float = spread**_SPREAD * (1 + unknown) ** -_UNKNOWN_WORD
        has_died_out = any(self._files_with[word] <= _FEW_FILES for word in gone) and any(
            self._files_with[word] >= _MANY_FILES for word in came
        )
        return odds * (_DIED_OUT if has_died_out else 1.0)

    def _of_history(self, step: Step, place: Place) -> float:
        """Whoever edited the twin at this place since has seen it, and left it so."""
        hunk = step.hunk
        ours, theirs = self._histories[hunk.new.name], self._histories[self._names[place.file]]
        start, stop = place.word - _SHORT_RUN, place.word + len(hunk.old.changed) + _SHORT_RUN
        odds: float = (1 + step.age // _SOON) ** -_UNNOTICED
        if theirs.wrote(self._traces[place.file][max(start, 0) : stop], step.age):
            odds *= _TWIN_EDITED
        if ours.rewrote(_around(hunk.new, _SHORT_RUN // 2), step.age):
            odds *= _CHANGE_EDITED
        are_in_step = ours is not theirs and not ours.changes.isdisjoint(theirs.changes)
        return odds * (_KEPT_IN_STEP if are_in_step else 1.0)


def _around(side: HunkSide, reach: int) -> str:
    return side.trace[max(side.start - reach, 0) : side.stop + reach]


def _only_in(side: HunkSide, other: HunkSide) -> set[str]:
    """The names and literals of its change that the other side has nowhere."""
    return {word for word in side.changed if ord(word) >= NAMED and word not in other.trace}


def _joined(parts: Sequence[str]) -> tuple[str, list[int]]:
    """With where each begins."""
    return "\0".join(parts), list(accumulate((len(one) + 1 for one in parts), initial=0))
