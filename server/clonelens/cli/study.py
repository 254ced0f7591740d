"""`clonelens study`: compares encoders and their ensembles, as the paper does."""

import argparse
from contextlib import ExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING

from clonelens.cli.console import Console, check_output, emit
from clonelens.cli.options import add_engine_options, add_output_options, given_flags
from clonelens.core.errors import CloneLensError

if TYPE_CHECKING:
    from clonelens.research.study.observations import Observations

DEFAULT_ENCODERS = ("builtin", "minilm")
PAPER_LANGUAGES = ("c", "cpp", "java")

_EXAMPLES = """examples:
  clonelens study company bigclonebench --encoder builtin --encoder minilm --encoder codet5
  clonelens study company --format html -o study.html --json study.json
  clonelens study --results table.csv"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("datasets", nargs="*", metavar="DATASET", help="labelled data, as eval reads it")
    add("--results", metavar="FILE", help="analyse a CSV of results, or an earlier study's JSON, instead")
    add_output_options(parser, ("text", "json", "markdown", "html"))
    add("--json", metavar="FILE", help="write the JSON too")
    add("--protocol", choices=("per-case", "pooled"), default="per-case", help="for the Company layout")
    add(
        "--language",
        action="append",
        help=f"of the data sets behind --results; repeatable (default: {', '.join(PAPER_LANGUAGES)})",
    )
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.datasets) == bool(arguments.results):
        raise CloneLensError("name either data sets or --results (see clonelens study --help)")
    flags = given_flags(arguments)
    unused = flags.keys() - {"model_dir"} if arguments.results else {"profile", "fusion", "weight", "align"}
    if given := sorted(flags.keys() & unused):
        reason = "with --results" if arguments.results else "to a study, which tries every method, unaligned"
        raise CloneLensError(f"--{given[0].replace('_', '-')} does not apply {reason}")
    if not all(find_spec(package) for package in ("scipy", "sklearn", "statsmodels")):
        raise CloneLensError('a study needs its statistics libraries; run `pip install "clonelens[study]"`')
    check_output(arguments.output)
    check_output(arguments.json)
    from clonelens.research.study.analysis import analyse
    from clonelens.research.study.existing import read_results
    from clonelens.research.study.render import RENDERERS

    if arguments.results:
        found = read_results(arguments.results, arguments.language or PAPER_LANGUAGES, flags.get("model_dir"))
    else:
        found = _observe(arguments)
    study = analyse(found)
    if arguments.json:
        emit(RENDERERS["json"](study), arguments.json)
    emit(RENDERERS[arguments.format](study), arguments.output)
    return 0


def _observe(arguments: argparse.Namespace) -> "Observations":
    from clonelens.evaluation.datasets import open_data_sets
    from clonelens.research.study.running import run_study

    flags = given_flags(arguments)
    encoders = flags.pop("encoder", DEFAULT_ENCODERS)
    with ExitStack() as opened, Console() as console:
        found = [one for path in arguments.datasets for one in opened.enter_context(open_data_sets(path))]
        chosen = [one for one in found if getattr(one, "protocol", None) in (None, arguments.protocol)]
        return run_study(chosen, encoders, flags, console)
