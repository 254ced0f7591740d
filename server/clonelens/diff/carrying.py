"""Carries the change of one copy to its twin: a merge of three fragments, token by token."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import pairwise

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import Role, TokenKind
from clonelens.core.words import is_message, placeholders_in, reworded
from clonelens.diff.alignment import matches_within, paired_parts
from clonelens.diff.forms import LOCAL, MEMBER, logic_of, symbol_of
from clonelens.diff.layout import string_content
from clonelens.diff.nouns import nouns_between
from clonelens.diff.patches import Edits
from clonelens.diff.scope import Scope, Surroundings
from clonelens.diff.spelling import UNKNOWN, Name, Names, Written, names_in
from clonelens.diff.splicing import Splice, Splicer

_HEADING = Role.DECORATOR | Role.DEFAULT


class Obstacle(StrEnum):
    """Why a change cannot be carried. Each goes on "There is no patch, since ..."."""

    OWN_CODE = "the change does not fit this copy cleanly"
    VARIABLE = "the change needs a variable that this copy lacks"
    NAME = "the change needs a name that this copy may lack"
    EXIT = "its `return`, `break` or `continue` may not suit this copy"
    MANIFOLD = "the commit changed that copy in many ways"
    OUTDATED = "that copy was changed again since"
    SYNTAX = "the file would not parse"
    NOTEBOOK = "this copy is in a notebook"


def carried(
    before: Fragment,
    after: Fragment,
    twin: Fragment,
    around: Surroundings,
    only: Sequence[range] | None = None,
) -> Edits | Obstacle:
    """The edits that give `twin` what turned `before` into `after`, in its own names and indentation.

    `only` names symbols of the logic of `before`. Other edits must be ones that the twin has, or has no
    place for. Where `before` is the twin itself, and `after` a sibling, those are left out instead.
    """
    merge = _Merge(before, after, twin, is_history=before is not twin)
    splices = merge.splices(None if only is None else [_tokens_of(before, one) for one in only])
    if not splices:
        return Obstacle.OWN_CODE
    names, nouns = merge.names_for_twin(), nouns_between(after, twin)
    if (retold := _retold(merge.new, merge.twin, splices, names, nouns)) is None:
        return Obstacle.NAME
    names |= retold
    scope = Scope(merge.old, merge.new, merge.twin, names, around)
    if scope.lacks_variables(splices):
        return Obstacle.VARIABLE
    if scope.lacks_names(splices):
        return Obstacle.NAME
    if scope.lacks_exits(splices):
        return Obstacle.EXIT
    if scope.clashes(splices, merge.anchored):
        return Obstacle.OWN_CODE
    splicer = Splicer(merge.old, merge.new, merge.twin, _known(names), nouns, merge.kept, merge.shared)
    return splicer.edits(splices) or Obstacle.OWN_CODE


def _known(names: Names) -> dict[Name, str]:
    return {name: word for name, word in names.items() if word != UNKNOWN}


def _retold(
    new: Written, twin: Written, splices: Sequence[Splice], names: Names, nouns: Mapping[str, str]
) -> dict[Name, str] | None:
    """The new texts and names that have a noun of the changed copy, each with the twin's in its place.

    A sentence is simply reworded. It is None if the twin's file has any other in neither form.
    """
    found, text = dict[Name, str](), twin.file.text.decode(errors="replace")
    for at in (at for splice in splices for at in splice.new if nouns and new.name_at(at) not in names):
        word = new.spelled(at, _known(names))
        if new.kinds[at] <= TokenKind.KEYWORD or (theirs := reworded(word, nouns)) == word:
            continue
        is_string = new.kinds[at] == TokenKind.STRING
        old, other = (string_content(one) if is_string else one for one in (word, theirs))
        is_sentence = is_string and is_message(old) and placeholders_in(old) == placeholders_in(other)
        if is_sentence or re.search(_mention(new, at, _known(names) | found, other), text):
            found[new.name_at(at)] = theirs
        elif not re.search(_mention(new, at, _known(names) | found, old), text):
            return None
    return found


def _mention(code: Written, at: int, names: Names, word: str) -> str:
    """A pattern for a word in the role of some token: as a whole string or name, or as the same one's member.

    So a variable `comment` does not turn `http.post` into `http.comment`.
    """
    if code.kinds[at] == TokenKind.STRING:
        return rf"""["'`]{re.escape(word)}["'`]"""
    if code.name_at(at)[0] != MEMBER:
        return rf"(?<![\w$]){re.escape(word)}(?!\w)"
    if code.roles[at] & Role.LABEL:
        return rf"[(,{{]\s*{re.escape(word)}\s*[:=]"
    access = (code.spelled(max(at - 2, 0), names), code.words[at - 1], word)
    return r"\s*".join(map(re.escape, access)) + r"(?!\w)"


class _Merge:
    """`kept` leads from the old tokens to the new ones, and `shared` from the old ones to the twin's."""

    def __init__(self, before: Fragment, after: Fragment, twin: Fragment, is_history: bool) -> None:
        self.old, self.new, self.twin = Written(before), Written(after), Written(twin)
        self._is_history = is_history
        self._new_as_old = names_in(after, before, only_locals=is_history)
        self._old_as_twin = names_in(before, twin, only_locals=False)
        self._symbols = _symbols(self.old, {})
        self._new_symbols = _symbols(self.new, self._new_as_old)
        self._twin_symbols = _symbols(self.twin, names_in(twin, before, only_locals=False))
        self.kept = _matches(self.old, self._symbols, self.new, self._new_symbols)
        self.shared = _matches(self.old, self._symbols, self.twin, self._twin_symbols)
        self._facing = _facing(self.old, self.twin, self.shared)
        self._anchors = dict(sorted((self.shared | self._facing).items()))
        self.anchored = set(self._anchors.values())
        if not is_history:
            self._new_as_old = _renamed(
                self.new, self.old, _facing(self.new, self.old, _reverse(self.kept))
            ) | dict(self._new_as_old)

    def splices(self, only: Sequence[range] | None) -> list[Splice] | None:
        """None if an edit collides with what the twin has of its own."""
        splices = []
        for old, new in _gaps(self.kept, len(self.old.words), len(self.new.words)):
            first, last = (self._token(at) for at in (old.start, old.stop))
            is_wanted = only is None or any(one.start <= last and first <= one.stop for one in only)
            is_wanted |= self._is_history and self._only_encloses(old, new)
            if self._is_aside(old, new, is_wanted) or not (is_wanted or self._is_history):
                continue
            between = self._between(old)
            if _holds(
                self._twin_symbols[between.start : between.stop], self._new_symbols[new.start : new.stop], old
            ):
                continue
            if not is_wanted or not self._is_in_reach(old, new) or (place := self._place(old, new)) is None:
                if old and self._is_absent(old):
                    continue
                return None
            if not old and self._is_beside(new, place.start):
                return None
            splices.append(Splice(old, new, place))
        return splices

    def names_for_twin(self) -> dict[Name, str]:
        """From the names after the change to the twin's."""
        theirs = _renamed(self.old, self.twin, self._facing) | self._old_as_twin
        names = {name: word for name, word in theirs.items() if name[0] != LOCAL}
        for (kind, word), earlier in self._new_as_old.items():
            names[kind, word] = theirs.get((kind, earlier), earlier)
        return names

    def _token(self, at: int) -> int:
        return self.old.tokens[at] if at < len(self.old.tokens) else self.old.fragment.last

    def _is_aside(self, old: range, new: range, is_wanted: bool) -> bool:
        """Another name for the function, or other types, are no part of a change to carry."""
        return all(
            (side.tokens[at] < side.fragment.body_first or not is_wanted)
            and (
                side.roles[at] & Role.ASIDE
                or side.fragment.name_start <= side.starts[at] < side.fragment.name_end
            )
            for side, span in ((self.old, old), (self.new, new))
            for at in span
        )

    def _only_encloses(self, old: range, new: range) -> bool:
        """Such as the first parenthesis of `except (A, B)`, which is no part of the logic."""
        if old or any(self.new.words[at] not in ("(", ")") for at in new):
            return False
        return {self.new.tokens[at] for at in new}.isdisjoint(logic_of(self.new.fragment).tokens)

    def _is_in_reach(self, old: range, new: range) -> bool:
        """The twin's callers would not follow a change to its signature."""
        return all(
            side.tokens[at] >= side.fragment.body_first or side.roles[at] & _HEADING
            for side, span in ((self.old, old), (self.new, new))
            for at in span
        )

    def _between(self, old: range) -> range:
        """The twin's tokens between the nearest shared ones on either side."""
        keys = list(self._anchors)
        before, after = bisect_left(keys, old.start), bisect_left(keys, old.stop)
        start = self._anchors[keys[before - 1]] + 1 if before else 0
        return range(start, self._anchors[keys[after]] if after < len(keys) else len(self.twin.words))

    def _place(self, old: range, new: range) -> range | None:
        """The twin must have just what is replaced, or the code beside what is inserted."""
        anchors, between = self._anchors, self._between(old)
        if not old:
            has_left, has_right = old.start - 1 in anchors, old.start in anchors
            has_both = (has_left or not old.start) and (has_right or old.start == len(self.old.words))
            is_statement = self.new.fills_lines(new)
            if has_left and self._assigns(between, new):
                return None
            if (has_both and not between) or (is_statement and has_left):
                return range(between.start, between.start)
            return range(between.stop, between.stop) if is_statement and has_right else None
        places = [anchors.get(at, -1) for at in old]
        if -1 in places or places[-1] - places[0] != len(old) - 1:
            return None
        # What the twin spells in its own way may be moved, but is neither replaced nor removed.
        stays = set(self._new_symbols[new.start : new.stop])
        is_own = (
            self.old.words[at] != self.twin.words[anchors[at]] and not self.old.roles[at] & Role.LOCAL
            for at in old
        )
        if any(
            own and at in self._facing and self._symbols[at] not in stays
            for at, own in zip(old, is_own, strict=True)
        ):
            return None
        return range(places[0], places[-1] + 1)

    def _assigns(self, own: range, new: range) -> bool:
        """Whether the twin's own code sets a name that new code uses, so that their order matters."""
        used = {self._new_symbols[at] for at in new if self.new.kinds[at] > TokenKind.KEYWORD}
        return any(self._twin_symbols[at] in used and self.twin.assigns(at) for at in own)

    def _is_beside(self, new: range, at: int) -> bool:
        """Whether the twin has an entry of a list right where the same would be inserted."""
        added, words = self.new.words[new.start : new.stop], self.twin.words
        entry = added[1:] if added[0] == "," else added[:-1]
        starts = (at, at + 1, at - len(entry), at - len(entry) - 1)
        is_entry = "," in (added[0], added[-1]) and bool(entry)
        return is_entry and any(words[start : start + len(entry)] == entry for start in starts if start >= 0)

    def _is_absent(self, old: range) -> bool:
        """Whether the twin has nothing at all in place of some code, or of the lines that it is on."""
        file, starts = self.old.file, self.old.starts
        first = bisect_left(starts, file.line_start(starts[old.start]))
        lines = range(first, bisect_left(starts, file.line_end(starts[old[-1]])))
        return not self._between(lines)


def _tokens_of(fragment: Fragment, symbols: range) -> range:
    """With the ones around them that are no part of the logic."""
    form = logic_of(fragment)
    first = form.tokens[symbols.start - 1] + 1 if symbols.start > form.head else fragment.first
    return range(first, form.tokens[symbols.stop] if symbols.stop < len(form.tokens) else fragment.body_last)


def _symbols(written: Written, names: Names) -> list[int]:
    words = (written.spelled(at, names) for at in range(len(written.words)))
    return [
        symbol_of(f'"{string_content(word)}' if kind == TokenKind.STRING else word)
        for word, kind in zip(words, written.kinds, strict=True)
    ]


def _matches(a: Written, left: Sequence[int], b: Written, right: Sequence[int]) -> dict[int, int]:
    parts = paired_parts(left, _breaks(a), right, _breaks(b))
    return dict(match for in_a, in_b in parts for match in matches_within(left, in_a, right, in_b))


def _breaks(written: Written) -> list[int]:
    fragment = written.fragment
    bounds = fragment.file.tokens.statements_in(fragment.body_first, fragment.last).ravel().tolist()
    inner = (bisect_left(written.tokens, one) for one in (fragment.body_first, fragment.body_last, *bounds))
    return sorted({0, len(written.tokens), *inner})


def _gaps(matches: dict[int, int], size_a: int, size_b: int) -> Iterable[tuple[range, range]]:
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *matches.items(), (size_a, size_b)]):
        if next_i > i + 1 or next_j > j + 1:
            yield range(i + 1, next_i), range(j + 1, next_j)


def _facing(a: Written, b: Written, matches: dict[int, int]) -> dict[int, int]:
    """The single names and literals that stand in each other's place."""
    return {
        left.start: right.start
        for left, right in _gaps(matches, len(a.words), len(b.words))
        if len(left) == len(right) == 1 and min(a.kinds[left.start], b.kinds[right.start]) > TokenKind.KEYWORD
    }


def _renamed(a: Written, b: Written, facing: dict[int, int]) -> dict[Name, str]:
    """Of those, the ones that `b` has no use for."""
    used = set(b.words)
    return {
        a.name_at(i): b.words[j]
        for i, j in facing.items()
        if a.words[i] not in used
        and a.kinds[i] != TokenKind.NUMBER
        and len(a.variables_at(i)) == len(b.variables_at(j))
        and _is_of_a_local(a, i) == _is_of_a_local(b, j)
    }


def _is_of_a_local(code: Written, at: int) -> bool:
    """Whether a name is a member of a variable. It is then no other name for one of a class or a module."""
    return code.name_at(at)[0] == MEMBER and bool(code.roles[max(at - 2, 0)] & Role.LOCAL)


def _reverse(matches: dict[int, int]) -> dict[int, int]:
    return {j: i for i, j in matches.items()}


def _holds(theirs: list[int], added: list[int], removed: range) -> bool:
    """Whether the twin has the edit already."""
    if removed or not added:
        return theirs == added
    return any(theirs[at : at + len(added)] == added for at in range(len(theirs)))
