"""The options that commands share, and the engine that they describe."""

import argparse
import os
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, get_args

from clonelens.cli.console import Console
from clonelens.core.errors import CloneLensError
from clonelens.core.settings import FUSION_METHODS, Device, Pooling, Profile, Settings

if TYPE_CHECKING:
    from clonelens.engine.engine import Engine

# GitHub and GitLab look for a report's paths at the top of the repository.
FOR_CODE_HOSTS = ("gitlab", "sarif")


def add_output_options(parser: argparse.ArgumentParser, formats: Sequence[str]) -> None:
    default = f"the report's format (default: by the extension of --output, or else {formats[0]})"
    parser.add_argument("--format", choices=formats, help=default)
    parser.add_argument("--output", "-o", metavar="FILE", help="write to this file, not to standard output")
    parser.set_defaults(formats=formats)


def choose_format(arguments: argparse.Namespace) -> None:
    """`-o clones.html` asks for HTML."""
    if arguments.format is None:
        extension = os.path.splitext(arguments.output or "")[1][1:].lower()
        named = {"md": "markdown", "htm": "html", "diff": "patch"}.get(extension, extension)
        arguments.format = named if named in arguments.formats else arguments.formats[0]


def report_base(arguments: argparse.Namespace, roots: Sequence[str]) -> str:
    """The folder that a report's paths start from."""
    from clonelens.workspace.checkout import checkout_of
    from clonelens.workspace.discovery import top_folder

    return (arguments.format in FOR_CODE_HOSTS and checkout_of(top_folder(roots))) or os.getcwd()


def add_judged_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="report only on these, but compare them with the whole repository (default: this folder)",
    )


def add_engine_options(parser: argparse.ArgumentParser, only: Collection[str] | None = None) -> None:
    """None has a default, so that only the flags really given override a settings file."""
    defaults = Settings()
    switch = argparse.BooleanOptionalAction

    def group(title: str) -> Callable[..., object]:
        add = parser.add_argument_group(title, argument_default=argparse.SUPPRESS).add_argument
        return lambda flag, **how: (only is None or flag[2:] in only) and add(flag, **how)

    add = group("what is compared")
    add("--exclude", action="append", metavar="GLOB", help="leave out paths, as .gitignore would; repeatable")
    add("--include-tests", action=switch, help="also compare tests with each other")
    add("--blocks", action=switch, help="also compare runs of statements (default), not only whole functions")
    add("--cross-language", action=switch, help="compare all languages with each other")
    add(
        "--min-tokens",
        type=int,
        metavar="N",
        help=f"leave out smaller bodies (default: {defaults.min_tokens})",
    )
    add(
        "--min-lines", type=int, metavar="N", help=f"leave out shorter bodies (default: {defaults.min_lines})"
    )
    add(
        "--min-score",
        type=float,
        metavar="X",
        help="report matches from this score up, 0 to 1; lower finds more",
    )
    add(
        "--top-n",
        type=int,
        metavar="N",
        help=f"at most N matches for each function (default: {defaults.top_n})",
    )
    add("--top-k", type=int, metavar="K", help="at most K pairs in all (default: no limit)")

    add = group("how it is compared")
    add(
        "--profile",
        choices=get_args(Profile),
        help="fast never downloads a model; deep runs several, for research",
    )
    add("--encoder", action="append", metavar="NAME", help="run the deep profile with it; repeatable")
    add(
        "--fusion",
        choices=FUSION_METHODS,
        metavar="METHOD",
        help=f"how deep combines its encoders (default: {defaults.fusion})",
    )
    add(
        "--weight",
        action="append",
        type=float,
        metavar="W",
        help="how much an encoder counts in deep; give one for each",
    )
    add("--align", action=switch, help="check the encoders' candidates by token alignment (default)")
    add(
        "--pooling",
        choices=get_args(Pooling),
        help="how a transformer makes one vector (default: as its authors do; in a study, mean)",
    )
    add("--code-length", type=int, metavar="N", help="the most tokens of a function that a transformer reads")
    add("--device", choices=get_args(Device), help="where a transformer runs (default: auto)")
    add("--model-dir", metavar="DIR", help="read models from this folder instead of downloading them")
    add("--workers", type=int, metavar="N", help="worker processes (default: one per core, at most 8)")


def given_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name, value in vars(arguments).items() if name in Settings.__struct_fields__}


def existing(paths: Sequence[str]) -> Sequence[str]:
    for path in paths:
        if not os.path.exists(path):
            raise CloneLensError(f"no such file or folder: {path}")
    return paths


def whole_checkout() -> list[str]:
    """This folder is named too, since git may ignore it."""
    from clonelens.workspace.git import git_answer

    top = git_answer(os.getcwd(), "rev-parse", "--show-toplevel")
    return [top, "."] if top else ["."]


def open_engine(
    paths: Sequence[str], arguments: argparse.Namespace, console: Console, ranks: bool = False
) -> "Engine":
    """An engine on the paths, or on the working directory, that has not read them yet."""
    from clonelens.engine.engine import Engine

    return Engine(existing(paths or ["."]), given_flags(arguments), console, ranks=ranks)
