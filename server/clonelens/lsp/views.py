"""What the client is shown. All of it is immutable, and in the client's URIs and columns."""

from lsprotocol import types
from msgspec import Struct

from clonelens.core.results import CloneType, Confidence, Likeness, Pair
from clonelens.live.messages import Document
from clonelens.syntax.more_languages import NOTEBOOK


class CellLines(Struct, frozen=True, rename="camel"):
    """A notebook's cell, and lines that count from its top."""

    number: int
    start_line: int
    end_line: int
    name_line: int


class Site(Struct, frozen=True, rename="camel"):
    """Where a fragment is. Lines count from 1, ends included; the columns of the name count from 0.

    A block's first line stands for its name.
    `path` is for people to read. `library` names the reference index that holds the function, if one does.
    In a notebook that is open as one, `uri` and the lines are a cell's. In any other they are the file's.
    """

    uri: str
    path: str
    name: str
    start_line: int
    end_line: int
    name_line: int
    name_start: int
    name_end: int
    library: str | None = None
    language: str = ""
    cell: CellLines | None = None
    kind: str = "function"
    # Lets the server find the code again after edits.
    mark: str | None = None
    # Changes when the code does.
    digest: str = ""

    @property
    def is_block(self) -> bool:
        return self.kind == "block"

    @property
    def range(self) -> types.Range:
        line = self.name_line - 1
        return types.Range(types.Position(line, self.name_start), types.Position(line, self.name_end))

    @property
    def location(self) -> types.Location:
        return types.Location(self.uri, self.range)

    @property
    def extent(self) -> types.Range:
        """What is selected on going there: a function's name, or all of a block."""
        return (
            types.Range(self.range.start, types.Position(self.end_line, 0)) if self.is_block else self.range
        )

    def is_in(self, document: Document) -> bool:
        """Of a site in the document's file, since a notebook's cells are documents of their own."""
        return self.uri == document.name or not self.cell or document.language == NOTEBOOK

    def is_named_at(self, position: types.Position) -> bool:
        return self.range.start <= position <= self.range.end

    def covers(self, position: types.Position) -> bool:
        return self.start_line <= position.line + 1 <= self.end_line


class Match(Struct, frozen=True):
    """The `likeness` takes an edit script, so a warning has it for its closest twin only."""

    site: Site
    score: float
    type: CloneType
    confidence: Confidence
    likeness: Likeness | None = None
    # In a search, the part of what was asked about that it resembles.
    part: Site | None = None


class Resemblances(Struct, frozen=True):
    """A function or a selection, and what resembles it, best first."""

    site: Site
    matches: tuple[Match, ...]


class HitView(Struct, frozen=True, rename="camel"):
    site: Site
    score: float
    is_weak: bool
    signature: str
    documentation: str


class SearchResult(Struct, frozen=True):
    """The functions that do what some words describe, best first."""

    headline: str
    hits: tuple[HitView, ...]
    notices: tuple[str, ...]


class CloneWarning(Struct, frozen=True):
    """A function with its closest likely twins. It has `count` of them, or more where `is_cut`."""

    site: Site
    twins: tuple[Match, ...]
    count: int
    is_cut: bool


class DriftHint(Struct, frozen=True):
    """A function that was changed, and the twins that were not."""

    site: Site
    behind: tuple[Site, ...]


class Annotations(Struct, frozen=True):
    """For one version of an open document, or for a closed file. More may follow until `is_complete`.

    `closest` has the best pair of each of the `clones`.
    """

    uri: str
    version: int | None
    clones: tuple[CloneWarning, ...] = ()
    drifts: tuple[DriftHint, ...] = ()
    is_complete: bool = True
    closest: tuple[Pair, ...] = ()

    def in_cell(self, uri: str, version: int) -> "Annotations":
        """A notebook's annotations in one of its cells."""
        kept = [number for number, clone in enumerate(self.clones) if clone.site.uri == uri]
        clones, closest = tuple(self.clones[at] for at in kept), tuple(self.closest[at] for at in kept)
        drifts = tuple(drift for drift in self.drifts if drift.site.uri == uri)
        return Annotations(uri, version, clones, drifts, self.is_complete, closest)
