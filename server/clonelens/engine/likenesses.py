"""Keeps how alike families are, so that a scan of unchanged files makes no edit script."""

from collections.abc import Sequence

import msgspec

from clonelens.core.cache import Cache, digest
from clonelens.core.results import Family, Likeness
from clonelens.core.versions import installed_version


def likenesses(families: Sequence[Family], cache: Cache) -> list[Likeness]:
    section = digest("likeness", str(installed_version()))
    keys = [digest(repr([(one.a.exact, one.b.exact, one.score) for one in each.pairs])) for each in families]
    known = cache.get(section, keys)
    if missing := {key: family for key, family in zip(keys, families, strict=True) if key not in known}:
        from clonelens.diff.likeness import family_likeness

        found = {key: msgspec.msgpack.encode(family_likeness(family)) for key, family in missing.items()}
        cache.put(section, found)
        known |= found
    return [msgspec.msgpack.decode(known[key], type=Likeness) for key in keys]
