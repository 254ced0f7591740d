"""Finds what has changed on disk by looking, where an answer must not lag behind as a watcher's events do."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from clonelens.live.changes import LOCAL_EXCLUDES, is_rule_file
from clonelens.syntax.file_kinds import may_be_source
from clonelens.workspace.conventions import UNSEEN_FOLDERS

# A file that is written again within one tick of the disk's clock keeps its stamp. The coarsest tick is 2 s.
_TICK_NANOSECONDS = 2 * 10**9

Stamp = tuple[int, int, int, int, int]


class Stocktaking:
    """Takes one `stat` for each folder and each source file, and lists only the folders that changed."""

    def __init__(self, roots: Sequence[str], admits_folder: Callable[[str], bool]) -> None:
        self._admits_folder = admits_folder
        self._stamps: dict[str, Stamp | None] = {}
        self._listings: dict[str, set[str]] = {}
        self._unsettled: set[str] = set()
        self._fixed = [*roots, *(root + LOCAL_EXCLUDES for root in roots)]
        self.changes()

    def change_rules(self, admits_folder: Callable[[str], bool]) -> None:
        """The next look lists every folder again, since more may be admitted now."""
        if admits_folder != self._admits_folder:
            self._admits_folder = admits_folder
            self._unsettled.update(self._listings)

    def changes(self) -> list[str]:
        """The paths that have changed, come or gone since the last look."""
        recent = time.time_ns() - _TICK_NANOSECONDS
        changed: list[str] = []
        known, self._stamps = self._stamps, {}
        unsettled, self._unsettled = self._unsettled, set()
        waiting = list(known or self._fixed)
        for path in waiting:
            stamp = self._stamps[path] = _stamp_of(path)
            if stamp and stamp[0] > recent:
                self._unsettled.add(path)
            if stamp == known.get(path) and path not in unsettled and (stamp or path in self._fixed):
                continue
            if stamp and os.path.isdir(path) and not os.path.islink(path):
                entries = dict(self._entries(path))
                changed += entries.keys() ^ self._listings.get(path, set())
                self._listings[path] = set(entries)
                waiting += [one for one, matters in entries.items() if matters and one not in known]
                changed += [path] * (stamp[-1] != (known.get(path) or stamp)[-1])
                continue
            self._listings.pop(path, None)
            if not stamp and path not in self._fixed:
                del self._stamps[path]
            # A change of rules has everything read again, which a mere doubt is not worth.
            if stamp != known.get(path) or not is_rule_file(path):
                changed.append(path)
        return changed

    def _entries(self, folder: str) -> Iterator[tuple[str, bool]]:
        """Each with whether it is worth a stamp."""
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    yield entry.path, entry.name not in UNSEEN_FOLDERS and self._admits_folder(entry.path)
                else:
                    yield entry.path, may_be_source(entry.path) or is_rule_file(entry.path)


def _stamp_of(path: str) -> Stamp | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino, status.st_mode
