"""Which changes on disk matter."""

import os
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cache

from clonelens.syntax.file_kinds import may_be_source
from clonelens.workspace.conventions import RULE_FILES, UNSEEN_FOLDERS

LOCAL_EXCLUDES = os.path.join(os.sep, ".git", "info", "exclude")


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
