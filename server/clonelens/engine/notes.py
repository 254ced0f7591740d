"""Notes that a front end keeps between runs. Like all of the cache, they may be lost."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from clonelens.core.cache import Cache, digest
from clonelens.core.versions import installed_version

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

    def worked_out(
        self, kind: str, keys: Sequence[int], work: Callable[[list[int]], Iterable[bytes]]
    ) -> list[bytes]:
        """The note for each key. The missing ones are made by `work`, from their keys' positions."""
        section = digest(kind, str(installed_version()))
        known = self.recall_all(section, keys)
        missing = {key: number for number, key in enumerate(keys) if key not in known}
        found = dict(zip(missing, work(list(missing.values())), strict=True))
        self.remember_all(section, found)
        known |= found
        return [known[key] for key in keys]
