"""Times clonelens beside jscpd 5.4.2, and prints one table of docs/speed.md. Run it on an idle machine.

    python scripts/benchmark_speed.py daily CORPUS
    python scripts/benchmark_speed.py editor CORPUS
    python scripts/benchmark_speed.py growth CORPUS
    python scripts/benchmark_speed.py requests CLONE...

CORPUS is the folder of corpus.py, which fetches what is missing there. A CLONE is any git checkout, and is
not changed. It needs jscpd and git, and for `requests` MiniLM. Figures go to standard error as they come.
"""

import argparse
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import corpus
from clonelens.engine.engine import Engine
from clonelens.evaluation.render import markdown_table
from editor_client import RequestError
from generated_code import write_functions, write_one_family
from measuring import Cost, compile_package
from timed_editor import editor_rows
from timed_project import Method, Project, Row
from timed_requests import request_rows

LANGUAGES = {"django": "python", "transformers": "python", "prometheus": "go", "openjdk-17": "java"}
USUAL = ("django", "transformers")
_RECIPE_SAMPLE = 192


def daily_rows(project: Project, _: ExitStack) -> Iterator[Row]:
    cold = cache(partial(project.cold, "scan"))

    def beside_jscpd(measure: Callable[..., Cost], *arguments: str) -> Callable[[], str]:
        return lambda: project.method.shown(measure(*arguments), project.jscpd)

    yield Row("jscpd", lambda: project.method.shown(project.jscpd))
    yield Row("Cold scan", beside_jscpd(cold))
    yield Row("Scan again", beside_jscpd(project.warm, "scan"))
    yield Row("Scan after one file changed", beside_jscpd(project.after_an_edit, "scan"))
    yield Row("Check after one file changed", beside_jscpd(project.after_an_edit, "check", "--base", "HEAD"))
    yield Row("jscpd's peak memory", lambda: f"{project.jscpd.megabytes:,.0f} MB")
    yield Row(
        "Peak memory of a cold scan",
        lambda: f"{cold().megabytes:,.0f} MB ({cold().megabytes / project.jscpd.megabytes:.2f})",
    )
    yield Row("Lines", lambda: f"{project.landmarks.lines:,}", is_extra=True)
    for name in ("json", "csv", "sarif", "gitlab", "markdown", "html"):
        yield Row(f"Report as {name}", beside_jscpd(project.warm, "scan", "--format", name), is_extra=True)
    yield Row("eval --inject", beside_jscpd(project.first, "eval", "--inject", "."), is_extra=True)
    deep = beside_jscpd(project.first, "scan", "--encoder=builtin", "--encoder=minilm")
    yield Row("The deep profile with builtin and minilm", deep, is_extra=True)
    yield Row("Without blocks, cold", beside_jscpd(project.cold, "scan", "--no-blocks"), is_extra=True)
    yield Row("The paper's recipe, from a sample", partial(recipe, project), is_extra=True)


def recipe(project: Project) -> str:
    """A 12-layer encoder in PyTorch. Its weights are random, which costs the same. It reads 128 tokens."""
    import torch

    with Engine([project.folder]) as engine:
        engine.load()
        functions = [function for path in engine.paths for function in engine.functions(path)]
    # A sub-word tokenizer makes at least one token of each word and symbol.
    sample = Random(0).sample(functions, _RECIPE_SAMPLE)
    lengths = sorted(min(len(re.findall(r"[^\W_]+|\S", one.source)) + 2, 128) for one in sample)
    layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, activation="gelu", batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 12).eval()
    with torch.inference_mode():
        model(torch.zeros(2, 128, 768))
        started = time.perf_counter()
        for start in range(0, len(lengths), 16):
            model(torch.randn(16, lengths[start + 15], 768))
    return f"{(time.perf_counter() - started) * len(functions) / len(sample):,.0f} s"


def growth_rows(folder: Path, scratch: Path, method: Method) -> Iterator[Row]:
    """Cold scans of a tenth of some input and of all of it. A row has three cells."""

    def java_base(target: Path, share: int) -> None:
        [release] = corpus.fetch(folder, ["bench"], ["openjdk-17"])
        target.mkdir(parents=True)
        for number, file in enumerate(sorted(release.path.rglob("*.java"))[::share]):
            shutil.copy(file, target / f"{number}.java")

    @cache
    def project(name: str, share: int) -> Project:
        inputs[name](source := scratch / "inputs" / f"{list(inputs).index(name)}-{share}", share)
        return Project(source, scratch, method)

    def cells(name: str, measure: Callable[[Project], Cost]) -> str:
        small, large = (measure(project(name, share)) for share in (10, 1))
        shown = (f"{method.shown(cost)}, {cost.megabytes:,.0f} MB" for cost in (small, large))
        return " | ".join([*shown, f"{method.seconds(large) / method.seconds(small):.1f}"])

    inputs: dict[str, Callable[[Path, int], None]] = {
        "100,000 generated functions": lambda target, share: write_functions(target, 100_000 // share),
        "5,000 copies of one function": lambda target, share: write_one_family(target, 5000 // share),
        "java.base of OpenJDK 17": java_base,
    }
    for name in inputs:
        yield Row(name, partial(cells, name, lambda one: one.cold("scan")))
        # On so many generated functions it may run out of time or memory.
        is_extra = name.startswith("100,000")
        yield Row(f"jscpd: {name}", partial(cells, name, lambda one: one.jscpd), is_extra)


def measured(rows: Iterator[Row], wanted: list[str]) -> dict[str, str]:
    figures = {}
    for row in rows:
        if any(re.search(one, row.name, re.IGNORECASE) for one in wanted) if wanted else not row.is_extra:
            try:
                figures[row.name] = row.measure()
            except (SystemExit, RequestError) as failure:  # The other rows are still worth having.
                print(failure, file=sys.stderr)
                figures[row.name] = "failed"
            print(f"{row.name}: {figures[row.name]}", file=sys.stderr, flush=True)
    return figures


def main() -> None:
    tables = {"daily": daily_rows, "editor": editor_rows, "requests": request_rows}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("table", choices=[*tables, "growth"])
    add("folders", nargs="+", type=Path, metavar="FOLDER")
    add("--projects", nargs="+", choices=LANGUAGES, default=USUAL, help="the columns of daily and editor")
    add("--rows", nargs="+", default=[], metavar="REGEX", help="only these; `.` adds the slow extra ones")
    add("--runs", type=int, default=3, help="figures are the median of so many (default: 3)")
    add("--processor-time", action="store_true", help="in place of the time that passes")
    given = parser.parse_args()
    method = Method(given.runs, given.processor_time)
    compile_package()
    with TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        if given.table == "growth":
            heading = "A tenth | All | Times as long"
            columns = {heading: measured(growth_rows(given.folders[0], scratch, method), given.rows)}
        else:
            columns = {}
            for title, source, language in _projects(given.table, given.folders, given.projects):
                with ExitStack() as stack:
                    rows = tables[given.table](Project(source, scratch, method, language), stack)
                    columns[title] = measured(rows, given.rows)
    cells = [[row, *(column[row] for column in columns.values())] for row in next(iter(columns.values()))]
    print(markdown_table([" | ".join(row).split(" | ") for row in (["", *columns], *cells)]))


def _projects(table: str, folders: list[Path], names: list[str]) -> list[tuple[str, Path, str | None]]:
    if table == "requests":
        return [(folder.resolve().name, folder.resolve(), None) for folder in folders]
    releases = corpus.fetch(folders[0], ["bench"], names)
    return [(one.path.name.replace("@", " "), one.path, LANGUAGES[one.package.name]) for one in releases]


if __name__ == "__main__":
    main()
