import pytest

from tests.audit.samples import GUARDED, IN_LANGUAGES, LOOP, NOTIFY, UPLOAD, as_bills, changed, lacking
from tests.support import SETTLE, SHORTEST_PATH

BILLS = as_bills(SETTLE)


def scores(repository):
    return {one["path"]: one["score"] for one in reversed(repository.findings()) if one["commit"]}


def test_a_guard_counts_for_less_where_the_value_comes_from_elsewhere(repository):
    old = changed(SETTLE, "        if entry is None:", "        if entry.failed:")
    other = changed(old, "ledger.post(", "ledger.draft(", "settle_", "pay_")
    repository.commit({"home.py": old, "same.py": old.replace("settle_", "pay_"), "other.py": other})
    repository.commit({"home.py": changed(old, "if entry.failed", "if not entry or entry.failed")})
    found = scores(repository)
    assert found["same.py"] > found["other.py"] + 0.05


def test_a_change_that_names_what_tells_the_copies_apart_is_the_copys_own(repository):
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS})
    repository.commit({"invoices.py": changed(SETTLE, "ledger.commit()", "ledger.commit_invoices()")})
    own = scores(repository)["bills.py"]
    repository.git("reset", "--hard", "HEAD^")
    repository.commit({"invoices.py": changed(SETTLE, "ledger.commit()", "ledger.commit_safely()")})
    assert scores(repository)["bills.py"] > 1.5 * own


def test_a_twin_that_has_the_new_code_beside_its_block_is_not_likely(repository):
    close = ("        time.sleep(pause)\n", "        time.sleep(pause)\n        reply.close()\n")
    has = changed(NOTIFY, "    while team", "    reply.close()\n    while team")
    repository.commit({"upload.py": UPLOAD, "has.py": has, "lacks.py": NOTIFY})
    repository.commit({"upload.py": changed(UPLOAD, *close)}, "Avoid a leak")
    found = scores(repository)
    assert found["lacks.py"] > 3 * found.get("has.py", 0)


def test_a_fix_among_many_other_changes_ranks_below_one_by_itself(repository):
    paths = SHORTEST_PATH.replace("shortest_path", "cheapest_route")
    others = {f"m{size}.py": f"def f(a):\n    return a{' + 1' * size}\n" for size in range(30)}
    repository.commit(
        {"invoices.py": SETTLE, "bills.py": BILLS, "a.py": SHORTEST_PATH, "b.py": paths} | others
    )
    edited = {name: text.replace("a +", f"a.{name[:-3]}() +") for name, text in others.items()}
    repository.commit({"invoices.py": GUARDED} | edited)
    repository.commit({"a.py": changed(SHORTEST_PATH, "if cost > ", "if cost >= ")})
    found = scores(repository)
    assert found["b.py"] > 2 * found["bills.py"]


def test_a_guard_that_doubles_a_small_function_is_no_rewriting(repository):
    small = "def owner_of(store, key):\n    return store.rows.find(key, deleted=False).owner.name\n"
    guard = (
        "    if key is None or not store.is_open or key not in store.rows.keys():\n"
        '        raise LookupError("no such row in %s: %r" % (store.path.name, key), store.count() + 1)\n'
    )
    repository.commit({"a.py": small, "b.py": small})
    repository.commit({"a.py": changed(small, "    return", guard + "    return")})
    assert list(scores(repository)) == ["b.py"]


def test_the_same_statement_at_two_places_is_not_two_votes(repository):
    tick = "        ledger.check(invoice)\n"
    twice = changed(SETTLE, LOOP, LOOP + tick, "        settled.append", tick + "        settled.append")
    repository.commit(
        {"odd.py": SETTLE} | {f"{kind}.py": twice.replace("invoice", kind) for kind in ("bill", "fee")}
    )
    assert [one["message"][:13] for one in repository.findings()] == ["2 of 3 copies"] * 2


def test_a_new_default_of_one_setting_is_no_likely_fix_of_another(repository):
    old = changed(SETTLE, LOOP, '    ledger.configure("reminders", True)\n' + LOOP)
    same = changed(old, "settle_", "pay_")
    repository.commit({"home.py": old, "same.py": same, "other.py": changed(same, "reminders", "fines")})
    repository.commit({"home.py": changed(old, '"reminders", True', '"reminders", False')})
    assert repository.likely() == ["same.py:missed-fix"] and "other.py" in scores(repository)


def test_a_change_amid_a_rewriting_is_possible_and_has_no_patch(repository):
    steps = [f"    today = calendar.step_{at}(today, {at}) or ledger.day_{at}\n" for at in range(24)]
    rewritten = changed(SETTLE, "    settled = []\n", "".join(steps) + "    settled = []\n", "0.015", "0.02")
    rewritten = changed(rewritten, SETTLE[SETTLE.index("        if entry is") :], "".join(steps))
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS})
    repository.commit({"invoices.py": rewritten})
    (found,) = [one for one in repository.findings() if "0.02" in one["diff"]]
    assert (found["path"], found["confidence"], found["patch"]) == ("bills.py", "possible", None)


@pytest.mark.parametrize(
    ("test", "likely"),
    [
        ('not ledger.features.is_on("batch", today)', []),
        ("not settings.ENABLE_SETTLING", []),
        ("not ledger.is_open(today)", ["bills.py:missed-fix"]),
    ],
)
def test_a_feature_switch_is_no_likely_fix(repository, test, likely):
    head = "from shop import settings\n"
    repository.commit({"invoices.py": head + SETTLE, "bills.py": head + BILLS})
    repository.commit(
        {"invoices.py": head + changed(SETTLE, LOOP, f"    if {test}:\n        return []\n{LOOP}")}
    )
    assert repository.likely() == likely and "bills.py" in scores(repository)


@pytest.mark.parametrize("test", ["invoice.{} is None", "not invoice.{}", "len(invoice.{}) < 2"])
def test_features_that_are_data_are_no_switch(repository, test):
    found = []
    for name in ("features", "lines"):
        old = changed(SETTLE, "invoice.number", f"invoice.{name}[1]")
        repository.commit({"invoices.py": old, "bills.py": as_bills(old)})
        base = repository.git("rev-parse", "HEAD")
        guard = f"        if {test.format(name)}:\n            continue\n"
        repository.commit({"invoices.py": changed(old, LOOP, LOOP + guard)})
        found.append(repository.likely("--since", base))
    assert found == [["bills.py:missed-fix"]] * 2


PAGE = """<section id="orders">
  <h2>{{ title }}</h2>
  <form method="post" action="{{ url_for('orders.save', order_id=order.id) }}">
    <label for="note">{{ _("Note") }}</label>
    <input type="text" name="note" id="note" value="{{ order.note }}" maxlength="200">
    <button type="submit" name="save">{{ _("Save") }}</button>
    <a href="{{ url_for('orders.index', page=page) }}">{{ _("Back") }}</a>
  </form>
</section>
"""
BUTTON = '    <button type="submit" name="save">{{ _("Save") }}</button>\n'


@pytest.mark.parametrize(
    ("edit", "is_likely"),
    [
        (('maxlength="200"', 'maxlength="200" required'), True),
        (('maxlength="200"', 'maxlength="200" class="wide" style="margin: 0"'), False),
        ((BUTTON, f'    <div class="actions">\n{BUTTON}    </div>\n'), False),
        ((BUTTON, "", "  </form>", f"    <div>\n{BUTTON}    </div>\n  </form>"), False),
    ],
    ids=["behaviour", "style", "wrapper", "move"],
)
def test_the_looks_of_a_page_rank_low(repository, edit, is_likely):
    repository.commit({"edit.html": PAGE, "new.html": PAGE})
    repository.commit({"edit.html": changed(PAGE, *edit)}, "Fix the form's validation")
    assert bool(repository.likely()) == is_likely and "new.html" in scores(repository)


def test_escaping_in_a_class_is_no_matter_of_looks(repository):
    old = changed(PAGE, "<h2>", '<h2 class="{{ order.kind }}">')
    new = changed(old, "order.kind", "escape(order.kind)")
    assert lacking(repository, "html", old, new, twin=old)["twin"]["confidence"] == "likely"


@pytest.mark.parametrize("edit", [("a < b", "a < p"), ("a / p", "a / b")])
def test_a_variable_with_the_name_of_a_tag_is_no_matter_of_looks(repository, edit):
    old = """function List({ items, a, b, p, onPick, user }) {
  const shown = items.filter((item) => item.visible);
  return (
    <div id="list" title={user.name}>
      <Header count={shown.length} owner={user.name} />
      {a < b && <Pager page={a} last={b} onPick={onPick} />}
      <Bar width={a / p} total={items.length} onPick={onPick} />
    </div>
  );
}
"""
    assert lacking(repository, "jsx", old, changed(old, *edit), twin=old)["twin"]["confidence"] == "likely"


def test_code_that_the_twin_has_in_a_comment_was_left_out_on_purpose(repository):
    off = changed(
        BILLS,
        "        if bill.paid",
        "        # if bill is None:\n        #     continue\n        if bill.paid",
    )
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS, "off.py": off})
    repository.commit({"invoices.py": GUARDED})
    assert repository.likely() == ["bills.py:missed-fix"] and "off.py" in scores(repository)


def test_a_block_comment_switches_code_off_too(repository):
    old, (line, guarded) = IN_LANGUAGES["ts"]
    off = changed(old, line, f"        /* {guarded.removesuffix(line).strip()} */\n{line}")
    found = lacking(repository, "ts", old, changed(old, line, guarded), off=off, plain=old)
    assert (found["off"]["confidence"], found["plain"]["confidence"]) == ("possible", "likely")


@pytest.mark.parametrize(
    ("above", "mark", "below"),
    [("/*", "// ", "*/"), ("/*", " * ", " */"), ("skip(`\n/*.log\n`);", "// ", "/* Prices */")],
)
def test_code_is_switched_off_whatever_marks_stand_around_it(repository, above, mark, below):
    old, (line, guarded) = IN_LANGUAGES["ts"]
    marked = [mark + one.strip() for one in guarded.removesuffix(line).splitlines()]
    off = changed(old, line, "\n".join([above, *marked, below, line]))
    assert lacking(repository, "ts", old, changed(old, line, guarded), off=off)["off"]["score"] < 0.2
