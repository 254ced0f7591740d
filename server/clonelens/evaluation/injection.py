"""Measures recall on people's own code, with no labels: plants mutated copies, and sees which are found.

The copies exist in memory only.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from random import Random

import numpy as np
from msgspec import Struct

from clonelens.core.errors import CloneLensError
from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment, by_place
from clonelens.core.results import Confidence
from clonelens.engine.engine import Engine
from clonelens.evaluation.mutation import T1, T2, Donors, Recipe, donors_from, mutate
from clonelens.evaluation.pieces import Pieces, dissect
from clonelens.evaluation.planting import BLOCK_GRADES, Planted, plant_blocks
from clonelens.evaluation.ranking import MIN_BENCHMARK_TOKENS, settings_used
from clonelens.evaluation.results import Bootstrap, Metric, Mistake, Result
from clonelens.reports.wording import counted
from clonelens.syntax.languages import LANGUAGES

GRADES = {"T1": T1, "T2": T2} | {
    f"T3-{edits}": Recipe(layout=True, names=0.5, edits=edits) for edits in (1, 2, 3, 5)
}
# Each recall, and the grades that it is taken over.
RECALLS = {"recall": tuple(GRADES), "recall_T3": ("T3-1", "T3-2", "T3-3")} | {
    f"recall_{grade}": (grade,) for grade in GRADES
}
METRIC_NAMES = (*RECALLS, "recall_likely", *(f"recall_{grade}" for grade in BLOCK_GRADES))
_DONORS = 500


class _Trial(Struct, frozen=True):
    original: Fragment
    grade: str
    code: str
    confidence: Confidence | None
    reason: str


def inject(
    engine: Engine, samples: int, seed: int, copies: list[tuple[Fragment, str, str]] | None = None
) -> Result:
    """Plants every grade of copy for up to `samples` functions of each language.

    `copies` gets each original with the grade and the code of its copy.
    """
    started, settings = time.perf_counter(), settings_used(engine)
    engine.load()
    count = sum(map(len, engine.bodies.values()))
    chosen: list[tuple[Fragment, Pieces]] = []
    donors: dict[str, Donors] = {}
    passed_over = 0
    for language, functions in sorted(_candidates(engine).items()):
        drawn = Random(f"{seed} {language}").sample(functions, min(len(functions), max(samples, _DONORS)))
        dissected = [dissect(function) for function in drawn]
        donors[language] = donors_from(dissected)
        alone = _parse(engine, [(function.source, language) for function in drawn[:samples]])
        for function, pieces, copy in zip(drawn, dissected, alone, strict=False):
            if copy and copy.key == function.key:
                chosen.append((function, pieces))
            else:
                passed_over += 1
    blocks = list(plant_blocks(engine, samples, seed)) if engine.settings.blocks else []
    if not chosen and not blocks:
        raise CloneLensError(f"no function of {MIN_BENCHMARK_TOKENS} tokens or more, outside tests, to copy")
    trials = [trial for grade in GRADES for trial in _plant(engine, chosen, grade, donors, seed)]
    if copies is not None:
        planted: list[_Trial | Planted] = [*trials, *blocks]
        copies += [(one.original, one.grade, one.code) for one in planted]
    notes = [f"Planted {len(trials):,} copies of {counted(len(chosen), 'function')}, with seed {seed}."]
    if blocks:
        notes.append(
            f"Planted {counted(len(blocks), 'copy')} of blocks. They count if likely, with tight bounds."
        )
    if passed_over:
        notes.append(f"Not copied: {counted(passed_over, 'function')} that cannot be parsed out of place.")
    return Result(
        name=f"clones injected into {', '.join(map(shown_path, engine.roots))}",
        headline="recall" if trials else "recall_block_T1",
        metrics=(_metrics(trials) if trials else []) + _block_metrics(blocks),
        functions=count,
        seconds=round(time.perf_counter() - started, 2),
        settings=settings,
        notes=tuple(notes),
        missed=[
            _mistake(one.original, one.grade, one.reason, one.code) for one in trials if not one.confidence
        ]
        + [
            _mistake(one.original, one.grade, "not likely" * bool(one.found), one.code)
            for one in blocks
            if not _is_found(one)
        ],
    )


def _candidates(engine: Engine) -> dict[str, list[Fragment]]:
    """One function for each distinct body, in path order. An unnamed one cannot stand by itself."""
    found = defaultdict(list)
    for function in sorted((same[0] for same in engine.bodies.values()), key=by_place):
        if function.size >= MIN_BENCHMARK_TOKENS and not function.is_test and not function.is_unnamed:
            found[function.language].append(function)
    return found


def _plant(
    engine: Engine,
    chosen: Sequence[tuple[Fragment, Pieces]],
    grade: str,
    donors: Mapping[str, Donors],
    seed: int,
) -> Iterator[_Trial]:
    """One grade at a time, so that a function's copies neither crowd each other out nor help each other."""
    recipe, random = GRADES[grade], Random(f"{seed} {grade}")
    mutants = [(one, mutate(pieces, recipe, random, donors[one.language])) for one, pieces in chosen]
    texts = [(one, mutant.text) for one, mutant in mutants if len(mutant.edits) == recipe.edits]
    copies = _parse(engine, [(text, one.language) for one, text in texts])
    names = [f"injected:{number}" for number in range(len(copies))]
    for name, copy in zip(names, copies, strict=True):
        if copy:
            engine.add_fragment(name, copy)
    keys = {copy.key for copy in copies if copy} & engine.bodies.keys()
    found = {frozenset((link.a, link.b)): link.verdict.confidence for link in engine.links(keys)}
    engine.drop_buffers(names)
    for (one, text), copy in zip(texts, copies, strict=True):
        reason = engine.reason_left_out(copy) if copy else "no code"
        confidence = found.get(frozenset((one.key, copy.key))) if copy and not reason else None
        yield _Trial(one, grade, text, confidence, reason or "")


def _parse(engine: Engine, texts: Sequence[tuple[str, str]]) -> list[Fragment | None]:
    parsed = engine.parse_snippets([(_snippet(text, language), language) for text, language in texts])
    return [one.functions[0] if one.functions else None for one in parsed]


def _snippet(text: str, language: str) -> str:
    """A comment in the first column keeps the text, and so its multi-line strings, from being dedented."""
    return f"{LANGUAGES[language].comment}\n{text}"


def _metrics(trials: Sequence[_Trial]) -> list[Metric]:
    bootstrap = Bootstrap([trial.original.place for trial in trials])
    grades = np.array([trial.grade for trial in trials])
    languages = np.array([trial.original.language for trial in trials])
    found = [trial.confidence is not None for trial in trials]
    likely = [trial.confidence is Confidence.LIKELY for trial in trials]
    scopes = {"": languages != ""} | {f":{name}": languages == name for name in np.unique(languages)}
    metrics = []
    for suffix, in_scope in scopes.items():
        for name, taken in RECALLS.items():
            if (counts := in_scope & np.isin(grades, taken)).any():
                metrics.append(bootstrap.metric(name + suffix, found, counts))
        metrics.append(bootstrap.metric(f"recall_likely{suffix}", likely, in_scope))
    return metrics


def _block_metrics(planted: Sequence[Planted]) -> list[Metric]:
    if not planted:
        return []
    bootstrap, found = Bootstrap([one.original.place for one in planted]), list(map(_is_found, planted))
    grades, languages = np.array([(one.grade, one.original.language) for one in planted]).T
    scopes = {"": languages != ""} | {f":{name}": languages == name for name in np.unique(languages)}
    return [
        bootstrap.metric(f"recall_{grade}{suffix}", found, counts)
        for suffix, in_scope in scopes.items()
        for grade in BLOCK_GRADES
        if (counts := in_scope & (grades == grade)).any()
    ]


def _is_found(planted: Planted) -> bool:
    return planted.found is not None and planted.found.confidence is Confidence.LIKELY


def _mistake(original: Fragment, grade: str, reason: str, code: str) -> Mistake:
    place = f"{shown_path(original.path)}:{original.start_line}-{original.end_line}"
    return Mistake(place, "injected", grade, reason=reason, code=code)
