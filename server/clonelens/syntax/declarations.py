"""Which statements outside functions only import or declare. It goes by words, so it needs no grammar."""

import numpy as np
from msgspec.structs import astuple

from clonelens.core.fragments import SourceFile
from clonelens.core.hashing import is_one_of
from clonelens.core.streams import CONTROL
from clonelens.core.tokens import KIND_MASK, Hashes, Mask, Offsets, Role, TokenKind, Tokens
from clonelens.syntax.languages import LANGUAGES

_IMPORTS = "import package use using require require_relative require_once include namespace library"
_CONTAINERS = """namespace extern class module struct interface enum union trait protocol extension object
typedef table TABLE"""
# One of those words is a variable where it stands before or after one of these.
_AFTER_A_VARIABLE = "= := += == != . , [ ) : in is and or if else"
_BEFORE_A_VARIABLE = f"= ( [ , . not in is function {CONTROL}"
_ASSIGNING = "= += -= ++ -- -> . ["
_PAGE_HEAD = "head meta link title base html"
_LONGEST_HEADING, _LONGEST_LOADING = 5, 40


def declarations(file: SourceFile, is_outside: Mask, parents: Offsets) -> Mask:
    """Of the statements that are outside functions: imports, classes, their fields, and a page's head."""
    tokens, outside = file.tokens, is_outside.nonzero()[0]
    found = np.zeros(len(is_outside), np.bool_)
    if not len(outside):
        return found
    statements = tokens.statements
    first, last = statements[outside].T
    heads = _heads(tokens, first, last)
    is_markup = tokens.roles[first] & Role.MARKUP > 0
    is_container = np.zeros(len(statements) + 1, np.bool_)
    is_container[outside] = _opens_a_container(heads) & ~is_markup
    has_children = np.append(statements[1:, 0] < statements[:-1, 1], False)[outside]
    is_field = is_container[parents[outside]] & ~has_children
    languages = [LANGUAGES[name] for name, _, _ in map(astuple, file.regions)]
    if languages[0].name == "scala":  # The body of a class is its constructor.
        is_field &= _count(tokens.values & KIND_MASK == TokenKind.CALL.value, first, last) == 0
    is_declaring = is_container[outside] | is_field | _is_import(tokens, heads, first, last)
    found[outside] = np.where(is_markup, is_one_of(heads[:, 1], _PAGE_HEAD), is_declaring)
    if languages[0].has_preprocessor:
        found[outside] |= ~_are_run(tokens, parents)[outside]
    return found


def _heads(tokens: Tokens, first: Offsets, last: Offsets) -> Hashes:
    """The first few tokens of each statement, after its decorators."""
    plain = np.append((tokens.roles & Role.DECORATOR == 0).nonzero()[0], len(tokens))
    start = plain[plain.searchsorted(first)]
    heads: Hashes = tokens.values[
        np.minimum(start[:, None] + np.arange(_LONGEST_HEADING + 1), last[:, None] - 1)
    ]
    return heads


def _opens_a_container(heads: Hashes) -> Mask:
    is_word = is_one_of(heads[:, :-1], _CONTAINERS) & ~is_one_of(heads[:, 1:], f"{_AFTER_A_VARIABLE} (")
    is_word[:, 1:] &= ~np.logical_or.accumulate(is_one_of(heads[:, :-2], _BEFORE_A_VARIABLE), axis=1)
    return np.asarray(is_word.any(axis=1))


def _is_import(tokens: Tokens, heads: Hashes, first: Offsets, last: Offsets) -> Mask:
    values = tokens.values
    is_plain = is_one_of(heads[:, 0], _IMPORTS) & ~is_one_of(heads[:, 1], _AFTER_A_VARIABLE)
    is_string = np.append(values & KIND_MASK == TokenKind.STRING.value, (False, False))
    names_a_module = is_one_of(values, "require import") & (is_string[1:-1] | is_string[2:])
    names_a_module[1:] &= ~is_one_of(values[:-1], ".")
    loads = (last - first <= _LONGEST_LOADING) & (_count(names_a_module, first, last) > 0)
    forwards = is_one_of(heads[:, 0], "export") & is_one_of(heads[:, 1], "{ * type")
    is_import: Mask = is_plain | loads | forwards
    return is_import


def _are_run(tokens: Tokens, parents: Offsets) -> Mask:
    """In C, code outside functions only declares, unless it is in a function that the grammar has missed."""
    first, last = tokens.statements.T
    is_flow = is_one_of(tokens.values, f"{CONTROL} return") & (
        tokens.values & KIND_MASK == TokenKind.KEYWORD.value
    )
    has_flow = np.append(_count(is_flow, first, last) > 0, False)
    is_assignment = is_one_of(tokens.values[np.minimum(first + 1, last - 1)], _ASSIGNING)
    are_run: Mask = has_flow[:-1] | has_flow[parents] | is_assignment
    return are_run


def _count(is_counted: Mask, first: Offsets, last: Offsets) -> Offsets:
    positions = is_counted.nonzero()[0]
    return positions.searchsorted(last) - positions.searchsorted(first)
