"""What users stored with release 0.1.0 still opens. The files in frozen/ are never made anew."""

import json
import shutil
from pathlib import Path

import pytest

from clonelens.cli.main import main
from tests.blocks import inside
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, write

FROZEN = Path(__file__).with_name("frozen")


def families(capsys, *arguments):
    capsys.readouterr()
    assert main(["scan", "--format=json", *arguments]) == 0
    found = json.loads(capsys.readouterr().out)["families"]
    return sorted([Path(member["path"]).name for member in family["members"]] for family in found)


@pytest.mark.parametrize("is_updated", [False, True])
def test_an_index_gives_its_functions_and_now_its_blocks_too(project, tmp_path, capsys, is_updated):
    index = str(shutil.copytree(FROZEN / "index-1", tmp_path / "index"))
    write(project, {"a.py": SETTLE_EDITED, "b.py": inside(PARSE_HEADERS)})
    if is_updated:
        assert main(["index", "update", "--stored", index]) == 0
    assert families(capsys, "--against", index, "--profile=fast") == [
        ["a.py", "billing.py"],
        ["b.py", "paths.py"],
    ]


def test_settings_with_every_key(project, capsys):
    names = ("a.py", "old_api.py", "old_db.py", "examples/b.py", "legacy/c.py", "tests/test_d.py")
    write(
        project, dict.fromkeys(names, SETTLE) | {"clonelens.toml": (FROZEN / "settings-1.toml").read_text()}
    )
    assert families(capsys) == [["a.py", "old_api.py", "test_d.py"]]
