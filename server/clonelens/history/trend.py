"""The copied share at some commits. They pass through a scratch folder, where only what changed is parsed."""

import mimetypes
import os
import tempfile
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct, msgpack
from msgspec.structs import replace

from clonelens.core.cache import Cache, digest
from clonelens.core.errors import CloneLensError
from clonelens.core.files import cache_folder, is_inside
from clonelens.core.progress import SILENT, Observer
from clonelens.core.results import Scan, Totals
from clonelens.core.settings import SETTINGS_FILES, Configuration
from clonelens.core.versions import installed_version
from clonelens.engine.engine import Engine
from clonelens.engine.grammars import PARSER_FAULTS, syntax_version
from clonelens.history import git
from clonelens.history.ahead import parsing_ahead
from clonelens.history.log import Commit, first_parents
from clonelens.history.stored_rules import is_plain, put_file
from clonelens.syntax.file_kinds import may_be_source
from clonelens.workspace.checkout import checkout_of
from clonelens.workspace.discovery import top_folder

_MEDIA = ("image/", "audio/", "video/", "font/")


class Point(Struct, frozen=True):
    commit: Commit
    families: int
    totals: Totals


class Trend(Struct, frozen=True):
    """`points` come oldest first, and are spread over so many `commits`."""

    folder: str
    points: tuple[Point, ...]
    commits: int
    notices: tuple[str, ...] = ()


def trend_of(
    roots: Sequence[str], revisions: str, most: int, flags: Mapping[str, Any], observer: Observer = SILENT
) -> Trend:
    """Today's settings judge every commit, so that a change of settings is no change of the share."""
    roots = [os.path.realpath(root) for root in roots]
    checkout = checkout_of(top_folder(roots))
    if not checkout:
        raise CloneLensError("a trend needs git history, and this is not inside one git checkout")
    is_shallow = git.is_shallow(checkout)  # It also raises git's own error, if git cannot answer at all.
    commits = _commits(checkout, revisions, is_shallow)
    steps = min(most, len(commits)) - 1
    chosen = [commits[round(step * (len(commits) - 1) / steps)] for step in range(steps)] + commits[-1:]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        stage = _Stage(checkout, roots, os.path.realpath(scratch), flags)
        points = []
        for point in stage.points(chosen):
            points.append(point)
            observer.progress("Scanning commits", len(points), len(chosen))
    if not any(point.totals.code_lines for point in points):
        raise CloneLensError("none of these commits has a source file here")
    notices = ["This clone is shallow: `git fetch --unshallow` brings the earlier commits."] * is_shallow
    return Trend(top_folder(roots), tuple(points), len(commits), tuple(notices))


def _commits(checkout: str, revisions: str, is_shallow: bool) -> list[Commit]:
    """Of `A..B` after the state that it began from, or of all that leads to one commit."""
    start, is_range, end = revisions.partition("..")
    names = [start or "HEAD", end.removeprefix(".") or "HEAD"] if is_range else [start]
    found = [commit for name in names if (commit := git.commit_of(checkout, name))]
    if len(found) < len(names):
        if not git.commit_of(checkout, "HEAD"):
            raise CloneLensError("this repository has no commit yet")
        advice = (
            f"this clone is shallow, so {git.FETCH_HISTORY}"
            if is_shallow
            else "give a commit, or a range such as v1.0..HEAD"
        )
        raise CloneLensError(f"unknown git ref in {revisions!r}; {advice}")
    if not is_range:
        return first_parents(checkout, found)
    later = first_parents(checkout, [found[1], f"^{found[0]}"])
    if not later:
        raise CloneLensError(f"there are no commits in {revisions!r}")
    # Not A itself, which may be on another branch and have code that these commits never had.
    return first_parents(checkout, found[1:], count=len(later) + 1)


def _is_lasting(scan: Scan) -> bool:
    """Downloaded models can change, and a file that the parser gave up on gets another chance."""
    return scan.profile != "deep" and not any(one.reason in PARSER_FAULTS for one in scan.skipped)


def _places_for_settings(checkout: str) -> Iterator[str]:
    """A scan obeys a settings file that git does not track, so each folder that git knows may have one."""
    folders = set(git.index_of(checkout))
    while folders := {os.path.dirname(path) for path in folders if len(path) > len(checkout)}:
        yield from (os.path.join(folder, name) for folder in folders for name in SETTINGS_FILES)


class _Stage:
    """A folder that holds one commit after another. Nothing in the checkout is touched."""

    def __init__(self, checkout: str, roots: Sequence[str], scratch: str, flags: Mapping[str, Any]) -> None:
        self._checkout, self._roots = checkout, roots
        self._top = os.path.join(scratch, os.path.basename(checkout) or "top")
        self._settings = Configuration(top_folder(roots), flags)
        self._flags = {name: value for name, value in flags.items() if name != "exclude"}
        self._files: git.Files = {}
        self._is_wanted: dict[str, bool] = {}
        os.makedirs(self._top)
        settings_files = {
            path: Path(path).read_bytes()
            for path in sorted({*_places_for_settings(checkout), *self._settings.files_read()})
            if os.path.isfile(path)
        }
        for path, content in settings_files.items():
            if is_inside(path, checkout):
                put_file(self._placed(path), content)
        # All that a commit's figures depend on. Patterns among the flags start from the working directory.
        self._manner = checkout, roots, flags, settings_files, os.getcwd()
        Path(scratch, SETTINGS_FILES[0]).touch()  # No settings file further up counts.

    def points(self, commits: Sequence[Commit]) -> Iterator[Point]:
        """A commit that an earlier run has scanned in the same way is not scanned again."""
        section = digest("trend", ascii((installed_version(), syntax_version(), self._manner)))
        with closing(Cache(cache_folder())) as cache:
            known = cache.get(section, (digest(one.hash) for one in commits))
            missing = [one.hash for one in commits if digest(one.hash) not in known]
            with closing(self._scans(missing)) as scans:
                for commit in commits:
                    if figures := known.get(key := digest(commit.hash)):
                        yield Point(commit, *msgpack.decode(figures, type=tuple[int, Totals]))
                        continue
                    scan = next(scans)
                    point = Point(commit, len(scan.families), replace(scan.totals, by_file={}))
                    if _is_lasting(scan):
                        cache.put(section, {key: msgpack.encode((point.families, point.totals))})
                    yield point

    def _scans(self, commits: Sequence[str]) -> Generator[Scan, None, None]:
        self._go_to(commits[0])
        with Engine(list(map(self._placed, self._roots)), self._flags) as engine:
            engine.update(engine.roots)
            folders = {os.path.dirname(self._checkout + path[len(self._top) :]) for path in engine.paths}
            with parsing_ahead(self._checkout, commits, folders, engine.settings.workers) as wait_for:
                yield engine.scan(likely_only=True)
                for commit in commits[1:]:
                    changed = self._go_to(commit)
                    files = engine.discover(engine.roots, anew=True)
                    wait_for(commit)
                    engine.read([path for path in files if path in changed or path not in engine.paths])
                    yield engine.scan(likely_only=True)

    def _go_to(self, commit: str) -> set[str]:
        """Returns the paths that were written."""
        files = {path: one for path, one in git.files_of(self._checkout, commit).items() if self._wants(path)}
        gone = [self._placed(path) for path in self._files.keys() - files.keys()]
        for path in gone:
            with suppress(OSError):
                os.remove(path)
                os.removedirs(os.path.dirname(path))  # A file may take the name of a folder.
        written = {path: one for path, one in files.items() if self._files.get(path) != one}
        for path, content in zip(written, git.blobs(self._checkout, list(written.values())), strict=True):
            put_file(self._placed(path), content)
        self._files = files
        return set(map(self._placed, written))

    def _wants(self, path: str) -> bool:
        """Other files than sources can show that a folder is vendored or generated."""
        if path not in self._is_wanted:
            is_near = any(
                is_inside(path, root) or is_inside(root, os.path.dirname(path)) for root in self._roots
            )
            is_media = (mimetypes.guess_type(path)[0] or "").startswith(_MEDIA) and not may_be_source(path)
            self._is_wanted[path] = (
                is_near
                and not is_media
                and is_plain(path[len(self._checkout) :])
                and os.path.basename(path) not in SETTINGS_FILES
                and not self._settings.excludes(path, False)
            )
        return self._is_wanted[path]

    def _placed(self, path: str) -> str:
        return self._top + path[len(self._checkout) :]
