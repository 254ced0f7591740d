"""Lists that a client keeps stay true while the code moves, changes or goes."""

from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from scripts.editor_client import RequestError
from tests.blocks import inside
from tests.lsp.driver import span
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_RENAMED, SHORTEST_PATH

SHOWN = {"window/showDocument": lambda _: {"success": True}}
TWELVE = "import os\n" * 12


def members(editor):
    return [site for one in editor.request("clonelens/families", {})["families"] for site in one["members"]]


def test_a_site_follows_its_function_through_edits_until_that_is_gone(start):
    editor = start({"a.py": SETTLE, "b.py": f"{SETTLE_RENAMED}\n{SHORTEST_PATH}"}, answers=SHOWN)
    site, twin = members(editor)
    editor.show("b.py", TWELVE + SETTLE_RENAMED.replace("0.015", "0.02"))
    editor.run({"command": "clonelens.goToTwin", "arguments": [twin]})
    assert editor.next("window/showDocument")["selection"] == span(12, 4, 12, 15)
    editor.run({"command": "clonelens.compareWithClone", "arguments": [{"site": site, "twin": twin}]})
    diff = Path(to_fs_path(editor.next("window/showDocument")["uri"])).read_text()
    assert "\n@@ -13,15 +1,15 @@\n" in diff and "0.02" in diff and "import" not in diff

    editor.edit("b.py", f"{SHORTEST_PATH}\n{SETTLE_RENAMED.replace('close_', 'end_')}")
    [later] = editor.request("clonelens/follow", {"sites": [twin]})
    assert (later["name"], later["startLine"]) == ("end_bills", 17)
    editor.edit("b.py", PARSE_HEADERS)
    with pytest.raises(RequestError, match=r"b\.py:1 is gone"):
        editor.run({"command": "clonelens.goToTwin", "arguments": [twin]})
    forged = [site | {"mark": mark} for mark in ("", "x block 1 2", site["mark"] + "999", site["mark"] + "²")]
    assert editor.request("clonelens/follow", {"sites": forged}) == [None] * 4


def test_a_block_and_the_lines_of_a_report_follow_a_change_on_disk(start, project):
    editor = start({"a.py": inside(SETTLE), "b.py": inside(SHORTEST_PATH)})
    _, block = members(editor)
    page = editor.request("clonelens/report", {})["name"]
    longer = inside(SHORTEST_PATH).replace("        clock", "        cache.drop(request)\n        clock")
    (project / "b.py").write_text(TWELVE + longer)
    editor.request("clonelens/scan", {})
    [later] = editor.request("clonelens/follow", {"sites": [block]})
    assert (later["startLine"], later["endLine"]) == (15, 25)
    asked = ({"page": page, "uri": block["uri"], "line": line} for line in (3, 12))
    assert [editor.request("clonelens/followLine", one) for one in asked] == [15, 25]


def test_a_buffer_whose_file_is_gone_is_a_copy_only_while_it_has_unsaved_changes(start, project):
    editor = start({"a.py": SETTLE.replace("\n", "\r\n"), "other.py": SHORTEST_PATH})
    editor.show("a.py", SETTLE)
    editor.pushed("a.py")
    (project / "a.py").rename(project / "b.py")
    assert editor.request("clonelens/scan", {})["families"] == []
    editor.show("b.py")
    assert editor.pushed("b.py") == editor.pushed("a.py") == []

    editor.edit("a.py", f"{SETTLE}\n")
    editor.twins("b.py", "a.py")
    (project / "a.py").write_text(f"{SETTLE}\n")
    editor.notify("textDocument/didSave", {"textDocument": {"uri": editor.uri("a.py")}})
    assert len(members(editor)) == 2
    (project / "a.py").rename(project / "a.txt")
    editor.twins("b.py")
    (project / "a.txt").rename(project / "a.py")
    editor.twins("a.py", "b.py")
