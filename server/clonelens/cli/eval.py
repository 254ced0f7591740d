"""`clonelens eval`: measures the engine on labelled data, or on clones planted in your own code."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from clonelens.cli.console import Console, check_output, emit
from clonelens.cli.options import add_engine_options, add_output_options, given_flags, open_engine
from clonelens.core.errors import CloneLensError

if TYPE_CHECKING:
    from clonelens.evaluation.floors import Floor
    from clonelens.evaluation.results import Result

DEFAULT_SAMPLES = 200

_EXAMPLES = """examples:
  clonelens eval labels.csv --fail-under recall=90%
  clonelens eval company.tar.xz --format html -o accuracy.html
  clonelens eval --inject src --encoder minilm"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("dataset", nargs="?", metavar="DATASET", help="a folder, a CSV or a .tar.xz archive")
    source.add_argument(
        "--inject", nargs="+", action="extend", metavar="PATH", help="plant copies of this code, in memory"
    )
    add_output_options(parser, ("text", "json", "markdown", "html"))
    parser.add_argument(
        "--fail-under",
        action="append",
        default=[],
        metavar="METRIC=VALUE",
        help="exit with 1 below this floor, given as 0.9 or 90%%; repeatable",
    )
    add = parser.add_argument_group("with a data set").add_argument
    add("--protocol", choices=("per-case", "pooled"), help="for the Company layout (default: both)")
    add("--split", choices=("all", "train", "test"), help="of groups (default: all; for neetcode, test)")
    add("--root", metavar="DIR", help="where labelled paths start (default: the CSV's folder)")
    add = parser.add_argument_group("with --inject").add_argument
    add("--samples", type=int, metavar="N", help=f"functions per language (default: {DEFAULT_SAMPLES})")
    add("--seed", type=int, metavar="N", help="for the sample and its mutations (default: 0)")
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from clonelens.core.escaping import printable
    from clonelens.evaluation.floors import breaches, parse_floor
    from clonelens.evaluation.render import RENDERERS

    floors = [parse_floor(text) for text in arguments.fail_under]
    check_output(arguments.output)
    with Console() as console:
        results = (_inject if arguments.inject else _evaluate)(arguments, floors, console)
    emit(RENDERERS[arguments.format](results), arguments.output)
    failures = breaches(floors, results)
    for failure in failures:
        console.notice(printable(failure))
    return 1 if failures else 0


def _evaluate(arguments: argparse.Namespace, floors: "Sequence[Floor]", console: Console) -> "list[Result]":
    from clonelens.evaluation.datasets import open_data_sets
    from clonelens.evaluation.floors import check_names
    from clonelens.evaluation.labels import RankedPairs
    from clonelens.evaluation.metrics import measure
    from clonelens.evaluation.ranking import rank

    _refuse(arguments, ("samples", "seed"), "a data set")
    flags = given_flags(arguments)
    with open_data_sets(arguments.dataset, arguments.protocol, arguments.split, arguments.root) as found:
        if floors:
            unranked = RankedPairs(cross_language=flags.get("cross_language", False))
            check_names(
                floors, [metric.name for one in found for metric in measure(one, unranked, 0).metrics]
            )
        return [measure(one, rank(one, flags, console)) for one in found]


def _inject(arguments: argparse.Namespace, floors: "Sequence[Floor]", console: Console) -> "list[Result]":
    from clonelens.evaluation.floors import check_names
    from clonelens.evaluation.injection import METRIC_NAMES, inject
    from clonelens.syntax.languages import LANGUAGES

    _refuse(arguments, ("protocol", "split", "root", "top_k"), "--inject")
    samples = DEFAULT_SAMPLES if arguments.samples is None else arguments.samples
    if samples < 1:
        raise CloneLensError("--samples must be at least 1")
    check_names(floors, [*METRIC_NAMES, *(f"{name}:{one}" for name in METRIC_NAMES for one in LANGUAGES)])
    with open_engine(arguments.inject, arguments, console) as engine:
        return [inject(engine, samples, arguments.seed or 0)]


def _refuse(arguments: argparse.Namespace, options: Sequence[str], mode: str) -> None:
    for option in options:
        if getattr(arguments, option, None) is not None:
            raise CloneLensError(f"--{option.replace('_', '-')} does not apply to {mode}")
