"""`clonelens index`: builds and updates the index of a reference corpus."""

import argparse
from typing import TYPE_CHECKING

from clonelens.cli.console import Console, emit
from clonelens.core.errors import CloneLensError
from clonelens.core.files import shown_path

if TYPE_CHECKING:
    from clonelens.engine.reference.building import Outcome

_LISTED = 10
_EXAMPLES = """examples:
  clonelens index build libraries/* --output libraries.index
  clonelens scan --against libraries.index
  clonelens index update libraries.index"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    summary = "index some folders, one library each; after an interruption, the same command resumes"
    build = actions.add_parser("build", help=summary, description=summary.capitalize() + ".")
    build.add_argument("folders", nargs="+", metavar="DIR")
    build.add_argument(
        "--output",
        "-o",
        dest="index",
        required=True,
        metavar="INDEX",
        help="a new folder, or an index to replace",
    )

    summary = "redo what changed in the indexed folders, or in clonelens"
    update = actions.add_parser("update", help=summary, description=summary.capitalize() + ".")
    update.add_argument("index", metavar="INDEX")
    update.add_argument("folders", nargs="*", metavar="DIR", help="libraries to add")
    update.add_argument(
        "--stored", action="store_true", help="keep the stored sources; do not read the folders"
    )

    for action in (build, update):
        add = action.add_argument
        add(
            "--exclude",
            action="append",
            default=[],
            metavar="GLOB",
            help="leave out paths of each DIR; repeatable",
        )
        add("--all", action="store_true", help="list every skipped file")
        add("--workers", type=int, metavar="N", help="shards made at once (default: one per core, at most 8)")
        add("--scheduler", metavar="ADDRESS", help="make the shards on this Dask cluster")


def run(arguments: argparse.Namespace) -> int:
    if arguments.workers is not None and arguments.workers < 1:
        raise CloneLensError("--workers must be at least 1")
    if arguments.exclude and not arguments.folders:
        raise CloneLensError("--exclude applies to the folders that are named with it")
    from clonelens.engine.reference.building import build_index, update_index
    from clonelens.engine.reference.runner import open_runner

    with Console() as console, open_runner(arguments.scheduler, arguments.workers) as runner:
        common = (arguments.index, arguments.folders, runner, console, arguments.exclude)
        if arguments.action == "build":
            outcome = build_index(*common)
        else:
            outcome = update_index(*common, reads_folders=not arguments.stored)
    emit(_summary(arguments.index, outcome, None if arguments.all else _LISTED), None)
    return 0


def _summary(index: str, outcome: "Outcome", limit: int | None) -> str:
    from clonelens.core.escaping import printable
    from clonelens.reports.wording import counted

    libraries = counted(len(outcome.libraries), "library")
    counts = (
        counted(outcome.files, "file"),
        counted(outcome.lines, "line"),
        counted(outcome.functions, "function"),
    )
    lines = [
        f"{shown_path(index)}: {libraries}, {', '.join(counts)}, {outcome.bytes / 1e6:,.1f} MB.",
        f"Made {outcome.made:,} of {counted(outcome.shards, 'shard')}."
        if outcome.made
        else "No shard had to be made.",
    ]
    if outcome.skipped:
        lines.append(f"Skipped {counted(len(outcome.skipped), 'file')}:")
        lines += [f"  {shown_path(omission.path)}: {omission.reason}" for omission in outcome.skipped[:limit]]
        if limit and len(outcome.skipped) > limit:
            lines.append(f"  and {len(outcome.skipped) - limit:,} more; --all lists them")
    return "".join(f"{printable(line)}\n" for line in lines)
