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
