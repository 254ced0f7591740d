import json
import shutil

import pytest

from tests.audit.samples import GUARDED, LOOP, as_bills, changed, permissions
from tests.support import SETTLE

BILLS = as_bills(SETTLE)


@pytest.fixture
def drifted(repository):
    repository.commit({"invoices.py": SETTLE, "shop/bills.py": BILLS})
    repository.commit({"invoices.py": GUARDED}, "Skip <b>gaps</b> \x1b[2J")
    return repository


def test_text_shows_the_place_the_commit_and_the_mend(drifted):
    result = drifted.audit()
    assert result.code == 0 and "\x1b" not in result.out
    assert result.out.startswith("shop/bills.py:4: missed fix in close_bills\n")
    assert "Skip <b>gaps</b>" in result.out and "    +     if bill is None:\n" in result.out
    assert "1 likely mistake in copies, from 2 commits" in result.out


def test_fail_sets_the_exit_code(drifted):
    assert drifted.audit("--fail").code == 1
    assert drifted.audit("--fail", "invoices.py").code == 0


def test_a_path_is_judged_against_the_whole_repository(drifted):
    assert drifted.likely("shop") == ["shop/bills.py:missed-fix"]


def test_the_other_formats(drifted):
    [run] = json.loads(drifted.audit("--format=sarif").out)["runs"]
    [result] = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "missed-fix"
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "shop/bills.py"
    markdown = drifted.audit("--format=markdown").out
    assert "```diff" in markdown and "if bill is None:" in markdown
    assert drifted.audit("-o", "audit.html").code == 0
    assert "if bill is None:" in drifted.read("audit.html") and "<b>gaps" not in drifted.read("audit.html")


@pytest.mark.parametrize(
    ("edit", "is_dismissed"),
    [
        (("def ", "# clonelens: intended bills are never missing\ndef "), True),
        (("        if bill.paid", "        # clonelens: intended\n        if bill.paid"), True),
        ((as_bills(LOOP), as_bills(LOOP)[:-1] + "  # clonelens: intended\n"), True),
        (("    ledger.commit()", "    # clonelens: intended\n    ledger.commit()"), False),
        (("def ", 'NOTE = "clonelens: intended"\ndef '), False),
    ],
    ids=["above the function", "above the line", "beside the line before", "at another line", "in a string"],
)
def test_a_comment_dismisses_a_finding(drifted, edit, is_dismissed):
    drifted.change({"shop/bills.py": changed(BILLS, *edit)})
    assert bool(drifted.findings()) != is_dismissed


def test_without_git_it_says_so_and_does_the_rest(repository):
    repository.change(permissions(guarded=12))
    shutil.rmtree(".git")
    document = repository.document()
    assert len(document["findings"]) == 3 and "no git repository" in document["notices"][0]
    assert "no git repository" in repository.audit("--format=patch").err
    assert "--since needs history" in repository.audit("--since=v1").err


def test_without_the_git_program_it_says_so_and_does_the_rest(repository, monkeypatch):
    repository.commit(permissions(guarded=12))
    monkeypatch.setenv("PATH", "")
    document = repository.document()
    assert len(document["findings"]) == 3 and "Git is missing" in document["notices"][0]


def test_a_shallow_clone_is_named_and_finds_more_once_deepened(drifted, tmp_path, monkeypatch):
    drifted.git("clone", "--depth=1", drifted.folder.as_uri(), tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    monkeypatch.setenv("CLONELENS_CACHE_DIR", str(tmp_path / "cache"))
    document = drifted.document()
    assert not document["findings"] and "shallow" in document["notices"][0]
    drifted.git("fetch", "--unshallow")
    document = drifted.document()
    assert len(document["findings"]) == 1 and not document["notices"]


def test_a_partial_clone_is_named_and_nothing_is_fetched(drifted, tmp_path, monkeypatch):
    drifted.git("config", "uploadpack.allowFilter", "true")
    drifted.git("clone", "--filter=blob:none", drifted.folder.as_uri(), tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    monkeypatch.setenv("CLONELENS_CACHE_DIR", str(tmp_path / "cache"))
    objects = drifted.git("count-objects", "-v")
    assert "lacks files of 1 commit" in drifted.document()["notices"][0]
    assert drifted.git("count-objects", "-v") == objects


def test_a_repository_cannot_make_it_run_anything(drifted):
    for setting in (
        "diff.external",
        "diff.x.textconv",
        "filter.x.smudge",
        "filter.x.clean",
        "core.fsmonitor",
        "core.pager",
    ):
        drifted.git("config", setting, "touch ran")
    drifted.change({".gitattributes": "* diff=x filter=x\n"})
    assert drifted.likely() == ["shop/bills.py:missed-fix"]
    assert not (drifted.folder / "ran").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--since=v9"], "unknown git ref 'v9'"),
        (["--since=--all"], "unknown git ref"),
        (["nowhere"], "no such file"),
        (["docs"], "no source file"),
    ],
)
def test_bad_input_gets_a_clear_error(drifted, arguments, message):
    drifted.change({"docs/notes.txt": "Notes"})
    result = drifted.audit(*arguments)
    assert result.code == 2 and message in result.err


def test_the_other_formats_have_the_line_and_the_commits_subject(drifted):
    [result] = json.loads(drifted.audit("--format=sarif").out)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 4, "endLine": 4}
    assert "Skip <b>gaps</b>" in result["message"]["text"]
    [issue] = json.loads(drifted.audit("--format=gitlab").out)
    assert issue["location"]["lines"] == {"begin": 4, "end": 4}
    markdown = drifted.audit("--format=markdown").out
    assert "to check `invoice is None`; this" in markdown
    assert "gaps" in markdown and "<b>" not in markdown
    drifted.audit("-o", "audit.html")
    assert "gaps" in drifted.read("audit.html")
