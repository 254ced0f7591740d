"""The places that users name, as FILE:LINE."""

import os
import re

from clonelens.core.errors import CloneLensError
from clonelens.syntax.file_kinds import language_of


def split_place(target: str) -> tuple[str, int]:
    """Takes the column that compilers and grep add after the line too."""
    found = re.fullmatch(r"([^\0]+?):([0-9]{1,9})(?::[0-9]*)?", target)
    if not found or not int(found[2]):
        raise CloneLensError(f"expected FILE:LINE, with lines from 1, not {target!r}")
    return found[1], int(found[2])


def split_lines(target: str) -> tuple[str, int, int | None]:
    """Like `split_place`, and takes FILE:FIRST-LAST too."""
    found = re.fullmatch(r"(.*:[0-9]+)-([0-9]{1,9})", target, re.DOTALL)
    path, line = split_place(found[1] if found else target)
    if found and int(found[2]) < line:
        raise CloneLensError(f"the lines of {target!r} end before they begin")
    return path, line, int(found[2]) if found else None


def source_lines(target: str) -> tuple[str, int, int | None]:
    path, first, last = split_lines(target)
    return _source(path), first, last


def source_place(target: str) -> tuple[str, int]:
    """The real path of a source file, and a line."""
    path, line = split_place(target)
    return _source(path), line


def _source(path: str) -> str:
    if not os.path.isfile(path):
        raise CloneLensError(f"no such file: {path}")
    if not language_of(path):
        raise CloneLensError(
            f"{path} is in no supported language; give its code as a snippet, with a language"
        )
    return os.path.realpath(path)
