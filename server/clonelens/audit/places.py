"""Where today's code reads like one side of a hunk. This is rough, and only chooses what gets parsed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from clonelens.audit.hunks import CONTEXT, HunkSide, TracedHunk
from clonelens.audit.memo import KeptWork
from clonelens.audit.traces import blinded, codes_of, shaped, trace_of
from clonelens.core.cache import digest
from clonelens.core.tokens import Offsets, packed
from clonelens.core.versions import installed_version
from clonelens.engine.engine import Engine

# How a trace is seen, how many words a probe has, and where probes begin before a change and end after it.
_VIEWS = ((blinded, 6, (12, 9, 6, 3)), (shaped, 12, (12, 6)))
_LONGEST_PROBE = 12
# A run of words that is this common is an idiom, unless most around a change are: that is a large family.
_MOST_HITS, _LARGEST_FAMILY = 60, 500
# Every place that is this alike is kept, and so many of the others.
_CLOSE, _MOST_PLACES = 0.9, 14
_LEAST_LIKENESS = 0.74
# What blinded words, shapes and words as they are count for in a likeness.
_WEIGHTS = (0.45, 0.3, 0.25)
# A part of the context must be this much more alike than all of it. Near a function's edge there is no more.
_PART, _PART_AT_EDGE = 0.2, 0.04
# With fewer different keywords, operators, members and callees, any code reads alike.
_LEAST_VARIETY = 5
_SIDES_AT_ONCE = 4000


class Place(Struct, frozen=True, array_like=True, gc=False):
    """A word in the trace of a file, which is known by its number, and how like the code around it is."""

    file: int
    word: int
    likeness: float


class _Traced(Struct, frozen=True, array_like=True, gc=False):
    """A file. For each line, `lines` has the number of its first word and its offset in the text.

    `edges` has the words with which its functions' bodies begin and end.
    """

    trace: str
    lines: bytes
    edges: list[int]


class _Searched(Struct, frozen=True, array_like=True):
    """The sorted `keys` of some searches, and the places of those that found any."""

    keys: bytes = b""
    found: dict[int, list[Place]] = {}


class Today:
    """The traces of the workspace's files, but for tests. A file's number stands for its path and text."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        keys = {path: engine.content_key(path) for path in sorted(engine.paths) if is_audited(engine, path)}
        memo = KeptWork(engine, _Traced, "traces", installed_version())
        traced = memo.recall(keys.values())
        memo.remember(new := {key: self._traced(path) for path, key in keys.items() if key not in traced})
        traced |= new
        self.paths = {digest(ascii(path), str(key)): path for path, key in keys.items()}
        self._files = {number: traced[keys[path]] for number, path in self.paths.items()}
        # With room around each file, so that no slice reaches another.
        padded = ["\0" * 2 * CONTEXT + one.trace for one in self._files.values()]
        self._starts = np.cumsum([0, *map(len, padded)])
        self._trace = "".join(padded) + "\0" * 2 * CONTEXT
        self._views = [view(self._trace) for view, _, _ in _VIEWS]
        starts = zip(self._starts.tolist(), self._files.values(), strict=False)
        self._edges = np.array([0, *(start + 2 * CONTEXT + at for start, one in starts for at in one.edges)])
        owners = np.array([*self.paths, 0], np.uint64).repeat([*map(len, padded), 2 * CONTEXT])
        self._bits = max(len(self._trace).bit_length() + 3, 16)
        self._tables = [
            _Table(_grams(codes_of(text), length, self._bits), owners, self._bits, most)
            for text, (_, length, _), most in zip(
                self._views, _VIEWS, (_LARGEST_FAMILY, _MOST_HITS), strict=True
            )
        ]

    def offset(self, place: Place) -> int:
        """In the file's text: where its line begins."""
        lines = np.frombuffer(self._files[place.file].lines, "<u4").reshape(2, -1)
        return int(lines[1, max(int(lines[0].searchsorted(place.word, side="right")) - 1, 0)])

    def around(self, place: Place, reach: int) -> str:
        return self._files[place.file].trace[max(place.word - reach, 0) : place.word + reach]

    def places(self, hunks: Sequence[TracedHunk], are_new: bool, name: str) -> dict[int, list[Place]]:
        """By a hunk's key, the places that are more like one side of it than like the other, closest first.

        What was searched under the same `name` before is searched again only if it could find other files.
        """
        distinct = list({hunk.key: hunk for hunk in hunks}.values())
        if not distinct:
            return {}
        sides = [hunk.new if are_new else hunk.old for hunk in distinct]
        probes = _probes(sides, self._bits)
        keys = np.array([hunk.key for hunk in distinct], np.uint64)
        for table, (_, hashes) in zip(self._tables, probes, strict=True):
            keys += table.signatures(hashes)
        keys >>= np.uint64(1)
        memo, note = (
            KeptWork(self._engine, _Searched, "places", installed_version()),
            digest(name, str(are_new)),
        )
        last = memo.recall([note]).get(note, _Searched())
        found, listed = dict(last.found), keys.tolist()
        unknown = (~np.isin(keys, np.frombuffer(last.keys, np.uint64))).nonzero()[0]
        for done in range(0, len(unknown), _SIDES_AT_ONCE):
            self._engine.observer.progress("Looking for twins", done, len(unknown))
            some = unknown[done : done + _SIDES_AT_ONCE]
            pairs = [
                (one.new, one.old) if are_new else (one.old, one.new)
                for one in map(distinct.__getitem__, some)
            ]
            searched = self._search(pairs, [(within[some], hashes[some]) for within, hashes in probes])
            found |= {listed[some[number]]: places for number, places in searched.items()}
        if len(unknown):
            memo.remember(
                {note: _Searched(keys.tobytes(), {key: found[key] for key in listed if key in found})}
            )
        return {hunk.key: found[key] for hunk, key in zip(distinct, listed, strict=True) if key in found}

    def _traced(self, path: str) -> _Traced:
        parsed = self._engine.file(path)
        assert parsed
        lines = parsed.file.text.split(b"\n")
        traces = [trace_of(line.strip()) for line in lines]
        words = np.array(list(accumulate(map(len, traces), initial=0)))
        offsets = np.array(list(accumulate((len(line) + 1 for line in lines), initial=0)))
        ends = [at for one in parsed.functions for at in (one.start, one.end)]
        edges = np.unique(words[offsets.searchsorted(ends).clip(max=len(lines))]).tolist()
        return _Traced("".join(traces), packed(np.array([words[:-1], offsets[:-1]])), edges)

    def _search(
        self, pairs: Sequence[tuple[HunkSide, HunkSide]], probes: Sequence[tuple[Offsets, Offsets]]
    ) -> dict[int, list[Place]]:
        """By the number of a side, which comes with its other side."""
        sides = [side for side, _ in pairs]
        each = [table.hits(*both) for table, both in zip(self._tables, probes, strict=True)]
        hits, votes = np.unique(np.concatenate(each), return_counts=True)
        hits = hits[votes > 1]
        numbers, starts = hits >> 32, hits & 0xFFFFFFFF
        likeness = self._likeness(sides, numbers, starts)
        order = np.argsort(-likeness, kind="stable")[: (likeness >= _LEAST_LIKENESS).sum()]
        numbers, starts = numbers[order], starts[order]
        words = starts + np.array([side.start for side in sides])[numbers]
        files = (self._starts.searchsorted(words - CONTEXT, side="right") - 1).clip(0, len(self.paths) - 1)
        columns = (numbers, starts, files, words - self._starts[files] - 2 * CONTEXT, likeness[order])
        found: defaultdict[int, list[Place]] = defaultdict(list)
        tried: defaultdict[int, list[int]] = defaultdict(list)
        known, distant = list(self.paths), Counter[int]()
        for number, start, file, word, alike in zip(*(column.tolist() for column in columns), strict=True):
            is_wanted = alike >= _CLOSE or distant[number] < _MOST_PLACES
            if is_wanted and all(abs(start - other) >= _LONGEST_PROBE for other in tried[number]):
                tried[number].append(start)
                if self._is_closer(start, *pairs[number]):
                    found[number].append(Place(known[file], word, round(alike, 3)))
                    distant[number] += alike < _CLOSE
        return found

    def _likeness(self, sides: Sequence[HunkSide], numbers: Offsets, starts: Offsets) -> NDArray[np.float32]:
        """Of the change with all of its context, or with a part of that."""
        half = CONTEXT // 2
        changes = np.array([(side.start, side.stop) for side in sides])[numbers] + starts[:, None]
        edges = self._edges.searchsorted(np.add(changes, (-CONTEXT, CONTEXT))) - self._edges.searchsorted(
            np.add(changes, (2, -2))
        )
        left, right = edges[:, 0] < 0, edges[:, 1] > 0
        windows = (
            ([slice(0, len(side.trace)) for side in sides], None),
            ([slice(0, side.stop) for side in sides], right),
            ([slice(side.start, len(side.trace)) for side in sides], left),
            ([slice(max(side.start - half, 0), side.stop + half) for side in sides], left & right),
        )
        joined = "\0".join(side.trace for side in sides)
        traces = [view.split("\0") for view in (blinded(joined), shaped(joined), joined)]
        best = np.zeros(len(numbers), np.float32)
        for spans, is_at_edge in windows:
            bounds = np.array(
                [(span.start, min(span.stop, len(one.trace))) for span, one in zip(spans, sides, strict=True)]
            )
            variety = np.array([len(set(trace[span])) for trace, span in zip(traces[0], spans, strict=True)])
            is_telling = (variety > _LEAST_VARIETY) & (bounds[:, 1] - bounds[:, 0] >= half)
            # Each view takes its share of what differs away, and most hits are given up after the first.
            score = np.ones(len(numbers), np.float32) * is_telling[numbers]
            score -= 0 if is_at_edge is None else np.where(is_at_edge, _PART_AT_EDGE, _PART)
            for text, views, weight in zip((*self._views, self._trace), traces, _WEIGHTS, strict=True):
                rows = (score >= np.maximum(best, _LEAST_LIKENESS)).nonzero()[0]
                parts = [trace[span] for trace, span in zip(views, spans, strict=True)]
                theirs = [
                    text[low:high] for low, high in (bounds[numbers[rows]] + starts[rows, None]).tolist()
                ]
                ours = [parts[number] for number in numbers[rows].tolist()]
                score[rows] -= weight * cpdist(ours, theirs, scorer=Indel.normalized_distance)
            best = np.maximum(best, score)
        return best

    def _is_closer(self, start: int, side: HunkSide, other: HunkSide) -> bool:
        """Names and strings count only where nothing else tells the two apart, and must then be the same."""
        changed = side.trace[: side.start] + other.changed + side.trace[side.stop :]
        slack = other.stop - other.start + 2
        window = slice(max(start - slack, 0), start + len(side.trace) + slack)
        ours, theirs, text = blinded(side.trace), blinded(changed), self._views[0][window]
        if side.trace == changed:  # An `await` came or went.
            return True
        if ours == theirs:
            ours, theirs, text = side.trace, changed, self._trace[window]
            if side.changed not in text:
                return (
                    _is_other_variable(side, other)
                    and blinded(side.trace[side.start - 4 : side.stop + 4]) in self._views[0][window]
                )
        distance = _distance(ours, text)
        return 2 * (_distance(theirs, text) - distance) >= max(Indel.distance(ours, theirs), 1)


def is_audited(engine: Engine, path: str) -> bool:
    return bool((parsed := engine.file(path)) and not parsed.skipped) and not engine.is_test_file(path)


class _Table:
    """Where each hash of some words is found. Its signature changes with the files that it is found in."""

    def __init__(self, grams: Offsets, owners: NDArray[np.uint64], bits: int, most: int) -> None:
        self._grams, self._most = grams, most
        self._counts = np.bincount(grams, minlength=1 << bits).astype(np.int32)
        self._signatures = np.zeros(1 << bits, np.uint64)
        np.add.at(self._signatures, grams, owners[: len(grams)])

    def signatures(self, hashes: Offsets) -> NDArray[np.uint64]:
        """For each row of probes."""
        sums: NDArray[np.uint64] = (self._signatures[hashes] * (self._followed(hashes) > 0)).sum(axis=1)
        return sums

    def _followed(self, hashes: Offsets) -> NDArray[np.int32]:
        """How many hits each probe has. Idioms have none."""
        counts = self._counts[hashes]
        # Two probes may have a word in which a family's copies differ, such as their own name.
        rare = np.sort(counts, axis=1)[:, 2:3]
        counts[counts > (2 * rare).clip(_MOST_HITS, self._most)] = 0
        return counts

    @cached_property
    def _index(self) -> tuple[Offsets, NDArray[np.int32]]:
        order = np.sort(self._grams << 32 | np.arange(len(self._grams))) & 0xFFFFFFFF
        return order, self._counts.cumsum(dtype=np.int32) - self._counts

    def hits(self, within: Offsets, hashes: Offsets) -> Offsets:
        """Each as the number of a row of probes, and below that where its trace may begin in today's."""
        order, firsts = self._index
        counts = self._followed(hashes).ravel()
        rows = np.arange(counts.sum()) + (firsts[hashes.ravel()] - counts.cumsum() + counts).repeat(counts)
        starts = (order[rows] - within.ravel().repeat(counts)).clip(min=0)
        hits: Offsets = np.arange(len(hashes)).repeat(hashes.shape[1]).repeat(counts) << 32 | starts
        return hits


def _probes(sides: Sequence[HunkSide], bits: int) -> list[tuple[Offsets, Offsets]]:
    """For each view, a row for each side: where its probes begin in its trace, and their hashes."""
    lengths, starts, stops = np.array([(len(one.trace), one.start, one.stop) for one in sides]).T[:, :, None]
    joined = "".join([side.trace for side in sides]) + "\1" * _LONGEST_PROBE
    probes = []
    for view, length, reach in _VIEWS:
        within = np.hstack((starts - reach, stops + reach - length)).clip(0, (lengths - length).clip(min=0))
        places = within + lengths.cumsum(axis=0) - lengths
        probes.append((within, _grams(codes_of(view(joined)), length, bits, places)))
    return probes


def _grams(codes: NDArray[np.uint16], length: int, bits: int, places: Offsets | None = None) -> Offsets:
    """A hash of the words from each place on."""
    hashes = np.zeros(len(codes) - length + 1 if places is None else places.shape, np.uint32)
    for step in range(length):
        hashes += codes[step : step + len(hashes)] if places is None else codes[step:][places]
        hashes *= np.uint32(0x9E3779B1)
    return (hashes >> np.uint32(32 - bits)).astype(np.intp)


def _is_other_variable(side: HunkSide, other: HunkSide) -> bool:
    """Whether one name gave way to another that was in use, which a twin may know by other names."""
    return len(side.changed) == 1 and other.changed in side.trace and side.trace.count(side.changed) > 1


def _distance(part: str, whole: str) -> int:
    """The words that differ, not counting what the `whole` has before and after the `part`."""
    blocks = [one for one in Indel.editops(part, whole).as_matching_blocks() if one.size >= 2]
    if not blocks:
        return len(part)
    shared = sum(one.size for one in blocks)
    return len(part) + blocks[-1].b + blocks[-1].size - blocks[0].b - 2 * shared
