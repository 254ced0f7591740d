"""Plants copies of blocks in other code, in memory, and sees which are found with their true bounds."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from msgspec import Struct

from clonelens.core.fragments import Fragment
from clonelens.core.hashing import is_one_of
from clonelens.core.results import Confidence, Pair
from clonelens.core.streams import CONTROL
from clonelens.core.tokens import KIND_MASK, TokenKind
from clonelens.engine.engine import Engine
from clonelens.evaluation.labels import Location
from clonelens.evaluation.metrics import is_tight
from clonelens.evaluation.mutation import Donors, Recipe, donors_from, mutate
from clonelens.evaluation.pieces import Pieces, dissect, indentation, whole_lines

BLOCK_GRADES = {
    "block_T1": Recipe(),
    "block_T2": Recipe(names=1.0, literals=0.25),
    "block_T3": Recipe(names=0.5, edits=1),
}
BLOCK_TOKENS = range(70, 200)
_FEWEST_STATEMENTS = 3
_FEWEST_STEPS = 3
_TRIES_A_SAMPLE = 60


class Planted(Struct, frozen=True):
    """`found` is the pair whose first side has the bounds of the copy, if there is one.

    A statement that is all callback may be found as that function.
    """

    original: Fragment
    grade: str
    code: str
    found: Pair | None


def plant_blocks(engine: Engine, samples: int, seed: int) -> Iterator[Planted]:
    """Every grade of copy of up to `samples` blocks of each language. No file gets two at once."""
    for language, starts in sorted(block_starts(engine).items()):
        random = Random(f"{seed} {language} blocks")
        originals = [(block, dissect(block)) for block in sampled_blocks(engine, starts, samples, random)]
        donors = [
            donors_from(pieces for block, pieces in originals if block.is_markup == sort)
            for sort in (False, True)
        ]
        for grade in BLOCK_GRADES:
            waiting = [
                (block, _copy(pieces, grade, random, donors[block.is_markup])) for block, pieces in originals
            ]
            while waiting:
                planted, waiting = _planted(engine, waiting, starts, grade, random)
                yield from planted


def block_starts(engine: Engine) -> Mapping[str, Sequence[tuple[str, int]]]:
    """For each language, the path and number of each statement that a block could begin with."""
    starts: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    for path in sorted(engine.paths):
        for language, statement in _starts(engine, path):
            starts[language].append((path, statement))
    return starts


def _starts(engine: Engine, path: str) -> Iterator[tuple[str, int]]:
    if file := engine.file(path):
        statements = engine.block_statements(path)
        first = file.file.tokens.statements[statements, 0]
        for region in file.file.regions:
            yield from (
                (region.language, at)
                for at in statements[(first >= region.first) & (first < region.last)].tolist()
            )


def sampled_blocks(
    engine: Engine, starts: Sequence[tuple[str, int]], count: int, random: Random
) -> list[Fragment]:
    found: list[Fragment] = []
    for path, statement in random.sample(starts, min(len(starts), _TRIES_A_SAMPLE * count)):
        block = _block_from(engine, path, statement, random.choice(BLOCK_TOKENS[:60]))
        if (
            block
            and _is_code(block)
            and _has_other_code(engine, block, 2 * block.size)
            and whole_lines(block)
            and not any(map(block.overlaps, found))
        ):
            found.append(block)
            if len(found) == count:
                break
    return found


def _block_from(engine: Engine, path: str, statement: int, size: int) -> Fragment | None:
    parsed = engine.file(path)
    assert parsed
    tokens, usable = parsed.file.tokens, set(engine.block_statements(path).tolist())
    statements, following, last = tokens.statements, tokens.relatives()[1], statement
    while statements[last, 1] - statements[statement, 0] < size and following[last] in usable:
        last = following[last]
    if statements[last, 1] - statements[statement, 0] < BLOCK_TOKENS.start:
        return None
    block = engine.block(path, int(statements[statement, 0]), int(statements[last, 1]))
    return block if block.size in BLOCK_TOKENS and block.accepted is None else None


def _is_code(block: Fragment) -> bool:
    """A few statements that call or decide something, or elements. Tables are meant to be no findings."""
    tokens = block.file.tokens.part(block.first, block.last)
    calls = set(tokens.values[tokens.values & KIND_MASK == TokenKind.CALL].tolist())
    steps = len(calls) + is_one_of(tokens.values, CONTROL).sum()
    return len(tokens.statements) >= _FEWEST_STATEMENTS and (block.is_markup or steps >= _FEWEST_STEPS)


def _outermost(engine: Engine, block: Fragment) -> Fragment | None:
    return next((one for one in engine.functions(block.path) if one.contains(block)), None)


def _has_other_code(engine: Engine, block: Fragment, least: int) -> bool:
    """Two functions that are mostly one block are copies as a whole, and are reported as that."""
    around = [one.size for one in engine.functions(block.path) if one.contains(block)]
    return min(around, default=least) >= least


def _copy(pieces: Pieces, grade: str, random: Random, donors: Donors) -> str | None:
    mutant = mutate(pieces, BLOCK_GRADES[grade], random, donors)
    return textwrap.dedent(mutant.text) if len(mutant.edits) == BLOCK_GRADES[grade].edits else None


def _planted(
    engine: Engine,
    waiting: Sequence[tuple[Fragment, str | None]],
    starts: Sequence[tuple[str, int]],
    grade: str,
    random: Random,
) -> tuple[list[Planted], list[tuple[Fragment, str | None]]]:
    """One round, and the copies that must wait for another. Without progress there is none."""
    texts: dict[str, str] = {}
    copies, later = [], []
    originals = [original for original, _ in waiting]
    for original, code in waiting:
        places = (random.choice(starts) for _ in range(_TRIES_A_SAMPLE) if code)
        host = next(
            (one for path, at in places if path not in texts and (one := _host(engine, path, at, original))),
            None,
        )
        if code and host and not any(map(host.overlaps, originals)):
            lines, at = host.file.text.decode().split("\n"), host.start_line - 1
            lines[at:at] = textwrap.indent(code, indentation(lines[at])).split("\n")
            texts[host.path] = "\n".join(lines)
            copies.append((original, code, Location(host.path, at + 1, at + 1 + code.count("\n"))))
        elif code:
            later.append((original, code))
    engine.set_buffers(texts)
    pairs = [pair for _, twins in engine.twins(texts) for pair in twins]
    pairs.sort(key=lambda pair: pair.confidence is not Confidence.LIKELY)
    engine.drop_buffers(texts)
    planted = [
        Planted(
            original,
            grade,
            code,
            next(
                (
                    one
                    for one in pairs
                    if is_tight(Location(one.a.path, one.a.start_line, one.a.end_line), place)
                ),
                None,
            ),
        )
        for original, code, place in copies
    ]
    return planted, list(later) if planted else []


def _host(engine: Engine, path: str, statement: int, original: Fragment) -> Fragment | None:
    """The statement to plant above, if it is of the original's sort and has enough other code around it."""
    parsed = engine.file(path)
    assert parsed
    first, last = parsed.file.tokens.statements[statement].tolist()
    host = engine.block(path, first, last)
    is_in_function = (bool(_outermost(engine, one)) for one in (host, original))
    is_same_sort = len(set(is_in_function)) == 1 and host.is_markup == original.is_markup
    previous, following, _ = parsed.file.tokens.relatives()
    if host.is_markup and max(previous[statement], following[statement]) < 0:
        return None  # In JSX it may be an expression, which can have no sibling.
    is_apart = path != original.path and _has_other_code(engine, host, original.size)
    return host if is_same_sort and is_apart and whole_lines(host) and not path.endswith(".ipynb") else None
