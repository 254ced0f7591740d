"""`clonelens check`: the gate."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from clonelens.cli.console import Console, check_output, emit, wants_colour
from clonelens.cli.options import add_engine_options, add_output_options, existing, open_engine
from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import printable
from clonelens.core.files import is_inside, shown_path
from clonelens.engine.engine import Engine
from clonelens.gate.base import since_commit
from clonelens.gate.baseline import since_baseline, updated_records
from clonelens.gate.baseline_file import DEFAULT_NAME, Record, read_baseline, write_baseline
from clonelens.gate.output import as_json, as_text
from clonelens.gate.verdict import KINDS, judge
from clonelens.history.repository import merge_base
from clonelens.reports.findings import FINDING_FORMATS, Findings, render_findings
from clonelens.reports.wording import counted
from clonelens.syntax.languages import language_of
from clonelens.workspace.discovery import top_folder
from clonelens.workspace.ignore import checkout_of

_EXAMPLES = """examples:
  clonelens check --base origin/main                       fail if this branch adds a copy
  clonelens check --base HEAD --fail-on new,drift src      or if uncommitted work fixes one copy only
  clonelens check --update-baseline                        accept today's copies
  clonelens check                                          fail on any since then"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="judge only these, against the whole repository (default: this folder)",
    )
    group = parser.add_argument_group(
        "what is already known", f"By default {DEFAULT_NAME} if there is one, and else nothing."
    )
    past = group.add_mutually_exclusive_group()
    past.add_argument("--base", metavar="REF", help="the commit where HEAD left this git ref")
    past.add_argument("--baseline", metavar="FILE", help="the copies that this file records")
    group.add_argument("--update-baseline", action="store_true", help="record today's copies, and pass")
    parser.add_argument(
        "--fail-on", type=_kinds, action="extend", metavar="new,drift", help="either or both (default: new)"
    )
    add_output_options(parser, ("text", "json", *FINDING_FORMATS))
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.output)
    paths = [os.path.realpath(path) for path in existing(arguments.paths or ["."])]
    with Console() as console:
        check = _against_base if arguments.base is not None else _against_baseline
        result = check(arguments, paths, console)
    return int(any(finding.fails for finding in result.findings))


def _against_base(arguments: argparse.Namespace, paths: Sequence[str], console: Console) -> Findings:
    if arguments.update_baseline:
        raise CloneLensError("--update-baseline records the working tree, so it takes no --base")
    if (checkout := checkout_of(top_folder(paths))) is None:
        raise CloneLensError("--base needs a git repository, and this is none; --baseline works without")
    commit = merge_base(checkout, arguments.base)
    with _loaded_engine(checkout, paths, arguments, console) as engine:
        history, skipped = since_commit(engine, checkout, commit)
        since = f" since {arguments.base}"
        result = judge(history, _within(paths), arguments.fail_on or ["new"], since, skipped, os.getcwd())
        return _report(result, arguments, console)


def _against_baseline(arguments: argparse.Namespace, paths: Sequence[str], console: Console) -> Findings:
    top, here = top_folder(paths), os.path.realpath(".")
    checkout = checkout_of(top)
    root = checkout or (here if is_inside(top, here) else top)
    file = os.path.join(root, DEFAULT_NAME) if arguments.baseline is None else arguments.baseline
    if arguments.output and os.path.realpath(arguments.output) == os.path.realpath(file):
        raise CloneLensError("--output would overwrite the baseline; name another file")
    is_absent = not os.path.lexists(file)
    if arguments.update_baseline:
        check_output(file or ".")
        is_absent = is_absent or (os.path.isfile(file) and not os.path.getsize(file))
    is_first = is_absent and (arguments.update_baseline or arguments.baseline is None)
    records = [] if is_first else read_baseline(file)
    root = checkout or _recorded_root(root, file, records)
    if is_first and not arguments.update_baseline and arguments.fail_on == ["drift"]:
        raise CloneLensError("drift needs something to compare with; give --base REF or --baseline FILE")
    with _loaded_engine(root, paths, arguments, console) as engine:
        is_judged, where = _within(paths), shown_path(os.path.abspath(file))
        skipped = tuple(one for one in engine.catalog.skipped() if is_judged(one.path))
        if arguments.update_baseline:
            records = updated_records(engine, root, records, is_judged)
            write_baseline(file, records)
            return _report(
                Findings(_recorded(records, where), (), engine.source, skipped=skipped), arguments, console
            )
        history = since_baseline(engine, root, records)
        since = "" if is_first else f" since {where}"
        result = judge(history, is_judged, arguments.fail_on or ["new"], since, skipped, os.getcwd())
        if is_first and result.findings:
            hint = "Every copy counts as new. To allow the old ones, use --base REF or --update-baseline."
            result = replace(result, notices=(hint,))
        return _report(result, arguments, console)


def _recorded_root(root: str, file: str, records: Sequence[Record]) -> str:
    """Without git, a baseline in a folder above tells where the project starts, if its paths fit there."""
    above = os.path.dirname(os.path.realpath(file))
    names = {record.path for record in records}
    folders = [root, above] if is_inside(root, above) and root != above else [root]
    return max(folders, key=lambda folder: sum(os.path.isfile(os.path.join(folder, name)) for name in names))


def _loaded_engine(
    root: str, paths: Sequence[str], arguments: argparse.Namespace, console: Console
) -> Engine:
    engine = open_engine([root], arguments, console, require_models=True)
    # As in a scan, naming a folder overrides the rules that would hide it.
    hidden = [
        path for path in paths if os.path.isdir(path) and not engine.catalog.discovery.admits_folder(path)
    ]
    if hidden:
        engine.close()
        engine = open_engine([root, *hidden], arguments, console, require_models=True)
    try:
        engine.matcher  # noqa: B018 - A missing model is an error even when nothing changed.
        engine.load()
        files = (*engine.catalog.entries, *(omission.path for omission in engine.catalog.skipped()))
        # A hook may name only files that the settings leave out.
        if not any(map(_within(paths), files)) and not any(map(language_of, filter(os.path.isfile, paths))):
            raise CloneLensError(
                f"no source file in a supported language was found in {shown_path(paths[0])}"
            )
    except BaseException:
        engine.close()
        raise
    return engine


def _report(result: Findings, arguments: argparse.Namespace, console: Console) -> Findings:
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
    elif arguments.format in ("csv", "gitlab"):  # These have no place for a skipped file.
        for omission in result.skipped:
            console.notice(printable(f"skipped {shown_path(omission.path)} ({omission.reason})"))
    return result


def _recorded(records: Sequence[Record], where: str) -> str:
    families = [record.family for record in records if record.family]
    return f"Recorded {counted(len(families), 'copy')} in {counted(len(set(families)), 'family')} in {where}."


def _within(paths: Sequence[str]) -> Callable[[str], bool]:
    files, folders = set(paths), tuple(path.rstrip(os.sep) + os.sep for path in paths if os.path.isdir(path))
    return lambda path: path in files or path.startswith(folders)


def _kinds(text: str) -> list[str]:
    kinds = [kind.strip() for kind in text.split(",")]
    if unknown := [kind for kind in kinds if kind not in KINDS.values()]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is neither new nor drift")
    return kinds
