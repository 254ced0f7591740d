"""What the encoder learns from: pairs of bodies that are copies, in pools that make hard negatives."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Literal

from clonelens.core.fragments import Fragment, by_place
from clonelens.core.tokens import TokenKind
from clonelens.engine.engine import Engine
from clonelens.evaluation.datasets import read_records
from clonelens.evaluation.mutation import Donors, Recipe, donors_from, mutate
from clonelens.evaluation.pieces import WORD, Pieces, dissect
from clonelens.evaluation.planting import block_starts, sampled_blocks
from clonelens.evaluation.records import as_functions
from clonelens.evaluation.splits import is_test_group
from corpus import Release
from release_pairs import release_pairs

FLAGS = {"profile": "fast", "include_tests": True}
MAX_TOKENS = 500
MUTANTS_PER_PROJECT = 480
BLOCKS_PER_PROJECT = 96
NEIGHBOURS_TOGETHER = 16

_NAMES = (TokenKind.NAME, TokenKind.MEMBER, TokenKind.CALL)
_CASES = (str.lower, str.capitalize, str.upper)
_PART = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")

Copies = list[tuple[Fragment, Fragment]]
# A copy is `mutated` in its variables, literals and statements. A `ported` one also has other names for what
# it uses. An `extended` one has an inserted block, and a `retold` one is about customers instead of users.
Origin = Literal["mutated", "ported", "extended", "retold"]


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
            examples.mutants.append(
                [
                    *mutants(engine, functions, random, ("mutated",) * 4 + ("extended", "retold")),
                    *mutants(engine, _blocks(engine, random), random, ("mutated",)),
                ]
            )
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


def _blocks(engine: Engine, random: Random) -> list[Fragment]:
    """Of the project's main language."""
    starts = max(block_starts(engine).values(), key=len, default=())
    blocks = sampled_blocks(engine, starts, BLOCKS_PER_PROJECT, random)
    return sorted((block for block in blocks if not block.is_markup), key=by_place)


def mutants(
    engine: Engine, fragments: Sequence[Fragment], random: Random, origins: Sequence[Origin]
) -> Iterator[tuple[Fragment, Fragment]]:
    """Some of the fragments, each with a copy of one of the origins."""
    short = [fragment for fragment in fragments if fragment.size <= MAX_TOKENS]
    runs = range(0, len(short), NEIGHBOURS_TOGETHER)
    starts = sorted(random.sample(runs, min(len(runs), MUTANTS_PER_PROJECT // NEIGHBOURS_TOGETHER)))
    chosen = [fragment for start in starts for fragment in short[start : start + NEIGHBOURS_TOGETHER]]
    for language in sorted({fragment.language for fragment in chosen}):
        originals = [fragment for fragment in chosen if fragment.language == language]
        dissected = [dissect(fragment) for fragment in originals]
        donors = donors_from(dissected)
        snippets = [(_copy(pieces, random.choice(origins), random, donors), language) for pieces in dissected]
        for original, parsed in zip(originals, engine.parse_snippets(snippets), strict=True):
            if parsed.functions and original.size / 2 < parsed.functions[0].size < 2 * original.size:
                yield original, parsed.functions[0]


def _copy(pieces: Pieces, origin: Origin, random: Random, donors: Donors) -> str:
    most = 1 + min(len(pieces.statements) // 3, 5)
    if origin == "retold":
        return _retold(mutate(pieces, Recipe(), random, donors).text, pieces, random, donors)
    if origin == "extended":
        recipe = Recipe(names=random.choice((0, 0.5, 1)), block=random.randint(2, 1 + most))
    else:
        recipe = Recipe(
            names=random.choice((0, 0.5, 1, 1)),
            literals=random.choice((0, 0.25, 0.5)),
            edits=random.randint(0, most),
        )
    text = mutate(pieces, recipe, random, donors).text
    return _ported(text, pieces, random, donors) if origin == "ported" else text


def _retold(text: str, pieces: Pieces, random: Random, donors: Donors) -> str:
    """Its commonest word becomes another in every name and string."""
    keywords = set(pieces.language.keywords.split())
    names = (pieces.tokens[at] for at in pieces.body if pieces.kinds[at] in _NAMES)
    counts = Counter(part.lower() for name in names for part in _PART.findall(name))
    old = next((word for word, _ in counts.most_common() if word not in keywords), "")
    words = [part.lower() for name in donors.variables for part in _PART.findall(name)]
    new = random.choice([word for word in words if word not in counts and word not in keywords] or ["other"])
    spellings = {case(old + end): case(new + end) for case in _CASES for end in ("", "s")}
    return _PART.sub(lambda part: spellings.get(part[0], part[0]), text)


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
