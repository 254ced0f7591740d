import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from clonelens.core.globs import compile_globs

names = st.text("ab", min_size=1, max_size=4)
pieces = st.lists(st.sampled_from(["a", "b", "*", "*", "?", "[ab]"]), min_size=1, max_size=5).map("".join)


@settings(max_examples=400)
@given(
    st.lists(st.one_of(st.just("**"), names, pieces), min_size=1, max_size=6).map("/".join),
    st.sampled_from(["", "/"]),
    st.lists(st.lists(names, min_size=1, max_size=6).map("/".join), min_size=5, max_size=10),
)
def test_giving_up_backtracking_changes_no_answer(pattern, ending, paths):
    ours, plain = compile_globs([pattern + ending]), GitIgnoreSpec.from_lines([pattern + ending])
    for path in paths + [f"{path}/" for path in paths]:
        assert ours.match_file(path) == plain.match_file(path)


@pytest.mark.parametrize(
    ("pattern", "path"),
    [("*a" * 40 + "b", "a" * 200), ("*" * 99 + "b", "a" * 200), ("**/a/" * 30 + "b", "a/" * 200 + "a")],
)
def test_a_pattern_made_to_backtrack_gets_its_answer(pattern, path):
    spec = compile_globs([pattern])
    assert not spec.match_file(path)
    assert spec.match_file(path[:-1] + "b")


@pytest.mark.parametrize("pattern", ["v[[:digit:]].py", "[z-a].py", "v[", "*-*-*.py", "\\#*", "x\\"])
def test_odd_patterns_mean_what_they_do_to_git(project, pattern):
    files = ["v1.py", "vx.py", "a-b-c.py", "a-b.py", "#x.py", "b.py"]
    subprocess.run(["git", "init", "-q"], check=True)
    (project / ".gitignore").write_text(pattern)
    ignored = subprocess.run(["git", "check-ignore", *files], capture_output=True, text=True).stdout.split()
    assert list(compile_globs([pattern], lenient=True).match_files(files)) == ignored
