"""What git ignores, inside a checkout or not."""

import os
from collections.abc import Iterator

from msgspec import Struct

from clonelens.core.files import is_inside
from clonelens.core.globs import Globs
from clonelens.workspace.checkout import Checkout, checkout_of, is_checkout
from clonelens.workspace.inheriting import Inherited
from clonelens.workspace.rule_files import lines_in_tree, lines_of

__all__ = ["IgnoreRules", "checkout_of", "project_top"]


class _Folder(Struct, frozen=True):
    """`layers` are the files of rules, strongest first, each with the folder that its patterns start from."""

    layers: tuple[tuple[str, Globs], ...] = ()
    checkout: Checkout | None = None
    is_ruled_out: bool = False

    def rules_out(self, entry: str, is_folder: bool) -> bool:
        if self.is_ruled_out or not self.layers:
            return self.is_ruled_out
        return not next(self.matching(entry, is_folder), "!").startswith("!")

    def matching(self, entry: str, is_folder: bool) -> Iterator[str]:
        """Strongest first."""
        for prefix, globs in self.layers:
            yield from reversed(globs.matching(entry[len(prefix) :], is_folder))


def project_top(root: str) -> str:
    """The outermost folder whose rules can hold for a root."""
    return checkout_of(root) or (here if is_inside(root, here := os.path.realpath(".")) else root)


class IgnoreRules:
    """The rules that hold below one root.

    Naming a root overrides the rules that would hide it, so a folder in a virtual environment can be scanned.
    """

    def __init__(self, root: str) -> None:
        self._top = project_top(root)
        self._folders = Inherited(self._top, _read(self._top, _Folder()), _below)
        if root != self._top and self._hides(root):
            self._top = root
            self._folders = Inherited(
                root, _read(root, _Folder(checkout=self._folders[root].checkout)), _below
            )

    def ignores(self, folder: str, path: str, is_folder: bool) -> bool:
        """For an entry of a folder. A tracked file is never ignored, nor is a folder on the way to one."""
        above = self._folders[folder]
        return above.rules_out(path, is_folder) and not (above.checkout and above.checkout.tracks(path))

    def mentions(self, path: str) -> bool:
        """Whether a rule to ignore matches a file or a folder above it, even one that is overruled."""
        is_folder = False
        while path != self._top:
            folder = os.path.dirname(path)
            if any(not one.startswith("!") for one in self._folders[folder].matching(path, is_folder)):
                return True
            path, is_folder = folder, True
        return False

    def _hides(self, root: str) -> bool:
        """A rule such as `build/**` hides a folder without matching it."""
        folder = self._folders[root]
        strongest = next(folder.matching(os.path.join(root, "_"), True), "!")
        return folder.is_ruled_out or (strongest.endswith("/**") and not strongest.startswith("!"))


def _below(folder: str, parent: _Folder) -> _Folder:
    return _read(folder, _Folder(parent.layers, parent.checkout, parent.rules_out(folder, True)))


def _read(folder: str, outer: _Folder) -> _Folder:
    """A checkout starts afresh. In a folder that is ruled out, git reads no more rules."""
    if is_checkout(folder):
        outer = _Folder(checkout=(checkout := Checkout(folder)))
        for file in reversed(checkout.exclude_files()):
            outer = _with_layer(outer, folder, lines_of(file))
    file = os.path.join(folder, ".gitignore")
    return outer if outer.is_ruled_out else _with_layer(outer, folder, lines_in_tree(file))


def _with_layer(outer: _Folder, folder: str, patterns: list[str]) -> _Folder:
    if not patterns:
        return outer
    globs = Globs(patterns, bool(outer.checkout and outer.checkout.ignores_case))
    return _Folder(((os.path.join(folder, ""), globs), *outer.layers), outer.checkout)
