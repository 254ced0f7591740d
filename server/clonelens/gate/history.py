"""What each function of the workspace was before, according to a base ref or a baseline."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from clonelens.core.cache import digest
from clonelens.core.datatypes import Confidence, Function
from clonelens.diff.substance import substance
from clonelens.engine.engine import Engine
from clonelens.engine.parsing.parser import syntax_fingerprint
from clonelens.history import lineage
from clonelens.history.lineage import Fingerprint, Identity, ancestry, extractions, fingerprint

Place = tuple[str, int, int, int]


class Known(Struct, frozen=True, eq=False):
    """A function as it was. A base ref gives its code; a baseline only names the `family` it was in."""

    identity: Identity
    family: str = ""
    function: Function | None = None
    source: str = ""

    @property
    def fingerprint(self) -> Fingerprint:
        return self.identity.fingerprint


class History:
    """Matches the `known` functions with the `open` ones of today. All others are as they always were."""

    def __init__(self, engine: Engine, known: Sequence[Known], open_: Sequence[Function]) -> None:
        self.engine = engine
        functions = sorted(open_, key=lambda function: function.place)
        prints = fingerprints(engine, ((function, None) for function in functions))
        before = [one.identity for one in known]
        after = [Identity(one.path, one.name, print_) for one, print_ in zip(functions, prints, strict=True)]
        found = ancestry(before, after)
        donors = extractions(before, after, found)
        self.heirs = [(functions[new], known[old]) for new, old in sorted(found.items())]
        self.vanished = [known[old] for old in sorted(set(range(len(known))) - set(found.values()))]
        self._prints = {function.place: print_ for function, print_ in zip(functions, prints, strict=True)}
        self._ancestors: dict[Place, Known | None] = dict.fromkeys(self._prints)
        self._ancestors |= {functions[new].place: known[old] for new, old in (found | donors).items()}
        self._novelty = {function.place: self._measure_novelty(function) for function in functions}
        self._verdicts: dict[tuple[int, int], bool] = {}
        self.changed = [function for function in functions if self.novelty(function)]

    def fingerprint(self, function: Function) -> Fingerprint:
        if function.place not in self._prints:
            self._prints[function.place] = fingerprints(self.engine, [(function, None)])[0]
        return self._prints[function.place]

    def ancestor(self, function: Function) -> Known | None:
        if function.place not in self._ancestors:
            identity = Identity(function.path, function.name, self.fingerprint(function))
            self._ancestors[function.place] = Known(identity, function=function)
        return self._ancestors[function.place]

    def novelty(self, function: Function) -> float:
        """0 for the same substance, up to 1 for an edit, and 2 for a function that is new."""
        return self._novelty.get(function.place, 0)

    def were_copies(self, one: Known, others: Sequence[Known]) -> list[bool]:
        """By today's scores where the old code is at hand, and else by the baseline's families."""
        if (function := one.function) is None:
            return [bool(one.family) and other.family == one.family and other is not one for other in others]
        keys = [(function.body.key, other.function.body.key if other.function else 0) for other in others]
        asked = {
            key: (function, other.function)
            for key, other in zip(keys, others, strict=True)
            if other.function and key not in self._verdicts
        }
        for key, pair in zip(asked, self.engine.compare(list(asked.values())) if asked else (), strict=True):
            self._verdicts[key] = pair.confidence is Confidence.LIKELY
        return [other is not one and self._verdicts[key] for key, other in zip(keys, others, strict=True)]

    def _measure_novelty(self, function: Function) -> float:
        ancestor, now = self.ancestor(function), self.fingerprint(function)
        if ancestor is None:
            return 2
        if ancestor.fingerprint.digest == now.digest:
            return 0
        return max(1 - lineage.likeness(ancestor.fingerprint, now), 1e-6)


def fingerprints(engine: Engine, functions: Iterable[tuple[Function, str | None]]) -> list[Fingerprint]:
    """Of functions with their sources, which may be None for those of the workspace. Cached."""
    keyed = [(function.exact ^ function.body.key >> 1, function, source) for function, source in functions]
    stored = engine.cache.get(_code_fingerprint(), {key for key, _, _ in keyed})
    found = {key: _DECODER.decode(value) for key, value in stored.items()}
    for done, (key, function, source) in enumerate(keyed):
        if key not in found:
            engine.observer.progress("Fingerprinting", done, len(keyed))
            found[key] = fingerprint(substance(function, source or engine.source(function)))
    fresh = {key: msgspec.msgpack.encode(found[key]) for key in found.keys() - stored.keys()}
    engine.cache.put(_code_fingerprint(), fresh)
    return [found[key] for key, _, _ in keyed]


_DECODER = msgspec.msgpack.Decoder(Fingerprint)


@cache
def _code_fingerprint() -> int:
    files = [Path(lineage.__file__)]
    return digest(str(syntax_fingerprint()), *(file.read_bytes() for file in files))
