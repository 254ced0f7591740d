"""A function's source, cut into the pieces that mutations rearrange: tokens, variables and statements."""

import re
from itertools import accumulate, pairwise

from msgspec import Struct

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.tokens import KIND_MASK, Role
from clonelens.syntax.languages import LANGUAGES, Language

WORD = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*")


class Statement(Struct, frozen=True):
    """Whole lines, counted from 0, and their tokens. Statements that follow each other are of one `run`."""

    lines: range
    tokens: range
    run: int


class Pieces(Struct, frozen=True):
    """The source is `gaps[0] + tokens[0] + gaps[1] + ... + gaps[-1]`.

    `body` and `uses` are positions of tokens: those that are compared, and those that mean a local variable.
    `enclosing` has, for each token, the position of the innermost open bracket or -1.
    """

    language: Language
    name: str
    name_at: int | None
    gaps: list[str]
    tokens: list[str]
    kinds: list[int]
    enclosing: list[int]
    body: list[int]
    parameters: list[str]
    variables: list[str]
    uses: list[int]
    statements: list[Statement]

    @property
    def can_be_renamed(self) -> bool:
        """Operators, initialisers and accessors have names that the language chose."""
        is_reserved = self.name in _FIXED_NAMES and self.language.name in ("csharp", "kotlin", "swift")
        return self.name_at is not None and bool(WORD.fullmatch(self.name)) and not is_reserved


def dissect(fragment: Fragment) -> Pieces:
    file, own = fragment.file, fragment.file.tokens.part(fragment.first, fragment.last)
    is_shown = (own.spans[:, 0] < own.spans[:, 1]) & (own.spans[:, 0] >= fragment.start)
    shown = is_shown.nonzero()[0]
    spans, roles = own.spans[shown], own.roles[shown].tolist()
    cuts = [file.line_start(fragment.start), *spans.ravel().tolist(), file.line_end(fragment.end - 1)]
    parts = [file.between(start, end) for start, end in pairwise(cuts)]
    tokens = parts[1::2]
    first, last = shown.searchsorted(
        (fragment.body_first - fragment.first, fragment.body_last - fragment.first)
    )
    signature = range(0 if fragment.is_unnamed else first)
    named = [at for at in signature if spans[at].tolist() == [fragment.name_start, fragment.name_end]]
    uses = [at for at, role in enumerate(roles) if role & Role.LOCAL and at not in named]
    is_block = fragment.kind is FragmentKind.BLOCK
    bound = [at for at in uses if (roles[at] & Role.BINDS or is_block) and tokens[at] not in _NEVER_RENAMED]
    reached = list(accumulate(part.count("\n") for part in parts))
    lines = "".join(parts).split("\n")
    statements = [
        Statement(span, range(start, stop), run)
        for (start, stop), run in zip(
            shown.searchsorted(own.statements).tolist(), own.runs().tolist(), strict=True
        )
        if first <= start < stop <= last
        and roles[start] & (Role.ASIDE | Role.MARKUP) == Role.MARKUP * fragment.is_markup
        and _stands_alone(
            parts,
            start,
            stop,
            lines[(span := range(reached[2 * start], reached[2 * stop - 1] + 1)).start : span.stop],
        )
    ]
    return Pieces(
        language=LANGUAGES[fragment.language],
        name=file.between(fragment.name_start, fragment.name_end),
        name_at=named[0] if named else None,
        gaps=parts[::2],
        tokens=tokens,
        kinds=(own.values[shown] & KIND_MASK).tolist(),
        enclosing=_enclosing(tokens),
        body=[at for at in range(first, last) if not roles[at] & Role.NOT_COMPARED],
        parameters=[tokens[at] for at in bound if at < first],
        variables=list(dict.fromkeys(tokens[at] for at in bound)),
        uses=uses,
        statements=statements,
    )


def whole_lines(block: Fragment) -> bool:
    """Whether nothing else stands on its lines, and none of them reaches beyond it."""
    file = block.file
    before, after = (
        file.between(file.line_start(block.start), block.start),
        file.between(block.end, file.line_end(block.end)),
    )
    return not before.strip() and after.strip() in ("", ";") and not _ENTANGLED.search(block.source)


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


_FIXED_NAMES = frozenset(
    {"init", "deinit", "constructor", "subscript", "get", "set", "willSet", "didSet", "add", "remove", "this"}
)
_NEVER_RENAMED = frozenset({"_"})
# Lines that reach beyond themselves: a preprocessor branch, an open comment, a here-document.
_ENTANGLED = re.compile(r"^\s*#\s*(?:if|el|endif)|/\*(?!.*\*/)|<<[~-]?['\"]?[A-Z]{2}|\\$", re.MULTILINE)


def _stands_alone(parts: list[str], start: int, stop: int, lines: list[str]) -> bool:
    """Whether a statement has its lines to itself, and others may be put before it."""
    stop += parts[2 * stop + 1 : 2 * stop + 2] == [";"]
    _, line_break, margin = parts[2 * start].rpartition("\n")
    return (
        bool(line_break or not start)
        and not margin.strip()
        and ("\n" in parts[2 * stop] or 2 * stop + 1 == len(parts))
        and parts[2 * start + 1 : 2 * start + 4 : 2] not in (["this", "("], ["super", "("])
        and not _ENTANGLED.search("\n".join(lines))
    )


def _enclosing(tokens: list[str]) -> list[int]:
    stack, found = [-1], []
    for position, token in enumerate(tokens):
        if token in (")", "]", "}") and len(stack) > 1:
            stack.pop()
        found.append(stack[-1])
        if token in ("(", "[", "{"):
            stack.append(position)
    return found
