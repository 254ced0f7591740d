import subprocess
import sys
from pathlib import Path

from clonelens.evaluation.datasets import open_data_sets
from tests.support import PARSE_HEADERS, SETTLE, SHORTEST_PATH, write

SCRIPT = Path(__file__).parents[2] / "scripts" / "release_pairs.py"


def test_only_unambiguous_edited_functions_are_paired(project):
    edited = SETTLE.replace("    ledger.commit()\n", "")
    rewritten = PARSE_HEADERS.replace("parse_headers", "shortest_path")
    old = {"edited.py": SETTLE, "same.py": SETTLE, "twice.py": SETTLE * 2, "rewritten.py": SHORTEST_PATH}
    write(project / "old", old)
    write(project / "new", old | {"edited.py": edited, "twice.py": edited, "rewritten.py": rewritten})
    subprocess.run([sys.executable, SCRIPT, "old", "new", "pairs"], check=True)
    with open_data_sets("pairs") as (data_set,):
        assert [(label.a.path, label.type) for label in data_set.labels] == [
            ("old:edited.py:settle_invoices", "kept90")
        ]
        assert not any("settle_invoices" in record.code for record in data_set.records)
