"""What formatters change although it is made of tokens: parentheses, and how a string is quoted."""

import re
from collections.abc import Sequence

from clonelens.core.tokens import BLOCK_END, TokenKind

_SYMBOL, _KEYWORD = TokenKind.SYMBOL.value, TokenKind.KEYWORD.value
_SEPARATORS = frozenset({"(", "[", "{", ","})
_OPENS_VALUE = _SEPARATORS | set(
    "= += -= *= |= := : => assert await del elif else except for if in raise return while with yield".split()  # noqa: SIM905
)
_ENDS_VALUE = frozenset({":", ",", ")", "]", "{", "}", ";", "=", "=>", BLOCK_END})
_LOGICAL = frozenset({"&&", "||", "and", "or", "?"})
_LOOSEST = frozenset({"||", "or", "?", "??", "if", "=", ":=", "=>", "lambda", ","})
_WORD_OPERATORS = frozenset({"and", "or", "is", "not", "instanceof"})
_QUOTED = re.compile(r"""[A-Za-z$@]{0,3}("{3}|["`])(.*)\1""", re.S)
_PREFIX = re.compile(r"""[A-Za-z$@]{1,3}(?=["'])""")
_INDENT = re.compile(r"\n\s*")


def redundant_parentheses(words: Sequence[str], kinds: Sequence[int]) -> set[int]:
    """Those that formatters add: around a whole value to wrap a line, or in a condition for clarity."""
    redundant: set[int] = set()
    # Each open bracket, with the symbols and keywords directly inside it.
    brackets: list[tuple[int, set[str]]] = []
    for index, word in enumerate(words):
        if kinds[index] > _KEYWORD:
            continue
        if word in ("(", "[", "{"):
            brackets.append((index, set()))
        elif brackets and word not in (")", "]", "}"):
            brackets[-1][1].add(word)
        elif brackets:
            start, inside = brackets.pop()
            before = words[start - 1] if start else "="
            after, kind = (words[index + 1], kinds[index + 1]) if index + 1 < len(words) else (";", _SYMBOL)
            looser = _LOGICAL if inside.isdisjoint(_LOOSEST) else ()
            opens = before in _OPENS_VALUE or before in looser
            ends = after in looser or (
                after in _ENDS_VALUE if kind == _SYMBOL else after not in _WORD_OPERATORS
            )
            if "," in inside and after == "=":  # The targets of an assignment.
                opens = True
            elif "," in inside and before in _SEPARATORS:
                opens = False
            if word == ")" and opens and ends and index > start + 1:
                redundant |= {start, index}
    return redundant


def string_content(spelling: str) -> str:
    """Without its quotes and its indentation, and with all quotes inside it alike."""
    spelling = spelling.replace("'", '"')
    quoted = _QUOTED.fullmatch(spelling)
    return _INDENT.sub("\n", quoted[2] if quoted else spelling).replace('\\"', '"')


def telling_prefix(spelling: str) -> str:
    """The letters before a string's quote that change its value: the `b` of bytes, but no idle `f` or `r`."""
    found = _PREFIX.match(spelling)
    needs = {"f": "{", "$": "{", "r": "\\", "@": "\\", "u": "\0"}
    letters = sorted(found[0].lower()) if found else []
    return "".join(letter for letter in letters if needs.get(letter, "") in spelling)
