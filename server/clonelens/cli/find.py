"""`clonelens find`: what resembles one function, or a snippet."""

import argparse
import os
import re
import sys
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from clonelens.cli.console import Console, check_output, emit, wants_colour
from clonelens.cli.options import add_engine_options, add_output_options, open_engine
from clonelens.cli.scan import add_reference_options, open_reference
from clonelens.core.datatypes import Function, Pair
from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import printable
from clonelens.core.files import read_text, shown_path
from clonelens.core.text import decode
from clonelens.reports.report import FORMATS, STANDARD_INPUT, View
from clonelens.syntax.languages import LANGUAGES, language_of
from clonelens.syntax.screening import MAX_FILE_BYTES
from clonelens.workspace.git import git_answer

if TYPE_CHECKING:
    from clonelens.engine.engine import Engine

Find = Callable[[Function], list[Pair]]

_EXAMPLES = """examples:
  clonelens find src/billing.py:120        what resembles the function at that line
  clonelens find src/billing.py:120 lib    look in lib only
  clonelens find - < snippet.txt           does this code exist already?"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("target", metavar="FILE:LINE", help="any line of a function, or - for standard input")
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="where to look (default: this git checkout, or this folder)"
    )
    parser.add_argument(
        "--language",
        choices=sorted(LANGUAGES),
        metavar="NAME",
        help=f"of a snippet (default: the one that fits): {', '.join(sorted(LANGUAGES))}",
    )
    parser.add_argument("--all", action="store_true", help="every line that differs, where they would be cut")
    add_output_options(parser, [name for name in FORMATS if name != "bigcloneeval"])
    add_reference_options(parser)
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from clonelens.reports.matches import Matches, render_matches

    check_output(arguments.output)
    snippet = _read_snippet() if arguments.target == "-" else ""
    place = None if snippet else _place(arguments.target)
    with Console() as console, open_engine(arguments.paths or _workspace(), arguments, console) as engine:
        if not arguments.against:
            engine.load()
        with open_reference(engine, arguments) as reference:
            searched = reference or engine
            if place:
                function = _function_at(engine, *place)
                pairs = searched.find(function)
            else:
                function, pairs = _best_reading(engine, snippet, arguments.language, searched.find)

            def source(wanted: Function) -> str:
                if wanted.path != STANDARD_INPUT:
                    return searched.source(wanted)
                return "\n".join(snippet.split("\n")[wanted.start_line - 1 : wanted.end_line])

            matches = Matches(
                function,
                tuple(replace(pair, a=function) for pair in pairs[: engine.settings.top_k]),
                source,
                skipped=tuple(engine.catalog.skipped()),
                notices=engine.matcher.notices,
                view=View(colour=wants_colour(arguments.output), uncut=arguments.all),
            )
            text = render_matches(matches, arguments.format)
    emit(text, arguments.output)
    return 0


def _workspace() -> list[str]:
    """The checkout. This folder is named too, since git may ignore it."""
    top = git_answer(os.getcwd(), "rev-parse", "--show-toplevel")
    return [top, "."] if top else ["."]


def _place(target: str) -> tuple[str, int]:
    """Takes the column that compilers and grep add after the line too."""
    found = re.fullmatch(r"(.+?):([0-9]{1,9})(?::[0-9]*)?", target, re.DOTALL)
    if not found or not int(found[2]):
        raise CloneLensError(f"expected FILE:LINE, with lines from 1, or - for a snippet, not {target!r}")
    if not os.path.isfile(found[1]):
        raise CloneLensError(f"no such file: {found[1]}")
    if not language_of(found[1]):
        raise CloneLensError(
            f"{found[1]} is in no supported language; pipe its code to `find - --language NAME`"
        )
    return os.path.realpath(found[1]), int(found[2])


def _function_at(engine: "Engine", path: str, line: int) -> Function:
    shown = shown_path(path)
    if path not in engine.catalog.entries:
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise CloneLensError(f"cannot use {shown}: too large")
        # Under a name that is below no root, so that no ignore rule applies to it.
        engine.set_buffer(shown, read_text(path))
        path = shown
    if function := engine.function_at(path, line):
        return function
    if reason := engine.catalog.entries[path].parsed.skipped:
        raise CloneLensError(f"cannot use {shown}: {reason}")
    nearest = min(
        engine.functions(path),
        key=lambda one: min(abs(one.start_line - line), abs(one.end_line - line)),
        default=None,
    )
    hint = f"the nearest is {nearest.name}, at line {nearest.start_line}" if nearest else "the file has none"
    raise CloneLensError(f"no function at {shown}:{line}; {printable(hint)}")


def _read_snippet() -> str:
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise CloneLensError(f"the snippet is larger than {MAX_FILE_BYTES:,} bytes")
    snippet = textwrap.dedent(decode(data))
    if not snippet.strip():
        raise CloneLensError("standard input holds no code")
    return snippet


def _best_reading(
    engine: "Engine", snippet: str, language: str | None, find: Find
) -> tuple[Function, list[Pair]]:
    """The snippet's largest function, in the language in which it has the closest match."""
    present = {
        entry.parsed.functions[0].language
        for entry in engine.catalog.entries.values()
        if entry.parsed.functions
    }
    languages = (
        [language]
        if language
        else sorted(LANGUAGES if engine.settings.cross_language else present or LANGUAGES)
    )
    readings = engine.parse_snippets([(snippet, name) for name in languages])
    functions = [
        max(one.functions, key=lambda function: function.body.size) for one in readings if one.functions
    ]
    if not functions:
        raise CloneLensError(f"cannot use the snippet: {readings[0].skipped or 'it holds no code'}")
    function, pairs = max(
        ((function, find(function)) for function in functions),
        key=lambda found: (found[1][0].score if found[1] else 0, bool(found[0].name), found[0].body.size),
    )
    return replace(function, path=STANDARD_INPUT, name=function.name or "the snippet"), pairs
