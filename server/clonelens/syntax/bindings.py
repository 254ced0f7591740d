"""Which names are bound locally, and what else only a function's signature can tell."""

import re
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from clonelens.core.hashing import is_among, is_one_of
from clonelens.core.tokens import KIND_BITS, Mask, Offsets, Role, TokenKind
from clonelens.syntax.languages import Language
from clonelens.syntax.lexing import Lexed
from clonelens.syntax.marks import Definition, Marks, as_array

# These read the sketch that `trivial` describes.
_TYPE = rb"k*+n(?:\.n|<[nk0.,*&<>]*>)*+"
_DECLARATION = re.compile(rb"(?:k\()?%s[nk*&]*?([nc])(?=[=;,\[({:])" % _TYPE)
_NEXT_DECLARATOR = re.compile(rb",[*&]*(n)(?=[=;,\[])|[(\[{]|[)\]}]")
_PARAMETER = re.compile(rb"(?:[n*&>%]|nk)(?=(n)[,)=\[;])|\((?=(n)[,)])|,(?=(n)[,)])")
_NO_VARIABLE_AFTER = "struct union enum goto '"


class Scopes(Struct, frozen=True):
    """Each definition as positions of tokens, outer ones first. Only a function's `bodies` are not -1.

    For the name of an unnamed function stands the token before it.
    """

    ranges: Offsets
    names: Offsets
    bodies: Offsets
    is_unnamed: Mask


def scopes_of(lexed: Lexed, definitions: list[Definition]) -> Scopes:
    ranges = lexed.ranges(as_array([one.whole for one in definitions]))
    starts = as_array([(one.name[0], one.body[0] if one.body else -1) for one in definitions])
    names, bodies = np.where(starts < 0, -1, lexed.starts.searchsorted(starts)).T
    is_unnamed = np.array([one.is_unnamed for one in definitions], np.bool_)
    has_no_name = np.array([one.is_unnamed or one.name[0] == one.name[1] for one in definitions], np.bool_)
    return Scopes(ranges, np.where(has_no_name, ranges[:, 0] - 1, names), bodies, is_unnamed)


def mark_bindings(lexed: Lexed, scopes: Scopes, marks: Marks, bound: Offsets, language: Language) -> None:
    """Sets the roles of locals, given the names that are `bound` beside those that the grammar marked.

    A name is local in the function that binds it and in those inside that. One that is bound outside any
    definition is local only there, and a class binds nothing. A named function's roles never depend on which
    unnamed ones are large enough to count: those inside it are part of it, and it sees none around it.
    """
    is_variable = _variables(lexed, language)
    bound = np.concatenate((bound, lexed.within(marks.binding)))
    if marks.pattern:
        in_patterns = lexed.within(marks.pattern)
        bound = np.concatenate((bound, in_patterns[lexed.initials[in_patterns] - np.uint8(ord("A")) >= 26]))
    bound = bound[is_variable[bound]]
    if len(bound):
        owners, parents = _owners(scopes, len(lexed.values))
        names = lexed.values.astype(np.int64) >> KIND_BITS
        is_function = np.append(scopes.bodies >= 0, True)
        bound = bound[is_function[owners[bound]]]
        keys = np.sort(owners[bound] << 32 | names[bound])
        if marks.unbound:
            unbound = lexed.within(marks.unbound)
            keys = keys[~is_among(keys, owners[unbound] << 32 | names[unbound])]
        uses = is_variable.nonzero()[0]
        scope = owners[uses]
        while len(uses) and len(keys):
            wanted = scope << 32 | names[uses]
            is_found = keys.take(keys.searchsorted(wanted), mode="clip") == wanted
            lexed.roles[uses[is_found]] |= Role.LOCAL
            scope = parents[scope]
            is_open = ~is_found & (scope < len(scopes.bodies))
            uses, scope = uses[is_open], scope[is_open]
        lexed.roles[bound[lexed.roles[bound] & Role.LOCAL > 0]] |= Role.BINDS
    if marks.shorthand:
        lexed.roles[lexed.within(marks.shorthand)] |= Role.LABEL
    if len(bound) and len(scopes.bodies):
        _mark_defaults(lexed, scopes, language)


def declared_names(lexed: Lexed, scopes: Scopes, statements: Offsets, sketch: bytes) -> Offsets:
    """The variables and parameters that C and C++ declare. Their grammars are shown neither."""
    found = list(_declarators(sketch, lexed.compared.searchsorted(statements).tolist()))
    is_function = scopes.bodies >= 0
    signatures = np.column_stack((scopes.names[is_function], scopes.bodies[is_function]))
    for name, body in lexed.compared.searchsorted(signatures).tolist():
        is_old_style = sketch[body - 2 : body - 1] == b";"
        for match in _PARAMETER.finditer(sketch, name + 1, body):
            if match[1] or is_old_style:
                found.append(match.start(match.lastindex or 0))
    return lexed.compared[np.array(found, np.intp)]


def _declarators(sketch: bytes, statements: list[list[int]]) -> Iterator[int]:
    for start, end in statements:
        if declaration := _DECLARATION.match(sketch, start, end):
            yield declaration.start(1)
            depth, semicolon = 0, sketch.find(b";", declaration.end(), end)
            if sketch.find(b",", declaration.end(), semicolon) >= 0 and semicolon >= 0:
                for part in _NEXT_DECLARATOR.finditer(sketch, declaration.end(), semicolon + 1):
                    if part[1] and not depth:
                        yield part.start(1)
                    depth += (part[0] in b"([{") - (part[0] in b")]}")


def _variables(lexed: Lexed, language: Language) -> Mask:
    """The names that could be one: no members, labels, types or paths."""
    values = lexed.values
    is_variable: Mask = lexed.kinds == TokenKind.NAME.value
    if language.calls_variables:
        is_called = lexed.kinds == TokenKind.CALL.value
        is_access = is_one_of(values, language.member_access)
        is_access[1:] &= ~is_access[:-1]
        is_called[1:] &= ~is_access[:-1]
        is_variable |= is_called
    if language.group in ("c", "rust"):
        is_variable[1:] &= ~is_one_of(values[:-1], _NO_VARIABLE_AFTER)
        is_variable[:-1] &= ~is_one_of(values[1:], "::")
    is_variable &= lexed.roles & (Role.ASIDE | Role.LABEL) == 0
    return is_variable


def _owners(scopes: Scopes, count: int) -> tuple[Offsets, Offsets]:
    """The innermost definition of each token and of each definition. One past the last stands for none."""
    outside = len(scopes.bodies)
    owners, parents = np.full(count + 1, outside), np.full(outside + 1, outside)
    holders = np.empty(outside, np.intp)
    is_unnamed = [*scopes.is_unnamed.tolist(), False]
    is_named_function = [*((scopes.bodies >= 0) & ~scopes.is_unnamed).tolist(), False]
    for index, (first, last) in enumerate(scopes.ranges.tolist()):
        parent = holders[index] = owners[first]
        while is_unnamed[parent] and not is_unnamed[index]:
            parent = parents[parent]
        parents[index] = parent
        if not (is_unnamed[index] and is_named_function[parent]):
            owners[first:last] = index
    owners[scopes.names] = holders  # A function's name is bound around it.
    return owners[:count], parents


def _mark_defaults(lexed: Lexed, scopes: Scopes, language: Language) -> None:
    """From an `=` after a parameter to the end of that parameter."""
    signs = is_one_of(lexed.values, "= :" if language.name == "ruby" else "=")
    signs &= lexed.roles & (Role.ASIDE | Role.DECORATOR) == 0
    is_sign, initials = signs.tobytes(), lexed.initials.tobytes()
    binds, is_default = (lexed.roles & Role.BINDS).tobytes(), bytearray(len(initials))
    for name, body in zip(scopes.names.tolist(), scopes.bodies.tolist(), strict=True):
        at = is_sign.find(1, name + 1, max(body - 1, 0))
        while at >= 0:
            end, depth = at + 1, 0
            if binds.find(Role.BINDS, name + 1, at) >= 0:
                while end < body and (depth or initials[end] not in b",)]}"):
                    depth += (initials[end] in b"([{") - (initials[end] in b")]}")
                    end += 1
                is_default[at:end] = Role.DEFAULT.to_bytes() * (end - at)
            at = is_sign.find(1, end, body - 1)
    lexed.roles[:] |= np.frombuffer(is_default, np.uint8)
