import json
import shutil
import sys

import pytest

from clonelens.cli.main import main
from tests.support import SETTLE, SETTLE_EDITED, SHORTEST_PATH, clonelens, write


def test_build_update_and_scan(project):
    write(project, {"app/a.py": SETTLE_EDITED, "billing/b.py": SHORTEST_PATH, "billing/c.py": b"\0\1"})
    built = clonelens("index", "build", "billing", "--output", "libraries.index")
    assert (built.returncode, built.stderr) == (0, "")
    assert "1 library, 1 file, 15 lines, 1 function" in built.stdout
    assert "billing/c.py: binary" in built.stdout
    write(project, {"billing/d.py": SETTLE})
    assert "2 functions" in clonelens("index", "update", "libraries.index").stdout
    shutil.rmtree("billing")
    scan = clonelens("scan", "app", "--against", "libraries.index", "--profile", "fast", "--format", "json")
    (family,) = json.loads(scan.stdout)["families"]
    assert [member["path"] for member in family["members"]] == ["app/a.py", "libraries.index/billing/d.py"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("build app", "--output"),
        ("build app -o index --workers 0", "at least 1"),
        ("build app -o index --scheduler tcp://127.0.0.1:1", "clonelens[cluster]"),
        ("update app", "not a clonelens index"),
        ("update absent", "does not exist"),
        ("update app --exclude x", "--exclude applies"),
    ],
)
def test_a_mistake_is_one_line(project, capsys, monkeypatch, arguments, message):
    monkeypatch.setitem(sys.modules, "distributed", None)
    write(project, {"app/a.py": SETTLE})
    assert main(["index", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.name for path in project.rglob("*")] == ["app", "a.py"]
