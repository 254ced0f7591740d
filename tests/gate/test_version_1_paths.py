import pytest

from clonelens.gate.version_1_paths import hidden_from_first_release, is_first_release_file


@pytest.mark.parametrize(
    "path",
    ["shop/vendor/a.py", "dist/a/b.go", "generated/a.py", "a/tensor_spec.py", "SpeedTest.tsx", "api_pb2.py"],
)
def test_names_that_the_first_release_passed_over(path):
    assert hidden_from_first_release(path)


@pytest.mark.parametrize("path", ["shop/vendors/a.py", "vendor.py", "Vendor/a.cs", "migrations/0001_a.py"])
def test_names_that_it_read(path):
    assert not hidden_from_first_release(path)


def test_the_first_release_read_only_its_own_extensions():
    names = ["a/b.TSX", "a.h++", "a.mts", "a.phtml", "a.vue", "a.ipynb", "a.cu", "a.sh", "bin/tool", "a.py/b"]
    assert list(filter(is_first_release_file, names)) == names[:4]
