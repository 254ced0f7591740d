"""What a command shows: progress and notices on stderr, results on stdout or in a file."""

import os
import sys
import time
from contextlib import suppress
from threading import RLock
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import printable, spelled_out
from clonelens.core.files import is_inside, write_atomically
from clonelens.core.progress import Observer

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
        is_reading = self._bar is not None and self._bar.desc == "Reading" and self._bar.n != self._bar.total
        if is_reading and stage.startswith("Embedding"):  # That goes on in between.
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
        with suppress(OSError):
            print(f"clonelens: {printable(message)}", file=sys.stderr)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def check_output(output: str | None) -> None:
    """Refuses a report that cannot be written before the work, not after it."""
    if output and output != "-" and (cause := _obstacle(output)):
        raise CloneLensError(f"cannot write {output}: {cause}")


def emit(text: str, output: str | None) -> None:
    """Writes a result as UTF-8, to a file in one step or to stdout."""
    content = spelled_out(text).encode()
    check_output(output)
    if not output or output == "-" or _is_standard_output(output):
        with suppress(BrokenPipeError):  # `head` has read enough.
            sys.stdout.flush()
            _write_all(sys.stdout.buffer, content)
    elif os.path.exists(output) and not os.path.isfile(output):  # A pipe or a device cannot be replaced.
        try:
            with open(output, "wb") as stream:
                stream.write(content)
        except OSError as error:
            raise CloneLensError(f"cannot write {output}: {error.strerror}") from error
    else:
        write_atomically(os.path.realpath(output), content)


def wants_colour(output: str | None) -> bool:
    """Windows' old console prints the codes as text; the terminals that understand them name themselves."""
    environment = os.environ
    if output not in (None, "-") or environment.get("NO_COLOR") or environment.get("TERM") == "dumb":
        return False
    is_capable = os.name != "nt" or any(
        name in environment for name in ("WT_SESSION", "TERM_PROGRAM", "TERM")
    )
    return is_capable and sys.stdout.isatty()


def _obstacle(output: str) -> str | None:
    target = os.path.realpath(output)
    if os.path.islink(output) and _leads_astray(output, target):
        return f"it is a link to {target}; name that file if you mean it"
    if os.path.isdir(target):
        return "it is a folder"
    if os.path.exists(output) and (not os.path.isfile(output) or _is_standard_output(output)):
        return None
    if os.path.exists(target) and _is_input(target):
        return "that would overwrite source code or settings"
    if not os.path.isdir(folder := os.path.dirname(target)) or output.endswith(("/", os.sep)):
        return "its folder does not exist"
    if os.path.exists(target) and not os.access(target, os.W_OK):
        return "it is read-only"
    return None if os.access(folder, os.W_OK) else "its folder is read-only"


def _is_input(path: str) -> bool:
    """A shell turns `-o *.py` into one source file to overwrite, and the others to scan.

    An HTML report of ours has no language, and an empty page is no loss.
    """
    from clonelens.core.settings import SETTINGS_FILES
    from clonelens.syntax.file_kinds import language_of

    is_empty_page = path.endswith(".html") and not os.path.getsize(path)
    return bool(language_of(path) and not is_empty_page) or os.path.basename(path) in SETTINGS_FILES


def _leads_astray(link: str, target: str) -> bool:
    """Whether a link that may have come with a project points out of the project's files."""
    from clonelens.workspace.ignore import checkout_of

    folder, here = os.path.realpath(os.path.dirname(link)), os.path.realpath(".")
    project = checkout_of(folder) or (here if is_inside(folder, here) else None)
    return project is not None and (not is_inside(target, project) or ".git" in target.lower().split(os.sep))


def _is_standard_output(output: str) -> bool:
    """As /dev/stdout is, whatever the shell has put behind it."""
    try:
        return os.path.samestat(os.stat(output), os.fstat(1))
    except OSError:
        return False


def _write_all(stream: BinaryIO, content: bytes) -> None:
    """Under PYTHONUNBUFFERED a full disk takes a part, and only the next write fails."""
    rest = memoryview(content)
    while rest:
        rest = rest[stream.write(rest) or 0 :]
