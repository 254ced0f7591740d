"""Blanks the parts of a file that is being worked on, so that the rest parses. Offsets stay as they were."""

import re
from collections.abc import Iterator

from clonelens.syntax.languages import Language
from clonelens.syntax.tokens import Marks, Range, blanked

_CONFLICT_MARKER = re.compile(rb"^(?:([<|>])\1{6}(?: .*)?|={7})$", re.M)
_OUTDENTED = re.compile(rb"#|\w+:\s*$|where\b")
_BLOCK_KEYWORD = re.compile(
    rb"""(?P<opens> ^[ \t]*(?:def\b(?!\ [\w.?!]+(?:\([^()\n]*\))?\ =\ )
                              | (?:class|module|if|unless|while|until|case|begin)\b)
                  | =\ (?:if|unless|case|begin)\b | (?<=\ )do\b )
      | (?P<continues> ^[ \t]*(?:else|elsif|when|rescue|ensure)\b )
      | (?P<closes> (?<![\w.:@])end\b(?![:?]) )""",
    re.M | re.X,
)
_KEEP_LINES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def without_conflicts(source: bytes) -> bytes:
    """Keeps our side of each merge conflict: the two sides would look like copies of each other."""
    if b"<<<<<<<" not in source:
        return source
    surplus: list[Range] = []
    opening = divider = None
    for marker in _CONFLICT_MARKER.finditer(source):
        if marker[1] == b"<":
            opening, divider = opening or marker, None
        elif marker[1] != b">":
            divider = divider or marker
        elif opening and divider:
            surplus += [opening.span(), (divider.start(), marker.end())]
            opening = divider = None
    return _erased(source, surplus)


def without_unfinished_code(source: bytes, language: Language, marks: Marks) -> bytes | None:
    """Drops the statement or definition whose brackets do not match yet, if there is one.

    A parser lets an open bracket swallow the functions below it. Indentation shows where it was meant to
    end: the unfinished part is the smallest indented block that is as far out of balance as the file.
    """
    code = bytes(blanked(source, marks.comments + marks.strings))
    if "end" in language.keywords.split():
        code = _BLOCK_KEYWORD.sub(_as_brackets, code)
    excess = _open_brackets(code)
    candidates = [span for span, balance in _indented_blocks(code) if balance == excess] if excess else []
    if not candidates:
        return None
    start, end = min(candidates, key=lambda span: span[1] - span[0])
    return _erased(source, [(start, start + len(code[start:end].rstrip()))])


def _indented_blocks(code: bytes) -> Iterator[tuple[Range, int]]:
    """Each line with all that is indented under it and its closing line, and the brackets left open."""
    blocks: list[tuple[int, int, int]] = []
    position = balance = 0
    for line in [*code.split(b"\n"), b"."]:
        text = line.lstrip()
        if text and not _OUTDENTED.match(text):
            indent = len(line) - len(text)
            continues = text[0] in b")]}{"
            while blocks and blocks[-1][0] >= indent + continues:
                _, start, before = blocks.pop()
                yield (start, position), balance - before
            if not continues or not blocks or blocks[-1][0] < indent:
                blocks.append((indent, position, balance))
            balance += _open_brackets(text)
        position += len(line) + 1


def _as_brackets(keyword: re.Match[bytes]) -> bytes:
    brackets = {"opens": b"_{", "continues": b"}{", "closes": b"}"}[keyword.lastgroup or "opens"]
    indentation = len(keyword[0]) - len(keyword[0].lstrip())
    return (b" " * indentation + brackets).ljust(len(keyword[0]))


def _open_brackets(code: bytes) -> int:
    return sum(code.count(opener) - code.count(closer) for opener, closer in (b"()", b"[]", b"{}"))


def _erased(source: bytes, ranges: list[Range]) -> bytes:
    result = bytearray(source)
    for start, end in ranges:
        result[start:end] = source[start:end].translate(_KEEP_LINES)
    return bytes(result)
