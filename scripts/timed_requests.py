"""The rows of benchmark_speed.py that time each command, MCP tool and editor request, after a scan."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import psutil
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from clonelens.core.fragments import Fragment
from editor_client import Editor, Json
from measuring import CLONELENS, Cost, cost_in
from timed_editor import OURS, opened, started, wait_until_idle
from timed_project import Project, Row

# Every query is new, so no vector of an earlier one is reused.
_QUERIES = [
    f"{action} {thing}"
    for thing in ("a duration", "a configuration file", "a list of tags", "an address", "a password")
    for action in ("parse", "validate", "format", "save", "delete", "compare", "export")
]
_CORRECTIONS = {"0": "1", "1": "2", "==": "!=", "!=": "==", "and": "or", "or": "and", "&&": "||", "||": "&&"}
_EDITOR_REQUESTS = "hover codeLens codeAction twins drift find search families scan explain report audit"


def request_rows(project: Project, stack: ExitStack) -> Iterator[Row]:
    """Each has two figures: the first time, and then after an edit to a function that has copies."""
    method, queries = project.method, cycle(_QUERIES)

    def both(ask: Callable[[], Cost], edit: Callable[[], object]) -> str:
        def after_an_edit() -> Cost:
            edit()
            return ask()

        return f"{method.shown(ask())}, {method.shown(method.median(after_an_edit))}"

    def command(arguments: Callable[[], tuple[str, ...]]) -> str:
        project.scan()
        return both(lambda: project.run(*arguments()), project.edit)

    yield Row("jscpd", lambda: method.shown(project.jscpd))
    yield Row("Cold scan", lambda: method.shown(project.cold("scan"), project.jscpd))
    yield Row("Lines", lambda: f"{project.landmarks.lines:,}")
    commands: dict[str, Callable[[], tuple[str, ...]]] = {
        "scan": lambda: ("scan",),
        "scan --format html": lambda: ("scan", "--format", "html"),
        "find": lambda: ("find", project.place),
        "explain": lambda: ("explain", project.place),
        "search": lambda: ("search", next(queries)),
        "audit --since HEAD~100": lambda: ("audit", "--since", project.ancestor(100)),
        "trend HEAD~100..HEAD": lambda: ("trend", f"{project.ancestor(100)}..HEAD"),
    }
    for name, arguments in commands.items():
        yield Row(f"Command: {name}", partial(command, arguments))

    agent = cache(partial(_agent, project, stack))
    tools: dict[str, Callable[[], Json]] = {
        "search": lambda: {"query": next(queries)},
        "find": lambda: {"code": project.landmarks.copied[0].source},
        "check": dict,
        "scan": dict,
        "explain": lambda: {"location": project.place},
        "audit": lambda: {"since": project.ancestor(100)},
    }
    for name, given in tools.items():
        yield Row(f"MCP: {name}", partial(both, partial(_call, agent, name, given), project.edit))

    editor = cache(partial(_editor, project, stack))

    def edit_the_buffer() -> None:
        editor()[0].change(editor()[1]["uri"], project.edited_text())
        wait_until_idle(editor()[0])

    for name in _EDITOR_REQUESTS.split():
        measure = partial(both, partial(_request, editor, name, queries), edit_the_buffer)
        yield Row(f"Editor: {name}", measure, is_extra=name == "audit")  # It always reads the whole history.

    for name, arguments_of in {"follow": _sites, "followLine": _line}.items():
        asked = cache(partial(_arguments, editor, arguments_of))
        yield Row(f"Editor: {name}", partial(both, partial(_timed, editor, name, asked), edit_the_buffer))

    fix = cache(partial(_fix, project, editor))
    apply = partial(_timed, editor, "applyChange", lambda: fix().place)
    yield Row("Editor: applyChange", partial(both, apply, edit_the_buffer))
    mend = partial(_timed, editor, "mend", cache(partial(_finding, project, editor, fix)))
    yield Row("Editor: mend", partial(both, mend, edit_the_buffer), is_extra=True)  # It needs that audit.


_Agent = Callable[[str, Json], Cost]
_Server = Callable[[], tuple[Editor, Json]]


def _agent(project: Project, stack: ExitStack) -> _Agent:
    """Calls a tool of a server that has just started."""
    project.scan()
    environment = os.environ | {"CLONELENS_CACHE_DIR": str(project.cache)}
    parameters = StdioServerParameters(
        command=CLONELENS[0], args=[*CLONELENS[1:], "mcp"], env=environment, cwd=project.folder
    )
    portal = stack.enter_context(start_blocking_portal())
    client = stack.enter_context(portal.wrap_async_context_manager(Client(parameters)))
    server = next(one for one in psutil.Process().children() if one.cmdline()[-1:] == ["mcp"])

    def call(name: str, arguments: Json) -> None:
        if (result := portal.call(client.call_tool, name, arguments)).is_error:
            raise SystemExit(str(result.content))

    return lambda name, arguments: cost_in(server, partial(call, name, arguments))


def _call(agent: Callable[[], _Agent], name: str, arguments: Callable[[], Json]) -> Cost:
    return agent()(name, arguments())


def _editor(project: Project, stack: ExitStack) -> tuple[Editor, Json]:
    """An idle server, and the place of a copied function's name in a file that is open."""
    function = project.landmarks.copied[0]
    editor = stack.enter_context(started(OURS, project))
    editor.answers["workspace/applyEdit"] = lambda _: {"applied": True}
    place = _name_of(function, opened(editor, function))
    wait_until_idle(editor)
    return editor, place


def _name_of(function: Fragment, uri: str) -> Json:
    column = function.name_start - function.file.line_start(function.name_start)
    position = {"line": function.line_of(function.name_start) - 1, "character": column}
    return {"uri": uri, "range": {"start": position, "end": position}}


def _request(server: _Server, name: str, queries: Iterator[str]) -> Cost:
    editor, place = server()
    standard = {
        "hover": {"position": place["range"]["start"]},
        "codeLens": {},
        "codeAction": {"range": place["range"], "context": {"diagnostics": []}},
    }

    def ask() -> None:
        if name in standard:
            answer = editor.about(name, place["uri"], **standard[name])
        else:
            answer = editor.request(
                f"clonelens/{name}", {"query": next(queries)} if name == "search" else place
            )
        if not answer and name != "drift":
            raise SystemExit(f"{name} gave no answer, so its time would mean nothing")

    return cost_in(psutil.Process(editor.process.pid), ask)


def _timed(server: _Server, name: str, arguments: Callable[[], Json]) -> Cost:
    """Of a request whose arguments come from other requests, which are not timed."""
    editor, given = server()[0], arguments()

    def ask() -> None:
        if not editor.request(f"clonelens/{name}", given):
            raise SystemExit(f"{name} gave no answer, so its time would mean nothing")

    return cost_in(psutil.Process(editor.process.pid), ask)


def _arguments(server: _Server, arguments_of: Callable[[Editor, Json], Json]) -> Json:
    return arguments_of(*server())


def _sites(editor: Editor, place: Json) -> Json:
    """A function and its twins."""
    twins = editor.request("clonelens/twins", place)
    return {"sites": [twins["site"], *(match["site"] for match in twins["matches"])]}


def _line(editor: Editor, place: Json) -> Json:
    page = editor.request("clonelens/report", {})["name"]
    return {"page": page, "uri": place["uri"], "line": place["range"]["start"]["line"] + 1}


class _Fix(NamedTuple):
    """A file's `text` after a change to the function at `place`, which its twins lack."""

    path: str
    text: str
    place: Json


def _fix(project: Project, server: _Server) -> _Fix:
    """Commits a copy of a file, and corrects the original until the server says that the copy lacks that."""
    editor, (edited, *others) = server()[0], project.landmarks.copied
    for function in (one for one in (project.landmarks.lonely, *others) if one.path != edited.path):
        copy = Path(function.path).with_stem(f"{Path(function.path).stem}_copy")
        project.commit(str(copy), function.file.text.decode(), "Add a copy")
        editor.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": copy.as_uri(), "type": 1}]})
        for text in _corrected(function):
            place = _name_of(function, opened(editor, function))
            editor.change(place["uri"], text)
            wait_until_idle(editor)
            if editor.request("clonelens/drift", place):
                return _Fix(function.path, text, place)
            editor.close(place["uri"])
    raise SystemExit("no correction to a copied function counts as drift")


def _corrected(function: Fragment) -> Iterator[str]:
    """Its file's text, with one of a few operators or numbers in the function changed."""
    file = function.file
    for start, end in file.tokens.spans[function.body_first : function.body_last].tolist():
        if other := _CORRECTIONS.get(file.between(start, end)):
            yield file.between(0, start) + other + file.between(end, len(file.text))


def _finding(project: Project, server: _Server, fix: Callable[[], _Fix]) -> Json:
    """Commits that change, so that the audit has a copy to mend."""
    project.commit(fix().path, fix().text, "Fix a wrong result")
    findings = server()[0].request("clonelens/audit", {})["findings"]
    if not (mendable := [one["id"] for one in findings if one["canMend"]]):
        raise SystemExit("the audit finds nothing to mend")
    return {"id": mendable[0]}
