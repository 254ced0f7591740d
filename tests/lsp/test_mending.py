"""Carrying a change to the copies, from the drift hint and from the audit."""

from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from scripts.editor_client import RequestError
from tests.blocks import RETRY, RETRY_RENAMED, inside
from tests.lsp.driver import FILE_EVENTS, PLAIN, edited, span
from tests.lsp.test_notebooks import NOTEBOOKS, item, show
from tests.support import SETTLE, SETTLE_RENAMED, SHORTEST_PATH, notebook

EDITS = {"documentChanges": True, "changeAnnotationSupport": {}}
PREVIEWING = PLAIN | {"workspace": {"applyEdit": True, "workspaceEdit": EDITS}}
TAKEN = {
    "workspace/applyEdit": lambda _: {"applied": True},
    "window/showDocument": lambda _: {"success": True},
}


def guarded(text, name="invoice"):
    line = f"        if {name}.paid or"
    return text.replace(line, f"        if {name} is None:\n            continue\n{line}")


def test_one_previewed_edit_gives_each_copy_the_change_in_its_own_names(start):
    saved = "\ufeff" + SETTLE_RENAMED.replace("\n", "\r\n")
    editor = start({"a.py": SETTLE, "b.py": saved, "c.py": SETTLE}, PREVIEWING, answers=TAKEN)
    editor.show("a.py")
    editor.show("c.py", unsaved := f"# Unsaved\n{SETTLE}\n{SETTLE_RENAMED}")
    editor.pushed("a.py", 1)
    editor.edit("a.py", guarded(SETTLE))
    editor.pushed("a.py", 1, code="drift")
    edit = editor.actions("a.py", span(0))["Apply this change to 3 copies"]["edit"]
    assert [one["needsConfirmation"] for one in edit["changeAnnotations"].values()] == [True]
    closed, opened = edit["documentChanges"]
    assert closed["textDocument"] == {"uri": editor.uri("b.py"), "version": None}
    assert opened["textDocument"] == {"uri": editor.uri("c.py"), "version": 1}
    assert edited(saved[1:], closed["edits"]) == guarded(SETTLE_RENAMED, "bill").replace("\n", "\r\n")
    assert edited(unsaved, opened["edits"]) == guarded(guarded(unsaved), "bill")

    lens = editor.lenses("a.py")[-1]
    assert (lens["title"], editor.run(lens)) == (
        "Apply this change to 3 copies",
        [editor.uri("b.py"), editor.uri("c.py")],
    )
    assert editor.next("workspace/applyEdit")["edit"] == edit


def test_a_copy_that_the_change_does_not_fit_is_named_and_left_alone(start, project):
    files = {"a.py": SETTLE, "b.py": SETTLE_RENAMED, "c.py": SETTLE, "d.ipynb": notebook(SETTLE)}
    editor = start(files, FILE_EVENTS, answers=TAKEN)
    editor.show("a.py")
    editor.pushed("a.py", 1)
    editor.edit("a.py", guarded(SETTLE))
    editor.pushed("a.py", 1, code="drift")
    (project / "c.py").write_text(f"# No event has told of this.\n{SETTLE}")
    actions = editor.actions("a.py", span(0))
    assert list(actions["Apply this change to 1 copy"]["edit"]["changes"]) == [editor.uri("b.py")]
    assert "Go to c.settle_invoices, which this change does not fit" in actions

    editor.run(actions["Preview this change in the copies"]["command"])
    preview = Path(to_fs_path(editor.next("window/showDocument")["uri"])).read_text()
    assert "\n+        if bill is None:\n" in preview
    editor.run(editor.lenses("a.py")[-1])
    said = editor.next("window/showMessage")["message"]
    assert preview.startswith(said) and "(c.py:1)" in said and "(d.ipynb, cell 1)" in said


def test_a_change_to_a_block_reaches_a_function_and_a_cell(start):
    def fixed(text):
        return text.replace("status < 500", "status <= 500")

    other = inside(SHORTEST_PATH, RETRY_RENAMED)
    editor = start({"a.py": inside(SETTLE), "b.py": other, "c.ipynb": notebook("x = 1", RETRY)}, NOTEBOOKS)
    show(editor, "c.ipynb", item(editor, "one", "x = 1"), item(editor, "two", RETRY))
    editor.show("a.py")
    editor.pushed("a.py", 1)
    editor.edit("a.py", fixed(inside(SETTLE)))
    editor.pushed("a.py", 1, code="drift")
    changes = editor.actions("a.py", span(5))["Apply this change to 2 copies"]["edit"]["changes"]
    assert edited(other, changes[editor.uri("b.py")]) == fixed(other)
    assert edited(RETRY, changes["cell:two"]) == fixed(RETRY)


def test_the_audit_finds_a_missed_fix_and_mends_it_after_the_file_has_changed(start, repository):
    repository.commit({"a.py": SETTLE, "b.py": SETTLE_RENAMED})
    repository.commit({"a.py": guarded(SETTLE)})
    editor = start(answers=TAKEN)
    editor.show("a.py")
    [finding] = editor.run(editor.actions("a.py", span(0))["Audit copies for mistakes"])["findings"]
    assert (finding["site"]["path"], finding["line"], finding["problem"]) == ("b.py", 4, "missed fix")
    assert editor.next("window/showMessageRequest")["message"].startswith("1 likely mistake")

    editor.show("b.py", text := f"import os\n\n{SETTLE_RENAMED}")
    assert (
        editor.request("clonelens/followLine", {"page": "audit", "uri": editor.uri("b.py"), "line": 4}) == 6
    )
    assert editor.request("clonelens/mend", {"id": finding["id"]})
    mended = edited(text, editor.next("workspace/applyEdit")["edit"]["changes"][editor.uri("b.py")])
    assert mended == guarded(text, "bill")
    editor.edit("b.py", mended)
    with pytest.raises(RequestError, match="no longer finds"):
        editor.request("clonelens/mend", {"id": finding["id"]})


def test_a_closed_file_is_edited_only_if_no_editor_can_mistake_its_encoding(start, project):
    def tagged(text):
        return text.replace("invoice.paid or", 'invoice.tag == "日本語" or')

    for name, encoding in {"japanese.py": "sjis", "wide.py": "utf-16"}.items():
        (project / name).write_bytes(tagged(SETTLE).encode(encoding))
    editor = start({"a.py": tagged(SETTLE), "mac.py": tagged(SETTLE).replace("\n", "\r")})
    editor.show("a.py")
    editor.pushed("a.py", 1)
    editor.edit("a.py", new := tagged(guarded(SETTLE)))
    editor.pushed("a.py", 1, code="drift")
    changes = editor.actions("a.py", span(0))["Apply this change to 2 copies"]["edit"]["changes"]
    assert edited(tagged(SETTLE), changes[editor.uri("wide.py")]) == new
    assert edited(tagged(SETTLE).replace("\n", "\r"), changes[editor.uri("mac.py")]) == new.replace(
        "\n", "\r"
    )
    editor.show("japanese.py", tagged(SETTLE))
    editor.pushed("japanese.py", 1)
    assert "Apply this change to 3 copies" in editor.actions("a.py", span(0))


def test_a_change_at_the_end_of_a_cell_stays_in_that_cell(start):
    old = SETTLE.removesuffix("\n    return settled\n")
    editor = start({"a.py": f"{old}\n", "c.ipynb": notebook(old, old)}, NOTEBOOKS)
    show(editor, "c.ipynb", item(editor, "one", old), item(editor, "two", old))
    editor.show("a.py")
    editor.pushed("a.py", 1)
    for new in (f"{old}\n    return settled", old.removesuffix("    ledger.commit()")):
        editor.edit("a.py", f"{new}\n")
        editor.pushed("a.py", 1, code="drift")
        changes = editor.actions("a.py", span(0))["Apply this change to 2 copies"]["edit"]["changes"]
        assert [edited(old, changes[cell]) for cell in ("cell:one", "cell:two")] == [new, new]
