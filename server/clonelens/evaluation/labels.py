"""What a labelled data set holds, whatever format it came in, and what the engine made of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

Protocol = Literal["per-case", "pooled"]


class Location(NamedTuple):
    """Lines of a file, by its path inside the data set. A record is its id, with no lines."""

    path: str
    start: int = 0
    end: int = 0

    def __str__(self) -> str:
        return f"{self.path}:{self.start}-{self.end}" if self.end else self.path


class Label(Struct, frozen=True, gc=False):
    """A judged pair. Those of one `component` are copies of the same code, and so not independent."""

    a: Location
    b: Location
    is_clone: bool = True
    type: str = ""
    component: str = ""


class Record(Struct, frozen=True):
    """A line of functions.jsonl: a function, a fragment or a whole file."""

    id: str
    language: str
    code: str
    group: str = ""
    component: str = ""
    split: str = ""


class LocationSet(Struct, frozen=True):
    """Labelled lines of the files in a folder. With a `protocol`, it has the Company layout."""

    name: str
    folder: Path
    labels: list[Label]
    protocol: Protocol | None = None
    notes: tuple[str, ...] = ()
    blocks: Sequence[Label] = ()


class PairSet(Struct, frozen=True):
    """Records, and labels for some of their pairs. Nothing is known of the other pairs."""

    name: str
    records: list[Record]
    labels: list[Label]
    notes: tuple[str, ...] = ()


class GroupSet(Struct, frozen=True):
    """Records that belong together exactly when they share a group."""

    name: str
    records: list[Record]
    notes: tuple[str, ...] = ()


DataSet = LocationSet | PairSet | GroupSet


class RankedPair(Struct, frozen=True, gc=False):
    a: Location
    b: Location
    score: float
    is_likely: bool = False


class RankedPairs(Struct, frozen=True):
    """The pairs that the engine reported, best first.

    Where identical functions were collapsed, `copies` has all the places that a location stands for.
    `too_small` are the records below the size that a benchmark counts, and `left_out` says why a record or
    a labelled place was not compared.
    """

    pairs: list[RankedPair] = []
    copies: dict[Location, list[Location]] = {}
    too_small: frozenset[Location] = frozenset()
    left_out: dict[Location, str] = {}
    cross_language: bool = False
    functions: int = 0
    seconds: float = 0.0
    settings: dict[str, object] = {}
    # What a scan with its usual threshold reports, blocks included. Only labelled blocks need it.
    reported: Sequence[RankedPair] = ()
