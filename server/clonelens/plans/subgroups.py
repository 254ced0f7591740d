"""Parts a family into groups that merge cleanly: with few parameters, and few statements of their own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from clonelens.core.fragments import Fragment
from clonelens.core.hashing import is_one_of
from clonelens.diff.nearness import nearness
from clonelens.plans.columns import Counterparts
from clonelens.plans.savings import saved_lines, way_of
from clonelens.plans.template import Template, template_of

# Merged code may have one parameter for so many lines, within these bounds.
_LINES_PER_PARAMETER, _FEW_PARAMETERS, _MOST_PARAMETERS = 4, 4, 12
_MOST_OWN_SHARE, _FEW_OWN_LINES = 0.5, 3
_LEAST_NEARNESS = 0.6
_MOST_REFUSALS, _MOST_RECOUNTED = 8, 10
_MOST_CENTRES = 200


def awaits(fragment: Fragment) -> bool:
    values = fragment.file.tokens.values[fragment.first : fragment.last]
    return bool(is_one_of(values, "await async suspend").any())


class Subgroups:
    """Identical members always stay together. The one to keep comes first in each list of members."""

    def __init__(self, members: Sequence[Fragment], known: Counterparts) -> None:
        copies: defaultdict[int, list[Fragment]] = defaultdict(list)
        for member in sorted(members, key=_preference):
            copies[member.exact].append(member)
        self._copies, self._known = list(copies.values()), known
        self._weights = np.array([len(one) for one in self._copies])
        self._firsts = [one[0] for one in self._copies]
        # In a huge family only the most copied few can be the centre of a group.
        self._centres = np.argsort(-self._weights, kind="stable")[:_MOST_CENTRES]
        self._near = nearness([self._firsts[at] for at in self._centres], self._firsts)

    def whole(self) -> list[Fragment]:
        return self._members(
            [int(self._centres[(self._near @ self._weights).round(3).argmax()]), *range(len(self._copies))]
        )

    def clean(self) -> Iterator[Template]:
        is_free = np.ones(len(self._copies), np.bool_)
        pull = (self._near - _LEAST_NEARNESS).clip(min=0) ** 2
        is_tried = np.zeros(len(self._centres), np.bool_)
        while (is_open := is_free[self._centres] & ~is_tried).any():
            row = int(np.where(is_open, (pull @ (self._weights * is_free)).round(5), -1).argmax())
            is_tried[row] = True
            if group := self._around(int(self._centres[row]), np.where(is_free, self._near[row], 0)):
                is_free[group[0]] = False
                yield group[1]
        for at in (is_free & (self._weights > 1)).nonzero()[0]:
            yield template_of(self._copies[at], self._known)

    def is_clean(self, template: Template, saved: int) -> bool:
        """With many members, more differences are worth their trouble."""
        kinds = {(one.group, awaits(one)) for one in template.members}
        is_possible = len(kinds) == 1 and not template.is_tangled()
        return is_possible and self._fits(_needs(template), template.members[0], saved)

    def _around(self, centre: int, near: NDArray[np.float32]) -> tuple[list[int], Template] | None:
        """Takes in the nearest first. It is all that fit, or the plain copies alone if that saves more."""
        kept, known = self._firsts[centre], self._known
        taken, plain, needs, refusals = [centre], [centre], dict[str, int](), 0
        for at in np.argsort(-near, kind="stable").tolist():
            if near[at] < _LEAST_NEARNESS or refusals > _MOST_REFUSALS:
                break
            other = self._firsts[at]
            if at == centre or other.group != kept.group or awaits(other) != awaits(kept):
                continue
            pair = template_of([kept, other], known)
            if pair.is_tangled():
                refusals += 1
                continue
            wanted = needs | _needs(pair)
            if (
                not self._fits(wanted, kept) and 1 < len(taken) <= _MOST_RECOUNTED
            ):  # Holes that overlap are fewer than their sum.
                wanted = _needs(template_of([self._firsts[one] for one in (*taken, at)], known))
            if self._fits(wanted, kept):
                needs = wanted
                taken.append(at)
                plain += [at] * (not pair.holes and not pair.options)
            else:
                refusals += 1
        choices = [
            (list(one), template_of(members, known))
            for one in dict.fromkeys((tuple(taken), tuple(plain)))
            if len(members := self._members(one)) > 1
        ]
        return max(choices, key=lambda one: saved_lines(one[1], way_of(one[1]), known), default=None)

    def _fits(self, needs: dict[str, int], kept: Fragment, saved: int = 0) -> bool:
        lines = self._known.wording(kept).lines
        most = min(max(max(lines, saved) // _LINES_PER_PARAMETER, _FEW_PARAMETERS), _MOST_PARAMETERS)
        return len(needs) <= most and sum(needs.values()) <= max(_MOST_OWN_SHARE * lines, _FEW_OWN_LINES)

    def _members(self, numbers: Sequence[int]) -> list[Fragment]:
        first, *others = (member for at in dict.fromkeys(numbers) for member in self._copies[at])
        return [first, *sorted(others, key=lambda one: one.place)]


def _needs(template: Template) -> dict[str, int]:
    """Each argument and condition, by the first member's code there, with its lines that are not shared."""
    needs = {
        hole.values[0] or f"+{hole.values}": max((value or "").count("\n") for value in hole.values)
        for hole in template.holes
        if hole.kind.is_parameter
    }
    return needs | {repr(run[0].pieces): sum(row.lines for row in run) for run in template.optional_runs()}


def _preference(member: Fragment) -> tuple[object, ...]:
    """Rather keep a library's code than a copy of it, no test, and the one with most comments."""
    return (
        member.library is None,
        member.is_test,
        member.body_lines - member.lines,
        member.path.count("/"),
        member.place,
    )
