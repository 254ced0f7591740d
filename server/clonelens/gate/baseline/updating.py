"""The baseline that today's code gives."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment, Place
from clonelens.diff.forms import logic_of
from clonelens.gate.baseline.past import Baseline
from clonelens.gate.baseline.records import (
    CopyRecord,
    FileRecord,
    Record,
    Version1Record,
    Version1Remains,
    digest_of,
    read_outline,
    spell_form,
    spell_outline,
)
from clonelens.history.past import History
from clonelens.history.snapshots import Version, name_hash, snapshot_of

_NO_DIGEST = "0" * 12


def updated_records(
    baseline: Baseline, records: Sequence[Record], is_judged: Callable[[str], bool]
) -> list[Record]:
    """Accepts what is in the judged files, and keeps the records of all files that it does not see."""
    history = baseline.history()
    engine = history.engine
    seen = {
        path: parsed
        for path in filter(is_judged, engine.paths)
        if (parsed := engine.file(path)) and not parsed.skipped
    }

    def is_replaced(path: str) -> bool:
        return path in seen or (is_judged(path) and baseline.differs(path))

    moved_in = [
        old for old, new in history.lineage.heirs.items() if new.path in seen and not is_replaced(old.path)
    ]
    kept = [
        _without(record, [old for old in moved_in if old.path == baseline.absolute(record.path)])
        for record in records
        if not isinstance(record, Version1Remains)
        and not is_replaced(baseline.migrated_paths.get(record) or baseline.absolute(record.path))
    ]
    fresh: list[Record] = [record for record in kept if record]
    for done, (path, parsed) in enumerate(seen.items()):
        engine.observer.progress("Recording", done, len(seen))
        if (snapshot := snapshot_of(path, parsed)).phrases:
            outline = spell_outline(snapshot.phrases, snapshot.functions)
            fresh.append(FileRecord(shown_path(path, baseline.root), digest_of(parsed.file), outline))
    lasting = {record.family for record in kept if isinstance(record, CopyRecord | Version1Record)} - {""}
    for fragment, family in _copies(history, seen.keys().__contains__, is_replaced, lasting):
        name = name_hash(fragment.name)
        earlier = sum(
            name_hash(one.name) == name
            for one in engine.functions(fragment.path)
            if one.place < fragment.place
        )
        form = spell_form(logic_of(fragment))
        fresh.append(
            CopyRecord(shown_path(fragment.path, baseline.root), fragment.name, earlier, family, form)
        )
    if Version1Remains() in records and not all(map(is_judged, engine.paths)):
        fresh.append(Version1Remains())
    return fresh


def _copies(
    history: History, is_seen: Callable[[str], bool], is_replaced: Callable[[str], bool], lasting: set[str]
) -> Iterator[tuple[Fragment, str]]:
    """The fragments to record, each with its family's label. `lasting` families have kept records."""
    engine = history.engine
    labels: dict[Place, str] = {}
    taken: set[str] = set()
    for family in engine.families(likely_only=True):
        ancestors = [history.ancestor(member) for member in family.members]
        label = _label([one.family for one in ancestors if one and one.family], family.members[0], taken)
        taken.add(label)
        labels |= {member.place: label for member in family.members}
        inside = [member for member in family.members if is_seen(member.path)]
        outside = [both for both in zip(family.members, ancestors, strict=True) if not is_seen(both[0].path)]
        yield from ((member, label) for member in inside)
        # A copy is accepted together with its original, and a known one stays known when it moves out.
        old = [(member, ancestor) for member, ancestor in outside if ancestor]
        if inside and outside and not old and not any(one and one.family for one in ancestors):
            yield outside[0][0], label
        for member, ancestor in old:
            if is_replaced(ancestor.path) or (inside and not ancestor.family):
                yield member, label
    # Its twins are in files that this update does not see.
    for path in filter(is_seen, engine.paths) if lasting else ():
        for fragment in engine.compared(path):
            known = history.ancestor(fragment)
            if known and known.family in lasting and fragment.place not in labels:
                yield fragment, known.family


def _label(inherited: Sequence[str], first: Fragment, taken: set[str]) -> str:
    """A family keeps its label for as long as it can, so that an update rewrites few lines."""
    label = next((name for name, _ in Counter(inherited).most_common() if name not in taken), None)
    label = label or xxh3_64_hexdigest(spell_form(logic_of(first)).encode())[:6]
    while label in taken:
        label += "+"
    return label


def _without(record: Record, moved: Sequence[Version]) -> Record | None:
    """A kept record, less the functions that now stand in a file that is recorded anew."""
    if isinstance(record, CopyRecord) and any(old.name == name_hash(record.name) for old in moved):
        return None
    if not moved or not isinstance(record, FileRecord):
        return record
    outline = record.outline
    for old in moved:
        inner = [
            one for one in read_outline("", record.outline).functions if one.phrases.start in old.phrases
        ]
        shifted = [
            replace(
                one,
                phrases=range(one.phrases.start - old.phrases.start, one.phrases.stop - old.phrases.start),
            )
            for one in inner
        ]
        outline = outline.replace(spell_outline(old.outline, shifted), "", 1)
    return FileRecord(record.path, _NO_DIGEST, outline) if outline else None
