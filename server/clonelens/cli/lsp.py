"""`clonelens lsp`: the language server."""

import argparse
import gc
import os
from typing import BinaryIO

_EXAMPLES = """examples:
  clonelens lsp    the command to give your editor; docs/editors.md has the set-up for each"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("--stdio", action="store_true", help="the only transport; some clients name it")
    parser.add_argument("--clientProcessId", type=int, help=argparse.SUPPRESS)


def run(_arguments: argparse.Namespace) -> int:
    requests, answers = _claim_standard_streams()
    gc.set_threshold(100_000, 20, 20)  # Starting and indexing make many objects, and next to no garbage.
    from clonelens.lsp.handlers import serve

    return serve(requests, answers)


def _claim_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps the protocol to itself: whatever a library or a child process prints goes to stderr."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return requests, answers
