import os
import subprocess
import sys

import pytest

from tests.gate.samples import PAIR, fixed
from tests.support import SETTLE, SETTLE_RENAMED, SHORTEST_PATH, write


@pytest.fixture
def gate(repository):
    repository.commit({"billing.py": SETTLE, "graph.py": SHORTEST_PATH})
    repository.past = ["--base=main"]
    return repository


def test_the_original_is_named_wherever_the_copy_sorts(gate):
    gate.change({"a.py": SETTLE_RENAMED})
    result = gate.run("--base=main")
    assert result.code == 1
    assert result.out.startswith("a.py:1: new copy: close_bills is a copy of settle_invoices at billing.py:1")
    assert "Reuse settle_invoices." in result.out


def test_the_comparison_is_with_the_merge_base(gate):
    gate.commit({"closing.py": SETTLE_RENAMED})
    gate.git("branch", "topic")
    gate.commit({"closing.py": None})
    gate.git("switch", "topic")
    assert gate.check().code == 0
    gate.commit({"route.py": SHORTEST_PATH})
    assert gate.check().new == ["route.py:shortest_path"]


def test_a_merge_under_way_is_not_blamed_for_the_other_side(gate):
    gate.git("branch", "topic")
    gate.commit({"closing.py": SETTLE_RENAMED})
    gate.git("switch", "topic")
    gate.commit({"notes.txt": ""})
    gate.git("merge", "--no-commit", "main")
    assert gate.check().code == gate.run("--base=HEAD").code == 0


def test_before_the_first_commit_everything_is_new(repository):
    repository.change(PAIR)
    assert repository.run("--base=HEAD").code == 1


def test_nothing_is_written_and_no_command_of_the_repository_runs(gate):
    trap = gate.folder.parent / "trap.py"
    trap.write_text("open(__file__ + '.ran', 'w')")
    gate.commit({".gitattributes": "*.py filter=trap diff=trap\n"})
    command = f'"{sys.executable}" "{trap}"'.replace("\\", "/")
    for key in (
        "filter.trap.clean",
        "filter.trap.smudge",
        "diff.trap.textconv",
        "diff.external",
        "core.fsmonitor",
    ):
        gate.git("config", key, command)
    gate.change({"billing.py": fixed(SETTLE), "graph.py": None, "closing.py": SETTLE_RENAMED})

    def state():
        return {
            path: (path.read_bytes(), path.stat().st_mtime_ns)
            for path in gate.folder.rglob("*")
            if path.is_file()
        }

    before = state()
    assert gate.check().new == ["closing.py:close_bills"]
    assert state() == before
    assert not trap.with_suffix(".py.ran").exists()


@pytest.mark.parametrize("ref", ["nowhere", "--output=stolen", "-h", "", "main:billing.py", "main..main"])
def test_an_unknown_ref_is_an_error(gate, ref):
    result = gate.run(f"--base={ref}")
    assert (result.code, result.out) == (2, "")
    assert "unknown git ref" in result.err
    assert not os.path.exists("stolen")


def test_unrelated_histories_are_an_error(gate):
    gate.git("checkout", "--orphan", "other")
    gate.commit({"notes.txt": ""})
    assert "no commit in common" in gate.run("--base=main").err


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_gets_the_remedy(gate, monkeypatch, branches):
    gate.git("switch", "--create", "topic")
    gate.commit({"closing.py": SETTLE_RENAMED})
    gate.git("clone", "--depth=1", branches, gate.folder.as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    result = gate.run("--base=origin/main")
    assert result.code == 2
    assert "git fetch --unshallow" in result.err


def test_a_partial_clone_gets_the_remedy(gate, monkeypatch):
    gate.commit({"billing.py": fixed(SETTLE)})
    gate.git("config", "uploadpack.allowFilter", "true")
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    gate.git("clone", "--filter=blob:none", gate.folder.as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    result = gate.run("--base=HEAD~")
    assert result.code == 2
    assert "without --filter" in result.err


def test_without_a_repository_or_without_git(gate, monkeypatch):
    write(gate.folder.parent / "plain", PAIR)
    assert "needs a git repository" in gate.run("--base=main", "../plain").err
    monkeypatch.setenv("PATH", "")
    assert "git, which is not installed" in gate.run("--base=main").err


def test_a_linked_worktree(gate, monkeypatch):
    gate.git("worktree", "add", "../linked")
    write(gate.folder.parent / "linked", {"closing.py": SETTLE_RENAMED})
    monkeypatch.chdir("../linked")
    assert gate.check().new == ["closing.py:close_bills"]


def test_a_sparse_checkout_did_not_delete_what_it_hides(gate):
    gate.commit({"hidden/closing.py": SETTLE_RENAMED})
    gate.git("sparse-checkout", "set", "--cone", "shown")
    gate.change({"copy.py": SETTLE})
    assert gate.check().new == ["copy.py:settle_invoices"]


def test_a_nested_repository_is_not_judged(gate):
    gate.git("init", "inner")
    gate.change({"inner/closing.py": SETTLE_RENAMED})
    assert gate.check().code == 0


def test_converted_line_ends_are_no_change(gate):
    gate.commit({"closing.py": SETTLE_RENAMED, "schema.py": "# @generated\nx = 1\n"})
    gate.git("config", "core.autocrlf", "true")
    gate.change(dict.fromkeys(["billing.py", "closing.py", "schema.py"]))
    gate.git("checkout", ".")
    assert b"\r\n" in (gate.folder / "schema.py").read_bytes()
    document = gate.check().document
    assert (document["findings"], document["skipped"]) == ([], [])


def test_sha256_repositories(repository, monkeypatch):
    repository.git("init", "--object-format=sha256", "new")
    monkeypatch.chdir("new")
    repository.commit({"new/billing.py": SETTLE, "new/closing.py": SETTLE, "new/made.py": "# @generated\n"})
    assert repository.run("--base=HEAD").out == "Passed: no new copies since HEAD.\n"


def test_odd_file_names(known):
    names = ["-dash.py", "with space/é.py"]
    if sys.platform == "linux":
        names += ['new\nline\t"*.py', os.fsdecode(b"latin\xe9.py")]
    gate = known(dict.fromkeys(names, SETTLE))
    gate.change(dict.fromkeys(names, fixed(SETTLE)))
    assert gate.check().findings == []
    gate.change({names[-1]: SETTLE})
    assert gate.check().drift
    assert gate.run(*gate.past).code == 0


def test_only_changed_files_are_named_as_skipped(gate):
    gate.commit({"old.py": "# @generated\n"})
    gate.change({"big.py": SETTLE + "#\n" * (11 << 20)})
    result = gate.run("--base=main")
    assert "Skipped big.py (larger than 20 MB)" in result.out
    assert "old.py" not in result.out


def test_the_verdict_survives_a_closed_pipe(gate):
    gate.change({"closing.py": SETTLE_RENAMED})
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "clonelens", "check", "--base=main", "--profile=fast"]
    with os.fdopen(writing) as pipe:
        assert subprocess.run(command, stdout=pipe, check=False).returncode == 1


def test_no_merge_base_compares_with_the_ref_itself(repository):
    repository.commit({"billing.py": SETTLE})
    repository.commit({"closing.py": SETTLE_RENAMED})
    repository.git("branch", "before")
    repository.git("commit", "--amend", "--message=reworded")
    assert repository.run("--base=before").code == 1
    assert repository.run("--base=before", "--no-merge-base").code == 0
    assert "needs --base" in repository.run("--no-merge-base").err
