"""Measures recall beside jscpd 5.4.2, and prints the table of docs/accuracy.md. noise.py measures noise.

    python scripts/benchmark_accuracy.py DATA CORPUS [--rows judged company] [--peer-pairs 0]

DATA holds the labelled data sets, as folders or .tar.xz archives. CORPUS is the folder of corpus.py, which
fetches what is missing there. Only its held-out packages are used.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec.structs import replace

import corpus
from clonelens.core.errors import CloneLensError
from clonelens.core.files import read_text, shown_path
from clonelens.core.fragments import Fragment
from clonelens.engine.engine import Engine
from clonelens.evaluation.datasets import open_data_sets
from clonelens.evaluation.injection import RECALLS, inject
from clonelens.evaluation.labels import DataSet, Location, LocationSet, PairSet, RankedPair, RankedPairs
from clonelens.evaluation.metrics import measure
from clonelens.evaluation.planting import BLOCK_GRADES
from clonelens.evaluation.ranking import rank
from clonelens.evaluation.render import markdown_table, render_json, share
from clonelens.evaluation.results import Result
from clonelens.search.scores import load_calibration
from clonelens.syntax.languages import LANGUAGES
from peer_accuracy import Codes, found_by_jscpd
from release_pairs import release_pairs, write_data_set

MINILM_ALONE = {"encoder": ["minilm"], "align": False}
MOST_FALSE = 0.05

Rows = Iterator[list[str]]


@dataclass(frozen=True)
class Bench:
    """`results` collects everything measured, for the JSON file."""

    data: Path
    corpus: Path
    flags: Mapping[str, Any]
    samples: int
    peer_pairs: int
    results: list[Result]

    def opened(self, name: str | Path) -> AbstractContextManager[Sequence[DataSet]]:
        path = self.data / name
        return open_data_sets(path if path.exists() else f"{path}.tar.xz")

    def measured(self, data_set: DataSet, ranking: RankedPairs | None = None) -> Result:
        self.results.append(measure(data_set, ranking or rank(data_set, self.flags)))
        return self.results[-1]

    def row(self, title: str, result: Result, name: str, peer: Sequence[Codes] = ()) -> list[str]:
        if not (metric := result.metric(name)):
            raise CloneLensError(f"{result.name} gave no {name}")
        ours = f"{share(metric.value)} ({metric.low * 100:.1f} to {metric.high * 100:.1f})"
        theirs = f"{found_by_jscpd(peer, self.peer_pairs):.0%}" if peer and self.peer_pairs else ""
        return [title, ours, theirs, f"{metric.count:,}"]


def judged(bench: Bench) -> Rows:
    with bench.opened("judged-java") as (data_set,):
        ranking = rank(data_set, bench.flags)
    whole, possible = bench.measured(data_set, ranking), load_calibration().possible
    false = sorted((one.score or 0 for one in whole.falsely_reported), reverse=True)
    allowed = int(MOST_FALSE * sum(not label.is_clone for label in _pair_set(data_set).labels))
    strict = false[allowed] + 1e-6 if allowed < len(false) else 0
    for title, least in (("at 0.6", 0), (f"at {strict:.3f}", strict), (f"at {possible}", possible)):
        result = bench.measured(
            data_set, replace(ranking, pairs=[one for one in ranking.pairs if one.score >= least])
        )
        for is_clone, name in ((True, "recall"), (False, "false_positive_rate")):
            peer = () if least else _labelled(data_set, is_clone=is_clone)
            yield bench.row(f"judged-java {title}: {str(is_clone).lower()} pairs", result, name, peer)
    yield bench.row("judged-java as likely: true pairs", whole, "recall_likely")
    yield bench.row("judged-java as likely: false pairs", whole, "false_positive_rate_likely")


def bigclonebench(bench: Bench) -> Rows:
    with bench.opened("bigclonebench-slice") as (data_set,):
        ranking = rank(data_set, bench.flags)
    result = bench.measured(data_set, ranking)
    for kind in ("T1", "T2", "VST3", "ST3", "MT3"):
        peer = _labelled(data_set, kind=kind, without=ranking.too_small)
        yield bench.row(f"BigCloneBench at 0.6: {kind}", result, f"recall_{kind}", peer)
        if kind in ("ST3", "MT3"):
            yield bench.row(
                f"BigCloneBench at 0.6: {kind}, by component", result, f"recall_{kind}:by_component"
            )


def releases(bench: Bench) -> Rows:
    versions = defaultdict(list)
    for release in corpus.fetch(bench.corpus, roles=["heldout"]):
        versions[release.package.name].append(release)
    for name, (old, *later) in versions.items():
        if later:
            with TemporaryDirectory() as temporary:
                write_data_set(release_pairs(old.path, later[-1].path), Path(temporary, name))
                with bench.opened(Path(temporary, name)) as (data_set,):
                    title = f"Later release at 0.6: {name} {old.version} to {later[-1].version}"
                    yield bench.row(title, bench.measured(data_set), "recall", _labelled(data_set))


def company(bench: Bench) -> Rows:
    with bench.opened("company") as found:
        for data_set in (one for one in found if isinstance(one, LocationSet)):
            language = "c" if data_set.name.startswith("dataset_c ") else "cpp"
            title, result = f"Company-{'C' if language == 'c' else 'C++'}", bench.measured(data_set)
            if data_set.protocol == "pooled":
                yield bench.row(f"{title}, pooled: recall at N", result, "recall@N")
                continue
            scanned = bench.measured(data_set, _scanned_against(data_set, bench.flags))
            peer = [
                Codes(_lines(data_set, one.a), _lines(data_set, one.b), language) for one in data_set.labels
            ]
            yield bench.row(f"{title} by `scan --against`: recall at N", scanned, "recall@N")
            yield bench.row(f"{title} by `scan --against`: reported at all", scanned, "recall", peer)
            yield bench.row(f"{title} by `eval`: recall at N", result, "recall@N")
            if result.metric("block_recall"):
                yield bench.row(f"{title}: blocks, with tight bounds", result, "block_recall")


def injection(bench: Bench) -> Rows:
    """Each language in the first held-out package that is written in it."""
    newest = {release.package.name: release for release in corpus.fetch(bench.corpus, roles=["heldout"])}
    grades = {name: RECALLS[f"recall_{name}"] for name in ("T1", "T2", "T3")} | {
        one: (one,) for one in BLOCK_GRADES
    }
    for language in sorted({release.package.languages[0] for release in newest.values()}):
        release = next(one for one in newest.values() if one.package.languages[0] == language)
        others = [one for one in LANGUAGES.values() if one.group != LANGUAGES[language].group]
        flags = {
            **bench.flags,
            "exclude": [f"*{extension}" for one in others for extension in one.extensions],
        }
        copies: list[tuple[Fragment, str, str]] = []
        with Engine([release.path], flags, settings_files=False) as engine:
            bench.results.append(result := inject(engine, bench.samples, seed=0, copies=copies))
        for name, taken in grades.items():
            peer = [
                Codes(one.source, code, language)
                for one, grade, code in copies
                if grade in taken and one.language == language
            ]
            if peer:
                title = f"Planted in {release.package.name} ({language}): {name}"
                yield bench.row(title, result, f"recall_{name}:{language}", peer)


def groups(bench: Bench) -> Rows:
    for name, title in (("neetcode", "unseen neetcode problems"), ("poj104", "POJ-104")):
        with bench.opened(name) as (data_set,):
            yield bench.row(f"MAP@R on {title}", bench.measured(data_set), "map@r")
            minilm = bench.measured(data_set, rank(data_set, MINILM_ALONE))
            yield bench.row(f"MAP@R on {title}, MiniLM alone", minilm, "map@r")


ROWS: dict[str, Callable[[Bench], Rows]] = {
    rows.__name__: rows for rows in (judged, bigclonebench, releases, company, injection, groups)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rows", nargs="+", choices=list(ROWS), default=list(ROWS))
    parser.add_argument("--profile", choices=("fast", "default", "deep"), default="default")
    parser.add_argument("--samples", type=int, default=100, help="planted functions and blocks per language")
    parser.add_argument("--peer-pairs", type=int, default=200, help="the most that jscpd is shown for a row")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every metric and missed pair")
    arguments = parser.parse_args()
    flags = {"profile": arguments.profile}
    bench = Bench(arguments.data, arguments.corpus, flags, arguments.samples, arguments.peer_pairs, [])
    table = [["Measure", "clonelens (95% interval)", "jscpd", "Count"]]
    try:
        for name in arguments.rows:
            for row in ROWS[name](bench):
                print(*row, sep="  ", file=sys.stderr)
                table.append(row)
    except CloneLensError as error:
        sys.exit(f"error: {error}")
    print(markdown_table(table))
    if arguments.json:
        arguments.json.write_text(render_json(bench.results), encoding="utf-8")


def _scanned_against(data_set: LocationSet, flags: Mapping[str, Any]) -> RankedPairs:
    """What `scan PRIVATE --against OPEN_SOURCE` reports in each case, blocks included, in one ranking."""

    def place(fragment: Fragment) -> Location:
        return Location(shown_path(fragment.path, data_set.folder), fragment.start_line, fragment.end_line)

    pairs = []
    for private, public in sorted(
        {(Path(one.a.path).parent, Path(one.b.path).parent) for one in data_set.labels}
    ):
        with Engine([data_set.folder / private], flags, settings_files=False) as engine:
            engine.load()
            with engine.open_reference(data_set.folder / public) as reference:
                pairs += [RankedPair(place(one.a), place(one.b), one.score) for one in reference.pairs()]
    return RankedPairs(sorted(pairs, key=lambda pair: (-pair.score, pair.a, pair.b)))


def _pair_set(data_set: DataSet) -> PairSet:
    if not isinstance(data_set, PairSet):
        raise CloneLensError(f"{data_set.name} has no pairs.csv")
    return data_set


def _labelled(
    data_set: DataSet, is_clone: bool = True, kind: str = "", without: frozenset[Location] = frozenset()
) -> list[Codes]:
    records = {record.id: record for record in _pair_set(data_set).records}
    return [
        Codes(records[one.a.path].code, records[one.b.path].code, records[one.a.path].language)
        for one in _pair_set(data_set).labels
        if one.is_clone == is_clone and kind in ("", one.type) and without.isdisjoint((one.a, one.b))
    ]


def _lines(data_set: LocationSet, place: Location) -> str:
    return "\n".join(read_text(data_set.folder / place.path).split("\n")[place.start - 1 : place.end])


if __name__ == "__main__":
    main()
