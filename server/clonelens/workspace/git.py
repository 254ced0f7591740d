"""Runs git without letting a repository choose what runs."""

import os
import subprocess

from clonelens.core.errors import CloneLensError

PATIENCE_SECONDS = 30.0


def run_git(
    folder: str, *arguments: str, stdin: bytes = b"", timeout: float | None = None
) -> "subprocess.CompletedProcess[bytes]":
    """Raises FileNotFoundError where git is not installed. Use only commands that apply no filters."""
    name = "git.exe" if os.name == "nt" else "git"
    # Only absolute entries: Windows, and an empty entry anywhere, would look in the working directory.
    candidates = (os.path.join(entry, name) for entry in os.get_exec_path() if os.path.isabs(entry))
    git = next((file for file in candidates if os.path.isfile(file)), None)
    if git is None:
        raise FileNotFoundError("git is not installed")
    return subprocess.run(
        [git, "-C", folder, "-c", "core.fsmonitor=false", *arguments],
        input=stdin,
        capture_output=True,
        env=os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"},
        timeout=timeout,
        check=False,
    )


def git_answer(folder: str, *arguments: str) -> str | None:
    """One line of output, or None where git is missing or has no answer."""
    try:
        result = run_git(folder, *arguments, timeout=PATIENCE_SECONDS)
    except FileNotFoundError:
        return None
    except subprocess.TimeoutExpired as error:  # Its configuration can name a pipe.
        raise CloneLensError(f"git does not answer in {folder}; check its configuration there") from error
    return os.fsdecode(result.stdout).removesuffix("\n") if result.returncode == 0 else None
