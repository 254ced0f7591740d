import io
import json
import textwrap
from functools import partial

import pytest

from clonelens.cli.main import main
from clonelens.engine.engine import Engine
from tests.blocks import (
    HOSTS,
    LANGUAGES,
    RETRY,
    RETRY_EDITED,
    RETRY_RENAMED,
    braced_files,
    inside,
    likely_families,
)
from tests.support import SETTLE, SETTLE_EDITED, write

PAIR = {"a.py": inside(HOSTS[0]), "b.py": inside(HOSTS[1])}


@pytest.fixture
def likely(project):
    return partial(likely_families, project)


@pytest.mark.parametrize(("copy", "end"), [(RETRY, 12), (RETRY_RENAMED, 12), (RETRY_EDITED, 13)])
def test_two_functions_that_share_a_block(likely, copy, end):
    assert likely(PAIR | {"b.py": inside(HOSTS[1], copy)}) == [["block a.py:3-12", f"block b.py:3-{end}"]]


@pytest.mark.parametrize("extension", LANGUAGES)
def test_in_each_language(likely, extension):
    assert likely(braced_files(extension)) == [[f"block {name}.{extension}:10-21" for name in "ab"]]


def test_a_block_in_one_function_twice_and_outside_any_is_one_family(likely):
    twice = inside(HOSTS[0], RETRY + "stock.refill(shelf)\nif shelf.empty: return\n" + RETRY_RENAMED)
    assert likely({"a.py": twice, "script.py": f"import sys\n\n{RETRY}"}) == [
        ["block a.py:3-12", "block a.py:15-24", "block script.py:3-12"]
    ]


def test_a_block_that_is_repeated_back_to_back(likely):
    [family] = likely({"a.py": RETRY * 40})
    assert family == [f"block a.py:{start}-{start + 9}" for start in range(1, 400, 10)]


def test_a_block_takes_in_no_neighbour_that_only_looks_alike(likely):
    around = "assert size > {0}(page) + margin\nrows = [row for row in table.{0}]\n"
    files = {
        f"{name}.py": inside(host, around.format(word) + RETRY + around.format(word))
        for name, host, word in zip("ab", HOSTS, ("lines", "cells"), strict=False)
    }
    assert likely(files) == [["block a.py:5-14", "block b.py:5-14"]]


def test_a_block_that_fills_two_files_is_one_family(likely):
    assert [len(family) for family in likely({"a.py": RETRY * 30, "b.py": RETRY * 20})] == [50]


def test_no_block_is_reported_inside_a_likely_pair_of_functions(likely):
    assert likely({"a.py": inside(SETTLE), "b.py": inside(SETTLE_EDITED)}) == [
        ["function a.py:1-25", "function b.py:1-26"]
    ]


def test_a_family_of_functions_stands_once_beside_a_stranger_with_its_block(likely):
    assert likely(PAIR | {"c.py": PAIR["a.py"], "d.py": PAIR["a.py"]})[1] == [
        "block a.py:3-12",
        "block b.py:3-12",
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# clonelens: ignore the API differs\n", ""),
        ("# clonelens: ignore-start\n", "# clonelens: ignore-end\n"),
        ("# jscpd:ignore-start\n", "# jscpd:ignore-end\n"),
        ("# CPD-OFF\n", "# CPD-ON\n"),
        ("# CPD-OFF\n", ""),
    ],
)
def test_a_comment_exempts_a_block(likely, before, after):
    assert likely(PAIR | {"b.py": inside(HOSTS[1], before + RETRY + after)}) == []


def test_an_exemption_ends_and_is_no_exemption_in_a_string(likely):
    others = "# CPD-OFF\nstart()\n# CPD-ON\nshow('jscpd:ignore-start')\n"
    assert likely(PAIR | {"b.py": inside(HOSTS[1], others + RETRY)}) == [
        ["block a.py:3-12", "block b.py:7-16"]
    ]


def test_a_region_exempts_the_functions_in_it(likely):
    assert (
        likely({"a.py": SETTLE, "b.py": f"# jscpd:ignore-start\nx = 1\n{SETTLE}# jscpd:ignore-end\n"}) == []
    )


def test_blocks_in_tests_and_without_the_setting(likely):
    assert likely({"a.py": PAIR["a.py"], "tests/test_b.py": PAIR["b.py"]}) == []
    assert len(likely({}, include_tests=True)) == 1
    assert likely({}, include_tests=True, blocks=False) == []


def test_small_methods_that_were_copied_together(likely):
    methods = """\
    def save(self, item):
        if item.is_new:
            self.store.insert(item.key, item)
        self.log.note("saved", item.key)

    def drop(self, key):
        for index in self.indexes:
            index.remove(key)
        self.store.delete(key, hard=False)
"""
    assert likely({f"{name}.py": f"class {name.upper()}:\n{methods}" for name in "ab"}) == [
        ["block a.py:2-10", "block b.py:2-10"]
    ]


def test_a_long_signature_makes_no_block_of_a_small_function(likely):
    parameters = ", ".join(f"part{number}=pick({number})" for number in range(12))
    text = f"def start({parameters}):\n    if part1:\n        run(part2)\n    return stop(part3)\n"
    assert likely({"a.py": text, "b.py": text}) == []


def test_a_name_that_ends_in_generated_is_no_evidence(likely):
    files = {"ensure_generated.py": SETTLE, "b.py": SETTLE, "api.generated.py": SETTLE}
    assert likely(files) == [["function b.py:1-15", "function ensure_generated.py:1-15"]]


FIELD = """\
<div class="mb-3">
  <label for="{0}-input" class="form-label">{{{{ t("{0}.title") }}}}</label>
  <input id="{0}-input" name="{0}" value="{{{{ form.{0} }}}}" placeholder="The {0}" class="form-control">
  <p class="form-text">{{{{ t("{0}.help") }}}}</p>
</div>
"""


def form(names):
    return "<form>\n" + "".join(map(FIELD.format, names.split())) + "</form>\n"


def test_fields_that_were_pasted_stand_out_from_those_that_only_look_alike(likely):
    ours, theirs = form("host port user key team room"), form("city street zip floor bell door")
    assert likely({"a.html": ours, "b.html": theirs}) == []
    pasted = form("city street zip floor user key bell door")
    assert likely({"b.html": pasted}) == [["block a.html:12-21", "block b.html:22-31"]]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ((14, None), ("function", 13, 37)),
        ((13, 37), ("function", 13, 37)),
        ((15, 24), ("block", 15, 24)),
        ((16, 20), ("block", 17, 20)),
        ((5, None), ("block", 4, 10)),
    ],
)
def test_what_lines_stand_for(project, lines, expected):
    write(project, {"a.py": f"import sys\n{RETRY}\n{inside(SETTLE)}"})
    with Engine([project]) as engine:
        found = engine.locate(str(project / "a.py"), *lines)
    assert (found.kind, found.start_line, found.end_line) == expected


def test_a_line_in_a_small_callback_stands_for_its_function(project):
    callback = (
        "  items.map((item) => { const price = item.price * 2; show(price, item.name); hide(item.id) })\n"
    )
    write(project, {"a.js": f"function draw(items) {{\n  clear()\n{callback}}}\n"})
    with Engine([project]) as engine:
        assert engine.locate(str(project / "a.js"), 3).name == "draw"


def answer(capsys, *arguments):
    assert main([*arguments, "--format=json", "--profile=fast"]) == 0
    return json.loads(capsys.readouterr().out)


def test_find_gives_the_block_and_not_its_function(project, capsys):
    write(project, PAIR)
    best = answer(capsys, "find", "a.py:5")["matches"][0]
    assert [best[key] for key in ("kind", "name", "start_line", "end_line")] == [
        "block",
        "shortest_path",
        3,
        12,
    ]


def test_find_takes_some_lines_or_the_same_as_a_snippet(project, capsys, monkeypatch):
    write(project, PAIR)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(RETRY.encode())))
    for target in ("a.py:3-12", "-"):
        [best] = [one for one in answer(capsys, "find", target)["matches"] if one["name"] == "shortest_path"]
        assert (best["start_line"], best["end_line"], best["score"]) == (3, 12, 1)


def test_a_block_does_not_reach_across_much_other_code_for_one_more_statement(project):
    longer = SETTLE.replace("    ledger.commit()\n", textwrap.indent(RETRY + RETRY_EDITED, "    "))
    assert ["block a.py:2-13", "block b.py:2-13"] in likely_families(
        project, {"a.py": longer, "b.py": SETTLE}
    )


def test_many_functions_that_share_only_a_block_are_no_family_themselves(project):
    write(project, {f"{number}.py": inside(host) for number, host in enumerate(HOSTS)})
    with Engine([project]) as engine:
        engine.load()
        assert {one.members[0].kind for one in engine.families()} == {"block"}


@pytest.mark.parametrize("reference", ["library", "library.index"])
def test_against_a_reference(project, capsys, reference):
    write(project, {"app/a.py": PAIR["a.py"], "library/b.py": inside(HOSTS[1], RETRY_EDITED)})
    assert main(["index", "build", "library", "-o", "library.index"]) == 0
    capsys.readouterr()
    [family] = answer(capsys, "scan", "app", "--against", reference)["families"]
    assert [(one["kind"], one["start_line"], one["end_line"]) for one in family["members"]] == [
        ("block", 3, 12),
        ("block", 3, 13),
    ]
    assert answer(capsys, "find", "app/a.py:5", "--against", reference)["matches"][0]["end_line"] == 13


@pytest.mark.parametrize("name", ["text", "csv", "sarif", "html", "markdown", "gitlab", "bigcloneeval"])
def test_every_report_has_blocks_and_a_second_scan_gives_the_same(project, capsys, name):
    write(project, PAIR)
    reports = []
    for _ in range(2):
        assert main(["scan", "--format", name]) == 0
        reports.append(capsys.readouterr().out)
    assert reports[0] == reports[1] and "b.py" in reports[0]


def test_a_score_of_blocks_does_not_depend_on_its_batch(project):
    with_imports = RETRY.replace("\n", "\nimport os\nimport sys\n", 1)
    write(project, {"a.py": RETRY, "b.py": with_imports, "c.py": RETRY_EDITED})
    with Engine([project]) as engine:
        engine.load()
        a, b, c = (engine.block(path, 0, len(engine.file(path).file.tokens)) for path in sorted(engine.paths))
        assert a.key == b.key
        apart = [*engine.compare([(a, c)]), *engine.compare([(b, c)])]
        assert apart[0].score != apart[1].score
        assert engine.compare([(a, c), (b, c)]) == apart
