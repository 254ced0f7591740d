"""Indexes in the cache: of a reference folder, and of an index that another release built."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from clonelens.core.errors import WriteError
from clonelens.core.files import cache_folder, replacing, shown_path
from clonelens.core.progress import Observer
from clonelens.core.results import Omission
from clonelens.engine.reference.building import build_index, update_index
from clonelens.engine.reference.runner import Runner
from clonelens.engine.reference.store.manifest import (
    IndexManifest,
    encode_location,
    looks_like_index,
    write_manifest,
)
from clonelens.engine.reference.store.shards import FOLDER, is_whole, map_shard, shard_name
from clonelens.engine.reference.store.writing import sole_writer
from clonelens.engine.reference.tasks import versions

KEPT_SECONDS = 14 * 24 * 3600

Built = TypeVar("Built")


def cached_index(
    folder: str, runner: Runner, observer: Observer
) -> AbstractContextManager[tuple[str, Sequence[Omission]]]:
    """The up-to-date index of a folder, and the files that could not be used."""
    return _built(folder, lambda index: (index, build_index(index, [folder], runner, observer).skipped))


def derived_anew(
    old: str, manifest: IndexManifest, runner: Runner, observer: Observer
) -> AbstractContextManager[str]:
    """An index of the same stored sources, for this release. The old one is only read."""
    where = shown_path(old)

    def derive(index: str) -> str:
        if not looks_like_index(index):
            observer.notice(
                f"{where} was built by another release of clonelens, so it is indexed again in the cache; "
                f"`clonelens index update --stored {where}` does that once for everyone"
            )
        with sole_writer(index, observer):
            packs = [pack.name for library in manifest.libraries for pack in library.packs]
            for name in (name for name in packs if not is_whole(index, name)):
                map_shard(old, name)
                with replacing(os.path.join(index, FOLDER, name)) as draft:
                    shutil.copyfile(os.path.join(old, FOLDER, name), draft)
            write_manifest(index, manifest)
        update_index(index, [], runner, observer, reads_folders=False)
        return index

    return _built(old, derive)


@contextmanager
def _built(location: str, build: Callable[[str], Built]) -> Iterator[Built]:
    """In the cache, or else in a temporary folder: a full or read-only cache costs only time."""
    with ExitStack() as temporary:
        try:
            built = build(_place_for(location))
        except (OSError, WriteError):
            folder = temporary.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            built = build(os.path.realpath(folder))
        yield built


def _place_for(location: str) -> str:
    name = shard_name("index", encode_location(os.path.realpath(location)), versions())
    index = cache_folder() / "references" / name
    index.parents[1].mkdir(parents=True, exist_ok=True, mode=0o700)
    index.mkdir(parents=True, exist_ok=True, mode=0o700)
    os.utime(index)
    _drop_unused(index.parent)
    return os.path.realpath(index)


def _drop_unused(references: Path) -> None:
    for index in references.glob("*.index"):
        with suppress(OSError):
            if time.time() - index.stat().st_mtime > KEPT_SECONDS and looks_like_index(str(index)):
                shutil.rmtree(index)
