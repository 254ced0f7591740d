"""The patterns of a setting, such as `exclude`, and the paths that they speak of."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from clonelens.core.errors import CloneLensError
from clonelens.core.globs import Globs, ways_to, without_spare_blanks


class PathPatterns:
    """Patterns in the style of .gitignore, which start from any of the base folders. Paths are absolute."""

    def __init__(self, patterns: Sequence[str] = (), *bases: str) -> None:
        for pattern in patterns:
            if without_spare_blanks(pattern) in (None, "!") and not pattern.startswith("#"):
                raise CloneLensError(f"bad pattern {pattern[:100]!r}")
        anchored = [re.sub(r"^(!?)\./", r"\1/", pattern) for pattern in patterns]
        ways = list(ways_to(pattern for pattern in anchored if pattern.startswith("!")))
        self._globs = Globs(anchored) if anchored else None
        self._ways = Globs(ways) if ways else None
        self._prefixes = {os.path.join(base, "") for base in bases}

    def __bool__(self) -> bool:
        return self._globs is not None

    def covers(self, path: str, is_folder: bool) -> bool:
        """The last pattern that matches the path decides, or else that of the nearest folder above it."""
        if not self._globs:
            return False
        for relative in self._relative(path):
            found = self._globs.matching(relative, is_folder)
            while not found and (relative := os.path.dirname(relative)):
                found = self._globs.matching(relative, True)
            if found and not found[-1].startswith("!"):
                return True
        return False

    def takes_back(self, path: str, is_folder: bool) -> bool:
        """Whether a `!` pattern matches that has no other pattern to undo, and so must mean more."""
        if not self._globs:
            return False
        matches = (self._globs.matching(relative, is_folder) for relative in self._relative(path))
        return any(found and all(pattern.startswith("!") for pattern in found) for found in matches)

    def takes_back_below(self, folder: str) -> bool:
        """Whether a `!` pattern spells out a way through the folder."""
        return any(self._ways and self._ways.positions(relative, True) for relative in self._relative(folder))

    def _relative(self, path: str) -> Iterator[str]:
        return (path[len(prefix) :] for prefix in self._prefixes if path.startswith(prefix))


def all_but(paths: Sequence[str]) -> list[str]:
    """Patterns that cover everything except some relative paths. None if there are no paths."""
    spelled = {PurePosixPath("/", re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)) for path in paths}
    kept = [path for path in spelled if spelled.isdisjoint(path.parents)]
    ways = sorted({way for path in kept for way in (path, *path.parents) if way.name})
    return [*(str(way.parent / "*") for way in ways), *(f"!{way}" for way in ways)]
