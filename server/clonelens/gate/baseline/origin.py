"""The commit that holds a baseline, and the recorded code that it still has."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from clonelens.core.errors import CloneLensError
from clonelens.core.files import is_inside
from clonelens.core.text import decode
from clonelens.gate.baseline.file import is_version_1
from clonelens.gate.baseline.records import FileRecord, digest_of, spell_outline
from clonelens.history import git
from clonelens.history.present import Present
from clonelens.history.snapshots import Snapshot, snapshot_of


class Origin:
    """`text` is the baseline's, or None where there is none. It may still hold records of format 1."""

    def __init__(self, present: Present, file: str, text: str | None, has_version_1: bool) -> None:
        self._present, self._file, self.text, self._has_version_1 = present, file, text, has_version_1

    @cached_property
    def commit(self) -> str | None:
        """The one that holds the baseline as it is or, after partial updates, as format 1 last was."""
        checkout, file = self._present.checkout, os.path.realpath(self._file)
        if not checkout or (text := self.text) is None or not is_inside(file, checkout):
            return None
        is_migrating = self._has_version_1 and not is_version_1(text)
        for commit, content in git.versions_of(checkout, file):
            if is_version_1(decode(content)) if is_migrating else decode(content) == text:
                return commit
            if not is_migrating:
                break
        return None

    def code_of(self, lines: Mapping[str, FileRecord]) -> dict[str, Snapshot]:
        """Only where the commit has the very file that was recorded, so nothing else is accepted with it."""
        checkout, found = self._present.checkout, dict[str, Snapshot]()
        if not lines or not checkout or not self.commit:
            return found
        wanted = {path: one for path, one in git.files_of(checkout, self.commit).items() if path in lines}
        with suppress(CloneLensError):  # A partial clone lacks that commit's files.
            contents = list(zip(wanted, git.blobs(checkout, list(wanted.values())), strict=True))
            for path, parsed in self._present.engine.parse_files(contents):
                if not parsed.skipped and digest_of(parsed.file.text) == lines[path].digest:
                    found[path] = snapshot_of(path, parsed)
        # Another release may have cut the file into other phrases, and its records go by those.
        return {
            path: one
            for path, one in found.items()
            if spell_outline(one.phrases, one.functions) == lines[path].outline.partition(":")[0]
        }
