import json

import pytest

from tests.parsing import annotated, assert_sound, extract, written
from tests.support import SETTLE, notebook

[PLAIN] = extract(SETTLE, "python").functions


def line_with(text, words):
    return next(number for number, line in enumerate(text.split("\n"), 1) if words in line)


@pytest.mark.parametrize("indent", [1, 4, None])
def test_a_function_has_its_cell_and_its_lines_on_disk(indent):
    text = notebook("## Prose é", "import a\n", f"%load_ext b\n\n{SETTLE}", "done()", indent=indent)
    parsed = extract(text, "notebook")
    [function] = parsed.functions
    assert (function.key, function.language, function.source) == (PLAIN.key, "python", SETTLE.rstrip())
    lines = line_with(text, "def settle"), line_with(text, "return settled")
    for one in (function, function.detached()):
        assert (one.cell, one.lines, one.start_line, one.end_line) == (3, 15, *lines)
        assert one.line_of(one.end - 1) == lines[1]
    last = parsed.file.text.index(b"done")
    assert (parsed.file.cell_at(last), parsed.file.line_at(last)) == (4, line_with(text, "done()"))
    assert (PLAIN.cell, PLAIN.file.cell_at(0)) == (None, None)


@pytest.mark.parametrize(
    "source", [SETTLE, SETTLE.replace("\n", "\r\n").splitlines(True), [SETTLE[:9], SETTLE[9:60], SETTLE[60:]]]
)
def test_every_way_to_store_a_source_and_any_output(source):
    outputs = [{"data": {"source": ["x"], "image/png": "aGk" * 10_000_000, "value": float("nan")}}]
    text = json.dumps({"cells": [{"cell_type": "code", "outputs": outputs, "source": source}]}, indent=1)
    [function] = extract(text, "notebook").functions
    assert (function.key, function.start_line) == (PLAIN.key, line_with(text, "def settl"))


def test_magics_shell_escapes_and_cells_in_other_languages_are_no_code():
    cells = (
        "%matplotlib inline\n!pip install \\\n  a\nfiles = !ls\nlen?\n"
        "for a in b:\n    !rm $a\n    c(a\n      != 1)",
        "%%bash\nif a; then b; fi",
        "%%time\nd = '''\n!kept\n'''",
    )
    words = written(extract(notebook(*cells), "notebook"))
    assert " ".join(filter(None, words)) == "for a in b : c ( a != 1 ) d = '''\n!kept\n'''"


def test_cells_share_their_names_and_a_broken_one_disturbs_no_other():
    assert annotated(extract(notebook("a = 1", "f(a)"), "notebook")) == "«a° = 1»\n«f(a°)»\n"
    parsed = extract(notebook("x = f(1,\n'''", SETTLE, "'''"), "notebook")
    assert [(function.key, function.cell) for function in parsed.functions] == [(PLAIN.key, 2)]
    assert_sound(parsed)


@pytest.mark.parametrize(
    ("kernel", "language"), [("R", "r"), ("C++17", "cpp"), ("julia", "julia"), ("bash", "shell")]
)
def test_the_kernel_chooses_the_language(kernel, language):
    [region] = extract(notebook("f(a);", language=kernel), "notebook").file.regions
    assert region.language == language


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{\n"cells": [\n<<<<<<< HEAD', "not valid JSON: expecting value, line 3"),
        ("[1]", "not a notebook: its cells are missing or malformed"),
        (
            '{"cells": [{"cell_type": "code", "source": [1]}]}',
            "not a notebook: its cells are missing or malformed",
        ),
        (notebook("a", language="zz"), "a notebook in an unknown language: zz"),
        (notebook("## Only prose"), None),
        ("", None),
    ],
)
def test_a_notebook_that_cannot_be_used_says_why(text, reason):
    assert extract(text, "notebook").skipped == reason
