"""A baseline follows a rewording as `--base` does, wherever git still has the files that it recorded."""

import json
import textwrap

import pytest

from tests.gate.test_older_baselines import FILE
from tests.gate.test_sweeps import swept
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_RENAMED, SHORTEST_PATH


def method(name, function):
    return f"class {name}:\n{textwrap.indent(function, '    ')}"


OLD = {"old/a.py": method("Old_A", SETTLE), "old/b.py": method("Old_B", SETTLE_RENAMED)}
NEW = {"new/a.py": method("A", swept(SETTLE)), "new/b.py": method("B", swept(SETTLE_RENAMED))}
PORT = dict.fromkeys(OLD) | NEW


@pytest.fixture
def gate(repository):
    """The old files are committed, and their baseline is not yet."""
    repository.commit({**OLD, "http.py": PARSE_HEADERS})
    repository.run("--update-baseline")
    return repository


def clone(gate, monkeypatch, option):
    gate.git("config", "uploadpack.allowFilter", "true")
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    gate.git("clone", option, gate.folder.as_uri(), "../clone")
    monkeypatch.chdir("../clone")


def test_before_the_baseline_is_committed(gate):
    gate.change(PORT)
    assert gate.check().new == []
    gate.git("add", "--all")
    assert gate.check("--staged").new == []
    gate.commit()
    assert gate.check().new == []
    gate.change({"again.py": swept(SETTLE)})
    assert gate.check().new == ["again.py:settle_invoices"]


def test_after_an_update_of_other_paths(gate):
    gate.commit()
    gate.commit({**PORT, "graph.py": SHORTEST_PATH})
    gate.run("--update-baseline", "graph.py")
    assert gate.check().new == []
    gate.commit()
    assert gate.check().new == []


def test_after_a_merge_with_a_branch_that_updated_the_baseline(gate):
    gate.commit()
    gate.git("switch", "--create", "other")
    gate.change({"graph.py": SHORTEST_PATH})
    gate.run("--update-baseline")
    gate.commit()
    gate.git("switch", "main")
    gate.commit(PORT)
    gate.git("merge", "--squash", "other")
    gate.commit()
    assert gate.check().new == []


@pytest.mark.parametrize("updated", ["old", "new"])
def test_an_update_follows_a_copy_as_far_as_a_check_does(gate, updated):
    gate.commit()
    gate.commit({**PORT, "old/graph.py": SHORTEST_PATH})
    assert gate.run("--update-baseline", updated).code == 0
    assert gate.check().new == []
    gate.change({"again.py": SETTLE})
    assert gate.check().new == ["again.py:settle_invoices"]


@pytest.mark.parametrize(
    ("option", "failures"),
    [("--depth=2", 0), ("--depth=1", 1), ("--filter=blob:none", 1), ("--filter=tree:0", 1)],
)
def test_a_clone_gives_what_it_has(gate, monkeypatch, option, failures):
    gate.commit()
    gate.commit(PORT)
    clone(gate, monkeypatch, option)
    assert len(gate.check().new) == failures


def test_a_file_that_a_partial_clone_lacks_costs_no_other(gate, monkeypatch):
    gate.commit()
    gate.commit({"http.py": f"{PARSE_HEADERS}\n"})
    clone(gate, monkeypatch, "--filter=blob:none")
    gate.folder = gate.folder.parent / "clone"
    gate.change(PORT)
    assert gate.check().new == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows(repository, encoding):
    for name, text in OLD.items():
        (repository.folder / "old").mkdir(exist_ok=True)
        (repository.folder / name).write_text(text, encoding, newline="\r\n")
    repository.run("--update-baseline")
    repository.commit()
    repository.change(PORT)
    assert repository.check().new == []


def test_notebooks(repository):
    def notebooks(files):
        def notebook(code):
            return json.dumps({"nbformat": 4, "cells": [{"cell_type": "code", "source": code}]})

        return {name.replace(".py", ".ipynb"): code and notebook(code) for name, code in files.items()}

    repository.change(notebooks(OLD))
    assert "2 copies" in repository.run("--update-baseline").out
    repository.commit()
    repository.change(notebooks(PORT))
    assert repository.check().new == []


def test_a_baseline_outside_the_repository(gate):
    (gate.folder / FILE).rename(gate.folder.parent / FILE)
    gate.commit(PORT)
    assert gate.check(f"--baseline=../{FILE}").new == []


def test_new_strings_in_an_old_copy_pass_although_the_baseline_did_not_list_it(repository):
    def report(word, last=""):
        notes = "".join(f'    log.{verb}("{word} {verb}")\n' for verb in "abcdefgh")
        return SHORTEST_PATH.replace(":\n", f":\n{notes}", 1) + last

    repository.commit({"a.py": report("old"), "b.py": report("old", "    log.flush()\n")})
    assert "0 copies" in repository.run("--update-baseline", "--min-score=1", "--no-blocks").out
    repository.commit()
    repository.change({"a.py": report("new")})
    assert repository.check().new == repository.check("--base=main").new == []
    repository.change({"c.py": report("new")})
    assert repository.check().new == ["c.py:shortest_path"]
