"""Grammars that crash, hang or eat memory, played by a real grammar with a fault put in."""

import os
import select
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from clonelens.cli.main import main
from clonelens.engine.parsing import supervisor as pool
from tests.faults.running import COMMAND, PAIR, SCAN, linux_only, outcome, posix_only, refusal, scanned
from tests.lsp.driver import COMMAND as SERVER
from tests.lsp.driver import PLAIN, Driver
from tests.support import SETTLE, clonelens, write

SABOTAGE = """
import ctypes, os, re, sys
if "clonelens.engine.parsing.process" in sys.orig_argv:
    import clonelens.syntax.extract as module
    real = module.extract
    def extract(text, language):
        if text.startswith("# fault: "):
            with open({log!r}, "a") as log:
                print(os.getpid(), file=log)
            exec(text.removeprefix("# fault: "))
        return real(text, language)
    module.extract = extract
"""
SEGFAULT = "ctypes.string_at(0)"
# A regular expression never lets another thread run, and a grammar does.
STUCK_HOLDING_THE_INTERPRETER = "re.match('(a+)+b', 'a' * 99)"
STUCK_IN_NATIVE_CODE = "__import__('hashlib').pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)"


@pytest.fixture
def sabotage(pair, at_start, tmp_path):
    """Adds a file that makes a worker run some code. Each attempt logs the worker's process id."""
    log = tmp_path / "attempts"

    def plant(code):
        at_start(SABOTAGE.format(log=str(log)))
        write(pair, {"ab.py": f"# fault: {code}"})
        return log

    return plant


@pytest.mark.parametrize(
    ("code", "reason"),
    [(SEGFAULT, "crashed the parser"), (STUCK_HOLDING_THE_INTERPRETER, "took too long to parse")],
)
def test_a_bad_file_costs_itself_and_only_once(sabotage, pair, monkeypatch, capfd, code, reason):
    monkeypatch.setattr(pool, "SECONDS_PER_FILE", 1.0)
    log = sabotage(code)
    for _ in range(2):
        log.write_text("")
        assert main(SCAN) == 0
        said = capfd.readouterr()
        assert (outcome(said.out), said.err) == ((PAIR, {"ab.py": reason}), "")
    assert log.read_text() == ""
    assert sorted(os.listdir(pair)) == ["a.py", "ab.py", "b.py"]


def test_a_worker_that_dies_once_costs_nothing(sabotage, tmp_path):
    log = sabotage(f"len(open({str(tmp_path / 'attempts')!r}).readlines()) > 1 or os.abort()")
    assert scanned(clonelens(*SCAN)) == (PAIR, {})
    assert len(log.read_text().split()) == 2


@posix_only
@pytest.mark.parametrize("code", ["bytearray(2**60)", "os.kill(os.getpid(), 9)"])
def test_a_file_that_ran_out_of_memory_is_tried_again(sabotage, pair, at_start, code):
    sabotage(code)
    assert scanned(clonelens(*SCAN)) == (PAIR, {"ab.py": "not enough memory to parse it"})
    at_start("")
    assert scanned(clonelens(*SCAN)) == (PAIR, {})


@pytest.mark.parametrize(
    ("module", "command"),
    [("tree_sitter", "scan"), ("tree_sitter_python", "check"), ("charset_normalizer", "scan")],
)
def test_a_broken_installation_is_an_error_and_no_verdict(pair, at_start, module, command):
    (pair / "latin.py").write_bytes(b'name = "Ren\xe9"\n')
    at_start(
        f"import sys\nif 'clonelens.engine.parsing.process' in sys.orig_argv: sys.modules[{module!r}] = None"
    )
    message = refusal(clonelens(command, "--profile", "fast"))
    assert "the python parser cannot start" in message and module in message
    at_start("")
    assert scanned(clonelens(*SCAN)) == (PAIR, {})


@pytest.mark.parametrize("module", ["msgspec", "numpy"])
def test_a_missing_dependency_is_one_line(pair, at_start, module):
    at_start(f"import sys; sys.modules[{module!r}] = None")
    assert f"{module} is not installed" in refusal(clonelens(*SCAN))


@posix_only
@pytest.mark.parametrize(("number", "code"), [("SIGKILL", -9), ("SIGTERM", -15), ("SIGINT", 130)])
def test_a_stuck_worker_ends_with_the_command(sabotage, tmp_path, number, code):
    os.mkfifo(pipe := tmp_path / "pipe")
    announce = f"held = open({str(pipe)!r}, 'w'); print(os.getpid(), file=held, flush=True)"
    sabotage(f"{announce}; {STUCK_IN_NATIVE_CODE}")
    # Without a deadline, only the parent's end can stop the worker.
    program = "import clonelens.engine.parsing.supervisor as p, clonelens.cli.main as m"
    program += "; p.SECONDS_PER_FILE = 1e6; m.run()"
    with (
        subprocess.Popen(
            [*COMMAND[:2], "-c", program, *SCAN], stderr=subprocess.PIPE, preexec_fn=_hear_interrupts
        ) as scan,
        open(pipe) as held,
    ):
        worker = psutil.Process(int(held.readline()))
        try:
            scan.send_signal(getattr(signal, number))
            assert (scan.wait(120), scan.stderr.read()) == (code, b"")
            assert select.select([held], [], [], 120)[0] and held.read() == ""
        finally:
            scan.kill()
            with suppress(psutil.Error):
                worker.kill()


def _hear_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell's background jobs ignore them.


def test_the_server_outlives_a_crash(sabotage, pair):
    sabotage(SEGFAULT)
    with Driver(SERVER, pair) as editor:
        editor.root = pair
        editor.initialize([pair.as_uri()], PLAIN, initializationOptions={"profile": "fast"})
        editor.show("a.py")
        editor.twins("a.py", "b.py")
        editor.edit("a.py", f"# fault: {SEGFAULT} # typed")
        editor.pushed("a.py", 0)
        editor.edit("a.py", SETTLE)
        editor.twins("a.py", "b.py")


@linux_only
def test_a_real_file_too_big_for_a_memory_cap_costs_itself(pair, at_start):
    write(pair, {"table.c": "int f(int x) { return " + "x + 1 +\n" * 1_500_000 + "0; }\n"})
    at_start(
        "import sys, resource\n"
        "if 'clonelens.engine.parsing.process' in sys.orig_argv:\n"
        "    resource.setrlimit(resource.RLIMIT_DATA, (200 << 20,) * 2)"
    )
    families, skipped = scanned(clonelens(*SCAN))
    assert (families, list(skipped)) == (PAIR, ["table.c"])


@pytest.mark.parametrize("code", [SEGFAULT, STUCK_HOLDING_THE_INTERPRETER])
def test_a_bad_file_fails_the_gate_until_it_is_on_record(sabotage, monkeypatch, capfd, code):
    monkeypatch.setattr(pool, "SECONDS_PER_FILE", 1.0)
    assert main(["check", "--update-baseline"]) == 0
    sabotage(code)
    assert main(["check"]) == 1
    assert "1 changed file could not be judged" in capfd.readouterr().out
    assert main(["check", "--update-baseline"]) == main(["check"]) == 0
