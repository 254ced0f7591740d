import os

import pytest

from clonelens.workspace.conventions import is_test_path
from tests.faults.running import linux_only
from tests.support import write
from tests.workspace.looking import discovery_of, look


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
    assert look(".", exclude=["docs/"]) == (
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


OTHERS = [
    "api_pb2.py",
    "db/migrate/001_a.rb",
    "node_modules/a/b.js",
    "vendor/ours/a.py",
    "vendor/theirs/a.py",
    "vendor/z.py",
]


@pytest.mark.parametrize(
    ("exclude", "read"),
    [
        (["!vendor/"], OTHERS[3:]),
        (["!vendor/**"], OTHERS[3:]),
        (["!vendor/ours"], ["vendor/ours/a.py"]),
        (["!**/vendor/z.py"], ["vendor/z.py"]),
        (["!./node_modules/a/b.js"], ["node_modules/a/b.js"]),
        (["!*_pb2.py", "!db/migrate/"], OTHERS[:2]),
        (["!vendor", "theirs/"], ["vendor/ours/a.py", "vendor/z.py"]),
        (["*", "!*/", "!*.py"], []),
    ],
)
def test_settings_take_back_what_was_left_out_by_itself(project, exclude, read):
    write(project, dict.fromkeys(OTHERS, ""))
    assert look(".", exclude=exclude)[0] == read
    write(project, {"clonelens.toml": f"exclude = {exclude}"})
    assert look(".")[0] == read


def test_settings_do_not_take_back_what_git_ignores(project):
    write(project, {"dist/a.js": "", ".gitignore": "dist"})
    assert look(".", exclude=["!dist"]) == ([], {"dist": "git-ignored"})


def test_a_change_names_the_paths_that_it_is_evidence_about(project):
    write(project, {"vendor/a.py": "", "cart.js": "let total;", "lib/b.js": "let count;", "src/c.py": ""})
    discovery = discovery_of(".")

    def affected(*names):
        paths = discovery.affected_by([str(project / name) for name in names])
        list(discovery.look(str(project)))
        return sorted(os.path.relpath(path).replace(os.sep, "/") for path in paths)

    assert affected() == affected("src/c.py", "vendor/a.py") == []
    arrivals = {"vendor/__init__.py": "", "cart.ts": "let total;", "src/b.ts": "let count;"}
    write(project, arrivals)
    assert affected(*arrivals) == ["cart.js", "lib/b.js", "vendor"]
    os.rename("src", "source")
    assert affected("src") == ["lib/b.js"]


@linux_only
def test_folders_nested_past_pythons_recursion_limit_are_read(project):
    folders = [os.path.join(project, *"a" * depth) for depth in range(1, 1100)]
    for folder in folders:
        os.mkdir(folder)
    open(file := os.path.join(folders[-1], "b.js"), "w").close()
    try:
        assert list(discovery_of(".").look(str(project))) == [file]
    finally:
        os.remove(file)
        for folder in reversed(folders):
            os.rmdir(folder)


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
        "AppTests/A.swift",
        "src/androidTest/A.kt",
        "lib/user_spec.rb",
        "spec/user_spec.py",
        "app/conftest.py",
        "app/test_views.py",
        "app.e2e-spec.ts",
        "shop/tests_e2e/helpers.py",
        "spec/fixtures/pages/home.html",
        "Cart.cy.tsx",
        "Cart.stories.ts",
        "src/mocks/handlers.ts",
        "LoginIT.java",
        "src/parser/tests.rs",
        "base/file_unittest.cc",
        "bin/deploy_test.sh",
    ],
)
def test_test_paths(path):
    assert is_test_path(path)


@pytest.mark.parametrize(
    "path",
    [
        "latest/a.py",
        "contest.py",
        "Attest.java",
        "api/spec/a.go",
        "testing.py",
        "shop/tensor_spec.py",
        "core/package_id_spec.rs",
        "resources/resource_spec.go",
        "src/openapi-spec.ts",
        "cmd/test.go",
        "components/SpeedTest.tsx",
        "PodSpec.java",
        "loadIT.cs",
    ],
)
def test_paths_that_only_sound_like_tests(path):
    assert not is_test_path(path)
