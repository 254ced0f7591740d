"""Reads the hunks of each commit once, in the files that are worth it."""

import os
from collections.abc import Mapping, Sequence
from functools import partial

from msgspec import Struct

from clonelens.audit.hunks import CommitHunks, changes_of
from clonelens.audit.memo import KeptWork
from clonelens.audit.translations import folders_with_logic, language_folder
from clonelens.core.cache import digest
from clonelens.core.files import is_inside, shown_path
from clonelens.core.spreading import spread
from clonelens.core.versions import code_version
from clonelens.engine.engine import Engine
from clonelens.history.git import cut_off_commits
from clonelens.syntax.file_kinds import may_be_source
from clonelens.workspace.conventions import file_name_reason, is_test_path, tool_folder_reason

_COMMITS_AT_ONCE, _BATCHES_FOR_A_PROCESS = 250, 2


class _Scope(Struct, frozen=True):
    """Folders `like_tests`, such as a package named lab_tests, are audited all the same."""

    within: tuple[str, ...]
    with_tests: bool
    with_logic: list[str]
    like_tests: list[str]

    def is_read(self, name: str) -> bool:
        *folders, file = name.split("/")
        is_foreign = (
            file.endswith(".ipynb")
            or file_name_reason(file)
            or language_folder(name) not in (None, *self.with_logic)
            or any(tool_folder_reason(one, ()) for one in folders)
        )
        is_source = may_be_source(name) and f"{name}/".startswith(self.within)
        is_test = not self.with_tests and is_test_path(name) and os.path.dirname(name) not in self.like_tests
        return is_source and not is_foreign and not is_test


def hunks_of(
    engine: Engine, checkout: str, commits: Sequence[str], shown: Mapping[str, str]
) -> tuple[dict[str, CommitHunks], int]:
    """Those inside the workspace by commit, and the number of commits whose files this clone lacks.

    Today's files, `shown` by path, tell which folders hold code.
    """
    with_tests = engine.settings.include_tests
    roots = sorted(shown_path(one, checkout) for one in engine.roots if is_inside(one, checkout))
    scope = _Scope(
        ("",) if "." in roots else tuple(f"{root}/" for root in roots),
        with_tests,
        folders_with_logic(shown, engine.functions),
        sorted({os.path.dirname(one) for one in shown.values() if not with_tests and is_test_path(one)}),
    )
    version = code_version("audit.hunks", "audit.translations", "workspace.conventions")
    memo = KeptWork(engine, CommitHunks, "commits", version, scope)
    keys = {commit: digest(commit) for commit in commits}
    known = memo.recall(keys.values())
    changes = {commit: known[key] for commit, key in keys.items() if key in known}
    unread, incomplete = [commit for commit in keys if commit not in changes], 0
    # The earliest commits of a shallow clone get their changes when it is deepened.
    cut_off = cut_off_commits(checkout) if unread else ()
    tasks = [
        partial(changes_of, checkout, unread[start : start + _COMMITS_AT_ONCE], scope.is_read)
        for start in range(0, len(unread), _COMMITS_AT_ONCE)
    ]
    for read in spread(tasks, _BATCHES_FOR_A_PROCESS, engine.settings.workers):
        changes |= {commit: hunks for commit, hunks, _ in read}
        incomplete += sum(not is_whole for _, _, is_whole in read)
        memo.remember({keys[one]: hunks for one, hunks, is_whole in read if is_whole and one not in cut_off})
        engine.observer.progress("Reading history", len(changes), len(keys))
    return changes, incomplete
