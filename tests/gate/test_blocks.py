from functools import reduce

import pytest

from tests.blocks import HOSTS, RETRY, RETRY_EDITED, RETRY_RENAMED, inside
from tests.gate.samples import CARD

PLAIN = {"a.py": inside(HOSTS[0]), "b.py": HOSTS[1]}
PAIR = PLAIN | {"b.py": inside(HOSTS[1], RETRY_RENAMED)}


def fixed(block):
    return block.replace("< 500", "<= 500")


@pytest.mark.parametrize("copy", [RETRY, RETRY_EDITED])
def test_a_pasted_block_fails_and_the_original_is_named(known, copy):
    gate = known(PLAIN)
    gate.change({"b.py": inside(HOSTS[1], copy)})
    [finding] = gate.check().findings
    assert (finding["kind"], finding["path"], finding["start_line"]) == ("new", "b.py", 3)
    assert (finding["twins"][0]["path"], finding["twins"][0]["kind"]) == ("a.py", "block")


def test_a_block_pasted_above_its_original_fails(known):
    gate = known(PLAIN)
    gate.change({"a.py": inside(HOSTS[0], RETRY_EDITED + "stock.refill(shelf)\n" + RETRY)})
    assert len(gate.check().new) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"b.py": HOSTS[1], "c.py": RETRY_RENAMED},
        {"b.py": None, "c.py": PAIR["b.py"]},
        {"b.py": PAIR["b.py"].replace("tries", "count").replace("return None", "return -1")},
        {"a.py": inside(HOSTS[0], fixed(RETRY)), "b.py": inside(HOSTS[1], fixed(RETRY_RENAMED))},
        {"b.py": inside(HOSTS[1], "send_with_retries(request)\n")},
        {"b.py": inside(HOSTS[1], "# clonelens: ignore\n" + fixed(RETRY_RENAMED))},
    ],
    ids=["moved out", "file moved", "upkeep", "same fix", "replaced", "accepted"],
)
def test_the_upkeep_of_known_blocks_passes(known, change):
    gate = known(PAIR)
    gate.change(change)
    assert gate.check().findings == []


@pytest.mark.parametrize(
    ("old", "new"), [("< 500", "<= 500"), ("= 0", "= 1"), ("audit.record", "audit.note")]
)
def test_a_fix_to_one_of_two_blocks_drifts(known, old, new):
    gate = known(PAIR)
    gate.change({"a.py": "import os\n" + inside(HOSTS[0], RETRY.replace(old, new))})
    [finding] = gate.check().findings
    assert (finding["kind"], finding["start_line"], finding["end_line"]) == ("drift", 4, 13)
    assert finding["twins"][0]["path"] == "b.py" and new in finding["diff"]


def test_a_template_is_followed_like_any_block(known):
    gate = known({"a.html": CARD, "b.html": "<h1>Due</h1>\n" + CARD})
    gate.change({"a.html": None, "pages/a.html": CARD.replace("> limit", ">= limit")})
    assert (gate.check().new, gate.check().drift) == ([], ["pages/a.html:a.html"])
    gate.change({"c.html": CARD})
    assert len(gate.check().new) == 1


def test_equal_blocks_in_one_file_are_told_apart(known):
    gate = known({"a.py": inside(HOSTS[0]) + inside(HOSTS[1]) + inside(HOSTS[2])})
    gate.change({"a.py": inside(HOSTS[0], fixed(RETRY)) + inside(HOSTS[1]) + inside(HOSTS[2], fixed(RETRY))})
    [finding] = gate.check().findings
    assert [twin["name"] for twin in finding["twins"]] == ["shortest_path"]


def test_without_blocks_none_drifts(known):
    gate = known(PAIR | {"clonelens.toml": ""})
    gate.change({"a.py": inside(HOSTS[0], fixed(RETRY)), "clonelens.toml": "blocks = false"})
    assert gate.check().findings == []


@pytest.mark.parametrize("past", [["--base=HEAD"], []], ids=["base", "baseline"])
def test_blocks_drift_in_a_file_that_both_sides_of_a_merge_changed(repository, past):
    """What one side did to the block is known, and what the merge itself does is not."""
    gate, top, bottom = repository, "import os\n", "\n\nLIMIT = 3\n"
    gate.change(PAIR | {".gitattributes": "clonelens-baseline.json merge=union"})
    gate.run("--update-baseline")
    gate.commit()
    theirs = inside(HOSTS[0], fixed(RETRY))
    for branch, text in (("theirs", top + theirs), ("ours", PAIR["a.py"] + bottom)):
        gate.git("switch", "--create", branch, "main")
        gate.change({"a.py": text})
        gate.run("--update-baseline")
        gate.commit()
    gate.git("merge", "--no-commit", "theirs")
    assert gate.check(*past).findings == []
    gate.change({"a.py": top + theirs.replace("audit.record(request", "audit.note(request") + bottom})
    [finding] = gate.check(*past).findings
    assert "audit.note" in finding["diff"] and "<=" not in finding["diff"]


@pytest.mark.parametrize("options", [["a.py"], ["b.py"], ["--exclude=b.py"]])
@pytest.mark.parametrize("changed", ["a.py", "b.py"])
def test_an_update_that_sees_one_block_keeps_the_pair(repository, options, changed):
    repository.change(PAIR)
    repository.run("--update-baseline")
    assert "2 copies in 1 family" in repository.run("--update-baseline", *options).out
    repository.change({changed: fixed(PAIR[changed])})
    assert [one["path"] for one in repository.check().findings if one["kind"] == "drift"] == [changed]


@pytest.mark.parametrize("original", ["is old", "is new", "has moved"])
def test_a_partial_update_accepts_a_block_with_its_original(repository, original):
    before = {
        "is old": PLAIN,
        "is new": {"a.py": HOSTS[0]},
        "has moved": {"b.py": PAIR["a.py"] + PAIR["b.py"]},
    }
    repository.change(before[original])
    repository.run("--update-baseline")
    repository.change(PAIR)
    repository.run("--update-baseline", "b.py")
    assert repository.check().findings == []
    repository.change({"a.py": fixed(PAIR["a.py"])})
    assert len(repository.check().drift) == 1
    repository.change({"a.py": PAIR["a.py"] + inside(HOSTS[2])})
    assert len(repository.check().new) == 1


def test_rewriting_most_lines_of_both_blocks_alike_passes(known):
    gate = known(PAIR)
    edits = {"client.send": "pool.submit", "metrics.count": "stats.add", "log.warning": "journal.note"}
    edits |= {"clock.sleep": "timer.wait", ".status <": ".code <"}
    gate.change(
        {name: reduce(lambda one, old: one.replace(old, edits[old]), edits, PAIR[name]) for name in PAIR}
    )
    assert gate.check().findings == []


@pytest.mark.parametrize(("argument", "drifts"), [("delay", True), ("ledger", False)])
def test_a_change_that_needs_a_variable_of_its_own_function_is_no_drift(known, argument, drifts):
    gate = known(PAIR)
    gate.change({"a.py": PAIR["a.py"].replace("reply.size)", f"reply.size, {argument})")})
    assert bool(gate.check().drift) == drifts


@pytest.mark.parametrize(
    ("before", "added", "drifts"),
    [
        ("    attempts += 1", "    reply.close()\n", True),
        ("while attempts", "if request.is_empty:\n    return None\n", True),
        ("while attempts", "cache.drop(request)\n", False),
    ],
    ids=["a clean-up", "a check", "between its statements"],
)
def test_a_statement_that_one_block_gains(known, before, added, drifts):
    gate = known(PAIR)
    gate.change({"a.py": inside(HOSTS[0], RETRY.replace(before, added + before))})
    assert bool(gate.check().drift) == drifts


def test_one_word_in_a_long_statement_is_no_paste(known):
    names = ", ".join(f"part{number}" for number in range(60))
    block = f"{RETRY}publish({names})\n"
    before = {"a.py": inside(HOSTS[0], block), "b.py": inside(HOSTS[1], block.replace("publish", "send_all"))}
    gate = known(before | {"clonelens.toml": "blocks = false"})
    gate.change({"b.py": inside(HOSTS[1], block), "clonelens.toml": ""})
    assert gate.check().new == []


def test_one_edit_that_makes_repeated_lines_long_enough_to_count_passes(known):
    old = 'view.set("menu", menu.current)\nview.set("unread", store.count_unread(user.id))\n'
    new = (
        'view.set("menu", menu.current)\n'
        "counts = store.navigation(user.id, limits.read + limits.connect)\n"
        "if counts.unread > 0:\n"
        '    view.set("unread", counts.unread * limits.badge - counts.muted)\n'
        'view.mark("errors", counts.errors[: limits.errors])\n'
    )
    gate = known({"a.py": inside(HOSTS[0], old), "b.py": inside(HOSTS[1], old)})
    gate.change({"a.py": inside(HOSTS[0], new), "b.py": inside(HOSTS[1], new)})
    assert gate.check().findings == []
    gate.change({"http.py": inside(HOSTS[2], new)})
    assert gate.check().new == ["http.py:parse_headers"]


OPENING = "link = pool.open(request.host, secure=True)\nlink.headers.update(defaults.headers(request.user))\n"
CLOSING = "ledger.append((request.id, clock.now() - started))\nlink.release(pool, keep=config.keep_alive)\n"
HOOKS = (
    "if not link.is_alive(clock.now()):\n"
    '    pool.discard(link, reason="stale")\n'
    'for hook in registry.hooks("after_send"):\n'
    "    hook.run(request, link, strict=False)\n"
)


@pytest.mark.parametrize(
    ("after", "old_place", "fails"),
    [(CLOSING, HOSTS[1], False), (CLOSING, PAIR["b.py"], True), (CLOSING + HOOKS, HOSTS[1], True)],
    ids=["moved", "pasted", "moved beside a paste"],
)
def test_a_known_block_among_new_neighbours_that_its_twin_has_too(known, after, old_place, fails):
    gate = known(PAIR | {"a.py": inside(HOSTS[0], OPENING + RETRY + after)})
    gate.change({"b.py": old_place, "http.py": inside(HOSTS[2], OPENING + RETRY_RENAMED + after)})
    assert gate.check().new == ["http.py:parse_headers"] * fails


STEPS = """\
const cache = client.read(keys.of(event.pageId));
if (cache && cache.pages.length > 0) {
  const last = cache.pages.length - 1;
  client.write(keys.of(event.pageId), {
    ...cache,
    pages: cache.pages.map((page, at) => (at === last ? page.concat(event.note) : page)),
  });
}
client.notify(event.pageId, cache.version + 1);
"""


@pytest.mark.parametrize("rest", ["", "break;\n"])
def test_a_block_that_opens_bare_braces_does_not_grow_to_them(known, rest):
    socket = f"switch (event.kind) {{\ncase 'add': {{\n{STEPS}{rest}}}\ndefault: drop(event);\n}}\n"
    gate = known({"a.js": socket, "b.js": f"prepare(event);\n{STEPS}"})
    gate.change({"a.js": f"{socket}\n"})
    assert gate.check().findings == []
    gate.change({"a.js": socket.replace("> 0", ">= 0")})
    [finding] = gate.check().findings
    assert (finding["kind"], finding["start_line"], finding["end_line"]) == ("drift", 3, 11)


def test_a_block_of_methods_is_followed_with_their_headings(known):
    def editor(name):
        return f"""class {name} {{
    async Task<Unit> Load(Model model, CancellationToken token) {{
        var secrets = await bus.Send(new Get{name}(), token);
        model.Address = secrets.Address.Trim();
        return Unit.Default;
    }}
    async Task<Result> Save(Model model, CancellationToken token) {{
        var secrets = new Secrets {{ Address = model.Address, Tries = Math.Min(model.Tries, 5) }};
        return await bus.Send(new Save{name}(secrets), token);
    }}
    bool IsReady(Model model, int limit = 3) {{
        var open = model.Items.Where(item => item.IsOpen).ToList();
        return open.Count > limit && model.Address != null;
    }}
}}
"""

    gate = known({"A.cs": editor("Emby"), "B.cs": editor("Plex")})
    gate.change({"A.cs": editor("Emby").replace("> limit", ">= limit")})
    [finding] = gate.check().findings
    assert (finding["kind"], finding["start_line"], finding["end_line"]) == ("drift", 2, 14)


CLIENT = """\
class Client:
    def events(self, **options):
        return Events(self.pool, dispatcher=self.dispatcher, **options)

    def notices(self, prefix=None):
        return Notices(self, prefix=prefix, quiet=True)

    def monitor(self):
        return Monitor(self.pool, self.clock.now())

    def single(self):
        return self.__class__(pool=self.pool, is_single=True)

    def lock(self, name, timeout=None):
        return Lock(self, name.strip(), timeout=timeout)

    def close(self):
        self.pool.release(self.connection, force=False)
"""


def test_twin_files_that_are_both_renamed_are_not_taken_for_each_other(known):
    other = CLIENT.replace("Notices(", "AsyncNotices(")
    gate = known({"a.py": CLIENT, "b.py": other})
    gate.change({"a.py": None, "b.py": None, "z.py": CLIENT, "c.py": other})
    assert gate.check().findings == []
    gate.change({"z.py": CLIENT.replace("name.strip()", "(name or '').strip()")})
    assert gate.check().drift == ["z.py:z.py"]
