"""The process that parses. A grammar that crashes ends only this.

It answers each source of a request in turn, and ends when its input closes, so it cannot outlive its parent.
"""

import os
import signal
import sys
from contextlib import suppress
from typing import IO

import msgspec


class Source(msgspec.Struct, frozen=True, array_like=True):
    """The bytes of a file or a buffer."""

    content: bytes
    language: str
    is_snippet: bool = False


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(8))
    stream.write(message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes | None:
    """None once the other side is gone."""
    header = stream.read(8)
    message = stream.read(int.from_bytes(header))
    return message if len(header) == 8 and len(message) == int.from_bytes(header) else None


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    import gc

    from clonelens.files import decode
    from clonelens.syntax.extract import extract, extract_snippet

    gc.freeze()
    gc.set_threshold(100_000)
    while request := receive(sys.stdin.buffer):
        for content, language, is_snippet in msgspec.msgpack.decode(request):
            text = decode(content)
            parsed = (extract_snippet if is_snippet else extract)(text, language)
            send(answers, msgspec.msgpack.encode(parsed))


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        serve()
    os._exit(0)  # Skips tearing down the interpreter, which the parent would wait for.
