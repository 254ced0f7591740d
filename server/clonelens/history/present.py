"""The files that a change has led to: those on disk, those that a sparse checkout hides, or the index."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from clonelens.core.errors import CloneLensError
from clonelens.core.files import folders_above
from clonelens.core.results import Omission
from clonelens.core.settings import SETTINGS_FILES
from clonelens.engine.engine import Engine
from clonelens.history import git
from clonelens.history.stored_rules import covering, passed_over_in
from clonelens.syntax.file_kinds import is_source, may_be_source
from clonelens.syntax.screening import MAX_FILE_BYTES
from clonelens.workspace.checkout import checkout_of
from clonelens.workspace.compiled import COMPILED
from clonelens.workspace.contents import SkippedFileError, read_source
from clonelens.workspace.conventions import GENERATED, RULE_FILES, VENDORED, suggested_reason
from clonelens.workspace.discovery import NOT_READ, UNREADABLE
from clonelens.workspace.sieve import EXCLUDED

NOT_FETCHED = "outside the sparse checkout, and not in this clone"
IGNORED = "git-ignored"
_UNTRACKED = "untracked"
# Settings are read from the index anyway, and no tracked file is ignored.
_EVIDENCE_FILES = set(RULE_FILES) - {*SETTINGS_FILES, ".gitignore"}
# What stands at such a place is no source file of the project, whatever stood there before.
_NO_FILE = frozenset({IGNORED, NOT_READ, COMPILED, "symbolic link", "dangling link", "not a regular file"})


class Present:
    """Reads them into an engine whose first root is the top of the project.

    With `is_staged`, the index stands in for the disk. If `named` are all files that git tracks, as a hook
    names them, untracked files are no part of the change, and are left out.
    """

    def __init__(
        self, engine: Engine, flags: Mapping[str, Any], is_staged: bool = False, named: Collection[str] = ()
    ) -> None:
        self.engine, self.root = engine, engine.roots[0]
        self.is_staged, self._flags = is_staged, flags
        self.checkout = checkout_of(self.root)
        self._index: dict[str, git.Staged] = {}
        try:
            self._index = git.index_of(self.checkout) if self.checkout else {}
        except CloneLensError:
            if is_staged:
                raise
            self.checkout = None
        engine.update(engine.roots)
        self._omissions = dict(engine.passed_over())
        # The object ids of the source files whose content is git's, and not the disk's.
        self._stored: git.Files = {}
        if is_staged or (named and all(path in self._index for path in named)):
            untracked = engine.paths - self._index.keys()
            self._omissions |= {path: Omission(path, _UNTRACKED) for path in untracked}
            engine.forget(untracked)
        self._read_from_index()

    def is_gone(self, path: str) -> bool:
        """Whether the project no longer has a source file here. One that is only left out is still there.

        The listing decides and not the disk, which may not tell `Cart.py` from `cart.py`.
        """
        if path in self.engine.paths:
            return False
        omission = covering(path, self._omissions, self.engine.roots)
        if omission and omission.reason in _NO_FILE:
            return True
        if self.is_staged or path in self._stored:
            return path not in self._index
        if omission is None and may_be_source(path):
            return True
        return not (omission and omission.reason == UNREADABLE) and not os.path.isfile(path)

    def is_untracked(self, path: str) -> bool:
        """Before git tracks anything, that says nothing of one file."""
        return bool(self._index) and path not in self._index and checkout_of(path) == self.checkout

    def excluded(self) -> list[str]:
        """The files and folders that the settings leave out, but for those that git ignores anyway."""
        paths = {one.path for one in self._omissions.values() if one.reason == EXCLUDED}
        if paths and self.checkout:
            real = [path for path in paths if not os.path.islink(path)]
            files = {*self._index, *git.untracked_in(self.checkout, real)}
            folders = set(map(os.path.dirname, files))
            paths &= files.union(folders, *map(folders_above, folders))
        return sorted(paths)

    def holds(self, path: str, object_id: str | None) -> bool:
        """Whether a file has the content of a blob."""
        if object_id is None or path in self._stored:
            return object_id is not None and self._stored[path] == object_id
        parsed, staged = self.engine.file(path), self._index.get(path)
        is_read = bool(parsed and not parsed.skipped)
        if parsed and is_read and git.is_blob(parsed.file.text, object_id):
            return True
        # Git's notes spare reading a whole vendored folder, and are all there is of an unreadable file.
        if (
            staged
            and staged.object_id
            and not is_read
            and (staged.looks_like(path) or not os.path.exists(path))
        ):
            return staged.object_id == object_id
        content = self.content(path)
        return content is not None and git.is_blob(content, object_id)

    def content(self, path: str) -> bytes | None:
        """None where it cannot be read."""
        with suppress(SkippedFileError, CloneLensError):
            if path in self._stored:
                return next(git.blobs(self.root, [self._stored[path]]))
            return read_source(path, 10 * MAX_FILE_BYTES)
        return None

    def skipped(self) -> list[Omission]:
        """The source files that could not be used, although no rule leaves them out."""
        return [
            *self.engine.skipped(),
            *(one for one in self._omissions.values() if one.reason == NOT_FETCHED),
        ]

    def unread(self) -> list[Omission]:
        """The project's source files and folders that are not compared."""
        files = (
            Omission(path, one.skipped)
            for path in self.engine.paths
            if (one := self.engine.file(path)) and one.skipped
        )
        others = (
            one for one in self._omissions.values() if one.reason not in (IGNORED, NOT_READ, _UNTRACKED)
        )
        return sorted((*files, *others), key=lambda one: one.path)

    def unread_files(self) -> list[Omission]:
        """The same, with each folder's source files in its place as far as git can list them."""
        found = {one.path: one for one in self.unread()}
        folders = {path for path in found.keys() - self._index if not is_source(path) or os.path.isdir(path)}
        listed: list[str] = []
        if folders and self.checkout:
            prefixes = tuple(os.path.join(folder, "") for folder in folders)
            real = [folder for folder in folders if not os.path.islink(folder)]
            others = git.untracked_in(self.checkout, real) if real and not self.is_staged else []
            listed = [
                path for path in (*self._index, *others) if path.startswith(prefixes) and is_source(path)
            ]
        for path in listed:
            omission = covering(path, self._omissions, self.engine.roots)
            if omission and path not in self.engine.paths and not self.is_gone(path):
                found[path] = Omission(path, omission.reason, detail=omission.detail)
        return [
            one
            for path, one in sorted(found.items())
            if (one.reason == UNREADABLE or path not in folders)
            and (not self.is_staged or path in self._index)
        ]

    def passed_over_in(
        self, files: git.Files, asked: Collection[str], lacking: Collection[str]
    ) -> dict[str, Omission]:
        """Those of a commit's or the index's files that the rules would leave out if they were on disk."""
        return passed_over_in(files, asked, self.engine.roots, self._flags, lacking) if asked else {}

    def _read_from_index(self) -> None:
        """A file that is on disk too is admitted there, and any other by its neighbours in the index.

        So is a staged change that the disk would leave out on evidence, and any file whose evidence on disk
        is not what is staged.
        """
        engine, absent, altered = self.engine, dict[str, str](), dict[str, str]()
        for path, staged in self._index.items():
            if not staged.object_id or not (self.is_staged or staged.is_hidden) or not may_be_source(path):
                continue
            if self.is_staged and self._has_other_evidence(path):
                absent[path] = staged.object_id
            elif path in engine.paths:
                if self.is_staged and not self.holds(path, staged.object_id):
                    altered[path] = staged.object_id
            elif self._is_ruled_out_on_disk(path, staged.object_id):
                self._stored |= {path: staged.object_id} if self.is_staged else {}
            else:
                absent[path] = staged.object_id
        if absent:
            files = {path: one.object_id for path, one in self._index.items() if one.object_id}
            lacking = git.missing_objects(self.root, ["HEAD"])
            left_out = self.passed_over_in(files, absent, lacking)
            self._stored |= absent
            for path, object_id in absent.items():
                omission = left_out.get(path)
                may_be_script = omission and omission.reason == NOT_READ and self._index[path].is_executable
                if object_id in lacking and (may_be_script or not omission):
                    omission = Omission(path, NOT_FETCHED)
                if omission:
                    self._omissions[omission.path] = omission
                    engine.forget([path])
                else:
                    self._omissions.pop(path, None)
                    altered[path] = object_id
        self._stored |= altered
        engine.forget(altered)  # What git holds may be in no language.
        engine.substitute(zip(altered, git.blobs(self.root, list(altered.values())), strict=True))

    def _is_ruled_out_on_disk(self, path: str, object_id: str) -> bool:
        """That a file is in no language says nothing of other content."""
        omission = covering(path, self._omissions, self.engine.roots)
        if not omission or not os.path.isfile(path):
            return False
        if self.is_staged and omission.reason in (COMPILED, GENERATED, VENDORED):
            return self._committed.get(path) == object_id
        return omission.reason != NOT_READ or self.holds(path, object_id)

    def _has_other_evidence(self, path: str) -> bool:
        """Whether a rule above it, or what may be its source, differs between the disk and the index.

        If it is read in a folder such as vendor, that goes for the other files there too.
        """
        folders, doubtful, stems = self._unstaged_evidence
        if path.startswith(doubtful) and path in self.engine.paths:
            return True
        return path.startswith(folders) or os.path.basename(path).partition(".")[0] in stems

    @cached_property
    def _unstaged_evidence(self) -> tuple[tuple[str, ...], tuple[str, ...], set[str]]:
        shown = {path: one for path, one in self._index.items() if not one.is_hidden}
        untracked = git.untracked_in(self.root, [self.root])
        unstaged = [*untracked, *(path for path, one in shown.items() if not one.looks_like(path))]
        rules = (
            path
            for path in unstaged
            if any(fnmatchcase(os.path.basename(path), pattern) for pattern in _EVIDENCE_FILES)
            and not (path in shown and git.is_blob(self.content(path) or b"", shown[path].object_id or ""))
        )
        come_or_gone = (path for path in unstaged if path not in shown or not os.path.lexists(path))
        above = {
            folder for path in unstaged for folder in folders_above(path) if len(folder) > len(self.root)
        }
        return (
            tuple(os.path.join(os.path.dirname(path), "") for path in rules),
            tuple(os.path.join(one, "") for one in above if suggested_reason(os.path.basename(one))),
            {os.path.basename(path).partition(".")[0] for path in come_or_gone if may_be_source(path)},
        )

    @cached_property
    def _committed(self) -> git.Files:
        head = git.commit_of(self.root, "HEAD")
        return git.files_of(self.root, head) if head else {}
