"""A fragment as a sequence of symbols: what is left of it without layout and comments.

Baselines store forms, so how `logic_of` makes one is part of that format.
"""

from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

from msgspec import Struct

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import BLOCK_END, KIND_MASK, Role, TokenKind
from clonelens.diff.layout import redundant_parentheses, string_content, telling_prefix
from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.more_languages import MARKUP
from clonelens.syntax.strings import interpolated_names

# A symbol is a hash of its spelling, with one of these in its low bits. Labels count as members.
SYNTAX, LITERAL, CALL, MEMBER, NAME, LOCAL = range(6)
CLASS_BITS = 3
CLASS_MASK = (1 << CLASS_BITS) - 1
HASH_BITS = 27

_CLASS_OF_KIND = (SYNTAX, SYNTAX, NAME, MEMBER, CALL, LITERAL, LITERAL)
_STRING, _NUMBER = TokenKind.STRING.value, TokenKind.NUMBER.value
SELF = frozenset({"self", "this", "$this", "cls", "Self"})
# These speak to a compiler or a linter, and change nothing that the code does.
_INERT_DECORATORS = frozenset(
    """Override override Deprecated deprecated Obsolete SuppressWarnings Suppress SuppressMessage Nullable
    NonNull Nonnull NotNull final inline allow expect doc must_use discardableResult""".split()  # noqa: SIM905
)


class Form(Struct, frozen=True, eq=False):
    """The first `head` symbols are the signature's. `breaks` has where each part of a statement begins, from
    `head` on, and then the number of symbols.

    `tokens` has the position in the file of each symbol's token, and `spellings` its text. A form that comes
    from a baseline has neither.
    """

    symbols: list[int]
    breaks: list[int]
    tokens: list[int] = []
    spellings: list[str] = []

    @property
    def head(self) -> int:
        return self.breaks[0]

    def part_at(self, place: int) -> range:
        """The part of a statement that holds a symbol, or the nearest one."""
        number = min(max(bisect_right(self.breaks, place), 1), len(self.breaks) - 1)
        return range(self.breaks[number - 1], self.breaks[number])

    def blinded(self) -> list[int]:
        """With all locals alike."""
        return [LOCAL if symbol & CLASS_MASK == LOCAL else symbol for symbol in self.symbols]


@lru_cache(maxsize=1 << 14)
def symbol_of(spelling: str, symbol_class: int = SYNTAX) -> int:
    return (crc32(spelling.encode(errors="replace")) >> 32 - HASH_BITS) << CLASS_BITS | symbol_class


@lru_cache(maxsize=256)
def logic_of(fragment: Fragment) -> Form:
    """What the code does: its decorators, default values and body. The head only declares its names."""
    reader = _Reader(fragment)
    signature, roles = range(reader.body.start), reader.roles
    parameters = [at for at in signature if roles[at] & (Role.BINDS | Role.DEFAULT) == Role.BINDS]
    reader.add(sorted({*parameters, *reader.own_name}))
    for decorator in reader.decorators():
        reader.start_part()
        reader.add(decorator)
    for at, following in zip(parameters, [*parameters[1:], reader.body.start], strict=False):
        if default := [one for one in range(at, following) if roles[one] & Role.DEFAULT]:
            reader.start_part()
            reader.add([at, *default])
    return reader.with_body(Role.NOT_COMPARED)


@lru_cache(maxsize=256)
def text_of(fragment: Fragment) -> Form:
    """All that is written, types too."""
    reader = _Reader(fragment)
    reader.keeps_prefixes = True
    reader.add(at for at in range(reader.body.start) if not reader.roles[at] & Role.LAYOUT)
    return reader.with_body(Role.LAYOUT)


class _Reader:
    """Makes a form. Positions count from the fragment's first token."""

    keeps_prefixes = False

    def __init__(self, fragment: Fragment) -> None:
        file, first, last = fragment.file, fragment.first, fragment.last
        tokens, text = file.tokens, file.text
        self._fragment, self._language = fragment, LANGUAGES[fragment.language]
        self.body = range(fragment.body_first - first, fragment.body_last - first)
        self.roles = tokens.packed_roles[first:last]
        self._kinds: list[int] = (tokens.values[first:last] & KIND_MASK).tolist()
        spans = (tokens.spans[first:last] - file.origin).tolist()
        self._words = [text[start:end].decode(errors="replace") or BLOCK_END for start, end in spans]
        if self._language.ignores_case:
            pairs = zip(self._words, self._kinds, strict=True)
            self._words = [word if kind == _STRING else word.lower() for word, kind in pairs]
        name = range(fragment.name_start - file.origin, fragment.name_end - file.origin)
        signature = range(0 if fragment.is_unnamed else self.body.start)
        self.own_name = [at for at in signature if spans[at][0] in name][-1:]
        self._locals = {word for word, role in zip(self._words, self.roles, strict=True) if role & Role.LOCAL}
        self._form = Form([], [], [], [])

    def decorators(self) -> list[list[int]]:
        found: list[list[int]] = []
        for at in range(self.own_name[0] if self.own_name else 0):
            if self.roles[at] & Role.DECORATOR and not self.roles[at] & Role.LAYOUT:
                if not found or self._words[at] in ("@", "#") or self._words[at - 1 : at + 1] == ["]", "["]:
                    found.append([])
                found[-1].append(at)
        return [one for one in found if _INERT_DECORATORS.isdisjoint(self._words[at] for at in one[:4])]

    def start_part(self) -> None:
        form = self._form
        if form.breaks[-1:] != [len(form.symbols)]:
            form.breaks.append(len(form.symbols))

    def with_body(self, left_out: int) -> Form:
        fragment, roles = self._fragment, self.roles
        compared = [at for at in self.body if not roles[at] & Role.NOT_COMPARED]
        found = redundant_parentheses(
            [self._words[at] for at in compared], [self._kinds[at] for at in compared]
        )
        redundant = {compared[index] for index in found}
        statements = fragment.file.tokens.statements_in(fragment.body_first, fragment.last) - fragment.first
        bounds = {
            min(at, self.body.stop) for at in (*statements.ravel().tolist(), self.body.start, self.body.stop)
        }
        for start, end in pairwise(sorted(bounds)):
            self.start_part()
            self.add([at for at in range(start, end) if not roles[at] & left_out and at not in redundant])
        self.start_part()
        return self._form

    def add(self, positions: Iterable[int]) -> None:
        kinds, roles, words = self._kinds, self.roles, self._words
        own_name = words[self.own_name[0]] if self.own_name else None
        after_string = False
        for at in positions:
            kind, role, word = kinds[at], roles[at], words[at]
            if kind == _STRING:
                self._add_string(at, after_string)
            elif role & Role.LABEL and kind:
                self._put(at, word, MEMBER)
                if role & Role.LOCAL:  # `{ total }` is short for `{ total: total }`.
                    self._put(at, ":", SYNTAX)
                    self._put(at, word, LOCAL)
            elif role & Role.LOCAL or (word == own_name and self._means_itself(at)):
                self._put(at, word, LOCAL)
            else:
                self._put(at, word.lower() if kind == _NUMBER else word, _CLASS_OF_KIND[kind])
            after_string = kind == _STRING

    def _add_string(self, at: int, continues: bool) -> None:
        """Its text, and then each local that it interpolates. Formatters split and join adjacent literals."""
        word, form = self._words[at], self._form
        names = [name for name in interpolated_names(word, self._language) if name[0] in self._locals]
        for name in reversed(names):
            word = f"{word[: name.start()]}_{word[name.end() :]}"
        content, variables = string_content(word), list[tuple[int, str]]()
        if self.keeps_prefixes and not continues:
            content = telling_prefix(word) + content
        if self._language.group == MARKUP:
            content = " ".join(content.split())
        if continues:
            while form.symbols[-1] & CLASS_MASK == LOCAL:
                variables.insert(0, self._take_back())
            start, text = self._take_back()
            self._put(start, text + content, LITERAL)
        else:
            self._put(at, content, LITERAL)
        for place, variable in [*variables, *((at, name[0]) for name in names)]:
            self._put(place, variable, LOCAL)

    def _means_itself(self, at: int) -> bool:
        """Whether the function's own name refers to it here, and not to a member of something else."""
        if at in self.own_name or self._words[at - 1] not in self._language.member_access.split():
            return True
        receivers = [self._words[one] for one in range(self.own_name[0]) if self.roles[one] & Role.BINDS]
        return self._words[at - 2] in SELF or self._words[at - 2] in receivers

    def _put(self, at: int, spelling: str, symbol_class: int) -> None:
        form = self._form
        form.symbols.append(symbol_of(spelling, symbol_class))
        form.tokens.append(at + self._fragment.first)
        form.spellings.append(spelling)

    def _take_back(self) -> tuple[int, str]:
        form = self._form
        form.symbols.pop()
        return form.tokens.pop() - self._fragment.first, form.spellings.pop()
