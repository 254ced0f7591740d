"""What the encoder learns from: pairs of bodies that are copies, in pools that make hard negatives."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from random import Random

from clonelens.core.fragments import Fragment, by_place
from clonelens.core.tokens import TokenKind
from clonelens.engine.engine import Engine
from clonelens.evaluation.datasets import read_records
from clonelens.evaluation.mutation import Donors, Recipe, donors_from, mutate
from clonelens.evaluation.pieces import WORD, Pieces, dissect
from clonelens.evaluation.records import as_functions
from clonelens.evaluation.splits import is_test_group
from corpus import Release
from release_pairs import release_pairs

FLAGS = {"profile": "fast", "include_tests": True}
MAX_TOKENS = 500
MUTANTS_PER_PROJECT = 480
NEIGHBOURS_TOGETHER = 16

_NAMES = (TokenKind.NAME, TokenKind.MEMBER, TokenKind.CALL)

Copies = list[tuple[Fragment, Fragment]]


@dataclass
class Examples:
    """Each pool of `mutants` and `releases` is one project in file order, so close entries share idioms.

    `solutions` holds the bodies that solve each problem.
    """

    projects: list[list[Fragment]] = field(default_factory=list)
    mutants: list[Copies] = field(default_factory=list)
    releases: list[Copies] = field(default_factory=list)
    solutions: list[list[Fragment]] = field(default_factory=list)


def gather(releases: Sequence[Release], neetcode: Path, random: Random) -> Examples:
    examples = Examples(releases=released(releases), solutions=_solutions(neetcode))
    for name, newest in {release.package.name: release for release in releases}.items():
        with Engine([newest.path], FLAGS, settings_files=False) as engine:
            engine.load()
            functions = distinct_functions(engine)
            examples.projects.append(functions)
            examples.mutants.append(list(mutants(engine, functions, random)))
        print(f"{name}: {len(functions)} functions", flush=True)
    return examples


def released(releases: Sequence[Release]) -> list[Copies]:
    """For each package with two releases, the functions that were edited between them."""
    return [
        [(pair.old.function, pair.new.function) for pair in release_pairs(old.path, new.path, 25)]
        for old, new in pairwise(releases)
        if old.package.name == new.package.name
    ]


def distinct_functions(engine: Engine) -> list[Fragment]:
    return sorted((copies[0] for copies in engine.bodies.values()), key=by_place)


def mutants(
    engine: Engine, functions: Sequence[Fragment], random: Random, ported: bool = False
) -> Iterator[tuple[Fragment, Fragment]]:
    """Some of the functions, each with a mutant. A `ported` one has other names for what it uses, too."""
    short = [function for function in functions if function.size <= MAX_TOKENS]
    runs = range(0, len(short), NEIGHBOURS_TOGETHER)
    starts = sorted(random.sample(runs, min(len(runs), MUTANTS_PER_PROJECT // NEIGHBOURS_TOGETHER)))
    chosen = [function for start in starts for function in short[start : start + NEIGHBOURS_TOGETHER]]
    for language in sorted({function.language for function in chosen}):
        originals = [function for function in chosen if function.language == language]
        dissected = [dissect(function) for function in originals]
        donors = donors_from(dissected)
        snippets = []
        for pieces in dissected:
            recipe = Recipe(
                names=random.choice((0, 0.5, 1, 1)),
                literals=random.choice((0, 0.25, 0.5)),
                edits=random.randint(0, 1 + min(len(pieces.statements) // 3, 5)),
            )
            text = mutate(pieces, recipe, random, donors).text
            snippets.append((_ported(text, pieces, random, donors) if ported else text, language))
        for original, parsed in zip(originals, engine.parse_snippets(snippets), strict=True):
            if parsed.functions and 2 * parsed.functions[0].size > original.size:
                yield original, parsed.functions[0]


def _ported(text: str, pieces: Pieces, random: Random, donors: Donors) -> str:
    share = random.uniform(0.2, 0.9)
    used = (token for token, kind in zip(pieces.tokens, pieces.kinds, strict=True) if kind in _NAMES)
    names = {name: random.choice(donors.calls) for name in dict.fromkeys(used) if random.random() < share}
    return WORD.sub(lambda word: names.get(word[0], word[0]), text)


def _solutions(neetcode: Path) -> list[list[Fragment]]:
    records = [record for record in read_records(neetcode) if not is_test_group(record.group)]
    grouped: defaultdict[str, list[Fragment]] = defaultdict(list)
    with Engine([], FLAGS, settings_files=False) as engine:
        for record, (_, function) in zip(
            records, as_functions(engine, records, hide_names=True), strict=True
        ):
            if function and function.size:
                grouped[record.group].append(function)
    return list(grouped.values())
