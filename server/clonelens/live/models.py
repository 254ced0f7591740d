"""Gets models without ever making the workspace wait for a download."""

from collections.abc import Callable, Mapping, Sequence
from threading import Thread
from typing import Any

from clonelens.core.errors import CloneLensError, ModelUnavailableError
from clonelens.core.machine import usable_cores
from clonelens.core.progress import Observer
from clonelens.core.results import WITHOUT_MODEL
from clonelens.engine.engine import Engine
from clonelens.live.messages import Event, Message

_WEAKENED = "Running with the built-in encoder only"


class Models:
    """`notice` says why the latest engine is weaker than its settings ask, if it is."""

    def __init__(self, observer: Observer, publish: Callable[[Event], None]) -> None:
        self.notice = ""
        self.ranking_notice = f"{WITHOUT_MODEL}: the model is not on this machine yet"
        self._observer = observer
        self._publish = publish
        self._download: Thread | None = None

    def open_engine(self, roots: Sequence[str], flags: Mapping[str, Any]) -> Engine:
        """Where a repository's settings name an encoder that is not here, it runs the `fast` profile."""
        # Half of a larger machine stays free for its user.
        flags = {**flags, "may_download": False, "workers": min(max(usable_cores() // 2, 2), 8)}
        engine, self.notice = Engine(roots, flags, self._observer, ranks=True), ""
        try:
            engine.encoders()
            return engine
        except ModelUnavailableError as error:
            engine.close()
            self.notice = f"{_WEAKENED}: {error}"
            self._observer.notice(self.notice)
        return Engine(roots, flags | {"profile": "fast"}, self._observer)

    def fetch_ranking_model(self, engine: Engine) -> None:
        """Starts its download if it is missing, once. Searches use it from when it has come."""
        if self._download is None:
            self._download = Thread(
                target=self._fetch, args=(engine.ranking_download(),), name="download", daemon=True
            )
            self._download.start()

    def _fetch(self, download: Callable[[Observer], object]) -> None:
        try:
            download(_Announcer(self._publish))
        except (CloneLensError, OSError) as error:
            self.ranking_notice = f"{WITHOUT_MODEL}: {error}"
            self._publish(Message(self.ranking_notice, "warning"))


class _Announcer(Observer):
    def __init__(self, publish: Callable[[Event], None]) -> None:
        self._publish = publish

    def notice(self, message: str) -> None:
        self._publish(Message(message, "info"))
