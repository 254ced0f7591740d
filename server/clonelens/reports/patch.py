"""The mends of some findings, for `git apply`."""

from clonelens.history.mending import patch_for
from clonelens.reports.findings import Findings


def render_findings(findings: Findings) -> str:
    return patch_for([mend for finding in findings.findings for mend in finding.mends])
