"""The code of several members written once, with numbered holes where they differ."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import BLOCK_END, Role
from clonelens.plans.columns import Column, Counterpart, Counterparts, columns_of
from clonelens.plans.holes import HoleKind, kind_of, shared_text, stretches

_END_OF_BLOCK = "(the indented block ends here)"


class Hole(Struct, frozen=True):
    """A value for each member, or None for one that lacks the statement. It can stand in several places."""

    number: int
    kind: HoleKind
    values: tuple[str | None, ...]


class Slot(Struct, frozen=True):
    """Where members are spelled differently: a `hole`, or else only a local's name, quotes or layout."""

    shown: str
    values: dict[int, str]
    hole: int = 0


class TemplateRow(Struct, frozen=True):
    """A part of a statement that some `members` have, by their numbers.

    `depth` is 1 if it opens a statement that holds others, and -1 if it ends one.
    Its `place` is its first word in the first member, or else the word after which that member lacks it.
    """

    members: tuple[int, ...]
    pieces: tuple[str | Slot, ...]
    lines: int
    is_import: bool = False
    place: int = 0
    depth: int = 0


class Line(Struct, frozen=True):
    """Text, and the numbers of holes. A line that only some have names their `option`."""

    pieces: tuple[str | int, ...]
    option: str = ""


class Template(Struct, frozen=True):
    """It is in the names of the first member. Its first row is a function's signature, and its last the end.

    `renames` has each member's names for those. `options` gives a letter to each set of members that has
    statements of its own.
    """

    members: tuple[Fragment, ...]
    rows: tuple[TemplateRow, ...]
    holes: tuple[Hole, ...]
    renames: tuple[tuple[tuple[str, str], ...], ...]
    options: dict[tuple[int, ...], str]

    def filled(self, member: int) -> str:
        """The member's own code, without its comments."""
        return "".join(
            piece
            if isinstance(piece, str)
            else self.holes[piece.hole - 1].values[member] or ""
            if piece.hole
            else piece.values[member]
            for row in self.rows
            if member in row.members
            for piece in row.pieces
        )

    def optional_runs(self) -> list[list[TemplateRow]]:
        """Neighbouring rows that the same few members have. Imports need no condition."""
        rows = (row for row in self.rows if not row.is_import)
        return [list(run) for own, run in groupby(rows, lambda row: row.members) if own in self.options]

    def is_tangled(self) -> bool:
        """Whether only some members put shared statements inside a loop or a branch. No flag can do that."""
        return any(sum(row.depth for row in run) for run in self.optional_runs())

    def parameters(self) -> list[list[str]]:
        """What a merged version must be told: for each parameter, the holes and options that it decides.

        Those that part the members in the same way are one, unless that only sets each member apart.
        """
        count = len(self.members)
        varying: list[tuple[str, Sequence[object]]] = [
            (str(hole.number), hole.values) for hole in self.holes if hole.kind.is_parameter
        ]
        guarded = {run[0].members for run in self.optional_runs()}
        varying += [
            (letter, [number in own for number in range(count)])
            for own, letter in self.options.items()
            if own in guarded
        ]
        found: defaultdict[object, list[str]] = defaultdict(list)
        for name, values in varying:
            classes: dict[object, int] = {}
            parting = tuple(classes.setdefault(value, len(classes)) for value in values)
            found[parting if len(classes) < count or name.isalpha() else name].append(name)
        return list(found.values())

    def lines(self) -> list[Line]:
        lines: list[Line] = []
        for own, run in groupby(self.rows, lambda row: row.members):
            found = list(_split([piece for row in run for piece in row.pieces]))
            if own in self.options:
                found = found or [(_END_OF_BLOCK,)]
            lines += (Line(pieces, self.options.get(own, "")) for pieces in found)
        return lines


def template_of(members: Sequence[Fragment], known: Counterparts | None = None) -> Template:
    known = known or Counterparts()
    sides = [known.side(members[0], member) for member in members]
    holes: dict[tuple[bool, tuple[str | None, ...]], Hole] = {}
    rows, reached = list[TemplateRow](), 0
    for column in columns_of(sides):
        own = column.get(0, range(reached - 1, reached))
        depth = (
            next(sides[number].own.depths.get(part.start, 0) for number, part in column.items() if part)
            if any(column.values())
            else 0
        )
        rows.append(replace(_row(sides, column, not rows, holes), place=own.start, depth=depth))
        reached = own.stop
    optional = dict.fromkeys(row.members for row in rows if len(row.members) < len(members))
    return Template(
        tuple(members),
        tuple(rows),
        tuple(holes.values()),
        tuple(tuple((old, new) for new, old in _used(side)) for side in sides),
        {own: _letters(number) for number, own in enumerate(optional)},
    )


def _row(
    sides: Sequence[Counterpart],
    column: Column,
    is_signature: bool,
    holes: dict[tuple[bool, tuple[str | None, ...]], Hole],
) -> TemplateRow:
    numbers, parts = tuple(column), list(column.values())
    present = [sides[number] for number in numbers]
    first, words = present[0], present[0].own.words[parts[0].start : parts[0].stop]
    is_import = bool(words) and all(one.role & Role.NOT_COMPARED for one in words)
    lines = first.own.lines_in(parts[0])
    # Copies of one text share their side, and are cut only once.
    distinct = dict(zip(present, parts, strict=True))
    if len({one.own.text(part) for one, part in distinct.items()}) == 1:
        if not any(one.names for one in distinct):
            return TemplateRow(numbers, (first.own.text(parts[0]),), lines, is_import)
        keys = {tuple(one.keys[part.start : part.stop]) for one, part in distinct.items()}
        if not first.names and len(keys) == 1 and all(*keys):
            # No rename reaches it. Each word is a piece, as it would be below.
            return TemplateRow(numbers, tuple(one.gap + one.text for one in words), lines, is_import)
    pieces: list[str | Slot] = []
    for is_hole, cuts in stretches(list(distinct), list(distinct.values())):
        written = {side: side.own.text(cut) for side, cut in zip(distinct, cuts, strict=True)}
        texts = {number: written[side].lstrip() for number, side in zip(numbers, present, strict=True)}
        spaced = (written[first] or next(filter(None, written.values()), "")) if is_hole else written[first]
        gap, text = spaced[: len(spaced) - len(spaced.lstrip())], texts[numbers[0]]
        is_local = len(cuts[0]) == 1 and first.own.words[cuts[0].start].role & Role.LOCAL
        shown = first.names.get(text, text) if is_local else text
        if {*texts.values()} == {shown}:
            pieces.append(gap + text)
        elif is_hole:
            kind = kind_of(list(distinct), cuts, is_signature)
            start, end = shared_text(list(distinct), cuts) if kind.is_parameter else (0, 0)
            kind = HoleKind.TEXT if start else kind
            inner = {number: one[start : len(one) - end] for number, one in texts.items()}
            values = tuple(map(inner.get, range(len(sides))))
            hole = holes.setdefault((kind.is_parameter, values), Hole(len(holes) + 1, kind, values))
            pieces += [gap + text[:start], Slot("", {}, hole.number), text[len(text) - end :]]
        else:
            pieces += [gap, Slot(shown, texts)]
    return TemplateRow(numbers, tuple(pieces), lines, is_import)


def _used(side: Counterpart) -> list[tuple[str, str]]:
    """The renames that the body has a use for."""
    form = side.own.form
    return [
        (name, side.names[name]) for name in dict.fromkeys(form.spellings[form.head :]) if name in side.names
    ]


def _split(pieces: Sequence[str | Slot]) -> Iterator[tuple[str | int, ...]]:
    """Into lines that hold something."""
    lines: list[list[str | int]] = [[""]]
    for piece in pieces:
        if isinstance(piece, Slot) and piece.hole:
            lines[-1] += [piece.hole, ""]
        else:
            same, *below = (
                (piece if isinstance(piece, str) else piece.shown).replace(BLOCK_END, "").split("\n")
            )
            lines[-1][-1] = f"{lines[-1][-1]}{same}"
            lines += ([line] for line in below)
    return (tuple(filter(None, line)) for line in lines if len(line) > 1 or str(line[0]).strip())


def _letters(number: int) -> str:
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)
