"""Single findings, which is how code review tools, and the gate, see clones."""

import os
from collections import Counter, defaultdict
from enum import StrEnum
from importlib import import_module

from msgspec import Struct, field
from xxhash import xxh3_128_hexdigest

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.results import Confidence, Family, Omission, Pair, Relation
from clonelens.diff.patches import Mend
from clonelens.reports import wording
from clonelens.reports.report import Report

# Each is a module of this package with `render_findings(findings)`.
FINDING_FORMATS = ("csv", "sarif", "html", "markdown", "gitlab")
_MOST_TWINS = 10


class Rule(StrEnum):
    CLONE = "clone"
    NEW_CLONE = "new-clone"
    DRIFT = "drift"
    MISSED_FIX = "missed-fix"
    ODD_ONE_OUT = "odd-one-out"
    MISSED_RENAME = "missed-rename"


class Finding(Struct, frozen=True):
    """Something to say about one function. In each of `twins`, `a` is that function; the first matters most.

    `message` is one line of plain text. `fingerprint` is unique in a report, and stays the same when code
    only moves. `diff` is plain text with `-` and `+` lines, to show in place of the difference from the twin.
    `mends` are the edits that would settle it. `line` is where, if it is about one line of the function. Its
    `message` then has code between backticks. `cause` is one line about the commit behind it.
    """

    rule: Rule
    message: str
    fragment: Fragment
    twins: tuple[Pair, ...]
    fingerprint: str
    fails: bool = False
    diff: str = ""
    mends: tuple[Mend, ...] = ()
    line: int | None = None
    cause: str = ""

    @property
    def lines(self) -> tuple[int, int]:
        """The first and the last."""
        return (self.line, self.line) if self.line else (self.fragment.start_line, self.fragment.end_line)

    @property
    def full_message(self) -> str:
        return f"{self.message} {self.cause}" if self.cause else self.message

    @property
    def is_likely(self) -> bool:
        return not self.twins or self.twins[0].confidence is Confidence.LIKELY


class Findings(Struct, frozen=True):
    """A report's worth, with its result in one sentence. Paths are shown relative to `base`.

    `unjudged` are those of the `skipped` files that fail the gate. In each pair of `advice`, `b` seems to do
    the job of the new function `a`. The gate's report `is_verdict`.
    """

    headline: str
    findings: tuple[Finding, ...]
    base: str = field(default_factory=os.getcwd)
    skipped: tuple[Omission, ...] = ()
    notices: tuple[str, ...] = ()
    unjudged: tuple[Omission, ...] = ()
    advice: tuple[Pair, ...] = ()
    is_verdict: bool = False

    @property
    def fails(self) -> bool:
        return bool(self.unjudged) or any(finding.fails for finding in self.findings)


def render_findings(findings: Findings, format_name: str) -> str:
    text: str = import_module(f"clonelens.reports.{format_name}").render_findings(findings)
    return text


def findings_of(report: Report) -> Findings:
    """One finding for each copy, since a review shows only those in the files that it touches."""
    scan = report.scan
    families = scan.families if report.view.possible else wording.at_level(scan.families, Confidence.LIKELY)
    twins: dict[object, tuple[Family, list[Pair]]] = {}
    for family in families:
        for place, pairs in _closest_twins(family).items():
            twins.setdefault(place, (family, pairs))
    seen: Counter[str] = Counter()
    findings = []
    for family, pairs in sorted(twins.values(), key=lambda entry: entry[1][0].a.place):
        fragment = pairs[0].a
        if fragment.library is None:
            identity = f"{report.path(fragment.path)}\0{fragment.name}"
            seen[identity] += 1
            fingerprint = fingerprint_of(identity, seen[identity])
            message = describe(pairs[0], report.base, len(family.members) - 2)
            findings.append(Finding(Rule.CLONE, message, fragment, tuple(pairs[:_MOST_TWINS]), fingerprint))
    headline = wording.headline(scan, report.against)
    return Findings(headline, tuple(findings), report.base, scan.skipped, scan.notices)


def fingerprint_of(*parts: object) -> str:
    return xxh3_128_hexdigest("\0".join(map(str, parts)).encode(errors="backslashreplace"))


def describe(pair: Pair, base: str, others: int = 0) -> str:
    """Says whose copy `pair.a` is."""
    likeness = wording.likeness(pair)
    is_weak = likeness.relation is Relation.SIMILAR
    verb = (
        "is a copy of"
        if pair.confidence is Confidence.LIKELY
        else "resembles"
        if is_weak
        else "may be a copy of"
    )
    more = f", and of {others:,} more" if others else ""
    subject = f"A {wording.title(pair.a)}" if pair.a.kind is FragmentKind.BLOCK else pair.a.name
    twin = f"a {wording.title(pair.b)}" if pair.b.kind is FragmentKind.BLOCK else pair.b.name
    return f"{subject} {verb} {twin} at {wording.location(pair.b, base)} ({likeness}){more}."


def _closest_twins(family: Family) -> dict[object, list[Pair]]:
    twins: defaultdict[object, list[Pair]] = defaultdict(list)
    for pair in sorted(family.pairs, key=lambda pair: -pair.score):
        twins[pair.a.place].append(pair)
        twins[pair.b.place].append(pair.reversed())
    return twins
