"""Measures every accuracy target but the noise rows, and prints a Markdown table.

    python scripts/benchmark_accuracy.py DATA CORPUS [--rows judged company] [--profile fast]

DATA holds the labelled data sets, as folders or .tar.xz archives. CORPUS is the folder of corpus.py, which
fetches what is missing there. Only its held-out packages are used.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import corpus
from clonelens.core.errors import CloneLensError
from clonelens.engine.engine import Engine
from clonelens.evaluation.datasets import open_data_sets
from clonelens.evaluation.injection import inject
from clonelens.evaluation.metrics import measure
from clonelens.evaluation.planting import BLOCK_GRADES
from clonelens.evaluation.ranking import rank
from clonelens.evaluation.render import markdown_table, render_json, share
from clonelens.evaluation.results import Metric, Result
from clonelens.syntax.languages import LANGUAGES
from release_pairs import release_pairs, write_data_set

MINILM_ALONE = {"encoder": ["minilm"], "align": False}


@dataclass(frozen=True)
class Bench:
    """`results` collects everything measured, for the JSON file."""

    data: Path
    corpus: Path
    flags: Mapping[str, Any]
    samples: int
    results: list[Result]

    def evaluate(self, path: Path, flags: Mapping[str, Any] | None = None) -> list[Result]:
        with open_data_sets(path if path.exists() else f"{path}.tar.xz") as found:
            results = [measure(one, rank(one, flags or self.flags)) for one in found]
        self.results.extend(results)
        return results


Rows = Iterator[list[str]]


def judged(bench: Bench) -> Rows:
    (result,) = bench.evaluate(bench.data / "judged-java")
    for suffix, level, floor, ceiling in (("", "", 0.93, 0.05), ("_likely", " as likely", 0.80, 0.02)):
        yield _row(f"judged-java: true pairs reported{level}", result, f"recall{suffix}", floor)
        rate = f"false_positive_rate{suffix}"
        yield _row(f"judged-java: false pairs reported{level}", result, rate, ceiling=ceiling)


def bigclonebench(bench: Bench) -> Rows:
    (result,) = bench.evaluate(bench.data / "bigclonebench-slice")
    for kind, floor in (("T1", 0.995), ("T2", 0.995), ("VST3", 0.995), ("ST3", 0.98), ("MT3", 0.60)):
        yield _row(f"BigCloneBench slice: {kind}", result, f"recall_{kind}", floor)
        if kind in ("ST3", "MT3"):
            yield _row(f"BigCloneBench slice: {kind}, by component", result, f"recall_{kind}:by_component")


def releases(bench: Bench) -> Rows:
    versions = defaultdict(list)
    for release in corpus.fetch(bench.corpus, roles=["heldout"]):
        versions[release.package.name].append(release)
    for name, (old, *later) in versions.items():
        if later:
            with TemporaryDirectory() as temporary:
                write_data_set(release_pairs(old.path, later[-1].path), Path(temporary, name))
                (result,) = bench.evaluate(Path(temporary, name))
            yield _row(f"Later release: {name} {old.version} to {later[-1].version}", result, "recall", 0.98)


def company(bench: Bench) -> Rows:
    for result in bench.evaluate(bench.data / "company"):
        is_c, has_targets = result.name.startswith("dataset_c "), result.name.endswith("(per-case)")
        title = f"Company-{'C' if is_c else 'C++'} {result.name.partition(' ')[2]}"
        yield _row(f"{title}: recall at N", result, "recall@N", (0.96 if is_c else 0.91) * has_targets)
        yield _row(f"{title}: recall at 2N", result, "recall@2N", 1.0 * has_targets)
        yield _row(f"{title}: average recall", result, "average_recall")
        if result.metric("block_recall"):
            yield _row(f"{title}: labelled blocks, with tight bounds", result, "block_recall")


def injection(bench: Bench) -> Rows:
    """Each language in the first held-out package that is written in it."""
    newest = {release.package.name: release for release in corpus.fetch(bench.corpus, roles=["heldout"])}
    for language in sorted({release.package.languages[0] for release in newest.values()}):
        release = next(one for one in newest.values() if one.package.languages[0] == language)
        others = [one for name, one in LANGUAGES.items() if one.group != LANGUAGES[language].group]
        flags = {
            **bench.flags,
            "exclude": [f"*{extension}" for one in others for extension in one.extensions],
        }
        with Engine([release.path], flags, settings_files=False) as engine:
            result = inject(engine, bench.samples, seed=0)
        bench.results.append(result)
        for grade, title, floor in (("T1", "T1", 1.0), ("T2", "T2", 1.0), ("T3", "1 to 3 edits", 0.97)):
            name = f"recall_{grade}:{language}"
            yield _row(f"Injected, {language} ({release.package.name}): {title}", result, name, floor)
        for grade, floor in zip(BLOCK_GRADES, (0.95, 0.95, 0.85), strict=True):
            if result.metric(name := f"recall_{grade}:{language}"):
                yield _row(f"Injected, {language} ({release.package.name}): {grade}", result, name, floor)


def groups(bench: Bench) -> Rows:
    for name, title, factor in (("neetcode", "unseen neetcode problems", 1.4), ("poj104", "POJ-104", 2.2)):
        (ours,), (minilm,) = (
            bench.evaluate(bench.data / name),
            bench.evaluate(bench.data / name, MINILM_ALONE),
        )
        yield _row(f"MAP@R on {title}", ours, "map@r")
        yield _row(f"MAP@R on {title}, MiniLM alone", minilm, "map@r")
        ratio = _metric(ours, "map@r").value / _metric(minilm, "map@r").value
        yield [
            f"MAP@R on {title}, times MiniLM's",
            f"{factor}",
            f"{ratio:.2f}",
            "",
            "",
            _met(ratio >= factor),
        ]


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
    parser.add_argument("--samples", type=int, default=200, help="injected functions per language")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every metric and missed pair")
    arguments = parser.parse_args()
    bench = Bench(arguments.data, arguments.corpus, {"profile": arguments.profile}, arguments.samples, [])
    table = [["Measure", "Target", "Measured", "95% interval", "Count", "Met"]]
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


def _row(title: str, result: Result, name: str, floor: float = 0, ceiling: float = 1) -> list[str]:
    metric = _metric(result, name)
    target = f"{floor * 100:g}%" if floor else f"at most {ceiling:.0%}" if ceiling < 1 else ""
    interval = f"{metric.low * 100:.1f} to {metric.high * 100:.1f}"
    verdict = _met(floor <= metric.value <= ceiling) if target else ""
    return [title, target, share(metric.value), interval, f"{metric.count:,}", verdict]


def _metric(result: Result, name: str) -> Metric:
    if metric := result.metric(name):
        return metric
    raise CloneLensError(f"{result.name} gave no {name}")


def _met(is_met: bool) -> str:
    return "yes" if is_met else "no"


if __name__ == "__main__":
    main()
