import os
from textwrap import indent

import pytest

from clonelens.history import log
from tests.audit.samples import (
    BOUND,
    FEATURE,
    GUARD,
    GUARDED,
    IN_LANGUAGES,
    LOOP,
    NOTIFY,
    UPLOAD,
    as_bills,
    changed,
    lacking,
    permissions,
)
from tests.support import PARSE_HEADERS, SETTLE, SHORTEST_PATH, notebook

BILLS = as_bills(SETTLE)


@pytest.fixture
def twins(repository):
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS})
    return repository


def test_a_twin_that_lacks_a_fix_is_named_with_the_commit_and_patched_in_its_own_names(twins):
    commit = twins.commit({"invoices.py": GUARDED}, "Update the icons")
    twins.commit({"other.py": PARSE_HEADERS})
    [finding] = twins.findings()
    assert (finding["path"], finding["name"], finding["kind"]) == ("bills.py", "close_bills", "function")
    assert (finding["problem"], finding["line"], finding["confidence"]) == ("missed-fix", 4, "likely")
    assert "check `invoice is None`" in finding["message"]
    assert [twin["name"] for twin in finding["twins"]] == ["settle_invoices"]
    assert finding["commit"] == {
        "hash": commit,
        "date": twins.git("show", "-s", "--format=%as", commit),
        "subject": "Update the icons",
    }
    assert not twins.git("status", "--porcelain")
    twins.apply(finding["patch"])
    assert twins.read("bills.py") == as_bills(GUARDED)
    assert not twins.findings()


@pytest.mark.parametrize("extension", IN_LANGUAGES)
def test_a_guard_is_carried_in_each_language(repository, extension):
    def renamed(text):
        return changed(text, "tally", "count", "sum", "due", "price", "cost")

    code, guard = IN_LANGUAGES[extension]
    repository.commit({f"a.{extension}": code, f"b.{extension}": renamed(code)})
    repository.commit({f"a.{extension}": changed(code, *guard)})
    assert repository.likely() == [f"b.{extension}:missed-fix"]
    repository.apply(repository.audit("--format=patch").out)
    assert repository.read(f"b.{extension}") == renamed(changed(code, *guard))


def test_both_copies_are_followed_through_moves_and_renames(twins):
    commit = twins.commit({"invoices.py": changed(SETTLE, *BOUND)})
    fixed = changed(SETTLE, *BOUND, "settle_invoices", "pay", "entry", "posting")
    twins.commit({"invoices.py": None, "sales/paying.py": SHORTEST_PATH + "\n\n" + fixed})
    twins.commit(
        {"bills.py": None, "buying/close.py": changed(BILLS, "close_bills", "close", "ledger", "book")}
    )
    [finding] = twins.findings()
    assert (finding["path"], finding["commit"]["hash"]) == ("buying/close.py", commit)
    assert [(twin["path"], twin["name"]) for twin in finding["twins"]] == [("sales/paying.py", "pay")]
    assert "+        if bill.paid or bill.due_date >= today:" in finding["patch"]


def test_a_fix_made_while_moving_the_code_counts(twins):
    twins.commit({"invoices.py": None, "sales.py": GUARDED})
    assert twins.likely() == ["bills.py:missed-fix"]


def test_a_copy_made_later_from_the_unfixed_twin_is_listed_with_it(twins):
    twins.commit({"invoices.py": GUARDED})
    twins.commit({"refunds.py": BILLS.replace("bill", "refund")})
    findings = twins.findings()
    assert [(one["path"], one["group"]) for one in findings] == [("bills.py", 1), ("refunds.py", 1)]
    assert "Also refunds.py:4" in twins.audit().out


def test_a_block_in_functions_that_are_otherwise_unlike(repository):
    fix = ("status_code < 500", "status_code <= 500")
    repository.commit({"upload.py": UPLOAD, "notify.py": NOTIFY})
    repository.commit({"upload.py": changed(UPLOAD, *fix)})
    [finding] = repository.findings()
    assert (finding["kind"], finding["name"], finding["confidence"]) == ("block", "notify", "likely")
    assert [(twin["kind"], twin["name"]) for twin in finding["twins"]] == [("block", "upload")]
    repository.apply(finding["patch"])
    assert repository.read("notify.py") == changed(NOTIFY, *fix)


def test_a_fix_reaches_the_async_twin_and_a_missing_await_is_a_fix(repository):
    awaited = changed(
        BILLS, "def ", "async def ", "= ledger", "= await ledger", "bill.mark", "await bill.mark"
    )
    repository.commit({"invoices.py": SETTLE, "bills.py": awaited, "fees.py": awaited.replace("bill", "fee")})
    repository.commit({"invoices.py": changed(SETTLE, "is None", "is None or entry.failed")})
    assert repository.likely() == ["bills.py:missed-fix", "fees.py:missed-fix"]
    repository.commit({"bills.py": changed(awaited, "ledger.commit", "await ledger.commit")})
    assert repository.likely("--since=HEAD^") == ["fees.py:missed-fix"]


def test_an_accepted_copy_is_audited_too(repository):
    comment = "# clonelens: ignore kept apart\n"
    repository.commit({"invoices.py": comment + SETTLE, "bills.py": comment + BILLS})
    repository.commit({"invoices.py": comment + GUARDED})
    assert repository.likely() == ["bills.py:missed-fix"]


def test_a_twin_in_a_notebook_gets_no_patch(repository):
    repository.commit({"invoices.py": SETTLE, "bills.ipynb": notebook("import os", BILLS)})
    repository.commit({"invoices.py": GUARDED})
    [finding] = repository.findings()
    assert (finding["cell"], finding["patch"]) == (2, None)
    assert "for git apply" not in repository.audit().out


@pytest.mark.parametrize(
    "later",
    [
        {"bills.py": as_bills(GUARDED)},
        {
            "bills.py": as_bills(
                changed(SETTLE, LOOP, LOOP + "        if not invoice:\n            raise KeyError\n")
            )
        },
        {"invoices.py": SETTLE},
        {"bills.py": None},
    ],
    ids=["fixed too", "fixed in its own way", "taken back", "deleted"],
)
def test_nothing_is_missed(twins, later):
    twins.commit({"invoices.py": GUARDED})
    twins.commit(later)
    assert not twins.findings()


def test_a_change_to_code_that_the_twin_never_shared_is_not_missed(repository):
    own = changed(
        SETTLE, "    ledger.commit()\n", "    if len(settled) > 10:\n        ledger.compact(today)\n"
    )
    repository.commit({"invoices.py": own, "bills.py": BILLS})
    repository.commit({"invoices.py": changed(own, "> 10", ">= 10")})
    assert not repository.findings()


def test_comments_layout_types_and_names_are_no_change(twins):
    tidied = changed(SETTLE, "amount", "owed", "settled = []", "settled: list[str] = [\n    ]  # Numbers.")
    twins.commit({"invoices.py": tidied}, "Fix a bug")
    assert not twins.findings()


def test_a_fix_that_was_changed_again_is_still_missed(twins):
    first = twins.commit({"invoices.py": changed(SETTLE, "0.015, 2", "0.015, 3")})
    twins.commit(
        {"invoices.py": changed(SETTLE, "amount += round(amount * 0.015, 2)", "amount = penalised(amount)")}
    )
    [finding] = [one for one in twins.findings() if one["commit"]["hash"] == first]
    assert (finding["path"], finding["patch"]) == ("bills.py", None)


def test_the_one_copy_that_got_a_fix_is_not_the_odd_one_out(repository):
    copies = {f"{kind}.py": SETTLE.replace("invoice", kind) for kind in ("bill", "fee", "loan", "rent")}
    repository.commit(copies)
    repository.commit({"bill.py": changed(copies["bill.py"], *BOUND)})
    assert repository.likely() == [f"{kind}.py:missed-fix" for kind in ("fee", "loan", "rent")]
    assert not repository.findings("bill.py")


def test_history_and_a_majority_give_one_finding(repository):
    repository.commit(permissions(guarded=0))
    repository.commit(permissions(guarded=9), "Update the icons")
    findings = repository.findings()
    assert [one["path"] for one in findings] == ["report.js"] * 3 + ["site.js"] * 3
    assert {(one["problem"], one["group"], one["confidence"]) for one in findings} == {
        ("missed-fix", 1, "likely")
    }
    assert "9 of 15 copies" in findings[0]["message"]
    repository.apply(repository.audit("--format=patch").out)
    assert {name: repository.read(name) for name in permissions(15)} == permissions(15)


def test_a_small_correction_ranks_above_a_feature_whatever_the_messages_say(repository):
    paths = SHORTEST_PATH.replace("shortest_path", "cheapest_route")
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS, "a.py": SHORTEST_PATH, "b.py": paths})
    repository.commit({"a.py": changed(SHORTEST_PATH, "if cost > ", "if cost >= ")}, "Refactor the icons")
    repository.commit({"invoices.py": changed(SETTLE, *FEATURE)}, "Fix a crash")
    findings = repository.findings()
    assert [(one["path"], one["confidence"]) for one in findings] == [
        ("b.py", "likely"),
        ("bills.py", "possible"),
    ]
    assert "bills.py" not in repository.audit().out
    assert "bills.py" in repository.audit("--show-possible").out


def test_since_leaves_earlier_commits_out(twins):
    twins.commit({"invoices.py": GUARDED})
    twins.git("tag", "v1")
    twins.commit({"invoices.py": changed(GUARDED, *BOUND)})
    assert len(twins.findings()) == 2
    [finding] = twins.findings("--since=v1")
    assert "due_date >= today" in finding["message"]


def test_two_fixes_of_one_twin_make_one_patch(twins):
    twins.commit({"invoices.py": changed(SETTLE, *GUARD)})
    both = changed(GUARDED, "if entry is None:", "if entry is None or not entry.reference:")
    twins.commit({"invoices.py": both})
    twins.apply(twins.audit("--format=patch").out)
    assert twins.read("bills.py") == as_bills(both)


def test_a_fix_on_a_merged_branch_counts(twins):
    twins.git("switch", "--create", "side")
    commit = twins.commit({"invoices.py": GUARDED})
    twins.git("switch", "main")
    twins.commit({"other.py": PARSE_HEADERS})
    twins.git("merge", "--no-edit", "side")
    assert [one["commit"]["hash"] for one in twins.findings()] == [commit]


def test_every_twin_of_a_large_family_is_named(repository):
    twins = {f"f{number}.py": changed(BILLS, "close_bills", f"close_{number}") for number in range(64)}
    dismissed = {f"a{number}.py": "# clonelens: intended\n" + SETTLE for number in range(15)}
    repository.commit(twins | dismissed | {"invoices.py": SETTLE})
    repository.commit({"invoices.py": GUARDED})
    assert {one["path"] for one in repository.findings()} == set(twins)


def test_a_shared_block_counts_though_its_functions_are_only_a_little_alike(repository):
    block = SETTLE.split("\n", 1)[1].replace("    return settled\n", "")
    monthly = (
        'def monthly(db, ledger, today):\n    invoices = db.query("select 1").all()\n    db.commit()\n'
        f'{block}    mail.send(subject="x", to=db.admins())\n    return {{"a": db.size, "b": 2}}\n'
    )
    run = (
        "def run(job, ledger, today, invoices):\n    while job.busy():\n        time.sleep(1)\n"
        f"{block}    job.done.set()\n    raise SystemExit(job.code or 3)\n"
    )
    repository.commit({"a.py": monthly, "b.py": run})
    repository.commit({"a.py": changed(monthly, *GUARD)})
    [finding] = repository.findings()
    assert (finding["kind"], finding["confidence"]) == ("block", "likely")


def test_two_commits_that_add_guards_at_one_place_are_two_findings(twins):
    second = (
        '        if invoice.total < 0:\n            raise ValueError("negative")\n        if invoice.paid'
    )
    commits = {
        twins.commit({"invoices.py": GUARDED}),
        twins.commit({"invoices.py": changed(GUARDED, "        if invoice.paid", second)}),
    }
    assert {one["commit"]["hash"] for one in twins.findings()} == commits


ODD_NAMES = [
    "a\nb.py",
    "a\r/b.py",
    "a\tb.py",
    ' "a" \\.py',
    "-a.py",
    ":(glob)*\n.py",
    "é\u2028.py",
    "a blob 1.py",
]


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such names")
@pytest.mark.parametrize("name", ODD_NAMES)
def test_files_with_odd_names_are_found_and_patched(repository, name):
    repository.commit({f"new/{name}": SETTLE, name: BILLS})
    repository.commit({f"new/{name}": GUARDED})
    [finding] = repository.findings()
    assert (finding["path"], finding["twins"][0]["path"]) == (name, f"new/{name}")
    repository.commit({f"new/{name}": None})
    assert [one["path"] for one in repository.findings()] == [name]
    repository.apply(finding["patch"])
    assert repository.read(name) == as_bills(GUARDED)


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such names")
def test_a_file_that_a_commit_lacks_is_not_mistaken_for_an_answer_of_git(repository):
    commit = repository.commit({"a\n.py": SETTLE, "b.py": BILLS})
    asked = [(commit, name) for name in ("x blob", "y\nz", "a\n.py", "b.py")]
    blobs = {one: repository.git("rev-parse", ":".join(one)) for one in asked[2:]}
    assert log.files_at(str(repository.folder), asked) == blobs


@pytest.mark.parametrize("by_the_merge", [True, False])
def test_a_fix_is_laid_to_a_merge_only_if_no_branch_brought_it(repository, by_the_merge):
    def text(function, first, last):
        return f"FIRST = {first}\n\n\n{function}\n\nLAST = {last}\n"

    repository.commit({"invoices.py": text(SETTLE, 0, 0), "bills.py": BILLS})
    repository.git("switch", "--create", "side")
    side = repository.commit({"invoices.py": text(SETTLE if by_the_merge else GUARDED, 0, 1)})
    repository.git("switch", "main")
    repository.commit({"invoices.py": text(SETTLE, 1, 0)})
    repository.git("merge", "--no-commit", "side")
    merge = repository.commit({"invoices.py": text(GUARDED, 1, 1)}, "Merge side")
    [finding] = (document := repository.document())["findings"]
    assert (finding["commit"]["hash"], document["commits"]) == (merge if by_the_merge else side, 3)
    repository.apply(finding["patch"])
    assert repository.read("bills.py") == as_bills(GUARDED)


def test_a_twin_that_only_tests_a_member_lacks_the_guard_against_a_missing_value(repository):
    twin = SETTLE.replace("settle_", "close_").replace("if invoice.paid", "if invoice.void or invoice.paid")
    repository.commit({"invoices.py": SETTLE, "bills.py": twin})
    guard = "if invoice is None:\n            continue\n        if invoice.paid"
    repository.commit({"invoices.py": SETTLE.replace("if invoice.paid", guard)})
    assert [one["path"] for one in repository.document()["findings"]] == ["bills.py"]


@pytest.mark.parametrize("name", ["bills.py", "bills.js", "bills.html"])
def test_a_twin_whose_file_was_commented_out_is_none(repository, name):
    opening, closing = {"py": ('"""', '"""'), "js": ("/*", "*/"), "html": ("<!--", "-->")}[name.split(".")[1]]
    repository.commit({"invoices.py": SETTLE, name: f"{opening}\n{SETTLE}{closing}\n"})
    repository.commit({"invoices.py": GUARDED})
    assert repository.findings() == []


def test_a_new_method_is_no_change_to_the_one_beside_it(repository):
    handler = "  on{0}Change = ({{ value }}) => {{\n    this.setState({{ {1}: value }});\n  }}\n\n"
    files, notes = handler.format("Files", "files"), handler.format("Notes", "notes")
    old = f"""class Dialog extends Component {{
  constructor(props, context) {{
    super(props, context);

    this.state = {{
      files: false
    }};
  }}

{files}  onConfirmed = () => {{
    const files = this.state.files;

    this.setState({{ files: false }});
    this.props.onDeletePress(files);
  }}
}}
"""
    new = changed(old, files, files + notes, "Press(files)", "Press(files, this.state.notes)")
    found = lacking(repository, "js", old, new, twin=old)
    assert "{ notes: value }" not in repository.audit("--format=patch", "--show-possible").out
    assert found["twin"]["name"] == "Dialog.onConfirmed"


LONG_TOP = "".join(f"LIMIT_{number} = {number}\n" for number in range(250)) + "\n\n"


@pytest.mark.parametrize("top", ["", LONG_TOP], ids=["short", "long"])
def test_code_that_moves_behind_a_wrapper_is_reported_without_a_patch(repository, top):
    inner = changed(
        SETTLE, "settle_invoices", "settle_all", *BOUND, "return settled", "return settled, today"
    )
    wrapper = "\n\ndef settle_invoices(*given):\n    return settle_all(*given)[0]\n"
    finding = lacking(repository, "py", top + SETTLE, top + inner + wrapper, twin=as_bills(SETTLE))["twin"]
    assert ">=" in finding["diff"] and finding["patch"] is None


@pytest.mark.parametrize("renaming", [("settle_invoices", "settle_all"), ("class Book", "class Journal")])
def test_a_fix_that_comes_with_a_new_name_has_a_patch(repository, renaming):
    old = f"{LONG_TOP}class Book:\n{indent(SETTLE, '    ')}"
    finding = lacking(repository, "py", old, changed(old, *renaming, *BOUND), twin=as_bills(SETTLE))["twin"]
    assert "+        if bill.paid or bill.due_date >= today:" in finding["patch"]
