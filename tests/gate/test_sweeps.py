"""One edit all over the code leaves hardly a phrase as it was, and still copies nothing."""

import re
import textwrap

import pytest

from clonelens.engine.engine import Engine
from clonelens.history.ancestry import ancestry
from clonelens.history.snapshots import snapshot_of
from tests.blocks import HOSTS, RETRY, RETRY_RENAMED, inside
from tests.support import SETTLE, SETTLE_RENAMED, SHORTEST_PATH

OTHER = textwrap.dedent("".join(SETTLE.splitlines(keepends=True)[1:]))
TWICE = f"{RETRY}client.switch(backup, 1)\n{RETRY_RENAMED}"


@pytest.fixture
def committed(known):
    """A baseline is committed with the code that it records."""

    def start(files):
        (gate := known({"http.py": "", **files})).commit()
        return gate

    return start


def swept(text):
    """Every member gets another name."""
    return re.sub(r"(?<=[a-z\]])\.(?=[a-z])", ".v2_", text)


def spaced_out(block):
    """The same steps with so much between them that they are no copy."""
    lines = block.splitlines(keepends=True)
    lines[2:2] = ["    del queue[0], seen[request]\n", "    assert not closed, queue\n"] * 2
    return "".join(lines)


@pytest.mark.parametrize("folder", ["", "moved/"])
def test_a_sweep_over_copied_blocks_passes(known, folder):
    files = {"a.py": inside(HOSTS[0]), "b.py": inside(HOSTS[1], RETRY_RENAMED)}
    gate = known(files)
    gate.change(dict.fromkeys(files))
    gate.change({folder + name: swept(text) for name, text in files.items()})
    assert gate.check().new == []


def test_a_sweep_over_blocks_that_fell_short_of_being_copies_passes(known):
    gate = known({"a.py": inside(HOSTS[0]), "b.py": inside(HOSTS[1], spaced_out(RETRY))})
    gate.change({"a.py": inside(HOSTS[0], swept(RETRY)), "b.py": inside(HOSTS[1], swept(RETRY))})
    assert gate.check().new == []


def test_a_paste_among_a_sweep_fails(known):
    gate = known({"a.py": inside(HOSTS[0]), "b.py": HOSTS[1]})
    gate.change({"a.py": swept(inside(HOSTS[0])), "b.py": swept(inside(HOSTS[1]))})
    assert len(gate.check().new) == 1


def test_a_paste_over_other_statements_fails(known):
    gate = known({"a.py": inside(HOSTS[2]), "b.py": inside(SHORTEST_PATH, OTHER), "http.py": ""})
    gate.change({"b.py": inside(SHORTEST_PATH, RETRY_RENAMED)})
    assert gate.check().new == ["b.py:shortest_path"]


@pytest.mark.parametrize(
    ("before", "failures"), [(OTHER, 1), (RETRY, 1), (TWICE, 0)], ids=["other code", "one", "both"]
)
def test_neighbours_do_not_both_descend_from_the_same_code(known, before, failures):
    gate = known({"a.py": inside(SHORTEST_PATH, before)})
    gate.change({"a.py": inside(SHORTEST_PATH, swept(TWICE))})
    assert len(gate.check().new) == failures


def test_a_paste_where_its_original_stood_before_it_moved_fails(known):
    gate = known({"a.py": inside(SETTLE)})
    gate.change({"a.py": inside(SHORTEST_PATH), "b.py": inside(SETTLE)})
    assert gate.check().new == ["a.py:shortest_path"]


def test_a_paste_fails_although_its_namesake_was_deleted(known):
    def job(name, function):
        return f"class {name}:\n" + textwrap.indent(re.sub(r"def \w+", "def run", function), "    ")

    gate = known({"a/job.py": job("A", SHORTEST_PATH), "c/job.py": job("C", SETTLE)})
    gate.change({"a/job.py": None, "b/job.py": job("B", SETTLE_RENAMED)})
    assert gate.check().new == ["b/job.py:B.run"]


def test_a_merger_of_two_functions_is_not_followed_by_its_words(repository):
    def named(name):
        return SETTLE.replace("settle_invoices", name)

    repository.commit({"a.py": named("settle_some") + named("settle_more"), "b.py": SETTLE_RENAMED})
    repository.change({"a.py": named("settle_all").replace("> today", ">= today")})
    assert repository.check("--base=main").findings == []


def test_methods_are_followed_through_a_move_that_renames_their_class_and_rewords_them(committed):
    def method(name, function):
        return f"class {name}:\n{textwrap.indent(function, '    ')}"

    gate = committed({"old/a.py": method("Old_A", SETTLE), "old/b.py": method("Old_B", SETTLE_RENAMED)})
    gate.change({"old/a.py": None, "old/b.py": None})
    gate.change({"new/a.py": method("A", swept(SETTLE)), "new/b.py": method("B", swept(SETTLE_RENAMED))})
    assert gate.check().new == []


def test_functions_are_followed_through_a_sweep_that_renames_their_files(known):
    def lock(name):
        steps = (
            f"    page.body.style.{one} = page.saved.{one}\n" for one in ("overflow", "top", "left", "width")
        )
        return (
            f"def {name}(page):\n    if page.body.locked:\n        return page.body.owner\n{''.join(steps)}"
        )

    gate = known({"a.py": lock("freeze") + SHORTEST_PATH, "b.py": lock("hold") + SETTLE})
    gate.change({"a.py": None, "b.py": None})
    gate.change({"c.py": swept(lock("freeze")) + SHORTEST_PATH, "d.py": swept(lock("hold")) + SETTLE})
    assert gate.check().new == []
    gate.change({"e.py": swept(lock("hold"))})
    assert gate.check().new == ["e.py:hold"]


def test_one_edit_to_the_arguments_of_two_calls_passes(committed):
    def files(part):
        rows = "".join(f"    '{key}' => {part.format(at)},\n" for at, key in enumerate("abcdefgh"))
        call = "$saved = (new {})->run([\n    'owner' => $this->owner()->id,\n{}]);\n"
        calls = (call.format(name, rows) for name in ("Create", "Update"))
        return {f"{number}.php": f"<?php\n{text}" for number, text in enumerate(calls)}

    gate = committed(files("$parts[{}]"))
    gate.change(files("pick($parts, {})"))
    assert gate.check().new == []
    assert gate.run().code == 1


def test_a_copy_that_was_committed_with_a_baseline_and_is_not_in_it_still_fails(repository):
    repository.change({"a.py": inside(HOSTS[0]), "b.py": HOSTS[1]})
    repository.run("--update-baseline")
    repository.commit({"b.py": inside(HOSTS[1], RETRY_RENAMED), "c.py": inside(HOSTS[2])})
    repository.change({"a.py": f"{inside(HOSTS[0])}\n"})
    assert [name.partition(":")[0] for name in repository.check().new] == ["b.py", "c.py"]


def test_drift_since_a_committed_baseline_has_a_patch(committed):
    gate = committed({"a.py": SETTLE, "b.py": SETTLE_RENAMED})
    gate.change({"a.py": SETTLE.replace("due_date >", "due_date >=")})
    [finding] = gate.check().findings
    assert "+        if bill.paid or bill.due_date >= today:" in finding["patch"].splitlines()


def test_a_function_is_followed_through_a_port_that_renames_it(committed):
    state = ("this.", ""), (".value", "")
    body = """\
  if (this.form.term !== '' && this.form.term.length >= 3) {
    this.busy.value = true;
    axios.post(this.props.url, this.form)
      .then((reply) => { this.found.value = reply.data.items; this.busy.value = false; })
      .catch((error) => { this.form.errors = error.reply.data; this.busy.value = false; });
  } else {
    this.found.value = [];
  }
"""
    ported, old = (body.replace(*one) for one in state)
    twin = ported.replace("reply.data.items", "reply.data.items.filter((one) => !chosen.has(one.id))")
    gate = committed({"a.js": f"function pick() {{\n{twin}}}\n", "b.js": f"function run() {{\n{old}}}\n"})
    gate.change({"b.js": f"function search() {{\n{ported}}}\n"})
    assert gate.check().new == []


def test_a_paste_beside_its_original_is_the_one_that_is_blamed(known):
    def branches(*names, test="name == '{}'"):
        return inside(
            HOSTS[0],
            "".join(
                f"if {test.format(name)}:\n    client = open_{name}()\n{textwrap.indent(RETRY, '    ')}"
                for name in names
            ),
        )

    gate = known({"a.py": branches("mail")})
    gate.change({"a.py": branches("mail", "chat", test="is_{}(name)")})
    [finding] = gate.check().findings
    assert finding["start_line"] > finding["twins"][0]["end_line"]
    assert finding["end_line"] == len(RETRY.splitlines()) * 2 + 6


def test_callbacks_of_one_name_are_told_apart_by_their_words(project):
    def form(*fields):
        rows = (
            f"""<Field render={{({{ field }}) => (
  <Item hidden={{!shown.has(field.name)}}>
    <Label><Trans>{name}{more}<span className="faint">(Optional)</span></Trans></Label>
    <Control><Input {{...field}} maxLength={{{length}}} onBlur={{() => save(field.value)}} /></Control>
  </Item>
)}} />
"""
            for name, length, more in fields
        )
        return f"const view = <Form>\n{''.join(rows)}</Form>;\n".encode()

    before = form(("Reply", 254, "{gap()}"), ("Subject", 255, ""))
    after = form(("Reply", 254, ""), ("Subject", 255, "{hint()}"))
    with Engine([project]) as engine:
        [(_, old)], [(_, new)] = (engine.parse_files([("a.tsx", text)]) for text in (before, after))
    olds, news = (snapshot_of("a.tsx", parsed).functions for parsed in (old, new))
    assert len(news) == 2 and ancestry(olds, news) == dict(zip(news, olds, strict=True))


def in_another_style(text):
    """Every function, call and member gets another name, and few words stay."""
    return re.sub(r"(?<=\.)[a-z]\w*|\b[a-z]\w*(?=\()", r"\g<0>_v2", text)


ROWS = "".join(
    f"if row.{name}:\n    sheet.cells.append(style.{name}.format(row.{name}.value, row.owner.locale))\n"
    for name in ("title", "price", "stock", "shelf")
)


def test_a_change_of_all_names_passes_in_functions(committed):
    def function(name):
        return f"def {name}(row, sheet, style):\n{textwrap.indent(ROWS, '    ')}"

    files = {"a.py": function("export"), "b.py": function("preview")}
    gate = committed(files)
    gate.change({name: in_another_style(text) for name, text in files.items()})
    assert gate.check().new == []
    gate.change({"a0.py": in_another_style(function("export"))})
    assert gate.check().new == ["a0.py:export_v2"]


def test_a_change_of_all_names_passes_in_blocks(committed):
    def steps(form):
        return "".join(f"{form}{number}\n" for number in range(30))

    def function(name, body):
        return f"def {name}(row, sheet, style):\n{textwrap.indent(body, '    ')}"

    files = {
        "a.py": function("export", steps("assert row.n") + ROWS),
        "b.py": function("preview", ROWS + steps("del sheet.m")),
    }
    gate = committed(files)
    gate.change({name: in_another_style(text) for name, text in files.items()})
    assert gate.check().new == []
    gate.change({"c.py": in_another_style(ROWS)})
    assert gate.check().new == ["c.py:c.py"]


def test_a_function_that_is_renamed_edited_and_pasted_at_once_stays_the_original(known):
    gate = known({"z.py": SETTLE})
    edited = SETTLE.replace("> today", ">= today")
    gate.change({name: edited.replace("settle_invoices", name[0]) for name in ("a.py", "z.py")})
    assert gate.check().new == ["a.py:a"]
