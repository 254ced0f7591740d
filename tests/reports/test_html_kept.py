import pytest

from clonelens.engine.engine import Engine
from clonelens.reports import html
from clonelens.reports.report import Report, render
from tests.support import SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH, write


def page(project, workers=None):
    with Engine([project], {"workers": workers} if workers else {}) as engine:
        engine.load()
        return render(Report(engine.scan(), engine.pairs, base=str(project), engine=engine), "html")


@pytest.mark.parametrize(("workers", "drawn_here"), [(None, 1), (1, 2)])
def test_other_processes_make_the_same_report(project, monkeypatch, tmp_path, workers, drawn_here):
    write(project, {"a.py": SETTLE, "b.py": SETTLE_RENAMED, "c.py": SHORTEST_PATH, "d.py": SHORTEST_PATH})
    alone, drawn, draw = page(project), [], html._family
    monkeypatch.setattr(html, "_family", lambda *given: drawn.append(given) or draw(*given))
    monkeypatch.setattr(html, "_FAMILIES_FOR_A_PROCESS", 1)
    monkeypatch.setattr("clonelens.core.spreading.usable_cores", lambda: 2)
    monkeypatch.setenv("CLONELENS_CACHE_DIR", str(tmp_path / "fresh"))
    assert page(project, workers) == alone and len(drawn) == drawn_here


def test_a_report_redoes_only_what_changed_and_equals_a_fresh_one(project, monkeypatch, tmp_path):
    write(project, {"a.py": SETTLE, "b.py": SETTLE_RENAMED, "c.py": SHORTEST_PATH, "d.py": SHORTEST_PATH})
    page(project)
    drawn, draw = [], html._family
    monkeypatch.setattr(html, "_family", lambda *given: drawn.append(given) or draw(*given))
    changes = [
        ({}, 0),
        ({"b.py": SETTLE_EDITED}, 1),
        ({"c.py": f"# A comment.\n{SHORTEST_PATH}"}, 1),
        ({"caller.py": "shortest_path(roads, 1, 2)\n"}, 1),
    ]
    for number, (files, redone) in enumerate(changes):
        write(project, files)
        drawn.clear()
        kept = page(project)
        assert len(drawn) == redone
        with monkeypatch.context() as fresh:
            fresh.setenv("CLONELENS_CACHE_DIR", str(tmp_path / f"fresh-{number}"))
            assert kept == page(project)
