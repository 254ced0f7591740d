"""Names an unnamed function by the tokens before it, as in `router.post("/orders")`."""

import re

from msgspec import Struct

from clonelens.syntax.marks import Definition, Range
from clonelens.syntax.sketches import Sketched

ANONYMOUS = "(anonymous)"
_NAME = b"nch"
_LONGEST_PART = 48
_MOST_WRAPPERS = 3
_TYPE_ARGUMENTS = re.compile(rb"(?<=[nc])\.?<[n.,?*&<>\[\]()]*>$")
_QUOTED = re.compile(r"""\W?[a-zA-Z]?(["'`]+)(.*?)\1""", re.S)
_TELLING_KEYWORDS = frozenset({"return", "go", "defer", "default"})


class GivenName(Struct, frozen=True):
    """`span` is on the first line. `target` is the variable or key that takes the result of `callee`."""

    text: str
    span: Range
    callee: Range | None = None
    target: str = ""


def label_of(function: Definition, first: int, callee: int | None, code: Sketched) -> GivenName:
    """`first` is the function's first token, and `callee` what it is passed to, if the grammar told."""
    key = _key_before(first, code)
    argument = first if key is None else key
    if callee is None:
        callee = _callee(argument, code)
    if callee is not None and (key is None or not code.is_any(key - 1, b"n")):
        if key is None:
            callee = _telling_callee(callee, first, code)
        start, text = _path(callee, code)
        subject = _subject(callee, first, code) or ("..." if key is None else _short(code.word(key)))
        target, path = _key_before(_start_of_chain(callee, code), code), code.span(start, callee)
        span = _on_first_line(function, code, path, code.span(callee, callee))
        return GivenName(
            f"{text}({subject})", span, path, "" if target is None else _plain(code.word(target))
        )
    before = first - 1 - code.is_any(first - 1, b"(")
    key = _key_before(before + 1, code) if key is None else key
    if key is not None:
        return GivenName(_path(key, code)[1], _on_first_line(function, code, code.span(key, key)))
    if code.is_any(before, b"kr") and code.word(before) in _TELLING_KEYWORDS:
        return GivenName(code.word(before), _on_first_line(function, code, code.span(before, before)))
    return GivenName(ANONYMOUS, _on_first_line(function, code))


def _key_before(at: int, code: Sketched) -> int | None:
    """The name in `name: `, `name = `, `name += `, `"name" => `, `["name"] = ` or JSX's `name={`."""
    sign = at - 1 - (code.is_any(at - 1, b"{") and code.is_any(at - 2, b"="))
    name = sign - 1
    if code.letters.endswith(b"[0]=", 0, max(at, 0)):
        return name - 1
    is_key = (
        (code.is_any(sign, b":") and code.is_any(name, b"nk0") and code.is_any(name - 1, b"(,{[}"))
        or (code.is_any(sign, b"~") and code.is_any(name, b"0"))
        or (
            code.is_any(sign, b"=%n")
            and code.is_any(name, b"n")
            and code.word(sign) in ("=", "+=", ":=", "by")
        )
    )
    return name if is_key else None


def _callee(argument: int, code: Sketched) -> int | None:
    """The name that is called with the argument, which may also trail the call."""
    at = argument - 1
    if code.is_any(at, b"(,&"):
        at = code.opener(argument)
        if not code.is_any(at, b"("):
            return None
        at -= 1
    elif not code.is_any(argument, b"{"):
        return None
    elif code.is_any(at, b"@"):  # Kotlin's label.
        at -= 2
    while code.is_any(at, b")"):
        at = code.opener(at) - 1
    if code.is_any(at, b">") and (types := _TYPE_ARGUMENTS.search(code.letters, max(at - 60, 0), at + 1)):
        at = types.start() - 1
    return at if code.is_any(at, _NAME + b"u") else None


def _telling_callee(callee: int, first: int, code: Sketched) -> int:
    """Looks through wrappers for a call with a subject, as in `app.get("/", guarded(handler))`."""
    outer: int | None = callee
    for _ in range(_MOST_WRAPPERS):
        if outer is not None and _subject(outer, first, code):
            return outer
        if outer is not None:
            outer = _callee(_path(outer, code)[0], code)
    return callee


def _subject(callee: int, first: int, code: Sketched) -> str:
    """The call's first argument, if that is a string or a symbol."""
    at = callee + 1 + code.is_any(callee + 1, b"(")
    if at >= first or not code.is_any(at, b"0"):
        return ""
    word = code.word(at)
    if quoted := _QUOTED.fullmatch(word):
        return f'"{_short(quoted[2])}"'
    return _short(word) if word.startswith(":") else ""


def _path(last: int, code: Sketched) -> tuple[int, str]:
    """A name with the one that it is a member of, and where they start."""
    if code.is_any(last - 1, b".") and code.is_any(last - 2, _NAME):
        return last - 2, f"{_plain(code.word(last - 2))}.{_plain(code.word(last))}"
    return last, _plain(code.word(last))


def _start_of_chain(at: int, code: Sketched) -> int:
    """Of `await a.b(c).d`, given `d`. A long chain is not followed to its start."""
    for _ in range(8):
        if code.is_any(at - 1, b".") and at > 1:
            at -= 2
            at = max(code.opener(at) - 1, 0) if code.is_any(at, b")") else at
    return at - code.is_any(at - 1, b"kw")


def _on_first_line(function: Definition, code: Sketched, *spans: Range) -> Range:
    """The first span that is, or else what stands on that line of the function's own head."""
    start = function.whole[0]
    for span in spans:
        if code.source.find(b"\n", span[0], start) < 0:
            return span
    assert function.body
    head = code.source[start : max(function.body[0], start + 1)].partition(b"\n")[0]
    return start, start + len(head.rstrip())


def _plain(word: str) -> str:
    return _short(word.strip("\"'`"))


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_PART else f"{text[: _LONGEST_PART - 3]}..."
