"""The entry point: chooses a command, and turns every failure into one line and an exit code."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from clonelens import __version__
from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import printable

# Each is a module of this package with `configure(parser)` and `run(arguments) -> exit code`.
COMMANDS = {
    "scan": "list the copied functions and blocks",
    "find": "list what resembles one function, and show what differs",
    "search": "find a function by describing what it does",
    "check": "fail when a change adds a copy, and report changes that other copies lack",
    "audit": "list copies that may have missed a fix, and write patches for them",
    "explain": "plan how to merge the copies of one function or block",
    "trend": "chart the share of copied code over git history",
    "lsp": "run the language server on stdio",
    "mcp": "run the MCP server for coding agents on stdio",
    "eval": "measure accuracy on labelled pairs, or on copies planted in your code",
    "fuse": "merge ranked pair lists",
    "study": "compare encoders and ensembles",
    "models": "list, download or export encoders",
    "index": "build or update an index of other code, for --against",
    "doctor": "show the settings in force, models, device and cache",
    "completion": "print a shell completion script",
}
_READING = ("scan", "find", "search", "check", "audit", "explain")
_DESCRIPTION = "Finds copied code, even after it was renamed and edited."
_EXAMPLES = """examples:
  clonelens scan                       list the copies in this folder
  clonelens find src/billing.py:120    what resembles the function at that line
  clonelens search parse a duration    is there a function for that?
  clonelens check --base origin/main   fail if this branch adds a copy

exit codes: 0 done, 1 failed a check or a limit that you set, 2 error"""


def run() -> NoReturn:
    """The console script. It leaves at once, since freeing a workspace's objects takes noticeable time."""
    os.environ["PYTHONSAFEPATH"] = "1"  # No child may import from the working directory either.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # Its idle threads would keep cores busy.
    gc.set_threshold(200_000, 50, 50)  # A scan makes many objects, and next to no garbage.
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
    code = main(sys.argv[1:], is_own_process=True)
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(code)


def main(argv: Sequence[str], is_own_process: bool = False) -> int:
    try:
        try:
            if is_own_process and argv[:1] and argv[0] in _READING and {"-h", "--help"}.isdisjoint(argv):
                from clonelens.engine.head_start import start_parsing_if_cold

                start_parsing_if_cold(is_due=argv[0] == "audit")
            parser = build_parser(argv[:1])
            if not argv:
                parser.print_help(sys.stderr)
                return 2
            arguments = parser.parse_args(argv)
            if "formats" in arguments:
                from clonelens.cli.options import choose_format

                choose_format(arguments)
            return int(import_module(f"clonelens.cli.{arguments.command}").run(arguments))
        finally:
            with suppress(BrokenPipeError):  # A verdict stands when `head` has read enough.
                sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return 130
    except CloneLensError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(": ".join(str(part) for part in (error.filename, error.strerror) if part) or str(error))
    except MemoryError:
        return _fail("out of memory; scan fewer paths, or leave some out with --exclude")
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        return _fail(f"{package} is not installed for {sys.executable}; reinstall clonelens")
    except ImportError as error:
        return _fail(f"cannot load a library ({error}); unless memory is short, reinstall clonelens")
    except Exception:  # Python would exit with 1, which CI reads as a verdict.
        import traceback

        traceback.print_exc()
        return 2


def build_parser(commands: Sequence[str]) -> argparse.ArgumentParser:
    """Knows the options of these commands only, so that the others are never imported."""
    parser = _Parser(prog="clonelens", description=_DESCRIPTION, epilog=_EXAMPLES)
    parser.add_argument("--version", action="version", version=f"clonelens {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if name in commands:
            import_module(f"clonelens.cli.{name}").configure(subparser)
    return parser


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: object) -> None:
        options = {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False} | options
        super().__init__(**options)  # type: ignore[arg-type]

    def error(self, message: str) -> NoReturn:
        raise CloneLensError(f"{message} (see {self.prog} --help)")


def _fail(message: str) -> int:
    with suppress(OSError):
        print(f"clonelens: error: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
    return 2
