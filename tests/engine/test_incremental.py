"""After any history, the engine answers as a fresh one would."""

import random
import shutil
import textwrap

import pytest

from clonelens.core.progress import Observer
from clonelens.encoders.builtin import BuiltinEncoder
from clonelens.engine.engine import Engine
from tests.blocks import RETRY, RETRY_EDITED, RETRY_RENAMED
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH, write

FAST = {"profile": "fast"}
NAMES = [f"{folder}/{name}.py" for folder in ("app", "lib", "lib/deep", "tests") for name in "abc"]


def some_function(rng):
    lines = rng.choice([SETTLE, SETTLE, SETTLE_EDITED, SHORTEST_PATH, PARSE_HEADERS]).splitlines(
        keepends=True
    )
    for _ in range(rng.randrange(3)):
        lines.insert(rng.choice([1, 2, -1]), f"    audit_{rng.randrange(9)}(step={rng.randrange(9)})\n")
    if rng.random() < 0.3:
        lines[2:2] = textwrap.indent(rng.choice([RETRY, RETRY_RENAMED, RETRY_EDITED]), "    ")
    return "# clonelens: ignore\n" * (rng.random() < 0.1) + "".join(lines)


def some_file(rng):
    text = "\n".join(some_function(rng) for _ in range(rng.randrange(9)))
    text += rng.choice(["", "", RETRY, RETRY_EDITED])
    return text[: rng.randrange(len(text) + 1)] if rng.random() < 0.1 else text


def change(rng, project, engine, buffers):
    path, other = (project / name for name in rng.sample(NAMES, 2))
    action = rng.choice(["save", "save", "save", "type", "type", "close", "move", "delete", "delete folder"])
    if action == "save":
        write(project, {path: some_file(rng)})
    elif action == "type":
        buffers[str(path)] = some_file(rng)
        engine.set_buffers({str(path): buffers[str(path)]})
    elif action == "close" and buffers:
        closed = rng.choice(sorted(buffers))
        del buffers[closed]
        engine.drop_buffers([closed])
    elif action == "move" and path.exists():
        other.parent.mkdir(parents=True, exist_ok=True)
        path.replace(other)
    elif action == "delete":
        path.unlink(missing_ok=True)
    elif action == "delete folder":
        path = path.parent
        shutil.rmtree(path, ignore_errors=True)
    engine.update([str(path), str(other)])


def answers(engine):
    return engine.twins(sorted(engine.paths)), engine.pairs(), engine.scan()


@pytest.mark.parametrize(("seed", "profile"), [(1, "fast"), (2, "fast"), (3, "fast"), (4, "default")])
def test_any_history_equals_a_fresh_scan(project, tmp_path, monkeypatch, seed, profile):
    rng, buffers, kinds = random.Random(seed), {}, set()
    write(project, {name: some_file(rng) for name in NAMES})
    with Engine([project], {"profile": profile}) as engine:
        engine.load()
        for round_ in range(3):
            for _ in range(15):
                change(rng, project, engine, buffers)
                engine.twins([str(project / rng.choice(NAMES))], likely_only=rng.random() < 0.5)
            monkeypatch.setenv("CLONELENS_CACHE_DIR", str(tmp_path / f"empty-{round_}"))
            with Engine([project], {"profile": profile}) as fresh:
                fresh.update(fresh.roots)
                fresh.set_buffers(buffers)
                kinds |= {pair.a.kind for pair in fresh.pairs()}
                assert answers(engine) == answers(fresh)
    assert kinds == {"function", "block"}


@pytest.fixture
def embedded(monkeypatch):
    """The fragments that reach the built-in encoder."""
    seen, embed = [], BuiltinEncoder.embed
    monkeypatch.setattr(
        BuiltinEncoder, "embed", lambda self, bodies: seen.extend(bodies) or embed(self, bodies)
    )
    return seen


def test_only_changed_functions_are_embedded(project, embedded):
    write(
        project, {f"copy_{index}.py": SETTLE for index in range(50)} | {"a.py": SHORTEST_PATH + PARSE_HEADERS}
    )
    with Engine([project], FAST) as engine:
        engine.load()
        engine.scan()
        assert len(embedded) == 3

        write(project, {"a.py": SHORTEST_PATH, "moved.py": "# a comment\n" + PARSE_HEADERS})
        engine.update([str(project)])
        engine.scan()
        assert len(embedded) == 3

        engine.set_buffers({str(project / "a.py"): SHORTEST_PATH + SETTLE_EDITED})
        engine.scan()
        assert len(embedded) == 4


def test_blocks_are_searched_only_beside_a_changed_file(project, monkeypatch):
    write(project, {"a.py": RETRY, "b.py": RETRY_EDITED, "c.py": SETTLE})
    with Engine([project], FAST) as engine:
        engine.load()
        [before] = engine.families()
    write(project, {"c.py": SHORTEST_PATH})
    monkeypatch.setattr("clonelens.engine.blocks.block_pairs", None)
    with Engine([project], FAST) as engine:
        engine.load()
        assert engine.families() == [before]


def test_a_restart_parses_and_embeds_nothing(project, monkeypatch, embedded):
    write(project, {"a.py": SETTLE, "b.py": SETTLE_EDITED})
    with Engine([project], FAST) as engine:
        engine.load()
        before = engine.scan()
    monkeypatch.setattr("clonelens.engine.parsing.supervisor._start_process", None)
    monkeypatch.setattr("clonelens.search.scores.odds_of", None)
    with Engine([project], FAST) as engine:
        engine.load()
        assert engine.scan() == before
        assert len(embedded) == 2


@pytest.mark.parametrize("calls", range(1, 6))
def test_abandoned_work_leaves_the_engine_usable(project, calls):
    class Impatient(Observer):
        left = calls

        def progress(self, stage, done, total):
            self.left -= 1
            if self.left == 0:
                raise InterruptedError

    write(project, {"a.py": SETTLE, "b.py": SETTLE_RENAMED, "c.py": SETTLE_EDITED})
    with Engine([project], FAST, Impatient()) as engine:
        with pytest.raises(InterruptedError):
            engine.load()
            engine.scan()
        engine.load()
        assert [len(family.members) for family in engine.scan().families] == [3]
