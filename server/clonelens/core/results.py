"""The frozen values that say how fragments relate."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:  # It brings NumPy, which the language server's first replies must not wait for.
    from clonelens.core.fragments import Fragment

WITHOUT_MODEL = "Ranking with words and the built-in encoder only"


class CloneType(StrEnum):
    """From closest to farthest."""

    T1 = "T1"
    T2 = "T2"
    VST3 = "VST3"
    ST3 = "ST3"
    MT3 = "MT3"
    WT3 = "WT3/T4"


class Relation(StrEnum):
    """What text for people calls two copies. Unlike a `CloneType`, it weighs literals and signatures too."""

    IDENTICAL = "identical"
    RENAMED = "renamed"
    EDITED = "edited"
    SIMILAR = "similar logic"


class Likeness(Struct, frozen=True, gc=False):
    """`alike` is the share of two fragments' code that lines up."""

    relation: Relation
    alike: float

    def __str__(self) -> str:
        return self.relation.value if self.alike == 1 else f"{self.relation}, {percent(self.alike)} alike"


class Confidence(StrEnum):
    LIKELY = "likely"
    POSSIBLE = "possible"


class Verdict(Struct, frozen=True, gc=False):
    """How two bodies relate."""

    score: float
    type: CloneType
    confidence: Confidence


class Link(Struct, frozen=True, gc=False):
    """A verdict on two bodies, by key. Equal keys stand for the copies of one body."""

    a: int
    b: int
    verdict: Verdict


class Pair(Struct, frozen=True, gc=False):
    """Two fragments and how they relate. In the answer to a query, `a` is the one asked about."""

    a: Fragment
    b: Fragment
    score: float
    type: CloneType
    confidence: Confidence

    def reversed(self) -> Pair:
        return Pair(self.b, self.a, self.score, self.type, self.confidence)


class Hit(Struct, frozen=True, gc=False):
    """A function that a search by words found. A weak one probably does something else."""

    function: Fragment
    score: float
    is_weak: bool


class Family(Struct, frozen=True, gc=False):
    """Fragments that are copies of one another, in path order.

    `pairs` joins them all, with one pair fewer than there are members. `type` is the farthest of those
    pairs and `score` their mean. `removable_lines` are the code lines that the sides of each pair share.
    """

    id: str
    type: CloneType
    score: float
    confidence: Confidence
    removable_lines: int
    members: tuple[Fragment, ...]
    pairs: tuple[Pair, ...]


class Omission(Struct, frozen=True, gc=False):
    """A file or folder that was not compared or, with a line and a name, a function."""

    path: str
    reason: str
    line: int = 0
    name: str = ""
    detail: str = ""


class Totals(Struct, frozen=True):
    """Counts of code lines, in the files that were read.

    Compared lines are those of compared functions and, if the scan `has_blocks`, of the other statements that
    a block may hold. Tests are none of them. Copied lines are the compared ones in likely families, and
    `by_file` has a file's copied and compared lines.
    """

    code_lines: int = 0
    test_lines: int = 0
    compared_lines: int = 0
    copied_lines: int = 0
    removable_lines: int = 0
    has_blocks: bool = True
    by_file: dict[str, tuple[int, int]] = {}

    @property
    def copied_percent(self) -> float:
        return 100 * self.copied_lines / max(self.compared_lines, 1)


class Scan(Struct, frozen=True):
    """A whole workspace's result.

    `families` has the likely ones first, each level by removable lines. `skipped` names the source files
    that could not be used, and `left_out` what the quiet rules and ignore rules passed over. `not_read`
    counts the files in no language by their kind, with the kinds that may be code first.
    """

    files: int
    functions: int
    lines: int
    families: tuple[Family, ...]
    skipped: tuple[Omission, ...]
    left_out: tuple[Omission, ...]
    profile: str
    encoders: tuple[str, ...]
    notices: tuple[str, ...] = ()
    not_read: dict[str, int] = {}
    totals: Totals = Totals()


def percent(score: float) -> str:
    """A share for people. Only a perfect one reads 100%."""
    return f"{min(round(score * 100), 100 if score >= 1 else 99)}%"
