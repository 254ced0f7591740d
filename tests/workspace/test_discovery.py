import os
import subprocess

import pytest

from clonelens.core.files import shown_path
from clonelens.core.settings import Configuration
from clonelens.syntax.languages import language_of
from clonelens.workspace.conventions import is_test_path
from clonelens.workspace.discovery import Discovery
from tests.support import write


def look(*roots, at=None, **flags):
    roots = [os.path.abspath(root) for root in roots]
    discovery = Discovery(roots, Configuration(os.getcwd(), flags), language_of)
    found = [one for path in ([os.path.abspath(at)] if at else roots) for one in discovery.look(path)]
    return (
        sorted({shown_path(one) for one in found if isinstance(one, str)}),
        {shown_path(one.path): one.reason for one in found if not isinstance(one, str)},
    )


def test_nested_gitignore_holds_outside_a_checkout(project):
    files = dict.fromkeys(
        ["a.py", "old_a.py", "sub/old_b.py", "sub/old_kept.py", "sub/out/c.py", "out/d.py"], ""
    )
    write(project, files | {".gitignore": "\ufeffold_*\r\n!\r\n", "sub/.gitignore": "!old_kept.py\n/out/\n"})
    assert look(".")[0] == ["a.py", "out/d.py", "sub/old_kept.py"]
    assert look("sub")[0] == ["sub/old_kept.py"]
    assert look(".", at="sub/out/c.py") == ([], {})


def test_a_checkouts_own_and_global_excludes_hold(project, tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    write(project, {"a.py": "", "local.py": "", "global.py": "", ".git/info/exclude": "local.py"})
    write(tmp_path, {"ignore": "global.py"})
    subprocess.run(["git", "config", "--global", "core.excludesFile", tmp_path / "ignore"], check=True)
    assert look(".") == (["a.py"], {"local.py": "git-ignored", "global.py": "git-ignored"})


def test_other_peoples_code_is_left_out_unless_named(project):
    names = [
        "a.py",
        "node_modules/b.py",
        "env/pyvenv.cfg",
        "env/lib/c.py",
        "api_pb2.py",
        "docs/d.py",
        "m/.git",
    ]
    write(project, dict.fromkeys([*names, "m/e.py"], "") | {"env/.gitignore": "*"})
    assert look(".", exclude=["docs/**"]) == (
        ["a.py"],
        {
            "node_modules": "vendored",
            "env": "vendored",
            "api_pb2.py": "generated",
            "docs": "excluded",
            "m": "submodule or worktree",
        },
    )
    assert look("env/lib", "node_modules")[0] == ["env/lib/c.py", "node_modules/b.py"]


@pytest.mark.parametrize(
    "path",
    [
        "tests/a.py",
        "src/test/java/A.java",
        "a_test.go",
        "a.spec.ts",
        "FooTest.kt",
        "spec/a.rb",
        "App.Tests/A.cs",
    ],
)
def test_test_paths(path):
    assert is_test_path(path)


@pytest.mark.parametrize("path", ["latest/a.py", "contest.py", "Attest.java", "api/spec/a.go", "testing.py"])
def test_paths_that_only_sound_like_tests(path):
    assert not is_test_path(path)
