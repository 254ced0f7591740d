"""Whether a twin has the names that some new code needs. Where that is in doubt, it lacks them."""

import builtins
import re
from collections.abc import Collection, Sequence
from functools import cached_property

from msgspec import Struct

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.tokens import Role, TokenKind
from clonelens.core.words import words_of
from clonelens.diff.bindings import are_beside, is_bound, is_included, owner_of, receiver_has
from clonelens.diff.exits import jumps_astray, returns_amiss
from clonelens.diff.forms import LOCAL, MEMBER, NAME, SELF
from clonelens.diff.spelling import UNKNOWN, Name, Names, Written
from clonelens.diff.splicing import Splice

RELEASES = re.compile(r"f?close|closedir|k?free|dispose|destroy|unref|release")

_WITHOUT_IMPORT = {
    "go": "append cap copy delete len make max min panic error string int int64 bool byte float64 any",
    "c": "int long double float char bool void unsigned size_t",
    "java": """int long double float char boolean String Math Integer Long Exception RuntimeException
        IllegalArgumentException IllegalStateException""",
    "csharp": "int long double float char bool string var",
    "kotlin": "Int Long String Exception IllegalArgumentException require check error maxOf minOf",
    "swift": "Int String Double Bool max min",
    "rust": "Some Ok Err String Vec Box usize u32 u64 i32 i64 bool str drop format panic assert",
    "ruby": "ArgumentError StandardError RuntimeError Integer Float String Array Hash File Time",
    "javascript": """Array Boolean Date Error Infinity JSON Map Math NaN Number Object Promise RangeError
        RegExp Set String TypeError clearInterval clearTimeout console decodeURIComponent encodeURI
        encodeURIComponent isFinite isNaN parseFloat parseInt setTimeout""",
    "python": " ".join(dir(builtins)),
}
# Here a name that a file neither imports nor defines is one of its folder.
_SCOPED_BY_FOLDER = ("csharp", "go", "java", "kotlin", "swift")
_SCOPED_BY_FUNCTION = ("python", "php", "ruby")
_CONSTANT = ("const", "val", "final")
_LET_IS_CONSTANT = ("rust", "swift")


def is_common_member(word: str) -> bool:
    """Whether things of many kinds have it, as they have Ruby's `nil?` and `empty?`."""
    return word.removesuffix("?") in ("length", "size", "nil", "empty", "blank", "present")


class Surroundings(Struct, frozen=True):
    """`home` is the whole text of the changed copy's file.

    `functions` are those of the twin's file, and `outer` is the outermost one at the twin.
    """

    home: bytes
    outer: Fragment
    functions: Sequence[Fragment]


class Scope:
    """`names` lead from those of the new code to the twin's."""

    def __init__(self, old: Written, new: Written, twin: Written, names: Names, around: Surroundings) -> None:
        self._old, self._functions = old, around.functions
        self._new, self._twin, self._names, self._home = new, twin, names, around.home
        self._outer = twin if around.outer.place == twin.fragment.place else Written(around.outer)

    @cached_property
    def _used(self) -> set[Name]:
        return set(map(self._outer.name_at, range(len(self._outer.words))))

    def lacks_variables(self, splices: Sequence[Splice]) -> bool:
        new, bound = self._new, set[str]()
        for splice in splices:
            bound |= {new.words[at] for at in splice.new if new.declares(at)}
            for at in splice.new:
                used = [word for word in new.variables_at(at) if (LOCAL, word) in self._names]
                used += [new.words[at]] if new.roles[at] & Role.LOCAL else []
                if any(self._lacks_local(splice, word, bound) for word in used):
                    return True
        return self._loses_a_local(splices, {self._names.get((LOCAL, word), word) for word in bound})

    def lacks_names(self, splices: Sequence[Splice]) -> bool:
        """Other than those of variables."""
        new = self._new
        for at in (at for splice in splices for at in splice.new if not new.roles[at] & Role.LOCAL):
            if new.name_at(at) not in self._names and self._lacks_other(at):
                return True
            if not all(map(self._may_interpolate, new.variables_at(at))):
                return True
        return False

    def lacks_exits(self, splices: Sequence[Splice]) -> bool:
        new, twin = self._new, self._twin
        return jumps_astray(new, twin, splices) or returns_amiss(new, twin, self._outer, splices, self._names)

    def clashes(self, splices: Sequence[Splice], shared: Collection[int]) -> bool:
        """Whether new code sets a constant, or releases what the twin uses later in code not `shared`."""
        new, twin = self._new, self._twin
        edited = {twin.tokens[at] for splice in splices for at in splice.twin}
        for splice in splices:
            later = {twin.words[at] for at in range(splice.twin.stop, len(twin.words)) if at not in shared}
            for at in splice.new:
                word = self._names.get(new.name_at(at)) if new.roles[at] & Role.LOCAL else None
                if word in later and self._is_released(at):
                    return True
                if word and new.assigns(at) and not new.declares(at) and self._is_constant(word, edited):
                    return True
        return False

    def _is_released(self, at: int) -> bool:
        """As in `free(x)` and `x.close()`, unless that is deferred."""
        new = self._new
        calls = [one for one in (at - 2, at + 2) if 0 <= one < len(new.words)]
        words = (words_of(new.words[one]) for one in calls if new.kinds[one] == TokenKind.CALL)
        is_deferred = "defer" in new.words[max(at - 3, 0) : at]
        return not is_deferred and any(RELEASES.fullmatch(word) for some in words for word in some)

    def _is_constant(self, word: str, edited: Collection[int]) -> bool:
        outer = self._outer
        keywords = ("let",) if outer.language.group in _LET_IS_CONSTANT else _CONSTANT
        declared = [at for at, one in enumerate(outer.words) if at and one == word and outer.declares(at)]
        return bool(declared) and all(
            any(
                outer.words[one] in keywords and outer.tokens[one] not in edited
                for one in range(max(at - 2, 0), at)
            )
            and outer.words[at - 1] not in ("mut", "*")
            for at in declared
        )

    def _may_interpolate(self, word: str) -> bool:
        is_built_in = word in _WITHOUT_IMPORT.get(self._new.fragment.group, "").split()
        return is_built_in or (LOCAL, word) in self._names or self._is_written(word)

    def _lacks_local(self, splice: Splice, word: str, bound: set[str]) -> bool:
        outer, counterpart = self._outer, self._names.get((LOCAL, word), UNKNOWN)
        if word in bound:  # A new variable must not take the name of another.
            return counterpart == UNKNOWN and (LOCAL, word) in self._used
        # Either the twin's variable of that name is meant, or the one that stands in its place.
        if (
            (LOCAL, word) in self._used
            and counterpart != word
            and (counterpart == UNKNOWN) == (word in self._names.values())
        ):
            return True
        if (
            counterpart == UNKNOWN
            and self._twin.fragment.kind is FragmentKind.FUNCTION
            and outer is self._twin
        ):
            return True
        wanted, twin = word if counterpart == UNKNOWN else counterpart, self._twin
        here = twin.starts[splice.twin.stop] if splice.twin.stop < len(twin.words) else twin.ends[-1]
        places = [
            at for at, one in enumerate(outer.words) if one == wanted and outer.name_at(at)[0] != MEMBER
        ]
        declared = [at for at in places if outer.declares(at)]
        if not declared:
            return not places
        return not any(outer.starts[at] < here and self._reaches(at, here) for at in declared)

    def _reaches(self, declared: int, offset: int) -> bool:
        """Whether the block that declares a variable is still open."""
        outer, depth = self._outer, 0
        for at in (
            range(declared, len(outer.words)) if outer.language.group not in _SCOPED_BY_FUNCTION else ()
        ):
            if outer.starts[at] >= offset:
                break
            depth += (outer.words[at] == "{") - (outer.words[at] == "}")
            if (
                depth < 0
                and outer.begins_line(at)
                and outer.words[at + 1 : at + 2] not in (["="], [":"], [")"])
            ):
                return False
            depth = max(depth, 0)
        return True

    def _loses_a_local(self, splices: Sequence[Splice], bound: set[str]) -> bool:
        """Whether the only declaration of a variable would go, while the twin still uses it."""
        twin, outer = self._twin, self._outer
        gone = {twin.words[at] for one in splices for at in one.twin if twin.declares(at)} - bound
        removed = {twin.tokens[at] for splice in splices for at in splice.twin}
        rest = [
            at
            for at, word in enumerate(outer.words)
            if word in gone and outer.tokens[at] not in removed and outer.roles[at] & Role.LOCAL
        ]
        return bool({outer.words[at] for at in rest} - {outer.words[at] for at in rest if outer.declares(at)})

    def _lacks_other(self, at: int) -> bool:
        new, outer = self._new, self._outer
        (kind, word), ours, theirs = new.name_at(at), new.fragment, self._twin.fragment
        if word in ("await", "yield"):
            return not {word, "async" if word == "await" else word} & set(self._twin.words)
        if word in SELF and new.kinds[at] == TokenKind.KEYWORD:
            is_implied = word in ("this", "$this") and "static" not in outer.words and bool(owner_of(theirs))
            return word not in outer.words and not is_implied
        if not TokenKind.NAME <= new.kinds[at] <= TokenKind.CALL or new.roles[at] & Role.LABEL:
            return False
        if kind == MEMBER and (receiver := self._receiver_before(at)):
            is_same_type = owner_of(ours) == owner_of(theirs) and are_beside(ours, theirs)
            is_used = re.search(rf"\b{re.escape(receiver)}\.{re.escape(word)}\b", outer.fragment.source)
            return not (is_same_type or is_used or receiver_has(word, outer.fragment))
        if new.name_at(at) in self._used:
            return False
        if kind == MEMBER:
            # The changed copy worked with it before, and the twin works with other things.
            is_foreign = self._was_used(at) or self._is_field_of_another(at)
            if is_foreign and not self._is_written(f"{new.words[at - 1]}{word}"):
                return True
            if self._is_state_set_at_home(at):
                return not self._is_written(word)
            return new.words[at - 2] in SELF and not self._has_member(word)
        if word in _WITHOUT_IMPORT.get(ours.group, "").split():
            return False
        value = int(new.file.tokens.values[new.tokens[at]])
        return not is_bound(value, theirs, self._functions) and not self._is_shared(word, at)

    def _receiver_before(self, at: int) -> str | None:
        """The twin's name for the receiver of its Go method, if a member is one of that."""
        words, before = self._outer.words, self._new.words[max(at - 2, 0) : at]
        if self._outer.language.group != "go" or words[:2] != ["func", "("] or before[1:] != ["."]:
            return None
        name = self._names.get((LOCAL, before[0]), UNKNOWN)
        is_receiver = words[2] == (before[0] if name == UNKNOWN else name)
        return words[2] if is_receiver and not self._outer.fragment.is_unnamed else None

    def _is_field_of_another(self, at: int) -> bool:
        """Whether it is read of a variable or a class that the twin calls otherwise, and that may lack it."""
        new, owner = self._new, self._new.words[max(at - 2, 0)]
        is_field = new.kinds[at] == TokenKind.MEMBER and not is_common_member(new.words[at])
        theirs = self._names.get((LOCAL, owner), self._names.get((NAME, owner), owner))
        return is_field and theirs not in (owner, UNKNOWN)

    def _is_state_set_at_home(self, at: int) -> bool:
        """Whether it is a field like `this.state.notes`, which other code of the changed copy's file sets."""
        new = self._new
        is_nested = at >= 4 and new.words[at - 4] in SELF and new.name_at(at - 2)[0] == MEMBER
        if not is_nested or new.kinds[at] != TokenKind.MEMBER:
            return False
        name = re.escape(new.words[at].encode(errors="replace"))
        texts = self._home, new.file.text[new.fragment.start : new.fragment.end]
        in_file, in_copy = (len(re.findall(rb"\b%s['\"]?\s*(?::|=(?!=))" % name, one)) for one in texts)
        return in_file > in_copy

    def _was_used(self, at: int) -> bool:
        return self._new.name_at(at) in map(self._old.name_at, range(len(self._old.words)))

    def _has_member(self, word: str) -> bool:
        """Whether the twin's class has it. Each class of a file has only what its own lines show."""
        twin, text = self._twin.fragment, self._twin.file.text
        if self._new.fragment.path == twin.path and owner_of(self._new.fragment) == owner_of(twin):
            return True
        classes = [found.start() for found in re.finditer(rb"(?m)^(?:[a-z]+ )*(?:class|impl)\b", text)]
        start = max((one for one in classes if one <= twin.start), default=0)
        end = min((one for one in classes if one > twin.start), default=len(text))
        name = re.escape(word.encode(errors="replace"))
        own = rb"(?m)(?:\b(?:self|this|cls)(?:\.|->)|^\s*(?:[\w<>\[\]?]+ +)*\$?)%s\b" % name
        return bool(re.search(own, text[start:end]))

    def _is_shared(self, word: str, at: int) -> bool:
        """Whether a name needs no import in the changed copy's file, and so none in the twin's."""
        ours, theirs = self._new.fragment, self._twin.fragment
        name = re.escape(word.encode(errors="replace"))
        if re.search(
            rb"(?m)^\s*(?:import|use|using|function|(?:private|protected|static)\b)[^(]*\b%s\b" % name,
            self._home,
        ):
            return False
        if ours.group == "c":
            return is_included(word, ours, self._home, theirs)
        if ours.group == "php":
            return word.islower() and self._new.kinds[at] == TokenKind.CALL
        is_qualifier = self._new.words[at + 1 : at + 2] == ["."]
        is_own_kind = not is_qualifier if ours.group == "go" else word[:1].isupper()
        return ours.group in _SCOPED_BY_FOLDER and are_beside(ours, theirs) and is_own_kind

    def _is_written(self, word: str) -> bool:
        return word.encode(errors="replace") in self._twin.file.text
