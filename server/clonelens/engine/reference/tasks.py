"""The work on one shard. A task needs only its arguments and the index folder, and may run twice."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from queue import Empty, SimpleQueue

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from clonelens.core.cache import Cache, digest
from clonelens.core.errors import CloneLensError
from clonelens.core.files import cache_folder
from clonelens.core.versions import code_version
from clonelens.encoders.builtin import BuiltinEncoder
from clonelens.engine.judge import Criteria
from clonelens.engine.parsing.parser import Parser, request
from clonelens.engine.parsing.process import Source
from clonelens.engine.reference.store import functions, graphs, shards, sources
from clonelens.engine.reference.store.manifest import Graph, Versions
from clonelens.search.blocks.cutting import seeded
from clonelens.search.products import Slots
from clonelens.search.words.index import index_words
from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.languages import PARSER_MODULES, query_files
from clonelens.workspace.conventions import is_test_path

# Raise it with any change to what the derived shards hold, or to how they are laid out.
_DERIVED_FORMAT = 4
_BODIES_PER_BATCH = 1024
# Starting a parser takes a fifth of the time that a pack does.
_idle_parsers: SimpleQueue[tuple[Parser, Cache]] = SimpleQueue()


class Workplace(Struct, frozen=True):
    """An index folder, and the versions that whoever works on it must have."""

    index: str
    versions: Versions

    def functions_of(self, pack: str) -> str:
        return functions.functions_shard(pack, self.versions.syntax)


@cache
def versions() -> Versions:
    """Unlike the cache's, these are the same on every platform, since an index travels."""
    from importlib.metadata import version

    queries = [path.read_text(encoding="utf-8") for path in query_files()]
    modules = "engine.parsing.process", "syntax.file_kinds", "workspace.conventions", "search.words.index"
    code = f"{_DERIVED_FORMAT} {code_version(*modules)}"
    return Versions(f"{digest(code, *queries, *map(version, PARSER_MODULES)):016x}", _encoder().version)


def derive_pack(workplace: Workplace, pack: str, files: Mapping[str, bytes] | None) -> None:
    """Stores the files, if they are not stored yet, and the functions in them."""
    _check_worker(workplace)
    if files is None:
        files = sources.read_sources(workplace.index, pack)
    else:
        sources.write_sources(workplace.index, pack, files)
    languages = {path: language for path in files if (language := language_of(path, files[path]))}
    requests = (
        request(path, Source(files[path], language), keeping=False) for path, language in languages.items()
    )
    with _parser() as parser:
        parsed = {done.name: result for done, result in parser.parse(requests)}
    found = {
        path: [replace(one, is_test=True) if in_tests else one for one in parsed[path].functions]
        for path in languages
        for in_tests in [is_test_path(path)]
    }
    compared = [
        function.detached()
        for some in found.values()
        for function in some
        if function.size and not function.trivial and function.accepted is None
    ]
    seeds = {
        path: file.rows
        for path in languages
        if not is_test_path(path) and (file := seeded(path, parsed[path]))
    }
    skipped = {path: reason for path in languages if (reason := parsed[path].skipped)}
    census = functions.PackCounts(
        files=len(parsed) - len(skipped),
        lines=sum(file.lines for file in parsed.values()),
        functions=sum(len(file.functions) for file in parsed.values()),
        skipped=skipped,
    )
    name = workplace.functions_of(pack)
    functions.write_functions(workplace.index, name, compared, seeds, index_words(found), census)


def derive_graph(workplace: Workplace, graph: Graph, base: str | None) -> None:
    _check_worker(workplace)
    names = [workplace.functions_of(pack) for pack in graph.packs]
    found = [functions.read_postings(workplace.index, name, graph.group) for name in names]
    postings = np.concatenate(found)
    postings["pack"] = np.repeat(np.arange(len(found)), [len(some) for some in found])
    graphs.write_graph(workplace.index, graph.name, postings, partial(_embed, workplace.index, names), base)


def search(
    workplace: Workplace, graph: str, packs: Slots, queries: graphs.Queries, criteria: Criteria
) -> graphs.Hits:
    _check_worker(workplace)
    return graphs.search_graph(workplace.index, graph, packs, queries, criteria)


def verify(workplace: Workplace, names: Sequence[str]) -> None:
    _check_worker(workplace)
    for name in names:
        shards.map_shard(workplace.index, name)


def stop_parsers() -> None:
    """Ends this process's idle parsers."""
    with suppress(Empty):
        while True:
            for part in _idle_parsers.get_nowait():
                part.close()


@cache
def _encoder() -> BuiltinEncoder:
    return BuiltinEncoder()


def _check_worker(workplace: Workplace) -> None:
    if workplace.versions != versions():
        raise CloneLensError(
            "a worker has another release of clonelens or of a grammar; install the same on all"
        )
    if not os.path.isdir(os.path.join(workplace.index, shards.FOLDER)):
        raise CloneLensError(f"a worker cannot see {workplace.index}; all of them need it at that path")


@contextmanager
def _parser() -> Iterator[Parser]:
    try:
        parser, kept = _idle_parsers.get_nowait()
    except Empty:
        kept = Cache(cache_folder())
        parser = Parser(kept, workers=1)
    try:
        yield parser
    finally:
        _idle_parsers.put((parser, kept))


def _embed(index: str, names: Sequence[str], postings: functions.Postings) -> NDArray[np.float16]:
    vectors = None
    for number, name in enumerate(names):
        rows = np.flatnonzero(postings["pack"] == number)
        for start in range(0, len(rows), _BODIES_PER_BATCH):
            batch = rows[start : start + _BODIES_PER_BATCH]
            embedded = _encoder().embed(
                [copies[0] for copies in functions.read_copies(index, name, postings[batch])]
            )
            if vectors is None:
                vectors = np.zeros((len(postings), embedded.shape[1]), np.float16)
            vectors[batch] = embedded
    assert vectors is not None
    return vectors
