"""Reads a commit with git's plumbing, which runs no filter, hook or diff driver and writes nothing."""

import hashlib
import os
from collections.abc import Iterator, Sequence

from clonelens.core.errors import CloneLensError
from clonelens.syntax.screening import MAX_FILE_BYTES
from clonelens.workspace.contents import SkippedFileError, read_source
from clonelens.workspace.git import git_answer, run_git

_BLOBS_PER_CALL = 500
_FETCH_HISTORY = (
    "run `git fetch --unshallow`, or check out with `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)"
)


def merge_base(checkout: str, ref: str) -> str | None:
    """Where HEAD, with any merge under way, left `ref`. None for HEAD itself before the first commit."""
    is_shallow = _git(checkout, "rev-parse", "--is-shallow-repository").strip() == b"true"
    heads = [commit for name in ("HEAD", "MERGE_HEAD") if (commit := commit_of(checkout, name))]
    if ref == "HEAD" and not heads:
        return None
    if not (target := commit_of(checkout, ref)):
        remedy = (
            f"this clone is shallow, so fetch that branch and its history: {_FETCH_HISTORY}"
            if is_shallow
            else "check its spelling, or get it with `git fetch`"
        )
        raise CloneLensError(f"unknown git ref {ref!r}; {remedy}")
    if base := git_answer(checkout, "merge-base", target, *heads):
        return base
    if is_shallow:
        raise CloneLensError(f"this clone is too shallow to find where HEAD left {ref!r}; {_FETCH_HISTORY}")
    raise CloneLensError(f"HEAD and {ref!r} have no commit in common; name the branch that this one left")


def commit_of(checkout: str, ref: str) -> str | None:
    found = git_answer(checkout, "rev-parse", "--verify", "--quiet", "--end-of-options", ref)
    return found and git_answer(checkout, "rev-parse", "--verify", "--quiet", f"{found}^{{commit}}")


def files_of(checkout: str, commit: str) -> dict[str, str]:
    """The object id of each regular file, by absolute path."""
    files = {}
    for line in _git(checkout, "ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0"):
        details, _, name = line.partition(b"\t")
        if details.startswith(b"100"):
            files[_absolute(checkout, name)] = details.split()[2].decode()
    return files


def sparse_files(checkout: str) -> set[str]:
    """Those that a sparse checkout leaves off the disk, and which therefore were not deleted."""
    lines = _git(checkout, "ls-files", "-t", "-z").split(b"\0")
    return {_absolute(checkout, line[2:]) for line in lines if line.startswith(b"S ")}


def holds(path: str, object_id: str | None) -> bool:
    """Whether a file has the content of a blob, give or take the line ends that git converts."""
    if object_id is None:
        return False
    algorithm = "sha1" if len(object_id) == 40 else "sha256"
    try:
        content = read_source(path, 10 * MAX_FILE_BYTES) or b""
    except SkippedFileError:
        return False

    def is_blob(data: bytes) -> bool:
        hashed = hashlib.new(algorithm, b"blob %d\0" % len(data), usedforsecurity=False)
        hashed.update(data)
        return hashed.hexdigest() == object_id

    return is_blob(content) or is_blob(content.replace(b"\r\n", b"\n"))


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


def _absolute(checkout: str, name: bytes) -> str:
    return checkout.rstrip(os.sep) + os.sep + os.fsdecode(name).replace("/", os.sep)


def _git(checkout: str, *arguments: str) -> bytes:
    try:
        result = run_git(checkout, *arguments)
    except FileNotFoundError as error:
        raise CloneLensError("--base needs git, which is not installed; --baseline works without") from error
    if result.returncode:
        raise CloneLensError(f"git {arguments[0]} failed: {' '.join(os.fsdecode(result.stderr).split())}")
    return result.stdout
