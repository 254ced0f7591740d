"""Edits of a file's text, and the patch that makes them in the file as it is saved."""

import hashlib
import os
import re
import textwrap
import zlib
from base64 import b85encode
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher, diff_bytes, unified_diff
from operator import attrgetter

from msgspec import Struct
from rapidfuzz.distance import Postfix, Prefix

from clonelens.core.fragments import Fragment, SourceFile
from clonelens.core.text import decode, encoding_of

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BINARY_LINE = 52
_CONTEXT = 3


class TextEdit(Struct, frozen=True, array_like=True, gc=False):
    """`start` and `end` are offsets in a `SourceFile`'s text. Like that, `text` has `\\n` line ends."""

    start: int
    end: int
    text: str


Edits = tuple[TextEdit, ...]
# A fragment with the edits of its file's text.
Mend = tuple[Fragment, Edits]


def changed_lines(file: SourceFile, edits: Edits) -> list[tuple[int, list[str]]]:
    """Each part of a change as `-` and `+` lines between two that stay, with the number of its first."""
    start, end = file.line_start(max(file.line_start(edits[0].start) - 1, 0)), edits[-1].end
    end = file.line_end(min(file.line_end(max(end - 1, 0)) + 1, len(file.text)))
    old = file.text[start:end]
    new = edited(old, [TextEdit(one.start - start, one.end - start, one.text) for one in edits])
    a, b = (side.decode(errors="replace").expandtabs(4).split("\n") for side in (old, new))
    parts = []
    for steps in SequenceMatcher(None, a, b, autojunk=False).get_grouped_opcodes(1):
        lines = []
        for tag, first, last, new_first, new_last in steps:
            lines += [("-", line) for line in a[first:last] if tag != "equal"]
            lines += [(" " if tag == "equal" else "+", line) for line in b[new_first:new_last]]
        texts = textwrap.dedent("\n".join(line for _, line in lines)).split("\n")
        shown = [f"{sign} {text}".rstrip() for (sign, _), text in zip(lines, texts, strict=True) if text]
        first = next(first for tag, first, *_ in steps if tag != "equal")
        parts.append((file.line_at(start) + first, shown))
    return parts


def edited(text: bytes, edits: Sequence[TextEdit]) -> bytes:
    """The edits are in order, and do not overlap."""
    parts, done = [], 0
    for edit in edits:
        parts += [text[done : edit.start], edit.text.encode(errors="replace")]
        done = edit.end
    return b"".join([*parts, text[done:]])


def by_file(mends: Iterable[Mend]) -> tuple[list[Mend], list[Fragment]]:
    """One mend for each file, and the fragments whose edits are in them. Of two that meet, the first is."""
    by_path: dict[str, Mend] = {}
    kept = []
    for fragment, edits in mends:
        taken = by_path[fragment.path][1] if fragment.path in by_path else ()
        if edits and not any(a.start <= b.end and b.start <= a.end for a in edits for b in taken):
            by_path[fragment.path] = fragment, tuple(sorted(taken + edits, key=attrgetter("start", "end")))
            kept.append(fragment)
    return [by_path[path] for path in sorted(by_path)], kept


def saved_with(content: bytes, text: bytes, edits: Sequence[TextEdit]) -> bytes | None:
    """A file's bytes after edits of its text, with its own encoding and line ends.

    None if the text is not all that the file holds, as with a notebook, or the encoding lacks a character.
    """
    if decode(content).encode(errors="replace") != text:
        return None
    if content == text:
        return edited(text, edits)
    encoding = encoding_of(content)
    written = content.decode(encoding)
    mark = written[:1] if written.startswith("\ufeff") else ""
    lines = _LINE.findall(written[len(mark) :])
    ends = [line[len(line.rstrip("\r\n")) :] for line in lines] or [""]

    def position(offset: int) -> tuple[int, int]:
        line, start = text.count(b"\n", 0, offset), text.rfind(b"\n", 0, offset) + 1
        return line, len(mark) + sum(map(len, lines[:line])) + len(text[start:offset].decode())

    for edit in reversed(edits):
        (line, start), (_, end) = position(edit.start), position(edit.end)
        line_end = ends[min(line, len(ends) - 1)] or ends[0] or "\n"
        written = written[:start] + edit.text.replace("\n", line_end) + written[end:]
    try:
        return written.encode(encoding)
    except UnicodeEncodeError:
        return None


def patch_of(name: str, old: bytes, new: bytes) -> str:
    """For `git apply`. Lines that are not UTF-8 go as a binary patch, so that the patch itself is text."""
    a, b = _quoted(f"a/{name}"), _quoted(f"b/{name}")
    lines = list(_hunks(*(re.findall(rb"[^\n]*\n|[^\n]+", content) for content in (old, new))))
    hunks = b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )
    if b"\0" not in hunks and hunks.decode(errors="ignore").encode() == hunks:
        tab = "\t" if " " in name else ""
        return f"diff --git {a} {b}\n--- {a}{tab}\n+++ {b}{tab}\n{hunks.decode()}"
    head = (
        f"diff --git {a} {b}\nindex {_blob_id(old)}..{_blob_id(new)}\nGIT binary patch\nliteral {len(new)}\n"
    )
    return head + "".join(_binary_lines(zlib.compress(new))) + "\n"


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    """Only the lines around the change are compared, since difflib is slow on a long file."""
    top = max(Prefix.similarity(old, new) - _CONTEXT, 0)
    rest = max(Postfix.similarity(old[top + _CONTEXT :], new[top + _CONTEXT :]) - _CONTEXT, 0)
    for line in list(diff_bytes(unified_diff, old[top : len(old) - rest], new[top : len(new) - rest]))[2:]:
        is_head = line.startswith(b"@@")
        yield re.sub(rb"(?<=[-+])\d+", lambda found: b"%d" % (int(found[0]) + top), line) if is_head else line


def _binary_lines(data: bytes) -> Iterator[str]:
    for start in range(0, len(data), _BINARY_LINE):
        part = data[start : start + _BINARY_LINE]
        length = chr(ord("A") + len(part) - 1) if len(part) <= 26 else chr(ord("a") + len(part) - 27)
        yield f"{length}{b85encode(part, pad=True).decode()}\n"


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def _quoted(name: str) -> str:
    """As git quotes a path."""
    spelled = os.fsencode(name)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], spelled).decode()
    return escaped if len(escaped) == len(spelled) else f'"{escaped}"'
