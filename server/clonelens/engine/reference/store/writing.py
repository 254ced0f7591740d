"""Who may write to an index folder, and what they may delete there."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

from clonelens.core.errors import CloneLensError, WriteError
from clonelens.core.files import shown_path
from clonelens.core.progress import Observer
from clonelens.engine.reference.store import manifest, shards

_LOCK = "lock"
_DRAFT = r"\.{}\.[0-9a-f]+\.tmp"
_SHARD_OR_DRAFT = re.compile(f"{shards.NAME_PATTERN}|{_DRAFT.format(shards.NAME_PATTERN)}")
_MANIFEST_DRAFT = re.compile(_DRAFT.format(re.escape(manifest.FILE)))


def check_target(index: str) -> None:
    """An index goes into a new folder, an empty one, or another index."""
    if not os.path.lexists(index):
        return
    if not os.path.isdir(index) or (os.listdir(index) and not manifest.looks_like_index(index)):
        raise CloneLensError(
            f"{shown_path(index)} exists and is not a clonelens index; name a new or empty folder"
        )
    if os.path.islink(os.path.join(index, shards.FOLDER)):
        raise CloneLensError(f"cannot write to {shown_path(index)}: its {shards.FOLDER} is a link")


@contextmanager
def sole_writer(index: str, observer: Observer) -> Iterator[None]:
    """Waits for any other writer. The system frees the lock of one that is killed. Readers need no lock."""
    from filelock import FileLock

    check_target(index)
    with ExitStack() as held:
        try:
            os.makedirs(os.path.join(index, shards.FOLDER), exist_ok=True)
            lock = FileLock(os.path.join(index, shards.FOLDER, _LOCK))
            try:
                held.enter_context(lock.acquire(blocking=False))
            except TimeoutError:
                observer.notice(f"Waiting for another process that is writing {shown_path(index)}")
                while not lock.is_locked:
                    observer.progress("Waiting", 0, 1)
                    with suppress(TimeoutError):
                        held.enter_context(lock.acquire(timeout=0.5))
        except OSError as error:
            raise WriteError(f"cannot write {shown_path(index)}: {error.strerror}") from error
        yield


def sweep(index: str, kept: Collection[str]) -> None:
    """Deletes the other shards, and what killed writers left. Files of any other name are not ours."""
    for folder, ours in ((os.path.join(index, shards.FOLDER), _SHARD_OR_DRAFT), (index, _MANIFEST_DRAFT)):
        for name in os.listdir(folder):
            if name not in kept and ours.fullmatch(name):
                with suppress(OSError):  # Windows keeps a file that a reader has mapped.
                    os.unlink(os.path.join(folder, name))
