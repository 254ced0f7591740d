"""How some members are merged, and how many code lines that saves once the calls are paid for."""

import os
from bisect import bisect_left
from collections.abc import Sequence
from enum import StrEnum

from clonelens.core.fragments import Fragment, FragmentKind, outermost_of
from clonelens.core.tokens import Role
from clonelens.plans.columns import Counterparts
from clonelens.plans.flow import Flow
from clonelens.plans.holes import HoleKind
from clonelens.plans.template import Slot, Template
from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.more_languages import MARKUP

_WITHOUT_INHERITANCE = ("go", "rust")
_NO_IMPORT_IN_A_FOLDER = ("csharp", "go", "java", "kotlin", "php", "ruby", "swift", MARKUP)
# A call takes this much room besides its arguments, and a formatter wraps one that is wider than a line.
_CALL_WIDTH, _LINE_WIDTH = 30, 100


class Way(StrEnum):
    DELETE = "delete"
    INHERIT = "inherit"
    WRAP = "wrap"
    EXTRACT = "extract"
    INCLUDE = "include"
    MOVE = "move"


def owner_of(function: Fragment) -> str:
    """Its class, or whatever else qualifies its name."""
    return "" if function.is_unnamed else function.name.rpartition(".")[0]


def way_of(template: Template) -> Way:
    members = template.members
    if members[0].kind is FragmentKind.BLOCK:
        return Way.INCLUDE if members[0].group == MARKUP else Way.EXTRACT
    if template.holes or template.optional_runs() or any(one.is_unnamed for one in members):
        return Way.WRAP
    if not any(map(owner_of, members)) or len({(one.path, owner_of(one)) for one in members}) == 1:
        return Way.DELETE
    are_namesakes = len({one.name.rpartition(".")[2] for one in members}) == 1 and all(map(owner_of, members))
    return Way.INHERIT if are_namesakes and members[0].group not in _WITHOUT_INHERITANCE else Way.WRAP


def saved_lines(template: Template, way: Way, known: Counterparts, flows: Sequence[Flow] = ()) -> int:
    """The members' code lines, less the merged code, what is left in their place, and new imports."""
    members = template.members
    wordings = [known.wording(member) for member in members]
    closes = int(LANGUAGES[members[0].language].group != "python")
    merged = sum(row.lines for row in template.rows) + (1 + closes) * len(template.optional_runs())
    merged -= sum((hole.values[0] or "").count("\n") for hole in template.holes if hole.kind.is_parameter)
    left = _imports(members)
    if way is Way.WRAP:
        signature = wordings[0].words[: wordings[0].parts[0].stop]
        merged -= sum(word.gap.count("\n") for word in signature if word.role & Role.DECORATOR)
        merged += len(template.parameters()) * (len(signature) > 1 and "\n" in signature[-2].gap)
        for number, own in enumerate(wordings):
            left += own.lines_in(own.parts[0]) + own.lines_in(own.parts[-1])
            left += _call_lines(template, number, own.parameters)
    elif way in (Way.EXTRACT, Way.INCLUDE):
        merged += (1 + closes + any(flow.outputs for flow in flows)) * (way is Way.EXTRACT)
        for number, flow in enumerate(flows or [Flow()] * len(members)):
            left += _call_lines(template, number, [*flow.inputs, *flow.outputs]) + (2 + closes) * bool(
                flow.exits
            )
    return sum(one.lines for one in wordings) - merged - left


def definitions_in(block: Fragment, functions: Sequence[Fragment]) -> list[Fragment]:
    """The named functions of a block that is mostly those, and so cannot become the body of one."""
    inside = (one for one in functions if block.first <= one.first and one.last <= block.last)
    found = list(outermost_of(one for one in inside if not one.is_unnamed))
    is_mostly = 2 * sum(one.last - one.first for one in found) > block.last - block.first
    return found if block.kind is FragmentKind.BLOCK and is_mostly else []


def moved_lines(template: Template, definitions: Sequence[Fragment], known: Counterparts) -> int:
    """What is saved by sharing those of the first member's definitions in which no member differs."""
    first = template.members[0]
    tokens, lines = [first.first + word.token for word in known.wording(first).words], 0
    for definition in definitions:
        words = range(bisect_left(tokens, definition.first), bisect_left(tokens, definition.last))
        rows = [row for row in template.rows[1:-1] if row.place in words]
        holes = [one for row in rows for one in row.pieces if isinstance(one, Slot) and one.hole]
        if not holes and not any(row.members in template.options for row in rows):
            lines += sum(row.lines for row in rows)
    return lines * (len(template.members) - 1) - _imports(template.members) - bool(owner_of(definitions[0]))


def _call_lines(template: Template, member: int, variables: Sequence[str]) -> int:
    holes = [hole for hole in template.holes if hole.kind.is_parameter]
    arguments = [
        *variables,
        *(hole.values[member] or "" for hole in holes),
        *("False" for _ in template.optional_runs()),
    ]
    tall = sum(one.count("\n") for one in arguments)
    width = _CALL_WIDTH + sum(len(one) + 2 for one in arguments if "\n" not in one)
    width += 12 * sum(hole.kind in (HoleKind.MEMBER, HoleKind.CODE) for hole in holes)
    if (width <= _LINE_WIDTH and not tall) or template.members[0].group == "go":
        return 1 + tall
    if tall:  # Then a formatter gives each argument a line.
        return 2 + tall + len(arguments)
    return 2 + -(-(width - _CALL_WIDTH) // (_LINE_WIDTH - 20))


def _imports(members: Sequence[Fragment]) -> int:
    by_folder = members[0].group in _NO_IMPORT_IN_A_FOLDER
    return len({os.path.dirname(one.path) if by_folder else one.path for one in members}) - 1
