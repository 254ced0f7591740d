"""Asks git how long some code has stood in its file."""

from collections.abc import Collection
from itertools import islice

from clonelens.core.fragments import Fragment, Place
from clonelens.core.text import decode
from clonelens.history import git

# Each version of each fragment's file takes calls to git.
_MOST_FRAGMENTS = 40
_MOST_VERSIONS = 10


def ages(checkout: str, fragments: Collection[Fragment]) -> dict[Place, int]:
    """How many commits have had each as it is now. Nothing is said of a great many."""
    distinct = {one.place: one for one in fragments}
    if len(distinct) > _MOST_FRAGMENTS:
        return {}
    return {place: _age(checkout, one) for place, one in distinct.items()}


def _age(checkout: str, fragment: Fragment) -> int:
    words, first = "".join(fragment.source.split()), None
    for commit, content in islice(git.versions_of(checkout, fragment.path), _MOST_VERSIONS):
        if words not in "".join(decode(content).split()):
            break
        first = commit
    return git.commits_since(checkout, first) + 1 if first else 0
