"""CuBERT's input: lexemes split into parts, line by line, then into tensor2tensor sub-words.

Comments and spaces are dropped, as its authors do when they fine-tune. A model trained on Python gets
Python's lexer for Python. Everything else is lexed as Java, which is how the paper read C and C++.
"""

import io
import re
import tokenize
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from clonelens.encoders.inputs.vocabulary import Reader, read_tokenizer, token_ids
from clonelens.encoders.manifest import Manifest
from clonelens.encoders.store import TOKENIZER_FILE

if TYPE_CHECKING:
    from tokenizers import Tokenizer

NEWLINE = "___NEWLINE___"

_LONGEST_PART = 15
_LONGEST_BLANK = 20
_JAVA_LEXEME = re.compile(
    r"""(?P<newline>\n) | (?P<skipped>[^\S\n]+ | //[^\n]* | /\*.*?(?:\*/|\Z))
    | (?P<string>"(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*')
    | (?P<number>0[xX][\w.]+(?:(?<=[pP])[+-]\w+)? | \.?\d[\w.]*(?:(?<=[eE])[+-]\w+)?)
    | (?P<name>[\w$]+)
    | (?P<symbol>>>>?= | <<=? | \.\.\. | -> | :: | && | \|\| | \+\+ | -- | [-+*/%&|^=!<>]= | .)""",
    re.VERBOSE | re.DOTALL,
)
_PYTHON_KINDS = {tokenize.NAME: "name", tokenize.NUMBER: "number", tokenize.STRING: "string"}
# These run over a text's character classes: U upper, l lower, d digit, s blank, o other.
_NAME_PART = re.compile(r"_+|(?:U+(?![lod])|U?[lod]+)_*")
_STRING_PART = re.compile(r"U+(?!l)|U?l+|d+|[o_]+|s+")
_ESCAPES = str.maketrans({"\n": "___NLCHAR___", "\r": "___CR___", "^": "___CARET___"})


def open_reader(_: Manifest, folder: Path, length: int) -> Reader:
    tokenizer = read_tokenizer(folder / TOKENIZER_FILE)
    opening, closing = token_ids(tokenizer, ("[CLS]_", "[SEP]_"))
    alphabet = frozenset("".join(tokenizer.get_vocab()))
    knows_python = tokenizer.token_to_id(_escaped("___DEDENT___", alphabet)) is not None
    room = max(length - 2, 1)

    def ids(text: str, language: str) -> list[int]:
        words = islice(parts(text, knows_python and language == "python"), room)
        encoding = tokenizer.encode([_escaped(word, alphabet) for word in words], is_pretokenized=True)
        return [opening, *encoding.ids[:room], closing]

    def read(texts: Sequence[str], languages: Sequence[str]) -> list[list[int]]:
        return [ids(*both) for both in zip(texts, languages, strict=True)]

    return read


def subword_tokenizer(lines: Iterable[str]) -> "Tokenizer":
    """From a vocabulary of one quoted sub-word a line. Greedy longest match is WordPiece without a marker."""
    from tokenizers import Tokenizer, models

    words = (line[1:-1] if len(line) > 1 and line[0] == line[-1] in "'\"" else line for line in lines)
    vocabulary = {word: index for index, word in enumerate(words)}
    options = {"continuing_subword_prefix": "", "max_input_chars_per_word": 1000}
    return Tokenizer(models.WordPiece(vocabulary, unk_token=next(iter(vocabulary)), **options))


def parts(text: str, as_python: bool) -> Iterator[str]:
    """Every part of a lexeme but the last ends in `^`, and every line that holds any ends in NEWLINE."""
    is_line_open = False
    for kind, spelling in _python_lexemes(text) if as_python else _java_lexemes(text):
        if kind != "newline":
            *leading, last = (part.translate(_ESCAPES) for part in _split(kind, spelling))
            yield from (f"{part}^" for part in leading)
            yield last
        elif is_line_open:
            yield NEWLINE
        is_line_open = kind != "newline"
    if is_line_open:
        yield NEWLINE


def _java_lexemes(text: str) -> Iterator[tuple[str, str]]:
    return ((str(one.lastgroup), one[0]) for one in _JAVA_LEXEME.finditer(text) if one.lastgroup != "skipped")


def _python_lexemes(text: str) -> Iterator[tuple[str, str]]:
    tokens = []
    with suppress(tokenize.TokenError, SyntaxError):  # Broken source is read as far as it goes.
        for token in tokenize.generate_tokens(io.StringIO(text.rstrip()).readline):
            tokens.append(token)
    for kind, spelling, *_ in tokens:
        if kind in (tokenize.INDENT, tokenize.DEDENT, tokenize.NL):
            yield "symbol", f"___{tokenize.tok_name[kind]}___{spelling * (kind == tokenize.INDENT)}"
        elif spelling and kind != tokenize.COMMENT:
            yield "newline" if kind == tokenize.NEWLINE else _PYTHON_KINDS.get(kind, "symbol"), spelling


def _split(kind: str, spelling: str) -> list[str]:
    if kind == "symbol":
        return [spelling]
    pieces = [spelling]
    if kind != "number":
        found = (_NAME_PART if kind == "name" else _STRING_PART).finditer("".join(map(_class_of, spelling)))
        starts = [match.start() for match in found]
        runs = (spelling[start:end] for start, end in pairwise([*starts, len(spelling)]))
        blanks = rf"[ ]{{1,{_LONGEST_BLANK}}}|\t{{1,{_LONGEST_BLANK}}}|\s|\S+"
        pieces = [piece for run in runs for piece in re.findall(blanks, run)]
    return [piece[at : at + _LONGEST_PART] for piece in pieces for at in range(0, len(piece), _LONGEST_PART)]


def _class_of(character: str) -> str:
    tests = (("U", str.isupper), ("l", str.islower), ("d", str.isdigit), ("s", str.isspace))
    return next((name for name, test in tests if test(character)), "_" if character == "_" else "o")


def _escaped(word: str, alphabet: frozenset[str]) -> str:
    """The underscore ends a word, so those inside it, and unknown characters, are spelled out."""
    word = word.replace("\\", "\\\\").replace("_", "\\u")
    return "".join(one if one in alphabet else f"\\{ord(one)};" for one in word) + "_"
