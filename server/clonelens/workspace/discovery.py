"""Lists the source files below the roots, and says why it passes over the others."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache

from clonelens.core.files import is_inside, shown_path
from clonelens.core.path_patterns import PathPatterns
from clonelens.core.results import Omission
from clonelens.core.settings import Configuration
from clonelens.workspace.conventions import UNSEEN_FOLDERS, is_test_path, may_hold_tests, suggested_reason
from clonelens.workspace.peeking import Names
from clonelens.workspace.sieve import EXCLUDED, Exclusions, Folder, Sieve

_JUNCTION_TAG = 0xA0000003
UNREADABLE = "unreadable"
# Of a file that no rule passes over, but that is in no language.
NOT_READ = "not read"
# These concern files that a user expects to be read, so reports name them rather than count them.
SKIP_REASONS = frozenset({UNREADABLE, "minified", "generated", "not a regular file", "dangling link"})


class Discovery:
    """Roots are absolute files or folders with links resolved. Links below them are not followed.

    Patterns may stand in for a configuration, where no settings file counts. The folders in `apart` are
    excluded too. Files of rules are read once; all other evidence is looked at afresh.
    """

    def __init__(
        self,
        roots: Sequence[str],
        configuration: Configuration | PathPatterns,
        is_source: Callable[[str], object],
        apart: Collection[str] = (),
    ) -> None:
        self._roots = sorted(set(roots), key=lambda root: (-len(root), root))
        self._is_source = is_source
        self._apart = apart
        exclusions: Exclusions = (
            configuration.exclusions
            if isinstance(configuration, Configuration)
            else lambda _: [configuration]
        )
        self._sieves = {
            root: Sieve(root, exclusions, is_source) for root in self._roots if not os.path.isfile(root)
        }
        self._top = top_folder(roots)
        # The folders called vendor, dist and the like, with the reason that the last look gave each.
        self._doubtful: dict[str, str | None] = {}
        self._holds_tests = cache(lambda folder: may_hold_tests(os.path.join(self._top, folder)))

    def look(self, path: str) -> Iterator[str | Omission]:
        """The source files at or below a path now, and what was passed over there."""
        self._holds_tests.cache_clear()
        folder, name = os.path.split(path)
        root = self._root_of(path)
        if root and root != path and os.path.lexists(path) and (above := self._entered(folder, root)):
            is_link = os.path.islink(path)
            if is_link or not os.path.isdir(path):
                yield from self._visit(path, name, os.path.isfile(path), is_link, above, self._sieves[root])
            elif name not in UNSEEN_FOLDERS:
                yield from self._walk(path, above, self._sieves[root])
        for inner in self._roots:
            if is_inside(inner, path):
                if inner in self._sieves and os.path.isdir(inner):
                    yield from self._walk(inner, None, self._sieves[inner])
                elif os.path.isfile(inner):
                    yield inner if self._is_source(inner) else Omission(inner, NOT_READ)

    def admits_buffer(self, path: str) -> bool:
        """Whether an open document takes part. One outside every root does, since the user opened it."""
        root = self._root_of(path)
        if root is None or root == path:
            return True
        folder, name = os.path.split(path)
        if not (above := self._entered(folder, root)):
            return False
        sieve = self._sieves[root]
        return not (sieve.ruled_out(path, False, above) or sieve.file_reason(path, name, above))

    def admits_folder(self, path: str) -> bool:
        """Whether files in a folder could take part, and so whether it is worth watching."""
        root = self._root_of(path)
        return root is not None and self._entered(path, root) is not None

    def matches_ignore_rule(self, path: str) -> bool:
        """Whether a rule of git's names a file or a folder above it, even if it is tracked or taken back."""
        root = self._root_of(path)
        return root in self._sieves and root != path and self._sieves[root].ignore_rules.mentions(path)

    def affected_by(self, paths: Iterable[str]) -> set[str]:
        """The other paths to look at again after these changed, since these may be evidence about them."""
        affected: set[str] = set()
        is_entered: dict[str, bool] = {}
        for path in paths:
            if (root := self._root_of(path)) in self._sieves and root != path:
                if (folder := os.path.dirname(path)) not in is_entered:
                    is_entered[folder] = self.admits_folder(folder)
                if is_entered[folder]:
                    affected |= self._sieves[root].compiled_files.outputs_of(path)
        for path, reason in self._doubtful.items():
            parent, root = os.path.dirname(path), self._root_of(path)
            is_near = any(is_inside(folder, parent) for folder in is_entered)
            above = self._entered(parent, root) if root and is_near else None
            if root and above and self._sieves[root].folder(path, Names(path), above).reason != reason:
                affected.add(path)
        return affected

    def is_test(self, path: str) -> bool:
        relative = shown_path(path, self._top) if is_inside(path, self._top) else os.path.basename(path)
        return is_test_path(relative, self._holds_tests)

    def _root_of(self, path: str) -> str | None:
        return next((root for root in self._roots if is_inside(path, root)), None)

    def _walk(self, start: str, outer: Folder | None, sieve: Sieve) -> Iterator[str | Omission]:
        """A root has no folder above it."""
        pending = [(start, outer)]
        while pending:
            path, above = pending.pop()
            if above and (reason := self._ruled_out(path, above, sieve)):
                yield Omission(path, reason)
                continue
            entries, failure = _entries(path)
            folder = sieve.folder(path, entries, above) if above else Folder(path, entries)
            if above and suggested_reason(os.path.basename(path)):
                self._doubtful[path] = folder.reason
            if folder.reason and not folder.is_entered:
                yield Omission(path, folder.reason)
                continue
            if failure:
                yield Omission(path, UNREADABLE, detail=failure.strerror or "")
            for name, entry in entries.items():
                if entry.path in self._roots:
                    continue
                if sys.platform == "win32" and _is_junction(entry):
                    yield Omission(entry.path, "symbolic link")
                elif entry.is_dir(follow_symlinks=False):
                    if name not in UNSEEN_FOLDERS:
                        pending.append((entry.path, folder))
                else:
                    is_file = entry.is_file(follow_symlinks=False)
                    yield from self._visit(entry.path, name, is_file, entry.is_symlink(), folder, sieve)

    def _visit(
        self, path: str, name: str, is_file: bool, is_link: bool, above: Folder, sieve: Sieve
    ) -> Iterator[str | Omission]:
        if self._is_source(path) or (is_link and os.path.isdir(path)):
            yield _judged(path, name, is_file, is_link, above, sieve)
        elif is_file and not is_link and name not in UNSEEN_FOLDERS and not sieve.hides(path, name, above):
            yield Omission(path, NOT_READ)

    def _entered(self, path: str, root: str) -> Folder | None:
        """The folder, if a walk would enter it. From the top down, so that nothing else is ever read."""
        if not (sieve := self._sieves.get(root)):
            return None
        folder = Folder(root, Names(root))
        for name in filter(None, path[len(root) :].split(os.sep)):
            inner = os.path.join(folder.path, name)
            if name in UNSEEN_FOLDERS or os.path.islink(inner) or self._ruled_out(inner, folder, sieve):
                return None
            folder = sieve.folder(inner, Names(inner), folder)
            if not folder.is_entered:
                return None
        return folder

    def _ruled_out(self, folder: str, above: Folder, sieve: Sieve) -> str | None:
        return EXCLUDED if folder in self._apart else sieve.ruled_out(folder, True, above)


def _judged(
    path: str, name: str, is_file: bool, is_link: bool, above: Folder, sieve: Sieve
) -> str | Omission:
    reason = sieve.ruled_out(path, False, above)
    if not reason and is_link:
        reason = above.reason or ("symbolic link" if os.path.exists(path) else "dangling link")
    elif not reason:
        reason = sieve.file_reason(path, name, above) if is_file else "not a regular file"
    return Omission(path, reason) if reason else path


def _entries(folder: str) -> tuple[dict[str, os.DirEntry[str]], OSError | None]:
    """A folder that has vanished is empty, and no failure."""
    try:
        with os.scandir(folder) as listing:
            return {entry.name: entry for entry in listing}, None
    except OSError as error:
        return {}, None if isinstance(error, FileNotFoundError) else error


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows' other kind of link, which passes for a plain folder."""
    return getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION_TAG


def top_folder(roots: Sequence[str]) -> str:
    """The innermost folder that holds every root."""
    folders = [os.path.dirname(root) if os.path.isfile(root) else root for root in roots] or [os.getcwd()]
    drive = os.path.splitdrive(folders[0])[0]
    return os.path.commonpath([folder for folder in folders if os.path.splitdrive(folder)[0] == drive])
