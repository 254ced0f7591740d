"""`clonelens explain`: the plan for merging one family."""

import argparse
import os

from clonelens.cli.console import Console, check_output, emit, wants_colour
from clonelens.cli.options import add_engine_options, add_output_options, open_engine, whole_checkout

_EXAMPLES = """examples:
  clonelens explain src/billing.py:120              the family with a copy at that line
  clonelens explain bf6125de97f2                    a family, by its id in a JSON or HTML report
  clonelens explain src/billing.py:120 -o plan.md   for an issue or a pull request"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("target", metavar="FILE:LINE", help="any line of a copy, or a family's id")
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="where to look (default: this git checkout, or this folder)"
    )
    parser.add_argument(
        "--all", action="store_true", help="every member, line and hole, where lists would be cut"
    )
    add_output_options(parser, ("text", "markdown", "html", "json"))
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from clonelens.engine.places import source_place
    from clonelens.plans.plan import explain, is_id
    from clonelens.reports.plan_outline import USUAL, WHOLE
    from clonelens.reports.plans import plan_json, plan_markdown, plan_text

    check_output(arguments.output)
    target = arguments.target if is_id(arguments.target) else source_place(arguments.target)
    with Console() as console, open_engine(arguments.paths or whole_checkout(), arguments, console) as engine:
        engine.load()
        plan = explain(engine, target)
    base, limits = os.getcwd(), WHOLE if arguments.all else USUAL
    match arguments.format:
        case "markdown":
            text = plan_markdown(plan, base, limits)
        case "json":
            text = plan_json(plan, base)
        case "html":
            from clonelens.reports.html import render_plan

            text = render_plan(plan, base)
        case _:
            text = plan_text(plan, base, limits, wants_colour(arguments.output))
    emit(text, arguments.output)
    return 0
