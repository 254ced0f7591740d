import json
import subprocess
from types import SimpleNamespace

import pytest

from clonelens.cli.main import main
from tests.gate.conftest import Repository


class Audited(Repository):
    """A real git repository in the working directory, and the audit run on it."""

    def commit(self, files=None, message="Change"):
        self.change(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", f"--message={message}")
        return self.git("rev-parse", "HEAD")

    def audit(self, *arguments):
        code = main(["audit", "--workers=1", *map(str, arguments)])
        out, err = self._capfd.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    def document(self, *arguments):
        result = self.audit("--format=json", *arguments)
        assert result.code == 0, result.err
        return json.loads(result.out)

    def findings(self, *arguments):
        return self.document(*arguments)["findings"]

    def likely(self, *arguments):
        """As `path:problem`."""
        found = self.findings(*arguments)
        return [f"{one['path']}:{one['problem']}" for one in found if one["confidence"] == "likely"]

    def apply(self, patch):
        subprocess.run(["git", "apply"], input=patch.encode(), check=True, cwd=self.folder)

    def read(self, name):
        return (self.folder / name).read_bytes().decode()


@pytest.fixture
def repository(project, capfd, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("CLONELENS_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "audit-cache"))
    return Audited(project, capfd)
