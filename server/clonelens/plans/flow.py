"""How variables and control enter and leave a block. It reads the roles of tokens, and runs nothing."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import KIND_MASK, Role, TokenKind
from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.strings import interpolated_names

_UPDATING = frozenset("+= -= *= /= %= |= &= ^= <<= >>= ||= &&= ??= //= .= ++ --".split())  # noqa: SIM905
_LOOPS = frozenset({"for", "foreach", "while", "until", "loop", "do", "each"})
_SWITCHES = frozenset({"switch", "select"})
_FUNCTIONS = frozenset({"=>", "function", "func", "fun", "fn", "def", "lambda"})
_ENDINGS = frozenset({"return", "raise", "throw"})
_JUMPS = frozenset({"return", "yield", "break", "continue", "goto"})
_SCOPED_BY_FUNCTION = ("php", "python", "ruby")
_RECEIVERS = frozenset({"self", "this", "$this", "cls"})


class Flow(Struct, frozen=True):
    """`exits` are the keywords that leave the block early, each with its line."""

    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    exits: tuple[tuple[str, int], ...] = ()


class _Use(Struct, frozen=True):
    name: str
    token: int
    reads: bool
    writes: bool


def flow_of(block: Fragment, functions: Sequence[Fragment]) -> Flow:
    """`functions` are those of its file. A block outside them all has the whole file around it."""
    hosts = [one for one in functions if one.body_first <= block.first and block.last <= one.last]
    host = _Host(block, range(hosts[0].first, hosts[0].last) if hosts else range(len(block.file.tokens)))
    uses = host.without_inner(list(host.uses()))
    before = [use for use in uses if use.token < block.first]
    inside = [use for use in uses if block.first <= use.token < block.last]
    after = [use for use in uses if use.token >= block.last]
    if loop := host.loop_around(block.first):  # Its next round comes after the block too.
        again = [use for use in uses if use.token in loop and (use.reads or not host.is_own(loop, use.token))]
        later = [use for use in again if use.token >= block.last]
        after = [*later, *(use for use in again if use.token < block.last), *after]
    written = dict.fromkeys(use.name for use in inside if use.writes)
    known = {use.name for use in before}
    outputs = [name for name in written if host.is_read_first(name, after)]
    first_uses = {use.name: use for use in reversed(inside)}
    inputs = [
        name
        for name in dict.fromkeys(use.name for use in inside)
        if name in _RECEIVERS
        or name not in written
        or (name in known and host.reads_old_value(first_uses[name], inside, name in outputs))
    ]
    return Flow(tuple(inputs), tuple(outputs), tuple(host.exits()))


class _Host:
    """The code around a block. Positions are those in the file."""

    def __init__(self, block: Fragment, tokens: range) -> None:
        file, own = block.file, slice(tokens.start, tokens.stop)
        self._block, self._tokens, self._roles = block, tokens, file.tokens.packed_roles
        self._words = dict(
            zip(tokens, (file.between(*one) for one in file.tokens.spans[own].tolist()), strict=True)
        )
        self._kinds = dict(zip(tokens, (file.tokens.values[own] & KIND_MASK).tolist(), strict=True))
        self._statements = [
            range(*one) for one in file.tokens.statements_in(tokens.start, tokens.stop).tolist()
        ]
        # Each token's innermost statement, and the words that are each statement's own.
        self._innermost = {at: statement for statement in self._statements for at in statement}
        self._own: dict[range, set[str]] = {statement: set() for statement in self._statements}
        for at, statement in self._innermost.items():
            self._own[statement].add(self._words[at])

    def uses(self) -> Iterator[_Use]:
        words, language = self._words, LANGUAGES[self._block.language]
        names = {word for at, word in words.items() if self._roles[at] & Role.LOCAL} | _RECEIVERS
        for at, word in words.items():
            role, following = self._roles[at], words.get(at + 1)
            if role & Role.LOCAL or word in _RECEIVERS:
                is_updated = following in _UPDATING or words.get(at - 1) in ("++", "--")
                is_set = (
                    bool(role & Role.BINDS)
                    or (following == "=" and words.get(at - 1) != "*")
                    or self._is_target(at)
                )
                yield _Use(word, at, is_updated or not is_set, is_updated or is_set)
            elif self._kinds[at] == TokenKind.STRING:
                found = (name[0] for name in interpolated_names(word, language))
                yield from (_Use(name, at, True, False) for name in found if name in names)

    def without_inner(self, uses: list[_Use]) -> list[_Use]:
        """Less the variables that a loop or a branch declares for itself, where the block is not in it."""
        if self._block.group in _SCOPED_BY_FUNCTION:
            return uses
        hidden = set()
        for declared in (use for use in uses if self._roles[use.token] & Role.BINDS):
            scopes = self._scopes(declared.token)
            if scopes and self._words.get(declared.token - 1) != "var":
                scope = range(declared.token, scopes[-1].stop)
                hidden |= {use.token for use in uses if use.name == declared.name and use.token in scope}
        return [use for use in uses if use.token not in hidden]

    def is_read_first(self, name: str, uses: Sequence[_Use]) -> bool:
        """Whether its value may be read before it is set anew. A branch sets it only for that branch."""
        covered = range(0)
        for use in (use for use in uses if use.name == name and use.token not in covered):
            if use.reads or self._is_read_beside(use, uses):
                return True
            if not (branch := self._scopes(use.token)):
                return False
            covered = branch[-1]
        return False

    def reads_old_value(self, first: _Use, inside: Sequence[_Use], is_output: bool) -> bool:
        """Also where only a branch sets an output, since the old value then comes out."""
        is_in_branch = len([one for one in self._around(first.token) if one.start >= self._block.first]) > 1
        return (is_output and is_in_branch) or first.reads or self._is_read_beside(first, inside)

    def loop_around(self, token: int) -> range | None:
        return next(
            (one for one in self._around(token) if one.start < token and self._own[one] & _LOOPS), None
        )

    def is_own(self, statement: range, token: int) -> bool:
        """Whether a token is in a statement, and in none inside that."""
        return self._innermost.get(token) == statement

    def exits(self) -> Iterator[tuple[str, int]]:
        """A block that always ends its function may return anywhere: its callers return what it gives."""
        block = self._block
        last = next((one for one in self._around(block.last - 1) if one.start >= block.first), None)
        always_ends = last is not None and self._words[last.start] in _ENDINGS
        for at in range(block.first, block.last):
            word = self._words[at]
            if (
                word not in _JUMPS
                or self._kinds[at] != TokenKind.KEYWORD
                or (word == "return" and always_ends)
            ):
                continue
            around = [one for one in self._around(at) if one.start >= block.first][:-1]
            holders = _FUNCTIONS | {"break": _LOOPS | _SWITCHES, "continue": _LOOPS}.get(word, frozenset())
            if not any(self._own[one] & holders for one in around):
                yield word, block.line_of(int(block.file.tokens.spans[at, 0]))

    def _scopes(self, token: int) -> list[range]:
        """The statements that hold a token and others, but not the block. Outer ones come first."""
        around = self._around(token)
        is_heading = bool(around) and any(one.start in around[-1][1:] for one in self._statements)
        block = self._block.first
        return [one for one in (around if is_heading else around[:-1]) if block not in one[1:]]

    def _around(self, token: int) -> list[range]:
        """Outer ones first."""
        return [one for one in self._statements if token in one]

    def _is_target(self, at: int) -> bool:
        """Whether it is one of several in `a, b = ...`."""
        statement = self._innermost.get(at, range(0))
        while self._words.get(at + 1) == "," and at + 2 in statement:
            at += 2
        return (
            self._words.get(at + 1) == "="
            and self._kinds[at] == TokenKind.NAME
            and not self._roles[at] & Role.LABEL
        )

    def _is_read_beside(self, use: _Use, uses: Sequence[_Use]) -> bool:
        """As in `total = total + 1`."""
        statement = self._innermost.get(use.token)
        return (
            self._words.get(use.token + 1) == "="
            and not self._own.get(statement or range(0), set()) & _LOOPS
            and any(
                one.reads and one.name == use.name and self._innermost.get(one.token) == statement
                for one in uses
            )
        )
