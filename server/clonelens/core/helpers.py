"""Runs work in another process, which says what it finds as it goes. Run as a module, it is that process."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, Self

from clonelens.core.pipes import own_pipes, receive, send

Say = Callable[[object], None]

# -P keeps the working directory, which may be a hostile repository, off the import path.
_COMMAND = (sys.executable, "-P", "-m", "clonelens.core.helpers")


class Helper:
    """It ends with its work, with the `with` block, or with this process."""

    def __init__(self) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(_COMMAND, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError), self._process:
            self._process.kill()

    def start(self, work: Callable[[Say], object]) -> None:
        """The work, and all that it says, must be fit to pickle."""
        assert self._process.stdin
        with suppress(OSError):  # Then it has ended, which `hear` tells.
            send(self._process.stdin, pickle.dumps(work))

    def hear(self) -> Any:  # noqa: ANN401
        """Waits for the next thing that the work says. Raises EOFError once it has ended, for any reason."""
        assert self._process.stdout
        if (message := receive(self._process.stdout)) is None:
            raise EOFError
        return pickle.loads(message)


def _serve() -> None:
    incoming, outgoing = own_pipes()
    said: SimpleQueue[bytes] = SimpleQueue()

    def end_with_the_parent() -> None:
        incoming.read()
        os._exit(1)

    def pass_on() -> None:
        """On a thread, so that the work goes on while the parent is busy."""
        while message := said.get():
            send(outgoing, message)

    gc.set_threshold(200_000, 50, 50)
    work = pickle.loads(receive(incoming) or b"")
    Thread(target=end_with_the_parent, daemon=True).start()
    (speaker := Thread(target=pass_on)).start()
    try:
        work(lambda value: said.put(pickle.dumps(value)))
    finally:
        said.put(b"")
        speaker.join()


if __name__ == "__main__":
    try:
        _serve()
    finally:
        os._exit(0)
