"""The odd one out: a copy that lacks what most of its siblings have at the same place."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from clonelens.audit.natures import Reading, Sort, smallness
from clonelens.audit.suspicions import Lack, offsets_of
from clonelens.audit.weights import bearing, closeness, fit, has_other_origin, kinship
from clonelens.core.cache import digest
from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.tokens import Role
from clonelens.diff.carrying import Obstacle, carried
from clonelens.diff.exits import results_differ
from clonelens.diff.forms import CLASS_MASK, LITERAL, LOCAL, SYNTAX
from clonelens.diff.script import Edit, Script, edit_script
from clonelens.history.corrections import calls_in_texts
from clonelens.history.mending import surroundings
from clonelens.history.missing import Missing, forgives_null
from clonelens.history.missing_lines import missing_lines
from clonelens.history.reasons import has_own_guard, has_own_protection, locks_held

# The parts of one change, such as the start and the end of a block that it adds, lie this close at most.
_GAP = 2
_LAMBDA = 12
# That two copies agree on anything else says little.
_TWO_ARE_ENOUGH = (Sort.GUARD, Sort.OPERATOR, Sort.PROTECTION)
# Copies differ in all other ways on purpose, far more often than by mistake.
_WEIGHTS = {
    Sort.GUARD: 0.85,
    Sort.OPERATOR: 0.5,
    Sort.PROTECTION: 0.55,
    Sort.CONDITION: 0.55,
    Sort.EXIT: 0.55,
    Sort.VARIABLE: 0.55,
    Sort.DECORATOR: 0.7,
    Sort.HANDLING: 0.7,
    Sort.WRAPPING: 0.65,
    Sort.STATEMENT: 0.65,
}


class Sibling(Struct, frozen=True, eq=False):
    """The script leads from the copy in question to the first of some `copies` that are all the same."""

    script: Script
    copies: Sequence[Fragment]


class Oddity(Struct, frozen=True):
    """`twins` have what the copy lacks, of `total` copies."""

    lack: Lack
    twins: Sequence[Fragment]
    total: int


def oddities(
    functions: Sequence[Fragment], copy: Fragment, count: int, siblings: Sequence[Sibling]
) -> Iterator[Oddity]:
    """There are `count` copies like this one, whose file has some `functions`."""
    total = count + sum(len(one.copies) for one in siblings)
    votes: defaultdict[object, list[tuple[Sibling, Edit]]] = defaultdict(list)
    for sibling in siblings if total > 2 * count else ():
        for edit in _edits(sibling.script):
            is_for_compiler = copy.group == "csharp" and forgives_null(sibling.script, edit)
            if edit.b and not is_for_compiler and not _is_at_edge(copy, sibling.script, edit):
                votes[_kind(sibling, edit, copy)].append((sibling, edit))
    for voters in votes.values():
        twins = [twin for sibling, _ in voters for twin in sibling.copies]
        if (
            len(twins) >= 2
            and 2 * len(twins) > total
            and (lack := _lack(functions, copy, voters, len(twins), total))
        ):
            yield Oddity(lack, twins, total)


def _edits(script: Script) -> list[Edit]:
    """A whole statement that is added stays apart from what differs in the statements beside it."""
    breaks = set(script.b.breaks)
    added = [one for one in script.edits() if not one.a and {one.b.start, one.b.stop} <= breaks]
    edits = []
    for edit in script.edits(_GAP):
        inside = [one for one in added if edit.b.start <= one.b.start and one.b.stop <= edit.b.stop]
        edits += inside if edit.a and len(inside) == 1 and _is_closed(script, inside[0]) else [edit]
    return edits


def _is_closed(script: Script, edit: Edit) -> bool:
    """Whether it leaves no block or bracket open."""
    words = script.b.spellings[edit.b.start : edit.b.stop]
    return words.count("{") + words.count("(") <= words.count("}") + words.count(")") and words[-1] != ":"


def _held(script: Script, edit: Edit) -> int:
    return locks_held(script.b, edit.b)


def _with_its_end(script: Script, edit: Edit) -> list[Edit]:
    """An edit may open a block or take a lock, which a later one ends."""
    later = [one for one in _edits(script) if one.a.start > edit.a.stop]
    if _held(script, edit) > 0:
        return [edit, *(one for one in later if _held(script, one) < 0)]
    return [edit] if _is_closed(script, edit) else [edit, *later[:1]]


def _is_at_edge(copy: Fragment, script: Script, edit: Edit) -> bool:
    """What lies beyond the end of a block may well be there."""
    return copy.kind is FragmentKind.BLOCK and (
        edit.a.start <= script.a.head or edit.a.stop >= len(script.a.symbols)
    )


def _kind(sibling: Sibling, edit: Edit, copy: Fragment) -> object:
    """The same for the same edit at the same place. Guards count by what they test, whatever they then do."""
    script, reading = sibling.script, Reading(sibling.script, edit, copy, sibling.copies[0])
    added = script.b_as_a
    symbols = reading.condition() if not edit.a else edit.b
    is_text = [
        not reading.is_filter()
        and added[at] & CLASS_MASK == LITERAL
        and not script.b.spellings[at][:1].isdigit()
        for at in symbols
    ]
    words = tuple(LITERAL if text else added[at] for at, text in zip(symbols, is_text, strict=True))
    return _span(edit), words, *calls_in_texts(script.b.spellings[at] for at in symbols)


def _span(edit: Edit) -> tuple[int, int]:
    """Empty ranges are all equal, wherever they are."""
    return edit.a.start, edit.a.stop


def _lack(
    functions: Sequence[Fragment],
    copy: Fragment,
    voters: Sequence[tuple[Sibling, Edit]],
    agreeing: int,
    total: int,
) -> Lack | None:
    sibling, edit = max(voters, key=lambda voter: voter[0].script.alike)
    script, twin = sibling.script, sibling.copies[0]
    reading = Reading(script, edit, copy, twin)
    nature = reading.nature
    condition = [script.b_as_a[at] for at in reading.condition()]
    if nature.sort not in _WEIGHTS or LOCAL in condition or _has_elsewhere(script, edit, condition):
        return None
    if nature.sort in (Sort.GUARD, Sort.CONDITION) and _guards_otherwise(script, edit, condition):
        return None
    if nature.sort is Sort.PROTECTION and has_own_protection(_backwards(script), script, edit.b, edit.a):
        return None
    if nature.sort is Sort.VARIABLE and _is_its_own(copy, script, edit):
        return None
    is_result = "return" in script.b.spellings[max(edit.b.start - 1, 0) : edit.b.start + 1]
    if is_result and results_differ(copy, twin):
        return None
    edits, whole = _edits(script), _with_its_end(script, edit)
    # Where the copy never takes a lock, that is the finding, and not that it never gives it back.
    if _held(script, edit) < 0 and any(_held(script, one) > 0 for one in edits if one.b.start < edit.b.start):
        return None
    others = [Reading(script, one, copy, twin) for one in edits if _span(one) not in map(_span, whole)]
    # Copies that differ in their logic elsewhere too are variants, and not one of them mistaken.
    rest = sum(kind == SYNTAX for one in others for kind, _ in one.gone + one.came)
    majority = min(agreeing / total + 0.25, 1.0) * min(0.6 + 0.1 * agreeing, 1.0)
    majority *= 0.7 if agreeing == 2 and nature.sort not in _TWO_ARE_ENOUGH else 1.0
    weight = (
        nature.weight * _WEIGHTS[nature.sort] * majority * kinship(script, copy, twin) * smallness(3 * rest)
    )
    # Where siblings word it in their own ways, none of their words fit here.
    wordings = [tuple(one.script.b_as_a[at] for at in edit.b) for one, edit in voters for _ in one.copies]
    is_agreed = 2 * wordings.count(tuple(script.b_as_a[at] for at in edit.b)) > len(wordings)
    around = surroundings(functions, twin.file.text, copy)
    mend = carried(copy, twin, copy, around, [one.a for one in whole]) if is_agreed else Obstacle.OWN_CODE
    weight *= fit(mend) * bearing(edit_script(script.a, script.a), script, edit.b, copy)
    weight *= 1.0 if reading.only_wraps_in_a_text() else closeness(script, edit.a)
    weight *= 0.3 if reading.is_only_optional() or _guards_its_own_step(script, edit, reading) else 1.0
    if nature.sort in (Sort.GUARD, Sort.CONDITION) and has_other_origin(script, copy, condition, edit.a):
        weight *= 0.85
    change = digest(repr([LOCAL if one & CLASS_MASK == LOCAL else one for one in condition]))
    lines = missing_lines(
        copy, twin, copy, [Missing(one.a, one.b, one.a) for one in whole if one is edit or _held(script, one)]
    )
    return Lack(copy, *offsets_of(copy, edit.a), nature, change, weight, lines, mend)


def _guards_its_own_step(script: Script, edit: Edit, reading: Reading) -> bool:
    """Whether a guard comes with a call that sets a new variable, so that the copy has nothing to check."""
    above = script.b_as_a[edit.b.start : reading.condition().start]
    return reading.nature.sort is Sort.GUARD and LOCAL in above


def _is_its_own(copy: Fragment, script: Script, edit: Edit) -> bool:
    """Whether a variable has no counterpart in the sibling, or is the parameter of a small function."""
    form, roles = script.a, copy.file.tokens.roles
    names = set(form.symbols[edit.a.start : edit.a.stop])
    if not names <= set(script.b_as_a):
        return True
    near = range(max(edit.a.start - _LAMBDA, form.head), edit.a.stop)
    return any(form.symbols[at] in names and roles[form.tokens[at]] & Role.BINDS for at in near)


def _has_elsewhere(script: Script, edit: Edit, added: Sequence[int]) -> bool:
    """As when a statement only stands at another place."""
    own = [script.a.symbols[at] for one in script.edits() if _span(one) != _span(edit) for at in one.a]
    return len(added) > _GAP and any(own[at : at + len(added)] == added for at in range(len(own)))


def _guards_otherwise(script: Script, edit: Edit, condition: Sequence[int]) -> bool:
    return has_own_guard(_backwards(script), edit.a, condition)


def _backwards(script: Script) -> Script:
    """From the sibling to the copy, in the copy's names."""
    return Script(script.b, script.a, {}, script.a.symbols, [(j, i) for i, j in script.matches])
