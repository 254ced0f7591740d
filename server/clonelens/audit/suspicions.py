"""What the three searches find, before it is ranked."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from clonelens.audit.natures import Nature
from clonelens.core.fragments import NO_FILE, Fragment
from clonelens.diff.carrying import Obstacle
from clonelens.diff.forms import logic_of
from clonelens.diff.patches import Edits, TextEdit
from clonelens.engine.engine import Engine
from clonelens.history.log import Commit
from clonelens.history.mending import are_sound
from clonelens.reports.findings import Rule


class Lack(Struct, frozen=True, array_like=True, gc=False):
    """What a fragment lacks, which depends on its file's text alone and so can be kept between runs.

    It is missing between the offsets `start` and `end`. `change` is equal for the same change to any copy.
    `weight`, up to 1, is how suspicious the code makes it. `lines` show it as `missing_lines` does.
    """

    fragment: Fragment
    start: int
    end: int
    nature: Nature
    change: int
    weight: float
    lines: list[tuple[int, list[str]]]
    mend: Edits | Obstacle

    @property
    def edits(self) -> Edits:
        return () if isinstance(self.mend, Obstacle) else self.mend


class Suspicion(Struct, frozen=True, eq=False):
    """`twins` have what the copy lacks, and are `agreeing` of `total` copies.

    `group` is equal for like cases. `fixed` are the paths and offsets where a commit's change stands today.
    """

    problem: Rule
    lack: Lack
    twins: tuple[Fragment, ...]
    weight: float
    group: object
    commit: Commit | None = None
    agreeing: int = 0
    total: int = 0
    fixed: tuple[tuple[str, int], ...] = ()


def offsets_of(fragment: Fragment, symbols: range) -> tuple[int, int]:
    """Of some symbols of its logic. Where there are none, it is the start of the next."""
    tokens, spans = logic_of(fragment).tokens, fragment.file.tokens.spans
    start = int(spans[tokens[symbols.start], 0]) if symbols.start < len(tokens) else fragment.end
    start = min(start, fragment.end - 1)
    return start, max(int(spans[tokens[symbols.stop - 1], 1]), start) if symbols else start


def stored(engine: Engine, lacks: Sequence[Lack]) -> list[Lack]:
    """Without their files, and without the edits that would break those."""
    lacks = [replace(one, mend=Obstacle.NOTEBOOK) if one.fragment.cell else one for one in lacks]
    mended = [one for one in lacks if one.edits]
    verdicts = are_sound(engine, [(one.fragment, one.edits) for one in mended])
    broken = {id(one) for one, is_sound in zip(mended, verdicts, strict=True) if not is_sound}
    lacks = [replace(one, mend=Obstacle.SYNTAX) if id(one) in broken else one for one in lacks]
    return [replace(one, fragment=replace(one.fragment, path="", file=NO_FILE)) for one in lacks]


def moved(lack: Lack, by_bytes: int, by_lines: int, by_tokens: int) -> Lack:
    """As it is after that much was added above it."""
    shifts = (
        dict.fromkeys(("start", "end", "name_start", "name_end"), by_bytes)
        | dict.fromkeys(("start_line", "end_line"), by_lines)
        | dict.fromkeys(("first", "last", "body_first", "body_last"), by_tokens)
    )
    edits = tuple(TextEdit(one.start + by_bytes, one.end + by_bytes, one.text) for one in lack.edits)
    return replace(
        lack,
        fragment=replace(lack.fragment, **{one: getattr(lack.fragment, one) + shifts[one] for one in shifts}),
        start=lack.start + by_bytes,
        end=lack.end + by_bytes,
        lines=[(line + by_lines, text) for line, text in lack.lines],
        mend=edits or lack.mend,
    )


def restored(engine: Engine, lack: Lack, path: str) -> Lack:
    parsed = engine.file(path)
    assert parsed
    return replace(lack, fragment=replace(lack.fragment, path=path, file=parsed.file))
