"""Follows functions, and the phrases in and around them, from some snapshots to later ones."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate, pairwise

import numpy as np
from msgspec import Struct
from rapidfuzz.distance import Indel

from clonelens.core.fragments import Fragment, FragmentKind, Place, SourceFile
from clonelens.core.tokens import Mask, Offsets, Role
from clonelens.diff.alignment import slides
from clonelens.diff.forms import symbol_of
from clonelens.history.ancestry import ancestry
from clonelens.history.details import EXEMPTED, IN_A_TEST, Details
from clonelens.history.outlines import shape_in, word_tokens_in
from clonelens.history.snapshots import Snapshot, Version, name_hash

# Shorter runs are the same by chance.
_SHORTEST_MOVE = 3
_MOST_SOURCES_TRIED = 32


class Descent(Struct, frozen=True):
    """The phrases of a fragment that were there before, with their details then and now.

    One `is_moved` if it came from another place. `source` is the file that most of those came from.
    """

    earlier: Details
    later: Details
    is_moved: Mask
    source: str | None


class Displaced(Struct, frozen=True):
    """The code that a fragment took the place of, however much was rewritten. A baseline knows no `words`."""

    phrases: str
    words: list[int]


class Lineage:
    """`ancestors` has the earlier version of each later function that has one, and `heirs` the reverse."""

    def __init__(
        self,
        before: Sequence[Snapshot],
        after: Sequence[Snapshot],
        is_test_file: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._before, self._after, self._is_test_file = _Side(before), _Side(after), is_test_file
        self._bound_names: dict[str, set[int]] = {}
        self.ancestors = ancestry(self._before.functions, self._after.functions, self._stays, self._standing)
        self.heirs = {old: new for new, old in self.ancestors.items()}
        self.vanished = [old for old in self._before.functions if old not in self.heirs]
        self._by_place: dict[Place, Version] = {
            new.fragment.place: old for new, old in self.ancestors.items() if new.fragment
        }
        self._origins: Offsets | None = None
        self._fates: Offsets | None = None
        self._is_moved = np.zeros(len(self._after.phrases), np.bool_)

    def ancestor(self, fragment: Fragment) -> Version | None:
        return self._by_place.get(fragment.place)

    def new_tokens(self, fragment: Fragment) -> Mask:
        """Which of a later fragment's tokens stand in phrases that were neither there nor moved there."""
        code = self._after.files[fragment.path].code
        assert code
        outline, offset = code[1], self._after.offsets[fragment.path]
        own = outline.between(fragment.first, fragment.last)
        if not own:
            return np.zeros(fragment.last - fragment.first, np.bool_)
        phrases = outline.starts.searchsorted(np.arange(fragment.first, fragment.last), side="right") - 1
        is_new: Mask = self._traced()[phrases.clip(own.start, own.stop - 1) + offset] < 0
        return is_new

    def new_phrases(self, fragment: Fragment) -> Mask:
        return self._traced()[self._after.span(fragment)] < 0

    def descent(self, fragment: Fragment) -> Descent:
        own = self._after.span(fragment)
        is_old = self._traced()[own] >= 0
        origins, is_moved = self._traced()[own][is_old], self._is_moved[own][is_old]
        source = self._before.path_at(int(np.median(origins[is_moved]))) if is_moved.any() else None
        return Descent(self._before.details[origins], self._after.details[own][is_old], is_moved, source)

    def displaced(self, fragment: Fragment, twin: Fragment) -> Displaced:
        """What stood where a later fragment is. Where that is its twin's place too, each gets half."""
        own = self._stood_at(fragment)
        if twin.path == fragment.path and len(both := np.intersect1d(own, self._stood_at(twin))):
            middle = both[len(both) // 2]
            own = own[own < middle] if fragment.first < twin.first else own[own >= middle]
        return Displaced(self._before.at(own), self._before.words_at(own))

    def later_range(self, block: Version) -> tuple[str, int, int] | None:
        """The file and the tokens that an earlier block has become."""
        if not (later := self.later_phrases(block)):
            return None
        code = self._after.files[later[0]].code
        assert code
        has_braces = bool((form := block.form) and form.symbols[:1] == [symbol_of("{")])
        found = code[1].statements_of(later[1], code[0], has_braces)
        return (later[0], *found) if found else None

    def later_phrases(self, block: Version) -> tuple[str, range] | None:
        """The file and the phrases that an earlier block has become, if most of it is still together."""
        after, origins, size = self._after, self._traced(), len(block.phrases)
        first = self._before.offsets[block.path] + block.phrases.start
        heirs = self._followed()[first : first + size]
        heirs = np.sort(heirs[heirs >= 0])
        if 2 * len(heirs) < size or not size:
            return None
        path = after.path_at(middle := int(heirs[len(heirs) // 2]))
        offset = after.offsets[path]
        end = offset + len(after.files[path].phrases)
        heirs = heirs[(abs(heirs - middle) < 2 * size) & (heirs >= offset) & (heirs < end)]
        start, stop = int(heirs[0]), int(heirs[-1]) + 1
        # A phrase at the edge that was edited has no origin, and is still part of the block.
        for _ in range(origins[start] - first):
            start -= start > offset and bool(origins[start - 1] < 0)
        for _ in range(first + size - 1 - origins[stop - 1]):
            stop += stop < end and bool(origins[stop] < 0)
        return path, range(start - offset, stop - offset)

    def has_origin(self) -> Mask:
        """Which of the later phrases were there before, wherever that was."""
        return self._traced() >= 0

    def _traced(self) -> Offsets:
        """For each later phrase, the earlier one that it was, or -1."""
        if self._origins is None:
            before, after = self._before, self._after
            origins = np.full(len(after.phrases), -1)
            pairs: list[tuple[Version | str, Version | str]] = list(self.ancestors.items())
            edited: list[tuple[Offsets, Offsets]] = []
            for new, old in pairs + [(path, path) for path in after.files if path in before.files]:
                olds, news = before.own_phrases(old), after.own_phrases(new)
                runs = _kept_runs(before.at(olds), after.at(news), partial(after.column_at, news))
                for source, start, size in runs:
                    origins[news[start : start + size]] = olds[source : source + size]
                edited += _even_gaps(olds, news, runs)
                if isinstance(new, Version) and isinstance(old, Version):
                    self._is_moved[news] = (new.path, new.name) != (old.path, old.name)
            for start, source, size in _moves(before.phrases, after.phrases, origins):
                origins[start : start + size] = np.arange(source, source + size)
                self._is_moved[start : start + size] = True
            self._trace_renamings(edited, origins)
            self._origins = origins
        return self._origins

    def _trace_renamings(self, edited: Sequence[tuple[Offsets, Offsets]], origins: Offsets) -> None:
        """Phrases in which only names have changed are those that stood there. That takes their code."""
        is_taken = np.zeros(len(self._before.phrases), np.bool_)
        is_taken[origins[origins >= 0]] = True
        for olds, news in edited:
            is_open = not is_taken[olds].any() and (origins[news] < 0).all()
            if is_open and (shape := self._before.shape_at(olds)) and shape == self._after.shape_at(news):
                origins[news] = olds

    def _stood_at(self, fragment: Fragment) -> Offsets:
        """The earlier phrases in its place, less those that live on elsewhere."""
        place, own = self._earlier_place(fragment), self._after.span(fragment)
        heirs = self._followed()[place]
        return np.flatnonzero((heirs < 0) | ((heirs >= own.start) & (heirs < own.stop))) + int(place.start)

    def _earlier_place(self, fragment: Fragment) -> slice:
        """A function's ancestor, or all between the nearest phrases around a block that were kept."""
        if fragment.kind is FragmentKind.FUNCTION:
            return self._before.extent(old) if (old := self.ancestor(fragment)) else slice(0, 0)
        own, file = self._after.span(fragment), self._after.files[fragment.path]
        around = [one for one in file.functions if one.fragment and one.fragment.contains(fragment)]
        new: Version | str = next((one for one in reversed(around) if one in self.ancestors), file.path)
        earlier = self.ancestors[new] if isinstance(new, Version) else self._earlier_path(new)
        if earlier is None:
            return slice(0, 0)
        now, then, origins = self._after.extent(new), self._before.extent(earlier), self._traced()
        above, below = origins[now.start : own.start], origins[own.stop : now.stop]
        above, below = (side[(side >= then.start) & (side < then.stop)] for side in (above, below))
        return slice(above[-1] + 1 if len(above) else then.start, below[0] if len(below) else then.stop)

    def _earlier_path(self, path: str) -> str | None:
        """Of a later file: its own, or that of the deleted file that most of its old phrases come from."""
        if path in self._before.files and self._before.files[path].phrases:
            return path
        origins = self._traced()[self._after.extent(path)]
        if not len(origins := origins[origins >= 0]):
            return None
        source = self._before.path_at(int(np.median(origins)))
        return None if source in self._after.files else source

    def _followed(self) -> Offsets:
        """For each earlier phrase, the later one that it is, or -1."""
        if self._fates is None:
            self._fates = np.full(len(self._before.phrases), -1)
            self._fates[self._traced()[self.has_origin()]] = self.has_origin().nonzero()[0]
        return self._fates

    def _standing(self, function: Version) -> int:
        side = self._before if function in self._before.members else self._after
        details = side.details[side.offsets[function.path] :][function.phrases.start : function.phrases.stop]
        if (details == EXEMPTED).all():
            return EXEMPTED
        return IN_A_TEST if self._is_test_file(function.path) or (details == IN_A_TEST).all() else 0

    def _stays(self, old: Version) -> bool:
        if old.path not in self._bound_names:
            snapshot = self._after.files.get(old.path)
            file = snapshot.code[0].file if snapshot and snapshot.code else None
            spans = file.tokens.spans[file.tokens.roles & Role.BINDS > 0].tolist() if file else []
            self._bound_names[old.path] = {name_hash(file.between(*span)) for span in spans if file}
        return old.name in self._bound_names[old.path]


class _Side:
    """Some files, with their phrases numbered through."""

    def __init__(self, files: Sequence[Snapshot]) -> None:
        self.files = {one.path: one for one in files}
        self.functions = [function for one in files for function in one.functions]
        self.phrases = "".join(one.phrases for one in files)
        starts = accumulate((len(one.phrases) for one in files), initial=0)
        self.offsets = dict(zip(self.files, starts, strict=False))
        self._owners: dict[str, tuple[Offsets, dict[Version, int]]] = {}

    @cached_property
    def members(self) -> set[Version]:
        return set(self.functions)

    @cached_property
    def details(self) -> Details:
        return np.concatenate([np.zeros(0, np.uint8), *(one.details() for one in self.files.values())])

    def span(self, fragment: Fragment) -> slice:
        """The phrases of a fragment, in a file whose code is at hand."""
        code = self.files[fragment.path].code
        assert code
        own, offset = code[1].between(fragment.first, fragment.last), self.offsets[fragment.path]
        return slice(offset + own.start, offset + own.stop)

    def extent(self, owner: Version | str) -> slice:
        """All the phrases of a function, or of a file by its path."""
        path = owner if isinstance(owner, str) else owner.path
        own = range(len(self.files[path].phrases)) if isinstance(owner, str) else owner.phrases
        return slice(self.offsets[path] + own.start, self.offsets[path] + own.stop)

    def own_phrases(self, owner: Version | str) -> Offsets:
        """Those of a function, or of a file by its path, that are in no function inside it."""
        path = owner if isinstance(owner, str) else owner.path
        if path not in self._owners:
            file = self.files[path]
            painted = np.full(len(file.phrases), -1)
            for number, function in enumerate(file.functions):
                painted[function.phrases.start : function.phrases.stop] = number
            self._owners[path] = painted, {function: number for number, function in enumerate(file.functions)}
        owners, numbers = self._owners[path]
        number, span = (-1, range(len(owners))) if isinstance(owner, str) else (numbers[owner], owner.phrases)
        return np.flatnonzero(owners[span.start : span.stop] == number) + span.start + self.offsets[path]

    def column_at(self, positions: Offsets, index: int) -> int:
        """How far into its line one of some phrases begins."""
        path = self.path_at(position := int(positions[index]))
        if not (code := self.files[path].code):
            return 0
        file = code[0].file
        start = int(file.tokens.spans[code[1].starts[position - self.offsets[path]], 0])
        return start - file.line_start(start)

    def path_at(self, position: int) -> str:
        return list(self.offsets)[bisect_right(list(self.offsets.values()), position) - 1]

    def at(self, positions: Offsets) -> str:
        return "".join([self.phrases[position] for position in positions.tolist()])

    def words_at(self, positions: Offsets) -> list[int]:
        return [word for tokens in self._tokens_at(positions) for word in word_tokens_in(*tokens)]

    def shape_at(self, positions: Offsets) -> bytes:
        return b"".join(shape_in(*tokens) for tokens in self._tokens_at(positions))

    def _tokens_at(self, positions: Offsets) -> list[tuple[SourceFile, int, int]]:
        """The ranges of some phrases of one file, if its code is at hand."""
        if not len(positions) or not (code := self.files[path := self.path_at(positions[0])].code):
            return []
        runs = np.split(positions - self.offsets[path], np.flatnonzero(np.diff(positions) > 1) + 1)
        starts, file = code[1].starts, code[0].file
        return [(file, starts[run[0]], starts[run[-1] + 1]) for run in runs]


def _kept_runs(before: str, after: str, column_at: Callable[[int], int]) -> list[list[int]]:
    """Where each run of a longest common subsequence starts in both, and its size.

    A paste beside its original can be read as starting at several phrases. The least indented one counts.
    """
    *runs, _ = map(list, Indel.opcodes(before, after).as_matching_blocks())
    for run, following in pairwise(runs):
        start, stop = run[1] + run[2], following[1]
        if run[0] + run[2] == following[0]:
            shifts = slides(after, start, stop, run[2], following[2])
            shift = min((column_at(start + by), abs(by), by) for by in shifts)[2] if len(shifts) > 1 else 0
            run[2] += shift
            following[:] = following[0] + shift, following[1] + shift, following[2] - shift
    return runs


def _even_gaps(olds: Offsets, news: Offsets, runs: Sequence[list[int]]) -> Iterator[tuple[Offsets, Offsets]]:
    """The earlier and the later phrases between two kept runs, where they are equally many."""
    bounds = [[0, 0, 0], *runs, [len(olds), len(news), 0]]
    for (source, start, size), (next_source, next_start, _) in pairwise(bounds):
        if next_source - source == next_start - start > size:
            yield olds[source + size : next_source], news[start + size : next_start]


def _moves(before: str, after: str, origins: Offsets) -> Iterator[tuple[int, int, int]]:
    """Runs of later phrases without an origin, each with an equal run of earlier ones that are left over."""
    is_left = np.ones(len(before) + 1, np.bool_)
    is_left[origins], is_left[-1] = False, False
    left, is_open = bytearray(is_left.tobytes()), (origins < 0).tobytes() + b"\0"
    sources: defaultdict[str, list[int]] = defaultdict(list)
    for start in reversed(is_left.nonzero()[0].tolist()):
        sources[before[start : start + _SHORTEST_MOVE]].append(start)

    def size_at(start: int, source: int) -> int:
        size = 0
        while is_open[start + size] and left[source + size] and after[start + size] == before[source + size]:
            size += 1
        return size

    start = is_open.find(1)
    while start >= 0 and sources:
        candidates = sources.get(after[start : start + _SHORTEST_MOVE], [])
        while candidates and not left[candidates[-1]]:
            candidates.pop()
        size, source = max(
            ((size_at(start, one), -one) for one in candidates[-_MOST_SOURCES_TRIED:]), default=(0, 0)
        )
        if size >= _SHORTEST_MOVE:
            left[-source : size - source] = bytes(size)
            yield start, -source, size
        start = is_open.find(1, start + (size if size >= _SHORTEST_MOVE else 1))
