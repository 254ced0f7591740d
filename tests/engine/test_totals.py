import json
import textwrap

import pytest

from clonelens.cli.main import main
from tests.blocks import BRACED
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_RENAMED, SHORTEST_PATH, notebook, write

COPIES = {"a.py": SETTLE + "\n\n" + SHORTEST_PATH, "b.py": SETTLE_RENAMED}
SCRIPT = "".join(line[4:] for line in SHORTEST_PATH.splitlines(True)[1:-1]).replace("return", "print")


@pytest.fixture
def scan(project, capsys):
    def run(files, *arguments):
        write(project, files)
        assert main(["scan", *arguments]) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture
def totals(scan):
    return lambda files, *arguments: json.loads(scan(files, "--format", "json", *arguments))["totals"]


def test_totals_count_code_lines_and_a_warm_scan_agrees(totals):
    wanted = {
        "code_lines": 45,
        "compared_lines": 45,
        "copied_lines": 30,
        "removable_lines": 15,
        "copied_percent": 66.67,
    }
    assert totals(COPIES) == totals({}) == wanted


def test_comments_docstrings_and_blank_lines_are_no_code(totals):
    plain = totals(COPIES)
    prose = '    """Settles.\n\n    All of them.\n    """\n\n    # Now.\n    settled = []'
    assert totals({"b.py": SETTLE_RENAMED.replace("    settled = []", prose).replace("\n", "\r\n")}) == plain


def test_a_line_in_nested_copies_counts_once(scan):
    outer = PARSE_HEADERS.replace("    name = None\n", "    name = None\n" + textwrap.indent(SETTLE, "    "))
    document = json.loads(scan({"a.py": outer, "b.py": outer, "c.py": SETTLE}, "--format", "json"))
    assert [one["removable_lines"] for one in document["families"]] == [30, 28]
    assert [document["totals"][key] for key in ("copied_lines", "removable_lines")] == [71, 43]


def test_each_line_of_a_string_is_code(totals):
    assert totals({"a.py": 'QUERY = """\nselect 1\n\nfrom t\n"""\n'})["code_lines"] == 4


@pytest.mark.parametrize(
    "name, text, lines",
    [
        ("tests/test_headers.py", "import os\n" + PARSE_HEADERS, 14),
        ("small.py", "import os\n\nclass A:\n    def size(self):\n        return self._size\n", 4),
        ("accepted.py", "# clonelens: ignore\n" + SETTLE, 15),
        ("lib.rs", "#[test]\nfn adds() {\n" + "    assert_eq!(add(1, 2), sum(&[1, 2]));\n" * 6 + "}\n", 9),
    ],
)
def test_code_that_is_left_out_does_not_dilute_the_share(totals, name, text, lines):
    before, after = totals(COPIES), totals({name: text})
    assert after["code_lines"] == 45 + lines
    assert (after["compared_lines"], after["copied_percent"]) == (45, before["copied_percent"])


def test_tests_count_once_they_are_included(totals):
    assert totals(COPIES | {"tests/test_a.py": SETTLE}, "--include-tests")["copied_lines"] == 45
    assert totals({}, "--include-tests")["compared_lines"] == 60


@pytest.mark.parametrize(
    "name, text", [("script.py", SCRIPT), ("script.ipynb", notebook("## Notes", SCRIPT))]
)
def test_code_outside_functions_is_compared_only_with_blocks(totals, name, text):
    files = {"a.py": SETTLE, name: text}
    assert [totals(files, *option)["compared_lines"] for option in ([], ["--no-blocks"])] == [28, 15]


def test_functions_under_the_least_size_are_not_compared(totals):
    assert totals(COPIES, "--min-tokens", "5000")["compared_lines"] == 0


@pytest.mark.parametrize("format_name", ["text", "markdown", "html"])
def test_every_report_for_people_says_what_was_compared(scan, format_name):
    files = COPIES | {"tests/test_a.py": SETTLE, "script.py": SCRIPT, "rules.foo": "a -> b\n"}
    text = scan(files, "--no-blocks", "--format", format_name).replace("\\", "")
    assert "Compared 78% of the code outside tests: 45 of 58 lines." in text
    assert "blocks are off" in text and ".foo: 1" in text


def test_the_first_line_of_an_exported_function_counts(totals):
    text = f"export function send(limit) {{\n{BRACED.format(declare='let', end=';')}}}\n"
    found = totals({"a.ts": text, "b.ts": text})
    assert [found[f"{name}_lines"] for name in ("compared", "copied", "removable")] == [28, 28, 14]
