"""`clonelens doctor`: what a run here would use, and what would stop it. It downloads nothing."""

import argparse
import json
import os
import platform
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

import msgspec

from clonelens import __version__
from clonelens.cli.console import check_output, emit, wants_colour
from clonelens.cli.options import add_engine_options, add_output_options, existing, given_flags
from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import spelled_out
from clonelens.core.files import cache_folder, shown_path
from clonelens.core.settings import Configuration, Settings
from clonelens.engine.grammars import check_grammars
from clonelens.reports.columns import in_columns
from clonelens.reports.json import json_text
from clonelens.reports.text import Ink, paint
from clonelens.reports.wording import counted, left_out_counts, unread_counts
from clonelens.syntax.file_kinds import is_source, language_of, unread_kinds
from clonelens.workspace.discovery import NOT_READ, Discovery, top_folder
from clonelens.workspace.git import git_answer

_EXAMPLES = """examples:
  clonelens doctor                   check the installation, and this folder's settings
  clonelens doctor --profile deep    see which models that profile still needs

It exits with 2 if it finds something that would stop a scan."""
_INKS = {"ok": Ink.PLAIN, "note": Ink.YELLOW, "problem": Ink.RED}


class Fact(msgspec.Struct, frozen=True):
    name: str
    value: str
    state: Literal["ok", "note", "problem"] = "ok"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files and folders (default: this folder)")
    add_output_options(parser, ("text", "json"))
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.output)
    roots = [os.path.realpath(path) for path in existing(arguments.paths or ["."])]
    sections = {"installation": _checked(_installation)}
    try:
        configuration = Configuration(top_folder(roots), given_flags(arguments), ranks=True)
    except CloneLensError as error:
        configuration = Configuration(top_folder(roots), settings_files=False)
        sections["settings"] = [Fact("error", str(error), "problem")]
    else:
        sections["settings"] = _checked(partial(_settings, configuration))
        sections["workspace"] = _checked(partial(_workspace, roots, configuration))
    sections["models"] = _checked(partial(_models, configuration.settings))
    sections["cache"] = _checked(_cache)
    problems = sum(fact.state == "problem" for facts in sections.values() for fact in facts)
    if arguments.format == "json":
        text = json_text({"version": 1, "problems": problems, **sections})
    else:
        text = _as_text(sections, problems, wants_colour(arguments.output))
    emit(text, arguments.output)
    return 2 if problems else 0


def _checked(examine: Callable[[], Iterator[Fact]]) -> list[Fact]:
    """One failure must not hide the rest of the report."""
    facts: list[Fact] = []
    try:
        facts += examine()
    except (CloneLensError, ImportError, OSError) as error:
        facts.append(Fact("error", str(error), "problem"))
    return [Fact(fact.name, spelled_out(fact.value), fact.state) for fact in facts]


def _installation() -> Iterator[Fact]:
    yield Fact("clonelens", __version__)
    yield Fact("python", f"{platform.python_version()}, {sys.executable}")
    yield Fact("system", f"{platform.system()} {platform.machine()}")
    git = git_answer(".", "--version")
    if git:
        yield Fact("git", git.removeprefix("git version "))
    else:
        yield Fact("git", "missing; only `check --base` needs it", "note")
    check_grammars()
    yield Fact("grammars", "all load")


def _settings(configuration: Configuration) -> Iterator[Fact]:
    source = shown_path(configuration.source) if configuration.source else None
    yield Fact("file", source or "none")
    values = msgspec.to_builtins(configuration.settings) | {
        "profile": configuration.settings.effective_profile
    }
    for name, value in values.items():
        origin = configuration.origin(name)
        shown = "not set" if value is None else json.dumps(value, ensure_ascii=False)
        yield Fact(name, f"{shown} (from {origin})" if origin else shown)


def _workspace(roots: list[str], configuration: Configuration) -> Iterator[Fact]:
    discovery = Discovery(roots, configuration, is_source)
    found = {one for root in roots for one in discovery.look(root)}
    languages = Counter(language_of(one) for one in found if isinstance(one, str))
    listed = ", ".join(
        f"{name} {count:,}" for name, count in sorted(languages.items(), key=lambda one: (-one[1], one[0]))
    )
    yield Fact("source files", listed or "none in a supported language", "ok" if listed else "note")
    omissions = sorted((one for one in found if not isinstance(one, str)), key=lambda one: one.path)
    for counts in left_out_counts([one for one in omissions if one.reason != NOT_READ]):
        yield Fact("left out", counts)
    if unread := unread_kinds(one.path for one in omissions if one.reason == NOT_READ):
        yield Fact("not read", unread_counts(unread))
    for path in configuration.files_read():
        if path != configuration.source:
            yield Fact("other settings", shown_path(path))


def _models(settings: Settings) -> Iterator[Fact]:
    import onnxruntime

    from clonelens.encoders.builtin import BuiltinEncoder
    from clonelens.encoders.device import choose_device, open_session
    from clonelens.encoders.loading import remedy
    from clonelens.encoders.manifest import BUILTIN, find_manifest, named_folder
    from clonelens.encoders.store import locate
    from clonelens.research.ensemble.matcher import DEEP_ENCODERS
    from clonelens.search.scores import load_calibration

    device = choose_device(settings.device)
    yield Fact("device", f"{device}, ONNX Runtime {onnxruntime.__version__}")
    yield Fact(BuiltinEncoder().name, "ready")
    wanted = {
        "fast": (),
        "default": (load_calibration().transformer,),
        "deep": settings.encoder or DEEP_ENCODERS,
    }
    for name in (name for name in wanted[settings.effective_profile] if name != BUILTIN):
        manifest = find_manifest(name, settings.model_dir)
        if files := locate(name, manifest, device, settings.model_dir):
            open_session(files.graph, device)
            yield Fact(name, f"ready, {files.graph}")
        elif (
            manifest.onnx
            and manifest.repository
            and settings.may_download
            and not named_folder(settings.model_dir)
        ):
            yield Fact(name, f"downloaded on first use, or by `{remedy(name, manifest)}`", "note")
        else:
            state: Literal["note", "problem"] = "problem" if settings.names_models else "note"
            yield Fact(name, f"missing; run `{remedy(name, manifest)}`", state)


def _cache() -> Iterator[Fact]:
    folder = cache_folder()
    yield Fact("folder", str(folder))
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        tempfile.TemporaryFile(dir=folder).close()
        size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    except OSError as error:
        yield Fact(
            "unusable", f"{error.strerror}, so every run starts afresh; set CLONELENS_CACHE_DIR", "note"
        )
    else:
        yield Fact("size", f"{size / 1e6:,.1f} MB, safe to delete")


def _as_text(sections: dict[str, list[Fact]], problems: int, colour: bool) -> str:
    rows = iter(in_columns([(fact.name, fact.value) for facts in sections.values() for fact in facts]))
    lines = []
    for title, facts in sections.items():
        lines.append(paint(title.capitalize(), Ink.BOLD, colour))
        lines += [paint(f"  {next(rows)}", _INKS[fact.state], colour) for fact in facts]
        lines.append("")
    verdict = f"{counted(problems, 'problem')} found." if problems else "No problem found."
    return "\n".join([*lines, paint(verdict, Ink.BOLD, colour), ""])
