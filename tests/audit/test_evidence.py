import pytest

from clonelens.audit import hunks, missed_fixes
from tests.audit.samples import BOUND, GUARDED, LOOP, NOTIFY, UPLOAD, as_bills, changed
from tests.audit.test_ranking import scores
from tests.support import SETTLE

BILLS = as_bills(SETTLE)


def test_a_twin_that_was_edited_at_the_place_since_ranks_below_one_edited_before(repository):
    rough = changed(BILLS, "bill.paid or", "bill.paid or bill.void or")
    repository.commit({"invoices.py": SETTLE, "before.py": rough, "since.py": rough})
    repository.commit({"before.py": BILLS})
    repository.commit({"invoices.py": GUARDED})
    repository.commit({"since.py": BILLS})
    found = scores(repository)
    assert found["before.py"] > 1.25 * found["since.py"]


def test_a_change_that_several_copies_got_ranks_above_one_that_one_got(repository):
    kinds = ("fee", "fine", "toll")
    others = {f"{kind}s.py": SETTLE.replace("invoice", kind) for kind in kinds}
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS, **others})
    swap = ("ledger.commit()", "ledger.commit_safely()")
    repository.commit({"invoices.py": changed(SETTLE, *swap)})
    alone = scores(repository)["bills.py"]
    repository.commit({name: changed(text, *swap) for name, text in others.items()})
    assert scores(repository)["bills.py"] > 2 * alone


def test_a_twin_that_got_another_change_together_with_its_copy_ranks_higher(repository):
    rough, bills = (changed(one, "ledger.commit()", "ledger.flush(1 + 2)") for one in (SETTLE, BILLS))
    repository.commit({"invoices.py": rough, "paired.py": bills, "apart.py": BILLS})
    repository.commit({"invoices.py": SETTLE, "paired.py": BILLS})
    repository.commit({"invoices.py": GUARDED})
    found = scores(repository)
    assert found["paired.py"] > found["apart.py"] + 0.03


def test_a_guard_on_a_new_parameter_is_not_likely(repository):
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS})
    guard = LOOP + "        if invoice is skipped:\n            continue\n"
    repository.commit({"invoices.py": changed(SETTLE, "today)", "today, skipped)", LOOP, guard)}, "Avoid it")
    assert scores(repository)["bills.py"] < 0.15


def test_of_too_many_places_the_most_promising_are_judged_and_the_rest_are_counted(repository, monkeypatch):
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS, "upload.py": UPLOAD, "notify.py": NOTIFY})
    repository.commit({"invoices.py": GUARDED}, "Avoid a crash")
    repository.commit({"upload.py": changed(UPLOAD, "sleep(pause)", "sleep(pause * 2 + jitter(1, 2))")})
    whole = repository.document()
    assert {one["path"] for one in whole["findings"]} == {"bills.py", "notify.py"} and not whole["notices"]
    monkeypatch.setattr(missed_fixes, "_MOST_ASKED", 1)
    assert repository.document() == whole
    monkeypatch.setattr(missed_fixes, "_STILL_DUE", 0)
    part = repository.document()
    assert [one["path"] for one in part["findings"]] == ["bills.py"]
    assert "1 more place" in part["notices"][0] and "folder or file" in part["notices"][0]
    named = repository.document("notify.py")
    assert named["findings"] == [whole["findings"][1] | {"group": 1}] and not named["notices"]
    assert not repository.document("bills.py")["notices"]


def test_a_flood_of_recent_changes_leaves_room_for_an_old_fix(repository, monkeypatch):
    copies = {f"notify{number}.py": NOTIFY for number in range(5)}
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS, "upload.py": UPLOAD, **copies})
    repository.commit({"invoices.py": GUARDED}, "Avoid a crash")
    repository.commit({"upload.py": changed(UPLOAD, "sleep(pause)", "sleep(pause * 2 + jitter(1, 2))")})
    for name, value in {"_MOST_ASKED": 4, "_RECENT": 1, "_STILL_DUE": 0}.items():
        monkeypatch.setattr(missed_fixes, name, value)
    assert repository.likely() == ["bills.py:missed-fix"]


@pytest.fixture
def traced(monkeypatch):
    """The lines of history that are looked at."""
    lines, trace_of = [], hunks.trace_of
    monkeypatch.setattr(
        hunks, "trace_of", lambda dialect, line: lines.append(line) or trace_of(dialect, line)
    )
    return lines


@pytest.mark.parametrize(
    "name", ["i18n/db.py", "src/locale/to_json.py", "languages/de/stemmer.py", "lab_tests/billing.py"]
)
def test_logic_in_a_folder_that_is_named_like_one_of_translations_or_tests_is_read(repository, name):
    repository.commit({name: SETTLE, "bills.py": BILLS})
    repository.commit({name: GUARDED})
    assert repository.likely() == ["bills.py:missed-fix"]


def test_tables_of_texts_are_not_traced_until_there_is_logic_among_them(repository, traced):
    tables = ("resources/lang/de/forms.py", "src/i18n/pt-BR.py", "Locale/pl_PL/texts.py", "lang/pl.py")
    repository.commit(
        {"i18n/db.py": SETTLE, "bills.py": BILLS, **dict.fromkeys(tables, 'SAVE = "Sichern"\n')}
    )
    repository.commit({"i18n/db.py": GUARDED, **dict.fromkeys(tables, 'SAVE = "Speichern"\n')})
    repository.commit({"i18n/db.py": None, "i18n/index.py": UPLOAD})
    assert not repository.findings() and not any(b"Speichern" in line for line in traced)
    repository.change({"i18n/db.py": GUARDED})
    assert repository.likely() == ["bills.py:missed-fix"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: f'ICON = "{"iVBORw0K" * 2000}"\n\n\n{text}',
        lambda text: (text + UPLOAD * 9).replace("\n", "\r"),
    ],
    ids=["embedded data", "carriage returns"],
)
def test_code_that_only_looks_like_a_bundle_is_read(repository, saved):
    repository.commit({"invoices.py": saved(SETTLE), "bills.py": BILLS})
    repository.commit({"invoices.py": saved(GUARDED)})
    assert repository.likely() == ["bills.py:missed-fix"]


def test_a_bundle_in_history_is_not_traced(repository, traced):
    bundle = "".join(f"function f{at}(a){{return a.b({at})}};" for at in range(300))
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS, "public/app.js": bundle})
    repository.commit({"invoices.py": GUARDED, "public/app.js": bundle.replace("b(7)", "c(7)")})
    assert repository.likely() == ["bills.py:missed-fix"] and max(map(len, traced)) < 100


def test_a_bundle_that_is_wrapped_is_not_traced_either(repository, traced):
    bundle = "".join(f"function f{at}(alpha){{return alpha.beta({at})}};\n" for at in range(400))
    repository.commit({"invoices.py": SETTLE, "public/app.js": bundle})
    repository.commit({"public/app.js": bundle.replace("beta(7)", "gamma(7)")})
    assert not repository.findings() and not traced


def test_every_change_to_a_large_file_is_read(repository, monkeypatch):
    monkeypatch.setattr(hunks, "_LARGE_FILE", 1)
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS})
    commits = {repository.commit({"invoices.py": text}) for text in (GUARDED, changed(GUARDED, *BOUND))}
    assert {one["commit"]["hash"] for one in repository.findings()} == commits


def test_an_earlier_version_ranks_below_a_current_copy(repository):
    repository.commit({"api/invoices.py": SETTLE, "api/bills.py": as_bills(SETTLE)})
    repository.commit({"api/invoices.py": GUARDED})
    [current] = repository.findings()
    repository.commit({"api/bills.py": None, "legacy/bills.py": as_bills(SETTLE)})
    [retired] = repository.findings()
    assert retired["score"] < 0.8 * current["score"]


def test_a_block_whose_function_has_the_new_statement_further_on_is_no_likely_mistake(repository):
    check = "    quota.demand(session.owner, len(payload), strict=True)\n"
    steps = "".join(f"    step_{one}(session, part_{one}.size)\n" for one in range(6))
    copy = changed(NOTIFY, "    for attempt", f"{check}{steps}    for attempt")
    for folder, twin in (("has", copy), ("lacks", copy.replace(check, ""))):
        repository.commit({f"{folder}/upload.py": UPLOAD, f"{folder}/notify.py": twin})
    fixed = changed(UPLOAD, "limit):\n        ", f"limit):\n    {check}        ")
    repository.commit({"has/upload.py": fixed, "lacks/upload.py": fixed})
    found = {one["path"]: one["score"] for one in repository.findings()}
    assert found["has/notify.py"] < found["lacks/notify.py"] / 2
