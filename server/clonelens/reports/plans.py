"""The answer of `explain`, in each format."""

import os
from collections.abc import Iterable, Iterator

from clonelens.core.escaping import printable, spelled_out
from clonelens.core.results import Confidence
from clonelens.core.tokens import BLOCK_END
from clonelens.plans.plan import Merge, Plan
from clonelens.reports import wording
from clonelens.reports.columns import in_columns
from clonelens.reports.json import VERSION, family_record, json_path, json_text
from clonelens.reports.markdown_text import code_span, fenced, plain
from clonelens.reports.plan_outline import (
    BRIEF,
    USUAL,
    Block,
    Code,
    Heading,
    Items,
    Limits,
    Places,
    PlanOutline,
    Sentence,
    Table,
    hole_mark,
    plan_headline,
)
from clonelens.reports.text import Ink, paint


def plan_text(plan: Plan, base: str | None = None, limits: Limits = BRIEF, colour: bool = False) -> str:
    """Short, unless other `limits` are given."""
    outline = PlanOutline(plan, base or os.getcwd(), limits)
    lines = [paint(plan_headline(plan), Ink.BOLD, colour), paint(_about(plan), Ink.DIM, colour), ""]
    for block in (*outline.members(), *outline.blocks()):
        lines += _text(block, colour)
    return "\n".join([*lines, ""])


def plan_markdown(plan: Plan, base: str, limits: Limits = USUAL) -> str:
    outline = PlanOutline(plan, base, limits)
    opening = f"## {plain(plan_headline(plan))}\n\n{plain(_about(plan))}"
    return f"{opening}\n\n{blocks_markdown([*outline.members(), *outline.blocks()])}\n"


def blocks_markdown(blocks: Iterable[Block], is_compact: bool = False) -> str:
    """A compact table is plain columns, which a narrow comment scrolls instead of squeezing."""
    return "\n\n".join(
        fenced(in_columns([one.head, *one.rows])) if is_compact and isinstance(one, Table) else _markdown(one)
        for one in blocks
    )


def plan_json(plan: Plan, base: str) -> str:
    numbers = plan.numbers()

    def record(merge: Merge) -> dict[str, object]:
        template = merge.template
        members = [numbers[one.place] for one in template.members]
        return {
            "members": members,
            "keep": members[0],
            "lines": [[one.start_line, one.end_line] for one in template.members],
            "way": merge.way,
            "saved_lines": merge.saved_lines,
            "obstacles": merge.obstacles,
            "code": [{"pieces": line.pieces, "option": line.option or None} for line in template.lines()],
            "holes": [
                {
                    "number": one.number,
                    "kind": one.kind,
                    "values": [value and value.replace(BLOCK_END, "") for value in one.values],
                }
                for one in template.holes
            ],
            "options": {letter: [members[at] for at in own] for own, letter in template.options.items()},
            "parameters": template.parameters(),
            "renames": [dict(one) for one in template.renames],
            "variables": [{"inputs": one.inputs, "outputs": one.outputs} for one in merge.flows],
        }

    sites = [
        {
            "name": one.name,
            "path": json_path(site.path, base),
            "line": site.line,
            "text": spelled_out(site.text),
        }
        for one in plan.callers
        for site in one.sites
    ]
    return json_text(
        {
            "version": VERSION,
            "family": family_record(plan.family, base),
            "saved_lines": plan.saved_lines,
            "whole": record(plan.whole),
            "subgroups": list(map(record, plan.merges)),
            "likely_call_sites": sites,
        }
    )


def _about(plan: Plan) -> str:
    family = plan.family
    level = "Family" if family.confidence is Confidence.LIKELY else "Possible family"
    return f"{level} {family.id}: {wording.saving(family, None)}; {plan.likeness}."


def _text(block: Block, colour: bool) -> Iterator[str]:
    match block:
        case Heading(text):
            yield from ("", paint(text, Ink.BOLD, colour))
        case Sentence(text, is_aside):
            yield f"  {paint(text, Ink.DIM if is_aside else Ink.PLAIN, colour)}"
        case Items(items):
            yield from (f"  - {printable(item)}" for item in items)
        case Code():
            yield from ("", *(f"  {line}" for line in _code_lines(block, colour)))
        case Table(head, rows):
            first, *others = in_columns([head, *rows])
            yield from ("", f"  {paint(first, Ink.DIM, colour)}", *(f"  {line}" for line in others))
        case Places(rows):
            cells = [
                (label, f"{path}:{line}{wording.cell_note(cell)}", note)
                for label, path, line, cell, note in rows
            ]
            yield from (f"  {line}" for line in in_columns(cells))


def _code_lines(code: Code, colour: bool = False) -> Iterator[str]:
    width = max((len(note) for note, _ in code.lines), default=0)
    for note, pieces in code.lines:
        margin = paint(f"{note:{width}} | ", Ink.CYAN, colour) if width else "  "
        yield margin + "".join(
            printable(one.expandtabs(4))
            if isinstance(one, str)
            else paint(hole_mark(one), Ink.YELLOW, colour)
            for one in pieces
        )


def _markdown(block: Block) -> str:
    match block:
        case Heading(text):
            return f"##### {plain(text)}"
        case Sentence(text):
            return plain(text)
        case Items(items):
            return "\n".join(f"- {plain(item)}" for item in items)
        case Code():
            return fenced(_code_lines(block))
        case Table(head, rows):
            cells = [head, ["---"] * len(head), *([one and code_span(one) for one in row] for row in rows)]
            return "\n".join(
                "| " + " | ".join(one.replace("|", "\\|") for one in row) + " |" for row in cells
            )
        case Places(rows):
            places = (
                (label, f"{path}:{line}{wording.cell_note(cell)}", note)
                for label, path, line, cell, note in rows
            )
            return "\n".join("- " + " ".join(code_span(one) for one in row if one) for row in places)
