"""Today's copies, in the groups within which they are compared with each other."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from clonelens.core.fragments import Fragment, Place, by_place
from clonelens.core.results import Confidence, Pair
from clonelens.engine.engine import Engine

_ACCEPTING = re.compile(rb"(?:clonelens|jscpd):(?=[ \t]*ignore)|CPD-")
_NEIGHBOURS = 10


def groups_of(engine: Engine) -> list[list[Fragment]]:
    """The families, with the accepted copies that a scan leaves out, and each near miss beside its family."""
    groups: list[dict[Place, Fragment]] = []
    homes: dict[Place, dict[Place, Fragment]] = {}

    def join(members: list[Fragment]) -> None:
        """They come into the largest group that any of them is in."""
        known = [homes[one.place] for one in members if one.place in homes]
        if (group := max(known, key=len, default=None)) is None:
            groups.append(group := {})
        for member in members:
            if member.place not in homes:
                homes[member.place], group[member.place] = group, member

    for family in engine.families():
        join(list(family.members))
    for pair in sorted(_accepted_pairs(engine), key=lambda pair: (-pair.score, pair.a.place, pair.b.place)):
        join([pair.a, pair.b])
    found = (sorted((one for one in group.values() if not one.is_test), key=by_place) for group in groups)
    return [group for group in found if len({one.exact for one in group}) > 1]


def _accepted_pairs(engine: Engine) -> Iterator[Pair]:
    """Those that there would be without the comments that accept copies."""
    files = {
        path: parsed
        for path in engine.paths
        if (parsed := engine.file(path)) and not engine.is_test_file(path)
    }
    texts = {
        path: _ACCEPTING.sub(lambda found: b"_" * len(found[0]), text)
        for path, parsed in files.items()
        if not parsed.file.notebook_lines
        and any(word in (text := parsed.file.text) for word in (b"clonelens:", b"jscpd:", b"CPD-"))
    }
    if not texts:
        return
    least = engine.settings.min_tokens
    accepted = [
        one
        for path in sorted(texts)
        for one in files[path].functions
        if one.accepted is not None and one.size >= least and not one.trivial
    ]
    alike: defaultdict[str, list[Fragment]] = defaultdict(list)
    for function in sorted(accepted, key=lambda one: one.size):
        alike[function.group].append(function)
    pairs = [(one, other) for one in accepted for other in engine.nearest(one, _NEIGHBOURS)]
    pairs += [
        (one, other)
        for some in alike.values()
        for at, one in enumerate(some)
        for other in some[at + 1 : at + 1 + 3 * _NEIGHBOURS]
    ]
    compared = engine.compare([(a, b) for a, b in pairs if not a.overlaps(b)])
    yield from (pair for pair in compared if pair.confidence is Confidence.LIKELY)
    for pair in engine.block_pairs(texts, likely_only=True, instead=dict(engine.parse_files(texts.items()))):
        a, b = (replace(one, file=files[one.path].file) for one in (pair.a, pair.b))
        yield replace(pair, a=a, b=b)
