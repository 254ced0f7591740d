"""Reading, writing and naming files, the same way everywhere."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clonelens.errors import CloneLensError


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, from bytes with a byte order mark, in UTF-8 or in Windows-1252."""
    import logging

    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # It complains about every empty file.
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | Path) -> str:
    """The text of a file that the user named."""
    try:
        return decode(Path(path).read_bytes())
    except OSError as error:
        raise CloneLensError(f"cannot read {shown_path(path)}: {error.strerror}") from error


def write_atomically(path: str | Path, content: str | bytes) -> None:
    """Replaces the file in one step, so that a failed write leaves the old one whole."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` if the block succeeds."""
    target = Path(path)
    draft = target.parent / f".{target.name}.{os.urandom(4).hex()}.tmp"
    try:
        try:
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CloneLensError(f"cannot write {shown_path(path)}: {error.strerror}") from error


def shown_path(path: str | Path, base: str | Path | None = None) -> str:
    """The path as reports give it: relative to `base` or the working directory, with forward slashes."""
    start = os.fspath(base or os.getcwd())
    name = os.fspath(path)
    if name.startswith(start + os.sep):
        name = name[len(start) + 1 :]
    elif os.path.isabs(name) and os.path.splitdrive(name)[0] == os.path.splitdrive(start)[0]:
        name = os.path.relpath(name, start)
    return name.replace(os.sep, "/")


def is_inside(path: str, folder: str) -> bool:
    """Whether an absolute path is the folder or lies below it."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def cache_folder() -> Path:
    """Where disposable work is kept."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("CLONELENS_CACHE_DIR") or user_cache_path("clonelens", appauthor=False))


def models_folder() -> Path:
    """The shipped manifests and weights: inside the package in a wheel, at the top of a checkout."""
    package = Path(__file__).parent
    return package / "models" if (package / "models").is_dir() else package.parents[1] / "models"
