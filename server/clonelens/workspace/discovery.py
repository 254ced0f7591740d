"""Lists the source files below the roots, and says why it passes over the others."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence

from clonelens.core.files import is_inside, shown_path
from clonelens.core.results import Omission
from clonelens.core.settings import Configuration
from clonelens.workspace import conventions
from clonelens.workspace.ignore import IgnoreRules

_JUNCTION_TAG = 0xA0000003
UNREADABLE = "unreadable"
# These concern files that a user expects to be read, so reports name them rather than count them.
SKIP_REASONS = frozenset({UNREADABLE, "minified", "generated", "not a regular file", "dangling link"})


class Discovery:
    """Roots are absolute files or folders with links resolved. Links below them are not followed."""

    def __init__(
        self, roots: Sequence[str], configuration: Configuration, is_source: Callable[[str], object]
    ) -> None:
        self._roots = sorted(set(roots), key=lambda root: (-len(root), root))
        self._configuration = configuration
        self._is_source = is_source
        self._rules = {root: IgnoreRules(root) for root in self._roots if not os.path.isfile(root)}
        self._top = top_folder(roots)

    def look(self, path: str) -> Iterator[str | Omission]:
        """The source files at or below a path now, and what was passed over there."""
        root = self._root_of(path)
        if root and root != path and os.path.lexists(path) and not self._is_below_omission(path, root):
            name = os.path.basename(path)
            yield from self._visit(
                path, name, os.path.isdir(path), os.path.isfile(path), os.path.islink(path), root
            )
        for inner in self._roots:
            if is_inside(inner, path):
                if os.path.isdir(inner):
                    yield from self._walk(inner, inner)
                elif os.path.isfile(inner) and self._is_source(inner):
                    yield inner

    def admits_buffer(self, path: str) -> bool:
        """Whether an open document takes part. One outside every root does, since the user opened it."""
        root = self._root_of(path)
        if root is None or root == path:
            return True
        reason = self._reason(path, False, root) or conventions.file_name_reason(os.path.basename(path))
        return not reason and not self._is_below_omission(path, root)

    def admits_folder(self, path: str) -> bool:
        """Whether files in a folder could take part, and so whether it is worth watching."""
        root = self._root_of(path)
        return root is not None and not self._is_below_omission(os.path.join(path, "_"), root)

    def is_test(self, path: str) -> bool:
        relative = shown_path(path, self._top) if is_inside(path, self._top) else os.path.basename(path)
        return conventions.is_test_path(relative)

    def _root_of(self, path: str) -> str | None:
        return next((root for root in self._roots if is_inside(path, root)), None)

    def _walk(self, start: str, root: str) -> Iterator[str | Omission]:
        pending = [start]
        while pending:
            folder = pending.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: entry for entry in listing}
            except OSError as error:
                if not isinstance(error, FileNotFoundError):
                    yield Omission(folder, UNREADABLE, detail=error.strerror or "")
                continue
            if folder != root and (reason := conventions.folder_reason(folder, entries)):
                yield Omission(folder, reason)
                continue
            for name, entry in entries.items():
                if entry.path in self._roots:
                    continue
                if sys.platform == "win32" and _is_junction(entry):
                    yield Omission(entry.path, "symbolic link")
                elif not entry.is_dir(follow_symlinks=False):
                    is_file = entry.is_file(follow_symlinks=False)
                    yield from self._visit(entry.path, name, False, is_file, entry.is_symlink(), root)
                elif name not in conventions.UNSEEN_FOLDERS:
                    if reason := self._reason(entry.path, True, root):
                        yield Omission(entry.path, reason)
                    else:
                        pending.append(entry.path)

    def _visit(
        self, path: str, name: str, is_folder: bool, is_file: bool, is_link: bool, root: str
    ) -> Iterator[str | Omission]:
        if is_folder and not is_link:
            if name not in conventions.UNSEEN_FOLDERS:
                reason = self._reason(path, True, root)
                yield from [Omission(path, reason)] if reason else self._walk(path, root)
        elif self._is_source(name) or (is_link and os.path.isdir(path)):
            reason = self._reason(path, False, root)
            if not reason and is_link:
                reason = "symbolic link" if os.path.exists(path) else "dangling link"
            elif not reason:
                reason = conventions.file_name_reason(name) if is_file else "not a regular file"
            yield Omission(path, reason) if reason else path

    def _reason(self, path: str, is_folder: bool, root: str) -> str | None:
        if self._configuration.excludes(path, is_folder):
            return "excluded"
        if root in self._rules and self._rules[root].ignores(path, is_folder):
            return "git-ignored"
        return conventions.folder_name_reason(os.path.basename(path)) if is_folder else None

    def _is_below_omission(self, path: str, root: str) -> bool:
        """Checks from the top down, so that nothing inside an ignored folder is ever read."""
        folder = root
        for name in path[len(root) :].strip(os.sep).split(os.sep)[:-1]:
            folder = os.path.join(folder, name)
            if (
                name in conventions.UNSEEN_FOLDERS
                or os.path.islink(folder)
                or self._reason(folder, True, root)
            ):
                return True
            if conventions.folder_reason(folder, _Entries(folder)):
                return True
        return False


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows' other kind of link, which passes for a plain folder."""
    return getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION_TAG


class _Entries:
    """A folder's names, looked up one at a time."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def __contains__(self, name: object) -> bool:
        return os.path.lexists(os.path.join(self._folder, str(name)))


def top_folder(roots: Sequence[str]) -> str:
    """The innermost folder that holds every root."""
    folders = [os.path.dirname(root) if os.path.isfile(root) else root for root in roots] or [os.getcwd()]
    drive = os.path.splitdrive(folders[0])[0]
    return os.path.commonpath([folder for folder in folders if os.path.splitdrive(folder)[0] == drive])
