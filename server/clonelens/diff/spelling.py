"""Writes one copy's tokens in the names of another."""

from collections.abc import Mapping

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import KIND_MASK, Role, TokenKind
from clonelens.diff.forms import CALL, CLASS_MASK, LOCAL, MEMBER, NAME, logic_of
from clonelens.diff.script import edit_script
from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.strings import interpolated_names

# A spelling with its class: LOCAL, MEMBER, or NAME for any other name and for a literal.
Name = tuple[int, str]
Names = Mapping[Name, str]

# Stands for a local that the other copy lacks.
UNKNOWN = "\0"
# What is thrown away is no variable, and so no other name for one.
_BLANK = "_"


class Written:
    """A fragment's tokens, without those of no width and those that formatters add or drop freely."""

    def __init__(self, fragment: Fragment) -> None:
        self.fragment, self.file = fragment, fragment.file
        self.language = LANGUAGES[fragment.language]
        tokens, part = fragment.file.tokens, slice(fragment.first, fragment.last)
        spans = tokens.spans[part]
        kept = ((spans[:, 0] < spans[:, 1]) & (tokens.roles[part] & Role.LAYOUT == 0)).nonzero()[0]
        self.tokens: list[int] = (kept + fragment.first).tolist()
        self.starts: list[int] = spans[kept, 0].tolist()
        self.ends: list[int] = spans[kept, 1].tolist()
        self.roles: list[int] = tokens.roles[part][kept].tolist()
        self.kinds: list[int] = (tokens.values[part][kept] & KIND_MASK).tolist()
        self.words = list(map(self.file.between, self.starts, self.ends))
        self._access = self.language.member_access.split()

    def name_at(self, at: int) -> Name:
        if self.roles[at] & Role.LOCAL:
            return LOCAL, self.words[at]
        is_accessed = at > 0 and self.words[at - 1] in self._access
        is_member = self.roles[at] & Role.LABEL or (is_accessed and self.kinds[at] != TokenKind.NAME)
        return MEMBER if is_member else NAME, self.words[at]

    def declares(self, at: int) -> bool:
        """Whether a variable comes into being here. Its role is the same where it is only assigned."""
        before, after = self.words[at - 1] if at else ";", "".join(self.words[at + 1 : at + 2])
        if not self.roles[at] & Role.BINDS or (after.endswith("=") and after not in ("=", ":=")):
            return False
        if self.language.group == "php":  # There every mention has that role.
            is_typed = self.kinds[at - 1] == TokenKind.NAME or before in ("as", "=>", "&")
            return after == "=" or is_typed or self.tokens[at] < self.fragment.body_first
        is_assignment = after == "=" and (before in (";", "{", "}", ")") or self.begins_line(at))
        return not is_assignment or not self.language.has_braces

    def assigns(self, at: int) -> bool:
        """Whether a variable or a member gets a value here."""
        after = "".join(self.words[at + 1 : at + 2])
        is_set = after.endswith("=") and after not in ("==", "===", "!=", "!==", "<=", ">=")
        is_bound = self.roles[at] & Role.BINDS and self.language.group != "php"
        return bool(is_bound or (is_set and not self.roles[at] & Role.LABEL))

    def begins_line(self, at: int) -> bool:
        """The end of the fragment counts as one."""
        return not 0 < at < len(self.words) or self.file.line_start(self.starts[at]) >= self.ends[at - 1]

    def fills_lines(self, span: range) -> bool:
        return self.begins_line(span.start) and self.begins_line(span.stop)

    def variables_at(self, at: int) -> list[str]:
        """Those that a string interpolates."""
        is_string = self.kinds[at] == TokenKind.STRING
        return [name[0] for name in interpolated_names(self.words[at], self.language)] if is_string else []

    def spelled(self, at: int, names: Names) -> str:
        word, name = self.words[at], self.name_at(at)
        if name in names:
            is_shorthand = self.roles[at] & Role.LOCAL and self.roles[at] & Role.LABEL
            return f"{word}: {names[name]}" if is_shorthand and names[name] != word else names[name]
        if self.kinds[at] == TokenKind.STRING:
            for found in reversed(list(interpolated_names(word, self.language))):
                word = word[: found.start()] + names.get((LOCAL, found[0]), found[0]) + word[found.end() :]
        return word


def names_in(fragment: Fragment, other: Fragment, only_locals: bool) -> dict[Name, str]:
    """What the `other` calls each local of a fragment and, unless `only_locals`, each name that differs."""
    script = edit_script(logic_of(other), logic_of(fragment), only_locals)
    spellings = dict(zip(script.a.symbols, script.a.spellings, strict=True))
    names = {}
    for symbol, counterpart, word in zip(script.b.symbols, script.b_as_a, script.b.spellings, strict=True):
        if word == _BLANK:
            continue
        if (kind := symbol & CLASS_MASK) == LOCAL:
            names[LOCAL, word] = spellings.get(counterpart, UNKNOWN)
        elif kind in (NAME, MEMBER, CALL) and spellings.get(counterpart, word) != word:
            names[kind, word] = spellings[counterpart]
    return names
