"""The small changes of a repository's history, as traces. No file is parsed for this."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec import Struct
from rapidfuzz.distance import Indel, Postfix, Prefix

from clonelens.audit.traces import trace_of
from clonelens.core.progress import Observer
from clonelens.core.text import decode
from clonelens.history import log
from clonelens.syntax.screening import MAX_FILE_BYTES

CONTEXT = 20

_CONTEXT_LINES = 16
_MOST_LINES = 30
_MOST_FILES = 300
_BATCH_BYTES = 20_000_000
# A run of lines that went away and one that came are the same code, moved, if they share this many.
_SHORTEST_MOVE = 4


class Side(Struct, frozen=True, array_like=True, gc=False):
    """A hunk before or after. Its `trace` differs from the other side's from `start` up to `stop`.

    `offset` is where its lines begin in the text of the blob, and `end` where they end.
    """

    name: str
    blob: str
    offset: int
    end: int
    trace: str
    start: int
    stop: int

    @property
    def changed(self) -> str:
        return self.trace[self.start : self.stop]


class Hunk(Struct, frozen=True, array_like=True, gc=False):
    old: Side
    new: Side


class Changes(Struct, frozen=True, array_like=True, gc=False):
    """What one commit did to source files. It added and removed so many `lines`, in large hunks too."""

    hunks: list[Hunk] = []
    lines: int = 0


def changes_of(
    checkout: str, commits: Sequence[str], is_read: Callable[[str], bool], observer: Observer
) -> Iterator[tuple[str, Changes, bool]]:
    """Each commit with its changes, and whether this clone has all of its files."""
    edited = {
        commit: files if len(files := [one for one in changes if is_read(one.name)]) <= _MOST_FILES else []
        for commit, changes in log.file_changes(checkout, commits).items()
    }
    sizes = log.sizes_of(checkout, {blob for files in edited.values() for blob in _blobs(files)}, commits)
    done = 0
    for batch, wanted in _batches(edited, sizes):
        contents = log.contents_of(checkout, wanted)
        for commit in batch:
            files = [one for one in edited[commit] if all(blob in wanted for blob in _blobs([one]))]
            yield commit, _changes(files, contents), all(blob in sizes for blob in _blobs(edited[commit]))
            observer.progress("Reading history", done := done + 1, len(commits))


def _blobs(files: Sequence[log.FileChange]) -> list[str]:
    return [blob for file in files for blob in (file.old, file.new) if blob]


def _batches(
    edited: Mapping[str, Sequence[log.FileChange]], sizes: Mapping[str, int]
) -> Iterator[tuple[list[str], set[str]]]:
    """Some commits, and those of their blobs that can be used."""
    commits: list[str] = []
    wanted: set[str] = set()
    size = 0
    for commit, files in edited.items():
        more = {blob for blob in _blobs(files) if 0 <= sizes.get(blob, -1) <= MAX_FILE_BYTES} - wanted
        commits.append(commit)
        wanted |= more
        if (size := size + sum(sizes[blob] for blob in more)) > _BATCH_BYTES:
            yield commits, wanted
            commits, wanted, size = [], set(), 0
    yield commits, wanted


class _Text:
    """One version of a file."""

    def __init__(self, name: str, blob: str | None, contents: Mapping[str, bytes]) -> None:
        self.name, self.blob = name, blob or ""
        self.lines = decode(contents[blob]).encode(errors="replace").splitlines(True) if blob else []
        self.bare = list(map(bytes.strip, self.lines))

    def trace(self, start: int, stop: int) -> str:
        return trace_of(b"".join(self.lines[max(start, 0) : stop]))

    def side(self, lines: range, trace: str, same_before: int, same_after: int) -> Side:
        left = self.trace(lines.start - _CONTEXT_LINES, lines.start) + trace[:same_before]
        right = trace[len(trace) - same_after :] + self.trace(lines.stop, lines.stop + _CONTEXT_LINES)
        left, changed = left[-CONTEXT:], trace[same_before : len(trace) - same_after]
        offset = sum(map(len, self.lines[: lines.start]))
        end = offset + sum(map(len, self.lines[lines.start : lines.stop]))
        whole = left + changed + right[:CONTEXT]
        return Side(self.name, self.blob, offset, end, whole, len(left), len(left) + len(changed))


_Run = tuple[_Text, range]


def _changes(files: Sequence[log.FileChange], contents: Mapping[str, bytes]) -> Changes:
    runs: list[tuple[_Run, _Run]] = []
    for file in files:
        old, new = _Text(file.name, file.old, contents), _Text(file.name, file.new, contents)
        runs += _differing((old, range(len(old.lines))), (new, range(len(new.lines))))
    for gone, came in list(_moves(runs)):
        runs += _differing(gone, came)
    hunks = (_hunk(*pair) for pair in runs if max(len(pair[0][1]), len(pair[1][1])) <= _MOST_LINES)
    return Changes([hunk for hunk in hunks if hunk], sum(len(old[1]) + len(new[1]) for old, new in runs))


def _differing(old: _Run, new: _Run) -> Iterator[tuple[_Run, _Run]]:
    """The lines between those that are the same."""
    sides = (text.bare[lines.start : lines.stop] for text, lines in (old, new))
    done_old = done_new = 0
    for block in Indel.editops(*sides).as_matching_blocks():
        if block.a > done_old or block.b > done_new:
            yield (old[0], old[1][done_old : block.a]), (new[0], new[1][done_new : block.b])
        done_old, done_new = block.a + block.size, block.b + block.size


def _moves(runs: Sequence[tuple[_Run, _Run]]) -> Iterator[tuple[_Run, _Run]]:
    """Code that was changed on its way to another place, be it one function or a whole file."""

    def telling(run: _Run) -> set[bytes]:
        return {line for line in run[0].bare[run[1].start : run[1].stop] if len(line) > 5}

    sources = {
        line: number
        for number, (old, _) in enumerate(runs)
        if len(old[1]) >= _SHORTEST_MOVE
        for line in telling(old)
    }
    for _, new in runs if sources else ():
        lines = telling(new)
        for number, shared in Counter(sources[line] for line in sorted(lines) if line in sources).most_common(1):
            if shared >= max(_SHORTEST_MOVE, min(len(lines), len(telling(runs[number][0]))) / 2):
                yield runs[number][0], new


def _hunk(old: _Run, new: _Run) -> Hunk | None:
    """None where only layout or comments differ, and where a whole file came or went."""
    if not old[0].blob or not new[0].blob:
        return None
    removed, added = (text.trace(lines.start, lines.stop) for text, lines in (old, new))
    if removed == added:
        return None
    before = Prefix.similarity(removed, added)
    after = Postfix.similarity(removed[before:], added[before:])
    return Hunk(old[0].side(old[1], removed, before, after), new[0].side(new[1], added, before, after))
