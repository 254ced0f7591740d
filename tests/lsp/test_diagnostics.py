import pytest

from tests.lsp.driver import BRACED_BODY, PLAIN, span
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH

PULLING = {
    "textDocument": {"diagnostic": {}},
    "workspace": {"diagnostics": {"refreshSupport": True}, "codeLens": {"refreshSupport": True}},
}


def test_a_paste_warns_on_both_sides_until_it_is_undone(start):
    editor = start({"billing.py": SETTLE, "routes.py": SHORTEST_PATH})
    editor.show("billing.py")
    editor.show("routes.py")
    assert editor.pushed("routes.py") == []

    editor.edit("routes.py", f"{SHORTEST_PATH}\n\n{SETTLE_EDITED}")
    [warning] = editor.pushed("routes.py")
    assert warning["message"].startswith("Edited copy of billing.settle_invoices, ")
    assert (warning["range"], warning["severity"]) == (span(17, 4, 17, 13), 2)
    assert [twin["location"] for twin in warning["relatedInformation"]] == [
        {"uri": editor.uri("billing.py"), "range": span(0, 4, 0, 19)}
    ]
    assert editor.pushed("billing.py", 1)[0]["message"].startswith("Edited copy of routes.pay_bills, ")

    editor.edit("routes.py", SHORTEST_PATH)
    assert editor.pushed("routes.py") == editor.pushed("billing.py", 0) == []

    editor.edit("routes.py", SETTLE)
    assert editor.pushed("billing.py", 1)[0]["message"] == "Identical copy of routes.settle_invoices"
    editor.close(editor.uri("routes.py"))
    assert editor.pushed("billing.py", 0) == editor.diagnostics[editor.uri("routes.py")]["diagnostics"] == []


def test_a_client_that_pulls_is_told_when_to_and_gets_no_pushes(start):
    editor = start({"billing.py": SETTLE, "routes.py": SHORTEST_PATH}, PULLING)
    billing = editor.uri("billing.py")
    editor.show("billing.py")
    assert editor.about("diagnostic", billing) == {"kind": "full", "items": []}

    editor.show("routes.py", SETTLE_RENAMED)
    assert len(editor.about("diagnostic", editor.uri("routes.py"))["items"]) == 1
    editor.next("workspace/diagnostic/refresh")
    editor.next("workspace/codeLens/refresh")
    assert len(editor.about("diagnostic", billing)["items"]) == len(editor.lenses(billing)) == 1
    assert editor.about("diagnostic", editor.uri("closed.py"))["items"] == []
    assert not editor.diagnostics


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 22), ("utf-16", 19), ("utf-32", 18)])
def test_columns_count_in_the_encoding_of_the_client(start, encoding, column):

    text = f"\f// \u2028\r\n/* é😀 */ function trim(rows, limit) {BRACED_BODY}"
    capabilities = PLAIN | {"general": {"positionEncodings": [encoding]}}
    editor = start({"a/same.js": text, "b/same.js": ("\n" + text).encode("utf-16")}, capabilities)
    editor.show("a/same.js", language="javascript")
    [warning] = editor.pushed("a/same.js", 1)
    assert editor.capabilities["positionEncoding"] == encoding
    assert warning["message"] == "Identical copy of b.same.trim"
    assert warning["range"] == span(1, column, 1, column + 4)
    assert warning["relatedInformation"][0]["location"] == {
        "uri": editor.uri("b/same.js"),
        "range": span(2, column, 2, column + 4),
    }


def test_one_file_under_several_names_is_not_its_own_clone(start, project):
    editor = start({"c+d.py": SETTLE, "other.py": PARSE_HEADERS})
    (project / "link.py").symlink_to(project / "c+d.py")
    spelled = f"{project.as_uri()}/c+%64.py"
    editor.show(f"git:{project}/c+d.py?ref=HEAD", SETTLE)
    editor.show("link.py")
    editor.show(spelled, SETTLE)
    assert editor.pushed("link.py") == editor.pushed(spelled) == []

    editor.close(editor.uri("link.py"))
    editor.show("untitled:Untitled-1", SETTLE_RENAMED)
    editor.twins("untitled:Untitled-1", spelled)
    editor.twins(spelled, "untitled:Untitled-1")
    assert not any(uri.startswith("git:") for uri in editor.diagnostics)


def test_replies_spell_a_linked_folder_as_the_client_does(start, project):
    (project / "real").mkdir()
    (project / "linked").symlink_to(project / "real")
    editor = start({"real/a.py": SETTLE, "real/ü b.py": SETTLE}, folders=["linked"])
    editor.show("linked/a.py")
    editor.twins("linked/a.py", "linked/ü b.py")


def test_unusable_and_ignored_files_neither_warn_nor_stop_the_server(start):
    files = {"a.py": SETTLE, "b.py": SETTLE, "broken.py": "def (:", "binary.py": b"\0\1\2" * 99}
    editor = start(files | {"out/.gitignore": "*", "out/c.py": SETTLE})
    for name in ("a.py", "broken.py", "out/c.py"):
        editor.show(name)
    editor.twins("a.py", "b.py")
    assert editor.pushed("broken.py") == editor.pushed("out/c.py") == []
    assert editor.request("clonelens/families", {})["skipped"][0].startswith("binary.py: ")


def test_a_count_that_was_cut_short_says_so(start):
    editor = start({"a.py": SETTLE, "many.py": SETTLE * 2000})
    editor.show("a.py")
    [warning] = editor.pushed("a.py", 1)
    assert warning["message"] == "Identical copy of many.settle_invoices (and 99+ more)"
    assert len(warning["relatedInformation"]) == 10
    assert editor.lenses("a.py")[0]["title"] == "100+ clones, 100%"
