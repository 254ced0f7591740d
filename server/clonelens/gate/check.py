"""The gate's workflow: chooses the past, reads the workspace, and judges or records it."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.files import is_inside, shown_path
from clonelens.core.progress import Observer
from clonelens.engine.engine import Engine
from clonelens.gate.baseline.file import DEFAULT_NAME, read_baseline, write_baseline
from clonelens.gate.baseline.past import Baseline
from clonelens.gate.baseline.records import CopyRecord, Record, Version1Record
from clonelens.gate.baseline.updating import updated_records
from clonelens.gate.verdict import judge
from clonelens.history.commits import since_commit
from clonelens.history.git import merge_base
from clonelens.reports.findings import Findings
from clonelens.reports.wording import counted
from clonelens.syntax.file_kinds import may_be_source
from clonelens.workspace.discovery import top_folder
from clonelens.workspace.ignore import checkout_of


class Check(Struct, frozen=True):
    """`paths` are absolute, and are judged against the whole repository. `flags` are settings."""

    paths: Sequence[str]
    flags: Mapping[str, Any]
    observer: Observer
    fail_on: Collection[str] = ("new",)

    def against_base(self, ref: str) -> Findings:
        if (checkout := checkout_of(top_folder(self.paths))) is None:
            raise CloneLensError("--base needs a git repository, and this is none; --baseline works without")
        commit = merge_base(checkout, ref)
        with self._loaded(checkout) as engine:
            history, skipped = since_commit(engine, checkout, commit)
            return judge(history, self._is_judged(), self.fail_on, f" since {ref}", skipped)

    def against_baseline(self, named: str | None) -> Findings:
        """Without a named file or the default one, every copy is new."""
        file = self.baseline_file(named)
        is_first = named is None and not os.path.lexists(file)
        if is_first and set(self.fail_on) == {"drift"}:
            raise CloneLensError("drift needs something to compare with; give --base REF or --baseline FILE")
        records = [] if is_first else read_baseline(file)
        with self._loaded(root := self._root(file, records)) as engine:
            history = Baseline(engine, root, records, _is_gone).history()
            since = "" if is_first else f" since {shown_path(os.path.abspath(file))}"
            result = judge(history, self._is_judged(), self.fail_on, since, engine.skipped())
        if is_first and result.findings:
            hint = "Every copy counts as new. To allow the old ones, use --base REF or --update-baseline."
            return replace(result, notices=(hint,))
        return result

    def update_baseline(self, named: str | None) -> Findings:
        file = self.baseline_file(named)
        is_absent = not os.path.lexists(file) or (os.path.isfile(file) and not os.path.getsize(file))
        records = [] if is_absent else read_baseline(file)
        with self._loaded(root := self._root(file, records)) as engine:
            is_judged = self._is_judged()
            records = updated_records(Baseline(engine, root, records, _is_gone), records, is_judged)
            write_baseline(file, records)
            skipped = tuple(one for one in engine.skipped() if is_judged(one.path))
        families = [
            one.family for one in records if isinstance(one, CopyRecord | Version1Record) and one.family
        ]
        counts = f"{counted(len(families), 'copy')} in {counted(len(set(families)), 'family')}"
        return Findings(f"Recorded {counts} in {shown_path(os.path.abspath(file))}.", (), skipped=skipped)

    def baseline_file(self, named: str | None) -> str:
        return os.path.join(self._project(), DEFAULT_NAME) if named is None else named

    def _project(self) -> str:
        top, here = top_folder(self.paths), os.path.realpath(".")
        return checkout_of(top) or (here if is_inside(top, here) else top)

    def _root(self, file: str, records: Sequence[Record]) -> str:
        """Without git, a baseline further up tells where the project starts, if its paths fit there."""
        root, above = self._project(), os.path.dirname(os.path.realpath(file))
        if checkout_of(root) or root == above or not is_inside(root, above):
            return root
        names = {record.path for record in records}
        return max(
            root, above, key=lambda folder: sum(os.path.isfile(os.path.join(folder, name)) for name in names)
        )

    def _is_judged(self) -> Callable[[str], bool]:
        files, folders = (
            set(self.paths),
            tuple(os.path.join(path, "") for path in self.paths if os.path.isdir(path)),
        )
        return lambda path: path in files or path.startswith(folders)

    @contextmanager
    def _loaded(self, root: str) -> Iterator[Engine]:
        with Engine([root], self.flags, self.observer) as engine:
            # As in a scan, naming a folder overrides the rules that would hide it.
            hidden = [path for path in self.paths if os.path.isdir(path) and not engine.admits_folder(path)]
        with Engine([root, *hidden], self.flags, self.observer) as engine:
            engine.encoders()  # A missing model is an error even when nothing changed.
            engine.load()
            files = (*engine.paths, *(omission.path for omission in engine.skipped()))
            # A hook may name only files that the settings leave out.
            is_named = any(map(may_be_source, filter(os.path.isfile, self.paths)))
            if not is_named and not any(map(self._is_judged(), files)):
                where = shown_path(self.paths[0])
                raise CloneLensError(f"no source file in a supported language was found in {where}")
            yield engine


def _is_gone(path: str) -> bool:
    return not os.path.isfile(path)
