"""Looks after a parsing process, and tells a bad file from a broken installation."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum

import msgspec

from clonelens.core.errors import CloneLensError
from clonelens.core.pipes import receive, send
from clonelens.engine.parsing.process import EXIT_NO_MEMORY, EXIT_OVERDUE, Source, trial_source

SECONDS_PER_FILE = 20.0
SECONDS_PER_MEGABYTE = 5.0
# -P keeps the working directory, which may be a hostile repository, off the import path.
_COMMAND = (sys.executable, "-P", "-m", "clonelens.engine.parsing.process")
_KILLED = -9  # As the kernel ends a process when memory runs out.


class Failure(StrEnum):
    CRASHED = "crashed the parser"
    OVERDUE = "took too long to parse"
    NO_MEMORY = "not enough memory to parse it"


Answer = bytes | Failure

_started_ahead: "list[subprocess.Popen[bytes]]" = []


class Supervisor:
    """Starts its process when first needed, and again whenever a source has ended it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._working_languages: set[str] = set()

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def parse(self, sources: Sequence[Source]) -> list[Answer]:
        """A source is blamed when it ends a second process too: once could have been anything else."""
        answers: list[Answer] = []
        while len(answers) < len(sources) and not self._is_closed:
            parsed, failure = self._ask(sources[len(answers) :])
            answers += parsed
            if failure and not self._is_closed:
                suspect = sources[len(answers)]
                self.require(suspect.language)
                if failure is not Failure.OVERDUE:
                    parsed, failure = self._ask([suspect])
                answers.append(failure or parsed[0])
        return answers

    def require(self, language: str) -> None:
        """Raises where not even one harmless line can be parsed, so that no file takes the blame for that."""
        if language not in self._working_languages and (failure := self._ask([trial_source(language)])[1]):
            raise CloneLensError(
                f"the {language} parser cannot start ({_complaint(language) or failure}); "
                f"unless memory is short, reinstall clonelens for {sys.executable}"
            )
        self._working_languages.add(language)

    def close(self) -> None:
        self._is_closed = True
        self.stop()

    def _ask(self, sources: Sequence[Source]) -> tuple[list[bytes], Failure | None]:
        """The answers that came, and why the process ended before the next, if it did."""
        process = self._process = self._process or _start_process()
        assert process.stdin and process.stdout
        request = [
            (one, SECONDS_PER_FILE + SECONDS_PER_MEGABYTE * len(one.content) / 2**20) for one in sources
        ]
        answers: list[bytes] = []
        with suppress(OSError, ValueError):
            send(process.stdin, msgspec.msgpack.encode(request))
            while len(answers) < len(sources) and (answer := receive(process.stdout)):
                answers.append(answer)
        if len(answers) == len(sources) and not self._is_closed:
            return answers, None
        with suppress(subprocess.TimeoutExpired):
            process.wait(0 if self._is_closed else 5)
        self.stop()
        if process.returncode == EXIT_OVERDUE:
            return answers, Failure.OVERDUE
        return answers, Failure.NO_MEMORY if process.returncode in (
            EXIT_NO_MEMORY,
            _KILLED,
        ) else Failure.CRASHED

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def limits() -> str:
    """What, beside its source, decides whether a parse fails."""
    memory: list[int] = []
    if sys.platform != "win32":
        import resource

        memory = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return f"{SECONDS_PER_FILE} {SECONDS_PER_MEGABYTE} {memory}"


def _complaint(language: str) -> str:
    """Workers are mute, since a crash is no news. This asks one what is wrong."""
    trial = subprocess.run(
        [*_COMMAND, language], stdin=subprocess.DEVNULL, capture_output=True, env=_environment(), check=False
    )
    return trial.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]


def start_ahead() -> None:
    """Starts the first process now, so that it gets ready while this one does."""
    with suppress(OSError):
        _started_ahead.append(_new_process())


def _start_process() -> "subprocess.Popen[bytes]":
    try:
        return _started_ahead.pop()
    except IndexError:
        return _new_process()


def _new_process() -> "subprocess.Popen[bytes]":
    pipe = subprocess.PIPE
    return subprocess.Popen(_COMMAND, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=_environment())


def _environment() -> dict[str, str]:
    return os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
