"""Reads settings files from git's index, where the disk has another version of them or none."""

import os

from clonelens.core.errors import CloneLensError
from clonelens.core.files import is_inside, shown_path
from clonelens.core.settings import SETTINGS_FILES, SettingsReader, read_from_disk
from clonelens.history import git
from clonelens.workspace.checkout import checkout_of


def settings_reader(root: str, is_staged: bool) -> SettingsReader:
    """For all that is staged, or else for the files that a sparse checkout hides, if git has them."""
    checkout = checkout_of(root)
    try:
        index = git.index_of(checkout, *(f"*{name}" for name in SETTINGS_FILES)) if checkout else {}
    except CloneLensError:
        if is_staged:
            raise
        return read_from_disk

    def read(path: str) -> bytes | None:
        if not checkout or not is_inside(path, checkout):
            return read_from_disk(path)
        if not (staged := index.get(path)):  # The index that we read has no links.
            return None if is_staged and not os.path.islink(path) else read_from_disk(path)
        if not is_staged and not staged.is_hidden:
            return read_from_disk(path)
        if not staged.object_id:
            raise CloneLensError(f"{shown_path(path)} has a merge conflict; resolve it, and stage the file")
        try:
            return next(git.blobs(checkout, [staged.object_id]))
        except CloneLensError:  # A partial clone has not fetched it.
            return read_from_disk(path)

    return read
