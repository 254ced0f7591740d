"""`clonelens mcp`: the server for coding agents."""

import argparse
import os

from clonelens.cli.options import add_engine_options, existing, given_flags
from clonelens.core.files import is_inside
from clonelens.core.settings import Configuration
from clonelens.live.messages import Setup
from clonelens.workspace.discovery import top_folder

_EXAMPLES = """examples:
  clonelens mcp                            the command to give your agent; docs/agents.md has the set-up
  clonelens mcp src --against ../library   only src, and a library to reuse"""
_SETTINGS = "exclude include-tests blocks cross-language min-tokens min-lines profile device model-dir"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="all that it may read (default: this folder)"
    )
    parser.add_argument(
        "--against", action="append", metavar="DIR_OR_INDEX", help="a library to search too; repeatable"
    )
    add_engine_options(parser, only=_SETTINGS.split())


def run(arguments: argparse.Namespace) -> int:
    from clonelens.mcp.session import Session

    roots = _real(arguments.paths or ["."])
    libraries, flags = _real(arguments.against or []), given_flags(arguments)
    Configuration(top := top_folder(roots), flags, settings_files=False, ranks=True)  # Refuses bad flags now.
    if "model_dir" in flags:
        flags["model_dir"] = os.path.abspath(os.path.expanduser(flags["model_dir"]))
    # Answers give paths from here, and many clients start a server in no particular folder.
    if not is_inside(top, here := os.path.realpath(".")) or here == os.path.dirname(here):
        os.chdir(top)
    session = Session(Setup(roots, flags, libraries, watches=False))
    try:
        from clonelens.mcp.server import serve

        serve(session, os.getcwd())
    finally:
        session.close()
    return 0


def _real(paths: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(os.path.realpath, existing(paths))))
