"""What this machine offers."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

_Result = TypeVar("_Result")

# Each thread holds arrays of its own, and between them they share one interpreter.
_MOST_THREADS = 4


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def side_by_side(tasks: Sequence[Callable[[], _Result]]) -> list[_Result]:
    """Their results, in order. It pays for work on large arrays, during which NumPy lets other threads run."""
    if (count := min(usable_cores(), len(tasks), _MOST_THREADS)) < 2:
        return [task() for task in tasks]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(lambda task: task(), tasks))
