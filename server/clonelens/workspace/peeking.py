"""Cheap looks at files that may be evidence. One that is missing, unreadable or a pipe holds nothing."""

import os


def exists(path: str) -> bool:
    """Several times quicker than `os.path.exists` where the answer is no."""
    try:
        return os.access(path, os.F_OK)
    except ValueError:  # A path that a file states may be no path at all.
        return False


def stamp_of(path: str) -> tuple[int, int, int] | None:
    """Changes when the file does."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def listing(folder: str) -> tuple[list[str], list[str]]:
    """The names of the subfolders, and those of the other entries, each in order."""
    try:
        with os.scandir(folder) as found:
            entries = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in found)
    except OSError:
        return [], []
    return [name for name, is_folder in entries if is_folder], [
        name for name, is_folder in entries if not is_folder
    ]


class Names:
    """A folder's names, looked up one at a time."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def __contains__(self, name: object) -> bool:
        return exists(os.path.join(self._folder, str(name)))
