"""`clonelens search`: the functions that do what some words describe."""

import argparse
import os

from clonelens.cli.console import Console, check_output, emit, wants_colour
from clonelens.cli.options import (
    add_engine_options,
    add_output_options,
    given_flags,
    open_engine,
    whole_checkout,
)
from clonelens.reports.hits import FORMATS, Hits, render_hits

_EXAMPLES = """examples:
  clonelens search retry a request with backoff             is there a function for that?
  clonelens search "parse a duration" --path src            look in src only
  clonelens search "slugify a title" --against ../library   look in other code"""
_SETTINGS = "exclude include-tests min-score top-n top-k profile pooling code-length device model-dir workers"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("words", nargs="+", metavar="WORDS", help="what the function does, in plain English")
    parser.add_argument(
        "--path",
        action="append",
        help="where to look; repeatable (default: this git checkout, or this folder)",
    )
    parser.add_argument("--against", metavar="DIR_OR_INDEX", help="look there, instead of in the workspace")
    add_output_options(parser, FORMATS)
    add_engine_options(parser, only=_SETTINGS.split())


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.output)
    words, paths = _words_and_paths(arguments)
    with (
        Console() as console,
        open_engine(paths or whole_checkout(), arguments, console, ranks=True) as engine,
    ):
        engine.prepare_ranking()
        if arguments.against is None:
            engine.load()
            hits = engine.search(words)
        else:
            with engine.open_reference(arguments.against) as reference:
                hits = reference.search(words)
        least = given_flags(arguments).get("min_score", 0)
        hits = [hit for hit in hits if hit.score >= least]
        result = Hits(
            tuple(hits[: engine.settings.top_k]),
            tuple(engine.skipped()),
            engine.notices(),
            wants_colour(arguments.output),
        )
    emit(render_hits(result, arguments.format), arguments.output)
    return 0


def _words_and_paths(arguments: argparse.Namespace) -> tuple[str, list[str]]:
    """Paths may follow a quoted description, as they follow the place in `find`."""
    first, *rest = arguments.words
    if rest and len(first.split()) > 1 and all(map(os.path.exists, rest)):
        return first, rest + (arguments.path or [])
    return " ".join(arguments.words), arguments.path or []
