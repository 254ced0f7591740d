import subprocess
import sys


def test_onnxruntime_can_be_imported_after_it():
    code = "import clonelens.search.usearch_library, onnxruntime"
    assert subprocess.run([sys.executable, "-c", code], timeout=300).returncode == 0
