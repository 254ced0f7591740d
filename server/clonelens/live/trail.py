"""Follows the places that a front end was told of through later edits, so that its lists never mislead."""

from collections.abc import Mapping

from rapidfuzz.distance import Levenshtein
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from clonelens.core.fragments import Fragment, FragmentKind, ParsedFile, SourceFile
from clonelens.engine.engine import Engine
from clonelens.history.lineage import Lineage
from clonelens.history.snapshots import Version, snapshot_of

_MOST_OUTDATED_FILES = 100


class Trail:
    """Keeps the files that places were given in, as they were then. It outlives an engine."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[str, ParsedFile]] = {}
        self._held: dict[str, Mapping[str, ParsedFile]] = {}

    def mark(self, engine: Engine, fragment: Fragment) -> str | None:
        """A word by which `follow` knows a fragment of the workspace again."""
        if fragment.library:
            return None
        stamp, parsed = _stamp(fragment.path, fragment.file), engine.file(fragment.path)
        if parsed and parsed.file.text == fragment.file.text:
            self._files[stamp] = fragment.path, parsed
        return f"{stamp} {fragment.kind} {fragment.first} {fragment.last}"

    def follow(self, engine: Engine, path: str, mark: str) -> Fragment | None:
        """What it is today. None if it is gone, or if its file has changed since a restart."""
        stamp, _, place = mark.partition(" ")
        kind, *ends = place.split(" ")
        path = self._files[stamp][0] if stamp in self._files else path  # A closed notebook's cell has none.
        if not (new := engine.file(path)) or len(ends) != 2 or not all(map(str.isdecimal, ends)):
            return None
        first, last = map(int, ends)
        old = new if stamp == _stamp(path, new.file) else self._recalled(stamp, path)
        if not old or not first < last <= len(old.file.tokens):
            return None
        if kind != FragmentKind.BLOCK:
            function = next((one for one in old.functions if (one.first, one.last) == (first, last)), None)
            return function if old is new or not function else _heir(function, old, new)
        if old is new:
            return engine.block(path, first, last)
        before = snapshot_of(path, old)
        assert before.code
        block = Version(path, 0, phrases=before.code[1].between(first, last))
        later = Lineage([before], [snapshot_of(path, new)]).later_range(block)
        return engine.block(*later) if later else None

    def hold(self, page: str, files: Mapping[str, ParsedFile]) -> None:
        """Keeps the files of a page that names places by their lines, until the next page of that name."""
        self._held[page] = files

    def later_line(self, engine: Engine, page: str, path: str, line: int) -> int:
        """Where a line of that page is today, or was before it was removed."""
        old, new = self._held.get(page, {}).get(path), engine.file(path)
        if not old or not new or old.file.text == new.file.text or old.file.notebook_lines:
            return line
        around = [one for one in old.functions if one.start_line <= line <= one.end_line]
        if around and (heir := _heir(around[-1], old, new)):  # It may have moved, which no diff follows.
            return heir.start_line + _later(around[-1].source, heir.source, line - around[-1].start_line)
        before, after = (one.file.text.decode(errors="replace") for one in (old, new))
        return 1 + _later(before, after, line - 1)

    def prune(self, engine: Engine) -> None:
        """Forgets the outdated files that were asked about longest ago."""
        outdated = [
            stamp for stamp, (path, parsed) in self._files.items() if not _is_current(engine, path, parsed)
        ]
        for stamp in outdated[:-_MOST_OUTDATED_FILES]:
            del self._files[stamp]

    def _recalled(self, stamp: str, path: str) -> ParsedFile | None:
        if stamp not in self._files:
            held = (files[path] for files in self._held.values() if path in files)
            return next((parsed for parsed in held if _stamp(path, parsed.file) == stamp), None)
        self._files[stamp] = self._files.pop(stamp)
        return self._files[stamp][1]


def _stamp(path: str, file: SourceFile) -> str:
    return xxh3_64_hexdigest(file.text, xxh3_64_intdigest(path.encode(errors="replace")))


def _is_current(engine: Engine, path: str, parsed: ParsedFile) -> bool:
    return (today := engine.file(path)) is not None and today.file.text == parsed.file.text


def _heir(function: Fragment, old: ParsedFile, new: ParsedFile) -> Fragment | None:
    before = snapshot_of(function.path, old)
    heirs = Lineage([before], [snapshot_of(function.path, new)]).heirs
    heir = next((heirs.get(one) for one in before.functions if one.fragment is function), None)
    return heir.fragment if heir else None


def _later(old: str, new: str, line: int) -> int:
    """Lines count from 0."""
    before, after = ([one.strip() for one in text.split("\n")] for text in (old, new))
    for step in Levenshtein.opcodes(before, after):
        if step.src_start <= line < step.src_end:
            return min(step.dest_start + (line - step.src_start) * (step.tag != "delete"), len(after) - 1)
    return len(after) - 1
