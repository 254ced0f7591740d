"""What a twin does in words of its own is not missing, and what it does not do is."""

import pytest

from tests.audit.samples import IN_LANGUAGES, as_bills, changed, lacking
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
