"""Reads a language that has no grammar here. Pygments tells its comments, strings and keywords."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from clonelens.core.hashing import is_one_of
from clonelens.core.tokens import Offsets, Role, TokenKind, Tokens
from clonelens.syntax.guessed_roles import guess_roles
from clonelens.syntax.languages import Language
from clonelens.syntax.layout import layout_statements
from clonelens.syntax.lexing import SYMBOL, Bytes, Lexed, lex_painted, painted_bytes
from clonelens.syntax.marks import Marks
from clonelens.syntax.statements import in_order

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_OTHER, _COMMENT, _STRING, _KEYWORD, _DIRECTIVE = range(5)
# The first that begins the name of a token's type holds.
_BY_TYPE = {
    "Token.Comment.Preproc": _DIRECTIVE,
    "Token.Comment": _COMMENT,
    "Token.Literal.String.Doc": _COMMENT,
    "Token.Literal.String.Symbol": _OTHER,
    "Token.Literal.String": _STRING,
    "Token.Keyword.Type": _OTHER,
    "Token.Keyword": _KEYWORD,
    "Token.Operator.Word": _KEYWORD,
    "Token": _OTHER,
}
_LONGEST_IMPORT = 200


def lexed_tokens(source: bytes, language: Language) -> Tokens:
    sorts = _sorts_of_bytes(source, language)
    in_strings = sorts == _STRING
    painted = painted_bytes(source, in_strings, sorts == _COMMENT)
    data = np.frombuffer(source, np.uint8)
    if "$" in language.member_access:
        painted[(data == ord("$")) & (sorts == _OTHER)] = SYMBOL
    spelled = source
    if language.ignores_case:
        spelled = np.where(in_strings, data, np.frombuffer(source.lower(), np.uint8)).tobytes()
    if (lexed := lex_painted(spelled, painted, language, Marks(), sorts == _KEYWORD)) is None:
        return Tokens()
    lexed.roles[sorts[lexed.starts] == _DIRECTIVE] |= Role.ASIDE
    statements = in_order(layout_statements(source, lexed, language))
    _set_imports_aside(lexed, statements, language)
    if language.group == "sql":
        _set_data_aside(lexed, statements)
    guess_roles(lexed, language)
    return lexed.tokens(statements)


class _Sorts(dict[object, int]):
    def __missing__(self, token_type: object) -> int:
        self[token_type] = next(sort for name, sort in _BY_TYPE.items() if str(token_type).startswith(name))
        return self[token_type]


_SORTS = _Sorts()


def _sorts_of_bytes(source: bytes, language: Language) -> Bytes:
    """It goes by the lengths of the tokens, since lexers that call other lexers misreport their places."""
    text = source.decode(errors="replace") + "\n"
    is_mysql = language.name == "sql" and "`" in text
    _, types, spellings = zip(
        *_lexer("mysql" if is_mysql else language.lexer).get_tokens_unprocessed(text), strict=True
    )
    lengths = np.fromiter(map(len, spellings), np.intp, len(types))
    sorts = np.fromiter(map(_SORTS.__getitem__, types), np.uint8, len(types)).repeat(lengths)
    characters = (np.frombuffer(source, np.uint8) >> 6 != 2).cumsum() - 1
    by_byte: Bytes = sorts.take(characters, mode="clip")
    return by_byte


@cache
def _lexer(name: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(name)


def _set_imports_aside(lexed: Lexed, statements: Offsets, language: Language) -> None:
    """Also those that are assigned, as in `local json = require "json"`."""
    if not language.imports or not len(statements):
        return
    first, last = statements.T
    values = np.append(lexed.values, np.zeros(6, np.uint32))
    is_word, is_sign = is_one_of(values, language.imports), is_one_of(values, "= :=")
    is_import = is_word[first] & ~is_sign[first + 1] & ~is_one_of(values[first + 1], ". ,")
    if language.group in ("lua", "zig"):
        is_import |= is_sign[first + 2] & (is_word[first + 3] | is_word[first + 4])
    has_no_body = np.append(first[1:] >= last[:-1], True) | is_one_of(values[last - 1], ";")
    is_import &= has_no_body & (last - first <= _LONGEST_IMPORT)
    for start, end in statements[is_import].tolist():
        lexed.roles[start:end] |= Role.ASIDE


def _set_data_aside(lexed: Lexed, statements: Offsets) -> None:
    """The statements, outside any other, that insert rows of literals."""
    first, last = statements.T
    is_outermost = first >= np.maximum.accumulate(np.append(0, last))[:-1]
    inserts = statements[is_outermost & is_one_of(lexed.values[first], "insert")]
    is_values, kinds = is_one_of(lexed.values, "values").tobytes(), lexed.kinds.tobytes()
    for start, end in inserts.tolist():
        row = kinds[at:end] if (at := is_values.find(1, start, end)) >= 0 else b""
        if row and row.count(TokenKind.NAME) <= row.count(TokenKind.STRING) + row.count(TokenKind.NUMBER):
            lexed.roles[start:end] |= Role.ASIDE
