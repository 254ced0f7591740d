import textwrap

import pytest

from tests.gate.samples import PAIR, commented, everything, fixed, reformatted, renamed
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH


@pytest.mark.parametrize("edit", [str, commented, renamed, reformatted])
def test_upkeep_of_one_copy_passes(known, edit):
    gate = known(PAIR)
    gate.change({"closing.py": None, "app/moved.py": edit(SETTLE_RENAMED)})
    result = gate.check("--fail-on=new,drift")
    assert (result.code, result.findings) == (0, [])


@pytest.mark.parametrize("edit", [fixed, everything])
def test_the_same_fix_in_every_copy_passes_even_as_they_move(known, edit):
    gate = known({**PAIR, "paying.py": SETTLE_EDITED})
    gate.change(dict.fromkeys([*PAIR, "paying.py"]))
    gate.change({"a.py": edit(SETTLE), "b.py": edit(SETTLE_RENAMED), "c.py": edit(SETTLE_EDITED)})
    result = gate.check("--fail-on=new,drift")
    assert (result.code, result.findings) == (0, [])


def test_becoming_a_method_passes(known):
    gate = known(PAIR)
    gate.change({"closing.py": "class Closer:\n" + textwrap.indent(SETTLE_RENAMED, "    ")})
    assert gate.check().findings == []


def test_rewriting_all_copies_alike_passes(known):
    gate = known(PAIR)
    gate.change(
        {
            "billing.py": SHORTEST_PATH.replace("shortest_path", "settle_invoices"),
            "closing.py": SHORTEST_PATH.replace("shortest_path", "close_bills"),
        }
    )
    assert gate.check().code == 0


def test_splitting_every_copy_in_two_passes(known):
    second_half = SHORTEST_PATH.partition("\n")[2]
    gate = known({name: text.replace("    return settled\n", second_half) for name, text in PAIR.items()})
    gate.change({name: f"{text}\n{SHORTEST_PATH}" for name, text in PAIR.items()})
    assert gate.check().new == []


def test_an_inner_function_that_every_copy_gains_is_part_of_the_fix(known):
    inner = textwrap.indent(SHORTEST_PATH, "    ")
    gate = known(PAIR)
    gate.change(
        {
            name: text.replace("    settled = []\n", f"{inner}    settled = []\n")
            for name, text in PAIR.items()
        }
    )
    assert gate.check().new == []


def test_deleting_a_copy_passes(known):
    gate = known(PAIR)
    gate.change({"closing.py": None})
    assert gate.check("--fail-on=new,drift").code == 0


def test_one_deleted_copy_allows_one_added_copy_and_no_more(known):
    gate = known({"billing.py": SETTLE, "paying.py": SETTLE_EDITED})
    gate.change({"paying.py": None, "closing.py": SETTLE_RENAMED})
    assert gate.check().code == 0
    gate.change({"third.py": SETTLE})
    assert len(gate.check().new) == 1


def test_deleting_a_copy_allows_none_in_another_family(known):
    gate = known(PAIR)
    gate.change({"closing.py": None, "mail.py": PARSE_HEADERS})
    assert gate.check().new == ["mail.py:parse_headers"]


def test_a_new_pair_fails_once(known):
    gate = known({})
    gate.change(PAIR)
    result = gate.check()
    assert (result.code, result.new) == (1, ["closing.py:close_bills"])
    assert "settle_invoices at billing.py:1" in result.findings[0]["message"]


@pytest.mark.parametrize("copy", [SETTLE, renamed(SETTLE), SETTLE_EDITED])
def test_one_more_copy_fails_and_names_the_function_to_reuse(known, copy):
    gate = known(PAIR)
    gate.change({"a_new.py": copy})
    result = gate.check()
    assert result.code == 1
    assert [finding["path"] for finding in result.findings] == ["a_new.py"]
    assert "Reuse settle_invoices" in result.findings[0]["message"] or "Reuse close_bills" in result.out


def test_a_copy_in_the_same_file_under_the_same_name_fails(known):
    gate = known(PAIR)
    gate.change({"billing.py": SETTLE + SETTLE})
    assert [finding["start_line"] for finding in gate.check().findings] == [16]


def test_a_move_does_not_hide_one_more_copy(known):
    gate = known(PAIR)
    gate.change({"billing.py": None, "closing.py": None})
    gate.change({"a.py": everything(SETTLE), "b.py": everything(SETTLE_RENAMED), "c.py": everything(SETTLE)})
    assert len(gate.check().new) == 1


@pytest.mark.parametrize("template", [SETTLE, SETTLE.replace("0.015", "0.0NUMBER")])
def test_a_family_larger_than_top_n(known, template):
    files = {f"m{number}.py": template.replace("NUMBER", str(number)) for number in range(30)}
    gate = known(files)
    gate.change({name: fixed(text) for name, text in files.items()})
    assert gate.check("--top-n=2").findings == []
    gate.change({"z.py": fixed(template.replace("NUMBER", "99"))})
    assert gate.check("--top-n=2").new == ["z.py:settle_invoices"]
    gate.change(dict.fromkeys(["z.py", *list(files)[:15]]))
    assert gate.check("--top-n=2").findings == []


@pytest.mark.parametrize("old", [SHORTEST_PATH, "def shortest_path():\n    pass\n"])
def test_pasting_over_an_existing_function_fails(known, old):
    gate = known({**PAIR, "graph.py": old, "route.py": old})
    gate.change({"graph.py": SETTLE.replace("settle_invoices", "shortest_path")})
    assert gate.check().new == ["graph.py:shortest_path"]


def test_filling_two_stubs_with_one_body_fails(known):
    gate = known(
        {"billing.py": "def settle_invoices():\n    pass\n", "closing.py": "def close_bills():\n    pass\n"}
    )
    gate.change(PAIR)
    assert gate.check().code == 1


def test_a_small_edit_that_tips_a_near_miss_over_the_threshold_is_not_blamed(known):
    def distant(steps):
        """More and more of SETTLE is swapped for other code."""
        lines = SETTLE.replace("settle_invoices", "other").split("\n")
        for step, at in list(enumerate([14, 13, 12, 9, 5, 1, 7, 11, 4]))[:steps]:
            indent = lines[at][: len(lines[at]) - len(lines[at].lstrip())]
            lines[at] = f"{indent}queue[{step}] = clock.tick{step} or not retries"
        return "\n".join(lines)

    probe = known({"billing.py": SETTLE})
    for steps in range(1, 10):
        probe.change({"other.py": distant(steps)})
        if probe.run().code == 0:
            break
    assert 1 < steps < 9
    gate = known({})
    gate.change({"other.py": distant(steps - 1)})
    assert (gate.run().code, gate.check().code) == (1, 0)
    gate.change({"other.py": SETTLE.replace("settle_invoices", "other"), "third.py": SETTLE})
    assert "third.py:settle_invoices" in gate.check().new


def test_a_copy_of_a_function_with_an_inner_one_is_reported_once(known):
    outer = SETTLE.replace(
        "    settled = []\n", textwrap.indent(SHORTEST_PATH, "    ") + "    settled = []\n"
    )
    gate = known({"billing.py": outer})
    gate.change({"copy.py": outer})
    assert gate.check().new == ["copy.py:settle_invoices"]


def test_an_accepted_copy_passes_and_makes_no_room_for_another(known):
    gate = known(PAIR)
    gate.change(
        {"closing.py": f"# clonelens: ignore\n{SETTLE_RENAMED}", "ok.py": f"# clonelens: ignore\n{SETTLE}"}
    )
    assert gate.check().code == 0
    gate.change({"third.py": SETTLE})
    assert gate.check().new == ["third.py:settle_invoices"]


def test_an_excluded_copy_makes_no_room_for_another(known):
    gate = known(PAIR)
    gate.change({"third.py": SETTLE})
    assert gate.check("--exclude=closing.py").new == ["third.py:settle_invoices"]


def test_copies_among_tests_pass_unless_included(known):
    gate = known({})
    gate.change({"tests/test_a.py": SETTLE, "tests/test_b.py": SETTLE})
    assert (gate.check().code, gate.check("--include-tests").code) == (0, 1)


def test_paths_limit_what_is_judged_but_not_what_it_is_compared_with(known, monkeypatch):
    gate = known(
        {"core/billing.py": SETTLE, "core/closing.py": SETTLE_RENAMED, "docs/graph.py": SHORTEST_PATH}
    )
    gate.change({"app/copy.py": SETTLE})
    assert gate.check("core", "docs/graph.py").code == 0
    assert gate.check("app").new == gate.check("app/copy.py").new == ["app/copy.py:settle_invoices"]
    monkeypatch.chdir("app")
    gate.past = [option.replace("known.json", "../known.json") for option in gate.past]
    assert gate.check().findings[0]["twins"][0]["path"] == "../core/billing.py"


def test_another_language(known):
    source = """function total(rows, report) {
  let sum = 0;
  for (const row of rows) {
    if (row.hidden || row.amount < 0) { continue; }
    sum += row.amount * row.quantity - discount(row.customer, { strict: true });
    report(`added ${row.name}`, rows.map(r => r.id));
  }
  return Math.round(sum * 100) / 100;
}
"""
    gate = known({"a.js": source, "b.js": source})
    tidied = (
        source.replace("r => r.id", "(each) => each.id").replace("report", "tell").replace("row.", "item.")
    )
    gate.change(
        {"b.js": None, "b.ts": tidied.replace("const row ", "const item ").replace("rows,", "rows: Row[],")}
    )
    assert gate.check().findings == []
    gate.change({"c.js": source})
    assert gate.check().new == ["c.js:total"]


def test_the_same_fix_may_lift_short_twins_to_a_size_that_counts(known):
    short = """def rank(self, name, value, scored):
    if scored:
        return self.send("RANK", name, value, "WITHSCORE")
    return self.send("RANK", name, value)
"""
    files = {"a.py": short, "b.py": short.replace("RANK", "REVRANK")}
    gate = known(files)
    gate.change({name: text.replace(")\n", ", keys=[name], retry=1)\n") for name, text in files.items()})
    assert gate.check().findings == []
