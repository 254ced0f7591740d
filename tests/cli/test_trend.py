import json
import shutil
import signal
import subprocess
import tempfile

import pytest

from clonelens.cli.main import main
from clonelens.engine.engine import Engine
from clonelens.engine.parsing.supervisor import Supervisor
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_RENAMED, SHORTEST_PATH, write


def git(*arguments):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def commit(project):
    git("init", "-q")

    def made(files, subject="Change"):
        write(project, files)
        git("add", "-Af")
        git("commit", "-qm", subject, "--allow-empty")

    made({"README.md": "Shop\n"})
    made({"src/a.py": SETTLE, "src/paths.py": SHORTEST_PATH})
    made({"src/b.py": SETTLE_RENAMED, "vendor/node_modules/c.py": SETTLE}, "<b>Copy</b>")
    made({"headers.py": PARSE_HEADERS, "tests/test_none.py": "def test_none():\n    assert not None\n"})
    return made


@pytest.fixture
def trend(capsys):
    def run(*arguments, code=0):
        assert main(["trend", *arguments]) == code
        captured = capsys.readouterr()
        return captured.err if code else captured.out

    return run


@pytest.fixture
def shares(trend):
    return lambda *arguments: [
        point["totals"]["copied_percent"]
        for point in json.loads(trend(*arguments, "--format", "json"))["points"]
    ]


def test_each_point_is_a_scan_of_that_commit(commit, trend, project, capsys):
    shutil.rmtree(project / "src")
    commit({"src": "Now a file\n", "a.py": SETTLE, "b.py": SETTLE})
    commit({".gitattributes": "b.py linguist-vendored\n", ".gitignore": "a.py\n"})
    points = json.loads(trend("HEAD~4..", "--format", "json"))["points"]
    assert [point["totals"]["copied_lines"] for point in points] == [0, 30, 30, 30, 0]
    for point in points:
        git("checkout", "-q", point["commit"]["hash"])
        main(["scan", "--format", "json"])
        assert json.loads(capsys.readouterr().out)["totals"] == point["totals"]


def test_only_what_a_commit_changed_is_parsed(commit, shares, monkeypatch):
    parsed, parse = [], Supervisor.parse
    monkeypatch.setattr(Supervisor, "parse", lambda self, some: parsed.extend(some) or parse(self, some))
    assert shares() == [0, 0, 66.67, 51.72]
    assert len(parsed) == 5


def test_a_commit_is_scanned_once_under_the_same_settings(commit, shares, project, monkeypatch):
    scanned, scan = [], Engine.scan
    monkeypatch.setattr(Engine, "scan", lambda self, **how: scanned.append(1) or scan(self, **how))
    assert shares("HEAD~1") == [0, 0, 66.67] and len(scanned) == 3
    assert shares() == shares() == [0, 0, 66.67, 51.72] and len(scanned) == 4
    assert shares("--min-tokens", "9999") == [0, 0, 0, 0]
    write(project, {"src/clonelens.toml": 'exclude = ["b.py"]\n'})
    git("add", "src/clonelens.toml")
    assert shares() == [0, 0, 0, 0]


@pytest.mark.parametrize("setting", ['exclude = ["b.py"]', "min-tokens = 9999"])
def test_a_settings_file_that_git_does_not_track_counts_too(commit, shares, project, setting):
    assert shares("--points", "1") == [51.72]
    write(project, {"src/clonelens.toml": setting})
    assert shares("--points", "1") == [0]
    (project / "src/clonelens.toml").unlink()
    assert shares("--points", "1") == [51.72]


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_trend_that_is_stopped_leaves_nothing_behind(commit, tmp_path_factory, monkeypatch, stop, code):
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(Engine, "scan", lambda *_, **__: signal.raise_signal(stop))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background ignores it.
    try:
        assert main(["trend"]) == code
    finally:
        signal.signal(signal.SIGINT, before)
    assert not list(scratch.iterdir())


def test_unchanged_files_follow_what_a_commit_says_about_them(commit, shares):
    commit({"ab_test/c.py": SETTLE})
    commit({"ab_test/test_c.py": "def test_none():\n    assert not None\n"})
    before, after = shares("HEAD~1..")
    assert after < before == shares("HEAD~1", "--points", "1")[0]
    assert [after] == shares("--points", "1", "--min-lines", "2")


def test_ranges_points_paths_and_todays_settings(commit, shares, project):
    assert shares("HEAD~1") == [0, 0, 66.67]
    assert shares("--points", "2") == [0, 51.72]
    assert shares("HEAD~1..HEAD", "src") == shares("HEAD~1..", "--exclude", "headers.py") == [66.67, 66.67]
    write(project, {"clonelens.toml": 'exclude = ["src/paths.py"]\n', "uncommitted.py": SETTLE})
    assert shares("HEAD~1..") == [100, 69.77]
    assert git("status", "--porcelain").split() == ["??", "clonelens.toml", "??", "uncommitted.py"]


def test_a_path_needs_no_range_but_a_ref_of_that_name_wins(commit, shares):
    assert shares("src") == shares("HEAD", "src") == [0, 0, 66.67, 66.67]
    git("branch", "src", "HEAD~2")
    assert shares("src") == [0, 0]


def test_a_range_from_another_branch_charts_one_line_of_history(commit, shares):
    git("checkout", "-qb", "side", "HEAD~1")
    commit({"c.py": SETTLE})
    git("checkout", "-q", "-")
    assert shares("side..HEAD") == [66.67, 51.72]
    git("merge", "-qm", "Merge", "side")
    assert shares("side..HEAD") == [66.67, 51.72, 61.64]


def test_a_shallow_clone_says_how_to_get_the_rest(commit, trend, project, monkeypatch):
    git("clone", "-q", "--depth=1", project.as_uri(), "../shallow")
    monkeypatch.chdir(project.parent / "shallow")
    assert "--unshallow" in trend() and "--unshallow" in trend("HEAD~2..", code=2)


def test_the_charts(commit, trend):
    lines = trend().splitlines()
    assert [line.count("█") for line in lines[1:5]] == [0, 0, 30, 23]
    assert lines[6].startswith("The copied share rose from 0.0% to 51.7%")
    html = trend("--format", "html")
    assert html.count("<circle") == 4 and "&lt;b&gt;Copy" in html and "<b>" not in html
    assert f"at commit {git('rev-parse', '--short', 'HEAD~1').strip()}" in trend("HEAD~1", "--format", "html")
    assert trend("--format", "csv").splitlines()[-1].endswith(",1,60,58,30,15,51.72")


@pytest.mark.parametrize(
    "arguments", [["nowhere"], ["HEAD..HEAD"], ["HEAD~3"], ["--points", "0"], ["HEAD", "missing"]]
)
def test_bad_input_is_one_line(commit, trend, arguments):
    assert trend(*arguments, code=2).count("\n") == 1


def test_it_needs_a_repository_with_a_commit(project, trend):
    assert "needs git history" in trend(code=2)
    git("init", "-q")
    assert "no commit yet" in trend(code=2)


def test_a_missing_git_is_not_taken_for_an_empty_repository(commit, trend, monkeypatch):
    monkeypatch.setenv("PATH", "")
    message = trend(code=2)
    assert "git" in message and "no commit" not in message
