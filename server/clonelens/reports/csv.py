"""Pairs as CSV."""

import csv
from collections.abc import Iterable
from types import SimpleNamespace

from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment
from clonelens.core.results import Pair
from clonelens.reports.findings import Findings
from clonelens.reports.report import Report

COLUMNS = ("path_a", "start_a", "end_a", "path_b", "start_b", "end_b", "score", "type", "confidence")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", " ")


def render(report: Report) -> str:
    return render_pairs(report.pairs(), report.base)


def render_findings(findings: Findings) -> str:
    pairs: dict[object, Pair] = {}
    for finding in findings.findings:
        for pair in finding.twins:
            pairs.setdefault(frozenset((pair.a.place, pair.b.place)), pair)
    return render_pairs(sorted(pairs.values(), key=lambda pair: -pair.score), findings.base)


def render_pairs(pairs: Iterable[Pair], base: str) -> str:
    return csv_text([COLUMNS, *(_row(pair, base) for pair in pairs)])


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    # The writer quotes only the line breaks that its own terminator holds, so it is given both.
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n").writerows(rows)
    return "".join(line[:-2] + "\n" for line in lines)


def csv_path(path: str) -> str:
    """The same file, spelled so that no spreadsheet takes it for a formula."""
    return f"./{path}" if path.startswith(_FORMULA_STARTS) else path


def _row(pair: Pair, base: str) -> tuple[object, ...]:
    return (*_cells(pair.a, base), *_cells(pair.b, base), pair.score, pair.type, pair.confidence)


def _cells(fragment: Fragment, base: str) -> tuple[str, int, int]:
    return csv_path(shown_path(fragment.path, base)), fragment.start_line, fragment.end_line
