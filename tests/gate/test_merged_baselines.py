"""Two branches each update the baseline. Their merged lines accept no pair that neither accepted."""

import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.blocks import HOSTS, RETRY, inside
from tests.gate.samples import CARD, PAIR
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH

FILE = Path("clonelens-baseline.json")
TWO_BLOCKS = {"a.py": inside(HOSTS[0]), "b.py": inside(HOSTS[1])}


def merge(gate, fork, ours, theirs, resolved=None):
    """It is squashed, so history tells nothing of it. Returns the number of new copies."""
    gate.change({".gitattributes": f"{FILE} merge=union\n", "http.py": PARSE_HEADERS, **fork})
    gate.run("--update-baseline")
    gate.commit()
    for branch, files in (("theirs", theirs), ("ours", ours)):
        gate.git("switch", "--create", branch, "main")
        gate.change(files)
        gate.run("--update-baseline")
        gate.commit()
    with suppress(subprocess.CalledProcessError):
        gate.git("merge", "--squash", "theirs")
    gate.commit(resolved or {name: text for name, text in (theirs | ours).items() if text is not None})
    return len(gate.check().new)


@pytest.mark.parametrize(
    ("fork", "ours", "theirs"),
    [
        ({}, {"a.py": SETTLE}, {"z.py": SETTLE_RENAMED}),
        ({}, {"a.py": SETTLE}, {"z.py": SETTLE_EDITED}),
        ({}, {"a.py": inside(HOSTS[0])}, {"z.py": inside(HOSTS[1])}),
        ({}, {"a.html": CARD}, {"z.html": CARD}),
        ({"m.py": SETTLE}, {"m.py": None, "a.py": SETTLE}, {"m.py": None, "z.py": SETTLE}),
        (PAIR, {"billing.py": None, "a.py": SETTLE}, {"billing.py": None, "z.py": SETTLE}),
        (TWO_BLOCKS, {"b.py": HOSTS[1], "c.py": RETRY}, {"b.py": HOSTS[1], "z.py": RETRY}),
        ({"m.py": SETTLE}, {"m.py": None, "a.py": SETTLE, "b.py": SETTLE}, {"m.py": None, "z.py": SETTLE}),
    ],
    ids=["added", "edited", "block", "template", "moved", "copy moved", "block moved", "moved and accepted"],
)
def test_what_both_sides_added_or_moved_is_a_new_copy_until_an_update(repository, fork, ours, theirs):
    assert merge(repository, fork, ours, theirs) == 1
    repository.run("--update-baseline", "http.py")
    assert len(repository.check().new) == 1
    repository.run("--update-baseline")
    assert repository.check().findings == []


def test_both_sides_add_it_to_one_file(repository):
    ours, theirs = {"m.py": SETTLE + SHORTEST_PATH}, {"m.py": SHORTEST_PATH + SETTLE_RENAMED}
    both = {"m.py": SETTLE + SHORTEST_PATH + SETTLE_RENAMED}
    assert merge(repository, {"m.py": SHORTEST_PATH}, ours, theirs, both) == 1


@pytest.mark.parametrize("fork", [{"m.py": SETTLE}, {"m.py": SETTLE, "n.py": SETTLE_RENAMED}])
@pytest.mark.parametrize("dropped", ["a.py", "z.py"])
def test_keeping_either_of_the_two_passes_and_leaves_no_room(repository, fork, dropped):
    merge(repository, fork, {"m.py": None, "a.py": SETTLE}, {"m.py": None, "z.py": SETTLE})
    repository.change({dropped: None})
    assert repository.check().findings == []
    repository.change({"again.py": SETTLE})
    assert repository.check().new == ["again.py:settle_invoices"]


def test_an_old_pair_that_went_unrecorded_passes_when_each_side_edits_one_of_its_files(repository):
    run = repository.run
    repository.run = lambda *options: run(*options, *["--min-score=1"] * ("--update-baseline" in options))
    fork = {"a.py": SETTLE, "z.py": SETTLE_EDITED}
    assert merge(repository, fork, {"a.py": SHORTEST_PATH + SETTLE}, {"z.py": SETTLE_EDITED + RETRY}) == 0


def test_deleting_code_rewrites_no_other_line(repository):
    repository.change({"a.py": SETTLE, "z.py": SETTLE_RENAMED})
    repository.run("--update-baseline")
    before = FILE.read_text()
    repository.change({"a.py": None})
    repository.run("--update-baseline")
    assert all(line in before for line in FILE.read_text().split("\n") if line.startswith('["z.py"'))
