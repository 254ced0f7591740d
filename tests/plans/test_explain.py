import json
import textwrap

import pytest

from clonelens.cli.main import main
from clonelens.plans.flow import flow_of
from clonelens.search.blocks.cutting import block_at
from tests.parsing import extract
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_RENAMED, SHORTEST_PATH, notebook, write

LOOP = "".join(SETTLE.splitlines(True)[1:-2])
HOSTS = {
    "a.py": PARSE_HEADERS.replace("limit):", "limit, invoices, ledger, today):").replace(
        "    return headers", f"{LOOP}    return headers, settled"
    ),
    "b.py": SHORTEST_PATH.replace("target):", "target, invoices, ledger, today):").replace(
        "    return None", f"{LOOP}    print(settled)"
    ),
}


@pytest.fixture
def run(project, capsys):
    def answer(files, *arguments, code=0):
        write(project, files)
        assert main(list(arguments)) == code
        captured = capsys.readouterr()
        return captured.err if code else captured.out

    return answer


@pytest.fixture
def plan(run):
    return lambda files, target="a.py:3": json.loads(run(files, "explain", target, "--format", "json"))


def test_plain_copies_are_deleted_and_their_callers_listed(run):
    files = {
        "a.py": SETTLE,
        "b.py": SETTLE_RENAMED,
        "use.py": "from b import close_bills\n\nclose_bills(1, 2, 3)\n",
    }
    text = run(files, "explain", "b.py:7")
    assert text.startswith("Merging both copies saves about 14 code lines.")
    assert "Keep #1 (settle_invoices at a.py:1). Delete the others" in text
    sites = text.partition("Likely call sites, found by name only")[2]
    assert "close_bills: 1 mention." in sites and "use.py:3  close_bills(1, 2, 3)" in sites


def test_a_namesake_that_a_function_delegates_to_is_no_call_site(plan):
    post = SETTLE.replace("settle_invoices", "post")
    found = plan({"a.py": post, "b.py": post, "use.py": "import a\n\na.post(1, 2, 3)\n"})
    assert [one["path"] for one in found["likely_call_sites"]] == ["use.py"]


def test_a_family_is_found_by_its_id(run, plan):
    [family] = json.loads(run({"a.py": SETTLE, "b.py": SETTLE}, "scan", "--format", "json"))["families"]
    assert plan({}, family["id"]) == plan({})
    assert plan({})["family"] == family


def test_a_value_that_differs_leaves_each_member_a_call(plan):
    found = plan({"a.py": SETTLE + SETTLE_RENAMED.replace("0.015", "0.02")})
    [merge] = found["subgroups"]
    assert (merge["way"], merge["saved_lines"], merge["obstacles"]) == ("wrap", 30 - 15 - 2 * 2, [])
    assert merge["holes"] == [{"number": 1, "kind": "value", "values": ["0.015", "0.02"]}]


def test_sync_and_async_members_are_two_subgroups(plan):
    awaiting = "async " + SETTLE.replace("= ledger.post", "= await ledger.post")
    found = plan({"a.py": SETTLE, "b.py": awaiting, "c.py": SETTLE, "d.py": awaiting})
    assert sorted(one["members"] for one in found["subgroups"]) == [[0, 2], [1, 3]]
    assert found["whole"]["obstacles"][0].startswith("Sync against async: 2 of 4")


def test_equal_methods_are_inherited_and_each_files_own_names_are_pointed_out(run):
    method = textwrap.indent(SETTLE.replace("(invoices", "(self, invoices").replace("0.015", "RATE"), "    ")
    text = run(
        {"a.py": f"RATE = 1\nclass A:\n{method}", "b.py": f"RATE = 2\nclass B:\n{method}"},
        "explain",
        "a.py:3",
    )
    assert "base class" in text and "Several files define their own RATE" in text


def test_a_block_of_small_methods_shares_those_that_are_equal(plan):
    methods = "".join(
        f"    def {name}(self, key):\n        value = self.{name}_of(to_text(key), {number})\n"
        f"        return [value, self.{name}_count]\n"
        for number, name in enumerate(["open", "read", "seek", "close"])
    )
    files = {"a.py": f"class A:\n{methods}", "b.py": f"class B:\n{methods.replace(', 1)', ', 7)')}"}
    [merge] = plan(files)["subgroups"]
    assert (merge["way"], merge["saved_lines"], merge["variables"]) == ("move", 3 * 3 - 2, [])


def test_members_that_nest_their_code_differently_share_a_stretch(plan, run):
    head, *body = SETTLE.splitlines(True)
    guarded = (
        head + "    with ledger.lock:\n" + textwrap.indent("".join(body[:-2]), "    ") + "".join(body[-2:])
    )
    found = plan({"a.py": SETTLE, "b.py": guarded})
    assert "nested differently" in found["whole"]["obstacles"][0] and found["whole"]["saved_lines"] == 0
    [merge] = found["subgroups"]
    assert (merge["way"], sorted(merge["lines"]), merge["saved_lines"]) == ("extract", [[2, 13], [3, 14]], 7)
    assert "Stretch 1: lines 2-13 of #1, 3-14 of #2" in run({}, "explain", "a.py:1")


def test_a_block_has_variables_that_go_in_and_come_out(plan, run):
    [merge] = plan(HOSTS, "a.py:16")["subgroups"]
    assert (merge["way"], merge["obstacles"]) == ("extract", [])
    assert merge["variables"] == [{"inputs": ["invoices", "today", "ledger"], "outputs": ["settled"]}] * 2
    leaving = {
        name: text.replace("raise RuntimeError", "return str").replace("settled)", "settled, entry)")
        for name, text in HOSTS.items()
    }
    text = run(leaving, "explain", "a.py:16")
    assert "early exit (return at line" in text and "several outputs (settled, entry)" in text


def test_the_outputs_are_those_that_any_member_needs(run):
    renamed = HOSTS["b.py"].replace("settled", "paid")
    assert "several outputs" not in run({**HOSTS, "b.py": renamed}, "explain", "a.py:16")
    other = {"b.py": renamed.replace("print(paid)", "print(entry)")}
    assert "several outputs (settled, entry)" in run(other, "explain", "a.py:16")


@pytest.mark.parametrize(
    ("language", "text", "flow"),
    [
        ("python", "def f(n):\n t = 0\n «t = t + n\n u = 1»\n u = 2\n return t, u", (["t", "n"], ["t"], [])),
        ("python", "def f(n):\n t = 0\n «if n:\n  t = 1»\n return t", (["n", "t"], ["t"], [])),
        ("python", "def f(n):\n «t = 1»\n if n:\n  t = 2\n  g(t)\n return t", ([], ["t"], [])),
        ("python", "def f(n):\n «for x in n:\n  break»\n for x in n:\n  g(x)", (["n"], [], [])),
        (
            "python",
            "def f(n):\n for x in n:\n  «if x:\n   continue\n  g(f'{n}')»",
            (["x", "n"], [], ["continue"]),
        ),
        ("python", "def f(n):\n while g():\n  «n -= 1»", (["n"], ["n"], [])),
        ("python", "def f(self):\n «if self.a:\n  return 1\n return 2»", (["self"], [], [])),
        (
            "javascript",
            "function f(n) { let t; «t = n.map((x) => { return x; });» g(t); }",
            (["n"], ["t"], []),
        ),
        (
            "go",
            "func f(n int) int {\n «a, b := g(n)\n if b {\n return 0\n }»\n return a\n}",
            (["n"], ["a"], ["return"]),
        ),
        (
            "go",
            "func f(n int) {\n s := 1\n «for i := range n {\n s := g(i)\n h(s)\n }\n h(n)»\n h(s)\n}",
            (["n"], [], []),
        ),
        ("javascript", "function f(n) { let k; for (k = 0; n(); ) { «k++;» } }", (["k"], ["k"], [])),
    ],
)
def test_the_flow_of_a_block(language, text, flow):
    parsed = extract(text.replace("«", "").replace("»", "") + "\n", language)
    starts = parsed.file.tokens.spans[:, 0]
    first = int(starts.searchsorted(text.index("«"), side="right")) - 1
    statements = parsed.file.tokens.statements
    last = max(int(b) for a, b in statements if a >= first and starts[a] < text.index("»") - 1)
    found = flow_of(block_at("", parsed, first, last), parsed.functions)
    assert (list(found.inputs), list(found.outputs), [word for word, _ in found.exits]) == flow


@pytest.mark.parametrize("format_name", ["text", "markdown", "html"])
def test_every_report_says_block_and_names_the_cell(run, format_name):
    files = {"a.py": HOSTS["a.py"], "n.ipynb": notebook("## Notes", "import os\n", textwrap.dedent(LOOP))}
    text = run(files, "scan", "--format", format_name)
    assert "12 removable lines in 2 copies of a block" in text
    if format_name == "html":
        assert '"python",true,3' in text
    else:
        assert "(cell 3)" in text and "block in parse_headers" in text.replace("`", "")


def test_a_block_of_a_template_becomes_a_partial(run):
    card = """<div class="card">
  <h2 class="title">{{ item.title }}</h2>
  {% if item.image %}
    <img class="thumb" src="{{ item.image.url }}" alt="{{ item.title }}">
  {% endif %}
  <ul class="tags">
    {% for tag in item.tags.all %}
      <li><a href="{% url 'tag' tag.slug %}">{{ tag.name }}</a></li>
    {% endfor %}
  </ul>
  <a class="btn" href="{% url 'edit' item.pk %}">Edit</a>
</div>
"""
    text = run({"x.html": card, "y.html": card.replace("Edit", "Change")}, "explain", "x.html:4")
    assert "a partial or a component, with 1 parameter." in text and ">«1»</a>" in text
    assert "opposite" not in run({}, "scan")


def test_a_plan_in_markdown_keeps_users_text_in_its_cell(run):
    files = {"a.py": SETTLE, "b.py": SETTLE.replace('"settlement"', '"a | `b` <i> @c"')}
    assert '| `#2` | `` "a \\| `b` <i> @c" `` |' in run(files, "explain", "a.py:1", "--format", "markdown")
    assert "<summary>Plan: Merging both copies saves about" in run({}, "scan", "--format", "markdown")


def test_a_file_with_tabs_and_crlf_gets_the_same_plan(run):
    edited = SETTLE.replace("0.015", "0.02")
    clean = run({"a.py": SETTLE, "b.py": edited}, "explain", "a.py:1")
    saved = {"a.py": "\ufeff" + SETTLE.replace("    ", "\t").replace("\n", "\r\n")}
    assert run(saved, "explain", "a.py:1") == clean


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("a.py:20", "the nearest copy is at line 1"),
        ("c.py:2", "`clonelens find` shows weaker matches"),
        ("node_modules/d.py:1", "is not compared"),
        ("0123456789ab", "no family has the id"),
        ("a.py", "expected FILE:LINE"),
        ("missing.py:1", "no such file"),
    ],
)
def test_a_wrong_target_gets_one_line_that_says_why(run, target, message):
    files = {
        "a.py": SETTLE + SHORTEST_PATH,
        "b.py": SETTLE,
        "c.py": PARSE_HEADERS,
        "node_modules/d.py": SETTLE,
    }
    error = run(files, "explain", target, code=2)
    assert message in error and error.count("\n") == 1
