"""Keeps the audit's work between runs, under keys that stand for all that went into it."""

from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar

import msgspec

from clonelens.core.cache import digest
from clonelens.core.fragments import Fragment
from clonelens.engine.engine import Engine

Value = TypeVar("Value")


def outermost(engine: Engine, path: str, start: int, end: int) -> Fragment | None:
    return next((one for one in engine.functions(path) if one.start <= start and end <= one.end), None)


def surrounding_key(engine: Engine, path: str, start: int, end: int) -> tuple[int, int]:
    """Stands for the outermost function around some offsets, or else their file, and for where they begin."""
    if (host := outermost(engine, path, start, end)) is None:
        return engine.content_key(path), start
    file = host.file
    text = file.text[host.top : host.end]
    facts = ascii((host.name, host.language, host.is_test, host.trivial))
    return digest(text, file.tokens.packed_roles[host.first : host.last], facts), start - host.start


class KeptWork(Generic[Value]):
    """`version` names the kind of work, and the code that does it."""

    def __init__(self, engine: Engine, kind: type[Value], *version: object) -> None:
        self._engine = engine
        self._section = digest("audit", repr(version))
        self._decoder = msgspec.msgpack.Decoder(kind)

    def recall(self, keys: Iterable[int]) -> dict[int, Value]:
        notes = self._engine.notes.recall_all(self._section, keys)
        return {key: self._decoder.decode(note) for key, note in notes.items()}

    def remember(self, values: Mapping[int, Value]) -> None:
        notes = {key: msgspec.msgpack.encode(value) for key, value in values.items()}
        self._engine.notes.remember_all(self._section, notes)
