"""A small editor without a screen: drives any language server, for the tests and the benchmark."""

import json
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from pathlib import Path
from threading import Condition, Lock, Thread
from typing import IO, Any, Self, TypeVar

Json = Any
Result = TypeVar("Result")


class RequestError(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(error["message"])
        self.code = error["code"]


class Editor:
    """`answers` decides what to reply to the server's requests; the default is null.

    `diagnostics` holds the last ones pushed for each URI, and `received` every other message's parameters.
    """

    def __init__(
        self,
        command: Sequence[str],
        cwd: Path | None = None,
        environment: Mapping[str, str] | None = None,
        patience: float = 120,
    ) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=cwd, env=environment)
        self.answers: dict[str, Callable[[Json], Json]] = {}
        self.diagnostics: dict[str, Json] = {}
        self.received: dict[str, list[Json]] = {}
        self.versions: dict[str, int] = {}
        self._patience = patience
        self._pending: dict[int, Future[Json]] = {}
        self._ids = count(1)
        self._arrival = Condition()
        self._writing = Lock()
        self._ending: str | None = None
        self._reader = Thread(target=self._read, args=(self.process.stdout,), daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self._reader.join()
        with suppress(OSError), self.process:
            pass

    def initialize(self, folder_uris: Sequence[str], capabilities: Json, **more: object) -> Json:
        folders = [{"uri": uri, "name": uri.rpartition("/")[2]} for uri in folder_uris]
        root = folder_uris[0] if folder_uris else None
        given = {
            "processId": None,
            "rootUri": root,
            "workspaceFolders": folders,
            "capabilities": capabilities,
        }
        result = self.request("initialize", given | more)
        self.notify("initialized", {})
        return result

    def shut_down(self) -> int:
        self.request("shutdown", None)
        self.notify("exit", None)
        return self.process.wait(self._patience)

    def open(self, uri: str, text: str, language: str = "python") -> None:
        self.versions[uri] = 1
        item = {"uri": uri, "languageId": language, "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def change(self, uri: str, text: str) -> None:
        self.versions[uri] += 1
        item = {"uri": uri, "version": self.versions[uri]}
        self.notify("textDocument/didChange", {"textDocument": item, "contentChanges": [{"text": text}]})

    def close(self, uri: str) -> None:
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})

    def about(self, method: str, uri: str, **more: object) -> Json:
        return self.request(f"textDocument/{method}", {"textDocument": {"uri": uri}, **more})

    def request(self, method: str, params: Json) -> Json:
        return self.start(method, params)[1].result(self._patience)

    def start(self, method: str, params: Json) -> tuple[int, Future[Json]]:
        number = next(self._ids)
        future = self._pending[number] = Future()
        self._send({"id": number, "method": method} | ({} if params is None else {"params": params}))
        return number, future

    def notify(self, method: str, params: Json) -> None:
        self._send({"method": method} | ({} if params is None else {"params": params}))

    def until(self, condition: Callable[[], Result]) -> Result:
        """Looks again after each message from the server."""
        deadline = time.monotonic() + self._patience
        with self._arrival:
            while not (result := condition()):
                if self._ending or not self._arrival.wait(deadline - time.monotonic()):
                    said = self.received.get("window/showMessage")
                    raise TimeoutError(f"{self._ending or 'no change'}; {said}; {self.diagnostics}"[:3000])
            return result

    def _send(self, message: dict[str, Json]) -> None:
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        assert self.process.stdin
        with self._writing:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _read(self, stream: IO[bytes]) -> None:
        """Strict, so that a stray byte in the stream fails a test."""
        ending = "the server ended"
        try:
            while line := stream.readline():
                length = int(line.removeprefix(b"Content-Length: "))
                while stream.readline().strip():
                    pass
                message = json.loads(stream.read(length))
                with self._arrival:
                    self._receive(message)
                    self._arrival.notify_all()
        except ValueError as error:
            ending = f"the stream is broken: {error}"
        with self._arrival:
            self._ending = ending
            self._arrival.notify_all()
        for future in list(self._pending.values()):
            future.set_exception(ConnectionError(ending))

    def _receive(self, message: Json) -> None:
        method, params = message.get("method"), message.get("params")
        if method is None and "error" in message:
            self._pending.pop(message["id"]).set_exception(RequestError(message["error"]))
        elif method is None:
            self._pending.pop(message["id"]).set_result(message["result"])
        elif method == "textDocument/publishDiagnostics":
            self.diagnostics[params["uri"]] = params
        else:
            self.received.setdefault(method, []).append(params)
            if "id" in message:
                answer = self.answers[method](params) if method in self.answers else None
                # From another thread, since the server may be writing and not reading.
                Thread(target=self._answer, args=(message["id"], answer), daemon=True).start()

    def _answer(self, number: object, result: Json) -> None:
        with suppress(OSError, ValueError):
            self._send({"id": number, "result": result})
