import pytest

from tests.gate.languages import TEMPLATES, written
from tests.gate.samples import PAIR, everything, fixed
from tests.support import SETTLE, SETTLE_EDITED, SETTLE_RENAMED


def test_drift_is_shown_and_fails_only_on_request(known):
    gate = known(PAIR)
    gate.change({"billing.py": SETTLE.replace("due_date >", "due_date >=")})
    result = gate.check()
    assert (result.code, result.new, result.drift) == (0, [], ["billing.py:settle_invoices"])
    assert result.findings[0]["diff"].split("\n") == [
        "@@ missing at closing.py:4 @@",
        "- if invoice.paid or invoice.due_date > today:",
        "+ if invoice.paid or invoice.due_date >= today:",
    ]
    assert gate.check("--fail-on=drift").code == gate.check("--fail-on=new,drift").code == 1


def test_drift_is_shown_against_the_twin_where_git_lacks_the_recorded_code(repository):
    repository.change(PAIR)
    repository.past = ["--baseline=known.json"]
    assert repository.run(*repository.past, "--update-baseline").code == 0
    repository.change({"billing.py": SETTLE.replace("due_date >", "due_date >=")})
    assert "- if bill.paid or bill.due_date > today:" in repository.check().findings[0]["diff"]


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


@pytest.mark.parametrize("extension", TEMPLATES)
@pytest.mark.parametrize("varied", [False, True])
def test_one_forgotten_copy_among_200_is_one_finding(known, extension, varied):
    def copy(number, **parts):
        return written(extension, field=f"width{number * varied}", **parts)

    gate = known({f"m{number}.{extension}": copy(number) for number in range(200)})
    gate.change({f"m{number}.{extension}": copy(number, test=">=") for number in range(200) if number != 77})
    [finding] = gate.check().findings
    assert [twin["path"] for twin in finding["twins"]] == [f"m77.{extension}"]


@pytest.mark.parametrize("extension", TEMPLATES)
@pytest.mark.parametrize("leftover", [None, "call"])
def test_merging_some_copies_into_a_new_function_is_no_drift(known, extension, leftover):
    call = {"py": "settle = shared(1)\n", "ts": "const settle = shared(1);\n", "java": "class A {}\n"}[
        extension
    ]
    gate = known({f"{name}.{extension}": written(extension) for name in "abc"})
    shared = written(extension, name="shared", extra="hook(rows);")
    gate.change({f"{name}.{extension}": leftover and call for name in "ab"} | {f"shared.{extension}": shared})
    assert gate.check().findings == []


def test_a_new_function_of_the_same_idioms_is_no_heir_of_a_deleted_copy(known):
    def steps(name, first, second):
        checked = "\tVALUE, err := CALL\n\tif err != nil {\n\t\treturn fail(err)\n\t}\n"
        body = "".join(checked.replace("VALUE", one).replace("CALL", call) for one, call in (first, second))
        return f"package p\n\nfunc {name}(s *Store, id int) error {{\n{body}\treturn s.Done(a, b)\n}}\n"

    drop = steps("Drop", ("a", 's.db.Exec("DELETE", id)'), ("b", "a.RowsAffected()"))
    gate = known({"a.go": drop, "b.go": drop})
    gate.change(
        {
            "a.go": None,
            "c.go": steps("Tick", ("a", "newClock(id)"), ("b", "a.Next(nil)")).replace("Done", "Tock"),
        }
    )
    assert gate.check().drift == []


def test_drift_in_a_very_long_function_names_only_the_edited_lines(known):
    lines = [f"    v{number % 9} = step{number % 97}(v{number % 7}, {number})\n" for number in range(3000)]
    gate = known({name: "def f():\n" + "".join(lines) for name in ("a.py", "b.py")})
    lines[2000] = lines[2000].replace(" = ", " += ")
    gate.change({"a.py": "def f():\n" + "".join(lines)})
    assert gate.check().findings[0]["diff"].split("\n")[::2] == [
        "@@ missing at b.py:2002 @@",
        f"+ {lines[2000].strip()}",
    ]
