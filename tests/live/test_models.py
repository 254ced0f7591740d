from threading import Event

from clonelens.core.errors import ModelUnavailableError
from clonelens.core.progress import SILENT
from clonelens.encoders import loading
from clonelens.live.models import Models
from tests.support import SETTLE, SETTLE_EDITED, SHORTEST_PATH, write


def test_the_ranking_model_is_fetched_for_the_first_search_and_holds_nothing_up(project, monkeypatch):
    started, may_finish = Event(), Event()

    def load_encoder(name, settings, observer):
        if not settings.may_download:
            raise ModelUnavailableError("not here")
        started.set()
        may_finish.wait()

    monkeypatch.setattr(loading, "load_encoder", load_encoder)
    write(project, {"a.py": SETTLE, "b.py": SETTLE_EDITED + SHORTEST_PATH})
    models = Models(SILENT, print)
    with models.open_engine([str(project)], {}) as engine:
        engine.load()
        assert engine.scan().families and not started.is_set() and not models.notice
        models.fetch_ranking_model(engine)
        assert started.wait(60)
        assert engine.find(engine.functions(str(project / "a.py"))[0])[0].b.name == "pay_bills"
    may_finish.set()


def test_a_settings_file_cannot_start_a_download(project, monkeypatch):
    downloads = []
    monkeypatch.setattr(loading, "locate", lambda *_: None)
    monkeypatch.setattr(loading, "obtain", lambda name, *_: downloads.append(name))
    write(project, {"clonelens.toml": 'encoder = ["minilm"]'})
    models = Models(SILENT, print)
    with models.open_engine([str(project)], {}) as engine:
        assert engine.settings.effective_profile == "fast"
    assert downloads == [] and "clonelens models download minilm" in models.notice
