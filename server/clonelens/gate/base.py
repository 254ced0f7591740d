"""The past according to a git commit. Only the files that differ from it are read and parsed."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from clonelens.core.datatypes import Function, Omission
from clonelens.core.text import decode
from clonelens.engine.engine import Engine
from clonelens.engine.parsing.parser import job
from clonelens.engine.parsing.process import Source
from clonelens.gate.history import History, Known, fingerprints
from clonelens.history import repository
from clonelens.history.lineage import Identity
from clonelens.syntax.languages import language_of
from clonelens.syntax.screening import MAX_FILE_BYTES
from clonelens.workspace.ignore import checkout_of


def since_commit(engine: Engine, checkout: str, commit: str | None) -> tuple[History, list[Omission]]:
    """The history, and the changed files that could not be used."""
    catalog = engine.catalog
    files = repository.files_of(checkout, commit) if commit else {}
    skipped = {omission.path: omission for omission in catalog.skipped()}
    changed = [
        path
        for path in sorted({*catalog.entries, *skipped})
        if not repository.holds(path, files.get(path))
        and (path in files or checkout_of(os.path.dirname(path)) == checkout)
    ]
    # What a merge under way brings along is the other side's work.
    if commit == repository.commit_of(checkout, "HEAD") and (
        other := repository.commit_of(checkout, "MERGE_HEAD")
    ):
        merged = repository.files_of(checkout, other)
        changed = [path for path in changed if not repository.holds(path, merged.get(path))]
    deleted = {
        path
        for path in files.keys() - catalog.entries.keys()
        if language_of(path) and not os.path.isfile(path) and catalog.discovery.admits_buffer(path)
    }
    deleted -= repository.sparse_files(checkout) if deleted else set()
    usable = [path for path in changed if path not in skipped]
    before = list(_functions_of(engine, checkout, files, [*filter(files.get, usable), *sorted(deleted)]))
    after = [function for path in usable for function in engine.functions(path)]

    counts = Counter(_key(function) for function, _ in before)
    kept = {key for key, count in Counter(map(_key, after)).items() if counts[key] == count}
    before = sorted((one for one in before if _key(one[0]) not in kept), key=lambda one: one[0].place)
    known = [
        Known(Identity(function.path, function.name, print_), function=function, source=source)
        for (function, source), print_ in zip(before, fingerprints(engine, before), strict=True)
    ]
    history = History(engine, known, [function for function in after if _key(function) not in kept])
    return history, [skipped[path] for path in changed if path in skipped]


def _key(function: Function) -> tuple[str, str, int]:
    return function.path, function.name, function.body.key


def _functions_of(
    engine: Engine, checkout: str, files: Mapping[str, str], paths: Sequence[str]
) -> Iterator[tuple[Function, str]]:
    contents = repository.blobs(checkout, [files[path] for path in paths])
    jobs = (
        job(path, Source(content, language))
        for path, content in zip(paths, contents, strict=True)
        if (language := language_of(path)) and len(content) <= MAX_FILE_BYTES
    )
    for done, (finished, parsed) in enumerate(engine.parser.parse(jobs)):
        engine.observer.progress("Reading the base", done + 1, len(paths))
        lines = decode(finished.source.content).split("\n")
        for function in parsed.functions:
            source = "\n".join(lines[function.start_line - 1 : function.end_line])
            yield replace(function, path=finished.name), source
