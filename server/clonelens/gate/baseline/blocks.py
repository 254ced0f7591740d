"""What an update of a baseline does for blocks, which are cut anew each time and have no name to go by."""

from collections import defaultdict
from collections.abc import Iterator

from clonelens.core.fragments import Fragment
from clonelens.diff.forms import logic_of
from clonelens.gate.baseline.past import Baseline
from clonelens.gate.baseline.records import (
    NO_DIGEST,
    BlockRecord,
    FileRecord,
    occurrences,
    spell_form,
    spell_outline,
    spell_place,
)
from clonelens.history.past import History
from clonelens.history.snapshots import Snapshot, Version, version_of
from clonelens.search.blocks.places import is_same_place


class KnownBlocks:
    """`today` has each recorded block as it is now and as it was, by the path where it is now."""

    def __init__(self, baseline: Baseline, history: History) -> None:
        self._baseline, self._history = baseline, history
        self.today: defaultdict[str, list[tuple[Fragment, Version]]] = defaultdict(list)
        for old in (one for path in baseline.block_records for one in baseline.blocks(path)):
            if block := history.later_block(old):
                self.today[block.path].append((block, old))

    def ancestor(self, block: Fragment) -> Version | None:
        """Its record. Old code that had none has an ancestor without a family, as a function would."""
        known = next((old for one, old in self.today[block.path] if is_same_place(one, block)), None)
        return known or (None if self._history.new_tokens(block).any() else Version(block.path, 0))

    def records(
        self, block: Fragment, family: str, file: Snapshot, is_seen: bool
    ) -> Iterator[BlockRecord | FileRecord]:
        """Unless the file `is_seen`, its older lines stay. Where they lack the block, it brings its own."""
        assert file.code
        own, name = version_of(block, file.code[1]), self._baseline.relative(block.path)
        if not own.outline:
            return
        earlier = sum(start < own.phrases.start for start in occurrences(own.outline, file.phrases))
        if not is_seen:
            lines = self._baseline.versions(block.path)
            held = max((len(list(occurrences(own.outline, one.phrases))) for one in lines), default=0)
            earlier = min(earlier, max(held - 1, 0))
            if not held:
                yield FileRecord(name, NO_DIGEST, spell_outline(own.outline, ()))
        yield BlockRecord(name, spell_place(own.outline, earlier), family, spell_form(logic_of(block)))
