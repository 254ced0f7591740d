"""What makes room for a copy, what an update keeps, and which twin is blamed."""

from pathlib import Path

import pytest

from tests.blocks import HOSTS, RETRY, inside
from tests.gate.samples import CARD, PAIR
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_RENAMED

EXEMPTED = "# clonelens: ignore reference\n" + SETTLE


def record(gate):
    assert gate.run("--update-baseline").code == 0
    gate.git("add", "clonelens-baseline.json")
    gate.git("commit", "--message=record")


def test_a_recorded_backup_leaves_no_room(repository):
    repository.commit({"a.py": SETTLE, "a.html": CARD})
    repository.change({"backup.py": SETTLE, "backup.html": CARD})
    record(repository)
    repository.change({"backup.py": None, "backup.html": None, "b.py": SETTLE_RENAMED, "b.html": CARD})
    assert repository.check().new == ["b.html:b.html", "b.py:close_bills"]


@pytest.mark.parametrize(("new", "code"), [("b.py", 1), ("moved/backup.py", 0)])
def test_a_recorded_backup_leaves_no_room_in_a_clone_of_one_commit(repository, monkeypatch, new, code):
    repository.commit({"a.py": SETTLE})
    repository.change({"backup.py": SETTLE})
    record(repository)
    repository.commit({"backup.py": None, new: SETTLE_RENAMED})
    repository.git("clone", "--depth=1", repository.folder.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    result = repository.check()
    assert (result.code, "did not track" in result.out) == (code, bool(code))


def test_a_tracked_copy_may_move_in_a_clone_of_one_commit(repository, monkeypatch):
    repository.commit(PAIR)
    record(repository)
    repository.commit({"closing.py": None, "moved.py": SETTLE_RENAMED})
    repository.git("clone", "--depth=1", repository.folder.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    assert repository.check().code == 0


def test_a_copy_that_was_committed_after_its_record_may_move(repository):
    repository.change(PAIR)
    record(repository)
    repository.commit()
    repository.change({"closing.py": None, "moved.py": SETTLE_RENAMED})
    assert repository.check().code == 0


@pytest.mark.parametrize("text", [SETTLE, EXEMPTED], ids=["plain", "exempted"])
def test_a_deleted_test_leaves_no_room_in_the_product(known, text):
    gate = known({"billing.py": SETTLE, "tests/test_a.py": text})
    gate.change({"tests/test_a.py": None, "closing.py": SETTLE_RENAMED})
    assert gate.check().new == ["closing.py:close_bills"]


def test_a_deleted_exempted_copy_leaves_no_room(known):
    gate = known({"billing.py": SETTLE, "old.py": EXEMPTED})
    gate.change({"old.py": None, "closing.py": SETTLE_RENAMED})
    assert gate.check().new == ["closing.py:close_bills"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tests/test_a.py", inside(HOSTS[1])),
        ("tests/helpers.py", RETRY),
        ("old.py", "# clonelens: ignore\n" + inside(HOSTS[1])),
        ("old.py", inside(HOSTS[1], f"# clonelens: ignore-start\n{RETRY}# clonelens: ignore-end\n")),
    ],
    ids=["test", "loose in a test", "exempted function", "exempted region"],
)
def test_a_block_that_is_deleted_where_none_counted_leaves_no_room(known, name, text):
    gate = known({"a.py": inside(HOSTS[0]), name: text})
    gate.change({name: None, f"moved/{name}": text})
    assert gate.check().new == []
    gate.change({f"moved/{name}": None, "http.py": inside(HOSTS[2])})
    assert gate.check().new == ["http.py:parse_headers"]


def test_a_deleted_block_of_the_same_shape_leaves_no_room(known):
    def form(*fields):
        rows = (
            f'  <label for="{one}" title="Your {one}">The {one}<input id="{one}" name="{one}"></label>\n'
            for one in fields
        )
        return f"<form>\n{''.join(rows)}</form>\n"

    address, card = (
        form("street", "town", "zip", "state", "land"),
        form("number", "owner", "month", "year", "pin"),
    )
    gate = known({"address.html": address, "card.html": card})
    assert gate.run("--min-score=0.6").code == 0
    gate.change({"card.html": None, "delivery.html": address})
    assert gate.check().new == ["delivery.html:delivery.html"]


def test_a_helper_may_move_from_the_tests_to_the_product(known):
    gate = known({"tests/test_a.py": SETTLE, "tests/test_b.py": SETTLE})
    gate.change({"tests/test_a.py": None, "billing.py": SETTLE})
    assert gate.check().new == []


def test_a_folder_that_only_sounds_like_tests_is_judged(known):
    gate = known({"lab_tests/billing.py": SETTLE})
    gate.change({"lab_tests/closing.py": SETTLE_RENAMED})
    assert gate.check().new == ["lab_tests/closing.py:close_bills"]
    gate.change({"lab_tests/more/test_it.py": "pass\n"})
    assert gate.check().new == []


@pytest.mark.parametrize("pattern", ["legacy/", "b.py"])
def test_lifting_an_exclusion_fails_only_later_copies(repository, pattern):
    repository.change({"a.py": SETTLE, "legacy/b.py": SETTLE, "clonelens.toml": f'exclude = ["{pattern}"]'})
    repository.run("--update-baseline")
    repository.commit()
    repository.change({"clonelens.toml": None})
    result = repository.check()
    assert result.code == 0 and "were left out" in result.document["notices"][0]
    repository.change({"legacy/c.py": SETTLE_RENAMED})
    assert repository.check().new == ["legacy/c.py:close_bills"]


@pytest.mark.parametrize("option", ["--no-blocks", "--min-tokens=500"])
def test_an_update_under_narrower_settings_keeps_the_records(repository, option):
    repository.commit({**PAIR, "a.html": CARD, "b.html": CARD})
    record(repository)
    before = Path("clonelens-baseline.json").read_text()
    assert "4 copies" in repository.run("--update-baseline", option).out
    assert Path("clonelens-baseline.json").read_text() == before


def test_of_two_unrecorded_twins_the_later_is_blamed(repository):
    repository.commit({"http.py": PARSE_HEADERS})
    record(repository)
    repository.commit({"z.py": SETTLE})
    repository.change({"a.py": SETTLE_RENAMED})
    assert repository.check().new == ["a.py:close_bills"]
    repository.commit()
    repository.commit({"z.py": "import os\n" + SETTLE})
    assert repository.check().new == ["a.py:close_bills"]


def test_the_later_are_blamed_among_many_twins_and_after_many_edits(repository):
    repository.commit({"http.py": PARSE_HEADERS})
    record(repository)
    repository.commit({"z.py": SETTLE})
    repository.commit({f"a{number}.py": SETTLE_RENAMED for number in range(45)})
    for number in range(12):
        repository.commit({"z.py": f"LIMIT = {number}\n{SETTLE}"})
    findings = repository.check().findings
    assert len(findings) == 45 and not any(one["path"] == "z.py" for one in findings)


@pytest.mark.parametrize("moved", ["b.py", "z.py"])
@pytest.mark.parametrize(
    ("folder", "comment"), [("tests/", ""), ("", "# clonelens: ignore\n")], ids=["a test", "exempted"]
)
def test_a_copy_may_move_together_with_an_equal_one_that_lends_no_room(known, folder, comment, moved):
    old, new = ("a.py", f"{folder}y.py") if moved == "b.py" else ("y.py", f"{folder}c.py")
    gate = known({folder + old: comment + SETTLE, "m.py": SETTLE, "d.py": SETTLE_RENAMED})
    gate.change({folder + old: None, new: comment + SETTLE, "m.py": None, moved: SETTLE})
    assert gate.check().new == []


@pytest.mark.parametrize(
    ("name", "twin", "exempted"),
    [
        ("settle_invoices", SETTLE_RENAMED, EXEMPTED),
        (
            "shortest_path",
            inside(HOSTS[0]),
            inside(HOSTS[1], f"# clonelens: ignore-start\n{RETRY}# clonelens: ignore-end\n"),
        ),
    ],
    ids=["function", "block"],
)
def test_taking_the_comment_off_an_exempted_copy_fails(known, name, twin, exempted):
    gate = known({"a.py": exempted, "b.py": twin})
    gate.change({"a.py": "".join(one for one in exempted.splitlines(True) if "clonelens:" not in one)})
    assert gate.check().new == [f"a.py:{name}"]
    gate.change({"b.py": None})
    assert gate.check().new == []


def test_taking_the_comments_off_both_copies_fails_one(known):
    gate = known({"a.py": EXEMPTED, "b.py": f"# clonelens: ignore\n{SETTLE_RENAMED}"})
    gate.change({"a.py": SETTLE, "b.py": SETTLE_RENAMED})
    assert len(gate.check().new) == 1
