"""A study as text, Markdown, JSON or one HTML page."""

import re
from collections.abc import Callable, Mapping
from textwrap import fill

import msgspec

from clonelens.core.escaping import printable
from clonelens.evaluation import plots
from clonelens.evaluation.render import aligned, markdown_table
from clonelens.reports.json import json_text
from clonelens.reports.markdown_text import fenced, plain
from clonelens.reports.page import escape, page, table
from clonelens.research.study.analysis import Study
from clonelens.research.study.sections import Section, sections

_STYLE = """
main { max-width: 1200px; }
.beside { display: flex; flex-wrap: wrap; gap: 16px 48px; align-items: flex-start; }
.beside .plot { flex: 0 1 460px; }
.rising { fill: var(--accent); }
.falling { fill: var(--bad); }
"""
_LABEL_WIDTH, _BAR_WIDTH, _VALUE_WIDTH, _ROW_HEIGHT = 190, 220, 50, 24


def render_text(study: Study) -> str:
    blocks = [
        (printable(one.title), fill(printable(one.text), 100), one.table and aligned(one.table), _code(one))
        for one in sections(study)
    ]
    return "\n\n".join("\n".join(str(part).rstrip() for part in block if part) for block in blocks) + "\n"


def render_markdown(study: Study) -> str:
    blocks = []
    for one in sections(study):
        blocks += [f"## {plain(one.title)}", plain(one.text)]
        if one.table:
            blocks.append(markdown_table([[row[0], *map(_markdown_cell, row[1:])] for row in one.table]))
        if one.code:
            blocks.append(fenced(one.code.splitlines(), "toml"))
    return "\n\n".join(blocks) + "\n"


def render_json(study: Study) -> str:
    # Through msgspec's encoder, which writes null for what a degenerate fit leaves undefined.
    return json_text(msgspec.json.decode(msgspec.json.encode(study)))


def render_html(study: Study) -> str:
    return page("Encoder study", "\n".join(map(_html, sections(study))), plots.STYLE + _STYLE)


RENDERERS: Mapping[str, Callable[[Study], str]] = {
    "text": render_text,
    "json": render_json,
    "markdown": render_markdown,
    "html": render_html,
}


def _markdown_cell(cell: str) -> str:
    """Names of data sets stand in any column."""
    return cell if re.fullmatch(r"[-+<]?[\d.,]*", cell) else plain(cell.replace("|", "¦"))


def _code(section: Section) -> str:
    return "".join(f"\n{printable(line)}" for line in section.code.splitlines())


def _html(section: Section) -> str:
    parts = [
        table(section.table[0], section.table[1:]) if section.table else "",
        plots.line_plot(section.curves, "Recall", "Precision") if section.curves else "",
        _bar_plot(section.title, section.bars) if section.bars else "",
    ]
    if section.code:
        lines = "\n".join(map(escape, section.code.splitlines()))
        parts.append(f'<pre class="panel">{lines}</pre>')
    heading = f"<h2>{escape(section.title)}</h2><p>{escape(section.text)}</p>"
    return f'{heading}<div class="beside">{"".join(parts)}</div>'


def _bar_plot(title: str, bars: Mapping[str, float]) -> str:
    low, high = min(0, *bars.values()), max(0, *bars.values())
    scale = _BAR_WIDTH / (high - low or 1)
    zero, height = _LABEL_WIDTH - low * scale, _ROW_HEIGHT * len(bars)
    width = _LABEL_WIDTH + _BAR_WIDTH + _VALUE_WIDTH
    parts = [f'<path class="grid" d="M{zero:.1f} 0V{height}"/>']
    for row, (label, value) in enumerate(bars.items()):
        top = row * _ROW_HEIGHT
        parts += [
            f'<text x="{_LABEL_WIDTH - 8}" y="{top + 16}" text-anchor="end">{escape(label)}</text>',
            f'<rect class="{"falling" if value < 0 else "rising"}" x="{zero + min(value, 0) * scale:.1f}" '
            f'y="{top + 4}" width="{abs(value) * scale:.1f}" height="16" rx="2"/>',
            f'<text x="{zero + max(value, 0) * scale + 6:.1f}" y="{top + 16}">{round(value, 1) + 0:g}</text>',
        ]
    opening = f'<svg class="plot" viewBox="0 0 {width} {height}" role="img" aria-label="{escape(title)}">'
    return f"{opening}{''.join(parts)}</svg>"
