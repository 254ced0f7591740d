"""Edits that maintenance makes to the shared sample functions."""

from tests.support import SETTLE, SETTLE_RENAMED

PAIR = {"billing.py": SETTLE, "closing.py": SETTLE_RENAMED}


def fixed(text):
    """One fix, for any of the variants."""
    return text.replace("due_date >", "due_date >=").replace(
        "            continue\n",
        "            continue\n"
        "        if audit.is_frozen():\n            audit.warn('frozen')\n            break\n",
    )


def renamed(text):
    for old, new in [
        ("settle_invoices", "clear_claims"),
        ("close_bills", "finish_claims"),
        ("invoice", "claim"),
        ("bill", "demand"),
        ("ledger", "journal"),
        ("entry", "line"),
    ]:
        text = text.replace(old, new)
    return text


def commented(text):
    return "# Billing.\n\n" + text.replace(":\n", ':\n    """Settles what is due."""\n', 1).replace(
        "continue\n", "continue  # Not yet.\n\n"
    )


def reformatted(text):
    text = text.replace('"settlement")', "'settlement',\n        )").replace(".post(", ".post(\n            ")
    text = text.replace("return settled", "return (\n        settled\n    )")
    return text.replace("    ", "\t").replace(" * ", "*").replace("\n", "\r\n")


def everything(text):
    return reformatted(commented(renamed(fixed(text))))


HANDLER = """\
router.post("/orders", async (request, response) => {
  const order = await orders.find(request.params.id);
  if (!order || order.owner !== request.user.id) {
    return response.status(404).json({ error: "no such order" });
  }
  for (const line of order.lines) {
    await stock.reserve(line.product, line.count * line.size);
  }
  response.json({ total: order.total(), lines: order.lines.length });
});
"""
CARD = """\
<section class="card">
  <h2 class="title">{{ order.number }}</h2>
  {% if order.total > limit and not order.paid %}
    <p class="warning">{{ order.total|money }} is due on {{ order.due|date }}</p>
  {% endif %}
  <ul class="lines">
    {% for line in order.lines %}
      <li><a href="{{ url('product', line.id) }}">{{ line.name }}</a> <b>{{ line.count }}</b></li>
    {% endfor %}
  </ul>
  <button type="submit" name="pay">{{ label("pay") }}</button>
</section>
"""
