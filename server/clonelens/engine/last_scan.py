"""Remembers a workspace's families, so that a scan of unchanged files compares nothing."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import force_setattr, replace

from clonelens.core.cache import digest
from clonelens.core.fragments import NO_FILE, Fragment
from clonelens.core.results import CloneType, Confidence, Family, Pair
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
        self._section = digest("families", str((installed_version(), syntax_version())))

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
            for member in members:
                force_setattr(member, "file", self._catalog.entries[member.path].parsed.file)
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
                    tuple(map(_bare, family.members)),
                    links,
                )
            )
        try:
            content = self._state() + msgspec.msgpack.encode(stored)
        except UnicodeEncodeError:  # A file's name is no text.
            return
        self._context.cache.put(self._section, {self._context.workspace: content})

    def _state(self) -> bytes:
        entries = sorted(self._catalog.entries.items())
        parts = [
            (path, entry.key, entry.parsed.skipped, local.min_tokens, local.min_lines, local.include_tests)
            for path, entry in entries
            if (local := entry.settings)
        ]
        return digest(repr((self._context.settings, parts))).to_bytes(8)


def _bare(fragment: Fragment) -> Fragment:
    return replace(fragment, file=NO_FILE)
