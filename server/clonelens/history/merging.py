"""One past for a file of which a merge has left several versions, in commits or in a baseline."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence

from msgspec.structs import replace
from rapidfuzz.distance import Indel

from clonelens.history.ancestry import ancestry
from clonelens.history.lineage import Lineage
from clonelens.history.snapshots import Snapshot, Version

# Stands in an outline for code that nothing is known of. No phrase has this character.
UNKNOWN = "\uffff"

# Tells a function in every version of its file: its name and, among namesakes, its outline and a number.
Identity = tuple[int, str, int]
# That of the code outside any function.
LOOSE_CODE: Identity = (0, "", 1)


def identities(functions: Sequence[Version]) -> dict[Version, Identity]:
    namesakes, seen = Counter(one.name for one in functions), Counter[tuple[int, str]]()
    found = {}
    for function in functions:
        alike = function.name, function.outline if namesakes[function.name] > 1 else ""
        found[function] = *alike, seen[alike]
        seen[alike] += 1
    return found


def departures(before: Snapshot, after: Snapshot | None) -> dict[Version, Identity]:
    """The functions that a file no longer has under their names."""
    heirs = ancestry(before.functions, after.functions if after else ())
    staying = {old for new, old in heirs.items() if new.name == old.name}
    ordered = sorted(before.functions, key=lambda one: one not in staying)
    return {one: identity for one, identity in identities(ordered).items() if one not in staying}


def without(snapshot: Snapshot, departed: Container[Identity]) -> Snapshot:
    """A version less the code that a later one is known to have lost, and that can therefore move no more."""
    lost = {one for one, identity in identities(snapshot.functions).items() if identity in departed}
    if not lost and LOOSE_CODE not in departed:
        return snapshot
    return _only(snapshot, set(snapshot.functions) - lost, LOOSE_CODE not in departed)


def merged(versions: Sequence[Snapshot], today: Snapshot | None) -> Snapshot:
    """Today's file as far as any version has its code, and after that the functions that have left it."""
    if len(versions) == 1:
        return versions[0]
    frame = today or max(versions, key=lambda one: len(one.phrases) - one.phrases.count(UNKNOWN))
    is_known = bytes(len(frame.phrases))
    earlier: dict[Version, list[Version]] = {}
    left: list[tuple[Snapshot, list[Version]]] = []
    for version in versions:
        lineage = Lineage([version], [frame])
        is_known = bytes(map(max, is_known, lineage.has_origin().tobytes()))
        for new, old in lineage.ancestors.items():
            earlier.setdefault(new, []).append(old)
        left.append((version, lineage.vanished))
    result = masked(frame, is_known, {new: _closest(olds, new, bool(today)) for new, olds in earlier.items()})
    taken: set[Identity] = set()
    for version, vanished in left:
        known = identities(version.functions)
        result = _followed_by(result, version, [one for one in vanished if known[one] not in taken])
        taken.update(known[one] for one in vanished)
    return result


def carrier(version: Snapshot, whole: Snapshot) -> Callable[[Version], Version | None]:
    """What gives a block of one version its place in the `merged` one, if it has any there."""
    if version.phrases == whole.phrases:
        return lambda block: block
    lineage = Lineage([version], [whole])
    return lambda block: replace(block, phrases=found[1]) if (found := lineage.later_phrases(block)) else None


def masked(frame: Snapshot, is_known: Iterable[int], versions: dict[Version, Version]) -> Snapshot:
    """The frame's known phrases, and in the place of some of its functions what `versions` says of them."""
    phrases = "".join(
        phrase if known else UNKNOWN for phrase, known in zip(frame.phrases, is_known, strict=True)
    )
    functions = (
        replace(
            versions[one],
            name=one.name,
            outline=phrases[one.phrases.start : one.phrases.stop],
            phrases=one.phrases,
        )
        for one in frame.functions
        if one in versions
    )
    return Snapshot(frame.path, phrases, tuple(functions), None, frame.details().tobytes())


def _only(snapshot: Snapshot, functions: set[Version], keeps_loose_code: bool) -> Snapshot:
    is_known = bytearray([keeps_loose_code]) * len(snapshot.phrases)
    for one in snapshot.functions:
        is_known[one.phrases.start : one.phrases.stop] = bytes([one in functions]) * len(one.phrases)
    return masked(snapshot, is_known, {one: one for one in functions})


def _closest(candidates: Sequence[Version], function: Version, is_today: bool) -> Version:
    """Where records disagree on a form and no code says which is right, none is taken."""
    forms = {one: form.blinded() for one in candidates if (form := one.form)}
    if not forms:
        return candidates[0]
    own = form.blinded() if (form := function.form) else []
    best = max(forms, key=lambda one: Indel.normalized_similarity(forms[one], own))
    is_certain = is_today or all(symbols == forms[best] for symbols in forms.values())
    return best if is_certain else replace(best, recorded_form=None)


def _followed_by(snapshot: Snapshot, source: Snapshot, functions: Sequence[Version]) -> Snapshot:
    """With some functions of another version at its end."""
    if not functions:
        return snapshot
    rest, shift = _only(source, set(functions), False), len(snapshot.phrases)
    shifted = (
        replace(one, phrases=range(one.phrases.start + shift, one.phrases.stop + shift))
        for one in rest.functions
    )
    details = snapshot.details().tobytes() + rest.recorded_details
    phrases = snapshot.phrases + rest.phrases
    return Snapshot(snapshot.path, phrases, (*snapshot.functions, *shifted), None, details)
