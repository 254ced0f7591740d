"""One hint for each change, however many fragments around it are copies."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from msgspec import Struct

from clonelens.core.fragments import Fragment
from clonelens.diff.patches import Mend
from clonelens.engine.engine import Engine
from clonelens.history.drift import Drift
from clonelens.history.mending import drift_mends


class Hint(Struct, frozen=True):
    """The drifts of a fragment and of those inside it, outer ones first. Each may have twins of its own."""

    drifts: tuple[Drift, ...]

    @property
    def fragment(self) -> Fragment:
        """The one that is nearest to the change."""
        nested = [one.fragment for one in self.drifts]
        return nested[-1] if all(outer.overlaps(inner) for outer, inner in pairwise(nested)) else nested[0]

    @property
    def behind(self) -> tuple[Fragment, ...]:
        return tuple(_apart(one.twin for drift in self.drifts for one in drift.behind))

    def mends(self, engine: Engine) -> tuple[list[Mend], list[Fragment]]:
        """The mends, and all the copies. Where a change does not fit a twin, it may fit a part of that."""
        found = [mend for drift in self.drifts for mend in drift_mends(engine, drift)]
        mended = _apart(twin for twin, _ in found)
        return [mend for mend in found if any(mend[0] is one for one in mended)], _apart(
            [*mended, *self.behind]
        )


def hints_of(drifts: Sequence[Drift]) -> list[Hint]:
    groups: list[list[Drift]] = []
    for drift in sorted(drifts, key=lambda one: one.fragment.place):
        if groups and groups[-1][0].fragment.overlaps(drift.fragment):
            groups[-1].append(drift)
        else:
            groups.append([drift])
    return [Hint(tuple(group)) for group in groups]


def _apart(fragments: Iterable[Fragment]) -> list[Fragment]:
    """Without those that meet an earlier one."""
    by_path: dict[str, list[Fragment]] = {}
    kept = []
    for fragment in fragments:
        if not any(map(fragment.overlaps, by_path.setdefault(fragment.path, []))):
            by_path[fragment.path].append(fragment)
            kept.append(fragment)
    return kept
