"""Copies of our own, and the edits that tests make to them."""

from tests.support import SETTLE


def changed(text, *edits):
    """Each edit is the old text and then the new, and must apply."""
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text


def lacking(repository, extension, old, new, **twins):
    """The findings by their twin, after a commit changed one copy."""
    repository.commit({f"{name}.{extension}": text for name, text in (twins | {"home": old}).items()})
    repository.commit({f"home.{extension}": new})
    return {one["path"].split(".")[0]: one for one in repository.findings() if one["commit"]}


def as_bills(text):
    return text.replace("settle_invoices", "close_bills").replace("invoice", "bill").replace("amount", "due")


LOOP = "    for invoice in invoices:\n"
GUARD = (LOOP, LOOP + "        if invoice is None:\n            continue\n")
BOUND = ("due_date > today", "due_date >= today")
FEATURE = (
    "        settled.append",
    '        history.add(invoice.number, kind="settled", day=today)\n        settled.append',
)
GUARDED = changed(SETTLE, *GUARD)


def permission(kind, action, guarded):
    guard = f"  if (!{kind}) {{\n    return false;\n  }}\n\n" if guarded else ""
    return f"""export async function can{action}{kind.title()}(user, {kind}Id) {{
  if (user.isAdmin) {{
    return true;
  }}

  const {kind} = await get{kind.title()}({kind}Id);

{guard}  if ({kind}.userId) {{
    return user.id === {kind}.userId;
  }}

  if ({kind}.teamId) {{
    const member = await getMember({kind}.teamId, user.id);
    return member && hasRight(member.role, RIGHTS.{action.lower()});
  }}

  return false;
}}
"""


def permissions(guarded):
    """Fifteen functions in five files, of which the first so many have a guard."""
    kinds, actions = ("link", "pixel", "board", "site", "report"), ("View", "Update", "Delete")
    return {
        f"{kind}.js": "\n".join(
            permission(kind, action, 3 * row + column < guarded) for column, action in enumerate(actions)
        )
        for row, kind in enumerate(kinds)
    }


_BRACED = """{{
    {let} sum = start(rows, limit);
    {each} {{
        {let} price = lookup(row.code, limit);
        if (price.amount > limit && !row.hidden) {{
            sum += price.amount * row.count - discount(row.customer, "strict");
            record(row.number, sum);
        }}
    }}
    finish(sum, rows.length);
    return sum;
}}
"""
_RETURNS = "        if (price.amount >"
_SKIPS = "        if (price == {}) {{\n            continue;\n        }}\n"


def _braced(head, let, each, nothing="null", tail=""):
    return head + _BRACED.format(let=let, each=each) + tail, (_RETURNS, _SKIPS.format(nothing) + _RETURNS)


# A function called `tally` with the locals `sum` and `price`, and the edit that guards it.
IN_LANGUAGES = {
    "ts": _braced("function tally(rows: Row[], limit: number) ", "let", "for (const row of rows)"),
    "java": _braced("class A {\nint tally(Rows rows, int limit) ", "var", "for (Row row : rows)", tail="}\n"),
    "cs": _braced(
        "class A {\nint tally(Rows rows, int limit) ", "var", "foreach (var row in rows)", tail="}\n"
    ),
    "cpp": _braced("int tally(Rows rows, int limit) ", "auto", "for (auto row : rows)", "nullptr"),
    "kt": _braced("fun tally(rows: Rows, limit: Int): Int ", "var", "for (row in rows)"),
    "rs": _braced("fn tally(rows: Rows, limit: i32) -> i32 ", "let mut", "for row in rows", "None"),
    "swift": _braced("func tally(rows: Rows, limit: Int) -> Int ", "var", "for row in rows", "nil"),
    "go": _braced(
        "package a\n\nfunc tally(rows Rows, limit int) int ", "var", "for _, row := range rows", "nil"
    ),
    "vue": _braced(
        "<template><p>Hello</p></template>\n<script>\nfunction tally(rows, limit) ",
        "let",
        "for (const row of rows)",
        tail="</script>\n",
    ),
    "php": (
        """<?php
function tally($rows, $limit) {
    $sum = start($rows, $limit);
    foreach ($rows as $row) {
        $price = lookup($row->code, $limit);
        if ($price->amount > $limit && !$row->hidden) {
            $sum += $price->amount * $row->count - discount($row->customer, "strict");
            record($row->number, $sum);
        }
    }
    return finish($sum, count($rows));
}
""",
        (
            "        if ($price->",
            "        if (is_null($price)) {\n            continue;\n        }\n        if ($price->",
        ),
    ),
    "rb": (
        """def tally(rows, limit)
  sum = start(rows, limit)
  rows.each do |row|
    price = lookup(row.code, limit)
    if price.amount > limit && !row.hidden
      sum += price.amount * row.count - discount(row.customer, "strict")
      record(row.number, sum)
    end
  end
  finish(sum, rows.length)
end
""",
        ("    if price.amount", "    next if price.nil?\n    if price.amount"),
    ),
}

RETRY = """\
    for attempt in range(limit):
        reply = session.post(address, json=payload, timeout=10)
        if reply.status_code < 500 and reply.headers.get("Retry-After") is None:
            break
        pause = min(2 ** attempt, 30) + random.random()
        logger.warning("retrying %s in %s", address, pause)
        time.sleep(pause)
"""
# Two functions that share a block and nothing else.
UPLOAD = f"""\
def upload(session, address, folder, limit):
    payload = {{name: Path(folder, name).read_text() for name in sorted(os.listdir(folder))}}
    payload.pop("secrets.txt", None)
    with open(Path(folder, "upload.log"), "a") as journal:
        journal.write(f"{{len(payload)}} files")
{RETRY}    shutil.rmtree(folder, ignore_errors=True)
    return [entry["id"] for entry in reply.json()["files"] if entry["accepted"]]
"""
NOTIFY = f"""\
def notify(team, event, limit):
    session, address = team.connect(), team.settings.webhook or DEFAULT_HOOK
    try:
        payload = render(event.template, event.values | team.defaults)
    except KeyError as error:
        raise TemplateError(event.name, error.args) from error
{RETRY}    while team.queue and team.queue[0].due <= event.time:
        team.queue.popleft().cancel(reason="superseded")
"""
