import pytest

from tests.audit.samples import BOUND, GUARD, NOTIFY, RETRY, UPLOAD, as_bills, changed, permissions
from tests.support import SETTLE

KINDS = ("bill", "fee", "loan", "rent")


def family(usual, odd):
    return {"odd.py": odd} | {f"{kind}.py": usual.replace("invoice", kind) for kind in KINDS}


def test_the_copies_that_lack_what_most_have_are_listed_together(repository):
    repository.commit(permissions(guarded=9))
    findings = repository.findings()
    assert [one["path"] for one in findings] == ["report.js"] * 3 + ["site.js"] * 3
    assert {(one["problem"], one["group"], one["commit"]) for one in findings} == {("odd-one-out", 1, None)}
    assert findings[0]["message"] == "9 of 15 copies check `!report` here; this one does not."
    repository.apply(repository.audit("--format=patch").out)
    assert {name: repository.read(name) for name in permissions(15)} == permissions(15)


def test_a_minority_makes_nobody_odd(repository):
    repository.commit(permissions(guarded=4))
    assert not repository.findings()


@pytest.mark.parametrize(
    "edit",
    [
        GUARD,
        BOUND,
        ("if entry is None:", "if entry is None or not entry.reference:"),
        ("    ledger.commit()\n", "    ledger.commit()\n    ledger.close()\n"),
        ("    ledger.commit()\n", "    with ledger.lock:\n        ledger.commit()\n"),
        ("append(invoice.number)", "append(ledger.escape(invoice.number))"),
        ("invoice.total - invoice", "invoice.total + invoice"),
        ("def settle", "@staticmethod\ndef settle"),
    ],
    ids=["guard", "bound", "condition", "clean-up", "lock", "escaping", "operator", "decorator"],
)
def test_each_kind_of_oddity_is_found_and_mended(repository, edit):
    usual = changed(SETTLE, *edit)
    repository.commit(family(usual, SETTLE))
    [finding] = repository.findings()
    assert (finding["path"], finding["problem"], finding["confidence"]) == ("odd.py", "odd-one-out", "likely")
    assert finding["message"].startswith("4 of 5 copies ")
    repository.apply(finding["patch"])
    assert repository.read("odd.py") == usual


@pytest.mark.parametrize(
    "odd",
    [
        changed(SETTLE, *GUARD),
        changed(SETTLE, '"settlement"', '"refund"', "0.015", "0.02"),
        changed(SETTLE, "ledger.post(", "ledger.reverse("),
        changed(SETTLE, "def ", "async def ", "= ledger.post", "= await ledger.post"),
    ],
    ids=["one more guard", "its own values", "its own work", "async"],
)
def test_a_copy_may_have_things_of_its_own(repository, odd):
    repository.commit(family(SETTLE, odd))
    assert not repository.findings()


def test_the_one_sync_copy_lacks_no_await(repository):
    repository.commit(
        family(changed(SETTLE, "def ", "async def ", "= ledger.post", "= await ledger.post"), SETTLE)
    )
    assert not repository.likely()


def test_accepted_copies_take_part(repository):
    files = family(changed(SETTLE, *GUARD), SETTLE)
    repository.commit({name: "# clonelens: ignore on purpose\n" + text for name, text in files.items()})
    assert repository.likely() == ["odd.py:odd-one-out"]


@pytest.mark.parametrize("comment", ["", "    # clonelens: ignore\n"])
def test_a_block_can_be_the_odd_one(repository, comment):
    third = f"def ping(session, address, limit):\n    payload = dict(at=clock())\n{RETRY}    print(reply)\n"
    fourth = (
        f"def order(shop, limit):\n    assert shop.is_open\n    session, address, payload = shop\n{RETRY}"
    )
    odd = changed(NOTIFY, "    for attempt", comment + "    for attempt")
    repository.commit(
        {"a.py": UPLOAD, "b.py": third, "c.py": fourth, "odd.py": changed(odd, "< 500", "> 500")}
    )
    [finding] = repository.findings()
    assert (finding["kind"], finding["name"], finding["confidence"]) == ("block", "notify", "likely")
    repository.apply(finding["patch"])
    assert repository.read("odd.py") == odd


def test_a_name_that_was_replaced_everywhere_but_once(repository):
    bills = as_bills(SETTLE)
    repository.commit(
        {"invoices.py": SETTLE, "bills.py": changed(bills, "bill.mark_paid", "invoice.mark_paid")}
    )
    [finding] = repository.findings()
    assert (finding["path"], finding["line"], finding["problem"]) == ("bills.py", 12, "missed-rename")
    assert finding["confidence"] == "likely" and "`invoice` became `bill`" in finding["message"]
    repository.apply(finding["patch"])
    assert repository.read("bills.py") == bills


FIT = """\
def fit_x(self, box, frame, margin):
    start = max(box.left - margin, frame.left)
    if self.offset_x + box.size > frame.size - margin:
        self.offset_x = clamp(self.offset_x - start, frame)
    self.history.append((start, self.offset_x))
    return round(self.offset_x * frame.scale) + margin
"""


def test_a_member_that_was_replaced_everywhere_but_once(repository):
    copy = FIT.replace("_x", "_y")
    repository.commit({"fit.py": FIT + "\n\n" + changed(copy, "clamp(self.offset_y", "clamp(self.offset_x")})
    assert repository.likely() == ["fit.py:missed-rename"]
    repository.apply(repository.audit("--format=patch").out)
    assert repository.read("fit.py") == FIT + "\n\n" + copy


def test_a_complete_renaming_is_no_finding(repository):
    repository.commit(
        {"invoices.py": SETTLE, "bills.py": as_bills(SETTLE), "fit.py": FIT + FIT.replace("_x", "_y")}
    )
    assert not repository.findings()


def test_all_of_a_large_family_is_counted(repository):
    usual = changed(SETTLE, *GUARD)
    files = {f"f{number}.py": changed(usual, "settle_invoices", f"settle_{number}") for number in range(30)}
    repository.commit(files | {"odd.py": SETTLE})
    assert [one["message"][:15] for one in repository.findings()] == ["30 of 31 copies"]


def test_a_renamed_variable_bears_out_a_member_of_its_name(repository):
    width = """def width_of(box, margin, scale):
    left = box.left * scale + margin.left
    width = box.width * scale
    if width > margin.limit:
        width = margin.limit
    total = left + width + margin.gap
    report(total, width, scale)
    return round(total / width, 2)
"""
    height = changed(width, "width", "height", "left", "top", "margin.top", "margin.left")
    repository.commit({"a.py": width, "b.py": height})
    [finding] = repository.findings()
    assert (finding["path"], finding["line"], finding["patch"]) == ("b.py", 2, None)
    assert "`left` became `top` at 3 places" in repository.audit("--format=markdown", "--show-possible").out


def test_identical_copies_at_different_places_each_get_their_own_patch(repository):
    usual = changed(SETTLE, *GUARD)
    files = family(usual, SETTLE) | {f"{kind}.py": usual.replace("invoice", kind) for kind in ("due", "tax")}
    repository.commit(files | {"early.py": "x = [1, 2, 3]\n" * 40 + SETTLE})
    assert sorted(one["path"] for one in repository.findings()) == ["early.py", "odd.py"]
    repository.apply(repository.audit("--format=patch").out)
    assert repository.read("odd.py") == usual and repository.read("early.py").endswith(usual)


@pytest.mark.parametrize(
    ("test", "named"),
    [
        ("invoice.paid or invoice.void or", "invoice.void"),
        ("invoice.void or invoice.paid or", "invoice.void"),
        ("invoice.paid or not invoice.paid_for or", "not invoice.paid_for"),
    ],
)
def test_a_message_names_whole_operands(repository, test, named):
    repository.commit(family(changed(SETTLE, "invoice.paid or", test), SETTLE))
    assert [one["message"] for one in repository.findings()] == [
        f"4 of 5 copies check `{named}` here; this one does not."
    ]


def test_a_patch_does_not_take_a_call_of_a_module_for_that_of_a_variable(repository):
    usual = changed(
        SETTLE, "invoice.customer.is", "invoice.owner().is", "(invoice.number)", "(invoice.owner().number)"
    )
    odd = changed(SETTLE, "invoice.customer.is", "Dunning.level().is")
    repository.commit(family(usual, odd))
    [finding] = repository.findings()
    assert "invoice.level" not in finding["diff"] + (finding["patch"] or "")
