"""The functions of a workspace, by file and by body, kept current."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.cache import digest
from clonelens.core.fragments import Fragment, ParsedFile
from clonelens.core.progress import Observer
from clonelens.core.results import Family, Omission, Scan
from clonelens.core.settings import Configuration, Settings
from clonelens.engine.parsing.parser import Parser, Request, request
from clonelens.engine.parsing.process import Source
from clonelens.engine.totals import totals_of
from clonelens.search.blocks.cutting import Seeded, seeded
from clonelens.syntax.file_kinds import is_source, language_of, unread_kinds
from clonelens.syntax.screening import size_limit
from clonelens.workspace.contents import Buffer, SkippedFileError, read_source
from clonelens.workspace.discovery import NOT_READ, SKIP_REASONS, Discovery

# Aligning two bodies takes time in the product of their sizes.
MAX_BODY_TOKENS = 100_000
TOO_LARGE = "too large"
TOO_SMALL = "too small"
ACCEPTED = "accepted"
IN_TESTS = "in tests"


class Entry(Struct, frozen=True):
    """A file. Each of its functions is either `compared`, or `left_out` by a quiet rule."""

    key: int
    parsed: ParsedFile
    settings: Settings
    compared: tuple[Fragment, ...]
    left_out: tuple[Fragment, ...]
    seeded: Seeded | None
    is_test: bool = False


class Catalog:
    """`members` has the compared functions by body key, in path order.

    A function's `is_test` is cleared here where its settings include tests.
    """

    def __init__(self, roots: Sequence[str], configuration: Configuration, parser: Parser) -> None:
        self.roots = tuple(roots)
        self.discovery = Discovery(roots, configuration, is_source)
        self.entries: dict[str, Entry] = {}
        self.members: dict[int, list[Fragment]] = {}
        self.buffers: dict[str, Buffer] = {}
        # The bodies whose members changed. Whoever catches up with them clears it.
        self.changed: set[int] = set()
        self.revision = 0
        self._configuration = configuration
        self._parser = parser
        self.passed_over: dict[str, Omission] = {}
        self._unread: set[str] | None = None

    @property
    def is_whole(self) -> bool:
        """Whether the roots were discovered, and all that was found there has been read."""
        return self._unread is not None and not self._unread

    def discover(self, paths: Iterable[str], anew: bool = False) -> list[str]:
        """Forgets what is gone from these files or folders, and lists the files there to be read.

        `anew` is for the roots. It trusts no earlier verdict on a path, not even that it is a test.
        """
        if anew:
            self.discovery = Discovery(self.roots, self._configuration, is_source)
            for path, entry in list(self.entries.items()):
                if entry.is_test != self._is_test(path, entry.parsed, entry.settings):
                    self.forget(path)
        paths = set(paths)
        found = [one for path in paths for one in self.discovery.look(path)]
        present = {one for one in found if isinstance(one, str)}
        present.update(filter(self.discovery.admits_buffer, self._at_or_below(paths, self.buffers)))
        for known in self._at_or_below(paths, self.entries):
            if known not in present:
                self._replace(known, None)
        for known in self._at_or_below(paths, self.passed_over):
            del self.passed_over[known]
        self.passed_over |= {one.path: one for one in found if isinstance(one, Omission)}
        if self._unread is None and paths.issuperset(self.roots):
            self._unread = set(present)
        return sorted(present)

    def read(
        self, files: Sequence[str], observer: Observer, meanwhile: Callable[[], object] | None = None
    ) -> None:
        """Brings discovered files up to date. Those whose bytes are unchanged cost one hash."""
        for done, (finished, parsed) in enumerate(self._parser.parse(self._requests(files), meanwhile)):
            self.put(finished.name, finished.key, parsed)
            observer.progress("Reading", done + 1, len(files))
        if self._unread:
            self._unread.difference_update(files)

    def put(self, path: str, key: int, parsed: ParsedFile) -> None:
        self._replace(path, self.entry(path, key, parsed))

    def forget(self, path: str) -> None:
        self._replace(path, None)

    def state_of(self, path: str) -> str:
        """All that decides what is found in a file."""
        entry = self.entries[path]
        key, local = entry.key or digest(entry.parsed.file.text), entry.settings
        return ascii(
            (path, key, entry.parsed.skipped, local.min_tokens, local.min_lines, local.include_tests)
        )

    def settings_for(self, path: str) -> Settings:
        return self._configuration.for_file(path) if os.path.isabs(path) else self._configuration.settings

    def summary(
        self, families: Sequence[Family], encoders: tuple[str, ...], is_own: Callable[[str], bool] = bool
    ) -> Scan:
        """The families, with the counts and omissions of the paths that are the workspace's own."""
        own = {path: one for path, one in self.entries.items() if not one.parsed.skipped and is_own(path)}
        read = [one.parsed for one in own.values()]
        return Scan(
            files=len(read),
            functions=sum(len(parsed.functions) for parsed in read),
            lines=sum(parsed.lines for parsed in read),
            families=tuple(families),
            skipped=tuple(self.skipped()),
            left_out=tuple(omission for omission in self.left_out() if is_own(omission.path)),
            profile=self._configuration.settings.effective_profile,
            encoders=encoders,
            not_read=unread_kinds(
                path
                for path, omission in self.passed_over.items()
                if omission.reason == NOT_READ and path not in self.entries and is_own(path)
            ),
            totals=totals_of(own, families, self._configuration.settings.blocks),
        )

    def skipped(self) -> list[Omission]:
        """The source files that could not be used."""
        unusable = [
            Omission(path, one.parsed.skipped) for path, one in self.entries.items() if one.parsed.skipped
        ]
        unusable += filter(_is_skip, self.passed_over.values())
        return sorted(unusable, key=lambda omission: omission.path)

    def left_out(self) -> list[Omission]:
        """What the ignore rules and the quiet rules passed over."""
        omissions = [one for one in self.passed_over.values() if one.reason != NOT_READ and not _is_skip(one)]
        for path, entry in self.entries.items():
            for function in entry.parsed.functions:
                if reason := reason_left_out(function, entry.settings) or (function.is_test and IN_TESTS):
                    omissions.append(
                        Omission(path, reason, function.start_line, function.name, function.accepted or "")
                    )
        return sorted(omissions, key=lambda omission: omission.path)

    def _at_or_below(self, paths: set[str], known: Collection[str]) -> list[str]:
        folders = tuple(
            os.path.join(path, "") for path in paths if path not in self.entries or os.path.isdir(path)
        )
        below = [one for one in known if one not in paths and one.startswith(folders)] if folders else []
        return [path for path in paths if path in known] + below

    def _requests(self, files: Sequence[str]) -> Iterator[Request]:
        for path in files:
            try:
                buffer = self.buffers.get(path)
                content = buffer.content if buffer else read_source(path, size_limit(path))
            except SkippedFileError as reason:
                self.put(path, 0, ParsedFile(skipped=str(reason)))
                continue
            language = buffer.language if buffer else language_of(path, content or b"")
            if content is None or language is None:
                self._replace(path, None)
                continue
            wanted = request(path, Source(content, language), keeping=buffer is None)
            if path not in self.entries or self.entries[path].key != wanted.key:
                yield wanted

    def entry(self, path: str, key: int, parsed: ParsedFile) -> Entry:
        settings, functions = self.settings_for(path), parsed.functions
        is_test = self._is_test(path, parsed, settings)
        if is_test or settings.include_tests:
            parsed = replace(parsed, functions=tuple(replace(one, is_test=is_test) for one in functions))
        sides: tuple[list[Fragment], list[Fragment]] = [], []
        for function in parsed.functions:
            sides[reason_left_out(function, settings) is not None].append(function)
        blocks = None if is_test else seeded(path, parsed)
        return Entry(key, parsed, settings, tuple(sides[0]), tuple(sides[1]), blocks, is_test)

    def _is_test(self, path: str, parsed: ParsedFile, settings: Settings) -> bool:
        has_code = bool(parsed.functions or parsed.file.seeds.rows)
        return has_code and not settings.include_tests and self.discovery.is_test(path)

    def _replace(self, path: str, entry: Entry | None) -> None:
        old = self.entries.pop(path, None)
        self.revision += (old and (old.parsed, old.is_test)) != (entry and (entry.parsed, entry.is_test))
        arriving: dict[int, list[Fragment]] = {one.key: [] for one in old.compared} if old else {}
        if entry:
            self.entries[path] = entry
            for function in entry.compared:
                arriving.setdefault(function.key, []).append(function)
        for key, functions in arriving.items():
            copies = self.members.setdefault(key, [])
            copies[bisect_left(copies, path, key=_PATH) : bisect_right(copies, path, key=_PATH)] = functions
            if not copies:
                del self.members[key]
        self.changed.update(arriving)


def reason_left_out(function: Fragment, settings: Settings) -> str | None:
    if function.accepted is not None:
        return ACCEPTED
    size = function.size
    is_small = size < max(settings.min_tokens, 1) or function.body_lines < settings.min_lines
    return function.trivial or (TOO_SMALL if is_small else TOO_LARGE if size > MAX_BODY_TOKENS else None)


_PATH = attrgetter("path")


def _is_skip(omission: Omission) -> bool:
    return omission.reason in SKIP_REASONS and (
        omission.reason != "generated" or not os.path.isdir(omission.path)
    )
