"""What a command costs."""

import compileall
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import psutil

import clonelens

CLONELENS = (sys.executable, "-P", "-m", "clonelens")
_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    """Of a command and its children. `megabytes` is their peak resident memory, mapped files included."""

    wall: float
    cpu: float
    megabytes: float


def cost_of(command: Sequence[str | Path], folder: Path | None = None) -> Cost:
    """Runs the command, which must succeed, and throws its results away."""
    samples, ended = [0], Event()

    def watch(process: psutil.Process) -> None:
        while not ended.wait(_SAMPLE_SECONDS):
            with suppress(psutil.NoSuchProcess):
                samples.append(sum(one.memory_info().rss for one in (process, *process.children(True))))

    started, before = time.perf_counter(), os.times()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as running:
        Thread(target=watch, args=[psutil.Process(running.pid)], daemon=True).start()
    wall, after = time.perf_counter() - started, os.times()
    ended.set()
    if running.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} ended with {running.returncode}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(wall, cpu, max(samples) / 1e6)


def cost_in(process: psutil.Process, work: Callable[[], object]) -> Cost:
    """Of some work that a running server does. `megabytes` is what it holds afterwards."""
    before, started = processor_seconds(process), time.perf_counter()
    work()
    wall = time.perf_counter() - started
    memory = sum(one.memory_info().rss for one in (process, *process.children(True)))
    return Cost(wall, processor_seconds(process) - before, memory / 1e6)


def processor_seconds(process: psutil.Process) -> float:
    seconds = 0.0
    for one in (process, *process.children(True)):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(one.cpu_times()[:4])
    return seconds


def compile_package() -> None:
    """As installing a wheel does, so that no timed run pays for it."""
    compileall.compile_dir(Path(clonelens.__file__).parent, quiet=1)
