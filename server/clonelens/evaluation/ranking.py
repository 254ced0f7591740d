"""Runs the real engine over a data set. No settings file has a say: only the defaults and the flags."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment
from clonelens.core.progress import SILENT, Observer
from clonelens.core.results import Confidence, Pair
from clonelens.engine.engine import Engine
from clonelens.evaluation.labels import (
    DataSet,
    GroupSet,
    Location,
    LocationSet,
    PairSet,
    RankedPair,
    RankedPairs,
)
from clonelens.evaluation.metrics import covers
from clonelens.evaluation.records import as_functions
from clonelens.search.pairs import matches_of
from clonelens.search.scores import load_calibration
from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.languages import LANGUAGES

PAIR_SET_TOP_N = 500
MAX_GROUP_TOP_N = 1000
# BigCloneBench's convention. It holds for sets that have its clone types.
MIN_BENCHMARK_LINES = 6
MIN_BENCHMARK_TOKENS = 50

# Makes a name that is no path, so that nothing on disk is taken for it.
_PREFIX = "data set:"


def rank(
    data_set: DataSet, flags: Mapping[str, Any], observer: Observer = SILENT, keep_unlabelled: bool = False
) -> RankedPairs:
    """The pairs that a scan reports. Of a pair set, which may give millions, only the labelled by default."""
    started = time.perf_counter()
    roots: list[Path] = []
    if isinstance(data_set, LocationSet) and not data_set.protocol:
        labelled = sorted({side.path for label in data_set.labels for side in (label.a, label.b)})
        roots = [data_set.folder, *(data_set.folder / path for path in labelled)]
    # Labels on whole records say nothing of the blocks inside them.
    flags = {
        "include_tests": True,
        "blocks": isinstance(data_set, LocationSet),
        **_default_flags(data_set, flags),
        **flags,
    }
    with Engine(roots or ["."], flags, observer, settings_files=False) as engine:
        settings = settings_used(engine)  # Loads the models, so that a missing one fails before the work.
        if not isinstance(data_set, LocationSet):
            ranking = _rank_records(engine, data_set, keep_unlabelled)
        else:
            ranking = _rank_sides(engine, data_set) if data_set.protocol else _rank_folder(engine, data_set)
    return replace(ranking, seconds=time.perf_counter() - started, settings=settings)


def settings_used(engine: Engine) -> dict[str, object]:
    return {
        "profile": engine.settings.effective_profile,
        "encoders": list(engine.encoders()),
        "align": engine.settings.align,
        "min_score": engine.min_score if engine.settings.align else engine.settings.min_score,
        "top_n": engine.settings.top_n,
    }


def _default_flags(data_set: DataSet, flags: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(data_set, PairSet):
        # Records are strangers' code, as a reference is. Without alignment a score is only a cosine.
        depth = {"min_score": load_calibration().faint} if flags.get("align", True) else {}
        return {"top_n": PAIR_SET_TOP_N, **depth}
    if isinstance(data_set, GroupSet):
        sizes = Counter(
            (record.group, flags.get("cross_language") or LANGUAGES[record.language].group)
            for record in data_set.records
        )
        return {"min_score": 0, "top_n": min(2 * max(sizes.values()), MAX_GROUP_TOP_N)}
    return {"min_score": 0} if data_set.protocol else {}


def _rank_folder(engine: Engine, data_set: LocationSet) -> RankedPairs:
    def locate(function: Fragment) -> Location:
        return Location(shown_path(function.path, engine.roots[0]), function.start_line, function.end_line)

    engine.load()
    pairs = [_ranked(locate(pair.a), locate(pair.b), pair) for pair in engine.pairs()]
    sides = {side for label in data_set.labels for side in (label.a, label.b)}
    left_out = _left_out(engine, {side: os.path.normpath(data_set.folder / side.path) for side in sides})
    return RankedPairs(pairs, left_out=left_out, functions=sum(map(len, engine.bodies.values())))


def _left_out(engine: Engine, files: Mapping[Location, str]) -> dict[Location, str]:
    """Why no compared function covers a labelled place, given the engine's name for the file of each."""
    reasons = {}
    for place, name in files.items():
        if parsed := engine.file(name):
            found = [
                engine.reason_left_out(one)
                for one in parsed.functions
                if covers(Location(place.path, one.start_line, one.end_line), place)
            ]
            if None not in found:
                reasons[place] = parsed.skipped or next(filter(None, found), "no function there")
        else:
            reasons[place] = "file not read"
    return reasons


def _rank_records(engine: Engine, data_set: PairSet | GroupSet, keep_unlabelled: bool) -> RankedPairs:
    found = as_functions(engine, data_set.records, hide_names=isinstance(data_set, GroupSet))
    is_benchmark = isinstance(data_set, PairSet) and any(label.type == "ST3" for label in data_set.labels)
    places: dict[str, Location] = {}
    too_small, left_out = set(), {}
    for record, (text, function) in zip(data_set.records, found, strict=True):
        place = places[_PREFIX + record.id] = Location(record.id)
        if reason := engine.reason_left_out(function) if function else "no code":
            left_out[place] = reason
        if function:
            engine.add_fragment(_PREFIX + record.id, function)
            if is_benchmark and _is_below_benchmark_size(text, function):
                too_small.add(place)
    reported: Iterable[Pair] = engine.pairs()
    if isinstance(data_set, PairSet) and not keep_unlabelled:
        known = {sides for label in data_set.labels for sides in ((label.a, label.b), (label.b, label.a))}
        reported = (pair for pair in reported if (places[pair.a.path], places[pair.b.path]) in known)
    return RankedPairs(
        [_ranked(places[pair.a.path], places[pair.b.path], pair) for pair in reported],
        too_small=frozenset(too_small),
        left_out=left_out,
        cross_language=engine.settings.cross_language,
        functions=len(places) - len(left_out),
    )


def _is_below_benchmark_size(text: str, function: Fragment) -> bool:
    return len(text.strip().split("\n")) < MIN_BENCHMARK_LINES or function.size < MIN_BENCHMARK_TOKENS


def _rank_sides(engine: Engine, data_set: LocationSet) -> RankedPairs:
    """Private functions against open-source ones: a scan of each case in turn, or of all at once."""
    folder, is_pooled = data_set.folder, data_set.protocol == "pooled"
    sides = {
        ((folder / label.a.path).parent, (folder / label.b.path).parent)
        for label in (*data_set.labels, *data_set.blocks)
    }
    of_functions = {
        ((folder / label.a.path).parent, (folder / label.b.path).parent) for label in data_set.labels
    }
    cases = [sorted(sides)] if is_pooled else [[case] for case in sorted(sides)]
    pairs: list[RankedPair] = []
    reported: list[RankedPair] = []
    copies: dict[Location, list[Location]] = {}
    labelled = {side: _PREFIX + side.path for label in data_set.labels for side in (label.a, label.b)}
    left_out: dict[Location, str] = {}
    count, faint = 0, load_calibration().faint
    for done, case in enumerate(cases):
        engine.observer.progress("Cases", done, len(cases))
        private, public = (_sources(folder, {both[side] for both in case}) for side in (0, 1))
        engine.drop_buffers(list(engine.paths))
        engine.set_buffers(private | public)
        if data_set.blocks:
            crossing = (one for _, found in engine.twins(private) for one in found if one.b.path in public)
            reported += [
                _ranked(_located(one.a), _located(one.b), one) for one in crossing if one.score >= faint
            ]
        if of_functions.isdisjoint(case):
            continue
        asked, offered = _by_body(engine, private), _by_body(engine, public)
        count += sum(map(len, engine.bodies.values()))
        left_out |= _left_out(engine, {side: name for side, name in labelled.items() if name in engine.paths})
        if is_pooled:
            for same in (*asked.values(), *offered.values()):
                copies[_located(same[0])] = [_located(function) for function in same]
                del same[1:]
        functions = [function for same in asked.values() for function in same]
        links = engine.links(list(asked))
        for _, matches in matches_of(functions, links, offered, engine.settings.top_n):
            pairs += [
                _ranked(_located(pair.a), _located(pair.b), engine.as_borrowed(pair)) for pair in matches
            ]
    pairs.sort(key=lambda pair: (-pair.score, pair.a, pair.b))
    return RankedPairs(
        pairs[: engine.settings.top_k], copies, left_out=left_out, functions=count, reported=reported
    )


def _sources(folder: Path, sides: Iterable[Path]) -> dict[str, bytes]:
    files = sorted(file for side in sides for file in side.iterdir() if language_of(str(file)))
    return {_PREFIX + shown_path(file, folder): file.read_bytes() for file in files if file.is_file()}


def _by_body(engine: Engine, names: Iterable[str]) -> defaultdict[int, list[Fragment]]:
    found = defaultdict(list)
    for name in names:
        for function in engine.compared(name):
            found[function.key].append(function)
    return found


def _located(function: Fragment) -> Location:
    return Location(function.path.removeprefix(_PREFIX), function.start_line, function.end_line)


def _ranked(a: Location, b: Location, pair: Pair) -> RankedPair:
    return RankedPair(a, b, pair.score, pair.confidence is Confidence.LIKELY)
