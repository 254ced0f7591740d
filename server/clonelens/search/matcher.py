"""What the engine needs from a profile."""

from collections.abc import Collection, Sequence
from typing import Protocol

import msgspec

from clonelens.core.cache import Cache
from clonelens.core.fragments import Fragment
from clonelens.core.progress import Observer
from clonelens.core.results import Link, Verdict
from clonelens.core.settings import Settings
from clonelens.search.pairs import Members
from clonelens.search.scores import Calibration
from clonelens.search.space import Space

_MIN_CANDIDATES = 10


class Context(msgspec.Struct, frozen=True):
    """`members` is the catalog's live mapping. `workspace` identifies the roots, for keeping work."""

    settings: Settings
    calibration: Calibration
    members: Members
    cache: Cache
    observer: Observer
    workspace: int

    @property
    def min_score(self) -> float:
        return self.calibration.possible if self.settings.min_score is None else self.settings.min_score

    @property
    def min_reference_score(self) -> float:
        return self.calibration.faint if self.settings.min_score is None else self.settings.min_score

    @property
    def min_find_score(self) -> float:
        return self.calibration.weak if self.settings.min_score is None else self.settings.min_score

    @property
    def candidate_count(self) -> int:
        """How many neighbours of each body are scored."""
        return max(self.settings.top_n, _MIN_CANDIDATES)

    @property
    def candidate_floor(self) -> float:
        """The built-in cosine that a neighbour needs: none, where weaker pairs than usual are wanted."""
        return self.calibration.candidate_cosine if self.min_score >= self.calibration.faint else -2.0


class Matcher(Protocol):
    """Relates distinct bodies. The engine keeps `spaces` current, and handles copies of one body itself."""

    spaces: Sequence[Space]
    encoders: tuple[str, ...]

    def links(self, touching: Collection[int] | None, likely_only: bool = False) -> list[Link]:
        """The links that reach the minimum score, lower key first: all, or those of some bodies.

        With `likely_only` it may leave out the others, where that saves work.
        """

    def judge(self, pairs: Sequence[tuple[Fragment, Fragment]]) -> list[Verdict]:
        """A verdict on each pair, however low. The functions need not be in the workspace."""

    def save(self) -> None:
        """Keeps what would speed up the next run."""
