"""SARIF 2.1.0, for code scanning services and editors."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from clonelens import __version__
from clonelens.core.escaping import printable
from clonelens.core.files import shown_path
from clonelens.core.fragments import SNIPPET, Fragment
from clonelens.reports import wording
from clonelens.reports.findings import Finding, Findings, Rule, findings_of
from clonelens.reports.json import json_text
from clonelens.reports.line_hashes import line_hash
from clonelens.reports.report import Report

# GitHub keeps no more, and rejects a file with five times as many.
MOST_RESULTS = 5000

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ACCEPT = "To keep a deliberate copy, put the comment `clonelens: ignore` above it."
_MEND = (
    "Mend the copy or, where it differs on purpose, put the comment `clonelens: intended` above that line."
)
_RULES = {
    Rule.CLONE: (
        "A function or a block is a copy of another",
        f"Merge the copies, so that one fix reaches all. {_ACCEPT}",
    ),
    Rule.NEW_CLONE: ("A change adds a copy of some code", f"Reuse the existing code. {_ACCEPT}"),
    Rule.DRIFT: ("One copy was changed and its twins were not", "Make the same change there, or merge them."),
    Rule.MISSED_FIX: ("A commit changed a twin of this code, and not this copy", _MEND),
    Rule.ODD_ONE_OUT: ("This copy lacks what most of its twins have", _MEND),
    Rule.MISSED_RENAME: ("A name was replaced everywhere in this copy but at one place", _MEND),
}


def render(report: Report) -> str:
    return render_findings(findings_of(report), report.view.uncut)


def render_findings(findings: Findings, uncut: bool = False) -> str:
    results, notices = list(findings.findings), list(findings.notices)
    if len(results) > MOST_RESULTS and not uncut:
        notices.append(f"Only the {MOST_RESULTS:,} most severe of {len(results):,} results are listed.")
        results.sort(key=lambda one: (not one.fails, not one.is_likely, -one.fragment.lines))
        del results[MOST_RESULTS:]
    rules = [
        {
            "id": rule,
            "shortDescription": {"text": summary},
            "fullDescription": {"text": f"{summary}."},
            "help": {"text": remedy},
            "properties": {"tags": ["maintainability", "duplicate-code"]},
        }
        for rule, (summary, remedy) in _RULES.items()
    ]
    notifications = [{"level": "warning", "message": _message(notice)} for notice in notices] + [
        {
            "level": "error" if omission in findings.unjudged else "warning",
            "message": _message(f"Skipped ({wording.full_reason(omission)})"),
            "locations": [
                {"physicalLocation": {"artifactLocation": _artifact(omission.path, findings.base)}}
            ],
        }
        for omission in findings.skipped
    ]
    run = {
        "tool": {"driver": {"name": "clonelens", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(finding, findings.base) for finding in results],
    }
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _result(finding: Finding, base: str) -> dict[str, object]:
    twins = [pair for pair in finding.twins if pair.b.path != SNIPPET]
    places = [wording.location(pair.b, base) for pair in twins]
    fingerprints = {"clonelens/v1": finding.fingerprint}
    file = finding.fragment.file
    # Where we don't hold the text on disk, GitHub's upload action adds the hash.
    if finding.fragment.path != SNIPPET and not file.origin and not file.notebook_lines:
        fingerprints["primaryLocationLineHash"] = line_hash(file.text, finding.lines[0])
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(_RULES).index(finding.rule),
        "level": "error" if finding.fails else "warning" if finding.is_likely else "note",
        "message": _message(finding.full_message, *finding.diff.splitlines(), links=places),
        "locations": [_location(finding.fragment, base, finding.lines)],
        "relatedLocations": [
            _location(pair.b, base)
            | {
                "id": number,
                "message": _message(f"{wording.title(pair.b)} ({wording.likeness(pair)})"),
            }
            for number, pair in enumerate(twins, 1)
        ],
        "partialFingerprints": fingerprints,
    }


def _location(fragment: Fragment, base: str, lines: tuple[int, int] | None = None) -> dict[str, object]:
    first, last = lines or (fragment.start_line, fragment.end_line)
    region = {"startLine": first, "endLine": last}
    return {
        "physicalLocation": {"artifactLocation": _artifact(fragment.path, base), "region": region},
        "logicalLocations": [{"fullyQualifiedName": fragment.name, "kind": "function"}],
    }


def _artifact(path: str, base: str) -> dict[str, str]:
    shown = shown_path(path, base)
    if os.path.isabs(shown):  # On another drive.
        return {"uri": Path(shown).as_uri()}
    return {"uri": quote(os.fsencode(shown)), "uriBaseId": "%SRCROOT%"}


def _message(*lines: str, links: Sequence[str] = ()) -> dict[str, str]:
    """Even plain messages have syntax: square brackets make links, and braces make placeholders.

    GitHub shows a related location only where the message links to it. `links` names them in order.
    """
    text = "\n".join(printable(line) for line in lines)
    if links or "](" in text:
        text = _escaped(text)
    if links:
        embedded = (f"[{_escaped(printable(name))}]({number})" for number, name in enumerate(links, 1))
        first, *rest = text.split("\n")
        text = "\n".join([f"{first} See {', '.join(embedded)}.", *rest])
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _escaped(text: str) -> str:
    return re.sub(r"[\[\]\\]", r"\\\g<0>", text)
