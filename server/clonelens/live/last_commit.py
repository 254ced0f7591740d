"""The files of a checkout's last commit. Only those that differ from the workspace's are read."""

import os
from collections.abc import Collection
from contextlib import suppress

from clonelens.core.errors import CloneLensError
from clonelens.core.fragments import ParsedFile
from clonelens.engine.engine import Engine
from clonelens.history import git
from clonelens.syntax.file_kinds import may_be_source
from clonelens.workspace.git import git_answer
from clonelens.workspace.peeking import stamp_of

# Whatever moves HEAD writes to one of these, or to the file of its branch.
_WITNESSES = ("HEAD", "logs/HEAD", "MERGE_HEAD", "packed-refs", "reftable/tables.list")
_NO_FILE = ParsedFile()


class LastCommit:
    """None `exists` before the first commit, or where git is missing or cannot read the repository.

    During a merge, a file that is as either side has it counts as unchanged.
    """

    def __init__(self, checkout: str) -> None:
        self._checkout = checkout
        self._stamps: dict[str, object] = {}
        self._sides: list[git.Files] = []
        # Each file as it was when last asked about, and as the commit has it if that differs.
        self._known: dict[str, tuple[ParsedFile, ParsedFile | None]] = {}
        self._committed: dict[str, ParsedFile] = {}
        with suppress(CloneLensError):
            names = [*_WITNESSES, git_answer(checkout, "symbolic-ref", "--quiet", "HEAD") or "HEAD"]
            # One at a time, since git parts its answers by line breaks, which a path may have too.
            answers = (git_answer(checkout, "rev-parse", "--git-path", one) for one in names)
            files = [os.path.join(checkout, one) for one in answers if one]
            self._stamps = {file: stamp_of(file) for file in files}
            self._sides = [git.files_of(checkout, commit) for commit in git.merge_bases(checkout, ["HEAD"])]

    @property
    def exists(self) -> bool:
        return bool(self._sides)

    def has_moved(self) -> bool:
        return any(stamp_of(file) != stamp for file, stamp in self._stamps.items())

    def earlier(self, engine: Engine, paths: Collection[str]) -> dict[str, ParsedFile]:
        """Those of some files that have changed, as they were. One that has come since was empty."""
        today = {path: parsed for path in paths if (parsed := engine.file(path)) and not parsed.skipped}
        fresh = {path: one for path, one in today.items() if self._known.get(path, (None,))[0] is not one}
        changed = {
            path
            for path, parsed in fresh.items()
            if not any(path in side and git.is_blob(parsed.file.text, side[path]) for side in self._sides)
        }
        self._read(engine, changed - self._committed.keys())
        for path, parsed in fresh.items():
            old = self._committed.get(path, _NO_FILE) if path in changed else parsed
            # The text is not the blob where a file has another encoding, or is a notebook.
            self._known[path] = parsed, None if old.file.text == parsed.file.text else old
        return {path: was for path in today if (was := self._known[path][1])}

    def deleted(self, engine: Engine, most: int) -> dict[str, ParsedFile]:
        """Its source files that are gone from the disk, unless they are more than `most`."""
        unread = {path for side in self._sides for path in side.keys() - engine.paths}
        gone = {path for path in unread if may_be_source(path) and not os.path.lexists(path)}
        if len(gone) > most:
            return {}
        self._read(engine, gone - self._committed.keys())
        return {path: self._committed[path] for path in gone & self._committed.keys()}

    def _read(self, engine: Engine, paths: Collection[str]) -> None:
        object_ids = {path: side[path] for side in self._sides for path in paths if path in side}
        with suppress(CloneLensError):  # A partial clone may lack them.
            contents = list(
                zip(object_ids, git.blobs(self._checkout, list(object_ids.values())), strict=True)
            )
            self._committed.update(engine.parse_files(contents))
