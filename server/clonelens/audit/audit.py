"""The audit's workflow: from a loaded engine to ranked findings."""

import os
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct, field

from clonelens.audit.dismissals import is_dismissed
from clonelens.audit.missed_fixes import MissedFixes
from clonelens.audit.places import Today
from clonelens.audit.ranking import ranked
from clonelens.audit.siblings import disagreements
from clonelens.audit.suspicions import Suspicion
from clonelens.core.errors import CloneLensError
from clonelens.core.files import is_inside
from clonelens.core.fragments import Fragment
from clonelens.core.results import Confidence, Omission
from clonelens.diff.carrying import Obstacle
from clonelens.diff.patches import Edits
from clonelens.engine.engine import Engine
from clonelens.history import log
from clonelens.history.git import FETCH_HISTORY, commit_of, cut_off_commits
from clonelens.reports.findings import Rule
from clonelens.reports.wording import counted, location
from clonelens.workspace.checkout import checkout_of
from clonelens.workspace.git import git_answer

_LIKELY = 0.35
_MOST_TWINS = 10
_WITHOUT_HISTORY = "so missed fixes were not looked for"


class AuditFinding(Struct, frozen=True):
    """One copy that needs mending at `line`, and the `twins` that have what it lacks.

    `message` is one line of plain text. Findings of one `group` lack the same change, which `change` shows
    as `missing_lines` does. `edits` make it in the text of the fragment's file, unless an `obstacle`
    forbids. `score`,
    up to 1, ranks findings and is no probability. `identity` stays the same while the code only moves.
    """

    problem: Rule
    fragment: Fragment
    line: int
    message: str
    twins: tuple[Fragment, ...]
    commit: log.Commit | None
    score: float
    confidence: Confidence
    group: int
    change: Sequence[tuple[int, Sequence[str]]]
    edits: Edits
    obstacle: Obstacle | None
    identity: int


class Audit(Struct, frozen=True):
    """The most suspicious first. So many `commits` were read, beside merges.

    Paths are shown relative to `base`.
    """

    findings: tuple[AuditFinding, ...]
    commits: int = 0
    notices: tuple[str, ...] = ()
    skipped: tuple[Omission, ...] = ()
    base: str = field(default_factory=os.getcwd)


def audit(
    engine: Engine, paths: Sequence[str] = (), since: str | None = None, base: str | None = None
) -> Audit:
    """The copies that disagree with their twins anywhere in the workspace: all, or those at some `paths`.

    `since` is a git ref whose commits are left out.
    """
    base = base or os.getcwd()

    def is_judged(path: str) -> bool:
        return not paths or any(is_inside(path, one) for one in paths)

    notices: list[str] = []
    histories = dict(_histories(engine, since, notices))
    suspicions = [*_missed_fixes(engine, histories, is_judged, notices), *disagreements(engine)]
    # All are ranked before any is left out, since copies elsewhere bear on a finding's score.
    groups = [
        [one for one in group if is_judged(one.lack.fragment.path) and not is_dismissed(engine, one.lack)]
        for group in ranked(suspicions)
    ]
    # A group's weaker members go with the other possible findings.
    parts = [
        part
        for is_likely in (True, False)
        for group in groups
        if (part := [one for one in group if (one.weight >= _LIKELY) == is_likely])
    ]
    parts.sort(key=lambda part: -round(part[0].weight, 6))
    findings = tuple(_finding(one, number, base) for number, part in enumerate(parts, 1) for one in part)
    skipped = tuple(one for one in engine.skipped() if is_judged(one.path))
    return Audit(findings, sum(map(_count, histories.values())), tuple(notices), skipped, base)


def _histories(
    engine: Engine, since: str | None, notices: list[str]
) -> Iterator[tuple[str, list[log.Commit]]]:
    """The commits of each checkout that the workspace is in."""
    folders = (root if os.path.isdir(root) else os.path.dirname(root) for root in engine.roots)
    for checkout in dict.fromkeys(map(checkout_of, folders)):
        if checkout is None or git_answer(checkout, "rev-parse", "--git-dir") is None:
            why = "git is missing or cannot read this repository" if checkout else "this is no git repository"
            if since is not None:
                raise CloneLensError(f"--since needs history, and {why}")
            notices.append(f"{why[0].upper()}{why[1:]}, {_WITHOUT_HISTORY}.")
            continue
        start = None if since is None else commit_of(checkout, since)
        if since is not None and not start:
            raise CloneLensError(f"unknown git ref {since!r}; check its spelling, or get it with `git fetch`")
        if not (head := commit_of(checkout, "HEAD")):
            notices.append(f"This repository has no commit yet, {_WITHOUT_HISTORY}.")
            continue
        commits = log.commits_of(checkout, head, start, with_merges=True)
        if (cut_off := cut_off_commits(checkout)) and (
            not start or any(one.hash in cut_off for one in commits)
        ):
            notices.append(
                f"This clone is shallow, so fixes were looked for in {counted(_count(commits), 'commit')} "
                f"only: {FETCH_HISTORY}."
            )
        yield checkout, commits


def _count(commits: Sequence[log.Commit]) -> int:
    return sum(not one.is_merge for one in commits)


def _missed_fixes(
    engine: Engine,
    histories: dict[str, list[log.Commit]],
    is_judged: Callable[[str], bool],
    notices: list[str],
) -> list[Suspicion]:
    found: list[Suspicion] = []
    today = Today(engine) if any(histories.values()) else None
    for checkout, commits in histories.items():
        if today and commits:
            search = MissedFixes(engine, checkout, today)
            found += search.suspicions(commits, is_judged)
            if search.unjudged:
                notices.append(
                    "There is so much old code that only the most promising was judged, and not "
                    f"{counted(search.unjudged, 'more place')}: audit one folder or file to have more "
                    "of it judged."
                )
            if search.incomplete:
                notices.append(
                    f"This clone lacks files of {counted(search.incomplete, 'commit')}, whose fixes may be "
                    "missed: clone without --filter, or run `git fetch --refetch --no-filter`."
                )
    return found


def _finding(one: Suspicion, group: int, base: str) -> AuditFinding:
    lack = one.lack
    return AuditFinding(
        one.problem,
        lack.fragment,
        lack.fragment.line_of(lack.start),
        _message(one, base),
        one.twins[:_MOST_TWINS],
        one.commit,
        round(one.weight, 3),
        Confidence.LIKELY if one.weight >= _LIKELY else Confidence.POSSIBLE,
        group,
        lack.lines,
        lack.edits,
        lack.mend if isinstance(lack.mend, Obstacle) else None,
        lack.change,
    )


def _message(one: Suspicion, base: str) -> str:
    phrase = one.lack.nature.phrase
    twin = (
        f"{one.twins[0].name} at {location(one.twins[0], base)}" if one.twins else "a twin that is gone now"
    )
    majority = f"{one.agreeing:,} of {one.total:,} copies"
    if one.commit:
        support = f" {majority} have the change." if one.total else ""
        return (
            f"Commit {one.commit.hash[:8]} changed {twin} to {phrase}; this copy has the old code.{support}"
        )
    if one.problem is Rule.MISSED_RENAME:
        return f"In this copy of {twin}, {phrase}, but not here."
    return f"{majority} {phrase} here; this one does not."
