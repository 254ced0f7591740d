"""Puts any text into Markdown so that it stays text: no markup, links, mentions or HTML."""

import re
from collections.abc import Iterable

from clonelens.core.escaping import printable

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$!]|^[-+=#]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")
# Hosts turn these into links and notifications even when they are escaped, but never in a code span.
_LINKED_WORD = re.compile(r"(\S*(?:@|#\d|://|www\.)\S*)")


def plain(text: str) -> str:
    parts = _LINKED_WORD.split(printable(text).lstrip())
    escaped = "".join(
        code_span(part) if index % 2 else _MARKUP.sub(r"\\\g<0>", part) for index, part in enumerate(parts)
    )
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def code_span(text: str) -> str:
    """For use outside tables, where a `|` would end the cell."""
    text = printable(text)
    ticks = _ticks(text, 1)
    padding = " " if len(ticks) > 1 or not text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def fenced(lines: Iterable[str], language: str = "") -> str:
    text = "\n".join(printable(line.expandtabs(4)) for line in lines)
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{text}\n{ticks}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
