"""Spreads work in plain Python, which threads cannot share, over processes. Run as a module, it is one."""

import gc
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

from clonelens.core.machine import usable_cores

_Result = TypeVar("_Result")
_Process = subprocess.Popen[bytes]

# -P keeps the working directory, which may be a hostile repository, off the import path.
_COMMAND = (sys.executable, "-P", "-m", "clonelens.core.spreading")
# Each gets its own copy of all that its tasks hold.
_MOST_PROCESSES = 4


def spread(tasks: Sequence[Callable[[], _Result]], least_share: int) -> list[_Result]:
    """Their results, in order. They must be fit to pickle, and `least_share` of them worth a process.

    This process takes a share too, and then that of any other which failed.
    """
    count = max(min(usable_cores(), _MOST_PROCESSES, len(tasks) // least_share), 1)
    shares = [tasks[first::count] for first in range(count)]
    with ExitStack() as running:
        helpers = [None, *(_started(share, running) for share in shares[1:])]
        results = [
            (helper and _results_of(helper)) or [task() for task in share]
            for share, helper in zip(shares, helpers, strict=True)
        ]
    return [results[at % count][at // count] for at in range(len(tasks))]


def _started(tasks: Sequence[Callable[[], object]], running: ExitStack) -> _Process | None:
    with suppress(OSError, MemoryError):
        pipe = subprocess.PIPE
        process = subprocess.Popen(_COMMAND, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        running.enter_context(process)
        running.callback(process.kill)
        assert process.stdin
        with process.stdin:
            process.stdin.write(pickle.dumps(tasks))
        return process
    return None


def _results_of(process: _Process) -> list[Any] | None:
    assert process.stdout
    answer = process.stdout.read()
    return None if process.wait() else pickle.loads(answer)


if __name__ == "__main__":
    gc.set_threshold(200_000)
    pickle.dump([task() for task in pickle.loads(sys.stdin.buffer.read())], sys.stdout.buffer)
