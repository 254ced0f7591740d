import ntpath
from types import SimpleNamespace

import pytest

from clonelens.core import files


@pytest.mark.parametrize(("base", "shown"), [("c:\\shop", "app/a.py"), ("D:\\shop", "C:/shop/app/a.py")])
def test_a_drive_letter_in_either_case_keeps_paths_relative(monkeypatch, base, shown):
    monkeypatch.setattr(files, "os", SimpleNamespace(path=ntpath, sep="\\", fspath=str))
    assert files.shown_path("C:\\shop\\app\\a.py", base) == shown
