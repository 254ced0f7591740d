"""The rows of benchmark_speed.py that time each command, MCP tool and editor request, after a scan."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from itertools import cycle

import psutil
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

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


_Agent = Callable[[str, Json], Cost]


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
    uri, file = opened(editor, function), function.file
    wait_until_idle(editor)
    column = function.name_start - file.line_start(function.name_start)
    position = {"line": function.line_of(function.name_start) - 1, "character": column}
    return editor, {"uri": uri, "range": {"start": position, "end": position}}


def _request(server: Callable[[], tuple[Editor, Json]], name: str, queries: Iterator[str]) -> Cost:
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
