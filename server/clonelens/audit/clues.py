"""The odds that a twin wants the change that its copy got, from the code and from the commit.

Each clue multiplies the odds. Most factors come from a logistic regression on the model-labelled findings of
`scripts/labels/audit-tuning.csv`. Those of clues that are rare there were set by hand.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np
from msgspec import Struct

from clonelens.audit.evidence import Step
from clonelens.audit.hunks import CommitHunks
from clonelens.audit.looks import only_restyles
from clonelens.audit.natures import Nature, Reading, Sort, smallness
from clonelens.audit.regions import Trio
from clonelens.audit.weights import bearing, has_other_origin, kinship
from clonelens.core.fragments import Fragment, FragmentKind, SourceFile
from clonelens.core.tokens import Role
from clonelens.diff.forms import CLASS_MASK, LITERAL, LOCAL, SYNTAX, logic_of
from clonelens.diff.script import Script, edit_script
from clonelens.history.missing import GAP, Missing
from clonelens.history.relevance import share_in_common, words_in

_BASE_ODDS = 0.042
# So many symbols on either side of an edit are near it, and so many tokens may hold the twin's own mend.
_NEAR, _BESIDE = 12, 30
# A mend of so many tokens is known again further off.
_TELLING, _FURTHER_OFF = 12, 150
_MOST_VARIETY = 40
_BY_SORT = {
    Sort.PROTECTION: 1.3,
    Sort.HANDLING: 1.3,
    Sort.WRAPPING: 1.3,
    Sort.STATEMENT: 0.75,
    Sort.REMOVAL: 0.4,
    Sort.TEXT: 0.4,
    Sort.STYLE: 0.4,
}
_END_TAGS = re.compile(r">?(?:</[\w.-]*>?)+<?/?")
_MENDS = re.compile(r"(?i)\b(?:fix|bug|correct|wrong|broke|missing|don.?t)")
_FAULTS = re.compile(
    r"(?i)\b(?:crash|leak|race|overflow|secur|vulnerab|xss|inject|cve|prevent|avoid|handl|guard|ensure|escap"
    r"|saniti|regress|check|valid|error|exception|null|nil|undefined|panic|empty)"
)


class Lookout(Struct, frozen=True, array_like=True, gc=False):
    """Some `added` tokens, to be looked for around the `at`-th token of a fragment, and beyond its ends."""

    added: list[int]
    at: int

    def count(self, file: SourceFile, fragment: Fragment) -> int:
        added, at = self.added, fragment.first + self.at
        reach = len(added) + (_BESIDE if len(added) < _TELLING else _FURTHER_OFF)
        near = _tokens(file, max(at - reach, 0), at + reach)
        return sum(near[start : start + len(added)] == added for start in range(len(near))) if added else 0


class Clues:
    """About a `change` of which a twin lacks some edits. Each comes with its reading, the main one first."""

    def __init__(self, trio: Trio, change: Script, edits: Sequence[tuple[Missing, Reading]]) -> None:
        self._trio, self._change, self._edits = trio, change, edits
        self._main, self._reading = edits[0]
        self._shared = edit_script(change.a, logic_of(trio.twin))
        self._strict = edit_script(change.a, logic_of(trio.twin), only_locals=True)

    def odds(self, nature: Nature, has_patch: bool) -> float:
        return _BASE_ODDS * self._of_edit(nature) * self._of_copies() * self._of_fit(nature, has_patch)

    @cached_property
    def own_words(self) -> set[str]:
        """Those that only the changed copy has, in its name, its path or its code."""
        before, twin = self._trio.before, self._trio.twin
        theirs = _title(twin) | words_in(self._strict.b.spellings)
        return (_title(before) | words_in(self._change.a.spellings)) - theirs

    @cached_property
    def lookout(self) -> Lookout:
        """For the new code, at the place in the twin."""
        main = self._main
        tokens = self._change.b.tokens[main.after.start : main.after.stop]
        added = _tokens(self._trio.after.file, min(tokens, default=0), max(tokens, default=-1) + 1)
        is_telling = len(added) > 1 and any(kind not in (SYNTAX, LOCAL) for kind, _ in self._reading.came)
        return Lookout(added if is_telling else [], _token_at(self._trio.twin, main.twin))

    def _of_edit(self, nature: Nature) -> float:
        """A fix is small and corrective, and all that the commit did to the copy."""
        trio, change, reading = self._trio, self._change, self._reading
        place = self._main.before.start, self._main.after.start
        edits = (one for one in change.edits(GAP) if (one.a.start, one.b.start) != place)
        others = [Reading(change, edit, trio.before, trio.after) for edit in edits]
        rest = sum(one.size * (1 - one.nature.weight) for one in others)
        odds: float = nature.weight**0.85 * _BY_SORT.get(nature.sort, 1.0) * (1 + rest / 5) ** -0.55
        is_syntax = all(kind == SYNTAX for kind, _ in reading.gone + reading.came)
        is_logic = nature.sort in (Sort.OPERATOR, Sort.PROTECTION, Sort.CONDITION, Sort.EXIT)
        if reading.is_only_optional() or (is_syntax and not is_logic) or self._only_closes():
            odds *= 0.3
        # Elements that only change places are one edit where they leave and another where they arrive.
        if nature.sort is not Sort.STYLE and reading.is_markup() and only_restyles(change, change.edits()):
            odds *= 0.1
        # A new parameter serves the callers of that copy.
        odds *= 0.15 if change.a.head < change.b.head else 1.0 if trio.is_whole else 0.65
        odds *= 0.3 if trio.is_remnant else 1.0
        gone, came = _names(one.gone for _, one in self._edits), _names(one.came for _, one in self._edits)
        odds *= math.pow(1 + len(gone - came), -0.55)
        is_new = (change.b_as_a[at] == LOCAL for edit, _ in self._edits for at in edit.after)
        return odds * (0.75 if any(is_new) else 1.0)

    def _only_closes(self) -> bool:
        """The end of an element belongs to a change further up."""
        words = self._change.b.spellings[self._main.after.start : self._main.after.stop]
        return not self._main.before and bool(_END_TAGS.fullmatch("".join(words)))

    def _of_copies(self) -> float:
        """Copies that do one job on the same things share their faults, and those with one frame do not."""
        before, twin, script = self._trio.before, self._trio.twin, self._strict
        a, edit = script.a, self._main.before
        same = {i for i, j in script.matches if i >= a.head and a.spellings[i] == script.b.spellings[j]}
        near = range(max(edit.start - _NEAR, a.head), min(edit.stop + _NEAR, len(a.symbols)))
        words = [at in same for at in near if a.symbols[at] & CLASS_MASK != SYNTAX]
        variety = len({a.symbols[at] for at in same if a.symbols[at] & CLASS_MASK not in (SYNTAX, LOCAL)})
        ours, theirs = (words_in([one.name.rpartition(".")[2]]) for one in (before, twin))
        odds = math.exp(
            1.4 * share_in_common(a, script.b)
            + 1.4 * (sum(words) + 0.5) / (len(words) + 1)
            + 0.35 * math.log1p(min(variety, _MOST_VARIETY))
            + 0.9 * len(ours & theirs) / max(len(ours | theirs), 1)
            + 0.4 * math.log(max(kinship(self._shared, before, twin), 0.01))
        )
        if before.path == twin.path:  # Its author had both in view.
            odds *= 0.6
        # What stands at the end of a block belongs as much to the code beyond, which differs.
        is_at_edge = edit.start <= a.head + 1 or edit.stop >= len(a.symbols) - 1
        return odds * (0.5 if is_at_edge and twin.kind is FragmentKind.BLOCK else 1.0)

    def _of_fit(self, nature: Nature, has_patch: bool) -> float:
        change, main = self._change, self._main
        odds: float = bearing(self._shared, change, main.after, self._trio.twin) ** 0.9
        is_test = nature.sort in (Sort.GUARD, Sort.CONDITION)
        used = self._reading.condition() if is_test else main.after
        if has_other_origin(self._strict, self._trio.before, [change.b_as_a[at] for at in used], main.before):
            odds *= 0.55
        if self._is_about_another_thing():
            odds *= 0.18 if self._reading.is_only_values() else 0.7
        if self._has_it_nearby():
            odds *= 0.1
        return odds * (0.5 if self._is_its_own_affair() else 1.0) * (1.55 if has_patch else 1.0)

    def _is_about_another_thing(self) -> bool:
        """Whether the edit is inside a statement in which the twin has other names or literals."""
        form, edit = self._change.a, self._main.before
        number = bisect_right(form.breaks, edit.start)
        if not 0 < number < len(form.breaks) or (not edit and form.breaks[number - 1] == edit.start):
            return False
        matched = {at for at, _ in self._strict.matches}
        return any(
            at not in matched and form.symbols[at] & CLASS_MASK not in (SYNTAX, LOCAL)
            for at in range(form.breaks[number - 1], form.breaks[number])
        )

    def _is_its_own_affair(self) -> bool:
        """Whether it brings a word that tells the copy from its twin, or takes one of the twin's away."""
        # A guard's message names what was not found.
        neutral = (SYNTAX, LOCAL, LITERAL) if self._reading.nature.sort is Sort.GUARD else (SYNTAX, LOCAL)
        gone, came = (
            words_in(word for side in sides for kind, word in side if kind not in neutral)
            for sides in ([one.gone for _, one in self._edits], [one.came for _, one in self._edits])
        )
        ours, theirs = _title(self._trio.before), _title(self._trio.twin)
        return bool(
            came & self.own_words or (came - gone) & (ours - theirs) or (gone - came) & (theirs - ours)
        )

    def _has_it_nearby(self) -> bool:
        """Whether the new code stands beside the place in the twin, as it did not in the copy."""
        before, twin = self._trio.before, self._trio.twin
        in_copy = Lookout(self.lookout.added, _token_at(before, self._main.before))
        return self.lookout.count(twin.file, twin) > in_copy.count(before.file, before)


def commit_odds(subject: str, changes: CommitHunks, nature: Nature, own_words: Sequence[str]) -> float:
    """A fix comes in a small commit. Its message bears out a correction, but hardly a new step."""
    by_message = min(_by_message(subject), 1.2) if nature.sort is Sort.STATEMENT else _by_message(subject)
    return _by_size(changes) * by_message * (1.0 if words_in([subject]).isdisjoint(own_words) else 0.75)


def rough_odds(step: Step, likeness: float) -> float:
    """Before any code is parsed, for a place that has some `likeness` to the code before a change."""
    words = len(step.hunk.old.changed) + len(step.hunk.new.changed)
    return _by_size(step.changes) * _by_message(step.commit.subject) * smallness(words) * likeness**8


def _by_size(changes: CommitHunks) -> float:
    odds: float = (1 + changes.lines / 10) ** -0.27 * (1 + changes.kinds) ** -0.43
    return odds


@lru_cache(maxsize=1)
def _by_message(subject: str) -> float:
    return 2.6 if _FAULTS.search(subject) else 1.4 if _MENDS.search(subject) else 1.0


def _names(sides: Iterable[Sequence[tuple[int, str]]]) -> set[str]:
    return {word for side in sides for kind, word in side if kind not in (SYNTAX, LOCAL, LITERAL)}


def _title(fragment: Fragment) -> set[str]:
    return words_in([fragment.name, *re.split(r"[/\\]", fragment.path)[-2:]])


def _token_at(fragment: Fragment, symbols: range) -> int:
    positions = logic_of(fragment).tokens
    return positions[min(symbols.start, len(positions) - 1)] - fragment.first


def _tokens(file: SourceFile, first: int, last: int) -> list[int]:
    """With all locals alike."""
    tokens = file.tokens
    is_local = tokens.roles[first:last] & Role.LOCAL > 0
    values: list[int] = np.where(is_local, 0, tokens.values[first:last]).tolist()
    return values
