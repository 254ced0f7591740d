"""Which of the changes that a twin lacks it could want."""

import pytest

from tests.gate.samples import PAIR
from tests.support import SETTLE, SETTLE_RENAMED

SIBLING = SETTLE_RENAMED.replace('"settlement"', '"closing"').replace(".is_overdue", ".is_late")
CHECK = "    if ledger.is_closed:\n        return []\n"


@pytest.mark.parametrize(
    ("old", "new", "drifts"),
    [
        ("due_date >", "due_date >=", True),
        ("round(", "floor(", True),
        ("    settled = []\n", f"    settled = []\n{CHECK}", True),
        ("    settled = []\n", "    settled = []\n    cache.clear(today)\n", False),
        ("ledger.commit()", "ledger.commit(INVOICE_LOCK)", False),
        ("0.015", "0.02", True),
        ("invoice.credit", "(invoice.credit or 0)", True),
        ("entry is None", "entry is None or entry.reference is None", True),
        ("(invoice.number)", "(escape(invoice.number))", True),
        ("    return", "    ledger.close()\n    return", True),
        (
            "        if invoice.cu",
            "        if amount < 0:\n            amount = 0\n        if invoice.cu",
            True,
        ),
        ("    settled = []\n", "    settled = []\n    if config('demo'):\n        return []\n", False),
        ("ledger.commit()", "ledger.commit(notify=True)", False),
        ("invoice.paid or", "invoice.paid or invoice.number == 1 or", False),
        ("invoice.credit", "allowance()", False),
        ("invoice.credit", "invoice.deposit", False),
        ("    ledger.commit()\n", "", False),
        ('memo="settlement"', 'memo=str("settlement")', False),
    ],
    ids=[
        *("a comparison", "a call", "a check", "a further step", "its own subject", "a number", "a fallback"),
        *("a further test", "escaping", "a clean-up", "a remedy", "a switch", "an option"),
        *("one value", "other data", "another field"),
        *("a step less", "beside its own code"),
    ],
)
def test_a_sibling_lacks_only_corrections(known, old, new, drifts):
    gate = known({"billing.py": SETTLE, "closing.py": SIBLING})
    gate.change({"billing.py": SETTLE.replace(old, new)})
    assert bool(gate.check().drift) == drifts


def test_siblings_that_were_each_edited_in_their_own_way_did_not_drift(known):
    gate = known({"billing.py": SETTLE, "closing.py": SIBLING})
    gate.change(
        {"billing.py": SETTLE.replace("0.015", "0.02"), "closing.py": SIBLING.replace("commit", "flush")}
    )
    assert gate.check().findings == []


def test_a_name_that_becomes_a_parameter_is_no_drift(known):
    gate = known({name: text.replace(", today)", ")") for name, text in PAIR.items()})
    gate.change({"billing.py": SETTLE})
    assert gate.check().findings == []


def test_a_sibling_lacks_the_correction_of_a_typo_but_not_another_string(known):
    def keyed(text, key):
        return text.replace("commit()", f'commit("{key}")')

    gate = known({"billing.py": keyed(SETTLE, "Conent-Type"), "closing.py": keyed(SIBLING, "Conent-Type")})
    gate.change({"billing.py": keyed(SETTLE, "Content-Type")})
    assert gate.check().drift
    gate.change({"billing.py": keyed(SETTLE, "Accept")})
    assert not gate.check().drift


REPORT = (
    "    for one in settled:\n        mailer.send(one, subject=SUBJECT, sender=config.sender)\n    return"
)


@pytest.mark.parametrize(
    ("changed", "drifts"),
    [
        (SETTLE.replace("    return", REPORT), False),
        (SETTLE.replace("    return", REPORT).replace("due_date >", "due_date >="), True),
        (SETTLE.replace("could not post", "failed to book"), False),
        (SETTLE.replace("commit()", 'commit(css_class="wide")'), False),
        ("JOURNAL = open_journal()\n" + SETTLE.replace("ledger.commit", "JOURNAL.commit"), False),
        ("from db import JOURNAL\n" + SETTLE.replace("ledger.commit", "JOURNAL.commit"), True),
        (SETTLE.replace('"settlement"', '"billing"'), False),
    ],
    ids=["a feature", "with a fix", "wording", "styling", "its own global", "an import", "its own name"],
)
def test_even_an_exact_copy_has_affairs_of_its_own(known, changed, drifts):
    gate = known(PAIR)
    gate.change({"billing.py": changed})
    assert bool(gate.check().drift) == drifts


def test_removing_what_a_paste_kept_of_its_twin_is_no_drift(known):
    pasted = SETTLE.replace("commit()", "commit_closing()")
    gate = known({"billing.py": pasted, "closing.py": pasted})
    gate.change({"billing.py": SETTLE})
    assert gate.check().findings == []


@pytest.mark.parametrize(
    ("old", "new", "drifts"),
    [
        ("invoice.paid or", 'invoice.paid or invoice.state == "void" or', True),
        ("invoice.paid or ", "", True),
        ("    settled = []\n", "    settled = []\n    if freeze.is_on():\n        return []\n", True),
        ("> today", "> today - 2", True),
        ("> today", "> today + GRACE", True),
        ("commit()", "commit(timeout=10)", True),
        ("invoice.credit", "invoice.deposit", True),
        ("    settled = []\n", "    settled = []\n    logger.debug(today)\n", False),
        ("    settled = []\n", "    settled = []\n    print(today)\n    console.log(ledger)\n", False),
        ("    return", "    ledger.catalog(settled)\n    return", True),
        ("    return", "    ledger.last_run = clock.now\n    return", False),
        ("    return", "    ledger.owner = auth().id()\n    return", False),
        ("(entry.reference)", "(entry.reference, True)", False),
        ("commit()", "commit(AUDITOR)", False),
        ("ledger.commit", "ledger.with_totals().commit", False),
        ("invoice.credit", "invoice.wallet().balance()", False),
    ],
    ids=[
        *("a stricter guard", "a looser guard", "a new guard", "a bound", "a named bound", "an option"),
        *("another field", "a log line", "debugging", "no log line", "a new field"),
        *("no clean-up", "a flag", "a new entry", "a new link", "another interface"),
    ],
)
def test_an_exact_copy_lacks_all_but_what_extends_the_other(known, old, new, drifts):
    gate = known(PAIR)
    gate.change({"billing.py": SETTLE.replace(old, new)})
    assert bool(gate.check().drift) == drifts


@pytest.mark.parametrize(
    ("line", "drifts"),
    [("    self.is_busy = False\n", False), ("    if self.is_busy:\n        return []\n", True)],
    ids=["a step", "a guard"],
)
def test_removing_a_use_of_its_own_object(known, line, drifts):
    before = {
        name: text.replace("    ledger.commit", f"{line}    ledger.commit") for name, text in PAIR.items()
    }
    gate = known(before)
    gate.change({"billing.py": SETTLE})
    assert bool(gate.check().drift) == drifts


DISTANT = SIBLING.replace("mark_paid", "archive")


@pytest.mark.parametrize(
    ("old", "new", "drifts"),
    [
        ("due_date >", "due_date >=", True),
        ("    settled = []\n", "    settled = []\n    if is_empty(invoices):\n        return []\n", True),
        ("    settled = []\n", f"    settled = []\n{CHECK}", False),
        ("round(", "floor(", False),
    ],
    ids=["a comparison", "a missing value", "a rule", "a call"],
)
def test_a_distant_sibling_makes_its_own_decisions(known, old, new, drifts):
    gate = known({"billing.py": SETTLE, "closing.py": DISTANT})
    gate.change({"billing.py": SETTLE.replace(old, new)})
    assert bool(gate.check().drift) == drifts


@pytest.mark.parametrize(
    ("test", "drifts"), [("entry is None or ledger is None", True), ("entry is not None", False)]
)
def test_beside_a_feature_a_sibling_still_lacks_a_check_for_a_missing_value(known, test, drifts):
    gate = known({"billing.py": SETTLE, "closing.py": SIBLING})
    gate.change({"billing.py": SETTLE.replace("    return", REPORT).replace("entry is None", test)})
    assert bool(gate.check().drift) == drifts


@pytest.mark.parametrize(
    ("elsewhere", "drifts"),
    [("", False), ("def other(self):\n    self.commit()\n", True), ("def commit(self):\n    pass\n", True)],
    ids=["of another object", "used", "defined"],
)
def test_a_twin_must_have_the_member_that_a_change_asks_of_its_own_object(known, elsewhere, drifts):
    before = {name: text.replace("today):", "today, self):") for name, text in PAIR.items()}
    gate = known(before | {"closing.py": f"{before['closing.py']}\n\n{elsewhere}"})
    gate.change({"billing.py": before["billing.py"].replace("ledger.commit", "self.commit")})
    assert bool(gate.check().drift) == drifts


def test_another_call_in_a_reworked_copy_is_no_drift(known):
    gate = known(PAIR)
    featured = SETTLE.replace("    return", REPORT).replace("round(", "floor(")
    gate.change({"billing.py": featured})
    assert gate.check().drift
    gate.change(
        {"billing.py": featured.replace("    settled = []\n", "    settled = []\n    METER.runs += 1\n")}
    )
    assert not gate.check().drift


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("api/v1/a.py", "api/v2/a.py"),
        ("Api.V9/a.py", "Api.V10/a.py"),
        ("LegacyBills.py", "Bills.py"),
        ("old/old_bills.py", "old/bills.py"),
    ],
)
def test_an_earlier_version_drifts_only_by_a_correction(known, old, new):
    gate, tweaked = known({old: SETTLE, new: SETTLE}), SETTLE.replace("ledger.commit()", "ledger.save()")
    gate.change({new: tweaked})
    assert gate.check().drift == []
    gate.change({new: SETTLE.replace("due_date >", "due_date >=")})
    assert gate.check().drift == [f"{new}:settle_invoices"]
    gate.change({new: SETTLE, old: tweaked})
    assert gate.check().drift == [f"{old}:settle_invoices"]
