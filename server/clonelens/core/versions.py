"""Tells when the code that derived something has changed, so that it is derived again."""

import os
import re
from functools import cache
from pathlib import Path

from clonelens.core.cache import digest
from clonelens.core.files import models_folder

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^ *from clonelens\.([\w.]+) import (.*)", re.M)
# Strings are matched too, since a `#` in one starts no comment.
_STRING_OR_PROSE = re.compile(
    r'''\n\ *""".*?""" | \#[^\n]* | """.*?""" | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' ''', re.S | re.X
)


@cache
def code_version(*modules: str) -> int:
    """A hash of some modules, named like `search.scores`, and of all that they import from clonelens.

    Comments, docstrings and layout do not count, and it is the same on every platform.
    """
    sources: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        path = _PACKAGE.joinpath(*name.split(".")).with_suffix(".py")
        if name not in sources and path.is_file():
            sources[name] = path.read_text(encoding="utf-8")
            for package, names in _IMPORT.findall(sources[name]):
                waiting += [package, *(f"{package}.{one}" for one in names.split(", ") if one.isidentifier())]
    return digest(*(_without_prose(sources[name]) for name in sorted(sources)))


@cache
def installed_version() -> int:
    """Changes with any file of this installation or its models. It is quick, and good for the cache alone."""
    files = (
        os.path.join(folder, name)
        for top in (_PACKAGE, models_folder())
        for folder, _, names in os.walk(top)
        if not folder.endswith("__pycache__")
        for name in names
    )
    return digest(
        repr(sorted((file, (status := os.stat(file)).st_size, status.st_mtime_ns) for file in files))
    )


def _without_prose(source: str) -> str:
    code = _STRING_OR_PROSE.sub(lambda found: " " if found[0][0] in "\n#" else found[0], "\n" + source)
    return " ".join(code.split())
