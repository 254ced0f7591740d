"""One edit all over the code leaves hardly a phrase as it was, and still copies nothing."""

import re
import textwrap

import pytest

from tests.blocks import HOSTS, RETRY, RETRY_RENAMED, inside
from tests.support import SETTLE, SETTLE_RENAMED, SHORTEST_PATH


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
    other = textwrap.dedent("".join(SETTLE.splitlines(keepends=True)[1:]))
    gate = known({"a.py": inside(HOSTS[2]), "b.py": inside(SHORTEST_PATH, other), "http.py": ""})
    gate.change({"b.py": inside(SHORTEST_PATH, RETRY_RENAMED)})
    assert gate.check().new == ["b.py:shortest_path"]


def test_methods_are_followed_through_a_move_that_renames_their_class_and_rewords_them(repository):
    def method(name, function):
        return f"class {name}:\n{textwrap.indent(function, '    ')}"

    repository.commit({"old/a.py": method("Old_A", SETTLE), "old/b.py": method("Old_B", SETTLE_RENAMED)})
    repository.change({"old/a.py": None, "old/b.py": None})
    repository.change(
        {"new/a.py": method("A", swept(SETTLE)), "new/b.py": method("B", swept(SETTLE_RENAMED))}
    )
    assert repository.check("--base=main").new == []
