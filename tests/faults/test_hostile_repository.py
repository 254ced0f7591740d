"""A repository can make us neither run its code, nor write elsewhere, nor wait for ever."""

import os
import subprocess
import sys
import sysconfig

import pytest

from clonelens.cli.main import main
from clonelens.workspace import git
from tests.faults.running import PAIR, SCAN, outcome, posix_only, scanned
from tests.support import SETTLE, SETTLE_EDITED, write

LIBRARIES = [
    "numpy",
    "msgspec",
    "json",
    "argparse",
    "charset_normalizer",
    "tree_sitter",
    "platformdirs",
    "sitecustomize",
]


@pytest.mark.parametrize(
    ("command", "planted"),
    [
        ([os.path.join(sysconfig.get_path("scripts"), "clonelens")], [*LIBRARIES, "clonelens"]),
        ([sys.executable, "-P", "-m", "clonelens"], [*LIBRARIES, "clonelens"]),
        # Without -P, Python itself would take a planted `clonelens` before any line of ours has run.
        ([sys.executable, "-m", "clonelens"], LIBRARIES),
    ],
)
def test_planted_packages_never_run(pair, tmp_path, command, planted):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')"
    write(pair, {f"{name}/__init__.py": trap for name in planted})
    assert scanned(subprocess.run([*command, *SCAN], capture_output=True, text=True)) == (PAIR, {})
    assert not (tmp_path / "ran").exists()


@posix_only
def test_git_configuration_runs_nothing(pair, tmp_path, monkeypatch, capsys):
    def run_git(*arguments):
        subprocess.run(["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *arguments], check=True)

    write(pair, {".gitattributes": "* filter=trap diff=trap"})
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "First"]):
        run_git(*arguments)
    script = f"#!/bin/sh\n: > '{tmp_path / 'ran'}'\n"
    for name in ("git", ".git/hooks/post-index-change", ".git/hooks/reference-transaction"):
        write(pair, {name: script})
        (pair / name).chmod(0o755)
    keys = ["core.fsmonitor", "core.pager", "core.alternateRefsCommand", "gpg.program", "diff.external"]
    keys += ["diff.trap.command", "diff.trap.textconv", "filter.trap.clean", "filter.trap.process"]
    for key in keys:
        run_git("config", key, str(pair / "git"))
    monkeypatch.setenv("PATH", ".", prepend=os.pathsep)
    write(pair, {"a.py": "\n" + SETTLE, "--output=ran.py": SETTLE_EDITED})
    assert main(["check", "--base", "HEAD", "--profile", "fast", "--fail-on", "new,drift"]) == 1
    assert main(["find", "a.py:2", "--profile", "fast"]) == main(SCAN) == 0
    assert not (tmp_path / "ran").exists()


@posix_only
def test_git_that_waits_for_a_pipe_is_given_up(pair, monkeypatch, capsys):
    subprocess.run(["git", "init", "-q"], check=True)
    os.mkfifo(".git/pipe")
    subprocess.run(["git", "config", "include.path", "pipe"], check=True)
    monkeypatch.setattr(git, "PATIENCE_SECONDS", 0.2)
    assert main(SCAN) == 2
    assert "git does not answer" in capsys.readouterr().err


@posix_only
@pytest.mark.parametrize("make", [lambda path: os.mkfifo(path), lambda path: os.symlink(os.devnull, path)])
def test_rules_that_are_no_files_are_never_opened(pair, capsys, make):
    make(".gitignore")
    make("pyproject.toml")
    assert main(SCAN) == 0
    assert outcome(capsys.readouterr().out) == (PAIR, {})
    make("clonelens.toml")
    assert main(SCAN) == 2
    assert "clonelens.toml: not a regular file" in capsys.readouterr().err


@pytest.mark.parametrize("name", [".gitignore", "clonelens.toml", "pyproject.toml"])
def test_huge_rules_are_refused_by_name(pair, capsys, name):
    with open(name, "wb") as file:
        file.truncate(64 << 20)
    assert main(SCAN) == 2
    assert f"{name}: larger than 1 MB" in capsys.readouterr().err


@posix_only
@pytest.mark.parametrize("target", ["../profile", "../absent", ".git/config"])
@pytest.mark.parametrize(
    "arguments",
    [["scan", "--output"], ["check", "--update-baseline", "--baseline"]],
    ids=["report", "baseline"],
)
def test_a_planted_link_leads_no_write_astray(pair, capsys, arguments, target):
    write(pair, {"../profile": "", ".git/config": ""})
    os.symlink(target, "result")
    assert main([*arguments, "result", "--profile", "fast"]) == 2
    assert "it is a link to" in capsys.readouterr().err
    assert not os.path.exists(target) or not os.path.getsize(target)


@posix_only
def test_a_name_in_an_error_cannot_steer_the_terminal(pair, capsys):
    write(pair, {"\x1b]0;title\x07/clonelens.toml": "broken", "\x1b]0;title\x07/c.py": ""})
    assert main(SCAN) == 2
    assert "\\x1b]0;title\\x07/clonelens.toml" in capsys.readouterr().err
