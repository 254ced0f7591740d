"""The rows of benchmark_speed.py that time a language server. Ours and jscpd's get the same messages."""

import os
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from clonelens.core.fragments import Fragment
from editor_client import Editor, Json
from measuring import CLONELENS, Cost, cost_in, processor_seconds
from timed_project import JSCPD, Project, Row

OURS = (*CLONELENS, "lsp")
THEIRS = (JSCPD, "--lsp", "--lsp-analyses", "clones,ast")
_CAPABILITIES = {
    "textDocument": {"publishDiagnostics": {"relatedInformation": True, "versionSupport": True}},
    "workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}, "applyEdit": True},
}
_PATIENCE_SECONDS = 900
_PASTES, _EDITS = 5, 10_000


def editor_rows(project: Project, _: ExitStack) -> Iterator[Row]:
    """jscpd keeps no cache and reads everything before it answers, so one start of it stands for all."""
    method = project.method

    @cache
    def peer() -> tuple[Cost, Cost]:
        return _start_and_paste(project, THEIRS)

    def beside_its_start(measure: Callable[[Project], Cost]) -> str:
        return method.shown(method.median(partial(measure, project)), peer()[0])

    yield Row("jscpd: start to the first warning", lambda: method.shown(peer()[0]))
    yield Row("Cold start, with a twin nearby", partial(beside_its_start, _start_near_a_twin))
    yield Row(
        "Cold start, with the only twin in the last file", partial(beside_its_start, _start_far_from_it)
    )
    yield Row("Restart", partial(beside_its_start, _restart))
    yield Row("jscpd: paste to warning", lambda: method.shown(peer()[1]))
    yield Row("Paste to warning", lambda: method.shown(_start_and_paste(project, OURS)[1], peer()[1]))
    yield Row("Memory after 1,000 and 10,000 edits", partial(_memory_while_editing, project), is_extra=True)


@contextmanager
def started(command: Sequence[str], project: Project, cache: Path | None = None) -> Iterator[Editor]:
    environment = os.environ | {"CLONELENS_CACHE_DIR": str(cache or project.cache)}
    with Editor(command, project.folder, environment, _PATIENCE_SECONDS) as editor:
        editor.initialize([project.folder.as_uri()], _CAPABILITIES)
        yield editor
        with suppress(OSError):
            editor.shut_down()


def opened(editor: Editor, function: Fragment) -> str:
    """Opens its file."""
    editor.open(uri := Path(function.path).as_uri(), function.file.text.decode(), function.language)
    return uri


def wait_until_idle(editor: Editor) -> None:
    """Until the server has used no processor time for a third of a second."""
    used, moment, server = -1.0, time.perf_counter(), psutil.Process(editor.process.pid)
    while time.perf_counter() < moment + 0.33:
        if (now := processor_seconds(server)) > used + 0.015:
            used, moment = now, time.perf_counter()
        time.sleep(0.03)


@contextmanager
def _warned(
    command: Sequence[str], project: Project, function: Fragment, cache: Path | None = None
) -> Iterator[tuple[Editor, Cost]]:
    """A new server, and what it took to show a warning in the function's file."""
    began = time.perf_counter()
    with started(command, project, cache) as editor:
        uri = opened(editor, function)
        editor.until(lambda: editor.diagnostics.get(uri, {}).get("diagnostics"))
        wall = time.perf_counter() - began
        yield editor, Cost(wall, processor_seconds(psutil.Process(editor.process.pid)), 0)


def _cold_start(project: Project, function: Fragment, twin: Path) -> Cost:
    """The function gets a twin, in a new file."""
    twin.parent.mkdir(exist_ok=True)
    twin.write_text(textwrap.dedent(function.source) + "\n", encoding="utf-8")
    try:
        with TemporaryDirectory() as cache, _warned(OURS, project, function, Path(cache)) as (_, cost):
            return cost
    finally:
        twin.unlink()


def _start_near_a_twin(project: Project) -> Cost:
    function = project.landmarks.lonely
    return _cold_start(project, function, Path(function.path).with_stem("zzz"))


def _start_far_from_it(project: Project) -> Cost:
    function = project.landmarks.lonely
    return _cold_start(project, function, project.folder / "zzz" / f"zzz{Path(function.path).suffix}")


def _restart(project: Project) -> Cost:
    """With a file that was open the last time."""
    _visit(project)
    with _warned(OURS, project, project.landmarks.copied[0]) as (_, cost):
        return cost


@cache
def _visit(project: Project) -> None:
    with _warned(OURS, project, project.landmarks.copied[0]) as (editor, _):
        wait_until_idle(editor)


def _start_and_paste(project: Project, command: Sequence[str]) -> tuple[Cost, Cost]:
    """The start, and the median of some pastes of a copied function at the end of another file."""
    marks = project.landmarks
    pastes = [textwrap.dedent(one.source) for one in marks.copied if one.language == marks.lonely.language]
    with _warned(command, project, marks.copied[0]) as (editor, start):
        uri, text = opened(editor, marks.lonely), marks.lonely.file.text.decode() + "\n\n"
        costs = [_paste(editor, uri, text, paste) for paste in pastes[:_PASTES]]
    return start, sorted(costs, key=project.method.seconds)[len(costs) // 2]


def _paste(editor: Editor, uri: str, text: str, paste: str) -> Cost:
    def is_warned() -> bool:
        diagnostics: Json = editor.diagnostics.get(uri, {}).get("diagnostics", ())
        return any(one["range"]["end"]["line"] >= text.count("\n") for one in diagnostics)

    def until_warned() -> None:
        editor.change(uri, f"{text}{paste}\n")
        editor.until(is_warned)

    wait_until_idle(editor)
    cost = cost_in(psutil.Process(editor.process.pid), until_warned)
    editor.change(uri, text)
    editor.until(lambda: not is_warned())
    return cost


def _memory_while_editing(project: Project) -> str:
    """Each edit makes a new function, and is answered."""
    figures = []
    with _warned(OURS, project, function := project.landmarks.copied[0]) as (editor, _):
        uri, server = Path(function.path).as_uri(), psutil.Process(editor.process.pid)
        for number in range(1, _EDITS + 1):
            # The length swings, so that no edit is taken for a keystroke and kept waiting.
            editor.change(uri, project.edited_text() + "\n" * 40 * (number % 2))
            editor.about("codeLens", uri)
            if number in (_EDITS // 10, _EDITS):
                figures.append(f"{cost_in(server, tuple).megabytes:,.0f} MB")
    return ", ".join(figures)
