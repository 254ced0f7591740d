"""Files as people really save, name and link them."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

from clonelens.cli.main import main
from clonelens.engine.engine import Engine
from clonelens.reports.report import FORMATS
from clonelens.syntax.file_kinds import language_of
from tests.faults.running import PAIR, SCAN, linux_only, outcome, posix_only, scanned, unprivileged
from tests.lsp.driver import BRACED_BODY
from tests.parsing import extract
from tests.support import SETTLE, SETTLE_RENAMED, SHORTEST_PATH, write

SOURCES = {
    "py": "# Café, 5 €\n\n" + SETTLE.replace("settlement", "règlement"),
    "js": "// Café, 5 €\n\nfunction purge(rows, limit) " + BRACED_BODY.replace('"removed"', '"supprimé"'),
    "cs": "// Café\nclass A {\nint Purge(Rows rows) "
    + BRACED_BODY.replace('"removed"', '"supprimé"')
    + "}\n",
}
SAVINGS = {
    "clean": lambda text: text.encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "trailing blanks": lambda text: text.replace("\n", " \t\n").encode(),
    "pasted from a page": lambda text: text.replace("  ", "\xa0 ").replace(" = ", "\xa0= ").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


def test_every_way_of_saving_gives_the_identical_function_at_the_same_lines(project, capsys):
    files = {f"{name}.{kind}": save(text) for kind, text in SOURCES.items() for name, save in SAVINGS.items()}
    for kind, text in SOURCES.items():
        files |= {f"UPPER.{kind.upper()}": text, f"a #1 100%25/счёт 請求.{kind}": text}
    write(project, files)
    assert main(SCAN) == 0
    families = json.loads(capsys.readouterr().out)["families"]
    assert [family["type"] for family in families] == ["T1"] * len(SOURCES)
    assert sorted(member["path"] for family in families for member in family["members"]) == sorted(files)
    places = {(one["start_line"], one["end_line"]) for family in families for one in family["members"]}
    assert places == {(3, 17), (3, 16)}


@linux_only
def test_names_that_are_not_utf8_stay_apart_in_every_format(project, capsysbinary):
    names = [os.fsdecode(name) for name in (b"caf\xe8.py", b"caf\xe9.py")]
    write(project, dict.fromkeys(names, SETTLE) | {os.fsdecode(b"\xff.py"): b"\0" * 9})
    for command, code in ((["scan"], 0), (["find", f"{names[0]}:1"], 0), (["check"], 1)):
        for name in FORMATS if command == ["scan"] else FORMATS[:-1]:
            assert main([*command, "--profile", "fast", "--format", name]) == code
            text = capsysbinary.readouterr().out.decode()
            assert "xe9.py" in text or "caf%E9.py" in text, (command, name)
    assert main(["scan", "--profile", "fast", "--format", "csv"]) == 0
    [row] = csv.DictReader(capsysbinary.readouterr().out.decode().splitlines())
    assert (row["path_a"], row["path_b"]) == ("caf\\xe8.py", "caf\\xe9.py")
    assert (
        main(["check", "--profile", "fast", "--update-baseline"]) == main(["check", "--profile", "fast"]) == 0
    )


@posix_only
def test_links_pipes_and_unreadable_files_neither_stop_a_scan_nor_make_a_clone(project):
    write(project, {"a.py": SETTLE, "b.py": SETTLE_RENAMED, "src/lone.py": SHORTEST_PATH})
    write(project, {"secret.py": SETTLE, "locked/c.py": SETTLE})
    links = {
        "link.py": "src/lone.py",
        "same": "src",
        "src/up": "..",
        "loop.py": "loop.py",
        "gone.py": "absent",
    }
    for name, target in links.items():
        os.symlink(target, name)
    os.mkfifo("pipe.py")
    for name in ("secret.py", "locked"):
        os.chmod(name, 0)
    try:
        families, skipped = scanned(unprivileged(*SCAN, ".", "link.py", "same"))
    finally:
        os.chmod("locked", 0o700)
    assert families == PAIR
    assert {path: reason.partition(":")[0] for path, reason in skipped.items()} == {
        "gone.py": "dangling link",
        "loop.py": "dangling link",
        "pipe.py": "not a regular file",
        "secret.py": "unreadable",
        "locked": "unreadable",
    }


def test_a_file_that_vanishes_in_mid_scan_is_forgotten(project):
    write(project, {"a.py": SETTLE, "b.py": SETTLE_RENAMED, "c/gone.py": SETTLE})
    with Engine([project], {"profile": "fast"}) as engine:
        files = engine.discover(engine.roots)
        os.remove("c/gone.py")
        os.rmdir("c")
        engine.read(files)
        scan = engine.scan()
    assert (scan.files, scan.skipped, [len(family.members) for family in scan.families]) == (2, (), [2])


def test_worktrees_submodules_and_conflicts_make_no_clone(project, capsys):
    def git(*arguments):
        options = ["user.name=T", "user.email=t@example.com", "protocol.file.allow=always"]
        subprocess.run(["git", *(word for one in options for word in ("-c", one)), *arguments], check=True)

    write(project, {"lone.py": SHORTEST_PATH})
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "First")
    git("worktree", "add", "-q", "review")
    git("submodule", "add", "-q", str(project), "library")
    write(project, {"merged.py": f"<<<<<<< HEAD\n{SETTLE}=======\n{SETTLE_RENAMED}>>>>>>> topic\n"})
    assert main(SCAN) == 0
    assert outcome(capsys.readouterr().out) == ([], {})
    assert main(["check", "--base", "HEAD", "--profile", "fast"]) == 0


@pytest.mark.parametrize(
    "fixture", sorted((Path(__file__).parent / "syntax/fixtures").glob("*.*")), ids=lambda path: path.name
)
def test_indenting_with_no_break_spaces_moves_no_name(fixture):
    def column(one):
        return len(one.file.between(one.file.line_start(one.name_start), one.name_start))

    def places(text):
        functions = extract(text, language_of(fixture.name)).functions
        return [(one.name, one.start_line, one.end_line, column(one), one.size) for one in functions]

    text = fixture.read_text(encoding="utf-8")
    assert places(text.replace("\n  ", "\n\xa0 ")) == places(text) != []


def test_a_no_break_space_in_a_string_is_no_layout():
    first, second = (extract(f"def f(): return '{space}'", "python").functions[0] for space in " \xa0")
    assert first.exact != second.exact
