import psutil
import pytest

from clonelens.core.progress import Observer
from clonelens.engine import neighbourhood
from clonelens.engine.engine import Engine
from clonelens.engine.head_start import start_parsing_if_cold
from clonelens.engine.parsing import parser
from tests.support import SETTLE, write


def test_a_large_load_embeds_as_it_goes_and_then_lets_its_workers_go(project, monkeypatch):
    before = set(psutil.Process().children())
    monkeypatch.setattr(parser, "_BATCH_BYTES", 1)
    monkeypatch.setattr(neighbourhood, "_WORTH_A_BATCH", 2)
    bodies = (SETTLE.replace("return", f"return {number} +") for number in range(30))
    write(project, {f"{number}.py": body for number, body in enumerate(bodies)})
    stages = set()

    class Noting(Observer):
        def progress(self, stage, done, total):
            stages.add(stage)

    with Engine([project], {"workers": 2}, Noting()) as engine:
        engine.load()
        assert stages == {"Reading", "Embedding (builtin)"}
        assert set(psutil.Process().children()) <= before
        engine.set_buffers({str(project / "new.py"): SETTLE})
        assert engine.twins([str(project / "new.py")])


def test_a_process_starts_ahead_only_without_a_cache_and_is_the_one_that_parses(project):
    before = set(psutil.Process().children())
    write(project, {"a.py": SETTLE})
    start_parsing_if_cold()
    [early] = set(psutil.Process().children()) - before
    with Engine([project]) as engine:
        engine.load()
        assert engine.bodies and set(psutil.Process().children()) - before == {early}
    start_parsing_if_cold()
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(("parses_on", "most"), [(False, 1), (True, 2)])
def test_a_crowd_of_parsers_gives_its_memory_back_after_loading(project, parses_on, most):
    write(project, {f"part_{number}.py": f"# {number}\n" + SETTLE * 200 for number in range(4)})
    before = set(psutil.Process().children())
    with Engine([project], {"workers": 4}) as engine:
        engine.load(parses_on)
        assert len(set(psutil.Process().children()) - before) <= most
