"""What is left of a function without its layout, its comments and its choice of local names."""

import re
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from clonelens.core.datatypes import BLOCK_END, KIND_MASK, Function, TokenKind

LOCAL = "\x02"


class Substance(Struct, frozen=True):
    """`symbols` spells the body, with LOCAL before each local name. `tokens` has each one's index in it.

    `parameters` are the local symbols that the signature declares and the body uses, in that order.
    """

    symbols: tuple[str, ...]
    kinds: bytes
    tokens: tuple[int, ...]
    parameters: tuple[str, ...]

    def blinded(self) -> list[str]:
        """With all local names alike."""
        return [LOCAL if symbol[0] == LOCAL else symbol for symbol in self.symbols]

    def numbered(self) -> list[str]:
        """With local names numbered in order, parameters first: equal only for the same logic."""
        numbers = {symbol: number for number, symbol in enumerate(self.parameters)}
        return [
            f"{LOCAL}{numbers.setdefault(symbol, len(numbers))}" if symbol[0] == LOCAL else symbol
            for symbol in self.symbols
        ]


def substance(function: Function, source: str = "") -> Substance:
    """`source` is the function's whole lines. Without it, a parameter that is only called is no local."""
    words = function.body.spellings()
    kinds = [low & KIND_MASK for low in function.body.tokens[::4]]
    labels = _labels(words, kinds, function.language)
    own_name = function.name.rpartition(".")[2]
    parameters = dict.fromkeys(_parameters(function, source))
    local_names = {own_name, *parameters}
    local_names |= {
        word
        for index, (word, following) in enumerate(pairwise([*words, ""]))
        if kinds[index] == _NAME and index not in labels and (following == "=" or not word[0].isupper())
    }
    redundant = _redundant_parentheses(words, kinds)
    symbols: list[str] = []
    kept: list[int] = []
    for index, (word, kind) in enumerate(zip(words, kinds, strict=True)):
        if kind == _STRING:
            word = _string_content(word)
            if kept and kinds[kept[-1]] == _STRING:  # Formatters split and join adjacent literals.
                symbols[-1] += word
                continue
            word = f'"{word}'
        elif kind == _NUMBER:
            word = word.lower()
        elif index in redundant or not word:
            continue
        elif word in local_names and kind >= _NAME and index not in labels:
            is_member = kind == _MEMBER or (kind == _CALL and index > 0 and words[index - 1] in _ACCESS)
            if not is_member or (word == own_name and index > 1 and words[index - 2] in _SELF):
                word = LOCAL + word
        symbols.append(word)
        kept.append(index)
    used = tuple(LOCAL + name for name in parameters if LOCAL + name in symbols)
    return Substance(tuple(symbols), bytes(kinds[index] for index in kept), tuple(kept), used)


_SYMBOL, _KEYWORD, _NAME, _MEMBER, _CALL, _NUMBER, _STRING = map(int, TokenKind)
_ACCESS = frozenset({".", "?.", "->", "::"})
_SELF = frozenset({"self", "this", "$this", "cls", "Self"})
_SEPARATORS = frozenset({"(", "[", "{", ","})
_OPENS_VALUE = _SEPARATORS | set(
    "= += -= *= |= := : => assert await del elif else except for if in raise return while with yield".split()  # noqa: SIM905
)
_ENDS_VALUE = frozenset({":", ",", ")", "]", "{", "}", ";", "=", "=>", BLOCK_END.decode()})
_LOGICAL = frozenset({"&&", "||", "and", "or", "?"})
_LOOSEST = frozenset({"||", "or", "?", "??", "if", "=", ":=", "=>", "lambda", ","})
_WORD_OPERATORS = frozenset({"and", "or", "is", "not", "instanceof"})
_TYPE_ARGUMENTS = re.compile(r"\[[^\[\]]*\]|<[^<>]*>")
_ANNOTATION_OR_DEFAULT = re.compile(r"(?:(?<!:):(?!:)|=|->)[^,]*")
_QUOTED = re.compile(r"""[A-Za-z$@]{0,3}("{3}|["'`])(.*)\1""", re.S)
_INTERPOLATION = re.compile(r"\{[^{}]*\}|\\\([^()]*\)|\$\w+")
_VARIABLE = re.compile(r"(?<![\w.:!>])[^\W\d]\w*+(?!\()")


def _labels(words: Sequence[str], kinds: Sequence[int], language: str) -> set[int]:
    """The names of keyword arguments and object keys, which belong to someone else."""
    mark = "=" if language in ("python", "kotlin") else ":"
    labels, depth = set(), 0
    for index, word in enumerate(words):
        if kinds[index] == _SYMBOL:
            depth += (word == "(") - (word == ")")
            if word == mark and index > 1 and words[index - 2] in _SEPARATORS and (depth or mark == ":"):
                labels.add(index - 1)
    return labels


def _parameters(function: Function, source: str) -> list[str]:
    heading = source.encode(errors="replace")[: int.from_bytes(function.spans[:4], "little")]
    text = heading.decode(errors="replace").split("\n", function.name_line - function.start_line)[-1]
    text, count = text[function.name_end :], 1
    text = re.sub(r"(?:#|//).*|/\*.*?\*/|(?s:\"\"\".*|'''.*)", "", text)
    while count:
        text, count = _TYPE_ARGUMENTS.subn("", text)
    return re.findall(r"[\w$]+", _ANNOTATION_OR_DEFAULT.sub("", text))


def _redundant_parentheses(words: Sequence[str], kinds: Sequence[int]) -> set[int]:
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


def _string_content(spelling: str) -> str:
    """Without quotes and indentation, and blind to the variables that it interpolates."""
    quoted = _QUOTED.fullmatch(spelling)
    content = re.sub(r"\n\s*", "\n", quoted[2] if quoted else spelling).replace('\\"', '"')
    return _INTERPOLATION.sub(lambda found: _VARIABLE.sub("_", found[0].replace(" ", "")), content)
