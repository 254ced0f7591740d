"""Hides from a grammar what it cannot read, so that unknown syntax costs at most the statement that holds it.

Each run of statements is parsed between the lines that open and close the blocks around it, and one that
fails is halved until a single statement or heading is left.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from msgspec import Struct

from clonelens.syntax.marks import Range
from clonelens.syntax.repairs import Block, erased

# Beyond these the file is hardly in the grammar's language, and is left as it is.
_MOST_TRIES = 3000
_MOST_READINGS = 12
_SPARE_BYTES = 200_000
_MOST_HEADINGS = 4
_MOST_GUESSES = 80
_PIECE = re.compile(rb"[\w$@#.\x80-\xff]+|[-=]>|\S")
_CALLED = re.compile(rb"[\w.]+\(")
_CLOSERS = {b")": b"(", b"]": b"[", b">": b"<", b"}": b"{"}

# What the grammar sees in place of a range, before spaces.
Edit = tuple[Range, bytes]
# How many definitions a text holds, or None if it does not parse.
Reader = Callable[[bytes], int | None]
IsSound = Callable[[Range], bool]


class Mended(Struct):
    """`hidden` are the ranges in which `code` differs from the source. `statements` are those it lacks."""

    code: bytearray
    hidden: list[Range] = []
    statements: list[Range] = []


class _Context(Struct, frozen=True):
    before: bytes = b""
    after: bytes = b""


class _GivenUpError(Exception):
    pass


def mended(
    source: bytes, layout: bytes, blocks: list[Block], reader: Reader, is_sound: IsSound
) -> Mended | None:
    """`is_sound` tells the ranges that are known to be read well. None where too much is unreadable."""
    mender = _Mender(source, layout, reader, is_sound)
    try:
        mender.mend_children(Block(-1, 0, len(source), children=blocks), _Context())
    except _GivenUpError:
        return None
    return mender.result


def edited(source: bytes, edits: list[Edit]) -> bytes:
    code = bytearray(source)
    _apply(code, edits)
    return bytes(code)


def _apply(code: bytearray, edits: list[Edit]) -> None:
    for (start, end), filler in edits:
        blank = erased(bytes(code[start:end]), [(0, end - start)])
        code[start:end] = (filler + blank[len(filler) :])[: end - start]


class _Mender:
    def __init__(self, source: bytes, layout: bytes, reader: Reader, is_sound: IsSound) -> None:
        self._is_sound = is_sound
        self.result = Mended(bytearray(source))
        self._code, self._layout, self._reader = self.result.code, layout, reader
        self._tries_left, self._bytes_left = _MOST_TRIES, _MOST_READINGS * len(source) + _SPARE_BYTES

    def mend_children(self, parent: Block, context: _Context) -> None:
        children = parent.children
        gaps = [self._lines(span) for span in _own_lines(parent)]
        runs = [(0, len(children))] if children else []
        while runs:
            first, last = runs.pop()
            if all(self._is_sound(self._trimmed(child)) for child in children[first:last]):
                continue
            inner = _Context(
                context.before + b"".join(gaps[: first + 1]), b"".join(gaps[last:]) + context.after
            )
            is_known_to_fail = last - first == len(children) > 1
            if is_known_to_fail or not self._fits(self._lines(_span(*children[first:last])), inner):
                if last - first == 1:
                    self._mend(children[first], inner)
                else:
                    runs += [((first + last) // 2, last), (first, (first + last) // 2)]

    def _mend(self, block: Block, context: _Context) -> None:
        fillers = (b"", _placeholder(block.children[0])) if block.children else ()
        is_inside = any(self._fits(self._shell(block, filler), context) for filler in fillers)
        if is_inside or self._mend_heading(block, context):
            self.mend_children(block, context)
            return
        self.result.statements.append(self._trimmed(block))
        if block.children:  # Its children take its place.
            self._hide([(span, b"") for span in _own_lines(block)])
            self.mend_children(block, context)
        else:
            is_needed = not self._fits(b"", context) and self._fits(_placeholder(block), context)
            self._hide([((block.start + block.indentation, block.end), b"x" * is_needed)])

    def _mend_heading(self, block: Block, context: _Context) -> bool:
        """Takes the first guess that gives a definition or else, for its children, the first that parses."""
        if not block.children and self._layout.count(b"\n", block.start, block.end) < 2:
            return False
        around = self._read(b"", context) or 0
        best: list[Edit] = []
        for start, end in islice(filter(self._lines, _own_lines(block)), _MOST_HEADINGS):
            heading = self._code[start:end]
            for edits in islice(_guesses(self._layout, start, end), _MOST_GUESSES):
                _apply(self._code, edits)
                count = self._read(self._shell(block), context)
                self._code[start:end] = heading
                if count is not None and count > around:
                    self._hide(edits)
                    return True
                if count is not None and block.children:
                    best = best or edits
            if best:
                break
        self._hide(best)
        return bool(best)

    def _shell(self, block: Block, filler: bytes = b"") -> bytes:
        """The block with the filler in place of its children."""
        heading, *rest = map(self._lines, _own_lines(block))
        return b"".join((heading, filler, *rest))

    def _trimmed(self, block: Block) -> Range:
        return block.start + block.indentation, block.start + len(
            self._layout[block.start : block.end].rstrip()
        )

    def _lines(self, span: Range) -> bytes:
        has_code = self._layout[span[0] : span[1]].strip()
        return bytes(self._code[span[0] : span[1]]).strip(b"\n") + b"\n" if has_code else b""

    def _fits(self, text: bytes, context: _Context) -> bool:
        return self._read(text, context) is not None

    def _read(self, text: bytes, context: _Context) -> int | None:
        text = context.before + text + context.after
        self._tries_left, self._bytes_left = self._tries_left - 1, self._bytes_left - len(text)
        if min(self._tries_left, self._bytes_left) < 0:
            raise _GivenUpError
        return self._reader(text)

    def _hide(self, edits: list[Edit]) -> None:
        _apply(self._code, edits)
        self.result.hidden += [span for span, _ in edits]


def _span(*blocks: Block) -> Range:
    return blocks[0].start, blocks[-1].end


def _own_lines(block: Block) -> list[Range]:
    """What stands before, between and after its children."""
    cuts = [block.start, *(cut for child in block.children for cut in _span(child)), block.end]
    return list(zip(cuts[::2], cuts[1::2], strict=True))


def _placeholder(block: Block) -> bytes:
    return b" " * block.indentation + b"x\n"


def _guesses(layout: bytes, start: int, end: int) -> Iterator[list[Edit]]:
    """Ways to make a heading plainer and keep its name, the mildest first."""
    words, groups, parts = _pieces(layout, start, end)
    calls = [span for span in groups if layout[span[0]] == ord("(")]
    brackets: list[Edit] = [(span, b"") for span in groups if span not in calls]
    emptied: list[Edit] = [((first + 1, last - 1), b"") for first, last in calls]
    stop = start + len(layout[start:end].rstrip().rstrip(b"{:="))
    yield from ([(span, filler)] for span, _ in brackets for filler in (b"", b"x"))
    yield from ([(span, b"")] for span in parts[:12])
    yield from ([(span, filler)] for span, _ in emptied for filler in (b"", b"x"))
    yield from (
        [(span, b"_" * (span[1] - span[0]))] for span in words[:6] if layout.startswith((b"(", b"<"), span[1])
    )
    called = [word for word in words if _CALLED.match(layout, word[0])] or [(end, end)]
    name = called[0]
    heads = [[_without_head(layout, start, at)] for at, _ in words[1:] if at <= called[-1][0]][:8]
    tails = [
        [((at, stop), b"")]
        for _, at in sorted(groups + words)[::-1][:8]
        if name[1] < at < stop or at < stop < name[1]
    ]
    yield from heads
    yield from tails
    yield from ([(span, b"")] for span in words[1:4] if span != name)
    for head in ([], *heads):
        yield from (brackets + emptied + head + tail for tail in ([], *tails[-3:]))


def _without_head(layout: bytes, start: int, at: int) -> Edit:
    """Python's grammar counts the width of an indent from its last carriage return."""
    head = layout[start:at]
    indent = head[: len(head) - len(head.lstrip())].rpartition(b"\n")[2]
    return (start + head.count(b"\n", 0, 1), at), (b"\r" + indent).rjust(len(head.removeprefix(b"\n")))


def _pieces(layout: bytes, start: int, end: int) -> tuple[list[Range], list[Range], list[Range]]:
    """The outermost words and brackets of a heading, and the parts between the commas in those brackets."""
    words, groups, parts = [], [], []
    opened: list[re.Match[bytes]] = []
    part = start
    for piece in _PIECE.finditer(layout, start, end):
        if piece[0] in _CLOSERS.values():
            opened.append(piece)
            part = piece.end() if len(opened) == 1 else part
        elif (opener := _CLOSERS.get(piece[0])) and any(one[0] == opener for one in opened):
            while (last := opened.pop())[0] != opener:
                pass
            if not opened:
                groups.append((last.start(), piece.end()))
                parts += [(part, piece.start())] if part > last.end() else []
        elif piece[0] == b"," and len(opened) == 1:
            parts.append((part, piece.end()))
            part = piece.end()
        elif not opened and piece[0] not in b"})=:;":
            words.append(piece.span())
    return words, groups, parts
