import os

import pytest

from tests.support import SETTLE, SETTLE_RENAMED, write


@pytest.fixture
def pair(project):
    """A project with one pair of clones."""
    write(project, {"a.py": SETTLE, "b.py": SETTLE_RENAMED})
    return project


@pytest.fixture
def at_start(tmp_path, monkeypatch):
    """Runs some code first in every Python process that the test starts, workers included."""
    folder = tmp_path / "startup"

    def install(code):
        write(folder, {"sitecustomize.py": code})
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    return install
