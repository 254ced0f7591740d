"""Notices when a function is changed and the twins that it had when it was opened are not."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from clonelens.core.datatypes import Confidence, Function, Pair
from clonelens.diff.substance import substance
from clonelens.engine.engine import Engine
from clonelens.engine.parsing.parser import job
from clonelens.engine.parsing.process import Source
from clonelens.history.drift import changed_in_substance, missing_changes
from clonelens.history.lineage import edited_functions
from clonelens.lsp.documents import Document, split_lines
from clonelens.search.pairs import are_comparable

_COMPARED_TWINS = 100


class DriftTracker:
    """Follows one open document. Saving it changes nothing: the twins still lack the change."""

    def __init__(self, engine: Engine, document: Document) -> None:
        self._path = document.path
        self.opened_text = document.opened_text
        if document.text == document.opened_text:
            self._opened = engine.functions(document.path)
        else:
            source = Source(document.opened_text.encode(errors="replace"), document.language)
            [(_, parsed)] = engine.parser.parse([job(document.path, source, keeping=False)])
            self._opened = parsed.functions
        # By the name and body that each function was opened with, as of the last moment that it had them.
        self._twins: dict[tuple[str, int], list[Function]] = {}

    def update(
        self, engine: Engine, twins: Sequence[tuple[Function, list[Pair]]], is_complete: bool
    ) -> Iterator[tuple[Function, list[Function]]]:
        """Each drifted function with the twins that it left behind. `twins` are the document's, now."""
        current = engine.functions(self._path)
        if is_complete:
            unchanged = set(map(_identity, self._opened)) & set(map(_identity, current))
            self._twins |= {identity: [] for identity in unchanged}
            for function, pairs in twins:
                if _identity(function) in unchanged:
                    self._twins[_identity(function)] = [pair.b for pair in pairs]
        for before, after in edited_functions(self._opened, current):
            if is_complete and _identity(before) not in self._twins:
                self._twins[_identity(before)] = self._search(engine, before, after)
            earlier_twins = self._twins.get(_identity(before))
            if earlier_twins and after.accepted is None:
                behind = self._behind(engine, before, after, earlier_twins[:_COMPARED_TWINS])
                if behind:
                    yield after, behind

    def _search(self, engine: Engine, before: Function, after: Function) -> list[Function]:
        """For a function that was edited before all files had been read."""
        catalog = engine.catalog
        if self._path not in catalog.entries or after not in catalog.entries[self._path].compared:
            return []
        return [
            pair.b
            for pair in engine.find(replace(before, path=""))
            if pair.confidence is Confidence.LIKELY
            and are_comparable(after, pair.b)
            and pair.b in catalog.entries[pair.b.path].compared
        ]

    def _behind(
        self, engine: Engine, before: Function, after: Function, twins: list[Function]
    ) -> list[Function]:
        old = substance(
            before, "\n".join(split_lines(self.opened_text)[before.start_line - 1 : before.end_line])
        )
        new = substance(after, engine.source(after))
        if not changed_in_substance(old, new):
            return []
        present = {one.place: one for twin in twins if (one := _as_it_is_now(engine, twin, after))}
        return [
            twin
            for twin in present.values()
            if missing_changes(old, new, substance(twin, engine.source(twin)))
        ]


def _identity(function: Function) -> tuple[str, int]:
    return function.name, function.body.key


def _as_it_is_now(engine: Engine, twin: Function, edited: Function) -> Function | None:
    """None once it is gone or accepted."""
    candidates = [
        one
        for one in engine.functions(twin.path)
        if one.place != edited.place and (one.name == twin.name or one.body.key == twin.body.key)
    ]
    best = min(
        candidates,
        key=lambda one: (
            one.name != twin.name,
            one.body.key != twin.body.key,
            abs(one.start_line - twin.start_line),
        ),
        default=None,
    )
    return best if best and best.accepted is None else None
