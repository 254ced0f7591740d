import os
import sys
import time
from functools import partial

import psutil
import pytest

from clonelens.core import helpers, spreading


def spread(*given):
    return list(spreading.spread(*given))


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(spreading, "usable_cores", lambda: 3)


def test_results_keep_their_order_and_only_enough_tasks_get_processes():
    assert spread([partial(pow, number, 2) for number in range(8)], 1) == [number**2 for number in range(8)]
    assert [len(set(spread([os.getpid] * count, 3))) for count in (0, 5, 6, 30)] == [0, 1, 2, 3]


@pytest.mark.parametrize("command", [("no-such-program",), (sys.executable, "-c", "raise SystemExit(1)")])
@pytest.mark.parametrize("size", [1, 1 << 20])
def test_the_share_of_a_process_that_fails_is_done_here(monkeypatch, command, size):
    monkeypatch.setattr(helpers, "_COMMAND", command)
    assert spread([partial(len, bytes(size + more)) for more in range(3)], 1) == [size, size + 1, size + 2]


def test_an_error_in_any_share_is_raised_here():
    with pytest.raises(ValueError, match="'x'"):
        spread([partial(int, text) for text in "1x3"], 1)


def test_results_come_while_later_tasks_run_and_leaving_early_ends_those():
    before = set(psutil.Process().children())
    results = spreading.spread([os.getpid, os.getpid, int, partial(time.sleep, 999)], 1, workers=2)
    assert next(results) == os.getpid() != next(results)
    results.close()
    assert set(psutil.Process().children()) <= before


def test_one_worker_means_no_other_process():
    assert set(spread([os.getpid] * 9, 1, 1)) == {os.getpid()}
