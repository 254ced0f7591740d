import pytest

from tests.gate.samples import PAIR, everything, fixed
from tests.support import SETTLE, SETTLE_EDITED, SETTLE_RENAMED


def test_drift_is_shown_and_fails_only_on_request(known):
    gate = known(PAIR)
    gate.change({"billing.py": SETTLE.replace("due_date >", "due_date >=")})
    result = gate.check()
    assert (result.code, result.new, result.drift) == (0, [], ["billing.py:settle_invoices"])
    old = "bill" if gate.mode == "baseline" else "invoice"
    assert result.findings[0]["diff"].split("\n") == [
        "@@ missing at closing.py:4 @@",
        f"- if {old}.paid or {old}.due_date > today:",
        "+ if invoice.paid or invoice.due_date >= today:",
    ]
    assert gate.check("--fail-on=drift").code == gate.check("--fail-on=new,drift").code == 1


def test_failing_on_drift_alone_lets_new_copies_through(known):
    gate = known(PAIR)
    gate.change({"third.py": SETTLE})
    result = gate.check("--fail-on=drift")
    assert (result.code, result.new) == (0, ["third.py:settle_invoices"])


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("    ledger.commit()\n", "", ".commit()"),
        ("    settled = []\n", "    settled = []\n    ledger.lock()\n", "+ ledger.lock()"),
        ("0.015", "0.02", "0.02"),
        ("round(", "floor(", "floor("),
        ("memo=", "note=", "note="),
    ],
)
@pytest.mark.parametrize("twin", [SETTLE_RENAMED, SETTLE_EDITED], ids=["renamed", "edited"])
def test_each_kind_of_change_drifts(known, twin, old, new, shown):
    gate = known({"billing.py": SETTLE, "closing.py": twin})
    gate.change({"billing.py": SETTLE.replace(old, new)})
    [finding] = gate.check().findings
    assert shown in finding["diff"]
    assert "logger" not in finding["diff"]


def test_using_another_variable_drifts(known):
    gate = known(PAIR)
    gate.change({"billing.py": SETTLE.replace("account, amount", "account, today")})
    assert gate.check().drift == ["billing.py:settle_invoices"]


def test_drift_survives_a_move_and_a_renaming(known):
    gate = known(PAIR)
    gate.change({"billing.py": None, "claims.py": everything(SETTLE)})
    result = gate.check()
    assert (result.new, result.drift) == ([], ["claims.py:clear_claims"])


@pytest.mark.parametrize("template", [SETTLE, SETTLE.replace("0.015", "0.0NUMBER")], ids=["same", "varied"])
def test_the_one_forgotten_copy_of_many_is_named_once(known, template):
    files = {f"m{number}.py": template.replace("NUMBER", str(number)) for number in range(14)}
    gate = known(files)
    gate.change({name: fixed(text) for name, text in files.items() if name != "m7.py"})
    [finding] = gate.check().findings
    assert [twin["path"] for twin in finding["twins"]] == ["m7.py"]


def test_a_twin_with_only_half_of_the_fix_lacks_the_other_half(known):
    gate = known(PAIR)
    gate.change(
        {"billing.py": fixed(SETTLE), "closing.py": SETTLE_RENAMED.replace("due_date >", "due_date >=")}
    )
    [finding] = gate.check().findings
    assert "is_frozen" in finding["diff"]
    assert "+ if invoice.paid" not in finding["diff"]


def test_catching_up_with_a_twin_is_no_drift(known):
    gate = known({"billing.py": SETTLE, "paying.py": SETTLE_EDITED.replace("due_date >", "due_date >=")})
    gate.change({"billing.py": SETTLE.replace("due_date >", "due_date >=")})
    assert gate.check().findings == []


def test_a_change_where_the_copies_always_differed_is_no_drift(known):
    gate = known({"billing.py": SETTLE, "paying.py": SETTLE_EDITED.replace("0.015", "0.03")})
    gate.change({"paying.py": SETTLE_EDITED.replace("0.015", "0.04").replace("logger.info", "logger.debug")})
    assert gate.check().findings == []


def test_replacing_a_copy_with_a_call_is_no_drift(known):
    gate = known(PAIR)
    gate.change(
        {
            "closing.py": "def close_bills(bills, ledger, today):\n"
            "    return settle_invoices(bills, ledger, today)\n"
        }
    )
    assert gate.check().findings == []


def test_an_accepted_twin_may_drift(known):
    gate = known({"billing.py": SETTLE, "closing.py": f"# clonelens: ignore frozen rules\n{SETTLE_RENAMED}"})
    gate.change({"billing.py": fixed(SETTLE)})
    assert gate.check().findings == []


@pytest.mark.parametrize(
    "twin",
    [
        SETTLE_RENAMED.replace(
            "    ledger.commit()\n", "    ledger.commit()\n    ledger.flush(force=True)\n"
        ),
        SETTLE_RENAMED.replace("    settled = []\n", "    settled = []\n    flush(ledger, {'force': 1})\n"),
    ],
    ids=["elsewhere", "in another form"],
)
def test_a_twin_that_got_the_change_its_own_way_is_no_drift(known, twin):
    gate = known(PAIR)
    changed = SETTLE.replace("    settled = []\n", "    settled = []\n    ledger.flush(force=True)\n")
    gate.change({"billing.py": changed, "closing.py": twin})
    assert gate.check().findings == []


def test_two_parameters_that_trade_places_drift_but_a_reordered_signature_does_not(known):
    def booking(text, arguments, parameters="debit, credit"):
        text = text.replace("today):", f"today, {parameters}):")
        return text.replace("commit()", f"commit({arguments})")

    gate = known({name: booking(text, "debit, credit") for name, text in PAIR.items()})
    gate.change({"billing.py": booking(SETTLE, "debit, credit", "credit, debit")})
    assert gate.check().findings == []
    gate.change({"billing.py": booking(SETTLE, "credit, debit")})
    assert gate.check().drift == ["billing.py:settle_invoices"]
    gate.change({"closing.py": booking(SETTLE_RENAMED, "credit, debit")})
    assert gate.check().findings == []


def test_catching_up_with_a_condition_of_the_twin_is_no_drift(known):
    def guarded(text, condition):
        line = "    ledger.commit()\n"
        return text.replace(line, f"    if {condition}:\n    {line}    audit.close(ledger)\n")

    plain = SETTLE.replace("commit()\n", "commit()\n    audit.close(ledger)\n")
    gate = known({"billing.py": plain, "closing.py": guarded(SETTLE_RENAMED, "ledger.is_open")})
    gate.change({"billing.py": guarded(SETTLE, "ledger.is_open")})
    assert gate.check().findings == []
