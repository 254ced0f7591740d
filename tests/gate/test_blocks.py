import pytest

from tests.blocks import HOSTS, RETRY, RETRY_EDITED, RETRY_RENAMED, inside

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
