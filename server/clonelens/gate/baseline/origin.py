"""The commit that holds a baseline, and the recorded code that git still has."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from clonelens.core.errors import CloneLensError
from clonelens.core.files import is_inside
from clonelens.core.text import decode
from clonelens.gate.baseline.file import is_version_1
from clonelens.gate.baseline.records import FileRecord, digest_of, spell_outline
from clonelens.history import git
from clonelens.history.log import file_changes, sizes_of
from clonelens.history.present import Present
from clonelens.history.snapshots import Snapshot, snapshot_of
from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.more_languages import NOTEBOOK
from clonelens.syntax.screening import MAX_FILE_BYTES

_MOST_COMMITS, _COMMITS_PER_CALL = 1000, 200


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
        """Only where git has the very file that was recorded, so nothing else is accepted with it."""
        contents = self._recorded({path: line.digest for path, line in lines.items()})
        parsed = self._present.engine.parse_files(contents.items())
        found = {path: snapshot_of(path, one) for path, one in parsed if not one.skipped}
        # Another release may have cut the file into other phrases, and its records go by those.
        return {
            path: one
            for path, one in found.items()
            if spell_outline(one.phrases, one.functions) == lines[path].outline.partition(":")[0]
        }

    def _recorded(self, digests: Mapping[str, str]) -> dict[str, bytes]:
        """The contents that have these digests, by path."""
        checkout, found = self._present.checkout, dict[str, bytes]()
        if not digests or not checkout or not (start := self.commit or git.commit_of(checkout, "HEAD")):
            return found
        with suppress(CloneLensError):  # A partial clone may lack even the listings of older commits.
            for commits, versions in _versions_from(checkout, start):
                wanted = {one for one in versions if one[0] in digests and one[0] not in found}
                sizes = sizes_of(checkout, {object_id for _, object_id in wanted}, commits)
                at_hand = [one for one in wanted if 0 < sizes.get(one[1], 0) <= MAX_FILE_BYTES]
                blobs = git.blobs(checkout, [object_id for _, object_id in at_hand])
                for (path, _), content in zip(at_hand, blobs, strict=True):
                    if digest_of(self._text_of(path, content)) == digests[path]:
                        found[path] = content
                if len(found) == len(digests):
                    break
        return found

    def _text_of(self, path: str, content: bytes) -> bytes:
        """As a parsed file has it. Only a notebook must be parsed for that."""
        if language_of(path, content) != NOTEBOOK:
            return decode(content).encode(errors="replace")
        return b"".join(one.file.text for _, one in self._present.engine.parse_files([(path, content)]))


def _versions_from(checkout: str, start: str) -> Iterator[tuple[list[str], Iterable[tuple[str, str]]]]:
    """The paths and object ids of a commit's files, and then of those before it, with the commits asked.

    A merge or an update of some paths leaves records that are older than the baseline's own commit.
    """
    yield [start], git.files_of(checkout, start).items()
    commits = git.latest_commits(checkout, start, _MOST_COMMITS)
    for first in range(0, len(commits), _COMMITS_PER_CALL):
        batch = commits[first : first + _COMMITS_PER_CALL]
        versions = (
            (os.path.join(checkout, *change.name.split("/")), object_id)
            for changes in file_changes(checkout, batch).values()
            for change in changes
            for object_id in filter(None, (change.old, change.new))
        )
        yield batch, versions
