"""Whether a `return`, `break` or `continue` means in a twin what it means in the changed copy."""

import re
from collections.abc import Sequence
from itertools import accumulate

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.tokens import Role, TokenKind
from clonelens.diff.spelling import Names, Written
from clonelens.diff.splicing import Splice

_JUMPS = ("break", "continue", "next", "redo")
_LOOP = re.compile(
    r"(?:['\w]+[:@]\s*)?(?:async |await )?(?:for|foreach|while|until|do|loop|repeat)\b"
    r"|.*(?:\bdo$|(?:\bdo|\{) *\|)"
)
_SWITCH = re.compile(r"(?:switch|select)\b")
_UNTYPED = ("javascript", "php", "python", "ruby")
_NO_TYPE = re.compile(
    r"public|private|protected|internal|static|final|override|virtual|inline|extern|pub|export|default|async"
    r"|def|function|func|fun|fn|const|let|var|=>?|:|\{"
)


def jumps_astray(new: Written, twin: Written, splices: Sequence[Splice]) -> bool:
    """Whether the twin lacks the loop or the switch that a new jump leaves."""
    added = {new.tokens[at] for splice in splices for at in splice.new}
    for splice in splices:
        for at in splice.new:
            if new.words[at] not in _JUMPS or new.kinds[at] != TokenKind.KEYWORD:
                continue
            is_break = new.words[at] == "break"
            if (target := _target(new, at, is_break)) is None:
                return True
            if target[0] in added:
                continue
            sides = ((splice.new.start - 1, splice.twin.start - 1), (splice.new.stop, splice.twin.stop))
            found = [
                _target(twin, theirs, is_break)
                for ours, theirs in sides
                if _target(new, ours, is_break) == target
            ]
            if not found or any(one is None or one[1] != target[1] for one in found):
                return True
    return False


def returns_amiss(
    new: Written, twin: Written, outer: Written, splices: Sequence[Splice], names: Names
) -> bool:
    """Whether a new or changed `return` may not suit the twin, which is in the function `outer`."""
    host = twin if twin.fragment.kind is FragmentKind.FUNCTION else outer
    added = [at for splice in splices for at in splice.new if new.words[at] == "return"]
    edited = (
        range(at + 1, at + 2 + len(_returned(new, at, {})))
        for at, word in enumerate(new.words)
        if word == "return" and at not in added
    )
    is_edited = any(
        splice.new.start in value and not new.begins_line(splice.new.start)
        for value in edited
        for splice in splices
    )
    if is_edited and results_differ(new.fragment, twin.fragment):
        return True
    if not added:
        return False
    own = [_returned(host, at, {}) for at, word in enumerate(host.words) if word == "return"]
    result = _result(host)
    if result == [] and host.fragment.group in _UNTYPED:
        return False
    is_same = result is not None and result == _result(new)
    values = (_returned(new, at, names) for at in added)
    # What `Ok(x)` or `Optional.of(x)` is depends on its argument.
    is_generic = host.fragment.group != "go" and not {"<", "["}.isdisjoint(result or ())
    suits = set() if is_generic else set(map(_frame, own))
    return not all(
        value in own or _frame(value) in suits - {None} or (is_same and (result or not value))
        for value in values
    )


def _frame(value: Sequence[str]) -> tuple[str, ...] | None:
    """What comes before the arguments of a closing call, as `nil, fmt.Errorf` does."""
    if "(" not in value or value[-1] != ")":
        return None
    start = value.index("(")
    depths = accumulate((word == "(") - (word == ")") for word in value[start:-1])
    return tuple(value[:start]) if start and all(depths) else None


def results_differ(a: Fragment, b: Fragment) -> bool:
    """Whether two functions declare that they return different things."""
    ours, theirs = _result(Written(a)), _result(Written(b))
    return ours != theirs and (a.group not in _UNTYPED or bool(ours and theirs))


def _target(written: Written, at: int, is_break: bool) -> tuple[int, bool] | None:
    """The first token of the statement that a jump at some place would leave, and whether that is a loop."""
    if not 0 <= at < len(written.tokens):
        return None
    file, fragment, token = written.file, written.fragment, written.tokens[at]
    is_loop_body = fragment.is_unnamed and fragment.group == "ruby"
    least = fragment.body_first if fragment.kind is FragmentKind.FUNCTION and not is_loop_body else 0
    bounds = file.tokens.statements
    around = bounds[(least <= bounds[:, 0]) & (bounds[:, 0] <= token) & (token < bounds[:, 1]), 0]
    for first in reversed(around.tolist()):
        start = int(file.tokens.spans[first, 0])
        head = file.between(start, file.line_end(start)).rstrip()
        if _LOOP.match(head):
            return first, True
        if is_break and _SWITCH.match(head):
            return first, False
    return None


def _returned(written: Written, at: int, names: Names) -> list[str]:
    """The words after a `return`."""
    words, depth = [], 0
    for one in range(at + 1, len(written.words)):
        word = written.words[one]
        if not depth and (word in (";", "}") or written.begins_line(one)):
            break
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        words.append(written.spelled(one, names))
    return words


def _result(written: Written) -> list[str] | None:
    """A signature without its name, receiver, parameters and modifiers. A block has none."""
    fragment = written.fragment
    if fragment.kind is not FragmentKind.FUNCTION:
        return None
    words, depth, is_past_parameters = [], 0, False
    for at, word in enumerate(written.words):
        if written.tokens[at] >= fragment.body_first:
            break
        is_named = fragment.is_unnamed or written.starts[at] >= fragment.name_end
        if written.roles[at] & Role.DECORATOR:
            continue
        if not is_past_parameters and (depth or word == "("):
            depth += (word == "(") - (word == ")")
            is_past_parameters = not depth and is_named
        elif not (
            _NO_TYPE.fullmatch(word)
            or written.roles[at] & Role.LOCAL
            or fragment.name_start <= written.starts[at] < fragment.name_end
        ):
            words.append(word)
    return words
