"""Decides which changes fail, and words the result."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.files import shown_path
from clonelens.core.fragments import FragmentKind
from clonelens.core.results import Omission, Pair
from clonelens.diff.forms import logic_of
from clonelens.engine.engine import Engine
from clonelens.engine.grammars import PARSER_FAULTS
from clonelens.gate.copies import MOST_TWINS, NewCopy, outermost
from clonelens.history.drift import Drift
from clonelens.history.mending import drift_mends
from clonelens.history.missing_lines import missing_diff
from clonelens.history.present import NOT_FETCHED
from clonelens.reports.findings import Finding, Findings, Rule, describe, fingerprint_of
from clonelens.reports.patterns import are_opposites
from clonelens.reports.wording import counted, location
from clonelens.syntax.file_kinds import is_source
from clonelens.workspace.discovery import UNREADABLE

KINDS = {Rule.NEW_CLONE: "new", Rule.DRIFT: "drift"}

_OPPOSITES = "They look like opposite operations, so this does not fail."
_TOO_OLD = "The baseline is too old to know such copies, so this does not fail."
# The reasons for skipping a changed file that fail the gate, since nobody chose them.
_REMEDIES = dict.fromkeys(PARSER_FAULTS, "Split or simplify a file that cannot be parsed") | {
    UNREADABLE: "Give this user the right to read the file",
    NOT_FETCHED: "Widen the sparse checkout, or name the paths to judge",
}


class Changes(Struct, frozen=True):
    """What has happened since some past. `unread` files have changed, and `perhaps_unread` ones may have.

    The `excused` copies are new, but the release that recorded the past would have let them in.
    """

    copies: Sequence[NewCopy]
    drifts: Sequence[Drift]
    unread: Sequence[Omission]
    perhaps_unread: Sequence[Omission] = ()
    notices: Sequence[str] = ()
    excused: Sequence[NewCopy] = ()


def judge(
    changes: Changes,
    engine: Engine,
    is_judged: Callable[[str], bool],
    fail_on: Collection[str],
    since: str,
    base: str,
) -> Findings:
    """`since` names the past in the headline. Paths are shown from `base`."""
    seen: Counter[tuple[str, ...]] = Counter()

    def finding(
        rule: Rule, message: str, advice: str, twins: Sequence[Pair], diff: str = "", excuse: str = ""
    ) -> Finding:
        fragment = twins[0].a
        identity = (rule.value, shown_path(fragment.path, base), fragment.name)
        seen[identity] += 1
        if all(map(_do_opposite_things, twins)):
            excuse = _OPPOSITES
        return Finding(
            rule,
            f"{message} {excuse or advice}".rstrip(),
            fragment,
            tuple(twins[:MOST_TWINS]),
            fingerprint_of(*identity, seen[identity]),
            KINDS[rule] in fail_on and not excuse,
            diff,
        )

    def drift_finding(drift: Drift) -> Finding:
        pairs = engine.compare([(drift.fragment, one.twin) for one in drift.behind])
        pairs.sort(key=lambda pair: (pair.b.is_test, -pair.score, pair.b.place))
        first = next(one for one in drift.behind if one.twin is pairs[0].b)
        diff = missing_diff(drift, first, shown_path(first.twin.path, base))
        found = finding(Rule.DRIFT, _drift_message(pairs, base), "", pairs, diff)
        return replace(found, mends=drift_mends(engine, drift))

    copies = [
        finding(
            Rule.NEW_CLONE, describe(one.twins[0], base, one.count - 1), _advice(one), one.twins, "", excuse
        )
        for some, excuse in ((changes.copies, ""), (changes.excused, _TOO_OLD))
        for one in outermost(some)
    ]
    drifted = list(map(drift_finding, changes.drifts))
    skipped = [one for one in (*changes.unread, *changes.perhaps_unread) if is_judged(one.path)]
    unjudged = {one: remedy for one in changes.unread if is_judged(one.path) and (remedy := _remedy(one))}
    remedies = [
        f"{one}, or leave it out with the `exclude` setting." for one in dict.fromkeys(unjudged.values())
    ]
    counts = [counted(len(copies), "new copy") if copies else "no new copies"]
    counts += [counted(len(drifted), "drifted copy")] if drifted else []
    outcome = "Failed" if unjudged or any(one.fails for one in (*copies, *drifted)) else "Passed"
    rest = f", and {counted(len(unjudged), 'changed file')} could not be judged" if unjudged else ""
    return Findings(
        f"{outcome}: {' and '.join(counts)}{since}{rest}.",
        (*copies, *drifted),
        base,
        tuple(sorted(skipped, key=lambda one: one.path)),
        (*remedies, *changes.notices),
        tuple(unjudged),
        is_verdict=True,
    )


def _do_opposite_things(pair: Pair) -> bool:
    """The same code under the opposite name is a paste."""
    a, b = pair.a, pair.b
    return are_opposites(a, b) and (a.key != b.key or logic_of(a).blinded() != logic_of(b).blinded())


def _remedy(omission: Omission) -> str | None:
    """An unreadable folder that is not known to hold a source file is only named."""
    is_folder = omission.reason == UNREADABLE and not is_source(omission.path)
    return None if is_folder else _REMEDIES.get(omission.reason.partition(":")[0])


def _advice(copy: NewCopy) -> str:
    twin = copy.twins[0].b
    if twin.is_test:
        return "Keep one of them."
    if twin.kind is FragmentKind.BLOCK:
        return "Move what they share to one place, and use that in both."
    return "Keep one of them, and reuse it." if copy.is_twin_new else f"Reuse {twin.name}."


def _drift_message(twins: Sequence[Pair], base: str) -> str:
    twin = twins[0].b
    subject = f"its twin {twin.name} at {location(twin, base)}"
    lack = f"{subject} and {len(twins) - 1:,} more lack" if len(twins) > 1 else f"{subject} lacks"
    return f"{twins[0].a.name} was changed, and {lack} the change."
