"""A function's source, cut into the pieces that mutations rearrange: tokens, variables and statements.

It reads tokens and indentation, not a tree, so that one set of rules serves every language. Where those rules
are in doubt they find no statement, and the code there is left alone.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
from msgspec import Struct

from clonelens.core.datatypes import KIND_MASK, Function, TokenKind
from clonelens.syntax.languages import LANGUAGES, Language

WORD = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*")


class Statement(Struct, frozen=True):
    """Whole lines, counted from 0, and their tokens. Statements of one block have the same `parent`."""

    lines: range
    tokens: range
    parent: int


class Anatomy(Struct, frozen=True):
    """The source is `gaps[0] + tokens[0] + gaps[1] + ... + gaps[-1]`; the first gap holds the signature.

    `uses` are the positions of the tokens that may refer to a variable or to the function itself, and
    `enclosing` has, for each token, the position of the innermost open bracket or -1.
    """

    language: Language
    name: str
    name_offset: int
    gaps: list[str]
    tokens: list[str]
    kinds: list[int]
    enclosing: list[int]
    parameters: list[str]
    variables: list[str]
    uses: list[int]
    statements: list[Statement]

    @property
    def can_be_renamed(self) -> bool:
        """Operators, initialisers and accessors have names that the language chose."""
        is_reserved = self.name in _FIXED_NAMES and self.language.name in ("csharp", "kotlin", "swift")
        return bool(WORD.fullmatch(self.name)) and not is_reserved


def dissect(function: Function, source: str) -> Anatomy:
    """`source` is the function's whole lines, as `Engine.source` gives them."""
    language = LANGUAGES[function.language]
    data = source.encode(errors="replace")
    spans = np.frombuffer(function.spans, "<u4").reshape(-1, 2)
    is_visible = spans[:, 1] > spans[:, 0]
    cuts = [0, *spans[is_visible].ravel().tolist(), len(data)]
    pieces = [data[start:end].decode(errors="replace") for start, end in pairwise(cuts)]
    gaps, tokens = pieces[::2], pieces[1::2]
    kinds = (np.frombuffer(function.body.tokens, "<u4") & KIND_MASK)[is_visible].tolist()
    line_start = sum(len(line) + 1 for line in source.split("\n")[: function.name_line - function.start_line])
    name_start, name_end = line_start + function.name_start, line_start + function.name_end
    enclosing = _enclosing(tokens)
    uses = list(_uses(tokens, kinds, enclosing, language))
    parameters = _parameters(gaps[0][name_end:], language)
    variables = list(dict.fromkeys([*parameters, *_locals(tokens, kinds, uses, language)]))
    statements = list(_statements(pieces, source.split("\n"), kinds, enclosing, language))
    name = source[name_start:name_end]
    return Anatomy(
        language, name, name_start, gaps, tokens, kinds, enclosing, parameters, variables, uses, statements
    )


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OPENERS, _CLOSERS = _words("( [ {"), _words(") ] }")
_FIXED_NAMES = _words("init deinit constructor subscript get set willSet didSet add remove this")
_NEVER_VARIABLES = _words("_ int long short char double float bool void unsigned string")
_DECLARERS = _words("let var val const mut for foreach as")
_CONTROL = _words("if else for foreach while do try catch finally switch loop guard using defer unsafe")
_NOT_BLOCKS = _words("when match new object struct class enum interface")
_CONTINUERS = _CLOSERS | _words(
    "{ . ?. ? : && || else elif elsif except catch finally end rescue ensure when"
)
_NEVER_FIRST = _CONTINUERS | _words("( [ # @ < + - * / | & = , case default in")
_NEVER_LAST = _words(", . = + - * / % && || & | ( [ < : ?? == != and or not in \\ => -> else do")
_NESTED_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>|\{[^{}]*\}")
_COMMENT = re.compile(r"/\*.*?\*/|(?://|#)[^\n]*", re.DOTALL)
# Lines that reach beyond themselves: a preprocessor branch, an open comment, a here-document.
_ENTANGLED = re.compile(r"^\s*#\s*(?:if|el|endif)|/\*(?!.*\*/)|<<[~-]?['\"]?[A-Z]{2}|\\$", re.MULTILINE)


def _enclosing(tokens: Sequence[str]) -> list[int]:
    stack, found = [-1], []
    for position, token in enumerate(tokens):
        if token in _CLOSERS and len(stack) > 1:
            stack.pop()
        found.append(stack[-1])
        if token in _OPENERS:
            stack.append(position)
    return found


def _uses(tokens: list[str], kinds: list[int], enclosing: list[int], language: Language) -> Iterator[int]:
    """Names, but for members, keyword arguments and labels."""
    padded = ["", *tokens, ""]
    access = {"@", *language.member_access.split()}
    for position, kind in enumerate(kinds):
        if kind != TokenKind.NAME and kind != TokenKind.CALL:
            continue
        before, after = padded[position], padded[position + 2]
        if before in access and not (before == "." == padded[position - 1]):
            continue
        if before in ("(", ",", "{"):
            bracket = enclosing[position]
            if after == "=" and bracket > 0 and kinds[bracket - 1] == TokenKind.CALL:
                continue
            if after == ":" and language.name != "python":
                continue
        yield position


def _parameters(signature: str, language: Language) -> list[str]:
    signature = _COMMENT.sub("", signature).replace("->", "").replace("=>", "")
    text = signature.partition("(")[2]
    while (flatter := _NESTED_BRACKETS.sub(" ", text)) != text:
        text = flatter
    names = []
    for parameter in text.partition(")")[0].split(","):
        words = WORD.findall(parameter.partition("=")[0].replace("::", " ").partition(":")[0])
        if words and (len(words) > 1 or language.family != "c"):
            names.append(words[0 if language.name == "go" else -1])
    keywords = language.keywords.split()
    return [name for name in names if name not in _NEVER_VARIABLES and name not in keywords]


def _locals(tokens: list[str], kinds: list[int], uses: list[int], language: Language) -> Iterator[str]:
    padded = ["", *tokens, ""]
    binders = {"=", ":=", "=>"} | ({"->"} - set(language.member_access.split()))
    is_use = set(uses)
    for position in uses:
        before, after = padded[position], padded[position + 2]
        is_typed = position > 0 and kinds[position - 1] == TokenKind.NAME and after in (";", ",", ":", ")")
        is_bound = after in binders or (before in _DECLARERS and after in ("in", "of", ",", ":", ")", "=>"))
        is_bound |= before in ("let", "var", "val") and kinds[position] == TokenKind.NAME
        if language.name == "go" and (is_typed or padded[position - 1] == "var"):
            continue  # The type comes second.
        while (is_bound or is_typed) and position in is_use:
            if tokens[position] not in _NEVER_VARIABLES and not tokens[position][0].isupper():
                yield tokens[position]
            is_typed, is_bound = False, is_bound and padded[position] == "," and after != "=>"
            position -= 2


def _statements(
    pieces: list[str], lines: list[str], kinds: list[int], enclosing: list[int], language: Language
) -> Iterator[Statement]:
    gaps, tokens = pieces[::2], pieces[1::2]
    reached = list(accumulate(piece.count("\n") for piece in pieces))
    # The tokens that begin a line, and how far each is indented.
    heads = [position for position in range(len(tokens)) if "\n" in gaps[position]]
    widths = [len(indentation(lines[reached[2 * head]]).expandtabs(8)) for head in heads]
    needs_semicolons = language.has_braces and ";" not in language.optional
    blocks = _inner_blocks(tokens, enclosing, heads, language) if language.has_braces else set()
    if not language.has_braces or "{" in gaps[0]:  # Otherwise the body is one expression.
        blocks.add(-1)
    outer: list[int] = []
    for index, head in enumerate(heads):
        while outer and widths[outer[-1]] >= widths[index]:
            outer.pop()
        parent = outer[-1] if outer else -1
        outer.append(index)
        is_field = tokens[head] == "@" and language.name == "ruby"
        if (
            (tokens[head] in _NEVER_FIRST and not is_field)
            or kinds[head] >= TokenKind.NUMBER
            or enclosing[head] not in blocks
        ):
            continue
        if (
            tokens[head] in ("do", "while")
            and language.has_braces
            and _is_bare_loop_half(tokens, heads, index)
        ):
            continue
        if tokens[head] in ("this", "super") and tokens[head + 1 : head + 2] == ["("]:
            continue  # Nothing may come before it.
        if tokens[head] in ("def", "class", "async") and not language.has_braces:
            continue  # A decorator may belong to it.
        before = tokens[head - 1] if head else "{"
        opens = before in ("{", ":") or (not language.has_braces and before in ("do", "|", "else"))
        is_first = parent == index - 1 >= 0 and not opens and enclosing[head] != enclosing[heads[parent]]
        if not (opens or is_first) and (
            (before not in (";", "}") if needs_semicolons else before in _NEVER_LAST)
            or (parent == index - 1 >= 0 and language.has_braces)
        ):
            continue
        end = index + 1
        while end < len(heads) and (
            widths[end] > widths[index]
            or enclosing[heads[end]] >= head
            or (widths[end] == widths[index] and tokens[heads[end]] in _CONTINUERS)
        ):
            end += 1
        stop = heads[end] if end < len(heads) else len(tokens)
        own, last = tokens[head:stop], tokens[stop - 1]
        span = range(reached[2 * head], reached[2 * stop - 1] + 1)
        if (
            enclosing[stop - 1] == enclosing[head]
            and sum((token in _OPENERS) - (token in _CLOSERS) for token in own) == 0
            and (last == ";" or (last == "}" and own[0] in _CONTROL) or not needs_semicolons)
            and last not in _NEVER_LAST
            and not gaps[head].rpartition("\n")[2].strip()
            and not gaps[stop].partition("\n")[0].lstrip(" \t;").startswith((",", "}", "end"))
            and not _ENTANGLED.search("\n".join(lines[span.start : span.stop]))
        ):
            yield Statement(span, range(head, stop), parent)


def _is_bare_loop_half(tokens: list[str], heads: list[int], index: int) -> bool:
    """A `do` without a brace, or a `while (...);` that may close one."""
    line = tokens[heads[index] : heads[index + 1] if index + 1 < len(heads) else None]
    return line == ["do"] or (line[0] == "while" and line[-2:] == [")", ";"])


def _inner_blocks(tokens: list[str], enclosing: list[int], heads: list[int], language: Language) -> set[int]:
    """The positions of the braces that hold statements rather than data."""
    blocks = set()
    starts = set(heads)
    has_trailing_closures = language.name in ("kotlin", "swift")
    for position in range(1, len(tokens)):
        if tokens[position] != "{":
            continue
        first = position - 1
        while first > 0 and not (first in starts and enclosing[first] <= enclosing[position]):
            first -= 1
        heading = tokens[first:position]
        is_control = position + 1 in starts and not _CONTROL.isdisjoint(heading[:2])
        is_closure = heading[-1] in (")", "=>", "->") or has_trailing_closures
        if (is_control or is_closure) and _NOT_BLOCKS.isdisjoint(heading):
            blocks.add(position)
    return blocks
