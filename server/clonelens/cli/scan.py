"""`clonelens scan`: the clone families of some files and folders."""

import argparse
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING

from clonelens.cli.console import Console, check_output, emit, wants_colour
from clonelens.cli.options import add_engine_options, add_output_options, open_engine, report_base
from clonelens.core.errors import CloneLensError
from clonelens.core.results import Totals
from clonelens.reports.json import totals_record
from clonelens.reports.report import FORMATS, Report, View, render

if TYPE_CHECKING:
    from clonelens.engine.engine import Engine
    from clonelens.engine.reference.reference import Reference

_EXAMPLES = """examples:
  clonelens scan                                  this folder
  clonelens scan src lib --exclude examples/      some folders, without some paths
  clonelens scan -o clones.html                   a report to browse
  clonelens scan --max-copied 3                   fail if over 3% of the code is copied
  clonelens scan --against ../library             what this code shares with other code"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files and folders (default: this folder)")
    add_output_options(parser, FORMATS)
    add = parser.add_argument_group("what is listed").add_argument
    add("--all", action="store_true", help="every family and member, where long lists would be cut")
    add("--show-possible", action="store_true", help="possible families too, in formats that omit them")
    add("--show-left-out", action="store_true", help="what the quiet rules and ignore rules passed over")
    parser.add_argument(
        "--max-copied",
        type=_percentage,
        metavar="PERCENT",
        help="exit with 1 if more of the compared code than this is in likely families",
    )
    add_reference_options(parser)
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.output)
    is_text_file = arguments.format == "text" and arguments.output not in (None, "-")
    view = View(
        colour=wants_colour(arguments.output),
        uncut=arguments.all or is_text_file,
        possible=arguments.show_possible,
        left_out=arguments.show_left_out,
    )
    with Console() as console, open_engine(arguments.paths, arguments, console) as engine:
        engine.load()
        with open_reference(engine, arguments) as reference:
            compared = reference or engine
            report = Report(
                compared.scan(),
                compared.pairs,
                report_base(arguments, engine.roots),
                view,
                arguments.against,
                engine,
            )
            text = render(report, arguments.format)
    emit(text, arguments.output)
    return 0 if arguments.max_copied is None else _judged(report.scan.totals, arguments.max_copied)


def _percentage(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(text.removesuffix("%"))) <= 100:
            return value
    raise argparse.ArgumentTypeError(f"expected a percentage from 0 to 100, not {text!r}")


def _judged(totals: Totals, limit: float) -> int:
    if not totals.code_lines:
        raise CloneLensError("no code was read, so --max-copied cannot be judged")
    # A limit that was taken from the JSON report, which rounds, lets that same code pass.
    if totals.copied_percent <= limit or 0 < limit == totals_record(totals)["copied_percent"]:
        return 0
    lines = f"{totals.copied_lines:,} of {totals.compared_lines:,} compared lines"
    print(
        f"Failed: {totals.copied_percent:.4g}% is copied ({lines}), above --max-copied {limit:g}.",
        file=sys.stderr,
    )
    return 1


def add_reference_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("another code base").add_argument
    add("--against", metavar="DIR_OR_INDEX", help="compare with it, instead of with the workspace itself")
    add("--scheduler", metavar="ADDRESS", help="search an index on this Dask cluster")


def open_reference(
    engine: "Engine", arguments: argparse.Namespace
) -> AbstractContextManager["Reference | None"]:
    if arguments.against is None:
        if arguments.scheduler:
            raise CloneLensError("--scheduler needs --against")
        return nullcontext()
    return engine.open_reference(arguments.against, arguments.scheduler)
