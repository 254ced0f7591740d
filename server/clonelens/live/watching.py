"""Hears of changes on disk, for clients that do not report them."""

import os
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from clonelens.workspace.conventions import UNSEEN_FOLDERS

# Reading a file makes events too, and so does every change inside a folder.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]
_MAX_WATCHES = 300  # Each has a thread.

Watch = tuple[str, bool]


class Watcher(events.FileSystemEventHandler):
    """Calls `on_change` from another thread, with paths to look at again."""

    def __init__(self, on_change: Callable[[list[str]], None], on_failure: Callable[[str], None]) -> None:
        self._on_change = on_change
        self._on_failure = on_failure
        self._watches: dict[Watch, ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()

    def cover(
        self, roots: Collection[str], omitted: Collection[str], moved: Collection[str] = ()
    ) -> list[str]:
        """Watches the roots but for the omitted folders. Returns the folders that were not watched before.

        A watch does not follow a folder that was `moved`, or removed and made again.
        """
        wanted = set(plan_watches(roots, omitted))
        for watch in [watch for watch in self._watches if watch not in wanted or watch[0] in moved]:
            with suppress(KeyError, OSError):
                self._observer.unschedule(self._watches.pop(watch))
        added = []
        for folder, is_recursive in sorted(wanted - self._watches.keys(), key=lambda watch: watch[::-1]):
            try:
                self._watches[folder, is_recursive] = self._observer.schedule(
                    self, folder, recursive=is_recursive, event_filter=_EVENTS
                )
                added.append(folder)
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
            except OSError as error:
                self._on_failure(
                    f"Cannot watch all of the workspace ({error.strerror}). Changes made outside the editor "
                    "are seen at the next workspace scan; raise the system's limit to see them at once."
                )
        return added

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._on_change([os.fsdecode(path) for path in (event.src_path, event.dest_path) if path])


def plan_watches(roots: Collection[str], omitted: Collection[str]) -> Iterator[Watch]:
    """Folders, and whether to watch below each. Only inotify pays for every folder in a tree."""
    if sys.platform != "linux":
        yield from ((root, True) for root in roots)
        return
    holding = set(roots)
    for path in omitted:
        while (path := os.path.dirname(path)) not in holding:
            holding.add(path)
    pending, planned = sorted(roots), set(roots)
    for folder in pending:
        inner = [path for path in _subfolders(folder) if path not in omitted and path not in planned]
        is_split = folder in holding and len(planned) + len(inner) <= _MAX_WATCHES
        if is_split:
            planned.update(inner)
            pending += [path for path in inner if path in holding]
            yield from ((path, True) for path in inner if path not in holding)
        yield folder, not is_split


def _subfolders(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [
            entry.path
            for entry in entries
            if entry.name not in UNSEEN_FOLDERS and entry.is_dir(follow_symlinks=False)
        ]
    return []
