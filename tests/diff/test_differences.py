import pytest
from hypothesis import given
from hypothesis import strategies as st

from clonelens.diff.side_by_side import Kind, compact_diff, differences
from tests.parsing import extract
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH


def parsed(text, language="python"):
    return extract(text, language).functions[0]


def between(a, b, language="python"):
    return differences(parsed(a, language), parsed(b, language))


def marked(side, kind):
    return [
        line[mark.start : mark.end]
        for line, marks in zip(side.lines, side.marks, strict=True)
        for mark in marks
        if mark.kind is kind
    ]


def test_a_renamed_copy_has_no_changes():
    found = between(SETTLE, SETTLE_RENAMED)
    assert compact_diff(found) == ["renamed: invoices -> bills, invoice -> bill, amount -> due"]
    assert marked(found.b, Kind.CHANGED) == []
    assert "close_bills" in marked(found.b, Kind.RENAMED)


def test_an_edited_copy_shows_only_its_new_statement():
    found = between(SETTLE, SETTLE_EDITED)
    assert compact_diff(found)[1:] == ['+ logger.info("paid %s", bill.number)']
    assert {("ledger", "book"), ("today", "now"), ("entry", "posting")} < set(found.renames)
    assert [(row.a, row.b) for row in found.rows if row.kind is Kind.CHANGED] == [(None, 11)]


def test_comments_layout_and_quotes_are_no_changes():
    copy = SETTLE.replace(
        'post(invoice.account, amount, memo="settlement")',
        "post(  # once\n  invoice.account,\n  amount,\n  memo='settlement',\n)",
    ).replace("    settled = []", '    """Settles."""\n\n    settled = []')
    assert compact_diff(between(SETTLE, copy)) == []


@pytest.mark.parametrize(
    ("old", "new", "removed", "added"),
    [
        ("> today", ">= today", ">", ">="),
        ("0.015", "0.02", "0.015", "0.02"),
        ("round(", "floor(", "round", "floor"),
        ("RuntimeError", "ValueError", "RuntimeError", "ValueError"),
        ("invoice.credit", "invoice.debit", "credit", "debit"),
        ("return settled", "return invoices", "settled", "invoices"),
    ],
)
def test_a_change_of_substance_is_no_rename(old, new, removed, added):
    found = between(SETTLE, SETTLE.replace(old, new))
    assert found.renames == ()
    assert [(change.removed, change.added) for change in found.changes] == [((removed,), (added,))]


def test_a_forgotten_rename_is_a_change():
    found = between(SETTLE, SETTLE_RENAMED.replace("round(due", "round(amount"))
    assert [change.added for change in found.changes] == [("amount",)]


def test_swapped_operands_differ_but_swapped_names_do_not():
    original = "def f(a, b):\n    return a - b\n"
    assert between(original, "def f(a, b):\n    return b - a\n").changes
    assert not between(original, "def f(b, a):\n    return b - a\n").changes


def test_labels_and_members_keep_their_names():
    found = between("def f(size):\n    return g(size=size).size\n", "def f(n):\n    return g(size=n).size\n")
    assert compact_diff(found) == ["renamed: size -> n"]


def test_moving_a_statement_into_a_block_is_a_change():
    found = between(SETTLE, SETTLE.replace("    ledger.commit()", "        ledger.commit()"))
    assert compact_diff(found) == ["- ledger.commit()", "+     ledger.commit()"]


def test_marks_count_characters():
    original = 'def f(x):\n    return g("🎉é", x, 1)\n'
    assert marked(between(original, original.replace("1", "22")).b, Kind.CHANGED) == ["22"]


def test_brace_style_is_no_change():
    a = "int f(int n) {\n  int t = 0;\n  for (int i = 0; i < n; i++) { t += i; }\n  return t;\n}\n"
    b = "int g(int m)\n{\n  int s = 0;\n  for (int k = 0; k < m; k++)\n  {\n s += k;\n  }\n  return -s;\n}\n"
    assert compact_diff(between(a, b, "c")) == [
        "renamed: n -> m, t -> s, i -> k",
        "- return t;",
        "+ return -s;",
    ]


def test_a_long_diff_is_cut():
    lines = compact_diff(between(SHORTEST_PATH, PARSE_HEADERS), limit=4)
    assert len([line for line in lines if line[0] in "+-"]) == 4
    assert lines[-1].endswith("more lines")


STATEMENTS = st.lists(
    st.sampled_from(
        ["x = y", "y = f(x, 1)", "# note", "", "if x: y += 2", 'z = """a\nb"""', "g(\n  z,\n x)"]
    ),
    max_size=8,
).map(lambda lines: "def f(x):\n" + "".join(f"    {line}\n" for line in [*lines, "return x"]))


@given(STATEMENTS, STATEMENTS)
def test_rows_hold_every_line_once_and_marks_stay_in_their_lines(a, b):
    found = between(a, b)
    for side, indices in ((found.a, [row.a for row in found.rows]), (found.b, [row.b for row in found.rows])):
        assert [index for index in indices if index is not None] == list(range(len(side.lines)))
        for line, marks in zip(side.lines, side.marks, strict=True):
            ends = [0, *(end for mark in marks for end in (mark.start, mark.end)), len(line)]
            assert ends == sorted(ends)
    assert bool(found.changes or found.renames) == (parsed(a).key != parsed(b).key)


@pytest.mark.parametrize(
    ("language", "template", "use"),
    [
        ("python", "def f(s):\n    {0}, offset = s.get()\n    return [\n{1},\n{2}]", "g({}) if {} else 0"),
        (
            "javascript",
            "function f(s) {{ let [{0}, offset] = s.get(); return [{1}, {2}] }}",
            "{} ? g({}) : 0",
        ),
    ],
)
def test_swapped_lines_mislead_no_rename(language, template, use):
    limit, offset, fetch = (use.replace("{}", name) for name in ("limit", "offset", "fetch"))
    found = between(
        template.format("limit", limit, offset), template.format("fetch", offset, fetch), language
    )
    assert found.renames == (("limit", "fetch"),)


def test_decorators_and_default_values_are_shown_and_differ():
    found = between(f"@cache\n{SETTLE}", "@retry(3)\n" + SETTLE.replace("today)", "today=None)"))
    assert (found.a.first_line, marked(found.a, Kind.CHANGED)) == (1, ["cache"])
    assert marked(found.b, Kind.CHANGED) == ["retry(3)", "=None"]
    assert len(found.changes) == 1
