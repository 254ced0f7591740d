"""What the client is shown. All of it is immutable, and in the client's URIs and columns."""

from lsprotocol import types
from msgspec import Struct

from clonelens.core.results import CloneType, Confidence, Pair


class Site(Struct, frozen=True, rename="camel"):
    """Where a function is. Lines count from 1, ends included; the columns of the name count from 0.

    `path` is for people to read. `library` names the reference index that holds the function, if one does.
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

    @property
    def range(self) -> types.Range:
        line = self.name_line - 1
        return types.Range(types.Position(line, self.name_start), types.Position(line, self.name_end))

    @property
    def location(self) -> types.Location:
        return types.Location(self.uri, self.range)

    def covers(self, position: types.Position) -> bool:
        return self.start_line <= position.line + 1 <= self.end_line


class Match(Struct, frozen=True):
    site: Site
    score: float
    type: CloneType
    confidence: Confidence


class Resemblances(Struct, frozen=True):
    """A function or a selection, and what resembles it, best first."""

    site: Site
    matches: tuple[Match, ...]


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
