from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from scripts.editor_client import RequestError
from tests.lsp.driver import BRACED_BODY, span
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH, write
from tests.utilities import NET, TEXT

FILES = {"billing.py": SETTLE, "pay.py": SETTLE_EDITED, "routes.py": SHORTEST_PATH}
SHOWN = {"window/showDocument": lambda _: {"success": True}}


def test_a_lens_leads_to_the_twin_or_offers_a_choice(start):
    editor = start(FILES, answers=SHOWN | {"window/showMessageRequest": lambda asked: asked["actions"][0]})
    editor.show("billing.py")
    [lens] = editor.lenses("billing.py")
    assert lens["title"].startswith("1 clone, ")
    editor.run(lens)
    shown = editor.next("window/showDocument")
    assert (shown["uri"], shown["selection"]) == (editor.uri("pay.py"), span(0, 4, 0, 13))

    editor.show("routes.py", SETTLE)
    editor.twins("billing.py", "pay.py", "routes.py")
    [lens] = editor.lenses("billing.py")
    assert lens["title"] == "2 clones, 100%"
    editor.run(lens)
    assert len(editor.next("window/showMessageRequest")["actions"]) == 2
    assert editor.next("window/showDocument")["uri"] == editor.uri("routes.py")


def test_a_client_without_a_menu_gets_the_matches_as_a_file(start, project):
    editor = start(FILES, {}, answers=SHOWN)
    editor.show("billing.py")
    editor.run(editor.actions("billing.py", span(4))["Find clones of this function"])
    listing = Path(to_fs_path(editor.next("window/showDocument")["uri"])).read_text()
    assert listing.startswith("Closest to settle_invoices\n\npay_bills (edited, ")
    assert f"\n    {project / 'pay.py'}\n" in listing


def test_hover_sums_up_renames_and_shows_what_really_differs(start):
    editor = start({"[x](y).py": SETTLE, "pay.py": SETTLE_EDITED})
    editor.show("pay.py")
    editor.pushed("pay.py", 1)
    text = editor.about("hover", editor.uri("pay.py"), position=span(0, 6)["start"])["contents"]["value"]
    heading, _, _, renames, *statements, _ = text.split("\n")
    assert heading.startswith("Compared with `settle_invoices` in [\\[x\\](y).py:1](file:")
    assert "invoices -> bills" in renames
    assert statements == ['+ logger.info("paid %s", bill.number)']
    assert editor.about("hover", editor.uri("pay.py"), position=span(3, 9)["start"]) is None


def test_actions_go_to_the_twin_and_compare_with_it(start):
    editor = start(FILES, answers=SHOWN)
    editor.show("pay.py")
    editor.pushed("pay.py", 1)
    assert not editor.actions("pay.py", span(5), triggerKind=2)
    actions = editor.actions("pay.py", span(5))
    editor.run(actions["Go to billing.settle_invoices"]["command"])
    assert editor.next("window/showDocument")["uri"] == editor.uri("billing.py")

    editor.run(actions["Compare with billing.settle_invoices"]["command"])
    diff = Path(to_fs_path(editor.next("window/showDocument")["uri"])).read_text()
    assert diff.startswith("--- billing.py:1 settle_invoices\n+++ pay.py:1 pay_bills\n")
    assert '\n+        logger.info("paid %s", bill.number)\n' in diff


def test_an_action_shows_the_plan_for_the_family(start):
    editor = start(FILES, answers=SHOWN)
    editor.show("pay.py")
    editor.pushed("pay.py", 1)
    editor.run(editor.actions("pay.py", span(5))["Plan the merge"]["command"])
    plan = Path(to_fs_path(editor.next("window/showDocument")["uri"])).read_text(encoding="utf-8")
    assert plan.startswith("Merging both copies") and "A: 1 of 2 |" in plan
    [family] = editor.request("clonelens/families", {})["families"]
    assert editor.request("clonelens/explain", {"id": family["id"]})["text"] == plan


def test_accepting_writes_the_comment_of_the_language_and_leaves_the_other_copies(start):
    method = f"\t@Override\n\tint trim(List<Row> rows, int limit) {BRACED_BODY}"
    java = f"class A {{\n{method}}}\n".replace("\n", "\r\n")
    editor = start({"A.java": java, "B.java": java, "a.py": SETTLE, "b.py": SETTLE, "c.py": SETTLE})
    for name, text, line, at, comment in [
        ("A.java", java, 2, 1, "\t// clonelens: ignore\r\n"),
        ("a.py", SETTLE, 0, 0, "# clonelens: ignore\n"),
    ]:
        editor.show(name)
        editor.pushed(name, 1)
        [edit] = editor.actions(name, span(line))["Accept this copy"]["edit"]["changes"][editor.uri(name)]
        assert edit == {"range": span(at), "newText": comment}
        lines = text.splitlines(keepends=True)
        editor.edit(name, "".join([*lines[:at], comment, *lines[at:]]))
        assert editor.pushed(name) == []
    editor.show("b.py")
    editor.twins("b.py", "c.py")


def test_find_ranks_the_matches_of_a_function_or_a_selection(start):
    accepted = f"# clonelens: ignore\n{SETTLE_RENAMED}"
    editor = start(FILES | {"kept.py": accepted, "headers.py": PARSE_HEADERS})
    editor.show("billing.py", f"import os\n{SETTLE}")

    def find(selection):
        ranking = editor.run(editor.actions("billing.py", selection)[title(selection)])
        return ranking["site"]["name"], [match["site"]["path"] for match in ranking["matches"]]

    def title(selection):
        return (
            f"Find clones of {'this function' if selection['start'] == selection['end'] else 'the selection'}"
        )

    name, paths = find(span(4))
    assert (name, paths[:2]) == ("settle_invoices", ["kept.py", "pay.py"])
    assert editor.next("window/showMessageRequest")["actions"][0]["title"].endswith("kept.py:2")
    name, paths = find(span(3, 0, 14))
    assert (name, sorted(paths[:2])) == ("settle_invoices", ["kept.py", "pay.py"])
    with pytest.raises(RequestError, match="Put the cursor in a function"):
        find(span(0))
    for arguments in ([], [7], [{"uri": editor.uri("closed.py"), "range": span(0)}]):
        with pytest.raises(RequestError, match=r"bad arguments|not an open source file"):
            editor.run({"command": "clonelens.findClones", "arguments": arguments})


def test_a_search_by_words_covers_unsaved_text_and_libraries(start, tmp_path):
    write(tmp_path, {"library/net.py": NET + PARSE_HEADERS})
    editor = start(FILES, options={"references": [str(tmp_path / "library")], "profile": "fast"})
    editor.show("untitled:1", TEXT + PARSE_HEADERS)
    editor.twins("untitled:1", (tmp_path.resolve() / "library/net.py").as_uri())

    def best(words):
        hits = editor.run({"command": "clonelens.searchFunctions", "arguments": [words]})["hits"]
        return hits and (hits[0]["site"]["name"], hits[0]["signature"], hits[0]["isWeak"])

    assert best("a slug for a title") == ("slugify", "def slugify(title)", False)
    assert editor.next("window/showMessageRequest")["actions"][0]["title"].startswith("def slugify(title)")
    assert best("backoff")[0] == "call_with_backoff"


def test_a_scan_reports_progress_and_keeps_closed_files_current(start, project):
    editor = start(FILES)
    overview = editor.run({"command": "clonelens.scanWorkspace"}, workDoneToken="scan")
    assert [[site["path"] for site in family["members"]] for family in overview["families"]] == [
        ["billing.py", "pay.py"]
    ]
    kinds = [one["value"]["kind"] for one in editor.received["$/progress"] if one["token"] == "scan"]
    assert (kinds[0], kinds[-1]) == ("begin", "end")
    assert editor.next("window/showMessage")["message"].startswith("1 likely family")
    editor.twins("billing.py", "pay.py")
    editor.twins("pay.py", "billing.py")
    (project / "pay.py").unlink()
    assert editor.pushed("billing.py", 0) == editor.pushed("pay.py", 0) == []


def test_a_client_with_views_gets_status_and_data_instead_of_commands(start):
    editor = start(FILES, options={"views": True})
    assert editor.capabilities["executeCommandProvider"]["commands"] == []

    def revision():
        status = editor.received.get("clonelens/status", [{}])[-1]
        return status.get("state") == "ready" and status["revision"]

    before = editor.until(revision)
    editor.show("routes.py", SETTLE_RENAMED)
    editor.until(lambda: revision() > before)
    [family] = editor.request("clonelens/families", {})["families"]
    assert (len(family["members"]), family["removableLines"]) == (3, 30)
    page = editor.request("clonelens/report", {})
    assert page["base"] == editor.uri("") and "close_bills" in page["html"]
