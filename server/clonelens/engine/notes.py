"""Notes that a front end keeps between runs. Like all of the cache, they may be lost."""

from collections.abc import Iterable, Mapping

from clonelens.core.cache import Cache, digest

_NAMED = digest("notes")


class Notes:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def remember(self, name: str, note: bytes) -> None:
        self.remember_all(_NAMED, {digest(name): note})

    def recall(self, name: str) -> bytes:
        return b"".join(self.recall_all(_NAMED, [digest(name)]).values())

    def remember_all(self, section: int, notes: Mapping[int, bytes]) -> None:
        self._cache.put(section, notes)

    def recall_all(self, section: int, keys: Iterable[int]) -> dict[int, bytes]:
        return self._cache.get(section, keys)
