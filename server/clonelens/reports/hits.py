"""The answer of `search`: functions, each with its signature and what its documentation says."""

import os
from collections.abc import Iterator, Sequence

from msgspec import Struct, field

from clonelens.core.descriptions import signature_of, summary_of
from clonelens.core.escaping import printable, spelled_out
from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.results import Hit, Omission, Pair
from clonelens.reports.json import VERSION, json_text, member_record, omission_records
from clonelens.reports.text import Ink, paint
from clonelens.reports.wording import counted, location, search_headline

FORMATS = ("text", "json")


class Hits(Struct, frozen=True):
    hits: tuple[Hit, ...]
    skipped: tuple[Omission, ...] = ()
    notices: tuple[str, ...] = ()
    colour: bool = False
    base: str = field(default_factory=os.getcwd)


def render_hits(result: Hits, format_name: str) -> str:
    return _json(result) if format_name == "json" else "\n".join([*_lines(result), ""])


def introduction(function: Fragment, colour: bool = False) -> list[str]:
    """Its signature and what its documentation says. A block has neither."""
    lines = (signature_of(function), Ink.PLAIN), (summary_of(function), Ink.DIM)
    return [
        paint(text, ink, colour) for text, ink in lines if text and function.kind is FragmentKind.FUNCTION
    ]


def advice_lines(pair: Pair, base: str, colour: bool) -> list[str]:
    place, label = paint(location(pair.a, base), Ink.CYAN, colour), paint("advice", Ink.YELLOW, colour)
    details = (f"    {line}" for line in introduction(pair.b, colour))
    return [f"{place}: {label}: {printable(_advice(pair, base))}", *details, ""]


def advice_record(pair: Pair, base: str) -> dict[str, object]:
    existing = _record(pair.b, pair.score, base)
    return member_record(pair.a, base) | {"message": printable(_advice(pair, base)), "existing": existing}


def closing_lines(skipped: Sequence[Omission], notices: Sequence[str], colour: bool) -> Iterator[str]:
    if skipped or notices:
        yield ""
    if skipped:
        yield paint(f"Skipped {counted(len(skipped), 'file')}: clonelens scan names them.", Ink.DIM, colour)
    yield from (paint(f"Note: {notice}", Ink.YELLOW, colour) for notice in notices)


def _advice(pair: Pair, base: str) -> str:
    return f"{pair.b.name} at {location(pair.b, base)} may already do the job of {pair.a.name}."


def _record(function: Fragment, score: float, base: str) -> dict[str, object]:
    described = {"score": score, "signature": signature_of(function), "documentation": summary_of(function)}
    return member_record(function, base) | described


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
        yield from (indent + line for line in introduction(function, colour))
    yield from closing_lines(result.skipped, result.notices, colour)


def _json(result: Hits) -> str:
    matches = [_record(hit.function, hit.score, result.base) | {"weak": hit.is_weak} for hit in result.hits]
    return json_text(
        {
            "version": VERSION,
            "notices": [spelled_out(notice) for notice in result.notices],
            "skipped": omission_records(result.skipped, result.base),
            "matches": matches,
        }
    )
