"""Reading, writing and naming files, the same way everywhere."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from clonelens.core.errors import CloneLensError, WriteError
from clonelens.core.text import decode


def read_text(path: str | Path) -> str:
    """The text of a file that the user named."""
    try:
        return decode(Path(path).read_bytes())
    except OSError as error:
        raise CloneLensError(f"cannot read {shown_path(path)}: {error.strerror}") from error


def read_small_file(path: str, max_bytes: int) -> bytes | None:
    """A file that we came across, where nobody named it. None for a pipe, a device or no file at all.

    It reads only the size that the file states, since some under /proc never end.
    """
    if not os.path.isfile(path):
        return None
    if (size := os.path.getsize(path)) > max_bytes:
        raise CloneLensError(f"cannot read {shown_path(path)}: larger than {max_bytes >> 20} MB")
    with open(path, "rb") as file:
        return file.read(size)


def holds_text(path: str, text: str) -> bool:
    """Whether a file has this text, whatever its encoding and its line ends."""
    try:
        content = read_small_file(path, 8 * len(text) + 4)
    except (CloneLensError, OSError):
        return False
    if content is None or content == (spelled := text.encode(errors="replace")):
        return content is not None
    is_plain = content.isascii() and b"\r" not in content + spelled
    return not is_plain and decode(content) == decode(spelled)


def peek(path: str, size: int, at_end: bool = False) -> bytes:
    """The first bytes of a file, or the last. One that is missing, unreadable or a pipe has none."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return b""
        with open(path, "rb", buffering=0) as file:
            if at_end:
                file.seek(max(status.st_size - size, 0))
            return file.read(min(size, status.st_size))
    except (OSError, ValueError):
        return b""


def write_atomically(path: str | Path, content: str | bytes) -> None:
    """Replaces the file in one step, so that a failed write leaves the old one whole."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` if the block succeeds.

    A file keeps its permissions and, where that is allowed, its owner. A link is replaced, not followed.
    """
    target = Path(path)
    draft = target.parent / f".{target.name[:40]}.{os.urandom(4).hex()}.tmp"
    try:
        try:
            old = target.stat() if target.is_file() else None
            draft.touch(0o600 if old else 0o666, exist_ok=False)
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            if old:
                _copy_access(old, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WriteError(f"cannot write {shown_path(path)}: {error.strerror}") from error


@contextmanager
def sole_update(path: str) -> Iterator[None]:
    """Waits until no other process is between reading this file and replacing it. Leaves nothing behind."""
    with ExitStack() as held:
        if sys.platform == "win32":
            from filelock import FileLock

            held.enter_context(FileLock(f"{path}.lock"))
        else:
            import fcntl

            with suppress(OSError):  # Some network drives cannot lock a folder.
                folder = os.open(os.path.dirname(path), os.O_RDONLY)
                held.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
        yield


def shown_path(path: str | Path, base: str | Path | None = None) -> str:
    """The path as reports give it: relative to `base` or the working directory, with forward slashes."""
    start = os.fspath(base or os.getcwd())
    name = os.fspath(path)
    if name.startswith(start + os.sep):
        name = name[len(start) + 1 :]
    elif os.path.isabs(name) and _drive_of(name) == _drive_of(start):
        name = os.path.relpath(name, start)
    return name.replace(os.sep, "/")


def _drive_of(path: str) -> str:
    """On Windows a resolved path starts with `C:`, while an editor may start a command in `c:`."""
    return os.path.normcase(os.path.splitdrive(path)[0])


def is_inside(path: str, folder: str) -> bool:
    """Whether an absolute path is the folder or lies below it."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def folders_above(path: str) -> Iterator[str]:
    """From the nearest outwards."""
    while path != (path := os.path.dirname(path)):
        yield path


def cache_folder() -> Path:
    """Where disposable work is kept."""
    from platformdirs import user_cache_path

    named = os.path.expanduser(os.environ.get("CLONELENS_CACHE_DIR", ""))
    return Path(named or user_cache_path("clonelens", appauthor=False))


def models_folder() -> Path:
    """The shipped manifests and weights: inside the package in a wheel, at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / "models" if (package / "models").is_dir() else package.parents[1] / "models"


def _copy_access(old: os.stat_result, draft: Path) -> None:
    with suppress(OSError):  # Some file systems have neither modes nor owners.
        draft.chmod(old.st_mode & 0o777)
        if sys.platform != "win32":
            os.chown(draft, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
