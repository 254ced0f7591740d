"""What stands in the way of a merge, each as one sentence."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.tokens import Role, TokenKind
from clonelens.plans.columns import Counterparts
from clonelens.plans.flow import Flow
from clonelens.plans.holes import HoleKind
from clonelens.plans.savings import Way, owner_of
from clonelens.plans.subgroups import awaits
from clonelens.plans.template import Template

_MOST_NAMES = 6

FunctionsOf = Callable[[str], Sequence[Fragment]]


def obstacles_of(
    template: Template, way: Way, flows: Sequence[Flow], known: Counterparts, functions: FunctionsOf
) -> Iterator[str]:
    members = template.members
    if len({one.group for one in members}) > 1:
        yield f"They are in different languages: {listed(one.language for one in members)}."
    if 0 < (waiting := sum(map(awaits, members))) < len(members):
        yield f"Sync against async: {waiting} of {len(members)} await, and one function cannot be both."
    if template.is_tangled():
        yield "The shared statements are nested differently in some members, which no flag can switch."
    if exits := next((flow.exits for flow in flows if flow.exits), ()):
        places = listed(f"{word} at line {line}" for word, line in exits)
        yield f"The block has an early exit ({places}): the new function must tell its callers to leave."
    if len(outputs := _outputs(template, flows)) > 1:
        yield f"The block has several outputs ({listed(outputs)}), so the new function must return them all."
    for kind, advice in (
        (HoleKind.CODE, "code that no argument can stand for: pass a function or a flag"),
        (HoleKind.MEMBER, "the name of a member, or what is assigned to: pass a name, an accessor or a flag"),
        (HoleKind.TYPE, "different types: the merged code needs a common or a generic one"),
        (HoleKind.SIGNATURE, "decorators, parameters or default values: each member must keep its own"),
    ):
        if numbers := [str(hole.number) for hole in template.holes if hole.kind is kind]:
            holes = f"Holes {listed(numbers)} hold" if numbers[1:] else f"Hole {numbers[0]} holds"
            yield f"{holes} {advice}."
    yield from _of_classes(members, way, known, functions)
    yield from defined_apart(members, known, functions)


def listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _MOST_NAMES} more" * (len(distinct) > _MOST_NAMES)
    return ", ".join(distinct[:_MOST_NAMES]) + more


def _outputs(template: Template, flows: Sequence[Flow]) -> list[str]:
    """All that any member needs, in the names of the one to keep."""
    names: list[str] = []
    for flow, renames in zip(flows, template.renames, strict=False):
        kept = {new: old for old, new in renames}
        names += (kept.get(name, name) for name in flow.outputs)
    return list(dict.fromkeys(names))


def _of_classes(
    members: Sequence[Fragment], way: Way, known: Counterparts, functions: FunctionsOf
) -> Iterator[str]:
    hosts = [
        next((one for one in functions(member.path) if one.contains(member)), None)
        if member.kind is FragmentKind.BLOCK
        else member
        for member in members
    ]
    classes = {(one.path, owner_of(one)) for one in hosts if one and owner_of(one)}
    words = {word.text for word in known.wording(members[0]).words}
    if len(classes) > 1 and (receiver := words & {"self", "this", "$this"}) and way is not Way.INHERIT:
        advice = "put the code in a common base, or pass the object in"
        yield f"They use {min(receiver)} in {len(classes)} classes: {advice}."
    if len(classes) > 1 and "super" in words:
        yield "They call super, which means another class for each of them."


def defined_apart(members: Sequence[Fragment], known: Counterparts, functions: FunctionsOf) -> Iterator[str]:
    """Names that look the same in every member, and yet are each file's own."""
    used = {
        word.text
        for word in known.wording(members[0]).words
        if word.kind in (TokenKind.NAME, TokenKind.CALL) and not word.role & (Role.LOCAL | Role.LABEL)
    } - {one.name for one in members}
    files = {member.path: member for member in members}
    if len(files) < 2:
        return
    defined = [used & _top_level_names(member, functions(path)) for path, member in files.items()]
    if apart := sorted(name for name in used if sum(name in names for names in defined) > 1):
        yield f"Several files define their own {listed(apart)}: check that those agree, or pass them in."


def _top_level_names(member: Fragment, functions: Sequence[Fragment]) -> set[str]:
    file = member.file
    is_bound = file.tokens.roles & Role.BINDS > 0
    for function in functions:
        is_bound[function.first : function.last] = False
    return {file.between(*span) for span in file.tokens.spans[is_bound].tolist()} | {
        one.name for one in functions
    }
