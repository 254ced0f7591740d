"""What a report is made from, and the one way to render it."""

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from msgspec import Struct, field

from clonelens.core.files import shown_path
from clonelens.core.results import Family, Likeness, Pair, Scan
from clonelens.reports.patterns import deliberate_pattern

if TYPE_CHECKING:
    from clonelens.engine.engine import Engine

# Each is a module of this package with `render(report)`, imported only when chosen.
FORMATS = ("text", "json", "csv", "sarif", "html", "markdown", "gitlab", "bigcloneeval")


class View(Struct, frozen=True):
    """What the formats for people list. Those for machines always hold everything."""

    colour: bool = False
    uncut: bool = False
    possible: bool = False
    left_out: bool = False


class Report(Struct, frozen=True):
    """A scan, with the means to get what only some formats need. Paths are shown relative to `base`.

    `against` names the reference corpus, if the workspace was compared with one and not with itself.
    The `engine` that made the scan spares work, and knows the code around the families.
    """

    scan: Scan
    pairs: Callable[[], Sequence[Pair]]
    base: str = field(default_factory=os.getcwd)
    view: View = View()
    against: str | None = None
    engine: "Engine | None" = None

    def path(self, path: str) -> str:
        return shown_path(path, self.base)

    def likenesses(self, families: Sequence[Family]) -> list[Likeness]:
        if self.engine:
            return self.engine.likenesses(families)
        from clonelens.diff.likeness import family_likeness

        return list(map(family_likeness, families))

    def pattern(self, family: Family) -> str | None:
        """Nothing is written alike on purpose across two code bases."""
        return None if self.against else deliberate_pattern(family.members)


def render(report: Report, format_name: str) -> str:
    text: str = import_module(f"clonelens.reports.{format_name}").render(report)
    return text
