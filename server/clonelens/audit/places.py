"""Where today's code reads like one side of a hunk. This is rough, and only chooses what gets parsed."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from clonelens.audit.hunks import CONTEXT, HunkSide, TracedHunk
from clonelens.audit.memo import KeptWork
from clonelens.audit.probes import Probing, signatures
from clonelens.audit.traces import blinded, shaped, trace_of
from clonelens.core.cache import digest
from clonelens.core.tokens import Offsets, packed
from clonelens.core.versions import installed_version
from clonelens.engine.engine import Engine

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
# Hits this few words apart are one.
_ONE_PLACE = 11
# Each file has so many blank words on either side, so that nothing that is found in it depends on another.
_ROOM = 112
_ROW = np.dtype([("key", "<u8"), ("file", "<u8"), ("word", "<i4"), ("likeness", "<f8")])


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
    """The searches of some `keys` in some `files`, and the `rows` of all that they found."""

    keys: bytes = b""
    files: bytes = b""
    rows: bytes = b""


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
        self._numbers = np.array(list(self.paths), np.uint64)
        self._files = {number: traced[keys[path]] for number, path in self.paths.items()}
        self.traces = {number: one.trace for number, one in self._files.items()}
        room, traces = "\0" * _ROOM, self.traces.values()
        self._trace = room + (2 * room).join(traces) + room
        self._bounds = np.cumsum([0, *(len(one) + 2 * _ROOM for one in traces)])
        self._views = [view(self._trace) for view in (blinded, shaped)]
        starts = zip((self._bounds + _ROOM).tolist(), self._files.values(), strict=False)
        self._edges = np.array([start + at for start, one in starts for at in one.edges], np.intp)
        self._probing = Probing(self._views)

    def offset(self, place: Place) -> int:
        """In the file's text: where its line begins."""
        lines = np.frombuffer(self._files[place.file].lines, "<u4").reshape(2, -1)
        return int(lines[1, max(int(lines[0].searchsorted(place.word, side="right")) - 1, 0)])

    def around(self, place: Place, reach: int) -> str:
        return self.traces[place.file][max(place.word - reach, 0) : place.word + reach]

    def places(self, hunks: Sequence[TracedHunk], are_new: bool, name: str) -> dict[int, list[Place]]:
        """By a hunk's key, the places that are more like one side of it than like the other, closest first.

        What was searched under the same `name` before is searched again only in the files that are new.
        """
        distinct = list({hunk.key: hunk for hunk in hunks}.values())
        if not distinct or not self.paths:
            return {}
        probes = self._probing.probes([hunk.new if are_new else hunk.old for hunk in distinct])
        hunk_keys = np.array([hunk.key for hunk in distinct], np.uint64)
        keys = hunk_keys + signatures(probes)
        memo = KeptWork(self._engine, _Searched, "places", installed_version(), are_new)
        last = memo.recall([digest(name)]).get(digest(name), _Searched())
        rows = np.frombuffer(last.rows, _ROW)
        found = [rows[np.isin(rows["key"], keys) & np.isin(rows["file"], self._numbers)]]
        is_known = np.isin(keys, np.frombuffer(last.keys, np.uint64))
        is_new = ~np.isin(self._numbers, np.frombuffer(last.files, np.uint64))
        for is_due, is_searched in ((~is_known, np.ones_like(is_new)), (is_known & is_new.any(), is_new)):
            due = is_due.nonzero()[0]
            at_once = _SIDES_AT_ONCE * len(is_searched) // max(int(is_searched.sum()), 1)
            for done in range(0, len(due), at_once):
                self._engine.observer.progress("Looking for twins", done, len(due))
                among = is_searched.repeat(np.diff(self._bounds))
                numbers, starts = self._probing.hits(probes, due[done : done + at_once], among)
                some, numbers = np.unique(numbers, return_inverse=True)
                pairs = [
                    (one.new, one.old) if are_new else (one.old, one.new)
                    for one in map(distinct.__getitem__, some.tolist())
                ]
                found += [self._search(pairs, keys[some], numbers, starts)] if pairs else []
        rows = np.concatenate(found)
        if len(found) > 1 or not is_known.all() or is_new.any():
            memo.remember({digest(name): _Searched(keys.tobytes(), self._numbers.tobytes(), rows.tobytes())})
        return self._best(rows, hunk_keys[_positions(keys, rows["key"])])

    def _best(self, rows: NDArray[np.void], keys: NDArray[np.uint64]) -> dict[int, list[Place]]:
        order = np.lexsort((rows["word"], _positions(self._numbers, rows["file"]), -rows["likeness"], keys))
        rows, keys = rows[order], keys[order]
        is_distant = rows["likeness"] < _CLOSE
        earlier = is_distant.cumsum() - is_distant
        is_kept = earlier - earlier[keys.searchsorted(keys)] < _MOST_PLACES
        found: defaultdict[int, list[Place]] = defaultdict(list)
        for key, (_, *place) in zip(keys[is_kept].tolist(), rows[is_kept].tolist(), strict=True):
            found[key].append(Place(*place))
        return dict(found)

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
        self,
        pairs: Sequence[tuple[HunkSide, HunkSide]],
        keys: NDArray[np.uint64],
        numbers: Offsets,
        starts: Offsets,
    ) -> NDArray[np.void]:
        """Each hit has the number of a side, which comes with its other side, and where that may start."""
        sides = [side for side, _ in pairs]
        likeness = self._likeness(sides, numbers, starts).astype(float).round(3)
        order = np.argsort(-likeness, kind="stable")[: (likeness >= _LEAST_LIKENESS).sum()]
        numbers, starts = numbers[order], starts[order]
        words = starts + np.array([side.start for side in sides])[numbers]
        files = self._bounds.searchsorted(words, side="right") - 1
        found = np.empty(len(order), _ROW)
        found["key"], found["file"] = keys[numbers], self._numbers[files]
        found["word"], found["likeness"] = words - self._bounds[files] - _ROOM, likeness[order]
        tried: set[tuple[int, int]] = set()
        kept = []
        for row, (number, start) in enumerate(zip(numbers.tolist(), starts.tolist(), strict=True)):
            if (number, start) not in tried:
                tried.update((number, at) for at in range(start - _ONE_PLACE, start + _ONE_PLACE + 1))
                kept += [row] if self._is_closer(start, *pairs[number]) else []
        return found[kept]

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
            due = np.zeros(len(numbers), np.float32)
            for text, views, weight in zip((*self._views, self._trace), traces, _WEIGHTS, strict=True):
                rows = (score - due >= np.maximum(best, _LEAST_LIKENESS)).nonzero()[0]
                parts = [trace[span] for trace, span in zip(views, spans, strict=True)]
                theirs = [
                    text[low:high] for low, high in (bounds[numbers[rows]] + starts[rows, None]).tolist()
                ]
                ours = [parts[number] for number in numbers[rows].tolist()]
                distances = cpdist(ours, theirs, scorer=Indel.normalized_distance)
                score[rows] -= weight * distances
                if text is self._views[0]:  # Words as they are differ at least where blinded ones do.
                    due[rows] = _WEIGHTS[-1] * distances
            best[rows] = np.maximum(best[rows], score[rows])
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


def _positions(among: NDArray[np.uint64], values: NDArray[np.uint64]) -> Offsets:
    order = among.argsort()
    return order[among[order].searchsorted(values)]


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
