"""The scan as JSON. Its size grows with members, not with their pairs."""

from collections import Counter
from collections.abc import Iterable

import msgspec

from clonelens.core.escaping import spelled_out
from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment
from clonelens.core.results import Family, Omission, Totals
from clonelens.reports.report import Report

VERSION = 1


def render(report: Report) -> str:
    scan = report.scan
    document = {
        "version": VERSION,
        "files": scan.files,
        "functions": scan.functions,
        "lines": scan.lines,
        "profile": scan.profile,
        "encoders": scan.encoders,
        "notices": [spelled_out(notice) for notice in scan.notices],
        "skipped": omission_records(scan.skipped, report.base),
        "left_out_counts": dict(sorted(Counter(omission.reason for omission in scan.left_out).items())),
        "not_read": {spelled_out(kind): count for kind, count in scan.not_read.items()},
        "totals": totals_record(scan.totals),
        "families": [family_record(family, report.base) for family in scan.families],
    }
    if report.against:
        document["against"] = spelled_out(report.against)
    if report.view.left_out:
        document["left_out"] = omission_records(scan.left_out, report.base)
    return json_text(document)


def json_text(document: object) -> str:
    return msgspec.json.format(msgspec.json.encode(document)).decode() + "\n"


def json_path(path: str, base: str) -> str:
    return spelled_out(shown_path(path, base))


def totals_record(totals: Totals) -> dict[str, float]:
    return {
        "code_lines": totals.code_lines,
        "compared_lines": totals.compared_lines,
        "copied_lines": totals.copied_lines,
        "removable_lines": totals.removable_lines,
        "copied_percent": round(totals.copied_percent, 2),
    }


def member_record(fragment: Fragment, base: str) -> dict[str, object]:
    return {
        "path": json_path(fragment.path, base),
        "name": fragment.name,
        "kind": fragment.kind,
        "start_line": fragment.start_line,
        "end_line": fragment.end_line,
        "language": fragment.language,
    } | ({"cell": fragment.cell} if fragment.cell else {})


def omission_records(omissions: Iterable[Omission], base: str) -> list[dict[str, object]]:
    return [
        {field: value for field, value in msgspec.structs.asdict(omission).items() if value}
        | {"path": json_path(omission.path, base)}
        for omission in omissions
    ]


def family_record(family: Family, base: str) -> dict[str, object]:
    return {
        "id": family.id,
        "type": family.type,
        "score": family.score,
        "confidence": family.confidence,
        "removable_lines": family.removable_lines,
        "members": [member_record(member, base) for member in family.members],
    }
