"""The answer of `search`: functions, each with its signature and what its documentation says."""

import os
from collections.abc import Iterator

from msgspec import Struct, field

from clonelens.core.descriptions import signature_of, summary_of
from clonelens.core.escaping import spelled_out
from clonelens.core.results import Hit, Omission
from clonelens.reports.json import VERSION, json_text, member_record, omission_records
from clonelens.reports.matches import closing_lines
from clonelens.reports.text import Ink, paint
from clonelens.reports.wording import location, search_headline

FORMATS = ("text", "json")


class Hits(Struct, frozen=True):
    hits: tuple[Hit, ...]
    skipped: tuple[Omission, ...] = ()
    notices: tuple[str, ...] = ()
    colour: bool = False
    base: str = field(default_factory=os.getcwd)


def render_hits(result: Hits, format_name: str) -> str:
    return _json(result) if format_name == "json" else "\n".join([*_lines(result), ""])


def _lines(result: Hits) -> Iterator[str]:
    colour, digits = result.colour, len(str(len(result.hits)))
    indent = " " * (digits + 2)
    yield paint(search_headline(result.hits), Ink.BOLD, colour)
    for rank, hit in enumerate(result.hits, 1):
        function = hit.function
        place = paint(location(function, result.base), Ink.CYAN, colour)
        mark = "  " + paint("weak", Ink.YELLOW, colour) if hit.is_weak else ""
        yield ""
        yield f"{rank:>{digits}}. {place}  {paint(function.name, Ink.BOLD, colour)}{mark}"
        yield indent + paint(signature_of(function), Ink.PLAIN, colour)
        if summary := summary_of(function):
            yield indent + paint(summary, Ink.DIM, colour)
    yield from closing_lines(result.skipped, result.notices, colour)


def _json(result: Hits) -> str:
    matches = [
        member_record(hit.function, result.base)
        | {
            "score": hit.score,
            "weak": hit.is_weak,
            "signature": signature_of(hit.function),
            "documentation": summary_of(hit.function),
        }
        for hit in result.hits
    ]
    return json_text(
        {
            "version": VERSION,
            "notices": [spelled_out(notice) for notice in result.notices],
            "skipped": omission_records(result.skipped, result.base),
            "matches": matches,
        }
    )
