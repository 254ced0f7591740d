"""Components, notebooks and scripts in the commands, and the files that are not read."""

import json
import os
import subprocess
import sys

import pytest

from clonelens.cli.main import main
from tests.lsp.driver import BRACED_BODY
from tests.support import SETTLE, SETTLE_RENAMED, notebook, write
from tests.workspace.looking import git

SCRIPT = f"#!/usr/bin/env python3\n{SETTLE}"
PRUNE = f"function prune(rows, limit) {BRACED_BODY}"
COMPONENT = f'<template><p /></template>\n<script setup lang="ts">\n{PRUNE}</script>\n'


@pytest.fixture
def run(project, capfd):
    def run(*arguments, code=0):
        assert main([*arguments, *["--profile=fast"] * (arguments[0] != "index")]) == code
        return "".join(capfd.readouterr())

    return run


def places(report):
    families = json.loads(report)["families"]
    return sorted(
        [(one["path"], one["start_line"], one.get("cell")) for one in each["members"]] for each in families
    )


def test_code_inside_other_files_is_paired_with_plain_files(project, run):
    cells = notebook("## Prose", SETTLE_RENAMED, indent=None)
    write(project, {"a.ipynb": cells, "b.py": SETTLE, "bin/c": SCRIPT, "D.vue": COMPONENT, "e.js": PRUNE})
    assert places(run("scan", "--format=json")) == [
        [("D.vue", 3, None), ("e.js", 1, None)],
        [("a.ipynb", 1, 2), ("b.py", 1, None), ("bin/c", 2, None)],
    ]
    assert "a.ipynb:1 (cell 2)" in (text := run("scan"))
    assert "2 likely families, 44 removable lines" in text
    assert "a.ipynb:1 (cell 2)" in run("find", "bin/c:3")


def test_a_notebook_may_be_larger_than_a_source_file(project, run):
    write(project, {"a.ipynb": notebook("## " + "a" * (21 << 20), SETTLE), "b.py": SETTLE})
    assert places(run("scan", "--format=json")) == [[("a.ipynb", 12, 2), ("b.py", 1, None)]]


def test_an_index_holds_them_too(project, run):
    write(project, {"tools/tool": SCRIPT, "tools/a.ipynb": notebook("a = 1", SETTLE), "app/b.py": SETTLE})
    run("index", "build", "tools", "-o", "index")
    [found] = places(run("scan", "app", "--against=index", "--format=json"))
    assert found == [("app/b.py", 1, None), ("index/tools/a.ipynb", 12, 2), ("index/tools/tool", 2, None)]


def test_the_gate_knows_their_past(project, run):
    write(project, {"a": SCRIPT, "b": SCRIPT, "A.vue": COMPONENT, "LICENSE": "MIT"})
    git("init")
    git("add", ".")
    git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "a")
    os.rename("b", "c")
    run("check", "--base=HEAD")
    run("check", "--base=HEAD", "LICENSE")  # As the hook may call it.
    write(project, {"B.vue": COMPONENT})
    assert "B.vue:3" in run("check", "--base=HEAD", code=1)


def test_every_scan_says_what_it_did_not_read(project, run):
    unread = ["1.png", "2.png", "3.png", "a.foo", "b.FOO", "Makefile", "LICENSE", "a.yml.j2"]
    hidden = ["node_modules/a.bar", "ignored.bar", "old/a.bar"]
    write(project, dict.fromkeys(unread + hidden, "a"))
    write(project, {"a.py": SETTLE, ".gitignore": "ignored.*", "de.ts": "<?xml?><TS/>", "b": "#!/bin/odd"})
    report = json.loads(run("scan", "--format=json", "--exclude=old/"))
    expected = {".foo": 2, "#!": 1, "Makefile": 1, ".png": 3, ".gitignore": 1, ".ts": 1, ".yml.j2": 1}
    assert (list(report["not_read"].items()), report["skipped"]) == (list(expected.items()), [])
    for command in ("scan", "scan --format=markdown", "scan --format=html", "doctor"):
        assert "4 files that may be code (.foo: 2, " in run(*command.split(), "--exclude=old/").replace(
            "\\", ""
        )


def test_our_report_is_no_source_and_a_template_is(project, run):
    write(project, {"a.py": SETTLE, "page.html": "<p>a</p>", "tool": SCRIPT})
    run("scan", "-o", "clones.html")
    first = (project / "clones.html").read_text()
    run("scan", "-o", "clones.html")
    assert (project / "clones.html").read_text() == first
    for name in ("page.html", "tool"):
        assert "would overwrite source" in run("scan", "-o", name, code=2)


def test_only_a_parser_imports_pygments(project):
    write(project, {"a.lua": "print(1)\n"})
    code = "import sys, clonelens.cli.main as m; m.main(['scan']); sys.exit('pygments' in sys.modules)"
    for _ in ("cold", "warm"):
        assert (
            b"in 1 file"
            in subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
        )
