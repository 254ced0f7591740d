"""Reads the files in which git keeps patterns: .gitignore, .gitattributes and their like."""

import os
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress

from clonelens.core.files import read_small_file
from clonelens.core.settings import MAX_RULES_BYTES
from clonelens.core.text import decode
from clonelens.workspace.peeking import exists


def lines_in_tree(file: str) -> list[str]:
    """Git follows no link to the rules of a folder."""
    return lines_of(file) if exists(file) and not os.path.islink(file) else []


def lines_of(file: str) -> list[str]:
    """The lines that say something. Like git, it passes over a file that it cannot read."""
    data = b""
    with suppress(OSError):
        data = read_small_file(file, MAX_RULES_BYTES) or b""
    # Names are matched byte for byte, as git does. Only a file that PowerShell wrote needs decoding.
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = decode(data).encode()
    lines = (line.removesuffix(b"\r") for line in data.removeprefix(BOM_UTF8).split(b"\n"))
    return [line.decode(errors="surrogateescape") for line in lines if line and not line.startswith(b"#")]
