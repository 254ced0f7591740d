"""The past according to a git commit. Only the files that differ from it are read and parsed."""

import os

from clonelens.core.fragments import ParsedFile
from clonelens.core.results import Omission
from clonelens.engine.engine import Engine
from clonelens.history import git
from clonelens.history.past import EarlierCode, History
from clonelens.syntax.file_kinds import may_be_source
from clonelens.workspace.ignore import checkout_of


def since_commit(engine: Engine, checkout: str, commit: str | None) -> tuple[History, list[Omission]]:
    """The history, and the changed files that could not be used."""
    files = git.files_of(checkout, commit) if commit else {}
    skipped = {omission.path: omission for omission in engine.skipped()}
    changed = [
        path
        for path in sorted({*engine.paths, *skipped})
        if not git.holds(path, files.get(path))
        and (path in files or checkout_of(os.path.dirname(path)) == checkout)
    ]
    # What a merge under way brings along is the other side's work.
    if commit == git.commit_of(checkout, "HEAD") and (other := git.commit_of(checkout, "MERGE_HEAD")):
        merged = git.files_of(checkout, other)
        changed = [path for path in changed if not git.holds(path, merged.get(path))]
    deleted = {
        path
        for path in files.keys() - engine.paths
        if may_be_source(path) and not os.path.isfile(path) and engine.admits_file(path)
    }
    deleted -= git.sparse_files(checkout) if deleted else set()
    before = dict.fromkeys(
        [*(path for path in changed if path not in skipped), *sorted(deleted)], ParsedFile()
    )
    stored = [path for path in before if path in files]
    contents = zip(stored, git.blobs(checkout, [files[path] for path in stored]), strict=True)
    for done, (path, parsed) in enumerate(engine.parse_files(contents)):
        engine.observer.progress("Reading the base", done + 1, len(stored))
        before[path] = parsed
    history = History(engine, EarlierCode(engine, before), before.keys())
    return history, [skipped[path] for path in changed if path in skipped]
