"""What a file's own text shows to be at hand in one of its functions."""

import os
import re
from collections.abc import Sequence

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import KIND_BITS, KIND_MASK, Role, TokenKind
from clonelens.syntax.languages import LANGUAGES

_IMPORT = re.compile(
    rb"(?m)^([ \t]*)(from[ \t]+\S+[ \t]+import|import|(?:pub )?use|using(?! *\(| var )|export(?= *\{))\b"
    rb"(?:\([^)]*\)|\{[^}]*\}|\\\n|[^\n;])*"
)
_INCLUDE = re.compile(rb'(?m)^#[ \t]*include[ \t]*([<"][^>"\n]+)')
# Here a method is not called by its bare name.
_WITH_RECEIVER = ("go", "javascript", "php", "python", "rust")


def is_bound(value: int, twin: Fragment, functions: Sequence[Fragment]) -> bool:
    """Whether the name with a token's `value` is imported or defined for the twin, or used as if it were.

    `functions` are all of the twin's file.
    """
    file, access = twin.file, tuple(LANGUAGES[twin.language].member_access.split())
    tokens = file.tokens
    places = (tokens.values >> KIND_BITS == value >> KIND_BITS).nonzero()[0].tolist()
    imports = list(_IMPORT.finditer(file.text)) if places else []
    # The functions that have a name of their own like it, and those that use it.
    owning, using = set[int](), set[int]()
    for place in places:
        start, end = tokens.spans[place].tolist()
        if tokens.values[place] & KIND_MASK == TokenKind.STRING:
            continue
        above, role = file.between(file.line_start(start), start), tokens.roles[place]
        host = next((one for one in functions if one.first <= place < one.last), None)
        if statement := next(
            (one for one in imports if one.start() <= start - file.origin < one.end()), None
        ):
            if host:
                owning.add(host.first)
            elif _imports(statement, start - file.origin, end - file.origin, twin.group):
                return True
        elif above.endswith(access) or (
            role & Role.LABEL and file.between(end, file.line_end(end)).lstrip().startswith((":", "="))
        ):
            continue
        elif host is None:
            if twin.group not in ("javascript", "python") or not above[:1].isspace():
                return True
        elif not host.is_unnamed and host.name_start <= start < host.name_end:
            owner = owner_of(host)
            if not owner or (owner == owner_of(twin) and twin.group not in _WITH_RECEIVER):
                return True
        elif role & (Role.LOCAL | Role.LABEL) or any(
            one.name_start == start and not one.is_unnamed for one in functions
        ):
            owning.add(host.first)
        else:
            using.add(host.first)
    return bool(using - owning)


def is_included(word: str, ours: Fragment, home: bytes, twin: Fragment) -> bool:
    """Whether a name comes to the text `home` from a header, and the twin's file has all of its headers."""
    headers = set(_INCLUDE.findall(home))
    return (
        bool(headers)
        and headers <= set(_INCLUDE.findall(twin.file.text))
        and (are_beside(ours, twin) or all(one.startswith(b"<") for one in headers))
        # A constant may be a line of one of the file's enums.
        and not re.search(rb"(?m)^(?:\S.*)?\b%s\b|^[ \t]*%s *(?:[,=]|$)" % ((_pattern(word),) * 2), home)
    )


def receiver_has(word: str, method: Fragment) -> bool:
    """Whether the file of a Go method gives its receiver's type a field or a method."""
    kind, name, text = _pattern(owner_of(method)), _pattern(word), method.file.text
    fields = re.search(rb"(?ms)^type %s\b[^\n{]*\{(?:[^\n]*\}$|.*?^\})" % kind, text)
    return bool(
        (fields and re.search(rb"(?m)(?:^|[{;])\s*(?:\w+, *)*%s\b" % name, fields[0]))
        or re.search(rb"(?m)^func \([^)]*\b%s\b[^)]*\) *%s\(" % (kind, name), text)
    )


def are_beside(a: Fragment, b: Fragment) -> bool:
    return os.path.dirname(a.path) == os.path.dirname(b.path)


def owner_of(fragment: Fragment) -> str:
    return fragment.name.rpartition(".")[0] if fragment.name != os.path.basename(fragment.path) else ""


def _imports(statement: re.Match[bytes], start: int, end: int, group: str) -> bool:
    """Whether an import binds the word between two offsets, which may as well name where it comes from."""
    before, after = statement.string[statement.end(2) : start], statement.string[end : statement.end()]
    if start < statement.end(2) or statement[2] == b"export":
        return False
    if group == "python":  # An indented one may be for the type checker alone.
        return not (statement[1] or before.endswith(b".") or re.match(rb"[\w.]*\s+as\b", after))
    return not re.match(rb"\s+as\b|\.|::|\\", after)


def _pattern(word: str) -> bytes:
    return re.escape(word.encode(errors="replace"))
