"""Kills, full disks and read-only homes: the next run is right by itself, and nothing stored is lost."""

import json
import os
import random
import subprocess
from contextlib import ExitStack

import pytest

from clonelens.cli.main import main
from tests.faults.running import COMMAND, PAIR, SCAN, posix_only, refusal, scanned, unprivileged
from tests.lsp.driver import COMMAND as SERVER
from tests.lsp.driver import PLAIN, Driver
from tests.support import PARSE_HEADERS, SETTLE_EDITED, SHORTEST_PATH, clonelens, write

RECORD = ["check", "--profile", "fast", "--update-baseline", "--baseline", "known.json"]
# Counts the calls by which the command stores anything, and dies as one of them starts or ends.
KILL_AT = """
import os, sys, threading
steps = 0
def watch(frame, event, function):
    global steps
    if event in ("c_call", "c_return") and function.__name__ in {names}:
        steps += 1
        if steps == int(os.environ["KILL_AT"]):
            os.kill(os.getpid(), 9)
if "clonelens.engine.parsing.process" not in sys.orig_argv:
    import clonelens.engine.engine, clonelens.search.cascade, onnxruntime
    sys.setprofile(watch)
    threading.setprofile(watch)
""".replace("{names}", "('executemany', 'executescript', 'fsync')")


def small_files(limit):
    """A write past the limit fails half-way, as on a full disk."""
    import resource

    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))


@posix_only
@pytest.mark.parametrize("seed", range(4))
def test_a_kill_while_recording_leaves_the_old_baseline_or_the_new(pair, at_start, monkeypatch, seed):
    assert main(RECORD) == 0
    old = (pair / "known.json").read_text()
    write(pair, {"c.py": SETTLE_EDITED})
    at_start(KILL_AT)
    killed = clonelens(
        *RECORD, env=os.environ | {"KILL_AT": str(2 * seed + random.Random(seed).randint(1, 2))}
    )
    assert killed.returncode == -9
    left = (pair / "known.json").read_text()
    assert main(RECORD) == 0
    resumed = (pair / "known.json").read_text()
    monkeypatch.setenv("CLONELENS_CACHE_DIR", str(pair.parent / "fresh"))
    (pair / "known.json").write_text(old)
    assert main(RECORD) == 0
    assert left in (old, resumed) and resumed == (pair / "known.json").read_text() != old


@posix_only
@pytest.mark.parametrize("step", [2, 5, 8])
def test_a_kill_while_updating_an_index_loses_nothing(pair, at_start, capsys, step):
    def matches():
        capsys.readouterr()
        assert main([*SCAN, "--against", "../index"]) == 0
        families = json.loads(capsys.readouterr().out)["families"]
        return {os.path.basename(one["path"]) for family in families for one in family["members"]}

    write(pair, {"c.py": SHORTEST_PATH, "../library/old.py": SETTLE_EDITED})
    assert main(["index", "build", "../library", "--output", "../index"]) == 0
    write(pair, {"../library/new.py": SHORTEST_PATH + PARSE_HEADERS})
    at_start(KILL_AT)
    update = ["index", "update", "../index", "--workers", "1"]
    assert clonelens(*update, env=os.environ | {"KILL_AT": str(step)}).returncode == -9
    at_start("")
    assert "old.py" in matches()
    assert main(update) == 0
    assert {"old.py", "new.py"} <= matches()


@posix_only
@pytest.mark.parametrize("limit", [0, 100_000])
def test_a_cache_on_a_full_disk_costs_only_time(pair, limit):
    assert scanned(clonelens(*SCAN, preexec_fn=small_files(limit))) == (PAIR, {})
    assert scanned(clonelens(*SCAN)) == (PAIR, {})


@posix_only
@pytest.mark.parametrize("arguments", [RECORD, [*SCAN, "--output", "known.json"]])
def test_a_full_disk_keeps_the_old_file(pair, arguments):
    assert main(arguments) == 0
    old = (pair / "known.json").read_bytes()
    write(pair, {"c.py": SETTLE_EDITED})
    assert "cannot write known.json" in refusal(clonelens(*arguments, preexec_fn=small_files(100)))
    assert (pair / "known.json").read_bytes() == old
    assert sorted(os.listdir(pair)) == ["a.py", "b.py", "c.py", "known.json"]


@posix_only
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_report_cut_short_on_standard_output_is_an_error(pair, unbuffered):
    with open("report", "wb") as report:
        environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
        options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": small_files(100)}
        refusal(subprocess.run([*COMMAND, *SCAN], stdout=report, env=environment, **options))


@posix_only
def test_a_read_only_home_and_project_are_enough(pair, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir(0o500)
    for name in [name for name in os.environ if name.startswith(("XDG_", "CLONELENS_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    pair.chmod(0o500)
    try:
        assert scanned(unprivileged(*SCAN)) == (PAIR, {})
        assert "read-only" in refusal(unprivileged(*SCAN, "--output", "report"))
    finally:
        pair.chmod(0o700)
    assert not os.listdir(home)


def test_two_editors_and_a_scan_share_one_cache(pair):
    with ExitStack() as running:
        editors = [running.enter_context(Driver(SERVER, pair)) for _ in range(2)]
        for editor in editors:
            editor.root = pair
            editor.initialize([pair.as_uri()], PLAIN, initializationOptions={"profile": "fast"})
            editor.show("a.py")
        assert scanned(clonelens(*SCAN)) == (PAIR, {})
        for editor in editors:
            editor.twins("a.py", "b.py")
        write(pair, {"c.py": SETTLE_EDITED})
        editors[0].process.kill()
        assert scanned(clonelens(*SCAN)) == ([["a.py", "b.py", "c.py"]], {})
        editors[1].show("c.py")
        editors[1].twins("c.py", "a.py", "b.py")


@posix_only
def test_a_full_cache_changes_no_result_against_a_folder(pair, at_start, private_cache):
    write(pair, {"../library/old.py": SETTLE_EDITED})
    expected = scanned(clonelens(*SCAN, "--against", "../library"))
    write(pair, {"../library/new.py": "x = 1"})
    at_start(
        f"""
import sys
def refuse(event, arguments):
    if event == "os.rename" and str(arguments[1]).startswith({str(private_cache.resolve())!r}):
        raise OSError(28, "No space left on device")
sys.addaudithook(refuse)
"""
    )
    assert scanned(clonelens(*SCAN, "--against", "../library")) == expected
