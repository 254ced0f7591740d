"""`clonelens fuse`: merges ranked lists of pairs."""

import argparse

import numpy as np

from clonelens.cli.console import Console, check_output, emit
from clonelens.core.errors import CloneLensError
from clonelens.core.results import CloneType, Confidence
from clonelens.core.settings import FUSION_METHODS, Settings
from clonelens.reports.csv import COLUMNS, csv_path, csv_text
from clonelens.reports.pair_lists import read_pair_list
from clonelens.search.fusion import Ranking, fuse, weights_for

_EXAMPLES = """examples:
  clonelens fuse a.csv b.csv --method rrf_sum
  clonelens fuse a.csv b.csv --weight 2 --weight 1 --top-k 100 -o fused.csv"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("lists", nargs="+", metavar="CSV", help=f"with the columns {', '.join(COLUMNS[:7])}")
    add(
        "--method",
        "--fusion",
        choices=FUSION_METHODS,
        default=Settings().fusion,
        metavar="METHOD",
        help="non-norm, min-max, z-score or rrf, then _average, _sum or _max (default: %(default)s)",
    )
    add("--weight", action="append", type=float, default=[], metavar="W", help="one for each list")
    add("--top-k", type=int, metavar="K", help="pairs to write")
    add("--output", "-o", metavar="FILE", help="default: standard output")


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.output)
    weights_for(len(arguments.lists), arguments.weight)
    if arguments.top_k is not None and arguments.top_k < 1:
        raise CloneLensError("--top-k must be at least 1")
    lists = [read_pair_list(path) for path in arguments.lists]
    for path, listed in zip(arguments.lists, lists, strict=True):
        if not listed:
            Console().notice(f"{path} holds no pairs")
    pairs = sorted({pair for listed in lists for pair in listed})
    ids = {pair: index for index, pair in enumerate(pairs)}
    rankings = [
        Ranking(
            np.array([ids[pair] for pair in listed], np.int64),
            np.array([one.score for one in listed.values()]),
        )
        for listed in lists
    ]
    fused = fuse(rankings, arguments.method, arguments.weight).best(arguments.top_k)
    rows: list[tuple[object, ...]] = [COLUMNS]
    for index, score in zip(fused.ids.tolist(), fused.scores.tolist(), strict=True):
        found = [listed[pairs[index]] for listed in lists if pairs[index] in listed]
        a, b = found[0].places
        # A fused score is no probability, so both are the strongest that a list gave.
        kind = next((kind for kind in CloneType if any(one.type == kind for one in found)), "")
        confidence = next(
            (level for level in Confidence if any(one.confidence == level for one in found)), ""
        )
        rows.append((csv_path(a[0]), *a[1:], csv_path(b[0]), *b[1:], f"{score:.12g}", kind, confidence))
    emit(csv_text(rows), arguments.output)
    return 0
