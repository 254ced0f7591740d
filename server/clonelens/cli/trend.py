"""`clonelens trend`: the copied share over git history."""

import argparse
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from clonelens.cli.console import Console, check_output, emit, wants_colour
from clonelens.cli.options import add_engine_options, add_output_options, existing, given_flags
from clonelens.core.errors import CloneLensError

_USUAL_POINTS = 20
_EXAMPLES = """examples:
  clonelens trend                       all of this branch's history
  clonelens trend v2.0..HEAD src        since a release, in one folder
  clonelens trend -o trend.html         a chart to share"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add(
        "range",
        nargs="?",
        default="HEAD",
        metavar="RANGE",
        help="A..B, or all that leads to a commit (default: HEAD)",
    )
    add("paths", nargs="*", metavar="PATH", help="files and folders (default: this folder)")
    add(
        "--points",
        type=int,
        default=_USUAL_POINTS,
        metavar="N",
        help="commits to scan (default: %(default)s)",
    )
    add_output_options(parser, ("text", "json", "csv", "html"))
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from clonelens.history.git import commit_of
    from clonelens.history.trend import trend_of
    from clonelens.reports.trend import render_trend

    check_output(arguments.output)
    if arguments.points < 1:
        raise CloneLensError("--points must be at least 1")
    revisions, paths = arguments.range, arguments.paths
    if os.path.exists(revisions) and not commit_of(os.getcwd(), revisions):
        revisions, paths = "HEAD", [revisions, *paths]
    with _cleaning_up_when_terminated(), Console() as console:
        roots = existing(paths or [os.curdir])
        trend = trend_of(roots, revisions, arguments.points, given_flags(arguments), console)
    emit(render_trend(trend, arguments.format, wants_colour(arguments.output)), arguments.output)
    return 0


@contextmanager
def _cleaning_up_when_terminated() -> Iterator[None]:
    """Otherwise a job that is cancelled or times out leaves a copy of the project in the temporary folder."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
