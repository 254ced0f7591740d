"""Judges whether a twin lacks what a hunk did to its copy, by the drift rule."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from clonelens.audit.clues import Clues, Lookout
from clonelens.audit.hunks import HunkSide, TracedHunk, text_of
from clonelens.audit.natures import Reading, Sort
from clonelens.audit.regions import Spot, Trio, narrowed, site_of, trios_of
from clonelens.audit.suspicions import Lack, offsets_of, stored
from clonelens.audit.weights import kinship, scaled
from clonelens.core.cache import digest
from clonelens.core.fragments import Fragment, FragmentKind, ParsedFile, attach
from clonelens.diff.carrying import Obstacle, carried
from clonelens.diff.excerpts import Excerpt, excerpt_of
from clonelens.diff.forms import CLASS_MASK, LOCAL, SYNTAX, logic_of
from clonelens.diff.patches import Edits
from clonelens.diff.script import Edit, Script, edit_script
from clonelens.engine.engine import Engine
from clonelens.history import log
from clonelens.history.mending import surroundings
from clonelens.history.missing import GAP, Missing, essentials, is_rewritten, missing_edits
from clonelens.history.missing_lines import missing_lines
from clonelens.history.reasons import has_own_guard, has_own_protection
from clonelens.syntax.file_kinds import language_of

_HUNKS_AT_ONCE = 600
_DISTANT, _CLOSE = 0.5, 0.9
_ITSELF = 0.3
_KEPT = 0.85
# Edits this few symbols apart are at one place.
_ONE_PLACE, _MOST_PLACES = 16, 2


class Question(Struct, frozen=True, eq=False):
    """Whether the code at an offset of one of today's files lacks a hunk."""

    hunk: TracedHunk
    path: str
    offset: int


class Answer(Struct, frozen=True, array_like=True, gc=False):
    """`name` is the changed copy's, which reached so many bytes `above` the hunk's start and `below` it.

    `own_words` are those that it has and its twin has not. `new_words` are the names that the change needs.
    """

    lack: Lack
    name: str
    above: int
    below: int
    own_words: list[str]
    new_words: list[bytes]
    lookout: Lookout


class _Verdict(Struct, frozen=True):
    """`edits` are those of the copy that the twin lacks."""

    lack: Lack
    edits: list[Edit]
    own_words: list[str]
    new_words: list[bytes]
    lookout: Lookout


def answers_to(
    engine: Engine, checkout: str, questions: Sequence[Question]
) -> Iterator[tuple[Question, Answer | None]]:
    by_hunk: defaultdict[int, list[Question]] = defaultdict(list)
    for question in questions:
        by_hunk[id(question.hunk)].append(question)
    groups = list(by_hunk.values())
    for done in range(0, len(groups), _HUNKS_AT_ONCE):
        some = groups[done : done + _HUNKS_AT_ONCE]
        hunks, judged = [one[0].hunk for one in some], []
        past = _Past(engine, checkout, hunks)
        for number in past.parsing():
            engine.observer.progress("Comparing changes", done + number, len(groups))
            judged += [(question, past.answer(question)) for question in some[number]]
        lacks = iter(stored(engine, [answer.lack for _, answer in judged if answer]))
        yield from ((question, answer and replace(answer, lack=next(lacks))) for question, answer in judged)


class _Past:
    """The code around some hunks."""

    def __init__(self, engine: Engine, checkout: str, hunks: Sequence[TracedHunk]) -> None:
        self._engine, self._checkout, self._hunks = engine, checkout, hunks
        sides = sorted((side for one in hunks for side in (one.old, one.new)), key=lambda side: side.name)
        contents = log.contents_of(checkout, dict.fromkeys(side.blob for side in sides))
        self._texts = {blob: text_of(content) for blob, content in contents.items()}
        self._sites: dict[HunkSide, tuple[Spot, int]] = {}
        self._verdicts: dict[tuple[object, ...], _Verdict | None] = {}

    def parsing(self) -> Iterator[int]:
        """The number of each hunk in turn, once it can be judged. Later ones are parsed meanwhile."""
        cuts = [[*self._cut(hunk.old), *self._cut(hunk.new)] for hunk in self._hunks]
        texts = {name: excerpt.text for both in cuts for name, _, _, excerpt in both}
        arriving, parsed = self._engine.parse_files(texts.items()), dict[str, ParsedFile]()
        for number, both in enumerate(cuts):
            for name, side, path, excerpt in both:
                while name not in parsed and (arrived := next(arriving, None)):
                    parsed[arrived[0]] = arrived[1]
                self._add(side, path, parsed.get(name), excerpt)
            yield number

    def _cut(self, side: HunkSide) -> Iterator[tuple[str, HunkSide, str, Excerpt]]:
        """The parser answers by path, so each text gets a name with a folder of its own."""
        path, text = os.path.join(self._checkout, *os.fsdecode(side.name).split("/")), self._texts[side.blob]
        if language := language_of(path, text):
            excerpt = excerpt_of(text, language, side.offset, side.end)
            yield os.path.join(str(digest(path, excerpt.text)), os.path.basename(path)), side, path, excerpt

    def _add(self, side: HunkSide, path: str, parsed: ParsedFile | None, excerpt: Excerpt) -> None:
        if parsed and parsed.file.tokens and not parsed.file.notebook_lines:
            start, end = side.offset - excerpt.shift, side.end - excerpt.shift
            site, text = site_of(path, attach(parsed, path), start, end), self._texts[side.blob]
            self._sites[side] = site if excerpt.text == text else replace(site, whole_text=text), start

    def answer(self, question: Question) -> Answer | None:
        hunk, parsed = question.hunk, self._engine.file(question.path)
        if not parsed or hunk.old not in self._sites or hunk.new not in self._sites:
            return None
        (old, _), (new, start) = self._sites[hunk.old], self._sites[hunk.new]
        old, new = narrowed(old, new)
        trios = trios_of(old, new, site_of(question.path, parsed, question.offset, question.offset))
        # Where a function was rewritten, the statements around this hunk may still be a copy.
        trios = (one for one in trios if not _is_rewritten(one))
        trio = next(trios, None)
        if trio is None or trio.before.group != trio.twin.group or trio.twin.is_test:
            return None
        if (verdict := self._verdict_at(trio, old, new, hunk.new.blob)) is None:
            # Loose copies line up badly as a whole, and better in the statements that they share.
            block = next((one for one in trios if one.twin.kind is FragmentKind.BLOCK), None)
            if not block or not _is_loose(trio) or _has_it_anywhere(trio, new) or _lines_up(trio, old, new):
                return None
            trio = replace(block, is_whole=False, is_remnant=True)
            if (verdict := self._verdict_at(trio, old, new, hunk.new.blob)) is None:
                return None
        # Functions that are hardly copies may still share a block that is one.
        if trio.twin.kind is FragmentKind.FUNCTION and _kinship(trio) < _DISTANT:
            block = next((one for one in trios if one.twin.kind is FragmentKind.BLOCK), None)
            block = None if block and block.is_remnant else block
            inner = self._verdict_at(block, old, new, hunk.new.blob) if block else None
            if block and inner and inner.lack.weight > verdict.lack.weight:
                trio, verdict = block, inner
        lack, after = verdict.lack, trio.after
        if _is_itself(trio, old.parsed, parsed):
            lack = replace(lack, weight=scaled(lack.weight, _ITSELF))
        reach = start - after.start, after.end - start
        return Answer(lack, after.name, *reach, verdict.own_words, verdict.new_words, verdict.lookout)

    def _verdict_at(self, trio: Trio, old: Spot, new: Spot, blob: str) -> _Verdict | None:
        places = trio.before.place, trio.after.place, trio.twin.place
        key = (id(old.parsed), id(new.parsed), blob, places, trio.is_whole, trio.is_remnant)
        if key not in self._verdicts:
            self._verdicts[key] = self._verdict(trio, old.parsed, blob)
        found = self._verdicts[key]
        return found if found and any(_touches(trio, edit, old, new) for edit in found.edits) else None

    def _verdict(self, trio: Trio, old: ParsedFile, blob: str) -> _Verdict | None:
        before, after, twin = trio.before, trio.after, trio.twin
        if not (change := _change(trio)).edits() or _is_rewritten(trio):
            return None
        form, missing = logic_of(twin), _missing(trio, old)
        readings = [Reading(change, Edit(one.before, one.after), before, after) for one in missing]
        shared = edit_script(change.a, form) if missing else change
        kept = [
            (one, reading)
            for one, reading in zip(missing, readings, strict=True)
            if not _has_its_own(shared, change, one, reading)
        ]
        # The bracket that ends what the twin has in its own way is no change by itself.
        if not kept or (len(kept) < len(missing) and not any(reading.size for _, reading in kept)):
            return None
        mend: Edits | Obstacle = Obstacle.OWN_CODE
        if not trio.is_whole or _is_manifold(change):
            mend = Obstacle.MANIFOLD
        elif len(kept) == len(missing):
            around = surroundings(self._engine.functions(twin.path), self._texts[blob], twin)
            mend = carried(before, after, twin, around, [one.before for one in missing])
        lines = missing_lines(before, after, twin, [one for one, _ in kept])
        kept.sort(key=lambda pair: -pair[1].nature.weight)
        clues, main, nature = Clues(trio, change, kept), kept[0][0], kept[0][1].nature
        odds = clues.odds(nature, has_patch=not isinstance(mend, Obstacle))
        identity = digest(repr(essentials(change)))
        lack = Lack(twin, *offsets_of(twin, main.twin), nature, identity, odds / (1 + odds), lines, mend)
        edits = [Edit(one.before, one.after) for one, _ in kept]
        return _Verdict(lack, edits, sorted(clues.own_words), _new_words(change), clues.lookout)


def _has_its_own(shared: Script, change: Script, edit: Missing, reading: Reading) -> bool:
    if reading.nature.sort in (Sort.GUARD, Sort.CONDITION):
        return has_own_guard(shared, edit.twin, [change.b_as_a[at] for at in reading.condition()])
    return has_own_protection(shared, change, edit.after, edit.twin)


def _new_words(change: Script) -> list[bytes]:
    form = change.b
    added = (at for edit in change.edits(GAP) for at in edit.b if form.symbols[at] & CLASS_MASK != LOCAL)
    named = (form.spellings[at] for at in added if form.symbols[at] & CLASS_MASK != SYNTAX)
    return sorted({one.encode(errors="replace") for one in named})


def _change(trio: Trio) -> Script:
    return edit_script(logic_of(trio.before), logic_of(trio.after), only_locals=True)


def _missing(trio: Trio, old: ParsedFile) -> list[Missing]:
    return missing_edits(_change(trio), logic_of(_earlier(trio.twin, trio.before, old)), trio.twin)


def _lines_up(trio: Trio, old: Spot, new: Spot) -> bool:
    """Whether a hunk has its place in the twin. If that gave no verdict, the twin has it in its own way."""
    return any(_touches(trio, Edit(one.before, one.after), old, new) for one in _missing(trio, old.parsed))


def _is_rewritten(trio: Trio) -> bool:
    """A guard can double a small function, which still has all that it had."""
    change = _change(trio)
    kept = sum(at >= change.a.head for at, _ in change.matches)
    is_grown = kept >= _KEPT * (len(change.a.symbols) - change.a.head) > 0
    return not is_grown and is_rewritten(change.a, change.b)


def _is_itself(trio: Trio, then: ParsedFile, now: ParsedFile) -> bool:
    """Whether the twin is in the very function that was changed, as it is today."""
    before, twin = trio.before, trio.twin
    return (
        (before.path, before.name) == (twin.path, twin.name)
        and any(one.name == before.name for one in then.functions)
        and sum(one.name == twin.name for one in now.functions) == 1
    )


def _kinship(trio: Trio) -> float:
    return kinship(edit_script(logic_of(trio.before), logic_of(trio.twin)), trio.before, trio.twin)


def _is_loose(trio: Trio) -> bool:
    return edit_script(logic_of(trio.before), logic_of(trio.twin)).alike < _CLOSE


def _has_it_anywhere(trio: Trio, new: Spot) -> bool:
    """Whether the twin has more of each word that a hunk brings than the copy had before it."""
    after, twin = logic_of(trio.after), logic_of(trio.twin)
    added = (one for one, at in zip(after.symbols, after.tokens, strict=True) if at in new.tokens)
    names = {one for one in added if one & CLASS_MASK != LOCAL}
    return bool(names) and all(
        twin.symbols.count(one) > logic_of(trio.before).symbols.count(one) for one in names
    )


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
