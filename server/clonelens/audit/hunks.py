"""The small changes of a repository's history, as traces. No file is parsed for this."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz.distance import Indel, Postfix, Prefix

from clonelens.audit.traces import blinded, dialect_of, trace_of
from clonelens.core.cache import digest
from clonelens.core.text import decode
from clonelens.history import log
from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.more_languages import MARKUP
from clonelens.syntax.screening import MAX_FILE_BYTES, is_minified

CONTEXT = 24

_CONTEXT_LINES = 40
_MOST_LINES = 30
_MOST_WORDS = 80
_MOST_FILES = 300
_MOST_BYTES = 30_000
_BATCH_BYTES, _LARGE_FILE = 20_000_000, 100_000
# A run of lines that went away and one that came are the same code, moved, if they share this many.
_SHORTEST_MOVE = 4
_IMPORT = re.compile(rb"(?:import|from|use|using|package|namespace|require|#\s*include)[ <\"'][^(]|$")
_DEFINITION = re.compile(
    rb"(?:(?:export|default|async|pub|static)\S* +)*(?:def|class|function|func|fn|fun|impl|struct) +[\w(<]"
    rb"|(?:public|private|protected) "
)


class HunkSide(Struct, frozen=True, array_like=True, gc=False):
    """A hunk before or after. Its `trace` differs from the other side's from `start` up to `stop`.

    `name` is the file's path in the repository. The hunk's lines reach from `offset` to `end` in its text.
    """

    name: bytes
    blob: str
    offset: int
    end: int
    trace: str
    start: int
    stop: int

    @property
    def changed(self) -> str:
        return self.trace[self.start : self.stop]


class TracedHunk(Struct, frozen=True, array_like=True, gc=False):
    """`key` is equal where both traces are."""

    key: int
    old: HunkSide
    new: HunkSide

    @property
    def kind(self) -> tuple[str, str]:
        """Equal for the same change to any copy."""
        return blinded(self.old.changed), blinded(self.new.changed)


class CommitHunks(Struct, frozen=True, array_like=True, gc=False):
    """What one commit did to source files. It added and removed so many `lines`, in large hunks too.

    Its hunks make so many `kinds` of change.
    """

    hunks: list[TracedHunk] = []
    lines: int = 0
    kinds: int = 0


def changes_of(
    checkout: str, commits: Sequence[str], is_read: Callable[[str], bool]
) -> list[tuple[str, CommitHunks, bool]]:
    """Each commit with its changes, and whether this clone has all of its files."""
    is_read = cache(is_read)
    edited = {
        commit: _telling([one for one in changes if is_read(one.name)])
        for commit, changes in log.file_changes(checkout, commits).items()
    }
    sizes = log.sizes_of(checkout, {blob for files in edited.values() for blob in _blobs(files)}, commits)
    found = []
    for batch, wanted in _batches(edited, sizes):
        texts = _texts(checkout, [file for commit in batch for file in edited[commit]], wanted, sizes)
        # What one commit left is what the next one changes.
        version = lru_cache(_MOST_FILES)(partial(_Text, texts=texts))
        for commit in batch:
            files = [one for one in edited[commit] if all(blob in texts for blob in _blobs([one]))]
            is_whole = all(blob in sizes for blob in _blobs(edited[commit]))
            found.append((commit, _own_changes(files, version), is_whole))
    return found


def _texts(
    checkout: str, files: Sequence[log.FileChange], names: Mapping[str, str], sizes: Mapping[str, int]
) -> dict[str, bytes]:
    """Of those blobs that have `names`, but for bundles. A change to or from one is of no use.

    So one side of a change to a large file waits for the other, which spares half of all bundles.
    """

    def read(blobs: Iterable[str]) -> dict[str, bytes]:
        # Git keeps a file's versions as changes of each other, and unpacks them far faster in a row.
        contents = log.contents_of(checkout, sorted(blobs, key=names.__getitem__)).items()
        return {blob: text for blob, one in contents if not _is_bundle(names[blob], text := text_of(one))}

    sides = [both for file in files if all(map(names.__contains__, both := _blobs([file])))]
    first = {blob: None for both in sides for blob in both if sizes[blob] < _LARGE_FILE}
    for both in sides:
        if both and first.keys().isdisjoint(both):
            first[both[0]] = None
    texts = read(first)
    useful = (both for both in sides if any(blob in texts for blob in both))
    return texts | read({blob: None for both in useful for blob in both if blob not in first})


def _is_bundle(name: str, text: bytes) -> bool:
    """One that each release builds anew has lines of a megabyte, and no fix of its own."""
    language = language_of(name, text)
    return is_minified(text, is_markup=bool(language and LANGUAGES[language].group == MARKUP))


def _telling(files: list[log.FileChange]) -> list[log.FileChange]:
    """Without the files that only moved. A commit that only adds some, or changes hundreds, is no fix."""
    moved = {one.old for one in files if not one.new} & {one.new for one in files if not one.old}
    files = [one for one in files if (one.old and one.new) or (one.old or one.new) not in moved]
    return files if len(files) <= _MOST_FILES and any(one.old for one in files) else []


def _blobs(files: Sequence[log.FileChange]) -> list[str]:
    return [blob for file in files for blob in (file.old, file.new, *file.others) if blob]


def _batches(
    edited: Mapping[str, Sequence[log.FileChange]], sizes: Mapping[str, int]
) -> Iterator[tuple[list[str], dict[str, str]]]:
    """Some commits, and those of their blobs that can be used, each with its file's name."""
    commits: list[str] = []
    wanted: dict[str, str] = {}
    size = 0
    for commit, files in edited.items():
        more = {
            blob: file.name
            for file in files
            for blob in reversed(_blobs([file]))
            if blob not in wanted and 0 <= sizes.get(blob, -1) <= MAX_FILE_BYTES
        }
        commits.append(commit)
        wanted |= more
        if (size := size + sum(sizes[blob] for blob in more)) > _BATCH_BYTES:
            yield commits, wanted
            commits, wanted, size = [], {}, 0
    yield commits, wanted


def text_of(content: bytes) -> bytes:
    """As the engine's text of a file."""
    return content if content.isascii() and b"\r" not in content else decode(content).encode(errors="replace")


class _Text:
    """One version of a file."""

    def __init__(self, name: str, blob: str | None, texts: Mapping[str, bytes]) -> None:
        self.name, self.blob = os.fsencode(name), blob or ""
        self.lines = texts[blob].split(b"\n") if blob else []
        self.trace_of = partial(trace_of, dialect_of(name, texts[blob] if blob else b""))

    @cached_property
    def _lengths(self) -> list[int]:
        return list(accumulate(map(len, self.lines), initial=0))

    def bare(self, lines: range) -> list[bytes]:
        return list(map(bytes.strip, self.lines[lines.start : lines.stop]))

    def side(self, lines: range, trace: str, same_before: int, same_after: int) -> HunkSide:
        left, right = trace[:same_before], trace[len(trace) - same_after :]
        for line in reversed(self.lines[max(lines.start - _CONTEXT_LINES, 0) : lines.start]):
            if len(left := self.trace_of(line.strip()) + left) >= CONTEXT:
                break
        for line in self.lines[lines.stop : lines.stop + _CONTEXT_LINES]:
            if len(right := right + self.trace_of(line.strip())) >= CONTEXT:
                break
        left, changed = left[-CONTEXT:], trace[same_before : len(trace) - same_after]
        offset, end = (self._lengths[line] + line for line in (lines.start, lines.stop))
        whole = left + changed + right[:CONTEXT]
        return HunkSide(self.name, self.blob, offset, end, whole, len(left), len(left) + len(changed))


_Run = tuple[_Text, range]


def _own_changes(files: Sequence[log.FileChange], version: Callable[[str, str | None], _Text]) -> CommitHunks:
    """Those of a merge are the same against every parent, so none of them came with a branch."""

    def edit(hunk: TracedHunk) -> tuple[object, ...]:
        return hunk.new.name, hunk.new.offset, hunk.old.changed, hunk.new.changed

    own = _changes(files, version)
    for olds in zip(*(file.others for file in files), strict=True):
        other = _changes([replace(file, old=old) for file, old in zip(files, olds, strict=True)], version)
        edits = set(map(edit, other.hunks))
        hunks = [hunk for hunk in own.hunks if edit(hunk) in edits]
        own = CommitHunks(hunks, min(own.lines, other.lines), len({hunk.kind for hunk in hunks}))
    return own


def _changes(files: Sequence[log.FileChange], version: Callable[[str, str | None], _Text]) -> CommitHunks:
    runs: list[tuple[_Run, _Run]] = []
    for file in files:
        old, new = version(file.name, file.old), version(file.name, file.new)
        before = Prefix.similarity(old.lines, new.lines)
        after = Postfix.similarity(old.lines[before:], new.lines[before:])
        runs += _differing(*((text, range(before, len(text.lines) - after)) for text in (old, new)))
    lines = sum(len(old[1]) + len(new[1]) for old, new in runs)
    for gone, came in list(_moves(runs)):
        runs += _differing(gone, came)
    hunks = (_hunk(*pair) for pair in runs if max(len(pair[0][1]), len(pair[1][1])) <= _MOST_LINES)
    kept = [hunk for hunk in hunks if hunk]
    return CommitHunks(kept, lines, len({hunk.kind for hunk in kept}))


def _differing(old: _Run, new: _Run) -> Iterator[tuple[_Run, _Run]]:
    """The lines between those that are the same."""
    done_old = done_new = 0
    for block in Indel.editops(old[0].bare(old[1]), new[0].bare(new[1])).as_matching_blocks():
        if block.a > done_old or block.b > done_new:
            yield (old[0], old[1][done_old : block.a]), (new[0], new[1][done_new : block.b])
        done_old, done_new = block.a + block.size, block.b + block.size


def _moves(runs: Sequence[tuple[_Run, _Run]]) -> Iterator[tuple[_Run, _Run]]:
    """Code that was changed on its way to another place, be it one function or a whole file."""

    def telling(run: _Run) -> set[bytes]:
        return (
            {line for line in run[0].bare(run[1]) if len(line) > 5}
            if len(run[1]) >= _SHORTEST_MOVE
            else set()
        )

    gone = [telling(old) for old, _ in runs]
    sources = {line: number for number, lines in enumerate(gone) for line in lines}
    for own, (_, new) in enumerate(runs if sources else ()):
        lines = telling(new)
        for number, shared in Counter(sources[one] for one in sorted(lines) if one in sources).most_common(1):
            if number != own and shared >= max(_SHORTEST_MOVE, min(len(lines), len(gone[number])) / 2):
                yield runs[number][0], new


def _hunk(old: _Run, new: _Run) -> TracedHunk | None:
    """None where only layout, comments or imports differ, and where a file or a definition came or went."""
    gone, came = old[0].bare(old[1]), new[0].bare(new[1])
    if not old[0].blob or not new[0].blob or all(map(_IMPORT.match, gone + came)):
        return None
    if sum(map(len, gone + came)) > _MOST_BYTES:
        return None
    removed, added = "".join(map(old[0].trace_of, gone)), "".join(map(new[0].trace_of, came))
    is_same = removed == added and b"".join(gone).count(b"await") == b"".join(came).count(b"await")
    if is_same or (not (removed and added) and any(map(_DEFINITION.match, gone + came))):
        return None
    before = Prefix.similarity(removed, added)
    after = Postfix.similarity(removed[before:], added[before:])
    if max(len(removed), len(added)) - before - after > _MOST_WORDS:
        return None
    sides = old[0].side(old[1], removed, before, after), new[0].side(new[1], added, before, after)
    return TracedHunk(digest(sides[0].trace, sides[1].trace, str((sides[0].start, sides[1].start))), *sides)
