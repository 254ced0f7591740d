"""From the seeds of some files to pairs of blocks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import compress, pairwise

import numpy as np
from msgspec import Struct

from clonelens.core.fragments import Fragment, Place
from clonelens.core.progress import Observer
from clonelens.core.results import Confidence, Pair, Verdict
from clonelens.core.seeds import SEED
from clonelens.core.tokens import Mask, Offsets
from clonelens.search.blocks.anchors import Anchors, anchors_of
from clonelens.search.blocks.cutting import Seeded, blocks_of
from clonelens.search.blocks.growth import Runs, Statements, grown, joined
from clonelens.search.pairs import pair_of

Judging = Callable[[Sequence[tuple[Fragment, Fragment]]], Sequence[Verdict]]

_LEAST_GAIN, _LEAST_STRICT_GAIN = 24, 12


class Search(Struct, frozen=True):
    """Among all `files`, or from the `asked` ones to any, or only `across` to the others.

    Each place is tried with `reach` others to either side. `families` numbers the functions that are known
    to be copies, from 1: what they share is looked for in one of them only. It is not for `asked` files.
    """

    files: Sequence[Seeded]
    asked: Mask | None = None
    reach: int = 1
    across: bool = False
    families: Mapping[Place, int] = {}

    def anchors(self) -> Anchors:
        return anchors_of(
            [file.rows for file in self.files], self.asked, self.reach, self.across, _labels(self)
        )


class _Site(Struct, frozen=True, gc=False):
    """Two files, and their `anchored` pairs of statements. The `close` ones agree in literals too."""

    file_a: int
    file_b: int
    anchored: list[tuple[int, int]]
    close: list[tuple[int, int]]


_Grown = tuple[_Site, Runs]


def block_pairs(
    files: Sequence[Seeded], anchors: Anchors, judge: Judging, least_tokens: int, observer: Observer
) -> list[Pair]:
    """Runs of statements that resemble each other, the earlier one first.

    Nothing is looked for in two functions that are copies as a whole. Where all code has one shape, as in a
    form, a copy grows into what stands around it. So runs that are no likely pair are searched again, by
    their literals, members and callees alone.
    """
    table = cache(lambda number, is_strict: Statements(files[number].file, is_strict))

    def pairs_at(sites: Sequence[_Site], is_strict: bool) -> list[tuple[_Grown, Pair]]:
        found: list[_Grown] = []
        for done, site in enumerate(sites):
            if not done % 256:
                observer.progress("Finding blocks", done, len(sites))
            a, b = table(site.file_a, is_strict), table(site.file_b, is_strict)
            found += [
                (site, runs)
                for runs in (_strict_runs if is_strict else _loose_runs)(a, b, site.anchored)
                if min(a.tokens(*runs[:2]), b.tokens(*runs[2:])) >= least_tokens
            ]
        return _judged(files, found, judge, least_tokens)

    loose = pairs_at(list(_sites(files, anchors, judge)), False)
    doubtful: dict[int, _Site] = {}
    for number, ((site, runs), pair) in enumerate(loose):
        anchored = site.anchored if pair.a.is_markup else site.close
        if anchored and pair.confidence is not Confidence.LIKELY and pair.a.size > least_tokens:
            a, b = table(site.file_a, False), table(site.file_b, False)
            if inside := [(s, t) for s, t in anchored if a.holds(*runs[:2], s) and b.holds(*runs[2:], t)]:
                doubtful[number] = _Site(site.file_a, site.file_b, inside, [])
    cores = [one for one in pairs_at(list(doubtful.values()), True) if one[1].confidence is Confidence.LIKELY]
    replaced = {id(site) for (site, _), _ in cores}
    kept = [pair for number, (_, pair) in enumerate(loose) if id(doubtful.get(number)) not in replaced]
    return kept + [pair for _, pair in cores]


def _judged(
    files: Sequence[Seeded], found: Sequence[_Grown], judge: Judging, least_tokens: int
) -> list[tuple[_Grown, Pair]]:
    runs_of: defaultdict[int, dict[tuple[int, int], None]] = defaultdict(dict)
    for site, runs in found:
        runs_of[site.file_a][runs[:2]] = runs_of[site.file_b][runs[2:]] = None
    blocks: dict[int, dict[tuple[int, int], Fragment]] = {}
    for number, ends in runs_of.items():
        ranges = files[number].file.tokens.statements[np.array(list(ends)), (0, 1)].astype(np.intp)
        blocks[number] = dict(zip(ends, blocks_of(files[number], ranges), strict=True))
    sides = [(blocks[site.file_a][runs[:2]], blocks[site.file_b][runs[2:]]) for site, runs in found]
    is_kept = [min(a.size, b.size) >= least_tokens and not a.overlaps(b) for a, b in sides]
    sides = list(compress(sides, is_kept))
    pairs = (pair_of(a, b, verdict) for (a, b), verdict in zip(sides, judge(sides), strict=True))
    return list(zip(compress(found, is_kept), pairs, strict=True))


def _labels(search: Search) -> Offsets | None:
    """The family of each seed's host, or 0."""
    if not search.families:
        return None
    paths, labels = {path for path, _, _ in search.families}, []
    for file in search.files:
        hosts = np.frombuffer(file.rows, SEED)["host"]
        functions = file.functions if file.path in paths else ()
        numbers = np.array([*(search.families.get(function.place, 0) for function in functions), 0])
        labels.append(numbers[hosts] if functions else np.zeros(len(hosts), np.intp))
    return np.concatenate(labels)


def _sites(files: Sequence[Seeded], anchors: Anchors, judge: Judging) -> Iterator[_Site]:
    """One for each pair of hosts that are no copies."""
    hosts = np.column_stack((anchors.files_a, anchors.a["host"], anchors.files_b, anchors.b["host"]))
    starts = np.append(True, (hosts[1:] != hosts[:-1]).any(axis=1))[: len(hosts)].nonzero()[0]
    groups = list(zip(hosts[starts].tolist(), pairwise([*starts.tolist(), len(hosts)]), strict=True))
    functions = {
        start: (files[file_a].functions[a], files[file_b].functions[b])
        for (file_a, a, file_b, b), (start, _) in groups
        if a >= 0 and b >= 0 and (file_a, a) != (file_b, b)
    }
    verdicts = zip(functions, judge(list(functions.values())), strict=True)
    copies = {start for start, verdict in verdicts if verdict.confidence is Confidence.LIKELY}
    statements = list(zip(anchors.a["statement"].tolist(), anchors.b["statement"].tolist(), strict=True))
    is_close = (anchors.a["key"] == anchors.b["key"]).tolist()
    for (file_a, _, file_b, _), (start, stop) in groups:
        if start not in copies:
            anchored = statements[start:stop]
            yield _Site(file_a, file_b, anchored, list(compress(anchored, is_close[start:stop])))


def _loose_runs(a: Statements, b: Statements, anchored: list[tuple[int, int]]) -> list[Runs]:
    found = [runs for _, runs in _distinct_runs(a, b, anchored, _LEAST_GAIN)]
    return found + joined(a, b, found) if len(found) > 1 else found


def _strict_runs(a: Statements, b: Statements, anchored: list[tuple[int, int]]) -> list[Runs]:
    """The best of those that meet on both sides."""
    kept: list[Runs] = []
    for _, runs in sorted(_distinct_runs(a, b, anchored, _LEAST_STRICT_GAIN), reverse=True):
        if not any(a.meet(runs[:2], other[:2]) and b.meet(runs[2:], other[2:]) for other in kept):
            kept.append(runs)
    return kept


def _distinct_runs(
    a: Statements, b: Statements, anchored: list[tuple[int, int]], least: int
) -> list[tuple[float, Runs]]:
    """Anchors come in order, so one that an earlier block holds is held by one of the last few."""
    found: list[tuple[float, Runs]] = []
    for s, t in dict.fromkeys(anchored):
        for _, (first_a, last_a, first_b, last_b) in found[-4:]:
            if a.holds(first_a, last_a, s) and b.holds(first_b, last_b, t):
                break
        else:
            if (best := grown(a, s, b, t)) and best[0] >= least:
                found.append(best)
    return found
