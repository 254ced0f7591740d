"""Whole messages between two processes."""

import os
from typing import IO, BinaryIO


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(8))
    stream.write(message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes | None:
    """None once the other side is gone."""
    header = stream.read(8)
    message = stream.read(int.from_bytes(header))
    return message if len(header) == 8 and len(message) == int.from_bytes(header) else None


def own_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Takes this process's input and output, so that nothing else reads or prints there."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return incoming, outgoing
