"""Asks git how long some code has stood in its file."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from clonelens.core.errors import CloneLensError
from clonelens.core.fragments import Fragment, Place
from clonelens.core.text import decode
from clonelens.history import git
from clonelens.history.log import commits_of, file_changes

_COMMITS_PER_CALL = 200


def ages(checkout: str, fragments: Iterable[Fragment], since: str | None) -> dict[Place, int]:
    """For each that is committed, how many commits back it came. Those before `since` are equally old."""
    if not (head := git.commit_of(checkout, "HEAD")):
        return {}
    committed, found = git.files_of(checkout, head), dict[Place, int]()
    undated: defaultdict[str, dict[Place, str]] = defaultdict(dict)
    for one in (one for one in fragments if one.path in committed):
        undated[one.path][one.place] = "".join(one.source.split())
    commits = [one.hash for one in commits_of(checkout, head, since)] if undated else []
    with suppress(CloneLensError):  # A partial clone lacks the older files.
        for path, text in zip(undated, _texts(checkout, map(committed.get, undated)), strict=True):
            undated[path] = {place: words for place, words in undated[path].items() if words in text}
            found |= dict.fromkeys(undated[path], len(commits) + 1)
        for start in range(0, len(commits), _COMMITS_PER_CALL):
            if not any(undated.values()):
                break
            batch = file_changes(checkout, commits[start : start + _COMMITS_PER_CALL])
            changes = [
                (age, path, change)
                for age, of_commit in enumerate(batch.values(), start + 1)
                for change in of_commit
                if undated.get(path := os.path.join(checkout, *change.name.split("/")))
            ]
            texts = _texts(checkout, (side for _, _, one in changes for side in (one.old, one.new)))
            for (age, path, _), before, after in zip(changes, texts, texts, strict=True):
                for place, words in list(undated[path].items()):
                    if after.count(words) > before.count(words):
                        found[place] = age
                        del undated[path][place]
    return found


def _texts(checkout: str, object_ids: Iterable[str | None]) -> Iterator[str]:
    """Without white space, and empty for None."""
    wanted = list(object_ids)
    contents = git.blobs(checkout, list(filter(None, wanted)))
    return ("".join(decode(next(contents)).split()) if one else "" for one in wanted)
