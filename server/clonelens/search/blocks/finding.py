"""From the seeds of some files to pairs of blocks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from msgspec import Struct

from clonelens.core.fragments import Fragment, Place
from clonelens.core.progress import SILENT, Observer
from clonelens.core.seeds import SEED
from clonelens.core.tokens import Mask, Offsets
from clonelens.search.blocks.anchors import Anchors, anchors_of
from clonelens.search.blocks.cutting import Seeded, blocks_of
from clonelens.search.blocks.growth import Runs, Statements, grown, joined

FragmentPairs = list[tuple[Fragment, Fragment]]

_LEAST_GAIN = 24


class Search(Struct, frozen=True):
    """Among all `files`, or from the `asked` ones to any, or only `across` to the others.

    Each place is tried with `reach` others to either side. `families` numbers the functions that are known
    to be copies, from 1: what they share is looked for in one of them only.
    """

    files: Sequence[Seeded]
    asked: Mask | None = None
    reach: int = 1
    across: bool = False
    families: Mapping[Place, int] = {}


def block_pairs(
    search: Search,
    are_copies: Callable[[FragmentPairs], Sequence[bool]],
    least_tokens: int,
    observer: Observer = SILENT,
) -> FragmentPairs:
    """Runs of statements that resemble each other, the earlier one first.

    Nothing is looked for in two functions that `are_copies` as a whole.
    """
    files = search.files
    anchors = anchors_of(
        [file.rows for file in files], search.asked, search.reach, search.across, _labels(search)
    )
    tables: dict[int, Statements] = {}
    # Each side as its file, and its first and last statement.
    found: list[tuple[tuple[int, int, int], tuple[int, int, int]]] = []
    groups = list(_by_hosts(files, anchors, are_copies))
    for done, (file_a, file_b, anchored) in enumerate(groups):
        if not done % 256:
            observer.progress("Finding blocks", done, len(groups))
        for number in {file_a, file_b} - tables.keys():
            tables[number] = Statements(files[number].file)
        a, b = tables[file_a], tables[file_b]
        found += [
            ((file_a, s, last_a), (file_b, t, last_b))
            for s, last_a, t, last_b in _distinct_runs(a, b, anchored)
            if min(a.tokens(s, last_a), b.tokens(t, last_b)) >= least_tokens
        ]
    runs: defaultdict[int, list[tuple[int, int, int]]] = defaultdict(list)
    for side in {side for pair in found for side in pair}:
        runs[side[0]].append(side)
    blocks: dict[tuple[int, int, int], Fragment] = {}
    for number, sides in runs.items():
        statements, ends = files[number].file.tokens.statements, np.array(sides)
        ranges = np.column_stack((statements[ends[:, 1], 0], statements[ends[:, 2], 1]))
        blocks |= dict(zip(sides, blocks_of(files[number], ranges), strict=True))
    pairs = ((blocks[a], blocks[b]) for a, b in dict.fromkeys(found))
    return [(a, b) for a, b in pairs if min(a.size, b.size) >= least_tokens and not a.overlaps(b)]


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


def _by_hosts(
    files: Sequence[Seeded], anchors: Anchors, are_copies: Callable[[FragmentPairs], Sequence[bool]]
) -> Iterator[tuple[int, int, list[tuple[int, int]]]]:
    """The two files and the anchored statements of each pair of hosts that are no copies."""
    hosts = np.column_stack((anchors.files_a, anchors.a["host"], anchors.files_b, anchors.b["host"]))
    starts = np.append(True, (hosts[1:] != hosts[:-1]).any(axis=1))[: len(hosts)].nonzero()[0]
    groups = list(
        zip(hosts[starts].tolist(), starts.tolist(), [*starts[1:].tolist(), len(hosts)], strict=False)
    )
    functions = {
        start: (files[file_a].functions[a], files[file_b].functions[b])
        for (file_a, a, file_b, b), start, _ in groups
        if a >= 0 and b >= 0 and (file_a, a) != (file_b, b)
    }
    is_copy = dict(zip(functions, are_copies(list(functions.values())), strict=True))
    ours, theirs = anchors.a["statement"], anchors.b["statement"]
    for (file_a, _, file_b, _), start, stop in groups:
        if not is_copy.get(start):
            yield (
                file_a,
                file_b,
                list(zip(ours[start:stop].tolist(), theirs[start:stop].tolist(), strict=True)),
            )


def _distinct_runs(a: Statements, b: Statements, anchored: list[tuple[int, int]]) -> list[Runs]:
    """Anchors come in order, so one that an earlier block holds is held by one of the last few."""
    found: list[Runs] = []
    for s, t in dict.fromkeys(anchored):
        for first_a, last_a, first_b, last_b in found[-4:]:
            if a.holds(first_a, last_a, s) and b.holds(first_b, last_b, t):
                break
        else:
            if (best := grown(a, s, b, t)) and best[0] >= _LEAST_GAIN:
                found.append(best[1])
    return found + joined(a, b, found) if len(found) > 1 else found
