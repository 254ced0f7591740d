"""From a place or an id to the plan for merging that family. Every front end asks here."""

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment, FragmentKind, ParsedFile, Place
from clonelens.core.results import Confidence, Family, Likeness
from clonelens.diff.likeness import family_likeness
from clonelens.engine.engine import Engine
from clonelens.plans.callers import Callers, Mentions
from clonelens.plans.columns import Counterparts
from clonelens.plans.flow import Flow, flow_of
from clonelens.plans.obstacles import defined_apart, obstacles_of
from clonelens.plans.savings import Way, definitions_in, moved_lines, saved_lines, way_of
from clonelens.plans.stretches import shared_stretches
from clonelens.plans.subgroups import Subgroups
from clonelens.plans.template import Template, template_of

_ID = re.compile(r"[0-9a-f]{6,12}")
_MOST_TOKENS_UNASKED = 10_000

# A real path and a line, or a family's id.
Target = tuple[str, int] | str


class Merge(Struct, frozen=True):
    """Some members as one. The first of its template's is the one to keep, and a block has a flow for each.

    `saved_by_calls` is what is saved if members cannot inherit the code, and call it instead. One that
    `is_part` merges only a stretch of each member.
    """

    template: Template
    way: Way
    saved_lines: int
    obstacles: tuple[str, ...]
    flows: tuple[Flow, ...] = ()
    saved_by_calls: int | None = None
    is_part: bool = False


class Plan(Struct, frozen=True):
    """`whole` is the family as one. `merges` are the clean subgroups, or else stretches, best first."""

    family: Family
    likeness: Likeness
    whole: Merge
    merges: tuple[Merge, ...]
    callers: tuple[Callers, ...]

    @property
    def saved_lines(self) -> int:
        return _saved_lines(self.merges)

    @property
    def left_alone(self) -> list[Fragment]:
        numbers = self.numbers()
        merged = {numbers[member.place] for merge in self.merges for member in merge.template.members}
        return [member for number, member in enumerate(self.family.members) if number not in merged]

    def numbers(self) -> dict[Place, int]:
        """Of the members, from 0. A stretch has that of the member that it is part of."""
        numbers = {member.place: number for number, member in enumerate(self.family.members)}
        for merge in (one for one in self.merges if one.is_part):
            for part, member in zip(merge.template.members, self.whole.template.members, strict=True):
                numbers[part.place] = numbers[member.place]
        return numbers


class Draft(Struct, frozen=True):
    """A plan that is yet to be made. It depends on the members' files and on the `callers` alone."""

    family: Family
    callers: tuple[Callers, ...]
    files: Mapping[str, ParsedFile]

    def plan(self) -> Plan:
        return _plan(self.family, self.files, self.callers)


def explain(engine: Engine, target: Target, likely_only: bool = False) -> Plan:
    """Raises an error that says why there is no such family."""
    families = engine.families(likely_only)
    family = _with_id(families, target) if isinstance(target, str) else _at(engine, families, *target)
    return drafts_of([family], engine)[0].plan()


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def drafts_of(families: Sequence[Family], engine: Engine | None) -> list[Draft]:
    """Without an engine there are no call sites, and a block is seen without its function."""
    files = {path: parsed for path in engine.paths if (parsed := engine.file(path))} if engine else {}
    mentions = Mentions((member for family in families for member in family.members), files)
    return [
        Draft(
            family,
            tuple(mentions.callers(family.members)),
            {one.path: files[one.path] for one in family.members if one.path in files},
        )
        for family in families
    ]


def drafts_within(families: Sequence[Family], tokens: int, engine: Engine | None) -> list[Draft | None]:
    """For a report: of the first families, up to so many tokens of distinct code. Huge ones get none."""
    chosen = {}
    for number, family in enumerate(families):
        size = sum({one.exact: one.last - one.first for one in family.members}.values())
        if size <= min(tokens, _MOST_TOKENS_UNASKED):
            chosen[number], tokens = family, tokens - size
    drafts = dict(zip(chosen, drafts_of(list(chosen.values()), engine), strict=True))
    return [drafts.get(number) for number in range(len(families))]


def _plan(family: Family, files: Mapping[str, ParsedFile], callers: tuple[Callers, ...]) -> Plan:
    known, flows = Counterparts(), dict[object, Flow]()

    def functions(path: str) -> Sequence[Fragment]:
        return files[path].functions if path in files else ()

    def flow(block: Fragment) -> Flow:
        if block.place not in flows:
            flows[block.place] = flow_of(block, functions(block.path))
        return flows[block.place]

    def merge(template: Template) -> Merge:
        first = template.members[0]
        if definitions := definitions_in(first, functions(first.path)):
            obstacles = tuple(defined_apart(template.members, known, functions))
            return Merge(template, Way.MOVE, moved_lines(template, definitions, known), obstacles)
        way = way_of(template)
        own = tuple(map(flow, template.members)) if way is Way.EXTRACT else ()
        obstacles = tuple(obstacles_of(template, way, own, known, functions))
        by_calls = saved_lines(template, Way.WRAP, known) if way is Way.INHERIT else None
        saved = 0 if template.is_tangled() else saved_lines(template, way, known, own)
        return Merge(template, way, saved, obstacles, own, by_calls)

    subgroups = Subgroups(family.members, known)
    merges = list(map(merge, subgroups.clean()))
    is_one = merges and len(merges[0].template.members) == len(family.members)
    whole = merges[0] if is_one else merge(template_of(subgroups.whole(), known))
    choices = [merges]
    if not is_one and (whole.way is Way.MOVE or subgroups.is_clean(whole.template, whole.saved_lines)):
        choices.append([whole])
    if whole.template.optional_runs() and whole.way is not Way.MOVE:
        parts = (
            merge(template_of(one, known))
            for one in shared_stretches(whole.template.members, known, functions)
        )
        choices.append(_apart(one for one in parts if subgroups.is_clean(one.template, one.saved_lines)))
    merges = sorted(max(choices, key=_saved_lines), key=lambda one: -one.saved_lines)
    return Plan(family, family_likeness(family), whole, tuple(merges), callers)


def _apart(stretches: Iterable[Merge]) -> list[Merge]:
    """The best of those that save anything, without overlaps."""
    taken: list[Merge] = []
    for merge in sorted((one for one in stretches if one.saved_lines > 0), key=lambda one: -one.saved_lines):
        if not any(merge.template.members[0].overlaps(one.template.members[0]) for one in taken):
            taken.append(replace(merge, is_part=True))
    return taken


def _saved_lines(merges: Sequence[Merge]) -> int:
    return sum(max(merge.saved_lines, 0) for merge in merges)


def _with_id(families: Sequence[Family], text: str) -> Family:
    if family := next((one for one in families if one.id.startswith(text)), None):
        return family
    raise CloneLensError(
        f"no family has the id {text}; ids change with the code and the paths scanned, so give FILE:LINE"
    )


def _at(engine: Engine, families: Sequence[Family], path: str, line: int) -> Family:
    """That of a member that begins on the line, or else of the smallest one there. Likely ones come first."""
    here = [(member, family) for family in families for member in family.members if member.path == path]
    covering = [both for both in here if both[0].line_of(both[0].top) <= line <= both[0].end_line]
    if covering:
        return min(
            covering,
            key=lambda both: (
                both[0].start_line != line,
                both[1].confidence is not Confidence.LIKELY,
                both[0].kind is FragmentKind.BLOCK and both[0].start_line == line,
                both[0].size,
            ),
        )[1]
    parsed, place = engine.file(path), f"{shown_path(path)}:{line}"
    if parsed is None or parsed.skipped:
        why = parsed.skipped if parsed else "it is ignored, left out, or outside the scanned paths"
        raise CloneLensError(f"{shown_path(path)} is not compared: {why}")
    nearest = min((member for member, _ in here), key=lambda one: abs(one.start_line - line), default=None)
    hint = (
        f"the nearest copy is at line {nearest.start_line}"
        if nearest
        else "`clonelens find` shows weaker matches"
    )
    raise CloneLensError(f"no family at {place}; {hint}")
