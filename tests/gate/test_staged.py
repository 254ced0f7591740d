"""The hook, merges under way, and several merge bases."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from clonelens.syntax.languages import LANGUAGES
from tests.faults.running import posix_only
from tests.gate.samples import HANDLER, PAIR, fixed
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_RENAMED, SHORTEST_PATH

[HOOK] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())


def hook(gate, *names):
    return gate.run(*HOOK["entry"].split()[2:], *HOOK["args"], *names).code


def test_the_hook_is_given_the_files_of_every_language():
    assert all(re.search(HOOK["files"], f"a{end}") for one in LANGUAGES.values() for end in one.extensions)


def test_only_what_is_staged_counts(known):
    gate = known({"billing.py": SETTLE})
    gate.change({"untracked.py": SETTLE, "billing.py": SETTLE + SETTLE_RENAMED})
    assert gate.check("--staged").findings == []
    gate.git("add", "billing.py")
    for on_disk in (SETTLE, None):
        gate.change({"billing.py": on_disk})
        assert gate.check("--staged").new == ["billing.py:close_bills"]


def test_a_move_of_which_only_the_new_place_is_staged_is_a_copy(known):
    gate = known(PAIR)
    gate.change({"closing.py": None, "moved.py": SETTLE_RENAMED})
    gate.git("add", "moved.py")
    assert (gate.check().code, gate.check("--staged").code) == (0, 1)


def test_without_a_baseline_the_index_is_compared_with_head(repository):
    repository.change({"notes.txt": ""})
    assert repository.run("--staged").code == 0
    repository.commit(PAIR)
    assert repository.run("--staged").out == "Passed: no new copies since HEAD.\n"
    assert "--staged needs a git repository" in repository.run("--staged", "..").err


def test_the_hook_passes_files_that_are_left_out(repository):
    repository.commit({"graph.py": SHORTEST_PATH})
    repository.change({"route.py": SHORTEST_PATH, "vendor/graph.py": SHORTEST_PATH})
    repository.git("add", "--all")
    assert (hook(repository, "route.py"), hook(repository, "vendor/graph.py")) == (1, 0)


def test_an_untracked_backup_is_no_twin_of_the_files_that_a_hook_names(known):
    gate = known({})
    gate.change({"a.py": SETTLE, "a_backup.py": SETTLE})
    gate.git("add", "a.py")
    assert (gate.check("a.py").code, gate.check().code) == (0, 1)


@posix_only
@pytest.mark.parametrize("how", [["--all"], ["billing.py"]])
def test_a_real_hook_sees_the_index_that_git_is_about_to_commit(repository, how):
    repository.commit({"billing.py": SETTLE})
    repository.change(
        {".git/hooks/pre-commit": f"#!/bin/sh\n{shlex.quote(sys.executable)} -m clonelens check --staged"}
    )
    os.chmod(".git/hooks/pre-commit", 0o755)
    repository.change({"billing.py": SETTLE + SETTLE_RENAMED})
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        repository.git("commit", "--message=copy", *how)
    assert "new copy" in refusal.value.stderr


def branches(gate, **changes):
    for name, files in changes.items():
        gate.git("switch", "--create", name, "main")
        gate.commit(files)


def test_a_conflict_that_is_being_resolved(repository):
    gate = repository
    gate.commit({"a.py": SETTLE, "b.py": "X = 1\n" + PARSE_HEADERS})
    branches(
        gate, other={"b.py": "X = 3\n" + PARSE_HEADERS + SETTLE}, ours={"b.py": "X = 2\n" + PARSE_HEADERS * 2}
    )
    with suppress(subprocess.CalledProcessError):
        gate.git("merge", "other")
    resolved = "X = 2\n" + PARSE_HEADERS * 2 + SETTLE
    for text, code in ((resolved, 0), (resolved + SETTLE_RENAMED, 1)):
        gate.change({"b.py": text})
        assert gate.run("--base=HEAD").code == code
        gate.git("add", "b.py")
        assert hook(gate, "b.py") == code


def test_what_the_other_side_deleted_makes_no_room_in_a_merge(repository):
    gate, rest = repository, "\n\n" + SHORTEST_PATH
    gate.commit({"a.py": SETTLE, "b.py": SETTLE + rest})
    branches(gate, other={"b.py": rest}, ours={"b.py": SETTLE + rest + PARSE_HEADERS})
    gate.git("merge", "--no-commit", "other")
    gate.change({"c.py": SETTLE})
    assert gate.check("--base=HEAD").new == ["c.py:settle_invoices"]


def test_a_merge_of_several_branches_at_once(repository):
    gate = repository
    gate.commit({**PAIR, "graph.py": SHORTEST_PATH})
    branches(
        gate,
        one={"c.py": SETTLE},
        two={"billing.py": fixed(SETTLE), "d.py": SHORTEST_PATH},
        ours={"e.txt": ""},
    )
    gate.git("merge", "--no-commit", "one", "two")
    assert gate.check("--staged").findings == []


def test_two_merge_bases_are_both_known(repository):
    gate = repository
    gate.commit({"billing.py": SETTLE, "graph.py": SHORTEST_PATH})
    branches(gate, one={"closing.py": SETTLE_RENAMED}, two={"route.py": SHORTEST_PATH})
    gate.git("switch", "--create", "topic")
    gate.git("merge", "one")
    gate.git("switch", "main")
    gate.git("merge", "--no-ff", "one")
    gate.git("merge", "two")
    gate.git("switch", "topic")
    assert gate.check("--base=main").findings == gate.check("--base=one", "--base=two").findings == []
    gate.change({"a.py": SETTLE})
    assert gate.check("--base=main").new == ["a.py:settle_invoices"]


@pytest.mark.parametrize(
    "untracked", [{"b.ts": HANDLER}, {".gitattributes": "b.js linguist-generated\n"}], ids=["source", "rule"]
)
def test_an_untracked_file_hides_no_staged_one(repository, untracked):
    repository.commit({"a.js": HANDLER})
    repository.change({"b.js": HANDLER, **untracked})
    repository.git("add", "b.js")
    assert hook(repository, "b.js") == 1
    repository.git("add", "--all")
    assert hook(repository, "b.js") == 0


@pytest.mark.parametrize(
    "unstaged", [{"a.ts": HANDLER}, {".gitattributes": "a.js linguist-generated\n"}], ids=["source", "rule"]
)
def test_what_hides_an_unchanged_twin_counts_only_if_it_is_staged(repository, unstaged):
    repository.commit({"a.js": HANDLER.replace("orders", "bills"), "other.js": ""})
    repository.change({"b.js": HANDLER, **unstaged})
    repository.git("add", "b.js")
    assert hook(repository, "b.js") == 1


def test_a_staged_rule_counts_although_the_disk_lacks_it(repository):
    repository.commit({"a.js": HANDLER})
    repository.change({"b.js": HANDLER, ".gitattributes": "b.js linguist-generated\n"})
    repository.git("add", "--all")
    repository.change({".gitattributes": None})
    assert hook(repository, "b.js") == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("clonelens.toml", 'exclude = ["app"]'),
        ("app/clonelens.toml", "min-tokens = 900"),
        ("pyproject.toml", '[tool.clonelens]\nexclude = ["closing.py"]'),
    ],
)
def test_the_staged_settings_count(repository, name, text):
    repository.commit({"billing.py": SETTLE})
    repository.change({"app/closing.py": SETTLE_RENAMED, name: text})
    repository.git("add", "app/closing.py")
    assert repository.run("--staged").code == 1
    repository.git("add", name)
    for on_disk in ("clonelens = [broken", None):
        repository.change({name: on_disk})
        assert repository.run("--staged").code == 0


def test_settings_that_a_sparse_checkout_hides_count(repository):
    repository.commit({"billing.py": SETTLE, "app/clonelens.toml": "min-tokens = 900", "docs/a.txt": ""})
    repository.commit({"app/closing.py": SETTLE_RENAMED})
    repository.git("sparse-checkout", "set", "--cone", "docs")
    assert repository.run("--base=HEAD~").code == 0


def test_the_staged_baseline_counts(repository):
    repository.change({"billing.py": SETTLE})
    repository.run("--update-baseline")
    repository.commit()
    repository.change(PAIR)
    repository.git("add", "--all")
    repository.run("--update-baseline")
    assert repository.run("--staged").code == 1
    repository.git("add", "--all")
    assert repository.run("--staged").code == 0


def test_the_staged_files_decide_whether_a_folder_is_vendored(repository):
    repository.commit({"app/graph.py": SHORTEST_PATH})
    repository.change({"app/vendor/graph.py": SHORTEST_PATH, "app/vendor/LICENSE": "MIT"})
    repository.git("add", "--all")
    repository.change({"app/vendor/LICENSE": None})
    assert (repository.run("--staged").code, repository.run("--base=HEAD").code) == (0, 1)
    repository.git("add", "--all")
    repository.change({"app/vendor/LICENSE": "MIT"})
    assert (repository.run("--staged").code, repository.run("--base=HEAD").code) == (1, 0)
