"""Where today's code reads like one side of a hunk. This is rough, and only chooses what gets parsed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clonelens.audit.hunks import TracedHunk
from clonelens.audit.memo import KeptWork
from clonelens.audit.probes import signatures
from clonelens.audit.searching import ROW, Haystack
from clonelens.audit.traces import traces_of
from clonelens.core.cache import digest
from clonelens.core.spreading import spread
from clonelens.core.tokens import Offsets, packed
from clonelens.core.versions import installed_version
from clonelens.engine.engine import Engine

# Every place that is this alike is kept, and so many of the others.
_CLOSE, _MOST_PLACES = 0.9, 14
_SIDES_AT_ONCE, _BATCHES_FOR_A_PROCESS = 1500, 4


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
        self._whole = self._haystack(self._numbers)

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
        probes = self._whole.probing.probes([hunk.new if are_new else hunk.old for hunk in distinct])
        hunk_keys = np.array([hunk.key for hunk in distinct], np.uint64)
        keys = hunk_keys + signatures(probes)
        memo = KeptWork(self._engine, _Searched, "places", installed_version(), are_new)
        last = memo.recall([digest(name)]).get(digest(name), _Searched())
        rows = np.frombuffer(last.rows, ROW)
        found = [rows[np.isin(rows["key"], keys) & np.isin(rows["file"], self._numbers)]]
        is_known = np.isin(keys, np.frombuffer(last.keys, np.uint64))
        is_new = ~np.isin(self._numbers, np.frombuffer(last.files, np.uint64))
        tasks = []
        for is_due, files in ((~is_known, self._numbers), (is_known, self._numbers[is_new])):
            if len(files) and len(due := is_due.nonzero()[0]):
                haystack = self._whole if len(files) == len(self._numbers) else self._haystack(files)
                at_once = _SIDES_AT_ONCE * len(self._numbers) // len(files)
                for some in np.split(due, range(at_once, len(due), at_once)):
                    pairs = [
                        (one.new, one.old) if are_new else (one.old, one.new)
                        for one in map(distinct.__getitem__, some.tolist())
                    ]
                    tasks.append(partial(haystack.search, pairs, keys[some], [one[some] for one in probes]))
        for done, rows in enumerate(spread(tasks, _BATCHES_FOR_A_PROCESS, self._engine.settings.workers), 1):
            found.append(rows)
            self._engine.observer.progress("Looking for twins", done, len(tasks))
        rows = np.concatenate(found)
        if len(found) > 1 or not is_known.all() or is_new.any():
            memo.remember({digest(name): _Searched(keys.tobytes(), self._numbers.tobytes(), rows.tobytes())})
        return self._best(rows, hunk_keys[_positions(keys, rows["key"])])

    def _haystack(self, numbers: NDArray[np.uint64]) -> Haystack:
        files = [self._files[number] for number in numbers.tolist()]
        return Haystack(numbers, [one.trace for one in files], [one.edges for one in files])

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
        traces = traces_of(path, parsed.file.text)
        words = np.array(list(accumulate(map(len, traces), initial=0)))
        offsets = np.array(list(accumulate((len(line) + 1 for line in lines), initial=0)))
        ends = [at for one in parsed.functions for at in (one.start, one.end)]
        edges = np.unique(words[offsets.searchsorted(ends).clip(max=len(lines))]).tolist()
        return _Traced("".join(traces), packed(np.array([words[:-1], offsets[:-1]])), edges)


def is_audited(engine: Engine, path: str) -> bool:
    """A file that was skipped has no tokens, and nor has one that is all comments."""
    return bool((parsed := engine.file(path)) and parsed.file.tokens) and not engine.is_test_file(path)


def _positions(among: NDArray[np.uint64], values: NDArray[np.uint64]) -> Offsets:
    order = among.argsort()
    return order[among[order].searchsorted(values)]
