"""Line plots as inline SVG, for pages that may load nothing from elsewhere."""

from collections.abc import Mapping, Sequence

from clonelens.reports.page import escape

STYLE = """
.plot { width: 520px; max-width: 100%; font-size: 12px; }
.plot text { fill: var(--muted); }
.plot .grid { stroke: var(--line); }
"""

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_DASHES = ("none", "7 4", "2 3")
_LEFT, _TOP, _WIDTH, _HEIGHT, _LEGEND_LINE = 56, 12, 440, 280, 18


def line_plot(series: Mapping[str, Sequence[tuple[float, float]]], x_label: str, y_label: str) -> str:
    """Both axes run from 0 to 1. The page needs STYLE."""
    bottom, right = _TOP + _HEIGHT, _LEFT + _WIDTH
    parts = []
    for step in range(6):
        (x, y), tick = _position((step / 5, step / 5)), f"{step / 5:.0%}"
        parts += [
            f'<path class="grid" d="M{x} {_TOP}V{bottom}M{_LEFT} {y}H{right}"/>',
            f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{tick}</text>',
            f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{tick}</text>',
        ]
    parts += [
        f'<text x="{_LEFT + _WIDTH // 2}" y="{bottom + 34}" text-anchor="middle">{escape(x_label)}</text>',
        f'<text transform="translate(12 {_TOP + _HEIGHT // 2}) rotate(-90)" text-anchor="middle">'
        f"{escape(y_label)}</text>",
    ]
    for number, (label, points) in enumerate(series.items()):
        colour, dashes = _COLOURS[number % len(_COLOURS)], _DASHES[number // len(_COLOURS) % len(_DASHES)]
        pen = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        positions, y = list(map(_position, points)), bottom + 54 + number * _LEGEND_LINE
        parts += [
            f'<polyline {pen} points="{" ".join(f"{x},{y}" for x, y in positions)}"/>',
            *(f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in positions[-1:]),
            f'<path {pen} d="M{_LEFT} {y}h24"/><text x="{_LEFT + 32}" y="{y + 4}">{escape(label)}</text>',
        ]
    box = f"0 0 {right + 24} {bottom + 50 + len(series) * _LEGEND_LINE}"
    title = escape(f"{y_label} against {x_label.lower()}")
    return f'<svg class="plot" viewBox="{box}" role="img" aria-label="{title}">{"".join(parts)}</svg>'


def _position(point: tuple[float, float]) -> tuple[float, float]:
    return round(_LEFT + point[0] * _WIDTH, 1), round(_TOP + (1 - point[1]) * _HEIGHT, 1)
