"""`clonelens find`: what resembles one function, or a snippet."""

import argparse
import sys
import textwrap

from clonelens.cli.console import Console, check_output, emit, wants_colour
from clonelens.cli.options import (
    add_engine_options,
    add_output_options,
    open_engine,
    report_base,
    whole_checkout,
)
from clonelens.cli.scan import add_reference_options, open_reference
from clonelens.core.errors import CloneLensError
from clonelens.core.text import decode
from clonelens.core.words import is_prose
from clonelens.engine.places import source_lines
from clonelens.reports.report import FORMATS, View
from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.more_languages import NOTEBOOK
from clonelens.syntax.screening import MAX_FILE_BYTES

_EXAMPLES = """examples:
  clonelens find src/billing.py:120        what resembles the function at that line
  clonelens find src/billing.py:120-131    what resembles those statements
  clonelens find src/billing.py:120 lib    look in lib only
  clonelens find - < snippet.txt           does this code exist already?"""
_HINT = "That reads like a description, and find takes code. Use `clonelens search WORDS` for words."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    languages = sorted(LANGUAGES.keys() - {NOTEBOOK})
    parser.add_argument(
        "target",
        metavar="FILE:LINE",
        help="any line of a function or block, FIRST-LAST for some statements, or - for standard input",
    )
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="where to look (default: this git checkout, or this folder)"
    )
    parser.add_argument(
        "--language",
        choices=languages,
        metavar="NAME",
        help=f"of a snippet (default: the one that fits): {', '.join(languages)}",
    )
    parser.add_argument("--all", action="store_true", help="every line that differs, where they would be cut")
    add_output_options(parser, [name for name in FORMATS if name != "bigcloneeval"])
    add_reference_options(parser)
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from clonelens.reports.matches import Matches, render_matches

    check_output(arguments.output)
    snippet = _read_snippet() if arguments.target == "-" else ""
    place = None if snippet else source_lines(arguments.target)
    paths = arguments.paths or whole_checkout()
    with Console() as console, open_engine(paths, arguments, console, ranks=True) as engine:
        engine.prepare_ranking()
        if not arguments.against:
            engine.load()
        with open_reference(engine, arguments) as reference:
            find = (reference or engine).find
            if place:
                function = engine.locate(*place)
                pairs = find(function)
            else:
                function, pairs = engine.find_snippet(snippet, arguments.language, find)
            matches = Matches(
                function,
                tuple(pairs[: engine.settings.top_k]),
                base=report_base(arguments, engine.roots),
                skipped=tuple(engine.skipped()),
                notices=engine.notices() + ((_HINT,) if is_prose(snippet) else ()),
                view=View(colour=wants_colour(arguments.output), uncut=arguments.all),
            )
            text = render_matches(matches, arguments.format)
    emit(text, arguments.output)
    return 0


def _read_snippet() -> str:
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise CloneLensError(f"the snippet is larger than {MAX_FILE_BYTES:,} bytes")
    snippet = textwrap.dedent(decode(data))
    if not snippet.strip():
        raise CloneLensError("standard input holds no code")
    return snippet
