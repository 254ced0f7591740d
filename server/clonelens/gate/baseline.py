"""The past according to a baseline, and the baseline that today's code gives."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from clonelens.core.datatypes import Confidence, Function, Link
from clonelens.core.files import shown_path
from clonelens.engine.engine import Engine
from clonelens.gate.baseline_file import Record
from clonelens.gate.history import History, Known, Place, fingerprints
from clonelens.history.lineage import Fingerprint, Identity
from clonelens.search.families import families_of
from clonelens.search.pairs import matches_of


def since_baseline(engine: Engine, root: str, records: Sequence[Record]) -> History:
    """Any function with a twin may be new. Other functions matter only as heirs of a record."""
    is_unseen = _unseen_files(engine, root)
    known = [
        Known(
            Identity(_absolute(root, one), one.name, Fingerprint(one.digest, one.shape, one.outline)),
            one.family,
        )
        for one in records
        if not is_unseen(one)
    ]
    named = {(one.identity.path, one.identity.name) for one in known}
    present = {(path, one.name) for path in {path for path, _ in named} for one in engine.functions(path)}
    # A recorded function that moved may have drifted too, and have only weaker links left.
    linked = {key for link in engine.links(likely_only=named <= present) for key in (link.a, link.b)}
    open_ = [
        function
        for path in engine.catalog.entries
        for function in engine.functions(path)
        if function.body.key in linked or (path, function.name) in named or function.accepted is not None
    ]
    return History(engine, known, open_)


def updated_records(
    engine: Engine, root: str, records: Sequence[Record], is_judged: Callable[[str], bool]
) -> list[Record]:
    """Accepts what is in the judged files, and keeps the other files' records.

    Near misses are recorded too, so that neither a small edit nor other scores make them a new pair.
    """
    history = since_baseline(engine, root, records)
    possible = engine.context.calibration.possible
    links = [link for link in engine.links() if link.verdict.score >= possible]
    members = engine.catalog.members
    linked = [
        function
        for key in sorted({key for link in links for key in (link.a, link.b)})
        for function in members[key]
    ]
    linked += _lookalikes(engine)
    linked_places = {function.place for function in linked}
    chosen = {function.place: function for function in linked if is_judged(function.path)}
    moved = Counter[Record]()
    skipped = {omission.path for omission in engine.catalog.skipped()}
    unread = {record.family for record in records if record.family and _absolute(root, record) in skipped}
    families = _family_names(history, links)
    for function, known in history.heirs:
        if known.family in unread and is_judged(function.path):
            chosen[function.place] = function
            families.setdefault(function.place, known.family)
        if is_judged(function.path) != is_judged(known.identity.path):
            moved[_record(root, known.identity, known.family)] += 1
            if function.place in linked_places:
                chosen[function.place] = function
    recorded = {function.place for function, _ in history.heirs}
    accepted = [function for function in chosen.values() if function.place not in recorded]
    for _, pairs in matches_of(accepted, links, members, engine.settings.top_n):
        # A copy is accepted together with its original, wherever that is.
        closest = [pair.b for pair in pairs if pair.confidence is pairs[0].confidence]
        if closest and not any(twin.place in recorded or twin.place in chosen for twin in closest):
            chosen[closest[0].place] = closest[0]
    fresh = [
        _record(root, Identity(one.path, one.name, history.fingerprint(one)), families.get(place, ""))
        for place, one in chosen.items()
    ]
    kept = Counter(one for one in records if not is_judged(path := _absolute(root, one)) or path in skipped)
    return [*fresh, *(kept - moved).elements()]


def _lookalikes(engine: Engine) -> list[Function]:
    """Functions that differ from another in names and literals only, whatever today's scores say of them."""
    members = engine.catalog.members
    groups: defaultdict[str, list[Function]] = defaultdict(list)
    prints = fingerprints(engine, ((copies[0], None) for copies in members.values()))
    for copies, print_ in zip(members.values(), prints, strict=True):
        groups[print_.shape] += copies
    return [
        function
        for group in groups.values()
        if len(group) > 1 and not all(one.is_test for one in group)
        for function in group
    ]


def _family_names(history: History, links: Sequence[Link]) -> dict[Place, str]:
    """A family keeps its name for as long as it can, so that an update rewrites few lines."""
    likely = [link for link in links if link.verdict.confidence is Confidence.LIKELY]
    families = [family.members for family in families_of(likely, history.engine.catalog.members)]
    inherited = {function.place: known.family for function, known in history.heirs if known.family}
    reserved = {*inherited.values(), *(known.family for known in history.vanished)}
    taken: set[str] = set()
    names: dict[Place, str] = {}
    for members in families:
        votes = Counter(inherited[one.place] for one in members if one.place in inherited)
        name = next((name for name, _ in votes.most_common() if name not in taken), None)
        if name is None:
            name = history.fingerprint(members[0]).digest[:6]
            while name in taken or name in reserved:
                name += "+"
        taken.add(name)
        names |= {member.place: name for member in members}
    return names


def _unseen_files(engine: Engine, root: str) -> Callable[[Record], bool]:
    """A file that is excluded or unreadable today still holds its copies: they did not move elsewhere."""
    entries = engine.catalog.entries

    def is_unseen(record: Record) -> bool:
        path = _absolute(root, record)
        return bool(entries[path].parsed.skipped) if path in entries else os.path.isfile(path)

    return is_unseen


def _absolute(root: str, record: Record) -> str:
    return root.rstrip(os.sep) + os.sep + record.path.replace("/", os.sep)


def _record(root: str, identity: Identity, family: str) -> Record:
    print_ = identity.fingerprint
    return Record(
        shown_path(identity.path, root), identity.name, family, print_.digest, print_.shape, print_.outline
    )
