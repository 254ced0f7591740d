"""Spreads work in plain Python, which threads cannot share, over processes."""

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TypeVar

from clonelens.core.helpers import Helper, Say
from clonelens.core.machine import usable_cores

_Result = TypeVar("_Result")

# Each gets its own copy of all that its tasks hold.
_MOST_PROCESSES = 4


def spread(
    tasks: Sequence[Callable[[], _Result]], least_share: int, workers: int | None = None
) -> Generator[_Result, None, None]:
    """Their results, in order. They must be fit to pickle, and `least_share` of them worth a process.

    This process takes a share too, and the rest of any other's which failed. It is one of the `workers`.
    """
    count = max(min(workers or usable_cores(), _MOST_PROCESSES, len(tasks) // least_share), 1)
    with ExitStack() as running:
        helpers: dict[int, Helper] = {}
        with suppress(OSError, MemoryError):
            for first in range(1, count):
                helpers[first] = running.enter_context(Helper())
        for first, helper in helpers.items():
            helper.start(partial(_each, tasks[first::count]))
        for number, task in enumerate(tasks):
            yield _result(task, helpers.get(number % count))


def _result(task: Callable[[], _Result], helper: Helper | None) -> _Result:
    if helper:
        with suppress(EOFError):
            result: _Result = helper.hear()
            return result
    return task()


def _each(tasks: Sequence[Callable[[], object]], say: Say) -> None:
    for task in tasks:
        say(task())
