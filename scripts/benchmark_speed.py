"""Times clonelens beside jscpd 5.4.2, and prints Markdown tables. Needs jscpd, git and PyTorch.

    python scripts/benchmark_speed.py CORPUS [--parts daily editor recipe features growth]

CORPUS is the folder of corpus.py, which fetches what is missing there. Run it on an idle machine.
"""

import argparse
import inspect
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import benchmark_editor
import corpus
from clonelens.core.files import read_text
from clonelens.engine.engine import Engine
from clonelens.evaluation.render import markdown_table
from measuring import CLONELENS, Cost, cost_of

DAILY = ("django", "transformers")
OTHERS = {"prometheus": "go", "openjdk-17": "java"}
JSCPD = "--similarity=0.7 --min-nodes 60 --max-lines 100000 --max-size 10mb -r json"
REPORTS = ("json", "csv", "sarif", "gitlab", "markdown", "html")
RECIPE_SAMPLE = 192

Rows = Iterator[tuple[str, str]]


class Workspace:
    """A git repository with a copy of a package, and a cache of its own."""

    def __init__(self, source: Path, scratch: Path, repeats: int) -> None:
        self.folder = Path(shutil.copytree(source, scratch / source.name))
        self._cache, self._repeats, self._edits = scratch / f"{source.name}.cache", repeats, count()
        identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@localhost", "-c", "gc.auto=0")
        for arguments in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "Start")):
            subprocess.run(["git", *arguments], cwd=self.folder, check=True)

    def median(
        self, command: Sequence[str], before: Callable[[], object] = tuple, once: bool = False
    ) -> Cost:
        os.environ["CLONELENS_CACHE_DIR"] = str(self._cache)
        costs = []
        for _ in range(1 if once else self._repeats):
            before()
            costs.append(cost_of(command, self.folder))
        return sorted(costs, key=lambda cost: cost.wall)[len(costs) // 2]

    def cold(self, *arguments: str, once: bool = False) -> Cost:
        return self.median((*CLONELENS, *arguments), partial(shutil.rmtree, self._cache, True), once)

    def warm(self, *arguments: str, once: bool = False) -> Cost:
        return self.median((*CLONELENS, *arguments), once=once)

    def after_an_edit(self, *arguments: str) -> Cost:
        return self.median((*CLONELENS, *arguments), self._edit)

    def jscpd(self, language: str) -> Cost:
        program = shutil.which("jscpd", path=os.path.dirname(sys.executable)) or "jscpd"
        return self.median((program, ".", "-f", language, *JSCPD.split(), "-o", f"{self._cache}.jscpd"))

    @cached_property
    def busy_line(self) -> tuple[Path, int]:
        """The last line of a function that has clones, in a file of median size."""
        os.environ["CLONELENS_CACHE_DIR"] = str(self._cache)
        with Engine([self.folder], {"profile": "fast"}) as engine:
            engine.load()
            members = [member for family in engine.families(likely_only=True) for member in family.members]
        member = sorted(members, key=lambda one: (os.path.getsize(one.path), one.place))[len(members) // 2]
        return Path(member.path), member.end_line

    def _edit(self) -> None:
        path, line = self.busy_line
        lines = read_text(path).split("\n")
        indentation = lines[line - 1].removesuffix(lines[line - 1].lstrip())
        lines.insert(line - 1, f"{indentation}trace_{next(self._edits)}();")
        path.write_text("\n".join(lines), encoding="utf-8")


def daily(workspace: Workspace, language: str = "python") -> Rows:
    peer = workspace.jscpd(language)

    def against_peer(cost: Cost) -> str:
        return f"{cost.wall / peer.wall:.2f} ({cost.wall:.2f} s)"

    yield "jscpd", f"{peer.wall:.2f} s, {peer.megabytes:,.0f} MB"
    yield "Cold scan, without blocks", against_peer(workspace.cold("scan", "--no-blocks"))
    yield "Cold scan", against_peer(cold := workspace.cold("scan"))
    yield "Scan again", against_peer(workspace.warm("scan"))
    yield "Scan after one file changed", against_peer(workspace.after_an_edit("scan"))
    yield "Check after one file changed", against_peer(workspace.after_an_edit("check", "--base", "HEAD"))
    yield (
        "Peak memory of a cold default scan",
        f"{cold.megabytes / peer.megabytes:.2f} ({cold.megabytes:,.0f} MB)",
    )


def editor(workspace: Workspace, edits: int = 10_000, with_jscpd: bool = True) -> Rows:
    figures = benchmark_editor.measure(workspace.folder, edits=edits, with_jscpd=with_jscpd)
    for name, value in figures["clonelens"].items():
        ratio = figures.get("ratios", {}).get(name)
        yield name, f"{ratio:.2f} ({value:g} against {figures['jscpd'][name]:g})" if ratio else f"{value:g}"


def recipe(workspace: Workspace) -> Rows:
    """The weights are random, which costs the same. Every function takes at most 128 tokens, in batches."""
    import torch

    with Engine([workspace.folder], {"profile": "fast"}) as engine:
        engine.load()
        functions = [function for path in engine.paths for function in engine.functions(path)]
        # A sub-word tokenizer makes at least one token of each word and symbol.
        sample = Random(0).sample(functions, RECIPE_SAMPLE)
        lengths = sorted(min(len(re.findall(r"[^\W_]+|\S", one.source)) + 2, 128) for one in sample)
    layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, activation="gelu", batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 12).eval()
    with torch.inference_mode():
        model(torch.zeros(2, 128, 768))
        started = time.perf_counter()
        for start in range(0, len(lengths), 16):
            model(torch.randn(16, lengths[start + 15], 768))
    seconds = (time.perf_counter() - started) * len(functions) / len(sample)
    yield "The paper's recipe, from a sample", f"{seconds:,.0f} s"
    yield "A cold default scan is faster by", f"{seconds / workspace.cold('scan').wall:.0f} times"


def features(workspace: Workspace) -> Rows:
    yield from daily(workspace, OTHERS[workspace.folder.name.partition("@")[0]])
    path, line = workspace.busy_line
    commands: dict[str, Sequence[str]] = {"The find command": ("find", f"{path}:{line}")}
    commands |= {f"Report as {name}": ("scan", "--format", name) for name in REPORTS}
    commands["eval --inject"] = ("eval", "--inject", ".")
    commands["Ensemble of builtin and minilm, cold"] = ("scan", "--encoder=builtin", "--encoder=minilm")
    for name, arguments in commands.items():
        yield name, f"{workspace.warm(*arguments, once=True).wall:.2f} s"
    yield from editor(workspace, edits=0, with_jscpd=False)


def growth(source: Path, scratch: Path, repeats: int) -> Rows:
    """Cold default scans of a tenth of the files and of all, then of 500 and 5,000 near copies."""
    files = sorted(source.rglob("*.java"))
    function = inspect.getsource(benchmark_editor.measure_growth)
    times: dict[str, list[float]] = {"Real code": [], "One family": []}
    for share in (10, 1):
        real, family = scratch / f"inputs/real-{share}", scratch / f"inputs/family-{share}"
        for folder in (real, family):
            folder.mkdir(parents=True)
        for number, file in enumerate(files[::share]):
            shutil.copy(file, real / f"{number}.java")
        for number in range(500 // share):
            variants = (function.replace("figures", f"figures_{number}_{part}") for part in range(10))
            (family / f"{number}.py").write_text("\n\n".join(variants), encoding="utf-8")
        for name, folder in zip(times, (real, family), strict=True):
            times[name].append(Workspace(folder, scratch, repeats).cold("scan").wall)
    for name, (small, large) in times.items():
        yield name, f"{large / small:.1f} ({small:.2f} s to {large:.2f} s)"


def main() -> None:
    parts: dict[str, tuple[Callable[[Workspace], Rows], Sequence[str]]] = {
        "daily": (daily, DAILY),
        "editor": (editor, DAILY),
        "recipe": (recipe, DAILY),
        "features": (features, tuple(OTHERS)),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--parts", nargs="+", choices=[*parts, "growth"], default=[*parts, "growth"])
    parser.add_argument("--repeats", type=int, default=3, help="figures are the median of this many runs")
    arguments = parser.parse_args()
    releases = corpus.fetch(arguments.corpus, ["bench"], [*DAILY, *OTHERS])
    sources = {release.package.name: release.path for release in releases}
    for part in arguments.parts:
        with TemporaryDirectory() as folder:
            scratch = Path(folder).resolve()
            os.environ["CLONELENS_CACHE_DIR"] = str(scratch / "cache")
            if part == "growth":
                columns = {
                    "Time for ten times the input": dict(
                        growth(sources["openjdk-17"], scratch, arguments.repeats)
                    )
                }
            else:
                measure, names = parts[part]
                columns = {
                    name: dict(measure(Workspace(sources[name], scratch, arguments.repeats)))
                    for name in names
                }
        rows = [[row, *(column[row] for column in columns.values())] for row in next(iter(columns.values()))]
        print(markdown_table([[part, *columns], *rows]), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
