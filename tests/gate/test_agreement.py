"""The editor, `--base` and a baseline share one drift rule, and so must name the same copies."""

import tempfile
from contextlib import chdir
from functools import reduce
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clonelens.core.progress import SILENT
from clonelens.live.messages import Document, Setup
from clonelens.live.models import Models
from clonelens.live.past import EditorPast
from clonelens.live.trail import Trail
from clonelens.live.workspace import Workspace
from tests.blocks import HOSTS, RETRY, inside
from tests.gate.conftest import Repository
from tests.gate.languages import FIXES, TEMPLATES, UPKEEP, written


def in_the_editor(folder, before, after):
    """The twins that lack some change, after the files were edited in open documents."""
    heard = {}

    def publish(event):
        if hasattr(event, "drifts"):
            heard[event.path] = {Path(twin.path).name for _, twins in event.drifts for twin in twins}

    workspace = Workspace(
        Setup((str(folder),), {"profile": "fast"}), Models(SILENT, publish), EditorPast(), Trail(), publish
    )
    workspace.backlog.discover([])
    for version, texts in enumerate((before, after)):
        workspace.update_documents(
            {
                name: Document(name, str(folder / name), "", version, texts[name], before[name])
                for name in texts
            }
        )
        while workspace.answer_edits() or workspace.step():
            pass
    workspace.close()
    return set().union(*heard.values())


def left_behind(capfd, before, after):
    """By each of the three."""
    with tempfile.TemporaryDirectory() as name, chdir(name):
        gate = Repository(Path(name).resolve(), capfd)
        gate.commit(before)
        gate.run("--update-baseline")
        found = [in_the_editor(gate.folder, before, after)]
        gate.change(after)
        for past in (["--base=HEAD"], []):
            drifts = [one for one in gate.check(*past).findings if one["kind"] == "drift"]
            found.append({twin["path"] for one in drifts for twin in one["twins"]})
        return found


@pytest.mark.parametrize("extension", TEMPLATES)
@pytest.mark.parametrize("part", [*FIXES, "upkeep"])
def test_each_kind_of_edit(repository, capfd, extension, part):
    before = {f"{name}.{extension}": written(extension) for name in "ab"}
    edit = UPKEEP if part == "upkeep" else {part: FIXES[part]}
    expected = set() if part == "upkeep" else {f"b.{extension}"}
    assert (
        left_behind(capfd, before, before | {f"a.{extension}": written(extension, **edit)}) == [expected] * 3
    )


@pytest.mark.parametrize("extension", TEMPLATES)
def test_a_twin_that_got_the_fix_in_its_own_form(repository, capfd, extension):
    a, b = f"a.{extension}", f"b.{extension}"
    after = {
        a: written(extension, extra=FIXES["extra"]),
        b: written(extension, extra="flush(force, ledger);"),
    }
    assert left_behind(capfd, dict.fromkeys(after, written(extension)), after) == [set()] * 3


edits = st.sets(st.sampled_from(sorted(FIXES | UPKEEP)), max_size=3)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(sorted(TEMPLATES)), st.lists(st.tuples(edits, edits), min_size=2, max_size=4))
def test_any_edits_to_any_copies(repository, capfd, extension, copies):
    def text(parts):
        return written(extension, **{part: (FIXES | UPKEEP)[part] for part in parts})

    names = [f"m{number}.{extension}" for number in range(len(copies))]
    before = {name: text(had) for name, (had, _) in zip(names, copies, strict=True)}
    after = {name: text(had | got) for name, (had, got) in zip(names, copies, strict=True)}
    fixes = set().union(*(got - had for had, got in copies)) & FIXES.keys()
    expected = {name for name, (had, got) in zip(names, copies, strict=True) if fixes - had - got}
    assert left_behind(capfd, before, after) == [expected] * 3


BLOCK_FIXES = {"< 500": "<= 500", "metrics.count": "metrics.add", "audit.record(r": "audit.note(r"}
BLOCK_EDITS = BLOCK_FIXES | {"attempts": "tries", "        break\n": "        break  # Done.\n\n"}
block_edits = st.sets(st.sampled_from(sorted(BLOCK_EDITS)), max_size=2)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(block_edits, block_edits, st.booleans()), min_size=2, max_size=3))
def test_any_edits_to_any_blocks(repository, capfd, copies):
    def text(host, parts):
        return inside(host, reduce(lambda block, old: block.replace(old, BLOCK_EDITS[old]), parts, RETRY))

    before, after, expected = {}, {}, set()
    fixes = set().union(*(got - had for had, got, _ in copies)) & BLOCK_FIXES.keys()
    for number, (had, got, is_shifted) in enumerate(copies):
        name = f"m{number}.py"
        before[name] = text(HOSTS[number], had)
        after[name] = "import os\n" * is_shifted + text(HOSTS[number], had | got)
        expected |= {name} if fixes - had - got else set()
    assert left_behind(capfd, before, after) == [expected] * 3
