"""`clonelens lsp`: the language server."""

import argparse
import gc

from clonelens.core.pipes import own_pipes

_EXAMPLES = """examples:
  clonelens lsp    the command to give your editor; docs/editors.md has the set-up for each"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("--stdio", action="store_true", help="the only transport; some clients name it")
    parser.add_argument("--clientProcessId", type=int, help=argparse.SUPPRESS)


def run(_arguments: argparse.Namespace) -> int:
    requests, answers = own_pipes()  # Whatever a library or a child process prints goes to stderr.
    gc.set_threshold(100_000, 20, 20)  # Starting and indexing make many objects, and next to no garbage.
    from clonelens.lsp.handlers import serve

    return serve(requests, answers)
