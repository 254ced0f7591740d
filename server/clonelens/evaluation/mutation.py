"""Seeded copies of a function, of a known clone type, in any language. Pure, and quick enough to train on."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from random import Random

from msgspec import Struct

from clonelens.core.tokens import TokenKind
from clonelens.evaluation.pieces import WORD, Pieces, Statement, indentation
from clonelens.syntax.strings import interpolated_names

MAX_STATEMENT_LINES = 4
MAX_STATEMENT_TOKENS = 40


class Recipe(Struct, frozen=True):
    """What to change. `names` and `literals` are the shares of variables and of literals to replace.

    Any share of names renames the function too. `edits` counts inserted, deleted, modified and moved
    statements, and `block` those that are inserted together at one place.
    """

    layout: bool = False
    names: float = 0.0
    literals: float = 0.0
    edits: int = 0
    block: int = 0


T1 = Recipe(layout=True)
T2 = Recipe(layout=True, names=1.0, literals=0.25)


class Donors(Struct, frozen=True):
    """Material from other functions of a language. A statement is its dedented text and its variables."""

    statements: Sequence[tuple[str, tuple[str, ...]]] = ()
    variables: Sequence[str] = ()
    calls: Sequence[str] = ()
    strings: Sequence[str] = ()


class Mutant(Struct, frozen=True):
    """`edits` names the statement edits made: fewer than were asked for where the function has no room."""

    text: str
    edits: tuple[str, ...]


def donors_from(functions: Iterable[Pieces]) -> Donors:
    statements, variables, calls, strings = [], [], [], []
    for one in functions:
        variables += one.variables
        for token, kind in ((one.tokens[at], one.kinds[at]) for at in one.body):
            if kind == TokenKind.CALL and token.isidentifier():
                calls.append(token)
            elif kind == TokenKind.STRING and _PLAIN_STRING.fullmatch(token):
                strings.append(token[1:-1])
        lines = _joined(one.gaps, one.tokens).split("\n")
        for statement in filter(_is_small, one.statements):
            tokens = one.tokens[statement.tokens.start : statement.tokens.stop]
            if tokens[0] not in _JUMPS and len(tokens) > 2 and not any("\n" in token for token in tokens):
                margin = indentation(lines[statement.lines.start])
                text = "\n".join(lines[line].removeprefix(margin) for line in statement.lines)
                statements.append((text, tuple(name for name in one.variables if name in tokens)))
    return Donors(statements, list(dict.fromkeys(variables)), calls, strings)


def mutate(function: Pieces, recipe: Recipe, random: Random, donors: Donors) -> Mutant:
    gaps, tokens = list(function.gaps), list(function.tokens)
    names = _new_names(function, recipe.names, random, donors) if recipe.names else {}
    _rename(function, names, tokens)
    if recipe.literals:
        _change_literals(function, recipe.literals, tokens, random, donors)
    variables = [names.get(name, name) for name in function.variables]
    plan = _Plan(function, tokens, variables, random, donors)
    if recipe.block and plan.insert(recipe.block):
        plan.edits.append("block")
    for _ in range(recipe.edits):
        plan.add_edit()
    if recipe.layout:
        _change_layout(function, gaps, random)
        plan.add_comments()
    return Mutant(plan.carry_out(_joined(gaps, tokens)).replace(_SOFT_BREAK, "\n"), tuple(plan.edits))


def renamed(function: Pieces, names: Mapping[str, str]) -> str:
    """The source with other names for some variables, or for the function itself."""
    tokens = list(function.tokens)
    _rename(function, names, tokens)
    return _joined(function.gaps, tokens)


# Stands for a new line break until the edits by line are done. Decoded text never holds one.
_SOFT_BREAK = "\r"
_JUMPS = frozenset(["return", "break", "continue", "throw", "raise", "goto", "next", "pass", "fallthrough"])
_PLAIN_STRING = re.compile(r"""(["'])[\w .,:/-]{2,60}\1""")
_VARIABLE = re.compile(r"(?<![\w$.@\\%])(?<!\w!)[A-Za-z_$][\w$]*")
_INDENT = re.compile(r"(?<=\n)[ \t]+")
_OPERATORS = {"==": "!=", "!=": "==", "<=": "<", ">=": ">", "&&": "||", "||": "&&", "+=": "-=", "-=": "+="}
_OPERATORS |= {"and": "or", "or": "and", "+": "-", "-": "+", "<": "<=", ">": ">="}
_NOUNS = ("item", "entry", "value", "result", "total", "source", "target", "node", "buffer", "state")
_COMMENTS = ("TODO: simplify this", "see the note above", "the order matters here", "handle the usual case")


def _joined(gaps: Sequence[str], tokens: Sequence[str]) -> str:
    return "".join(map(str.__add__, gaps, tokens)) + gaps[-1]


def _is_small(statement: Statement) -> bool:
    return len(statement.lines) <= MAX_STATEMENT_LINES and len(statement.tokens) <= MAX_STATEMENT_TOKENS


def _new_names(function: Pieces, share: float, random: Random, donors: Donors) -> dict[str, str]:
    taken = {*function.tokens, *function.language.keywords.split()}
    old = [name for name in function.variables if random.random() < share]
    if function.can_be_renamed:
        old.append(function.name)
    names = {}
    for name in old:
        sigil = "$" * name.startswith("$")
        pool = (donors.calls if name == function.name else donors.variables) or _NOUNS
        new = sigil + random.choice(pool).lstrip("$")
        new = new if WORD.fullmatch(new) else sigil + random.choice(_NOUNS)
        while new in taken:
            new += random.choice(_NOUNS).capitalize()
        taken.add(new)
        names[name] = new
    return names


def _rename(function: Pieces, names: Mapping[str, str], tokens: list[str]) -> None:
    for position in function.uses:
        tokens[position] = names.get(tokens[position], tokens[position])
    access = function.language.member_access.split()
    for position, (token, kind) in enumerate(zip(function.tokens, function.kinds, strict=True)):
        if kind == TokenKind.STRING:
            for name in reversed(list(interpolated_names(token, function.language))):
                text = tokens[position]
                tokens[position] = text[: name.start()] + names.get(name[0], name[0]) + text[name.end() :]
        elif token == function.name and (
            position == function.name_at
            or tokens[position - 1] not in access
            or tokens[position - 2] in ("self", "this", "$this")
        ):
            tokens[position] = names.get(token, token)


def _change_literals(
    function: Pieces, share: float, tokens: list[str], random: Random, donors: Donors
) -> None:
    for position in function.body:
        if function.kinds[position] >= TokenKind.NUMBER and random.random() < share:
            token = tokens[position]
            if token.isascii() and token.isdigit() and len(token) < 9:
                tokens[position] = str(int(token) + random.randint(1, 9))
            elif _PLAIN_STRING.fullmatch(token):
                tokens[position] = token[0] + random.choice(donors.strings or _NOUNS) + token[0]


def _change_layout(function: Pieces, gaps: list[str], random: Random) -> None:
    """Another indentation, spacing and wrapping, and none of the old comments on lines of their own."""
    old_comment = re.compile(rf"(?<=\n)[ \t]*{re.escape(function.language.comment)} (?!.*(?:\*/|\"\"\")).*")
    gaps[0] = "\n" + gaps[0]
    for position, gap in enumerate(gaps):
        if "\n" in gap:
            gaps[position] = _INDENT.sub(r"\g<0>\g<0>", old_comment.sub("", gap) if position else gap)
        elif gap == " " and function.tokens[position - 1] == "," and position < len(function.tokens):
            bracket = function.enclosing[position]
            can_wrap = bracket >= 0 and function.tokens[bracket] == "(" and random.random() < 0.2
            can_wrap = can_wrap and "<<" not in function.tokens  # A here-document starts on the next line.
            gaps[position] = _SOFT_BREAK + " " * 32 if can_wrap else random.choice(("", " "))
    gaps[0] = gaps[0][1:]


class _Plan:
    """Edits by line are collected first, so that each works on the original line numbers."""

    def __init__(
        self, function: Pieces, tokens: list[str], variables: list[str], random: Random, donors: Donors
    ) -> None:
        self.edits: list[str] = []
        self._function, self._tokens, self._variables = function, tokens, variables
        self._random, self._donors = random, donors
        self._untouched = list(filter(_is_small, function.statements))
        self._siblings = Counter(statement.run for statement in function.statements)
        self._before: dict[int, list[str]] = {}
        self._instead: dict[int, Sequence[int]] = {}

    def add_edit(self) -> None:
        kinds = [self.insert, self._delete, self._modify, self._move]
        self._random.shuffle(kinds)
        for edit in kinds:
            if edit():
                self.edits.append(edit.__name__.lstrip("_"))
                return

    def add_comments(self) -> None:
        for statement in self._random.sample(
            self._function.statements, min(len(self._function.statements), 2)
        ):
            comment = f"\n{self._function.language.comment} {self._random.choice(_COMMENTS)}"
            self._before.setdefault(statement.lines.start, []).append(comment)

    def carry_out(self, text: str) -> str:
        lines, result = text.split("\n"), []
        for number, line in enumerate(lines):
            for added in self._before.get(number, ()):
                result += [part and indentation(line) + part for part in added.split("\n")]
            result += [lines[other] for other in self._instead.get(number, (number,))]
        return "\n".join(result)

    def insert(self, count: int = 1) -> bool:
        places = [one for one in self._function.statements if one.lines.start not in self._instead]
        if not places or not self._donors.statements:
            return False
        start = self._random.randrange(len(self._donors.statements))
        run = self._donors.statements[start : start + count]
        text = "\n".join(statement for statement, _ in run)
        foreign = list(dict.fromkeys(name for _, names in run for name in names))
        own = self._random.sample(self._variables, min(len(foreign), len(self._variables)))
        names = {old: new for old, new in zip(foreign, own, strict=False) if self._random.random() < 0.7}
        place = self._random.choice(places)
        self._before.setdefault(place.lines.start, []).append(
            _VARIABLE.sub(lambda word: names.get(word[0], word[0]), text)
        )
        self._claim(range(place.lines.start, place.lines.start + 1))
        return True

    def _delete(self) -> bool:
        if not (choices := [one for one in self._untouched if self._siblings[one.run] > 1]):
            return False
        chosen = self._random.choice(choices)
        self._siblings[chosen.run] -= 1
        self._replace(chosen.lines, ())
        return True

    def _move(self) -> bool:
        spelled = self._function.tokens
        starting = {
            one.tokens.start: one for one in self._untouched if spelled[one.tokens.start] not in _JUMPS
        }
        choices = [
            (first, second)
            for first in starting.values()
            if (second := starting.get(first.tokens.stop))
            and first.run == second.run
            and [spelled[at] for at in first.tokens] != [spelled[at] for at in second.tokens]
        ]
        if not choices:
            return False
        first, second = self._random.choice(choices)
        order = [*second.lines, *range(first.lines.stop, second.lines.start), *first.lines]
        self._replace(range(first.lines.start, second.lines.stop), order)
        return True

    def _modify(self) -> bool:
        """Changes up to two things in one statement: an operator, a callee and its arguments, an operand."""
        for statement in self._random.sample(self._untouched, len(self._untouched)):
            changes = [change for position in statement.tokens if (change := self._change_at(position))]
            if changes:
                for change in self._random.sample(changes, min(len(changes), self._random.randint(1, 2))):
                    for position, token in change.items():
                        self._tokens[position] = token
                self._claim(statement.lines)
                return True
        return False

    def _change_at(self, position: int) -> dict[int, str]:
        function, tokens, choice = self._function, self._tokens, self._random.choice
        token, following = function.tokens[position], function.tokens[position + 1 : position + 3]
        if token in _OPERATORS and function.gaps[position] == function.gaps[position + 1] == " ":
            is_closure = token == "||" and function.tokens[position - 1] in ("=", "move", ",")
            return {} if is_closure else {position: _OPERATORS[token]}
        if function.kinds[position] == TokenKind.CALL and len(following) == 2:
            argument = choice(self._variables or ["0"]) + ("" if following[1] == ")" else ", ")
            is_replaced = self._donors.calls and self._random.random() < 0.5
            return {position: choice(self._donors.calls) if is_replaced else tokens[position]} | {
                position + 1: f"({argument}"
            }
        is_operand = function.tokens[position - 1] in ("=", "return", "[") and following[:1] != ["("]
        if is_operand and tokens[position] in self._variables:
            return {position: f"{choice(self._donors.calls or _NOUNS)}({tokens[position]})"}
        return {}

    def _replace(self, lines: range, order: Sequence[int]) -> None:
        self._instead |= dict.fromkeys(lines, ()) | {lines.start: order}
        self._claim(lines)

    def _claim(self, lines: range) -> None:
        self._untouched = [
            one for one in self._untouched if one.lines.stop <= lines.start or lines.stop <= one.lines.start
        ]
