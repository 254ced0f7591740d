"""SARIF 2.1.0, for code scanning services and editors."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from clonelens import __version__
from clonelens.core.escaping import printable
from clonelens.core.files import shown_path
from clonelens.core.fragments import SNIPPET, Fragment
from clonelens.reports import wording
from clonelens.reports.findings import Finding, Findings, Rule, findings_of
from clonelens.reports.json import json_text
from clonelens.reports.report import Report

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ACCEPT = "To keep a deliberate copy, put the comment `clonelens: ignore` above it."
_RULES = {
    Rule.CLONE: (
        "A function is a copy of another",
        f"Merge the copies, so that one fix reaches all. {_ACCEPT}",
    ),
    Rule.NEW_CLONE: ("A change adds a copy of a function", f"Reuse the existing function. {_ACCEPT}"),
    Rule.DRIFT: ("One copy was changed and its twins were not", "Make the same change there, or merge them."),
}


def render(report: Report) -> str:
    return render_findings(findings_of(report))


def render_findings(findings: Findings) -> str:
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
    notifications = [{"level": "warning", "message": _message(notice)} for notice in findings.notices] + [
        {
            "level": "warning",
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
        "results": [_result(finding, findings.base) for finding in findings.findings],
    }
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _result(finding: Finding, base: str) -> dict[str, object]:
    twins = (pair for pair in finding.twins if pair.b.path != SNIPPET)
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(_RULES).index(finding.rule),
        "level": "error" if finding.fails else "warning" if finding.is_likely else "note",
        "message": _message(finding.message, *finding.diff.splitlines()),
        "locations": [_location(finding.fragment, base)],
        "relatedLocations": [
            _location(pair.b, base)
            | {
                "id": number,
                "message": _message(f"{pair.b.name} ({wording.likeness(pair.type, pair.score)})"),
            }
            for number, pair in enumerate(twins, 1)
        ],
        "partialFingerprints": {"clonelens/v1": finding.fingerprint},
    }


def _location(fragment: Fragment, base: str) -> dict[str, object]:
    region = {"startLine": fragment.start_line, "endLine": fragment.end_line}
    return {
        "physicalLocation": {"artifactLocation": _artifact(fragment.path, base), "region": region},
        "logicalLocations": [{"fullyQualifiedName": fragment.name, "kind": "function"}],
    }


def _artifact(path: str, base: str) -> dict[str, str]:
    shown = shown_path(path, base)
    if os.path.isabs(shown):  # On another drive.
        return {"uri": Path(shown).as_uri()}
    return {"uri": quote(os.fsencode(shown)), "uriBaseId": "%SRCROOT%"}


def _message(*lines: str) -> dict[str, str]:
    """Even plain messages have syntax: square brackets make links, and braces make placeholders."""
    text = "\n".join(printable(line) for line in lines)
    if "](" in text:
        text = re.sub(r"[\[\]\\]", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}
