"""What a command shows: progress and notices on stderr, results on stdout or in a file."""

import os
import sys
import time
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

from clonelens.errors import CloneLensError
from clonelens.files import write_atomically
from clonelens.progress import Observer

if TYPE_CHECKING:
    from tqdm import tqdm

_BAR_DELAY_SECONDS = 0.3


class Console(Observer):
    """Draws a bar only on a terminal, and only once a run has lasted long enough to need one."""

    def __init__(self) -> None:
        self._visible_from = time.monotonic() + _BAR_DELAY_SECONDS if sys.stderr.isatty() else float("inf")
        self._bar: tqdm[Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def progress(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() < self._visible_from:
            return
        if self._bar is None or (self._bar.desc, self._bar.total) != (stage, total):
            from tqdm import tqdm

            self.clear()
            tqdm.set_lock(RLock())  # Its own lock would start a helper process.
            self._bar = tqdm(
                desc=stage, total=total, initial=done, leave=False, unit="", unit_scale=total > 99_999
            )
        self._bar.update(done - self._bar.n)

    def notice(self, message: str) -> None:
        self.clear()
        print(f"clonelens: {message}", file=sys.stderr)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def check_output(output: str | None) -> None:
    """Refuses a report that cannot be written before the work, not after it."""
    if output and output != "-":
        folder = os.path.dirname(os.path.abspath(output))
        if os.path.isdir(output) or not os.path.isdir(folder):
            cause = "it is a folder" if os.path.isdir(output) else "its folder does not exist"
            raise CloneLensError(f"cannot write {output}: {cause}")


def emit(text: str, output: str | None) -> None:
    """Writes a result as UTF-8, to a file in one step or to stdout."""
    content = text.encode(errors="replace")
    if not output or output == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
    elif os.path.exists(output) and not os.path.isfile(output):  # A pipe or a device cannot be replaced.
        with open(output, "wb") as stream:
            stream.write(content)
    else:
        write_atomically(output, content)


def wants_colour(output: str | None) -> bool:
    return output in (None, "-") and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
