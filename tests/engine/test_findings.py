"""What is reported, and what is not."""

import textwrap

import pytest

from clonelens.core.results import CloneType, Confidence
from clonelens.engine.engine import Engine
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH, write


@pytest.fixture(params=["fast", "default"])
def scan(request, project):
    def run(files, **flags):
        write(project, files)
        with Engine([project], {"profile": request.param} | flags) as engine:
            engine.load()
            return engine.scan()

    return run


def names(result):
    return [[member.name for member in family.members] for family in result.families]


def test_a_renamed_typed_and_extended_copy_is_likely(scan):
    result = scan({"a.py": SETTLE + SHORTEST_PATH, "b.py": SETTLE_EDITED + PARSE_HEADERS})
    assert names(result) == [["settle_invoices", "pay_bills"]]
    assert (result.families[0].confidence, result.families[0].type) == (Confidence.LIKELY, "VST3")
    assert result.families[0].removable_lines == 15


@pytest.mark.parametrize(
    ("copy", "expected"),
    [
        (SETTLE.replace("    settled = []", '    """Doc."""\n    settled = [ ]  # none'), CloneType.T1),
        (SETTLE_RENAMED, CloneType.T2),
        (SETTLE.replace("today):", "today: date) -> list:"), CloneType.T2),
        (SETTLE.replace("today):", "today=None):"), CloneType.T2),
        (SETTLE.replace("\n    ledger.commit", "\n        ledger.commit"), CloneType.VST3),
    ],
)
def test_only_identical_code_is_called_identical(scan, copy, expected):
    (family,) = scan({"a.py": SETTLE + "\n" + copy}).families
    assert (family.type, family.confidence) == (expected, Confidence.LIKELY)


def test_an_accepted_copy_leaves_its_twins_compared(scan):
    result = scan(
        {"a.py": SETTLE, "b.py": SETTLE_RENAMED, "c.py": "# clonelens: ignore frozen API\n" + SETTLE}
    )
    assert names(result) == [["settle_invoices", "close_bills"]]
    assert [(one.reason, one.name, one.detail) for one in result.left_out] == [
        ("accepted", "settle_invoices", "frozen API")
    ]


def test_tests_are_paired_with_the_product_but_not_with_each_other(scan):
    files = {
        "tests/a.py": SETTLE + SHORTEST_PATH,
        "test_b.py": SETTLE_RENAMED + PARSE_HEADERS,
        "c.py": SHORTEST_PATH,
    }
    assert names(scan(files)) == [["shortest_path", "shortest_path"]]
    assert len(scan(files, include_tests=True).families) == 2


def test_a_function_is_not_a_copy_of_one_inside_it(scan):
    wrapper = "def make():\n" + textwrap.indent(SETTLE, "    ") + "    return settle_invoices\n"
    assert names(scan({"a.py": wrapper})) == []
    assert names(scan({"b.py": wrapper})) == [["make", "make"]]


def test_equal_signatures_over_different_bodies_are_not_copies(scan):
    signature = (
        "def run(" + "".join(f"\n    option_{index}: int = {index}," for index in range(40)) + "\n):\n"
    )
    bodies = [text.partition("\n")[2] for text in (SETTLE, SHORTEST_PATH)]
    assert names(scan({"a.py": signature + bodies[0], "b.py": signature + bodies[1]})) == []


def test_languages_are_compared_only_when_asked(scan):
    body = """{
        int total = 0;
        for (int i = 0; i < count; i++) {
            if (weights[i] > limit && weights[i] % stride == 0) { total += weights[i] * scale; }
            else { total -= penalty(weights[i], limit); }
        }
        return total / count;
    }"""
    files = {"a.c": f"int score(int count) {body}", "B.java": f"class B {{ int score(int count) {body} }}"}
    assert names(scan(files)) == []
    assert names(scan(files, cross_language=True)) == [["B.score", "score"]]
    assert names(scan({"c.cpp": files["a.c"]})) == [["score", "score"]]


def test_no_minimum_score_gives_each_function_its_nearest(project):
    write(project, {"a.py": SETTLE + SHORTEST_PATH + PARSE_HEADERS + SETTLE_EDITED})
    with Engine([project], {"profile": "fast", "min_score": 0}) as engine:
        engine.load()
        pairs = engine.pairs()
    assert len({(pair.a.name, pair.b.name) for pair in pairs}) == len(pairs) == 6
    assert (pairs[0].a.name, pairs[0].b.name) == ("settle_invoices", "pay_bills")
    assert [pair.confidence for pair in pairs] == [Confidence.LIKELY] + [Confidence.POSSIBLE] * 5


def test_many_copies_are_one_family_and_few_pairs(project):
    variants = (SETTLE.replace("0.015", f"0.{index}") for index in range(150))
    write(project, {"near.py": "".join(variants), "same.py": SETTLE * 150})
    with Engine([project], {"profile": "fast", "top_n": 3}) as engine:
        engine.load()
        assert [len(family.members) for family in engine.scan().families] == [300]
        assert len(engine.pairs()) <= 3 * 300


def test_top_k_limits_families_too(scan):
    result = scan({"a.py": SETTLE + SHORTEST_PATH, "b.py": SETTLE_EDITED + SHORTEST_PATH}, top_k=1)
    assert names(result) == [["shortest_path", "shortest_path"]]


def test_find_reaches_functions_that_a_scan_leaves_out(project):
    small = "def clamp(x, low, high):\n    return max(low, min(x, high))\n"
    write(project, {"a.py": small + SETTLE, "b.py": small + "# clonelens: ignore\n" + SETTLE_EDITED})
    with Engine([project], {"profile": "fast"}) as engine:
        engine.load()
        assert not engine.scan().families
        found = [engine.find(function)[0].b.name for function in engine.functions(str(project / "a.py"))]
    assert found == ["clamp", "pay_bills"]


def test_a_for_loop_that_became_a_while_loop_is_still_a_copy(project):
    counted = """\
int sharpen(int **rows, int width, int height) {
    int total = 0, x, y;
    for (y = 2; y < height; y++) {
        for (x = 2; x < width; x++) {
            int edge = 3 * rows[y][x] - rows[y - 2][x];
            rows[y][x] = limit(edge, 0, 255);
            total += edge;
        }
    }
    note("sharpen", total);
    return total / width;
}
"""
    stepped = (
        counted.replace("for (y = 2; y < height; y++)", "y = 2;\n    while (y < height)")
        .replace("for (x = 2; x < width; x++)", "x = 2;\n        while (x < width)")
        .replace("edge;\n        }\n", "edge;\n            x++;\n        }\n        y++;\n")
    )
    write(project, {"a.c": counted, "b.c": stepped})
    with Engine([project]) as engine:
        engine.load()
        assert [(one.confidence, one.members[0].kind) for one in engine.families()] == [
            ("likely", "function")
        ]
