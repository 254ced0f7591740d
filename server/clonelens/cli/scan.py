"""`clonelens scan`: the clone families of some files and folders."""

import argparse

from clonelens.cli.console import Console, check_output, emit, wants_colour
from clonelens.cli.options import add_engine_options, add_output_options, open_engine
from clonelens.reports.report import FORMATS, Report, View, render


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files and folders (default: this folder)")
    add_output_options(parser, FORMATS)
    add = parser.add_argument_group("what is listed").add_argument
    add("--all", action="store_true", help="every family and member, where long lists would be cut")
    add("--show-possible", action="store_true", help="possible families too, in formats that omit them")
    add("--show-left-out", action="store_true", help="what the quiet rules and ignore rules passed over")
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
        text = render(Report(engine.scan(), engine.pairs, engine.source, view=view), arguments.format)
    emit(text, arguments.output)
    return 0
