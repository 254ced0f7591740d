"""Lists commits and the files that each changed, with git's plumbing alone."""

import os
import re
from collections.abc import Collection, Sequence

from msgspec import Struct

from clonelens.core.errors import CloneLensError
from clonelens.history.git import blobs
from clonelens.workspace.git import run_git

_ENTRY = re.compile(rb":+([\w ]+) \w+\0([^\0]+)\0|(\w+)\0")
_BLOB = re.compile(rb"(?m)^(\w+) blob (\d+)$")


class Commit(Struct, frozen=True, array_like=True, gc=False):
    """`date` is the day on which it was written, as in 2024-05-17."""

    hash: str
    date: str
    subject: str
    is_merge: bool = False


class FileChange(Struct, frozen=True, gc=False):
    """A path from the top of the checkout, with object ids. A file that came or went lacks one of them.

    In a merge, `old` is the first parent's, and the `others` are those of the other parents.
    """

    name: str
    old: str | None
    new: str | None
    others: tuple[str, ...] = ()


def commits_of(checkout: str, head: str, since: str | None, with_merges: bool = False) -> list[Commit]:
    """Those that `head` has and `since` lacks, each before its parents."""
    commits = _listed(checkout, ["--date-order"], "%as", [head, *([f"^{since}"] if since else [])])
    return [one for one in commits if with_merges or not one.is_merge]


def first_parents(checkout: str, revisions: Sequence[str], count: int = -1) -> list[Commit]:
    """The states of one branch, oldest first, each with the day on which it got there as its `date`."""
    return _listed(checkout, ["--first-parent", "--reverse", f"-n{count}"], "%cs", revisions)


def _listed(checkout: str, options: Sequence[str], day: str, revisions: Sequence[str]) -> list[Commit]:
    layout = ("--encoding=UTF-8", f"--format=%x00%H%x00{day}%x00%s%x00%P%x00")
    fields = (
        _answer(checkout, ["rev-list", *options, *layout], revisions).decode(errors="replace").split("\0")
    )
    are_merges = (" " in parents for parents in fields[4::5])
    return list(map(Commit, fields[1::5], fields[2::5], fields[3::5], are_merges))


def file_changes(checkout: str, commits: Sequence[str]) -> dict[str, list[FileChange]]:
    """By commit. The first commit changes nothing, and neither does the earliest of a shallow clone.

    A merge changes the files that all of its parents have, and none of them as it does.
    """
    changes: dict[str, list[FileChange]] = {commit: [] for commit in commits}
    command = ["diff-tree", "-r", "-z", "-c", "--raw", "--no-renames", "--no-abbrev"]
    current: list[FileChange] = []
    for entry, name, commit in _ENTRY.findall(_answer(checkout, command, commits)):
        if commit:
            current = changes[commit.decode()]
            continue
        words = entry.decode().split()
        modes, ids = words[: len(words) // 2], words[len(words) // 2 :]
        old, *others, new = [one if mode[:3] == "100" else None for mode, one in zip(modes, ids, strict=True)]
        if ids[-1] not in ids[:-1] and (not others or all([old, new, *others])):
            current.append(FileChange(os.fsdecode(name), old, new, tuple(filter(None, others))))
    return changes


def sizes_of(checkout: str, object_ids: Collection[str], commits: Sequence[str]) -> dict[str, int]:
    """Of those blobs that this clone has. They belong to the `commits` or to their parents."""
    try:
        listing = _answer(checkout, ["cat-file", "--batch-check"], object_ids)
    except CloneLensError:  # Before version 2.45, git stops at the first one that a partial clone lacks.
        revisions = [revision for commit in commits for revision in (commit, f"{commit}^@")]
        objects = _answer(checkout, ["rev-list", "--objects", "--missing=print", "--no-walk"], revisions)
        lacking = {one.decode() for one in re.findall(rb"(?m)^\?(\w+)$", objects)}
        listing = _answer(checkout, ["cat-file", "--batch-check"], set(object_ids) - lacking)
    return {one.decode(): int(size) for one, size in _BLOB.findall(listing)}


def contents_of(checkout: str, object_ids: Collection[str]) -> dict[str, bytes]:
    return dict(zip(object_ids, blobs(checkout, list(object_ids)), strict=True))


def files_at(checkout: str, files: Collection[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """The object ids of (commit, name) pairs, where that commit has such a file and this clone has it too."""
    asked = {one: line for one in files if (line := _object_name(checkout, *one))}
    try:
        listing = _answer(checkout, ["cat-file", "--batch-check"], asked.values())
    except CloneLensError:  # A partial clone lacks one.
        return {}
    answers = zip(asked, map(_BLOB.fullmatch, listing.split(b"\n")), strict=False)
    return {one: found[1].decode() for one, found in answers if found}


def _object_name(checkout: str, commit: str, name: str) -> str | None:
    """On one line, since git reads its questions by the line and repeats those that it cannot answer."""
    if not {"\n", "\r"} & set(name):
        return f"{commit}:{name}"
    entry = run_git(
        checkout, "--literal-pathspecs", "ls-tree", "-z", "--full-tree", commit, "--", name
    ).stdout
    return entry.split()[2].decode() if entry else None


def _answer(checkout: str, command: Sequence[str], lines: Collection[str]) -> bytes:
    reads = [] if command[0] == "cat-file" else ["--stdin"]
    result = run_git(checkout, *command, *reads, stdin=os.fsencode("".join(f"{line}\n" for line in lines)))
    if result.returncode:
        raise CloneLensError(f"git {command[0]} failed: {' '.join(os.fsdecode(result.stderr).split())}")
    return result.stdout
