import json
import os
import subprocess

import pytest

from clonelens.cli.main import main
from tests.faults.running import COMMAND, SCAN, posix_only, refusal, unprivileged
from tests.support import SETTLE, write

pytestmark = posix_only


@pytest.fixture(autouse=True)
def source(project):
    write(project, {"a.py": SETTLE})


@pytest.mark.parametrize("folder", ["out", "../elsewhere"])
def test_a_link_is_written_through_and_its_file_keeps_its_mode(project, folder):
    write(project, {f"{folder}/report": "old"})
    os.chmod(f"{folder}/report", 0o640)
    os.symlink("report", f"{folder}/latest")
    assert main([*SCAN, "--output", f"{folder}/latest"]) == 0
    assert os.path.islink(f"{folder}/latest") and os.stat(f"{folder}/report").st_mode & 0o777 == 0o640
    assert json.loads((project / folder / "report").read_text())["files"] == 1


def test_a_new_report_is_like_any_new_file_even_under_the_longest_name(project):
    assert main([*SCAN, "--output", "r" * 255]) == 0
    assert os.stat("r" * 255).st_mode == os.stat("a.py").st_mode


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        (["-o", "r.HTML"], "<!"),
        (["-o", "r.txt"], "No likely"),
        (["--format", "csv", "-o", "r.json"], "path_a"),
    ],
)
def test_the_extension_chooses_the_format_unless_an_option_does(project, arguments, start):
    assert main(["scan", "--profile", "fast", *arguments]) == 0
    assert (project / arguments[-1]).read_text().startswith(start)


def test_a_read_only_file_is_kept(project):
    write(project, {"report": "old"})
    os.chmod("report", 0o444)
    assert "read-only" in refusal(unprivileged(*SCAN, "--output", "report"))
    assert (project / "report").read_text() == "old"


def test_standard_output_by_name_appends_where_the_shell_does(project):
    write(project, {"log": "earlier\n"})
    with open("log", "ab") as log:
        subprocess.run([*COMMAND, *SCAN, "--output", "/dev/stdout"], stdout=log, check=True)
    assert (project / "log").read_text().startswith("earlier\n{")


@pytest.mark.parametrize("name", ["a.py", "clonelens.toml"])
def test_a_report_never_replaces_source_or_settings(project, capsys, name):
    write(project, {"clonelens.toml": "min-lines = 3"})
    old = (project / name).read_text()
    assert main([*SCAN, "--output", name]) == 2
    assert (project / name).read_text() == old
