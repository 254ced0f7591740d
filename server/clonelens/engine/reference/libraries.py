"""From folders to libraries, and from a library's files to packs."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.cache import digest
from clonelens.core.errors import CloneLensError
from clonelens.core.files import shown_path
from clonelens.core.path_patterns import PathPatterns
from clonelens.core.results import Omission
from clonelens.engine.reference.store.manifest import Library, encode_location, looks_like_index
from clonelens.engine.reference.store.sources import portable
from clonelens.syntax.file_kinds import is_source
from clonelens.syntax.screening import size_limit
from clonelens.workspace.contents import SkippedFileError, read_source
from clonelens.workspace.discovery import SKIP_REASONS, Discovery

Item = TypeVar("Item")

PACK_BYTES = 4 << 20


class Listing(Struct, frozen=True):
    """A library's source files on disk, by their portable paths in order. Reading them adds to `skipped`."""

    files: dict[str, str]
    skipped: list[Omission]


def with_folders(known: Sequence[Library], folders: Iterable[str], exclude: Sequence[str]) -> list[Library]:
    """The known libraries and one for each other folder, named after it. `exclude` is for the folders."""
    libraries = {library.name: library for library in known}
    by_folder = {library.folder: library for library in known}
    for given in folders:
        if not os.path.isdir(given):
            raise CloneLensError(
                f"{given} is not a folder" if os.path.exists(given) else f"no such folder: {given}"
            )
        if looks_like_index(given):
            raise CloneLensError(f"{given} is an index; name the folders that hold the sources")
        folder = os.path.realpath(given)
        if folder not in by_folder:
            by_folder[folder] = Library(
                _free_name(os.path.abspath(given), libraries), encode_location(folder)
            )
        library = by_folder[folder]
        libraries[library.name] = replace(library, exclude=tuple(exclude) or library.exclude)
    return list(libraries.values())


def list_files(library: Library, folders: set[str]) -> Listing:
    """`folders` are those of all libraries. One inside another belongs to its own library alone."""
    folder = library.folder
    if not os.path.isabs(folder) or not os.path.isdir(folder):
        return Listing({}, [])
    files, skipped = {}, []
    # No settings file counts for a library: the nearest is often the workspace's, which excludes it.
    discovery = Discovery([folder], PathPatterns(library.exclude, folder), is_source, apart=folders)
    for found in discovery.look(folder):
        if isinstance(found, str):
            files[portable(shown_path(found, folder.rstrip(os.sep) or os.sep))] = found
        elif found.reason in SKIP_REASONS and (found.reason != "generated" or not os.path.isdir(found.path)):
            skipped.append(found)
    return Listing(dict(sorted(files.items())), skipped)


def packs_of(listing: Listing) -> Iterator[dict[str, bytes]]:
    """Reads the files, a pack at a time."""
    for run in cut(_read(listing), lambda file: (file[0], len(file[1]) + 200), PACK_BYTES):
        yield dict(run)


def cut(
    items: Iterable[Item], measure: Callable[[Item], tuple[str, int]], target: int
) -> Iterator[list[Item]]:
    """Runs that weigh about `target`. `measure` gives an item's name and weight.

    The names decide where runs end, so that adding or removing an item leaves distant runs as they were.
    """
    run: list[Item] = []
    total = 0
    for item in items:
        name, weight = measure(item)
        run.append(item)
        total += weight
        is_marked = digest(name) % (target // 2 + 1) < weight
        if (is_marked and total >= target // 2) or total >= 2 * target:
            yield run
            run, total = [], 0
    if run:
        yield run


def _read(listing: Listing) -> Iterator[tuple[str, bytes]]:
    for relative, path in listing.files.items():
        try:
            if (content := read_source(path, size_limit(path))) is not None:
                yield relative, content
        except SkippedFileError as reason:
            listing.skipped.append(Omission(path, str(reason)))


def _free_name(folder: str, taken: dict[str, Library]) -> str:
    """A folder called `src` says more with its parent's name before it, and so does a second of one name."""
    parent, name = os.path.split(folder)
    if name in ("src", "lib", "source") or name in taken:
        name = f"{os.path.basename(parent)}-{name}".lstrip("-")
    name = portable(name) or "root"
    candidates = (f"{name}-{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)
