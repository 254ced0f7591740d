"""An edit is no drift where its reason lies in code that the twin does not share."""

import pytest

from tests.gate.samples import PAIR
from tests.support import SETTLE, SETTLE_RENAMED

ASYNC = {name: f"async {text}".replace("ledger.commit()", "finish(ledger)") for name, text in PAIR.items()}
FINISH = "\n\ndef finish(ledger):\n    ledger.commit()\n"
AWAITING = ASYNC["billing.py"].replace("finish(", "await finish(")
GUARD = "        if amount is None:\n            continue\n"
POSTING = "        entry = "

TOTAL = """\
class NAME {
    int Total(Cart cart, string code) {
        var sum = 0;
        foreach (var item in cart.Items) {
            if (item.IsGift || item.Count > 10) continue;
            sum += prices.Of(item.Article, code) * item.Count;
        }
        if (!cart.IsEmpty) journal.Note(cart.Owner, sum);
        return Math.Max(sum - cart.Credit, 0);
    }
}
"""
PRICES = (
    "class Prices {\n    int Of(Article article, string code) {\n        return article.Price;\n    }\n}\n"
)
CARTS = {f"{name}.cs": TOTAL.replace("NAME", name) for name in ("Shop", "Kiosk")} | {"Prices.cs": PRICES}


@pytest.mark.parametrize(
    ("twins", "is_redefined", "drifts"),
    [("", True, True), (FINISH, True, False), (FINISH, False, True)],
    ids=["the twin calls the same", "the twin has its own", "it was forgotten"],
)
def test_an_await_follows_the_function_that_is_called(known, twins, is_redefined, drifts):
    asynchronous = FINISH.replace("def", "async def")
    before = FINISH if is_redefined else asynchronous
    gate = known({"billing.py": ASYNC["billing.py"] + before, "closing.py": ASYNC["closing.py"] + twins})
    gate.change({"billing.py": AWAITING + asynchronous})
    assert bool(gate.check().drift) == drifts


@pytest.mark.parametrize("is_redefined", [True, False])
def test_an_argument_follows_a_signature_that_the_compiler_checks(known, is_redefined):
    gate = known(CARTS)
    gate.change({"Shop.cs": CARTS["Shop.cs"].replace("Article, code)", "Article, code, sum)")})
    if is_redefined:
        gate.change({"Prices.cs": PRICES.replace("code)", "code, int sum = 0)")})
    assert bool(gate.check().drift) != is_redefined


@pytest.mark.parametrize(
    ("old", "new", "drifts"),
    [("code) *", "code!) *", False), ("cart.Owner", "cart!.Owner", False), ("(!cart", "(cart", True)],
)
@pytest.mark.parametrize("is_undone", [False, True])
def test_forgiving_null_changes_nothing_and_negation_does(known, old, new, drifts, is_undone):
    edited = {name: text.replace(old, new) for name, text in CARTS.items()}
    before, after = (edited, CARTS) if is_undone else (CARTS, edited)
    gate = known(before)
    gate.change({"Shop.cs": after["Shop.cs"]})
    assert bool(gate.check().drift) == drifts


@pytest.mark.parametrize("has_it", [True, False])
def test_words_that_are_added_to_a_statement_need_that_statement(known, has_it):
    def mailing(text):
        return text.replace("    return", "    mailer.send(OWNER, TOPIC)\n    return")

    twin = ASYNC["closing.py"]
    gate = known(
        {"billing.py": mailing(ASYNC["billing.py"]), "closing.py": mailing(twin) if has_it else twin}
    )
    gate.change({"billing.py": mailing(ASYNC["billing.py"]).replace("mailer.", "await mailer.")})
    assert bool(gate.check().drift) == has_it


@pytest.mark.parametrize("has_it", [True, False])
def test_a_check_of_a_value_needs_the_statement_that_sets_it(known, has_it):
    def converting(text, guard=""):
        return text.replace(POSTING, f"        amount = rates.convert(amount)\n{guard}{POSTING}")

    gate = known({"billing.py": converting(SETTLE), "closing.py": converting(SETTLE) if has_it else SETTLE})
    gate.change({"billing.py": converting(SETTLE, GUARD)})
    assert bool(gate.check().drift) == has_it


@pytest.mark.parametrize("has_it", [True, False])
def test_a_twin_that_tests_the_same_in_its_own_way_lacks_no_guard(known, has_it):
    twin = (
        SETTLE_RENAMED.replace("if bill.paid", "if bill is None or bill.paid") if has_it else SETTLE_RENAMED
    )
    gate = known({"billing.py": SETTLE, "closing.py": twin})
    guard = "        if not invoice:\n            return []\n"
    gate.change({"billing.py": SETTLE.replace("        if invoice.paid", f"{guard}        if invoice.paid")})
    assert bool(gate.check().drift) != has_it


def test_a_test_can_be_the_first_thing_in_a_function_without_name_or_parameters(known):
    body = (
        "  ready.value ? start(queue, limits.first) : stop(queue, limits.last);\n"
        "  for (const job of queue.items) {\n    if (job.age > limits.age) job.cancel(clock.now());\n  }\n"
        "  journal.note(queue.name, queue.items.length);\n"
    )
    before = f"onTick(() => {{\n{body}}});\n"
    gate = known({"a.js": before, "b.js": before})
    gate.change({"a.js": before.replace("ready.value", "limits && ready.value")})
    assert len(gate.check().drift) == 1


def test_an_edit_with_its_own_reason_is_neither_shown_nor_patched_beside_one_that_drifts(known):
    gate = known({name: text + FINISH for name, text in ASYNC.items()})
    bounded = AWAITING.replace("due_date >", "due_date >=")
    gate.change({"billing.py": bounded + FINISH.replace("def", "async def")})
    [finding] = gate.check().findings
    assert ">=" in finding["diff"] and "await" not in finding["diff"] + (finding["patch"] or "")


@pytest.mark.parametrize(("path", "drifts"), [("Text.cs", True), ("Prices.cs", False)])
def test_a_new_function_gives_a_new_signature_only_to_one_that_it_overloads(known, path, drifts):
    gate = known(CARTS)
    namesake = "    string Of(Article one, string code, int sum) {\n        return Title(one);\n    }\n}\n"
    gate.change({"Shop.cs": CARTS["Shop.cs"].replace("Article, code)", "Article, code, sum)")})
    gate.change({path: CARTS.get(path, "class Text {\n}\n").removesuffix("}\n") + namesake})
    assert bool(gate.check().drift) == drifts


def test_a_negation_in_a_query_does_not_forgive_null(known):
    query = "in from one in cart.Items where one.IsVoid select one)"
    before = {name: text.replace("in cart.Items)", query) for name, text in CARTS.items()}
    gate = known(before)
    gate.change({"Shop.cs": before["Shop.cs"].replace("where one", "where !one")})
    assert gate.check().drift == ["Shop.cs:Shop.Total"]


@pytest.mark.parametrize("guard", ["invoice is None", "not invoice"])
def test_a_test_of_a_member_is_no_guard_against_a_missing_value(known, guard):
    twin = SETTLE_RENAMED.replace("bill.paid", "bill.archived or bill.paid")
    gate = known({"billing.py": SETTLE, "closing.py": twin})
    added = f"if {guard}:\n            continue\n        if invoice.paid"
    gate.change({"billing.py": SETTLE.replace("if invoice.paid", added)})
    assert gate.check().drift == ["billing.py:settle_invoices"]


@pytest.mark.parametrize("parameters", ["ledger, bills, today", "bills, today, ledger=BOOK"])
def test_a_check_of_a_parameter_holds_wherever_the_twin_has_it(known, parameters):
    twin = SETTLE_RENAMED.replace("bills, ledger, today", parameters)
    gate = known({"billing.py": SETTLE, "closing.py": twin})
    guard = "    if ledger is None:\n        return []\n"
    gate.change({"billing.py": SETTLE.replace("    settled = []", f"{guard}    settled = []")})
    assert gate.check().drift == ["billing.py:settle_invoices"]
