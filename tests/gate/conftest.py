import json
import subprocess
from types import SimpleNamespace

import pytest

from clonelens.cli.main import main
from tests.support import PARSE_HEADERS, write


class Repository:
    """A real git repository in the working directory, and the gate run on it."""

    def __init__(self, folder, capfd):
        self.folder = folder
        self.past = []
        self._capfd = capfd
        self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, *map(str, arguments)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def change(self, files):
        """None deletes a file."""
        write(self.folder, {name: text for name, text in files.items() if text is not None})
        for name in (name for name, text in files.items() if text is None):
            (self.folder / name).unlink()

    def commit(self, files=None):
        self.change(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=change")

    def run(self, *arguments):
        code = main(["check", "--profile=fast", "--workers=1", *map(str, arguments)])
        out, err = self._capfd.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    def check(self, *arguments):
        """Against the past, with the findings as `path:name`."""
        result = self.run(*self.past, "--format=json", *arguments)
        assert result.code < 2, result.err
        result.document = json.loads(result.out)
        result.findings = result.document["findings"]
        for kind in ("new", "drift"):
            setattr(
                result,
                kind,
                [f"{one['path']}:{one['name']}" for one in result.findings if one["kind"] == kind],
            )
        return result


@pytest.fixture
def repository(project, capfd, monkeypatch, tmp_path_factory):
    # Most tests parse the same few files, so they share a cache.
    monkeypatch.setenv("CLONELENS_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "gate-cache"))
    return Repository(project, capfd)


@pytest.fixture(params=["base", "baseline"])
def known(request, repository):
    """Makes some files the past, once as a commit and once as a baseline."""

    def start(files):
        repository.commit({"http.py": PARSE_HEADERS, **files})
        repository.past = ["--base=main"] if request.param == "base" else ["--baseline=known.json"]
        if request.param == "baseline":
            assert repository.run(*repository.past, "--update-baseline").code == 0
        repository.mode = request.param
        return repository

    return start
