"""Reads commits and the index with plumbing, which runs no filter, hook or driver and writes nothing."""

import hashlib
import os
import re
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct

from clonelens.core.errors import CloneLensError
from clonelens.core.files import read_small_file, shown_path
from clonelens.workspace.git import git_answer, run_git
from clonelens.workspace.peeking import stamp_of

# The object id of each regular file, by absolute path.
Files = dict[str, str]

_BLOBS_PER_CALL = 500
_MOST_PATHS_NAMED = 100
FETCH_HISTORY = (
    "run `git fetch --unshallow`, or check out with `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)"
)
# Git does not promise the lines after the name. Without them, files are only hashed more often.
_INDEX_ENTRY = re.compile(
    rb"(\w) (\d+) (\w+) (\d)\t([^\0]+)\0(?:  ctime.*\n  mtime: (\d+):(\d+)\n.*\n.*\n  size: (\d+))?"
)


class Staged(Struct, frozen=True):
    """A file in the index. One in conflict has no `object_id`, and a sparse checkout hides some."""

    object_id: str | None
    is_hidden: bool
    is_executable: bool
    stamp: tuple[int, int]

    def looks_like(self, path: str) -> bool:
        """Whether a file has the time and size that git noted. That is a strong hint, and no proof."""
        return (stamp_of(path) or ())[:2] == self.stamp


def merge_bases(checkout: str, refs: Sequence[str]) -> list[str]:
    """The latest commits that HEAD shares with the refs. There are none before the first commit.

    A merge under way is part of HEAD. Against HEAD itself, what it brings along is the other side's work.
    """
    head = commit_of(checkout, "HEAD")
    if not head and set(refs) == {"HEAD"}:
        return []
    heads = [head, *_merge_heads(checkout)] if head else []
    bases = {base for ref in refs for base in _merge_bases(checkout, ref, heads)}
    bases.update(heads if head in bases else ())
    return _lines(checkout, "merge-base", "--independent", *sorted(bases)) if len(bases) > 1 else [*bases]


def commits_named(checkout: str, refs: Sequence[str]) -> list[str]:
    """They need have nothing in common with HEAD."""
    return list(dict.fromkeys(_known_commit(checkout, ref) for ref in refs))


def fork_of(checkout: str, commits: Sequence[str]) -> str | None:
    """Where some commits went apart."""
    return git_answer(checkout, "merge-base", "--octopus", *commits)


def commit_of(checkout: str, ref: str) -> str | None:
    found = git_answer(checkout, "rev-parse", "--verify", "--quiet", "--end-of-options", ref)
    return found and git_answer(checkout, "rev-parse", "--verify", "--quiet", f"{found}^{{commit}}")


def is_shallow(checkout: str) -> bool:
    return _lines(checkout, "rev-parse", "--is-shallow-repository") == ["true"]


def versions_of(checkout: str, path: str) -> Iterator[tuple[str, bytes]]:
    """The commits that changed a file, latest first, each with its content. A shallow clone ends early."""
    name, cut_off, start = shown_path(path, checkout), _listed(checkout, "shallow"), "HEAD"
    while commit := git_answer(checkout, "--literal-pathspecs", "rev-list", "-1", start, "--", name):
        content = run_git(checkout, "cat-file", "blob", f"{commit}:{name}")
        if commit in cut_off or content.returncode:
            return
        yield commit, content.stdout
        start = f"{commit}^@"


def latest_commits(checkout: str, start: str, count: int) -> list[str]:
    return _lines(checkout, "rev-list", f"-n{count}", start, "--")


def was_committed(checkout: str, path: str) -> bool:
    name = shown_path(path, checkout)
    return bool(
        git_answer(checkout, "--literal-pathspecs", "rev-list", "-1", "--full-history", "HEAD", "--", name)
    )


def cut_off_commits(checkout: str) -> set[str]:
    """The earliest of a shallow clone, whose parents it lacks."""
    return set(_listed(checkout, "shallow"))


def files_of(checkout: str, commit: str) -> Files:
    files = {}
    for line in _git(checkout, "ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0"):
        details, _, name = line.partition(b"\t")
        if details.startswith(b"100"):
            files[_absolute(checkout, name)] = details.split()[2].decode()
    return files


def index_of(checkout: str, *patterns: str) -> dict[str, Staged]:
    """The regular files, by absolute path: all, or those that match a pattern."""
    entries = _INDEX_ENTRY.findall(
        _git(checkout, "ls-files", "--stage", "-t", "--debug", "-z", "--", *patterns)
    )
    return {
        _absolute(checkout, name): Staged(
            object_id.decode() if stage == b"0" else None,
            tag == b"S",
            mode == b"100755",
            (int(seconds or 0) * 10**9 + int(nanoseconds or 0), int(size or -1)),
        )
        for tag, mode, object_id, stage, name, seconds, nanoseconds, size in entries
        if mode.startswith(b"100")
    }


def untracked_in(checkout: str, folders: Collection[str]) -> list[str]:
    """At least the files there that are neither tracked nor ignored."""
    names = [shown_path(folder, checkout) for folder in folders] if len(folders) <= _MOST_PATHS_NAMED else []
    listing = _git(
        checkout, "--literal-pathspecs", "ls-files", "-o", "--exclude-standard", "-z", "--", *names
    )
    return [_absolute(checkout, name) for name in listing.split(b"\0") if name]


def missing_objects(checkout: str, commits: Sequence[str]) -> set[str]:
    """Those of some commits that a partial clone has not fetched."""
    listing = run_git(
        checkout, "rev-list", "--objects", "--missing=print", "--no-walk", *commits, "--"
    ).stdout
    return {object_id.decode() for object_id in re.findall(rb"(?m)^\?(\w+)$", listing)}


def is_blob(content: bytes, object_id: str) -> bool:
    """Whether this is the content of a blob, give or take the line ends that git converts."""

    def is_exactly(data: bytes) -> bool:
        algorithm = "sha1" if len(object_id) == 40 else "sha256"
        hashed = hashlib.new(algorithm, b"blob %d\0" % len(data), usedforsecurity=False)
        hashed.update(data)
        return hashed.hexdigest() == object_id

    return is_exactly(content) or is_exactly(content.replace(b"\r\n", b"\n"))


def blobs(checkout: str, object_ids: Sequence[str]) -> Iterator[bytes]:
    for start in range(0, len(object_ids), _BLOBS_PER_CALL):
        batch = object_ids[start : start + _BLOBS_PER_CALL]
        answer = run_git(checkout, "cat-file", "--batch", stdin="\n".join([*batch, ""]).encode()).stdout
        position = 0
        for _ in batch:
            content_start = answer.find(b"\n", position) + 1
            header = answer[position:content_start].split()
            if header[1:2] != [b"blob"]:
                raise CloneLensError(
                    "this clone lacks the files of the base commit; clone without --filter, "
                    "or run `git fetch --refetch --no-filter`"
                )
            position = content_start + int(header[2]) + 1
            yield answer[content_start : position - 1]


def _known_commit(checkout: str, ref: str) -> str:
    if commit := commit_of(checkout, ref):
        return commit
    remedy = (
        f"this clone is shallow, so fetch that branch and its history: {FETCH_HISTORY}"
        if is_shallow(checkout)
        else "check its spelling, or get it with `git fetch`"
    )
    raise CloneLensError(f"unknown git ref {ref!r}; {remedy}")


def _merge_bases(checkout: str, ref: str, heads: Sequence[str]) -> list[str]:
    target = _known_commit(checkout, ref)
    if heads and (bases := git_answer(checkout, "merge-base", "--all", target, *heads)):
        return bases.split()
    if is_shallow(checkout):
        raise CloneLensError(f"this clone is too shallow to find where HEAD left {ref!r}; {FETCH_HISTORY}")
    raise CloneLensError(f"HEAD and {ref!r} have no commit in common; name the branch that this one left")


def _merge_heads(checkout: str) -> list[str]:
    return [commit for name in _listed(checkout, "MERGE_HEAD") if (commit := commit_of(checkout, name))]


def _listed(checkout: str, name: str) -> list[str]:
    """The commits in one of git's own files."""
    file = git_answer(checkout, "rev-parse", "--git-path", name)
    return os.fsdecode((file and read_small_file(os.path.join(checkout, file), 100 << 20)) or b"").split()


def _absolute(checkout: str, name: bytes) -> str:
    return checkout.rstrip(os.sep) + os.sep + os.fsdecode(name).replace("/", os.sep)


def _lines(checkout: str, *arguments: str) -> list[str]:
    return _git(checkout, *arguments).decode().split()


def _git(checkout: str, *arguments: str) -> bytes:
    try:
        result = run_git(checkout, *arguments)
    except FileNotFoundError as error:
        raise CloneLensError("this needs git, which is not installed; --baseline works without") from error
    if result.returncode:
        raise CloneLensError(f"git failed: {' '.join(os.fsdecode(result.stderr).split())}")
    return result.stdout
