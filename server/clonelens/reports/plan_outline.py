"""A plan as headings, sentences, code and tables. The terminal, Markdown and HTML each draw this."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct
from rapidfuzz.distance import Prefix

from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment
from clonelens.core.tokens import BLOCK_END
from clonelens.plans.callers import Callers
from clonelens.plans.obstacles import listed
from clonelens.plans.plan import Merge, Plan
from clonelens.plans.savings import Way
from clonelens.plans.template import Template
from clonelens.reports import wording
from clonelens.reports.wording import counted

_NOTHING = "(nothing)"


class Limits(Struct, frozen=True):
    """How much is shown of each kind of list."""

    members: int
    code_lines: int
    holes: int
    merges: int
    merges_with_code: int
    sites: int
    value_width: int


WHOLE = Limits(*[1 << 30] * 7)
USUAL = Limits(members=20, code_lines=120, holes=25, merges=10, merges_with_code=4, sites=8, value_width=100)
BRIEF = Limits(members=6, code_lines=45, holes=6, merges=3, merges_with_code=1, sites=3, value_width=60)


class Heading(Struct, frozen=True, tag="heading"):
    text: str


class Sentence(Struct, frozen=True, tag="sentence"):
    text: str
    is_aside: bool = False


class Items(Struct, frozen=True, tag="items"):
    items: list[str]


class Code(Struct, frozen=True, tag="code"):
    """Each line has a note for its margin, and then text and the numbers of holes."""

    lines: list[tuple[str, tuple[str | int, ...]]]


class Table(Struct, frozen=True, tag="table"):
    """An empty cell continues the one above it."""

    head: list[str]
    rows: list[list[str]]


class Places(Struct, frozen=True, tag="places"):
    """Each is a label, a path, a line, a notebook's cell and a note."""

    rows: list[tuple[str, str, int, int | None, str]]


Block = Heading | Sentence | Items | Code | Table | Places


def hole_mark(number: int | str) -> str:
    return f"«{number}»"


def plan_headline(plan: Plan) -> str:
    count, merged = len(plan.family.members), len(plan.family.members) - len(plan.left_alone)
    if not plan.merges:
        forced = f" Merging them anyway saves about {counted(plan.whole.saved_lines, 'code line')}."
        return f"No two of the {count:,} copies merge cleanly." + forced * (plan.whole.saved_lines > 0)
    saves = f"saves about {counted(plan.saved_lines, 'code line')}"
    if plan.merges[0].is_part:
        stretches = "a stretch" if len(plan.merges) == 1 else f"{len(plan.merges)} stretches"
        return f"Sharing {stretches} of the {count:,} copies {saves}."
    every = "both copies" if count == 2 else f"all {count:,} copies"
    who = every if merged == count else f"{merged:,} of the {count:,} copies"
    groups = f" in {len(plan.merges)} subgroups" * (len(plan.merges) > 1)
    if not plan.saved_lines:
        return f"Merging {who}{groups} saves no lines, though the code would be in one place."
    return f"Merging {who}{groups} {saves}."


class PlanOutline:
    def __init__(self, plan: Plan, base: str, limits: Limits = USUAL) -> None:
        self._plan, self._base, self._limits = plan, base, limits
        self._numbers = plan.numbers()

    def members(self) -> Iterator[Block]:
        members = self._plan.family.members
        yield Places(
            [
                (f"#{number}", shown_path(one.path, self._base), one.start_line, one.cell, wording.title(one))
                for number, one in enumerate(members[: self._limits.members], 1)
            ]
        )
        yield from _more(len(members) - self._limits.members, "more member")

    def blocks(self) -> Iterator[Block]:
        """All but the list of members."""
        plan = self._plan
        is_one = plan.whole in plan.merges[:1]
        if is_one:
            yield from self._merge("What to do", plan.whole, with_code=False)
        else:
            for number, merge in enumerate(plan.merges[: self._limits.merges], 1):
                title = f"Subgroup {number}: {self._named(merge.template.members)}"
                if merge.is_part:
                    spans = (
                        f"{one.start_line}-{one.end_line} of {self._named([one])}"
                        for one in merge.template.members
                    )
                    title = f"Stretch {number}: lines {listed(spans)}"
                has_code = bool(merge.is_part or merge.template.holes or merge.template.options)
                yield from self._merge(title, merge, has_code and number <= self._limits.merges_with_code)
            yield from _more(len(plan.merges) - self._limits.merges, "smaller subgroup")
            yield Heading("The whole family")
            if plan.merges and plan.left_alone:
                yield Sentence(f"Better left as they are: {self._named(plan.left_alone)}.")
            needs = _needs(plan.whole.template)
            gain = (
                f"about {counted(plan.whole.saved_lines, 'code line')}"
                if plan.whole.saved_lines > 0
                else "nothing"
            )
            if not plan.whole.template.is_tangled():
                yield Sentence(f"One version for all would need {needs}, and save {gain}.")
            if plan.whole.saved_lines > plan.saved_lines:
                yield Sentence(self._advice(plan.whole))
            yield from self._flow(plan.whole)
            yield from self._obstacles(plan.whole)
        if is_one or not plan.merges or self._limits is not BRIEF:
            yield Heading("Shared code" if is_one else "The whole family's shared code")
            yield from self._template(plan.whole.template)
        if plan.callers:
            yield Heading("Likely call sites, found by name only")
            for callers in plan.callers[: self._limits.members]:
                yield from self._callers(callers)
            yield from _more(len(plan.callers) - self._limits.members, "more name")

    def _merge(self, title: str, merge: Merge, with_code: bool) -> Iterator[Block]:
        yield Heading(title)
        gain = (
            f"Saves about {counted(merge.saved_lines, 'code line')}"
            if merge.saved_lines > 0
            else "Saves no lines"
        )
        if merge.saved_by_calls is not None:
            gain += f", or {max(merge.saved_by_calls, 0):,} if they must call it instead"
        yield Sentence(f"{self._advice(merge)} {gain}.")
        yield from self._flow(merge)
        yield from self._obstacles(merge)
        if with_code:
            yield from self._template(merge.template)

    def _advice(self, merge: Merge) -> str:
        first = merge.template.members[0]
        keep = (
            f"Keep {self._named([first])} ({wording.title(first)} at {wording.location(first, self._base)})"
        )
        given = f", with {_needs(merge.template)}" * bool(merge.template.parameters())
        return {
            Way.DELETE: f"{keep}. Delete the others, and point their callers at it.",
            Way.INHERIT: f"{keep}. Move it to a base class or a mixin that all share, and delete the others.",
            Way.WRAP: f"{keep}. Make its body a shared function{given}. Each member becomes a call of that.",
            Way.EXTRACT: f"{keep}. Make it a function{given}. Each block becomes a call of that.",
            Way.INCLUDE: f"{keep}. Make it a partial or a component{given}. Each block includes that.",
            Way.MOVE: f"{keep}. Move its functions that have no hole or letter to a base class or a shared "
            "module, and delete them from the others.",
        }[merge.way]

    def _flow(self, merge: Merge) -> Iterator[Block]:
        alike: defaultdict[tuple[tuple[str, ...], tuple[str, ...]], list[Fragment]] = defaultdict(list)
        for member, flow in zip(merge.template.members, merge.flows, strict=False):
            alike[flow.inputs, flow.outputs].append(member)
        rows = [
            [self._named(members), *(", ".join(names) or _NOTHING for names in both)]
            for both, members in list(alike.items())[: self._limits.members]
        ]
        if rows:
            yield Table(["Members", "Variables that go in", "Variables that come out"], rows)

    def _obstacles(self, merge: Merge) -> Iterator[Block]:
        if merge.obstacles:
            yield Sentence("In the way:")
            yield Items(list(merge.obstacles))

    def _template(self, template: Template) -> Iterator[Block]:
        limits, lines, count = self._limits, template.lines(), len(template.members)
        notes = {letter: f"{letter}: {len(own):,} of {count:,}" for own, letter in template.options.items()}
        yield Code([(notes.get(line.option, ""), line.pieces) for line in lines[: limits.code_lines]])
        yield from _more(len(lines) - limits.code_lines, "more line")
        rows = []
        for hole in template.holes[: limits.holes]:
            holders: defaultdict[str, list[Fragment]] = defaultdict(list)
            for member, value in zip(template.members, hole.values, strict=True):
                if value is not None:
                    holders[" ".join(value.replace(BLOCK_END, "").split()) or _NOTHING].append(member)
            values = self._told_apart(list(holders))
            own = [
                ["", self._named(some), value] for value, some in zip(values, holders.values(), strict=True)
            ]
            own[0][0] = f"{hole_mark(hole.number)} {hole.kind}"
            rows += own[: limits.members] + [["", "...", f"{len(own) - limits.members:,} more"]] * (
                len(own) > limits.members
            )
        for numbers, letter in list(template.options.items())[: limits.holes]:
            rows.append(
                [letter, self._named([template.members[at] for at in numbers]), "the lines with this letter"]
            )
        if rows:
            yield Table(["Hole", "Members", "Has"], rows)
        yield from _more(max(len(template.holes), len(template.options)) - limits.holes, "more hole")
        yield from self._notes(template)

    def _notes(self, template: Template) -> Iterator[Block]:
        notes = [
            listed(hole_mark(one) if one.isdigit() else one for one in together)
            + " vary together, so they are one parameter."
            for together in template.parameters()
            if len(together) > 1
        ]
        renaming: defaultdict[tuple[tuple[str, str], ...], list[Fragment]] = defaultdict(list)
        for member, renames in zip(template.members, template.renames, strict=True):
            renaming[renames].append(member)
        notes += [
            f"Renamed in {self._named(members)}: {listed(f'{old} -> {new}' for old, new in renames)}"
            for renames, members in renaming.items()
            if renames
        ]
        if notes:
            yield Items(notes[: self._limits.members])

    def _callers(self, callers: Callers) -> Iterator[Block]:
        doubt = f" Some may mean one of {counted(callers.namesakes, 'other function')} of that name."
        found = counted(callers.count, "mention") if callers.count else "no mention"
        yield Sentence(f"{callers.name}: {found}." + doubt * bool(callers.namesakes and callers.count))
        if sites := callers.sites[: self._limits.sites]:
            yield Places(
                [
                    ("", shown_path(one.path, self._base), one.line, one.cell, self._clipped(one.text))
                    for one in sites
                ]
            )

    def _named(self, members: Sequence[Fragment]) -> str:
        """`#1, #3-#7`"""
        runs: list[list[int]] = []
        for number in sorted(self._numbers[member.place] + 1 for member in members):
            if runs and runs[-1][-1] == number - 1:
                runs[-1].append(number)
            else:
                runs.append([number])
        names = [
            f"#{run[0]}-#{run[-1]}" if len(run) > 2 else ", ".join(f"#{one}" for one in run) for run in runs
        ]
        return ", ".join(names[: self._limits.members]) + ", ..." * (len(names) > self._limits.members)

    def _told_apart(self, values: list[str]) -> list[str]:
        """Long ones lose the start that they share, if that would hide where they differ."""
        width, shared = self._limits.value_width, Prefix.similarity(min(values), max(values))
        skipped = (
            shared - width // 4 if max(map(len, values)) > width and shared > width // 2 and values[1:] else 0
        )
        return [self._clipped("..." * bool(skipped) + value[skipped:]) for value in values]

    def _clipped(self, text: str) -> str:
        width = self._limits.value_width
        return text if len(text) <= width else f"{text[: width - 3]}..."


def _needs(template: Template) -> str:
    count = len(template.parameters())
    places = sum(hole.kind.is_parameter for hole in template.holes) + len(template.optional_runs())
    return counted(count, "parameter") + f" for {places:,} differences" * (places > count)


def _more(count: int, noun: str) -> Iterator[Block]:
    if count > 0:
        yield Sentence(f"... and {counted(count, noun)}: clonelens explain --all lists them.", is_aside=True)
