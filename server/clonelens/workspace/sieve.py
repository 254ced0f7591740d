"""Weighs settings, git and evidence to say why a folder or a file below a root is passed over."""

import os
from collections.abc import Callable, Container, Sequence
from functools import cache

from msgspec import Struct

from clonelens.core.path_patterns import PathPatterns
from clonelens.workspace.attributes import Attributes
from clonelens.workspace.compiled import COMPILED, CompiledFiles
from clonelens.workspace.composer import installed_packages
from clonelens.workspace.conventions import (
    COMPOSER_FILE,
    GENERATED,
    VENDORED,
    file_name_reason,
    suggested_reason,
    tool_folder_reason,
)
from clonelens.workspace.ignore import IgnoreRules, project_top
from clonelens.workspace.migrations import MIGRATION, is_migration
from clonelens.workspace.releases import release_reason

EXCLUDED = "excluded"

Exclusions = Callable[[str], Sequence[PathPatterns]]


class Folder(Struct, frozen=True):
    """A folder that has been judged. Its entries inherit from it.

    With a `reason` it is left out, yet it may be entered for the sake of something that is taken back.
    `installed` are the folders that the manifests above it give to other people's packages.
    """

    path: str
    names: Container[str]
    reason: str | None = None
    is_entered: bool = True
    is_taken_back: bool = False
    installed: frozenset[str] = frozenset()


class Sieve:
    """`exclusions` gives the patterns that hold for a folder's entries. Judge from the top down."""

    def __init__(self, root: str, exclusions: Exclusions, is_source: Callable[[str], object]) -> None:
        self._root = root
        self._top = project_top(root)
        self._exclusions = cache(lambda folder: [one for one in exclusions(folder) if one])
        self._is_source = is_source
        self._attributes = Attributes(root, self._top)
        self._installed = cache(installed_packages)
        self.ignore_rules = IgnoreRules(root)
        self.compiled_files = CompiledFiles(root)

    def ruled_out(self, path: str, is_folder: bool, above: Folder) -> str | None:
        """The reasons that someone chose. They come first, and need nothing of the path to be read."""
        for patterns in self._exclusions(above.path):
            if patterns.covers(path, is_folder):
                return EXCLUDED
        return "git-ignored" if self.ignore_rules.ignores(above.path, path, is_folder) else None

    def folder(self, path: str, names: Container[str], above: Folder) -> Folder:
        if self._is_taken_back(path, True, above):
            return Folder(path, names, is_taken_back=True)
        of_tool = tool_folder_reason(path, names)
        installed = above.installed
        if COMPOSER_FILE in above.names:
            installed |= self._installed(above.path)
        reason = of_tool or above.reason or (VENDORED if path in installed else None)
        if not reason and suggested_reason(os.path.basename(path)):
            from clonelens.workspace.doubtful_folders import doubtful_folder_reason

            reason = doubtful_folder_reason(path, self._top, self._is_source)
        if not reason:
            return Folder(path, names, is_taken_back=above.is_taken_back, installed=installed)
        is_entered = any(patterns.takes_back_below(path) for patterns in self._exclusions(above.path))
        return Folder(path, names, reason, is_entered or (not of_tool and self._attributes.unset_below(path)))

    def file_reason(self, path: str, name: str, above: Folder) -> str | None:
        if above.is_taken_back or self._is_taken_back(path, False, above):
            return None
        marks = self._attributes.marks(above.path, path)
        # GitHub counts a dist folder as vendored, so that is the attribute that people unset for it.
        if above.reason and False not in (marks.get(above.reason), marks.get(VENDORED)):
            return above.reason
        if marks.get(VENDORED):
            return VENDORED
        if is_migration(above.path, name, self._root):
            return MIGRATION
        if (is_generated := marks.get(GENERATED)) is not None:
            return GENERATED if is_generated else None
        if VENDORED not in marks and (reason := release_reason(path, self._top)):
            return reason
        return file_name_reason(name) or (COMPILED if self.compiled_files.holds(path, above.names) else None)

    def hides(self, path: str, name: str, above: Folder) -> bool:
        """Whether a rule passes over a file in no language. Nothing of such a file is read to find out."""
        if self.ruled_out(path, False, above):
            return True
        if above.is_taken_back or self._is_taken_back(path, False, above):
            return False
        return bool(
            above.reason or file_name_reason(name) or any(self._attributes.marks(above.path, path).values())
        )

    def _is_taken_back(self, path: str, is_folder: bool, above: Folder) -> bool:
        exclusions = self._exclusions(above.path)
        return bool(exclusions) and any(patterns.takes_back(path, is_folder) for patterns in exclusions)
