"""Makes blocks of ranges of a file's tokens."""

import os
from array import array
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.fragments import Fragment, FragmentKind, ParsedFile, SourceFile, key_of, outermost_of
from clonelens.core.hashing import is_among
from clonelens.core.seeds import COLUMNS, PREVIOUS, SEED
from clonelens.core.tokens import Offsets, Role
from clonelens.syntax.exemptions import exemptions_of
from clonelens.syntax.languages import LANGUAGES

_FEWEST_METHODS, _SMALLEST_METHOD = 2, 20


class Seeded(Struct, frozen=True, eq=False):
    """A file that takes part. `rows` are its seeds, less those that its settings leave out.

    Each of its `classes` is a hash of the sizes of its methods, and their range of tokens.
    """

    path: str
    file: SourceFile
    functions: tuple[Fragment, ...]
    rows: bytes = b""
    library: str | None = None
    classes: tuple[tuple[int, int, int], ...] = ()


def seeded(path: str, parsed: ParsedFile, library: str | None = None) -> Seeded | None:
    """Without the seeds in tests. None if there are no others."""
    rows = parsed.file.seeds.rows
    if tests := [number for number, function in enumerate(parsed.functions) if function.is_test]:
        seeds = np.frombuffer(rows, SEED)
        rows = seeds[~is_among(seeds["host"], np.array(tests))].tobytes()
    if not rows:
        return None
    return Seeded(path, parsed.file, parsed.functions, rows, library, tuple(_classes(parsed.functions)))


def _classes(functions: Sequence[Fragment]) -> Iterator[tuple[int, int, int]]:
    """Those in which several methods do some work. The functions of a module count as one too."""
    for _, found in groupby(outermost_of(functions), lambda one: one.name.rpartition(".")[0]):
        methods = list(found)
        working = [one for one in methods if one.size >= _SMALLEST_METHOD and not one.trivial]
        if len(working) >= _FEWEST_METHODS and not any(one.is_test or one.is_unnamed for one in methods):
            sizes = array("q", [one.size for one in methods])
            yield key_of(sizes.tobytes(), methods[0].group), methods[0].first, methods[-1].last


def seeded_part(fragment: Fragment) -> Seeded:
    """Its file with only the seeds inside it, which then belong to no function and grow no further."""
    file = fragment.file
    first, last = file.tokens.statements.T
    is_inside = np.append((first >= fragment.first) & (last <= fragment.last), False)
    seeds = np.frombuffer(file.seeds.rows, SEED)
    seeds = seeds[is_inside[seeds["statement"]]]
    seeds["host"] = -1
    table = np.frombuffer(file.seeds.statements, "<i4").reshape(-1, COLUMNS).copy()
    table[:, PREVIOUS:][~is_inside[table[:, PREVIOUS:]]] = -1
    file = replace(file, seeds=replace(file.seeds, statements=table.tobytes()))
    return Seeded(fragment.path, file, (), seeds.tobytes())


def block_at(path: str, parsed: ParsedFile, first: int, last: int, library: str | None = None) -> Fragment:
    """Of any range of tokens. Unlike those that seeds lead to, it may be `accepted`."""
    [block] = blocks_of(
        Seeded(path, parsed.file, parsed.functions, library=library), np.array([(first, last)])
    )
    reasons = [one.accepted for one in parsed.functions if one.accepted is not None and one.overlaps(block)]
    reasons += [reason for start, stop, reason, _ in exemptions_of(parsed) if start < last and first < stop]
    return replace(block, accepted=reasons[0]) if reasons else block


def blocks_of(source: Seeded, ranges: Offsets) -> list[Fragment]:
    """One for each range, none of which is empty. It takes the name of its function, or else of its file."""
    file, tokens, functions = source.file, source.file.tokens, source.functions
    # Only the tokens that the ranges reach are looked at.
    reached = slice(ranges[:, 0].min(), ranges[:, 1].max())
    values, roles, spans, places = (
        tokens.values[reached],
        tokens.roles[reached],
        tokens.spans,
        ranges - reached.start,
    )
    compared, written = (roles & Role.NOT_COMPARED == 0).nonzero()[0], (roles & Role.LAYOUT == 0).nonzero()[0]
    compared_values, written_values = values.take(compared), values.take(written)
    offsets = spans[ranges - (0, 1), (0, 1)]
    line_ends = (np.frombuffer(file.text, np.uint8) == ord("\n")).nonzero()[0]
    changes = _line_changes(spans[reached, 0].astype(np.intp), line_ends)
    columns = (
        ranges,
        compared.searchsorted(places),
        written.searchsorted(places),
        offsets,
        file.line_numbers(line_ends.searchsorted(offsets - (0, 1))),
        changes.searchsorted(places[:, 1]) - changes.searchsorted(places[:, 0] + 1) + 1,
        np.searchsorted([region.last for region in file.regions], ranges[:, 0], side="right"),
        _innermost(functions, ranges, len(tokens)),
    )
    blocks = []
    for first, last, low, high, begin, stop, start, end, top, bottom, count, region, owner in np.column_stack(
        columns
    ).tolist():
        language = LANGUAGES[file.regions[region].language]
        block = Fragment(
            name=functions[owner].name if owner >= 0 else os.path.basename(source.path),
            language=language.name,
            group=language.group,
            key=key_of(compared_values[low:high].tobytes(), language.group),
            exact=key_of(written_values[begin:stop].tobytes(), language.group),
            size=high - low,
            body_lines=count,
            start_line=top,
            end_line=bottom,
            start=start,
            end=end,
            name_start=start,
            name_end=min(file.line_end(start), end),
            first=first,
            last=last,
            body_first=first,
            body_last=last,
            kind=FragmentKind.BLOCK,
            path=source.path,
            library=source.library,
            file=file,
        )
        blocks.append(block)
    return blocks


def _line_changes(starts: Offsets, line_ends: Offsets) -> Offsets:
    """The tokens that begin on a later line than the token before them."""
    if (starts[1:] < starts[:-1]).any():  # A template's placeholders may follow the script that they are in.
        return (np.diff(line_ends.searchsorted(starts)) > 0).nonzero()[0] + 1
    is_change = np.zeros(len(starts) + 1, np.bool_)
    is_change[starts.searchsorted(line_ends, side="right")] = True
    return is_change.nonzero()[0]


def _innermost(functions: Sequence[Fragment], ranges: Offsets, count: int) -> Offsets:
    """The number of the function whose body holds each range's start, or -1."""
    owners = np.full(count, -1, np.int32)
    for number, function in enumerate(functions):
        owners[function.body_first : function.body_last] = number
    return owners[ranges[:, 0]].astype(np.intp)
