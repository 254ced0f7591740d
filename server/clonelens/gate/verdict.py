"""Judges a history, and words the result."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from clonelens.core.datatypes import Omission
from clonelens.core.files import shown_path
from clonelens.gate.copies import NewCopy, new_copies
from clonelens.gate.drift import Drift, drifts
from clonelens.gate.history import History
from clonelens.reports.findings import Finding, Findings, Rule, describe, fingerprint_of
from clonelens.reports.wording import counted, location

KINDS = {Rule.NEW_CLONE: "new", Rule.DRIFT: "drift"}


def judge(
    history: History,
    is_judged: Callable[[str], bool],
    fail_on: Collection[str],
    since: str,
    skipped: Sequence[Omission],
    base: str,
) -> Findings:
    """`since` names the past in the headline, and paths are shown relative to `base`."""
    seen: Counter[tuple[str, ...]] = Counter()

    def finding(rule: Rule, message: str, found: NewCopy | Drift, diff: str = "") -> Finding:
        identity = (rule.value, shown_path(found.function.path, base), found.function.name)
        seen[identity] += 1
        fingerprint = fingerprint_of(*identity, seen[identity])
        return Finding(rule, message, found.function, found.twins, fingerprint, KINDS[rule] in fail_on, diff)

    copies = [
        finding(Rule.NEW_CLONE, _copy_message(history, one, base), one)
        for one in new_copies(history, is_judged)
    ]
    drifted = [
        finding(Rule.DRIFT, _drift_message(one, base), one, one.diff)
        for one in drifts(history, is_judged, base)
    ]
    findings = (*copies, *drifted)
    outcome = "Failed" if any(one.fails for one in findings) else "Passed"
    counts = [counted(len(copies), "new copy") if copies else "no new copies"]
    counts += [counted(len(drifted), "drifted copy")] if drifted else []
    return Findings(
        f"{outcome}: {' and '.join(counts)}{since}.",
        findings,
        history.engine.source,
        base,
        tuple(omission for omission in skipped if is_judged(omission.path)),
    )


def _copy_message(history: History, copy: NewCopy, base: str) -> str:
    twin = copy.twins[0].b
    if twin.is_test:
        advice = "Keep one of them."
    else:
        advice = f"Reuse {twin.name}." if history.novelty(twin) < 2 else "Keep one of them, and reuse it."
    return f"{describe(copy.twins[0], base, copy.count - 1)} {advice}"


def _drift_message(drift: Drift, base: str) -> str:
    twin = drift.twins[0].b
    subject = f"its twin {twin.name} at {location(twin, base)}"
    lack = f"{subject} and {drift.count - 1:,} more lack" if drift.count > 1 else f"{subject} lacks"
    return f"{drift.function.name} was changed, and {lack} the change."
