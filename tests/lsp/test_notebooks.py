"""The server with a client that has a notebook editor, and with components."""

from tests.lsp.driver import BRACED_BODY, PLAIN, span
from tests.support import SETTLE, SETTLE_RENAMED, notebook

NOTEBOOKS = PLAIN | {"notebookDocument": {"synchronization": {}}}


def item(editor, name, text, language="python"):
    editor.versions[f"cell:{name}"] = 1
    return {"uri": f"cell:{name}", "languageId": language, "version": 1, "text": text}


def cell(opened):
    return {"kind": 1 if opened["languageId"] == "markdown" else 2, "document": opened["uri"]}


def show(editor, name, *items):
    whole = {"uri": editor.uri(name), "notebookType": "jupyter-notebook", "version": 0}
    params = {"notebookDocument": whole | {"cells": list(map(cell, items))}, "cellTextDocuments": items}
    editor.notify("notebookDocument/didOpen", params)


def change(editor, name, **cells):
    whole = {"uri": editor.uri(name), "version": 0}
    editor.notify("notebookDocument/didChange", {"notebookDocument": whole, "change": {"cells": cells}})


def type_in(editor, name, uri, selection, text):
    editor.versions[uri] += 1
    document = {"uri": uri, "version": editor.versions[uri]}
    change(
        editor, name, textContent=[{"document": document, "changes": [{"range": selection, "text": text}]}]
    )


def test_warnings_stay_on_their_cell_and_line(start):
    editor = start({"a.ipynb": notebook("## Prose", "a = '🙂\f'"), "b.py": SETTLE}, NOTEBOOKS)
    assert editor.capabilities["notebookDocumentSync"]["notebookSelector"]
    show(editor, "a.ipynb", item(editor, "prose", "## Prose", "markdown"), item(editor, "code", "a = '🙂\f'"))
    type_in(editor, "a.ipynb", "cell:code", span(0, 9), f"\n{SETTLE_RENAMED}")
    [warning] = editor.pushed("cell:code", 1)
    assert warning["range"] == span(1, 4, 1, 15)

    editor.show("b.py")
    editor.twins("b.py", "cell:code")
    added = item(editor, "new", "%time b = 1")
    change(
        editor,
        "a.ipynb",
        structure={"array": {"start": 0, "deleteCount": 0, "cells": [cell(added)]}, "didOpen": [added]},
    )
    editor.until(lambda: "close_bills (a.ipynb, cell 3)" in editor.pushed("b.py", 1)[0]["message"])

    actions = editor.actions("cell:code", span(1, 5))
    assert "-def settle_invoices" in editor.run(actions["Compare with b.settle_invoices"]["command"])
    [edit] = actions["Accept this copy"]["edit"]["changes"]["cell:code"]
    assert edit == {"range": span(1), "newText": "# clonelens: ignore\n"}
    found = editor.request("clonelens/twins", {"uri": "cell:code", "range": span(3)})
    assert (found["site"]["name"], found["matches"][0]["site"]["path"]) == ("close_bills", "b.py")

    editor.notify(
        "notebookDocument/didClose",
        {"notebookDocument": {"uri": editor.uri("a.ipynb")}, "cellTextDocuments": []},
    )
    editor.twins("b.py")
    editor.twins("cell:code")


def test_a_twin_in_a_closed_notebook_has_its_cell_and_its_line_on_disk(start):
    editor = start({"a.ipynb": notebook("a = 1", f"\n{SETTLE}"), "b.py": SETTLE})
    editor.show("b.py")
    editor.twins("b.py", "a.ipynb")
    [twin] = editor.request("clonelens/twins", {"uri": editor.uri("b.py"), "range": span(0)})["matches"]
    assert twin["site"]["nameLine"] == 13
    assert twin["site"]["cell"] == {"number": 2, "startLine": 2, "endLine": 16, "nameLine": 2}
    editor.show("a.ipynb", language="json")
    editor.pushed("a.ipynb", 1)
    assert "Accept this copy" not in editor.actions("a.ipynb", span(12))


def test_a_component_gets_its_scripts_comment_and_a_script_is_known_by_its_first_line(start):
    prune = f"function prune(rows, limit) {BRACED_BODY}"
    editor = start({"A.vue": f"<p />\n<script>\n{prune}</script>", "tool": f"#!/usr/bin/env node\n{prune}"})
    editor.show("tool", language="plaintext")
    editor.twins("tool", "A.vue")
    editor.show("A.vue", language="plaintext")
    editor.pushed("A.vue", 1)
    [edit] = editor.actions("A.vue", span(2))["Accept this copy"]["edit"]["changes"][editor.uri("A.vue")]
    assert edit["newText"] == "// clonelens: ignore\n"
