import textwrap
from pathlib import Path

from pygls.uris import to_fs_path

from tests.blocks import BRACED, RETRY, inside
from tests.lsp.driver import BRACED_BODY, edited, span
from tests.support import PARSE_HEADERS, SETTLE, SHORTEST_PATH

SHOWN = {"window/showDocument": lambda _: {"success": True}}
CARD = """\
<section class="card">
  <header class="card-head"><h2 class="title">Open orders</h2><span class="badge">new</span></header>
  <table class="grid striped">
    <thead><tr><th scope="col">Number</th><th scope="col">Customer</th><th>Due date</th></tr></thead>
    <tbody><tr><td class="id">One</td><td class="name">Two</td><td class="late">Three</td></tr></tbody>
  </table>
  <form method="post" action="/orders/close"><input type="hidden" name="all" value="1"/></form>
  <footer class="card-foot"><a href="/orders" class="more">Show all orders</a></footer>
</section>
"""


def test_a_pasted_block_has_a_warning_a_lens_a_hover_and_actions(start):
    editor = start({"billing.py": inside(SETTLE), "routes.py": SHORTEST_PATH}, answers=SHOWN)
    editor.show("routes.py")
    assert editor.pushed("routes.py") == []
    editor.edit("routes.py", "\n" + inside(SHORTEST_PATH, RETRY.replace("attempts", "tries")))
    [warning] = editor.pushed("routes.py", 1)
    assert warning["message"].startswith(
        "Block at lines 4-13: renamed copy of lines 3-12 of billing.settle_invoices"
    )
    assert warning["range"] == span(3, 4, 3, 13)

    [lens] = editor.lenses("routes.py")
    assert lens["title"].startswith("Block at lines 4-13: 1 clone")
    editor.run(lens)
    shown = editor.next("window/showDocument")
    assert (shown["uri"], shown["selection"]) == (editor.uri("billing.py"), span(2, 4, 12, 0))

    hover = editor.about("hover", editor.uri("routes.py"), position=span(3, 6)["start"])["contents"]["value"]
    assert hover.startswith("Compared with lines 3-12 of `settle_invoices`") and "attempts -> tries" in hover

    actions = editor.actions("routes.py", span(8))
    editor.run(actions["Compare with lines 3-12 of billing.settle_invoices"]["command"])
    diff = Path(to_fs_path(editor.next("window/showDocument")["uri"])).read_text()
    assert "\n-attempts = 0\n" in diff and "\n+tries = 0\n" in diff and "def " not in diff


def test_a_block_and_a_function_on_one_line_each_lead_to_their_own_twins(start):
    block = BRACED.format(declare="let", end=";")
    function = f"function trim(rows, limit) {BRACED_BODY}"
    files = {"a.js": function.replace("{\n", "{ " + block, 1), "c.js": f"start();\n{block}"}
    editor = start(files | {"b.js": files["a.js"].replace("rows.remove(i)", "rows.drop(i)")})
    editor.show("a.js", language="javascript")
    editor.pushed("a.js", 2)
    function, block = (editor.run(one) for one in editor.lenses("a.js"))
    assert (function["site"]["kind"], function["matches"][0]["site"]["path"]) == ("function", "b.js")
    assert (block["site"]["kind"], block["matches"][0]["site"]["path"]) == ("block", "c.js")
    assert "Go to b.trim" in editor.actions("a.js", span(0, 10))
    assert "Go to lines 2-13 of c.js" in editor.actions("a.js", span(0, 32))


def test_find_searches_for_selected_statements_and_for_code_outside_functions(start):
    editor = start({"a.py": inside(SETTLE), "b.py": inside(PARSE_HEADERS), "run.py": f"import os\n{RETRY}"})

    def find(name, selection):
        editor.show(name)
        ranking = editor.request("clonelens/find", {"uri": editor.uri(name), "range": selection})
        sites = [ranking["site"], *(match["site"] for match in ranking["matches"])]
        return [(site["path"], site["startLine"], site["endLine"]) for site in sites[:3]]

    assert find("a.py", span(3, 0, 11)) == [("a.py", 4, 11), ("b.py", 4, 11), ("run.py", 3, 10)]
    assert find("run.py", span(1)) == [("run.py", 2, 11), ("a.py", 3, 12), ("b.py", 3, 12)]


def test_closed_templates_get_their_warnings(start):
    editor = start({"a.html": CARD, "b.html": CARD}, options={"scope": "workspace"})
    [warning] = editor.pushed("a.html", 1)
    assert warning["message"] == "Block at lines 1-9: identical copy of lines 1-9 of b.html"


def component(name, markup):
    children = textwrap.indent(markup, " " * 6)
    return f"function {name}() {{\n  return (\n    <main>\n{children}    </main>\n  );\n}}\n"


def test_accepting_writes_the_comment_of_the_place_and_the_warning_goes(start):
    handler = f"<button onClick={{(rows, limit) => {BRACED_BODY}}}>Trim</button>\n"
    script = f"function trim(rows, limit) {BRACED_BODY}"
    filler = "".join(f'<Row{n} size={{{n}}} on{n}="x" {"wide " * n}/>\n' for n in range(20))
    cases = {
        "block.py": (inside(SETTLE), "    # clonelens: ignore-start\n    attempts = 0\n"),
        "handler.jsx": (component("A", filler + handler), "{/* clonelens: ignore-start */}\n      <button"),
        "attribute.jsx": (
            component("B", filler + handler.replace(" on", "\non")),
            "// clonelens: ignore-start",
        ),
        "card.tsx": (component("C", filler + CARD), "</section>\n      {/* clonelens: ignore-end */}\n"),
        "card.vue": (f"<template>\n{CARD}</template>\n", "<!-- clonelens: ignore-start -->\n<section"),
        "card.html": (f"{{% load x %}}\n{CARD}".replace("\n", "\r\n"), "{# clonelens: ignore-start #}\r\n"),
        "card.erb": (CARD, "<%# clonelens: ignore-start %>\n<section"),
        "card.svelte": (f'<hr\n  id="x">{CARD}', '"x"><!-- clonelens: ignore-start --><section'),
        "script.vue": (f"<script>\n{script}</script>\n", "<script>\n// clonelens: ignore\n"),
        "script.html": (f"<script>{script}</script>\n", "<script>/* clonelens: ignore-start */function"),
    }
    twins = {"b.py": inside(SHORTEST_PATH), "b.js": script, "b.html": CARD}
    editor = start(twins | {"b.jsx": f"export const card = (\n{CARD});\n"})
    for name, (text, expected) in cases.items():
        editor.show(name, text, language="")
        [warning] = editor.pushed(name, 1)
        accept = editor.actions(name, warning["range"])["Accept this copy"]
        accepted = edited(text, accept["edit"]["changes"][editor.uri(name)])
        assert expected in accepted, accepted
        editor.edit(name, accepted)
        assert editor.pushed(name) == [], name
        editor.close(editor.uri(name))


def test_accepting_never_changes_what_a_page_shows(start):
    editor = start({"b.html": CARD})

    def accepted(name, text):
        editor.show(name, text, language="")
        [warning] = editor.pushed(name, 1)
        action = editor.actions(name, warning["range"]).get("Accept this copy")
        editor.close(editor.uri(name))
        return action and edited(text, action["edit"]["changes"][editor.uri(name)])

    assert accepted("area.html", f"<textarea>\n{CARD}</textarea>\n") is None
    assert accepted("raw.jinja", f"{{% raw %}}\n{CARD}{{% endraw %}}\n") is None
    assert accepted("django.html", f"{{% load x %}}{{% verbatim %}}\n{CARD}{{% endverbatim %}}\n") is None
    marked = f"<!-- clonelens: ignore-start -->{CARD.rstrip()}<!-- clonelens: ignore-end -->\n"
    assert accepted("pre.html", f"<pre>\n{CARD}</pre>\n") == f"<pre>\n{marked}</pre>\n"
    assert accepted("a.xhtml", f'<?xml version="1.0"?>{CARD}') == f'<?xml version="1.0"?>{marked}'
