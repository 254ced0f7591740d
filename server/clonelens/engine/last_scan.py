"""Remembers a workspace's families, so that a scan of unchanged files compares nothing."""

from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import force_setattr, replace

from clonelens.core.cache import digest
from clonelens.core.fragments import NO_FILE, Fragment
from clonelens.core.results import CloneType, Confidence, Family, Pair
from clonelens.core.settings import Settings
from clonelens.core.versions import installed_version
from clonelens.engine.catalog import Catalog
from clonelens.engine.parsing.parser import syntax_version
from clonelens.search.matcher import Context

_Link = tuple[int, int, float, CloneType, Confidence]


class _Stored(msgspec.Struct, array_like=True):
    """A family without its members' files. Links join members by their numbers."""

    id: str
    type: CloneType
    score: float
    confidence: Confidence
    removable_lines: int
    members: tuple[Fragment, ...]
    links: list[_Link]


class LastScan:
    def __init__(self, catalog: Catalog, context: Context) -> None:
        self._catalog = catalog
        self._context = context
        self._section = results_section("families", context.settings)

    def recall(self) -> list[Family] | None:
        """None unless the files and their settings are as they were."""
        stored = self._context.cache.get(self._section, [self._context.workspace]).get(
            self._context.workspace, b""
        )
        if stored[:8] != self._state():
            return None
        families = []
        for one in msgspec.msgpack.decode(memoryview(stored)[8:], type=list[_Stored]):
            members = one.members
            put_back(self._catalog, members)
            pairs = tuple(Pair(members[link[0]], members[link[1]], *link[2:]) for link in one.links)
            families.append(
                Family(one.id, one.type, one.score, one.confidence, one.removable_lines, members, pairs)
            )
        return families

    def remember(self, families: Sequence[Family]) -> None:
        stored = []
        for family in families:
            numbers = {member.place: number for number, member in enumerate(family.members)}
            links = [
                (numbers[one.a.place], numbers[one.b.place], one.score, one.type, one.confidence)
                for one in family.pairs
            ]
            stored.append(
                _Stored(
                    family.id,
                    family.type,
                    family.score,
                    family.confidence,
                    family.removable_lines,
                    tuple(map(bare, family.members)),
                    links,
                )
            )
        try:
            content = self._state() + msgspec.msgpack.encode(stored)
        except UnicodeEncodeError:  # A file's name is no text.
            return
        self._context.cache.put(self._section, {self._context.workspace: content})

    def _state(self) -> bytes:
        return digest(*map(self._catalog.state_of, sorted(self._catalog.entries))).to_bytes(8)


def results_section(kind: str, settings: Settings) -> int:
    return digest(kind, str((installed_version(), syntax_version(), settings)))


def bare(fragment: Fragment) -> Fragment:
    return replace(fragment, file=NO_FILE)


def put_back(catalog: Catalog, fragments: Iterable[Fragment]) -> None:
    """Gives bare fragments, fresh from the cache, their files."""
    for fragment in fragments:
        force_setattr(fragment, "file", catalog.entries[fragment.path].parsed.file)
