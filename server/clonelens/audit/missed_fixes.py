"""Finds the twins that a commit's change never reached.

Traces say roughly where today's code reads as some hunk did before its change. Only there is code parsed.
Since code is found by what it says, it does not matter where it has moved or what it is called now.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import islice

import numpy as np
from msgspec.structs import replace
from rapidfuzz.distance import Indel
from rapidfuzz.process import extractOne

from clonelens.audit.answers import Answers
from clonelens.audit.clues import commit_odds, rough_odds
from clonelens.audit.commits import hunks_of
from clonelens.audit.evidence import Evidence, Step
from clonelens.audit.fixes import Answer
from clonelens.audit.hunks import CONTEXT, TracedHunk
from clonelens.audit.places import Place, Today
from clonelens.audit.suspicions import Suspicion, restored
from clonelens.audit.traces import VARIES, blinded
from clonelens.audit.weights import scaled
from clonelens.core.files import is_inside, shown_path
from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.diff.carrying import Obstacle
from clonelens.engine.engine import Engine
from clonelens.history import log
from clonelens.reports.findings import Rule
from clonelens.search.blocks.cutting import Seeded, blocks_of

_MOST_TWINS = 6
# Where a change itself is gone today, a twin must be this like the code before it.
_LIKENESS_ALONE = 0.85
_CHANGED_AGAIN = 0.7
_SAME_CONTEXT = 0.75
# So many words are one place, which is compared with at most so many changes.
_ONE_PLACE, _MOST_CHANGES = 8, 3
# A line this many bytes above a function may be one of its decorators.
_HEADING = 80
# Judging one place takes some milliseconds, and a long history of many copies has tens of thousands.
_MOST_ASKED = 4000
# This share of them goes to the most promising of any age. Next come the changes of so many latest commits.
_OF_ANY_AGE, _RECENT = 0.25, 100
# Nearly all changes that ever reach a twin do so within this many commits, and theirs are judged on top.
_STILL_DUE, _MOST_DUE = 400, 2000


class MissedFixes:
    """In one checkout. After `suspicions`, `incomplete` counts the commits whose files this clone lacks.

    `unjudged` then counts the places in the wanted files that were too many to compare.
    """

    def __init__(self, engine: Engine, checkout: str, today: Today) -> None:
        self._engine, self._checkout, self._today = engine, checkout, today
        self.incomplete = self.unjudged = 0

    def suspicions(self, commits: Sequence[log.Commit], is_wanted: Callable[[str], bool]) -> list[Suspicion]:
        """In all files. Where there are too many places, more are judged at the paths that are wanted."""
        today = self._today
        shown = {
            one: shown_path(one, self._checkout)
            for one in today.paths.values()
            if is_inside(one, self._checkout)
        }
        hashes = [commit.hash for commit in commits]
        changes, self.incomplete = hunks_of(self._engine, self._checkout, hashes, shown)
        # A merge seldom changes anything itself, so it makes the commits before it older only if it does.
        commits = [one for one in commits if not one.is_merge or changes[one.hash].hunks]
        everything = [
            Step(hunk, commit, age, changes[commit.hash])
            for age, commit in enumerate(commits)
            for hunk in changes[commit.hash].hunks
        ]
        name = ascii((self._checkout, self._engine.roots, commits[-1:]))
        old = today.places([step.hunk for step in everything], False, name)
        steps = list(_never_undone([step for step in everything if step.hunk.key in old], everything))
        new = today.places([step.hunk for step in steps], True, name)
        names = {number: os.fsencode(shown[path]) for number, path in today.paths.items() if path in shown}
        asked = [
            (step, place)
            for step in steps
            for place in old[step.hunk.key]
            if (step.hunk.key in new or place.likeness >= _LIKENESS_ALONE) and place.file in names
        ]
        evidence = Evidence(everything, today.traces, names, old, new)
        asked = _closest(asked, new)
        if len(asked) > _MOST_ASKED:
            files = {number for number in names if is_wanted(today.paths[number])}
            wanted = [number for number, (_, place) in enumerate(asked) if place.file in files]
            odds = [
                rough_odds(step, place.likeness) * evidence.of_today(step.hunk, place)
                for step, place in asked
            ]
            ages = [step.age for step, _ in asked]
            chosen = _most_promising(range(len(asked)), odds, ages) | _most_promising(wanted, odds, ages)
            asked, self.unjudged = [asked[number] for number in sorted(chosen)], len(set(wanted) - chosen)
        answers = Answers(self._engine, self._checkout, today, not self.incomplete).to(asked, new)
        found = [
            (step, place, answer) for (step, place), answer in zip(asked, answers, strict=True) if answer
        ]
        fixed = [new.get(step.hunk.key, [])[:_MOST_TWINS] for step, _, _ in found]
        heirs = _heirs(
            self._engine,
            [
                (today.paths[place.file], today.offset(place), answer)
                for (_, _, answer), places in zip(found, fixed, strict=True)
                for place in places
            ],
        )
        return [
            self._suspicion(*one, places, list(islice(heirs, len(places))), evidence)
            for one, places in zip(found, fixed, strict=True)
        ]

    def _suspicion(
        self,
        step: Step,
        place: Place,
        answer: Answer,
        lasting: Sequence[Place],
        heirs: Sequence[Fragment | None],
        evidence: Evidence,
    ) -> Suspicion:
        """The change stands at some `lasting` places today, each of which may be in one of the `heirs`."""
        today = self._today
        places = [(today.paths[one.file], today.offset(one)) for one in lasting]
        lack = restored(self._engine, answer.lack, today.paths[place.file])
        twins = {one.place: one for one in heirs if one and not one.overlaps(lack.fragment)}
        home = os.path.join(self._checkout, *os.fsdecode(step.hunk.new.name).split("/"))
        odds = commit_odds(step.commit.subject, step.changes, lack.nature, answer.own_words)
        odds *= evidence.odds(step, place)
        if not twins:
            functions = self._engine.functions(home)
            twins = {
                one.place: one
                for one in functions
                if one.name == answer.name and not one.overlaps(lack.fragment)
            }
            odds *= _CHANGED_AGAIN
            lack, places = replace(lack, mend=Obstacle.OUTDATED) if twins else lack, []
        elif not any(_stands(step.hunk, today, one) for one in lasting):
            lack = replace(lack, mend=Obstacle.OUTDATED)
        ranked = sorted(twins.values(), key=lambda one: (one.name != answer.name, one.path != home))
        group, weight = (step.commit.hash, lack.change), scaled(lack.weight, odds)
        return Suspicion(
            Rule.MISSED_FIX, lack, tuple(ranked), weight, group, step.commit, fixed=tuple(places)
        )


def _stands(hunk: TracedHunk, today: Today, place: Place) -> bool:
    """Whether a place has a hunk's new code as it was written, but for the names that were in use before."""
    pattern = "".join(
        "." if ord(word) >= VARIES and word in hunk.old.trace else re.escape(word)
        for word in hunk.new.changed
    )
    return bool(re.search(pattern, today.around(place, CONTEXT + len(hunk.new.changed)), re.S))


def _heirs(engine: Engine, asked: Sequence[tuple[str, int, Answer]]) -> Iterator[Fragment | None]:
    """The copy that has a change, for each path and offset where that stands."""
    by_path: defaultdict[str, list[int]] = defaultdict(list)
    for number, (path, _, _) in enumerate(asked):
        by_path[path].append(number)
    found: dict[int, Fragment | None] = {}
    for path, numbers in by_path.items():
        parsed, blocks = engine.file(path), dict[int, tuple[int, int]]()
        assert parsed
        starts = parsed.file.tokens.spans[:, 0].copy()
        for number in numbers:
            _, offset, answer = asked[number]
            if (copy := answer.lack.fragment).kind is FragmentKind.FUNCTION:
                hosts = [
                    one
                    for one in parsed.functions
                    if offset <= one.end + 1 and one.start <= offset + _HEADING
                ]
                found[number] = min(
                    hosts, key=lambda one: (one.name != answer.name, abs(one.size - copy.size)), default=None
                )
            else:
                first, last = starts.searchsorted((offset - answer.above, offset + answer.below)).tolist()
                blocks |= {number: (first, last)} if first < last else {}
        if blocks:
            source = Seeded(path, parsed.file, parsed.functions)
            found |= zip(blocks, blocks_of(source, np.array(list(blocks.values()))), strict=True)
    return map(found.get, range(len(asked)))


def _closest(asked: Sequence[tuple[Step, Place]], lasting: Container[int]) -> list[tuple[Step, Place]]:
    """For each place, a few changes. One that many copies got is judged by the copy that is closest."""
    changes: defaultdict[tuple[int, int], set[tuple[str, str]]] = defaultdict(set)
    kept = []
    for step, place in sorted(asked, key=lambda one: (one[0].hunk.key not in lasting, -one[1].likeness)):
        seen = changes[place.file, place.word // _ONE_PLACE]
        if len(seen) < _MOST_CHANGES and (change := step.hunk.kind) not in seen:
            seen.add(change)
            kept.append((step, place))
    return sorted(kept, key=lambda one: (one[0].age, one[0].hunk.old.name, one[0].hunk.old.offset))


def _most_promising(numbers: Sequence[int], odds: Sequence[float], ages: Sequence[int]) -> set[int]:
    """Of the `numbers` of some places, by the rough odds of each and the age of its commit."""
    best = sorted(numbers, key=lambda number: -odds[number])
    sure = int(_OF_ANY_AGE * _MOST_ASKED)
    best[sure:] = sorted(best[sure:], key=lambda number: ages[number] >= _RECENT)
    due = [number for number in best[_MOST_ASKED:] if ages[number] < _STILL_DUE]
    return {*best[:_MOST_ASKED], *due[:_MOST_DUE]}


def _never_undone(steps: Sequence[Step], everything: Sequence[Step]) -> Iterator[Step]:
    """A change that a later commit took back, in any copy, is nothing to carry further."""
    # For a change, each context in which it was taken back, with the age of the latest commit that did so.
    undoing: dict[tuple[str, str], dict[str, int]] = {
        (step.hunk.new.changed, step.hunk.old.changed): {} for step in steps
    }
    for step in everything:
        if (found := undoing.get((step.hunk.old.changed, step.hunk.new.changed))) is not None:
            found.setdefault(blinded(step.hunk.new.trace), step.age)
    for step in steps:
        old, new = step.hunk.old, step.hunk.new
        later = [trace for trace, age in undoing[new.changed, old.changed].items() if age < step.age]
        if (
            not later
            or old.changed == new.changed
            or not extractOne(
                blinded(old.trace), later, scorer=Indel.normalized_similarity, score_cutoff=_SAME_CONTEXT
            )
        ):
            yield step
