import pytest

from clonelens.engine.engine import Engine
from clonelens.live import backlog as module
from clonelens.live.backlog import Backlog
from clonelens.live.leads import Leads
from clonelens.live.past import EditorPast
from tests.support import SETTLE, SETTLE_RENAMED, SHORTEST_PATH


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return [str(folder / name) for name in files]


def files_read_until(twin, folder, files):
    """With app/open.py open."""
    folder = folder.resolve()
    written(folder, {"app/open.py": SETTLE, twin: SETTLE_RENAMED, **files})
    with Engine([folder], {"workers": 1}) as engine:
        engine.set_buffers({(path := str(folder / "app/open.py")): SETTLE})
        backlog = Backlog(engine, EditorPast())
        backlog.discover([path])
        while str(folder / twin) not in engine.paths:
            backlog.read_some()
        return len(engine.paths), backlog.has_read_leads


def filler(folder):
    return {f"{folder}/f{number}.py": f"total = {number}\n" for number in range(400)}


def test_a_twin_beside_the_open_file_does_not_wait_for_a_subfolder(tmp_path):
    assert files_read_until("app/z.py", tmp_path, filler("app/big"))[0] < 100


@pytest.mark.parametrize("wait", [0, 1e9])
def test_a_distant_twin_is_read_early_where_the_wait_would_be_long(tmp_path, monkeypatch, wait):
    monkeypatch.setattr(module, "_LONG_WAIT_SECONDS", wait)
    count, is_a_lead = files_read_until("zzz/z.py", tmp_path, filler("app"))
    assert (count < 100, is_a_lead) == (not wait, not wait)


def test_leads_go_by_rare_words_and_pass_over_what_cannot_be_read(tmp_path):
    common = {f"common{number}.py": SHORTEST_PATH for number in range(20)}
    paths = written(tmp_path, {**common, "twin.py": SETTLE_RENAMED})
    leads = Leads([f"{SHORTEST_PATH}\n{SETTLE}".encode()], [str(tmp_path), str(tmp_path / "gone.py"), *paths])
    while leads.unseen:
        leads.look_at_some(5)
    assert leads.best() == [str(tmp_path / "twin.py")]


def test_scoring_ahead_counts_no_idioms_and_leaves_a_scan_nothing_to_align(tmp_path, monkeypatch):
    written(tmp_path, {"a.py": SETTLE, "b.py": SETTLE.replace("0.015, 2", "rate(today)")})
    with Engine([tmp_path], {"workers": 1}) as engine:
        engine.load()
        backlog = Backlog(engine, EditorPast())
        with monkeypatch.context() as patched:
            patched.setattr("clonelens.engine.idioms.Idioms.links", None)
            assert backlog.score_some() and not backlog.score_some()
        monkeypatch.setattr("clonelens.search.scores.odds_of", None)
        assert engine.links(likely_only=True)
