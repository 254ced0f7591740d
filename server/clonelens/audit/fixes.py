"""Judges whether a twin lacks what a hunk did to its copy, by the drift rule."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from clonelens.audit.hunks import HunkSide, TracedHunk, text_of
from clonelens.audit.natures import Reading, Sort
from clonelens.audit.regions import Spot, Trio, narrowed, site_of, trios_of
from clonelens.audit.suspicions import Lack, offsets_of, stored
from clonelens.audit.weights import bearing, closeness, fit, has_own_guard, kinship, standing
from clonelens.core.cache import digest
from clonelens.core.fragments import Fragment, FragmentKind, ParsedFile, attach
from clonelens.diff.carrying import Obstacle, carried
from clonelens.diff.excerpts import Excerpt, excerpt_of
from clonelens.diff.forms import logic_of
from clonelens.diff.patches import Edits
from clonelens.diff.script import Edit, Script, edit_script
from clonelens.engine.engine import Engine
from clonelens.history import log
from clonelens.history.mending import surroundings
from clonelens.history.missing import change_between, essentials, is_rewritten, missing_edits
from clonelens.history.missing_lines import missing_lines
from clonelens.history.relevance import concerns_twin
from clonelens.syntax.file_kinds import language_of

_HUNKS_AT_ONCE = 200
_DISTANT = 0.5
# So many words of other changes to the same copy halve the weight of one.
_SOME_WORDS = 14
# Edits this few symbols apart are at one place.
_ONE_PLACE, _MOST_PLACES = 16, 2


class Question(Struct, frozen=True, eq=False):
    """Whether the code at an offset of one of today's files lacks a hunk."""

    hunk: TracedHunk
    path: str
    offset: int


class Answer(Struct, frozen=True, array_like=True, gc=False):
    """`name` is the changed copy's, which reached so many bytes `above` the hunk's start and `below` it."""

    lack: Lack
    name: str
    above: int
    below: int


def answers_to(
    engine: Engine, checkout: str, questions: Sequence[Question]
) -> Iterator[tuple[Question, Answer | None]]:
    by_hunk: defaultdict[int, list[Question]] = defaultdict(list)
    for question in questions:
        by_hunk[id(question.hunk)].append(question)
    groups = list(by_hunk.values())
    for done in range(0, len(groups), _HUNKS_AT_ONCE):
        engine.observer.progress("Comparing changes", done, len(groups))
        some = groups[done : done + _HUNKS_AT_ONCE]
        past = _Past(engine, checkout, [side for one in some for side in (one[0].hunk.old, one[0].hunk.new)])
        judged = [(question, past.answer(question)) for group in some for question in group]
        found = [answer.lack for _, answer in judged if answer]
        pairs = engine.compare([(past.copies[id(one)], one.fragment) for one in found])
        weighed = [
            replace(one, weight=one.weight * standing(pair)) for one, pair in zip(found, pairs, strict=True)
        ]
        lacks = iter(stored(engine, weighed))
        yield from ((question, answer and replace(answer, lack=next(lacks))) for question, answer in judged)


class _Past:
    """The code around some sides of hunks. `copies` has, by the id of a lack, the copy before its change."""

    def __init__(self, engine: Engine, checkout: str, sides: Sequence[HunkSide]) -> None:
        self._engine = engine
        contents = log.contents_of(checkout, {side.blob for side in sides})
        self._texts = {blob: text_of(content) for blob, content in contents.items()}
        self.copies: dict[int, Fragment] = {}
        self._sites: dict[HunkSide, tuple[Spot, int]] = {}
        self._lacks: dict[tuple[object, ...], tuple[Lack, list[Edit]] | None] = {}
        paths = {side: os.path.join(checkout, *os.fsdecode(side.name).split("/")) for side in sides}
        excerpts = {
            side: excerpt_of(self._texts[side.blob], language, side.offset, side.end)
            for side, path in paths.items()
            if (language := language_of(path, self._texts[side.blob]))
        }
        # The parser answers by path, so each text gets a folder of its own.
        names = {
            side: os.path.join(str(digest(paths[side], one.text)), os.path.basename(paths[side]))
            for side, one in excerpts.items()
        }
        parsed = dict(engine.parse_files({names[side]: one.text for side, one in excerpts.items()}.items()))
        for side, excerpt in excerpts.items():
            self._add(side, paths[side], parsed.get(names[side]), excerpt)

    def _add(self, side: HunkSide, path: str, parsed: ParsedFile | None, excerpt: Excerpt) -> None:
        if parsed and parsed.file.tokens and not parsed.file.notebook_lines:
            start, end = side.offset - excerpt.shift, side.end - excerpt.shift
            self._sites[side] = site_of(path, attach(parsed, path), start, end), start

    def answer(self, question: Question) -> Answer | None:
        hunk, parsed = question.hunk, self._engine.file(question.path)
        if not parsed or hunk.old not in self._sites or hunk.new not in self._sites:
            return None
        (old, _), (new, start) = self._sites[hunk.old], self._sites[hunk.new]
        old, new = narrowed(old, new)
        trios = trios_of(old, new, site_of(question.path, parsed, question.offset, question.offset))
        # Where a function was rewritten, the statements around this hunk may still be a copy.
        trios = (one for one in trios if not is_rewritten(logic_of(one.before), logic_of(one.after)))
        trio = next(trios, None)
        if trio is None or trio.before.group != trio.twin.group or trio.twin.is_test:
            return None
        if (lack := self._lack_at(trio, old, new, hunk.new.blob)) is None:
            return None
        # Functions that are hardly copies may still share a block that is one.
        if trio.twin.kind is FragmentKind.FUNCTION and _kinship(trio) < _DISTANT:
            block = next((one for one in trios if one.twin.kind is FragmentKind.BLOCK), None)
            inner = self._lack_at(block, old, new, hunk.new.blob) if block else None
            if block and inner and inner.weight > lack.weight:
                trio, lack = block, inner
        return Answer(lack, trio.after.name, start - trio.after.start, trio.after.end - start)

    def _lack_at(self, trio: Trio, old: Spot, new: Spot, blob: str) -> Lack | None:
        key = (id(old.parsed), id(new.parsed), trio.before.place, trio.after.place, trio.twin.place)
        if key not in self._lacks:
            self._lacks[key] = self._lack(trio, old.parsed, blob)
        found = self._lacks[key]
        return found[0] if found and any(_touches(trio, edit, old, new) for edit in found[1]) else None

    def _lack(self, trio: Trio, old: ParsedFile, blob: str) -> tuple[Lack, list[Edit]] | None:
        before, after, twin = trio.before, trio.after, trio.twin
        if (change := change_between(logic_of(before), logic_of(after))) is None:
            return None
        form = logic_of(twin)
        missing = missing_edits(change, logic_of(_earlier(twin, before, old)), form)
        readings = [Reading(change, Edit(one.before, one.after), before, after) for one in missing]
        shared = edit_script(change.a, form) if missing else change
        kept = [
            (one, nature)
            for one, reading in zip(missing, readings, strict=True)
            if (nature := reading.nature()).sort not in (Sort.GUARD, Sort.CONDITION)
            or not has_own_guard(shared, one.twin, [change.b_as_a[at] for at in reading.condition()])
        ]
        if not kept:
            return None
        main, nature = max(kept, key=lambda pair: pair[1].weight)
        # What else the commit did to the copy tells whether this is a fix, or a part of something larger.
        others = [Reading(change, edit, before, after) for edit in change.edits(2) if edit.a != main.before]
        rest = sum(one.size * (1 - one.nature().weight) for one in others)
        weight = nature.weight * _SOME_WORDS / (_SOME_WORDS + rest) * kinship(shared, before, twin)
        if len(others) >= len(kept):  # The twin has a part of the change, or differs there.
            weight *= 0.75
        weight *= closeness(shared, main.before) * bearing(shared, change, main.after, twin)
        if not concerns_twin(change, after, missing, form, twin):
            weight *= 0.65
        if change.a.head < change.b.head or not trio.is_whole:
            weight *= 0.6
        mend: Edits | Obstacle = Obstacle.OWN_CODE
        if not trio.is_whole or _is_manifold(change):
            mend = Obstacle.MANIFOLD
        elif len(kept) == len(missing):
            around = surroundings(self._engine, self._texts[blob], twin)
            mend = carried(before, after, twin, around, [one.before for one in missing])
        weight *= fit(mend)
        lines = missing_lines(before, after, twin, [one for one, _ in kept])
        lack = Lack(
            twin, *offsets_of(twin, main.twin), nature, digest(repr(essentials(change))), weight, lines, mend
        )
        self.copies[id(lack)] = before
        return lack, [Edit(one.before, one.after) for one, _ in kept]


def _kinship(trio: Trio) -> float:
    return kinship(edit_script(logic_of(trio.before), logic_of(trio.twin)), trio.before, trio.twin)


def _is_manifold(change: Script) -> bool:
    """Whether it does many different things, which a twin seldom needs all of."""
    sides = change.a.blinded(), change.b.blinded()
    different = {
        (tuple(sides[0][edit.a.start : edit.a.stop]), tuple(sides[1][edit.b.start : edit.b.stop]))
        for edit in change.edits(_ONE_PLACE)
    }
    return len(different) > _MOST_PLACES


def _earlier(twin: Fragment, before: Fragment, old: ParsedFile) -> Fragment:
    """The twin before the commit, where that is at hand."""
    is_beside = twin.path == before.path and twin.kind is FragmentKind.FUNCTION and twin.name != before.name
    return next((one for one in old.functions if one.name == twin.name), twin) if is_beside else twin


def _touches(trio: Trio, edit: Edit, old: Spot, new: Spot) -> bool:
    """An insertion may have been placed a little differently among lines than among symbols."""
    for fragment, symbols, site in ((trio.before, edit.a, old), (trio.after, edit.b, new)):
        tokens = logic_of(fragment).tokens[symbols.start : symbols.stop]
        if tokens and min(tokens) <= site.tokens.stop and site.tokens.start <= max(tokens) + 1:
            return True
    return False
