"""Builds and updates an index: works out which shards it should have, makes the missing ones, and commits.

Until the commit only new files appear, so a build that fails or is killed leaves the index as it was, and the
next one finds its shards.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.files import shown_path
from clonelens.core.progress import Observer
from clonelens.core.results import Omission
from clonelens.engine.parsing.supervisor import Failure
from clonelens.engine.reference import tasks
from clonelens.engine.reference.libraries import Listing, cut, list_files, packs_of, with_folders
from clonelens.engine.reference.runner import Runner
from clonelens.engine.reference.store import functions, graphs, shards, sources, writing
from clonelens.engine.reference.store.manifest import (
    Graph,
    IndexManifest,
    Library,
    Pack,
    graphs_of,
    looks_like_index,
    read_manifest,
    write_manifest,
)

GRAPH_BODIES = 100_000


class Outcome(Struct, frozen=True):
    """What an index holds. Of its `shards`, `made` had to be made."""

    libraries: tuple[str, ...]
    files: int
    lines: int
    functions: int
    skipped: tuple[Omission, ...]
    shards: int
    made: int
    bytes: int


def build_index(
    index: str, folders: Sequence[str], runner: Runner, observer: Observer, exclude: Sequence[str] = ()
) -> Outcome:
    """An index of exactly these folders. It takes the place of one that is there."""
    index = os.path.realpath(index)
    writing.check_target(index)
    libraries = with_folders([], folders, exclude)
    listings = _listings(libraries, folders, observer)
    with writing.sole_writer(index, observer):
        old = None
        with suppress(shards.DamagedIndexError):
            old = read_manifest(index) if looks_like_index(index) else None
        return _Build(index, runner, observer).run(libraries, listings, old)


def update_index(
    index: str,
    folders: Sequence[str],
    runner: Runner,
    observer: Observer,
    exclude: Sequence[str] = (),
    reads_folders: bool = True,
) -> Outcome:
    """Catches up with the libraries' folders and with this release, and adds `folders`.

    A library whose folder is gone or empty, or is not to be read, keeps the sources that the index stores.
    """
    index = os.path.realpath(index)
    read_manifest(index)
    with writing.sole_writer(index, observer):
        old = read_manifest(index)
        libraries = with_folders(old.libraries, folders, exclude)
        listings = _listings(libraries, folders, observer, reads_folders)
        return _Build(index, runner, observer).run(libraries, listings, old)


def _listings(
    libraries: Sequence[Library], given: Sequence[str], observer: Observer, reads_all: bool = True
) -> dict[str, Listing]:
    """By library, for those that are read from their folders."""
    required = {os.path.realpath(folder) for folder in given}
    folders = {library.folder for library in libraries}
    listings = {}
    for done, library in enumerate(libraries):
        observer.progress("Listing", done, len(libraries))
        if reads_all or library.folder in required:
            if (listing := list_files(library, folders)).files:
                listings[library.name] = listing
            elif library.folder in required:
                where = shown_path(library.folder)
                raise CloneLensError(f"no source file in a supported language was found in {where}")
            else:
                observer.notice(f"{library.name} keeps its stored sources: none are in {library.folder!r}")
    return listings


class _Build:
    def __init__(self, index: str, runner: Runner, observer: Observer) -> None:
        self._index = index
        self._workplace = tasks.Workplace(index, tasks.versions())
        self._runner = runner
        self._observer = observer
        self._made = 0

    def run(
        self, libraries: Sequence[Library], listings: Mapping[str, Listing], old: IndexManifest | None
    ) -> Outcome:
        libraries = self._make_packs(libraries, listings)
        censuses = {
            pack: functions.read_census(self._index, self._workplace.functions_of(pack.name))
            for library in libraries
            for pack in library.packs
        }
        if not any(census.files for census in censuses.values()):
            raise CloneLensError(
                "none of the source files could be used: all are generated, binary or broken"
            )
        derived = self._make_graphs(censuses, self._old_graphs(old))
        names = {graph.name for graph in derived}
        names |= {name for pack in censuses for name in (pack.name, self._workplace.functions_of(pack.name))}
        # This also fails if a cluster wrote to a folder of the same name on another machine.
        size = sum(shards.shard_state(self._index, name)[1] for name in names)
        manifest = IndexManifest(
            tuple(libraries), self._workplace.versions, msgspec.Raw(msgspec.json.encode(derived))
        )
        if manifest != old:
            write_manifest(self._index, manifest)
        writing.sweep(self._index, names)
        skipped = [omission for listing in listings.values() for omission in listing.skipped]
        skipped += [
            Omission(os.path.join(library.folder, *path.split("/")), reason)
            for library in libraries
            for pack in library.packs
            for path, reason in censuses[pack].skipped.items()
        ]
        return Outcome(
            libraries=tuple(library.name for library in libraries),
            files=sum(census.files for census in censuses.values()),
            lines=sum(census.lines for census in censuses.values()),
            functions=sum(census.functions for census in censuses.values()),
            skipped=tuple(sorted(skipped, key=lambda omission: omission.path)),
            shards=len(names),
            made=self._made,
            bytes=size,
        )

    def _make_packs(self, libraries: Sequence[Library], listings: Mapping[str, Listing]) -> list[Library]:
        packs: dict[str, list[Pack]] = {library.name: [] for library in libraries}
        total = sum(
            len(listings[one.name].files) if one.name in listings else len(one.packs) for one in libraries
        )
        done = 0

        def pulse() -> None:
            self._observer.progress("Parsing the reference", done, total)

        def missing() -> Iterator[Callable[[], None]]:
            nonlocal done
            for library in libraries:
                for pack, files in _contents(library, listings.get(library.name)):
                    packs[library.name].append(pack)
                    yield from self._pack_task(library, pack, files)
                    done += len(files) if files else 1
                    pulse()

        try:
            for _ in self._runner.run(missing(), pulse):
                pass
        finally:
            tasks.stop_parsers()
        return [replace(one, packs=tuple(packs[one.name])) for one in libraries]

    def _pack_task(
        self, library: Library, pack: Pack, files: Mapping[str, bytes] | None
    ) -> Iterator[Callable[[], None]]:
        if not shards.is_whole(self._index, pack.name):
            if files is None:
                raise CloneLensError(
                    f"the index {shown_path(self._index)} has lost some sources of {library.name}, and they "
                    f"are not read from {library.folder!r}; restore that folder, or build the index again"
                )
            self._made += 2
            yield partial(tasks.derive_pack, self._workplace, pack.name, files)
        elif not self._is_parsed(pack):
            self._made += 1
            yield partial(tasks.derive_pack, self._workplace, pack.name, None)

    def _is_parsed(self, pack: Pack) -> bool:
        """A file that ran out of time or memory gets another chance."""
        try:
            census = functions.read_census(self._index, self._workplace.functions_of(pack.name))
        except shards.DamagedIndexError:
            return False
        return {Failure.OVERDUE, Failure.NO_MEMORY}.isdisjoint(census.skipped.values())

    def _make_graphs(
        self, censuses: Mapping[Pack, functions.PackCounts], old: Sequence[Graph]
    ) -> list[Graph]:
        by_group: defaultdict[str, list[tuple[Pack, int]]] = defaultdict(list)
        for pack, census in censuses.items():
            for group, count in census.bodies.items():
                by_group[group].append((pack, count))
        sizes = {}
        for group, members in sorted(by_group.items()):
            for run in cut(members, lambda member: (member[0].last, member[1]), GRAPH_BODIES):
                names = tuple(pack.name for pack, _ in run)
                # A graph points into these shards, and another zlib or a second try lays them out otherwise.
                made_from = [
                    shards.checksum_of(self._index, self._workplace.functions_of(one)) for one in names
                ]
                name = shards.shard_name("graph", self._workplace.versions, group, made_from)
                sizes[Graph(name, group, names)] = sum(count for _, count in run)
        missing = sorted(filter(self._is_missing, sizes), key=lambda graph: -sizes[graph])
        self._made += len(missing)
        done = 0

        def pulse() -> None:
            self._observer.progress("Indexing the reference", done, len(missing))

        work = (
            partial(tasks.derive_graph, self._workplace, graph, _closest(graph, old)) for graph in missing
        )
        for _ in self._runner.run(work, pulse):
            done += 1
        return list(sizes)

    def _is_missing(self, graph: Graph) -> bool:
        try:
            graphs.check_graph(self._index, graph.name)
        except shards.DamagedIndexError:
            return True
        return False

    def _old_graphs(self, old: IndexManifest | None) -> Sequence[Graph]:
        with suppress(shards.DamagedIndexError):
            if old and old.versions == self._workplace.versions:
                return graphs_of(self._index, old)
        return ()


def _contents(library: Library, listing: Listing | None) -> Iterator[tuple[Pack, dict[str, bytes] | None]]:
    """The library's packs, each with its files unless the stored ones are kept."""
    is_read = False
    for files in packs_of(listing) if listing else ():
        is_read = True
        yield sources.pack_of(library.name, files), files
    if not is_read:
        yield from ((pack, None) for pack in library.packs)


def _closest(graph: Graph, old: Sequence[Graph]) -> str | None:
    shared = {
        other.name: len(set(graph.packs) & set(other.packs)) for other in old if other.group == graph.group
    }
    return max(shared, key=shared.__getitem__, default=None)
