"""A reference folder is searched through an index of it in the cache, so a second run redoes only changes."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from clonelens.core.datatypes import Omission
from clonelens.core.files import cache_folder
from clonelens.core.progress import Observer
from clonelens.engine.reference.building import build_index
from clonelens.engine.reference.runner import Runner
from clonelens.engine.reference.store.manifest import encode_location, looks_like_index
from clonelens.engine.reference.store.shards import shard_name
from clonelens.engine.reference.tasks import fingerprints

KEPT_SECONDS = 14 * 24 * 3600


@contextmanager
def cached_index(folder: str, runner: Runner, observer: Observer) -> Iterator[tuple[str, Sequence[Omission]]]:
    """The up-to-date index of a folder, and the files that could not be used."""
    with ExitStack() as temporary:
        name = shard_name("index", encode_location(os.path.realpath(folder)), fingerprints())
        index = cache_folder() / "references" / name
        try:
            index.parents[1].mkdir(parents=True, exist_ok=True, mode=0o700)
            index.mkdir(parents=True, exist_ok=True, mode=0o700)
            tempfile.TemporaryFile(dir=index.parent).close()
            os.utime(index)
            _drop_unused(index.parent)
        except OSError:  # As everywhere, a cache that cannot be written costs only time.
            index = Path(temporary.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        outcome = build_index(str(index), [folder], runner, observer)
        yield os.path.realpath(index), outcome.skipped


def _drop_unused(references: Path) -> None:
    for index in references.glob("*.index"):
        with suppress(OSError):
            if time.time() - index.stat().st_mtime > KEPT_SECONDS and looks_like_index(str(index)):
                shutil.rmtree(index)
