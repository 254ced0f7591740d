"""`clonelens check`: the gate."""

import argparse
import os
import sys

from clonelens.cli.console import Console, check_output, emit, wants_colour
from clonelens.cli.options import (
    FOR_CODE_HOSTS,
    add_engine_options,
    add_judged_paths,
    add_output_options,
    existing,
    given_flags,
)
from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import printable
from clonelens.core.files import shown_path
from clonelens.gate.baseline.file import DEFAULT_NAME
from clonelens.gate.check import Check
from clonelens.gate.output import as_json, as_text
from clonelens.gate.verdict import KINDS
from clonelens.reports.annotations import annotations
from clonelens.reports.findings import FINDING_FORMATS, Findings, render_findings

_EXAMPLES = """examples:
  clonelens check --base origin/main                       fail if this branch adds a copy
  clonelens check --base HEAD --fail-on new,drift src      or if uncommitted work fixes one copy only
  clonelens check --staged --base HEAD                     or if the next commit adds one
  clonelens check --update-baseline                        accept today's copies
  clonelens check                                          fail on any since then"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add_judged_paths(parser)
    group = parser.add_argument_group(
        "what is already known",
        f"Known copies pass. By default they are those in {DEFAULT_NAME}. Without that file every copy "
        "is new, or with --staged every copy that HEAD lacks.",
    )
    past = group.add_mutually_exclusive_group()
    past.add_argument(
        "--base", action="append", metavar="REF", help="the commit where HEAD left this git ref; repeatable"
    )
    past.add_argument("--baseline", metavar="FILE", help="the copies that this file records")
    group.add_argument(
        "--no-merge-base", action="store_true", help="compare with --base itself, as after a forced push"
    )
    group.add_argument("--update-baseline", action="store_true", help="record today's copies, and pass")
    parser.add_argument(
        "--fail-on", type=_kinds, action="extend", metavar="new,drift", help="either or both (default: new)"
    )
    parser.add_argument(
        "--staged", action="store_true", help="judge what git has staged, not the working tree"
    )
    parser.add_argument(
        "--annotations", metavar="FILE", help="also write the findings as GitHub Actions commands"
    )
    add_output_options(parser, ("text", "json", "patch", *FINDING_FORMATS))
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.output)
    check_output(arguments.annotations)
    paths = [os.path.realpath(path) for path in existing(arguments.paths or ["."])]
    with Console() as console:
        check = Check(
            paths,
            given_flags(arguments),
            console,
            arguments.fail_on or ["new"],
            arguments.staged,
            shows_from_top=arguments.format in FOR_CODE_HOSTS,
        )
        result = _checked(check, arguments)
        _report(result, arguments, console)
        if arguments.annotations:
            emit(annotations(result, check.project()), arguments.annotations)
    return int(result.fails)


def _checked(check: Check, arguments: argparse.Namespace) -> Findings:
    if arguments.base is not None:
        if arguments.update_baseline:
            raise CloneLensError("--update-baseline records the working tree, so it takes no --base")
        return check.against_base(*arguments.base, is_exact=arguments.no_merge_base)
    if arguments.no_merge_base:
        raise CloneLensError("--no-merge-base needs --base")
    file = check.baseline_file(arguments.baseline)
    for option, output in (("--output", arguments.output), ("--annotations", arguments.annotations)):
        if output and os.path.realpath(output) == os.path.realpath(file):
            raise CloneLensError(f"{option} would overwrite the baseline; name another file")
    if arguments.update_baseline:
        check_output(file or ".")
        return check.update_baseline(arguments.baseline)
    return check.against_baseline(arguments.baseline)


def _report(result: Findings, arguments: argparse.Namespace, console: Console) -> None:
    console.clear()
    if arguments.format == "text":
        text = as_text(result, wants_colour(arguments.output))
    else:
        text = as_json(result) if arguments.format == "json" else render_findings(result, arguments.format)
    try:
        emit(text, arguments.output)
        sys.stdout.flush()
    except BrokenPipeError:  # The verdict stands when `head` has read enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if arguments.output not in (None, "-"):  # A job's log should say why it failed.
        sys.stderr.write(as_text(result, colour=False))
    elif arguments.format in (
        "csv",
        "gitlab",
        "patch",
    ):  # These have no place for a skipped file or a remedy.
        for omission in result.skipped:
            console.notice(printable(f"skipped {shown_path(omission.path)} ({omission.reason})"))
        for notice in result.notices:
            console.notice(notice)


def _kinds(text: str) -> list[str]:
    kinds = [kind.strip() for kind in text.split(",")]
    if unknown := [kind for kind in kinds if kind not in KINDS.values()]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is neither new nor drift")
    return kinds
