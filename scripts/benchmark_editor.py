"""Times `clonelens lsp` beside `jscpd --lsp` on some folders, and prints the figures as JSON.

    python scripts/benchmark_editor.py DJANGO TRANSFORMERS --output editor.json

Both servers get the same messages: two files are opened, one of which has clones, and a function from it
is pasted into the other. Nothing in the folders is changed. Times are in seconds and memory is in MB.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
from pygls.uris import to_fs_path

from clonelens.core.files import read_text
from clonelens.syntax.file_kinds import language_of
from editor_client import Editor, Json

CLONELENS = (sys.executable, "-P", "-m", "clonelens", "lsp")
JSCPD_OPTIONS = ("--lsp", "--lsp-analyses", "clones,ast")
COMPARED = ("cold_first_warning", "warm_first_warning", "paste_to_warning", "memory")
_CAPABILITIES = {
    "textDocument": {"publishDiagnostics": {"relatedInformation": True, "versionSupport": True}},
    "workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}},
}
_PATIENCE_SECONDS = 900
_IDLE_SECONDS = 10


@dataclass(frozen=True)
class Scene:
    """`cloned` has a clone, named at `position`. Each of `pastes` is appended to `target` in turn."""

    folder: Path
    cloned: Path
    position: Json
    target: Path
    pastes: Sequence[str]


def measure(
    folder: Path, repeats: int = 5, edits: int = 10_000, profile: str | None = None, with_jscpd: bool = True
) -> dict[str, Json]:
    """All figures for one folder. Each is the median of `repeats` runs, except those of a cold start."""
    with tempfile.TemporaryDirectory() as cache:
        ours = partial(started, CLONELENS, folder.resolve(), {"profile": profile})
        with ours(Path(cache, "survey")) as editor:
            scene = choose_scene(editor, folder.resolve(), repeats)
        start = partial(ours, Path(cache, "timed"))
        figures = {"clonelens": measure_server(start, scene, repeats)}
        with start() as editor:
            figures["clonelens"] |= measure_features(editor, scene, repeats)
            if edits:
                figures["clonelens"] |= measure_growth(editor, scene, edits)
        if with_jscpd:
            jscpd = shutil.which("jscpd", path=os.path.dirname(sys.executable)) or "jscpd"
            start = partial(started, (jscpd, *JSCPD_OPTIONS), scene.folder, None, Path(cache))
            figures["jscpd"] = measure_server(start, scene, repeats)
            figures["ratios"] = {key: figures["clonelens"][key] / figures["jscpd"][key] for key in COMPARED}
    files = {"cloned_file": scene.cloned, "edited_file": scene.target}
    return {name: path.relative_to(scene.folder).as_posix() for name, path in files.items()} | {
        server: {name: round(value, 4) for name, value in values.items()}
        for server, values in figures.items()
    }


@contextmanager
def started(command: Sequence[str], folder: Path, options: Json, cache: Path) -> Iterator[Editor]:
    with Editor(
        command, folder, os.environ | {"CLONELENS_CACHE_DIR": str(cache)}, _PATIENCE_SECONDS
    ) as editor:
        editor.initialize([folder.as_uri()], _CAPABILITIES, initializationOptions=options)
        yield editor
        with suppress(OSError):
            editor.shut_down()


def choose_scene(editor: Editor, folder: Path, count: int) -> Scene:
    """Takes copies that any detector finds: identical ones where there are enough, of 15 to 60 lines."""
    families = editor.request("clonelens/families", {})["families"]
    families.sort(key=lambda family: family["type"] != "T1")
    firsts = [family["members"][0] for family in families]
    sites = [site for site in firsts if 15 <= site["endLine"] - site["startLine"] < 60] or firsts
    if not sites:
        raise SystemExit(f"{folder} has no clones to measure with")
    cloned = _path(sites[0])
    sites = [site for site in sites if _path(site).suffix == cloned.suffix]
    others = [path for path in sorted(folder.rglob(f"*{cloned.suffix}")) if path != cloned and path.is_file()]
    with_clones = {_path(member) for family in families for member in family["members"]}
    by_size = sorted([path for path in others if path in with_clones] or others, key=os.path.getsize)
    pastes = [
        textwrap.dedent(
            "\n".join(read_text(_path(site)).split("\n")[site["startLine"] - 1 : site["endLine"]])
        )
        for site in sites[:count]
    ]
    position = {"line": sites[0]["nameLine"] - 1, "character": sites[0]["nameStart"]}
    return Scene(folder, cloned, position, by_size[len(by_size) // 2], pastes)


def measure_server(start: Callable[[], Json], scene: Scene, repeats: int) -> dict[str, float]:
    """The figures that need nothing but standard diagnostics."""
    began = time.perf_counter()
    with start() as editor:
        figures = {"cold_first_warning": _first_warning(editor, scene, began)}
        _open(editor, scene.target)
        wait_until_idle(editor)
        pastes = [_paste(editor, scene, paste) for paste in scene.pastes]
        figures |= {"paste_to_warning": statistics.median(pastes), "slowest_paste": max(pastes)}
        time.sleep(_IDLE_SECONDS / 2)
        before = _cpu_seconds(editor)
        time.sleep(_IDLE_SECONDS)
        figures |= {
            "idle_cpu_share": (_cpu_seconds(editor) - before) / _IDLE_SECONDS,
            "memory": _memory(editor),
        }
    firsts, alls = [], []
    for _ in range(repeats):
        began = time.perf_counter()
        with start() as editor:
            firsts.append(_first_warning(editor, scene, began))
            alls.append(wait_until_idle(editor) - began)
    return figures | {"warm_first_warning": statistics.median(firsts), "warm_idle": statistics.median(alls)}


def measure_features(editor: Editor, scene: Scene, repeats: int) -> dict[str, float]:
    """clonelens only. The first of each kind is given apart, since it loads code and scores pairs."""
    _first_warning(editor, scene, 0.0)
    wait_until_idle(editor)
    uri, selection = scene.cloned.as_uri(), {"start": scene.position, "end": scene.position}
    features: dict[str, Callable[[], Json]] = {
        "hover": lambda: editor.about("hover", uri, position=scene.position),
        "lenses": lambda: editor.about("codeLens", uri),
        "actions": lambda: editor.about("codeAction", uri, range=selection, context={"diagnostics": []}),
        "find": lambda: editor.request("clonelens/find", {"uri": uri, "range": selection})["matches"],
        "tree": lambda: editor.request("clonelens/families", {})["families"],
    }
    figures: dict[str, float] = {}
    for name, feature in features.items():
        first, *later = (_timed(feature) for _ in range(repeats + 1))
        figures |= {f"first_{name}": first, name: statistics.median(later)}
    return figures


def measure_growth(editor: Editor, scene: Scene, edits: int) -> dict[str, float]:
    """Memory after a tenth of the edits and after all. Each makes a new function and is answered."""
    uri = f"untitled:edited{scene.cloned.suffix}"
    figures: dict[str, float] = {}
    editor.open(uri, "", language_of(str(scene.cloned)) or "")
    for number in range(1, edits + 1):
        lines = scene.pastes[number % len(scene.pastes)].split("\n")
        indentation = lines[-2][: -len(lines[-2].lstrip()) or None]
        # The length swings, so that no edit is taken for a keystroke and kept waiting.
        lines.insert(-1, f"{indentation}step_{number}({number});{' ' * 40 * (number % 2)}")
        editor.change(uri, "\n".join(lines))
        editor.about("codeLens", uri)
        if number in (edits // 10, edits):
            figures[f"memory_after_{number}_edits"] = _memory(editor)
    return figures


def wait_until_idle(editor: Editor) -> float:
    """The moment from which the server used no CPU for a third of a second."""
    used, moment = -1.0, time.perf_counter()
    while time.perf_counter() < moment + 0.33:
        if (now := _cpu_seconds(editor)) > used + 0.015:
            used, moment = now, time.perf_counter()
        time.sleep(0.03)
    return moment


def _first_warning(editor: Editor, scene: Scene, began: float) -> float:
    uri = _open(editor, scene.cloned)
    editor.until(lambda: editor.diagnostics.get(uri, {}).get("diagnostics"))
    return time.perf_counter() - began


def _paste(editor: Editor, scene: Scene, paste: str) -> float:
    uri, text = scene.target.as_uri(), read_text(scene.target) + "\n\n"

    def is_warned() -> bool:
        diagnostics = editor.diagnostics.get(uri, {}).get("diagnostics", ())
        return any(one["range"]["end"]["line"] >= text.count("\n") for one in diagnostics)

    began = time.perf_counter()
    editor.change(uri, f"{text}{paste}\n")
    editor.until(is_warned)
    seconds = time.perf_counter() - began
    editor.change(uri, text)
    editor.until(lambda: not is_warned())
    wait_until_idle(editor)
    return seconds


def _timed(feature: Callable[[], Json]) -> float:
    began = time.perf_counter()
    if not feature():
        raise SystemExit("a feature gave no answer, so its time would mean nothing")
    return time.perf_counter() - began


def _open(editor: Editor, path: Path) -> str:
    editor.open(path.as_uri(), read_text(path), language_of(str(path)) or "")
    return path.as_uri()


def _path(site: Json) -> Path:
    return Path(to_fs_path(site["uri"]) or "")


def _processes(editor: Editor) -> list[psutil.Process]:
    server = psutil.Process(editor.process.pid)
    return [server, *server.children(recursive=True)]


def _cpu_seconds(editor: Editor) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in _processes(editor))


def _memory(editor: Editor) -> float:
    return sum(process.memory_info().rss for process in _processes(editor)) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--edits", type=int, default=10_000, help="for the growth of memory; 0 skips that")
    parser.add_argument("--profile", choices=("fast", "default"))
    parser.add_argument("--jscpd", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--output", type=Path, help="default: standard output")
    given = parser.parse_args()
    results = {
        folder.name: measure(folder, given.repeats, given.edits, given.profile, given.jscpd)
        for folder in given.folders
    }
    text = json.dumps(results, indent=2)
    given.output.write_text(text + "\n") if given.output else print(text)


if __name__ == "__main__":
    main()
