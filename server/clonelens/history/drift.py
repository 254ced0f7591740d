"""Finds the copies that were changed while their twins were not. The gate and the editor both ask here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import compress

from msgspec import Struct

from clonelens.core.fragments import Fragment, Place
from clonelens.diff.forms import logic_of
from clonelens.diff.script import Script
from clonelens.history.missing import Missing, change_between, essentials, missing_edits
from clonelens.history.past import History
from clonelens.history.reasons import Reasons
from clonelens.history.relevance import concerns_twin
from clonelens.history.snapshots import Version
from clonelens.search.pairs import are_comparable

_MOST_TWINS = 10
_MOST_PASSED_OVER = 1000

# As it is, and as it was.
_Twin = tuple[Fragment, Version]


class LeftBehind(Struct, frozen=True):
    twin: Fragment
    edits: tuple[Missing, ...]


class Drift(Struct, frozen=True):
    """A fragment, what it was `before`, and the twins that lack the change."""

    fragment: Fragment
    before: Version
    behind: tuple[LeftBehind, ...]


def drifts(history: History, is_judged: Callable[[str], bool], once: bool = True) -> list[Drift]:
    """With `once`, a change is reported for only one copy that got it, and for nothing inside that."""
    changes = [one for one in (*_changes(history), *_block_changes(history)) if is_judged(one.fragment.path)]
    kinds = {one.fragment.place: one.kind for one in changes}
    alike = Counter(kinds.values())
    settled: set[tuple[Hashable, int]] = set()
    searched: set[tuple[Hashable, str]] = set()
    found: list[Drift] = []
    reported: defaultdict[str, list[Fragment]] = defaultdict(list)
    for done, change in enumerate(changes):
        history.engine.observer.progress("Looking for drift", done, len(changes))
        is_inner = any(other.overlaps(change.fragment) for other in reported[change.fragment.path])
        if once and (is_inner or (change.kind, change.before.outline) in searched):
            continue
        known: Iterator[_Twin]
        if change.twins:
            known = ((twin, old) for old in change.twins if (twin := history.later_block(old)))
        else:
            count = _MOST_TWINS + min(alike[change.kind], _MOST_PASSED_OVER)
            known = _with_ancestors(history, history.past.relatives(change.before, count, history))
        twins = _first_twins(change, (one for one in known if kinds.get(one[0].place) != change.kind))
        if not change.twins:
            twins = list(compress(twins, history.past.were_copies(change.before, [old for _, old in twins])))
        twins = [(twin, old) for twin, old in twins if (change.kind, twin.key) not in settled]
        if behind := tuple(_left_behind(history, change, twins)):
            reported[change.fragment.path].append(change.fragment)
            found.append(Drift(change.fragment, change.before, behind))
            settled |= {(change.kind, one.twin.key) for one in behind if once}
        if not change.twins:
            searched.add((change.kind, change.before.outline))
    return found


class _Change(Struct, frozen=True):
    """`kind` is equal for the same change to any copy. A block comes with the `twins` that it had."""

    fragment: Fragment
    before: Version
    script: Script
    kind: Hashable
    twins: Sequence[Version] = ()


def _changes(history: History) -> Iterator[_Change]:
    for path in history.changed:
        for fragment in history.engine.compared(path):
            before = history.ancestor(fragment)
            if before is None or (before.fragment and before.fragment.exact == fragment.exact):
                continue
            if (form := before.form) and (script := change_between(form, logic_of(fragment))):
                yield _Change(fragment, before, script, essentials(script))


def _block_changes(history: History) -> Iterator[_Change]:
    """Where a merge has left several versions of a block, the closest counts."""
    versions: defaultdict[Place, list[_Change | None]] = defaultdict(list)
    for before, twins in history.block_twins:
        if block := history.later_block(before):
            form = None if before.fragment and before.fragment.exact == block.exact else before.form
            script = change_between(form, logic_of(block)) if form else None
            change = _Change(block, before, script, essentials(script), twins) if script else None
            versions[block.place].append(change)
    for place in sorted(versions):
        if all(versions[place]):
            yield max(filter(None, versions[place]), key=lambda one: one.script.alike)


def _with_ancestors(history: History, functions: Iterable[Fragment]) -> Iterator[_Twin]:
    return ((one, ancestor) for one in functions if (ancestor := history.ancestor(one)))


def _first_twins(change: _Change, candidates: Iterable[_Twin]) -> list[_Twin]:
    twins: list[_Twin] = []
    bodies: set[int] = set()
    for twin, old in candidates:
        if are_comparable(twin, change.fragment):
            bodies.add(twin.key)
            if len(bodies) > _MOST_TWINS:
                break
            twins.append((twin, old))
    return twins


def _left_behind(history: History, change: _Change, twins: Iterable[_Twin]) -> Iterator[LeftBehind]:
    known: dict[Hashable, tuple[Missing, ...]] = {}
    for twin, old in twins:
        earlier = old.form if history.past.differs(twin.path) else None
        key = twin.exact, earlier and tuple(earlier.symbols)
        if key not in known:
            known[key] = tuple(missing_edits(change.script, earlier or logic_of(twin), twin))
        reasons = Reasons(history, change.script, change.fragment, known[key], twin)
        shared = [edit for edit in known[key] if not reasons.are_its_own(edit)]
        if shared and concerns_twin(change.script, change.fragment, shared, earlier or logic_of(twin), twin):
            yield LeftBehind(twin, tuple(shared))
