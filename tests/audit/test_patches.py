import textwrap

import pytest

from clonelens.diff.patches import TextEdit, edited
from clonelens.engine.engine import Engine
from clonelens.history.mending import are_sound, carry
from tests.audit.samples import GUARD, GUARDED, IN_LANGUAGES, as_bills, changed, lacking
from tests.support import SETTLE, SHORTEST_PATH

BILLS = as_bills(SETTLE)


def in_class(text):
    return "class Books:\n" + textwrap.indent(text, "    ")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: text.replace("    ", "  ").encode(),
        lambda text: in_class(text).encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("settled = []", "settled = []  # Zähler").encode("cp1252"),
        lambda text: text.encode("utf-16"),
        lambda text: ((SHORTEST_PATH + "\n\n") * 9 + text + ("\n\n" + SHORTEST_PATH) * 9).encode(),
    ],
    ids=["CRLF", "tabs", "two spaces", "method", "no last line end", "BOM", "Windows-1252", "UTF-16", "long"],
)
def test_a_patch_keeps_the_twin_as_it_is_saved(repository, saved):
    twin = repository.folder / "my bills é.py"
    twin.write_bytes(saved(BILLS))
    repository.commit({"invoices.py": SETTLE})
    repository.commit({"invoices.py": GUARDED})
    repository.apply(repository.audit("--format=patch").out)
    assert twin.read_bytes() == saved(as_bills(GUARDED))


@pytest.mark.parametrize(
    "edit",
    [
        (
            "    ledger.commit()\n",
            "    try:\n        ledger.commit()\n    finally:\n        ledger.close()\n",
        ),
        ("    ledger.commit()\n", "    if settled:\n        ledger.commit()\n"),
        ("    settled = []\n", "    if not invoices:\n        return []\n    settled = []\n"),
        ("        if entry is None:\n", "        # Zero is no entry.\n        if not entry:\n"),
        ("post {invoice.number}", "post {invoice.number} of {amount}"),
        ("invoice.total - invoice.credit", "max(invoice.total - invoice.credit, 0)"),
        ("invoice.account, amount,", "amount, invoice.account,"),
        ("round(amount * 0.015, 2)", "round(amount * (1 + 0.015), 2)"),
        ("        invoice.mark_paid(entry.reference)\n", ""),
        (
            "        invoice.mark_paid(entry.reference)\n",
            "        key = entry.reference or 0\n        invoice.mark_paid(key)\n",
        ),
    ],
)
def test_a_patch_equals_the_same_edit_made_by_hand(repository, edit):
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS})
    repository.commit({"invoices.py": changed(SETTLE, *edit)})
    repository.apply(repository.audit("--format=patch", "--show-possible").out)
    without_comment = as_bills(changed(SETTLE, *edit)).replace("        # Zero is no entry.\n", "")
    assert repository.read("bills.py") in (as_bills(changed(SETTLE, *edit)), without_comment)


@pytest.mark.parametrize(
    ("fixed", "twin"),
    [
        (
            "from html import escape\n"
            + changed(SETTLE, "append(invoice.number)", "append(escape(invoice.number))"),
            BILLS,
        ),
        (
            changed(
                SETTLE, "today):", "today, cap):", "if entry is None", "if entry is None or amount > cap"
            ),
            BILLS,
        ),
        (changed(SETTLE, "    ledger.commit()", "    due = len(settled)\n    ledger.commit(due)"), BILLS),
        (changed(SETTLE, "0.015, 2", "0.02, 2", "> today", ">= today"), changed(BILLS, "0.015", "0.5")),
    ],
    ids=["an import", "a parameter", "a name that is taken", "a value of its own"],
)
def test_a_change_that_does_not_fit_is_shown_without_a_patch(repository, fixed, twin):
    repository.commit({"invoices.py": SETTLE, "bills.py": twin})
    repository.commit({"invoices.py": fixed})
    [finding] = repository.findings()
    assert finding["patch"] is None and "\n+ " in finding["diff"]
    assert "There is no patch" in repository.audit("--show-possible").out
    assert not repository.audit("--format=patch", "--show-possible").out


@pytest.mark.parametrize("extension", ["php", "ts", "java", "go", "rb"])
def test_no_patch_uses_a_variable_that_only_the_changed_copy_has(repository, extension):
    code, own = IN_LANGUAGES[extension][0], "$spare" if extension == "php" else "spare"
    head = "function tally(" if extension in ("php", "ts") else "tally("
    parameter = {"java": "int spare", "go": "spare int"}.get(extension, own)
    with_own = changed(code, head, f"{head}{parameter}, ")
    repository.commit({f"a.{extension}": with_own, f"b.{extension}": code})
    repository.commit({f"a.{extension}": changed(with_own, '"strict"', f'"strict", {own}')})
    assert [one["patch"] for one in repository.findings()] == [None]


def test_no_patch_repeats_an_argument(repository):
    twin = changed(BILLS, "bill.account, due,", "bill.account, today,")
    repository.commit({"invoices.py": SETTLE, "bills.py": twin})
    repository.commit({"invoices.py": changed(SETTLE, "account, amount,", "account, today, amount,")})
    assert "today, today" not in repository.audit("--format=patch", "--show-possible").out


def test_a_name_that_the_twins_file_imports_is_at_hand(repository):
    edit = ("append(invoice.number)", "append(escape(invoice.number))")
    head = "from html import escape\n\n\n"
    repository.commit({"invoices.py": SETTLE, "bills.py": head + BILLS})
    repository.commit({"invoices.py": head + changed(SETTLE, *edit)})
    repository.apply(repository.audit("--format=patch").out)
    assert repository.read("bills.py") == head + as_bills(changed(SETTLE, *edit))


def test_a_patch_names_files_from_the_top_of_the_repository(repository, monkeypatch):
    repository.commit({"a/invoices.py": SETTLE, "b/bills.py": BILLS})
    repository.commit({"a/invoices.py": GUARDED})
    monkeypatch.chdir("b")
    [finding] = repository.findings()
    assert finding["path"] == "bills.py" and "+++ b/b/bills.py\n" in finding["patch"]


@pytest.mark.parametrize("past", [["--base=HEAD"], ["--baseline=known.json"]])
def test_the_gate_offers_the_same_patch_for_drift(repository, past):
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS})
    repository.run("--baseline=known.json", "--update-baseline")
    repository.change({"invoices.py": changed(SETTLE, *GUARD)})
    [finding] = repository.check(*past).findings
    assert "--format patch" in repository.run(*past).out
    assert repository.run(*past, "--format=patch").out == finding["patch"]
    repository.apply(finding["patch"])
    assert repository.read("bills.py") == as_bills(GUARDED)


def test_an_edit_is_carried_between_fragments(repository):
    repository.change({"a.py": SETTLE, "b.py": GUARDED, "c.py": BILLS})
    with Engine([repository.folder]) as engine:
        engine.load()
        before, after, twin = (engine.functions(path)[0] for path in sorted(engine.paths))
        assert edited(twin.file.text, carry(engine, before, after, twin)).decode() == as_bills(GUARDED)


@pytest.mark.parametrize(
    ("name", "text"), [("a.py", SETTLE), *((f"a.{key}", one[0]) for key, one in IN_LANGUAGES.items())]
)
def test_an_edit_that_breaks_a_file_is_not_sound(repository, name, text):
    repository.change({name: text})
    with Engine([repository.folder]) as engine:
        engine.load()
        function = engine.functions(str(repository.folder / name))[0]
        at = function.file.line_end(function.start) + 1
        additions = ["\n", "    if (rows {\n", *(["  rows = 1\n"] if name == "a.py" else [])]
        verdicts = are_sound(engine, [(function, (TextEdit(at, at, one),)) for one in additions])
    assert verdicts == [True] + [False] * (len(additions) - 1)


@pytest.mark.parametrize("ends", [("settled", "settled or []"), ("settled or []", "settled")])
def test_a_change_to_the_last_words_of_a_file_is_carried(repository, ends):
    old, new = (changed(SETTLE, "return settled", f"return {end}") for end in ends)
    patch = lacking(repository, "py", old, new, twin=as_bills(old))["twin"]["patch"]
    assert f"+    return {ends[1]}\n" in patch
