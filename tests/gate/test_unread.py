"""Files that the gate does not compare: it names those that changed, and fails where nobody chose that."""

import json
import os

import pytest

from tests.faults.running import posix_only, unprivileged
from tests.gate.samples import PAIR, fixed
from tests.support import SETTLE, SETTLE_RENAMED, SHORTEST_PATH

TOO_DEEP = "x = " + "((((((((((\n" * 600
VENDORED = {"vendor/LICENSE": "", "vendor/lib.py": SETTLE}
MIGRATION = "from django.db import migrations\nclass Migration(migrations.Migration):\n    pass\n"


def skipped(result):
    return {one["path"]: one["reason"] for one in result.document["skipped"]}


@pytest.fixture
def committed(known):
    """The past, with its baseline in the same commit."""

    def start(files):
        gate = known(files)
        gate.commit()
        gate.git("switch", "--create", "topic")
        return gate

    return start


def test_a_changed_file_that_cannot_be_parsed_fails_with_the_remedy(known):
    gate = known({"old.py": TOO_DEEP})
    assert (gate.check().code, skipped(gate.check())) == (0, {})
    gate.change({"old.py": SETTLE + TOO_DEEP})
    result = gate.run(*gate.past, "--fail-on=drift")
    assert result.code == 1
    assert "Skipped old.py (nested too deeply)" in result.out
    assert "1 changed file could not be judged" in result.out and "`exclude` setting" in result.out
    assert gate.check().document["passed"] is False
    assert gate.check("--exclude=old.py").code == gate.check("http.py").code == 0


@posix_only
@pytest.mark.parametrize("locked", ["app", "app/billing.py"])
def test_an_unreadable_file_fails_only_if_it_changed(committed, locked):
    gate = committed({"app/billing.py": SETTLE})

    def checked():
        os.chmod(locked, 0)
        done = unprivileged("check", *gate.past, "--format=json")
        os.chmod(locked, 0o755)
        return done.returncode, json.loads(done.stdout)["notices"]

    assert checked() == (0, [])
    gate.commit({"app/billing.py": SETTLE + SETTLE_RENAMED})
    code, [remedy] = checked()
    assert code == 1 and "right to read" in remedy


def test_each_changed_file_that_is_left_out_is_named_with_the_reason(committed):
    files = {
        **VENDORED,
        "vendor/same.py": "",
        "legacy/old.py": "",
        "clonelens.toml": "exclude = ['legacy']",
        ".gitignore": "scratch/\n",
    }
    gate = committed(files)
    assert skipped(gate.check()) == {}
    gate.change(dict.fromkeys(["vendor/new.py", "legacy/old.py", "scratch/a.py", "api_pb2.py"], SETTLE))
    gate.change({"vendor/lib.py": fixed(SETTLE), "migrations/0002_price.py": MIGRATION})
    result = gate.check()
    assert result.code == 0
    assert skipped(result) == {
        "api_pb2.py": "generated",
        "legacy/old.py": "excluded",
        "migrations/0002_price.py": "migration",
        "vendor/lib.py": "vendored",
        "vendor/new.py": "vendored",
    }


@pytest.mark.parametrize("options", [[], ["--staged"]])
def test_files_in_no_language_are_not_named_and_scripts_are_judged(committed, options):
    script, others = "#!/usr/bin/env python3\n", ["Makefile", "notes.md", "vendor/NOTICE", "docs/LICENSE"]
    gate = committed({**VENDORED, **dict.fromkeys(others, "old"), "bin/was-none": SETTLE, "a.py": SETTLE})
    gate.commit(dict.fromkeys(others, SETTLE) | {"docs/LICENSE": None, "vendor/run": script})
    assert (gate.check(*options).findings, skipped(gate.check(*options))) == ([], {"vendor/run": "vendored"})
    gate.commit({"bin/was-none": script + SETTLE, "bin/new": script + SETTLE})
    if options:
        gate.change({"bin/new": SETTLE})
    assert gate.check(*options).new == ["bin/new:settle_invoices", "bin/was-none:settle_invoices"]


def test_many_files_with_one_reason_take_one_line(committed):
    gate = committed(VENDORED)
    gate.change({f"vendor/m{number}.py": SETTLE for number in range(40)})
    assert gate.run(*gate.past).out.split("\n")[0] == (
        "Skipped vendor/m0.py, vendor/m1.py and 38 more (vendored): --format json lists them."
    )
    assert len(skipped(gate.check())) == 40


def test_a_named_folder_of_migrations_is_judged(known):
    gate = known({"billing.py": SETTLE})
    gate.change({"migrations/0002_price.py": MIGRATION + SETTLE, "migrations/helpers.py": SHORTEST_PATH})
    assert gate.check().code == gate.check("migrations/0002_price.py").code == 0
    assert gate.check("migrations").new == ["migrations/0002_price.py:settle_invoices"]


@pytest.mark.parametrize(
    "files",
    [
        VENDORED,
        {"shop/vendor/LICENSE": "", "shop/vendor/lib.py": SETTLE},
        {"clonelens.toml": "exclude = ['legacy']", "legacy/lib.py": SETTLE},
        {".gitattributes": "ext/** linguist-vendored", "ext/lib.py": SETTLE},
        {"migrations/first.py": MIGRATION + SETTLE},
    ],
    ids=["vendored", "by its licence", "excluded", "by an attribute", "migration"],
)
def test_deleting_code_that_was_left_out_lends_its_place_to_no_paste(known, files):
    gate = known({"billing.py": SETTLE, **files})
    gate.change(dict.fromkeys(files) | {"closing.py": SETTLE})
    assert gate.check().new == ["closing.py:settle_invoices"]


def test_copies_move_out_of_a_package_that_is_only_named_vendor(known):
    gate = known({"billing.py": SETTLE, "vendor/__init__.py": "", "vendor/views.py": SETTLE_RENAMED})
    gate.change({"vendor/__init__.py": None, "vendor/views.py": None, "suppliers/views.py": SETTLE_RENAMED})
    assert gate.check().findings == []


@pytest.mark.parametrize(
    "afterwards", ["ignored", "ignored and still there", "excluded", "linked", "each linked"]
)
def test_the_old_place_of_moved_copies(known, afterwards):
    gate = known({f"lib/{name}": text for name, text in PAIR.items()})
    gate.git("mv", "lib", "src")
    if afterwards.startswith("ignored"):
        gate.change({".gitignore": "lib/\n"})
    if afterwards.endswith("there"):
        gate.change({f"lib/{name}": text for name, text in PAIR.items()})
    if afterwards == "excluded":
        gate.change({"clonelens.toml": "exclude = ['lib']"})
    if afterwards == "linked":
        os.symlink("src", "lib")
    if afterwards == "each linked":
        os.mkdir("lib")
        for name in PAIR:
            os.symlink(f"../src/{name}", f"lib/{name}")
    assert gate.check().findings == []
    gate.change({"third.py": SETTLE})
    assert len(gate.check().new) == 1


def test_a_name_that_changes_only_in_case(known, monkeypatch):
    gate = known({"App/Billing.py": SETTLE, "App/Closing.py": SETTLE_RENAMED})
    gate.git("mv", "App", "app")
    gate.git("mv", "app/Billing.py", "app/billing.py")
    old = ("App", "App/Billing.py", "App/Closing.py")
    for name in ("isfile", "exists", "lexists"):  # As on a disk that ignores case.
        real = getattr(os.path, name)
        monkeypatch.setattr(os.path, name, lambda path, real=real: real(path) or str(path).endswith(old))
    assert gate.check().findings == []


@pytest.fixture
def sparse(committed):
    files = {"hidden/billing.py": SETTLE, "hidden/closing.py": SETTLE_RENAMED, "hidden/vendor/LICENSE": ""}
    return committed(files | {"hidden/vendor/graph.py": SHORTEST_PATH, "shown/a.py": "a = 1\n"})


def test_a_sparse_checkout_is_judged_as_the_whole_tree(sparse):
    sparse.commit({"hidden/third.py": SETTLE})
    sparse.git("sparse-checkout", "set", "--cone", "shown")
    sparse.change({"shown/copy.py": SETTLE, "shown/route.py": SHORTEST_PATH})
    assert sparse.check().new == ["hidden/third.py:settle_invoices", "shown/copy.py:settle_invoices"]


@posix_only
def test_hidden_files_that_a_partial_clone_lacks(sparse, monkeypatch):
    sparse.change({"hidden/third.py": SETTLE, "hidden/Makefile": "all:\n", "hidden/run": "#!/bin/sh\n"})
    os.chmod("hidden/run", 0o755)
    sparse.commit()
    sparse.git("config", "uploadpack.allowFilter", "true")
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    sparse.git("clone", "--filter=blob:none", "--sparse", sparse.folder.as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    sparse.git("sparse-checkout", "set", "shown")
    sparse.past = [option.replace("main", "origin/main") for option in sparse.past]
    result = sparse.check()
    assert (result.code, list(skipped(result))) == (1, ["hidden/run", "hidden/third.py"])
    assert "sparse checkout" in result.document["notices"][0]
    assert sparse.check("shown").code == 0
    if sparse.mode == "baseline":
        assert sparse.run(*sparse.past, "--update-baseline").code == 0
        assert sparse.git("diff", "known.json") == ""
