"""A project to time commands on, and the rows that a table of timings is made of."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from statistics import median

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.results import CloneType
from clonelens.engine.engine import Engine
from measuring import CLONELENS, Cost, cost_of

JSCPD = shutil.which("jscpd", path=os.path.dirname(sys.executable)) or "jscpd"
_JSCPD_SCAN = "--similarity=0.7 --min-nodes 60 --max-lines 100000 --max-size 10mb -r json"
_GIT = ("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@localhost", "-c", "gc.auto=0")
_LINES_OF_A_COPY = range(15, 60)
_SURVIVES_AN_EDIT = 0.85


@dataclass(frozen=True)
class Row:
    """One that `is_extra` is measured only when it is asked for by name."""

    name: str
    measure: Callable[[], str]
    is_extra: bool = False


@dataclass(frozen=True)
class Method:
    """Figures are the median of so many `runs`. Processor time is for a machine that has other work."""

    runs: int
    is_processor_time: bool = False

    def seconds(self, cost: Cost) -> float:
        return cost.cpu if self.is_processor_time else cost.wall

    def median(self, measure: Callable[[], Cost]) -> Cost:
        return sorted((measure() for _ in range(self.runs)), key=self.seconds)[self.runs // 2]

    def shown(self, cost: Cost, peer: Cost | None = None) -> str:
        seconds = self.seconds(cost)
        text = f"{seconds * 1000:.0f} ms" if seconds < 0.1 else f"{seconds:.{1 + (seconds < 10)}f} s"
        return f"{text} ({seconds / self.seconds(peer):.2f})" if peer else text


@dataclass(frozen=True)
class Landmarks:
    """Functions in files of middling size. The `copied` ones have twins, and the `lonely` one's file none."""

    lines: int
    copied: Sequence[Fragment]
    lonely: Fragment


class Project:
    """A git repository with a copy of some code, and a cache of its own. jscpd reads only `language`."""

    def __init__(self, source: Path, scratch: Path, method: Method, language: str | None = None) -> None:
        self.folder, self.cache, self.method = scratch / source.name, scratch / f"{source.name}.cache", method
        self._language, self._edits = language, count()
        self.is_scanned = False
        if (source / ".git").exists():
            subprocess.run([*_GIT, "clone", "-q", "--shared", source, self.folder], check=True)
        else:
            shutil.copytree(source, self.folder)
            for arguments in (("init", "-q"), ("add", "."), ("commit", "-qm", "Start")):
                subprocess.run([*_GIT, *arguments], cwd=self.folder, check=True)

    def run(self, *arguments: str, before: Callable[[], object] = tuple) -> Cost:
        before()
        os.environ["CLONELENS_CACHE_DIR"] = str(self.cache)
        return cost_of((*CLONELENS, *arguments), self.folder)

    def cold(self, *arguments: str) -> Cost:
        self.is_scanned = arguments == ("scan",)
        empty = partial(shutil.rmtree, self.cache, True)
        return self.method.median(lambda: self.run(*arguments, before=empty))

    def first(self, *arguments: str) -> Cost:
        """The first run of its kind after a scan."""
        self.scan()
        return self.run(*arguments)

    def warm(self, *arguments: str) -> Cost:
        return self.method.median(lambda: self.first(*arguments))

    def after_an_edit(self, *arguments: str) -> Cost:
        self.scan()
        return self.method.median(lambda: self.run(*arguments, before=self.edit))

    def scan(self) -> None:
        """Brings the cache up to date."""
        if not self.is_scanned:
            self.run("scan")
            self.is_scanned = True

    @cached_property
    def jscpd(self) -> Cost:
        only = ("-f", self._language) if self._language else ()
        command = (JSCPD, ".", *only, *_JSCPD_SCAN.split(), "-o", f"{self.cache}.jscpd")
        return self.method.median(lambda: cost_of(command, self.folder))

    @cached_property
    def landmarks(self) -> Landmarks:
        """Identical copies come first, since any detector finds those."""
        self.scan()
        os.environ["CLONELENS_CACHE_DIR"] = str(self.cache)
        with Engine([self.folder]) as engine:
            engine.load()
            scan = engine.scan()
            functions = [one for path in engine.paths for one in engine.compared(path)]
        likely = [family for family in scan.families if family.confidence == "likely"]
        busy = {member.path for family in likely for member in family.members}
        usual = median(len(one.file.text) for one in functions)
        sure = [family for family in likely if family.score >= _SURVIVES_AN_EDIT]
        identical, others = (
            _usual([one.members[0] for one in sure if (one.type is CloneType.T1) == is_identical], usual)
            for is_identical in (True, False)
        )
        lonely = _usual([one for one in functions if one.path not in busy], usual)
        return Landmarks(scan.lines, identical + others, lonely[0])

    @property
    def place(self) -> str:
        """Of a function that has copies."""
        return f"{self.landmarks.copied[0].path}:{self.landmarks.copied[0].start_line}"

    def ancestor(self, steps: int) -> str:
        """The commit so many first parents back, or the first."""
        listing = (*_GIT, "rev-list", "--first-parent", f"--max-count={steps + 1}", "HEAD")
        return subprocess.check_output(listing, cwd=self.folder, text=True).split()[-1]

    def edited_text(self) -> str:
        """Of that function's file, with one more statement in it, which is new each time."""
        function = self.landmarks.copied[0]
        return with_a_statement(function, f"trace_{next(self._edits)}();")

    def edit(self) -> None:
        Path(self.landmarks.copied[0].path).write_text(self.edited_text(), encoding="utf-8")
        self.is_scanned = False

    def commit(self, path: str, text: str, subject: str) -> None:
        Path(path).write_text(text, encoding="utf-8")
        for arguments in (("add", "-f"), ("commit", "-qm", subject, "--allow-empty")):
            subprocess.run([*_GIT, *arguments, "--", path], cwd=self.folder, check=True)
        self.is_scanned = False


def with_a_statement(function: Fragment, statement: str) -> str:
    """Its file's text, with a line more above the last of its outermost statements."""
    file = function.file
    inside = file.tokens.statements_in(function.body_first, function.body_last)
    start = int(file.tokens.spans[inside[inside[:, 1].argmax(), 0], 0])
    line = file.line_start(start)
    return f"{file.between(0, start)}{statement}\n{file.between(line, len(file.text))}"


def _usual(fragments: Sequence[Fragment], size: float) -> list[Fragment]:
    """The named functions of a fair length. Those in files of about that size come first."""
    functions = [
        one
        for one in fragments
        if one.kind is FragmentKind.FUNCTION and one.body_lines in _LINES_OF_A_COPY and not one.is_unnamed
    ]
    return sorted(functions, key=lambda one: (abs(len(one.file.text) - size), one.place))
