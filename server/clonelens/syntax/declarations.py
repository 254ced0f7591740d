"""Which statements outside functions only import or declare. It goes by words, so it needs no grammar."""

from itertools import pairwise

import numpy as np

from clonelens.core.fragments import SourceFile
from clonelens.core.hashing import is_one_of, spelled
from clonelens.core.streams import CONTROL
from clonelens.core.tokens import KIND_BITS, KIND_MASK, Hashes, Mask, Offsets, Role, TokenKind, Tokens
from clonelens.syntax.languages import LANGUAGES

_IMPORTS = spelled("import package use using require require_relative require_once include namespace library")
_LOADERS, _DOT = spelled("require import"), spelled(".")
_EXPORT, _FORWARDED = spelled("export"), spelled("{ * type")
_CONTAINERS = spelled("""namespace extern class module struct interface enum union trait protocol extension
object typedef table TABLE""")
# One of those words is a variable where it stands before or after one of these.
_AFTER_A_VARIABLE = spelled("= := += == != . , [ ) : in is and or if else")
_BEFORE_A_VARIABLE = spelled(f"= ( [ , . not in is function {CONTROL}")
_AFTER_A_NAME = _AFTER_A_VARIABLE | spelled("(")
_ASSIGNING = "= += -= ++ -- -> . ["
_PAGE_HEAD = spelled("head meta link title base html")
_LONGEST_HEADING, _LONGEST_LOADING = 5, 40
_IS_DECORATOR = bytes(bool(role & Role.DECORATOR) for role in range(256))


def declarations(file: SourceFile, is_outside: Mask, parents: Offsets) -> Mask:
    """Of the statements that are outside functions: imports, classes, their fields, and a page's head.

    Most files have so few of them that a loop is quicker than arrays.
    """
    tokens, outside = file.tokens, is_outside.nonzero()[0]
    found = np.zeros(len(is_outside), np.bool_)
    language, values, roles = LANGUAGES[file.regions[0].language], tokens.values, tokens.packed_roles
    words, bounds = (values >> KIND_BITS).data, memoryview(tokens.packed_statements).cast("i")
    is_decorator, containers = roles.translate(_IS_DECORATOR) + bytes(1), set()
    for number, parent in zip(outside.tolist(), parents[outside].tolist(), strict=True):
        first, last = bounds[2 * number], bounds[2 * number + 1]
        # The first few tokens after the decorators. A short statement repeats its last.
        start = min(is_decorator.find(0, first), last - 1)
        head = words[start : min(start + _LONGEST_HEADING + 1, last)].tolist()
        head.append(head[-1])
        if roles[first] & Role.MARKUP:
            found[number] = head[1] in _PAGE_HEAD
        elif not _CONTAINERS.isdisjoint(head) and _opens_a_container(head):
            containers.add(number)
            found[number] = True
        elif _is_import(head) or (last - first <= _LONGEST_LOADING and _loads(values, words, first, last)):
            found[number] = True
        elif parent in containers and (number + 1 == len(found) or bounds[2 * number + 2] >= last):
            # In Scala, the body of a class is its constructor.
            found[number] = language.name != "scala" or TokenKind.CALL not in values[first:last] & KIND_MASK
    if language.has_preprocessor:
        found[outside] |= ~_are_run(tokens, parents)[outside]
    return found


def _opens_a_container(head: list[int]) -> bool:
    for word, following in pairwise(head[: _LONGEST_HEADING + 1]):
        if word in _CONTAINERS and following not in _AFTER_A_NAME:
            return True
        if word in _BEFORE_A_VARIABLE:
            break
    return False


def _is_import(head: list[int]) -> bool:
    is_plain = head[0] in _IMPORTS and head[1] not in _AFTER_A_VARIABLE
    return is_plain or (head[0] in _EXPORT and head[1] in _FORWARDED)


def _loads(values: Hashes, words: memoryview, first: int, last: int) -> bool:
    """Whether a range of tokens names a module, as `require("os")` does."""
    return not _LOADERS.isdisjoint(words[first:last]) and any(
        words[at] in _LOADERS
        and not (at and words[at - 1] in _DOT)
        and TokenKind.STRING in values[at + 1 : at + 3] & KIND_MASK
        for at in range(first, last)
    )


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
