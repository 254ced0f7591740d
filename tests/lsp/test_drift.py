from tests.lsp.driver import edited, span
from tests.support import SETTLE, SETTLE_RENAMED


def fixed(text):
    return text.replace("due_date > today", "due_date >= today")


def test_a_fix_points_at_the_copies_that_lack_it_until_they_have_it(start, project):
    editor = start({"a.py": SETTLE, "b.py": SETTLE_RENAMED, "c.py": SETTLE})
    editor.show("a.py")
    editor.twins("a.py", "b.py", "c.py")
    editor.edit("a.py", "# Note\n" + SETTLE.replace("amount", "owed").replace("settle_", "clear_"))
    assert editor.pushed("a.py", code="drift") == []

    editor.edit("a.py", fixed(SETTLE))
    [hint] = editor.pushed("a.py", code="drift")
    assert hint["message"] == "2 copies don't have this change"
    linked = {twin["location"]["uri"] for twin in hint["relatedInformation"]}
    assert linked == {editor.uri("b.py"), editor.uri("c.py")}
    assert editor.lenses("a.py")[-2]["title"] == hint["message"]
    assert "Go to b.close_bills, which lacks this change" in editor.actions("a.py", span(0))

    (project / "c.py").write_text(fixed(SETTLE))
    editor.until(lambda: "1 copy doesn't have" in str(editor.diagnostics[editor.uri("a.py")]))
    editor.show("b.py")
    editor.pushed("b.py", 1)
    editor.edit("b.py", fixed(SETTLE_RENAMED))
    assert editor.pushed("b.py", code="drift") == editor.pushed("a.py", 0, code="drift") == []


def test_an_edit_made_before_the_workspace_was_read_counts(start):
    editor = start({"a.py": SETTLE, "b.py": SETTLE_RENAMED})
    editor.show("a.py")
    editor.edit("a.py", fixed(SETTLE))
    assert editor.pushed("a.py", 1, code="drift")[0]["message"] == "1 copy doesn't have this change"


def test_adapting_a_fresh_paste_is_no_drift(start):
    editor = start({"a.py": SETTLE})
    editor.show("a.py")
    editor.pushed("a.py")
    editor.edit("a.py", f"{SETTLE}\n{SETTLE}")
    editor.pushed("a.py", 2)
    editor.edit("a.py", f"{fixed(SETTLE)}\n{SETTLE}")
    assert editor.pushed("a.py", code="drift") == []


def test_the_hint_outlives_the_tab_and_the_server_and_ends_with_the_commit(start, repository):
    repository.commit({"a.py": SETTLE, "b.py": SETTLE_RENAMED.replace("\n", "\r\n")})
    repository.change({"a.py": fixed(SETTLE)})
    editor = start()
    for _ in range(2):
        editor.show("a.py")
        assert editor.pushed("a.py", 1, code="drift")[0]["message"] == "1 copy doesn't have this change"
        editor.close(editor.uri("a.py"))
        editor.until(lambda: not editor.diagnostics[editor.uri("a.py")]["diagnostics"])
    editor.show("a.py")
    editor.pushed("a.py", 1, code="drift")
    repository.commit()
    editor.pushed("a.py", 0, code="drift")


def test_a_checkout_is_no_change_whether_or_not_the_editor_has_reloaded(start, repository):
    repository.commit({"a.py": SETTLE, "b.py": SETTLE_RENAMED})
    repository.git("checkout", "-b", "fix")
    repository.commit({"a.py": fixed(SETTLE), "c.py": SETTLE})
    editor = start()
    editor.show("a.py")
    editor.twins("a.py", "b.py", "c.py")
    repository.git("checkout", "main")
    editor.twins("a.py", "b.py")
    assert editor.pushed("a.py", code="drift") == []
    editor.edit("a.py", SETTLE)
    assert editor.pushed("a.py", code="drift") == []
    editor.edit("a.py", fixed(SETTLE))
    editor.pushed("a.py", 1, code="drift")


def test_adapting_a_file_that_came_after_the_commit_is_no_drift(start, repository):
    repository.commit({"a.py": SETTLE})
    editor = start({"b.py": SETTLE})
    editor.show("b.py")
    editor.pushed("b.py", 1)
    editor.edit("b.py", fixed(SETTLE))
    assert editor.pushed("b.py", code="drift") == []


def test_a_checkout_under_unsaved_changes_is_no_change_until_they_are_saved(start, repository, project):
    repository.commit({"a.py": SETTLE, "b.py": SETTLE_RENAMED})
    repository.git("checkout", "-b", "fix")
    repository.commit({"a.py": fixed(SETTLE), "c.py": SETTLE})
    editor = start()
    editor.show("a.py")
    editor.edit("a.py", unsaved := f"# Note\n{fixed(SETTLE)}")
    editor.twins("a.py", "b.py", "c.py")
    repository.git("checkout", "main")
    editor.twins("a.py", "b.py")
    editor.edit("a.py", unsaved := f"#{unsaved}")
    assert editor.pushed("a.py", code="drift") == []
    (project / "a.py").write_text(unsaved)
    editor.notify("textDocument/didSave", {"textDocument": {"uri": editor.uri("a.py")}})
    editor.pushed("a.py", 1, code="drift")


def test_the_hint_follows_files_that_were_moved_since_the_commit(start, repository):
    repository.commit({"a.py": SETTLE, "b.py": SETTLE_RENAMED})
    repository.git("mv", "a.py", "y.py")
    repository.git("mv", "b.py", "z.py")
    editor = start()
    editor.show("y.py")
    editor.twins("y.py", "z.py")
    editor.edit("y.py", fixed(SETTLE))
    assert len(editor.pushed("y.py", code="drift")) == 1
    changes = editor.actions("y.py", span(0))["Apply this change to 1 copy"]["edit"]["changes"]
    assert edited(SETTLE_RENAMED, changes[editor.uri("z.py")]) == fixed(SETTLE_RENAMED)


def test_a_repository_that_is_made_while_the_server_runs_counts(start, request):
    editor = start({"a.py": SETTLE, "b.py": SETTLE_RENAMED})
    editor.show("a.py")
    editor.edit("a.py", fixed(SETTLE))
    editor.pushed("a.py", 1, code="drift")
    request.getfixturevalue("repository").commit({"a.py": fixed(SETTLE)})
    editor.pushed("a.py", 0, code="drift")
