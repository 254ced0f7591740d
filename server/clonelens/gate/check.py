"""The gate's workflow: chooses the past, reads the workspace, and judges or records it."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.files import is_inside, shown_path, sole_update
from clonelens.core.progress import Observer
from clonelens.core.settings import SettingsReader
from clonelens.core.text import decode
from clonelens.engine.engine import Engine
from clonelens.gate.advice import advised
from clonelens.gate.baseline.file import (
    DEFAULT_NAME,
    parse_baseline,
    read_baseline_text,
    write_baseline,
)
from clonelens.gate.baseline.judging import SinceBaseline
from clonelens.gate.baseline.origin import Origin
from clonelens.gate.baseline.past import Baseline
from clonelens.gate.baseline.records import InFamily, OfFile, Record, Version1Remains, label_of
from clonelens.gate.baseline.updating import Update
from clonelens.gate.copies import new_copies
from clonelens.gate.verdict import Changes, judge
from clonelens.history.commits import Commits
from clonelens.history.drift import drifts
from clonelens.history.git import blobs, commits_named, index_of, merge_bases
from clonelens.history.present import Present
from clonelens.history.stored_settings import settings_reader
from clonelens.reports.findings import Findings
from clonelens.reports.wording import counted
from clonelens.syntax.file_kinds import may_be_source
from clonelens.workspace.checkout import checkout_of
from clonelens.workspace.discovery import top_folder
from clonelens.workspace.ignore import project_top
from clonelens.workspace.migrations import MIGRATION


class Check(Struct, frozen=True):
    """`paths` are absolute, and are judged against the whole repository. `flags` are settings.

    With `is_staged`, git's index stands in for the working tree. With `shows_from_top`, the result's paths
    start from the top of the project and not from the working directory.
    """

    paths: Sequence[str]
    flags: Mapping[str, Any]
    observer: Observer
    fail_on: Collection[str] = ("new",)
    is_staged: bool = False
    advises_with_model: bool = False
    shows_from_top: bool = False

    def against_base(self, *refs: str, is_exact: bool = False) -> Findings:
        """What any of the refs had when HEAD left it is known or, with `is_exact`, what it has."""
        checkout = self._checkout("--base")
        commits, is_judged = (commits_named if is_exact else merge_bases)(checkout, refs), self._is_judged()
        with self._loaded(checkout, self.paths) as present:
            past = Commits(present, commits)
            history = past.history()
            changes = Changes(new_copies(history, is_judged), drifts(history, is_judged), past.unread())
            result = self._judged(changes, present, f" since {' and '.join(refs)}")
            return advised(result, history, is_judged, self.advises_with_model)

    def against_baseline(self, named: str | None) -> Findings:
        """Without a named file or the default one, every copy is new, or every staged one."""
        file, is_judged = self.baseline_file(named), self._is_judged()
        text = self._staged_text(file) if self.is_staged else None
        is_first = named is None and text is None and (self.is_staged or not os.path.lexists(file))
        if is_first and self.is_staged:
            return self.against_base("HEAD")
        if is_first and set(self.fail_on) == {"drift"}:
            raise CloneLensError("drift needs something to compare with; give --base REF or --baseline FILE")
        text = read_baseline_text(file) if text is None and not is_first else text
        records = [] if text is None else parse_baseline(text, shown_path(file))
        with self._loaded(self._root(file, records), self.paths) as present:
            origin = Origin(present, file, text, Version1Remains() in records)
            changes = SinceBaseline(Baseline(present, records, origin), origin, is_judged).changes()
            since = "" if is_first else f" since {shown_path(os.path.abspath(file))}"
            result = self._judged(changes, present, since)
        if is_first and result.findings:
            hint = "Every copy counts as new. To allow the old ones, use --base REF or --update-baseline."
            return replace(result, notices=(*result.notices, hint))
        return result

    def update_baseline(self, named: str | None) -> Findings:
        file, is_judged = self.baseline_file(named), self._is_judged()
        with sole_update(os.path.realpath(file)):
            is_absent = not os.path.lexists(file) or (os.path.isfile(file) and not os.path.getsize(file))
            text = None if is_absent else read_baseline_text(file)
            records = [] if text is None else parse_baseline(text, shown_path(file))
            with self._loaded(self._root(file, records), ()) as present:
                origin = Origin(present, file, text, Version1Remains() in records)
                records = Update(Baseline(present, records, origin), is_judged).records()
                write_baseline(file, records)
                skipped = tuple(one for one in present.skipped() if is_judged(one.path))
        families = [label_of(one.family) for one in records if isinstance(one, InFamily) and one.family]
        counts = f"{counted(len(families), 'copy')} in {counted(len(set(families)), 'family')}"
        return Findings(f"Recorded {counts} in {shown_path(os.path.abspath(file))}.", (), skipped=skipped)

    def baseline_file(self, named: str | None) -> str:
        return os.path.join(self.project(), DEFAULT_NAME) if named is None else named

    def project(self) -> str:
        return project_top(top_folder(self.paths))

    def _judged(self, changes: Changes, present: Present, since: str) -> Findings:
        base = self.project() if self.shows_from_top else os.getcwd()
        return judge(changes, present.engine, self._is_judged(), self.fail_on, since, base)

    def _staged_text(self, file: str) -> str | None:
        checkout = self._checkout("--staged")
        staged = index_of(checkout).get(os.path.realpath(file))
        if staged and not staged.object_id:
            raise CloneLensError(f"{shown_path(file)} has a merge conflict; keep both sides, and stage it")
        return decode(next(blobs(checkout, [staged.object_id]))) if staged and staged.object_id else None

    def _checkout(self, option: str) -> str:
        if (checkout := checkout_of(top_folder(self.paths))) is None:
            raise CloneLensError(
                f"{option} needs a git repository, and this is none; --baseline works without"
            )
        return checkout

    def _root(self, file: str, records: Sequence[Record]) -> str:
        """Without git, a baseline further up tells where the project starts, if its paths fit there."""
        root, above = self.project(), os.path.dirname(os.path.realpath(file))
        if checkout_of(root) or root == above or not is_inside(root, above):
            return root
        names = {record.path for record in records if isinstance(record, OfFile)}
        return max(
            root, above, key=lambda folder: sum(os.path.isfile(os.path.join(folder, name)) for name in names)
        )

    def _is_judged(self) -> Callable[[str], bool]:
        named, folders = set(self.paths), tuple(os.path.join(path, "") for path in self.paths)
        return lambda path: path in named or path.startswith(folders)

    @contextmanager
    def _loaded(self, root: str, named: Collection[str]) -> Iterator[Present]:
        if self.is_staged:
            self._checkout("--staged")
        reader = settings_reader(root, self.is_staged)
        with Engine([root, *self._hidden_folders(root, reader)], self.flags, self.observer, reader) as engine:
            engine.encoders()  # A missing model is an error even when nothing changed.
            present = Present(engine, self.flags, self.is_staged, named)
            files = (*engine.paths, *(omission.path for omission in present.skipped()))
            # A hook may name only files that the settings leave out, and a commit may hold no source yet.
            is_named = any(map(may_be_source, filter(os.path.isfile, self.paths)))
            if not is_named and not self.is_staged and not any(map(self._is_judged(), files)):
                where = shown_path(self.paths[0])
                raise CloneLensError(f"no source file in a supported language was found in {where}")
            yield present

    def _hidden_folders(self, root: str, reader: SettingsReader) -> list[str]:
        """As in a scan, naming a folder overrides the rules that would hide it or its files."""
        folders = [path for path in self.paths if path != root and os.path.isdir(path)]
        if not folders:
            return []
        with Engine([root], self.flags, self.observer, reader) as engine:
            empty = [path for path in folders if not engine.discover([path])]
            frozen = [one.path for one in engine.passed_over().values() if one.reason == MIGRATION]
            return [
                path
                for path in folders
                if path in empty
                or not engine.admits_folder(path)
                or any(is_inside(one, path) for one in frozen)
            ]
