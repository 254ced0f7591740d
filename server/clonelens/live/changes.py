"""Which changes on disk matter."""

import os
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache

from clonelens.core.files import folders_above
from clonelens.syntax.file_kinds import may_be_source
from clonelens.workspace.checkout import Checkout, checkout_of
from clonelens.workspace.conventions import RULE_FILES, UNSEEN_FOLDERS
from clonelens.workspace.peeking import stamp_of

LOCAL_EXCLUDES = os.path.join(os.sep, ".git", "info", "exclude")


class UnwatchedRules:
    """The files of rules that no watcher hears of: those above the roots, and git's own."""

    def __init__(self, roots: Sequence[str]) -> None:
        above = {folder for root in roots for folder in folders_above(root)}
        files = [os.path.join(folder, name) for folder in above for name in RULE_FILES if "*" not in name]
        files += [
            file for top in set(map(checkout_of, roots)) if top for file in Checkout(top).exclude_files()
        ]
        self._stamps = {file: stamp_of(file) for file in files}

    def have_changed(self) -> bool:
        return any(stamp_of(file) != stamp for file, stamp in self._stamps.items())


def is_rule_file(path: str) -> bool:
    """Whether it holds settings or ignore rules, which an engine reads once."""
    name = os.path.basename(path)
    return any(fnmatchcase(name, pattern) for pattern in RULE_FILES) or path.endswith(LOCAL_EXCLUDES)


def worth_a_look(paths: Iterable[str], admits_folder: Callable[[str], bool]) -> list[str]:
    """Drops the noise of builds, package installs and version control."""
    admits = cache(admits_folder)
    return [
        path
        for path in paths
        if path.endswith(LOCAL_EXCLUDES)
        or (
            os.path.basename(path) not in UNSEEN_FOLDERS
            and (admits(os.path.dirname(path)) or admits(path))
            and (may_be_source(path) or is_rule_file(path) or not os.path.isfile(path))
        )
    ]
