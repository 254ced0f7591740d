"""The unit that is compared: a fragment, which is a range of a file's tokens."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import StrEnum
from operator import attrgetter

import numpy as np
from msgspec import Struct
from msgspec.structs import force_setattr, replace
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from clonelens.core.census import Census
from clonelens.core.seeds import Seeds
from clonelens.core.tokens import Offsets, Role, Tokens

Place = tuple[str, int, int]
# The path of a fragment that came from no file.
SNIPPET = "<stdin>"


class Region(Struct, frozen=True, array_like=True, gc=False):
    """The tokens of a file from `first` up to `last`, which are in one language."""

    language: str
    first: int
    last: int


class NotebookLine(Struct, frozen=True, array_like=True, gc=False):
    """Where the line of code that begins at the offset `start` stands. All three numbers count from 1."""

    start: int
    on_disk: int
    cell: int
    in_cell: int


class SourceFile(Struct, frozen=True, array_like=True, gc=False):
    """A file's text, in UTF-8 with `\\n` line ends, and all of its tokens.

    An excerpt holds only some whole lines, which start at the offset `origin`. The text of a notebook is
    its code alone, and `notebook_lines` has an entry for each line of that.
    """

    text: bytes = b""
    tokens: Tokens = Tokens()
    regions: tuple[Region, ...] = ()
    origin: int = 0
    notebook_lines: tuple[NotebookLine, ...] = ()
    seeds: Seeds = Seeds()

    def between(self, start: int, end: int) -> str:
        return self.text[start - self.origin : end - self.origin].decode(errors="replace")

    def line_start(self, offset: int) -> int:
        return self.text.rfind(b"\n", 0, offset - self.origin) + 1 + self.origin

    def line_end(self, offset: int) -> int:
        end = self.text.find(b"\n", offset - self.origin)
        return (len(self.text) if end < 0 else end) + self.origin

    def line_at(self, offset: int) -> int:
        """The number of a line in the file on disk. Not for an excerpt."""
        line = self.notebook_line(offset)
        return line.on_disk if line else self.text.count(b"\n", 0, offset) + 1

    def line_numbers(self, lines: Offsets) -> Offsets:
        """In the file on disk, of some lines of the text that count from 0."""
        if not self.notebook_lines:
            return lines + 1
        return np.array([line.on_disk for line in self.notebook_lines], np.intp).take(lines, mode="clip")

    def lines_at(self, offsets: Offsets | NDArray[np.int32]) -> Offsets:
        """Like `line_at`, for many offsets at once."""
        line_ends = (np.frombuffer(self.text, np.uint8) == ord("\n")).nonzero()[0]
        return self.line_numbers(line_ends.searchsorted(offsets))

    def cell_at(self, offset: int) -> int | None:
        """The number of a notebook's cell. Cells of prose count too."""
        line = self.notebook_line(offset)
        return line.cell if line else None

    def notebook_line(self, offset: int) -> NotebookLine | None:
        lines = self.notebook_lines
        return lines[bisect_right(lines, offset, key=attrgetter("start")) - 1] if lines else None

    def lines_between(self, start: int, end: int) -> int:
        """How many lines further down `end` is. Negative if it is further up."""
        if end < start:
            return -self.lines_between(end, start)
        return self.text.count(b"\n", start - self.origin, end - self.origin)


NO_FILE = SourceFile()


class FragmentKind(StrEnum):
    FUNCTION = "function"
    BLOCK = "block"


class Fragment(Struct, frozen=True, array_like=True, gc=False, omit_defaults=True):
    """A function or a block, at one place.

    Its tokens run from `first` up to `last`, decorators and signature included. Those from `body_first` up
    to `body_last` are its body, and `size` of them are compared. Fragments with an equal `key` have the
    same body, and share all work. `exact` is equal only where all of the tokens are.

    `start`, `end`, `name_start` and `name_end` are offsets in the file's text. Lines count from 1, ends
    included. Languages of one `group` are compared with each other. `trivial` says why the fragment is never
    worth reporting, and `accepted` is the reason in its ignore comment.

    A function that `is_unnamed` is named by what it is passed to, and its name's span is any telling part of
    its first line. A baseline of format 1 can know a function only if it `is_first_release_function`.

    `path` is absolute with links resolved, or the name of a buffer that has no file. `library` names the
    reference library that holds the fragment, and is None on the workspace's side.
    """

    name: str
    language: str
    group: str
    key: int
    exact: int
    size: int
    body_lines: int
    start_line: int
    end_line: int
    start: int
    end: int
    name_start: int
    name_end: int
    first: int
    last: int
    body_first: int
    body_last: int
    trivial: str | None = None
    accepted: str | None = None
    is_test: bool = False
    kind: FragmentKind = FragmentKind.FUNCTION
    is_unnamed: bool = False
    is_first_release_function: bool = True
    path: str = ""
    library: str | None = None
    file: SourceFile = NO_FILE

    @property
    def lines(self) -> int:
        if self.file.notebook_lines:
            return self.file.lines_between(self.start, self.end - 1) + 1
        return self.end_line - self.start_line + 1

    @property
    def cell(self) -> int | None:
        """In a notebook, the cell in which it begins."""
        return self.file.cell_at(self.start)

    @property
    def is_markup(self) -> bool:
        """Whether it is a block of a template or of JSX."""
        return self.kind is FragmentKind.BLOCK and bool(
            self.file.tokens.packed_roles[self.first] & Role.MARKUP
        )

    @property
    def place(self) -> Place:
        """Tells fragments apart, and sorts them with the outer ones first."""
        return self.path, self.start, -self.end

    @property
    def source(self) -> str:
        """Its whole lines."""
        return self.file.between(self.file.line_start(self.start), self.file.line_end(self.end - 1))

    @property
    def top(self) -> int:
        """The offset of the line with its first token, which is above `start` where it has decorators."""
        first = int(self.file.tokens.spans[self.first, 0]) if self.first < self.last else self.start
        return self.file.line_start(min(first, self.start))

    @property
    def body_start(self) -> int:
        """The offset after the last token before its body, so a docstring counts as body."""
        is_bare = self.body_first <= self.first
        return self.start if is_bare else int(self.file.tokens.spans[self.body_first - 1, 1])

    def line_of(self, offset: int) -> int:
        if line := self.file.notebook_line(offset):
            return line.on_disk
        return min(self.start_line + self.file.lines_between(self.start, offset), self.end_line)

    def contains(self, other: "Fragment") -> bool:
        """Whether `other` is a smaller part of this one."""
        is_within = self.path == other.path and self.start <= other.start and other.end <= self.end
        return is_within and self.place != other.place

    def overlaps(self, other: "Fragment") -> bool:
        return self.path == other.path and self.start < other.end and other.start < self.end

    def detached(self) -> "Fragment":
        """The same fragment, with an excerpt in place of its whole file."""
        file, top, shift = self.file, self.top, self.first
        excerpt = SourceFile(
            file.text[top - file.origin : file.line_end(self.end - 1) - file.origin],
            file.tokens.part(self.first, self.last),
            (Region(self.language, 0, self.last - shift),),
            top,
            tuple(line for line in file.notebook_lines if top <= line.start < self.end),
        )
        return replace(
            self,
            first=0,
            last=self.last - shift,
            body_first=self.body_first - shift,
            body_last=self.body_last - shift,
            file=excerpt,
        )


class ParsedFile(Struct, frozen=True, array_like=True, gc=False):
    """A file with its functions in source order, or the reason why it was skipped.

    `faults` is counted only on request, and then in place of all else.
    """

    file: SourceFile = NO_FILE
    functions: tuple[Fragment, ...] = ()
    lines: int = 0
    skipped: str | None = None
    census: Census = Census()
    faults: int = 0


def key_of(values: bytes, group: str) -> int:
    return xxh3_64_intdigest(values, xxh3_64_intdigest(group.encode())) >> 1


def attach(parsed: ParsedFile, path: str) -> ParsedFile:
    """Gives the functions of a file that was just made their path and file, before anyone sees them."""
    for function in parsed.functions:
        force_setattr(function, "path", path)
        force_setattr(function, "file", parsed.file)
    return parsed


by_place = attrgetter("place")


def outermost_of(functions: Iterable[Fragment]) -> Iterator[Fragment]:
    """Those in no other, among some of one file that come in source order."""
    reached = 0
    for function in functions:
        if function.first >= reached:
            reached = function.last
            yield function


def nestings(fragments: Iterable[Fragment]) -> Iterator[tuple[Fragment, Fragment]]:
    """Each pair in which the first contains the second."""
    around: list[Fragment] = []
    for fragment in sorted(fragments, key=by_place):
        while around and (around[-1].end <= fragment.start or around[-1].path != fragment.path):
            around.pop()
        for outer in around:
            if outer.end > fragment.start and outer.contains(fragment):
                yield outer, fragment
        around.append(fragment)
