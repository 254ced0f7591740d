"""The answer of `find`: one function's matches, with how each differs from it."""

import os
from collections.abc import Iterator

from msgspec import Struct, field

from clonelens.core.fragments import Fragment
from clonelens.core.results import Confidence, Omission, Pair, Relation
from clonelens.diff.side_by_side import compact_diff, differences
from clonelens.reports import wording
from clonelens.reports.csv import render_pairs
from clonelens.reports.findings import (
    Finding,
    Findings,
    Rule,
    describe,
    fingerprint_of,
    render_findings,
)
from clonelens.reports.hits import closing_lines, introduction
from clonelens.reports.json import VERSION, json_path, json_text, member_record, omission_records
from clonelens.reports.report import View
from clonelens.reports.text import Ink, paint
from clonelens.reports.wording import counted

_INKS = {"-": Ink.RED, "+": Ink.GREEN}
_DIFF_LINES = 10


class Matches(Struct, frozen=True):
    """In each of `pairs`, `a` is `fragment` or a block of it."""

    fragment: Fragment
    pairs: tuple[Pair, ...]
    skipped: tuple[Omission, ...] = ()
    notices: tuple[str, ...] = ()
    view: View = View()
    base: str = field(default_factory=os.getcwd)


def render_matches(matches: Matches, format_name: str) -> str:
    match format_name:
        case "text":
            return "\n".join([*_lines(matches), ""])
        case "json":
            return _json(matches)
        case "csv":
            return render_pairs(matches.pairs, matches.base)
    findings = tuple(_finding(pair.reversed(), matches.base) for pair in matches.pairs)
    return render_findings(
        Findings(_headline(matches), findings, matches.base, matches.skipped, matches.notices),
        format_name,
    )


def _headline(matches: Matches) -> str:
    count = counted(len(matches.pairs), "match") if matches.pairs else "No matches"
    return f"{count} for {matches.fragment.name} at {wording.location(matches.fragment, matches.base)}."


def _lines(matches: Matches) -> Iterator[str]:
    colour = matches.view.colour
    yield paint(_headline(matches), Ink.BOLD, colour)
    digits = len(str(len(matches.pairs)))
    indent = " " * (digits + 2)
    for rank, pair in enumerate(matches.pairs, 1):
        place = paint(wording.location(pair.b, matches.base), Ink.CYAN, colour)
        verdict = paint(f"{pair.confidence}: {wording.likeness(pair)}", Ink.YELLOW, colour)
        yield ""
        yield f"{rank:>{digits}}. {place}  {paint(wording.title(pair.b), Ink.BOLD, colour)}  {verdict}"
        if pair.confidence is not Confidence.LIKELY:
            yield from (indent + line for line in introduction(pair.b, colour))
        if wording.likeness(pair).relation is Relation.SIMILAR and not matches.view.uncut:
            yield indent + paint("most lines differ: --all shows them", Ink.DIM, colour)
            continue
        limit = pair.a.lines + pair.b.lines if matches.view.uncut else _DIFF_LINES
        for line in compact_diff(differences(pair.a, pair.b), limit):
            hint = ": --all shows them" if line.startswith("...") else ""
            yield indent + paint(line + hint, _INKS.get(line[0], Ink.DIM), colour)
    yield from closing_lines(matches.skipped, matches.notices, colour)


def _json(matches: Matches) -> str:
    return json_text(
        {
            "version": VERSION,
            "function": member_record(matches.fragment, matches.base),
            "notices": matches.notices,
            "skipped": omission_records(matches.skipped, matches.base),
            "matches": [_match_record(pair, matches) for pair in matches.pairs],
        }
    )


def _match_record(pair: Pair, matches: Matches) -> dict[str, object]:
    found = differences(pair.a, pair.b)
    return member_record(pair.b, matches.base) | {
        "score": pair.score,
        "type": pair.type,
        "confidence": pair.confidence,
        "renames": [{"old": old, "new": new} for old, new in found.renames],
        "changes": [
            {
                "removed": [{"line": found.a.first_line + i, "text": found.a.lines[i]} for i in change.a],
                "added": [{"line": found.b.first_line + i, "text": found.b.lines[i]} for i in change.b],
            }
            for change in found.changes
        ],
    }


def _finding(pair: Pair, base: str) -> Finding:
    fingerprint = fingerprint_of(json_path(pair.a.path, base), pair.a.name, pair.a.start_line, pair.b.key)
    return Finding(Rule.CLONE, describe(pair, base), pair.a, (pair,), fingerprint)
