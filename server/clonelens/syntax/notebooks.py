"""The code of a Jupyter notebook, and where each line of it stands in the file and in its cell."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from clonelens.core.fragments import NotebookLine
from clonelens.syntax.languages import LANGUAGES, Language
from clonelens.syntax.more_languages import MARKUP, NOTEBOOK

_KERNELS = {
    "c#": "csharp",
    "f#": "fsharp",
    "c++": "cpp",
    "bash": "shell",
    "octave": "matlab",
    "pwsh": "powershell",
}
_KERNELS |= {
    "ipython": "python",
    "pyspark": "python",
    "ir": "r",
    "shellscript": "shell",
    "wolfram language": "wolfram",
}
_SOURCE_KEY = re.compile(r'"(?:source|input)"\s*:\s*')
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_LINE_END = re.compile(r"\r\n|\r|\n")
_CELL_MAGIC = re.compile(r"(?:\s*#.*\n)*\s*%%(\w+)(.*)")
_RUNS_ITS_CELL = frozenset({"time", "timeit", "capture", "prun", "debug", "memit", "python", "python3", "px"})
_MAGIC = re.compile(rb"^(?P<magic>%%?[A-Za-z]\w*(?: .*)?)$", re.M)
# Strings and comments are matched too, since what looks like a magic is none there.
_PYTHON_MAGIC = re.compile(
    rb"""^[ \t]*(?P<magic> (?:[\w, ]+=\ *)? (?:%%?[A-Za-z]|!(?!=)) (?:.*\\\n)*.* | \?.* | [\w.*]+\?\??\ *$ )
    | \"\"\"(?s:.*?)\"\"\" | '''(?s:.*?)''' | "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | \#.*""",
    re.M | re.X,
)


class NotebookError(Exception):
    """Its text is the reason why a notebook cannot be used."""


class Notebook(Struct, frozen=True):
    """`text` has the cells that are in the notebook's language, one after another."""

    language: Language
    text: bytes
    lines: tuple[NotebookLine, ...]


def notebook_of(text: str) -> Notebook:
    try:
        document = json.loads(text, strict=False) if text.strip() else {"cells": []}
        cells = document["cells"] if "cells" in document else document["worksheets"][0]["cells"]
        language = _language(document.get("metadata", {}))
        code, lines = bytearray(), []
        for number, (cell, pieces) in enumerate(_located(cells, text), 1):
            if _is_in(language, cell, "".join(piece for piece, _ in pieces)):
                for in_cell, (line, on_disk) in enumerate(_lines(pieces), 1):
                    lines.append(NotebookLine(len(code), on_disk, number, in_cell))
                    code += line.encode(errors="replace") + b"\n"
    except json.JSONDecodeError as error:
        raise NotebookError(f"not valid JSON: {error.msg.lower()}, line {error.lineno}") from error
    except (AttributeError, LookupError, TypeError, RecursionError, ValueError) as error:
        raise NotebookError("not a notebook: its cells are missing or malformed") from error
    return Notebook(language, bytes(code), tuple(lines))


def language_named(name: str) -> Language | None:
    """By the name that a kernel or an editor gives it, such as python3 or C++17."""
    plain = name.lower().rstrip("0123456789.")
    language = LANGUAGES.get(_KERNELS.get(plain, plain))
    return language if language and language.group not in (MARKUP, NOTEBOOK) else None


def without_magics(code: bytes, language: Language) -> bytes:
    """With spaces in place of magics, shell escapes and calls for help."""
    magic = _PYTHON_MAGIC if language.name == "python" else _MAGIC
    return magic.sub(lambda found: re.sub(rb".", b" ", found[0]) if found["magic"] else found[0], code)


def _language(metadata: dict[str, Any]) -> Language:
    kernel = metadata.get("kernelspec") or {}
    names = list(filter(None, (kernel.get("language"), (metadata.get("language_info") or {}).get("name"))))
    for name in names or (kernel.get("name", ""), "python"):
        if language := language_named(name):
            return language
    raise NotebookError(f"a notebook in an unknown language: {names[0][:40]}")


def _located(
    cells: list[dict[str, Any]], text: str
) -> Iterator[tuple[dict[str, Any], list[tuple[str, int]]]]:
    """Each cell with the strings that make up its source, and the line of the file that has each."""
    keys, decoder = _SOURCE_KEY.finditer(text), json.JSONDecoder(strict=False)
    line, counted = 1, 0
    for cell in cells:
        pieces = []
        if (source := cell.get("source", cell.get("input"))) is not None:
            for key in keys:  # An output may hold the same key.
                value, end = decoder.raw_decode(text, key.end())
                if value == source:
                    strings = [source] if isinstance(source, str) else source
                    for piece, found in zip(
                        strings, _JSON_STRING.finditer(text, key.end(), end), strict=True
                    ):
                        line, counted = line + text.count("\n", counted, found.start()), found.start()
                        pieces.append((piece, line))
                    break
        yield cell, pieces


def _lines(pieces: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """A string may hold several lines, or a part of one."""
    lines: list[tuple[str, int]] = []
    for piece, on_disk in pieces:
        head, *rest = _LINE_END.split(piece)
        begun, where = lines.pop() if lines else ("", 0)
        lines += [(begun + head, where if begun else on_disk), *((line, on_disk) for line in rest)]
    return lines


def _is_in(language: Language, cell: dict[str, Any], source: str) -> bool:
    own = ((cell.get("metadata") or {}).get("vscode") or {}).get("languageId")
    if cell.get("cell_type") != "code" or (
        own and own != "polyglot-notebook" and language_named(own) != language
    ):
        return False
    magic = _CELL_MAGIC.match(source)
    writes_code = (
        magic and magic[1] in ("writefile", "file") and magic[2].strip().endswith(language.extensions)
    )
    return not magic or magic[1] in _RUNS_ITS_CELL or bool(writes_code)
