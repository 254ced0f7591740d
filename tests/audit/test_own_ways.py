"""What a twin does in words of its own is not missing, and what it does not do is."""

import pytest

from tests.audit.samples import IN_LANGUAGES, UPLOAD, as_bills, changed, lacking
from tests.support import SETTLE

FLUSH = """package p

func (s *Store) Flush(key string, items []Item) error {
	out, err := os.Create(s.path(key))
	if err != nil {
		return err
	}
	for i := 0; i < len(items); i++ {
		s.count += items[i].Size
		out.WriteString(items[i].Name)
	}
	s.log.Info("saved", key)
	return nil
}
"""
OPENED, COUNTED = "\tfor i := 0;", "\t\ts.count += items[i].Size\n"
LOCKED = (COUNTED, f"\t\ts.mu.Lock()\n{COUNTED}\t\ts.mu.Unlock()\n")
ROW = """function renderRow(user, index, options) {
  const classes = index % 2 ? options.odd : options.even;
  const visits = formatNumber(user.visits, options.locale);
  const cell = document.createElement("tr");
  cell.className = classes;
  cell.innerHTML = `<td>${user.name}</td><td>${visits}</td>`;
  options.table.appendChild(cell);
  return cell;
}
"""
ESCAPED = ("${user.name}", "${escapeHtml(user.name)}")
RECENT = """def recent_notes(session, owner, limit):
    since = now() - timedelta(days=owner.settings.history_days)
    query = session.query(Note).filter(Note.created > since).order_by(Note.created.desc())
    rows = query.limit(limit).all()
    audit_trail.record(owner.id, "listed", len(rows))
    return [serialize(row, owner.locale) for row in rows]
"""
OWNED = (".order_by(", ".filter(Note.owner_id == owner.id).order_by(")
TOTAL = """function total(rows, limit) {
  let sum = start(rows, limit);
  for (let i = 0; i <= rows.length; i++) {
    if (rows[i].visible) {
      sum += rows[i].amount * rows[i].count;
      record(rows[i].number, sum);
    }
  }
  finish(sum, limit);
  return sum;
}
"""


def odd_one(repository, extension, usual, odd):
    repository.commit({f"{name}.{extension}": usual for name in "abcd"} | {f"odd.{extension}": odd})
    return repository.findings()


def test_a_twin_with_its_own_clean_up_lacks_none(repository):
    new = changed(FLUSH, OPENED, "\tdefer out.Close()\n" + OPENED)
    own = changed(FLUSH, "\ts.log.Info", "\tdefer quietly(out)\n\ts.log.Info")
    other = changed(FLUSH, "\ts.log.Info", "\tdefer quietly(key)\n\ts.log.Info")
    assert set(lacking(repository, "go", FLUSH, new, own=own, other=other)) == {"other"}


def test_a_twin_with_its_own_lock_lacks_none(repository):
    own = changed(FLUSH, OPENED, "\ts.mu.RLock()\n\tdefer s.mu.RUnlock()\n" + OPENED)
    found = lacking(repository, "go", FLUSH, changed(FLUSH, *LOCKED), own=own, plain=FLUSH)
    assert set(found) == {"plain"}


def test_a_lock_and_its_release_are_one_oddity(repository):
    usual = changed(FLUSH, OPENED, "\ts.mu.Lock()\n" + OPENED, "\ts.log.", "\ts.mu.Unlock()\n\ts.log.")
    [finding] = odd_one(repository, "go", usual, FLUSH)
    repository.apply(finding["patch"])
    assert repository.read("odd.go") == usual


def test_escaping_inside_a_template_string_is_a_fix(repository):
    found = lacking(repository, "js", ROW, changed(ROW, *ESCAPED), plain=ROW)
    assert found["plain"]["confidence"] == "likely"


def test_escaping_inside_a_template_string_makes_an_odd_one(repository):
    [finding] = odd_one(repository, "js", changed(ROW, *ESCAPED), ROW)
    assert (finding["path"], finding["confidence"]) == ("odd.js", "likely")
    assert "escapeHtml" in finding["diff"]


def test_a_filter_in_a_query_is_a_condition(repository):
    [finding] = odd_one(repository, "py", changed(RECENT, *OWNED), RECENT)
    assert finding["confidence"] == "likely"
    repository.apply(finding["patch"])
    assert repository.read("odd.py") == changed(RECENT, *OWNED)


def test_a_twin_with_its_own_bound_lacks_none(repository):
    own = changed(TOTAL, "rows.length", "rows.length - 1")
    found = lacking(repository, "js", TOTAL, changed(TOTAL, "i <=", "i <"), own=own, plain=TOTAL)
    assert set(found) == {"plain"}


@pytest.mark.parametrize(
    ("comparison", "twins"), [("rows.length >= i", set()), ("rows.length > i", {"twin"})]
)
def test_a_comparison_that_is_only_turned_around_is_no_change(repository, comparison, twins):
    new = changed(TOTAL, "i <= rows.length", comparison)
    assert set(lacking(repository, "js", TOTAL, new, twin=TOTAL)) == twins


@pytest.mark.parametrize(("after", "twins"), [("", set()), ("    count(i);\n", {"twin"})])
def test_an_early_exit_is_no_change_unless_it_skips_more(repository, after, twins):
    old = changed(TOTAL, "    }\n  }\n", f"    }}\n{after}  }}\n")
    new = changed(old, "(rows[i].visible) {", "(!rows[i].visible) continue;", "sum);\n    }\n", "sum);\n")
    assert set(lacking(repository, "js", old, new, twin=old)) == twins


def test_telling_false_from_zero_in_php_is_a_fix(repository):
    old = changed(IN_LANGUAGES["php"][0], "!$row->hidden", 'strpos($row->code, "x") == false')
    found = lacking(repository, "php", old, changed(old, "== false", "=== false"), twin=old)
    assert found["twin"]["confidence"] == "likely"


def test_a_guard_around_a_call_in_go_is_a_guard(repository):
    write = "out.WriteString(items[i].Name)"
    new = changed(FLUSH, write, f"if _, err := {write}; err != nil {{\n\t\t\treturn err\n\t\t}}")
    finding = lacking(repository, "go", FLUSH, new, twin=FLUSH)["twin"]
    assert finding["confidence"] == "likely"
    assert "check `err != nil`" in finding["message"]


def test_a_keyword_of_another_language_is_a_name_like_any(repository):
    old = SETTLE.replace("amount", "out").replace("entry", "group")
    new = changed(old, "group is None", "group is None or out < 0")
    assert set(lacking(repository, "py", old, new, twin=as_bills(SETTLE))) == {"twin"}


HELD = changed(FLUSH, "\tout, err", "\ts.mu.Lock()\n\tout, err", "\ts.log.", "\ts.mu.Unlock()\n\ts.log.")


def test_only_a_deferred_unlock_stands_for_one_on_another_way_out(repository):
    new = changed(HELD, "\t\treturn err", "\t\ts.mu.Unlock()\n\t\treturn err")
    twins = {
        "reading": changed(HELD, "Lock", "RLock", "Unlock", "RUnlock"),
        "deferred": changed(FLUSH, "\tout, err", "\ts.mu.Lock()\n\tdefer s.mu.Unlock()\n\tout, err"),
    }
    assert set(lacking(repository, "go", HELD, new, **twins)) == {"reading"}


def test_a_twin_with_its_own_lock_lacks_no_unlock(repository):
    own = changed(HELD, "Lock", "RLock", "Unlock", "RUnlock")
    assert set(lacking(repository, "go", FLUSH, HELD, own=own, plain=FLUSH)) == {"plain"}


def test_a_lock_is_given_back_by_a_call_that_names_it(repository):
    usual = changed(
        RECENT,
        "    query =",
        "    owner.acquire_lock()\n    query =",
        "    return",
        "    owner.release_lock()\n    return",
    )
    [finding] = odd_one(repository, "py", usual, RECENT)
    repository.apply(finding["patch"])
    assert repository.read("odd.py") == usual


def test_a_word_in_a_callees_name_is_no_clean_up(repository):
    twin = changed(RECENT, "    query =", "    check_with_owner(session)\n    query =")
    new = changed(RECENT, "    return", "    session.close()\n    return")
    assert set(lacking(repository, "py", RECENT, new, twin=twin)) == {"twin"}


@pytest.mark.parametrize(("target", "found"), [("cell.title", ["likely"]), ("user.name", [])])
def test_a_twins_own_escaping_counts_where_it_reaches_the_place(repository, target, found):
    old = changed(ROW, "`<td>${user.name}</td><td>${visits}</td>`", '"<td>" + user.name + "</td>" + visits')
    twin = changed(old, "  cell.className", f"  {target} = escapeText(user.name);\n  cell.className")
    new = changed(old, "user.name", "escapeHtml(user.name)")
    assert [one["confidence"] for one in lacking(repository, "js", old, new, twin=twin).values()] == found


def test_a_bound_that_the_twin_moved_the_other_way_is_still_wrong(repository):
    wider = changed(TOTAL, "rows.length", "rows.length + 1")
    assert set(lacking(repository, "js", TOTAL, changed(TOTAL, "i <=", "i <"), wider=wider)) == {"wider"}


def test_a_sign_is_no_bound(repository):
    old = changed(TOTAL, ".amount *", ".amount + limit *")
    twin = changed(old, ".count;", ".count + 1;")
    assert set(lacking(repository, "js", old, changed(old, "+ limit", "- limit"), twin=twin)) == {"twin"}


@pytest.mark.parametrize(
    ("before", "after", "twins"),
    [
        ("i - sum > limit", "i - limit < sum", {"twin"}),
        ("rows.size > rows.most", "rows.most < rows.size", set()),
    ],
)
def test_a_comparison_is_turned_around_with_its_whole_operands(repository, before, after, twins):
    old, new = (changed(TOTAL, "rows[i].visible", test) for test in (before, after))
    assert set(lacking(repository, "js", old, new, twin=old)) == twins


@pytest.mark.parametrize(("more", "jump"), [("", "return"), (" && limit", "continue")])
def test_an_early_exit_that_does_something_else_is_a_change(repository, more, jump):
    old = changed(TOTAL, ".visible", ".visible" + more)
    new = changed(
        old, "if (", "if (!", f"visible{more}) {{", f"visible{more}) {jump};", "sum);\n    }\n", "sum);\n"
    )
    assert set(lacking(repository, "js", old, new, twin=old)) == {"twin"}


def test_an_early_return_at_the_end_of_a_function_is_no_change(repository):
    body = "    finish(sum, limit);\n    record(limit, sum);\n"
    old = changed(TOTAL, "  finish(sum, limit);\n  return sum;\n", f"  if (sum) {{\n{body}  }}\n")
    new = changed(old, f"(sum) {{\n{body}  }}\n", f"(!sum) return;\n{body}")
    assert not lacking(repository, "js", old, new, twin=old)


def test_a_comparison_in_a_callback_in_go_is_no_guard(repository):
    order = "\tsort.Slice(items, func(a, b int) bool { return items[a].Size < items[b].Size })\n"
    finding = lacking(repository, "go", FLUSH, changed(FLUSH, OPENED, order + OPENED), twin=FLUSH)["twin"]
    assert finding["confidence"] == "possible"
    assert "to have `sort.Slice(" in finding["message"]


def test_a_loose_twin_may_have_its_own_lock_outside_the_block_that_it_shares(repository):
    new = changed(UPLOAD, "        reply =", "        session.lock.acquire()\n        reply =")
    loose = changed(
        UPLOAD,
        'payload.pop("secrets.txt", None)',
        "for key in HIDDEN | extra_keys(folder):\n        del payload[key]",
        "shutil.rmtree(folder, ignore_errors=True)",
        "while pending(folder):\n        archive(folder, limit * 2)",
    )
    own = changed(loose, "    payload = {", "    take_lock(session.lock)\n    payload = {")
    assert set(lacking(repository, "py", UPLOAD, new, own=own, loose=loose)) == {"loose"}


@pytest.mark.parametrize("at", ["\tout, err", OPENED, "\ts.mu.Unlock()\n\ts.log."])
def test_a_lock_that_is_given_back_on_another_way_out_is_still_missing(repository, at):
    old = changed(FLUSH, "\tout, err", "\ts.mu.Lock()\n\tout, err", "\ts.log.", "\ts.mu.Unlock()\n\ts.log.")
    failing = ("\t\treturn err\n", "\t\ts.mu.Unlock()\n\t\treturn err\n")
    twin = changed(old, at, "\tif s.closed {\n\t\ts.mu.Unlock()\n\t\treturn ErrClosed\n\t}\n" + at)
    earlier = changed(old, "\tif err != nil", "\ts.mu.Unlock()\n\tif err != nil")
    found = lacking(repository, "go", old, changed(old, *failing), twin=twin, earlier=earlier)
    assert set(found) == {"twin"}
    repository.apply(found["twin"]["patch"])
    assert repository.read("twin.go") == changed(twin, *failing)


def test_a_twin_is_found_with_words_of_its_own_on_both_sides_of_the_change(repository):
    old = """def borrow(pool, timeout):
    link = pool.take(timeout)
    try:
        link.open()
        try:
            if link.has_data():
                raise LinkError("stale")
        except LinkError:
            link.shut()
            link.open()
            if link.has_data():
                raise LinkError("not ready")
    except BaseException:
        pool.give_back(link)
        raise
    return link
"""
    twin = changed(old, '")\n', '") from None\n', "has_data", "drains_data")
    new = changed(old, "except LinkError", "except (LinkError, OSError)")
    assert set(lacking(repository, "py", old, new, twin=twin)) == {"twin"}


def test_one_of_many_like_tests_is_found_in_a_twin_that_has_fewer(repository):
    old = """function shown(value, blank) {
  if (value === null || value === undefined || value === "" || value === NaN || value === "-") return blank;
  return format(value, blank.locale);
}
"""
    new, twin = changed(old, "value === NaN", "Number.isNaN(value)"), changed(old, ' || value === "-"', "")
    assert "Number.isNaN(value)" in lacking(repository, "js", old, new, twin=twin)["twin"]["diff"]


def test_a_guard_that_comes_with_its_own_step_makes_no_likely_oddity(repository):
    step = "\tsize, err := s.quota(key)\n\tif err != nil {\n\t\treturn err\n\t}\n"
    usual = changed(FLUSH, "\ts.log.", step + "\ts.log.", '"saved", key', '"saved", size')
    assert {one["confidence"] for one in odd_one(repository, "go", usual, FLUSH)} == {"possible"}


def test_what_only_speaks_to_the_compiler_is_no_oddity(repository):
    plain = IN_LANGUAGES["cs"][0]
    assert not odd_one(repository, "cs", changed(plain, "row.code", "row.code!"), plain)


def test_clean_up_that_a_twin_has_on_the_same_way_out_is_not_missing(repository):
    old = """int load(struct dev *dev, const char *name) {
    char *buf = malloc(dev->size);
    int rc = read_all(dev, name, buf);
    if (rc < 0) {
        report(dev, name);
        return rc;
    }
    if (!verify(dev->key, buf)) {
        return -EINVAL;
    }
    parse(dev->table, buf, rc);
    commit(dev->table, name, dev->flags);
    free(buf);
    return 0;
}
"""
    twin = changed(old, "return -EINVAL", "free(buf);\n        return -EINVAL")
    new = changed(twin, "return rc", "free(buf);\n        return rc")
    diff = lacking(repository, "c", old, new, twin=twin)["twin"]["diff"]
    assert diff.count("free(buf)") == 1 and "return rc" in diff
