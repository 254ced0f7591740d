import io
import json
import subprocess
import textwrap

import pytest

from clonelens.cli.main import main
from tests.support import SETTLE, SETTLE_EDITED, SHORTEST_PATH, write

JAVA_METHOD = """\
static int countWords(List<String> lines, Set<String> ignored) {
    int count = 0;
    for (String line : lines) {
        for (String word : line.trim().split(" ")) {
            if (!word.isEmpty() && !ignored.contains(word)) count++;
        }
    }
    return count;
}
"""


@pytest.fixture
def find(project, capsys, monkeypatch):
    write(project, {"a.py": SETTLE + "\n\n" + SHORTEST_PATH, "src/b.py": SETTLE_EDITED})

    def run(*arguments, stdin=b"", code=0):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        assert main(["find", "--profile", "fast", *arguments]) == code
        captured = capsys.readouterr()
        return captured.err if code else captured.out

    return run


def paths(output):
    return [match["path"] for match in json.loads(output)["matches"] if match["confidence"] == "likely"]


def test_text_shows_the_differences(find):
    text = find("a.py:7")
    assert "for settle_invoices at a.py:1" in text
    assert "1. src/b.py:1  pay_bills  likely: edited" in text
    assert "ledger -> book" in text
    assert '+ logger.info("paid %s", bill.number)' in text


def test_json_has_members_with_verdicts_and_differences(find):
    document = json.loads(find("a.py:1:5", "--format", "json"))
    match = document["matches"][0]
    assert document["version"] == 1
    assert match.keys() >= {"path", "name", "start_line", "end_line", "score", "type", "confidence"}
    assert [[line["line"] for line in change["added"]] for change in match["changes"]] == [[12]]


@pytest.mark.parametrize("format_name", ["csv", "sarif", "html", "markdown", "gitlab"])
def test_every_format_names_the_match_of_a_snippet(find, format_name):
    assert "src/b.py" in find("-", "--format", format_name, stdin=SETTLE.encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_snippet_may_be_indented_and_saved_in_any_way(find, encoding):
    snippet = textwrap.indent("# pasted\n" + SETTLE, "    ").replace("\n", "\r\n").encode(encoding)
    match = json.loads(find("-", "--format", "json", stdin=snippet))["matches"][0]
    assert (match["path"], match["type"], match["changes"]) == ("a.py", "T1", [])


def test_a_snippet_is_read_in_the_language_that_fits(find, project):
    write(project, {"Words.java": f"class Words {{\n{JAVA_METHOD}}}\n"})
    assert paths(find("-", "--format", "json", stdin=JAVA_METHOD.encode())) == ["Words.java"]
    assert paths(find("-", "--format", "json", stdin=SHORTEST_PATH.encode())) == ["a.py"]
    assert paths(find("-", "--format", "json", "--language", "go", stdin=SHORTEST_PATH.encode())) == []


def test_bare_statements_find_their_function(find):
    assert paths(find("-", "--format", "json", stdin=SHORTEST_PATH.partition("\n")[2].encode())) == ["a.py"]


def test_the_workspace_is_the_whole_checkout(find, project, monkeypatch):
    subprocess.run(["git", "init", "-q"], check=True)
    monkeypatch.chdir(project / "src")
    assert paths(find("b.py:3", "--format", "json")) == ["../a.py"]


@pytest.mark.parametrize("name", ["../outside.py", "ignored/c.py"])
def test_a_file_outside_the_workspace_or_ignored_can_be_asked_about(find, project, name):
    write(project, {".gitignore": "ignored/\n", name: SHORTEST_PATH})
    document = json.loads(find(f"{name}:2", "--format", "json"))
    assert document["function"]["path"] == name
    assert (document["matches"][0]["path"], document["matches"][0]["type"]) == ("a.py", "T1")


def test_against_searches_the_reference_only(find, project):
    write(project.parent, {"library/pay.py": SETTLE_EDITED})
    for target in ("a.py:2", "-"):
        output = find(target, "--against", "../library", "--format", "json", stdin=SETTLE.encode())
        assert paths(output) == ["../library/pay.py"]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("a.py", "expected FILE:LINE"),
        ("a.py:0", "expected FILE:LINE"),
        ("missing.py:1", "no such file"),
        ("a.py:17", "the nearest is shortest_path, at line 18"),
        ("notes.txt:1", "no supported language"),
        ("blob.py:1", "cannot use blob.py"),
        ("-", "holds no code"),
    ],
)
def test_bad_input_is_one_line(find, project, target, message):
    write(project, {"notes.txt": SETTLE, "blob.py": b"\0\1\2" * 99})
    error = find(target, code=2)
    assert message in error
    assert error.count("\n") == 1
