"""`clonelens audit`: the copies that are probably wrong."""

import argparse
import os

from clonelens.audit.audit import Audit, audit
from clonelens.audit.output import as_findings, as_json, as_text, listed
from clonelens.cli.console import Console, check_output, emit, wants_colour
from clonelens.cli.options import (
    add_engine_options,
    add_judged_paths,
    add_output_options,
    existing,
    open_engine,
    report_base,
)
from clonelens.engine.engine import Engine
from clonelens.history.mending import patch_for
from clonelens.reports.findings import render_findings
from clonelens.reports.report import View
from clonelens.workspace.checkout import checkout_of
from clonelens.workspace.discovery import top_folder

_EXAMPLES = """examples:
  clonelens audit                                  this folder, with all of its history
  clonelens audit src --since v2.0                 copies in src that lack a fix made since that tag
  clonelens audit --format patch -o mends.patch    the mends, to read and then give to git apply
  clonelens audit -o audit.html                    a report to browse"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add_judged_paths(parser)
    parser.add_argument("--since", metavar="REF", help="read only the commits after this git ref")
    parser.add_argument("--fail", action="store_true", help="exit with 1 if any finding is listed")
    add_output_options(parser, ("text", "json", "patch", "markdown", "sarif", "html", "gitlab"))
    add = parser.add_argument_group("what is listed").add_argument
    add("--all", action="store_true", help="every finding and line, where long lists would be cut")
    add("--show-possible", action="store_true", help="possible findings too, in formats that omit them")
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.output)
    paths = [os.path.realpath(path) for path in existing(arguments.paths or ["."])]
    with Console() as console, open_engine(_roots(paths, arguments, console), arguments, console) as engine:
        engine.load(parses_on=True)
        result = audit(engine, paths, arguments.since, report_base(arguments, paths))
        text = _rendered(engine, result, arguments)
        console.clear()
        for notice in result.notices if arguments.format in ("patch", "gitlab") else ():
            console.notice(notice)
    emit(text, arguments.output)
    return int(arguments.fail and bool(listed(result, arguments.show_possible)))


def _roots(paths: list[str], arguments: argparse.Namespace, console: Console) -> list[str]:
    """The whole repository. As in a scan, naming a path overrides the rules that would hide it."""
    checkout = checkout_of(top_folder(paths))
    if checkout is None or checkout in paths:
        return [checkout] if checkout else paths
    with open_engine([checkout], arguments, console) as engine:
        hidden = [path for path in paths if not engine.discover([path])]
    if hidden == paths:
        with open_engine(paths, arguments, console) as engine:
            engine.load()  # Without any source file there, that is an error.
    return [checkout, *hidden]


def _rendered(engine: Engine, result: Audit, arguments: argparse.Namespace) -> str:
    match arguments.format:
        case "text":
            is_file = arguments.output not in (None, "-")
            view = View(wants_colour(arguments.output), arguments.all or is_file, arguments.show_possible)
            return as_text(result, view)
        case "json":
            return as_json(result)
        case "patch":
            return patch_for([(one.fragment, one.edits) for one in listed(result, arguments.show_possible)])
    return render_findings(
        as_findings(engine, result, arguments.show_possible, arguments.fail), arguments.format
    )
