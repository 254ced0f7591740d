"""An index of release 0.1.0 gains blocks. The files in frozen/ are never made anew."""

import json
import shutil
from pathlib import Path

import pytest

from clonelens.cli.main import main
from tests.blocks import inside
from tests.support import PARSE_HEADERS, SETTLE_EDITED, write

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
