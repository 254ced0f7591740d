"""Judges a history, and words the result."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from clonelens.core.files import shown_path
from clonelens.core.results import Omission, Pair
from clonelens.gate.copies import MOST_TWINS, NewCopy, new_copies
from clonelens.gate.hunks import missing_diff
from clonelens.history.drift import Drift, drifts
from clonelens.history.past import History
from clonelens.reports.findings import Finding, Findings, Rule, describe, fingerprint_of
from clonelens.reports.wording import counted, location

KINDS = {Rule.NEW_CLONE: "new", Rule.DRIFT: "drift"}


def judge(
    history: History,
    is_judged: Callable[[str], bool],
    fail_on: Collection[str],
    since: str,
    skipped: Sequence[Omission],
) -> Findings:
    """`since` names the past in the headline."""
    base = os.getcwd()
    seen: Counter[tuple[str, ...]] = Counter()

    def finding(rule: Rule, message: str, twins: Sequence[Pair], diff: str = "") -> Finding:
        fragment = twins[0].a
        identity = (rule.value, shown_path(fragment.path, base), fragment.name)
        seen[identity] += 1
        fingerprint = fingerprint_of(*identity, seen[identity])
        return Finding(
            rule, message, fragment, tuple(twins[:MOST_TWINS]), fingerprint, KINDS[rule] in fail_on, diff
        )

    def drift_finding(drift: Drift) -> Finding:
        pairs = history.engine.compare([(drift.fragment, one.twin) for one in drift.behind])
        pairs.sort(key=lambda pair: (pair.b.is_test, -pair.score, pair.b.place))
        first = next(one for one in drift.behind if one.twin is pairs[0].b)
        diff = missing_diff(drift, first, shown_path(first.twin.path, base))
        return finding(Rule.DRIFT, _drift_message(pairs, base), pairs, diff)

    copies = [
        finding(Rule.NEW_CLONE, _copy_message(one, base), one.twins) for one in new_copies(history, is_judged)
    ]
    drifted = list(map(drift_finding, drifts(history, is_judged)))
    findings = (*copies, *drifted)
    outcome = "Failed" if any(one.fails for one in findings) else "Passed"
    counts = [counted(len(copies), "new copy") if copies else "no new copies"]
    counts += [counted(len(drifted), "drifted copy")] if drifted else []
    return Findings(
        f"{outcome}: {' and '.join(counts)}{since}.",
        findings,
        base,
        tuple(omission for omission in skipped if is_judged(omission.path)),
    )


def _copy_message(copy: NewCopy, base: str) -> str:
    twin = copy.twins[0].b
    if twin.is_test:
        advice = "Keep one of them."
    else:
        advice = "Keep one of them, and reuse it." if copy.is_twin_new else f"Reuse {twin.name}."
    return f"{describe(copy.twins[0], base, copy.count - 1)} {advice}"


def _drift_message(twins: Sequence[Pair], base: str) -> str:
    twin = twins[0].b
    subject = f"its twin {twin.name} at {location(twin, base)}"
    lack = f"{subject} and {len(twins) - 1:,} more lack" if len(twins) > 1 else f"{subject} lacks"
    return f"{twins[0].a.name} was changed, and {lack} the change."
