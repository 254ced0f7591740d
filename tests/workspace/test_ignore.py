import os
import random
import shutil

import pytest

from clonelens.core.settings import Configuration
from clonelens.workspace import git as git_module
from clonelens.workspace.discovery import Discovery
from tests.faults.running import linux_only, posix_only
from tests.support import write
from tests.workspace.looking import discovery_of, git, look

NAMES = [
    "a",
    "b",
    "ab",
    "a.py",
    "b.c",
    "Z",
    "é",
    "a b",
    "a ",
    "#a",
    "!a",
    "[a]",
    "*",
    "1",
    "-",
    "a\\",
    "a\nb",
]
PIECES = [
    *["a", "b", ".py", ".", "z", "Z", "é", "1", " ", "#", "!", "-", "*", "*", "*", "?", "??"],
    *["[ab]", "[!a]", "[^a]", "[a-c]", "[z-a]", "[]a]", "[a-]", "[/]", "[a/]", "[", "]", "[[:digit:]]"],
    *["[[:punct:][:space:]]", "[[:no:]]", "\\", "\\ ", "\\*", "\\#", "\\!", "\\[", "\\\\"],
]


def random_rule(chance):
    def name():
        pieces = "".join(chance.choices(PIECES, k=chance.choice([1, 1, 2, 3])))
        # What two stars mean beside other characters depends on git's version.
        while "**" in pieces:
            pieces = pieces.replace("**", "*")
        return chance.choice(
            [pieces, pieces, pieces, "*", "a", "b", "ab", "**", chance.choice(["**", "***"])]
        )

    names = "/".join(name() for _ in range(chance.choice([1, 1, 1, 2, 2, 3, 4])))
    return (
        chance.choice(["", "", "!"])
        + chance.choice(["", "", "/"])
        + names
        + chance.choice(["", "", "/", " "])
    )


def random_tree(chance, top):
    """Returns its files. `top` holds rules, and so may the folders below."""
    files, folders = [], [top]
    for folder in folders:
        os.makedirs(folder)
        for name in chance.sample(NAMES[:3], 2) + chance.sample(NAMES[3:], 2):
            is_folder = len(folders) < 7 and chance.random() < 0.5
            (folders if is_folder else files).append(f"{folder}/{name}")
        if folder == top or chance.random() < 0.25:
            rules = [random_rule(chance) for _ in range(chance.randint(1, 6))]
            with open(f"{folder}/.gitignore", "w", encoding="utf-8", newline="") as file:
                file.write(chance.choice(["\n", "\r\n"]).join(rules) + chance.choice(["", "\n"]))
    for file in files:
        open(file, "w").close()
    return files


@linux_only
@pytest.mark.parametrize("place", ["no checkout", "checkout", "checkout that ignores case"])
def test_random_rules_ignore_what_git_ignores(project, tmp_path, place):
    def read():
        found = Discovery([str(project)], Configuration(str(project)), bool).look(str(project))
        return {os.path.relpath(one) for one in found if isinstance(one, str)}

    chance = random.Random(place)
    files = [file for number in range(250) for file in random_tree(chance, f"tree{number}")]
    git("init", "-q")
    if place != "no checkout":
        git("config", "core.ignoreCase", str("case" in place))
        git("--literal-pathspecs", "add", "-f", *chance.sample(files, len(files) // 10))
    listed = set(
        os.fsdecode(git("ls-files", "-z", "--cached", "--others", "--exclude-standard")).split("\0")[:-1]
    )
    if place == "no checkout":
        shutil.rmtree(".git")
    assert 0.2 < len(listed.intersection(files)) / len(files) < 0.9
    assert read() == listed


def test_nested_gitignore_holds_outside_a_checkout(project):
    files = dict.fromkeys(
        ["a.py", "old_a.py", "sub/old_b.py", "sub/old_kept.py", "sub/out/c.py", "out/d.py"], ""
    )
    write(project, files | {".gitignore": "\ufeffold_*\r\n!\r\n", "sub/.gitignore": "!old_kept.py\n/out/\n"})
    assert look(".")[0] == ["a.py", "out/d.py", "sub/old_kept.py"]
    assert look("sub")[0] == ["sub/old_kept.py"]
    assert look(".", at="sub/out/c.py") == ([], {})


def test_a_checkouts_own_and_global_excludes_hold(project, tmp_path):
    git("init", "-q")
    write(project, {"a.py": "", "local.py": "", "global.py": "", ".git/info/exclude": "local.py\n!a.py"})
    write(tmp_path, {"ignore": "global.py\na.py"})
    git("config", "--global", "core.excludesFile", tmp_path / "ignore")
    assert look(".") == (["a.py"], {"local.py": "git-ignored", "global.py": "git-ignored"})


@pytest.mark.parametrize("has_git", [True, False])
def test_an_allow_list_reaches_into_subfolders(project, monkeypatch, has_git):
    git("init", "-q")
    write(project, {".gitignore": "*\n!*/\n!*.py\n", "app/deep/a.py": "", "app/b.js": ""})
    if not has_git:
        monkeypatch.setenv("PATH", "")
    assert look(".") == look("app") == (["app/deep/a.py"], {"app/b.js": "git-ignored"})


@pytest.mark.parametrize("in_worktree", [False, True])
def test_a_file_is_read_from_the_moment_that_git_tracks_it(project, monkeypatch, in_worktree):
    git("init", "-q")
    if in_worktree:
        git("-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-qm", "First")
        git("worktree", "add", "-q", "../other")
        monkeypatch.chdir(project := project.parent / "other")
    write(project, {".gitignore": "build/", "app/build/a.py": "", "app/build/b.py": ""})
    discovery, file = discovery_of("."), str(project / "app/build/a.py")
    assert not discovery.admits_buffer(file) and not discovery.admits_folder(os.path.dirname(file))
    git("add", "-f", file)
    assert discovery.admits_buffer(file) and discovery.admits_folder(os.path.dirname(file))
    assert look(".") == look("app") == (["app/build/a.py"], {"app/build/b.py": "git-ignored"})
    git("rm", "-qf", "--cached", file)
    assert list(discovery.look(file)) == []


def test_questions_about_new_files_start_no_git(project, monkeypatch):
    git("init", "-q")
    write(project, {".gitignore": "out_*", "out_a.py": ""})
    list((discovery := discovery_of(".")).look(str(project)))
    monkeypatch.delattr(git_module, "run_git")
    assert discovery.admits_buffer(str(project / "new/b.py"))
    assert not discovery.admits_buffer(str(project / "new/out_b.py"))


@pytest.mark.parametrize("rule", ["build", "build/**"])
def test_naming_an_ignored_folder_has_it_read(project, rule):
    write(project, {".gitignore": rule, "build/a.py": "", "build/b.py": "", "build/.gitignore": "b.py"})
    assert (look(".")[0], look("build")[0]) == ([], ["build/a.py"])


@posix_only
def test_rules_behind_a_link_do_not_hold(project):
    write(project, {"rules": "a.py", "a.py": ""})
    os.symlink("rules", ".gitignore")
    assert look(".")[0] == ["a.py"]


def test_a_file_that_is_read_may_still_match_a_rule(project):
    git("init", "-q")
    names = ["build/a.py", "kept.js", "listed/deep/a.py", "plain.py"]
    write(project, dict.fromkeys(names, "") | {".gitignore": "build/\n*.js\n!kept.js\n!plain.py"})
    write(project, {"listed/.gitignore": "*\n!*/\n!*.py"})
    git("add", "-f", "build/a.py")
    assert look(".")[0] == names
    assert [name for name in names if discovery_of(".").matches_ignore_rule(str(project / name))] == names[:3]
