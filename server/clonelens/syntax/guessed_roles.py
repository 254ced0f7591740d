"""Locals and labels where no grammar tells: by the tokens beside each name."""

import numpy as np

from clonelens.core.hashing import is_among, is_one_of
from clonelens.core.tokens import KIND_BITS, Mask, Role, TokenKind
from clonelens.syntax.languages import Language
from clonelens.syntax.lexing import Lexed
from clonelens.syntax.more_languages import MARKUP

_DECLARES = "var val let local my our final const dim declare for foreach"
_DEFINES = "function def defp sub fn fun func proc procedure"
_CAPITALISE_VARIABLES = ("shell", "tcsh", "erlang", "prolog", "matlab", "r")


def guess_roles(lexed: Lexed, language: Language) -> None:
    """A name that is bound anywhere is local in the whole region."""
    values, kinds = lexed.values, lexed.kinds
    padded = np.concatenate(([0, 0], values, [0])).astype(np.uint32)
    before, after = padded[1:-2], padded[3:]
    is_name: Mask = (kinds == TokenKind.NAME.value) & (lexed.roles & (Role.ASIDE | Role.LABEL) == 0)
    is_item = is_name & is_one_of(before, "( ,")
    in_list, in_signature = _parentheses(values, before, padded[:-3])
    if language.group == "lua":
        is_label = is_one_of(before, "{ ,") & is_one_of(after, "=") & ~_follows_name(is_name)
    else:
        is_label = (is_item | is_one_of(before, "{")) & is_one_of(after, ":")
        is_label |= is_item & in_list & is_one_of(after, "=")
    is_label[1:] |= (
        is_one_of(values[:-1], ":") & (lexed.ends[:-1] == lexed.starts[1:]) & is_one_of(after[1:], "=>")
    )
    is_label &= is_name & ~in_signature
    is_name &= ~is_label
    binds = is_one_of(before, _DECLARES) | (is_item & in_signature) | (lexed.initials == ord("$"))
    if language.group == "sql":
        binds |= is_one_of(before, "@") | is_one_of(after, ":=")
    else:
        binds |= is_one_of(after, "= := in => ->")
        binds[:-2] |= is_one_of(values[1:-1], "<") & is_one_of(values[2:], "-")
    if language.comment == "//":  # A type stands before it.
        is_typed = np.append(False, is_name[:-1]) | is_one_of(before, "> ? *")
        binds |= is_typed & is_one_of(after, ", ) ; }")
    if language.group == MARKUP:  # What a template is given is bound elsewhere.
        binds |= is_one_of(before, "as") | is_one_of(after, ". ?. [")
    binds &= is_name
    if not language.ignores_case and language.group not in _CAPITALISE_VARIABLES:
        binds &= lexed.initials - np.uint8(ord("A")) >= 26
    names = values >> KIND_BITS
    lexed.roles[is_name & is_among(names, names[binds])] |= Role.LOCAL
    lexed.roles[binds] |= Role.BINDS
    lexed.roles[is_label] |= Role.LABEL


def _parentheses(values: np.ndarray, before: np.ndarray, before_that: np.ndarray) -> tuple[Mask, Mask]:
    """The tokens among the arguments of a call, and those among the parameters of a definition."""
    opens = is_one_of(values, "(")
    latest = np.maximum.accumulate(np.arange(len(values)) * is_one_of(values, "( ) { }"))
    defines = opens & (is_one_of(before, _DEFINES) | is_one_of(before_that, _DEFINES))
    defines[4:] |= opens[4:] & is_one_of(values[:-4], "function")  # As in `function M.name(`.
    is_inside = (opens.astype(np.intp) - is_one_of(values, ")")).cumsum() > 0
    return is_inside & ~(opens & is_one_of(before, "for"))[latest], defines[latest]


def _follows_name(is_name: Mask) -> Mask:
    """As `b` does in `local a, b = f()`."""
    follows = np.zeros_like(is_name)
    follows[2:] = is_name[:-2]
    return follows
