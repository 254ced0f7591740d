"""The sentences that the editor shows."""

import posixpath
from collections.abc import Sequence

from clonelens.core.escaping import printable
from clonelens.core.results import Relation, percent
from clonelens.lsp.views import CloneWarning, DriftHint, Match, Site
from clonelens.reports.wording import counted

_MOST_NAMED = 5
# Files that go by the name of their folder.
_NAMELESS_FILES = frozenset({"__init__", "index", "mod"})


def warning(clone: CloneWarning) -> str:
    """`Edited copy of billing.settle_invoices, 91% alike`"""
    twin = clone.twins[0]
    text = f"{relation(twin)} {label(twin.site, clone.site)}"
    if clone.site.is_block:
        text = f"Block at {lines(clone.site)}: {text[0].lower()}{text[1:]}"
    if twin.site.library:
        text += f" in {printable(twin.site.library)}"
    if twin.likeness and twin.likeness.alike < 1:
        text += f", {percent(twin.likeness.alike)} alike"
    return text + f" (and {clone.count - 1:,}{'+' * clone.is_cut} more)" * (clone.count > 1)


def relation(twin: Match) -> str:
    if twin.likeness is None:
        return "Copy of"
    word = twin.likeness.relation
    return f"{word.capitalize()} {'to' if word is Relation.SIMILAR else 'copy of'}"


def lens_title(clone: CloneWarning) -> str:
    """`2 clones, 94%`"""
    count = f"{clone.count:,}+ clones" if clone.is_cut else counted(clone.count, "clone")
    if clone.site.is_block:
        count = f"Block at {lines(clone.site)}: {count}"
    closest = clone.twins[0].likeness
    return f"{count}, {percent(closest.alike)}" if closest else count


def drift_message(drift: DriftHint) -> str:
    verb = "doesn't" if len(drift.behind) == 1 else "don't"
    return f"{counted(len(drift.behind), 'copy')} {verb} have this change"


def applying(count: int) -> str:
    return f"Apply this change to {counted(count, 'copy')}"


def named(sites: Sequence[Site]) -> str:
    """`a (a.py:1), b (b.py:9) and 4 more`"""
    names = [f"{printable(site.name)} ({place(site)})" for site in sites[:_MOST_NAMED]]
    return ", ".join(names) + f" and {len(sites) - len(names):,} more" * (len(sites) > len(names))


def left_alone(sites: Sequence[Site]) -> str:
    return f"Left alone, since the change does not fit: {named(sites)}." if sites else ""


def described(twin: Match) -> str:
    cell = f" in cell {twin.site.cell.number}" if twin.site.cell else ""
    return f"{title(twin.site)}{cell}" + (f" ({twin.likeness})" if twin.likeness else "")


def lines(site: Site) -> str:
    shown = site.cell or site
    is_one = shown.start_line == shown.end_line
    return f"line {shown.start_line}" if is_one else f"lines {shown.start_line}-{shown.end_line}"


def part_of(site: Site) -> str:
    """What goes before the name, which a block has from its function or its file."""
    return f"{lines(site)} of " if site.is_block else ""


def title(site: Site) -> str:
    return part_of(site) + printable(site.name)


def place(site: Site) -> str:
    line = f", cell {site.cell.number}" if site.cell else f":{site.name_line}"
    return printable(f"{site.library + '/' if site.library else ''}{site.path}{line}")


def label(site: Site, seen_from: Site) -> str:
    if not site.is_block or site.cell:
        return part_of(site) + _qualified(site, seen_from)
    if site.uri == seen_from.uri:
        return lines(site) if site.name == seen_from.name else title(site)
    if site.name != posixpath.basename(site.path):
        return part_of(site) + _qualified(site, seen_from)
    return part_of(site) + printable("/".join(_telling_end(site.path.split("/"), seen_from.path.split("/"))))


def _qualified(site: Site, seen_from: Site) -> str:
    """A function's name, after as much of its path as tells it from the one that it is seen from."""
    name = printable(site.name)
    if site.cell:
        is_elsewhere = (site.path, site.library) != (seen_from.path, seen_from.library)
        notebook = f"{printable(posixpath.basename(site.path))}, " * is_elsewhere
        return f"{name} ({notebook}cell {site.cell.number})"
    if site.uri == seen_from.uri:
        return f"{name} (line {site.name_line})" if site.name == seen_from.name else name
    parts = _telling_end(_module(site), _module(seen_from))
    if site.name.partition(".")[0] == parts[-1] and (len(parts) > 1 or site.name != seen_from.name):
        parts.pop()
    return printable(".".join((*parts, site.name)))


def _telling_end(parts: list[str], other: list[str]) -> list[str]:
    kept = 1
    while kept < len(parts) and parts[-kept:] == other[-kept:]:
        kept += 1
    return parts[-kept:]


def _module(site: Site) -> list[str]:
    parts = posixpath.splitext(site.path)[0].strip("/").split("/")
    return parts[:-1] if len(parts) > 1 and parts[-1] in _NAMELESS_FILES else parts
