"""Pairs as BigCloneEval imports them: no header, and each file under the name of its own folder."""

import os

from clonelens.core.fragments import Fragment
from clonelens.reports.csv import csv_path, csv_text
from clonelens.reports.report import Report


def render(report: Report) -> str:
    return csv_text((*_cells(pair.a), *_cells(pair.b)) for pair in report.pairs())


def _cells(fragment: Fragment) -> tuple[str, str, int, int]:
    folder, name = os.path.split(fragment.path)
    return csv_path(os.path.basename(folder)), csv_path(name), fragment.start_line, fragment.end_line
