"""What a path holds right now: an open buffer if there is one, and else the file."""

import os
import stat

from msgspec import Struct

from clonelens.workspace.discovery import UNREADABLE


class Buffer(Struct, frozen=True):
    content: bytes
    language: str


class SkippedFileError(Exception):
    """Its text is the reason why a file cannot be used."""


def read_source(path: str, max_bytes: int) -> bytes | None:
    """None for a file that has vanished."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise SkippedFileError("not a regular file")
        if status.st_size > max_bytes:
            raise SkippedFileError(f"larger than {max_bytes >> 20} MB")
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise SkippedFileError(f"{UNREADABLE}: {error.strerror}") from error
