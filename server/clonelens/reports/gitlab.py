"""GitLab's Code Quality report."""

from clonelens.core.escaping import printable
from clonelens.reports.findings import Finding, Findings, findings_of, fingerprint_of
from clonelens.reports.json import json_path, json_text
from clonelens.reports.report import Report
from clonelens.reports.wording import full_reason, location


def render(report: Report) -> str:
    return render_findings(findings_of(report))


def render_findings(findings: Findings) -> str:
    """The format has nothing but issues, so skipped files and notices become issues too."""
    base = findings.base
    issues = [
        _issue(
            finding.rule,
            _description(finding, base),
            _severity(finding),
            json_path(finding.fragment.path, base),
            {"begin": finding.lines[0], "end": finding.lines[1]},
            finding.fingerprint,
        )
        for finding in findings.findings
    ]
    remarks = [
        (
            "skipped",
            f"Not checked for clones ({full_reason(omission)}).",
            json_path(omission.path, base),
            omission in findings.unjudged,
        )
        for omission in findings.skipped
    ] + [("notice", notice, ".", False) for notice in findings.notices]
    issues += [
        _issue(
            check, text, "major" if fails else "info", path, {"begin": 1}, fingerprint_of(check, text, path)
        )
        for check, text, path, fails in remarks
    ]
    return json_text(issues)


def _issue(
    check: str, description: str, severity: str, path: str, lines: dict[str, int], fingerprint: str
) -> dict[str, object]:
    return {
        "description": printable(description),
        "check_name": f"clonelens/{check}",
        "fingerprint": fingerprint,
        "severity": severity,
        "location": {"path": path, "lines": lines},
    }


def _description(finding: Finding, base: str) -> str:
    """GitLab shows no related locations, so the text names the twin."""
    place = location(finding.twins[0].b, base) if finding.twins else ""
    return finding.full_message if place in finding.message else f"{finding.full_message} See {place}."


def _severity(finding: Finding) -> str:
    return "major" if finding.fails else "minor" if finding.is_likely else "info"
