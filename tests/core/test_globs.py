import subprocess

import pytest

from clonelens.core.globs import Globs


@pytest.mark.parametrize(
    ("pattern", "path"),
    [("*a" * 40 + "b", "a" * 200), ("*" * 99 + "b", "a" * 200), ("**/a/" * 30 + "b", "a/" * 200 + "a")],
)
def test_a_pattern_made_to_backtrack_gets_its_answer(pattern, path):
    globs = Globs([pattern])
    assert not globs.matching(path, False)
    assert globs.matching(path[:-1] + "b", False)


def test_an_endless_line_or_list_gets_its_answer(capfd):
    assert Globs(["?" * 1_000_000, " " * 1_000_000 + "x", "a"]).positions("a", False) == [2]
    assert Globs(f"*{number}*x*" for number in range(20_000)).positions("a-777-x", False) == [7, 77, 777]
    assert len(Globs(["*?" * 512] * 1000).positions("a" * 600, False)) == 1000
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "pattern",
    [
        "v[[:digit:]].py",
        "[z-a].py",
        "v[",
        "*-*-*.py",
        "\\#*",
        "#x.py",
        "x\\",
        "b.py  ",
        "d\\/b.py",
        "***/b.py",
    ],
)
def test_odd_patterns_mean_what_they_do_to_git(project, pattern):
    files = ["v1.py", "vx.py", "a-b-c.py", "a-b.py", "#x.py", "b.py", "z.py", "d/b.py"]
    subprocess.run(["git", "init", "-q"], check=True)
    (project / ".gitignore").write_text(pattern)
    ignored = subprocess.run(["git", "check-ignore", *files], capture_output=True, text=True).stdout.split()
    assert [file for file in files if Globs([pattern]).matching(file, False)] == ignored
