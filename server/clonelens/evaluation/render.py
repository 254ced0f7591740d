"""Results as text, JSON, Markdown and HTML."""

import re
from collections.abc import Callable, Sequence

from clonelens.core.escaping import printable
from clonelens.evaluation import plots
from clonelens.evaluation.results import Metric, Result
from clonelens.reports.columns import in_columns
from clonelens.reports.json import json_text
from clonelens.reports.markdown_text import plain
from clonelens.reports.page import escape, page, table, tiles
from clonelens.reports.wording import counted

# The first row holds the headers.
Table = list[list[str]]

_LISTED_MISTAKES = 200
_BARE_PIPE = re.compile(r"(?<!\\)\|")
_STYLE = """
.figures { display: flex; flex-wrap: wrap; gap: 16px 48px; align-items: flex-start; margin: 12px 0; }
.figures > * { max-width: 100%; }
.figures :is(th, td):not(:first-child) { text-align: right; }
"""


def render_text(results: Sequence[Result]) -> str:
    blocks = []
    for result in results:
        blocks.append("\n".join(map(printable, [result.name, _conditions(result), *result.notes])))
        blocks += map(aligned, _tables(result))
    return "\n\n".join(blocks) + "\n"


def render_json(results: Sequence[Result]) -> str:
    return json_text({"version": 1, "results": [_document(result) for result in results]})


def render_markdown(results: Sequence[Result]) -> str:
    blocks = []
    for result in results:
        blocks += [f"## {plain(result.name)}", " ".join(map(plain, [_conditions(result), *result.notes]))]
        blocks += map(markdown_table, _tables(result))
    return "\n\n".join(blocks) + "\n"


def render_html(results: Sequence[Result]) -> str:
    return page("Clone detection accuracy", "\n".join(map(_section, results)), plots.STYLE + _STYLE)


RENDERERS: dict[str, Callable[[Sequence[Result]], str]] = {
    "text": render_text,
    "json": render_json,
    "markdown": render_markdown,
    "html": render_html,
}


def markdown_table(rows: Table) -> str:
    """Only the first column can hold users' text. There a `|` needs its escape even in a code span."""
    lines = [" | ".join(["| " + _BARE_PIPE.sub(r"\\|", plain(row[0])), *row[1:]]) + " |" for row in rows]
    return "\n".join([lines[0], "|---|" + "---:|" * (len(rows[0]) - 1), *lines[1:]])


def aligned(rows: Table) -> str:
    return "\n".join(f"  {line}" for line in in_columns(rows, figures=True))


def share(value: float) -> str:
    """Only a perfect figure reads 100.0%."""
    return f"{value if value >= 1 else min(value, 0.999):.1%}"


def _conditions(result: Result) -> str:
    settings = result.settings
    encoders = settings["encoders"]
    assert isinstance(encoders, list)
    threshold = "" if settings["min_score"] is None else f"min-score {settings['min_score']:g}, "
    return (
        f"{counted(result.functions, 'function')} in {result.seconds:.1f} s, with the {settings['profile']} "
        f"profile ({', '.join(encoders)}{'' if settings['align'] else ', no alignment'}), "
        f"{threshold}top-n {settings['top_n']}."
    )


def _tables(result: Result) -> list[Table]:
    """The figures for all the data; then those for parts of it, as a grid where that is more compact."""
    scopes: dict[str, dict[str, Metric]] = {}
    for metric in result.metrics:
        name, _, scope = metric.name.partition(":")
        scopes.setdefault(scope, {})[name] = metric
    whole = scopes.pop("")
    columns = [name for name in whole if any(name in part for part in scopes.values())]
    is_grid = len(scopes) > 1 and len(columns) > 1
    listed = [["metric", "value", "95% interval", "count"]] + [
        [one.name, share(one.value), f"{one.low * 100:.1f} to {one.high * 100:.1f}", f"{one.count:,}"]
        for one in (whole.values() if is_grid else result.metrics)
    ]
    if not is_grid:
        return [listed]
    grid = [["language", *(name.removeprefix("recall_") for name in columns), "count"]] + [
        [
            scope,
            *(share(part[name].value) if name in part else "" for name in columns),
            f"{max(metric.count for metric in part.values()):,}",
        ]
        for scope, part in scopes.items()
    ]
    return [listed, grid]


def _document(result: Result) -> dict[str, object]:
    return {
        "name": printable(result.name),
        "headline": result.headline,
        "functions": result.functions,
        "seconds": result.seconds,
        "settings": result.settings,
        "notes": result.notes,
        "metrics": {
            one.name: {"value": one.value, "low": one.low, "high": one.high, "count": one.count}
            for one in result.metrics
        },
        "curve": [{"recall": recall, "precision": precision} for recall, precision in result.curve],
        "missed": result.missed,
        "falsely_reported": result.falsely_reported,
    }


def _section(result: Result) -> str:
    names = (result.headline, "recall@N", "recall_likely", "precision", "precision@1")
    headlines = [(share(one.value), one.name) for one in map(result.metric, names) if one]
    figures = [table(rows[0], rows[1:]) for rows in _tables(result)]
    if result.curve:
        figures.append(plots.line_plot({result.name: result.curve}, "Recall", "Precision"))
    parts = [
        f"<h2>{escape(result.name)}</h2>",
        f'<p class="muted">{escape(" ".join([_conditions(result), *result.notes]))}</p>',
        tiles(headlines),
        f'<div class="figures">{"".join(figures)}</div>',
    ]
    for noun, mistakes in (
        ("missed pair", result.missed),
        ("falsely reported pair", result.falsely_reported),
    ):
        if mistakes:
            rows = [
                (
                    one.a,
                    one.b,
                    one.type,
                    one.reason if one.score is None else f"{one.confidence}, {one.score:.2f}",
                )
                for one in mistakes[:_LISTED_MISTAKES]
            ]
            limit = f" (the first {_LISTED_MISTAKES}; JSON has all)" * (len(mistakes) > _LISTED_MISTAKES)
            listing = table(("a", "b", "type", "detail"), rows)
            parts.append(
                f"<details><summary>{counted(len(mistakes), noun)}{limit}</summary>{listing}</details>"
            )
    return "\n".join(parts)
