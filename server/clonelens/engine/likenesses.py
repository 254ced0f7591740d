"""Keeps how alike families are, so that a scan of unchanged files makes no edit script."""

from collections.abc import Sequence
from functools import partial

import msgspec

from clonelens.core.cache import digest
from clonelens.core.results import Family, Likeness
from clonelens.engine.notes import Notes


def likenesses(families: Sequence[Family], notes: Notes) -> list[Likeness]:
    def measured(number: int) -> bytes:
        from clonelens.diff.likeness import family_likeness

        return msgspec.msgpack.encode(family_likeness(families[number]))

    keys = [digest(repr([(one.a.exact, one.b.exact, one.score) for one in each.pairs])) for each in families]
    kept = notes.worked_out("likeness", keys, partial(map, measured))
    return [msgspec.msgpack.decode(one, type=Likeness) for one in kept]
