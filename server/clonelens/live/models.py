"""Opens an engine without waiting for a download."""

from collections.abc import Callable, Mapping, Sequence
from threading import Thread
from typing import Any

from lsprotocol.types import MessageType

from clonelens.core.errors import CloneLensError, ModelUnavailableError
from clonelens.core.progress import Observer
from clonelens.core.settings import Settings
from clonelens.engine.engine import Engine
from clonelens.engine.parsing.parser import usable_cores
from clonelens.live.inbox import Inbox, Need
from clonelens.lsp.findings import Event, Message

_WEAKENED = "Running with the built-in encoder only"


class Models:
    """While a model is missing, engines run the `fast` profile. Each download is tried once."""

    def __init__(self, observer: Observer, inbox: Inbox, publish: Callable[[Event], None]) -> None:
        self._observer = observer
        self._inbox = inbox
        self._publish = publish
        self._wanted: Settings | None = None
        self._causes: dict[Settings, str] = {}

    @property
    def notice(self) -> str:
        """Why the latest engine is weaker than its settings ask, if it is."""
        return f"{_WEAKENED}: {self._causes[self._wanted]}" if self._wanted else ""

    def open_engine(self, roots: Sequence[str], flags: Mapping[str, Any]) -> Engine:
        # Half of a larger machine stays free for its user.
        flags = {**flags, "may_download": False, "workers": min(max(usable_cores() // 2, 2), 8)}
        self._wanted = None
        engine = Engine(roots, flags, self._observer, require_models=True)
        try:
            _ = engine.matcher
            return engine
        except ModelUnavailableError as error:
            engine.close()
            self._obtain(engine, error)
        return Engine(roots, flags | {"profile": "fast"}, self._observer)

    def _obtain(self, engine: Engine, error: ModelUnavailableError) -> None:
        """Only the default profile's model is downloaded: a repository's settings cannot choose another."""
        given = engine.settings
        self._wanted = Settings(
            encoder=given.encoder, profile=given.profile, model_dir=given.model_dir, device=given.device
        )
        if given.effective_profile != "default":
            self._give_up(self._wanted, error)
        elif self._wanted not in self._causes:
            self._causes[self._wanted] = "the transformer is being downloaded"
            arguments = (engine.context.calibration.transformer, self._wanted)
            Thread(target=self._download, args=arguments, name="download", daemon=True).start()

    def _download(self, name: str, settings: Settings) -> None:
        from clonelens.encoders.loading import load_encoder

        try:
            load_encoder(name, settings, _Announcer(self._publish))
            self._inbox.reload()
        except (CloneLensError, OSError) as error:
            self._give_up(settings, error)
            self._inbox.ask(Need.NOTHING, lambda _: None)  # Wakes the worker, which sends the new status.

    def _give_up(self, settings: Settings, error: Exception) -> None:
        self._observer.notice(f"{_WEAKENED}: {error}")
        self._causes[settings] = str(error)


class _Announcer(Observer):
    def __init__(self, publish: Callable[[Event], None]) -> None:
        self._publish = publish

    def notice(self, message: str) -> None:
        self._publish(Message(message, MessageType.Info))
