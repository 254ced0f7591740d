"""Finds statements where no grammar does: from indentation, brackets and closing words.

A line costs a step, and nothing smaller does.
"""

from enum import IntEnum

import numpy as np
from msgspec import Struct

from clonelens.core.hashing import is_one_of
from clonelens.core.tokens import Mask, Offsets, Role, TokenKind
from clonelens.syntax.languages import Language
from clonelens.syntax.lexing import Lexed
from clonelens.syntax.marks import Range, as_array

_TAB_WIDTH = 8
_CLOSERS = """) ] } ; else elif elsif elseif then catch finally except rescue ensure end endif endfor endwhile
enddo endfunction endfun endtry endmodule endcase endtask endgenerate endfunc wend"""
_OPENERS = "{ : = => -> do then else begin of where repeat try"
_GOES_ON = r", ( [ && || | \ +"
_HEADS = "{ && || | ? ,"
_DEEPER_OPERATORS = "+ - * / % . < > ? & ^ and or =="


class _Customs(Struct, frozen=True):
    """A language's own words that close, that head a line which goes on, and that end a line which does."""

    closers: str = ""
    heads: str = ". ?."
    goes_on: str = _GOES_ON
    has_annotations: bool = False
    has_lists: bool = True


_SHELL = _Customs("fi done esac", "do", r"&& || | \ (")
_LISP = _Customs(heads="", goes_on="", has_lists=False)
_LOGIC = _Customs(goes_on="( [")
_BASIC = _Customs("next loop", goes_on=f"{_GOES_ON} _ &")
_ANNOTATED = _Customs(has_annotations=True)
_CUSTOMS = {
    **dict.fromkeys(["shell", "tcsh", "fish", "batch"], _SHELL),
    **dict.fromkeys(["clojure", "lisp", "emacs-lisp", "scheme", "racket", "fennel", "janet"], _LISP),
    **dict.fromkeys(["erlang", "prolog"], _LOGIC),
    **dict.fromkeys(["vb", "autoit"], _BASIC),
    **dict.fromkeys(["dart", "scala", "groovy", "apex", "java", "kotlin", "python", "cython"], _ANNOTATED),
    **dict.fromkeys(["haml", "slim", "pug", "assembly"], _Customs(heads="")),
    **dict.fromkeys(["ruby", "crystal"], _Customs("when")),
    **dict.fromkeys(["pascal", "ada", "vhdl"], _Customs("until begin var exception")),
    "lua": _Customs("until", ". :"),
    "elixir": _Customs("after"),
    "powershell": _Customs(heads="", goes_on=f"{_GOES_ON} `"),
    "r": _Customs(goes_on=f"{_GOES_ON} % >"),
    "fortran": _Customs("contains", goes_on="&"),
    "sql": _Customs("exception"),
}
_SQL_BEFORE_STATEMENT = "; begin then loop else declare go $$"
_SQL_VERBS = (
    "alter begin create declare delete drop exec go grant if insert merge print truncate update while"
)


class _Line(IntEnum):
    """What a line is to the one above it."""

    NEW = 0
    GOES_ON = 1
    CLOSES = 2
    AFTER_COMMA = 3


class _Open(Struct):
    """A line with those that belong to it so far. The lines in a `flat` one are not indented."""

    indent: int
    first: int
    is_statement: bool
    is_item: bool = False
    is_in_list: bool = False
    is_flat: bool = False


def layout_statements(source: bytes, lexed: Lexed, language: Language) -> Offsets:
    """Ranges of tokens, in no order. Arguments and the rows of tables are none."""
    tokens = ((lexed.ends > lexed.starts) & (lexed.roles & Role.ASIDE == 0)).nonzero()[0]
    if not len(tokens):
        return as_array([])
    customs, values = _CUSTOMS.get(language.group, _Customs()), lexed.values[tokens]
    first, indents = _lines(source, lexed.starts[tokens], lexed.ends[tokens])
    closes = is_one_of(values[first], f"{_CLOSERS} {customs.closers}")
    closes &= ~is_one_of(values.take(first + 1, mode="clip"), "= := +=") | (lexed.kinds[tokens[first]] == 0)
    if language.group == "sql":
        is_kept = closes | _begins_sql(values, first)
        first, indents, closes = first[is_kept], indents[is_kept], closes[is_kept]
    last = np.append(first[1:], len(values)) - 1
    opens, lists = _openings(values, first, last, customs, language)
    goes_on = _continuations(values, first, last, indents, opens, customs)
    is_widget = _widgets(lexed, tokens, first) if language.name == "dart" else np.zeros_like(opens)
    has_comma = is_one_of(values[last], ",") & ("," in customs.goes_on)
    kinds = np.where(np.append(False, has_comma[:-1]), _Line.AFTER_COMMA, goes_on)
    columns = (
        first,
        indents,
        np.where(closes, _Line.CLOSES, kinds * ~is_widget),
        has_comma & np.append(indents[1:] <= indents[:-1], True),
        is_widget,
        *(
            np.append(False, ending[:-1])
            for ending in (
                opens,
                lists,
                is_one_of(values[last], "{ do then begin"),
                is_one_of(values[last], ";") & (language.group == "sql"),
            )
        ),
    )
    ranges: Offsets = tokens[as_array(_nested(np.column_stack(columns).tolist(), len(tokens)))] + (0, 1)
    return ranges


def _nested(lines: list[list[int]], count: int) -> list[Range]:
    """The first and the last token of each statement."""
    found: list[Range] = []
    path = [_Open(-1, 0, False)]

    def close(before: int) -> None:
        if (closed := path.pop()).is_statement:
            found.append((closed.first, before - 1))

    for first, indent, kind, is_row, is_widget, after_opener, after_list, after_brace, after_end in lines:
        has_dedented = path[-1].indent > indent
        while path[-1].indent > indent:
            close(first)
        top, in_list = path[-1], bool(after_list and not has_dedented)
        if top.indent < indent:
            if after_end and not has_dedented and kind == _Line.NEW and len(path) > 1:
                close(first)
        elif kind == _Line.CLOSES:
            if not has_dedented and not after_opener and path[-2].is_flat and path[-2].indent == indent:
                close(first)
                path[-1].is_flat = False
            continue
        elif kind == _Line.GOES_ON or (kind == _Line.AFTER_COMMA and not top.is_item):
            continue
        elif after_brace and not has_dedented:
            top.is_flat = True
        else:
            in_list = top.is_in_list and not after_opener
            close(first)
        is_item = bool(in_list or is_row or kind == _Line.AFTER_COMMA)
        is_statement = bool(is_widget) or (kind == _Line.NEW and not is_item)
        path.append(_Open(indent, first, is_statement, is_item, in_list))
    while path:
        close(count)
    return found


def _lines(source: bytes, starts: Offsets, ends: Offsets) -> tuple[Offsets, Offsets]:
    """The first token of each line that begins with one, and its column."""
    data = np.frombuffer(source, np.uint8)
    line_starts = np.append(0, (data == ord("\n")).nonzero()[0] + 1)
    own = line_starts[line_starts.searchsorted(starts, side="right") - 1]
    begins_line = (own > np.append(-1, ends[:-1])) & (data[starts] > ord(" "))
    first = np.append(0, begins_line[1:].nonzero()[0] + 1)
    tabs = (data == ord("\t")).nonzero()[0]
    count = tabs.searchsorted(starts[first]) - tabs.searchsorted(own[first])
    return first, starts[first] - own[first] + (_TAB_WIDTH - 1) * count


def _openings(
    values: np.ndarray, first: Offsets, last: Offsets, customs: _Customs, language: Language
) -> tuple[Mask, Mask]:
    """The lines that open a run of statements, and those that open a list."""
    steps = is_one_of(values, "( [").astype(np.intp) - is_one_of(values, ") ]")
    depths = steps.cumsum()
    is_left_open = depths[last] > np.minimum(np.minimum.reduceat(depths, first), (depths - steps)[first])
    has_function = np.logical_or.reduceat(is_one_of(values, "function fn"), first)
    opens = is_one_of(values[last], _OPENERS) | (has_function & is_one_of(values[last], ")"))
    opens |= (first == last) & is_one_of(values[last], "(") & (customs is _SHELL)
    if language.group == "sql":
        return opens, np.zeros_like(opens)
    return opens, is_left_open & ~opens & customs.has_lists


def _continuations(
    values: np.ndarray, first: Offsets, last: Offsets, indents: Offsets, opens: Mask, customs: _Customs
) -> Mask:
    heads, tails = values[first[1:]], values[last[:-1]]
    is_deeper = indents[1:] > indents[:-1]
    goes_on = is_one_of(tails, customs.goes_on) & ~(is_deeper & is_one_of(tails, "( ["))
    if customs.has_lists:
        goes_on |= is_one_of(heads, f"{_HEADS} {customs.heads}") & ~is_one_of(tails, "; {")
        is_split = is_one_of(heads, f"{_DEEPER_OPERATORS} : =") | is_one_of(tails, _DEEPER_OPERATORS)
        goes_on |= is_deeper & ~opens[:-1] & is_split & bool(customs.heads)
    if customs.has_annotations:
        goes_on |= is_one_of(values[first[:-1]], "@") & ~is_one_of(tails, "; { } :") & ~is_deeper
    return np.append(False, goes_on)


def _begins_sql(values: np.ndarray, first: Offsets) -> Mask:
    """A query's clauses are laid out in every way, so only semicolons, verbs and subqueries count."""
    heads, before = values[first], values[first - 1]
    begins = is_one_of(before, _SQL_BEFORE_STATEMENT) | is_one_of(heads, _SQL_VERBS)
    begins |= is_one_of(before, "(") & is_one_of(heads, "select with")
    begins[0] = True
    return begins


def _widgets(lexed: Lexed, tokens: Offsets, first: Offsets) -> Mask:
    """Flutter's markup: the lines of a list that begin `Text(` or `child: const Text(`."""
    values = lexed.values[tokens]
    name = first + 2 * is_one_of(values.take(first + 1, mode="clip"), ":")
    name = (name + is_one_of(values.take(name, mode="clip"), "const")).clip(max=len(tokens) - 1)
    called = name + 2 * is_one_of(values.take(name + 1, mode="clip"), ".")
    is_widget: Mask = lexed.kinds[tokens.take(called, mode="clip")] == TokenKind.CALL.value
    is_widget &= (lexed.initials[tokens[name]] - np.uint8(ord("A")) < 26) & (first > 0)
    is_widget &= is_one_of(values[first - 1], "( [ ,")
    lexed.roles[tokens[first[is_widget]]] |= Role.MARKUP
    return is_widget
