"""Turns edits of tokens into edits of a twin's text, which keeps its own layout and comments."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from msgspec import Struct

from clonelens.core.words import reworded
from clonelens.diff.patches import TextEdit
from clonelens.diff.spelling import Names, Written

_TAB = 4
_INDENT = re.compile(r"[ \t]*")
_LINE_BREAK = re.compile(r"\n([ \t]*)(?![ \t\n])")
_WORD = re.compile(r"\w+")


class Splice(Struct, frozen=True):
    """One edit, as positions among the tokens before it, after it, and of the twin."""

    old: range
    new: range
    twin: range


class Splicer:
    """`kept` leads from the old tokens to the new ones, and `shared` from the old ones to the twin's.

    New comments get the twin's `nouns`.
    """

    def __init__(
        self,
        old: Written,
        new: Written,
        twin: Written,
        names: Names,
        nouns: Mapping[str, str],
        kept: Mapping[int, int],
        shared: Mapping[int, int],
    ) -> None:
        self._old, self._new, self._twin, self._names = old, new, twin, names
        self._nouns = nouns
        self._step, self._twin_step = _step(new), _step(twin)
        self._shift = _width(new, 0) - _width(old, 0)
        # The tokens of all three that begin a line in all three.
        self._lines = [
            (at, kept[at], shared[at])
            for at in kept
            if at in shared
            and old.begins_line(at)
            and new.begins_line(kept[at])
            and twin.begins_line(shared[at])
        ]

    def edits(self, splices: Sequence[Splice]) -> tuple[TextEdit, ...]:
        """In order. There are none if they would collide, change nothing, or cost the twin a comment."""
        edits = []
        for splice in splices:
            if (edit := self._edit(splice)) is None:
                return ()
            edits.append(edit)
        if all(self._twin.file.between(edit.start, edit.end) == edit.text for edit in edits):
            return ()
        edits += [
            one
            for one in self._indentation(splices)
            if not any(
                edit.start <= one.start < edit.end or edit.start < one.end <= edit.end for edit in edits
            )
        ]
        edits.sort(key=lambda edit: (edit.start, edit.end))
        return () if any(one.end > other.start for one, other in pairwise(edits)) else tuple(edits)

    def _edit(self, splice: Splice) -> TextEdit | None:
        old, new, twin = self._old, self._new, self._twin
        is_lines = (
            old.fills_lines(splice.old) and new.fills_lines(splice.new) and twin.fills_lines(splice.twin)
        )
        if is_lines and not splice.old:
            return self._inserted_lines(splice)
        ours, theirs, target = _bounds(old, splice.old), _bounds(new, splice.new), _bounds(twin, splice.twin)
        if is_lines and not splice.new:
            return TextEdit(twin.file.line_start(target[1]), twin.file.line_end(target[2]) + 1, "")
        # The space on either side of the tokens stays the twin's, unless the change altered it.
        keeps_right = old.file.between(*ours[2:]) == new.file.between(*theirs[2:])
        keeps_left = old.file.between(*ours[:2]) == new.file.between(*theirs[:2])
        keeps_left &= not keeps_right or bool(splice.old and splice.new)
        first, last = int(keeps_left), 3 - keeps_right
        lost = _comment_words(twin, splice.twin, target[first], target[last])
        if not lost <= _comment_words(old, splice.old, ours[first], ours[last]):
            return None
        return TextEdit(target[first], target[last], self._text(splice, theirs[first], theirs[last]))

    def _inserted_lines(self, splice: Splice) -> TextEdit:
        """With the comments and blank lines that came with them."""
        new, twin = self._new, self._twin
        ours, theirs = _bounds(self._old, splice.old), _bounds(new, splice.new)
        had = _whole_lines(self._old.file.between(ours[0], ours[3]))
        above, below = (
            _whole_lines(new.file.between(*theirs[:2])),
            _whole_lines(new.file.between(*theirs[2:])),
        )
        bare = [[line.strip() for line in lines] for lines in (had, above, below)]
        at = splice.twin.start
        is_below_gap = not at or (
            bare[2][len(below) - len(had) :] != bare[0] and bare[1][: len(had)] == bare[0]
        )
        if is_below_gap:
            above = above[len(had) :]
        else:
            below = below[: max(len(below) - len(had), 0)]
        start = new.file.line_start(theirs[1]) - len("".join(above).encode())
        end = new.file.line_end(theirs[2]) + len("".join(below).encode())
        first_line = new.file.between(start, new.file.line_end(start))
        indent = self._indented(splice, first_line) if first_line.strip() else ""
        text = indent + self._text(splice, start + len(first_line) - len(first_line.lstrip()), end)
        text = text.rstrip(" \t")
        depth = _columns(self._indented(splice, _line(new, splice.new.start)))
        # What the twin has of its own inside the block above stays there.
        while (
            not twin.language.has_braces
            and 0 < at < len(twin.words)
            and at not in (one[2] for one in self._lines)
            and (not twin.begins_line(at) or _width(twin, at) > depth)
        ):
            at += 1
        if is_below_gap and at < len(twin.words):
            return TextEdit(line := twin.file.line_start(twin.starts[at]), line, text + "\n")
        line = twin.file.line_end(twin.ends[at - 1])
        if line == len(twin.file.text):
            return TextEdit(line, line, "\n" + text)
        return TextEdit(line + 1, line + 1, text + "\n")

    def _text(self, splice: Splice, start: int, end: int) -> str:
        """The new code between two offsets, as the twin would have it."""
        new, parts = self._new, []
        for at in splice.new:
            parts += [self._space(splice, start, new.starts[at]), new.spelled(at, self._names)]
            start = new.ends[at]
        return "".join([*parts, self._space(splice, start, end)])

    def _space(self, splice: Splice, start: int, end: int) -> str:
        between = reworded(self._new.file.between(start, end), self._nouns)
        return _LINE_BREAK.sub(lambda found: "\n" + self._indented(splice, found[1]), between)

    def _indented(self, splice: Splice, line: str) -> str:
        """The twin's indentation for a new line, measured from the nearest line that all three have."""
        above = [one for one in self._lines if one[0] < splice.old.stop]
        old, _, twin = above[-1] if above else self._lines[0] if self._lines else (0, 0, 0)
        return self._moved(_width(self._twin, twin), _columns(line) - self._shift - _width(self._old, old))

    def _moved(self, width: int, by: int) -> str:
        levels, rest = divmod(by, _columns(self._step))
        width = max(width + levels * _columns(self._twin_step) + rest, 0)
        return "\t" * (width // _TAB) + " " * (width % _TAB) if self._twin_step == "\t" else " " * width

    def _indentation(self, splices: Sequence[Splice]) -> Iterator[TextEdit]:
        """Moves the lines that the change moved into a block or out of one, and the twin's own among them."""
        twin, file = self._twin, self._twin.file
        moves = {
            at: _width(self._new, new) - self._shift - _width(self._old, old) for old, new, at in self._lines
        }
        edited = {splice.twin.start for splice in splices} | {splice.twin.stop for splice in splices}
        by = depth = 0
        for at in filter(twin.begins_line, range(len(twin.words))):
            # Only lines below an edit move: any others differ in layout alone.
            if at in moves:
                is_below_edit = bool(by) or any(
                    twin.starts[one - 1] >= depth for one in edited if 0 < one <= at
                )
                by, depth = moves[at] if is_below_edit else 0, twin.starts[at]
            start = file.line_end(twin.ends[at - 1]) + 1 if at else file.line_start(twin.starts[at])
            while by and start <= twin.starts[at]:
                line = file.between(start, file.line_end(start))
                if line.strip():
                    yield TextEdit(
                        start, start + len(line) - len(line.lstrip()), self._moved(_columns(line), by)
                    )
                start = file.line_end(start) + 1


def _bounds(written: Written, span: range) -> tuple[int, int, int, int]:
    """The end of the token before some tokens, their start and their end, and the start of the next one."""
    before = written.ends[span.start - 1] if span.start else written.starts[0]
    after = written.starts[span.stop] if span.stop < len(written.words) else written.ends[-1]
    return (
        (before, written.starts[span.start], written.ends[span[-1]], after)
        if span
        else (before, after, before, after)
    )


def _comment_words(written: Written, span: range, start: int, end: int) -> set[str]:
    edges = [start, *(edge for at in span for edge in (written.starts[at], written.ends[at])), end]
    return set(_WORD.findall(" ".join(map(written.file.between, edges[::2], edges[1::2]))))


def _whole_lines(gap: str) -> list[str]:
    return [line + "\n" for line in gap.split("\n")[1:-1]]


def _line(written: Written, at: int) -> str:
    return written.file.between(written.file.line_start(written.starts[at]), written.starts[at])


def _columns(line: str) -> int:
    indent = _INDENT.match(line)
    return len(indent[0].expandtabs(_TAB)) if indent else 0


def _width(written: Written, at: int) -> int:
    return _columns(_line(written, at))


def _step(written: Written) -> str:
    """One level of the file's indentation around a fragment."""
    file, fragment = written.file, written.fragment
    indents = _LINE_BREAK.findall(file.between(max(fragment.start - 500, file.origin), fragment.end + 500))
    own = _LINE_BREAK.findall("\n" + file.between(file.line_start(fragment.start), fragment.end))
    for some in (own, indents):
        if steps := Counter(
            b[len(a) :] for a, b in pairwise(some) if b.startswith(a) and b[len(a) :] not in ("", " ")
        ):
            step: str = steps.most_common(1)[0][0]
            return "\t" if "\t" in step else step
    return " " * _TAB
