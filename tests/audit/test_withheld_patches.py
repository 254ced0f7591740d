import pytest

from tests.audit.samples import GUARDED, IN_LANGUAGES, LOOP, as_bills, changed, lacking
from tests.support import SETTLE

BILLS = as_bills(SETTLE)
SAVE = """package p

func (s *Store) Save(key string, items []Item) error {
	f, err := os.Create(s.path(key))
	if err != nil {
		return err
	}
	for i := 0; i < len(items); i++ {
		s.count += items[i].Size
		f.WriteString(items[i].Name)
	}
	s.log.Info("saved", key)
	return nil
}
"""
COPY = """int copy_name(struct user *u, const char *src, int n) {
    char *buf = malloc(n + 1);
    if (n > MAX_NAME)
        return -1;
    memcpy(buf, src, n);
    buf[n] = 0;
    u->name = buf;
    u->length = n;
    log_change(u, "name", n);
    return 0;
}
"""
VOID = changed(COPY, "int copy_name", "void copy", "    return 0;\n", "", "return -1", "return")


def patched(repository, extension, old, new, **twins):
    """The twins that get a patch. All must be reported."""
    found = lacking(repository, extension, old, new, **twins)
    assert set(found) == set(twins)
    return {name for name, one in found.items() if one["patch"]}


@pytest.mark.parametrize("jump", ["continue", "break"])
def test_a_jump_needs_its_loop(repository, jump):
    new = changed(SETTLE, "        entry =", f"        if amount <= 0:\n            {jump}\n        entry =")
    single = changed(
        BILLS, as_bills(LOOP), "", "\n        ", "\n    ", "continue", "return []", "(bills", "(bill"
    )
    assert patched(repository, "py", SETTLE, new, single=single, loop=BILLS) == {"loop"}


def test_a_mention_in_python_is_no_binding(repository):
    new = "import math\n" + changed(SETTLE, "entry is None", "entry is None or math.isnan(amount)")
    heads = {
        "alias": "import math as m\n",
        "source": "from math import floor\n",
        "inner": "def pi():\n    import math\n    return math.pi\n",
        "method": "class A:\n    def math(self):\n        pass\n",
        "plain": "import os, math\n",
        "listed": "from lib import (\n    a,\n    math,\n)\n",
    }
    twins = {name: head + BILLS for name, head in heads.items()}
    assert patched(repository, "py", SETTLE, new, **twins) == {"plain", "listed"}


def test_a_mention_in_typescript_is_no_binding(repository):
    code, plain = IN_LANGUAGES["ts"][0], 'import { escape } from "lodash";\n'
    heads = {
        "alias": 'import { escape as esc } from "lodash";\n',
        "inner": 'function z(o) { const { escape } = require("lodash"); return escape(o); }\n',
        "plain": plain,
        "required": 'const { escape } = require("lodash");\n',
    }
    new = plain + changed(code, "(row.number,", "(escape(row.number),")
    twins = {name: head + code for name, head in heads.items()}
    assert patched(repository, "ts", code, new, **twins) == {"plain", "required"}


def test_a_return_must_suit_the_type_in_c(repository):
    new = changed(COPY, "    if (n >", "    if (!buf)\n        return -2;\n    if (n >")
    pointer = changed(
        COPY, "int copy_name", "char *copy", "return -1", "return NULL", "return 0", "return buf"
    )
    same = changed(COPY, "int copy_name", "static int copy")
    assert patched(repository, "c", COPY, new, void=VOID, pointer=pointer, same=same) == {"same"}


def test_a_return_must_suit_the_type_in_go(repository):
    new = changed(SAVE, "\tf, err", '\tif key == "" {\n\t\treturn nil\n\t}\n\tf, err')
    pair = changed(SAVE, ") error", ") (int, error)", "return ", "return 0, ")
    assert patched(repository, "go", SAVE, new, pair=pair, same=changed(SAVE, "Save", "Put")) == {"same"}


def test_a_return_must_suit_the_type_in_java(repository):
    code = IN_LANGUAGES["java"][0]
    new = changed(code, "    finish(", "    if (sum < 0) {\n        return 0;\n    }\n    finish(")
    void = changed(code, "int tally", "void tally", "    return sum;\n", "")
    same = changed(code, "int tally", "public int count")
    assert patched(repository, "java", code, new, void=void, same=same) == {"same"}


def test_a_void_function_lacks_no_result(repository):
    repository.commit({"void.c": VOID} | {f"{one}.c": changed(COPY, "copy_name", one) for one in "abc"})
    assert not repository.findings()


def test_a_receiver_must_have_the_field(repository):
    new = changed(SAVE, "\tf, err", "\ts.mu.Lock()\n\tdefer s.mu.Unlock()\n\tf, err")
    locked = "\ntype Disk struct {\n\tmu sync.Mutex\n}\n"
    bare = changed(SAVE, "Store", "Cache") + "\ntype Cache struct {\n\tcount int\n}\n" + locked
    twins = {
        "bare": bare,
        "has": changed(SAVE, "Store", "Disk") + locked,
        "same": changed(SAVE, "Save", "Put"),
    }
    assert patched(repository, "go", SAVE, new, **twins) == {"has", "same"}


def test_a_guard_is_not_put_above_an_assignment_to_what_it_guards(repository):
    sets = changed(BILLS, "        if bill.paid", "        bill = ledger.find(bill)\n        if bill.paid")
    other = changed(BILLS, "        if bill.paid", "        ledger.tick()\n        if bill.paid")
    assert patched(repository, "py", SETTLE, GUARDED, sets=sets, other=other) == {"other"}


def test_a_name_from_a_header_that_both_files_include_is_at_hand(repository):
    old = "#include <stdlib.h>\n" + COPY
    new = changed(old, "NAME)\n        return -1;", "NAME) {\n        free(buf);\n        return -1;\n    }")
    assert patched(repository, "c", old, new, has=old, bare=COPY) == {"has"}
    assert all(one["message"].count("{") == one["message"].count("}") for one in repository.findings())


def test_a_field_is_not_read_of_what_may_be_another_thing(repository):
    new = changed(SETTLE, "if invoice.paid", "if invoice.voided or invoice.paid")
    twins = {"same": changed(SETTLE, "settle_", "pay_"), "other": BILLS}
    twins["known"] = BILLS + "\n\ndef is_void(bill):\n    return bill.voided\n"
    assert patched(repository, "py", SETTLE, new, **twins) == {"same", "known"}


def test_a_statement_that_the_twin_has_in_its_own_way_is_not_removed(repository):
    old = changed(SETTLE, LOOP, '    ledger.require("taxes", today)\n' + LOOP)
    twins = {"same": as_bills(old), "own": changed(as_bills(old), "taxes", "rights")}
    assert patched(repository, "py", old, SETTLE, **twins) == {"same"}


def test_a_result_that_is_now_thrown_away_gets_no_name(repository):
    old = changed(SAVE, "\ts.log", "\tn, err := f.Flush()\n\tif err != nil {\n\t\treturn err\n\t}\n\ts.log")
    new = changed(old, "n, err := f.Flush()\n\tif err", "if _, err := f.Flush(); err")
    assert patched(repository, "go", old, new, twin=changed(old, "Save", "Put")) == {"twin"}
    repository.apply(repository.audit("--format=patch", "--show-possible").out)
    assert repository.read("twin.go") == changed(new, "Save", "Put")


PREVIEW = """\
export function NAME(node, options) {
  const picture = frameFor(node, options.source);
  picture.style.visibility = "hidden";
  picture.addEventListener("load", (event) => {
    picture.style.visibility = "";
    picture.style.width = Math.min(event.target.naturalWidth, options.widest) + "px";
    picture.dataset.loadedAt = clock.now();
    node.dispatchEvent(new CustomEvent("shown", { detail: picture.id }));
  });
  return picture;
}
"""


@pytest.mark.parametrize("is_half", [True, False])
@pytest.mark.parametrize("form", ["passed", "named", "nested"])
def test_a_callback_gets_no_half_of_a_change_to_the_function_around_it(repository, is_half, form):
    named = changed(PREVIEW, 'addEventListener("load", ', "onload = ", "\n  });", "\n  };")
    nested = changed(PREVIEW, "  picture.add", "  later(() => {\n  picture.add", "\n  });", "\n  });\n  });")
    text = {"passed": PREVIEW, "named": named, "nested": nested}[form]
    image, chart = (text.replace("NAME", name) for name in ("image", "chart"))
    repository.commit({"image.js": image, "chart.js": chart})
    shown = changed(image, '    picture.style.visibility = "";\n', "")
    repository.commit(
        {"image.js": changed(shown, '  picture.style.visibility = "hidden";\n', "") if is_half else shown}
    )
    patches = [one["patch"] for one in repository.findings() if one["patch"]]
    assert is_half or patches
    for patch in patches:
        assert ('-  picture.style.visibility = "hidden"' in patch) == is_half


def test_a_patch_frees_nothing_that_the_twin_still_uses(repository):
    old = "#include <stdlib.h>\n" + COPY
    new = changed(old, "    log_change", "    free(src);\n    log_change")
    later = changed(old, "    return 0;", "    u->first = src[0] + src[1];\n    return 0;")
    assert patched(repository, "c", old, new, later=later, plain=old) == {"plain"}


def test_a_patch_sets_no_constant(repository):
    old = IN_LANGUAGES["ts"][0]
    new = changed(old, "        if (price.", "        price = price ?? lookup(0);\n        if (price.")
    assert patched(repository, "ts", old, new, fixed=changed(old, "let price", "const price"), plain=old) == {
        "plain"
    }


def test_a_fix_that_was_corrected_since_makes_no_patch(repository):
    first = changed(SETTLE, "entry is None", "entry is None or amount > ceiling")
    head = "ceiling, floor = 100, 0\n"
    repository.commit({"home.py": head + SETTLE, "twin.py": head + BILLS})
    repository.commit({"home.py": head + first})
    assert [bool(one["patch"]) for one in repository.findings()] == [True]
    repository.commit({"home.py": head + changed(first, "> ceiling", "> floor")})
    assert [one["patch"] for one in repository.findings()] == [None]


def test_an_error_in_go_suits_a_twin_that_returns_such_errors(repository):
    failure = 'return nil, fmt.Errorf("create: %w", err)'
    old = changed(
        SAVE, ") error {", ") (*File, error) {", "return err", failure, "return nil\n", "return f, nil\n"
    )
    new = changed(
        old, "\tfor i", '\tif len(items) == 0 {\n\t\treturn nil, fmt.Errorf("no items")\n\t}\n\tfor i'
    )
    assert patched(repository, "go", old, new, other=changed(old, "*File", "*Handle")) == {"other"}


def test_one_more_exception_gets_its_parentheses(repository):
    old = changed(
        SETTLE,
        "    ledger.commit()\n",
        "    try:\n        ledger.commit()\n    except KeyError:\n        pass\n",
    )
    new = changed(old, "except KeyError", "except (KeyError, ValueError)")
    assert patched(repository, "py", old, new, twin=as_bills(old)) == {"twin"}
    repository.apply(repository.audit("--format=patch", "--show-possible").out)
    assert repository.read("twin.py") == as_bills(new)


def test_a_wrapped_value_suits_only_a_twin_with_the_same_result(repository):
    old = changed(IN_LANGUAGES["rs"][0], "-> i32", "-> Result<(), Error>", "return sum", "return Ok(())")
    new = changed(old, "    for row", "    if limit == 0 {\n        return Ok(());\n    }\n    for row")
    other = changed(old, "<(),", "<i32,", "Ok(())", "Ok(sum)")
    assert patched(repository, "rs", old, new, other=other, plain=old) == {"plain"}


DIALOG = """class Dialog extends Component {
  reset() {
    this.setState({ STATE });
  }

  confirm(event) {
    const files = this.state.files.filter((file) => file.isChosen);
    event.preventDefault();
    this.setState({ files: [], isOpen: false });
    this.props.onDelete(files);
  }
}
"""


@pytest.mark.parametrize(("field", "is_given"), [("state.notes", False), ("props.owner", True)])
def test_state_that_only_the_changed_copy_sets_is_not_carried(repository, field, is_given):
    old, bare = (DIALOG.replace("STATE", state) for state in ("files: [], notes: false", "files: []"))
    new = changed(old, "onDelete(files)", f"onDelete(files, this.{field})")
    found = lacking(repository, "js", old, new, bare=bare, same=old)
    assert f"+    this.props.onDelete(files, this.{field});" in found["same"]["patch"]
    assert bool(found["bare"]["patch"]) == is_given
