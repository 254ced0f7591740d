"""What git knows of a checkout: which files it tracks, and how it is set to ignore the others."""

import os
import sys
import unicodedata
from bisect import bisect_left
from functools import cached_property

from clonelens.workspace.peeking import exists, stamp_of


def checkout_of(folder: str) -> str | None:
    """The top of the git checkout that holds a folder."""
    while not is_checkout(folder):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def is_checkout(folder: str) -> bool:
    return exists(os.path.join(folder, ".git"))


class Checkout:
    """Git is asked once, and for tracked files again when its index changes. Without git there are none."""

    def __init__(self, top: str) -> None:
        self._top = top
        self._tracked: list[str] = []
        self._index_stamp: object = None

    @cached_property
    def ignores_case(self) -> bool:
        return self._ask("config", "--bool", "--get", "core.ignoreCase") == "true"

    def exclude_files(self) -> list[str]:
        """The ignore rules that are kept outside the tree, strongest first."""
        home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser(os.path.join("~", ".config"))
        configured = self._ask("config", "--path", "--get", "core.excludesFile")
        personal = os.path.join(home, "git", "ignore") if configured is None else configured
        return [self._own_file("info/exclude"), os.path.join(self._top, personal)]

    def tracks(self, path: str) -> bool:
        """Whether the index holds the path, or any below it."""
        if (stamp := stamp_of(self._index)) != self._index_stamp:
            self._tracked = sorted(self._comparable(self._ask("ls-files", "-z") or "").split("\0"))
            self._index_stamp = stamp
        name = self._comparable(path[len(os.path.join(self._top, "")) :].replace(os.sep, "/"))
        return self._first_from(name) == name or self._first_from(f"{name}/").startswith(f"{name}/")

    def _first_from(self, name: str) -> str:
        position = bisect_left(self._tracked, name)
        return self._tracked[position] if position < len(self._tracked) else ""

    def _comparable(self, names: str) -> str:
        if sys.platform == "darwin":  # Git composes the accents that the file system may keep apart.
            names = unicodedata.normalize("NFC", names)
        return os.fsdecode(os.fsencode(names).lower()) if self.ignores_case else names

    @cached_property
    def _index(self) -> str:
        return self._own_file("index")

    def _own_file(self, name: str) -> str:
        is_plain = os.path.isdir(os.path.join(self._top, ".git")) and "GIT_INDEX_FILE" not in os.environ
        elsewhere = None if is_plain else self._ask("rev-parse", "--git-path", name)
        return os.path.join(self._top, elsewhere or os.path.join(".git", name))

    def _ask(self, *arguments: str) -> str | None:
        from clonelens.workspace.git import git_answer

        return git_answer(self._top, *arguments)
