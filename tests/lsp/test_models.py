from threading import Event

from clonelens.core.errors import ModelUnavailableError
from clonelens.core.progress import SILENT
from clonelens.encoders import loading
from clonelens.live.inbox import Inbox
from clonelens.live.models import Models
from tests.support import write


def test_a_download_holds_nothing_up_and_ends_in_a_reload(project, monkeypatch):
    may_finish = Event()

    def load_encoder(name, settings, observer):
        if not settings.may_download:
            raise ModelUnavailableError("not here")
        may_finish.wait()

    monkeypatch.setattr(loading, "load_encoder", load_encoder)
    models = Models(SILENT, inbox := Inbox(), print)
    with models.open_engine([str(project)], {}) as engine:
        assert engine.settings.effective_profile == "fast"
    assert models.notice.endswith("is being downloaded") and not inbox.has_news
    may_finish.set()
    assert inbox.take_news(60).must_reload


def test_a_settings_file_cannot_start_a_download(project, monkeypatch):
    downloads = []
    monkeypatch.setattr(loading, "locate", lambda *_: None)
    monkeypatch.setattr(loading, "obtain", lambda name, *_: downloads.append(name))
    write(project, {"clonelens.toml": 'encoder = ["minilm"]'})
    models = Models(SILENT, Inbox(), print)
    with models.open_engine([str(project)], {}) as engine:
        assert engine.settings.effective_profile == "fast"
    assert downloads == [] and "clonelens models download minilm" in models.notice
