"""Opens an engine without waiting for a download."""

from collections.abc import Callable, Mapping, Sequence
from threading import Thread
from typing import Any

from msgspec.structs import replace

from clonelens.engine.engine import Engine
from clonelens.engine.parsing import usable_cores
from clonelens.errors import CloneLensError, ModelUnavailableError
from clonelens.progress import Observer
from clonelens.settings import Settings


class Models:
    """While a model is missing, engines run the `fast` profile and `notice` says why.

    `on_settled` is called from another thread once a download has ended, well or badly.
    """

    def __init__(self, observer: Observer, on_settled: Callable[[], None]) -> None:
        self.notice = ""
        self._observer = observer
        self._on_settled = on_settled
        self._downloads: dict[str | None, Thread] = {}
        self._failures: dict[str | None, str] = {}

    def open_engine(self, roots: Sequence[str], flags: Mapping[str, Any]) -> Engine:
        # Half of a larger machine stays free for its user.
        flags = {**flags, "may_download": False, "workers": min(max(usable_cores() // 2, 2), 8)}
        self.notice = ""
        engine = Engine(roots, flags, self._observer, require_models=True)
        try:
            _ = engine.matcher
            return engine
        except ModelUnavailableError as error:
            engine.close()
            self.notice = f"Running with the built-in encoder only: {self._cause(engine, error)}"
        return Engine(roots, flags | {"profile": "fast"}, self._observer)

    def _cause(self, engine: Engine, error: ModelUnavailableError) -> str:
        folder = engine.settings.model_dir
        if engine.settings.effective_profile != "default":
            return str(error)
        if folder in self._downloads:
            cause = self._failures.get(folder)
        else:
            arguments = (engine.context.calibration.transformer, replace(engine.settings, may_download=True))
            self._downloads[folder] = Thread(target=self._download, args=arguments, daemon=True)
            self._downloads[folder].start()
            cause = None
        return cause or "the transformer is being downloaded"

    def _download(self, name: str, settings: Settings) -> None:
        from clonelens.encoders.loading import load_encoder

        try:
            load_encoder(name, settings)
        except (CloneLensError, OSError) as error:
            self._failures[settings.model_dir] = str(error)
            self._observer.notice(f"Running with the built-in encoder only: {error}")
        self._on_settled()
