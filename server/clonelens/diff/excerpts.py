"""Cuts a long file down to the definition around a place, so that little need be parsed to judge that."""

import re

from msgspec import Struct

from clonelens.syntax.languages import LANGUAGES

_SHORT_FILE = 3000
_SHORT_PART = 60
_CONTAINER = re.compile(
    rb"\s*+(?:[a-z]++(?:\(\w+\))? ){0,3}?(?:class|impl|module|namespace|object|trait|extension)[ <]"
)
_CONTINUES = re.compile(
    rb"[})\]{]|#\s*(?:if|el|end)|(?:else|elif|elsif|except|catch|finally|rescue|ensure|end)\b"
)
_PREAMBLE = {"php": b"<?php\n"}


class Excerpt(Struct, frozen=True):
    """A place in the file lies `shift` bytes further on than in this `text`."""

    text: bytes
    shift: int = 0


def excerpt_of(text: bytes, language: str, start: int, end: int) -> Excerpt:
    """It is cut by indentation, and keeps the classes around it. Odd layout can make it broken code."""
    if len(text) < _SHORT_FILE or not LANGUAGES[language].grammar or (language == "php" and b"?>" in text):
        return Excerpt(text)
    lines, has_braces = text.splitlines(keepends=True), LANGUAGES[language].has_braces
    wanted = range(text.count(b"\n", 0, start), text.count(b"\n", 0, max(end - 1, start)) + 1)
    part, head, tail = range(len(lines)), list[bytes](), list[bytes]()
    while True:
        part = _narrowed(lines, part, wanted, has_braces)
        inner = _inside_container(lines, part, language) if len(part) > _SHORT_PART else None
        if not inner or not inner.start <= wanted.start < inner.stop:
            break
        head, tail = head + lines[part.start : inner.start], lines[inner.stop : part.stop] + tail
        part = inner
    above = b"".join(head)
    if not (above or lines[part.start]).startswith(preamble := _PREAMBLE.get(language, b"").strip()):
        above = preamble + b"\n" + above
    kept = b"".join([above, *lines[part.start : part.stop], *tail])
    return Excerpt(kept, sum(map(len, lines[: part.start])) - len(above))


def _narrowed(lines: list[bytes], part: range, wanted: range, has_braces: bool) -> range:
    """To the nearest blank lines that part two of its outermost statements, and are not among the wanted."""
    level = _level(lines, part)

    def begins(at: int) -> bool:
        line = lines[at]
        if (
            lines[at - 1].strip()
            or not line.strip()
            or _indent(line) != level
            or _CONTINUES.match(line, level)
        ):
            return False
        above = next((lines[one] for one in range(at - 2, part.start - 1, -1) if lines[one].strip()), b"")
        return not has_braces or (_indent(above) == level and above.rstrip().endswith((b"}", b";", b")")))

    start = next(filter(begins, range(min(wanted.start, part.stop) - 2, part.start, -1)), part.start)
    return range(start, next(filter(begins, range(wanted.stop + 2, part.stop)), part.stop))


def _inside_container(lines: list[bytes], part: range, language: str) -> range | None:
    """The body of a part that is one class or the like."""
    heads = [at for at in part if _CONTAINER.match(lines[at])]
    heads = [at for at in heads if _indent(lines[at]) == _level(lines, part)]
    if len(heads) != 1:
        return None
    opening, level = {"python": b":", "ruby": b""}.get(language, b"{"), _level(lines, part)
    top = next((at for at in range(heads[0], part.stop) if lines[at].rstrip().endswith(opening)), part.stop)
    deeper = (at for at in range(part.stop - 1, top, -1) if lines[at].strip() and _indent(lines[at]) > level)
    return range(top + 1, next(deeper, top) + 1)


def _level(lines: list[bytes], part: range) -> int:
    return next((_indent(lines[at]) for at in part if lines[at].strip()), 0)


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" \t"))
